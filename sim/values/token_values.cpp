#include "sim/values/token_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/analog/product.h"
#include "sim/values/values_ahead.h"

namespace crosstile {
namespace {

/// The first position that has logits.
std::int64_t first_with_head(const Generation& generation) {
    return generation.scores_prompt ? 0 : std::max<std::int64_t>(generation.prompt - 1, 0);
}

}  // namespace

std::int64_t vocabulary_of(const Graph& graph) {
    const auto table = std::ranges::find_if(graph.nodes, [&](const Node& node) {
        return node.op->name() == "embedding" && node.inputs[0] == graph.inputs[0];
    });
    if (graph.inputs.size() != 1 || graph.outputs.size() != 1 || table == graph.nodes.end() ||
        graph.tensors[graph.outputs[0]].type.elements() !=
            graph.parameters[table->parameters[0]].shape[0]) {
        throw InputError(graph.origin,
                         "in functional mode, a language model needs one input, which an embedding "
                         "reads, and one output with a logit for each of that embedding's rows");
    }
    const std::int64_t vocabulary = graph.tensors[graph.outputs[0]].type.elements();
    if (constexpr std::int64_t exact = 1 << 24; vocabulary > exact) {
        throw InputError(graph.origin,
                         fmt::format("functional mode tells at most {} tokens apart", exact));
    }
    return vocabulary;
}

TokenValues::TokenValues(const Target& target, const Program& program, NetworkState& state,
                         std::uint64_t seed, Prompts prompts)
    : target_(target),
      model_(target.graph.tokens.value()),
      state_(state),
      values_(target, program, state, seed),
      prompts_(std::move(prompts)),
      vocabulary_(vocabulary_of(target.graph)) {}

TokenValues::Result TokenValues::evaluate(const Request& request) {
    const Generation& generation = request.generation;
    Result result{.routing = Routing(model_, request.sequences)};
    if (!generation.scores_prompt) {
        result.generated.resize(static_cast<std::size_t>(request.sequences));
    }
    if (request.keeps_logits) {
        result.logits.shape = {request.sequences, generation.length() - first_with_head(generation),
                               vocabulary_};
        result.logits.values.resize(static_cast<std::size_t>(element_count(result.logits.shape)));
    }
    values_.errors.assign(request.measures_errors ? target_.graph.layers.size() : 0, {});
    sums_ = {};
    if (generation.prompt > 0) {
        run(request, {0, generation.prompt}, result);
    }
    if (request.on_prefill_done) {
        request.on_prefill_done();
    }
    for (std::int64_t position = generation.prompt; position < generation.length(); ++position) {
        run(request, {position, position + 1}, result);
    }
    if (sums_.tokens > 0) {
        const double loss = sums_.loss / sums_.tokens;
        result.score = {
            .accuracy = sums_.right / sums_.tokens, .loss = loss, .perplexity = std::exp(loss)};
    }
    result.errors = values_.errors;
    return result;
}

void TokenValues::run(const Request& request, Range positions, Result& result) {
    const Generation& generation = request.generation;
    const auto token_of = [positions](std::int64_t sample) {
        return Token{sample / positions.size(), positions.begin + sample % positions.size()};
    };
    const std::int64_t samples = request.sequences * positions.size();
    values_.restart(samples);
    // Sequences that end with their prompts take turns in one cache.
    values_.token_of = [&](std::int64_t sample) {
        const Token token = token_of(sample);
        return Token{generation.passes > 0 ? token.sequence : 0, token.position};
    };
    values_.passes_gate = [&](const Gate& gate, std::int64_t sample) {
        const Token token = token_of(sample);
        return gate.kind == Gate::Kind::head ? token.position >= first_with_head(generation)
                                             : result.routing.is_chosen(token, gate.expert);
    };
    values_.stream_of(target_.graph.inputs[0]).feed = [&](std::int64_t sample, float* id) {
        const Token token = token_of(sample);
        *id = static_cast<float>(
            positions.begin == 0
                ? prompts_(token)
                : result.generated[static_cast<std::size_t>(token.sequence)].back());
    };
    watch_choices(token_of, result.routing);
    values_.stream_of(target_.graph.outputs[0])
        .sinks.emplace_back([&](std::int64_t sample, const float* logits) {
            take_logits(request, token_of(sample), logits, result);
        });
    ValuesAhead ahead(target_, values_, state_,
                      {.first_step = request.first_step + positions.begin, .batch = samples});
    while (!ahead.is_done()) {
        const std::int64_t done = request.sequences * positions.begin + ahead.advance().samples.end;
        if (request.on_progress) {
            request.on_progress(static_cast<double>(done) /
                                static_cast<double>(request.sequences * generation.length()));
        }
    }
    values_.restart(0);  // its feeds and sinks refer to this call
}

void TokenValues::watch_choices(const std::function<Token(std::int64_t)>& token_of,
                                Routing& routing) {
    const std::vector<Node>& nodes = target_.graph.nodes;
    for (std::size_t number = 0; number < model_.mixtures.size(); ++number) {
        const Mixture& mixture = model_.mixtures[number];
        const auto choice = std::find_if(nodes.rbegin(), nodes.rend(), [&](const Node& node) {
            return node.layer == mixture.choice;
        });
        values_.stream_of(choice->output)
            .sinks.emplace_back([token_of, &routing, number, experts = mixture.experts](
                                    std::int64_t sample, const float* weights) {
                for (std::int64_t expert = 0; expert < experts; ++expert) {
                    if (weights[expert] > 0) {
                        routing.choose(token_of(sample), {number, expert});
                    }
                }
            });
    }
}

void TokenValues::take_logits(const Request& request, const Token& token, const float* logits,
                              Result& result) {
    const Generation& generation = request.generation;
    const std::int64_t row = token.position - first_with_head(generation);
    if (row < 0) {
        return;
    }
    if (!are_finite(logits, vocabulary_)) {
        throw Divergence(fmt::format("the logits at position {} of sequence {} are NaN or infinite",
                                     token.position, token.sequence));
    }
    if (request.keeps_logits) {
        std::copy_n(logits, vocabulary_,
                    result.logits.values.data() +
                        (token.sequence * result.logits.shape[1] + row) * vocabulary_);
    }
    const std::int64_t best = std::max_element(logits, logits + vocabulary_) - logits;
    if (!generation.scores_prompt) {
        result.generated[static_cast<std::size_t>(token.sequence)].push_back(best);
    } else if (token.position + 1 < generation.prompt) {
        const std::int64_t next = prompts_({token.sequence, token.position + 1});
        double total = 0;
        for (std::int64_t id = 0; id < vocabulary_; ++id) {
            total += std::exp(logits[id] - logits[best]);
        }
        sums_.tokens += 1;
        sums_.loss += std::log(total) + logits[best] - logits[next];
        sums_.right += best == next ? 1 : 0;
    }
}

}  // namespace crosstile
