#include "sim/run/driver/burst.h"

namespace crosstile {

void Burst::start(Lane& on, BurstValues* values) {
    lane = &on;
    actor = on.actor;
    matrix = on.matrix;
    values_ = values;
    is_finished = false;
    turn_ = on.started++;
    on.bursts.push_back(this);
    on.in_flight += firings.size();
    on.fired += firings.size();
    // One more than the actions, so that the burst cannot end inside this function's loop.
    actions_left_ = on.plan.size() + 1;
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
         on.actor->kind == ActorKind::write_weights && block < on.sources->size(); ++block) {
        activity_[block].clear();
        (*on.sources)[block]->end_step(position.step, activity_[block]);
    }
    for (std::uint32_t index = 0; index < on.plan.size(); ++index) {
        if (on.plan[index].waits_for == 0) {
            issue(index);
        }
    }
    if (--actions_left_ == 0) {
        listener_.on_finished(*this);
    }
}

std::int64_t Burst::measure(std::uint32_t index) const {
    const Action& action = lane->plan[index];
    const Amount& amount = action.amount;
    if (amount.of == Amount::Of::transfers) {
        return amount.scaled(1) *
               static_cast<std::int64_t>(activity_[action.block].transfer_writes.size());
    }
    auto& [fired, total] = lane->totals[index];
    const std::int64_t before = fired == firings.begin && amount.of != Amount::Of::windows
                                    ? total
                                    : amount.total(firings.begin, position.first, actor->window);
    fired = firings.end;
    total = amount.total(firings.end, position.first + position.count, actor->window);
    return total - before;
}

TileJob Burst::tile_job(const Action& action) {
    const Block& block = matrix->blocks[action.block];
    TileJob job{.operation = action.operation,
                .shape = block.shape,
                .source = (*lane->sources)[action.block],
                .precision = lane->matrix->precision.get(),
                .counts_macs = block.slice == 0,
                .burst = position,
                .learning_rate = learning_rate,
                .activity = tag.phase == Phase::update ? &activity_[action.block] : nullptr};
    if (values_ != nullptr && !lane->actor->fires_once()) {
        values_->bind(*this, action.block, job);
    }
    return job;
}

void Burst::compute(const Action& action) {
    if (action.finishes_values) {
        values_->finish(*this);
        return;
    }
    const TileJob job = tile_job(action);
    activity_[action.block].clear();
    job.source->update(position, job.inputs, job.gradients, learning_rate, *job.activity);
}

void Burst::issue(std::uint32_t index) {
    const Action& action = lane->plan[index];
    const std::int64_t amount = measure(index);
    const bool computes = values_ != nullptr && (action.finishes_values || action.accumulates);
    if (amount == 0 || (action.kind == Action::Kind::core && action.ops.sum() == 0)) {
        if (computes) {
            compute(action);
        }
        mark_done(index);
        return;
    }
    Command& command = sequencer_.allocate();
    command.envelope.tag = tag;
    command.envelope.tag.source += index;
    if (action.kind == Action::Kind::move) {
        command.envelope.bytes = amount;
        command.envelope.is_weights = action.amount.is_weights;
    } else if (action.kind == Action::Kind::tile) {
        command.tile_job.fields() = tile_job(action);
    } else {
        command.core_job.fields() = {action.ops, amount, action.counted_as,
                                     computes ? &calls_[index] : nullptr};
        if (computes) {
            calls_[index].burst = this;
            calls_[index].action = &action;
        }
    }
    sequencer_.issue(command, *action.path, *this);
}

void Burst::on_done(Command& command) {
    mark_done(static_cast<std::uint32_t>(command.envelope.tag.source - tag.source));
}

// A burst that ends an action early waits for those before it, and then passes with them.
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
    if (--actions_left_ == 0) {
        listener_.on_finished(*this);
    }
}

}  // namespace crosstile
