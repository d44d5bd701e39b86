#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// The blocks of one replica and fold of a matrix that lie in one cluster.
struct Shard {
    std::int64_t cluster = 0;
    std::vector<std::size_t> blocks;
    std::int64_t inputs = 0;  ///< Each counted once, however many blocks take it.
    std::int64_t outputs = 0;
    std::int64_t block_inputs = 0;  ///< Summed over the blocks.
    std::int64_t block_outputs = 0;
};

std::vector<Shard> shards_of(const Mapping& mapping, const MappedMatrix& matrix,
                             std::int64_t replica, std::int64_t fold = 0);

/// The results of a read that one fold begins, carries on and finishes, in words of a vector.
struct FoldSums {
    std::int64_t touched = 0;
    std::int64_t carried_in = 0;  ///< Begun by an earlier fold.
    std::int64_t carried_out = 0;
    Range finished;  ///< Counted through the folds.
};

/// By fold. A sequential actor finishes nothing before its last fold.
std::vector<FoldSums> sums_by_fold(const MappedMatrix& matrix, const Actor& actor);

}  // namespace crosstile
