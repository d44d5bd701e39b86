#include "sim/run/language/prefill.h"

#include <algorithm>

namespace crosstile {
namespace {

constexpr std::int64_t longest_token_burst = 16;
/// The plain sketch must be a small part of the prompt, or little is saved.
constexpr std::int64_t sketches_in_prefill = 4;

/// Roughly, if bursts had at least so many tokens.
double transactions_of(const TokenPhase& phase, std::int64_t burst) {
    const Driver& driver = *phase.setup().pass.driver;
    const Generation& generation = phase.model().generation;
    const std::int64_t tokens = phase.setup().runner.options().batch * generation.prompt;
    double transactions = 0;
    for (ActorId id = 0; id < driver.program().actors.size(); ++id) {
        const Actor& actor = driver.program().actors[id];
        if (actor.fires_once() ||
            (actor.gate.kind == Gate::Kind::head && !generation.scores_prompt)) {
            continue;
        }
        const std::int64_t length =
            std::max(driver.burst_limit(id, tokens), std::min(burst, actor.window));
        auto bursts = static_cast<double>(actor.cache ? phase.units() : tokens / length);
        if (actor.gate.kind == Gate::Kind::expert) {
            const Mixture& mixture = phase.model().mixtures[actor.gate.expert.mixture];
            bursts = std::min(bursts, static_cast<double>(tokens * mixture.chosen) /
                                          static_cast<double>(mixture.experts));
        }
        for (std::size_t plan = 0; plan < actor.plans.size(); ++plan) {
            for (const Lane::Post& post : driver.lanes(id)[plan].posts) {
                transactions += bursts * static_cast<double>(post.path->size()) /
                                static_cast<double>(actor.lanes);
            }
        }
    }
    return transactions;
}

/// The shortest that keeps within simulation.longest_prefill, or 1 if bursts would save little.
std::int64_t burst_for(const TokenPhase& phase) {
    const double most = phase.setup().runner.target().config.language.longest_prefill;
    const double plain = transactions_of(phase, 1);
    if (!phase.allows_shortcut() || plain <= most) {
        return 1;
    }
    std::int64_t burst = 4;
    while (burst < longest_token_burst && transactions_of(phase, burst) > most) {
        burst *= 2;
    }
    return 2 * transactions_of(phase, burst) <= plain ? burst : 1;
}

/// Enough for two bursts, so that one follows another.
std::int64_t units_of_sketch(const TokenPhase& phase, std::int64_t burst) {
    const std::int64_t prompt = phase.model().generation.prompt;
    const std::int64_t block = std::min(phase.setup().pass.program.query_block, prompt);
    return std::max<std::int64_t>(ceil_div(2 * burst, block), 2) + (prompt % block == 0 ? 0 : 1);
}

void correct(Seconds& time, Seconds lagging, Seconds plain, Seconds most) {
    time = std::clamp(time - (lagging - plain), Seconds(), most);
}

void correct(PhaseSums& sums, const PhaseSums& lagging, const PhaseSums& plain, Seconds most) {
    correct(sums.latency, lagging.latency, plain.latency, most);
    correct(sums.busy, lagging.busy, plain.busy, sums.latency);
}

/// `lagging` and `plain` are of the same work, with long bursts and without.
void take_off_lag(Account& account, const Account& lagging, const Account& plain) {
    const Seconds before = account.elapsed;
    account.elapsed = before - (lagging.elapsed - plain.elapsed);
    for (const Account::Use& use : account.resources) {
        account.elapsed = std::max(account.elapsed, Timebase().seconds(use.occupied));
    }
    constexpr Phase forward = Phase::forward;
    correct(account.whole[forward], lagging.whole[forward], plain.whole[forward], account.elapsed);
    for (std::size_t id = 0; id < std::min(lagging.layers.size(), plain.layers.size()); ++id) {
        correct(account.layers[id][forward], lagging.layers[id][forward], plain.layers[id][forward],
                account.elapsed);
    }
    for (std::size_t id = 0; id < std::min(lagging.domains.size(), plain.domains.size()); ++id) {
        Account::Domain& domain = account.domains[id];
        correct(domain.on, lagging.domains[id].on, plain.domains[id].on, account.elapsed);
        correct(domain.idle, lagging.domains[id].idle, plain.domains[id].idle,
                account.elapsed - domain.on);
    }
    for (const Delay delay : every<Delay>()) {
        account.critical[delay] *= account.elapsed / before;
    }
}

}  // namespace

PhaseResult time_prefill(const TokenPhase& phase) {
    const std::int64_t burst = burst_for(phase);
    const std::int64_t sketch = units_of_sketch(phase, burst);
    if (burst == 1 || sketches_in_prefill * sketch > phase.units()) {
        return phase.run(phase.units()).result;
    }
    const Account plain = phase.run(sketch, true).result.account;
    const Account lagging = phase.run(sketch, true, burst).result.account;
    PhaseResult result = phase.run(phase.units(), false, burst).result;
    const Seconds simulated = result.account.elapsed;
    take_off_lag(result.account, lagging, plain);
    result.long_burst = burst;
    result.burst_lag = simulated - result.account.elapsed;
    return result;
}

}  // namespace crosstile
