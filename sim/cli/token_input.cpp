#include "sim/cli/token_input.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/io/input_list.h"
#include "sim/network/graph/layout.h"
#include "sim/network/import/hugging_face_weights.h"
#include "sim/values/token_values.h"

namespace crosstile {

PromptSizes prompt_sizes(const Arguments& arguments) {
    if (arguments.inputs.size() != 1) {
        throw InputError({"--input"}, "a language model takes one file, of tokens");
    }
    const std::string& file = arguments.inputs[0];
    const Shape shape = read_npy_shape(file);
    if (shape.empty() || shape.size() > 2 || element_count(shape) == 0) {
        throw InputError({file}, "expected tokens as [sequences, positions] or [positions], got " +
                                     shape_text(shape));
    }
    const std::int64_t held = shape.size() == 2 ? shape[0] : 1;
    const std::int64_t sequences = std::min(held, arguments.samples.value_or(held));
    if (arguments.batch > sequences) {
        throw InputError({"--batch"}, fmt::format("{} gives only {} sequences", file, sequences));
    }
    if (arguments.prompt > shape.back()) {
        throw InputError({"--prompt"}, fmt::format("{} has only {} positions", file, shape.back()));
    }
    return {.sequences = arguments.batch.value_or(sequences),
            .positions = arguments.prompt.value_or(shape.back())};
}

void note_model_weights(const Arguments& arguments, const Graph& graph) {
    if (graph.tokens && arguments.mode == Mode::functional) {
        for (const std::filesystem::path& file : weight_files_beside(graph.origin.file)) {
            InputList::note(file);
        }
    }
}

Split read_prompts(const Arguments& arguments, const Graph& graph) {
    const PromptSizes sizes = prompt_sizes(arguments);
    Samples ids = read_samples(arguments.inputs[0]);
    if (ids.shape.empty()) {
        ids.shape = {std::exchange(ids.count, 1)};
    }
    const std::int64_t vocabulary = vocabulary_of(graph);
    for (std::int64_t sequence = 0; sequence < sizes.sequences; ++sequence) {
        for (std::int64_t position = 0; position < sizes.positions; ++position) {
            const float id =
                ids.values.at(static_cast<std::size_t>(sequence * ids.shape[0] + position));
            if (id < 0 || id >= static_cast<float>(vocabulary) || id != std::floor(id)) {
                throw InputError(
                    {ids.file},
                    fmt::format("expected tokens from 0 to {}, got {} at position {} of "
                                "sequence {}",
                                vocabulary - 1, id, position, sequence));
            }
        }
    }
    Split split{.count = sizes.sequences};
    split.inputs.push_back(std::move(ids));
    return split;
}

}  // namespace crosstile
