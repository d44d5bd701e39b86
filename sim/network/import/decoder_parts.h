#pragma once

#include "sim/network/ops/matrix_product.h"

// Parts of a decoder that YAML and Hugging Face workloads share.

namespace crosstile {

/// Adds a layer with the nodes that `add` makes from `input`.
using LayerAdder = std::function<TensorId(const std::string& name, const std::string& op,
                                          TensorId input, const std::function<TensorId()>& add)>;

/// Its layers have the origin and the pins of `like`.
LayerAdder layers_like(GraphBuilder& builder, const Layer& like);

struct GatedWeights {
    Weights gate;
    Weights up;
    Weights down;
};

/// down(activation(gate x) * up x), in the current layer.
TensorId add_gated_feed_forward(GraphBuilder& builder, TensorId input, const GatedWeights& weights,
                                std::string_view activation);

struct MixtureParts {
    std::string name;
    std::int64_t chosen = 1;
    std::string activation;
    Weights router;
    std::vector<GatedWeights> experts;
};

/// Adds the layers NAME.gate, NAME.choice, NAME.dispatch, NAME.experts.N and NAME.combine.
TensorId add_mixture(GraphBuilder& builder, const LayerAdder& add_layer, TensorId token,
                     const MixtureParts& parts);

}  // namespace crosstile
