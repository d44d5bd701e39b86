#include "sim/network/import/fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {

const Yaml* Fields::find(const std::string& key) {
    asked_.insert(lower_case(key));
    return is_null(key) ? nullptr : map_.find(key);
}

bool Fields::is_null(const std::string& key) const {
    const Yaml* value = map_.find(key);
    return value != nullptr && value->kind == Yaml::Kind::null;
}

std::int64_t Fields::count(const std::string& key, std::optional<std::int64_t> absent,
                           std::int64_t lowest) {
    const Yaml* value = find(key);
    if (value == nullptr && absent) {
        return *absent;
    }
    const auto parsed = value == nullptr ? std::nullopt : parse_integer(value->text);
    if (!parsed || *parsed < lowest || *parsed > limits::dimension) {
        fail(key, fmt::format("expected a whole number from {} to {}, got {}", lowest,
                              limits::dimension, value == nullptr ? "nothing" : value->describe()));
    }
    return *parsed;
}

double Fields::number(const std::string& key, std::optional<double> absent, double lowest,
                      double highest) {
    const Yaml* value = find(key);
    if (value == nullptr && absent) {
        return *absent;
    }
    const auto parsed = value == nullptr ? std::nullopt : parse_number(value->text);
    if (!parsed || *parsed < lowest || *parsed > highest) {
        fail(key, fmt::format("expected a number from {} to {}, got {}", lowest, highest,
                              value == nullptr ? "nothing" : value->describe()));
    }
    return *parsed;
}

bool Fields::flag(const std::string& key, bool absent) {
    const Yaml* value = find(key);
    if (value == nullptr) {
        return absent;
    }
    const auto parsed = parse_flag(value->text);
    if (!parsed) {
        fail(key, "expected true or false, got " + value->describe());
    }
    return *parsed;
}

std::size_t Fields::choice(const std::string& key, const std::string& absent,
                           const std::vector<std::string>& names) {
    const Yaml* value = find(key);
    const auto found =
        std::ranges::find(names, value == nullptr ? absent : lower_case(value->text));
    if (found == names.end()) {
        fail(key, value == nullptr ? fmt::format("expected one of {}, got nothing", joined(names))
                                   : fmt::format("{} is not modelled; expected one of {}",
                                                 value->describe(), joined(names)));
    }
    return static_cast<std::size_t>(found - names.begin());
}

std::vector<Yaml::Entry> Fields::unread() const {
    std::vector<Yaml::Entry> left;
    std::ranges::copy_if(map_.entries, std::back_inserter(left), [&](const Yaml::Entry& entry) {
        return entry.value->kind != Yaml::Kind::null && !asked_.contains(lower_case(entry.key));
    });
    return left;
}

Origin Fields::origin_of(const std::string& key) const {
    const auto entry = std::ranges::find(map_.entries, key, &Yaml::Entry::key);
    return entry == map_.entries.end() ? map_.origin : entry->origin;
}

void Fields::fail(const std::string& key, const std::string& message) const {
    throw InputError(origin_of(key), fmt::format("{}{}: {}", prefix_, printable(key), message));
}

}  // namespace crosstile
