#pragma once

#include "sim/report/json_report.h"

// Groups of fields that a layer, a point of a curve and the total share.

namespace crosstile {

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

inline void add_phases(Json& json, const PerEnum<Phase, PhaseRecord>& phases) {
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

inline void add_if_known(Json& json, const char* name, const std::optional<double>& value) {
    if (value) {
        json[name] = *value;
    }
}

inline void add_score(Json& json, const Score& score) {
    add_if_known(json, "accuracy", score.accuracy);
    add_if_known(json, "accuracy_std", score.accuracy_std);
    add_if_known(json, "loss", score.loss);
    add_if_known(json, "loss_std", score.loss_std);
    add_if_known(json, "perplexity", score.perplexity);
}

}  // namespace crosstile
