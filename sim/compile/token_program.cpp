#include "sim/compile/token_program.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/compile/cores.h"
#include "sim/compile/geography.h"
#include "sim/compile/windows.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// So that a core works on one piece of its stripe while the next is on its way.
constexpr std::int64_t most_pieces_on_core = 8;
constexpr std::int64_t least_positions_in_piece = 32;

std::vector<NodeId> nodes_of_head(const Graph& graph) {
    std::vector<NodeId> nodes;
    TensorId wanted = graph.outputs.at(0);
    for (NodeId id = graph.nodes.size(); id-- > 0;) {
        const Node& node = graph.nodes[id];
        if (node.output != wanted) {
            continue;
        }
        if (node.inputs.size() != 1 || node.op->is_recurrent() || graph.outputs.size() > 1) {
            break;
        }
        nodes.push_back(id);
        if (node.op->matrix()) {
            return nodes;
        }
        wanted = node.inputs[0];
    }
    return {};
}

std::int64_t longest_sequence(const Target& target, const CacheShape& shape) {
    return shape.positions_kept(target.graph.tokens.value().generation.length());
}

}  // namespace

std::vector<Gate> gates_of(const Graph& graph) {
    std::vector<Gate> gates(graph.nodes.size());
    if (!graph.tokens) {
        return gates;
    }
    for (const NodeId id : nodes_of_head(graph)) {
        gates[id].kind = Gate::Kind::head;
    }
    for (NodeId id = 0; id < gates.size(); ++id) {
        if (const auto expert = graph.layers[graph.nodes[id].layer].expert) {
            gates[id] = {Gate::Kind::expert, *expert};
        }
    }
    return gates;
}

std::int64_t cores_for_cache(const CacheShape& shape, const Generation& generation,
                             const MachineSpec& spec) {
    const std::int64_t words = shape.heads * shape.words_per_head();
    OpCounts ops;
    ops[OpClass::mac] = shape.positions_kept(generation.length()) * words / shape.key_heads;
    const Seconds exchange =
        transfer_time(static_cast<double>(bytes_of(words, spec)),
                      std::min(spec.noc.bandwidth, spec.local_buffer.bandwidth));
    const double stripes = std::min(
        std::sqrt(core_time(ops, spec.core) / exchange),
        static_cast<double>(shape.positions_kept(generation.length())) / least_positions_in_piece);
    return shape.key_heads * std::max<std::int64_t>(std::llround(stripes), 1);
}

std::optional<std::size_t> attention_tile_type(const Config& config) {
    if (config.language.attention_unit == AttentionUnit::cores) {
        return std::nullopt;
    }
    for (std::size_t type = 0; type < config.type_count(); ++type) {
        if (has_digital_tiles(config.of_type(type).analog)) {
            return type;
        }
    }
    throw InputError(config.origin_of("attention.unit"),
                     "attention.unit: tiles needs digital ones, by tile.kind or in tile_types");
}

SiteChooser::SiteChooser(const Target& target) : target_(target) {
    if (std::ranges::any_of(target.graph.nodes,
                            [](const Node& node) { return node.op->cache().has_value(); })) {
        type_ = attention_tile_type(target.config);
    }
    if (!type_) {
        return;
    }
    const Mapping& mapping = target.mapping;
    for (std::int64_t tile = 0; tile < mapping.plan.chips * mapping.plan.tiles_per_chip; ++tile) {
        if (mapping.layout.type_of(tile) == type_) {
            uses_[tile] = 0;
        }
    }
    for (const MappedMatrix& matrix : mapping.matrices) {
        shares_tiles_ = shares_tiles_ || (!matrix.stays && matrix.grade.type == type_);
        for (std::size_t index = 0; matrix.stays && index < matrix.placement.size(); ++index) {
            uses_.erase(matrix.placement[index]);
        }
    }
    if (uses_.empty()) {
        throw InputError(
            target.config.origin_of("attention.unit"),
            fmt::format("attention.unit: every digital tile holds weights; give {} a number that "
                        "leaves some for attention",
                        type_ == 0U
                            ? "chip.tiles"
                            : "tile_types." + target.config.type_names()[*type_] + ".count"));
    }
}

std::vector<std::int64_t> SiteChooser::choose(Actor& actor, std::int64_t query_block) {
    const Operator& op = *target_.graph.nodes[actor.node].op;
    const std::vector<std::int64_t>& cores = target_.mapping.cores[actor.node];
    CacheWork& cache = actor.cache.emplace(CacheWork{.shape = op.cache().value()});
    if (type_) {
        choose_tiles(cache, cores[0], query_block);
    } else {
        cache.groups = std::min(std::ssize(cores), cache.shape.key_heads);
        cache.stripes = std::ssize(cores) / cache.groups;
        cache.pieces = std::clamp<std::int64_t>(
            longest_sequence(target_, cache.shape) / (cache.stripes * least_positions_in_piece), 1,
            most_pieces_on_core);
        for (std::int64_t site = 0; site < cache.groups * cache.stripes; ++site) {
            cache.sites.push_back({.cluster = cores[static_cast<std::size_t>(site)]});
        }
    }
    actor.cores.clear();
    std::set<std::int64_t> shared;
    for (const CacheWork::Site& site : cache.sites) {
        actor.cores.push_back(site.cluster);
        if (shares_tiles_) {
            shared.insert(site.tile);
        }
    }
    actor.parts = std::ssize(actor.cores);
    actor.units = cache.shape.key_heads;
    for (auto* accesses : {&actor.reads, &actor.writes}) {
        for (Access& access : *accesses) {
            access.slices = actor.units;
        }
    }
    return {shared.begin(), shared.end()};
}

// A piece is as many positions as a tile takes at once, as keys and as values.
void SiteChooser::choose_tiles(CacheWork& cache, std::int64_t home, std::int64_t query_block) {
    const std::size_t type = type_.value_or(0);
    const Hardware& keys = target_.config.of_type(type).hardware;
    const FloorPlan& plan = target_.mapping.plan;
    cache.precision = target_.costs.precision_of({type}).get();
    cache.run = std::min(keys.tile_rows, keys.tile_columns);
    for (const Range rows : split_evenly(cache.shape.key_width, keys.tile_rows)) {
        cache.loads.push_back({.rows = rows.size(), .columns = 0});
    }
    for (const Range columns : split_evenly(cache.shape.value_width, keys.tile_columns)) {
        cache.loads.push_back({.rows = 0, .columns = columns.size()});
    }
    const std::int64_t length = target_.graph.tokens.value().generation.length();
    const std::int64_t runs =
        ceil_div(std::min(length, cache.shape.positions_kept(length) + query_block - 1), cache.run);
    cache.groups = cache.shape.key_heads;
    cache.stripes = std::clamp<std::int64_t>(std::ssize(uses_) / cache.groups, 1, runs);
    cache.pieces = ceil_div(runs, cache.stripes);

    const Geography geography(plan, {});
    std::vector<std::tuple<bool, std::int64_t, std::int64_t, std::int64_t>> ranked;
    for (const auto& [tile, uses] : uses_) {
        const std::int64_t cluster = plan.cluster_of_tile(tile);
        ranked.emplace_back(plan.chip_of_cluster(cluster) != plan.chip_of_cluster(home), uses,
                            geography.hops(cluster, geography.point_of(home)), tile);
    }
    std::ranges::sort(ranked);
    for (std::int64_t site = 0; site < cache.groups * cache.stripes; ++site) {
        const std::int64_t tile =
            std::get<3>(ranked[static_cast<std::size_t>(site) % ranked.size()]);
        ++uses_[tile];
        cache.sites.push_back({.cluster = plan.cluster_of_tile(tile), .tile = tile});
    }
}

// The run then finishes in this order: the actors up to an attention take a block's tokens one by
// one, the attention takes them together, and so on to the next.
void make_room_for_blocks(const Graph& graph, Program& program) {
    if (!graph.tokens) {
        return;
    }
    std::set<ActorId> attentions;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        if (program.actors[id].cache) {
            attentions.insert(id);
        }
    }
    for (Stream& stream : program.streams) {
        const auto next = attentions.lower_bound(stream.writer.value_or(0));
        const bool waits_for_block =
            next != attentions.end() &&
            (next == attentions.find(stream.writer.value_or(SIZE_MAX)) ||
             (!stream.readers.empty() && stream.readers.back().actor >= *next));
        stream.minimum =
            std::max(stream.minimum, (waits_for_block ? program.query_block : 1) * stream.vectors);
        if (stream.is_external && stream.writer && !graph.tokens->generation.scores_prompt &&
            program.actors[*stream.writer].gate.kind == Gate::Kind::head) {
            stream.minimum = program.sequences * stream.vectors;
        }
    }
}

}  // namespace crosstile
