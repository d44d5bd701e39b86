#include "sim/config/cost_keys.h"

namespace crosstile {
namespace {

void add_tile_leakage_keys(KeyTable& table, Hardware& keys) {
    const auto add_own = [&](const std::string& name, std::optional<double>& field,
                             const std::string& what) -> Key& {
        return table.add(name, field, Dimension::power)
            .range(0, 1e3)
            .doc("Static power of " + what + "; `auto` is its area times `tile.leakage_per_mm2`.");
    };
    add_cost(table, "tile.leakage_per_mm2", keys.leakage.per_square_millimetre, Dimension::power)
        .doc("Static power of each mm² of a tile's converters, managers and pulse generators.");
    add_own("dac.leakage", keys.leakage.dac, "one line's driver");
    add_own("adc.leakage", keys.leakage.adc, "one ADC");
    add_own("manager.lane_leakage", keys.leakage.manager_lane, "one lane of a manager");
    add_own("pulse.line_leakage", keys.leakage.pulse_line, "one pulse generator")
        .needing(needs_training());
    add_cost(table, "crossbar.cell_leakage", keys.leakage.cell, Dimension::power)
        .doc(
            "Static power of one cell, if it is volatile. Cells that hold weights are never "
            "gated.");
}

}  // namespace

void add_power_keys(KeyTable& table, Config& config) {
    PowerKeys& keys = config.hardware.power;
    table.section({});
    add_tile_leakage_keys(table, config.hardware);
    table.add_choice("power.gating", keys.gating, {"none", "clock", "power"})
        .needing(needs("power.clock_ratio above 0, for clock gating to differ from none",
                       [&] { return keys.gating != Gating::clock || keys.clock_ratio > 0; }))
        .doc(
            "Whether an idle unit has its clock stopped or its supply cut; see "
            "[power.md](power.md).");
    table.add("power.clock_ratio", keys.clock_ratio)
        .range(0, 1e3)
        .doc(
            "Power that a running clock adds to a tile, core or router. Unit: multiple of its "
            "leakage.");
    add_time(table, "power.window", keys.window, 1e-9)
        .defaults_to("1 us")
        .doc("Peak power is the highest mean over a window of this length.");
    table.section({needs("power.gating: power", [&] { return keys.gating == Gating::power; })});
    add_time(table, "power.idle_threshold", keys.idle_threshold)
        .defaults_to("1 us")
        .doc("A unit that is idle for longer than this falls asleep.");
    add_time(table, "power.wake_time", keys.wake_time)
        .assumed("10 ns")
        .doc("Time that a sleeping unit takes to wake before it serves a request.");
    add_time(table, "power.break_even_time", keys.break_even_time)
        .cited("100 ns", "Tschanz, ISSCC 2003: sleep pays after 100 cycles, taken at 1 GHz")
        .doc("Waking a unit costs as much energy as its sleep saves in this time.");
    table.add("power.off_share", keys.off_share)
        .range(0, 1)
        .cited("0.05", "Tschanz, ISSCC 2003, a sleep transistor at 100 nm")
        .doc("Power that a unit still draws with its supply cut. Unit: share of its leakage.");
    table.add("power.retention_share", keys.retention_share)
        .range(0, 1)
        .assumed("0.16")
        .doc(
            "Power that a sleeping memory draws to keep its data; at least `power.off_share`. "
            "Unit: share of its leakage.");
    table.add("power.awake_size", keys.awake_size, Dimension::size)
        .range(0, 1e15)
        .assumed("512 KiB")
        .doc(
            "Capacity of the banks that a buffer keeps awake while it is on. Its other data stays "
            "in retention.");
    table.section({});
}

}  // namespace crosstile
