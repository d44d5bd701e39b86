#include "sim/config/key.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile {
namespace {

std::string number_text(double value, Dimension dimension) {
    return dimension == Dimension::none ? fmt::format("{:.6g}", value)
                                        : format_quantity(value, dimension, 6);
}

std::string number_range(const Key& key) {
    return fmt::format("{} from {} to {}", describe(key.dimension),
                       number_text(key.lowest, key.dimension),
                       number_text(key.highest, key.dimension));
}

std::string integer_range(const Key& key) {
    return fmt::format("a whole number from {:.0f} to {:.0f}", key.lowest, key.highest);
}

std::optional<double> number_in_range(const Key& key, const Yaml& given) {
    const auto value = parse_quantity(given.text, key.dimension);
    if (!value || (*value >= key.lowest && *value <= key.highest)) {
        return value;
    }
    // A limit is stated to six digits, which may lie just beyond it.
    const double limit = std::clamp(*value, key.lowest, key.highest);
    return value == parse_quantity(number_text(limit, key.dimension), key.dimension)
               ? std::optional(limit)
               : std::nullopt;
}

std::optional<std::int64_t> integer_in_range(const Key& key, const Yaml& given) {
    const auto value = parse_integer(given.text);
    const auto number = static_cast<double>(value.value_or(0));
    return number >= key.lowest && number <= key.highest ? value : std::nullopt;
}

bool is_auto(const Yaml& given) { return lower_case(trimmed(given.text)) == "auto"; }

template <typename Field, typename Value>
bool store(Field& field, const std::optional<Value>& value) {
    if (value) {
        field = *value;
    }
    return value.has_value();
}

bool same_setting(const std::string& a, const std::string& b) {
    if (const auto flag = parse_flag(b); flag && !parse_number(b)) {
        return parse_flag(a) == flag;
    }
    return parse_number(b) ? parse_number(a) == parse_number(b) : bare_name(a) == bare_name(b);
}

}  // namespace

Need needs_training() {
    return {"training", [](const RunOptions& run) { return run.task == Task::training; }};
}

Need needs_mode(Mode mode) {
    return {mode == Mode::timing ? "timing mode" : "functional mode",
            [mode](const RunOptions& run) { return run.mode == mode; }};
}

Need needs_fast_array(const Config& config) {
    return needs("an optimizer with a fast array",
                 [&] { return traits_of(config.analog.optimizer).has_fast_array; });
}

Need needs_digital_matrix(const Config& config) {
    return needs("an optimizer with a digital matrix",
                 [&] { return traits_of(config.analog.optimizer).digital_matrices > 0; });
}

Need needs(std::string text, const std::function<bool()>& holds) {
    return {std::move(text), [holds](const RunOptions& /*run*/) { return holds(); }};
}

Key& Key::range(double low, double high) {
    lowest = low;
    highest = high;
    return *this;
}

Key& Key::doc(std::string text) {
    description = std::move(text);
    return *this;
}

Key& Key::needing(const Need& need) {
    needs.push_back(need);
    return *this;
}

Key& Key::defaults_to(const std::string& text) {
    set({Yaml::Kind::scalar, {}, text}, {"the key table"}, name);
    return *this;
}

Key& Key::cited(const std::string& text, std::string citation) {
    source = std::move(citation);
    return defaults_to(text);
}

std::string Key::text() const {
    const KeyValue held = value();
    if (const auto* flag = std::get_if<bool>(&held)) {
        return *flag ? "true" : "false";
    }
    if (const auto* whole = std::get_if<std::int64_t>(&held)) {
        return std::to_string(*whole);
    }
    if (const auto* number = std::get_if<double>(&held)) {
        return number_text(*number, dimension);
    }
    if (const auto* list = std::get_if<std::vector<double>>(&held)) {
        return fmt::format("[{}]", fmt::join(*list, ", "));
    }
    return std::get<std::string>(held);
}

void Key::set(const Yaml& given, const Origin& origin, const std::string& spelling) const {
    if (!assign(*this, given)) {
        throw InputError(origin, fmt::format("{}: expected {}, got {}{}", spelling, expected(),
                                             given.describe(), suggestion(given.text, choices)));
    }
}

KeyTable::KeyTable(Config& config) {
    add_hardware_keys(*this, config);
    add_part_keys(*this, config);
    add_run_keys(*this, config);
    add_language_keys(*this, config);
    add_analog_keys(*this, config);
    add_training_keys(*this, config);
    settle_claims();
}

Key& KeyTable::add_row(const std::string& name) {
    Key& key = keys_.emplace_back(Key{.name = name, .needs = needs_});
    if (!by_name_.emplace(lower_case(name), &key).second) {
        throw std::invalid_argument("a kind declares the key " + name + ", which is taken");
    }
    return key;
}

const Key* KeyTable::find(const std::string& name) const {
    const auto known = by_name_.find(name);
    return known == by_name_.end() ? nullptr : known->second;
}

Key& KeyTable::add(const std::string& name, bool& field) {
    Key& key = add_row(name);
    key.assign = [&field](const Key&, const Yaml& given) {
        return store(field, parse_flag(given.text));
    };
    key.value = [&field] { return KeyValue(field); };
    key.describe_values = [](const Key&) { return "true or false"; };
    return key;
}

Key& KeyTable::add(const std::string& name, std::int64_t& field) {
    Key& key = add_row(name);
    key.assign = [&field](const Key& row, const Yaml& given) {
        return store(field, integer_in_range(row, given));
    };
    key.value = [&field] { return KeyValue(field); };
    key.describe_values = integer_range;
    return key;
}

Key& KeyTable::add(const std::string& name, double& field, Dimension dimension) {
    return add_number(
        name, dimension, [&field] { return field; }, [&field](double value) { field = value; });
}

Key& KeyTable::add_number(const std::string& name, Dimension dimension,
                          const std::function<double()>& get,
                          const std::function<void(double)>& set) {
    Key& key = add_row(name);
    key.dimension = dimension;
    key.assign = [set](const Key& row, const Yaml& given) {
        const auto value = number_in_range(row, given);
        if (value) {
            set(*value);
        }
        return value.has_value();
    };
    key.value = [get] { return KeyValue(get()); };
    key.describe_values = number_range;
    return key;
}

Key& KeyTable::add(const std::string& name, std::optional<std::int64_t>& field) {
    Key& key = add_row(name);
    key.assign = [&field](const Key& row, const Yaml& given) {
        field.reset();
        return is_auto(given) || store(field, integer_in_range(row, given));
    };
    key.value = [&field] { return field ? KeyValue(*field) : KeyValue(std::string("auto")); };
    key.describe_values = [](const Key& row) { return integer_range(row) + ", or auto"; };
    return key;
}

Key& KeyTable::add(const std::string& name, std::optional<double>& field, Dimension dimension) {
    Key& key = add_row(name);
    key.dimension = dimension;
    key.assign = [&field](const Key& row, const Yaml& given) {
        field.reset();
        return is_auto(given) || store(field, number_in_range(row, given));
    };
    key.value = [&field] { return field ? KeyValue(*field) : KeyValue(std::string("auto")); };
    key.describe_values = [](const Key& row) { return number_range(row) + ", or auto"; };
    return key;
}

Key& KeyTable::add(const std::string& name, std::vector<double>& field, Dimension dimension) {
    Key& key = add_row(name);
    key.dimension = dimension;
    key.assign = [&field](const Key& row, const Yaml& given) {
        field.clear();
        std::vector<Yaml> items;
        for (const std::string& part : given.kind == Yaml::Kind::scalar
                                           ? split(given.text, ',')
                                           : std::vector<std::string>()) {
            items.push_back({Yaml::Kind::scalar, {}, part});
        }
        for (const Yaml::Pointer& item : given.items) {
            items.push_back(*item);
        }
        for (const Yaml& item : items) {
            const auto value = number_in_range(row, item);
            if (!value) {
                return false;
            }
            field.push_back(*value);
        }
        return !field.empty();
    };
    key.value = [&field] { return KeyValue(field); };
    key.describe_values = [](const Key& row) { return "a list, each entry " + number_range(row); };
    return key;
}

Key& KeyTable::add_file(const std::string& name, std::string& field) {
    Key& key = add_row(name);
    key.assign = [&field](const Key&, const Yaml& given) {
        field = given.text;
        for (const Yaml::Pointer& item : given.items) {
            field.append(field.empty() ? "" : ",").append(item->text);
        }
        return !field.empty();
    };
    key.value = [&field] { return KeyValue(field); };
    key.describe_values = [](const Key&) { return "a file's name, a list of them, or none"; };
    return key;
}

Key& KeyTable::add_choice(const std::string& name, std::string& field,
                          const std::vector<std::string>& names) {
    return add_indexed(
        name, names,
        [&field, names] {
            return static_cast<std::size_t>(std::find(names.begin(), names.end(), field) -
                                            names.begin());
        },
        [&field, names](std::size_t index) { field = names[index]; });
}

Key& KeyTable::add_indexed(const std::string& name, const std::vector<std::string>& names,
                           const std::function<std::size_t()>& get,
                           const std::function<void(std::size_t)>& set) {
    Key& key = add_row(name);
    key.choices = names;
    key.assign = [set](const Key& row, const Yaml& given) {
        for (std::size_t index = 0; index < row.choices.size(); ++index) {
            if (bare_name(row.choices[index]) == bare_name(given.text)) {
                set(index);
                return true;
            }
        }
        return false;
    };
    key.value = [&key, get] { return KeyValue(key.choices.at(get())); };
    key.describe_values = [](const Key& row) { return "one of " + joined(row.choices); };
    return key;
}

void KeyTable::add_unmodelled(const std::string& prefix, const std::string& keys) {
    for (const std::string& pair : split(keys, ' ')) {
        const auto parts = split(pair, '=');
        const std::string& only = parts[1];
        Key& key = add_row(prefix + parts[0]);
        key.is_modelled = false;
        key.assign = [only](const Key&, const Yaml& given) {
            return same_setting(given.text, only);
        };
        key.value = [only] { return KeyValue(only); };
        key.describe_values = [only](const Key&) {
            return only +
                   " (this aihwkit setting is not modelled, so only its default is accepted)";
        };
    }
}

}  // namespace crosstile
