#include "sim/cli/generation_setup.h"

#include <fmt/format.h>

#include "sim/cli/token_input.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/hugging_face_weights.h"

namespace crosstile {
namespace {

void refuse_other_options(const Arguments& arguments, Task task) {
    const std::initializer_list<std::pair<const char*, bool>> options{
        {"--task training", task == Task::training},
        {"--compile", !arguments.compiled.empty()},
        {"--epochs", arguments.epochs.has_value()},
        {"--dataset", !arguments.dataset.empty()},
        {"--target", !arguments.target.empty()},
        {"--steps with --input", arguments.steps && !arguments.inputs.empty()},
        {"--samples", arguments.samples && arguments.inputs.empty()}};
    for (const auto& [name, is_given] : options) {
        if (is_given) {
            throw InputError({name},
                             "is not modelled for a language model with a cache or experts");
        }
    }
}

void check_lengths(std::int64_t sequences, const TokenModel& model) {
    const Generation& generation = model.generation;
    if (model.context && generation.length() > *model.context) {
        const bool is_prompt = generation.prompt > *model.context;
        throw InputError(
            model.context_origin,
            fmt::format("the model's context is {} positions, but {} needs {}", *model.context,
                        is_prompt               ? "the prompt"
                        : generation.prompt > 0 ? "the prompt with --generate"
                                                : "--steps",
                        is_prompt ? generation.prompt : generation.length()));
    }
    const double tokens =
        static_cast<double>(sequences) * static_cast<double>(generation.prompt + generation.passes);
    if (tokens > limits::tokens) {
        throw InputError({"--batch"}, fmt::format("makes {:.0f} tokens, past the limit of {}",
                                                  tokens, limits::tokens));
    }
}

void warn_of_unused_tensors(Graph& graph) {
    std::vector<std::string> names(graph.parameters.size());
    std::ranges::transform(graph.parameters, names.begin(), &Parameter::name);
    if (const auto unused = unused_tensors(graph.origin.file, names); !unused.empty()) {
        graph.warnings.push_back(fmt::format(
            "the config's model has no place for {} of the checkpoint's tensors, such as {}",
            unused.size(), in_quotes(unused[0])));
    }
}

}  // namespace

bool names_language_model(const Arguments& arguments) {
    const std::filesystem::path workload = arguments.workload;
    std::error_code error;
    return arguments.prompt || arguments.generate ||
           lower_case(workload.extension().string()) == ".json" ||
           std::filesystem::is_directory(find_input(workload), error);
}

void set_generation(const Arguments& arguments, Task task, Graph& graph) {
    const bool has_lengths = arguments.prompt || arguments.generate;
    if (!graph.tokens) {
        if (has_lengths) {
            throw InputError(
                {arguments.prompt ? "--prompt" : "--generate"},
                "is for inference on a language model: a Hugging Face config.json, a YAML workload "
                "with `cache: true`, or, in timing mode, an ONNX step with past and present "
                "tensors");
        }
        return;
    }
    refuse_other_options(arguments, task);
    if (arguments.mode == Mode::functional) {
        warn_of_unused_tensors(graph);
    }
    Generation& generation = graph.tokens->generation;
    std::int64_t sequences = arguments.batch.value_or(graph.batch.value_or(1));
    std::int64_t prompt = arguments.prompt.value_or(1);
    if (!arguments.inputs.empty()) {
        const PromptSizes sizes = prompt_sizes(arguments);
        sequences = sizes.sequences;
        prompt = sizes.positions;
    }
    if (has_lengths || !arguments.inputs.empty()) {
        generation = {.prompt = prompt,
                      .passes = arguments.generate.value_or(1) - 1,
                      .scores_prompt = arguments.mode == Mode::functional && !arguments.generate};
    } else {
        generation.passes = arguments.steps.value_or(1);
        if (generation.past == 0) {
            graph.warnings.emplace_back(
                "without --prompt, decoding starts from an empty cache, where attention costs "
                "least");
        }
    }
    check_lengths(sequences, *graph.tokens);
}

}  // namespace crosstile
