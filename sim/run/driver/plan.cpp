#include "sim/run/driver/plan.h"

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

Place registers_of(std::int64_t cluster) { return {Place::Kind::registers, cluster}; }

class Planner {
public:
    Planner(const Target& target, const Program& program, const Actor& actor, std::int64_t replica,
            Machine& machine)
        : target_(target),
          program_(program),
          actor_(actor),
          matrix_(target.tiles_of(actor)),
          replica_(replica),
          machine_(machine),
          traits_(traits_of(machine.parameters().optimizer.kind)),
          home_(matrix_ == nullptr ? target.mapping.home[actor.node]
                                   : target.mapping.home_of(*matrix_, replica)),
          line_buffer_{Place::Kind::local_buffer, target.mapping.home[actor.node]},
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
            operands = operands + move(program_.parameter_places[traffic.parameter],
                                       registers_of(home_), amount_of(traffic, traffic.read), {});
        }
        std::vector<Source> sources;
        for (const Access& access : actor_.reads) {
            sources.push_back(open(access));
        }
        const std::size_t for_tiles =
            matrix_ == nullptr || actor_.is_sequential ? 0 : sources.size();
        for (std::size_t index = for_tiles; index < sources.size(); ++index) {
            operands = operands + deliver(sources[index], home_, 1.0);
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
        Place place;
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
                static_cast<double>(words * target_.bits_of(traffic.parameter)) / 8, nullptr, true};
    }
    static double bytes_in(const Stream& stream, std::int64_t words) {
        return static_cast<double>(words * stream.bits) / 8;
    }
    static double share(std::int64_t portion, std::int64_t whole) {
        return static_cast<double>(portion) / static_cast<double>(whole);
    }

    After add(Action action, const After& after) {
        const auto id = static_cast<std::uint32_t>(plan_.size());
        action.waits_for = static_cast<std::int32_t>(after.size());
        plan_.push_back(std::move(action));
        for (const std::uint32_t earlier : after) {
            plan_[earlier].next.push_back(id);
        }
        return {id};
    }

    After move(const Place& from, const Place& to, const Amount& amount, const After& after,
               std::size_t block = 0) {
        const Path& path = machine_.between(from, to);
        return path.empty() || amount.factor == 0
                   ? after
                   : add({.path = &path, .amount = amount, .block = block}, after);
    }

    After compute(std::int64_t cluster, Action action, const After& after) {
        action.kind = Action::Kind::core;
        action.path = &machine_.to_core(cluster);
        return add(std::move(action), after);
    }

    After use_tile(std::size_t block, TileOperation operation, const After& after) {
        const Amount amount{operation == TileOperation::write_back ? Amount::Of::transfers
                                                                   : Amount::Of::firings};
        return add({.kind = Action::Kind::tile,
                    .path = &machine_.to_tile(matrix_->tile_of(replica_, block)),
                    .amount = amount,
                    .operation = operation,
                    .block = block},
                   after);
    }

    Source open(const Access& access) {
        const Stream& stream = program_.streams[access.stream];
        const Amount touched{Amount::Of::words, bytes_in(stream, 1), &access.reach};
        if (!access.has_line_buffer) {
            return {stream.place, touched};
        }
        return {line_buffer_, touched,
                move(stream.place, line_buffer_,
                     {Amount::Of::needed, bytes_in(stream, stream.width), &access.reach}, {})};
    }

    After deliver(const Source& source, std::int64_t cluster, double portion) {
        Amount amount = source.amount;
        amount.factor *= portion;
        return move(source.place, registers_of(cluster), amount, source.ready);
    }

    After read(const Source& source) {
        After sums;
        std::int64_t partial_sums = -(is_backward() ? all_inputs() : all_outputs());
        for (const Shard& shard : shards()) {
            const After arrived = deliver(source, shard.cluster,
                                          is_backward() ? share(shard.outputs, all_outputs())
                                                        : share(shard.inputs, all_inputs()));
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
                                               {Amount::Of::firings, bytes(sent)}, results)) {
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
            After arrived = deliver(inputs, shard.cluster, share(shard.inputs, all_inputs()));
            arrived =
                arrived + deliver(gradients, shard.cluster, share(shard.outputs, all_outputs()));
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
        return ops_.sum() > 0 ? deliver(gradients, home_, 1.0) : gradients.ready;
    }

    /// The digital part of a transfer of `elements` weights, and the write that follows it.
    void filter(const Shard& shard, std::size_t block, std::int64_t elements, const After& after) {
        const Place memory{Place::Kind::optimizer_memory, shard.cluster};
        const auto words = [&](std::int64_t each) {
            return Amount{Amount::Of::transfers, state_bytes(each * elements), nullptr, true};
        };
        const After loaded =
            move(memory, registers_of(shard.cluster), words(traits_.words_read), after, block);
        const After filtered = compute(shard.cluster,
                                       {.amount = {Amount::Of::transfers},
                                        .ops = filter_ops(traits_, elements),
                                        .counted_as = Count::optimizer_ops,
                                        .block = block},
                                       loaded);
        move(registers_of(shard.cluster), memory, words(traits_.words_written), filtered, block);
        use_tile(block, TileOperation::write_back, filtered);
    }

    void accumulate(const Shard& shard, std::size_t block, const After& arrived) {
        const Place memory{Place::Kind::optimizer_memory, shard.cluster};
        const std::int64_t cells = matrix_->blocks[block].shape.cells();
        const Amount chi{Amount::Of::windows, state_bytes(cells), nullptr, true};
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
        const Place dram{Place::Kind::dram, target_.mapping.plan.chip_of_cluster(home_)};
        const double stored =
            static_cast<double>(target_.stored_bytes(*matrix_)) *
            share(matrix_->blocks[block].shape.cells(),
                  matrix_->shape.weights() * machine_.parameters().weights.weight_slices);
        use_tile(block, TileOperation::program,
                 move(dram, registers_of(shard.cluster),
                      {Amount::Of::firings, stored, nullptr, true}, {}));
    }

    void finish(const After& operands) {
        After done = compute(home_, {.ops = ops_, .finishes_values = true}, operands);
        for (const ParameterTraffic& traffic : actor_.parameters) {
            move(registers_of(home_), program_.parameter_places[traffic.parameter],
                 amount_of(traffic, traffic.written), done);
        }
        for (const Access& access : actor_.writes) {
            store(access, done);
        }
    }

    void store(const Access& access, After after) {
        const Stream& stream = program_.streams[access.stream];
        const Place sums = access.has_line_buffer ? line_buffer_ : stream.place;
        const Amount touched{Amount::Of::words, bytes_in(stream, 1), &access.reach};
        if (access.reach.overlaps()) {  // each word is added to what is there
            after = move(sums, registers_of(home_), touched, after);
            after = compute(
                home_,
                {.ops = ops_of(OpClass::add,
                               access.reach.is_held() ? 0 : access.reach.words_per_firing())},
                after);
        }
        after = move(registers_of(home_), sums, touched, after);
        if (access.has_line_buffer) {
            move(line_buffer_, stream.place,
                 {Amount::Of::passed, bytes_in(stream, stream.width), &access.reach}, after);
        }
    }

    const Target& target_;
    const Program& program_;
    const Actor& actor_;
    const MappedMatrix* matrix_;
    std::int64_t replica_;
    Machine& machine_;
    const OptimizerTraits& traits_;
    std::int64_t home_;
    Place line_buffer_;
    double word_bytes_;
    OpCounts ops_;
    Plan plan_;
};

}  // namespace

OpCounts filter_ops(const OptimizerTraits& traits, std::int64_t elements) {
    OpCounts ops = ops_of(OpClass::compare, elements);
    ops[OpClass::add] = (traits.ops_per_element - 1) * elements;
    return ops;
}

Plan plan_actor(const Target& target, const Program& program, const Actor& actor,
                std::int64_t replica, Machine& machine) {
    return Planner(target, program, actor, replica, machine).plan();
}

}  // namespace crosstile
