#include "models/tile/tile.h"

#include "models/analog/optimizer_traits.h"

namespace crosstile {

Tile::Tile(const sc_core::sc_module_name& name, const TileSpec& spec,
           const AnalogParameters& parameters, Probe& probe)
    : Unit(name, probe),
      spec_(spec),
      parameters_(parameters),
      resource_(probe.add_resource(ResourceKind::tile, this->name())),
      weights_("weights", spec) {
    if (traits_of(parameters.optimizer.kind).has_fast_array) {
        fast_ = std::make_unique<Array>("fast", spec, CostItem::fast_pulse);
    }
}

std::optional<Ticks> Tile::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                 Ticks arrival) {
    const auto* job = find_extension<TileJob>(payload);
    if (job == nullptr || job->source == nullptr || job->shape.used_rows() > spec_.rows ||
        job->shape.used_columns() > spec_.columns) {
        return std::nullopt;
    }
    const bool reads =
        job->operation == TileOperation::forward || job->operation == TileOperation::backward;
    const bool programs = job->operation == TileOperation::program;
    if (!reads && !programs && job->activity == nullptr) {
        return std::nullopt;
    }
    TileUsage usage;
    Ticks end = arrival;
    if (reads) {
        end = read(*job, arrival, usage);
    } else if (programs) {
        end = weights_.program(arrival, job->shape, usage);
    } else if (job->operation == TileOperation::compensate) {
        const ReadSetup setup{parameters_of(*job).forward, spec_of(*job).forward,
                              job->shape.used_rows(), job->shape.used_columns(), false};
        for (const ReadActivity& activity : job->activity->transfer_reads) {
            end = weights_.read(arrival, setup, activity, usage);
        }
    } else if (job->operation == TileOperation::update) {
        end = update(*job, arrival, usage);
    } else {
        end = write_back(*job, arrival, usage);
    }
    if (job->repeats != 1) {
        for (std::int64_t& count : usage.counts.values) {
            count *= job->repeats;
        }
        for (Joules& energy : usage.energy.values) {
            energy = job->repeats * energy;
        }
        for (ItemUse& use : usage.items.values) {
            use = {static_cast<double>(job->repeats) * use.events,
                   static_cast<double>(job->repeats) * use.rounds};
        }
    }
    const Ticks start = std::min(usage.start, end);
    const Ticks occupied = std::max(end, idle_at_) - std::max(start, idle_at_);
    idle_at_ = std::max(idle_at_, end);
    report(envelope.tag, {arrival, start, end, occupied}, usage);
    envelope.tail = end;
    return end;
}

Ticks Tile::read(const TileJob& job, Ticks arrival, TileUsage& usage) {
    const bool transposed = job.operation == TileOperation::backward;
    const std::int64_t rows = job.shape.used_rows();
    const std::int64_t columns = job.shape.used_columns();
    const ReadSetup setup =
        transposed
            ? ReadSetup{parameters_of(job).backward, spec_of(job).backward, columns, rows, true}
            : ReadSetup{parameters_of(job).forward, spec_of(job).forward, rows, columns, false};
    reads_.clear();
    job.source->read(transposed ? ReadDirection::backward : ReadDirection::forward, job.burst,
                     job.inputs, job.outputs, reads_);
    const bool both = reads_fast_array(parameters_.optimizer);
    Ticks end = arrival;
    for (std::size_t index = 0; index < reads_.size(); index += both ? 2 : 1) {
        end = weights_.read(arrival, setup, reads_[index], usage);
        if (both) {
            end = std::max(end, fast_->read(arrival, setup, reads_[index + 1], usage));
            end = weights_.merge(end, setup.outputs, usage);
        }
    }
    usage.counts[Count::matvecs] += static_cast<std::int64_t>(reads_.size());
    usage.counts[Count::analog_macs] += job.counts_macs ? job.burst.count * job.shape.cells() : 0;
    return end;
}

Ticks Tile::update(const TileJob& job, Ticks arrival, TileUsage& usage) {
    UpdateActivity& activity = *job.activity;
    activity.clear();
    job.source->update(job.burst, job.inputs, job.gradients, job.learning_rate, activity);
    Array& trained = fast_ ? *fast_ : weights_;
    const bool managed =
        parameters_.update.update_management || parameters_.update.update_bl_management;
    Ticks end = arrival;
    std::size_t next_transfer = 0;
    for (std::size_t index = 0; index < activity.updates.size(); ++index) {
        ++usage.counts[Count::rank_one_updates];
        usage.counts[Count::pulsed_macs] += job.shape.rows * job.shape.columns;
        end = std::max(end, trained.update(arrival, activity.updates[index],
                                           job.shape.rows + job.shape.columns, managed, usage));
        while (next_transfer < activity.transfer_after.size() &&
               activity.transfer_after[next_transfer] == index) {
            end = std::max(end, transfer(job, next_transfer++, arrival, usage));
        }
    }
    return end;
}

Ticks Tile::transfer(const TileJob& job, std::size_t index, Ticks arrival, TileUsage& usage) {
    const ReadSetup setup{parameters_of(job).optimizer.transfer_forward, spec_of(job).transfer,
                          job.shape.rows, job.shape.columns, false};
    ++usage.counts[Count::transfer_matvecs];
    const Ticks read = fast_->read(arrival, setup, job.activity->transfer_reads[index], usage);
    const bool filtered = traits_of(parameters_.optimizer.kind).digital_matrices > 0;
    return filtered ? read : write(job, index, read, usage);
}

Ticks Tile::write(const TileJob& job, std::size_t index, Ticks arrival, TileUsage& usage) {
    // One line is selected, and the lines across it carry the values.
    const std::int64_t lines = 1 + (fast_ ? job.shape.columns : job.shape.rows);
    ++usage.counts[Count::transfer_updates];
    return weights_.update(arrival, job.activity->transfer_writes[index], lines, false, usage);
}

Ticks Tile::write_back(const TileJob& job, Ticks arrival, TileUsage& usage) {
    Ticks end = arrival;
    for (std::size_t index = 0; index < job.activity->transfer_writes.size(); ++index) {
        end = write(job, index, arrival, usage);
    }
    return end;
}

void Tile::report(const Tag& tag, const Service& service, const TileUsage& usage) {
    const auto tally = [&](Count what) { return Tally{what, usage.counts[what]}; };
    const auto charge = [&](Component part) { return Charge{part, usage.energy[part]}; };
    probe().emit(
        {resource_,
         tag,
         service,
         {tally(Count::matvecs), tally(Count::retry_matvecs), tally(Count::transfer_matvecs),
          tally(Count::rank_one_updates), tally(Count::transfer_updates), tally(Count::pulses),
          tally(Count::analog_macs), tally(Count::noise_management_ops),
          tally(Count::bound_management_ops), tally(Count::optimizer_ops),
          tally(Count::digital_ops), tally(Count::dac_conversions), tally(Count::adc_conversions),
          tally(Count::pulsed_macs), tally(Count::skipped_matvecs), tally(Count::clipped_outputs)},
         {charge(Component::crossbar), charge(Component::dac), charge(Component::adc),
          charge(Component::management), charge(Component::update), charge(Component::programming)},
         0,
         0,
         false,
         &usage.items});
}

}  // namespace crosstile
