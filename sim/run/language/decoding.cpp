#include "sim/run/language/decoding.h"

#include <cmath>
#include <numeric>

#include "sim/run/overflow.h"
#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

/// Of each test of an extrapolated time.
constexpr double sketch_tolerance = 0.003;
constexpr std::int64_t least_passes_to_sketch = 100;
constexpr std::int64_t passes_of_first_sketch = 5;
/// About ten seconds of simulation.
constexpr double affordable_transactions = 1e7;

/// Whether the steps lie so near a line that those of a sketch stand for all. Where sequences
/// overlap, the first and the last step also fill and drain the machine.
bool is_smooth(const std::vector<double>& ends, std::int64_t sequences) {
    std::vector<double> times(ends.size());
    std::adjacent_difference(ends.begin(), ends.end(), times.begin());
    const std::size_t edge = sequences > 1 ? 1 : 0;
    double squares = 0;
    double count = 0;
    for (std::size_t step = 2 + edge; step + 1 + edge < times.size(); ++step, ++count) {
        squares += std::pow(times[step - 1] - 2 * times[step] + times[step + 1], 2) / 6;
    }
    const double mean = (ends.back() - ends.front()) / static_cast<double>(ends.size() - 1);
    // Half of the steps are new in this sketch, and give its estimate.
    return std::sqrt(2 * squares) / count <= sketch_tolerance * mean;
}

/// A unit that all layers share limits the run only once they are all at work. A short sketch does
/// not get that far, and would then have the unit busy for longer than the whole run.
bool is_possible(const Account& fewer, const Account& more, double factor, Seconds elapsed) {
    for (std::size_t id = 0; id < std::min(fewer.resources.size(), more.resources.size()); ++id) {
        const Seconds before = Timebase().seconds(fewer.resources[id].occupied);
        const Seconds after = Timebase().seconds(more.resources[id].occupied);
        if (after + factor * (after - before) > (1 + sketch_tolerance) * elapsed) {
            return false;
        }
    }
    return true;
}

/// Sequences may travel in a bunch or spread out, as their first passes decide. That changes how
/// long the units sleep, and sketches can all agree on the wrong one.
bool is_better_in_full(const TokenPhase& phase, const Account& sketch) {
    const double each =
        static_cast<double>(sketch.transactions) / static_cast<double>(sketch.steps);
    return phase.setup().runner.options().batch > 1 &&
           each * static_cast<double>(phase.units()) <= affordable_transactions;
}

PhaseResult follow_sketches(const TokenPhase& phase, const Account& fewer, const Account& more,
                            double factor) {
    const PhaseSetup& setup = phase.setup();
    TokenWork all = phase.work_of(phase.units());
    setup.runner.assume_activity(setup.rates);
    BulkWork work(*setup.pass.driver);
    work.add(all);
    const Account charged = setup.runner.simulation().charge(work);
    PhaseResult result{.extrapolated_steps = all.steps() - more.steps,
                       .cache_read_bytes = all.cache_read_bytes,
                       .cache_written_bytes = all.cache_written_bytes};
    refusing_overflow(setup.runner.target().config, [&] {
        add_times(result.account, {}, more, 1);
        add_times(result.account, fewer, more, factor);
    });
    add_work(result.account, charged);
    result.account.samples = all.tokens();
    result.account.steps = all.steps();
    return result;
}

}  // namespace

// Each sketch has the passes of the one before, and one more between every two of them. It gives up
// before the sketches have cost two thirds of the whole phase.
PhaseResult time_decoding(const TokenPhase& phase) {
    const std::int64_t all = phase.units();
    if (!phase.allows_shortcut() || all < least_passes_to_sketch) {
        return phase.run(all).result;
    }
    PhaseResult fewer = phase.run(passes_of_first_sketch).result;
    std::int64_t simulated = fewer.simulated_tokens;
    Seconds last_estimate;
    const std::int64_t most_passes = is_better_in_full(phase, fewer.account) ? 0 : all / 3;
    for (std::int64_t passes = 2 * passes_of_first_sketch - 1; passes <= most_passes;
         passes = 2 * passes - 1) {
        TokenPhase::Run run = phase.run(passes);
        const Account& more = run.result.account;
        simulated += run.result.simulated_tokens;
        const double factor =
            static_cast<double>(all - passes) / static_cast<double>(passes - fewer.account.steps);
        const Seconds estimate = more.elapsed + factor * (more.elapsed - fewer.account.elapsed);
        if (std::abs(last_estimate / estimate - 1) <= sketch_tolerance &&
            is_smooth(run.step_ends, phase.setup().runner.options().batch) &&
            is_possible(fewer.account, more, factor, estimate)) {
            PhaseResult result = follow_sketches(phase, fewer.account, more, factor);
            result.simulated_tokens = simulated;
            return result;
        }
        last_estimate = estimate;
        fewer = std::move(run.result);
    }
    PhaseResult whole = phase.run(all).result;
    whole.simulated_tokens += simulated;
    return whole;
}

}  // namespace crosstile
