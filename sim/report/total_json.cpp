#include "sim/report/total_json.h"

#include "sim/report/json_fields.h"

namespace crosstile {
namespace {

double ratio(double dividend, double divisor) { return divisor > 0 ? dividend / divisor : 0.0; }

Json levers_json(const std::vector<Lever>& levers) {
    Json json = Json::array();
    for (const Lever& lever : levers) {
        json.push_back({{"key", lever.key},
                        {"direction", lever.is_raised ? "raise" : "lower"},
                        {"share", lever.share}});
    }
    return json;
}

std::string keys_that_relieve(ResourceKind kind, Task task) {
    static constexpr PerEnum<ResourceKind, const char*> keys{
        {"adc.count, adc.bits, crossbar.read_time",
         "digital.lanes, digital.frequency, cluster.tiles", "buffer.bandwidth, cluster.tiles",
         "buffer.global_bandwidth, buffer.local_size", "optimizer_memory.bandwidth",
         "noc.bandwidth", "link.bandwidth, chip.tiles", "dma.latency",
         "dram.bandwidth, buffer.global_size"}};
    const bool replicates = kind == ResourceKind::tile && task == Task::inference;
    return keys[kind] + std::string(replicates ? ", mapping.replication" : "");
}

void add_rates(Json& total, const RunReport& report) {
    double macs = 0;
    for (const PhaseRecord& record : report.phases.values) {
        macs += static_cast<double>(record.counts[Count::analog_macs] +
                                    record.counts[Count::digital_macs] +
                                    record.counts[Count::pulsed_macs]);
    }
    const double tera_operations = 2 * macs / 1e12;
    const double seconds = report.latency.value();
    total["samples_per_s"] = ratio(static_cast<double>(report.samples), seconds);
    total["tops"] = ratio(tera_operations, seconds);
    total["tops_per_w"] = ratio(tera_operations, report.energy.sum().value());
    total["tops_per_mm2"] = ratio(ratio(tera_operations, seconds), report.area.sum().value() * 1e6);
    total["mean_power_w"] = ratio(report.energy.sum().value(), seconds);
}

void add_resources(Json& total, const RunReport& report) {
    total["memory"] = Json::object();
    for (const MemoryUse& memory : report.memory) {
        total["memory"][memory.name] = {
            {"capacity_bytes", memory.capacity_bytes},
            {"used_bytes", memory.used_bytes},
            {"read_bytes", memory.read_bytes},
            {"written_bytes", memory.written_bytes},
            {"weight_read_bytes", memory.weight_read_bytes},
            {"weight_written_bytes", memory.weight_written_bytes},
            {"feature_map_read_bytes", memory.read_bytes - memory.weight_read_bytes},
            {"feature_map_written_bytes", memory.written_bytes - memory.weight_written_bytes},
            {"bytes_per_s", ratio(static_cast<double>(memory.read_bytes + memory.written_bytes),
                                  report.latency.value())}};
    }
    total["busiest"] = Json::object();
    for (const ResourceUse& use : report.resources) {
        const Json fields{{"kind", name_of(use.kind)},
                          {"name", use.name},
                          {"layer", use.layer},
                          {"busy_s", use.busy.value()},
                          {"share", ratio(use.busy.value(), report.latency.value())},
                          {"keys", keys_that_relieve(use.kind, report.options.task)}};
        total["busiest"][std::string(name_of(use.kind))] = fields;
        if (!total.contains("bottleneck")) {
            total["bottleneck"] = fields;
        }
    }
}

}  // namespace

Json total_json(const RunReport& report) {
    const auto sum = [&](std::int64_t LayerReport::*field) {
        std::int64_t all = 0;
        for (const LayerReport& layer : report.layers) {
            all += layer.*field;
        }
        return all;
    };
    Json total{{"weights", sum(&LayerReport::weights)},
               {"tiles", sum(&LayerReport::tiles)},
               {"optimizer_tiles", sum(&LayerReport::optimizer_tiles)}};
    add_phases(total, report.phases);
    total["latency_s"] = report.latency.value();
    total["energy_j"] = report.energy.sum().value();
    total["energy_by_component_j"] = by_name(report.energy);
    total["static_energy_j"] = report.energy[Component::leakage].value();
    total["static_by_component_j"] = by_name(report.static_energy);
    for (const char* without_power : {"programming", "static"}) {
        total["static_by_component_j"].erase(without_power);
    }
    total["unowned_static_energy_j"] = report.unowned_energy.value();
    total["area_mm2"] = report.area.sum().value() * 1e6;
    total["area_by_component_mm2"] = by_name(report.area, 1e6);
    for (const char* without_area : {"programming", "dram", "static"}) {
        total["area_by_component_mm2"].erase(without_area);
    }
    add_rates(total, report);
    total["peak_power_w"] = report.peak_power.value();
    total["samples"] = report.samples;
    total["chips"] = report.chips;
    total["clusters"] = report.clusters;
    total["stages"] = report.stages;
    total["chip_tiles"] = report.chip_tiles;
    total["used_tiles"] = report.used_tiles;
    total["transactions"] = report.transactions;
    add_score(total, report.score);
    if (report.programmings) {
        total["programmings"] = *report.programmings;
    }
    add_resources(total, report);
    total["limits"] = levers_json(report.limits);
    total["energy_limits"] = levers_json(report.energy_limits);
    if (report.assumed) {
        total["assumed_share"] = {{"latency", report.assumed->latency},
                                  {"energy", report.assumed->energy}};
    }
    return total;
}

void add_endurance_fields(Json& total, const RunReport& report, Seconds life) {
    for (const Wear& wear : report.wear) {
        const auto samples = static_cast<double>(report.samples);
        const double runs = wear.endurance / wear.pulses_per_device;
        total["endurance"][wear.array] = {
            {"layer", wear.layer},
            {"pulses_per_device", wear.pulses_per_device},
            {"pulses_per_device_and_sample", wear.pulses_per_device / samples},
            {"endurance_pulses", wear.endurance},
            {"lifetime_samples", runs * samples},
            {"lifetime_s", runs * report.latency.value()}};
        total["wears_out"] = total.value("wears_out", false) || runs * report.latency < life;
    }
}

}  // namespace crosstile
