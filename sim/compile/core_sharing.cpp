#include "sim/compile/core_sharing.h"

#include <algorithm>

#include "sim/compile/cores.h"

namespace crosstile {
namespace {

std::int64_t bytes_in_memory(const Target& target, ParameterId id) {
    return ceil_div(element_count(target.graph.parameters[id].shape) * target.bits_of(id), 8);
}

/// What belongs to an input falls as that input does, and all else as the output does. A matrix's
/// backward pass divides by the matrix's inputs instead, and so needs a whole group's gradient.
void slice_accesses(const Operator& op, Actor& actor) {
    const Division division = division_of(op);
    const auto matrix = op.matrix();
    const bool is_transposed = matrix && actor.kind == ActorKind::backward;
    actor.units = is_transposed ? matrix->groups * matrix->rows : division.units;
    const Bindings& bound = actor.bindings;
    for (auto* accesses : {&actor.reads, &actor.writes}) {
        std::vector<Bindings::Slot> inputs =
            accesses == &actor.reads ? bound.inputs : bound.input_gradients;
        inputs.resize(is_transposed || actor.is_sequential
                          ? 0
                          : std::min(inputs.size(), division.slices.size()));
        for (Access& access : *accesses) {
            access.slices = actor.units;
            // One stream may be several inputs, whose accesses come in their order.
            if (const auto input = std::ranges::find(inputs, access.stream);
                input != inputs.end()) {
                access.slices = division.slices[static_cast<std::size_t>(input - inputs.begin())];
                input->reset();
            }
        }
    }
    if (matrix && !actor.is_sequential && actor.kind != ActorKind::forward) {
        actor.reads[0].slices = matrix->groups;
    }
}

void skip_hidden_keys(const Operator& op, Actor& actor) {
    const auto visibility = op.visibility();
    if (!visibility || actor.kind == ActorKind::sum_gradients) {
        return;
    }
    const auto span_of = [&](std::int64_t firing) { return Span{0, 1, visibility->seen(firing)}; };
    actor.seen_keys.emplace(Reach::custom(span_of), actor.firings, 1, 1, false);
    for (std::int64_t& count : actor.ops.values) {
        count /= visibility->keys;
    }
}

void fold_streamed_matrix(const Target& target, const Program& program, Actor& actor) {
    // Fewer firings than this share one reading of the weights anyway.
    const std::int64_t in_one_window =
        std::min<std::int64_t>(target.config.mapping.vectors_in_flight, 16);
    const ParameterId id = target.graph.nodes[actor.node].parameters[0];
    if (!program.is_streamed[id] || actor.is_sequential ||
        actor.firings_per_step(program.batch) <= in_one_window) {
        return;
    }
    const std::int64_t unit_bytes = ceil_div(bytes_in_memory(target, id), actor.units);
    const std::int64_t units_at_once = fold_room_bytes(target.spec) / unit_bytes * actor.parts;
    actor.folds = units_at_once > 0 ? ceil_div(actor.units, units_at_once) : 0;
}

std::set<std::int64_t> lane_homes(const Target& target, const Actor& actor) {
    const std::vector<std::int64_t>& cores =
        target.tiles_of(actor) == nullptr ? actor.cores : target.mapping.cores[actor.node];
    return actor.parts > 1 ? std::set<std::int64_t>() : std::set(cores.begin(), cores.end());
}

}  // namespace

std::vector<bool> find_streamed_matrices(const Target& target, Task task) {
    std::vector<bool> is_streamed(target.graph.parameters.size(), false);
    std::vector<std::pair<std::int64_t, ParameterId>> by_size;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        if (target.config.mapping.spreads && !matrix.is_on_tiles()) {
            const bool has_gradient =
                task == Task::training && target.graph.parameters[matrix.parameter].trainable;
            by_size.emplace_back((has_gradient ? 2 + target.config.training.digital.moments() : 1) *
                                     bytes_in_memory(target, matrix.parameter),
                                 matrix.parameter);
        }
    }
    std::ranges::sort(by_size);
    std::int64_t room = target.spec.global_buffer.bytes / 2 + target.spec.local_buffer.bytes / 8;
    for (const auto& [bytes, id] : by_size) {
        room -= bytes;
        is_streamed[id] = room < 0;
    }
    return is_streamed;
}

void share_among_cores(const Target& target, const Program& program, Actor& actor) {
    const Operator& op = *target.graph.nodes[actor.node].op;
    actor.cores = {target.mapping.home(actor.node)};
    if (target.config.mapping.skips_masked) {
        skip_hidden_keys(op, actor);
    }
    if (target.mapping.tiles_of(actor.node) != nullptr) {
        return;
    }
    const std::vector<std::int64_t>& cores = target.mapping.cores[actor.node];
    CoreSplit split = split_over(op, std::ssize(cores));
    if (actor.kind == ActorKind::step_parameters) {
        actor.units = actor.parameters[0].written;
        split = {1, op.matrix() ? std::ssize(cores) : 1};
    } else if (actor.kind == ActorKind::sum_gradients) {
        split = {std::ssize(cores), 1};
    } else {
        slice_accesses(op, actor);
        if (actor.matrix && program.is_streamed[target.graph.nodes[actor.node].parameters[0]]) {
            split = {1, std::ssize(cores)};
        }
    }
    actor.lanes = split.lanes;
    actor.parts = std::min(split.parts, actor.units);
    actor.cores.assign(cores.begin(), cores.begin() + actor.lanes * actor.parts);
    if (actor.matrix) {
        fold_streamed_matrix(target, program, actor);
    }
}

void keep_streams_in_lanes(const Target& target, Program& program) {
    for (Stream& stream : program.streams) {
        if (!stream.is_fused || !stream.writer || program.actors[*stream.writer].lanes == 1) {
            continue;
        }
        const std::set<std::int64_t> homes = lane_homes(target, program.actors[*stream.writer]);
        stream.is_in_each_lane =
            homes.size() > 1 &&
            std::ranges::all_of(stream.readers, [&](const Stream::Reader& each) {
                const Actor& reader = program.actors[each.actor];
                return target.tiles_of(reader) == nullptr && lane_homes(target, reader) == homes;
            });
    }
}

}  // namespace crosstile
