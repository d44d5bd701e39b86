#include <fmt/format.h>

#include <algorithm>

#include "sim/network/ops/cached_attention.h"
#include "sim/network/ops/past_tensors.h"
#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/heads.h"
#include "sim/network/passes/masks.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

const PastTensor* past_behind(const Match& match, TensorId tensor,
                              const std::vector<PastTensor>& all) {
    for (const Node* node = match.rewriter.writer_of(tensor);
         node != nullptr && node->inputs.size() == 1 &&
         dynamic_cast<const Rearrangement*>(node->op.get()) != nullptr;
         node = match.rewriter.writer_of(tensor)) {
        tensor = node->inputs[0];
    }
    const auto found = std::ranges::find(all, tensor, &PastTensor::joined);
    return found == all.end() ? nullptr : &*found;
}

/// How many of the latest `keys` the query sees; nothing if its mask is not such a window.
std::optional<std::int64_t> keys_seen(const Match& match, const Node& node, std::int64_t keys) {
    const AttentionOptions& options = *attention_options(*node.op);
    const std::int64_t seen = std::min(keys, options.left_window.value_or(keys) + 1);
    if (options.soft_cap > 0 || (options.is_causal && options.cached_keys != keys - 1)) {
        return std::nullopt;
    }
    if (node.inputs.size() == 3) {
        return seen;
    }
    const Node* mask = match.rewriter.writer_of(node.inputs[3]);
    if (mask == nullptr || mask->op->name() != "copy" || mask->parameters.size() != 1) {
        return std::nullopt;
    }
    const std::vector<float> terms =
        known_values(match.builder.graph().parameters[mask->parameters[0]]);
    const auto first = std::ranges::find_if(terms, [](float term) { return term > hidden_score; });
    const bool is_window = std::ssize(terms) == keys && first != terms.end() &&
                           std::count(first, terms.end(), 0.0F) == terms.end() - first;
    return is_window ? std::optional(std::min<std::int64_t>(seen, terms.end() - first))
                     : std::nullopt;
}

std::optional<TensorId> cached_in_place_of(Match& match, const Node& node,
                                           const std::vector<PastTensor>& all) {
    GraphBuilder& builder = match.builder;
    const PastTensor* keys = past_behind(match, node.inputs[1], all);
    const PastTensor* values = past_behind(match, node.inputs[2], all);
    if (keys == nullptr || values == nullptr) {
        return std::nullopt;
    }
    const AttentionOptions options = *attention_options(*node.op);
    const Shape joined = builder.shape(keys->joined);
    const TensorType type = builder.type(node.output);
    const std::optional<std::int64_t> seen = keys_seen(match, node, joined[2]);
    CacheShape shape{.heads = type.vectors() * options.heads,
                     .key_heads = joined[1],
                     .key_width = joined[3],
                     .value_width = builder.shape(values->joined)[3]};
    if (!seen || shape.heads % shape.key_heads != 0) {
        return std::nullopt;
    }
    if (*seen < joined[2] || builder.shape(keys->present) != joined) {
        shape.window = seen;
    }
    // Where an export keeps its heads apart, attention has taken each for a sequence.
    std::vector<TensorId> inputs{
        type.vectors() == 1 ? node.inputs[0] : add_reshape(builder, node.inputs[0], {1, 1, -1})};
    std::vector<HeadColumns> columns{type.vectors() == 1
                                         ? options.columns[0]
                                         : HeadColumns{shape.key_width, 0, shape.key_width}};
    for (const PastTensor* own : {keys, values}) {
        std::optional<HeadSource> source =
            HeadFinder(match, own->added, {1, shape.key_heads}, 2, 3, Through::selections)
                .find(1, 1);
        if (!source) {
            return std::nullopt;
        }
        inputs.push_back(add_rows(builder, *source));
        columns.push_back(source->columns.value_or(HeadColumns()));
    }
    const TensorId mixed = add_cached_attention(builder, inputs[0], inputs[1], inputs[2], shape,
                                                options.scale, columns);
    return stream_along(builder, add_reshape(builder, mixed, type.shape), type.vector_axis);
}

/// False, with the graph half rewritten, if some past tensor has another use.
bool replace_past_tensors(Graph& graph, const std::vector<PastTensor>& all) {
    for (const PastTensor& own : all) {
        std::erase(graph.outputs, own.present);
        std::erase(graph.inputs, own.past);
    }
    const Pattern attention = Pattern::op("attention");
    rewrite_all(graph, attention,
                [&](Match& match) { return cached_in_place_of(match, match[attention], all); });
    remove_unused(graph, {});
    return graph.tokens && !graph.outputs.empty() &&
           std::ranges::none_of(graph.nodes, [&](const Node& node) {
               return std::ranges::any_of(node.inputs, [&](TensorId input) {
                   return std::ranges::count(all, input, &PastTensor::past) > 0;
               });
           });
}

}  // namespace

std::int64_t keep_cache(Graph& graph, const PassOptions& options) {
    const std::vector<PastTensor> all = find_past_tensors(graph);
    if (all.empty() || !graph.has_batch_axis) {
        return 0;
    }
    Graph cached = graph;
    if (!options.keeps_cache || !replace_past_tensors(cached, all)) {
        graph.warnings.push_back(fmt::format(
            "the past and present tensors are charged as inputs and outputs, which rewrites the "
            "whole cache for each token; {}",
            options.keeps_cache ? "they become a cache only if plain or windowed attention alone "
                                  "reads them"
                                : "the command's timing mode appends to it in place"));
        return 0;
    }
    for (const PastTensor& own : all) {
        std::int64_t& past = cached.tokens.value().generation.past;
        past = std::max(past, graph.tensors[own.past].type.shape[2]);
    }
    graph = std::move(cached);
    return std::ssize(all);
}

}  // namespace crosstile
