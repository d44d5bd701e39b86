#include "sim/run/language/token_phase.h"

#include <cmath>
#include <numeric>

#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

/// Of each test of an extrapolated time.
constexpr double sketch_tolerance = 0.003;
constexpr std::int64_t least_passes_to_sketch = 100;

class PhaseTimer {
public:
    explicit PhaseTimer(const PhaseSetup& setup)
        : setup_(setup),
          runner_(setup.runner),
          model_(runner_.target().graph.tokens.value()),
          generation_(model_.generation),
          sequences_(runner_.options().batch),
          block_(setup.pass.program.query_block),
          units_(setup.is_prefill ? sequences_ * ceil_div(generation_.prompt, block_)
                                  : generation_.passes) {}

    PhaseResult time() {
        if (!may_sketch() || !extrapolate()) {
            result_.account = run(units_).account;
        }
        return std::move(result_);
    }

private:
    struct Sketch {
        Account account;
        std::vector<double> step_ends;
    };

    /// A unit is a block of one prompt, or a pass of all sequences. The prompts go side by side,
    /// and their first blocks are the short ones, so that the work grows evenly from unit to unit.
    void add_unit(std::int64_t unit, std::vector<Round>& rounds) const {
        const std::int64_t after_prompt = generation_.past + generation_.prompt;
        if (setup_.is_prefill) {
            const std::int64_t end = after_prompt - (units_ - 1 - unit) / sequences_ * block_;
            rounds.push_back({unit % sequences_, {std::max(end - block_, generation_.past), end}});
            return;
        }
        for (std::int64_t sequence = 0; sequence < sequences_; ++sequence) {
            rounds.push_back({sequence, {after_prompt + unit, after_prompt + unit + 1}});
        }
    }

    /// So many units, evenly spaced from the first to the last.
    [[nodiscard]] TokenWork work_of(std::int64_t units) const {
        std::vector<Round> rounds;
        const std::int64_t gaps = std::max<std::int64_t>(units - 1, 1);
        for (std::int64_t index = 0; index < units; ++index) {
            add_unit((index * (units_ - 1) + gaps / 2) / gaps, rounds);
        }
        return {generation_, setup_.routing, std::move(rounds), setup_.is_prefill ? 1 : units};
    }

    Sketch run(std::int64_t units) {
        TokenWork work = work_of(units);
        Sketch sketch{.account = {.is_aside = setup_.is_aside}};
        const auto now = [this] { return Timebase().seconds(runner_.simulation().now()).value(); };
        sketch.step_ends.push_back(now());
        runner_.assume_activity(setup_.rates);
        runner_.simulation().run(
            *setup_.pass.driver,
            {.first_step = setup_.is_prefill || generation_.prompt == 0 ? 0 : 1,
             .steps = work.steps(),
             .batch = work.batch(),
             .on_step_done = [&](std::int64_t /*step*/) { sketch.step_ends.push_back(now()); },
             .on_progress = setup_.on_progress,
             .tokens = &work},
            sketch.account);
        result_.simulated_tokens += work.tokens();
        result_.cache_read_bytes = work.cache_read_bytes;
        result_.cache_written_bytes = work.cache_written_bytes;
        return sketch;
    }

    [[nodiscard]] double transactions_of_prefill() const {
        const Driver& driver = *setup_.pass.driver;
        double for_token = 0;
        for (ActorId id = 0; id < driver.program().actors.size(); ++id) {
            const Actor& actor = driver.program().actors[id];
            double share = actor.cache ? 1 / static_cast<double>(block_)
                                       : 1 / static_cast<double>(actor.lanes);
            if (actor.gate.kind == Gate::Kind::expert) {
                const Mixture& mixture = model_.mixtures[actor.gate.expert.mixture];
                share *= static_cast<double>(mixture.chosen) / static_cast<double>(mixture.experts);
            } else if (actor.fires_once() ||
                       (!actor.gate.is_open() && !generation_.scores_prompt)) {
                continue;
            }
            for (std::size_t plan = 0; plan < actor.plans.size(); ++plan) {
                for (const Lane::Post& post : driver.lanes(id)[plan].posts) {
                    for_token += share * static_cast<double>(post.path->size());
                }
            }
        }
        return for_token * static_cast<double>(sequences_ * generation_.prompt);
    }

    [[nodiscard]] bool may_sketch() const {
        const Config& config = runner_.target().config;
        return config.detects_steady_state && runner_.allows_bulk_work() &&
               (setup_.is_prefill ? transactions_of_prefill() > config.language.longest_prefill
                                  : units_ >= least_passes_to_sketch);
    }

    /// Whether the steps lie so near a line that those of a sketch stand for all. Where sequences
    /// overlap, the first and the last step also fill and drain the machine.
    [[nodiscard]] bool is_smooth(const std::vector<double>& ends) const {
        std::vector<double> times(ends.size());
        std::adjacent_difference(ends.begin(), ends.end(), times.begin());
        const std::size_t edge = sequences_ > 1 ? 1 : 0;
        double squares = 0;
        double count = 0;
        for (std::size_t step = 2 + edge; step + 1 + edge < times.size(); ++step, ++count) {
            squares += std::pow(times[step - 1] - 2 * times[step] + times[step + 1], 2) / 6;
        }
        const double mean = (ends.back() - ends.front()) / static_cast<double>(ends.size() - 1);
        // Half of the steps are new in this sketch, and give its estimate.
        return setup_.is_prefill || std::sqrt(2 * squares) / count <= sketch_tolerance * mean;
    }

    /// A unit that all layers share limits the run only once they are all at work. A short sketch
    /// does not get that far, and would then have the unit busy for longer than the whole run.
    [[nodiscard]] static bool is_possible(const Account& fewer, const Account& more, double factor,
                                          Seconds elapsed) {
        for (std::size_t id = 0; id < more.resources.size(); ++id) {
            const Seconds before = Timebase().seconds(fewer.resources[id].occupied);
            const Seconds after = Timebase().seconds(more.resources[id].occupied);
            if (after + factor * (after - before) > (1 + sketch_tolerance) * elapsed) {
                return false;
            }
        }
        return true;
    }

    // Each sketch has the units of the one before, and one more between every two of them. It
    // gives up before the sketches have cost two thirds of the whole phase.
    bool extrapolate() {
        TokenWork all = work_of(units_);
        const std::int64_t first = setup_.is_prefill ? 3 : 5;
        if (3 * (7 * first - 4) > 2 * units_) {
            return false;
        }
        Sketch fewer = run(first);
        Seconds last_estimate;
        for (std::int64_t units = 2 * first - 1; 3 * units <= units_; units = 2 * units - 1) {
            Sketch more = run(units);
            const double factor = static_cast<double>(all.tokens() - more.account.samples) /
                                  static_cast<double>(more.account.samples - fewer.account.samples);
            const Seconds estimate =
                more.account.elapsed + factor * (more.account.elapsed - fewer.account.elapsed);
            if (std::abs(last_estimate / estimate - 1) <= sketch_tolerance &&
                is_smooth(more.step_ends) &&
                is_possible(fewer.account, more.account, factor, estimate)) {
                conclude(all, fewer.account, more.account, factor);
                return true;
            }
            last_estimate = estimate;
            fewer = std::move(more);
        }
        return false;
    }

    void conclude(TokenWork& all, const Account& fewer, const Account& more, double factor) {
        runner_.assume_activity(setup_.rates);
        BulkWork work(*setup_.pass.driver);
        work.add(all);
        Account charged{.is_aside = true};
        runner_.simulation().charge(work, charged);
        Account& account = result_.account;
        try {
            add_times(account, {}, more, 1);
            add_times(account, fewer, more, factor);
        } catch (const TimeOverflow& error) {
            throw InputError({runner_.target().config.file}, error.what());
        }
        add_work(account, charged);
        account.samples = all.tokens();
        account.steps = all.steps();
        result_.extrapolated_steps = all.steps() - more.steps;
        result_.cache_read_bytes = all.cache_read_bytes;
        result_.cache_written_bytes = all.cache_written_bytes;
    }

    const PhaseSetup& setup_;
    Runner& runner_;
    const TokenModel& model_;
    const Generation& generation_;
    std::int64_t sequences_;
    std::int64_t block_;
    std::int64_t units_;
    PhaseResult result_;
};

}  // namespace

PhaseResult time_phase(const PhaseSetup& setup) { return PhaseTimer(setup).time(); }

}  // namespace crosstile
