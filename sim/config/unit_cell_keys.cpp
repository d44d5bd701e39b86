#include "sim/config/unit_cell_keys.h"

#include <fmt/format.h>

#include <numeric>

#include "models/analog/unit_cells.h"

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
        .doc("How devices share a weight; see [devices.md](devices.md#unit-cells).");
    table.section({vector});
    table.add(prefix + "devices", cell.devices).range(1, 64).doc("How many hold each weight.");
    table
        .add_choice(prefix + "update_policy", cell.update_policy,
                    {"all", "single_fixed", "single_sequential", "single_random"})
        .doc("Which of them an update pulses.");
    table.section({vector, values});
    table.add(prefix + "first_update_idx", cell.first_update_idx)
        .range(0, 63)
        .needing(needs("the policy single_fixed or single_sequential",
                       [&] {
                           return cell.update_policy == UpdatePolicy::single_fixed ||
                                  cell.update_policy == UpdatePolicy::single_sequential;
                       }))
        .doc("The fixed device, or the one after which the sequence starts.");
    table.add(prefix + "gamma_vec", cell.gamma_vec)
        .range(-1e9, 1e9)
        .doc("Each device's factor in the weight; 0 takes their mean.");
    table.section({one_sided, needs_training()});
    table.add(prefix + "refresh_every", cell.refresh_every)
        .range(0, 1e12)
        .doc(
            "Batches, or updates, between refreshes; with mixed precision, transfers. 0 is never.");
    table.section({one_sided, needs_training(), refreshed});
    table.add(prefix + "units_in_mbatch", cell.units_in_mbatch)
        .needing(needs("an optimizer that pulses each gradient",
                       [&] { return !traits_of(config.analog.optimizer).accumulates_digitally; }))
        .doc("Whether `refresh_every` counts batches.");
    table.section({one_sided, needs_training(), refreshed, values});
    table.add(prefix + "refresh_upper_thres", cell.refresh_upper_thres)
        .range(0, 10)
        .doc("A pair is reset if its larger device reads above this share of `w_max`.");
    table.add(prefix + "refresh_lower_thres", cell.refresh_lower_thres)
        .range(0, 10)
        .doc("Its smaller device must also read above this share.");
    table.add("device.reset", device.reset).range(-1e9, 1e9).doc("Where a reset leaves a device.");
    table.add("device.reset_dtod", device.reset_dtod)
        .doc("Its standard deviation between devices.");
    table.add("device.reset_std", device.reset_std).doc("Its standard deviation between resets.");
    table.section({one_sided, needs_training(), refreshed, needs_mode(Mode::timing)});
    table.add("assume.refresh_train_length", config.assume.refresh_train_length)
        .range(0, 1e6)
        .doc("Slots in which a refresh resets and restores one input's line.");
    table.add("assume.refresh_pulse_density", config.assume.refresh_pulse_density)
        .range(0, 1e6)
        .doc("Pulses per used cell and refresh.");
}

void settle_unit_cells(Config& config) {
    AnalogParameters& analog = config.analog;
    const UnitCellParameters& cell = analog.unit_cell;
    const auto refuse_if = [&](bool is_refused, const std::string& key, const std::string& why) {
        if (is_refused) {
            throw InputError(config.origin_of(key), key + ": " + why);
        }
    };
    constexpr double highest_lower_bound = -1e-9;
    const std::string only_pairs = "expected a negative bound; 0 is for one-sided unit cells";
    if (cell.kind == UnitCellKind::one_sided) {
        analog.device.w_min = std::min(analog.device.w_min, highest_lower_bound);
    }
    refuse_if(analog.device.w_min > highest_lower_bound, "device.w_min", only_pairs);
    if (cell.kind == UnitCellKind::single) {
        refuse_if(analog.optimizer.fast_device.w_min > highest_lower_bound,
                  "optimizer.fast_device.w_min", only_pairs);
        return;
    }
    refuse_if(!model_of(analog.device).has_steps(), "device.unit_cell.kind",
              "cells of several devices need a device.kind that takes pulses");
    refuse_if(traits_of(analog.optimizer).has_fast_array, "device.unit_cell.kind",
              "cells of several devices are not modelled beside a fast array; use the optimizer "
              "sgd or mixed_precision");
    if (cell.kind == UnitCellKind::vector) {
        const std::vector<double> factors = device_factors(cell);
        refuse_if(std::ssize(factors) != cell.devices, "device.unit_cell.gamma_vec",
                  fmt::format("expected a factor for each of the {} devices, got {}", cell.devices,
                              factors.size()));
        refuse_if(cell.first_update_idx >= cell.devices, "device.unit_cell.first_update_idx",
                  fmt::format("expected one of the devices 0 to {}", cell.devices - 1));
        const double gain = cell.update_policy == UpdatePolicy::single_fixed
                                ? factors[static_cast<std::size_t>(cell.first_update_idx)]
                                : std::accumulate(factors.begin(), factors.end(), 0.0);
        refuse_if(gain < 1e-9, "device.unit_cell.gamma_vec",
                  "the factors of the devices that are pulsed must add up to more than 0");
    }
}

}  // namespace crosstile
