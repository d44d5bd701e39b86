#include <algorithm>

#include "sim/network/graph/pattern.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/passes/passes.h"

namespace crosstile {

std::int64_t remove_unused(Graph& graph, const PassOptions& /*options*/) {
    if (!graph.has_batch_axis) {
        return 0;  // in YAML, every layer was asked for
    }
    std::vector<bool> is_needed(graph.tensors.size(), false);
    for (const TensorId output : graph.outputs) {
        is_needed[output] = true;
    }
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        is_needed[node->output] = is_needed[node->output] || node->op->is_loss();
        for (const TensorId input : node->inputs) {
            is_needed[input] = is_needed[input] || is_needed[node->output];
        }
    }
    return static_cast<std::int64_t>(
        std::erase_if(graph.nodes, [&](const Node& node) { return !is_needed[node.output]; }));
}

std::int64_t sink_transposes(Graph& graph, const PassOptions& /*options*/) {
    const Pattern source = Pattern::any();
    const Pattern transpose = Pattern::op("transpose", {source}).with_one_reader();
    const Pattern activation =
        Pattern::op("", {transpose}).where([](const Graph&, const Node& node) {
            return dynamic_cast<const Activation*>(node.op.get()) != nullptr;
        });
    return rewrite_all(graph, activation, [&](Match& match) {
        const auto& function = match.as<Activation>(activation);
        const TensorId result = add_activation(match.builder, match.tensor(source), function.name(),
                                               function.attributes());
        match.builder.resume_layer(match[transpose].layer);
        return match.builder.add_node(match[transpose].op, {result});
    });
}

std::int64_t cancel_transposes(Graph& graph, const PassOptions& /*options*/) {
    const Pattern source = Pattern::any();
    const Pattern first = Pattern::op("transpose", {source});
    const Pattern second = Pattern::op("transpose", {first});
    return rewrite_all(graph, second, [&](Match& match) -> std::optional<TensorId> {
        std::vector<AxisPick> picks;
        bool keeps_order = true;
        for (const AxisPick& pick : match.as<Select>(second).picks()) {
            picks.push_back(match.as<Select>(first).picks()[pick.axis]);
            keeps_order = keeps_order && picks.back().axis == picks.size() - 1;
        }
        const TensorType from = match.builder.type(match.tensor(source));
        const TensorType to = match.builder.type(match.tensor(second));
        if (keeps_order && from == to) {
            return match.tensor(source);
        }
        auto both = std::make_shared<Select>(from, picks, to.vector_axis, 0.0F);
        if (!both->is_view() && match[second].op->is_view() &&
            match.rewriter.readers_of(match.tensor(first)) > 1) {
            return std::nullopt;  // it would move the data a second time
        }
        // A change of layout stays with the layer that caused it.
        match.builder.resume_layer(
            match[match[second].op->is_view() && !both->is_view() ? first : second].layer);
        return match.builder.add_node(std::move(both), {match.tensor(source)});
    });
}

std::int64_t remove_identities(Graph& graph, const PassOptions& options) {
    const Pattern source = Pattern::any();
    const Pattern inner = Pattern::op("reshape", {source}).with_one_reader();
    const Pattern outer = Pattern::op("reshape", {inner});
    const std::int64_t joined = rewrite_all(graph, outer, [&](Match& match) {
        const TensorType type = match.builder.type(match.tensor(outer));
        const TensorId result = add_reshape(match.builder, match.tensor(source), type.shape);
        return match.builder.type(result) == type ? std::optional(result) : std::nullopt;
    });
    const Pattern identity =
        Pattern::op("reshape|transpose|scale|dropout", {source})
            .where([&](const Graph& whole, const Node& node) {
                if (const auto* scale = dynamic_cast<const Activation*>(node.op.get())) {
                    return scale->attributes().a == 1 && scale->attributes().b == 0 &&
                           std::count(whole.outputs.begin(), whole.outputs.end(), node.output) == 0;
                }
                if (node.op->name() == "dropout") {
                    return options.task == Task::inference &&
                           std::count(whole.outputs.begin(), whole.outputs.end(), node.output) == 0;
                }
                return node.op->is_view() &&
                       whole.tensors[node.inputs[0]].type == whole.tensors[node.output].type;
            });
    return joined +
           rewrite_all(graph, identity, [&](Match& match) { return match.tensor(source); });
}

std::int64_t fuse_digital(Graph& graph, const PassOptions& /*options*/) {
    // A view has the vectors of the tensor that it shows, so its readers are that tensor's.
    std::vector<TensorId> shown(graph.tensors.size());
    std::iota(shown.begin(), shown.end(), TensorId{0});
    std::vector<std::int64_t> readers(graph.tensors.size(), 0);
    std::vector<std::optional<NodeId>> writers(graph.tensors.size());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        writers[node.output] = id;
        if (node.op->is_view()) {
            shown[node.output] = shown[node.inputs[0]];
            continue;
        }
        for (const TensorId input : node.inputs) {
            ++readers[shown[input]];
        }
    }
    for (const TensorId output : graph.outputs) {
        ++readers[shown[output]];
    }
    std::int64_t fused = 0;
    for (const Node& node : graph.nodes) {
        if (node.inputs.empty() || node.op->matrix() || node.op->is_view()) {
            continue;
        }
        // A node runs on the core that made its newest input, so only that one can stay in
        // registers.
        const auto newest =
            std::max_element(node.inputs.begin(), node.inputs.end(),
                             [&](TensorId a, TensorId b) { return writers[a] < writers[b]; });
        const TensorId tensor = shown[*newest];
        const std::optional<NodeId> writer = writers[tensor];
        const auto input = static_cast<std::size_t>(newest - node.inputs.begin());
        if (writer && readers[tensor] == 1 &&
            graph.nodes[*writer].op->output_reach().kind == Reach::Kind::same &&
            node.op->input_reach(input).kind == Reach::Kind::same) {
            graph.tensors[tensor].is_fused = true;
            ++fused;
        }
    }
    return fused;
}

}  // namespace crosstile
