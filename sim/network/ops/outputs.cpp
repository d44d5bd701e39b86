#include "sim/network/ops/outputs.h"

#include "sim/network/ops/elementwise.h"

namespace crosstile {

void copy_untouched_inputs(Graph& graph) {
    std::vector<bool> is_input(graph.tensors.size(), false);
    for (const TensorId input : graph.inputs) {
        is_input[input] = true;
    }
    for (const Node& node : graph.nodes) {
        is_input[node.output] = node.op->is_view() && is_input[node.inputs[0]];
    }
    GraphBuilder builder(graph);
    for (TensorId& output : graph.outputs) {
        if (is_input[output]) {
            builder.begin_layer(graph.tensors[output].name + ".copy", "copy", graph.origin);
            builder.layer().input_shape = builder.layer().output_shape = builder.shape(output);
            output = add_elementwise(builder, "copy", {Operand::tensor(output)});
        }
    }
}

}  // namespace crosstile
