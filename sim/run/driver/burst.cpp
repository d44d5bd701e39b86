#include "sim/run/driver/burst.h"

namespace crosstile {

void Burst::start(Lane& on, BurstValues* values) {
    lane = &on;
    stage = on.stage;
    matrix = on.matrix;
    values_ = values;
    is_finished = false;
    turn_ = on.started++;
    on.bursts.push_back(this);
    on.in_flight += firings.size();
    on.fired += firings.size();
    // One more than the steps, so that the burst cannot end inside this function's loop.
    steps_left_ = on.plan.size() + 1;
    progress_.resize(on.plan.size());
    calls_.resize(values == nullptr ? 0 : on.plan.size());
    for (std::size_t index = 0; index < on.plan.size(); ++index) {
        progress_[index] = {on.plan[index].waits_for, false};
    }
    if (on.matrix != nullptr && tag.phase == Phase::update) {
        activity_.resize(std::max(activity_.size(), on.matrix->blocks.size()));
    }
    if (values != nullptr) {
        values->begin(*this);
    }
    for (std::size_t block = 0;
         on.stage->kind == StageKind::write_weights && block < on.sources->size(); ++block) {
        activity_[block].clear();
        (*on.sources)[block]->end_step(position.step, activity_[block]);
    }
    for (std::uint32_t index = 0; index < on.plan.size(); ++index) {
        if (on.plan[index].waits_for == 0) {
            issue(index);
        }
    }
    if (--steps_left_ == 0) {
        listener_.on_finished(*this);
    }
}

std::int64_t Burst::measure(std::uint32_t index) const {
    const Step& step = lane->plan[index];
    const Amount& amount = step.amount;
    if (amount.of == Amount::Of::transfers) {
        return amount.scaled(1) *
               static_cast<std::int64_t>(activity_[step.block].transfer_writes.size());
    }
    auto& [fired, total] = lane->totals[index];
    const std::int64_t before = fired == firings.begin && amount.of != Amount::Of::windows
                                    ? total
                                    : amount.total(firings.begin, position.first, stage->window);
    fired = firings.end;
    total = amount.total(firings.end, position.first + position.count, stage->window);
    return total - before;
}

TileJob Burst::tile_job(const Step& step) {
    const Block& block = matrix->blocks[step.block];
    TileJob job{.operation = step.operation,
                .shape = block.shape,
                .source = (*lane->sources)[step.block],
                .precision = lane->matrix->precision.get(),
                .counts_macs = block.slice == 0,
                .burst = position,
                .learning_rate = learning_rate,
                .activity = tag.phase == Phase::update ? &activity_[step.block] : nullptr};
    if (values_ != nullptr && !lane->stage->fires_once()) {
        values_->bind(*this, step.block, job);
    }
    return job;
}

void Burst::compute(const Step& step) {
    if (step.finishes_values) {
        values_->finish(*this);
        return;
    }
    const TileJob job = tile_job(step);
    activity_[step.block].clear();
    job.source->update(position, job.inputs, job.gradients, learning_rate, *job.activity);
}

void Burst::issue(std::uint32_t index) {
    const Step& step = lane->plan[index];
    const std::int64_t amount = measure(index);
    const bool computes = values_ != nullptr && (step.finishes_values || step.accumulates);
    if (amount == 0 || (step.kind == Step::Kind::core && step.ops.sum() == 0)) {
        if (computes) {
            compute(step);
        }
        mark_done(index);
        return;
    }
    Command& command = sequencer_.allocate();
    command.envelope.tag = tag;
    command.envelope.tag.source += index;
    if (step.kind == Step::Kind::move) {
        command.envelope.bytes = amount;
        command.envelope.is_weights = step.amount.is_weights;
    } else if (step.kind == Step::Kind::tile) {
        command.tile_job.fields() = tile_job(step);
    } else {
        command.core_job.fields() = {step.ops, amount, step.counted_as,
                                     computes ? &calls_[index] : nullptr};
        if (computes) {
            calls_[index].burst = this;
            calls_[index].step = &step;
        }
    }
    sequencer_.issue(command, *step.path, *this);
}

void Burst::on_done(Command& command) {
    mark_done(static_cast<std::uint32_t>(command.envelope.tag.source - tag.source));
}

// A burst that ends a step early waits for those before it, and then passes with them.
void Burst::mark_done(std::uint32_t index) {
    progress_[index].is_done = true;
    Lane& on = *lane;
    while (!on.bursts.empty()) {
        const auto place = static_cast<std::size_t>(on.turns[index] - on.bursts.front()->turn_);
        if (place >= on.bursts.size() || !on.bursts[place]->progress_[index].is_done) {
            return;
        }
        ++on.turns[index];
        on.bursts[place]->pass(index);
    }
}

void Burst::pass(std::uint32_t index) {
    for (const std::uint32_t next : lane->plan[index].next) {
        if (--progress_[next].waits_for == 0) {
            issue(next);
        }
    }
    if (--steps_left_ == 0) {
        listener_.on_finished(*this);
    }
}

}  // namespace crosstile
