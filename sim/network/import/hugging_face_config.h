#pragma once

#include "sim/io/yaml.h"
#include "sim/network/ops/positions.h"

namespace crosstile {

/// What a Hugging Face config says of a causal language model.
struct DecoderConfig {
    bool is_gpt2 = false;  ///< Otherwise its blocks are Llama's.
    std::int64_t vocabulary = 1;
    std::int64_t width = 1;
    std::int64_t inner_width = 1;
    std::int64_t context = 1;
    Origin context_origin;
    std::vector<CacheShape> blocks;
    std::string activation;
    double epsilon = 0;
    double weight_spread = 0;  ///< The standard deviation of weights that are drawn.
    bool ties_embeddings = false;
    bool has_input_bias = false;   ///< On the queries, keys and values.
    bool has_output_bias = false;  ///< On attention's last projection.
    bool has_feed_forward_bias = false;
    bool scales_by_width = true;
    bool scales_by_depth = false;
    Rope rope;
    std::int64_t experts = 0;
    std::int64_t chosen_experts = 0;
    std::vector<std::string> warnings;
};

/// Absent fields have the defaults of transformers. Throws InputError for what is not modelled.
DecoderConfig read_decoder_config(const Yaml& root);

}  // namespace crosstile
