#include "sim/network/import/workload.h"

#include <algorithm>

#include "sim/io/text.h"
#include "sim/network/ops/elementwise.h"

namespace crosstile {
namespace {

/// An output that is an input under another name still has to pass through the machine.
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

}  // namespace

Graph load_workload(const std::filesystem::path& file, const ImportOptions& options) {
    const std::string extension = lower_case(file.extension().string());
    if (extension != ".onnx" && !options.dimensions.empty()) {
        throw InputError({"--dim"}, "only an ONNX model has symbolic axes");
    }
    Graph graph = extension == ".onnx"
                      ? load_onnx_workload(file, options)
                      : (extension == ".csv" || extension == ".tsv" ? load_topology_csv(file)
                                                                    : load_yaml_workload(file));
    copy_untouched_inputs(graph);
    return graph;
}

}  // namespace crosstile
