#include <algorithm>

#include "sim/network/passes/arithmetic.h"
#include "sim/network/passes/heads.h"
#include "sim/network/passes/masks.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

constexpr int most_score_steps = 12;

/// A product of queries and keys, and what has been done to it since.
struct Scores {
    Node product;
    double factor = 1;
    double soft_cap = 0;
    std::vector<Masking> maskings;
};

/// Whether the node changes only the layout, or the axes that count the matrices.
bool keeps_matrices(const Graph& graph, const Node& node) {
    if (node.op->name() == "transpose") {
        const std::vector<AxisPick>& picks = static_cast<const Select&>(*node.op).picks();
        return std::is_sorted(picks.begin(), picks.end(),
                              [](const AxisPick& a, const AxisPick& b) { return a.axis < b.axis; });
    }
    if (node.op->name() != "reshape") {
        return false;
    }
    const Shape& from = graph.tensors[node.inputs[0]].type.shape;
    const Shape& to = graph.tensors[node.output].type.shape;
    return from.size() >= 2 && to.size() >= 2 && std::equal(to.end() - 2, to.end(), from.end() - 2);
}

std::optional<Scores> find_scores(const Match& match, TensorId tensor, int depth);

/// `node` is an add or a where, and its operand `slot` may be the scores.
std::optional<Scores> find_masked_scores(const Match& match, const Node& node, std::size_t slot,
                                         int depth) {
    const Operand operand = operand_of(node, slot);
    Masking masking{.scores = match.builder.shape(node.output)};
    if (operand.is_parameter || operand.shape != masking.scores) {
        return std::nullopt;
    }
    if (node.op->name() == "add") {
        masking.mask = operand_of(node, 1 - slot);
    } else {
        masking.kind =
            slot == 1 ? Masking::Kind::hides_where_false : Masking::Kind::hides_where_true;
        masking.mask = operand_of(node, 0);
        masking.fill = scalar_of(match.builder.graph(), operand_of(node, 3 - slot)).value_or(0);
        if (!(masking.fill <= hidden_score)) {
            return std::nullopt;
        }
    }
    std::optional<Scores> scores = find_scores(match, operand.id, depth + 1);
    if (scores) {
        scores->maskings.push_back(masking);
    }
    return scores;
}

std::optional<Scores> find_scores(const Match& match, TensorId tensor, int depth) {
    const Graph& graph = match.builder.graph();
    const Node* node = match.rewriter.writer_of(tensor);
    if (node == nullptr || match.rewriter.readers_of(tensor) != 1 || depth == most_score_steps) {
        return std::nullopt;
    }
    const std::string_view name = node->op->name();
    if (name == "matmul") {
        return Scores{*node};
    }
    if (name == "add" || name == "where") {
        const std::size_t first = name == "add" ? 0 : 1;
        std::optional<Scores> scores = find_masked_scores(match, *node, first, depth);
        return scores ? scores : find_masked_scores(match, *node, first + 1, depth);
    }
    const std::optional<Attributes> affine = as_affine(graph, *node);
    const bool scales = affine && affine->a > 0 && affine->b == 0;
    std::optional<Scores> scores = scales || name == "tanh" || keeps_matrices(graph, *node)
                                       ? find_scores(match, node->inputs[0], depth + 1)
                                       : std::nullopt;
    if (scores && name == "tanh") {
        if (scores->soft_cap > 0 || !scores->maskings.empty()) {
            return std::nullopt;
        }
        scores->soft_cap = 1;
    } else if (scores && scales) {
        scores->factor *= affine->a;
        scores->soft_cap *= affine->a;
        for (Masking& masking : scores->maskings) {
            masking.factor *= affine->a;
        }
    }
    return scores;
}

/// The softmax that gives `shares`. PyTorch follows it with a test that turns a row of hidden keys
/// into zeros, as attention itself does.
const Node* find_softmax(const Match& match, TensorId shares, bool trains) {
    const Graph& graph = match.builder.graph();
    const Rewriter& rewriter = match.rewriter;
    std::int64_t readers = 1;
    for (int depth = 0; depth < most_score_steps; ++depth) {
        const Node* node = rewriter.writer_of(shares);
        if (node == nullptr || rewriter.readers_of(shares) != std::exchange(readers, 1)) {
            return nullptr;
        }
        const std::string_view name = node->op->name();
        if (name == "softmax") {
            const TensorType& type = graph.tensors[shares].type;
            return type.vector_axis + 1 == type.shape.size() ? node : nullptr;
        }
        if (name == "where" && node->inputs.size() == 2 &&
            scalar_of(graph, operand_of(*node, 1)) == 0.0F) {
            const Node* test = rewriter.writer_of(node->inputs[0]);
            if (test == nullptr || test->op->name() != "is_nan" ||
                test->inputs[0] != node->inputs[1]) {
                return nullptr;
            }
            readers = 2;
        } else if (!keeps_matrices(graph, *node) && (trains || name != "dropout")) {
            return nullptr;
        }
        shares = node->inputs.back();
    }
    return nullptr;
}

Shape stack_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

HeadFinder heads_of(const Match& match, const Node& product, std::size_t input, bool is_transposed,
                    Through through) {
    const std::size_t last = match.builder.shape(product.inputs[input]).size() - 1;
    return {match,
            product.inputs[input],
            stack_of(match.builder.shape(product.output)),
            is_transposed ? last : last - 1,
            is_transposed ? last - 1 : last,
            through};
}

/// Queries, keys and values; empty if they cannot be found.
std::vector<HeadSource> find_sources(const HeadFinder& queries, const HeadFinder& keys,
                                     const HeadFinder& values, std::int64_t sequences) {
    const std::optional<HeadSource> q = queries.find(sequences, 1);
    std::optional<HeadSource> k = keys.find(sequences, std::nullopt);
    std::optional<HeadSource> v = values.find(sequences, std::nullopt);
    if (k && v && k->sharing != v->sharing) {
        k = keys.find(sequences, 1);
        v = values.find(sequences, 1);
    }
    return q && k && v ? std::vector{*q, *k, *v} : std::vector<HeadSource>();
}

std::vector<HeadSource> find_sources(const Match& match, const Node& product, const Node& mixing) {
    const Shape stack = stack_of(match.builder.shape(product.output));
    if (element_count(stack) != element_count(stack_of(match.builder.shape(mixing.output)))) {
        return {};
    }
    const HeadFinder queries = heads_of(match, product, 0, false, Through::scalings);
    const HeadFinder keys = heads_of(match, product, 1, true, Through::scalings);
    const HeadFinder values = heads_of(match, mixing, 1, false, Through::selections);
    std::int64_t sequences = element_count(stack);
    for (const HeadFinder* finder : {&queries, &keys, &values}) {
        sequences = std::min(sequences, finder->sequences().value_or(sequences));
    }
    return find_sources(queries, keys, values, sequences);
}

/// The dynamo exporter stores the root of the scale as it stores a weight. In training, only the
/// usual scale can be told from one.
void freeze_scales(Graph& graph, bool trains) {
    for (const Node& node : graph.nodes) {
        const Shape& shape = graph.tensors[node.output].type.shape;
        if (node.op->name() != "multiply" || node.parameters.size() != 1 || shape.size() < 3) {
            continue;
        }
        Parameter& factor = graph.parameters[node.parameters[0]];
        const std::vector<float> values =
            element_count(factor.shape) == 1 ? known_values(factor) : std::vector<float>();
        for (const std::int64_t width : {shape.back(), shape[shape.size() - 2]}) {
            const double usual = std::pow(static_cast<double>(width), -0.25);
            if (!values.empty() && (!trains || (width > 1 && std::abs(values[0] - usual) < 1e-6))) {
                factor.trainable = false;
            }
        }
    }
}

/// Makes `options` read the sources, and returns them as inputs.
std::vector<TensorId> add_sources(GraphBuilder& builder, std::vector<HeadSource> sources,
                                  AttentionOptions& options) {
    options.key_heads = sources[1].grid.heads.count;
    options.columns.clear();
    std::vector<TensorId> inputs;
    for (HeadSource& source : sources) {
        inputs.push_back(add_rows(builder, source));
        options.columns.push_back(source.columns.value_or(HeadColumns()));
    }
    return inputs;
}

bool moves_data_since(const Match& match, TensorId source, TensorId tensor) {
    const Node* node = match.rewriter.writer_of(tensor);
    return tensor != source &&
           (!node->op->is_view() || moves_data_since(match, source, node->inputs[0]));
}

/// Lets attention that came as one operator read past the slices and repeats before it.
std::optional<TensorId> read_heads_in_place(Match& match, const Node& node) {
    GraphBuilder& builder = match.builder;
    AttentionOptions options = *attention_options(*node.op);
    std::vector<HeadFinder> finders;
    std::int64_t sequences = 1;
    for (std::size_t input = 0; input < 3; ++input) {
        const TensorType type = builder.type(node.inputs[input]);
        const std::int64_t positions = type.shape[type.shape.size() - 2];
        const HeadColumns& columns = options.columns[input];
        sequences = type.vectors() / positions;
        const HeadGrid grid{
            .first = columns.first,
            .sequences = {sequences, positions * type.width()},
            .positions = {positions, type.width()},
            .heads = {input == 0 ? options.heads : options.key_heads.value_or(options.heads),
                      columns.stride},
            .features = {columns.width, 1}};
        finders.emplace_back(match, node.inputs[input], grid, Through::selections);
    }
    const std::vector<HeadSource> sources =
        find_sources(finders[0], finders[1], finders[2], sequences);
    bool saves_a_move = false;
    for (std::size_t input = 0; input < sources.size(); ++input) {
        if (!sources[input].columns) {
            return std::nullopt;
        }
        saves_a_move =
            saves_a_move || moves_data_since(match, sources[input].tensor, node.inputs[input]);
    }
    if (!saves_a_move) {
        return std::nullopt;
    }
    std::vector<TensorId> inputs = add_sources(builder, sources, options);
    inputs.insert(inputs.end(), node.inputs.begin() + 3, node.inputs.end());
    const TensorType type = builder.type(node.output);
    return stream_along(builder,
                        add_reshape(builder, add_attention(builder, inputs, options), type.shape),
                        type.vector_axis);
}

std::int64_t join_products(Graph& graph, bool trains) {
    if (std::none_of(graph.nodes.begin(), graph.nodes.end(),
                     [](const Node& node) { return node.op->name() == "matmul"; })) {
        return 0;
    }
    freeze_masks(graph);
    freeze_scales(graph, trains);
    MaskBuilder masks(trains);
    const Pattern mixed = Pattern::op("matmul");
    return rewrite_all(graph, mixed, [&](Match& match) -> std::optional<TensorId> {
        GraphBuilder& builder = match.builder;
        const Node mixing = match[mixed];
        const Node* softmax = find_softmax(match, mixing.inputs[0], trains);
        const std::optional<Scores> scores =
            softmax == nullptr ? std::nullopt : find_scores(match, softmax->inputs[0], 0);
        if (!scores) {
            return std::nullopt;
        }
        const std::vector<HeadSource> sources = find_sources(match, scores->product, mixing);
        if (sources.empty()) {
            return std::nullopt;
        }
        AttentionOptions attention{.heads = sources[0].grid.heads.count,
                                   .scale = scores->factor * sources[0].factor * sources[1].factor,
                                   .soft_cap = scores->soft_cap};
        std::vector<TensorId> inputs = add_sources(builder, sources, attention);
        if (!masks.apply(match, scores->maskings, sources[0].grid.sequences.count, attention,
                         inputs)) {
            return std::nullopt;
        }
        // The graph's own transpose and reshape then cancel those that split the heads again.
        return add_head_stack(builder, add_attention(builder, inputs, attention),
                              builder.type(mixing.output));
    });
}

}  // namespace

std::int64_t recognise_attention(Graph& graph, const PassOptions& options) {
    const Pattern whole = Pattern::op("attention");
    std::int64_t found = rewrite_all(
        graph, whole, [&](Match& match) { return read_heads_in_place(match, match[whole]); });
    found += join_products(graph, options.task == Task::training);
    // ONNX's own Attention also makes its mask just before it.
    if (found > 0 || graph.has_batch_axis) {
        compute_masks_first(graph);
    }
    return found;
}

}  // namespace crosstile
