#include "sim/report/explanation.h"

#include <algorithm>

#include "sim/config/machine_spec.h"
#include "sim/config/unit_costs.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

using Sources = std::map<std::string, Provenance>;

struct ItemText {
    std::string events;
    std::string rounds;
    std::string energy_keys;  ///< Each that may lie behind the unit cost; idle ones are left out.
    std::string time_keys;
};

ItemText text_of(CostItem item) {
    const std::string name(name_of(item));
    switch (item) {
        case CostItem::cell_read:
            return {"cells at full load", "passes",
                    "crossbar.cell_energy crossbar.read_voltage crossbar.conductance",
                    "dac.pass_time crossbar.read_time dac.step_time crossbar.read_phases"};
        case CostItem::wire:
            return {"cell lengths", "", "crossbar.wire_energy"};
        case CostItem::dac:
            return {"conversions", "", "dac.conversion_energy dac.energy_per_bit"};
        case CostItem::adc:
            return {"conversions", "rounds",
                    "adc.conversion_energy adc.energy_per_bit adc.energy_per_level_squared",
                    "adc.conversion_time adc.time_per_bit adc.time_per_bit_and_row adc.count"};
        case CostItem::noise_manager:
        case CostItem::bound_manager:
            return {"operations", "cycles", "manager.op_energy", "manager.frequency manager.lanes"};
        case CostItem::pulse_line:
            return {"line slots", "slots", "pulse.line_energy", "pulse.slot_time"};
        case CostItem::weight_pulse:
        case CostItem::fast_pulse:
            return {"pulses", "", "pulse.energy"};
        case CostItem::programming:
            return {"cells", "rows", "programming.cell_energy", "programming.row_time"};
        case CostItem::local_buffer:
            return {"bytes", "bytes", "buffer.byte_energy", "buffer.bandwidth"};
        case CostItem::global_buffer:
            return {"bytes", "bytes", "buffer.global_byte_energy",
                    "buffer.global_bandwidth buffer.bandwidth"};
        case CostItem::noc:
        case CostItem::link:
            return {"byte hops", "byte hops", name + ".byte_energy", name + ".bandwidth"};
        case CostItem::optimizer_memory:
        case CostItem::dram:
            return {"bytes", "bytes", name + ".byte_energy", name + ".bandwidth"};
        default:
            return {"operations", "rounds", "digital." + name + "_energy",
                    "digital." + name + "_cycles digital.frequency digital.lanes"};
    }
}

/// Also notes each key's source in `used`.
Json keys_in_use(const std::string& candidates, const Sources& sources, Json& used) {
    Json keys = Json::array();
    for (const std::string& key : split(candidates, ' ')) {
        const auto found = sources.find(key);
        if (found != sources.end() && found->second.value != "auto") {
            keys.push_back(key);
            used[key] = provenance_json(found->second);
        }
    }
    return keys;
}

Json items_json(const ItemUses& uses, const UnitCosts& costs, const Sources& sources, Json& used) {
    Json items = Json::array();
    for (const CostItem item : every<CostItem>()) {
        const ItemUse& use = uses[item];
        if (use.events == 0 && use.rounds == 0) {
            continue;
        }
        ItemText text = text_of(item);
        if ((item == CostItem::wire || item == CostItem::dac || item == CostItem::adc) &&
            sources.at("crossbar.read_phases").value != "1") {
            text.energy_keys += " crossbar.read_phases";
        }
        items.push_back({{"item", name_of(item)},
                         {"events", use.events},
                         {"events_are", text.events},
                         {"unit_energy_j", costs[item].energy.value()},
                         {"energy_j", use.events * costs[item].energy.value()},
                         {"energy_keys", keys_in_use(text.energy_keys, sources, used)},
                         {"rounds", use.rounds},
                         {"rounds_are", text.rounds},
                         {"unit_time_s", costs[item].time.value()},
                         {"time_s", use.rounds * costs[item].time.value()},
                         {"time_keys", keys_in_use(text.time_keys, sources, used)}});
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
    const Config seen =
        with_converters(config, graph.layers[layer].dac_bits, graph.layers[layer].adc_bits);
    const MachineSpec spec = machine_spec(seen, report.options.task);
    const Sources sources = provenance_of(config, report.options);
    Json json{{"layer", own.name},
              {"op", own.op},
              {"tiles", own.tiles},
              {"folded_into", own.folded_into},
              {"phases", Json::array()}};
    Json used = Json::object();
    for (const Phase phase : every<Phase>()) {
        const PhaseRecord& record = own.phases[phase];
        Json items = items_json(record.items, unit_costs(spec, phase), sources, used);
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
        Json& part = json["phases"].emplace_back(Json{{"phase", name_of(phase)},
                                                      {"energy_j", record.energy.sum().value()},
                                                      {"latency_s", record.latency.value()},
                                                      {"busy_s", record.busy.value()}});
        if (record.counts[Count::adc_conversions] > 0) {
            part["dac_bits"] = read.inp_bits;
            part["adc_bits"] = charged_bits(read.out_res, config.hardware.adc.bits);
        }
        part.update({{"items", items},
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
