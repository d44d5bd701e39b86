#include "sim/compile/shards.h"

#include <map>
#include <set>

namespace crosstile {

std::vector<Shard> shards_of(const Mapping& mapping, const MappedMatrix& matrix,
                             std::int64_t replica) {
    std::vector<Shard> shards;
    std::map<std::int64_t, std::size_t> by_cluster;
    std::set<std::pair<std::int64_t, std::int64_t>> inputs;  // by cluster, the first of each range
    std::set<std::pair<std::int64_t, std::int64_t>> outputs;
    for (std::size_t index = 0; index < matrix.blocks.size(); ++index) {
        const std::int64_t cluster = mapping.plan.cluster_of_tile(matrix.tile_of(replica, index));
        const auto [entry, is_new] = by_cluster.try_emplace(cluster, shards.size());
        if (is_new) {
            shards.push_back({cluster});
        }
        const Block& block = matrix.blocks[index];
        Shard& shard = shards[entry->second];
        shard.blocks.push_back(index);
        shard.block_inputs += block.inputs.size();
        shard.block_outputs += block.outputs.size();
        shard.inputs +=
            inputs.emplace(cluster, block.inputs.begin).second ? block.inputs.size() : 0;
        shard.outputs +=
            outputs.emplace(cluster, block.outputs.begin).second ? block.outputs.size() : 0;
    }
    return shards;
}

}  // namespace crosstile
