#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/attention_layer.h"
#include "sim/network/import/layer_reader.h"
#include "sim/network/import/token_layers.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/attention.h"
#include "sim/network/ops/batch_norm.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/embedding.h"
#include "sim/network/ops/loss.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/ops/recurrent.h"
#include "sim/network/ops/stochastic.h"
#include "sim/network/ops/vector_norm.h"

namespace crosstile {
namespace {

constexpr std::int64_t lowest_axis = -static_cast<std::int64_t>(limits::rank);
constexpr Initialiser ones{Initialiser::Kind::constant, 1.0};

Initialiser by_fan_in(std::int64_t fan_in) {
    return {Initialiser::Kind::uniform, 1 / std::sqrt(fan_in)};
}

Weights read_weights(LayerReader& layer, const Shape& shape, std::int64_t outputs) {
    check_shape(shape);
    const Initialiser initialiser = by_fan_in(element_count(shape) / shape[0]);
    Weights weights{layer.parameter("weight", shape, initialiser)};
    if (layer.has_parameter("bias")) {
        weights.bias = layer.parameter("bias", {outputs}, initialiser);
    }
    return weights;
}

TensorId linear_layer(LayerReader& layer) {
    const std::int64_t inputs = layer.input_shape().back();
    layer.check_if_given("in_features", inputs);
    const std::int64_t outputs = layer.integer("out_features", 1);
    return add_linear(layer.builder, layer.input(),
                      read_weights(layer, {outputs, inputs}, outputs));
}

WindowOptions read_window(LayerReader& layer, std::size_t rank, bool is_pool) {
    WindowOptions window{layer.integers("kernel|kernel_size", rank, 1)};
    window.stride = layer.integers("stride", rank, 1, is_pool ? window.kernel : Shape(rank, 1));
    window.dilation = layer.integers("dilation", rank, 1, Shape(rank, 1));
    const Yaml* padding = layer.find("padding");
    const std::string word = padding == nullptr ? "" : lower_case(padding->text);
    window.pad_before = window.pad_after = word == "same" || word == "valid"
                                               ? Shape(rank, 0)
                                               : layer.integers("padding", rank, 0, Shape(rank, 0));
    const Shape input = layer.input_shape();
    for (std::size_t axis = 0; word == "same" && axis < rank; ++axis) {
        const std::int64_t size = input[channel_axis(input, rank) + 1 + axis];
        const std::int64_t total =
            std::max<std::int64_t>((ceil_div(size, window.stride[axis]) - 1) * window.stride[axis] +
                                       window.dilation[axis] * (window.kernel[axis] - 1) + 1 - size,
                                   0);
        window.pad_before[axis] = total / 2;
        window.pad_after[axis] = total - total / 2;
    }
    return window;
}

TensorId convolution_layer(LayerReader& layer, std::size_t rank, bool is_transposed) {
    const Shape input = layer.input_shape();
    const std::int64_t inputs = input[channel_axis(input, rank)];
    layer.check_if_given("in_channels", inputs);
    const std::int64_t outputs = layer.integer("out_channels", 1);
    const std::int64_t groups = layer.integer("groups", 1, 1);
    const WindowOptions window = read_window(layer, rank, false);
    if (inputs % groups != 0 || outputs % groups != 0) {
        throw ShapeError(fmt::format("groups: {} does not divide {} input and {} output channels",
                                     groups, inputs, outputs));
    }
    Shape shape = is_transposed ? Shape{inputs, outputs / groups} : Shape{outputs, inputs / groups};
    shape.insert(shape.end(), window.kernel.begin(), window.kernel.end());
    const Weights weights = read_weights(layer, shape, outputs);
    if (!is_transposed) {
        return add_convolution(layer.builder, layer.input(), weights, window, groups);
    }
    if (const Yaml* padding = layer.find("padding");
        padding != nullptr && lower_case(padding->text) == "same") {
        layer.fail(padding->origin, "padding: a transposed convolution takes numbers");
    }
    return add_transposed_convolution(layer.builder, layer.input(), weights, window,
                                      layer.integers("output_padding", rank, 0, Shape()), groups);
}

TensorId recurrent_layer(LayerReader& layer, Cell cell) {
    GraphBuilder& builder = layer.builder;
    layer.check_if_given("input_size", layer.input_shape().back());
    const std::int64_t hidden = layer.integer("hidden_size|hidden", 1);
    const auto depth = static_cast<std::int64_t>(layer.number(
        "num_layers", 1, 1000, static_cast<double>(layer.integer("num_layers", 1, 1))));
    const bool is_bidirectional = layer.flag("bidirectional", false);
    const bool has_bias = layer.flag("bias", true);
    const bool keeps_sequence = layer.flag("return_sequences", true);
    TensorId flow = layer.input();
    for (std::int64_t level = 0; level < depth; ++level) {
        std::vector<TensorId> directions;
        for (const std::string_view suffix : {"", "_reverse"}) {
            if (!suffix.empty() && !is_bidirectional) {
                continue;
            }
            const auto weights = [&](const char* part, std::int64_t inputs) {
                const std::string name = fmt::format("_{}_l{}{}", part, level, suffix);
                Weights read{layer.parameter("weight" + name, {gates_of(cell) * hidden, inputs},
                                             by_fan_in(hidden))};
                if (has_bias) {
                    read.bias = layer.parameter("bias" + name, {gates_of(cell) * hidden},
                                                by_fan_in(hidden));
                }
                return read;
            };
            const Weights of_input = weights("ih", builder.shape(flow).back());
            TensorId states = add_recurrent(builder, flow, of_input, weights("hh", hidden),
                                            {cell, !suffix.empty()});
            if (!keeps_sequence && level + 1 == depth) {
                const std::int64_t last = suffix.empty() ? builder.shape(states)[0] - 1 : 0;
                states =
                    add_reshape(builder, add_slice(builder, states, 0, {last, last + 1}), {hidden});
            }
            directions.push_back(states);
        }
        flow = is_bidirectional ? add_concat(builder, directions, -1) : directions[0];
    }
    return flow;
}

TensorId embedding_layer(LayerReader& layer) {
    const Shape table{layer.integer("num_embeddings", 1), layer.integer("embedding_dim", 1)};
    return add_embedding(layer.builder, layer.input(),
                         layer.parameter("weight", table, {Initialiser::Kind::normal, 1.0}));
}

TensorId position_layer(LayerReader& layer) {
    if (layer.find("positions") != nullptr) {
        return position_table_layer(layer);
    }
    const Shape shape = layer.input_shape();
    const ParameterId table = layer.parameter("weight", shape, {Initialiser::Kind::normal, 1.0});
    return add_elementwise(layer.builder, "add",
                           {Operand::tensor(layer.input()), Operand::parameter(table, shape)});
}

TensorId batch_norm_layer(LayerReader& layer) {
    const Shape channels{layer.input_shape()[0]};
    layer.check_if_given("num_features", channels[0]);
    const bool is_affine = layer.flag("affine", true);
    const std::vector<ParameterId> parameters{
        layer.parameter("weight", channels, ones, is_affine),
        layer.parameter("bias", channels, {}, is_affine),
        layer.parameter("running_mean", channels, {}, false),
        layer.parameter("running_var", channels, ones, false)};
    const double epsilon = layer.number("eps", 1e-30, 1e9, 1e-5);
    return add_batch_norm(layer.builder, layer.input(), 0, parameters, epsilon,
                          layer.number("momentum", 0, 1, 0.1));
}

TensorId layer_norm_layer(LayerReader& layer, bool is_centred) {
    const Shape input = layer.input_shape();
    const Shape axes = layer.integers("normalized_shape", 0, 1, Shape{input.back()});
    if (axes.size() > input.size() || !std::equal(axes.rbegin(), axes.rend(), input.rbegin())) {
        throw ShapeError(fmt::format("normalized_shape: {} is not the end of the input {}",
                                     shape_text(axes), shape_text(input)));
    }
    NormOptions options{layer.number("eps", 1e-30, 1e9, is_centred ? 1e-5 : 1.1920929e-7),
                        is_centred};
    if (layer.flag("elementwise_affine|affine", true)) {
        options.parameters.push_back(layer.parameter("weight", axes, ones));
        if (is_centred && layer.has_parameter("bias")) {
            options.parameters.push_back(layer.parameter("bias", axes, {}));
        }
    }
    return add_layer_norm(layer.builder, layer.input(), -static_cast<std::int64_t>(axes.size()),
                          options);
}

/// `rank` is 0 for all axes after the channels.
std::size_t pool_rank(const LayerReader& layer, std::size_t rank) {
    return rank > 0 ? rank : std::max<std::size_t>(layer.input_shape().size() - 1, 1);
}

TensorId pool_layer(LayerReader& layer, std::size_t rank, bool is_max) {
    WindowOptions window = read_window(layer, pool_rank(layer, rank), true);
    window.round_up = layer.flag("ceil_mode", false);
    const PoolKind kind =
        is_max ? PoolKind::max
               : (layer.flag("count_include_pad", true) ? PoolKind::average_with_padding
                                                        : PoolKind::average);
    return add_pool(layer.builder, layer.input(), kind, window);
}

TensorId adaptive_pool_layer(LayerReader& layer, std::size_t rank, bool is_max) {
    const Shape input = layer.input_shape();
    rank = pool_rank(layer, rank);
    const Shape output = layer.integers("output_size", rank, 1, Shape(rank, 1));
    WindowOptions window;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t size = input[channel_axis(input, rank) + 1 + axis];
        if (size % output[axis] != 0) {
            throw ShapeError(fmt::format(
                "output_size: {} must divide the input {}; uneven windows are not modelled",
                shape_text(output), shape_text(input)));
        }
        window.kernel.push_back(size / output[axis]);
    }
    window.stride = window.kernel;
    return add_pool(layer.builder, layer.input(), is_max ? PoolKind::max : PoolKind::average,
                    window);
}

TensorId combining_layer(LayerReader& layer, std::string_view function, std::size_t most) {
    const std::vector<TensorId>& inputs = layer.inputs(2, most);
    return std::accumulate(
        inputs.begin() + 1, inputs.end(), inputs[0], [&](TensorId sum, TensorId input) {
            return add_elementwise(layer.builder, function,
                                   {Operand::tensor(sum), Operand::tensor(input)});
        });
}

TensorId slice_layer(LayerReader& layer) {
    const Shape shape = layer.input_shape();
    const std::size_t axis = axis_of(layer.integer("axis", lowest_axis, 0), shape);
    const auto position = [&](const char* key, std::optional<std::int64_t> absent) {
        const std::int64_t given = layer.integer(key, -shape[axis], absent);
        return given < 0 ? given + shape[axis] : given;
    };
    if (layer.find("index") == nullptr) {
        return add_slice(layer.builder, layer.input(), axis,
                         {position("start", 0), position("stop", shape[axis])});
    }
    const std::int64_t index = position("index", std::nullopt);
    Shape rest = shape;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(axis));
    return add_reshape(layer.builder,
                       add_slice(layer.builder, layer.input(), axis, {index, index + 1}), rest);
}

TensorId reduce_precision_layer(LayerReader& layer) {
    const bool in_bits = layer.find("bits") != nullptr;
    if (in_bits && layer.find("precision") != nullptr) {
        throw ShapeError("give bits or precision, not both");
    }
    const std::int64_t precision =
        in_bits ? (std::int64_t{1} << static_cast<int>(layer.number(
                       "bits", 1, 24, static_cast<double>(layer.integer("bits", 1))))) -
                      1
                : layer.integer("precision", 1);
    return add_reduce_precision(layer.builder, layer.input(), precision,
                                layer.flag("stochastic", false));
}

TensorId noise_layer(LayerReader& layer) {
    const auto shape = static_cast<NoiseShape>(
        layer.choice("distribution", {"gaussian", "uniform", "laplacian", "poisson"}));
    return add_noise_layer(layer.builder, layer.input(), shape, layer.number("std", 0, 1e9));
}

TensorId activation_layer(LayerReader& layer, const ActivationFunction& function) {
    const auto read = [&](std::string_view key, float absent) {
        return key.empty()
                   ? absent
                   : static_cast<float>(layer.number(std::string(key), -1e30, 1e30, absent));
    };
    return add_activation(layer.builder, layer.input(), function.name,
                          Attributes{read(function.a_key, function.defaults.a),
                                     read(function.b_key, function.defaults.b)});
}

using LayerTypes = std::map<std::string, std::function<TensorId(LayerReader&)>>;

void add_windowed_types(LayerTypes& types) {
    for (std::size_t rank = 0; rank <= 3; ++rank) {
        const std::string suffix = rank == 0 ? "" : fmt::format("{}d", rank);
        for (const bool is_max : {false, true}) {
            const std::string pool = (is_max ? "max_pool" : "avg_pool") + suffix;
            types[pool] = [=](LayerReader& layer) { return pool_layer(layer, rank, is_max); };
            types["global_" + pool] = types["adaptive_" + pool] = [=](LayerReader& layer) {
                return adaptive_pool_layer(layer, rank, is_max);
            };
        }
        types["batch_norm" + suffix] = batch_norm_layer;
        if (rank > 0) {
            types["conv" + suffix] = [=](LayerReader& layer) {
                return convolution_layer(layer, rank, false);
            };
            types["conv_transpose" + suffix] = [=](LayerReader& layer) {
                return convolution_layer(layer, rank, true);
            };
        }
    }
}

LayerTypes make_layer_types() {
    using Layer = LayerReader&;
    const auto axis = [](Layer layer, std::int64_t absent) {
        return layer.integer("axis", lowest_axis, absent);
    };
    LayerTypes types{
        {"linear", linear_layer},
        {"lstm", [](Layer layer) { return recurrent_layer(layer, Cell::lstm); }},
        {"gru", [](Layer layer) { return recurrent_layer(layer, Cell::gru); }},
        {"rnn", [](Layer layer) { return recurrent_layer(layer, Cell::tanh); }},
        {"attention", attention_layer},
        {"matmul",
         [](Layer layer) {
             return add_matmul(layer.builder, layer.inputs(2, 2)[0], layer.inputs(2, 2)[1]);
         }},
        {"gated_feed_forward", gated_feed_forward_layer},
        {"experts", experts_layer},
        {"embedding", embedding_layer},
        {"position_embedding", position_layer},
        {"layer_norm", [](Layer layer) { return layer_norm_layer(layer, true); }},
        {"rms_norm", [](Layer layer) { return layer_norm_layer(layer, false); }},
        {"softmax",
         [=](Layer layer) {
             return add_softmax(layer.builder, layer.input(), axis(layer, -1), false);
         }},
        {"log_softmax",
         [=](Layer layer) {
             return add_softmax(layer.builder, layer.input(), axis(layer, -1), true);
         }},
        {"add", [](Layer layer) { return combining_layer(layer, "add", limits::layers); }},
        {"multiply",
         [](Layer layer) { return combining_layer(layer, "multiply", limits::layers); }},
        {"subtract", [](Layer layer) { return combining_layer(layer, "subtract", 2); }},
        {"mean",
         [](Layer layer) {
             return add_reduce(layer.builder, layer.input(), Reduction::mean,
                               layer.integers("axis", 0, lowest_axis), false);
         }},
        {"concat",
         [=](Layer layer) {
             return add_concat(layer.builder, layer.inputs(1, limits::layers), axis(layer, 0));
         }},
        {"reshape",
         [](Layer layer) {
             return add_reshape(layer.builder, layer.input(), layer.integers("shape", 0, -1));
         }},
        {"flatten", [](Layer layer) { return add_reshape(layer.builder, layer.input(), {-1}); }},
        {"identity",
         [](Layer layer) {
             return add_reshape(layer.builder, layer.input(), layer.input_shape());
         }},
        {"transpose",
         [](Layer layer) {
             return add_transpose(layer.builder, layer.input(),
                                  layer.integers("order", 0, lowest_axis, Shape{1, 0}));
         }},
        {"slice", slice_layer},
        {"dropout",
         [](Layer layer) {
             return add_dropout(layer.builder, layer.input(), layer.number("p", 0, 0.999, 0.5));
         }},
        {"reduce_precision", reduce_precision_layer},
        {"noise", noise_layer},
        {"loss", [](Layer layer) {
             return add_loss(layer.builder, layer.input(),
                             static_cast<LossKind>(layer.choice(
                                 "kind", {"cross_entropy", "mse", "binary_cross_entropy"})));
         }}};
    add_windowed_types(types);
    for (const ActivationFunction& function : activation_functions()) {
        types[std::string(function.name)] = [&function](Layer layer) {
            return activation_layer(layer, function);
        };
    }
    return types;
}

}  // namespace

TensorId add_layer(LayerReader& layer, const std::string& type, const Origin& origin) {
    static const LayerTypes types = make_layer_types();
    auto found = types.find(type);
    if (found == types.end()) {
        found = std::find_if(types.begin(), types.end(), [&](const auto& row) {
            return bare_name(row.first) == bare_name(type);
        });
    }
    if (found == types.end()) {
        std::vector<std::string> names;
        for (const auto& row : types) {
            names.push_back(row.first);
        }
        layer.fail(origin, type.empty()
                               ? "needs the key type"
                               : "unknown type " + in_quotes(type) + suggestion(type, names));
    }
    layer.builder.layer().op = found->first;
    return found->second(layer);
}

}  // namespace crosstile
