#include "sim/run/prepare/training_controls.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/config/layer_controls.h"
#include "sim/io/text.h"
#include "sim/network/ops/loss.h"

namespace crosstile {
namespace {

/// The importer numbers further uses of one stored tensor, as in "fc.weight#1".
std::string stored_name(const Parameter& parameter) {
    return parameter.name.substr(0, parameter.name.rfind('#'));
}

void apply_control(Graph& graph, const LayerSetting& setting, const LayerControl& control,
                   std::vector<bool>& is_frozen) {
    const double value = value_of_control(setting);
    std::vector<std::string> names;
    for (const Node& node : graph.nodes) {
        if (node.parameters.empty() || (control.is_for_tiles && !node.op->matrix())) {
            continue;
        }
        if (!fits_pattern(names.emplace_back(graph.layers[node.layer].name), setting.pattern)) {
            continue;
        }
        for (const ParameterId id : node.parameters) {
            if (setting.field == "frozen") {
                is_frozen[id] = value != 0;
            } else {
                graph.parameters[id].settings[setting.field] = value;
            }
        }
    }
    for (const Layer& layer : graph.layers) {  // such as a batch norm in inference
        if (layer.folded_into && !control.is_for_tiles) {
            names.push_back(layer.name);
        }
    }
    if (std::ranges::none_of(
            names, [&](const auto& name) { return fits_pattern(name, setting.pattern); })) {
        throw InputError(setting.origin, "mapping.layers: no layer with weights is named " +
                                             in_quotes(setting.pattern) +
                                             suggestion(setting.pattern, names));
    }
}

}  // namespace

bool fits_pattern(std::string_view name, const std::string& pattern) {
    const std::vector<std::string> parts = split(pattern, '*');
    if (parts.size() == 1 || !name.starts_with(parts[0])) {
        return name == pattern;
    }
    name.remove_prefix(parts[0].size());
    for (std::size_t index = 1; index + 1 < parts.size(); ++index) {
        const std::size_t at = name.find(parts[index]);
        if (at == std::string_view::npos) {
            return false;
        }
        name.remove_prefix(at + parts[index].size());
    }
    return name.ends_with(parts.back());
}

void choose_loss(Graph& graph, const Config& config, Task task) {
    const LossOptions& options = config.training.loss;
    LossKind kind = LossKind::cross_entropy;
    if (options.kind != LossChoice::automatic) {
        kind = static_cast<LossKind>(static_cast<int>(options.kind) - 1);
        graph.chosen_loss = name_of(kind);
    }
    std::string in_force(name_of(kind));
    for (const Node& node : graph.nodes) {
        if (!node.op->is_loss() || node.op->name() == name_of(kind)) {
            continue;
        }
        in_force = node.op->name();
        if (options.kind != LossChoice::automatic) {
            throw InputError(
                config.origin_of("loss.kind"),
                fmt::format("loss.kind: the workload has a loss of its own, {}", in_force));
        }
    }
    if (options.ignore_index && in_force != name_of(LossKind::cross_entropy)) {
        throw InputError(config.origin_of("loss.ignore_index"),
                         "loss.ignore_index: needs cross-entropy, but the loss is " + in_force);
    }
    graph.ignored_label = options.ignore_index;
    if (task == Task::training) {
        add_default_loss(graph, kind);
    }
}

void apply_layer_controls(Graph& graph, const Config& config, Task task) {
    const std::set<std::string> marked(graph.frozen_parameters.begin(),
                                       graph.frozen_parameters.end());
    std::vector<bool> is_frozen;
    is_frozen.reserve(graph.parameters.size());
    for (const Parameter& parameter : graph.parameters) {
        is_frozen.push_back(marked.contains(stored_name(parameter)));
    }
    for (const LayerSetting& setting : config.layer_settings) {
        if (const LayerControl* control = find_layer_control(setting.field)) {
            apply_control(graph, setting, *control, is_frozen);
        }
    }
    const auto is_any_trained = [&graph] {
        return std::ranges::any_of(graph.nodes, [&](const Node& node) {
            return std::ranges::any_of(
                node.parameters, [&](ParameterId id) { return graph.parameters[id].trainable; });
        });
    };
    const bool could_train = task == Task::training && is_any_trained();
    for (ParameterId id = 0; id < graph.parameters.size(); ++id) {
        graph.parameters[id].trainable = graph.parameters[id].trainable && !is_frozen[id];
    }
    if (could_train && !is_any_trained()) {
        throw InputError(
            graph.origin,
            "every parameter is frozen, so there is nothing to train; use --task inference");
    }
}

}  // namespace crosstile
