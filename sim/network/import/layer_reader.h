#pragma once

#include <filesystem>
#include <map>

#include "sim/network/import/decoder_parts.h"
#include "sim/network/import/layer_list.h"

namespace crosstile {

using ParametersByKey = std::map<std::string, ParameterId>;

/// One YAML layer's inputs and keys. It remembers what was asked for, to refuse the rest.
class LayerReader {
public:
    /// `shared` has the parameters of the layer that this one shares with, or is null.
    LayerReader(GraphBuilder& graph, const LayerEntry& entry, std::vector<TensorId> inputs,
                std::filesystem::path folder, const ParametersByKey* shared);

    /// The only input.
    [[nodiscard]] TensorId input() const { return inputs(1, 1)[0]; }
    [[nodiscard]] const std::vector<TensorId>& inputs(std::size_t least, std::size_t most) const;
    [[nodiscard]] Shape input_shape() const { return builder.shape(inputs_[0]); }

    /// A key may have other spellings, after bars: "kernel|kernel_size". No default means required.
    std::int64_t integer(const std::string& key, std::int64_t lowest,
                         std::optional<std::int64_t> absent = std::nullopt);
    /// A single number stands for `count` of it. A `count` of 0 takes a list of any length.
    Shape integers(const std::string& key, std::size_t count, std::int64_t lowest,
                   const std::optional<Shape>& absent = std::nullopt);
    double number(const std::string& key, double lowest, double highest,
                  std::optional<double> absent = std::nullopt);
    bool flag(const std::string& key, bool absent);
    /// The index of the name given; 0 if none is.
    std::size_t choice(const std::string& key, const std::vector<std::string>& names);
    const Yaml* find(const std::string& key);
    /// For keys that shape inference makes needless, such as in_channels.
    void check_if_given(const std::string& key, std::int64_t inferred);

    /// From the .npy file under `key`, or else drawn by `initialiser`.
    ParameterId parameter(const std::string& key, const Shape& shape, Initialiser initialiser,
                          bool is_trainable = true);
    /// False only if `key` is false, rather than absent, true or a file.
    bool has_parameter(const std::string& key, bool absent = true);

    [[nodiscard]] const std::string& name() const { return entry_.name; }
    /// Drops the layer, which has no node yet, for those that the result adds with its pins.
    LayerAdder split_into_layers();

    void refuse_unread_keys() const;
    [[noreturn]] void fail(const Origin& origin, const std::string& message) const;

    GraphBuilder& builder;
    ParametersByKey parameters;
    Task task = Task::inference;

private:
    const Yaml* require(const std::string& key, bool is_optional);

    const LayerEntry& entry_;
    std::vector<TensorId> inputs_;
    std::filesystem::path folder_;
    const ParametersByKey* shared_;
    std::vector<std::string> asked_;
};

/// Adds the nodes of a layer of any type, and returns its output.
TensorId add_layer(LayerReader& layer, const std::string& type, const Origin& origin);

}  // namespace crosstile
