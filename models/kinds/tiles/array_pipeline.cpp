#include "models/kinds/tiles/array_pipeline.h"

#include <utility>

namespace crosstile {
namespace {

/// One of `shares` shares that add up to `total`.
std::int64_t even_share(std::int64_t total, std::int64_t index, std::int64_t shares) {
    return total == 0 ? 0 : (total + index) / shares;
}

Ticks occupy(ArrayPipeline::Timing& timing, Server& circuit, Ticks arrival,
             const std::optional<Ticks>& duration) {
    if (!duration) {
        return arrival;
    }
    const Service service = circuit.serve(arrival, *duration);
    timing.start = std::min(timing.start, service.start);
    return service.end;
}

}  // namespace

void ReadRun::book(Usage& usage) const {
    const std::int64_t retries = attempts - (vectors - skipped);
    const std::int64_t passes = attempts * design.passes;
    usage.add(efforts.scale_inputs.usage, vectors);
    usage.add(efforts.rescale_for_retry.usage, retries);
    usage.add(efforts.pass.usage, passes);
    usage.add(design.cells, load, passes);
    usage.add(efforts.convert.usage, passes);
    usage.add(efforts.check.usage, passes - measured_checks);
    usage.add(efforts.shift_and_add.usage, passes - attempts + merges);
    usage.add(efforts.scale_outputs.usage, vectors);
    if (measured_checks > 0) {
        usage.add(design.checks, measured_checks * efforts.outputs, measured_cycles);
        usage.count(Count::bound_management_ops, measured_checks * efforts.outputs);
    }
    usage.count(Count::retry_matvecs, retries);
    usage.count(Count::skipped_matvecs, skipped);
    usage.count(Count::clipped_outputs, clipped);
}

Ticks ArrayPipeline::read(Timing& timing, Ticks arrival, const ReadActivity& activity,
                          ReadRun& run) {
    const ReadEfforts& efforts = run.efforts;
    const Use use = run.transposed ? Use::transposed : Use::forward;
    const std::int64_t turn = timing.spec.turn_vectors;
    const bool turns = turn == 0 ? use != use_ : begins_turn(run.transposed, turn);
    Ticks time = switch_to(use, arrival, turns || use_ == Use::write);
    time = occupy(timing, noise_manager_, time, efforts.scale_inputs.time);
    for (std::int32_t index = 0; index < activity.attempts; ++index) {
        if (index > 0) {
            time = occupy(timing, bound_manager_, time, efforts.rescale_for_retry.time);
        }
        time =
            attempt(timing, time, even_share(activity.check_cycles, index, activity.attempts), run);
    }
    ++run.vectors;
    run.skipped += activity.attempts == 0 ? 1 : 0;
    run.attempts += activity.attempts;
    run.clipped += activity.clipped;
    run.load += activity.load;
    return finish(occupy(timing, bound_manager_, time, efforts.scale_outputs.time));
}

Ticks ArrayPipeline::attempt(Timing& timing, Ticks arrival, std::int64_t check_cycles,
                             ReadRun& run) {
    const ReadEfforts& efforts = run.efforts;
    Ticks time = arrival;
    for (std::int64_t pass = 0; pass < run.design.passes; ++pass) {
        // The array holds its result until the ADCs take it.
        occupy(timing, array_, arrival, efforts.pass.time);
        array_.hold_until(adcs_.free_at());
        time = occupy(timing, adcs_, array_.free_at(), efforts.convert.time);
        if (!timing.spec.holds_samples) {
            array_.hold_until(time);
        }
        std::optional<Ticks> check = efforts.check.time;
        if (const std::int64_t cycles = even_share(check_cycles, pass, run.design.passes);
            check && cycles > 0) {
            ++run.measured_checks;
            run.measured_cycles += cycles;
            check = Timebase().ticks(cycles * timing.spec.manager.cycle);
        }
        time = occupy(timing, bound_manager_, time, check);
        if (pass > 0) {
            time = occupy(timing, bound_manager_, time, efforts.shift_and_add.time);
        }
    }
    return time;
}

Ticks ArrayPipeline::merge(Timing& timing, Ticks arrival, ReadRun& run) {
    ++run.merges;
    return finish(occupy(timing, bound_manager_, arrival, run.efforts.shift_and_add.time));
}

Ticks ArrayPipeline::write(Timing& timing, Ticks arrival, Seconds duration,
                           const WriteDesign::Efforts* ahead) {
    Ticks time = switch_to(Use::write, arrival, use_ != Use::write);
    turns_ = {};
    if (ahead != nullptr) {
        time = occupy(timing, optimizer_, time, ahead->optimizer.time);
        time = occupy(timing, noise_manager_, time, ahead->management.time);
    }
    return finish(occupy(timing, generators_, time, Timebase().ticks(duration)));
}

// Requests are timed in the order of their arrival, which the hardware would sort into turns. So
// the array empties once for each turn, however finely the simulation has interleaved the
// directions.
bool ArrayPipeline::begins_turn(bool transposed, std::int64_t turn_vectors) {
    Turn& own = turns_[transposed ? 1 : 0];
    turns_[transposed ? 0 : 1].is_rivalled = true;
    if (own.vectors_left-- > 0) {
        return false;
    }
    return std::exchange(own, {turn_vectors - 1}).is_rivalled;
}

Ticks ArrayPipeline::switch_to(Use use, Ticks arrival, bool empties) {
    use_ = use;
    if (empties) {
        in_use_since_ = empty_at_;
    }
    return std::max(arrival, in_use_since_);
}

Ticks ArrayPipeline::finish(Ticks time) {
    empty_at_ = std::max(empty_at_, time);
    return empty_at_;
}

}  // namespace crosstile
