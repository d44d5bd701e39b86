#include <algorithm>
#include <cmath>

#include "sim/network/graph/pattern.h"
#include "sim/network/ops/batch_norm.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/passes/passes.h"
#include "sim/network/passes/thresholds.h"

namespace crosstile {
namespace {

using Loader = std::function<std::vector<float>()>;
using StepsByChannel = std::function<std::vector<MonotonicStep>()>;

bool has_same_grid(const Graph& graph, const Node& a, const Node& b) {
    const auto same = [&](std::size_t index) {
        return scalar_of(graph, a.parameters[index]) &&
               scalar_of(graph, a.parameters[index]) == scalar_of(graph, b.parameters[index]);
    };
    return same(0) && same(1) && scalar_of(graph, a.parameters[0]) > 0.0F;
}

bool keeps_codes(const Node& node) {
    const std::string_view name = node.op->name();
    return name == "reshape" || name == "transpose" || name == "max_pool" || name == "reduce_max";
}

bool has_one_scalar(const Graph& graph, const Node& node) {
    return node.parameters.size() == 1 && node.inputs.size() == 1 &&
           scalar_of(graph, node.parameters[0]) &&
           graph.tensors[node.inputs[0]].type == graph.tensors[node.output].type;
}

/// Empty if the node is not a monotonic function of each channel, with values that are known.
StepsByChannel steps_of(const Graph& graph, const Node& node) {
    const auto channels = static_cast<std::size_t>(graph.tensors[node.output].type.width());
    if (const auto* activation = dynamic_cast<const Activation*>(node.op.get())) {
        const MonotonicStep step{find_activation(activation->name()), activation->attributes()};
        return is_monotonic(*activation)
                   ? StepsByChannel([=] { return std::vector(channels, step); })
                   : nullptr;
    }
    const std::string name(node.op->name());
    const auto* norm = dynamic_cast<const BatchNorm*>(node.op.get());
    std::vector<Loader> loaders;
    for (const ParameterId parameter : node.parameters) {
        loaders.push_back(values_of(graph.parameters[parameter]));
    }
    if (std::count(loaders.begin(), loaders.end(), nullptr) > 0 ||
        (norm == nullptr && !((name == "add" || name == "multiply") &&
                              (is_per_channel(graph, node) || has_one_scalar(graph, node))))) {
        return nullptr;
    }
    return [=, epsilon = norm == nullptr ? 0.0 : norm->epsilon()] {
        std::vector<std::vector<float>> values(loaders.size());
        std::transform(loaders.begin(), loaders.end(), values.begin(),
                       [](const Loader& load) { return load(); });
        std::vector<MonotonicStep> steps(channels);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            if (values.size() == 1) {
                (name == "add" ? steps[channel].offset : steps[channel].first) =
                    values[0][channel % values[0].size()];
            } else {
                steps[channel] = {nullptr,
                                  {},
                                  values[2][channel],
                                  static_cast<float>(1 / std::sqrt(values[3][channel] + epsilon)),
                                  values[0][channel],
                                  values[1][channel]};
            }
        }
        return steps;
    };
}

/// What one count of a product's accumulator is worth: 1 unless both its sides were quantised.
double accumulator_step(const Match& match, const Node& product) {
    const Graph& graph = match.builder.graph();
    const Node* before = match.rewriter.writer_of(product.inputs[0]);
    const auto input_step = before != nullptr && before->op->name() == "dequantise"
                                ? scalar_of(graph, before->parameters[0])
                                : std::nullopt;
    const auto weight_step = graph.parameters[product.parameters[0]].step;
    return input_step && weight_step ? std::abs(*input_step * *weight_step) : 1.0;
}

}  // namespace

std::int64_t propagate_quantisation(Graph& graph, const PassOptions& /*options*/) {
    const Pattern codes = Pattern::any();
    const Pattern values = Pattern::op("dequantise", {codes});
    const Pattern moved =
        Pattern::op("", {values}).with_one_reader().where([](const Graph&, const Node& node) {
            return keeps_codes(node);
        });
    const Pattern again = Pattern::op("quantise", {Pattern::either({moved, values})});
    const std::int64_t removed =
        rewrite_all(graph, again, [&](Match& match) -> std::optional<TensorId> {
            const Tensor& from = graph.tensors[match.tensor(codes)];
            if (!has_same_grid(graph, match[values], match[again]) ||
                from.bits != graph.tensors[match.tensor(again)].bits ||
                from.lowest_code != graph.tensors[match.tensor(again)].lowest_code) {
                return std::nullopt;
            }
            if (!match.has(moved)) {
                return match.tensor(codes);
            }
            const Tensor kind = from;
            match.builder.resume_layer(match[moved].layer);
            const TensorId result = match.builder.add_node(match[moved].op, {match.tensor(codes)});
            graph.tensors[result].bits = kind.bits;
            graph.tensors[result].lowest_code = kind.lowest_code;
            return result;
        });
    for (const Node& node : graph.nodes) {
        if (keeps_codes(node)) {
            graph.tensors[node.output].bits = graph.tensors[node.inputs[0]].bits;
        }
    }
    return removed;
}

std::int64_t make_thresholds(Graph& graph, const PassOptions& options) {
    // A table for wider codes would dwarf the weights.
    const Pattern quantiser =
        Pattern::op("quantise").where([](const Graph& whole, const Node& node) {
            return whole.tensors[node.output].bits <= 8;
        });
    return rewrite_all(graph, quantiser, [&](Match& match) -> std::optional<TensorId> {
        const Node last = match[quantiser];
        std::vector<StepsByChannel> chain;
        const Node* node = match.rewriter.writer_of(last.inputs[0]);
        for (; node != nullptr && node->op->name() != "matrix_product";
             node = match.rewriter.writer_of(node->inputs[0])) {
            chain.insert(chain.begin(), steps_of(graph, *node));
            if (!chain[0] || match.rewriter.readers_of(node->output) != 1) {
                return std::nullopt;
            }
        }
        if (node == nullptr) {
            return std::nullopt;
        }
        const Quantiser::Codes codes = match.as<Quantiser>(quantiser).codes();
        const std::int64_t channels = graph.tensors[last.output].type.width();
        const auto limit =
            static_cast<float>(std::min(std::ldexp(accumulator_step(match, *node),
                                                   static_cast<int>(options.threshold_bits - 1)),
                                        1e30));
        const auto compute = [=, scale = graph.parameters[last.parameters[0]].load,
                              zero = graph.parameters[last.parameters[1]].load] {
            std::vector<std::vector<MonotonicStep>> by_channel(static_cast<std::size_t>(channels));
            for (const StepsByChannel& link : chain) {
                std::size_t channel = 0;
                for (const MonotonicStep& step : link()) {
                    by_channel[channel++].push_back(step);
                }
            }
            const std::vector<float> scales = scale();
            const std::vector<float> zeros = zero();
            std::vector<float> table;
            for (std::size_t channel = 0; channel < by_channel.size(); ++channel) {
                const std::vector<float> row =
                    threshold_row(by_channel[channel], scales[channel % scales.size()],
                                  zeros[channel % zeros.size()], codes, limit);
                table.insert(table.end(), row.begin(), row.end());
            }
            return table;
        };
        const ParameterId table = match.builder.add_parameter(
            {.name = match.builder.layer().name + ".thresholds",
             .shape = {channels, std::lround(codes.highest - codes.lowest) + 1},
             .trainable = false,
             .load = compute,
             .is_derived = true,
             .bits = options.threshold_bits});
        return add_thresholds(match.builder, node->output, table, codes);
    });
}

}  // namespace crosstile
