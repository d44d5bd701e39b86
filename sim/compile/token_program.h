#pragma once

#include "sim/compile/program.h"

// The parts of making a program that only a language model needs.

namespace crosstile {

/// By node. The head is the last matrix, if only operators of one input follow it.
std::vector<Gate> gates_of(const Graph& graph);

/// The cores for a cached attention: some for each key head, until sending them the query takes as
/// long as their share of the longest sequence.
std::int64_t cores_for_cache(const CacheShape& shape, const Generation& generation,
                             const MachineSpec& spec);

/// The type of tile on which attention runs, if it does. Throws InputError if there is none.
std::optional<std::size_t> attention_tile_type(const Config& config);

/// Divides cached attentions among their cores or tiles.
class SiteChooser {
public:
    explicit SiteChooser(const Target& target);

    /// Fills in the actor's cache, cores and parts. Returns the tiles on which it takes turns with
    /// matrices.
    std::vector<std::int64_t> choose(Actor& actor, std::int64_t query_block);

private:
    void choose_tiles(CacheWork& cache, std::int64_t home, std::int64_t query_block);

    const Target& target_;
    std::optional<std::size_t> type_;
    std::map<std::int64_t, std::int64_t> uses_;  ///< Of each tile on which no matrix stays.
    bool shares_tiles_ = false;
};

/// Raises the least capacities so that attention can wait for a whole block of queries.
void make_room_for_blocks(const Graph& graph, Program& program);

class MemoryRoom;

/// Gives each site its share of the cache. Throws InputError if that does not fit.
void place_caches(const Target& target, Program& program, MemoryRoom& room);

}  // namespace crosstile
