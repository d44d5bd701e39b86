#include "sim/values/identity.h"

#include <fmt/format.h>

#include "sim/io/text.h"

namespace crosstile {

Json identity_of(const Target& target, const std::string& format, int version) {
    Json json{{"format", format},
              {"version", version},
              {"workload", printable(target.graph.name)},
              {"matrices", Json::array()}};
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        json["matrices"].push_back(fmt::format(
            "{}: {} x {} x {}, {}", printable(target.graph.parameters[matrix.parameter].name),
            matrix.shape.groups, matrix.shape.rows, matrix.shape.columns,
            matrix.is_on_tiles() ? "analog" : "digital"));
    }
    json["config"] = config_json(target.config);
    return json;
}

void check_identity(const Json& stored, const Json& own, const std::string& file) {
    if (!stored.is_object() || stored.value("format", Json()) != own["format"]) {
        throw InputError({file}, "expected a " + own["format"].get<std::string>() +
                                     ", but this is another kind of file, or is damaged");
    }
    if (stored.at("version") > own["version"]) {
        throw InputError({file},
                         fmt::format("its format version is {}, and this build reads up to {}",
                                     stored["version"].dump(), own["version"].dump()));
    }
    const Json& was = stored.at("matrices");
    const Json& is = own["matrices"];
    for (std::size_t index = 0; index < std::max(was.size(), is.size()); ++index) {
        const auto entry = [&](const Json& list) {
            return index < list.size() ? list.at(index).dump() : "nothing";
        };
        if (entry(was) != entry(is)) {
            throw InputError(
                {file},
                fmt::format(
                    "it was made for the workload {}, not {}: it has {} where this one has {}",
                    stored.at("workload").dump(), own["workload"].dump(), entry(was), entry(is)));
        }
    }
}

bool starts_with_any(const std::string& key, const std::string& prefixes) {
    const auto list = split(prefixes, ' ');
    return std::any_of(list.begin(), list.end(),
                       [&](const std::string& prefix) { return key.starts_with(prefix); });
}

std::vector<KeyChange> changed_keys(const Json& stored, const Json& own) {
    std::vector<KeyChange> changes;
    const Json& before = stored.at("config");
    for (const auto& [key, value] : own["config"].items()) {
        if (before.contains(key) && before[key] != value) {
            changes.push_back(
                {key, fmt::format("{} was {} and is {}", key, before[key].dump(), value.dump())});
        }
    }
    return changes;
}

}  // namespace crosstile
