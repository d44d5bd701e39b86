#include <fmt/core.h>

#include <algorithm>

#include "sim/config/settings.h"
#include "sim/io/text.h"
#include "sim/run/summary.h"

// Which keys would shorten a run, and which would save its energy.

namespace crosstile {
namespace {

/// Gathers shares under the first of some keys that is a number and has an effect in this run.
class Levers {
public:
    Levers(const Config& config, const RunOptions& options)
        : in_effect_(provenance_of(config, options)) {
        for (const auto& [key, value] : resolved_keys(config)) {
            const auto* whole = std::get_if<std::int64_t>(&value);
            const auto* number = std::get_if<double>(&value);
            // Half of fewer than four bits would be refused.
            if (whole != nullptr ? *whole >= (key.ends_with(".bits") ? 4 : 1)
                                 : number != nullptr && *number > 0) {
                numbers_.insert(key);
            }
        }
        // The built-in law takes over from the default chip's ADC once this is given.
        if (config.figures.contains("adc.conversion_time") &&
            is_of_default_chip(config.origin_of("adc.part"))) {
            in_effect_.try_emplace("adc.time_per_bit_and_row");
        }
    }

    /// A key that is to be raised has a plus in front.
    void add(const std::string& candidates, double share) {
        for (const std::string& candidate : split(candidates, ' ')) {
            const std::string key = candidate.substr(candidate.starts_with('+') ? 1 : 0);
            if (share > 0 && numbers_.contains(key) && in_effect_.contains(key)) {
                Lever& lever =
                    levers_.try_emplace(key, Lever{key, candidate.starts_with('+')}).first->second;
                lever.share += share;
                return;
            }
        }
    }

    /// Largest first.
    std::vector<Lever> take() {
        std::vector<Lever> all;
        for (const auto& named : std::exchange(levers_, {})) {
            all.push_back(named.second);
        }
        std::ranges::stable_sort(all, std::greater<>(), &Lever::share);
        return all;
    }

private:
    std::map<std::string, Provenance> in_effect_;
    std::set<std::string> numbers_;
    std::map<std::string, Lever> levers_;
};

constexpr PerEnum<Delay, const char*> keys_of_delays{
    {"+adc.count",
     "adc.conversion_time adc.time_per_bit_and_row adc.time_per_bit adc.bits",
     "dac.pass_time crossbar.read_time dac.step_time dac.bits",
     "+manager.frequency",
     "pulse.slot_time",
     "programming.row_time",
     "",
     "+digital.lanes",
     "+digital.frequency",
     "+buffer.bandwidth",
     "buffer.latency",
     "+buffer.global_bandwidth +buffer.bandwidth",
     "buffer.global_latency",
     "+optimizer_memory.bandwidth",
     "optimizer_memory.latency",
     "+noc.bandwidth",
     "noc.latency",
     "+link.bandwidth",
     "link.latency",
     "+dram.bandwidth",
     "dram.latency",
     "dma.latency",
     "power.wake_time"}};

/// Where a law prices a meter, the key that the law follows most.
std::string energy_keys_of(const MeterSpec& meter) {
    static const std::map<std::string, std::string> of_laws{
        {"adc", "adc.conversion_energy adc.bits"},
        {"dac", "dac.conversion_energy dac.bits"},
        {"cell_read", "crossbar.cell_energy crossbar.read_voltage"}};
    const auto own = of_laws.find(meter.name);
    return own == of_laws.end() ? meter.energy_keys : own->second;
}

std::string leakage_keys_of(std::string_view component) {
    static const std::map<std::string_view, std::string> keys{
        {"crossbar", "crossbar.cell_leakage tile.leakage"},
        {"dac", "dac.leakage tile.leakage_per_mm2"},
        {"adc", "adc.leakage tile.leakage_per_mm2"},
        {"management", "manager.lane_leakage tile.leakage_per_mm2"},
        {"update", "pulse.line_leakage tile.leakage_per_mm2"},
        {"digital", "digital.lane_leakage"},
        {"systolic", "systolic.weight_leakage"},
        {"digital_imc", "digital_imc.weight_leakage"},
        {"buffer", "buffer.leakage_per_mib"},
        {"optimizer_memory", "optimizer_memory.leakage_per_mib buffer.leakage_per_mib"},
        {"noc", "noc.router_leakage"},
        {"link", "link.static_power"},
        {"dram", "dram.static_power"}};
    const auto own = keys.find(component);
    return own == keys.end() ? "" : own->second;
}

/// Calls visit(record, row of its meters, energy, time) for every meter that a layer has used.
template <typename Visit>
void for_each_meter(const Target& target, const RunReport& report, Visit visit) {
    for (LayerId id = 0; id < report.layers.size(); ++id) {
        const Meters& meters = target.meters_of(id);
        for (const Phase phase : every<Phase>()) {
            const PhaseRecord& record = report.layers[id].phases[phase];
            for (std::size_t row = 0; row < record.meters.size(); ++row) {
                if (const Usage::Reading reading{static_cast<Meter>(row), record.meters[row]};
                    reading.use.events > 0 || reading.use.rounds > 0) {
                    visit(record, row, meters.energy_of(reading, phase),
                          reading.use.rounds * meters.price(reading.meter, phase).time);
                }
            }
        }
    }
}

double share_of_retries(const Counts& counts) {
    const auto retries = static_cast<double>(counts[Count::retry_matvecs]);
    const auto reads = static_cast<double>(
        counts[Count::matvecs] + counts[Count::transfer_matvecs] - counts[Count::skipped_matvecs]);
    return retries > 0 ? retries / (retries + reads) : 0.0;
}

}  // namespace

void add_advice(const Target& target, const Account& account, RunReport& report) {
    const std::vector<Meters::Row>& rows = target.costs.all_meters().rows();
    std::vector<Joules> energies(rows.size());
    std::vector<Seconds> times(rows.size());
    for_each_meter(
        target, report,
        [&](const PhaseRecord& /*record*/, std::size_t row, Joules energy, Seconds time) {
            energies[row] += energy;
            times[row] += time;
        });
    Levers levers(target.config, report.options);
    const auto first_outside = times.begin() + static_cast<std::ptrdiff_t>(ItemUses::size);
    const auto slowest_outside = std::max_element(first_outside, times.end());
    // Wider digits shorten the crossbar and the ADCs alike, so neither is left to take over.
    const AnalogParameters& analog = target.config.analog;
    const bool can_widen_digits = analog.encoding == InputEncoding::bit_stream &&
                                  2 * analog.stream_bits <= analog.forward.inp_bits;
    for (const Delay delay : every<Delay>()) {
        std::string keys =
            can_widen_digits && delay <= Delay::pass ? "+dac.stream_bits" : keys_of_delays[delay];
        if (delay == Delay::other_meters && slowest_outside != times.end()) {
            keys = rows[static_cast<std::size_t>(slowest_outside - times.begin())].spec.time_keys;
            if (keys.ends_with("frequency") && keys.find(' ') == std::string::npos) {
                keys = fmt::format("+{}", keys);
            }
        }
        levers.add(keys, account.critical[delay] / account.critical.sum());
    }
    report.limits = levers.take();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        levers.add(energy_keys_of(rows[row].spec), energies[row] / report.energy.sum());
    }
    report.static_energy.for_each([&](std::string_view component, Joules energy) {
        const Joules apart = component == "buffer" ? report.global_buffer_leakage : Joules();
        levers.add(leakage_keys_of(component), (energy - apart) / report.energy.sum());
    });
    levers.add("buffer.global_leakage_per_mib buffer.leakage_per_mib",
               report.global_buffer_leakage / report.energy.sum());
    report.energy_limits = levers.take();
}

void add_assumed_shares(const Target& target, const Account& account, RunReport& report) {
    Joules assumed;
    for_each_meter(
        target, report,
        [&](const PhaseRecord& record, std::size_t row, Joules energy, Seconds /*time*/) {
            using enum CostItem;
            const auto is_among = [row](std::initializer_list<CostItem> items) {
                return std::ranges::any_of(
                    items, [row](CostItem item) { return static_cast<std::size_t>(item) == row; });
            };
            assumed +=
                (is_among({cell_read, pulse_line, weight_pulse, fast_pulse}) ? 1.0
                 : is_among({wire, dac, adc, bound_manager}) ? share_of_retries(record.counts)
                                                             : 0.0) *
                energy;
        });
    Counts counts;
    for (const PhaseRecord& record : report.phases.values) {
        counts += record.counts;
    }
    const Delays& path = account.critical;
    const double reading = path[Delay::adc_rounds] + path[Delay::adc_conversion] +
                           path[Delay::pass] + path[Delay::managers];
    if (assumed == Joules() || path.sum() == 0) {
        return;
    }
    const double of_latency =
        (path[Delay::pulses] + share_of_retries(counts) * reading) / path.sum();
    assumed += of_latency * report.energy[Component::leakage];
    report.assumed = {.latency = of_latency, .energy = assumed / report.energy.sum()};
    report.assumptions.push_back(
        fmt::format("About {:.1f}% of the latency and {:.1f}% of the energy rest on these rates of "
                    "retries, load and pulses; "
                    "a functional run counts them from values.",
                    100 * report.assumed->latency, 100 * report.assumed->energy));
}

}  // namespace crosstile
