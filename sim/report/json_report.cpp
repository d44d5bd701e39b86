#include "sim/report/json_report.h"
#include "sim/report/curve_json.h"
#include "sim/report/generation_json.h"
#include "sim/report/json_fields.h"
#include "sim/report/total_json.h"

namespace crosstile {
namespace {

constexpr int report_format = 1;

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
    add_endurance_fields(json["total"], report, Seconds(config.hardware.life));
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
