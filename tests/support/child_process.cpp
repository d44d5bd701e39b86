#include "tests/support/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace crosstile::test {
namespace {

[[noreturn]] void answer_and_exit(const std::function<nlohmann::json()>& work, int pipe_end) {
    for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGBUS, SIGALRM}) {
        std::signal(signal, SIG_DFL);  // the runner's handlers would carry on with the next test
    }
    nlohmann::json answer;
    try {
        answer["result"] = work();
    } catch (const std::exception& error) {
        answer = {{"error", error.what()}};
    }
    FILE* stream = fdopen(pipe_end, "w");
    const bool sent = std::fputs(answer.dump().c_str(), stream) >= 0 && std::fclose(stream) == 0;
    _exit(sent ? 0 : 1);
}

}  // namespace

nlohmann::json in_child_process(const std::function<nlohmann::json()>& work) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) {
        throw std::runtime_error("cannot make a pipe");
    }
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child < 0) {
        throw std::runtime_error("cannot fork");
    }
    if (child == 0) {
        close(ends[0]);
        answer_and_exit(work, ends[1]);
    }
    close(ends[1]);
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = read(ends[0], block.data(), block.size())) > 0;) {
        text.append(block.data(), static_cast<std::size_t>(size));
    }
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) {
        throw std::runtime_error("the child process ended with status " + std::to_string(status));
    }
    const auto answer = nlohmann::json::parse(text);
    if (answer.contains("error")) {
        throw std::runtime_error(answer["error"].get<std::string>());
    }
    return answer["result"];
}

}  // namespace crosstile::test
