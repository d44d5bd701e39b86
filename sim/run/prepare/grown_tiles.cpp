#include "sim/run/prepare/grown_tiles.h"

#include <fmt/format.h>

namespace crosstile {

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
