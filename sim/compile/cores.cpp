#include "sim/compile/cores.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/compile/geography.h"
#include "sim/compile/recipe.h"
#include "sim/compile/token_program.h"
#include "sim/io/text.h"

// Gives each node its cores, and its output a buffer where the recipe chooses one.

namespace crosstile {
namespace {

/// Mixed precision's outer products fill the tiles' cores, so work that is spread only queues
/// there.
bool cores_train_tiles(const MappingProblem& problem, const Mapping& mapping) {
    return problem.task == Task::training &&
           std::ranges::any_of(mapping.matrices, [&](const MappedMatrix& matrix) {
               return matrix.is_on_tiles() &&
                      traits_of(problem.costs.design_of(matrix.grade).parameters.optimizer)
                          .accumulates_digitally;
           });
}

class CoreAssigner {
public:
    CoreAssigner(const MappingProblem& problem, const Recipe& recipe, Mapping& mapping)
        : problem_(problem),
          graph_(problem.graph),
          spec_(problem.costs.spec()),
          recipe_(recipe),
          mapping_(mapping),
          geography_(mapping.plan, mapping.clusters),
          is_local_(problem.config.mapping.placement == PlacementRule::local),
          spreads_(problem.config.mapping.spreads && !cores_train_tiles(problem, mapping)),
          needs_(graph_.nodes.size()) {}

    void assign() {
        std::vector<std::optional<NodeId>> writer(graph_.tensors.size());
        for (NodeId id = 0; id < needs_.size(); ++id) {
            for (const TensorId input : graph_.nodes[id].inputs) {
                needs_[id].feeder = std::max(needs_[id].feeder, writer[input]);
            }
            writer[graph_.nodes[id].output] = id;
            measure(id);
        }
        look_ahead();
        for (NodeId id = 0; id < needs_.size(); ++id) {
            count_cores(id);
        }
        mapping_.cores.assign(needs_.size(), {});
        for (NodeId id = 0; id < needs_.size(); ++id) {
            if (const MappedMatrix* matrix = mapping_.tiles_of(id)) {
                occupy(id, homes_of(*matrix));
            }
        }
        for (NodeId id = 0; id < needs_.size(); ++id) {
            if (mapping_.tiles_of(id) == nullptr) {
                occupy(id, recipe_.nodes[id].cores.empty() ? choose(id) : checked_cores(id));
            }
        }
        pin_buffers();
    }

private:
    /// Times are of one sample, in seconds.
    struct Need {
        std::optional<NodeId> feeder;  ///< The writer of its newest input.
        double time = 0;               ///< On one core.
        double pace = 0;               ///< Of the nearest tiles.
        std::int64_t cores = 1;
    };

    [[nodiscard]] const Operator& op_of(NodeId id) const { return *graph_.nodes[id].op; }

    void measure(NodeId id) {
        const Operator& op = op_of(id);
        const bool trains = problem_.task == Task::training;
        Need& need = needs_[id];
        need.pace = need.feeder ? needs_[*need.feeder].pace : 0.0;
        if (op.is_view() || (op.is_loss() && !trains)) {
            return;
        }
        const Work work = op.work(problem_.task);
        OpCounts ops = work.forward;
        for (const OpCounts& more :
             {work.backward, work.update, work.forward_statistics, work.backward_statistics}) {
            ops += trains ? more : OpCounts();
        }
        if (const auto cache = op.cache()) {
            for (std::int64_t& count : ops.values) {
                count *= cache->positions_kept(graph_.tokens.value().generation.length());
            }
        }
        const MappedMatrix* tiles = mapping_.tiles_of(id);
        const auto matrix = tiles == nullptr ? op.matrix() : std::nullopt;
        ops[OpClass::mac] += matrix ? (trains ? 3 : 1) * matrix->weights() : 0;
        need.time = static_cast<double>(op.firings()) * core_time(ops, spec_.core).value();
        matrix_time_ += matrix ? need.time : 0.0;
        if (tiles != nullptr) {
            need.pace = (trains ? 2 : 1) * tile_time(*tiles, problem_.costs).value();
        }
    }

    /// A barrier may part an operator from the tiles before it, and join it to those after it.
    void look_ahead() {
        std::vector<double> ahead(needs_.size(), HUGE_VAL);
        for (NodeId id = needs_.size(); id-- > 0;) {
            Need& need = needs_[id];
            if (mapping_.tiles_of(id) != nullptr) {
                ahead[id] = need.pace;
            } else if (ahead[id] < HUGE_VAL) {
                need.pace = need.pace > 0 ? std::min(need.pace, ahead[id]) : ahead[id];
            }
            // A layer that takes one vector of each sample is no measure of those that take many.
            if (need.feeder && op_of(id).firings() > 1) {
                ahead[*need.feeder] = std::min(ahead[*need.feeder], ahead[id]);
            }
        }
    }

    void count_cores(NodeId id) {
        const Operator& op = op_of(id);
        Need& need = needs_[id];
        if (const MappedMatrix* tiles = mapping_.tiles_of(id)) {
            need.cores = tiles->replicas;
        } else {
            const std::int64_t given = recipe_.nodes[id].core_count;
            need.cores = useful_cores(
                op, std::min(given > 0 ? given : cores_by_rule(id), geography_.usable_count()));
        }
        slowest_ = std::max({slowest_, need.pace, need.time / static_cast<double>(need.cores)});
    }

    /// As many as keep pace with the tiles around it, and as one buffer's port can feed.
    [[nodiscard]] std::int64_t cores_by_rule(NodeId id) const {
        const Need& need = needs_[id];
        const Operator& op = op_of(id);
        const Division division = division_of(op);
        const Node& node = graph_.nodes[id];
        if ((!spreads_ && recipe_.core_pace == 1) || need.time == 0 || node.inputs.empty()) {
            return 1;
        }
        if (const auto cache = op.cache()) {
            return cores_for_cache(*cache, graph_.tokens.value().generation, spec_);
        }
        const auto matrix = op.matrix();
        const std::int64_t words = matrix ? op.firings() * matrix->groups * matrix->rows
                                          : std::max(graph_.tensors[node.inputs[0]].type.elements(),
                                                     graph_.tensors[node.output].type.elements());
        const double port = (problem_.task == Task::training ? 3 : 1) *
                            transfer_time(static_cast<double>(words * spec_.word_bits) / 8,
                                          spec_.local_buffer.bandwidth)
                                .value();
        // Where each core reads the whole input, the port's time grows with the cores.
        const bool has_parts = split_over(op, 2).parts > 1;
        const bool repeats_input = has_parts && division.slices[0] == 1;
        double cores = std::min(repeats_input ? std::sqrt(need.time / port) : need.time / port,
                                need.pace > 0 ? need.time / (recipe_.core_pace * need.pace) : 1e9);
        // In inference the matrices work at the same time, so they share the cores out.
        if (matrix && problem_.task == Task::inference) {
            cores = std::min(cores, 2 * static_cast<double>(geography_.usable_count()) * need.time /
                                        (recipe_.core_pace * matrix_time_));
        }
        if (has_parts && recipe_.core_pace >= 1) {
            cores = std::min(cores, static_cast<double>(division.units));
        }
        return std::max<std::int64_t>(std::llround(std::min(cores, 1e9)), 1);
    }

    /// Each once. The home in their middle comes first, since the line buffer is there.
    [[nodiscard]] std::vector<std::int64_t> homes_of(const MappedMatrix& matrix) const {
        std::vector<std::int64_t> homes{
            mapping_.home_of(matrix, is_local_ ? (matrix.replicas - 1) / 2 : 0)};
        for (std::int64_t replica = 0; replica < matrix.replicas; ++replica) {
            if (const std::int64_t home = mapping_.home_of(matrix, replica);
                std::ranges::count(homes, home) == 0) {
                homes.push_back(home);
            }
        }
        return homes;
    }

    void occupy(NodeId id, std::vector<std::int64_t> cores) {
        for (const std::int64_t core : cores) {
            load_[core] += needs_[id].time / static_cast<double>(cores.size());
        }
        mapping_.cores[id] = std::move(cores);
    }

    /// Where its newest input was made; without one, by the node before it or the first tiles.
    [[nodiscard]] std::int64_t anchor_of(NodeId id) const {
        if (id > 0) {
            return mapping_.home(needs_[id].feeder.value_or(id - 1));
        }
        if (!is_local_) {
            return 0;
        }
        const auto first = std::ranges::find_if(mapping_.matrices, &MappedMatrix::is_on_tiles);
        return first == mapping_.matrices.end()
                   ? geography_.nearest(0, geography_.grid().centre(), 1)[0]
                   : mapping_.home_of(*first, 0);
    }

    /// Whether it runs on the cores that made its vectors, which then never leave their registers.
    [[nodiscard]] bool follows_feeder(NodeId id) const {
        const Need& need = needs_[id];
        if (!need.feeder || !is_local_ || recipe_.nodes[id].core_count > 0 ||
            !graph_.tensors[graph_.nodes[*need.feeder].output].is_fused) {
            return false;
        }
        const std::int64_t cores = std::ssize(mapping_.cores[*need.feeder]);
        return cores > 1 && 2 * cores > need.cores &&
               (op_of(id).is_view() || split_over(op_of(id), cores).lanes == cores) &&
               (mapping_.tiles_of(*need.feeder) != nullptr ||
                split_over(op_of(*need.feeder), cores).parts == 1);
    }

    std::vector<std::int64_t> choose(NodeId id) {
        const Need& need = needs_[id];
        if (follows_feeder(id)) {
            return mapping_.cores[need.feeder.value_or(0)];
        }
        const std::int64_t anchor = anchor_of(id);
        const double share = need.time / static_cast<double>(need.cores);
        const double most = need.pace > 0 ? std::max(need.pace, share) : slowest_;
        if (need.cores == 1 && (!spreads_ || share == 0 || load_[anchor] + share <= most)) {
            return {anchor};
        }
        // A core that this would make a quarter too slow is as bad as one a hop further.
        std::vector<std::pair<double, std::int64_t>> ranked;
        for (const std::int64_t core : geography_.nearest(anchor, 2 * need.cores + 12)) {
            const double overload = most > 0 ? (load_[core] + share) / most - 1 : 0.0;
            ranked.emplace_back(
                static_cast<double>(geography_.hops(core, geography_.point_of(anchor))) +
                    4 * std::max(overload, 0.0),
                core);
        }
        std::ranges::stable_sort(ranked, {}, &std::pair<double, std::int64_t>::first);
        std::vector<std::int64_t> cores(static_cast<std::size_t>(need.cores));
        std::transform(ranked.begin(), ranked.begin() + need.cores, cores.begin(),
                       [](const auto& each) { return each.second; });
        return cores;
    }

    [[nodiscard]] std::vector<std::int64_t> checked_cores(NodeId id) const {
        const NodeRecipe& own = recipe_.nodes[id];
        const auto refuse = [&](const std::string& why) {
            throw InputError(own.origin, fmt::format("the mapping of layer {} {}",
                                                     in_quotes(problem_.layer_of(id).name), why));
        };
        if (const std::int64_t last = std::ranges::max(own.cores);
            last >= mapping_.plan.clusters()) {
            refuse(fmt::format("names core {}, but the machine has {}", last,
                               mapping_.plan.clusters()));
        }
        if (std::set(own.cores.begin(), own.cores.end()).size() < own.cores.size()) {
            refuse("names a core twice");
        }
        if (const std::int64_t useful = useful_cores(op_of(id), std::ssize(own.cores));
            useful < std::ssize(own.cores)) {
            refuse(fmt::format("names {} cores, but its work divides among {}", own.cores.size(),
                               useful));
        }
        return own.cores;
    }

    void pin_buffers() {
        std::vector<std::optional<NodeId>> reader(graph_.tensors.size());
        mapping_.buffers.assign(needs_.size(), std::nullopt);
        for (NodeId id = needs_.size(); id-- > 0;) {
            const Node& node = graph_.nodes[id];
            for (const TensorId input : node.inputs) {
                reader[input] = node.op->is_view() ? reader[node.output] : id;
            }
            const NodeRecipe& own = recipe_.nodes[id];
            const std::int64_t cluster = mapping_.home(
                own.buffer == BufferChoice::with_reader ? reader[node.output].value_or(id) : id);
            const Place place =
                own.buffer == BufferChoice::global
                    ? Place{Place::Kind::global_buffer, mapping_.plan.chip_of_cluster(cluster)}
                    : Place{Place::Kind::local_buffer, cluster};
            mapping_.buffers[id] =
                own.buffer == BufferChoice::by_rule ? own.pin : BufferPin{place, own.origin};
        }
    }

    const MappingProblem& problem_;
    const Graph& graph_;
    const MachineSpec& spec_;
    const Recipe& recipe_;
    Mapping& mapping_;
    Geography geography_;
    bool is_local_;
    bool spreads_;
    std::vector<Need> needs_;
    std::map<std::int64_t, double> load_;  ///< By core.
    double matrix_time_ = 0;               ///< Of all matrices on cores.
    double slowest_ = 0;                   ///< Of any tile, or of any node on its cores.
};

}  // namespace

Division division_of(const Operator& op) {
    const auto matrix = op.matrix();
    return matrix ? Division{matrix->groups * matrix->columns, {matrix->groups}} : op.division();
}

CoreSplit split_over(const Operator& op, std::int64_t cores) {
    // Each core then reads all weights, where it would otherwise read all vectors.
    if (const auto matrix = op.matrix();
        matrix && matrix->groups == 1 && !op.is_recurrent() && op.firings() >= matrix->columns) {
        return {cores, 1};
    }
    const std::int64_t parts = std::min(cores, division_of(op).units);
    const bool has_one_lane = op.matrix() || op.is_recurrent();
    return {has_one_lane ? 1 : cores / parts, parts};
}

std::int64_t useful_cores(const Operator& op, std::int64_t wanted) {
    const CoreSplit split = split_over(op, wanted);
    return split.lanes * split.parts;
}

Seconds core_time(const OpCounts& ops, const CoreSpec& core) {
    Seconds time;
    for (const OpClass op_class : every<OpClass>()) {
        time += ceil_div(ops[op_class], core.lanes) * (core.cycles[op_class] * core.cycle);
    }
    return time;
}

// The first block is the largest.
Seconds tile_time(const MappedMatrix& matrix, const MachineCosts& costs) {
    return static_cast<double>(matrix.vectors_per_sample * matrix.folds()) /
           static_cast<double>(matrix.replicas) *
           costs.design_of(matrix.grade).tile.read_interval(matrix.blocks[0].shape);
}

void assign_cores(const MappingProblem& problem, const Recipe& recipe, Mapping& mapping) {
    CoreAssigner(problem, recipe, mapping).assign();
}

}  // namespace crosstile
