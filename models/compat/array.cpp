#include "models/compat/array.h"

namespace crosstile {
namespace {

/// One of `parts` shares that add up to `total`.
std::int64_t even_share(std::int64_t total, std::int64_t index, std::int64_t parts) {
    return total == 0 ? 0 : (total + index) / parts;
}

}  // namespace

Array::Array(const sc_core::sc_module_name& name, const TileSpec& spec, CostItem pulses)
    : sc_module(name),
      noise_manager_("noise_manager", spec.manager),
      dacs_("dacs"),
      crossbar_("crossbar", spec),
      adcs_("adcs", spec.adc_count),
      bound_manager_("bound_manager", spec.manager),
      pulse_generators_("pulse_generators", spec, pulses) {}

Ticks Array::read(Ticks arrival, const ReadSetup& setup, const ReadActivity& activity,
                  TileUsage& usage) {
    const NoiseManagement management =
        setup.parameters.is_perfect ? NoiseManagement::none : setup.parameters.noise_management;
    Ticks time = switch_to(setup.transposed ? Use::transposed : Use::forward, arrival);
    time = noise_manager_.scale_inputs(time, management, setup.inputs, usage);
    for (std::int32_t index = 0; index < activity.attempts; ++index) {
        if (index > 0) {
            ++usage.counts[Count::retry_matvecs];
            time = bound_manager_.rescale_for_retry(time, setup.inputs, usage);
        }
        time = attempt(time, setup, even_share(activity.check_cycles, index, activity.attempts),
                       usage);
    }
    if (management != NoiseManagement::none) {
        time = bound_manager_.scale_outputs(time, setup.outputs, usage);
    }
    usage.counts[Count::skipped_matvecs] += activity.attempts == 0 ? 1 : 0;
    usage.counts[Count::clipped_outputs] += activity.clipped;
    usage.energy[Component::crossbar] += activity.load * setup.costs.cell_energy;
    usage.items[CostItem::cell_read].events += activity.load;
    return finish(time);
}

Ticks Array::attempt(Ticks arrival, const ReadSetup& setup, std::int64_t check_cycles,
                     TileUsage& usage) {
    const bool checked =
        !setup.parameters.is_perfect && setup.parameters.bound_management != BoundManagement::none;
    Ticks time = arrival;
    for (std::int64_t pass = 0; pass < setup.costs.passes; ++pass) {
        DacBank::drive(setup.costs, setup.inputs, usage);
        time = crossbar_.integrate(arrival, setup.costs, setup.inputs, setup.transposed,
                                   adcs_.free_at(), usage);
        time = adcs_.convert(time, setup.costs, setup.outputs, usage);
        crossbar_.hold_for_conversion(time);
        if (checked) {
            time = bound_manager_.check(time, setup.outputs, usage,
                                        even_share(check_cycles, pass, setup.costs.passes));
        }
        if (pass > 0) {
            time = bound_manager_.shift_and_add(time, setup.outputs, usage);
        }
    }
    return time;
}

Ticks Array::update(Ticks arrival, const PulseActivity& train, std::int64_t lines, bool managed,
                    TileUsage& usage) {
    Ticks time = switch_to(Use::update, arrival);
    if (managed) {
        time = noise_manager_.scale_update(time, lines, usage);
    }
    return finish(pulse_generators_.fire(time, train, lines, usage));
}

Ticks Array::program(Ticks arrival, const BlockShape& shape, TileUsage& usage) {
    return finish(pulse_generators_.program(switch_to(Use::update, arrival), shape, usage));
}

Ticks Array::merge(Ticks arrival, std::int64_t outputs, TileUsage& usage) {
    return finish(bound_manager_.shift_and_add(arrival, outputs, usage));
}

Ticks Array::switch_to(Use use, Ticks arrival) {
    if (use != use_) {
        use_ = use;
        in_use_since_ = empty_at_;
    }
    return std::max(arrival, in_use_since_);
}

Ticks Array::finish(Ticks time) {
    empty_at_ = std::max(empty_at_, time);
    return empty_at_;
}

}  // namespace crosstile
