#pragma once

#include "sim/compile/search/arrangement.h"
#include "sim/compile/search/copies.h"

namespace crosstile {

/// The changes that a search may make to a recipe. They keep to what the user has pinned.
class Moves {
public:
    /// With `keeps_blocks`, every matrix keeps its type and its packing.
    Moves(const MappingProblem& problem, const Copier& copier, bool keeps_blocks);

    /// Other types, packing and sharing for the whole network, each a change of `recipe`.
    [[nodiscard]] std::vector<Recipe> other_kinds(const Recipe& recipe) const;
    /// Keeps as many matrices on their tiles as leave `reserve` of each budget for the others.
    [[nodiscard]] Recipe with_residents(Recipe recipe, const std::vector<std::int64_t>& budgets,
                                        double reserve) const;
    /// One change at random, mostly where `node_times` are long. `mapping` is the recipe's.
    [[nodiscard]] Recipe changed(Recipe recipe, const Mapping& mapping,
                                 const std::vector<double>& node_times,
                                 const std::vector<std::int64_t>& budgets, Dice& dice) const;
    /// Whether every matrix can stay, within the budgets.
    [[nodiscard]] bool fits(const Recipe& recipe, const std::vector<std::int64_t>& budgets) const;

private:
    /// For all matrices that must be of its type, if they may.
    void set_type(Recipe& recipe, std::size_t matrix, std::optional<std::size_t> type) const;
    void change_matrix(Recipe& recipe, std::size_t matrix, const std::vector<NodeId>& nodes,
                       Dice& dice) const;
    /// Takes copies from the quickest layers until the rest fit.
    void make_room(Recipe& recipe, const std::vector<double>& node_times,
                   const std::vector<std::int64_t>& budgets,
                   const std::vector<NodeId>& spared) const;

    const MappingProblem& problem_;
    const Copier& copier_;
    const Mapping& listed_;
    bool keeps_blocks_;
    std::vector<std::vector<NodeId>> alike_;  ///< Nodes with one operator and the same shapes.
    std::vector<std::size_t> alike_of_;       ///< By node.
    std::vector<std::size_t> tie_of_;         ///< By matrix: equal for those of one layer.
};

}  // namespace crosstile
