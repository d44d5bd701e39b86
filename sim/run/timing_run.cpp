#include "sim/run/timing_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "sim/run/batch_trend.h"
#include "sim/run/language/generation_timer.h"
#include "sim/run/overflow.h"
#include "sim/run/steady_state.h"
#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

/// In a smaller probe, single events weigh too much.
constexpr double least_commands_of_probe = 12'000;
/// From here on, two probes may do. A smaller one can lie on the line by chance, and a third is
/// cheap.
constexpr double commands_of_large_probe = 100'000;

class TimingRun {
public:
    TimingRun(const Graph& graph, const Config& config, const RunOptions& options,
              const RunHooks& hooks)
        : options_(options),
          runner_(graph, config, options, hooks),
          may_skip_(config.detects_steady_state && runner_.allows_bulk_work()),
          pass_(runner_.add_pass(options.task)),
          driver_(*pass_.driver),
          activities_(runner_.assumed()) {
        runner_.assume_activity();
    }

    Bill bill() {
        account_.is_aside = true;
        run_steps();
        return runner_.bill(account_);
    }

    RunReport run() {
        run_steps();
        RunReport report = runner_.report(account_);
        report.extrapolated_steps = extrapolated_;
        report.probed_batches = probed_batches_;
        if (extrapolated_ > 0) {
            report.assumptions.push_back(fmt::format(
                "The run reached a steady state: {} of its {} steps were simulated, and the "
                "others' time is extrapolated from them. simulation.steady_state=false simulates "
                "every step.",
                options_.steps - extrapolated_, options_.steps));
        }
        if (!probed_batches_.empty()) {
            report.assumptions.push_back(fmt::format(
                "The samples of a step repeat: steps of {} samples were simulated, and the whole "
                "batch's times are extrapolated from them. The peak power is theirs, and can be "
                "far from the batch's. simulation.steady_state=false simulates every sample.",
                fmt::join(probed_batches_, ", ")));
        }
        if ((extrapolated_ > 0 || !probed_batches_.empty()) && estimates_split()) {
            report.assumptions.emplace_back(
                "For the work that was not simulated, the split between replicas or cores, and "
                "that of retries, skips, pulses and transfers between layers that share weights, "
                "is estimated.");
        }
        return report;
    }

private:
    using Activities = std::vector<std::deque<AssumedActivity>>;

    [[nodiscard]] bool estimates_split() const {
        return std::ranges::any_of(pass_.program.actors, [&](const Actor& actor) {
            const MappedMatrix* matrix = runner_.target().tiles_of(actor);
            return actor.lanes > 1 || (matrix != nullptr && matrix->users.size() > 1);
        });
    }

    void run_steps() {
        refusing_overflow(runner_.target().config, [&] {
            if (may_skip_ && options_.samples_per_epoch) {
                run_epochs(ceil_div(*options_.samples_per_epoch, options_.batch));
            }
            while (account_.steps < options_.steps) {
                run_stretch(next_stretch(account_.steps));
            }
        });
    }

    [[nodiscard]] Stretch next_stretch(std::int64_t step) const {
        return stretch_from(step, options_.steps, options_.batch, options_.samples_per_epoch);
    }

    void set_batch(std::int64_t batch) {
        for (std::size_t index = 0; index < activities_.size(); ++index) {
            for (AssumedActivity& activity : activities_[index]) {
                activity.set_vectors_per_step(
                    batch * runner_.target().mapping.matrices[index].vectors_per_sample);
            }
        }
    }

    /// Every array's transfers in the next `steps` steps of `batch`.
    struct Rhythm {
        std::int64_t cycle = 1;    ///< Steps after which they all repeat, if that is soon.
        std::int64_t longest = 1;  ///< Steps between two of one array.
    };
    Rhythm rhythm_of(std::int64_t batch, std::int64_t steps) {
        set_batch(batch);
        Rhythm rhythm;
        for (const auto& blocks : activities_) {
            if (options_.task != Task::training || blocks.empty()) {
                continue;
            }
            const auto period = blocks[0].transfer_cycle(account_.steps, steps);
            if (period.steps > period.transfers) {
                rhythm.longest = std::max(rhythm.longest, ceil_div(period.steps, period.transfers));
                rhythm.cycle =
                    std::lcm(std::min(rhythm.cycle, steps), std::min(period.steps, steps));
            }
        }
        rhythm.cycle = rhythm.cycle <= 4 * rhythm.longest ? rhythm.cycle : 1;
        return rhythm;
    }

    /// Whether an assumed rate's events are so rare that the window may have missed them, and yet
    /// could matter.
    [[nodiscard]] bool may_have_missed(const SteadyState& steady, std::int64_t steps) const {
        const auto window = static_cast<double>(steps);
        double share = 0;
        for (const Actor& actor : driver_.program().actors) {
            if (!actor.matrix || actor.fires_once()) {
                continue;
            }
            double most = 0;
            for (const AssumedActivity& block : activities_[*actor.matrix]) {
                most = std::max(most, actor.kind == ActorKind::update
                                          ? block.unseen_share_of_updates(window)
                                          : block.unseen_share(actor.kind == ActorKind::forward
                                                                   ? ReadDirection::forward
                                                                   : ReadDirection::backward,
                                                               window));
            }
            share += most * steady.busy_share(runner_.target().graph.nodes[actor.node].layer,
                                              actor.phase());
        }
        return !(share <= SteadyState::tolerance);
    }

    void run_stretch(const Stretch& stretch) {
        if (!run_by_probes(stretch)) {
            extrapolated_ +=
                simulate(stretch, account_, runner_.hooks().progress_of(stretch, options_.steps));
        }
    }

    /// Makes `other` the tiles' sources, and gives it those that were.
    void swap_activities(Activities& other) {
        activities_.swap(other);
        for (std::size_t matrix = 0; matrix < activities_.size(); ++matrix) {
            for (std::size_t block = 0; block < activities_[matrix].size(); ++block) {
                runner_.sources()[matrix][block] = &activities_[matrix][block];
            }
        }
    }

    /// Tries to take the stretch's times from steps of fewer samples. If that fails, the probes
    /// have cost at most half of the stretch, and have left its activity as it was.
    bool run_by_probes(const Stretch& stretch) {
        // A chart would show a probe as if it were the run.
        if (!may_skip_ || !runner_.hooks().platform.collectors.empty() ||
            hopeless_batch_ == stretch.batch) {
            return false;
        }
        const double commands = driver_.commands_in_step(stretch.batch);
        const auto first = static_cast<std::int64_t>(
            std::ceil(static_cast<double>(stretch.batch) * least_commands_of_probe / commands));
        const bool is_large =
            commands >= commands_of_large_probe * static_cast<double>(stretch.batch);
        const std::int64_t least_samples = (is_large ? 1 + 2 : 1 + 2 + 4) * first;
        if (2 * least_samples > stretch.batch) {
            return false;
        }
        BatchTrend trend(stretch.batch, is_large ? 2 : 3);
        std::vector<std::int64_t> batches;
        Stretch probe = stretch;
        for (probe.batch = first; 2 * (2 * probe.batch - first) <= stretch.batch;
             probe.batch *= 2) {
            Activities kept = activities_;
            // The first probe is never the last, so its power and critical path are not needed.
            Account account{.is_aside = account_.is_aside || probe.batch == first};
            driver_.forget_firings();
            driver_.stand_in_for(stretch.batch);
            const std::int64_t skipped = simulate(probe, account, nullptr);
            driver_.stand_in_for(std::nullopt);
            swap_activities(kept);
            batches.push_back(probe.batch);
            const Joules energy = runner_.bill(account).energy.sum();
            trend.add(probe.batch, std::move(account), energy);
            if (trend.has_settled() && follow(trend, stretch)) {
                extrapolated_ += skipped;
                probed_batches_ = batches;
                return true;
            }
        }
        driver_.forget_firings();
        hopeless_batch_ = stretch.batch;
        return false;
    }

    /// Books the stretch by the trend, unless its work holds something that the probes did not.
    bool follow(const BatchTrend& trend, const Stretch& stretch) {
        Activities kept = activities_;
        BulkWork work(driver_);
        work.add(stretch.first_step, {0, stretch.steps}, stretch.batch);
        const Account charged = runner_.simulation().charge(work);
        if (!trend.foresees(charged, runner_.target())) {
            swap_activities(kept);
            return false;
        }
        trend.extrapolate(account_);
        add_work(account_, charged);
        account_.steps += stretch.steps;
        account_.samples += stretch.steps * stretch.batch;
        return true;
    }

    /// Runs the stretch's first steps, and lets them drain. The rest stand for its steady middle;
    /// it returns their number.
    std::int64_t simulate(const Stretch& stretch, Account& account,
                          std::function<void(double)> on_progress) {
        const Rhythm rhythm = rhythm_of(stretch.batch, stretch.steps);
        SteadyState steady(rhythm.cycle, 2 * rhythm.longest);
        std::int64_t skipped = 0;
        const auto on_step_done = [&](std::int64_t /*step*/) {
            const Seconds now = Timebase().seconds(runner_.simulation().now());
            if (skipped > 0 ||
                !steady.observe(now, account,
                                [&] {
                                    runner_.simulation().settle(account);
                                    return driver_.progress();
                                }) ||
                may_have_missed(steady, steady.window())) {
                return;
            }
            skipped = (stretch.steps - driver_.steps_begun()) / steady.cycle() * steady.cycle();
            skipped = 2 * skipped >= stretch.steps ? skipped : 0;  // or it is not worth an estimate
            driver_.stop_after(stretch.steps - skipped);
        };
        Job job{.first_step = stretch.first_step,
                .steps = stretch.steps,
                .batch = stretch.batch,
                .on_progress = std::move(on_progress)};
        if (may_skip_) {
            job.on_step_done = on_step_done;
        }
        runner_.run(pass_, std::move(job), account);
        if (skipped > 0) {
            BulkWork work(driver_);
            work.add(stretch.first_step, {stretch.steps - skipped, stretch.steps}, stretch.batch);
            extrapolate(steady, skipped, work, account);
        }
        return skipped;
    }

    /// The machine empties after each epoch, so epochs can repeat where their few steps do not.
    void run_epochs(std::int64_t steps_each) {
        const std::int64_t epochs = options_.steps / steps_each;
        const std::int64_t batch = next_stretch(0).batch;
        const Rhythm rhythm = rhythm_of(batch, options_.steps);
        SteadyState steady(rhythm.cycle / std::gcd(rhythm.cycle, steps_each),
                           ceil_div(2 * rhythm.longest, steps_each));
        for (std::int64_t done = 1; done <= epochs; ++done) {
            while (account_.steps < done * steps_each) {
                run_stretch(next_stretch(account_.steps));
            }
            set_batch(batch);
            const std::int64_t skipped = (epochs - done) / steady.cycle() * steady.cycle();
            if (steady.observe(account_.elapsed, account_, [] { return std::vector<double>(); }) &&
                2 * skipped >= epochs && !may_have_missed(steady, steady.window() * steps_each)) {
                skip_epochs(steady, skipped, skipped * steps_each);
                return;
            }
        }
    }

    void skip_epochs(const SteadyState& steady, std::int64_t epochs, std::int64_t steps) {
        BulkWork work(driver_);
        for (const std::int64_t end = account_.steps + steps; account_.steps < end;) {
            const Stretch stretch = next_stretch(account_.steps);
            work.add(stretch.first_step, {0, stretch.steps}, stretch.batch);
            account_.steps += stretch.steps;
            account_.samples += stretch.steps * stretch.batch;
        }
        extrapolate(steady, epochs, work, account_);
        extrapolated_ += steps;
    }

    void extrapolate(const SteadyState& steady, std::int64_t rounds, BulkWork& work,
                     Account& account) {
        const Account charged = runner_.simulation().charge(work);
        steady.extrapolate(rounds, account);
        add_work(account, charged);
    }

    const RunOptions& options_;
    Runner runner_;
    bool may_skip_;
    Runner::Pass& pass_;
    Driver& driver_;
    Activities& activities_;
    Account account_;
    std::int64_t extrapolated_ = 0;
    std::vector<std::int64_t> probed_batches_;
    std::int64_t hopeless_batch_ = 0;  ///< Probes have failed for it, and would in the next epoch.
};

}  // namespace

RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options,
                     const RunHooks& hooks) {
    if (graph.tokens) {
        Runner runner(graph, config, options, hooks);
        return time_generation(runner);
    }
    return TimingRun(graph, config, options, hooks).run();
}

Bill time_mapping(const Graph& graph, const Config& config, const RunOptions& options,
                  const RunHooks& hooks) {
    if (graph.tokens) {
        Runner runner(graph, config, options, hooks);
        return bill_generation(runner);
    }
    return TimingRun(graph, config, options, hooks).bill();
}

}  // namespace crosstile
