#include "sim/compile/parts.h"

#include <set>

namespace crosstile {

std::vector<Part> parts_of(const Mapping& mapping, const MappedMatrix& matrix,
                           std::int64_t replica) {
    std::vector<Part> parts;
    std::set<std::int64_t> inputs;
    std::set<std::int64_t> outputs;
    for (std::size_t index = 0; index < matrix.blocks.size(); ++index) {
        const std::int64_t cluster = mapping.plan.cluster_of_tile(matrix.tile_of(replica, index));
        if (parts.empty() || parts.back().cluster != cluster) {
            parts.push_back({cluster});
            inputs.clear();
            outputs.clear();
        }
        const Block& block = matrix.blocks[index];
        Part& part = parts.back();
        part.blocks.push_back(index);
        part.block_inputs += block.inputs.size();
        part.block_outputs += block.outputs.size();
        part.inputs += inputs.insert(block.inputs.begin).second ? block.inputs.size() : 0;
        part.outputs += outputs.insert(block.outputs.begin).second ? block.outputs.size() : 0;
    }
    return parts;
}

}  // namespace crosstile
