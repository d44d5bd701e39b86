#include "sim/cli/outputs.h"

#include <fmt/format.h>

#include "sim/io/files.h"
#include "sim/io/weight_folder.h"

namespace crosstile {
namespace {

namespace fs = std::filesystem;

struct Output {
    std::string option;
    fs::path file;
};

std::vector<Output> named_outputs(const Arguments& arguments) {
    std::vector<Output> outputs{{"--output", arguments.output},
                                {"--save-profile", arguments.save_profile},
                                {"--checkpoint", arguments.checkpoint},
                                {"--save-mapping", arguments.save_mapping},
                                {"--compile", arguments.compiled},
                                {"--log", arguments.log},
                                {"--vcd", arguments.vcd},
                                {"--trace", arguments.trace}};
    std::erase_if(outputs, [](const Output& output) { return output.file.empty(); });
    return outputs;
}

std::vector<std::string> report_names(const Arguments& arguments, const Config& config, Task task) {
    std::vector<std::string> names{"report.json", "report.txt",  "report.html",
                                   "layers.csv",  "summary.csv", "passes.csv"};
    if (!arguments.explained_layers.empty()) {
        names.emplace_back("explanation.txt");
    }
    if (arguments.mode == Mode::functional && task == Task::training) {
        names.emplace_back("curve.csv");
    }
    if (arguments.mode == Mode::functional && config.has_device_that_drifts()) {
        names.emplace_back("drift.csv");
    }
    return names;
}

std::vector<Output> all_outputs(const Arguments& arguments, const Config& config,
                                const Graph& graph, Task task) {
    std::vector<Output> outputs = named_outputs(arguments);
    for (std::size_t index = 1; !arguments.output.empty() && index < graph.outputs.size();
         ++index) {
        outputs.push_back({"--output", result_file(arguments, index)});
    }
    if (!arguments.out.empty()) {
        for (const std::string& name : report_names(arguments, config, task)) {
            outputs.push_back({"--out", fs::path(arguments.out) / name});
        }
    }
    for (const Parameter& parameter : graph.parameters) {
        if (!arguments.save_weights.empty() && !parameter.is_derived) {
            outputs.push_back({"--save-weights", fs::path(arguments.save_weights) /
                                                     weight_file_name(parameter.name)});
        }
        if (!arguments.save_conductances.empty()) {
            outputs.push_back({"--save-conductances", fs::path(arguments.save_conductances) /
                                                          weight_file_name(parameter.name)});
        }
    }
    return outputs;
}

/// The same for every spelling of a path, and through links.
fs::path real_path(const fs::path& file) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(file, error), error);
    return error ? file : real;
}

bool continues_from(const Output& output, const Arguments& arguments) {
    std::error_code error;
    return (output.option == "--checkpoint" &&
            fs::equivalent(output.file, arguments.resume, error)) ||
           (output.option == "--save-weights" &&
            fs::equivalent(arguments.save_weights, arguments.weights, error));
}

void try_writing(const Output& output) {
    std::error_code error;
    if (!fs::exists(output.file, error) && error == std::errc::filename_too_long) {
        throw InputError({output.file.string()}, "cannot write it: " + error.message());
    }
    if (!fs::is_other(output.file, error)) {  // opening a pipe would end its reader
        const OutputFile trial(output.file);
    }
}

}  // namespace

void prepare_outputs(const Arguments& arguments) {
    for (const std::string& folder : {arguments.out, arguments.save_weights,
                                      arguments.save_conductances, arguments.dump_passes}) {
        if (folder.empty()) {
            continue;
        }
        std::error_code error;
        if (!fs::create_directories(folder, error) && error) {
            throw InputError({folder}, "cannot make this folder: " + error.message());
        }
        try {
            const OutputFile trial(fs::path(folder) / ".crosstile-trial");
        } catch (const InputError&) {
            throw InputError({folder}, "cannot write in this folder");
        }
    }
    for (const Output& output : named_outputs(arguments)) {
        try_writing(output);
    }
}

void check_output_files(const Arguments& arguments, const Config& config, const Graph& graph,
                        Task task, const std::vector<fs::path>& inputs) {
    std::set<fs::path> read;
    for (const fs::path& input : inputs) {
        read.insert(real_path(input));
    }
    std::map<fs::path, std::string> writers;
    for (const Output& output : all_outputs(arguments, config, graph, task)) {
        if (std::error_code error; fs::is_other(output.file, error)) {
            continue;
        }
        const fs::path real = real_path(output.file);
        if (read.contains(real) && !continues_from(output, arguments)) {
            throw InputError({output.file.string()},
                             fmt::format("{} would overwrite this file, which is also an input of "
                                         "the run; choose another path",
                                         output.option));
        }
        if (const auto [first, is_new] = writers.emplace(real, output.option);
            !is_new && first->second != output.option) {
            throw InputError(
                {output.file.string()},
                fmt::format("{} and {} would both write this file", first->second, output.option));
        }
        try_writing(output);
    }
}

fs::path result_file(const Arguments& arguments, std::size_t index) {
    fs::path file = arguments.output;
    return index == 0 ? file : file.replace_extension(fmt::format(".{}.npy", index));
}

}  // namespace crosstile
