#include "sim/run/driver/bulk_work.h"

#include <algorithm>

#include "models/analog/optimizer_traits.h"

namespace crosstile {

BulkWork::BulkWork(const Driver& driver) : target_(driver.target()) {
    for (ActorId id = 0; id < driver.program().actors.size(); ++id) {
        double fired = 0;
        for (const Lane& lane : driver.lanes(id)) {
            fired += static_cast<double>(lane.fired);
        }
        const bool was_idle = fired == 0;  // as an expert that no token has taken yet
        fired = was_idle ? static_cast<double>(driver.lanes(id).size()) : fired;
        double before = 0;
        for (const Lane& lane : driver.lanes(id)) {
            const LayerId layer = driver.target().graph.nodes[lane.actor->node].layer;
            const double after = before + (was_idle ? 1.0 : static_cast<double>(lane.fired));
            // Every fold takes every firing.
            const bool takes_all = lane.actor->folds > 0;
            lanes_.push_back(
                {&lane,
                 {.layer = static_cast<std::uint32_t>(layer), .phase = lane.actor->phase()},
                 takes_all ? 0.0 : before / fired,
                 takes_all ? 1.0 : after / fired,
                 std::vector<std::int64_t>(lane.posts.size(), 0),
                 std::vector<BulkActivity>(static_cast<std::size_t>(lane.plan->blocks.size())),
                 takes_all && &lane - driver.lanes(id).data() >= lane.actor->folds});
            before = after;
        }
    }
}

std::int64_t BulkWork::LaneWork::per_step(std::int64_t batch) const {
    return lane->actor->firings_per_step(batch) /
           (is_changeover ? lane->actor->firings_per_turn(batch) : 1);
}

Range BulkWork::LaneWork::firings_in(Range steps, std::int64_t batch) const {
    const auto firing_at = [&](double share) {
        return steps.begin * per_step(batch) +
               std::llround(share * static_cast<double>(steps.size() * per_step(batch)));
    };
    return {firing_at(share_before), firing_at(share_after)};
}

void BulkWork::add_amounts(LaneWork& work, Range steps, std::int64_t batch) {
    const Actor& actor = *work.lane->actor;
    const std::int64_t per_step = work.per_step(batch);
    const Range firings = work.firings_in(steps, batch);
    for (std::size_t index = 0; index < work.amounts.size(); ++index) {
        const Amount& amount = work.lane->posts[index].action->amount;
        const ReachTable* reach = work.lane->posts[index].reach;
        const std::int64_t each_step =
            amount.of == Amount::Of::windows ? amount.total(reach, 0, per_step, actor.window) : 0;
        const auto total = [&](std::int64_t fired) {
            return fired / per_step * each_step +
                   amount.total(reach, fired, fired % per_step, actor.window);
        };
        work.amounts[index] += total(firings.end) - total(firings.begin);
    }
}

// Replicas book alike, so the first that has any firings takes the activity of all.
void BulkWork::add_measured(Range steps, std::int64_t batch,
                            const std::vector<std::vector<ActivitySums>>& activity) {
    for (LaneWork& work : lanes_) {
        add_amounts(work, steps, batch);
        const std::vector<ActivitySums>& sums = activity[work.lane->actor_id];
        const Range firings = work.firings_in(steps, batch);
        if (work.is_changeover || sums.empty() || firings.size() == 0 ||
            firings.begin != steps.begin * work.per_step(batch)) {
            continue;
        }
        const auto first = static_cast<std::size_t>(work.lane->plan->blocks.begin);
        for (std::size_t block = 0; block < work.blocks.size(); ++block) {
            work.blocks[block] = sums[first + block].bulk();
        }
    }
}

void BulkWork::add(std::int64_t first_step_of_job, Range steps, std::int64_t batch) {
    const Range of_run{first_step_of_job + steps.begin, first_step_of_job + steps.end};
    std::vector<LaneWork*> sharers;
    for (LaneWork& work : lanes_) {
        add_amounts(work, steps, batch);
        if (work.lane->matrix != nullptr && work.lane->matrix->users.size() > 1) {
            sharers.push_back(&work);
        } else {
            add_activity(work, of_run, work.firings_in(steps, batch).size(), batch);
        }
    }
    // Layers that share weights take turns on the tiles, and a transfer is booked to the one whose
    // update it follows. The limit keeps the time flat; past it, a turn is several steps.
    const std::int64_t turns = sharers.empty() ? 0 : std::min<std::int64_t>(steps.size(), 16384);
    for (std::int64_t turn = 0; turn < turns; ++turn) {
        const auto turn_of = [&](Range all) {
            return Range{all.begin + all.size() * turn / turns,
                         all.begin + all.size() * (turn + 1) / turns};
        };
        for (LaneWork* work : sharers) {
            add_activity(*work, turn_of(of_run), turn_of(work->firings_in(steps, batch)).size(),
                         batch);
        }
    }
}

void BulkWork::add_activity(LaneWork& work, Range steps, std::int64_t firings, std::int64_t batch) {
    const ActorKind kind = work.lane->actor->kind;
    const auto first = static_cast<std::size_t>(work.lane->plan->blocks.begin);
    for (std::size_t block = 0; !work.is_changeover && block < work.blocks.size(); ++block) {
        auto& source = dynamic_cast<AssumedActivity&>(*(*work.lane->sources)[first + block]);
        source.set_vectors_per_step(batch * work.lane->matrix->vectors_per_sample);
        if (kind == ActorKind::forward || kind == ActorKind::backward) {
            source.read_in_bulk(
                kind == ActorKind::forward ? ReadDirection::forward : ReadDirection::backward,
                firings, work.blocks[block]);
        } else if (kind == ActorKind::update) {
            source.update_in_bulk(firings, work.blocks[block]);
        } else if (kind == ActorKind::write_weights) {
            source.end_steps_in_bulk(steps, work.blocks[block]);
        }
    }
}

/// Deals the reads out to vectors that take `reads_each` of them.
std::vector<BulkWork::Script> BulkWork::read_scripts(const BulkActivity& bulk,
                                                     std::int64_t reads_each) {
    const auto full = static_cast<std::size_t>(reads_each);
    std::vector<Script> scripts;
    std::vector<ReadActivity> mixed;
    for (const auto& [attempts, count] : bulk.reads) {
        const ReadActivity read{attempts, 0, bulk.load_per_attempt * attempts};
        if (count >= reads_each) {
            scripts.emplace_back().reads.assign(full, read);
            scripts.back().repeats = count / reads_each;
        }
        for (std::int64_t left = count % reads_each; left > 0; --left) {
            mixed.push_back(read);
            if (mixed.size() == full) {
                scripts.emplace_back().reads.swap(mixed);
            }
        }
    }
    if (!mixed.empty()) {
        scripts.emplace_back().reads.swap(mixed);
    }
    add_clipped(scripts, bulk.clipped);
    return scripts;
}

/// Clipped outputs are only counted, so the vectors of one script carry all of them.
void BulkWork::add_clipped(std::vector<Script>& scripts, std::int64_t clipped) {
    if (clipped == 0) {
        return;
    }
    Script& commonest = *std::ranges::max_element(scripts, {}, &Script::repeats);
    commonest.reads[0].clipped = static_cast<std::int32_t>(clipped / commonest.repeats);
    Script with_one_more = commonest;
    with_one_more.repeats = clipped % commonest.repeats;
    ++with_one_more.reads[0].clipped;
    commonest.repeats -= with_one_more.repeats;
    if (with_one_more.repeats > 0) {
        scripts.push_back(std::move(with_one_more));
    }
}

/// The updates that a transfer follows, and then the rest.
std::vector<BulkWork::Script> BulkWork::update_scripts(const BulkActivity& bulk,
                                                       std::int64_t reads_each) {
    std::vector<Script> scripts = read_scripts(bulk, reads_each);
    std::int64_t plain = bulk.updates.count;
    for (const Script& script : scripts) {
        plain -= script.repeats;
    }
    if (plain > 0) {
        scripts.emplace_back().repeats = plain;
    }
    for (Script& script : scripts) {
        script.updates.updates.emplace_back();
        for (const ReadActivity& read : script.reads) {
            script.updates.add_transfer(read, {});
        }
    }
    return scripts;
}

/// A train's cost is linear in its slots and pulses, so one vector carries all of them.
void BulkWork::add_sums(std::vector<Script>& scripts, const BulkActivity& bulk) {
    if (scripts.empty()) {
        return;
    }
    Script first = scripts.front();
    first.repeats = 1;
    if (!first.updates.updates.empty()) {
        first.updates.updates[0] = bulk.updates.sum;
    }
    if (!first.updates.transfer_writes.empty()) {
        first.updates.transfer_writes[0] = bulk.writes.sum;
    }
    if (--scripts.front().repeats == 0) {
        scripts.erase(scripts.begin());
    }
    scripts.push_back(std::move(first));
}

std::vector<BulkWork::Script> BulkWork::scripts_for(const Action& action, const BulkActivity& bulk,
                                                    std::int64_t firings,
                                                    const OptimizerParameters& optimizer) {
    if (action.operation == TileOperation::forward || action.operation == TileOperation::backward) {
        return read_scripts(bulk, reads_fast_array(optimizer) ? 2 : 1);
    }
    std::vector<Script> scripts;
    if (action.operation == TileOperation::update) {
        scripts = update_scripts(bulk, std::max<std::int64_t>(optimizer.n_reads_per_transfer, 1));
    } else {
        scripts.emplace_back().repeats = firings;
        scripts.back().updates.transfer_writes.emplace_back();
    }
    add_sums(scripts, bulk);
    return scripts;
}

void BulkWork::issue_to_tile(Sequencer& sequencer, const LaneWork& work, const Lane::Post& post,
                             std::int64_t firings) {
    const Action& action = *post.action;
    const MappedMatrix& matrix = *work.lane->matrix;
    const Block& block = matrix.blocks[action.block];
    for (Script& each : scripts_for(action, work.activity_of(action), firings,
                                    target_.parameters_of(matrix).optimizer)) {
        Script& script = scripts_.emplace_back(std::move(each));
        script.handed = script.updates;
        Command& command = sequencer.allocate();
        command.envelope.tag = work.tag;
        command.tile_job.fields() = {.operation = action.operation,
                                     .shape = block.shape,
                                     .source = &script,
                                     .precision = matrix.precision.get(),
                                     .counts_macs = block.slice == 0,
                                     .burst = {.count = 1},
                                     .activity = &script.handed,
                                     .repeats = script.repeats};
        sequencer.issue(command, *post.path, *this);
    }
}

void BulkWork::issue(Sequencer& sequencer) {
    for (const LaneWork& work : lanes_) {
        for (std::size_t index = 0; index < work.amounts.size(); ++index) {
            const Lane::Post& post = work.lane->posts[index];
            const Action& action = *post.action;
            const std::int64_t amount =
                action.amount.of == Amount::Of::transfers
                    ? action.amount.scaled(1) * work.activity_of(action).writes.count
                    : work.amounts[index];
            if (amount == 0) {
                continue;
            }
            if (post.route->kind == Route::Kind::tile) {
                work.lane->actor->cache ? issue_to_cache_tile(sequencer, work, post)
                                        : issue_to_tile(sequencer, work, post, amount);
                continue;
            }
            // Each stop gets a command of its own, so that the waits do not add up along a path.
            for (const Stop& stop : *post.path) {
                Command& command = sequencer.allocate();
                command.envelope.tag = work.tag;
                command.envelope.bytes = amount;
                command.envelope.is_weights = action.amount.is_weights;
                command.envelope.source = {post.route->from.address, post.route->from.bytes};
                command.envelope.target = {post.route->to.address, post.route->to.bytes};
                const auto [ops, repeats] = action.core_work(amount);
                command.core_job.fields() = {ops, repeats, action.counted_as, nullptr};
                sequencer.issue(command, stops_.emplace_back(1, stop), *this);
            }
        }
    }
}

}  // namespace crosstile
