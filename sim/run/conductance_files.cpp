#include "sim/run/conductance_files.h"

#include "sim/io/weight_folder.h"

namespace crosstile {
namespace {

void place_block(const MatrixShape& shape, const Block& block, const WeightMatrix& cells,
                 float* values) {
    cells.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
        values[shape.index_of(block.first_group + input / block.shape.rows,
                              block.columns.begin + column,
                              block.rows.begin + input % block.shape.rows)] = cells[input][column];
    });
}

}  // namespace

void save_conductances(OutputFolder& folder, const Target& target, const NetworkState& state) {
    const std::vector<double>& times = target.config.drift_times;
    WeightWriter writer(folder);
    for (std::size_t index = 0; index < state.matrices.size(); ++index) {
        const MappedMatrix& matrix = target.mapping.matrices[index];
        const std::int64_t slices = target.parameters_of(matrix).weights.weight_slices;
        const std::int64_t weights = matrix.shape.weights();
        FloatArray array;
        std::int64_t devices = 0;
        for (std::int64_t time = 0; time < std::ssize(times); ++time) {
            for (std::size_t at = 0; at < matrix.blocks.size(); ++at) {
                const Block& block = matrix.blocks[at];
                const std::vector<WeightMatrix> sides =
                    state.matrices[index].tiles[at].conductances(
                        times[static_cast<std::size_t>(time)]);
                devices = slices * std::ssize(sides);
                array.values.resize(times.size() * static_cast<std::size_t>(devices * weights));
                std::int64_t plane = time * devices + block.slice * std::ssize(sides);
                for (const WeightMatrix& side : sides) {
                    place_block(matrix.shape, block, side, array.values.data() + weights * plane++);
                }
            }
        }
        if (devices > 0) {
            const Parameter& parameter = target.graph.parameters[matrix.parameter];
            array.shape = {std::ssize(times), devices};
            array.shape.insert(array.shape.end(), parameter.shape.begin(), parameter.shape.end());
            writer.add(parameter.name, array);
        }
    }
    writer.finish();
}

}  // namespace crosstile
