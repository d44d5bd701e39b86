#include "sim/driver/bulk_work.h"

#include <algorithm>

#include "models/analog/optimizer_traits.h"

namespace crosstile {

BulkWork::BulkWork(const Driver& driver) : optimizer_(driver.target().config.analog.optimizer) {
    for (StageId id = 0; id < driver.program().stages.size(); ++id) {
        double fired = 0;
        for (const Lane& lane : driver.lanes(id)) {
            fired += static_cast<double>(lane.fired);
        }
        double before = 0;
        for (const Lane& lane : driver.lanes(id)) {
            const LayerId layer = driver.target().graph.nodes[lane.stage->node].layer;
            const double after = before + static_cast<double>(lane.fired);
            lanes_.push_back(
                {&lane,
                 {.layer = static_cast<std::uint32_t>(layer), .phase = lane.stage->phase()},
                 before / fired,
                 after / fired,
                 std::vector<std::int64_t>(lane.plan.size(), 0),
                 std::vector<BulkActivity>(lane.matrix == nullptr ? 0 : lane.sources->size())});
            before = after;
        }
    }
}

void BulkWork::add(std::int64_t first_step_of_job, Range steps, std::int64_t batch) {
    for (LaneWork& work : lanes_) {
        const Stage& stage = *work.lane->stage;
        const std::int64_t per_step = stage.firings_per_step(batch);
        const auto firing_at = [&](double share) {
            return steps.begin * per_step +
                   std::llround(share * static_cast<double>(steps.size() * per_step));
        };
        const Range firings{firing_at(work.share_before), firing_at(work.share_after)};
        for (std::size_t index = 0; index < work.amounts.size(); ++index) {
            const Amount& amount = work.lane->plan[index].amount;
            const std::int64_t each_step =
                amount.of == Amount::Of::windows ? amount.total(0, per_step, stage.window) : 0;
            const auto total = [&](std::int64_t fired) {
                return fired / per_step * each_step +
                       amount.total(fired, fired % per_step, stage.window);
            };
            work.amounts[index] += total(firings.end) - total(firings.begin);
        }
        for (std::size_t block = 0; block < work.blocks.size(); ++block) {
            auto& source = dynamic_cast<AssumedActivity&>(*(*work.lane->sources)[block]);
            source.set_vectors_per_step(batch * work.lane->matrix->vectors_per_sample);
            if (stage.kind == StageKind::forward || stage.kind == StageKind::backward) {
                source.read_in_bulk(stage.kind == StageKind::forward ? ReadDirection::forward
                                                                     : ReadDirection::backward,
                                    firings.size(), work.blocks[block]);
            } else if (stage.kind == StageKind::update) {
                source.update_in_bulk(firings.size(), work.blocks[block]);
            } else if (stage.kind == StageKind::write_weights) {
                source.end_steps_in_bulk(
                    {first_step_of_job + steps.begin, first_step_of_job + steps.end},
                    work.blocks[block]);
            }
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
    return scripts;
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

std::vector<BulkWork::Script> BulkWork::scripts_for(const Step& step, const BulkActivity& bulk,
                                                    std::int64_t firings) const {
    if (step.operation == TileOperation::forward || step.operation == TileOperation::backward) {
        return read_scripts(bulk, reads_fast_array(optimizer_) ? 2 : 1);
    }
    std::vector<Script> scripts;
    if (step.operation == TileOperation::update) {
        scripts = update_scripts(bulk, std::max<std::int64_t>(optimizer_.n_reads_per_transfer, 1));
    } else {
        scripts.emplace_back().repeats = firings;
        scripts.back().updates.transfer_writes.emplace_back();
    }
    add_sums(scripts, bulk);
    return scripts;
}

void BulkWork::issue_to_tile(Sequencer& sequencer, const LaneWork& work, const Step& step,
                             std::int64_t firings) {
    const MappedMatrix& matrix = *work.lane->matrix;
    const Block& block = matrix.blocks[step.block];
    for (Script& each : scripts_for(step, work.blocks[step.block], firings)) {
        Script& script = scripts_.emplace_back(std::move(each));
        script.handed = script.updates;
        Command& command = sequencer.allocate();
        command.envelope.tag = work.tag;
        command.tile_job.fields() = {.operation = step.operation,
                                     .shape = block.shape,
                                     .source = &script,
                                     .precision = matrix.precision.get(),
                                     .counts_macs = block.slice == 0,
                                     .burst = {.count = 1},
                                     .activity = &script.handed,
                                     .repeats = script.repeats};
        sequencer.issue(command, *step.path, *this);
    }
}

void BulkWork::issue(Sequencer& sequencer) {
    for (const LaneWork& work : lanes_) {
        for (std::size_t index = 0; index < work.amounts.size(); ++index) {
            const Step& step = work.lane->plan[index];
            const std::int64_t amount =
                step.amount.of == Amount::Of::transfers
                    ? step.amount.scaled(1) * work.blocks[step.block].writes.count
                    : work.amounts[index];
            if (amount == 0) {
                continue;
            }
            if (step.kind == Step::Kind::tile) {
                issue_to_tile(sequencer, work, step, amount);
                continue;
            }
            // Each stop gets a command of its own, so that the waits do not add up along a path.
            for (const Stop& stop : *step.path) {
                Command& command = sequencer.allocate();
                command.envelope.tag = work.tag;
                command.envelope.bytes = amount;
                command.envelope.is_weights = step.amount.is_weights;
                command.core_job.fields() = {step.ops, amount, step.counted_as, nullptr};
                sequencer.issue(command, stops_.emplace_back(1, stop), *this);
            }
        }
    }
}

}  // namespace crosstile
