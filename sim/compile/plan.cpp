#include "sim/compile/plan.h"

#include "models/analog/optimizer_traits.h"
#include "sim/compile/shards.h"

namespace crosstile {
namespace {

using After = std::vector<std::uint32_t>;

After operator+(After a, const After& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

OpCounts ops_of(OpClass op_class, std::int64_t count) {
    OpCounts ops;
    ops[op_class] = count;
    return ops;
}

Region registers_of(std::int64_t cluster) { return {{Place::Kind::registers, cluster}}; }

class Planner {
public:
    Planner(const Target& target, const Program& program, const Actor& actor, std::int64_t replica)
        : target_(target),
          program_(program),
          actor_(actor),
          matrix_(target.tiles_of(actor)),
          replica_(replica),
          analog_(target.costs.design().parameters),
          traits_(traits_of(analog_.optimizer)),
          home_(matrix_ == nullptr ? target.mapping.home[actor.node]
                                   : target.mapping.home_of(*matrix_, replica)),
          word_bytes_(static_cast<double>(target.spec.word_bits) / 8),
          ops_(actor.ops) {}

    Plan plan() {
        if (actor_.kind == ActorKind::write_weights || actor_.kind == ActorKind::program_tiles) {
            for (const Shard& shard : shards()) {
                for (const std::size_t block : shard.blocks) {
                    actor_.kind == ActorKind::write_weights ? write_weights(shard, block)
                                                            : program_tile(shard, block);
                }
            }
            return std::move(plan_);
        }
        After operands;
        for (const ParameterTraffic& traffic : actor_.parameters) {
            operands = operands + move(program_.parameters[traffic.parameter], registers_of(home_),
                                       amount_of(traffic, traffic.read), {});
        }
        std::vector<Source> sources;
        for (std::size_t index = 0; index < actor_.reads.size(); ++index) {
            sources.push_back(open({false, index}));
        }
        const std::size_t for_tiles =
            matrix_ == nullptr || actor_.is_sequential ? 0 : sources.size();
        for (std::size_t index = for_tiles; index < sources.size(); ++index) {
            operands = operands + deliver(sources[index], home_);
        }
        if (actor_.kind == ActorKind::update && matrix_ != nullptr) {
            operands = operands + update(sources[0], sources[1]);
        } else if (matrix_ != nullptr) {
            operands =
                operands + (actor_.is_sequential ? read_recurrent(operands) : read(sources[0]));
        }
        finish(operands);
        return std::move(plan_);
    }

private:
    /// Where a burst's words can be read, once `ready`.
    struct Source {
        Region region;
        Amount amount;
        After ready;
    };

    [[nodiscard]] std::vector<Shard> shards() const {
        return shards_of(target_.mapping, *matrix_, replica_);
    }
    [[nodiscard]] bool is_backward() const { return actor_.kind == ActorKind::backward; }
    [[nodiscard]] double bytes(std::int64_t words) const {
        return static_cast<double>(words) * word_bytes_;
    }
    [[nodiscard]] double state_bytes(std::int64_t words) const {
        return static_cast<double>(words * target_.spec.state_bits) / 8;
    }
    [[nodiscard]] std::int64_t all_inputs() const {
        return matrix_->shape.groups * matrix_->shape.rows;
    }
    [[nodiscard]] std::int64_t all_outputs() const {
        return matrix_->shape.groups * matrix_->shape.columns;
    }
    [[nodiscard]] Amount amount_of(const ParameterTraffic& traffic, std::int64_t words) const {
        return {traffic.per_firing ? Amount::Of::firings : Amount::Of::windows,
                static_cast<double>(words * target_.bits_of(traffic.parameter)) / 8, std::nullopt,
                true};
    }
    static double bytes_in(const Stream& stream, std::int64_t words) {
        return static_cast<double>(words * stream.bits) / 8;
    }
    static double share(std::int64_t portion, std::int64_t whole) {
        return static_cast<double>(portion) / static_cast<double>(whole);
    }

    std::size_t add_route(const Route& route) {
        plan_.routes.push_back(route);
        return plan_.routes.size() - 1;
    }

    After add(Action action, const After& after) {
        const auto id = static_cast<std::uint32_t>(plan_.actions.size());
        action.waits_for = static_cast<std::int32_t>(after.size());
        plan_.actions.push_back(std::move(action));
        for (const std::uint32_t earlier : after) {
            plan_.actions[earlier].next.push_back(id);
        }
        return {id};
    }

    After move(const Region& from, const Region& to, Action action, const After& after) {
        if (from.place.kind == Place::Kind::registers && from.place == to.place) {
            return after;
        }
        action.route = add_route({.from = from, .to = to});
        return action.amount.factor == 0 ? after : add(std::move(action), after);
    }
    After move(const Region& from, const Region& to, const Amount& amount, const After& after) {
        return move(from, to, Action{.amount = amount}, after);
    }

    After compute(std::int64_t cluster, Action action, const After& after) {
        action.route = add_route({Route::Kind::core, cluster});
        return add(std::move(action), after);
    }

    After use_tile(std::size_t block, TileOperation operation, const After& after) {
        const Amount amount{operation == TileOperation::write_back ? Amount::Of::transfers
                                                                   : Amount::Of::firings};
        return add({.route = add_route({Route::Kind::tile, matrix_->tile_of(replica_, block)}),
                    .amount = amount,
                    .operation = operation,
                    .block = block},
                   after);
    }

    Source open(AccessId id) {
        const Access& access = actor_.access(id);
        const Stream& stream = program_.streams[access.stream];
        const Amount touched{Amount::Of::words, bytes_in(stream, 1), id};
        if (!access.line_buffer) {
            return {stream.ring(), touched};
        }
        return {*access.line_buffer, touched,
                move(stream.ring(), *access.line_buffer,
                     Amount{Amount::Of::needed, bytes_in(stream, stream.width), id}, {})};
    }

    After deliver(const Source& source, std::int64_t cluster) {
        return move(source.region, registers_of(cluster), source.amount, source.ready);
    }

    /// Only the inputs of the shard's blocks, or only their outputs.
    After deliver(const Source& source, const Shard& shard, bool of_outputs) {
        const Block& first = matrix_->blocks[shard.blocks[0]];
        const std::int64_t own = of_outputs ? shard.outputs : shard.inputs;
        const std::int64_t all = of_outputs ? all_outputs() : all_inputs();
        const std::int64_t before = (of_outputs ? first.outputs : first.inputs).begin;
        Action action{.amount = source.amount, .skipped = share(std::min(before, all - own), own)};
        action.amount.factor *= share(own, all);
        return move(source.region, registers_of(shard.cluster), std::move(action), source.ready);
    }

    /// Each tile of a cluster has an equal part of its optimizer memory.
    [[nodiscard]] Region state_of(const Shard& shard, std::size_t block) const {
        const FloorPlan& plan = target_.mapping.plan;
        const std::int64_t slot =
            matrix_->tile_of(replica_, block) % plan.tiles_per_chip % plan.tiles_per_cluster;
        const std::int64_t words = matrix_->blocks[block].shape.cells() * traits_.digital_matrices;
        return {{Place::Kind::optimizer_memory, shard.cluster},
                static_cast<std::uint64_t>(slot * target_.spec.optimizer_memory.bytes),
                ceil_div(words * target_.spec.state_bits, 8)};
    }

    After read(const Source& source) {
        After sums;
        std::int64_t partial_sums = -(is_backward() ? all_inputs() : all_outputs());
        for (const Shard& shard : shards()) {
            const After arrived = deliver(source, shard, is_backward());
            After results;
            for (const std::size_t block : shard.blocks) {
                results.push_back(use_tile(
                    block, is_backward() ? TileOperation::backward : TileOperation::forward,
                    arrived)[0]);
            }
            const std::int64_t made = is_backward() ? shard.block_inputs : shard.block_outputs;
            const std::int64_t sent =
                shard.cluster == home_ ? made : (is_backward() ? shard.inputs : shard.outputs);
            if (made > sent) {
                results =
                    compute(shard.cluster, {.ops = ops_of(OpClass::add, made - sent)}, results);
            }
            for (const std::uint32_t id : move(registers_of(shard.cluster), registers_of(home_),
                                               Amount{Amount::Of::firings, bytes(sent)}, results)) {
                sums.push_back(id);
            }
            partial_sums += sent;
        }
        ops_[OpClass::add] += partial_sums;
        return sums;
    }

    /// The vector is the core's own: the last hidden state, or the gradient of this step's gates.
    After read_recurrent(const After& operands) {
        const After ready =
            is_backward() ? compute(home_, {.ops = std::exchange(ops_, {})}, operands) : After();
        return read({registers_of(home_),
                     {Amount::Of::firings, bytes(is_backward() ? all_outputs() : all_inputs())},
                     ready});
    }

    /// Returns what the bias's gradient waits for. The burst itself waits for every action.
    After update(const Source& inputs, const Source& gradients) {
        for (const Shard& shard : shards()) {
            After arrived = deliver(inputs, shard, false);
            arrived = arrived + deliver(gradients, shard, true);
            for (const std::size_t block : shard.blocks) {
                if (traits_.accumulates_digitally) {
                    accumulate(shard, block, arrived);
                    continue;
                }
                const After updated = use_tile(block, TileOperation::update, arrived);
                if (traits_.digital_matrices > 0) {
                    filter(shard, block, matrix_->blocks[block].shape.columns, updated);
                }
            }
        }
        return ops_.sum() > 0 ? deliver(gradients, home_) : gradients.ready;
    }

    /// The digital part of a transfer of `elements` weights, and the write that follows it.
    void filter(const Shard& shard, std::size_t block, std::int64_t elements, const After& after) {
        const Region memory = state_of(shard, block);
        const auto words = [&](std::int64_t each) {
            return Action{
                .amount = {Amount::Of::transfers, state_bytes(each * elements), std::nullopt, true},
                .block = block};
        };
        const After loaded =
            move(memory, registers_of(shard.cluster), words(traits_.words_read), after);
        OpCounts ops = ops_of(OpClass::compare, elements);
        ops[OpClass::add] = (traits_.ops_per_element - 1) * elements;
        const After filtered = compute(shard.cluster,
                                       {.amount = {Amount::Of::transfers},
                                        .ops = ops,
                                        .counted_as = Count::optimizer_ops,
                                        .block = block},
                                       loaded);
        move(registers_of(shard.cluster), memory, words(traits_.words_written), filtered);
        use_tile(block, TileOperation::write_back, filtered);
    }

    void accumulate(const Shard& shard, std::size_t block, const After& arrived) {
        const Region memory = state_of(shard, block);
        const std::int64_t cells = matrix_->blocks[block].shape.cells();
        const Amount chi{Amount::Of::windows, state_bytes(cells), std::nullopt, true};
        const After loaded = move(memory, registers_of(shard.cluster), chi, arrived);
        move(registers_of(shard.cluster), memory, chi,
             compute(shard.cluster,
                     {.ops = ops_of(OpClass::mac, cells), .accumulates = true, .block = block},
                     loaded));
    }

    void write_weights(const Shard& shard, std::size_t block) {
        filter(shard, block, matrix_->blocks[block].shape.rows, {});
    }

    void program_tile(const Shard& shard, std::size_t block) {
        const Region& all = program_.stored_weights[actor_.matrix.value_or(0)];
        const double stored = static_cast<double>(all.bytes) *
                              share(matrix_->blocks[block].shape.cells(),
                                    matrix_->shape.weights() * analog_.weights.weight_slices);
        const Region own{{Place::Kind::dram, target_.mapping.plan.chip_of_cluster(home_)},
                         all.address + static_cast<std::uint64_t>(
                                           std::exchange(stored_before_, stored_before_ + stored)),
                         std::max<std::int64_t>(static_cast<std::int64_t>(stored), 1)};
        use_tile(block, TileOperation::program,
                 move(own, registers_of(shard.cluster),
                      Amount{Amount::Of::firings, stored, std::nullopt, true}, {}));
    }

    void finish(const After& operands) {
        After done = compute(home_, {.ops = ops_, .finishes_values = true}, operands);
        for (const ParameterTraffic& traffic : actor_.parameters) {
            move(registers_of(home_), program_.parameters[traffic.parameter],
                 amount_of(traffic, traffic.written), done);
        }
        for (std::size_t index = 0; index < actor_.writes.size(); ++index) {
            store({true, index}, done);
        }
    }

    void store(AccessId id, After after) {
        const Access& access = actor_.access(id);
        const Stream& stream = program_.streams[access.stream];
        const Region sums = access.line_buffer.value_or(stream.ring());
        const Amount touched{Amount::Of::words, bytes_in(stream, 1), id};
        if (access.reach.overlaps()) {  // each word is added to what is there
            after = move(sums, registers_of(home_), touched, after);
            after = compute(
                home_,
                {.ops = ops_of(OpClass::add,
                               access.reach.is_held() ? 0 : access.reach.words_per_firing())},
                after);
        }
        after = move(registers_of(home_), sums, touched, after);
        if (access.line_buffer) {
            move(sums, stream.ring(),
                 Amount{Amount::Of::passed, bytes_in(stream, stream.width), id}, after);
        }
    }

    const Target& target_;
    const Program& program_;
    const Actor& actor_;
    const MappedMatrix* matrix_;
    std::int64_t replica_;
    const AnalogParameters& analog_;
    const OptimizerTraits& traits_;
    std::int64_t home_;
    double word_bytes_;
    OpCounts ops_;
    double stored_before_ = 0;  ///< Bytes of the blocks that have been programmed.
    Plan plan_;
};

}  // namespace

void plan_actors(const Target& target, Program& program) {
    for (Actor& actor : program.actors) {
        const MappedMatrix* matrix = target.tiles_of(actor);
        actor.plans.clear();
        for (std::int64_t replica = 0; replica < (matrix == nullptr ? 1 : matrix->replicas);
             ++replica) {
            actor.plans.push_back(Planner(target, program, actor, replica).plan());
        }
    }
}

}  // namespace crosstile
