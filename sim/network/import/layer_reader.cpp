#include "sim/network/import/layer_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

std::string main_spelling(const std::string& key) { return split(key, '|')[0]; }

}  // namespace

LayerReader::LayerReader(GraphBuilder& graph, const LayerEntry& entry, std::vector<TensorId> inputs,
                         std::filesystem::path folder, const ParametersByKey* shared)
    : builder(graph),
      entry_(entry),
      inputs_(std::move(inputs)),
      folder_(std::move(folder)),
      shared_(shared) {}

void LayerReader::fail(const Origin& origin, const std::string& message) const {
    throw InputError(origin, fmt::format("layer {}: {}", in_quotes(entry_.name), message));
}

const std::vector<TensorId>& LayerReader::inputs(std::size_t least, std::size_t most) const {
    if (inputs_.size() < least || inputs_.size() > most) {
        fail(entry_.origin, fmt::format("inputs: {} takes {} {}, got {}", entry_.type,
                                        inputs_.size() < least ? "at least" : "at most",
                                        inputs_.size() < least ? least : most, inputs_.size()));
    }
    return inputs_;
}

const Yaml* LayerReader::find(const std::string& key) {
    const Yaml* found = nullptr;
    for (const std::string& spelling : split(key, '|')) {
        asked_.push_back(spelling);
        for (const Yaml::Entry& field : entry_.fields) {
            if (field.key == spelling && std::exchange(found, field.value.get()) != nullptr) {
                fail(field.origin,
                     fmt::format("{} is given twice, once as {}", main_spelling(key), spelling));
            }
        }
    }
    return found;
}

const Yaml* LayerReader::require(const std::string& key, bool is_optional) {
    const Yaml* value = find(key);
    if (value != nullptr || is_optional) {
        return value;
    }
    for (const Yaml::Entry& field : entry_.fields) {
        const std::string hint = suggestion(field.key, split(key, '|'));
        if (!hint.empty() && std::count(asked_.begin(), asked_.end(), field.key) == 0 &&
            !field.key.starts_with("in_")) {
            fail(field.origin, "unknown key " + in_quotes(field.key) + hint);
        }
    }
    fail(entry_.origin, fmt::format("{} needs the key {}", entry_.type, main_spelling(key)));
}

std::int64_t LayerReader::integer(const std::string& key, std::int64_t lowest,
                                  std::optional<std::int64_t> absent) {
    return integers(key, 1, lowest, absent ? std::optional(Shape{*absent}) : std::nullopt)[0];
}

Shape LayerReader::integers(const std::string& key, std::size_t count, std::int64_t lowest,
                            const std::optional<Shape>& absent) {
    const Yaml* value = require(key, absent.has_value());
    if (value == nullptr) {
        return absent.value_or(Shape());
    }
    const auto checked = [&](const Yaml& item) {
        const std::int64_t number = parse_integer(item.text).value_or(lowest - 1);
        if (number < lowest || number > limits::dimension) {
            fail(value->origin,
                 fmt::format("{}: expected a whole number from {} to {}, got {}",
                             main_spelling(key), lowest, limits::dimension, item.describe()));
        }
        return number;
    };
    Shape numbers;
    if (value->kind != Yaml::Kind::list) {
        numbers.assign(std::max<std::size_t>(count, 1), checked(*value));
    }
    for (const Yaml::Pointer& item : value->items) {
        numbers.push_back(checked(*item));
    }
    if (numbers.empty() || (count > 0 && numbers.size() != count)) {
        fail(value->origin, fmt::format("{}: expected {} numbers, got {}", main_spelling(key),
                                        std::max<std::size_t>(count, 1), numbers.size()));
    }
    return numbers;
}

double LayerReader::number(const std::string& key, double lowest, double highest,
                           std::optional<double> absent) {
    const Yaml* value = require(key, absent.has_value());
    if (value == nullptr) {
        return absent.value_or(0.0);
    }
    const auto parsed = parse_number(value->text);
    if (!parsed || *parsed < lowest || *parsed > highest) {
        fail(value->origin, fmt::format("{}: expected a number from {} to {}, got {}",
                                        main_spelling(key), lowest, highest, value->describe()));
    }
    return *parsed;
}

bool LayerReader::flag(const std::string& key, bool absent) {
    const Yaml* value = find(key);
    const auto parsed = value == nullptr ? absent : parse_flag(value->text);
    if (!parsed) {
        fail(value->origin, fmt::format("{}: expected true or false, got {}", main_spelling(key),
                                        value->describe()));
    }
    return *parsed;
}

std::size_t LayerReader::choice(const std::string& key, const std::vector<std::string>& names) {
    const Yaml* value = find(key);
    const auto found = value == nullptr
                           ? names.begin()
                           : std::find(names.begin(), names.end(), lower_case(value->text));
    if (found == names.end()) {
        fail(value->origin,
             fmt::format("{}: expected one of {}, got {}{}", main_spelling(key), joined(names),
                         value->describe(), suggestion(value->text, names)));
    }
    return static_cast<std::size_t>(found - names.begin());
}

void LayerReader::check_if_given(const std::string& key, std::int64_t inferred) {
    if (const std::int64_t given = integer(key, 1, inferred); given != inferred) {
        fail(entry_.origin, fmt::format("{} is {}, but the input {} has {}", main_spelling(key),
                                        given, shape_text(input_shape()), inferred));
    }
}

bool LayerReader::has_parameter(const std::string& key, bool absent) {
    const Yaml* value = find(key);
    return value == nullptr ? absent : parse_flag(value->text).value_or(true);
}

ParameterId LayerReader::parameter(const std::string& key, const Shape& shape,
                                   Initialiser initialiser, bool is_trainable) {
    const Yaml* value = find(key);
    const bool has_file = value != nullptr && parse_flag(value->text) != true;
    if (shared_ != nullptr && shared_->contains(key) && !has_file) {
        const Shape& held = builder.graph().parameters[shared_->at(key)].shape;
        if (held != shape) {
            fail(entry_.origin,
                 fmt::format("shares: needs a {} of {}, but {} has {}", key, shape_text(shape),
                             in_quotes(entry_.shares), shape_text(held)));
        }
        return parameters[key] = shared_->at(key);
    }
    Parameter parameter{entry_.name + "." + key, shape, is_trainable, initialiser};
    if (has_file) {
        const std::filesystem::path file = folder_ / value->text;
        std::error_code error;
        if (value->kind != Yaml::Kind::scalar || !std::filesystem::is_regular_file(file, error)) {
            fail(value->origin, fmt::format("{}: expected a .npy file, but cannot find {}", key,
                                            value->describe()));
        }
        if (const Shape held = read_npy_shape(file); held != shape) {
            fail(value->origin,
                 fmt::format("{}: expected the shape {}, but {} has {}", key, shape_text(shape),
                             value->describe(), shape_text(held)));
        }
        parameter.load = [file] { return read_npy(file).values; };
    }
    return parameters[key] = builder.add_parameter(std::move(parameter));
}

LayerAdder LayerReader::split_into_layers() {
    LayerAdder adder = layers_like(builder, builder.layer());
    builder.graph().layers.pop_back();
    return adder;
}

void LayerReader::refuse_unread_keys() const {
    std::vector<std::string> known = asked_;
    known.insert(known.end(), {"name", "type", "inputs", "repeat", "shares"});
    for (const Yaml::Entry& field : entry_.fields) {
        if (std::count(asked_.begin(), asked_.end(), field.key) == 0) {
            fail(field.origin, fmt::format("unknown key {} for {}{}", in_quotes(field.key),
                                           entry_.type, suggestion(field.key, known)));
        }
    }
    const auto is_shared = [&](const auto& own) {
        return shared_->contains(own.first) && shared_->at(own.first) == own.second;
    };
    if (shared_ != nullptr && std::none_of(parameters.begin(), parameters.end(), is_shared)) {
        fail(entry_.origin, fmt::format("shares: {} has no parameter that this layer uses",
                                        in_quotes(entry_.shares)));
    }
}

}  // namespace crosstile
