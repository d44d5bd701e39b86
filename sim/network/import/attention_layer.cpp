#include "sim/network/import/attention_layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/ops/attention.h"
#include "sim/network/ops/matrix_product.h"
#include "sim/network/ops/rotary.h"

namespace crosstile {
namespace {

TensorId add_projection(LayerReader& layer, TensorId input, const std::string& name,
                        std::int64_t outputs) {
    // PyTorch draws the three input projections as one matrix, by Xavier's rule.
    const auto features = static_cast<double>(layer.input_shape().back());
    const double bound = name == "out" ? 1 / std::sqrt(features) : std::sqrt(1.5 / features);
    Weights weights{layer.parameter(name + "_weight", {outputs, layer.builder.shape(input).back()},
                                    {Initialiser::Kind::uniform, bound})};
    if (layer.flag("bias", true)) {
        weights.bias = layer.parameter(name + "_bias", {outputs}, {});
    }
    return add_linear(layer.builder, input, weights);
}

/// Replaces the first three inputs by the queries, keys and values that are made from them.
void project_inputs(LayerReader& layer, std::vector<TensorId>& inputs, AttentionOptions& options) {
    const std::int64_t features = layer.input_shape().back();
    layer.check_if_given("embed_dim", features);
    if (features % options.heads != 0) {
        throw ShapeError(
            fmt::format("{} features do not divide into {} heads", features, options.heads));
    }
    const std::int64_t width = features / options.heads;
    const std::int64_t shared = width * options.key_heads.value_or(options.heads);
    if (!layer.flag("packed", false)) {
        inputs[0] = add_projection(layer, inputs[0], "q", features);
        inputs[1] = add_projection(layer, inputs[1], "k", shared);
        inputs[2] = add_projection(layer, inputs[2], "v", shared);
        return;
    }
    if (inputs[1] != inputs[0] || inputs[2] != inputs[0] || layer.find("rotary_base") != nullptr) {
        throw ShapeError("packed: one matrix is for self-attention without rotary positions");
    }
    std::fill_n(inputs.begin(), 3,
                add_projection(layer, inputs[0], "in_proj", features + 2 * shared));
    options.columns = {
        {width, 0, width}, {width, features, width}, {width, features + shared, width}};
}

}  // namespace

TensorId attention_layer(LayerReader& layer) {
    std::vector<TensorId> inputs = layer.inputs(1, 4);
    const std::int64_t heads = layer.integer("heads|num_heads", 1, 1);
    const std::int64_t key_heads = layer.integer("key_heads|num_key_value_heads", 1, heads);
    if (heads % key_heads != 0) {
        throw ShapeError(fmt::format("key_heads: {} does not divide {} heads", key_heads, heads));
    }
    AttentionOptions options{
        .heads = heads, .is_causal = layer.flag("causal", false), .key_heads = key_heads};
    const bool projects = layer.flag("projections", inputs.size() < 3);
    while (inputs.size() < 3) {
        inputs.push_back(inputs.back());
    }
    if (projects) {
        project_inputs(layer, inputs, options);
    }
    if (layer.find("rotary_base") != nullptr) {
        const double base = layer.number("rotary_base", 1, 1e12);
        inputs[0] = add_rotary(layer.builder, inputs[0], heads, base);
        inputs[1] = add_rotary(layer.builder, inputs[1], key_heads, base);
    }
    const TensorId mixed = add_attention(layer.builder, inputs, options);
    return projects ? add_projection(layer, mixed, "out", layer.input_shape().back()) : mixed;
}

}  // namespace crosstile
