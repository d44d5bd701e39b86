#pragma once

#include <optional>
#include <set>

#include "sim/io/yaml.h"

namespace crosstile {

/// The fields of a map in a Hugging Face config. One that is null counts as absent. It remembers
/// what was asked for.
class Fields {
public:
    /// `prefix` stands before a field's name in messages.
    explicit Fields(const Yaml& map, std::string prefix = "")
        : map_(map), prefix_(std::move(prefix)) {}

    const Yaml* find(const std::string& key);
    [[nodiscard]] bool is_null(const std::string& key) const;
    /// No default means required.
    std::int64_t count(const std::string& key, std::optional<std::int64_t> absent,
                       std::int64_t lowest = 1);
    double number(const std::string& key, std::optional<double> absent, double lowest,
                  double highest);
    bool flag(const std::string& key, bool absent);
    /// The index of the name given.
    std::size_t choice(const std::string& key, const std::string& absent,
                       const std::vector<std::string>& names);

    /// Those that are not null, and that nobody has asked for.
    [[nodiscard]] std::vector<Yaml::Entry> unread() const;
    /// Of the field, or else of the map.
    [[nodiscard]] Origin origin_of(const std::string& key) const;
    [[noreturn]] void fail(const std::string& key, const std::string& message) const;

private:
    const Yaml& map_;
    std::string prefix_;
    std::set<std::string> asked_;
};

}  // namespace crosstile
