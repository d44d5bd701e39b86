#include "tests/support/simulate.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <fstream>
#include <iterator>
#include <sstream>

namespace crosstile::test {
namespace {

std::string shipped(const std::string& folder, const std::string& name) {
    return name.find_first_of("/.", name.starts_with("0.1/") ? 4 : 0) == std::string::npos
               ? source_file(folder + "/" + name + ".yaml").string()
               : name;
}

}  // namespace

Words operator+(Words a, const Words& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

Words words_of(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

std::string contents_of(const std::filesystem::path& file) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    return text.str();
}

Outcome run_simulate(const std::string& config, const std::string& workload, const Words& options) {
    Words words{CROSSTILE_BINARY_DIR "/simulate", shipped("configs", config),
                shipped("workloads", workload), "--quiet"};
    for (const std::string& option : options) {
        if (option.find('=') != std::string::npos && !option.starts_with("--")) {
            words.emplace_back("--set");
        }
        words.push_back(option);
    }
    std::vector<char*> pointers(words.size() + 1, nullptr);
    std::transform(words.begin(), words.end(), pointers.begin(),
                   [](std::string& word) { return word.data(); });
    const ScratchFolder folder;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, (folder.path() / "out").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, (folder.path() / "error").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (error != 0 || waitpid(child, &status, 0) < 0) {
        throw std::runtime_error("cannot run " + words[0]);
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder.path() / "out"),
            contents_of(folder.path() / "error")};
}

nlohmann::json simulate(const std::string& config, const std::string& workload,
                        const Words& options) {
    const Outcome outcome = run_simulate(config, workload, options + Words{"--format", "json"});
    if (outcome.status != 0) {
        throw std::runtime_error("status " + std::to_string(outcome.status) + ": " + outcome.error);
    }
    return nlohmann::json::parse(outcome.out);
}

nlohmann::json simulate_text(const std::string& config, const std::string& yaml,
                             const Words& options) {
    const ScratchFolder folder;
    return simulate(config, folder.write("net.yaml", yaml), options);
}

void check_refusal(const Outcome& outcome, const Words& parts) {
    BOOST_TEST_CONTEXT("the message was: " << outcome.error) {
        BOOST_TEST(outcome.status == 2);
        BOOST_TEST(outcome.out.empty());
        BOOST_TEST(std::count(outcome.error.begin(), outcome.error.end(), '\n') == 1);
        for (const std::string& part : parts) {
            BOOST_TEST((outcome.error.find(part) != std::string::npos), "it lacks " << part);
        }
    }
}

nlohmann::json layer_named(const nlohmann::json& report, const std::string& name) {
    for (const auto& layer : report["layers"]) {
        if (layer["name"] == name) {
            return layer;
        }
    }
    throw std::runtime_error("no layer is named " + name);
}

double field(const nlohmann::json& record, const std::string& name) {
    const std::size_t dot = name.find('.');
    return dot == std::string::npos ? record.at(name).get<double>()
                                    : field(record.at(name.substr(0, dot)), name.substr(dot + 1));
}

Words only_adcs() {
    return words_of(
        "adc.conversion_time=1ms adc.conversion_energy=1pJ crossbar.read_time=1ps "
        "manager.frequency=1e15 "
        "digital.frequency=1e15 buffer.bandwidth=1e20 noc.bandwidth=1e20 dram.bandwidth=1e20 "
        "buffer.latency=0 "
        "buffer.global_latency=0 noc.latency=0 dram.latency=0 dma.latency=0 assume.retry_rate=0 "
        "power.wake_time=0");
}

}  // namespace crosstile::test
