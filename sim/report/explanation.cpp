#include "sim/report/explanation.h"

#include <algorithm>

#include "sim/cost/machine_costs.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

using Sources = std::map<std::string, Provenance>;

/// Also notes each key's source in `used`.
Json keys_in_use(const std::string& candidates, const Sources& sources, Json& used) {
    Json keys = Json::array();
    for (const std::string& key : split(candidates, ' ')) {
        const auto found = sources.find(key);
        if (found != sources.end() && found->second.value != "auto" &&
            !(key == "crossbar.read_phases" && found->second.value == "1")) {
            keys.push_back(key);
            used[key] = provenance_json(found->second);
        }
    }
    return keys;
}

Json items_json(const MeterSums& sums, const Meters& meters, Phase phase, const Sources& sources,
                Json& used) {
    Json items = Json::array();
    for (std::size_t row = 0; row < sums.size(); ++row) {
        const ItemUse& use = sums[row];
        if (use.events == 0 && use.rounds == 0) {
            continue;
        }
        const auto meter = static_cast<Meter>(row);
        const MeterSpec& spec = meters.rows()[row].spec;
        const Price& price = meters.price(meter, phase);
        items.push_back({{"item", spec.name},
                         {"events", use.events},
                         {"events_are", spec.events},
                         {"unit_energy_j", price.energy.value()},
                         {"energy_j", meters.energy_of(Usage::Reading{meter, use}, phase).value()},
                         {"energy_keys", keys_in_use(spec.energy_keys, sources, used)},
                         {"rounds", use.rounds},
                         {"rounds_are", spec.rounds},
                         {"unit_time_s", price.time.value()},
                         {"time_s", use.rounds * price.time.value()},
                         {"time_keys", keys_in_use(spec.time_keys, sources, used)}});
    }
    return items;
}

Json waits_json(LayerId layer, Phase phase, const Graph& graph,
                std::vector<std::pair<Wait, Seconds>> waits) {
    std::stable_sort(waits.begin(), waits.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    Json json = Json::array();
    for (const auto& [wait, time] : waits) {
        if (wait.layer == layer && wait.phase == phase && time > Seconds()) {
            json.push_back({{"for", std::array{"input", "room", "barrier"}.at(
                                        static_cast<std::size_t>(wait.cause))},
                            {"layer", graph.layers[wait.other_layer].name},
                            {"phase", name_of(wait.other_phase)},
                            {"time_s", time.value()}});
        }
    }
    return json;
}

}  // namespace

LayerId layer_named(const Graph& graph, const std::string& name) {
    std::vector<std::string> names;
    for (LayerId id = 0; id < graph.layers.size(); ++id) {
        if (graph.layers[id].name == name) {
            return id;
        }
        names.push_back(graph.layers[id].name);
    }
    throw InputError({"--explain"}, in_quotes(graph.name) + " has no layer " + in_quotes(name) +
                                        suggestion(name, names));
}

Json explanation_of(LayerId layer, const Graph& graph, const Config& config,
                    const RunReport& report, const std::vector<std::pair<Wait, Seconds>>& waits) {
    if (!report.is_itemised) {
        throw InputError({"--explain"}, "the checkpoint does not hold the events that it needs");
    }
    const LayerReport& own = report.layers[layer];
    const Config& of_type = config.of_type(own.grade.type);
    const Config seen = with_converters(of_type, own.grade.dac_bits, own.grade.adc_bits);
    const MachineCosts costs(graph, config, report.options.task);
    const Sources sources = provenance_of(of_type, report.options);
    Json json{{"layer", own.name},
              {"op", own.op},
              {"tiles", own.tiles},
              {"folded_into", own.folded_into},
              {"phases", Json::array()}};
    Json used = Json::object();
    for (const Phase phase : every<Phase>()) {
        const PhaseRecord& record = own.phases[phase];
        Json items =
            items_json(record.meters, costs.design_of(own.grade).meters, phase, sources, used);
        if (items.empty()) {
            continue;
        }
        Json queued = Json::object();
        for (const ResourceKind kind : every<ResourceKind>()) {
            if (record.queued[kind] > Seconds()) {
                queued[std::string(name_of(kind))] = record.queued[kind].value();
            }
        }
        const ReadParameters& read = phase == Phase::forward ? seen.analog.forward
                                     : phase == Phase::backward
                                         ? seen.analog.backward
                                         : seen.analog.optimizer.transfer_forward;
        Json& entry = json["phases"].emplace_back(Json{{"phase", name_of(phase)},
                                                       {"energy_j", record.energy.sum().value()},
                                                       {"latency_s", record.latency.value()},
                                                       {"busy_s", record.busy.value()}});
        if (record.counts[Count::adc_conversions] > 0) {
            entry["dac_bits"] = read.inp_bits;
            entry["adc_bits"] = charged_bits(read.out_res, of_type.hardware.adc.bits);
        }
        entry.update({{"items", items},
                      {"queued_s", queued},
                      {"waits", waits_json(layer, phase, graph, waits)}});
    }
    keys_in_use("technology.node technology.supply", sources, used);
    json["keys"] = used;
    return json;
}

Json explanation_rows(const Json& explanations) {
    Json rows = Json::array();
    for (const Json& explanation : explanations) {
        for (const Json& phase : explanation["phases"]) {
            for (const Json& item : phase["items"]) {
                Json& row = rows.emplace_back(
                    Json{{"layer", explanation["layer"]}, {"phase", phase["phase"]}});
                row.update(item);
                for (const char* keys : {"energy_keys", "time_keys"}) {
                    row[keys] = joined(item[keys].get<std::vector<std::string>>(), " ");
                }
            }
        }
    }
    return rows;
}

}  // namespace crosstile
