#include "models/tile/tile.h"

#include <utility>

#include "models/analog/optimizer_traits.h"
#include "models/kinds/machine_design.h"

namespace crosstile {
namespace {

Phase phase_of(TileOperation operation) {
    switch (operation) {
        case TileOperation::backward:
            return Phase::backward;
        case TileOperation::update:
        case TileOperation::write_back:
        case TileOperation::unload:
            return Phase::update;
        default:
            return Phase::forward;
    }
}

bool is_read(TileOperation operation) {
    return operation == TileOperation::forward || operation == TileOperation::backward;
}

}  // namespace

Tile::Tile(const sc_core::sc_module_name& name, const TileSpec& spec,
           const AnalogParameters& parameters, Probe& probe)
    : Tile(name, design_of({.tile = spec}, parameters), probe) {}

Tile::Tile(const sc_core::sc_module_name& name, std::shared_ptr<const MachineDesign> design,
           Probe& probe)
    : Unit(name, probe),
      design_(std::move(design)),
      resource_(probe.add_resource(ResourceKind::tile, this->name())),
      state_(design_->tile.make_state()),
      kind_(design_->parameters.tile) {}

bool Tile::accepts(const TileJob& job, const TileSpec& spec) {
    return job.source != nullptr && job.shape.used_rows() <= spec.rows &&
           job.shape.used_columns() <= spec.columns &&
           (is_read(job.operation) || job.operation == TileOperation::program ||
            job.operation == TileOperation::unload || job.activity != nullptr);
}

std::shared_ptr<const MachineDesign> Tile::design_for(const Precision& precision) const {
    return precision.design
               ? precision.design
               : std::make_shared<MachineDesign>(MachineSpec{.tile = precision.spec},
                                                 precision.parameters, design_->meters);
}

void Tile::fetch_activity(const TileJob& job) {
    reads_.clear();
    if (is_read(job.operation)) {
        job.source->read(job.operation == TileOperation::backward ? ReadDirection::backward
                                                                  : ReadDirection::forward,
                         job.burst, job.inputs, job.outputs, reads_);
    } else if (job.operation == TileOperation::update) {
        job.activity->clear();
        job.source->update(job.burst, job.inputs, job.gradients, job.learning_rate, *job.activity);
    }
}

void Tile::count_work(const TileJob& job, const AnalogParameters& parameters, Usage& usage) const {
    const auto count_macs = [&](std::int64_t macs, Count if_analog) {
        if (has_digital_tiles(parameters)) {
            usage.count(Count::digital_macs, macs);
            usage.count(Count::digital_tile_macs, macs);
        } else {
            usage.count(if_analog, macs);
        }
    };
    if (is_read(job.operation)) {
        usage.count(Count::matvecs, std::ssize(reads_));
        count_macs(job.counts_macs ? job.burst.count * job.shape.cells() : 0, Count::analog_macs);
    } else if (job.operation == TileOperation::update) {
        const UpdateActivity& activity = *job.activity;
        const std::int64_t updates = std::ssize(activity.updates);
        usage.count(Count::rank_one_updates, updates);
        count_macs(updates * job.shape.rows * job.shape.columns, Count::pulsed_macs);
        usage.count(Count::transfer_matvecs, std::ssize(activity.transfer_reads));
        // Writes that a core filters first come back in a job of their own.
        if (!activity.transfer_writes.empty() &&
            traits_of(parameters.optimizer).digital_matrices == 0) {
            usage.count(Count::transfer_updates, std::ssize(activity.transfer_writes));
        }
    } else if (job.operation == TileOperation::write_back) {
        usage.count(Count::transfer_updates, std::ssize(job.activity->transfer_writes));
    }
}

std::optional<Ticks> Tile::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                 Ticks arrival) {
    const auto* job = find_extension<TileJob>(payload);
    if (job == nullptr) {
        return std::nullopt;
    }
    const auto own = job->precision == nullptr ? nullptr : design_for(*job->precision);
    const MachineDesign& design = own ? *own : *design_;
    if (!accepts(*job, design.spec.tile)) {
        return std::nullopt;
    }
    if (std::exchange(kind_, design.parameters.tile) != design.parameters.tile) {
        state_ = design.tile.make_state();
    }
    fetch_activity(*job);
    Usage& usage = fresh_usage();
    count_work(*job, design.parameters, usage);
    const auto [start, end] = design.tile.serve({*job, arrival, reads_}, *state_, usage);
    if (start < arrival || end < start) {
        throw std::logic_error(
            std::string(name()) +
            ": its kind starts a job before it arrives, or ends it before it starts");
    }
    if (job->repeats != 1) {
        usage.multiply(job->repeats);
    }
    const Ticks occupied = std::max(end, idle_at_) - std::max(start, idle_at_);
    idle_at_ = std::max(idle_at_, end);
    probe().book({resource_,
                  envelope.tag,
                  {arrival, start, end, occupied},
                  usage,
                  design.meters,
                  phase_of(job->operation)});
    envelope.tail = end;
    return end;
}

}  // namespace crosstile
