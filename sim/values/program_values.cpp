#include "sim/values/program_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "models/analog/product.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

float* sized(std::vector<float>& values, std::int64_t count) {
    values.resize(static_cast<std::size_t>(count));
    return values.data();
}

/// Each thread has its own.
struct ValueScratch {
    std::vector<const float*> inputs;
    std::vector<float*> input_gradients;
    std::vector<float> sums;
    std::vector<float> exact;
    Floats padded_inputs;
    Floats padded_outputs;
};

ValueScratch& value_scratch() {
    thread_local ValueScratch scratch;
    return scratch;
}

/// Each block has a slot of this many words for each vector of a burst.
std::int64_t slot_words(const MappedMatrix& matrix, bool is_backward) {
    return (is_backward ? matrix.blocks[0].inputs : matrix.blocks[0].outputs).size();
}

}  // namespace

ProgramValues::ProgramValues(const Target& target, const Program& program, NetworkState& state,
                             std::uint64_t seed)
    : target_(target), program_(program), state_(state) {
    for (const Node& node : target.graph.nodes) {
        KernelSetup setup{program.task, RandomKey(seed).with(-2, node.layer).bits(0)};
        setup.ignored_label = target.graph.ignored_label;
        setup.cache_bits = target.config.language.cache_bits;
        for (const ParameterId parameter : node.parameters) {
            setup.parameters.push_back(node.op->matrix() && setup.parameters.empty()
                                           ? nullptr
                                           : &state.parameters[parameter]);
        }
        kernels_.push_back(node.op->is_view() ? nullptr : node.op->make_kernel(setup));
    }
    for (const Stream& stream : program.streams) {
        streams_.emplace_back(stream.width * stream.vectors, *spares_);
    }
}

void ProgramValues::restart(std::int64_t batch) {
    batch_ = batch;
    counted_share = nullptr;
    token_of = nullptr;
    passes_gate = nullptr;
    for (StreamValues& stream : streams_) {
        stream.restart();
    }
}

void ProgramValues::open(const Actor& actor, std::int64_t end) {
    for (const auto* accesses : {&actor.reads, &actor.writes}) {
        for (const Access& access : *accesses) {
            streams_[access.stream].at(end - 1);
        }
    }
}

bool ProgramValues::is_reentrant(const Actor& actor) const {
    if (actor.kind == ActorKind::sum_gradients) {
        return true;
    }
    const Node& node = target_.graph.nodes[actor.node];
    // Going backward, a digital kernel adds to its parameters' gradients, in a fixed order.
    const bool is_pure = actor.kind == ActorKind::forward ||
                         (actor.kind == ActorKind::backward && !node.op->is_loss() &&
                          (actor.matrix || node.parameters.empty()));
    return is_pure && kernels_[actor.node]->has_reentrant_forward() &&
           (errors.empty() || !actor.matrix);
}

/// Calls visit(sample, firings, vectors of the burst before these).
template <typename Visit>
void ProgramValues::for_each_sample(const Firings& burst, Visit visit) {
    const Actor& actor = *burst.actor;
    const Bindings& bound = actor.bindings;
    ValueScratch& scratch = value_scratch();
    const bool counts_labels = counted_share && actor.kind == ActorKind::backward &&
                               target_.graph.nodes[actor.node].op->is_loss();
    for (std::int64_t first = burst.firings.begin; first < burst.firings.end;) {
        const std::int64_t number = first / actor.firings;
        Range firings{first - number * actor.firings,
                      std::min(burst.firings.end - number * actor.firings, actor.firings)};
        if (actor.is_sequential && actor.kind == ActorKind::backward) {
            firings = {actor.firings - firings.end, actor.firings - firings.begin};
        }
        const auto values = [&](const Bindings::Slot& slot) {
            return slot ? streams_[*slot].at(number) : nullptr;
        };
        scratch.inputs.resize(bound.inputs.size());
        scratch.input_gradients.resize(bound.inputs.size());
        std::transform(bound.inputs.begin(), bound.inputs.end(), scratch.inputs.begin(), values);
        std::transform(bound.input_gradients.begin(), bound.input_gradients.end(),
                       scratch.input_gradients.begin(), values);
        try {
            visit(Sample{burst.position.step, number % batch_, batch_, scratch.inputs,
                         values(bound.output), values(bound.saved), values(bound.output_gradient),
                         scratch.input_gradients, values(bound.saved_gradient),
                         counts_labels ? static_cast<float>(counted_share(number / batch_)) : 1.0F,
                         token_of ? token_of(number) : Token()},
                  firings, first - burst.firings.begin);
        } catch (const ValueError& error) {
            const Layer& layer = target_.layer_of(actor);
            throw InputError(layer.origin,
                             fmt::format("layer {}: {}", in_quotes(layer.name), error.what()));
        }
        first += firings.size();
    }
}

ProgramValues::Sides ProgramValues::sides_of(const Actor& actor) const {
    const MatrixShape& shape = target_.mapping.matrices[actor.matrix.value_or(0)].shape;
    return {shape.groups * shape.rows, shape.groups * shape.columns};
}

// A converter would clip these to numbers that look right.
void ProgramValues::check_finite(const Firings& burst, const std::vector<float>& values) const {
    if (!are_finite(values.data(), static_cast<std::int64_t>(values.size()))) {
        throw Divergence(fmt::format("NaN or infinity reached layer {} in the {} phase",
                                     in_quotes(target_.layer_of(*burst.actor).name),
                                     name_of(burst.actor->phase())));
    }
}

void ProgramValues::gather(Firings& burst) {
    const Actor& actor = *burst.actor;
    if (!actor.matrix || actor.fires_once()) {
        return;
    }
    if (actor.kind == ActorKind::update && burst.matrix != nullptr) {
        burst.learning_rate = state_.rate_of_tiles(*burst.matrix, burst.learning_rate);
    }
    const bool has_folds = burst.matrix != nullptr && actor.folds > 1 && burst.fold;
    if (!has_folds || burst.fold == 0) {
        gather_vectors(burst);
    }
    if (has_folds) {
        share_among_folds(burst);
    }
    if (const MappedMatrix* matrix = burst.matrix;
        matrix != nullptr && actor.kind != ActorKind::update) {
        sized(burst.results, static_cast<std::int64_t>(matrix->blocks.size()) *
                                 burst.firings.size() *
                                 slot_words(*matrix, actor.kind == ActorKind::backward));
    }
}

// Gathering may add to a bias's gradient or move a recurrence on, so only the first fold does it.
void ProgramValues::share_among_folds(Firings& burst) {
    const Actor& actor = *burst.actor;
    const Sides sides = sides_of(actor);
    const std::int64_t turn = actor.firings_per_turn(batch_);
    const auto share = [&](std::vector<float>& own, std::vector<float>& kept, std::int64_t width) {
        const std::int64_t words = burst.firings.size() * width;
        float* place = sized(kept, turn * width) + burst.position.first % turn * width;
        burst.fold == 0 ? std::copy_n(own.data(), words, place)
                        : std::copy_n(place, words, sized(own, words));
    };
    OpenTurn& open = open_turns_[&actor];
    share(burst.vectors, open.vectors, actor.kind == ActorKind::backward ? 0 : sides.inputs);
    share(burst.gradients, open.gradients, actor.kind == ActorKind::forward ? 0 : sides.outputs);
}

void ProgramValues::gather_vectors(Firings& burst) {
    const Actor& actor = *burst.actor;
    auto& kernel = static_cast<MatrixKernel&>(*kernels_[actor.node]);
    const Sides sides = sides_of(actor);
    const std::int64_t count = burst.firings.size();
    float* x = sized(burst.vectors, actor.kind == ActorKind::backward ? 0 : count * sides.inputs);
    float* d = sized(burst.gradients, actor.kind == ActorKind::forward ? 0 : count * sides.outputs);
    for_each_sample(burst, [&](const Sample& sample, Range firings, std::int64_t before) {
        if (actor.kind == ActorKind::forward) {
            kernel.gather_inputs(sample, firings, x + before * sides.inputs);
        } else if (actor.kind == ActorKind::backward) {
            kernel.gather_gradients(sample, firings, d + before * sides.outputs);
        } else {
            kernel.gather_update(sample, firings, x + before * sides.inputs,
                                 d + before * sides.outputs);
        }
    });
    check_finite(burst, burst.vectors);
    check_finite(burst, burst.gradients);
}

void ProgramValues::point(Firings& burst, std::size_t block, TileJob& job) const {
    const Actor& actor = *burst.actor;
    const MappedMatrix& matrix = *burst.matrix;
    const Sides sides = sides_of(actor);
    if (actor.kind != ActorKind::backward) {
        job.inputs = {burst.vectors.data() + matrix.blocks[block].inputs.begin, sides.inputs};
    }
    if (actor.kind != ActorKind::forward) {
        (actor.kind == ActorKind::backward ? job.inputs : job.gradients) = {
            burst.gradients.data() + matrix.blocks[block].outputs.begin, sides.outputs};
    }
    if (actor.kind != ActorKind::update) {
        const std::int64_t slot = slot_words(matrix, actor.kind == ActorKind::backward);
        job.outputs = {
            burst.results.data() + static_cast<std::int64_t>(block) * burst.firings.size() * slot,
            slot};
    }
}

void ProgramValues::compute(Firings& burst) {
    const Actor& actor = *burst.actor;
    if (actor.kind == ActorKind::step_parameters) {
        state_.step(actor.parameters[0].parameter, burst.learning_rate);
    } else if (actor.kind == ActorKind::sum_gradients) {
        sum_gradients(burst);
    } else if (actor.matrix) {
        finish_matrix(burst);
    } else if (actor.kind == ActorKind::update) {  // beside a frozen matrix
        auto& kernel = static_cast<MatrixKernel&>(*kernels_[actor.node]);
        for_each_sample(burst, [&](const Sample& sample, Range firings, std::int64_t /*before*/) {
            kernel.add_bias_gradients(sample, firings);
        });
    } else {
        auto& kernel = static_cast<DigitalKernel&>(*kernels_[actor.node]);
        const auto pass = actor.kind == ActorKind::forward    ? &DigitalKernel::forward
                          : actor.kind == ActorKind::backward ? &DigitalKernel::backward
                          : actor.phase() == Phase::forward   ? &DigitalKernel::forward_statistics
                                                              : &DigitalKernel::backward_statistics;
        for_each_sample(burst, [&](const Sample& sample, Range firings, std::int64_t /*before*/) {
            (kernel.*pass)(sample, firings);
        });
    }
}

void ProgramValues::sum_gradients(const Firings& burst) {
    const Actor& actor = *burst.actor;
    const std::int64_t width = program_.streams[actor.writes[0].stream].width;
    for (std::int64_t firing = burst.firings.begin; firing < burst.firings.end; ++firing) {
        const auto vector_of = [&](const Access& access) {
            return streams_[access.stream].at(firing / actor.firings) +
                   firing % actor.firings * width;
        };
        for (const Access& part : actor.reads) {
            add_multiple(1, vector_of(part), vector_of(actor.writes[0]), width);
        }
    }
}

void ProgramValues::sum_blocks(Firings& burst, std::vector<float>& sums) {
    const MappedMatrix& matrix = *burst.matrix;
    if (matrix.blocks.size() == 1) {
        sums.swap(burst.results);
        return;
    }
    const bool is_backward = burst.actor->phase() == Phase::backward;
    const Sides sides = sides_of(*burst.actor);
    const std::int64_t width = is_backward ? sides.inputs : sides.outputs;
    sums.assign(static_cast<std::size_t>(burst.firings.size() * width), 0.0F);
    const Range blocks =
        burst.fold ? matrix.blocks_of_fold(*burst.fold) : Range{0, std::ssize(matrix.blocks)};
    float* carried = nullptr;
    if (burst.fold) {
        const std::int64_t turn = burst.actor->firings_per_turn(batch_);
        carried = sized(open_turns_[burst.actor].sums, turn * width) +
                  burst.position.first % turn * width;
        std::copy_n(carried, blocks.begin > 0 ? sums.size() : 0, sums.begin());
    }
    const float* slot = burst.results.data() +
                        blocks.begin * burst.firings.size() * slot_words(matrix, is_backward);
    for (const Block& block :
         std::span(matrix.blocks.begin() + blocks.begin, matrix.blocks.begin() + blocks.end)) {
        const Range words = is_backward ? block.inputs : block.outputs;
        for (std::int64_t vector = 0; vector < burst.firings.size();
             ++vector, slot += slot_words(matrix, is_backward)) {
            add_multiple(1, slot, sums.data() + vector * width + words.begin, words.size());
        }
    }
    if (carried != nullptr) {
        std::ranges::copy(sums, carried);
    }
}

void ProgramValues::multiply_exactly(const Firings& burst, std::vector<float>& results) {
    const Actor& actor = *burst.actor;
    const bool is_backward = actor.kind == ActorKind::backward;
    const Sides sides = sides_of(actor);
    const std::int64_t from = is_backward ? sides.outputs : sides.inputs;
    const std::int64_t to = is_backward ? sides.inputs : sides.outputs;
    const std::int64_t count = burst.firings.size();
    ValueScratch& scratch = value_scratch();
    scratch.padded_inputs.assign(static_cast<std::size_t>(count * room_for(from)), 0.0F);
    scratch.padded_outputs.resize(static_cast<std::size_t>(count * room_for(to)));
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::copy_n((is_backward ? burst.gradients : burst.vectors).data() + vector * from, from,
                    scratch.padded_inputs.data() + vector * room_for(from));
    }
    multiply(state_.matrices[actor.matrix.value_or(0)].exact,
             is_backward ? ReadDirection::backward : ReadDirection::forward,
             {scratch.padded_inputs.data(), room_for(from)},
             {scratch.padded_outputs.data(), room_for(to)}, count);
    float* out = sized(results, count * to);
    for (std::int64_t vector = 0; vector < count; ++vector) {
        std::copy_n(scratch.padded_outputs.data() + vector * room_for(to), to, out + vector * to);
    }
}

void ProgramValues::add_outer_products(const Firings& burst) {
    const MappedMatrix& matrix = target_.mapping.matrices[burst.actor->matrix.value_or(0)];
    const MatrixShape& shape = matrix.shape;
    const std::int64_t lines = shape.is_row_major ? shape.rows : shape.columns;
    const std::int64_t length = shape.is_row_major ? shape.columns : shape.rows;
    const float* across = (shape.is_row_major ? burst.vectors : burst.gradients).data();
    const float* along = (shape.is_row_major ? burst.gradients : burst.vectors).data();
    for (std::int64_t pair = 0; pair < burst.firings.size() * shape.groups; ++pair) {
        float* gradient = state_.parameters[matrix.parameter].gradient.data() +
                          pair % shape.groups * lines * length;
        for (std::int64_t line = 0; line < lines; ++line) {
            add_multiple(across[pair * lines + line], along + pair * length,
                         gradient + line * length, length);
        }
    }
}

void ProgramValues::finish_matrix(Firings& burst) {
    const Actor& actor = *burst.actor;
    const bool is_analog = burst.matrix != nullptr;
    if (actor.kind == ActorKind::update) {
        const bool is_last_fold = !burst.fold || *burst.fold + 1 == actor.folds;
        if (!is_analog ||
            (is_last_fold && !state_.parameters[burst.matrix->parameter].gradient.empty())) {
            add_outer_products(burst);
        }
        return;
    }
    ValueScratch& scratch = value_scratch();
    is_analog ? sum_blocks(burst, scratch.sums) : multiply_exactly(burst, scratch.sums);
    if (burst.fold && *burst.fold + 1 < actor.folds) {
        return;
    }
    if (is_analog && !errors.empty()) {
        multiply_exactly(burst, scratch.exact);
        Error& error = errors[target_.graph.nodes[actor.node].layer];
        for (std::size_t index = 0; index < scratch.exact.size(); ++index) {
            error.squared_error +=
                std::pow(static_cast<double>(scratch.sums[index]) - scratch.exact[index], 2);
            error.squared_exact += std::pow(static_cast<double>(scratch.exact[index]), 2);
        }
    }
    auto& kernel = static_cast<MatrixKernel&>(*kernels_[actor.node]);
    const Sides sides = sides_of(actor);
    for_each_sample(burst, [&](const Sample& sample, Range firings, std::int64_t before) {
        actor.kind == ActorKind::forward
            ? kernel.finish_forward(sample, firings, scratch.sums.data() + before * sides.outputs)
            : kernel.finish_backward(sample, firings, scratch.sums.data() + before * sides.inputs);
    });
}

}  // namespace crosstile
