#include "sim/run/mapping_choice.h"

#include <numeric>

#include "sim/compile/mapping_file.h"
#include "sim/compile/recipe.h"
#include "sim/compile/search/proposals.h"
#include "sim/run/layer_kind.h"
#include "sim/run/trials.h"

namespace crosstile {
namespace {

/// In transactions, of which a core simulates a few million in a second.
constexpr double longest_trial = 8e6;
constexpr double trials_of_search = 4e7;
constexpr double trials_of_copies = 8e6;
/// A proposal is simulated only if its estimate is within this factor of the best one's.
constexpr double estimate_margin = 1.6;

class Chooser {
public:
    Chooser(const MappingProblem& problem, const RunOptions& options, const RunHooks& hooks)
        : problem_(problem),
          hooks_(hooks),
          objective_(problem.config.mapping.search),
          run_{.task = options.task,
               .batch = options.batch,
               // Steps of training do not overlap, and a resumed run must find the same mapping.
               .steps = options.task == Task::training ? 1 : options.steps,
               .seed = options.seed} {}

    Mapping choose(std::optional<SearchRecord>& record) {
        std::optional<Mapping> plain;
        std::exception_ptr refusal;
        try {
            plain = map_network(problem_);
            make_program({problem_.graph, *plain, problem_.config, problem_.costs}, run_.task,
                         run_.batch);
        } catch (const InputError&) {  // another mapping may fit
            plain.reset();
            refusal = std::current_exception();
        }
        const Proposals proposals = propose();
        if (proposals.best_first.empty() && !plain) {
            std::rethrow_exception(refusal);
        }
        const RunOptions trial = shortened(proposals);
        std::vector<const Mapping*> finalists;
        if (plain) {
            finalists.push_back(&*plain);
        }
        simulate_best(proposals, trial, finalists);
        const std::vector<std::size_t> ranking = rank(finalists);
        record = {.objective = objective_,
                  .estimates = proposals.estimates,
                  .trials = std::ssize(finalists)};
        if (!plain || objective_ == Objective::none) {
            return *finalists[ranking[0]];
        }
        return *finalists[checked_against_plain(finalists, ranking, trial, *record)];
    }

private:
    [[nodiscard]] std::function<void(double)> progress(double from, double to) const {
        if (!hooks_.on_search_progress) {
            return nullptr;
        }
        return [this, from, to](double share) {
            hooks_.on_search_progress(std::lerp(from, to, share));
        };
    }

    /// Enough for the steps of a pipeline to show their period.
    [[nodiscard]] std::int64_t steps_to_judge() const {
        const bool wants_rate = objective_ == Objective::throughput && run_.task == Task::inference;
        return wants_rate ? std::max<std::int64_t>(run_.steps, 12) : run_.steps;
    }

    [[nodiscard]] Proposals propose() const {
        SearchSetup setup{.problem = problem_,
                          .batch = run_.batch,
                          .steps = steps_to_judge(),
                          .seed = run_.seed,
                          .keeps_blocks = !hooks_.profile.empty(),
                          .on_progress = progress(0, 0.5)};
        for (const MappedMatrix& matrix : list_matrices(problem_).matrices) {
            setup.rates.push_back(problem_.config.rates_of(layer_kind_of(problem_.graph, matrix)));
        }
        return objective_ == Objective::none ? propose_copies(setup) : propose_mappings(setup);
    }

    /// With fewer steps, and then a smaller batch, if the run is long.
    [[nodiscard]] RunOptions shortened(const Proposals& proposals) const {
        RunOptions trial = run_;
        trial.steps = steps_to_judge();
        double transactions =
            proposals.best_first.empty() ? 0.0 : proposals.best_first[0].transactions;
        const auto shorten = [&](std::int64_t& count, std::int64_t least) {
            const double fitting =
                static_cast<double>(count) * longest_trial / std::max(transactions, longest_trial);
            const std::int64_t fewer =
                std::max(static_cast<std::int64_t>(fitting), std::min(count, least));
            transactions *= static_cast<double>(fewer) / static_cast<double>(count);
            count = fewer;
        };
        shorten(trial.steps, 3);
        shorten(trial.batch, 4);
        return trial;
    }

    /// Adds proposals to the finalists, and simulates all of those. Where the best estimates prove
    /// too hopeful, a second round takes the proposals that may still win.
    void simulate_best(const Proposals& proposals, const RunOptions& trial,
                       std::vector<const Mapping*>& finalists) {
        constexpr double of_start = 5e4;  // what building the machine takes
        const double share = static_cast<double>(trial.steps) /
                             static_cast<double>(steps_to_judge()) *
                             static_cast<double>(trial.batch) / static_cast<double>(run_.batch);
        double left = objective_ == Objective::none
                          ? trials_of_copies
                          : problem_.config.mapping.search_effort * trials_of_search;
        const std::vector<Proposal>& all = proposals.best_first;
        std::size_t next = 0;
        const auto round = [&](double best, const std::function<void(double)>& on_progress) {
            for (; next < all.size(); ++next) {
                const double cost = of_start + share * all[next].transactions;
                if (next >= 2 && (cost > left || all[next].score > estimate_margin * best)) {
                    break;
                }
                left -= cost;
                finalists.push_back(&all[next].mapping);
            }
            const auto results =
                run_trials(problem_, {finalists.begin() + std::ssize(results_), finalists.end()},
                           trial, hooks_.profile, on_progress);
            results_.insert(results_.end(), results.begin(), results.end());
        };
        round(all.empty() ? 0 : all[0].score, progress(0.5, 1));
        // Only then are the estimates and the trials of the same run.
        if (share == 1 && objective_ != Objective::throughput) {
            round(score(results_[rank(finalists)[0]]), nullptr);
        }
    }

    [[nodiscard]] double score(const std::optional<TrialResult>& result) const {
        if (!result) {
            return HUGE_VAL;
        }
        const double latency = result->latency.value();
        return score_of(objective_, latency, latency, result->energy.value());
    }

    /// Best first. A mapping must gain half a percent to displace one with fewer tiles.
    [[nodiscard]] std::vector<std::size_t> rank(
        const std::vector<const Mapping*>& finalists) const {
        std::vector<std::size_t> ranking(finalists.size());
        std::iota(ranking.begin(), ranking.end(), 0);
        std::ranges::stable_sort(ranking, {},
                                 [&](std::size_t index) { return score(results_[index]); });
        const auto near_best = std::ranges::find_if(ranking, [&](std::size_t index) {
            return score(results_[index]) > 1.005 * score(results_[ranking[0]]);
        });
        if (objective_ == Objective::none) {
            std::ranges::stable_sort(ranking.begin(), near_best, {}, [&](std::size_t index) {
                std::int64_t tiles = 0;
                for (const MappedMatrix& matrix : finalists[index]->matrices) {
                    tiles += matrix.tiles();
                }
                return tiles;
            });
        }
        return ranking;
    }

    /// The best finalist that does not lose to the first, the config's own, on the run itself.
    std::size_t checked_against_plain(const std::vector<const Mapping*>& finalists,
                                      const std::vector<std::size_t>& ranking,
                                      const RunOptions& trial, SearchRecord& record) const {
        const auto note = [&record](const std::optional<TrialResult>& plain) {
            if (plain) {
                record.plain = {plain->latency, plain->energy};
            }
        };
        if (trial.steps == run_.steps && trial.batch == run_.batch) {
            note(results_[0]);
            return ranking[0];
        }
        const std::vector<std::size_t> rivals(
            ranking.begin(), ranking.begin() + std::min<std::ptrdiff_t>(std::ssize(ranking), 4));
        std::optional<TrialResult> plain;
        for (const std::size_t rival : rivals) {
            std::vector<const Mapping*> pair{finalists[rival]};
            if (rival == rivals[0] && rival != 0) {
                pair.push_back(finalists[0]);
            }
            const auto results = run_trials(problem_, pair, run_, hooks_.profile, nullptr);
            record.trials += std::ssize(results);
            plain = rival == rivals[0] ? results.back() : plain;
            note(plain);
            if (score(results[0]) <= score(plain)) {
                return rival;
            }
        }
        return 0;
    }

    const MappingProblem& problem_;
    const RunHooks& hooks_;
    Objective objective_;
    RunOptions run_;
    std::vector<std::optional<TrialResult>> results_;
};

}  // namespace

Mapping choose_mapping(const MappingProblem& problem, const RunOptions& options,
                       const RunHooks& hooks, std::optional<SearchRecord>& record) {
    const MappingOptions& rules = problem.config.mapping;
    if (hooks.mapping != nullptr) {
        Mapping mapping = *hooks.mapping;
        for (MappedMatrix& matrix : mapping.matrices) {  // it may come from other costs
            matrix.precision = problem.costs.precision_of(matrix.grade);
        }
        return mapping;
    }
    if (!hooks.mapping_file.empty()) {
        return load_mapping(hooks.mapping_file, problem);
    }
    if (rules.search != Objective::none || rules.replication == Replication::automatic) {
        return Chooser(problem, options, hooks).choose(record);
    }
    return map_network(problem);
}

}  // namespace crosstile
