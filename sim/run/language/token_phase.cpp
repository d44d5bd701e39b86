#include "sim/run/language/token_phase.h"

namespace crosstile {

TokenPhase::TokenPhase(const PhaseSetup& setup)
    : setup_(setup),
      model_(setup.runner.target().graph.tokens.value()),
      sequences_(setup.runner.options().batch),
      units_(setup.is_prefill
                 ? sequences_ * ceil_div(model_.generation.prompt, setup.pass.program.query_block)
                 : model_.generation.passes) {}

bool TokenPhase::allows_shortcut() const {
    return setup_.runner.target().config.detects_steady_state && setup_.runner.allows_bulk_work();
}

// The prompts go side by side, and their first blocks are the short ones, so that the work grows
// evenly from unit to unit.
void TokenPhase::add_unit(std::int64_t unit, std::vector<Round>& rounds) const {
    const Generation& generation = model_.generation;
    const std::int64_t after_prompt = generation.past + generation.prompt;
    if (setup_.is_prefill) {
        const std::int64_t block = setup_.pass.program.query_block;
        const std::int64_t end = after_prompt - (units_ - 1 - unit) / sequences_ * block;
        rounds.push_back({unit % sequences_, {std::max(end - block, generation.past), end}});
        return;
    }
    for (std::int64_t sequence = 0; sequence < sequences_; ++sequence) {
        rounds.push_back({sequence, {after_prompt + unit, after_prompt + unit + 1}});
    }
}

TokenWork TokenPhase::work_of(std::int64_t units) const {
    std::vector<Round> rounds;
    const std::int64_t gaps = units - 1;
    for (std::int64_t index = 0; index < units; ++index) {
        add_unit(index == gaps ? units_ - 1 : (index * (units_ - 1) + gaps / 2) / gaps, rounds);
    }
    return {model_.generation, setup_.routing, std::move(rounds), setup_.is_prefill ? 1 : units};
}

TokenPhase::Run TokenPhase::run(std::int64_t units, bool is_aside, std::int64_t burst) const {
    Simulation& simulation = setup_.runner.simulation();
    TokenWork work = work_of(units);
    work.rounds_per_append = burst;
    setup_.pass.driver->lengthen_bursts(burst);
    Run done{.result = {.account = {.is_aside = is_aside || setup_.is_aside},
                        .simulated_tokens = work.tokens()}};
    const auto note_time = [&](std::int64_t /*step*/) {
        done.step_ends.push_back(Timebase().seconds(simulation.now()).value());
    };
    note_time(0);
    setup_.runner.assume_activity(setup_.rates);
    simulation.run(*setup_.pass.driver,
                   {.first_step = setup_.is_prefill || model_.generation.prompt == 0 ? 0 : 1,
                    .steps = work.steps(),
                    .batch = work.batch(),
                    .on_step_done = note_time,
                    .on_progress = is_aside ? nullptr : setup_.on_progress,
                    .tokens = &work},
                   done.result.account);
    done.result.cache_read_bytes = work.cache_read_bytes;
    done.result.cache_written_bytes = work.cache_written_bytes;
    return done;
}

}  // namespace crosstile
