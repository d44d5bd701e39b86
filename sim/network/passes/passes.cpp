#include "sim/network/passes/passes.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/text.h"
#include "sim/network/graph/layout.h"
#include "sim/network/ops/outputs.h"

namespace crosstile {

const std::vector<Pass>& all_passes() {
    static const std::vector<Pass> passes{
        {"remove_unused", "drops the nodes of an ONNX model that no output needs", true,
         remove_unused},
        {"fold_scalars", "turns arithmetic with a constant number into one scaling", true,
         fold_scalars},
        {"fold_bias", "makes a constant added after a matrix its bias", true, fold_bias},
        {"recognise_gelu", "finds GELU written with erf or tanh", true, recognise_gelu},
        {"recognise_silu", "finds SiLU, hard swish and Mish written as products", true,
         recognise_silu},
        {"recognise_layer_norm", "finds layer normalisation written with means", true,
         recognise_layer_norm},
        {"recognise_rms_norm", "finds RMS normalisation written with a mean", true,
         recognise_rms_norm},
        {"split_projections",
         "gives nn.MultiheadAttention's projections a tile each, where they would queue for one "
         "tile's ADCs",
         false, split_projections},
        {"recognise_rotary", "finds rotary positions written with halves of each head", true,
         recognise_rotary},
        {"recognise_attention", "finds attention with its masks and its splitting into heads", true,
         recognise_attention},
        {"keep_cache", "turns an exported decoding step's past and present tensors into a cache",
         false, keep_cache},
        {"join_reshapes", "drops reshapes and transposes that together move nothing", true,
         join_reshapes},
        {"sink_transposes", "moves a change of layout below an activation", true, sink_transposes},
        {"cancel_transposes", "joins transposes that follow each other", true, cancel_transposes},
        {"remove_identities", "drops what changes nothing, and joins reshapes", true,
         remove_identities},
        {"propagate_quantisation", "keeps codes through pooling and reshaping", false,
         propagate_quantisation},
        {"make_thresholds",
         "replaces monotonic operators and a quantiser after a matrix by thresholds", false,
         make_thresholds},
        {"fold_batch_norm", "joins a frozen batch norm to a matrix's digital scale and bias", false,
         fold_batch_norm},
        {"fuse_digital", "keeps a vector in a core's registers from one operator to the next", true,
         fuse_digital},
        {"pack_weights", "quantises and encodes the weights as the DRAM holds them", true,
         pack_weights}};
    return passes;
}

void compile(Graph& graph, const PassOptions& options, const std::vector<std::string>& skipped,
             const std::function<void(const Pass&)>& after_each) {
    graph.nodes_before_passes =
        std::count_if(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
            return !node.op->is_view() && (options.task == Task::training || !node.op->is_loss());
        });
    for (const Pass& pass : all_passes()) {
        if ((options.task == Task::training && !pass.is_for_training) ||
            std::count(skipped.begin(), skipped.end(), pass.name) > 0) {
            continue;
        }
        const std::int64_t changes = pass.run(graph, options);
        graph.compiler_log.push_back(
            {std::string(pass.name), changes, static_cast<std::int64_t>(graph.nodes.size())});
        if (after_each) {
            after_each(pass);
        }
    }
    copy_untouched_inputs(graph);  // changes of layout may have cancelled
}

std::string graph_text(const Graph& graph) {
    std::string text;
    for (const Node& node : graph.nodes) {
        std::vector<std::string> operands;
        operands.reserve(node.inputs.size() + node.parameters.size());
        for (const TensorId input : node.inputs) {
            operands.push_back(fmt::format("%{}", input));
        }
        for (const ParameterId parameter : node.parameters) {
            operands.push_back(printable(graph.parameters[parameter].name));
        }
        const Tensor& output = graph.tensors[node.output];
        text +=
            fmt::format("%{} = {}({}) : {} along {}{}{}{}  # {}\n", node.output, node.op->name(),
                        joined(operands), shape_text(output.type.shape), output.type.vector_axis,
                        output.bits > 0 ? fmt::format(", {} bits", output.bits) : "",
                        node.op->is_view() ? ", view" : "", output.is_fused ? ", fused" : "",
                        printable(graph.layers[node.layer].name));
    }
    return text;
}

std::optional<float> scalar_of(const Graph& graph, ParameterId id) {
    const Parameter& parameter = graph.parameters[id];
    const bool is_fixed = !parameter.trainable && parameter.load && !parameter.is_missing &&
                          element_count(parameter.shape) == 1;
    return is_fixed ? std::optional(parameter.load()[0]) : std::nullopt;
}

std::function<std::vector<float>()> values_of(const Parameter& parameter) {
    if (parameter.load || parameter.initialiser.kind != Initialiser::Kind::constant) {
        return parameter.load;
    }
    return [count = static_cast<std::size_t>(element_count(parameter.shape)),
            value = static_cast<float>(parameter.initialiser.scale)] {
        return std::vector<float>(count, value);
    };
}

}  // namespace crosstile
