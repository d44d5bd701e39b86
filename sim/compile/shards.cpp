#include "sim/compile/shards.h"

#include <set>

namespace crosstile {

std::vector<Shard> shards_of(const Mapping& mapping, const MappedMatrix& matrix,
                             std::int64_t replica) {
    std::vector<Shard> shards;
    std::set<std::int64_t> inputs;
    std::set<std::int64_t> outputs;
    for (std::size_t index = 0; index < matrix.blocks.size(); ++index) {
        const std::int64_t cluster = mapping.plan.cluster_of_tile(matrix.tile_of(replica, index));
        if (shards.empty() || shards.back().cluster != cluster) {
            shards.push_back({cluster});
            inputs.clear();
            outputs.clear();
        }
        const Block& block = matrix.blocks[index];
        Shard& shard = shards.back();
        shard.blocks.push_back(index);
        shard.block_inputs += block.inputs.size();
        shard.block_outputs += block.outputs.size();
        shard.inputs += inputs.insert(block.inputs.begin).second ? block.inputs.size() : 0;
        shard.outputs += outputs.insert(block.outputs.begin).second ? block.outputs.size() : 0;
    }
    return shards;
}

}  // namespace crosstile
