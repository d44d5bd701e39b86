#include "sim/network/passes/arithmetic.h"

#include "sim/network/passes/passes.h"

namespace crosstile {

Operand operand_of(const Node& node, std::size_t slot) {
    const Elementwise::Slot& own = static_cast<const Elementwise&>(*node.op).slots()[slot];
    return {own.is_parameter, (own.is_parameter ? node.parameters : node.inputs)[own.index],
            own.type.shape};
}

std::optional<float> scalar_of(const Graph& graph, const Operand& operand) {
    return operand.is_parameter ? scalar_of(graph, operand.id) : std::nullopt;
}

std::optional<Attributes> as_affine(const Graph& graph, const Node& node) {
    const std::string_view name = node.op->name();
    if (name == "scale") {
        return static_cast<const Activation&>(*node.op).attributes();
    }
    if ((name != "add" && name != "subtract" && name != "multiply" && name != "divide") ||
        node.inputs.size() != 1 ||
        graph.tensors[node.inputs[0]].type != graph.tensors[node.output].type) {
        return std::nullopt;
    }
    const std::optional<float> number = scalar_of(graph, node.parameters[0]);
    if (!number || !std::isfinite(*number)) {
        return std::nullopt;
    }
    const bool comes_first = operand_of(node, 0).is_parameter;
    if (name == "divide") {
        return comes_first || *number == 0 ? std::nullopt
                                           : std::optional(Attributes{1 / *number, 0});
    }
    if (name == "subtract") {
        return comes_first ? Attributes{-1, *number} : Attributes{1, -*number};
    }
    return name == "add" ? Attributes{1, *number} : Attributes{*number, 0};
}

std::vector<float> known_values(const Parameter& parameter) {
    return parameter.load && !parameter.is_missing ? parameter.load() : std::vector<float>();
}

}  // namespace crosstile
