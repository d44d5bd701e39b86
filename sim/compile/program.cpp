#include "sim/compile/program.h"

#include <algorithm>

#include "sim/compile/core_sharing.h"
#include "sim/compile/plan.h"
#include "sim/compile/token_program.h"
#include "sim/compile/turns.h"

namespace crosstile {
namespace {

/// Adam's are 3 for the mean, 4 for the mean square, 3 for the denominator and 3 for the step.
OpCounts operations_of_step(const DigitalOptimizer& optimizer, std::int64_t words) {
    const bool decays = optimizer.weight_decay > 0;
    const bool decays_gradient = decays && optimizer.kind != DigitalOptimizerKind::adamw;
    OpCounts ops;
    ops[OpClass::multiply] =
        words * ((optimizer.is_adaptive() ? 7 : 1 + optimizer.moments()) + (decays ? 1 : 0));
    ops[OpClass::add] = words * ((optimizer.is_adaptive() ? 4 : 1 + optimizer.moments()) +
                                 (decays_gradient ? 1 : 0));
    ops[OpClass::divide] = ops[OpClass::special] = optimizer.is_adaptive() ? words : 0;
    return ops;
}

class ProgramBuilder {
public:
    ProgramBuilder(const Target& target, Task task, std::int64_t batch, ProgramCache* cache,
                   std::int64_t prompt = 1)
        : target_(target),
          cache_(cache),
          graph_(target.graph),
          nodes_(graph_.nodes.size()),
          parameters_(graph_.parameters.size()),
          gates_(gates_of(graph_)),
          sites_(target) {
        program_.task = task;
        program_.batch = batch * prompt;
        program_.sequences = batch;
        program_.query_block = std::min(target.config.language.query_block, prompt);
        program_.stream_of.resize(graph_.tensors.size());
        program_.is_streamed = find_streamed_matrices(target, task);
        const bool trains_on_cores =
            trains() && !std::ranges::all_of(target.mapping.matrices, &MappedMatrix::is_on_tiles);
        program_.reuses_room =
            (target.mapping.stages > 1 || trains_on_cores) && target.keeps_data_local();
    }

    Program build() {
        add_actors();
        turns_.close(program_);
        keep_streams_in_lanes(target_, program_);
        return std::move(program_);
    }

private:
    void add_actors() {
        for (const TensorId input : graph_.inputs) {
            add_host_stream(input);
        }
        for (const TensorId input : trains() ? graph_.targets : std::vector<TensorId>()) {
            add_host_stream(input);
        }
        for (NodeId node = 0; node < nodes_.size(); ++node) {
            add_forward(node);
        }
        if (!trains()) {
            for (const TensorId output : graph_.outputs) {
                program_.streams[stream_of(output)].is_external = true;
            }
            return;
        }
        gradient_terms_.resize(program_.streams.size());
        for (NodeId node = nodes_.size(); node-- > 0;) {
            add_backward(node);
        }
        for (NodeId node = nodes_.size(); node-- > 0;) {
            add_update(node);
        }
        for (ParameterId parameter = 0; parameter < parameters_.size(); ++parameter) {
            close_step(parameter);
        }
    }

    struct NodeStreams {
        std::optional<ActorId> first_forward;
        std::optional<ActorId> forward;
        Bindings::Slot saved;
        Bindings::Slot gradient;
        Bindings::Slot saved_gradient;
    };
    struct ParameterActors {
        std::vector<ActorId> readers;
        std::vector<ActorId> trainers;   ///< Those that change it or add to its gradient.
        std::int64_t digital_words = 0;  ///< Of its gradient, that one step touches.
    };

    [[nodiscard]] bool trains() const { return program_.task == Task::training; }
    [[nodiscard]] StreamId stream_of(TensorId tensor) const {
        return program_.stream_of[tensor].value_or(0);
    }
    [[nodiscard]] const Operator& op_of(NodeId node) const { return *graph_.nodes[node].op; }
    [[nodiscard]] bool is_trained(ParameterId id) const {
        return trains() && graph_.parameters[id].trainable;
    }
    [[nodiscard]] bool needs_gradient(NodeId node, std::size_t input) const {
        return op_of(node).passes_gradient(input) &&
               depends_on_weights_[stream_of(graph_.nodes[node].inputs[input])];
    }
    [[nodiscard]] bool has_trained_parameters(NodeId node) const {
        const auto& ids = graph_.nodes[node].parameters;
        return std::any_of(ids.begin(), ids.end(), [&](ParameterId id) { return is_trained(id); });
    }

    StreamId add_stream(std::string name, std::int64_t width, std::int64_t vectors) {
        program_.streams.push_back({std::move(name), width, vectors, target_.spec.word_bits});
        depends_on_weights_.push_back(false);
        return program_.streams.size() - 1;
    }
    StreamId add_tensor_stream(TensorId id) {
        const Tensor& tensor = graph_.tensors[id];
        const StreamId stream = add_stream(tensor.name, tensor.type.width(), tensor.type.vectors());
        program_.streams[stream].bits = tensor.bits > 0 ? tensor.bits : target_.spec.word_bits;
        return program_.stream_of[id].emplace(stream);
    }
    StreamId add_gradient_stream(StreamId of) {
        const Stream& values = program_.streams[of];
        return add_stream("the gradient of " + values.name, values.width, values.vectors);
    }
    void add_host_stream(TensorId tensor) {
        program_.streams[add_tensor_stream(tensor)].is_external = true;
    }

    Actor begin_actor(ActorKind kind, NodeId node, const OpCounts& ops) const {
        Actor actor{.kind = kind,
                    .node = node,
                    .firings = op_of(node).firings(),
                    .ops = ops,
                    .matrix = target_.mapping.matrix_of[node]};
        actor.gate = gates_[node];
        if (const MappedMatrix* tiles = target_.tiles_of(actor)) {
            actor.lanes = tiles->replicas;
        }
        actor.is_sequential = op_of(node).is_recurrent() && kind != ActorKind::update;
        actor.bindings.inputs.resize(graph_.nodes[node].inputs.size());
        actor.bindings.input_gradients.resize(graph_.nodes[node].inputs.size());
        return actor;
    }

    StreamId add_access(const Actor& actor, std::vector<Access>& accesses, StreamId id,
                        const Reach& reach) const {
        const Stream& stream = program_.streams[id];
        const bool is_reversed = actor.is_sequential && actor.kind == ActorKind::backward;
        if (cache_ == nullptr) {
            accesses.push_back(
                {id, ReachTable(reach, actor.firings, stream.vectors, stream.width, is_reversed)});
            return id;
        }
        const auto known = cache_->reaches.try_emplace(
            {actor.node, actor.kind, &accesses == &actor.writes, accesses.size()}, reach,
            actor.firings, stream.vectors, stream.width, is_reversed);
        accesses.push_back({id, known.first->second});
        return id;
    }
    StreamId read(Actor& actor, StreamId id, const Reach& reach = Reach::same()) const {
        return add_access(actor, actor.reads, id, reach);
    }
    StreamId write(Actor& actor, StreamId id, const Reach& reach = Reach::same()) const {
        return add_access(actor, actor.writes, id, reach);
    }

    void read_inputs(Actor& actor) const {
        const Node& node = graph_.nodes[actor.node];
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            actor.bindings.inputs[input] =
                read(actor, stream_of(node.inputs[input]), node.op->input_reach(input));
            if (const auto expert = node.op->expert_of(input)) {
                actor.reads.back().gate = {Gate::Kind::expert, *expert};
            }
        }
    }

    /// Records what the next actor does with its node's parameters.
    void use_parameters(Actor& actor, bool reads, bool accumulates) {
        const Node& node = graph_.nodes[actor.node];
        for (std::size_t index = 0; index < node.parameters.size(); ++index) {
            const ParameterId id = node.parameters[index];
            const bool is_matrix = actor.matrix && index == 0;
            // Beside a matrix, only the forward pass needs the bias.
            const bool is_read =
                reads && (!actor.matrix || is_matrix || actor.kind == ActorKind::forward);
            const bool is_changed = accumulates && is_trained(id);
            const std::int64_t looked_up = index == 0 ? node.op->looked_up_words() : 0;
            const std::int64_t size = element_count(graph_.parameters[id].shape);
            const std::int64_t words = looked_up > 0 ? looked_up : size;
            ParameterActors& uses = parameters_[id];
            if (is_read) {
                uses.readers.push_back(program_.actors.size());
            }
            if (is_changed) {
                // Sums and pulses must come in one order, whatever the timing.
                if (!uses.trainers.empty() && uses.trainers.back() != program_.actors.size()) {
                    actor.barriers.push_back({uses.trainers.back()});
                }
                uses.trainers.push_back(program_.actors.size());
            }
            const MappedMatrix* tiles = is_matrix ? target_.tiles_of(actor) : nullptr;
            if (tiles != nullptr && is_changed && target_.trains_in_memory(*tiles, program_.task)) {
                uses.digital_words = size;
            }
            if (tiles != nullptr || (!is_read && !is_changed)) {
                continue;
            }
            if (is_changed) {
                uses.digital_words = std::min(
                    size, uses.digital_words +
                              (looked_up > 0 ? looked_up * actor.firings_per_step(program_.batch)
                                             : size));
            }
            actor.ops[OpClass::mac] += is_matrix ? size : 0;
            const std::int64_t passes =
                (is_read && (looked_up == 0 || !is_changed) ? 1 : 0) + (is_changed ? 1 : 0);
            actor.parameters.push_back({id, passes * words, is_changed ? words : 0, looked_up > 0});
        }
    }

    ActorId add_actor(Actor actor) {
        const ActorId id = program_.actors.size();
        if (op_of(actor.node).cache()) {
            choose_sites(actor, id);
        } else {
            share_among_cores(target_, program_, actor);
        }
        wait_for_router(actor);
        last_of_layer_[graph_.nodes[actor.node].layer] = id;
        if (actor.folds > 0) {
            prepare_folds(actor, id);
        }
        for (std::size_t index = 0; index < actor.reads.size(); ++index) {
            program_.streams[actor.reads[index].stream].readers.push_back({id, index});
        }
        for (const Access& access : actor.writes) {
            program_.streams[access.stream].writer = id;
        }
        program_.actors.push_back(std::move(actor));
        return id;
    }

    void choose_sites(Actor& actor, ActorId id) {
        const std::vector<std::int64_t> tiles = sites_.choose(actor, program_.query_block);
        if (!tiles.empty()) {
            turns_.take(tiles, actor, id, std::nullopt);
            turns_.join(tiles, id);
        }
    }

    /// An expert's weights are loaded only for a step that is known to need them.
    void wait_for_router(Actor& actor) const {
        if (graph_.tokens && actor.gate.kind == Gate::Kind::expert &&
            (actor.fires_once() || actor.folds > 0)) {
            actor.barriers.push_back(
                {last_of_layer_.at(graph_.tokens->mixtures[actor.gate.expert.mixture].choice)});
        }
    }

    void add_forward(NodeId id) {
        const Node& node = graph_.nodes[id];
        const Operator& op = *node.op;
        if (op.is_view()) {
            program_.stream_of[node.output] = stream_of(node.inputs[0]);
            return;
        }
        if (op.is_loss() && !trains()) {
            return;
        }
        const Work work = op.work(program_.task);
        Actor actor = begin_actor(ActorKind::forward, id, work.forward);
        if (trains() && op.needs_batch_statistics()) {
            Actor statistics =
                begin_actor(ActorKind::forward_statistics, id, work.forward_statistics);
            read_inputs(statistics);
            statistics.barriers.push_back({program_.actors.size() + 1, 1});
            actor.barriers.push_back(
                {nodes_[id].first_forward.emplace(add_actor(std::move(statistics)))});
        }
        wait_for_tiles(actor);
        read_inputs(actor);
        const StreamId output = write(actor, add_tensor_stream(node.output), op.output_reach());
        actor.bindings.output = output;
        program_.streams[output].is_external = op.is_loss();
        program_.streams[output].is_fused = graph_.tensors[node.output].is_fused;
        program_.streams[output].pin = target_.mapping.buffers[id];
        bool is_trainable = has_trained_parameters(id);
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            is_trainable = is_trainable || needs_gradient(id, input);
        }
        depends_on_weights_[output] = is_trainable;
        if (const std::int64_t words = op.training_needs().saved_words; is_trainable && words > 0) {
            actor.bindings.saved = nodes_[id].saved =
                write(actor, add_stream("the state of " + graph_.tensors[node.output].name, words,
                                        actor.firings));
        }
        use_parameters(actor, true, false);
        nodes_[id].forward = add_actor(std::move(actor));
    }

    /// For a matrix that each step loads. `user` must be the next actor that is added.
    void wait_for_tiles(Actor& user) {
        const MappedMatrix* matrix = target_.tiles_of(user);
        if (matrix == nullptr ||
            (matrix->stays && !target_.trains_in_memory(*matrix, program_.task))) {
            return;
        }
        const std::vector<std::int64_t> tiles(
            matrix->placement.begin(),
            matrix->placement.begin() + matrix->replicas * matrix->blocks_of_fold(0).size());
        const std::size_t index = user.matrix.value_or(0);
        // An update takes the place of the weights, and its changeovers hand out its sums.
        if (matrix->folds() > 1 || user.kind == ActorKind::update) {
            user.folds = matrix->folds();
            turns_.take(tiles, user, program_.actors.size(), std::nullopt);
        } else if (const auto loader = turns_.loader_of(tiles, index)) {
            user.barriers.push_back({*loader});
        } else {
            Actor actor = begin_actor(ActorKind::program_tiles, user.node, {});
            actor.loads_for = user.phase();
            turns_.take(tiles, actor, program_.actors.size(), index);
            parameters_[matrix->parameter].readers.push_back(program_.actors.size());
            user.barriers.push_back({add_actor(std::move(actor))});
        }
        turns_.join(tiles, program_.actors.size());
    }

    /// Each fold reads the whole step's inputs, and writes a part of every output.
    void prepare_folds(Actor& actor, ActorId id) {
        if (target_.tiles_of(actor) == nullptr) {
            std::vector<std::int64_t> rooms = actor.cores;  // numbered below the tiles
            std::ranges::transform(rooms, rooms.begin(),
                                   [](std::int64_t core) { return -1 - core; });
            turns_.take(rooms, actor, id, std::nullopt);
            turns_.join(rooms, id);
        }
        if (actor.folds == 1 || actor.is_sequential) {
            return;
        }
        for (const Access& access : actor.reads) {
            if (const auto writer = program_.streams[access.stream].writer) {
                actor.barriers.push_back({*writer});
            }
        }
        for (const Access& access : actor.writes) {
            program_.streams[access.stream].holds_step = true;
        }
    }

    /// The gradient of a node's output: the sum of what its readers sent back.
    Bindings::Slot gather_gradient(NodeId node) {
        const StreamId output = stream_of(graph_.nodes[node].output);
        const std::vector<StreamId> terms = gradient_terms_[output];
        if (terms.size() < 2) {
            return terms.empty() ? std::nullopt : std::optional(terms[0]);
        }
        Actor sum{.kind = ActorKind::sum_gradients,
                  .node = node,
                  .firings = program_.streams[output].vectors};
        sum.ops[OpClass::add] =
            static_cast<std::int64_t>(terms.size() - 1) * program_.streams[output].width;
        for (const StreamId term : terms) {
            read(sum, term);
        }
        const StreamId total = write(sum, add_gradient_stream(output));
        add_actor(std::move(sum));
        return total;
    }

    void read_for_backward(Actor& actor) const {
        const Node& node = graph_.nodes[actor.node];
        const NodeStreams& streams = nodes_[actor.node];
        const TrainingNeeds needs = node.op->training_needs();
        if (streams.gradient) {
            actor.bindings.output_gradient =
                read(actor, *streams.gradient, node.op->output_reach());
        }
        if (needs.inputs) {
            read_inputs(actor);
        }
        if (needs.output) {
            actor.bindings.output = read(actor, stream_of(node.output), node.op->output_reach());
        }
        if (streams.saved) {
            actor.bindings.saved = read(actor, *streams.saved);
        }
    }

    void add_backward(NodeId id) {
        const Node& node = graph_.nodes[id];
        const Operator& op = *node.op;
        if (op.is_view() || !depends_on_weights_[stream_of(node.output)]) {
            return;
        }
        const Bindings::Slot gradient = nodes_[id].gradient = gather_gradient(id);
        if ((!gradient && !op.is_loss()) ||
            (op.matrix() && !op.is_recurrent() && !needs_gradient(id, 0))) {
            return;
        }
        if (gradient && op.shares_gradient()) {
            for (const TensorId input : node.inputs) {
                gradient_terms_[stream_of(input)].push_back(*gradient);
            }
            return;
        }
        const Work work = op.work(Task::training);
        Actor actor = begin_actor(ActorKind::backward, id, work.backward);
        if (const auto first = nodes_[id].first_forward) {
            Actor statistics =
                begin_actor(ActorKind::backward_statistics, id, work.backward_statistics);
            read_for_backward(statistics);
            actor.barriers.push_back({add_actor(std::move(statistics))});
            program_.actors[*first].barriers.push_back({program_.actors.size(), 1});
        }
        wait_for_tiles(actor);
        read_for_backward(actor);
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            if (needs_gradient(id, input)) {
                const StreamId values = stream_of(node.inputs[input]);
                actor.bindings.input_gradients[input] = gradient_terms_[values].emplace_back(
                    write(actor, add_gradient_stream(values), op.input_reach(input)));
            }
        }
        if (const std::int64_t words = op.training_needs().saved_gradient_words; words > 0) {
            actor.bindings.saved_gradient = nodes_[id].saved_gradient =
                write(actor, add_stream("the gate gradients of " + graph_.tensors[node.output].name,
                                        words, actor.firings));
        }
        use_parameters(actor, true, !actor.matrix);
        add_actor(std::move(actor));
    }

    /// Beside a frozen matrix, which needs neither its tiles nor its inputs.
    void add_bias_update(Actor actor) {
        const NodeStreams& streams = nodes_[actor.node];
        actor.matrix.reset();
        if (streams.saved_gradient) {
            actor.bindings.saved_gradient = read(actor, *streams.saved_gradient);
        } else if (streams.gradient) {
            actor.bindings.output_gradient =
                read(actor, *streams.gradient, op_of(actor.node).output_reach());
        }
        use_parameters(actor, false, true);
        add_actor(std::move(actor));
    }

    void add_update(NodeId id) {
        const Node& node = graph_.nodes[id];
        const NodeStreams& streams = nodes_[id];
        const auto matrix = node.op->matrix();
        if (!matrix || !streams.gradient || !has_trained_parameters(id)) {
            return;
        }
        Work work = node.op->work(Task::training);
        if (node.parameters.size() > 1 && !is_trained(node.parameters[1])) {
            work.update = {};
        }
        Actor actor = begin_actor(ActorKind::update, id, work.update);
        if (!is_trained(node.parameters[0])) {
            add_bias_update(std::move(actor));
            return;
        }
        if (streams.saved && streams.saved_gradient) {
            actor.bindings.saved =
                read(actor, *streams.saved, {.kind = Reach::Kind::same, .words = matrix->rows});
            actor.bindings.saved_gradient = read(actor, *streams.saved_gradient);
        } else {
            read_inputs(actor);
            actor.bindings.output_gradient =
                read(actor, *streams.gradient, node.op->output_reach());
        }
        for (const ActorId reader : parameters_[node.parameters[0]].readers) {
            actor.barriers.push_back({reader});
        }
        wait_for_tiles(actor);
        use_parameters(actor, false, true);
        add_actor(std::move(actor));
    }

    /// Adds what ends a parameter's step, and makes the next step's reads wait for it.
    void close_step(ParameterId id) {
        const ParameterActors& uses = parameters_[id];
        if (uses.trainers.empty()) {
            return;
        }
        std::vector<ActorId> last{uses.trainers.back()};
        const auto on_tiles =
            std::find_if(uses.trainers.rbegin(), uses.trainers.rend(), [&](ActorId trainer) {
                const MappedMatrix* matrix = target_.tiles_of(program_.actors[trainer]);
                return matrix != nullptr && matrix->parameter == id;
            });
        if (on_tiles != uses.trainers.rend() &&
            target_.traits_for(*target_.tiles_of(program_.actors[*on_tiles]))
                .accumulates_digitally) {
            Actor actor =
                begin_actor(ActorKind::write_weights, program_.actors[*on_tiles].node, {});
            actor.barriers.push_back({last[0]});
            last.push_back(add_actor(std::move(actor)));
        }
        if (uses.digital_words > 0) {
            const DigitalOptimizer& optimizer = target_.config.training.digital;
            const std::int64_t words = optimizer.changes_every_word()
                                           ? element_count(graph_.parameters[id].shape)
                                           : uses.digital_words;
            const std::int64_t moved = (2 + optimizer.moments()) * words;
            Actor actor{.kind = ActorKind::step_parameters,
                        .node = program_.actors[last[0]].node,
                        .parameters = {{id, moved, moved, true}}};
            actor.ops = operations_of_step(optimizer, words);
            actor.barriers.push_back({last[0]});
            for (const ActorId reader : uses.readers) {
                actor.barriers.push_back({reader});
            }
            last.push_back(add_actor(std::move(actor)));
        }
        for (const ActorId reader : uses.readers) {
            for (const ActorId writer : last) {
                program_.actors[reader].barriers.push_back({writer, 1});
            }
        }
    }

    const Target& target_;
    ProgramCache* cache_;
    const Graph& graph_;
    Program program_;
    std::vector<NodeStreams> nodes_;
    std::vector<ParameterActors> parameters_;
    std::vector<bool> depends_on_weights_;               ///< By stream.
    std::vector<std::vector<StreamId>> gradient_terms_;  ///< By forward stream.
    Turns turns_;
    std::vector<Gate> gates_;  ///< By node.
    SiteChooser sites_;
    std::map<LayerId, ActorId> last_of_layer_;
};

Program placed_program(const Target& target, Program program, ProgramCache* cache) {
    find_minimum_capacities(program, cache);
    make_room_for_blocks(target.graph, program);
    allocate_buffers(target, program);
    assign_addresses(target, program);
    plan_actors(target, program);
    return program;
}

}  // namespace

Phase Actor::phase() const {
    switch (kind) {
        case ActorKind::forward:
        case ActorKind::forward_statistics:
            return Phase::forward;
        case ActorKind::program_tiles:
            return loads_for;
        case ActorKind::backward:
        case ActorKind::backward_statistics:
        case ActorKind::sum_gradients:
            return Phase::backward;
        default:
            return Phase::update;
    }
}

Program make_unplaced_program(const Target& target, Task task, std::int64_t batch) {
    return ProgramBuilder(target, task, batch, nullptr).build();
}

Program make_program(const Target& target, Task task, std::int64_t batch, ProgramCache* cache) {
    return placed_program(target, ProgramBuilder(target, task, batch, cache).build(), cache);
}

Program make_prefill_program(const Target& target, std::int64_t sequences) {
    const std::int64_t prompt = target.graph.tokens.value().generation.prompt;
    return placed_program(
        target, ProgramBuilder(target, Task::inference, sequences, nullptr, prompt).build(),
        nullptr);
}

}  // namespace crosstile
