#include "sim/compile/search/moves.h"

#include <algorithm>
#include <numeric>

namespace crosstile {
namespace {

/// Each with a chance that follows the square of its time.
NodeId slow_node(const std::vector<double>& times, Dice& dice) {
    double left = dice.share() * std::inner_product(times.begin(), times.end(), times.begin(), 0.0);
    for (NodeId id = 0; id < times.size(); ++id) {
        if ((left -= times[id] * times[id]) < 0) {
            return id;
        }
    }
    return dice.below(times.size());
}

std::int64_t more_or_fewer(std::int64_t count, bool more) {
    return more ? count + std::max<std::int64_t>(count / 3, 1)
                : std::max<std::int64_t>(count - std::max<std::int64_t>(count / 3, 1), 1);
}

}  // namespace

Moves::Moves(const MappingProblem& problem, const Copier& copier, bool keeps_blocks)
    : problem_(problem), copier_(copier), listed_(copier.listed()), keeps_blocks_(keeps_blocks) {
    const Graph& graph = problem.graph;
    std::map<std::tuple<std::string_view, Shape, Shape>, std::size_t> known;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        const MatrixShape matrix = node.op->matrix().value_or(MatrixShape());
        const auto entry = known
                               .try_emplace({node.op->name(),
                                             graph.tensors[node.output].type.shape,
                                             {matrix.groups, matrix.rows, matrix.columns}},
                                            known.size())
                               .first;
        alike_.resize(known.size());
        alike_[entry->second].push_back(id);
        alike_of_.push_back(entry->second);
    }
    std::map<LayerId, std::size_t> tie_of_layer;
    for (const MappedMatrix& matrix : listed_.matrices) {
        tie_of_.push_back(tie_of_.size());
        for (const NodeId user : matrix.users) {
            const auto [entry, is_new] =
                tie_of_layer.try_emplace(graph.nodes[user].layer, tie_of_.size() - 1);
            if (const std::size_t joined = tie_of_.back(); !is_new) {
                std::ranges::replace(tie_of_, joined, std::size_t{tie_of_[entry->second]});
            }
        }
    }
}

void Moves::set_type(Recipe& recipe, std::size_t matrix, std::optional<std::size_t> type) const {
    std::vector<std::size_t> tied;
    for (std::size_t other = 0; other < tie_of_.size(); ++other) {
        if (tie_of_[other] != tie_of_[matrix]) {
            continue;
        }
        for (const NodeId user : listed_.matrices[other].users) {
            const Layer& layer = problem_.layer_of(user);
            if (keeps_blocks_ || !allows_type(layer, type) ||
                drops_analog_pin(problem_, layer, type)) {
                return;
            }
        }
        tied.push_back(other);
    }
    for (const std::size_t other : tied) {
        recipe.matrices[other].type = type;
        recipe.matrices[other].copies = 1;
    }
}

std::vector<Recipe> Moves::other_kinds(const Recipe& recipe) const {
    std::vector<Recipe> all;
    const auto add = [&](const auto& change) {
        Recipe changed = recipe;
        for (std::size_t matrix = 0; matrix < changed.matrices.size(); ++matrix) {
            changed.matrices[matrix].is_packed |= !keeps_blocks_;
            change(changed, matrix);
        }
        const auto choices = [](const MatrixRecipe& own) {
            return std::tuple{own.type, own.is_packed, own.shares};
        };
        const auto is_same = [&](const Recipe& other) {
            return std::ranges::equal(changed.matrices, other.matrices, {}, choices, choices);
        };
        if (!is_same(recipe) && std::ranges::none_of(all, is_same)) {
            all.push_back(std::move(changed));
        }
    };
    add([](Recipe& /*changed*/, std::size_t /*matrix*/) {});
    std::vector<std::optional<std::size_t>> types{std::nullopt};
    for (std::size_t type = 0; type < std::min<std::size_t>(problem_.config.type_count(), 8);
         ++type) {
        types.emplace_back(type);
    }
    for (const std::optional<std::size_t>& type : types) {
        add([&](Recipe& changed, std::size_t matrix) {
            if (listed_.matrices[matrix].shape.groups > 1) {
                set_type(changed, matrix, type);
            }
        });
        add([&](Recipe& changed, std::size_t matrix) {
            if (listed_.matrices[matrix].vectors_per_sample == 1) {
                set_type(changed, matrix, type);
            }
        });
        add([&](Recipe& changed, std::size_t matrix) { set_type(changed, matrix, type); });
    }
    add([&](Recipe& changed, std::size_t matrix) {
        changed.matrices[matrix].shares = problem_.task == Task::inference;
    });
    return all;
}

Recipe Moves::with_residents(Recipe recipe, const std::vector<std::int64_t>& budgets,
                             double reserve) const {
    std::vector<std::int64_t> taken(budgets.size(), 0);
    for (std::size_t matrix = 0; matrix < recipe.matrices.size(); ++matrix) {
        MatrixRecipe& own = recipe.matrices[matrix];
        const std::size_t type = own.type.value_or(0);
        const std::int64_t after = taken[type] + copier_.blocks_of(recipe, matrix);
        own.stays.reset();
        if (static_cast<double>(after) <= (1 - reserve) * static_cast<double>(budgets[type]) &&
            after < budgets[type]) {
            own.stays = true;
            own.copies = 1;
            taken[type] = after;
        }
    }
    return recipe;
}

bool Moves::fits(const Recipe& recipe, const std::vector<std::int64_t>& budgets) const {
    const std::vector<std::int64_t> needed = tiles_needed(problem_, listed_, recipe);
    return std::ranges::equal(needed, budgets, std::less_equal<>());
}

void Moves::make_room(Recipe& recipe, const std::vector<double>& node_times,
                      const std::vector<std::int64_t>& budgets,
                      const std::vector<NodeId>& spared) const {
    std::vector<std::int64_t> excess = tiles_needed(problem_, listed_, recipe);
    std::ranges::transform(excess, budgets, excess.begin(), std::minus<>());
    std::vector<double> times = node_times;
    while (std::ranges::max(excess) > 0) {
        std::optional<std::size_t> quickest;
        double least = HUGE_VAL;
        for (std::size_t matrix = 0; matrix < recipe.matrices.size(); ++matrix) {
            const MatrixRecipe& own = recipe.matrices[matrix];
            const NodeId user = listed_.matrices[matrix].users[0];
            if (own.type && excess[*own.type] > 0 && own.copies > 1 &&
                std::ranges::count(spared, user) == 0) {
                const double slowed = times[user] * static_cast<double>(own.copies) /
                                      static_cast<double>(own.copies - 1);
                quickest = slowed < least ? matrix : quickest;
                least = std::min(least, slowed);
            }
        }
        if (!quickest) {
            return;
        }
        times[listed_.matrices[*quickest].users[0]] = least;
        --recipe.matrices[*quickest].copies;
        excess[recipe.matrices[*quickest].type.value_or(0)] -= copier_.blocks_of(recipe, *quickest);
    }
}

void Moves::change_matrix(Recipe& recipe, std::size_t matrix, const std::vector<NodeId>& nodes,
                          Dice& dice) const {
    const MatrixRecipe before = recipe.matrices[matrix];
    const std::size_t move = before.type ? dice.below(12) : 0;
    const std::size_t type = dice.below(problem_.config.type_count() + 1);
    for (const NodeId node : nodes) {
        const std::size_t index = listed_.matrix_of[node].value_or(matrix);
        MatrixRecipe& own = recipe.matrices[index];
        if (move == 0) {
            set_type(recipe, index, type == 0 ? std::nullopt : std::optional(type - 1));
        } else if (move == 1 && !keeps_blocks_ && listed_.matrices[index].shape.groups > 1) {
            own.is_packed = !before.is_packed;
        } else if (move == 2 && problem_.task == Task::inference && before.copies == 1) {
            own.shares = !before.shares;
        } else {
            own.copies =
                std::min(more_or_fewer(before.copies, move < 10), copier_.most_copies(index));
        }
    }
}

Recipe Moves::changed(Recipe recipe, const Mapping& mapping, const std::vector<double>& node_times,
                      const std::vector<std::int64_t>& budgets, Dice& dice) const {
    const NodeId id =
        dice.below(4) == 0 ? dice.below(node_times.size()) : slow_node(node_times, dice);
    const std::vector<NodeId> nodes = dice.below(3) == 0 ? std::vector{id} : alike_[alike_of_[id]];
    const std::optional<std::size_t>& matrix = mapping.matrix_of[id];
    const std::size_t move = dice.below(8);
    if (move == 0) {
        const auto choice = static_cast<BufferChoice>(dice.below(4));
        for (const NodeId node : nodes) {
            recipe.nodes[node].buffer =
                has_own_buffer(problem_, node) ? choice : BufferChoice::by_rule;
        }
    } else if (matrix && (mapping.tiles_of(id) != nullptr || move == 1)) {
        const bool did_fit = fits(recipe, budgets);
        change_matrix(recipe, *matrix, nodes, dice);
        if (did_fit) {
            make_room(recipe, node_times, budgets, nodes);
        }
    } else {
        const std::int64_t cores = std::ssize(mapping.cores[id]);
        for (const NodeId node : nodes) {
            recipe.nodes[node].core_count = move == 2  ? 0
                                            : move < 5 ? 2 * cores
                                                       : more_or_fewer(cores, move < 7);
        }
    }
    return recipe;
}

}  // namespace crosstile
