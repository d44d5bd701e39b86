#include "sim/compile/search/proposals.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "sim/compile/search/budgets.h"
#include "sim/compile/search/moves.h"

namespace crosstile {
namespace {

/// In the units of Estimate::effort; a few seconds' worth.
constexpr double effort_of_search = 6e7;
constexpr double effort_of_copies = 6e6;
constexpr double effort_of_defaults = 1e6;
/// For tiles that are slow to program, down to quick ones. The estimates tell which these are.
constexpr std::array stage_overheads{1.0, 1.0 / 16, 1.0 / 256};

struct Candidate {
    Recipe recipe;
    Mapping mapping;
    Estimate estimate;
    double score = HUGE_VAL;
};

class Proposer {
public:
    Proposer(const SearchSetup& setup, Objective objective, double effort)
        : setup_(setup),
          problem_(setup.problem),
          objective_(objective),
          effort_(effort),
          estimator_(problem_, setup.rates, setup.batch, setup.steps),
          copier_(problem_, setup.batch * setup.steps),
          moves_(problem_, copier_, setup.keeps_blocks),
          plain_(recipe_of_config(problem_)),
          whole_(machine_of(problem_, plain_)) {}

    Proposals copies() {
        survey(plain_, effort_);
        return finish();
    }

    Proposals search() {
        Recipe packed = plain_;
        for (MatrixRecipe& own : packed.matrices) {
            own.is_packed |= !setup_.keeps_blocks;
        }
        const std::vector<Budget> ranked = survey(packed, std::min(effort_ / 4, effort_of_copies));
        const double before = spent_;
        for (const Budget& budget : ranked) {
            search_within(budget);
            if (spent_ - before > effort_ / 2) {
                break;
            }
        }
        return finish();
    }

private:
    /// Proposes the recipe with the copies of each budget. Returns the budgets, the best first.
    /// Those that it left out, or that are just as good as a larger one, come last.
    std::vector<Budget> survey(const Recipe& reference, double effort) {
        std::map<double, Budget> by_score;
        std::vector<Budget> others;
        for (const Budget& budget : budgets(reference, Rungs::ladder)) {
            double least = HUGE_VAL;
            if (spent_ <= effort) {
                for (Recipe& recipe : with_copies(budget.applied_to(reference), budget)) {
                    if (!outgrows_chip(recipe, budget)) {
                        least = std::min(least, propose(tried(std::move(recipe))));
                    }
                }
            }
            if (least == HUGE_VAL || !by_score.emplace(least, budget).second) {
                others.push_back(budget);
            }
        }
        std::vector<Budget> ranked;
        ranked.reserve(by_score.size() + others.size());
        for (const auto& entry : by_score) {
            ranked.push_back(entry.second);
        }
        ranked.insert(ranked.end(), others.begin(), others.end());
        return ranked;
    }

    /// The recipe itself, and what each rule of copying makes of it.
    [[nodiscard]] std::vector<Recipe> with_copies(Recipe recipe, const Budget& budget) const {
        std::vector<Recipe> all{recipe};
        const auto add_if_new = [&] {
            const auto choices = [](const MatrixRecipe& own) {
                return std::pair{own.copies, own.starts_stage};
            };
            if (std::ranges::none_of(all, [&](const Recipe& other) {
                    return std::ranges::equal(recipe.matrices, other.matrices, {}, choices,
                                              choices);
                })) {
                all.push_back(recipe);
            }
        };
        for (const CopyRule rule : {CopyRule::slowest, CopyRule::most_saved}) {
            copier_.fill(recipe, budget.tiles, rule);
            add_if_new();
        }
        for (const double overhead : stage_overheads) {
            if (copier_.fill_stages(recipe, budget.tiles, overhead)) {
                add_if_new();
            }
        }
        return all;
    }

    [[nodiscard]] std::vector<Budget> budgets(const Recipe& reference, Rungs rungs) const {
        return list_budgets(problem_, whole_, tiles_needed(problem_, copier_.listed(), reference),
                            rungs);
    }

    /// A smaller machine may choose its default mapping, whether or not its size is a rung.
    void propose_defaults() {
        const double before = spent_;
        for (const Budget& budget : budgets(plain_, Rungs::every_count)) {
            propose(tried(budget.applied_to(plain_)));
            if (spent_ - before > effort_of_defaults) {
                break;
            }
        }
    }

    void estimate(Candidate& candidate) {
        candidate.estimate = estimator_.estimate(candidate.mapping);
        const Estimate& own = candidate.estimate;
        candidate.score = score_of(objective_, own.latency, own.period, own.energy);
        ++result_.estimates;
        spent_ += own.effort;
        if (setup_.on_progress) {
            setup_.on_progress(std::min(spent_ / effort_, 1.0));
        }
    }

    /// Its score is infinite if it does not fit.
    Candidate tried(Recipe recipe) {
        Candidate candidate{std::move(recipe)};
        try {
            candidate.mapping = build_mapping(problem_, candidate.recipe);
            estimate(candidate);
        } catch (const InputError&) {
            spent_ += 100 * static_cast<double>(candidate.recipe.nodes.size());
        }
        return candidate;
    }

    /// Returns whether it is better, and then keeps it.
    bool try_instead(Candidate& best, Recipe recipe, const Budget& budget) {
        if (outgrows_chip(recipe, budget)) {
            return false;
        }
        Candidate candidate = tried(std::move(recipe));
        const bool is_better = candidate.score < best.score;
        if (is_better) {
            best = std::move(candidate);
        }
        return is_better;
    }

    /// An `auto` count grows with the recipe, where a fixed one would lead to stages.
    [[nodiscard]] bool outgrows_chip(const Recipe& recipe, const Budget& budget) const {
        try {
            if (budget.sizes_chip) {
                return !moves_.fits(recipe, budget.tiles);
            }
            const MachinePart machine = machine_of(problem_, recipe);
            return !std::ranges::equal(tiles_by_type(machine), tiles_by_type(whole_),
                                       std::less_equal<>());
        } catch (const InputError&) {
            return true;
        }
    }

    void try_copies(Candidate& best, const Recipe& recipe, const Budget& budget) {
        for (Recipe& copied : with_copies(recipe, budget)) {
            try_instead(best, std::move(copied), budget);
        }
    }

    Candidate best_start(const Budget& budget) {
        Candidate best;
        const Recipe plain = budget.applied_to(plain_);
        try_copies(best, plain, budget);
        propose(best);
        for (const Recipe& recipe : moves_.other_kinds(plain)) {
            try_copies(best, recipe, budget);
        }
        if (best.score == HUGE_VAL) {
            return best;
        }
        for (const double reserve : {0.5, 0.25, 0.1, 0.0}) {
            if (best.mapping.stages > 1) {
                try_instead(best, moves_.with_residents(best.recipe, budget.tiles, reserve),
                            budget);
            }
        }
        for (const double pace : {2.0, 0.99, 0.5, 0.25}) {
            Recipe recipe = best.recipe;
            recipe.core_pace = pace;
            try_copies(best, recipe, budget);
        }
        if (Recipe smaller = best.recipe; budget.sizes_chip) {
            smaller.least_tiles = 0;
            try_instead(best, smaller, budget);
        }
        return best;
    }

    void search_within(const Budget& budget) {
        const double before = spent_;
        Dice dice(setup_.seed);
        Candidate best = best_start(budget);
        if (best.score == HUGE_VAL || best.score > 2 * best_score_) {
            return;
        }
        propose(best);
        const double effort = problem_.config.mapping.search_effort;
        const auto moves = static_cast<std::int64_t>(
            effort * static_cast<double>(20 + 8 * best.recipe.nodes.size()));
        for (std::int64_t move = 1; move <= moves && spent_ - before < effort_; ++move) {
            try_instead(best,
                        moves_.changed(best.recipe, best.mapping, best.estimate.node_times,
                                       budget.tiles, dice),
                        budget);
            if (move == moves / 2) {
                propose(best);
            }
        }
        propose(best);
        const std::int64_t clusters = std::ssize(clusters_of_part(best.mapping));
        const auto swaps = static_cast<std::int64_t>(
            effort * static_cast<double>(std::min<std::int64_t>(30 * clusters * clusters, 60'000)));
        for (int round = 0; round < 4 && clusters > 2; ++round) {
            Candidate moved{.mapping =
                                rearranged(best.mapping, best.estimate.traffic, swaps, dice)};
            spent_ += 20 * static_cast<double>(swaps);
            try {
                estimate(moved);
                propose(moved);
            } catch (const InputError&) {  // a pinned stream has lost its room to a neighbour's
                continue;
            }
        }
    }

    /// Two mappings with one estimate are taken to be the same. Returns its score.
    double propose(const Candidate& candidate) {
        if (candidate.score < HUGE_VAL &&
            known_.emplace(candidate.estimate.latency, candidate.estimate.energy).second) {
            best_score_ = std::min(best_score_, candidate.score);
            result_.best_first.push_back(
                {candidate.mapping, candidate.score, candidate.estimate.transactions});
        }
        return candidate.score;
    }

    Proposals finish() {
        propose_defaults();
        std::ranges::stable_sort(result_.best_first, {}, &Proposal::score);
        return std::move(result_);
    }

    const SearchSetup& setup_;
    const MappingProblem& problem_;
    Objective objective_;
    double effort_;
    Estimator estimator_;
    Copier copier_;
    Moves moves_;
    Recipe plain_;
    MachinePart whole_;
    double spent_ = 0;
    double best_score_ = HUGE_VAL;
    std::set<std::pair<double, double>> known_;
    Proposals result_;
};

}  // namespace

double score_of(Objective objective, double latency, double period, double energy) {
    switch (objective) {
        case Objective::throughput:
            return period;
        case Objective::energy:
            return energy;
        case Objective::edp:
            return energy * latency;
        default:
            return latency;
    }
}

Proposals propose_copies(const SearchSetup& setup) {
    return Proposer(setup, Objective::latency, effort_of_copies).copies();
}

Proposals propose_mappings(const SearchSetup& setup) {
    const MappingOptions& options = setup.problem.config.mapping;
    return Proposer(setup, options.search, options.search_effort * effort_of_search).search();
}

}  // namespace crosstile
