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
    Key& add_number(const std::string& name, Dimension dimension,
                    const std::function<double()>& get, const std::function<void(double)>& set);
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
    /// The key `name`, which chooses among `kinds`. It writes the kind's place into `chosen`.
    template <typename Model, typename Index>
    Key& add_kinds(const std::string& name, KindChoice<Model>& kinds, Index& chosen) {
        return add_choice(name, chosen, kinds.names());
    }
    /// The keys of each kind that `choice` offers, below `prefix`. Each needs its kind to be
    /// chosen.
    template <typename Model, typename... Shared>
    void add_keys_of(const Key& choice, const std::string& prefix, KindChoice<Model>& kinds,
                     Shared&... shared) {
        for (std::size_t index = 0; index < kinds.names().size(); ++index) {
            KeyList list;
            kinds.at(index).add_keys(list, shared...);
            add_keys_of(list, prefix, {&choice, index});
        }
    }
    /// Keys that exist already also have an effect while `choice` is at its entry `index`.
    void add_uses(const Key& choice, std::size_t index, const std::string& prefix,
                  const std::vector<std::string>& names) {
        KeyList list;
        list.use(names);
        add_keys_of(list, prefix, {&choice, index});
    }
    /// aihwkit's keys for what Crosstile does not model, as "name=default name=default".
    void add_unmodelled(const std::string& prefix, const std::string& keys);

    /// Every key added until the next call gets these needs.
    void section(std::vector<Need> needs) { needs_ = std::move(needs); }

    /// By its name in lower case.
    [[nodiscard]] const Key* find(const std::string& name) const;
    [[nodiscard]] const std::deque<Key>& keys() const { return keys_; }

private:
    /// One of the kinds that a key chooses among.
    struct Owner {
        const Key* choice;
        std::size_t index;
    };
    /// A key, or all below a name that ends in a dot, has an effect with that kind.
    struct Claim {
        std::string name;
        std::string section;
        Owner owner;
    };

    void add_keys_of(const KeyList& list, const std::string& prefix, const Owner& owner);
    void settle_claims();
    /// Empty if one of them is always chosen.
    static Need need_of(const std::vector<Owner>& owners);
    Key& add_row(const std::string& name);
    Key& add_indexed(const std::string& name, const std::vector<std::string>& names,
                     const std::function<std::size_t()>& get,
                     const std::function<void(std::size_t)>& set);

    std::deque<Key> keys_;
    std::unordered_map<std::string, Key*> by_name_;
    std::vector<Need> needs_;
    std::vector<Claim> claims_;
    std::unordered_map<std::string, KindKey::Field> kind_fields_;
};

Need needs_training();
/// Hardware-aware training neither reads tiles backward nor updates them.
Need needs_training_on_chip(const Config& config);
Need needs_mode(Mode mode);
Need needs_fast_array(const Config& config);
Need needs_digital_matrix(const Config& config);
/// A need that the config alone decides.
Need needs(std::string text, const std::function<bool()>& holds);

void add_hardware_keys(KeyTable& table, Config& config);
void add_analog_keys(KeyTable& table, Config& config);
void add_device_keys(KeyTable& table, const std::string& prefix, DeviceParameters& device,
                     DeviceSource& source, KindChoice<DeviceModel>& kinds, std::vector<Need> base,
                     const Need& choice_counts);
void add_part_keys(KeyTable& table, Config& config);
void add_run_keys(KeyTable& table, Config& config);
void add_language_keys(KeyTable& table, Config& config);
void add_training_keys(KeyTable& table, Config& config);

}  // namespace crosstile
