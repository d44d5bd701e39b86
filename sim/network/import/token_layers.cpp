#include "sim/network/import/token_layers.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/io/limits.h"
#include "sim/network/ops/one_token.h"
#include "sim/network/ops/positions.h"

namespace crosstile {
namespace {

Weights read_matrix(LayerReader& layer, const std::string& name, const Shape& shape,
                    bool has_bias) {
    const Initialiser initialiser{Initialiser::Kind::uniform, 1 / std::sqrt(shape[1])};
    Weights weights{layer.parameter(name + "_weight", shape, initialiser)};
    if (has_bias) {
        weights.bias = layer.parameter(name + "_bias", {shape[0]}, initialiser);
    }
    return weights;
}

GatedWeights read_gated(LayerReader& layer, const std::string& prefix) {
    const std::int64_t features = layer.input_shape().back();
    const std::int64_t inner = layer.integer("hidden_size|intermediate_size", 1);
    const bool has_bias = layer.flag("bias", false);
    return {.gate = read_matrix(layer, prefix + "gate", {inner, features}, has_bias),
            .up = read_matrix(layer, prefix + "up", {inner, features}, has_bias),
            .down = read_matrix(layer, prefix + "down", {features, inner}, has_bias)};
}

std::string read_activation(LayerReader& layer) {
    const std::vector<std::string> names{"silu", "gelu", "gelu_tanh", "relu", "sigmoid"};
    return names[layer.choice("activation", names)];
}

}  // namespace

TensorId gated_feed_forward_layer(LayerReader& layer) {
    const GatedWeights weights = read_gated(layer, "");
    return add_gated_feed_forward(layer.builder, layer.input(), weights, read_activation(layer));
}

TensorId experts_layer(LayerReader& layer) {
    if (layer.task == Task::training) {
        throw ShapeError("training a mixture of experts is not modelled");
    }
    const std::int64_t experts = layer.integer("experts|num_local_experts", 1);
    const std::int64_t chosen = layer.integer("chosen|num_experts_per_tok", 1);
    if (experts > static_cast<std::int64_t>(limits::layers)) {
        throw ShapeError(fmt::format("experts: more than the limit of {} layers", limits::layers));
    }
    if (chosen > experts) {
        throw ShapeError(fmt::format("chosen: cannot choose {} of {} experts", chosen, experts));
    }
    MixtureParts parts{
        .name = layer.name(),
        .chosen = chosen,
        .activation = read_activation(layer),
        .router = read_matrix(layer, "router", {experts, layer.input_shape().back()}, false)};
    for (std::int64_t number = 0; number < experts; ++number) {
        parts.experts.push_back(read_gated(layer, fmt::format("expert{}_", number)));
    }
    return add_mixture(layer.builder, layer.split_into_layers(), layer.input(), parts);
}

TensorId position_table_layer(LayerReader& layer) {
    const std::int64_t positions = layer.integer("positions", 1);
    const ParameterId table = layer.parameter("weight", {positions, layer.input_shape().back()},
                                              {Initialiser::Kind::normal, 1.0});
    TensorId input = layer.input();
    if (layer.task == Task::inference) {
        input = one_token(layer.builder, input, "a table of positions");
        limit_context(layer.builder.graph(), positions, layer.builder.layer().origin);
    }
    return add_position_row(layer.builder, input, table);
}

void limit_context(Graph& graph, std::int64_t positions, const Origin& origin) {
    TokenModel& model = token_model_of(graph);
    if (!model.context || positions < *model.context) {
        model.context = positions;
        model.context_origin = origin;
    }
}

}  // namespace crosstile
