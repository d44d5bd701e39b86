#include "sim/network/import/decoder_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/network/ops/activation.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/experts.h"
#include "sim/network/ops/one_token.h"

namespace crosstile {

LayerAdder layers_like(GraphBuilder& builder, const Layer& like) {
    return [&builder, like](const std::string& name, const std::string& op, TensorId input,
                            const std::function<TensorId()>& add) {
        const std::vector<Node>& nodes = builder.graph().nodes;
        const auto first_node = static_cast<std::ptrdiff_t>(nodes.size());
        builder.begin_layer(name, op, like.origin);
        const TensorId output = add();
        Layer& layer = builder.layer();
        layer.input_shape = builder.shape(input);
        layer.output_shape = builder.shape(output);
        if (std::any_of(nodes.begin() + first_node, nodes.end(),
                        [](const Node& node) { return node.op->matrix().has_value(); })) {
            layer.placement = like.placement;
            layer.is_pinned = like.is_pinned;
            layer.dac_bits = like.dac_bits;
            layer.adc_bits = like.adc_bits;
        }
        return output;
    };
}

TensorId add_gated_feed_forward(GraphBuilder& builder, TensorId input, const GatedWeights& weights,
                                std::string_view activation) {
    const TensorId gate =
        add_activation(builder, add_linear(builder, input, weights.gate), activation);
    const TensorId up = add_linear(builder, input, weights.up);
    const TensorId gated =
        add_elementwise(builder, "multiply", {Operand::tensor(gate), Operand::tensor(up)});
    return add_linear(builder, gated, weights.down);
}

TensorId add_mixture(GraphBuilder& builder, const LayerAdder& add_layer, TensorId token,
                     const MixtureParts& parts) {
    const TensorId scores = add_layer(parts.name + ".gate", "linear", token, [&] {
        token = one_token(builder, token, "a mixture of experts");
        return add_linear(builder, token, parts.router);
    });
    const TensorId weights = add_layer(parts.name + ".choice", "expert_choice", scores, [&] {
        return add_expert_choice(builder, scores, parts.chosen);
    });
    std::vector<Mixture>& mixtures = token_model_of(builder.graph()).mixtures;
    const std::size_t mixture = mixtures.size();
    mixtures.push_back({.experts = std::ssize(parts.experts),
                        .chosen = parts.chosen,
                        .choice = builder.graph().nodes.back().layer});
    const TensorId sent = add_layer(parts.name + ".dispatch", "dispatch", token,
                                    [&] { return add_dispatch(builder, token, weights); });
    std::vector<TensorId> results;
    for (const GatedWeights& expert : parts.experts) {
        const std::int64_t number = std::ssize(results);
        results.push_back(
            add_layer(fmt::format("{}.experts.{}", parts.name, number), "expert", sent, [&] {
                builder.layer().expert = Expert{mixture, number};
                return add_gated_feed_forward(builder, sent, expert, parts.activation);
            }));
    }
    return add_layer(parts.name + ".combine", "expert_sum", results.at(0),
                     [&] { return add_expert_sum(builder, weights, results, mixture); });
}

}  // namespace crosstile
