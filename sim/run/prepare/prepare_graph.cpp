#include "sim/run/prepare/prepare_graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/layer_controls.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/workload.h"
#include "sim/network/passes/passes.h"
#include "sim/run/prepare/training_controls.h"
#include "sim/values/network_state.h"

namespace crosstile {
namespace {

std::map<std::string, std::int64_t> dimensions_of(const std::vector<std::string>& given) {
    std::map<std::string, std::int64_t> dimensions;
    for (const std::string& text : given) {
        const std::size_t equals = text.rfind('=');
        const std::int64_t size =
            equals == std::string::npos ? 0 : parse_integer(text.substr(equals + 1)).value_or(0);
        if (size < 1 || size > limits::batch) {
            throw InputError({"--dim"}, fmt::format("expected NAME=N with N from 1 to {}, got {}",
                                                    limits::batch, in_quotes(text)));
        }
        dimensions[text.substr(0, equals)] = size;
    }
    return dimensions;
}

std::vector<std::string> skipped_passes(const WorkloadOptions& options) {
    std::vector<std::string> known;
    for (const Pass& pass : all_passes()) {
        known.emplace_back(pass.name);
    }
    std::vector<std::string> skipped =
        options.skips_all_passes ? known : std::vector<std::string>();
    for (const std::string& name : options.skipped_passes) {
        if (std::count(known.begin(), known.end(), name) == 0) {
            throw InputError({"--skip-pass"},
                             "unknown pass " + in_quotes(name) + suggestion(name, known));
        }
        skipped.push_back(name);
    }
    return skipped;
}

std::size_t tile_type_of(const LayerSetting& setting, const Config& config) {
    const std::vector<std::string> names = config.type_names();
    const auto found = std::ranges::find(names, setting.value);
    if (found == names.end()) {
        throw InputError(
            setting.origin,
            fmt::format("mapping.layers.{}.tile: expected one of {}, got {}",
                        printable(setting.pattern), joined(names), in_quotes(setting.value)));
    }
    return static_cast<std::size_t>(found - names.begin());
}

void apply_layer_settings(Graph& graph, const Config& config) {
    std::vector<std::string> names;
    std::vector<LayerId> with_weights;
    for (const Node& node : graph.nodes) {
        if (node.op->matrix()) {
            with_weights.push_back(node.layer);
            names.push_back(graph.layers[node.layer].name);
        }
    }
    for (const LayerSetting& setting : config.layer_settings) {
        if (find_layer_control(setting.field) != nullptr) {
            continue;
        }
        bool is_used = false;
        for (const LayerId id : with_weights) {
            Layer& layer = graph.layers[id];
            if (!fits_pattern(layer.name, setting.pattern)) {
                continue;
            }
            is_used = true;
            if (setting.field == "placement") {
                layer.placement =
                    setting.value == "digital" ? Placement::digital : Placement::analog;
                layer.is_pinned = true;
            } else if (setting.field == "tile") {
                layer.tile_type = tile_type_of(setting, config);
                layer.placement = Placement::analog;
            } else {
                (setting.field == "adc_bits" ? layer.adc_bits : layer.dac_bits) =
                    parse_integer(setting.value);
            }
        }
        if (!is_used) {
            throw InputError(setting.origin, "mapping.layers: no layer with weights is named " +
                                                 in_quotes(setting.pattern) +
                                                 suggestion(setting.pattern, names));
        }
    }
}

}  // namespace

Graph prepare_graph(const WorkloadOptions& options, const Config& config, Task task) {
    const std::vector<std::string> skipped = skipped_passes(options);
    const bool keeps_cache = options.keeps_cache && task == Task::inference &&
                             std::ranges::count(skipped, "keep_cache") == 0;
    Graph graph =
        load_workload(find_input(options.workload),
                      {task, dimensions_of(options.dimensions), options.inputs, keeps_cache});
    if (!options.weights.empty()) {
        use_saved_weights(graph, options.weights);
    }
    choose_loss(graph, config, task);
    apply_layer_settings(graph, config);
    const auto dump = [&](std::string_view name) {
        if (!options.dump_passes.empty()) {
            write_file(std::filesystem::path(options.dump_passes) /
                           fmt::format("{:02}_{}.txt", graph.compiler_log.size(), name),
                       graph_text(graph));
        }
    };
    dump("imported");
    const PassOptions passes{
        .task = task,
        .threshold_bits = config.threshold_bits,
        .weight_bits = config.hardware.weight_bits,
        .adcs_per_tile = config.hardware.adc.count,
        .tile_columns = config.mapping.tiles_per_chip ? 0 : config.hardware.tile_columns,
        .keeps_cache = keeps_cache};
    compile(graph, passes, skipped, [&](const Pass& pass) { dump(pass.name); });
    apply_layer_controls(graph, config, task);
    return graph;
}

std::string list_passes() {
    std::string text;
    for (const Pass& pass : all_passes()) {
        text += fmt::format("{:<24}{}{}\n", pass.name, pass.description,
                            pass.is_for_training ? "" : " (inference only)");
    }
    return text;
}

}  // namespace crosstile
