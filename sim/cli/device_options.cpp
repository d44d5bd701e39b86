#include "sim/cli/device_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/inference_device.h"

namespace crosstile {

void check_device_options(const Arguments& arguments, const Config& config, const Graph& graph,
                          Task task) {
    const auto has_conductances = [](const Config& own) {
        return inference_model_of(own.analog.device) != nullptr;
    };
    if (!arguments.save_conductances.empty() && !has_conductances(config) &&
        std::ranges::none_of(config.tile_types, [&](const TileType& type) {
            return has_conductances(*type.config);
        })) {
        throw InputError({"--save-conductances"},
                         "needs an inference device or a drift.kind, which give weights their "
                         "conductances; --save-weights writes what other devices hold");
    }
    if (std::error_code error;
        std::filesystem::equivalent(arguments.save_conductances, arguments.out, error) ||
        std::filesystem::equivalent(arguments.save_conductances, arguments.save_weights, error)) {
        throw InputError({"--save-conductances"}, "needs a folder of its own");
    }
    const bool masks = config.analog.masks_gradients && task == Task::training &&
                       arguments.mode == Mode::functional;
    for (const Node& node : graph.nodes) {
        if (masks && node.op->matrix() && node.op->is_recurrent()) {
            throw InputError(config.origin_of("backward.mask_saturated"),
                             "backward.mask_saturated: is not modelled for recurrent layers");
        }
    }
}

std::vector<std::string> grown_tile_keys(const Config& config, const Graph& graph) {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    for (const Node& node : graph.nodes) {
        const std::optional<MatrixShape> matrix = node.op->matrix();
        if (matrix && graph.layers[node.layer].placement != Placement::digital) {
            rows = std::max(rows, matrix->rows);
            columns = std::max(columns, matrix->columns);
        }
    }
    std::vector<std::string> overrides;
    const auto grow = [&](const Config& own, const std::string& prefix) {
        if (own.mapping.grows_rows && rows > own.hardware.tile_rows) {
            overrides.push_back(fmt::format("{}tile.rows={}", prefix, rows));
        }
        if (own.mapping.grows_columns && columns > own.hardware.tile_columns) {
            overrides.push_back(fmt::format("{}tile.columns={}", prefix, columns));
        }
    };
    grow(config, "");
    for (const TileType& type : config.tile_types) {
        grow(*type.config, "tile_types." + type.name + ".");
    }
    return overrides;
}

}  // namespace crosstile
