#pragma once

#include "sim/network/graph/pattern.h"
#include "sim/network/ops/attention.h"
#include "sim/network/ops/elementwise.h"

namespace crosstile {

/// One step in which an export hides scores.
struct Masking {
    enum class Kind { added, hides_where_true, hides_where_false };
    Kind kind = Kind::added;
    Operand mask;
    Shape scores;       ///< The shape to which the mask is broadcast.
    float fill = 0;     ///< What replaces a hidden score.
    double factor = 1;  ///< By which later steps multiply the result.
};

/// What a score must be lowered by to count as hidden. Older models add -10,000.
inline constexpr float hidden_score = -9e3F;

/// An exporter stores a mask as it stores a weight. This marks those that only hide as untrained.
void freeze_masks(Graph& graph);

/// A node runs where its newest input was made, and attention belongs beside its matrices. This
/// moves the nodes that make masks from the network's inputs ahead of all others.
void compute_masks_first(Graph& graph);

/// Turns the steps before a softmax into attention's options, or else into its one added mask.
class MaskBuilder {
public:
    explicit MaskBuilder(bool trains) : trains_(trains) {}

    /// Adds any mask to `inputs`. False if attention cannot do what the steps do; the rewrite must
    /// then be given up.
    bool apply(Match& match, const std::vector<Masking>& steps, std::int64_t sequences,
               AttentionOptions& options, std::vector<TensorId>& inputs);

private:
    [[nodiscard]] bool is_trained(const Match& match, const Operand& mask) const;
    /// A tensor that broadcasts to `tensor`, without the axes along which that only repeats.
    TensorId narrowed(Match& match, TensorId tensor, int depth);
    Operand narrowed(Match& match, const Operand& operand, int depth);
    TensorId narrowed_result(Match& match, const Node& node, int depth);

    bool trains_;
    std::map<TensorId, TensorId> narrowed_;  ///< Layers share a mask.
};

}  // namespace crosstile
