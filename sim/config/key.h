#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "sim/config/config.h"
#include "sim/io/quantity_text.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace crosstile {

/// A condition without which a key has no effect.
struct Need {
    std::string text;  ///< Such as "training".
    std::function<bool(const RunOptions&)> is_met;
};

/// One row of the key table. It drives parsing, the range check, the manual and the JSON report.
struct Key {
    std::string name;
    std::string description;
    std::string source;  ///< Of a cost figure: a citation, or `assumption`.
    Dimension dimension = Dimension::none;
    double lowest = 0.0;
    double highest = 1e9;
    std::vector<std::string> choices;
    std::vector<Need> needs;
    bool is_modelled = true;  ///< If not, it is accepted only at its default.

    std::function<bool(const Key&, const Yaml&)> assign;  ///< False if the value is not valid.
    std::function<KeyValue()> value;
    std::function<std::string(const Key&)> describe_values;

    static constexpr const char* assumption = "assumption";

    Key& range(double low, double high);
    Key& doc(std::string text);
    Key& needing(const Need& need);
    Key& defaults_to(const std::string& text);
    Key& cited(const std::string& text, std::string citation);
    Key& assumed(const std::string& text) { return cited(text, assumption); }

    /// Such as "a time from 1 ps to 1 s".
    [[nodiscard]] std::string expected() const { return describe_values(*this); }
    /// The value as a user would write it.
    [[nodiscard]] std::string text() const;
    /// Throws an InputError that names the key as the user spelt it.
    void set(const Yaml& given, const Origin& origin, const std::string& spelling) const;
};

/// The keys of one Config, bound to its fields. Making the table writes their defaults.
class KeyTable {
public:
    explicit KeyTable(Config& config);

    Key& add(const std::string& name, bool& field);
    Key& add(const std::string& name, std::int64_t& field);
    Key& add(const std::string& name, double& field, Dimension dimension = Dimension::none);
    /// `auto` leaves these two empty.
    Key& add(const std::string& name, std::optional<std::int64_t>& field);
    Key& add(const std::string& name, std::optional<double>& field, Dimension dimension);
    Key& add(const std::string& name, std::vector<double>& field,
             Dimension dimension = Dimension::none);
    Key& add_file(const std::string& name, std::string& field);
    Key& add_choice(const std::string& name, std::string& field,
                    const std::vector<std::string>& names);
    /// `names` are in the order of the enumeration.
    template <typename Enum>
    Key& add_choice(const std::string& name, Enum& field, const std::vector<std::string>& names) {
        return add_indexed(
            name, names, [&field] { return static_cast<std::size_t>(field); },
            [&field](std::size_t index) { field = static_cast<Enum>(index); });
    }
    /// aihwkit's keys for what Crosstile does not model, as "name=default name=default".
    void add_unmodelled(const std::string& prefix, const std::string& keys);

    /// Every key added until the next call gets these needs.
    void section(std::vector<Need> needs) { needs_ = std::move(needs); }

    /// By its name in lower case.
    [[nodiscard]] const Key* find(const std::string& name) const;
    [[nodiscard]] const std::deque<Key>& keys() const { return keys_; }

private:
    Key& add_row(const std::string& name);
    Key& add_indexed(const std::string& name, const std::vector<std::string>& names,
                     const std::function<std::size_t()>& get,
                     const std::function<void(std::size_t)>& set);

    std::deque<Key> keys_;
    std::unordered_map<std::string, const Key*> by_name_;
    std::vector<Need> needs_;
};

/// A table that shows `config`'s values, bound to a copy of it.
class ResolvedKeys {
public:
    explicit ResolvedKeys(const Config& config) : table_(copy_) { copy_ = config; }
    [[nodiscard]] const KeyTable& table() const { return table_; }

private:
    Config copy_;
    KeyTable table_;
};

Need needs_training();
Need needs_mode(Mode mode);
/// A need that the config alone decides.
Need needs(std::string text, const std::function<bool()>& holds);

void add_hardware_keys(KeyTable& table, Config& config);
void add_analog_keys(KeyTable& table, Config& config);
void add_device_keys(KeyTable& table, const std::string& prefix, DeviceParameters& device,
                     DeviceSource& source, const std::vector<Need>& base);
void add_part_keys(KeyTable& table, Config& config);
void add_run_keys(KeyTable& table, Config& config);

}  // namespace crosstile
