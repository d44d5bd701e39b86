#include "sim/run/timing_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/run/language/generation_timer.h"
#include "sim/run/steady_state.h"

namespace crosstile {
namespace {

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
        if (extrapolated_ > 0) {
            report.assumptions.push_back(fmt::format(
                "The run reached a steady state: {} of its {} steps were simulated, and the "
                "others' time is extrapolated from them. simulation.steady_state=false simulates "
                "every step.",
                options_.steps - extrapolated_, options_.steps));
            const auto& matrices = runner_.target().mapping.matrices;
            if (std::any_of(matrices.begin(), matrices.end(),
                            [](const MappedMatrix& matrix) {
                                return matrix.is_on_tiles() && matrix.users.size() > 1;
                            }) ||
                std::ranges::any_of(pass_.program.actors,
                                    [](const Actor& actor) { return actor.lanes > 1; })) {
                report.assumptions.emplace_back(
                    "In those steps, the split of work between replicas or cores, and of retries, "
                    "skips, "
                    "pulses and transfers between layers that share weights, is estimated.");
            }
        }
        return report;
    }

private:
    void run_steps() {
        if (may_skip_ && options_.samples_per_epoch) {
            run_epochs(ceil_div(*options_.samples_per_epoch, options_.batch));
        }
        while (account_.steps < options_.steps) {
            run_stretch(next_stretch(account_.steps));
        }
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

    /// Runs the stretch's first steps, and lets them drain. The rest stand for its steady middle.
    void run_stretch(const Stretch& stretch) {
        const Rhythm rhythm = rhythm_of(stretch.batch, stretch.steps);
        SteadyState steady(rhythm.cycle, 2 * rhythm.longest);
        std::int64_t skipped = 0;
        const auto on_step_done = [&](std::int64_t /*step*/) {
            const Seconds now = Timebase().seconds(runner_.simulation().now());
            if (skipped > 0 ||
                !steady.observe(now, account_,
                                [&] {
                                    runner_.simulation().settle(account_);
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
                .on_progress = runner_.hooks().progress_of(stretch, options_.steps)};
        if (may_skip_) {
            job.on_step_done = on_step_done;
        }
        runner_.run(pass_, std::move(job), account_);
        if (skipped > 0) {
            BulkWork work(driver_);
            work.add(stretch.first_step, {stretch.steps - skipped, stretch.steps}, stretch.batch);
            extrapolate(steady, skipped, work);
            extrapolated_ += skipped;
        }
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
        extrapolate(steady, epochs, work);
        extrapolated_ += steps;
    }

    void extrapolate(const SteadyState& steady, std::int64_t rounds, BulkWork& work) {
        Account charged{.is_aside = true};
        runner_.simulation().charge(work, charged);
        try {
            steady.extrapolate(rounds, charged, account_);
        } catch (const TimeOverflow& error) {
            throw InputError({runner_.target().config.file}, error.what());
        }
    }

    const RunOptions& options_;
    Runner runner_;
    bool may_skip_;
    Runner::Pass& pass_;
    Driver& driver_;
    std::vector<std::deque<AssumedActivity>>& activities_;
    Account account_;
    std::int64_t extrapolated_ = 0;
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
