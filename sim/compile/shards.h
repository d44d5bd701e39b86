#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// The blocks of one replica of a matrix that lie in one cluster.
struct Shard {
    std::int64_t cluster = 0;
    std::vector<std::size_t> blocks;
    std::int64_t inputs = 0;  ///< Each counted once, however many blocks take it.
    std::int64_t outputs = 0;
    std::int64_t block_inputs = 0;  ///< Summed over the blocks.
    std::int64_t block_outputs = 0;
};

std::vector<Shard> shards_of(const Mapping& mapping, const MappedMatrix& matrix,
                             std::int64_t replica);

}  // namespace crosstile
