#include "sim/network/ops/past_tensors.h"

#include <algorithm>

#include "sim/network/ops/rearrange.h"

namespace crosstile {

std::vector<PastTensor> find_past_tensors(const Graph& graph) {
    std::vector<const Node*> writers(graph.tensors.size());
    for (const Node& node : graph.nodes) {
        writers[node.output] = &node;
    }
    const auto before_moves = [&](TensorId tensor) {
        while (writers[tensor] != nullptr && writers[tensor]->inputs.size() == 1 &&
               dynamic_cast<const Rearrangement*>(writers[tensor]->op.get()) != nullptr) {
            tensor = writers[tensor]->inputs[0];
        }
        return tensor;
    };
    std::vector<PastTensor> found;
    for (const TensorId present : graph.outputs) {
        const Node* concat = writers[before_moves(present)];
        if (concat == nullptr || concat->op->name() != "concat" || concat->inputs.size() != 2) {
            continue;
        }
        const TensorId past = before_moves(concat->inputs[0]);
        Shape grown = graph.tensors[past].type.shape;
        if (writers[past] != nullptr || grown.size() != 4 || grown[0] != 1) {
            continue;
        }
        ++grown[2];
        if (graph.tensors[concat->output].type.shape == grown) {
            found.push_back({past, concat->inputs[1], concat->output, present});
        }
    }
    return found;
}

}  // namespace crosstile
