#include <cmath>

#include "sim/network/graph/pattern.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/batch_norm.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/matrix_product.h"
#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

/// Whole numbers must divide exactly, so only other divisors become a factor.
bool can_become_scaling(const Graph& graph, const Node& node) {
    if (!as_affine(graph, node)) {
        return false;
    }
    const float number = scalar_of(graph, node.parameters[0]).value_or(1);
    return node.op->name() != "divide" || number != std::floor(number) ||
           std::exp2(std::round(std::log2(number))) == number;
}

const MatrixProduct& product_of(const Node& node) {
    return static_cast<const MatrixProduct&>(*node.op);
}

Pattern dense_product() {
    return Pattern::op("matrix_product")
        .with_one_reader()
        .where([](const Graph&, const Node& node) {
            return !product_of(node).output.window && !product_of(node).has_scale;
        });
}

}  // namespace

std::int64_t fold_scalars(Graph& graph, const PassOptions& /*options*/) {
    const Pattern source = Pattern::any();
    const Pattern arithmetic =
        Pattern::op("add|subtract|multiply|divide", {source}).where(can_become_scaling);
    const std::int64_t made = rewrite_all(graph, arithmetic, [&](Match& match) {
        return add_activation(match.builder, match.tensor(source), "scale",
                              as_affine(graph, match[arithmetic]));
    });
    const Pattern inner = Pattern::op("scale", {source}).with_one_reader();
    const Pattern outer = Pattern::op("scale", {inner});
    return made + rewrite_all(graph, outer, [&](Match& match) {
               const Attributes first = match.as<Activation>(inner).attributes();
               const Attributes then = match.as<Activation>(outer).attributes();
               return add_activation(match.builder, match.tensor(source), "scale",
                                     Attributes{then.a * first.a, then.a * first.b + then.b});
           });
}

std::int64_t fold_bias(Graph& graph, const PassOptions& /*options*/) {
    const Pattern product = dense_product().where(
        [](const Graph&, const Node& node) { return !product_of(node).has_bias; });
    const Pattern sum =
        Pattern::op("add", {product}).where([](const Graph& whole, const Node& node) {
            return is_per_channel(whole, node);
        });
    return rewrite_all(graph, sum, [&](Match& match) {
        Node node = match[product];
        auto biased = std::make_shared<MatrixProduct>(product_of(node));
        biased->has_bias = true;
        match.builder.resume_layer(node.layer);
        return match.builder.add_node(std::move(biased), node.inputs,
                                      {node.parameters[0], match[sum].parameters[0]});
    });
}

// The norm joins the digital scale and bias, so the conductances do not change.
std::int64_t fold_batch_norm(Graph& graph, const PassOptions& /*options*/) {
    const Pattern product = dense_product();
    const Pattern norm = Pattern::op("batch_norm", {product});
    return rewrite_all(graph, norm, [&](Match& match) {
        const Node node = match[product];
        std::vector<std::function<std::vector<float>()>> sources;
        bool is_missing = false;
        for (const ParameterId parameter : match[norm].parameters) {
            sources.push_back(values_of(graph.parameters[parameter]));
            is_missing = is_missing || graph.parameters[parameter].is_missing;
        }

        const auto add_derived = [&](bool is_shift) {
            const auto compute = [sources, is_shift,
                                  epsilon = match.as<BatchNorm>(norm).epsilon()] {
                std::vector<float> values = sources[0]();
                const std::vector<float> bias = sources[1]();
                const std::vector<float> mean = sources[2]();
                const std::vector<float> variance = sources[3]();
                for (std::size_t channel = 0; channel < values.size(); ++channel) {
                    const double scale = values[channel] / std::sqrt(variance[channel] + epsilon);
                    values[channel] = static_cast<float>(
                        is_shift ? bias[channel] - scale * mean[channel] : scale);
                }
                return values;
            };
            return match.builder.add_parameter(
                {.name = match.builder.layer().name + (is_shift ? ".shift" : ".scale"),
                 .shape = {product_of(node).output.type.width()},
                 .trainable = false,
                 .load = compute,
                 .is_derived = true,
                 .is_missing = is_missing});
        };
        std::vector<ParameterId> parameters = node.parameters;
        parameters.insert(parameters.end(), {add_derived(false), add_derived(true)});
        auto scaled = std::make_shared<MatrixProduct>(product_of(node));
        scaled->has_scale = true;
        match.builder.resume_layer(node.layer);
        return match.builder.add_node(std::move(scaled), node.inputs, parameters);
    });
}

}  // namespace crosstile
