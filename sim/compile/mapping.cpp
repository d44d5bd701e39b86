#include "sim/compile/mapping.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "models/analog/optimizer_traits.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

class Mapper {
public:
    Mapper(const Graph& graph, const Config& config, const MachineCosts& costs, Task task)
        : graph_(graph),
          config_(config),
          costs_(costs),
          spec_(costs.spec()),
          task_(task),
          arrays_per_tile_(
              task == Task::training && traits_of(config.analog.optimizer).has_fast_array ? 2 : 1) {
    }

    Mapping map() {
        collect_matrices();
        size_machine();
        if (config_.mapping.replication == Replication::automatic && needed_ <= capacity()) {
            replicate();
        }
        place_tiles();
        settle_placement(graph_, mapping_);
        return std::move(mapping_);
    }

private:
    [[nodiscard]] const Layer& layer_of(NodeId node) const {
        return graph_.layers[graph_.nodes[node].layer];
    }
    [[nodiscard]] std::int64_t capacity() const {
        return mapping_.plan.chips * mapping_.plan.tiles_per_chip;
    }

    void collect_matrices() {
        std::map<ParameterId, std::size_t> known;
        mapping_.matrix_of.resize(graph_.nodes.size());
        for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
            const Node& node = graph_.nodes[id];
            const auto shape = node.op->matrix();
            if (!shape) {
                continue;
            }
            const bool is_analog = layer_of(id).placement == Placement::analog;
            const auto [entry, is_new] =
                known.emplace(node.parameters[0], mapping_.matrices.size());
            if (is_new) {
                mapping_.matrices.push_back({.parameter = node.parameters[0], .shape = *shape});
                if (is_analog) {
                    split(mapping_.matrices.back(), layer_of(id));
                    mapping_.matrices.back().precision = costs_.precision_of(layer_of(id));
                }
            }
            MappedMatrix& matrix = mapping_.matrices[entry->second];
            const Layer& first = layer_of(is_new ? id : matrix.users[0]);
            if (matrix.shape != *shape || matrix.is_analog() != is_analog ||
                first.adc_bits != layer_of(id).adc_bits ||
                first.dac_bits != layer_of(id).dac_bits) {
                throw InputError(layer_of(id).origin,
                                 fmt::format("layers {} and {} share weights, but differ in "
                                             "placement, precision, groups or direction",
                                             in_quotes(layer_of(matrix.users[0]).name),
                                             in_quotes(layer_of(id).name)));
            }
            matrix.users.push_back(id);
            matrix.vectors_per_sample += node.op->firings();
            mapping_.matrix_of[id] = entry->second;
        }
    }

    // Blocks that add into the same outputs are neighbours, so most partial sums stay in a cluster.
    void split(MappedMatrix& matrix, const Layer& layer) {
        const MatrixShape& shape = matrix.shape;
        const std::int64_t slices = config_.analog.weights.weight_slices;
        const std::int64_t fitting =
            std::min(spec_.tile.rows / shape.rows, spec_.tile.columns / shape.columns);
        const std::int64_t packed =
            config_.mapping.pack_groups ? std::max<std::int64_t>(fitting, 1) : 1;
        needed_ += ceil_div(shape.groups, packed) * ceil_div(shape.rows, spec_.tile.rows) *
                   ceil_div(shape.columns, spec_.tile.columns) * slices;
        if (needed_ > limits::tiles) {
            throw InputError(layer.origin,
                             fmt::format("layer {}: the network needs more than the limit of {} "
                                         "tiles; raise tile.rows and tile.columns",
                                         in_quotes(layer.name), limits::tiles));
        }
        for (std::int64_t group = 0; group < shape.groups; group += packed) {
            const std::int64_t groups = std::min(packed, shape.groups - group);
            for (const Range columns : split_evenly(shape.columns, spec_.tile.columns)) {
                for (const Range rows : split_evenly(shape.rows, spec_.tile.rows)) {
                    const std::int64_t input = group * shape.rows + rows.begin;
                    const std::int64_t output = group * shape.columns + columns.begin;
                    for (std::int64_t slice = 0; slice < slices; ++slice) {
                        matrix.blocks.push_back({{rows.size(), columns.size(), groups},
                                                 group,
                                                 rows,
                                                 columns,
                                                 slice,
                                                 {input, input + groups * rows.size()},
                                                 {output, output + groups * columns.size()}});
                    }
                }
            }
        }
    }

    void size_machine() {
        const MappingOptions& options = config_.mapping;
        FloorPlan& plan = mapping_.plan;
        plan.tiles_per_cluster = spec_.tiles_per_cluster;
        plan.chips = options.chips.value_or(1);
        plan.arrays_per_chip =
            options.tiles_per_chip.value_or(ceil_div(needed_, plan.chips) * arrays_per_tile_);
        plan.tiles_per_chip = plan.arrays_per_chip / arrays_per_tile_;
        if (!options.chips && plan.tiles_per_chip > 0) {
            plan.chips = std::max<std::int64_t>(ceil_div(needed_, plan.tiles_per_chip), 1);
        }
        if (needed_ > capacity() && (task_ == Task::training || !options.stages)) {
            refuse_size(task_ == Task::training ? "training cannot run in stages"
                                                : "mapping.stages is off");
        }
    }

    [[noreturn]] void refuse_size(const std::string& why) const {
        const FloorPlan& plan = mapping_.plan;
        throw InputError(
            config_.origin_of("chip.tiles"),
            fmt::format(
                "chip.tiles: {} needs {} tiles{}, but the machine has {} on {} chip{}, and {}; "
                "raise chip.tiles or system.chips, or set one to auto",
                in_quotes(graph_.name), needed_ * arrays_per_tile_,
                arrays_per_tile_ > 1 ? fmt::format(" ({} for the weights and {} for the optimizer)",
                                                   needed_, needed_)
                                     : "",
                plan.chips * plan.arrays_per_chip, plan.chips, plan.chips == 1 ? "" : "s", why));
    }

    /// An estimate that only ranks the layers. The first block is the largest.
    [[nodiscard]] double time_per_sample(const MappedMatrix& matrix) const {
        const MachineDesign& design =
            matrix.precision ? *matrix.precision->design : costs_.design();
        return design.tile.read_interval(matrix.blocks[0].shape).value() *
               static_cast<double>(matrix.vectors_per_sample) /
               static_cast<double>(matrix.replicas);
    }

    // Copies of anything but the slowest layer would not raise the pipeline's rate.
    void replicate() {
        std::priority_queue<std::pair<double, std::size_t>> slowest;
        for (std::size_t index = 0; index < mapping_.matrices.size(); ++index) {
            if (mapping_.matrices[index].is_analog()) {
                slowest.emplace(time_per_sample(mapping_.matrices[index]), index);
            }
        }
        for (std::int64_t spare = std::min(capacity(), limits::tiles) - needed_;
             !slowest.empty();) {
            const std::size_t index = slowest.top().second;
            MappedMatrix& matrix = mapping_.matrices[index];
            spare -= static_cast<std::int64_t>(matrix.blocks.size());
            const bool has_order =
                std::any_of(matrix.users.begin(), matrix.users.end(), [&](NodeId user) {
                    const Operator& op = *graph_.nodes[user].op;
                    return op.is_recurrent() || op.output_reach().kind != Reach::Kind::same;
                });
            if (spare < 0 || has_order || matrix.replicas >= config_.mapping.vectors_in_flight) {
                return;
            }
            ++matrix.replicas;
            slowest.pop();
            slowest.emplace(time_per_sample(matrix), index);
        }
    }

    // Layers follow each other along the mesh's winding order, so most routes are a hop or two.
    void place_tiles() {
        std::int64_t next = 0;
        NodeId last_use = 0;
        for (MappedMatrix& matrix : mapping_.matrices) {
            if (!matrix.is_analog()) {
                continue;
            }
            const std::string name = in_quotes(layer_of(matrix.users[0]).name);
            if (matrix.tiles() > capacity()) {
                refuse_size(
                    fmt::format("layer {} alone needs {} in one stage", name, matrix.tiles()));
            }
            if (next + matrix.tiles() > capacity()) {
                if (last_use > matrix.users[0]) {
                    refuse_size(
                        fmt::format("shared weights are used both before and after layer {}, which "
                                    "starts a stage",
                                    name));
                }
                next = 0;
                ++mapping_.stages;
            }
            matrix.stage = mapping_.stages - 1;
            matrix.placement.resize(static_cast<std::size_t>(matrix.tiles()));
            std::iota(matrix.placement.begin(), matrix.placement.end(),
                      std::exchange(next, next + matrix.tiles()));
            last_use = std::max(last_use, matrix.users.back());
        }
    }

    const Graph& graph_;
    const Config& config_;
    const MachineCosts& costs_;
    const MachineSpec& spec_;
    Task task_;
    std::int64_t arrays_per_tile_;
    std::int64_t needed_ = 0;
    Mapping mapping_;
};

}  // namespace

std::vector<Range> split_evenly(std::int64_t size, std::int64_t most) {
    const std::int64_t count = ceil_div(size, most);
    std::vector<Range> ranges;
    for (std::int64_t index = 0, begin = 0; index < count; ++index) {
        const std::int64_t end = begin + size / count + (index < size % count ? 1 : 0);
        ranges.push_back({std::exchange(begin, end), end});
    }
    return ranges;
}

Mapping map_network(const Graph& graph, const Config& config, const MachineCosts& costs,
                    Task task) {
    return Mapper(graph, config, costs, task).map();
}

}  // namespace crosstile
