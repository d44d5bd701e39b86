#include "sim/run/driver/burst.h"

namespace crosstile {

Lane::Lane(const Target& target, const Program& of, ActorId id, const Plan& own,
           const ActivitySources& all_sources, Machine& machine)
    : actor_id(id),
      program(&of),
      actor(&of.actors[id]),
      plan(&own),
      matrix(target.tiles_of(*actor)),
      sources(actor->matrix ? &all_sources[*actor->matrix] : nullptr),
      gives_addresses(machine.design().uses_addresses() || !machine.bridges().empty()) {
    std::vector<const Path*> paths;
    paths.reserve(own.routes.size());
    for (const Route& route : own.routes) {
        paths.push_back(route.kind == Route::Kind::move
                            ? &machine.between(route.from.place, route.to.place)
                        : route.kind == Route::Kind::core ? &machine.to_core(route.unit)
                                                          : &machine.to_tile(route.unit));
    }
    posts.reserve(own.actions.size());
    for (const Action& action : own.actions) {
        posts.push_back({&action, &own.routes[action.route], paths[action.route],
                         actor->reach_of(action.amount)});
    }
}

void Burst::start(Lane& on, FiringValues* values) {
    lane = &on;
    actor = on.actor;
    matrix = on.matrix;
    values_ = values;
    is_finished = false;
    turn_ = on.started++;
    on.bursts.push_back(this);
    on.in_flight += firings.size();
    on.fired += work.size();
    // One more than the actions, so that the burst cannot end inside this function's loop.
    actions_left_ = on.posts.size() + 1;
    progress_.resize(on.posts.size());
    calls_.resize(values == nullptr ? 0 : on.posts.size());
    for (std::size_t index = 0; index < on.posts.size(); ++index) {
        progress_[index] = {on.posts[index].action->waits_for, false};
    }
    if (on.matrix != nullptr && tag.phase == Phase::update) {
        activity_.resize(std::max(activity_.size(), on.matrix->blocks.size()));
    }
    if (values != nullptr) {
        values->gather(*this);
    }
    for (std::size_t block = 0;
         on.actor->kind == ActorKind::write_weights && block < on.sources->size(); ++block) {
        activity_[block].clear();
        (*on.sources)[block]->end_step(position.step, activity_[block]);
    }
    for (std::uint32_t index = 0; index < on.posts.size(); ++index) {
        if (on.posts[index].action->waits_for == 0) {
            issue(index);
        }
    }
    if (--actions_left_ == 0) {
        listener_.on_finished(*this);
    }
}

std::int64_t Burst::measure(Lane::Post& post) const {
    const Amount& amount = post.action->amount;
    if (amount.of == Amount::Of::transfers) {
        const std::int64_t moved =
            amount.scaled(1) * std::ssize(activity_[post.action->block].transfer_writes);
        post.total += moved;
        return moved;
    }
    if (amount.is_by_position()) {
        return measure_round(post);
    }
    const bool has_own_gate = tokens != nullptr && &actor->gate_of(amount) != &actor->gate;
    const Range counted =
        has_own_gate ? tokens->active(actor->gate_of(amount), firings, actor->firings).firings
                     : work;
    const std::int64_t before =
        post.fired == counted.begin && amount.of != Amount::Of::windows
            ? post.total
            : amount.total(post.reach, counted.begin, position.first, actor->window);
    post.fired = counted.end;
    post.total =
        amount.total(post.reach, counted.end, position.first + position.count, actor->window);
    return post.total - before;
}

// The sites take turns to append, so that the moves are spread over the rounds.
std::int64_t Burst::measure_round(Lane::Post& post) const {
    const Amount& amount = post.action->amount;
    post.held += amount.scaled(count_in_round(amount, actor->cache.value().shape,
                                              tokens->round_of(firings.begin).positions));
    if (amount.of == Amount::Of::appended && firings.end < tokens->tokens() &&
        (turn_ + amount.stripe.number) % tokens->rounds_per_append != 0) {
        return 0;
    }
    const std::int64_t own = std::exchange(post.held, 0);
    tokens->note_moved(amount, own);
    post.total += own;
    return own;
}

// A stream's bytes are taken as one run from the oldest vector that the burst uses. Anything else
// is swept from its start to its end, over and over.
void Burst::address(const Lane::Post& post, Envelope& envelope) const {
    const Action& action = *post.action;
    std::int64_t offset = post.total - envelope.bytes;
    if (action.amount.access) {
        const Stream& stream = lane->program->streams[actor->access(*action.amount.access).stream];
        offset = stream.bytes_of(action.amount.of == Amount::Of::needed
                                     ? post.reach->needed(firings.begin)
                                     : post.reach->passed(firings.begin)) +
                 static_cast<std::int64_t>(action.skipped * static_cast<double>(envelope.bytes));
    }
    envelope.source = {post.route->from.address, post.route->from.bytes, offset};
    envelope.target = {post.route->to.address, post.route->to.bytes, offset};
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
        values_->point(*this, action.block, job);
    }
    return job;
}

void Burst::compute(const Action& action) {
    if (action.finishes_values) {
        values_->compute(*this);
        return;
    }
    const TileJob job = tile_job(action);
    activity_[action.block].clear();
    job.source->update(position, job.inputs, job.gradients, learning_rate, *job.activity);
}

void Burst::issue(std::uint32_t index) {
    Lane::Post& post = lane->posts[index];
    const Action& action = *post.action;
    const Route::Kind kind = post.route->kind;
    const std::int64_t amount = measure(post);
    const bool computes = values_ != nullptr && (action.finishes_values || action.accumulates);
    if (amount == 0 || (kind == Route::Kind::core && action.ops.sum() == 0)) {
        if (computes) {
            compute(action);
        }
        mark_done(index);
        return;
    }
    Command& command = sequencer_.allocate();
    command.envelope.tag = tag;
    command.envelope.tag.source += index;
    if (kind == Route::Kind::move) {
        command.envelope.bytes = amount;
        command.envelope.is_weights = action.amount.is_weights;
        if (lane->gives_addresses) {
            address(post, command.envelope);
        }
    } else if (kind == Route::Kind::tile) {
        command.tile_job.fields() =
            actor->cache ? cache_tile_job(*actor->cache, action, amount, firings.size())
                         : tile_job(action);
    } else {
        const auto [ops, repeats] = action.core_work(amount);
        command.core_job.fields() = {ops, repeats, action.counted_as,
                                     computes ? &calls_[index] : nullptr};
        if (computes) {
            calls_[index].burst = this;
            calls_[index].action = &action;
        }
    }
    sequencer_.issue(command, *post.path, *this);
}

void Burst::on_done(Command& command) {
    mark_done(static_cast<std::uint32_t>(command.envelope.tag.source - tag.source));
}

// A burst that ends an action early waits for those before it, and then passes with them.
void Burst::mark_done(std::uint32_t index) {
    progress_[index].is_done = true;
    Lane& on = *lane;
    Lane::Post& post = on.posts[index];
    if (post.early == 0 && post.turns == turn_) {
        ++post.turns;
        pass(index);
        return;
    }
    for (++post.early; post.early > 0;) {
        Burst& next = *on.bursts[static_cast<std::size_t>(post.turns - on.bursts.front()->turn_)];
        if (!next.progress_[index].is_done) {
            return;
        }
        --post.early;
        ++post.turns;
        next.pass(index);
    }
}

void Burst::pass(std::uint32_t index) {
    for (const std::uint32_t next : lane->posts[index].action->next) {
        if (--progress_[next].waits_for == 0) {
            issue(next);
        }
    }
    if (--actions_left_ == 0) {
        listener_.on_finished(*this);
    }
}

}  // namespace crosstile
