#pragma once

#include "sim/cli/arguments.h"
#include "sim/io/datasets/samples.h"

namespace crosstile {

/// The sequences and the positions that a language model takes from its --input file, of which it
/// reads only the header. Throws InputError if the options ask for more than the file has.
struct PromptSizes {
    std::int64_t sequences = 1;
    std::int64_t positions = 1;
};
PromptSizes prompt_sizes(const Arguments& arguments);

/// Counts a Hugging Face model's weight files among the inputs, if the run will open them.
void note_model_weights(const Arguments& arguments, const Graph& graph);

/// The --input file as [sequences, positions]. Throws InputError for an id outside the vocabulary.
Split read_prompts(const Arguments& arguments, const Graph& graph);

}  // namespace crosstile
