#include "sim/compile/shards.h"

#include <map>
#include <set>

namespace crosstile {

std::vector<Shard> shards_of(const Mapping& mapping, const MappedMatrix& matrix,
                             std::int64_t replica, std::int64_t fold) {
    std::vector<Shard> shards;
    std::map<std::int64_t, std::size_t> by_cluster;
    std::set<std::pair<std::int64_t, std::int64_t>> inputs;  // by cluster, the first of each range
    std::set<std::pair<std::int64_t, std::int64_t>> outputs;
    const Range blocks = matrix.blocks_of_fold(fold);
    for (auto index = static_cast<std::size_t>(blocks.begin);
         index < static_cast<std::size_t>(blocks.end); ++index) {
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

std::vector<FoldSums> sums_by_fold(const MappedMatrix& matrix, const Actor& actor) {
    const auto results_of = [&](std::int64_t index) {
        const Block& block = matrix.blocks[static_cast<std::size_t>(index)];
        return actor.kind == ActorKind::backward ? block.inputs : block.outputs;
    };
    std::map<std::int64_t, std::pair<std::int64_t, std::set<std::int64_t>>> sizes_and_folds;
    for (std::int64_t fold = 0; fold < matrix.folds(); ++fold) {
        const Range blocks = matrix.blocks_of_fold(fold);
        for (std::int64_t index = blocks.begin; index < blocks.end; ++index) {
            auto& [size, folds] = sizes_and_folds[results_of(index).begin];
            size = results_of(index).size();
            folds.insert(fold);
        }
    }
    std::vector<FoldSums> all(static_cast<std::size_t>(matrix.folds()));
    for (auto& named : sizes_and_folds) {
        auto& [size, folds] = named.second;
        if (actor.is_sequential) {
            folds.insert(matrix.folds() - 1);
        }
        for (const std::int64_t fold : folds) {
            FoldSums& sums = all[static_cast<std::size_t>(fold)];
            sums.touched += size;
            sums.carried_in += fold > *folds.begin() ? size : 0;
            (fold < *folds.rbegin() ? sums.carried_out : sums.finished.end) += size;
        }
    }
    std::int64_t before = 0;
    for (FoldSums& sums : all) {
        sums.finished = {before, before + sums.finished.end};
        before = sums.finished.end;
    }
    return all;
}

}  // namespace crosstile
