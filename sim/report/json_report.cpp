#include "sim/report/json_report.h"
#include "sim/report/curve_json.h"
#include "sim/report/generation_json.h"

namespace crosstile {
namespace {

constexpr int report_format = 1;

template <typename Enum, typename Value>
Json by_name(const PerEnum<Enum, Value>& values, double factor = 1.0) {
    Json json;
    for (const Enum key : every<Enum>()) {
        json[std::string(name_of(key))] = values[key].value() * factor;
    }
    return json;
}

template <typename Value>
Json by_name(const PerComponent<Value>& values, double factor = 1.0) {
    Json json;
    values.for_each([&](std::string_view name, Value value) {
        json[std::string(name)] = value.value() * factor;
    });
    return json;
}

double ratio(double dividend, double divisor) { return divisor > 0 ? dividend / divisor : 0.0; }

void add_phases(Json& json, const PerEnum<Phase, PhaseRecord>& phases) {
    for (const Phase phase : every<Phase>()) {
        const PhaseRecord& record = phases[phase];
        Json& fields = json[std::string(name_of(phase))];
        for (const Count count : every<Count>()) {
            fields[std::string(name_of(count))] = record.counts[count];
        }
        fields["latency_s"] = record.latency.value();
        fields["busy_s"] = record.busy.value();
        fields["stall_s"] = (record.latency - record.busy).value();
        fields["energy_j"] = record.energy.sum().value();
    }
}

void add_if_known(Json& json, const char* name, const std::optional<double>& value) {
    if (value) {
        json[name] = *value;
    }
}

void add_score(Json& json, const Score& score) {
    add_if_known(json, "accuracy", score.accuracy);
    add_if_known(json, "accuracy_std", score.accuracy_std);
    add_if_known(json, "loss", score.loss);
    add_if_known(json, "loss_std", score.loss_std);
    add_if_known(json, "perplexity", score.perplexity);
}

void add_series(Json& json, const RunReport& report, const Config& config) {
    for (const CurvePoint& point : report.curve) {
        json["curve"].push_back({{"epoch", point.epoch},
                                 {"steps", point.steps},
                                 {"learning_rate", point.learning_rate},
                                 {"training_loss", point.training_loss},
                                 {"energy_j", point.energy.value()},
                                 {"latency_s", point.latency.value()}});
        add_score(json["curve"].back(), point.test);
    }
    for (const DriftPoint& point : report.drift) {
        json["drift"].push_back({{"time_s", point.age.value()},
                                 {"compensation_energy_j", point.compensation_energy.value()},
                                 {"compensation_latency_s", point.compensation_latency.value()}});
        add_score(json["drift"].back(), point.test);
    }
    for (const auto& [key, fit] : config.curve_fits) {
        json["device_fit"][key] = curve_json(fit);
    }
}

const char* placement_of(const LayerReport& layer) {
    return layer.has_digital_tiles ? "digital_tiles" : layer.analog ? "analog" : "digital";
}

void add_search(Json& json, const SearchRecord& search) {
    constexpr std::array objectives{"replication", "latency", "throughput", "energy", "edp"};
    json["search"] = {{"objective", objectives.at(static_cast<std::size_t>(search.objective))},
                      {"estimated_mappings", search.estimates},
                      {"simulated_mappings", search.trials}};
    if (search.plain) {
        json["search"]["default_latency_s"] = search.plain->first.value();
        json["search"]["default_energy_j"] = search.plain->second.value();
    }
}

Json layer_json(const LayerReport& layer) {
    Json json{{"name", layer.name},
              {"op", layer.op},
              {"placement", placement_of(layer)},
              {"input_shape", layer.input_shape},
              {"output_shape", layer.output_shape},
              {"weights", layer.weights},
              {"tiles", layer.tiles},
              {"optimizer_tiles", layer.optimizer_tiles},
              {"utilization", layer.utilization},
              {"reuse", layer.reuse},
              {"replicas", layer.replicas},
              {"folded_into", layer.folded_into},
              {"tile_type", layer.tile_type},
              {"tile_kind", layer.tile_kind},
              {"folds", layer.folds},
              {"cores", layer.cores}};
    add_if_known(json, "relative_error", layer.relative_error);
    add_if_known(json, "adc_bound", layer.adc_bound);

    add_phases(json, layer.phases);
    PerComponent<Joules> energy;
    for (const PhaseRecord& record : layer.phases.values) {
        energy += record.energy;
    }
    json["energy_j"] = energy.sum().value();
    json["energy_by_component_j"] = by_name(energy);
    json["energy_by_component_j"].erase("static");
    json["static_energy_j"] = layer.static_energy.value();
    json["pulses_per_device"] = layer.pulses_per_device;
    json["fast_pulses_per_device"] = layer.fast_pulses_per_device;
    return json;
}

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

void add_compilation(Json& json, const RunReport& report, const Hardware& hardware) {
    Json& total = json["total"];
    total["weights_compression_ratio"] = report.weights_compression_ratio;
    total["passes_before_fusing"] = report.passes_before_fusing;
    total["passes_after_fusing"] = report.passes_after_fusing;
    total["digital_operators"] = report.digital_operators;
    Counts counts;
    for (const PhaseRecord& record : report.phases.values) {
        counts += record.counts;
    }
    total["network_macs"] =
        counts[Count::analog_macs] + counts[Count::pulsed_macs] + counts[Count::digital_macs];
    total["hardware_macs"] =
        report.hardware_macs +
        static_cast<double>(counts[Count::digital_macs] - counts[Count::digital_tile_macs]);
    total["cycles"] = by_name(report.occupied, hardware.digital.frequency);
    total["cycles"].erase("dma");
    total["cycles"]["elapsed"] = report.latency.value() * hardware.digital.frequency;
    json["compiler"] =
        Json::array({{{"pass", "fold_constants"}, {"changes", report.folded_nodes}}});
    for (const PassRecord& pass : report.compiler_log) {
        json["compiler"].push_back(
            {{"pass", pass.name}, {"changes", pass.changes}, {"nodes_left", pass.nodes_left}});
    }
    json["passes"] = Json::array();
    for (const std::vector<std::size_t>& layers : report.passes) {
        PhaseRecord sum;
        Json pass{{"name", report.layers[layers[0]].name},
                  {"placement", placement_of(report.layers[layers[0]])}};
        for (const std::size_t layer : layers) {
            pass["layers"].push_back(report.layers[layer].name);
            const PhaseRecord& record = report.layers[layer].phases[Phase::forward];
            sum.counts += record.counts;
            sum.energy += record.energy;
            sum.latency = std::max(sum.latency, record.latency);
        }
        for (const Count count : {Count::matvecs, Count::analog_macs, Count::digital_macs,
                                  Count::digital_ops, Count::buffer_bytes, Count::dram_bytes}) {
            pass[std::string(name_of(count))] = sum.counts[count];
        }
        pass.update({{"latency_s", sum.latency.value()},
                     {"cycles", sum.latency.value() * hardware.digital.frequency},
                     {"energy_j", sum.energy.sum().value()}});
        json["passes"].push_back(pass);
    }
}

void add_wear(Json& total, const RunReport& report, Seconds life) {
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

void add_figures(Json& json, const RunReport& report, const Config& config) {
    if (config.figures.empty()) {
        return;
    }
    for (const auto& [key, provenance] : provenance_of(config, report.options)) {
        if (const auto figure = config.figures.find(key); figure != config.figures.end()) {
            json["figures"][key] = provenance_json(provenance);
            if (figure->second.low != figure->second.high) {
                json["figures"][key]["range_factors"] = {figure->second.low, figure->second.high};
            }
            if (figure->second.interval_low != figure->second.interval_high) {
                json["figures"][key]["interval_factors"] = {figure->second.interval_low,
                                                            figure->second.interval_high};
            }
        }
    }
}

void add_uncertainty(Json& json, const RunReport& report) {
    if (const auto& interval = report.interval) {
        json["total"]["interval"] = {{"energy_low_j", interval->energy[0].value()},
                                     {"energy_high_j", interval->energy[1].value()},
                                     {"area_low_mm2", interval->area[0].value() * 1e6},
                                     {"area_high_mm2", interval->area[1].value() * 1e6}};
    }
    for (std::size_t end = 0; report.uncertainty && end < 2; ++end) {
        const Uncertainty& ranges = *report.uncertainty;
        const std::string name = end == 0 ? "low" : "high";
        json["total"]["energy_" + name + "_j"] = ranges.energy.at(end).value();
        json["total"]["area_" + name + "_mm2"] = ranges.area.at(end).value() * 1e6;
        for (std::size_t layer = 0; layer < report.layers.size(); ++layer) {
            json["layers"][layer]["energy_" + name + "_j"] =
                ranges.layer_energy.at(end)[layer].value();
        }
    }
}

void flatten_into(Json& flat, const std::string& prefix, const Json& json) {
    for (const auto& [key, value] : json.items()) {
        if (value.is_object()) {
            flatten_into(flat, prefix + key + ".", value);
        } else {
            flat[prefix + key] = value;
        }
    }
}

}  // namespace

Json config_json(const Config& config) {
    Json json;
    for (const auto& [key, value] : resolved_keys(config)) {
        json[key] = std::visit([](const auto& held) { return Json(held); }, value);
    }
    return json;
}

Json to_json(const RunReport& report, const Config& config) {
    const RunOptions& options = report.options;
    Json json{{"schema", report_format},
              {"version", CROSSTILE_VERSION},
              {"workload", report.workload},
              {"mode", options.mode == Mode::timing ? "timing" : "functional"},
              {"task", options.task == Task::training ? "training" : "inference"},
              {"batch", options.batch},
              {"steps", options.steps},
              {"seed", options.seed}};
    json["steady_state"] = {{"detected", report.extrapolated_steps > 0},
                            {"simulated_steps", options.steps - report.extrapolated_steps},
                            {"extrapolated_steps", report.extrapolated_steps},
                            {"probed_batches", report.probed_batches}};
    const std::int64_t timed_steps = options.steps - report.untimed_steps;
    json["sampling"] = {
        {"timed_share", static_cast<double>(timed_steps) / static_cast<double>(options.steps)},
        {"untimed_steps", report.untimed_steps},
        {"latency_low_s", (report.latency - report.latency_margin).value()},
        {"latency_high_s", (report.latency + report.latency_margin).value()}};
    json["config"] = config_json(config);
    json["assumptions"] = report.assumptions;
    json["layers"] = Json::array();
    for (const LayerReport& layer : report.layers) {
        json["layers"].push_back(layer_json(layer));
    }
    json["total"] = total_json(report);
    if (report.further_arrays > 0) {
        json["total"]["arrays"] =
            json["total"]["tiles"].get<std::int64_t>() + report.further_arrays;
    }
    add_compilation(json, report, config.hardware);
    add_wear(json["total"], report, Seconds(config.hardware.life));
    add_uncertainty(json, report);
    add_figures(json, report, config);
    add_series(json, report, config);
    if (report.generation) {
        json["total"]["parameters"] = report.parameters;
        add_generation(json, *report.generation, options.batch);
    }
    if (report.search) {
        add_search(json, *report.search);
    }
    return json;
}

Json provenance_json(const Provenance& provenance) {
    Json json{{"value", provenance.value}, {"source", provenance.source}};
    if (!provenance.figure.empty()) {
        json["figure"] = provenance.figure;
    }
    return json;
}

std::string json_text(const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json flattened(const Json& json) {
    Json flat = Json::object();
    flatten_into(flat, "", json);
    return flat;
}

}  // namespace crosstile
