#include "sim/config/unit_cell_keys.h"

#include <fmt/format.h>

#include <numeric>

#include "models/analog/unit_cells.h"
#include "sim/config/refusal.h"

namespace crosstile {

void add_unit_cell_keys(KeyTable& table, Config& config) {
    UnitCellParameters& cell = config.analog.unit_cell;
    DeviceParameters& device = config.analog.device;
    const std::string prefix = "device.unit_cell.";
    const Need values = needs_mode(Mode::functional);
    const Need vector =
        needs(prefix + "kind vector", [&] { return cell.kind == UnitCellKind::vector; });
    const Need one_sided =
        needs(prefix + "kind one_sided", [&] { return cell.kind == UnitCellKind::one_sided; });
    const Need refreshed = needs(prefix + "refresh_every", [&] { return cell.refresh_every > 0; });

    table.section({});
    table.add_choice(prefix + "kind", cell.kind, {"single", "vector", "one_sided"})
        .doc("How several devices share one weight; see [devices.md](devices.md#unit-cells).");
    table.section({vector});
    table.add(prefix + "devices", cell.devices)
        .range(1, 64)
        .doc("Number of devices in a vector cell. Unit: devices.");
    table
        .add_choice(prefix + "update_policy", cell.update_policy,
                    {"all", "single_fixed", "single_sequential", "single_random"})
        .doc("Which devices of a vector cell an update pulses.");
    table.section({vector, values});
    table.add(prefix + "first_update_idx", cell.first_update_idx)
        .range(0, 63)
        .needing(needs("the policy single_fixed or single_sequential",
                       [&] {
                           return cell.update_policy == UpdatePolicy::single_fixed ||
                                  cell.update_policy == UpdatePolicy::single_sequential;
                       }))
        .doc(
            "The device that `single_fixed` pulses, or after which `single_sequential` starts. "
            "Unit: index from 0.");
    table.add(prefix + "gamma_vec", cell.gamma_vec)
        .range(-1e9, 1e9)
        .doc(
            "The factor of each device in the cell's weight; a lone 0 takes their mean. Unit: "
            "factor.");
    table.section({one_sided, needs_training()});
    table.add(prefix + "refresh_every", cell.refresh_every)
        .range(0, 1e12)
        .doc(
            "Interval between the refreshes of one-sided cells; 0 is never. Unit: batches or "
            "updates; with mixed precision, transfers.");
    table.section({one_sided, needs_training(), refreshed});
    table.add(prefix + "units_in_mbatch", cell.units_in_mbatch)
        .needing(needs("an optimizer that pulses each gradient",
                       [&] { return !traits_of(config.analog.optimizer).accumulates_digitally; }))
        .doc("Whether `refresh_every` counts batches, and not updates.");
    table.section({one_sided, needs_training(), refreshed, values});
    table.add(prefix + "refresh_upper_thres", cell.refresh_upper_thres)
        .range(0, 10)
        .doc(
            "A refresh resets a pair only if its larger device reads above this. Unit: share of "
            "`w_max`.");
    table.add(prefix + "refresh_lower_thres", cell.refresh_lower_thres)
        .range(0, 10)
        .doc(
            "A refresh resets a pair only if its smaller device reads above this. Unit: share of "
            "`w_max`.");
    table.add("device.reset", device.reset)
        .range(-1e9, 1e9)
        .doc("Mean value at which a reset leaves a device. Unit: weight.");
    table.add("device.reset_dtod", device.reset_dtod)
        .doc("Standard deviation of the value after a reset, from device to device. Unit: weight.");
    table.add("device.reset_std", device.reset_std)
        .doc("Standard deviation of the value after a reset, from reset to reset. Unit: weight.");
    table.section({one_sided, needs_training(), refreshed, needs_mode(Mode::timing)});
    table.add("assume.refresh_train_length", config.assume.refresh_train_length)
        .range(0, 1e6)
        .doc(
            "Mean length of the pulse train with which a refresh resets and restores one input's "
            "line. Unit: slots.");
    table.add("assume.refresh_pulse_density", config.assume.refresh_pulse_density)
        .range(0, 1e6)
        .doc("Mean number of pulses that a refresh gives each used cell. Unit: pulses.");
}

void settle_unit_cells(Config& config) {
    AnalogParameters& analog = config.analog;
    const UnitCellParameters& cell = analog.unit_cell;
    constexpr double highest_lower_bound = -1e-9;
    const std::string only_pairs = "expected a negative bound; 0 is for one-sided unit cells";
    if (cell.kind == UnitCellKind::one_sided) {
        analog.device.w_min = std::min(analog.device.w_min, highest_lower_bound);
    }
    refuse_key_if(analog.device.w_min > highest_lower_bound, config, "device.w_min", only_pairs);
    if (cell.kind == UnitCellKind::single) {
        refuse_key_if(analog.optimizer.fast_device.w_min > highest_lower_bound, config,
                      "optimizer.fast_device.w_min", only_pairs);
        return;
    }
    refuse_key_if(!model_of(analog.device).has_steps(), config, "device.unit_cell.kind",
                  "cells of several devices need a device.kind that takes pulses");
    refuse_key_if(
        traits_of(analog.optimizer).has_fast_array, config, "device.unit_cell.kind",
        "cells of several devices are not modelled beside a fast array; use the optimizer "
        "sgd or mixed_precision");
    if (cell.kind == UnitCellKind::vector) {
        const std::vector<double> factors = device_factors(cell);
        refuse_key_if(std::ssize(factors) != cell.devices, config, "device.unit_cell.gamma_vec",
                      fmt::format("expected a factor for each of the {} devices, got {}",
                                  cell.devices, factors.size()));
        refuse_key_if(cell.first_update_idx >= cell.devices, config,
                      "device.unit_cell.first_update_idx",
                      fmt::format("expected one of the devices 0 to {}", cell.devices - 1));
        const double gain = cell.update_policy == UpdatePolicy::single_fixed
                                ? factors[static_cast<std::size_t>(cell.first_update_idx)]
                                : std::accumulate(factors.begin(), factors.end(), 0.0);
        refuse_key_if(gain < 1e-9, config, "device.unit_cell.gamma_vec",
                      "the factors of the devices that are pulsed must add up to more than 0");
    }
}

}  // namespace crosstile
