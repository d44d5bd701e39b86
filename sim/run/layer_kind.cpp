#include "sim/run/layer_kind.h"

#include <algorithm>

#include "sim/network/ops/matrix_product.h"

namespace crosstile {

LayerKind layer_kind_of(const Operator& op) {
    const auto* product = dynamic_cast<const MatrixProduct*>(&op);
    if (product == nullptr) {
        return op.is_recurrent() ? LayerKind::sequence : LayerKind::linear;
    }
    const TensorType& input = product->input.type;
    const std::optional<Window>& window =
        product->input.window ? product->input.window : product->output.window;
    if (!window) {
        return input.shape.size() > 1 ? LayerKind::sequence : LayerKind::linear;
    }
    // Topology files and some exporters write linear layers as convolutions.
    if (op.firings() == 1) {
        return LayerKind::linear;
    }
    Shape positions = input.shape;
    positions[input.vector_axis] = 1;
    const bool is_one_row = std::ranges::max(positions) == input.vectors();
    return is_one_row && window->taps() == 1 ? LayerKind::sequence : LayerKind::convolution;
}

LayerKind layer_kind_of(const Graph& graph, const MappedMatrix& matrix) {
    return layer_kind_of(*graph.nodes[matrix.users.front()].op);
}

}  // namespace crosstile
