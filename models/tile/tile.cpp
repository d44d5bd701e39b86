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

void Tile::count_macs(std::int64_t macs, Count if_analog, const AnalogParameters& parameters) {
    if (has_digital_tiles(parameters)) {
        usage_.count(Count::digital_macs, macs);
        usage_.count(Count::digital_tile_macs, macs);
    } else {
        usage_.count(if_analog, macs);
    }
}

void Tile::fetch_activity(const TileJob& job, const AnalogParameters& parameters) {
    reads_.clear();
    if (is_read(job.operation)) {
        job.source->read(job.operation == TileOperation::backward ? ReadDirection::backward
                                                                  : ReadDirection::forward,
                         job.burst, job.inputs, job.outputs, reads_);
        usage_.count(Count::matvecs, std::ssize(reads_));
        count_macs(job.counts_macs ? job.burst.count * job.shape.cells() : 0, Count::analog_macs,
                   parameters);
    } else if (job.operation == TileOperation::update) {
        UpdateActivity& activity = *job.activity;
        activity.clear();
        job.source->update(job.burst, job.inputs, job.gradients, job.learning_rate, activity);
        const std::int64_t updates = std::ssize(activity.updates);
        usage_.count(Count::rank_one_updates, updates);
        count_macs(updates * job.shape.rows * job.shape.columns, Count::pulsed_macs, parameters);
        usage_.count(Count::transfer_matvecs, std::ssize(activity.transfer_reads));
        // Writes that a core filters first come back in a job of their own.
        if (!activity.transfer_writes.empty() &&
            traits_of(parameters.optimizer).digital_matrices == 0) {
            usage_.count(Count::transfer_updates, std::ssize(activity.transfer_writes));
        }
    } else if (job.operation == TileOperation::write_back) {
        usage_.count(Count::transfer_updates, std::ssize(job.activity->transfer_writes));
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
    usage_.clear();
    fetch_activity(*job, design.parameters);
    const auto [start, end] = design.tile.serve({*job, arrival, reads_}, *state_, usage_);
    if (start < arrival || end < start) {
        throw std::logic_error(
            std::string(name()) +
            ": its kind starts a job before it arrives, or ends it before it starts");
    }
    if (job->repeats != 1) {
        usage_.multiply(job->repeats);
    }
    const Ticks occupied = std::max(end, idle_at_) - std::max(start, idle_at_);
    idle_at_ = std::max(idle_at_, end);
    probe().book({resource_,
                  envelope.tag,
                  {arrival, start, end, occupied},
                  usage_,
                  design.meters,
                  phase_of(job->operation)});
    envelope.tail = end;
    return end;
}

}  // namespace crosstile
