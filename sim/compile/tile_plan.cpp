#include "sim/compile/plan_builder.h"
#include "sim/compile/shards.h"

// The plans of actors whose matrix is on tiles.

namespace crosstile {
namespace {

class TilePlanner {
public:
    TilePlanner(const Target& target, const Program& program, const Actor& actor,
                std::int64_t replica)
        : target_(target),
          program_(program),
          actor_(actor),
          matrix_(*target.tiles_of(actor)),
          replica_(replica),
          traits_(target.traits_for(matrix_)),
          home_(target.mapping.home_of(matrix_, replica)),
          builder_(target, program, actor, home_) {}

    Plan plan(std::int64_t fold, const FoldSums& sums) {
        if (actor_.kind == ActorKind::write_weights) {
            for_each_block(fold, [&](const Shard& shard, std::size_t block) {
                filter(shard, block, matrix_.blocks[block].shape.rows, {});
            });
        } else if (actor_.kind == ActorKind::program_tiles) {
            load(fold);
        } else {
            fire(fold, sums);
        }
        return take(matrix_.blocks_of_fold(fold));
    }

    Plan changeover(std::int64_t next) {
        const bool is_update = actor_.kind == ActorKind::update;
        const std::int64_t fold = is_update ? next - 1 : next;
        if (fold < 0 || fold == actor_.folds) {
            return take({});
        }
        is_update ? unload(fold) : load(fold);
        return take(matrix_.blocks_of_fold(fold));
    }

private:
    using Source = PlanBuilder::Source;

    Plan take(Range blocks) {
        Plan plan = builder_.take();
        plan.blocks = blocks;
        return plan;
    }

    [[nodiscard]] std::vector<Shard> shards(std::int64_t fold) const {
        return shards_of(target_.mapping, matrix_, replica_, fold);
    }
    template <typename Visit>
    void for_each_block(std::int64_t fold, Visit visit) const {
        for (const Shard& shard : shards(fold)) {
            for (const std::size_t block : shard.blocks) {
                visit(shard, block);
            }
        }
    }
    [[nodiscard]] bool is_backward() const { return actor_.kind == ActorKind::backward; }
    [[nodiscard]] double state_bytes(std::int64_t words) const {
        return static_cast<double>(words * target_.spec.state_bits) / 8;
    }
    [[nodiscard]] std::int64_t all_words(bool of_outputs) const {
        return matrix_.shape.groups * (of_outputs ? matrix_.shape.columns : matrix_.shape.rows);
    }
    [[nodiscard]] Amount each_firing(std::int64_t words) const {
        return {Amount::Of::firings, builder_.bytes(words)};
    }

    After use_tile(std::size_t block, TileOperation operation, const After& after) {
        const Amount amount{operation == TileOperation::write_back ? Amount::Of::transfers
                                                                   : Amount::Of::firings};
        return builder_.act({Route::Kind::tile, matrix_.tile_of(replica_, block)},
                            {.amount = amount, .operation = operation, .block = block}, after);
    }

    /// Only the inputs of the shard's blocks, or only their outputs.
    After deliver(const Source& source, const Shard& shard, bool of_outputs) {
        const Block& first = matrix_.blocks[shard.blocks[0]];
        const std::int64_t before = (of_outputs ? first.outputs : first.inputs).begin;
        return builder_.deliver(source, shard.cluster,
                                {before, before + (of_outputs ? shard.outputs : shard.inputs)},
                                all_words(of_outputs));
    }

    // The home core does the actor's own work on the results that this fold finishes.
    void fire(std::int64_t fold, const FoldSums& sums) {
        const Portion finished{sums.finished, all_words(!is_backward())};
        OpCounts ops = finished.share_of(actor_.ops);
        After operands = builder_.read_parameters(home_, finished);
        const std::vector<Source> sources = builder_.open_reads();
        if (actor_.kind == ActorKind::update) {
            operands = operands + update(fold, sources[0], sources[1], finished);
        } else {
            const Source vectors =
                actor_.is_sequential ? own_vectors(fold, sources, operands, ops) : sources[0];
            operands = operands + read(fold, vectors, sums, ops);
        }
        const After done = builder_.compute(home_, {.ops = ops, .finishes_values = true}, operands);
        builder_.write_parameters(home_, finished, done);
        if (actor_.kind != ActorKind::update && sums.carried_out > 0) {
            builder_.move(registers_of(home_), actor_.partial_sums, each_firing(sums.carried_out),
                          done);
        }
        for (std::size_t write = 0; write < actor_.writes.size() && sums.finished.size() > 0;
             ++write) {
            builder_.flush(write, builder_.store(write, home_, finished, finished.of, done));
        }
    }

    /// The vector is the core's own: the last hidden state, or the gradient of this firing's gates.
    Source own_vectors(std::int64_t fold, const std::vector<Source>& sources, After& operands,
                       OpCounts& ops) {
        const bool needs_operands = fold == (is_backward() ? 0 : matrix_.folds() - 1);
        for (std::size_t read = 0; needs_operands && read < sources.size(); ++read) {
            operands = operands + builder_.deliver(sources[read], home_);
        }
        Source vectors{registers_of(home_), each_firing(all_words(is_backward()))};
        if (is_backward()) {
            ops = {};
            vectors.ready =
                builder_.compute(home_, {.ops = needs_operands ? actor_.ops : ops}, operands);
        }
        return vectors;
    }

    /// Adds the home's share of the partial sums to `ops`.
    After read(std::int64_t fold, const Source& source, const FoldSums& sums, OpCounts& ops) {
        After arrived;
        if (sums.carried_in > 0) {
            arrived = builder_.move(actor_.partial_sums, registers_of(home_),
                                    each_firing(sums.carried_in), {});
        }
        ops[OpClass::add] += sums.carried_in - sums.touched;
        for (const Shard& shard : shards(fold)) {
            const After delivered = deliver(source, shard, is_backward());
            After results;
            for (const std::size_t block : shard.blocks) {
                results.push_back(use_tile(
                    block, is_backward() ? TileOperation::backward : TileOperation::forward,
                    delivered)[0]);
            }
            const std::int64_t made = is_backward() ? shard.block_inputs : shard.block_outputs;
            const std::int64_t sent =
                shard.cluster == home_ ? made : (is_backward() ? shard.inputs : shard.outputs);
            if (made > sent) {
                results = builder_.compute(shard.cluster,
                                           {.ops = ops_of(OpClass::add, made - sent)}, results);
            }
            for (const std::uint32_t id :
                 builder_.move(registers_of(shard.cluster), registers_of(home_), each_firing(sent),
                               results)) {
                arrived.push_back(id);
            }
            ops[OpClass::add] += sent;
        }
        return arrived;
    }

    /// Returns what the bias's gradient waits for. The burst itself waits for every action.
    After update(std::int64_t fold, const Source& inputs, const Source& gradients,
                 const Portion& finished) {
        for (const Shard& shard : shards(fold)) {
            After arrived = deliver(inputs, shard, false);
            arrived = arrived + deliver(gradients, shard, true);
            for (const std::size_t block : shard.blocks) {
                if (traits_.accumulates_digitally) {
                    accumulate(shard, block, arrived);
                    continue;
                }
                const After updated = use_tile(block, TileOperation::update, arrived);
                if (traits_.digital_matrices > 0) {
                    filter(shard, block, matrix_.blocks[block].shape.columns, updated);
                }
            }
        }
        return actor_.ops.sum() > 0
                   ? builder_.deliver(gradients, home_, finished.units, finished.of)
                   : gradients.ready;
    }

    /// Each tile of a cluster has an equal part of its optimizer memory.
    [[nodiscard]] Region state_of(const Shard& shard, std::size_t block) const {
        const FloorPlan& plan = target_.mapping.plan;
        const std::int64_t slot =
            matrix_.tile_of(replica_, block) % plan.tiles_per_chip % plan.tiles_per_cluster;
        const std::int64_t words = matrix_.blocks[block].shape.cells() * traits_.digital_matrices;
        return {{Place::Kind::optimizer_memory, shard.cluster},
                static_cast<std::uint64_t>(slot * target_.spec.optimizer_memory.bytes),
                ceil_div(words * target_.spec.state_bits, 8)};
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
            builder_.move(memory, registers_of(shard.cluster), words(traits_.words_read), after);
        OpCounts ops = ops_of(OpClass::compare, elements);
        ops[OpClass::add] = (traits_.ops_per_element - 1) * elements;
        const After filtered = builder_.compute(shard.cluster,
                                                {.amount = {Amount::Of::transfers},
                                                 .ops = ops,
                                                 .counted_as = Count::optimizer_ops,
                                                 .block = block},
                                                loaded);
        builder_.move(registers_of(shard.cluster), memory, words(traits_.words_written), filtered);
        use_tile(block, TileOperation::write_back, filtered);
    }

    void accumulate(const Shard& shard, std::size_t block, const After& arrived) {
        const Region memory = state_of(shard, block);
        const std::int64_t cells = matrix_.blocks[block].shape.cells();
        const Amount chi{Amount::Of::windows, state_bytes(cells), std::nullopt, true};
        const After loaded = builder_.move(memory, registers_of(shard.cluster), chi, arrived);
        const After added = builder_.compute(
            shard.cluster,
            {.ops = ops_of(OpClass::mac, cells), .accumulates = true, .block = block}, loaded);
        builder_.move(registers_of(shard.cluster), memory, chi, added);
    }

    /// Where a block's weights, or its gradients, lie in memory, and their bytes.
    [[nodiscard]] std::pair<Region, Amount> stored(std::size_t block, bool of_gradients) const {
        Region all = program_.stored_weights[actor_.matrix.value_or(0)];
        if (target_.trains_in_memory(matrix_, program_.task)) {
            all = program_.parameters[matrix_.parameter];
            all.bytes = static_cast<std::int64_t>(
                builder_.parameter_bytes(matrix_.parameter, matrix_.shape.weights()));
            all.address += static_cast<std::uint64_t>(of_gradients ? all.bytes : 0);
        } else if (all.place.kind == Place::Kind::dram) {
            all.place.index = target_.mapping.plan.chip_of_cluster(home_);
        }
        const std::int64_t slices = target_.parameters_of(matrix_).weights.weight_slices;
        const double of_cell =
            static_cast<double>(all.bytes) / static_cast<double>(matrix_.shape.weights() * slices);
        const Block& own = matrix_.blocks[block];
        const std::int64_t before =
            (own.outputs.begin * matrix_.shape.rows + own.rows.begin * own.columns.size()) *
                slices +
            own.slice * own.shape.cells();
        const double bytes = of_cell * static_cast<double>(own.shape.cells());
        return {{all.place,
                 all.address + static_cast<std::uint64_t>(of_cell * static_cast<double>(before)),
                 std::max<std::int64_t>(static_cast<std::int64_t>(bytes), 1)},
                {Amount::Of::firings, bytes, std::nullopt, true}};
    }

    void load(std::int64_t fold) {
        for_each_block(fold, [&](const Shard& shard, std::size_t block) {
            const auto [region, amount] = stored(block, false);
            use_tile(block, TileOperation::program,
                     builder_.move(region, registers_of(shard.cluster), amount, {}));
        });
    }

    void unload(std::int64_t fold) {
        for_each_block(fold, [&](const Shard& shard, std::size_t block) {
            const auto [region, amount] = stored(block, true);
            builder_.move(registers_of(shard.cluster), region, amount,
                          use_tile(block, TileOperation::unload, {}));
        });
    }

    const Target& target_;
    const Program& program_;
    const Actor& actor_;
    const MappedMatrix& matrix_;
    std::int64_t replica_;
    const OptimizerTraits& traits_;
    std::int64_t home_;
    PlanBuilder builder_;
};

}  // namespace

void plan_on_tiles(const Target& target, const Program& program, Actor& actor) {
    const auto planner = [&](std::int64_t replica) {
        return TilePlanner(target, program, actor, replica);
    };
    const std::vector<FoldSums> sums = sums_by_fold(*target.tiles_of(actor), actor);
    for (std::int64_t replica = 0; actor.folds == 0 && replica < actor.lanes; ++replica) {
        actor.plans.push_back(planner(replica).plan(0, sums[0]));
    }
    for (std::int64_t fold = 0; actor.folds > 0 && fold <= actor.folds; ++fold) {
        actor.changeovers.push_back(planner(0).changeover(fold));
        if (fold < actor.folds) {
            actor.plans.push_back(planner(0).plan(fold, sums[static_cast<std::size_t>(fold)]));
        }
    }
}

}  // namespace crosstile
