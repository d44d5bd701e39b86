#include "sim/compile/program.h"

#include <algorithm>

#include "models/analog/optimizer_traits.h"

namespace crosstile {
namespace {

class ProgramBuilder {
public:
    ProgramBuilder(const Target& target, Task task, std::int64_t batch)
        : target_(target),
          graph_(target.graph),
          nodes_(graph_.nodes.size()),
          parameters_(graph_.parameters.size()) {
        program_.task = task;
        program_.batch = batch;
        program_.stream_of.resize(graph_.tensors.size());
    }

    Program build() {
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
            return std::move(program_);
        }
        gradient_parts_.resize(program_.streams.size());
        for (NodeId node = nodes_.size(); node-- > 0;) {
            add_backward(node);
        }
        for (NodeId node = nodes_.size(); node-- > 0;) {
            add_update(node);
        }
        for (ParameterId parameter = 0; parameter < parameters_.size(); ++parameter) {
            close_step(parameter);
        }
        return std::move(program_);
    }

private:
    struct NodeStreams {
        std::optional<StageId> first_forward;
        std::optional<StageId> forward;
        Bindings::Slot saved;
        Bindings::Slot gradient;
        Bindings::Slot saved_gradient;
    };
    struct ParameterStages {
        std::vector<StageId> readers;
        std::vector<StageId> trainers;   ///< Those that change it or add to its gradient.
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

    Stage begin_stage(StageKind kind, NodeId node, const OpCounts& ops) const {
        Stage stage{.kind = kind,
                    .node = node,
                    .firings = op_of(node).firings(),
                    .ops = ops,
                    .matrix = target_.mapping.matrix_of[node]};
        stage.is_sequential = op_of(node).is_recurrent() && kind != StageKind::update;
        stage.bindings.inputs.resize(graph_.nodes[node].inputs.size());
        stage.bindings.input_gradients.resize(graph_.nodes[node].inputs.size());
        return stage;
    }

    StreamId add_access(const Stage& stage, std::vector<Access>& accesses, StreamId id,
                        const Reach& reach) const {
        const Stream& stream = program_.streams[id];
        const bool is_reversed = stage.is_sequential && stage.kind == StageKind::backward;
        accesses.push_back(
            {id, ReachTable(reach, stage.firings, stream.vectors, stream.width, is_reversed)});
        return id;
    }
    StreamId read(Stage& stage, StreamId id, const Reach& reach = Reach::same()) const {
        return add_access(stage, stage.reads, id, reach);
    }
    StreamId write(Stage& stage, StreamId id, const Reach& reach = Reach::same()) const {
        return add_access(stage, stage.writes, id, reach);
    }

    void read_inputs(Stage& stage) const {
        const Node& node = graph_.nodes[stage.node];
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            stage.bindings.inputs[input] =
                read(stage, stream_of(node.inputs[input]), node.op->input_reach(input));
        }
    }

    /// Records what the next stage does with its node's parameters.
    void use_parameters(Stage& stage, bool reads, bool accumulates) {
        const Node& node = graph_.nodes[stage.node];
        for (std::size_t index = 0; index < node.parameters.size(); ++index) {
            const ParameterId id = node.parameters[index];
            const bool is_matrix = stage.matrix && index == 0;
            // Beside a matrix, only the forward pass needs the bias.
            const bool is_read =
                reads && (!stage.matrix || is_matrix || stage.kind == StageKind::forward);
            const bool is_changed = accumulates && is_trained(id);
            const std::int64_t looked_up = index == 0 ? node.op->looked_up_words() : 0;
            const std::int64_t size = element_count(graph_.parameters[id].shape);
            const std::int64_t words = looked_up > 0 ? looked_up : size;
            ParameterStages& uses = parameters_[id];
            if (is_read) {
                uses.readers.push_back(program_.stages.size());
            }
            if (is_changed) {
                // Sums and pulses must come in one order, whatever the timing.
                if (!uses.trainers.empty() && uses.trainers.back() != program_.stages.size()) {
                    stage.barriers.push_back({uses.trainers.back()});
                }
                uses.trainers.push_back(program_.stages.size());
            }
            if ((is_matrix && target_.tiles_of(stage) != nullptr) || (!is_read && !is_changed)) {
                continue;
            }
            if (is_changed) {
                uses.digital_words = std::min(
                    size, uses.digital_words +
                              (looked_up > 0 ? looked_up * stage.firings_per_step(program_.batch)
                                             : size));
            }
            stage.ops[OpClass::mac] += is_matrix ? size : 0;
            const std::int64_t passes =
                (is_read && (looked_up == 0 || !is_changed) ? 1 : 0) + (is_changed ? 1 : 0);
            stage.parameters.push_back({id, passes * words, is_changed ? words : 0, looked_up > 0});
        }
    }

    StageId add_stage(Stage stage) {
        const StageId id = program_.stages.size();
        for (std::size_t index = 0; index < stage.reads.size(); ++index) {
            program_.streams[stage.reads[index].stream].readers.push_back({id, index});
        }
        for (const Access& access : stage.writes) {
            program_.streams[access.stream].writer = id;
        }
        program_.stages.push_back(std::move(stage));
        return id;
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
        Stage stage = begin_stage(StageKind::forward, id, work.forward);
        if (trains() && op.needs_batch_statistics()) {
            Stage statistics =
                begin_stage(StageKind::forward_statistics, id, work.forward_statistics);
            read_inputs(statistics);
            statistics.barriers.push_back({program_.stages.size() + 1, 1});
            stage.barriers.push_back(
                {nodes_[id].first_forward.emplace(add_stage(std::move(statistics)))});
        }
        if (target_.mapping.stages > 1 && target_.tiles_of(stage) != nullptr) {
            wait_for_tiles(stage);
        }
        read_inputs(stage);
        const StreamId output = write(stage, add_tensor_stream(node.output), op.output_reach());
        stage.bindings.output = output;
        program_.streams[output].is_external = op.is_loss();
        program_.streams[output].is_fused = graph_.tensors[node.output].is_fused;
        bool is_trainable = has_trained_parameters(id);
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            is_trainable = is_trainable || needs_gradient(id, input);
        }
        depends_on_weights_[output] = is_trainable;
        if (const std::int64_t words = op.training_needs().saved_words; is_trainable && words > 0) {
            stage.bindings.saved = nodes_[id].saved =
                write(stage, add_stream("the state of " + graph_.tensors[node.output].name, words,
                                        stage.firings));
        }
        use_parameters(stage, true, false);
        nodes_[id].forward = add_stage(std::move(stage));
    }

    /// A matrix is programmed when those that were on its tiles are done: in this step, or for the
    /// machine's first filling, in the step before.
    void wait_for_tiles(Stage& reader) {
        const MappedMatrix& matrix = *target_.tiles_of(reader);
        if (reader.node == matrix.users[0]) {
            Stage stage = begin_stage(StageKind::program_tiles, reader.node, {});
            for (const StageId earlier : tile_readers_) {
                if (share_tiles(*target_.tiles_of(program_.stages[earlier]), matrix)) {
                    stage.barriers.push_back({earlier});
                }
            }
            programmers_.push_back(add_stage(std::move(stage)));
        }
        for (const StageId id : programmers_) {
            Stage& programmer = program_.stages[id];
            if (share_tiles(*target_.tiles_of(programmer), matrix)) {
                programmer.barriers.push_back({program_.stages.size(), 1});
            }
            if (programmer.matrix == reader.matrix) {
                reader.barriers.push_back({id});
            }
        }
        tile_readers_.push_back(program_.stages.size());
    }

    static bool share_tiles(const MappedMatrix& a, const MappedMatrix& b) {
        return a.first_tile < b.first_tile + b.tiles() && b.first_tile < a.first_tile + a.tiles();
    }

    /// The gradient of a node's output: the sum of what its readers sent back.
    Bindings::Slot gather_gradient(NodeId node) {
        const StreamId output = stream_of(graph_.nodes[node].output);
        const std::vector<StreamId> parts = gradient_parts_[output];
        if (parts.size() < 2) {
            return parts.empty() ? std::nullopt : std::optional(parts[0]);
        }
        Stage sum{.kind = StageKind::sum_gradients,
                  .node = node,
                  .firings = program_.streams[output].vectors};
        sum.ops[OpClass::add] =
            static_cast<std::int64_t>(parts.size() - 1) * program_.streams[output].width;
        for (const StreamId part : parts) {
            read(sum, part);
        }
        const StreamId total = write(sum, add_gradient_stream(output));
        add_stage(std::move(sum));
        return total;
    }

    void read_for_backward(Stage& stage) const {
        const Node& node = graph_.nodes[stage.node];
        const NodeStreams& streams = nodes_[stage.node];
        const TrainingNeeds needs = node.op->training_needs();
        if (streams.gradient) {
            stage.bindings.output_gradient =
                read(stage, *streams.gradient, node.op->output_reach());
        }
        if (needs.inputs) {
            read_inputs(stage);
        }
        if (needs.output) {
            stage.bindings.output = read(stage, stream_of(node.output), node.op->output_reach());
        }
        if (streams.saved) {
            stage.bindings.saved = read(stage, *streams.saved);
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
                gradient_parts_[stream_of(input)].push_back(*gradient);
            }
            return;
        }
        const Work work = op.work(Task::training);
        Stage stage = begin_stage(StageKind::backward, id, work.backward);
        if (const auto first = nodes_[id].first_forward) {
            Stage statistics =
                begin_stage(StageKind::backward_statistics, id, work.backward_statistics);
            read_for_backward(statistics);
            stage.barriers.push_back({add_stage(std::move(statistics))});
            program_.stages[*first].barriers.push_back({program_.stages.size(), 1});
        }
        read_for_backward(stage);
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            if (needs_gradient(id, input)) {
                const StreamId values = stream_of(node.inputs[input]);
                stage.bindings.input_gradients[input] = gradient_parts_[values].emplace_back(
                    write(stage, add_gradient_stream(values), op.input_reach(input)));
            }
        }
        if (const std::int64_t words = op.training_needs().saved_gradient_words; words > 0) {
            stage.bindings.saved_gradient = nodes_[id].saved_gradient =
                write(stage, add_stream("the gate gradients of " + graph_.tensors[node.output].name,
                                        words, stage.firings));
        }
        use_parameters(stage, true, !stage.matrix);
        add_stage(std::move(stage));
    }

    void add_update(NodeId id) {
        const Node& node = graph_.nodes[id];
        const NodeStreams& streams = nodes_[id];
        const auto matrix = node.op->matrix();
        if (!matrix || !streams.gradient || !is_trained(node.parameters[0])) {
            return;
        }
        Stage stage = begin_stage(StageKind::update, id, node.op->work(Task::training).update);
        if (streams.saved && streams.saved_gradient) {
            stage.bindings.saved =
                read(stage, *streams.saved, {.kind = Reach::Kind::same, .words = matrix->rows});
            stage.bindings.saved_gradient = read(stage, *streams.saved_gradient);
        } else {
            read_inputs(stage);
            stage.bindings.output_gradient =
                read(stage, *streams.gradient, node.op->output_reach());
        }
        for (const StageId reader : parameters_[node.parameters[0]].readers) {
            stage.barriers.push_back({reader});
        }
        use_parameters(stage, false, true);
        add_stage(std::move(stage));
    }

    /// Adds what ends a parameter's step, and makes the next step's reads wait for it.
    void close_step(ParameterId id) {
        const ParameterStages& uses = parameters_[id];
        if (uses.trainers.empty()) {
            return;
        }
        std::vector<StageId> last{uses.trainers.back()};
        const auto on_tiles =
            std::find_if(uses.trainers.rbegin(), uses.trainers.rend(), [&](StageId trainer) {
                const MappedMatrix* matrix = target_.tiles_of(program_.stages[trainer]);
                return matrix != nullptr && matrix->parameter == id;
            });
        if (on_tiles != uses.trainers.rend() &&
            traits_of(target_.config.analog.optimizer.kind).accumulates_digitally) {
            Stage stage =
                begin_stage(StageKind::write_weights, program_.stages[*on_tiles].node, {});
            stage.barriers.push_back({last[0]});
            last.push_back(add_stage(std::move(stage)));
        }
        if (const std::int64_t words = uses.digital_words; words > 0) {
            Stage stage{.kind = StageKind::step_parameters,
                        .node = program_.stages[last[0]].node,
                        .parameters = {{id, 2 * words, 2 * words, true}}};
            stage.ops[OpClass::multiply] = stage.ops[OpClass::add] = words;
            stage.barriers.push_back({last[0]});
            for (const StageId reader : uses.readers) {
                stage.barriers.push_back({reader});
            }
            last.push_back(add_stage(std::move(stage)));
        }
        for (const StageId reader : uses.readers) {
            for (const StageId writer : last) {
                program_.stages[reader].barriers.push_back({writer, 1});
            }
        }
    }

    const Target& target_;
    const Graph& graph_;
    Program program_;
    std::vector<NodeStreams> nodes_;
    std::vector<ParameterStages> parameters_;
    std::vector<bool> depends_on_weights_;               ///< By stream.
    std::vector<std::vector<StreamId>> gradient_parts_;  ///< By forward stream.
    std::vector<StageId> programmers_;
    std::vector<StageId> tile_readers_;
};

}  // namespace

Phase Stage::phase() const {
    switch (kind) {
        case StageKind::forward:
        case StageKind::forward_statistics:
        case StageKind::program_tiles:
            return Phase::forward;
        case StageKind::backward:
        case StageKind::backward_statistics:
        case StageKind::sum_gradients:
            return Phase::backward;
        default:
            return Phase::update;
    }
}

Program make_program(const Target& target, Task task, std::int64_t batch) {
    Program program = ProgramBuilder(target, task, batch).build();
    find_minimum_capacities(program);
    allocate_buffers(target, program);
    return program;
}

}  // namespace crosstile
