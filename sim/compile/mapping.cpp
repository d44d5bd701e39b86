#include "sim/compile/mapping.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "sim/compile/geography.h"
#include "sim/compile/recipe.h"
#include "sim/compile/tile_room.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

// Sizes the machine, and gives each block a tile.

namespace crosstile {
namespace {

/// Numbers the tiles of one type as matrices take them.
class TileCounter {
public:
    explicit TileCounter(const Hardware& keys) : keys_(keys) {}

    /// A block that shares takes the first of the latest such tiles that has room for it.
    std::vector<std::int64_t> take_shared(const std::vector<Block>& blocks) {
        constexpr std::size_t most_open = 16;
        std::vector<std::int64_t> tiles;
        const std::size_t earlier = open_.size();
        std::vector<bool> has_own_block(earlier, false);
        for (const Block& block : blocks) {
            std::size_t at = earlier - std::min(earlier, most_open);
            while (at < earlier && (has_own_block[at] || !open_[at].second.take(block.shape))) {
                ++at;
            }
            if (at < earlier) {
                has_own_block[at] = true;
                tiles.push_back(open_[at].first);
                continue;
            }
            open_.emplace_back(next_, TileRoom(keys_.tile_rows, keys_.tile_columns))
                .second.take(block.shape);
            tiles.push_back(next_++);
        }
        return tiles;
    }
    std::vector<std::int64_t> take(std::int64_t count) {
        std::vector<std::int64_t> tiles(static_cast<std::size_t>(count));
        std::iota(tiles.begin(), tiles.end(), std::exchange(next_, next_ + count));
        return tiles;
    }
    void skip(std::int64_t count) { next_ += count; }
    [[nodiscard]] std::int64_t taken() const { return next_; }

private:
    const Hardware& keys_;
    std::int64_t next_ = 0;
    std::vector<std::pair<std::int64_t, TileRoom>> open_;
};

bool takes_shared_tiles(const MatrixRecipe& own) {
    return own.shares && own.copies == 1 && own.tiles.empty();
}

/// Each type is spread evenly over the chip.
std::vector<std::size_t> interleaved_types(const std::vector<std::int64_t>& counts) {
    std::vector<std::pair<double, std::size_t>> slots;
    for (std::size_t type = 0; type < counts.size(); ++type) {
        for (std::int64_t index = 0; index < counts[type]; ++index) {
            slots.emplace_back(
                (static_cast<double>(index) + 0.5) / static_cast<double>(counts[type]), type);
        }
    }
    std::ranges::sort(slots);
    std::vector<std::size_t> types(slots.size());
    std::ranges::transform(slots, types.begin(), [](const auto& slot) { return slot.second; });
    return types;
}

class Mapper {
public:
    Mapper(const MappingProblem& problem, const Recipe& recipe)
        : problem_(problem),
          config_(problem.config),
          recipe_(recipe),
          mapping_(list_matrices(problem)),
          needed_(tiles_needed(problem, mapping_, recipe)),
          unplaced_(mapping_.matrices.size()) {}

    Mapping map() {
        split_matrices();
        size_machine();
        take_part();
        for (std::size_t type = 0; type < config_.type_count(); ++type) {
            number_tiles(type);
        }
        place_tiles();
        check_tiles(problem_, mapping_);
        assign_cores(problem_, recipe_, mapping_);
        return std::move(mapping_);
    }

    MachinePart machine() {
        size_machine();
        return whole_;
    }

private:
    /// A chip whose counts are all `auto` has its tiles in the order of the network.
    [[nodiscard]] bool is_made_to_measure() const {
        return mapping_.plan.chips == 1 && !problem_.count_of(0) &&
               std::ranges::none_of(config_.tile_types,
                                    [](const TileType& type) { return type.count.has_value(); });
    }
    [[nodiscard]] bool keeps_to_part() const { return recipe_.part && !recipe_.may_leave_part; }
    [[nodiscard]] bool has_patch() const {
        return config_.tile_types.empty() && room_.chips == 1 && named_.empty();
    }

    void split_matrices() {
        for (std::size_t index = 0; index < mapping_.matrices.size(); ++index) {
            MappedMatrix& matrix = mapping_.matrices[index];
            const MatrixRecipe& own = recipe_.matrices[index];
            matrix.origin = own.origin;
            if (!own.type) {
                continue;
            }
            matrix.blocks =
                split_into_blocks(matrix.shape, config_.of_type(*own.type), own.is_packed);
            matrix.grade = grade_of(problem_.layer_of(matrix.users[0]), *own.type, config_);
            matrix.precision = problem_.costs.precision_of(matrix.grade);
            matrix.replicas = own.copies;
            for (const std::vector<std::int64_t>& tiles : own.tiles) {
                named_.insert(tiles.begin(), tiles.end());
            }
        }
    }

    [[nodiscard]] std::int64_t count_chips() const {
        if (config_.mapping.chips) {
            return *config_.mapping.chips;
        }
        std::int64_t chips = recipe_.part ? recipe_.part->chips : 1;
        for (std::size_t type = 0; type < needed_.size() && !keeps_to_part(); ++type) {
            const std::int64_t tiles =
                problem_.count_of(type).value_or(0) / problem_.costs.arrays_per_tile(type);
            chips = std::max(chips, tiles > 0 ? ceil_div(needed_[type], tiles) : 1);
        }
        return chips;
    }

    void size_machine() {
        FloorPlan& plan = mapping_.plan;
        plan.tiles_per_cluster = problem_.costs.spec().tiles_per_cluster;
        plan.chips = whole_.chips = count_chips();
        std::vector<std::int64_t>& arrays = mapping_.layout.arrays_by_type;
        for (std::size_t type = 0; type < needed_.size(); ++type) {
            const std::int64_t each = problem_.costs.arrays_per_tile(type);
            arrays.push_back(
                problem_.count_of(type).value_or(ceil_div(needed_[type], plan.chips) * each));
            whole_.tiles.push_back(arrays.back() / each);
        }
        const std::int64_t lacking = recipe_.least_tiles - whole_.tiles_per_chip();
        if (!problem_.count_of(0) && lacking > 0) {
            arrays[0] += lacking * problem_.costs.arrays_per_tile(0);
            whole_.tiles[0] += lacking;
        }
        plan.arrays_per_chip = std::accumulate(arrays.begin(), arrays.end(), std::int64_t{0});
        plan.tiles_per_chip = whole_.tiles_per_chip();
    }

    void take_part() {
        MachinePart& part = mapping_.part;
        part = recipe_.part.value_or(whole_);
        for (std::size_t type = 0; type < needed_.size(); ++type) {
            part.tiles[type] = problem_.count_of(type) ? part.tiles[type] : whole_.tiles[type];
        }
        if (part.chips > whole_.chips ||
            !std::ranges::equal(part.tiles, whole_.tiles, std::less_equal<>())) {
            throw InputError(recipe_.part_origin,
                             fmt::format("part: expected no more chips and tiles than the machine "
                                         "has: {}, with {} tiles each",
                                         whole_.chips, fmt::join(whole_.tiles, " + ")));
        }
        room_ = keeps_to_part() ? part : whole_;
        if (part != whole_) {
            mapping_.plan.inner_chips = part.chips;
            mapping_.plan.inner_clusters = plan_of(part).clusters_per_chip();
        }
        if (config_.tile_types.empty() || is_made_to_measure()) {
            return;
        }
        std::vector<std::int64_t> around(needed_.size());
        std::ranges::transform(whole_.tiles, part.tiles, around.begin(), std::minus<>());
        mapping_.layout.type_by_slot = interleaved_types(part.tiles);
        std::ranges::copy(interleaved_types(around),
                          std::back_inserter(mapping_.layout.type_by_slot));
    }

    /// As a machine of its own.
    [[nodiscard]] FloorPlan plan_of(const MachinePart& part) const {
        return {.chips = part.chips,
                .tiles_per_chip = part.tiles_per_chip(),
                .tiles_per_cluster = mapping_.plan.tiles_per_cluster};
    }

    [[noreturn]] void refuse_size(std::size_t type, const std::string& why) const {
        const FloorPlan& plan = mapping_.plan;
        const std::int64_t arrays = problem_.costs.arrays_per_tile(type);
        const std::string key =
            type == 0 ? "chip.tiles" : "tile_types." + config_.tile_types[type - 1].name + ".count";
        throw InputError(
            !recipe_.origin.file.empty() ? recipe_.origin
            : type == 0                  ? config_.origin_of(key)
                                         : config_.tile_types[type - 1].origin,
            fmt::format("{0}: {1} needs {2} tiles{3}, but the machine has {4} on {5} chip{6}, and "
                        "{7}; raise {0} or system.chips, or set one to auto",
                        key, in_quotes(problem_.graph.name), needed_[type] * arrays,
                        arrays > 1 ? fmt::format(" ({0} for the weights and {0} for the optimizer)",
                                                 needed_[type])
                                   : "",
                        plan.chips * mapping_.layout.arrays_by_type[type], plan.chips,
                        plan.chips == 1 ? "" : "s", why));
    }

    /// Numbers, from 0, the tiles of one type that the recipe does not name.
    void number_tiles(std::size_t type) {
        const std::int64_t capacity = room_.chips * room_.tiles[type];
        const bool all_fit = needed_[type] <= capacity;
        if (!all_fit) {
            check_stages(type);
        }
        TileCounter counter(config_.of_type(type).hardware);
        std::vector<std::size_t> taking_turns;
        for (std::size_t index = 0; index < unplaced_.size(); ++index) {
            const MatrixRecipe& own = recipe_.matrices[index];
            MappedMatrix& matrix = mapping_.matrices[index];
            if (own.type != type) {
                continue;
            }
            matrix.stays = own.stays.value_or(all_fit || !named_.empty());
            if (!matrix.stays && named_.empty()) {
                taking_turns.push_back(index);
            } else {
                unplaced_[index] = takes_shared_tiles(own)
                                       ? counter.take_shared(matrix.blocks)
                                       : counter.take((own.copies - std::ssize(own.tiles)) *
                                                      std::ssize(matrix.blocks));
            }
        }
        if (!all_fit && !named_.empty()) {
            refuse_size(type,
                        "layers take turns only if `tiles` lists every copy of every layer, or "
                        "none");
        }
        if (counter.taken() + (taking_turns.empty() ? 0 : 1) > capacity) {
            refuse_size(type, "no tile is free for stages");
        }
        number_stages(taking_turns, {counter.taken(), capacity});
    }

    void check_stages(std::size_t type) const {
        if (problem_.task == Task::training && !problem_.is_digital(type)) {
            refuse_size(type, "training cannot run in stages");
        }
        if (!config_.mapping.stages) {
            refuse_size(type, "mapping.stages is off");
        }
    }

    // A matrix that does not fit beside those before it starts again at the first of the tiles.
    void number_stages(const std::vector<std::size_t>& matrices, Range tiles) {
        std::int64_t next = tiles.begin;
        for (const std::size_t index : matrices) {
            MappedMatrix& matrix = mapping_.matrices[index];
            const std::int64_t blocks = std::ssize(matrix.blocks);
            matrix.replicas = std::clamp<std::int64_t>(tiles.size() / blocks, 1, matrix.replicas);
            if (blocks > tiles.size()) {
                matrix.blocks_per_fold = ceil_div(blocks, ceil_div(blocks, tiles.size()));
            }
            const std::int64_t count = matrix.replicas * matrix.blocks_of_fold(0).size();
            const bool starts = recipe_.matrices[index].starts_stage || next + count > tiles.end;
            next = starts ? tiles.begin : next;
            unplaced_[index].resize(static_cast<std::size_t>(count));
            std::iota(unplaced_[index].begin(), unplaced_[index].end(),
                      std::exchange(next, next + count));
        }
    }

    // Layers follow each other along the mesh's winding order, so most routes are a hop or two.
    void place_tiles() {
        choose_clusters();
        choose_patch();
        const std::int64_t slots = room_.tiles_per_chip();
        const bool follows_network = is_made_to_measure();
        std::vector<std::vector<std::int64_t>> numbered(config_.type_count());
        std::vector<std::int64_t> cursors(config_.type_count(), 0);
        for (std::size_t index = 0; index < unplaced_.size(); ++index) {
            MappedMatrix& matrix = mapping_.matrices[index];
            const std::size_t type = matrix.grade.type;
            std::vector<std::int64_t> tiles = named_tiles(matrix, recipe_.matrices[index]);
            std::int64_t& cursor = cursors[follows_network ? 0 : type];
            for (const std::int64_t number : unplaced_[index]) {
                for (; std::ssize(numbered[type]) <= number; ++cursor) {
                    if (cursor >= room_.chips * slots) {
                        refuse_size(type, "the mapping names tiles of another type");
                    }
                    const std::int64_t tile =
                        cursor / slots * mapping_.plan.tiles_per_chip + cursor % slots;
                    if (!named_.contains(tile) &&
                        (follows_network || mapping_.layout.type_of(tile) == type)) {
                        numbered[type].push_back(in_patch(tile));
                    }
                }
                tiles.push_back(numbered[type][static_cast<std::size_t>(number)]);
            }
            for (std::size_t at = 0; at < static_cast<std::size_t>(matrix.tiles()); ++at) {
                matrix.placement.push_back(tiles[at % tiles.size()]);
            }
        }
        if (follows_network && !config_.tile_types.empty()) {
            take_types_from_network();
        }
    }

    static std::vector<std::int64_t> named_tiles(MappedMatrix& matrix, const MatrixRecipe& own) {
        std::vector<std::int64_t> tiles;
        for (const std::vector<std::int64_t>& of_copy : own.tiles) {
            tiles.insert(tiles.end(), of_copy.begin(), of_copy.end());
            if (of_copy.size() < matrix.blocks.size()) {
                matrix.blocks_per_fold = std::ssize(of_copy);
            }
        }
        return tiles;
    }

    void choose_clusters() {
        const std::int64_t all = mapping_.plan.clusters_per_chip();
        mapping_.clusters = recipe_.clusters;
        if (!recipe_.clusters.empty() && recipe_.clusters.back() >= all) {
            throw InputError(recipe_.origin,
                             fmt::format("clusters: expected numbers below {}", all));
        }
        if (const std::int64_t inner = plan_of(room_).clusters_per_chip(); inner < all) {
            mapping_.clusters.resize(static_cast<std::size_t>(inner));
            std::iota(mapping_.clusters.begin(), mapping_.clusters.end(), 0);
        }
    }

    void choose_patch() {
        if (!has_patch() || config_.mapping.placement == PlacementRule::in_order) {
            return;
        }
        std::int64_t used = 0;
        for (const std::vector<std::int64_t>& numbers : unplaced_) {
            used = numbers.empty() ? used : std::max(used, std::ranges::max(numbers) + 1);
        }
        patch_ = central_patch(keeps_to_part() ? plan_of(room_) : mapping_.plan, used);
    }

    [[nodiscard]] std::int64_t in_patch(std::int64_t tile) const {
        const std::int64_t each = mapping_.plan.tiles_per_cluster;
        return patch_.empty() ? tile
                              : patch_[static_cast<std::size_t>(tile / each)] * each + tile % each;
    }

    void take_types_from_network() {
        std::vector<std::size_t>& types = mapping_.layout.type_by_slot;
        types.assign(static_cast<std::size_t>(mapping_.plan.tiles_per_chip), 0);
        for (const MappedMatrix& matrix : mapping_.matrices) {
            for (const std::int64_t tile : matrix.placement) {
                if (tile < std::ssize(types)) {
                    types[static_cast<std::size_t>(tile)] = matrix.grade.type;
                }
            }
        }
    }

    const MappingProblem& problem_;
    const Config& config_;
    const Recipe& recipe_;
    Mapping mapping_;
    MachinePart whole_;
    MachinePart room_;                                 ///< In which blocks may lie.
    std::vector<std::int64_t> needed_;                 ///< By type.
    std::set<std::int64_t> named_;                     ///< The tiles that the recipe gives.
    std::vector<std::vector<std::int64_t>> unplaced_;  ///< By matrix: the numbers of its others.
    std::vector<std::int64_t> patch_;
};

}  // namespace

std::vector<std::int64_t> tiles_needed(const MappingProblem& problem, const Mapping& listed,
                                       const Recipe& recipe) {
    std::vector<TileCounter> counters;
    for (std::size_t type = 0; type < problem.config.type_count(); ++type) {
        counters.emplace_back(problem.config.of_type(type).hardware);
    }
    std::set<std::int64_t> named;
    std::int64_t all_blocks = 0;
    for (std::size_t index = 0; index < listed.matrices.size(); ++index) {
        const MatrixRecipe& own = recipe.matrices[index];
        if (!own.type) {
            continue;
        }
        const MappedMatrix& matrix = listed.matrices[index];
        const Config& of_type = problem.config.of_type(*own.type);
        const std::int64_t blocks = count_blocks(matrix.shape, of_type, own.is_packed);
        if ((all_blocks += std::min(blocks, limits::tiles + 1) * own.copies) > limits::tiles) {
            throw InputError(
                own.origin,
                fmt::format("layer {}: the network needs more than the limit of {} tiles; raise "
                            "tile.rows and tile.columns",
                            in_quotes(problem.layer_of(matrix.users[0]).name), limits::tiles));
        }
        TileCounter& counter = counters[*own.type];
        if (takes_shared_tiles(own)) {
            counter.take_shared(split_into_blocks(matrix.shape, of_type, own.is_packed));
            continue;
        }
        const std::size_t before = named.size();
        for (const std::vector<std::int64_t>& tiles : own.tiles) {
            named.insert(tiles.begin(), tiles.end());
        }
        counter.skip(static_cast<std::int64_t>(named.size() - before) +
                     (own.copies - std::ssize(own.tiles)) * blocks);
    }
    std::vector<std::int64_t> needed(counters.size());
    std::ranges::transform(counters, needed.begin(), &TileCounter::taken);
    return needed;
}

Mapping build_mapping(const MappingProblem& problem, const Recipe& recipe) {
    return Mapper(problem, recipe).map();
}

MachinePart machine_of(const MappingProblem& problem, const Recipe& recipe) {
    return Mapper(problem, recipe).machine();
}

Mapping map_network(const MappingProblem& problem) {
    return build_mapping(problem, recipe_of_config(problem));
}

void settle_placement(const MappingProblem& problem, Mapping& mapping) {
    check_tiles(problem, mapping);
    assign_cores(problem, recipe_of_config(problem), mapping);
}

}  // namespace crosstile
