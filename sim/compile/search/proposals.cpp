#include "sim/compile/search/proposals.h"

#include <algorithm>
#include <numeric>

#include "sim/compile/search/moves.h"
#include "sim/io/limits.h"

namespace crosstile {
namespace {

/// In the units of Estimate::effort; a few seconds' worth.
constexpr double effort_of_search = 6e7;
constexpr double effort_of_copies = 6e6;

struct Candidate {
    Recipe recipe;
    Mapping mapping;
    Estimate estimate;
    double score = HUGE_VAL;
};

/// Part of the machine: the tiles of each type, and for a patch of one chip, its size.
struct Budget {
    std::vector<std::int64_t> tiles;
    std::optional<std::int64_t> patch;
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
          whole_(machine_tiles(problem_, plain_)) {}

    Proposals copies() {
        for (const Budget& budget : budgets(plain_)) {
            Recipe recipe = plain_;
            recipe.patch_tiles = budget.patch;
            propose(tried(recipe));
            for (const CopyRule rule : {CopyRule::slowest, CopyRule::most_saved}) {
                copier_.fill(recipe, budget.tiles, rule);
                propose(tried(recipe));
            }
            if (spent_ > effort_) {
                break;
            }
        }
        return finish();
    }

    Proposals search() {
        Recipe packed = plain_;
        for (MatrixRecipe& own : packed.matrices) {
            own.is_packed |= !setup_.keeps_blocks;
        }
        for (const Budget& budget : budgets(packed)) {
            search_within(budget);
            if (spent_ > effort_ / 2) {
                break;
            }
        }
        return finish();
    }

private:
    /// Largest first. The tiles that `reference` needs are one of them.
    [[nodiscard]] std::vector<Budget> budgets(const Recipe& reference) const {
        const Config& config = problem_.config;
        const std::vector<std::int64_t>& whole = whole_;
        const std::int64_t least = tiles_needed(problem_, copier_.listed(), reference)[0];
        if (!config.tile_types.empty()) {
            return {{whole}};
        }
        std::vector<std::int64_t> ladder = budget_ladder(least, std::min(whole[0], limits::tiles));
        // Stages are slow to search, and on analog tiles far slower to run.
        if (least <= whole[0] && (!problem_.is_digital(0) || !config.mapping.tiles_per_chip)) {
            std::erase_if(ladder, [least](std::int64_t tiles) { return tiles < least; });
        }
        if (least > whole[0] && (ladder.empty() || ladder[0] < whole[0])) {
            ladder.insert(ladder.begin(), whole[0]);
        }
        std::vector<Budget> all;
        all.reserve(ladder.size());
        const bool is_one_chip =
            config.mapping.chips == 1 || whole[0] <= config.mapping.tiles_per_chip;
        for (const std::int64_t tiles : ladder) {
            all.push_back({{tiles}, is_one_chip ? std::optional(tiles) : std::nullopt});
        }
        return all;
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
        const bool is_auto_patch = !problem_.config.mapping.tiles_per_chip && budget.patch;
        try {
            return is_auto_patch ? !moves_.fits(recipe, budget.tiles)
                                 : !std::ranges::equal(machine_tiles(problem_, recipe), whole_,
                                                       std::less_equal<>());
        } catch (const InputError&) {
            return true;
        }
    }

    void try_copies(Candidate& best, Recipe recipe, const Budget& budget) {
        try_instead(best, recipe, budget);
        for (const CopyRule rule : {CopyRule::slowest, CopyRule::most_saved}) {
            copier_.fill(recipe, budget.tiles, rule);
            if (std::ranges::any_of(recipe.matrices,
                                    [](const MatrixRecipe& own) { return own.copies > 1; })) {
                try_instead(best, recipe, budget);
            }
        }
    }

    Candidate best_start(const Budget& budget) {
        Candidate best;
        Recipe plain = plain_;
        plain.patch_tiles = budget.patch;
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
        if (Recipe smaller = best.recipe; !problem_.config.mapping.tiles_per_chip) {
            smaller.patch_tiles.reset();
            try_instead(best, smaller, budget);
        }
        return best;
    }

    void search_within(const Budget& budget) {
        const double before = spent_;
        Dice dice(setup_.seed * 1'000'003 + static_cast<std::uint64_t>(budget.tiles[0]));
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
        const std::int64_t clusters = best.mapping.clusters.empty()
                                          ? best.mapping.plan.clusters()
                                          : std::ssize(best.mapping.clusters);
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

    /// Two mappings with one estimate are taken to be the same.
    void propose(const Candidate& candidate) {
        if (candidate.score < HUGE_VAL &&
            known_.emplace(candidate.estimate.latency, candidate.estimate.energy).second) {
            best_score_ = std::min(best_score_, candidate.score);
            result_.best_first.push_back(
                {candidate.mapping, candidate.score, candidate.estimate.transactions});
        }
    }

    Proposals finish() {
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
    std::vector<std::int64_t> whole_;  ///< The machine's tiles, by type.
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
