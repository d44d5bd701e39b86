#include <algorithm>
#include <array>

#include "sim/network/graph/pattern.h"
#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/passes.h"

// An activation can be written out in many ways, so a formula is known by its values.

namespace crosstile {
namespace {

/// Nodes that work on each element of one tensor alone, in their order.
struct Formula {
    TensorId argument = 0;
    std::vector<Node> nodes;
};

/// Comparisons and rounding are left out: samples could miss their steps.
bool is_smooth_and_pointwise(const Graph& graph, const Node& node) {
    const bool is_pointwise = dynamic_cast<const Activation*>(node.op.get()) != nullptr ||
                              (dynamic_cast<const Elementwise*>(node.op.get()) != nullptr &&
                               node.op->name() != "where" && node.op->name() != "round_to");
    return is_pointwise && !node.inputs.empty() && node.op->passes_gradient(0) &&
           std::all_of(node.inputs.begin(), node.inputs.end(),
                       [&](TensorId input) {
                           return graph.tensors[input].type == graph.tensors[node.output].type;
                       }) &&
           std::all_of(node.parameters.begin(), node.parameters.end(),
                       [&](ParameterId id) { return scalar_of(graph, id).has_value(); });
}

/// Follows the branches that meet in `result` back to where they part.
std::optional<Formula> find_formula(const Match& match, TensorId result) {
    constexpr std::size_t most_nodes = 16;
    const Rewriter& rewriter = match.rewriter;
    std::map<TensorId, std::int64_t> open{{result, rewriter.readers_of(result)}};
    Formula formula;
    while (formula.nodes.empty() || open.size() > 1) {
        const auto [newest, readers] =
            *std::max_element(open.begin(), open.end(), [&](const auto& a, const auto& b) {
                return std::less<>()(rewriter.writer_of(a.first), rewriter.writer_of(b.first));
            });
        const Node* node = rewriter.writer_of(newest);
        if (node == nullptr || formula.nodes.size() == most_nodes ||
            readers != rewriter.readers_of(newest) ||
            !is_smooth_and_pointwise(match.builder.graph(), *node)) {
            return std::nullopt;
        }
        open.erase(newest);
        for (const TensorId input : node->inputs) {
            ++open[input];
        }
        formula.nodes.insert(formula.nodes.begin(), *node);
    }
    formula.argument = open.begin()->first;
    return formula;
}

float evaluate(const Graph& graph, const Formula& formula, float x) {
    std::map<TensorId, float> values{{formula.argument, x}};
    for (const Node& node : formula.nodes) {
        float& result = values[node.output];
        if (const auto* activation = dynamic_cast<const Activation*>(node.op.get())) {
            find_activation(activation->name())
                ->apply(&values.at(node.inputs[0]), &result, 1, activation->attributes());
            continue;
        }
        const ElementwiseFunction& function = static_cast<const Elementwise&>(*node.op).function();
        std::array<float, 3> operands{};
        for (std::size_t slot = 0; slot < function.arity; ++slot) {
            const Operand operand = operand_of(node, slot);
            operands.at(slot) = operand.is_parameter ? scalar_of(graph, operand).value_or(0)
                                                     : values.at(operand.id);
        }
        result = function.value(operands.data());
    }
    return values.at(formula.nodes.back().output);
}

/// The c for which the formula is c f(x). Each f here is x for large x.
std::optional<float> multiple_of(const Graph& graph, const Formula& formula,
                                 const ActivationFunction& function) {
    constexpr float tolerance = 1e-5F;  // GELU's two forms differ by 5e-4
    const float measured = evaluate(graph, formula, 32) / 32;
    const float factor = std::abs(measured - 1) < tolerance ? 1 : measured;
    std::vector<float> samples{-1e5F, -300, -30, 30, 300, 1e5F};
    for (int step = -40; step <= 40; ++step) {
        samples.push_back(0.23F * static_cast<float>(step));
    }
    const bool agrees = std::all_of(samples.begin(), samples.end(), [&](float x) {
        float expected = 0;
        function.apply(&x, &expected, 1, function.defaults);
        return std::abs(evaluate(graph, formula, x) / factor - expected) <=
               tolerance * std::max(std::abs(expected), 1.0F);
    });
    return agrees ? std::optional(factor) : std::nullopt;
}

std::int64_t recognise_activations(Graph& graph, const PassOptions& options,
                                   const std::vector<std::string_view>& names) {
    const Pattern product = Pattern::op("multiply|divide", {Pattern::any(), Pattern::any()});
    const std::int64_t found =
        rewrite_all(graph, product, [&](Match& match) -> std::optional<TensorId> {
            const std::optional<Formula> formula = find_formula(match, match.tensor(product));
            if (!formula) {
                return std::nullopt;
            }
            for (const std::string_view name : names) {
                if (const auto factor = multiple_of(graph, *formula, *find_activation(name))) {
                    const TensorId result = add_activation(match.builder, formula->argument, name);
                    return *factor == 1 ? result
                                        : add_activation(match.builder, result, "scale",
                                                         Attributes{*factor, 0});
                }
            }
            return std::nullopt;
        });
    if (found > 0) {
        fold_scalars(graph, options);  // a factor may come after the product
    }
    return found;
}

}  // namespace

std::int64_t recognise_gelu(Graph& graph, const PassOptions& options) {
    return recognise_activations(graph, options, {"gelu", "gelu_tanh"});
}

std::int64_t recognise_silu(Graph& graph, const PassOptions& options) {
    return recognise_activations(graph, options, {"silu", "hard_swish", "mish"});
}

}  // namespace crosstile
