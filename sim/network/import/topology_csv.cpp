#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/topology_rows.h"
#include "sim/network/import/workload.h"
#include "sim/network/ops/matrix_product.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

/// An axis that the filter covers whole is only more inputs of the matrix, so it can join the
/// channels. That is done for SCALE-Sim's spelling of a matrix product, a filter of 1 x K on one
/// channel of M x K, and for any other row that would have too many positions.
TopologyRow with_covered_axes_as_channels(TopologyRow row) {
    WindowOptions& window = row.window;
    for (const std::size_t axis : {1U, 0U}) {
        const bool is_covered = window.kernel[axis] == row.input[axis + 1] &&
                                window.dilation[axis] == 1 &&
                                window.pad_before[axis] + window.pad_after[axis] == 0;
        const bool is_product = row.input[0] == 1 && window.kernel[1 - axis] == 1;
        if (is_covered && (is_product || row.input[1] * row.input[2] > limits::vectors)) {
            check_shape(row.input);
            row.input[0] *= std::exchange(row.input[axis + 1], 1);
            window.kernel[axis] = 1;
        }
    }
    return row;
}

bool is_flattening(const Shape& made, const Shape& wanted) {
    return element_count(made) == wanted[0] && wanted[1] == 1 && wanted[2] == 1;
}

/// Stretches or thins each axis to what the next row expects, which keeps the rows a pipeline.
TensorId fit_to(GraphBuilder& builder, TensorId tensor, const Shape& wanted) {
    const Shape shape = builder.shape(tensor);
    if (shape == wanted) {
        return tensor;
    }
    check_shape(wanted);
    if (is_flattening(shape, wanted)) {
        return add_reshape(builder, add_reshape(builder, tensor, {-1}), wanted);
    }
    std::vector<Shape> coordinates(3);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        for (std::int64_t at = 0; at < wanted[axis]; ++at) {
            coordinates[axis].push_back(at * shape[axis] / wanted[axis]);
        }
    }
    return add_select(builder, tensor, coordinates);
}

/// In the shape that the row gives it, if that is a view of the shape that it runs on.
TensorId add_first_input(GraphBuilder& builder, const Shape& written, const Shape& run) {
    for (const Shape& order : {Shape{2, 1, 0}, Shape{1, 0, 2}}) {
        const auto covered = static_cast<std::size_t>(order[0]);
        if (written != run && written[0] == 1 && written[covered] == run[0]) {
            return add_transpose(builder, builder.add_input("input", {written, covered}), order);
        }
    }
    return builder.add_input("input", {run});
}

TensorId add_row(GraphBuilder& builder, std::optional<TensorId> above, const TopologyRow& written,
                 const TopologyRow& row) {
    if (written.input[0] % row.groups != 0 || row.filters % row.groups != 0) {
        throw ShapeError(fmt::format("{} groups do not divide {} channels and {} filters",
                                     row.groups, written.input[0], row.filters));
    }
    const auto weights_of = [](const TopologyRow& of) {
        return Shape{of.filters, of.input[0] / of.groups, of.window.kernel[0], of.window.kernel[1]};
    };
    const TensorId input = above ? fit_to(builder, *above, row.input)
                                 : add_first_input(builder, written.input, row.input);
    const Shape shape = weights_of(row);
    check_shape(shape);
    const ParameterId weight = builder.add_parameter(
        {builder.layer().name + ".weight",
         shape,
         true,
         {Initialiser::Kind::uniform, 1 / std::sqrt(shape[1] * shape[2] * shape[3])}});
    const TensorId output = add_convolution(builder, input, {weight}, row.window, row.groups);
    builder.graph().parameters[weight].shape = weights_of(written);  // as its file has it
    const Shape pool{std::min<std::int64_t>(builder.shape(output)[1], 2),
                     std::min<std::int64_t>(builder.shape(output)[2], 2)};
    return row.pools ? add_pool(builder, output, PoolKind::max, {pool, pool}) : output;
}

bool chains(const Shape& made, const TopologyRow& row) {
    const Shape padded{made[0], made[1] + row.window.kernel[0] - 1,
                       made[2] + row.window.kernel[1] - 1};
    return row.input == made || is_flattening(made, row.input) ||
           (row.may_include_padding && row.input == padded);
}

/// A row that does not take what the row above makes.
struct Gap {
    double ratio = 1;  ///< Of the larger number of elements to the smaller.
    std::string text;
};

Gap gap_between(const Layer& above, const Layer& layer) {
    const auto text = [](const Shape& shape) {
        return fmt::format("{} x {} x {}", shape[1], shape[2], shape[0]);
    };
    const double ratio = static_cast<double>(element_count(layer.input_shape)) /
                         static_cast<double>(element_count(above.output_shape));
    return {std::max(ratio, 1 / ratio),
            fmt::format("row {} (line {}) takes {} where {} makes {}", in_quotes(layer.name),
                        layer.origin.line, text(layer.input_shape), in_quotes(above.name),
                        text(above.output_shape))};
}

std::string gaps_text(std::vector<Gap> gaps) {
    constexpr std::size_t most_named = 50;
    std::stable_sort(gaps.begin(), gaps.end(),
                     [](const Gap& a, const Gap& b) { return a.ratio > b.ratio; });
    std::vector<std::string> texts;
    for (std::size_t index = 0; index < std::min(gaps.size(), most_named); ++index) {
        texts.push_back(gaps[index].text);
    }
    if (gaps.size() > most_named) {
        texts.push_back(fmt::format("and {} more", gaps.size() - most_named));
    }
    return fmt::format(
        "Rows that do not chain keep their own input size and read the row above in proportion. "
        "In height x width x channels, largest gap first: {}.",
        joined(texts, "; "));
}

}  // namespace

Graph load_topology_csv(const std::filesystem::path& file) {
    Graph graph{.name = file.stem().string(), .origin = {file.string()}};
    GraphBuilder builder(graph);
    std::map<std::string, int> uses;
    std::optional<TensorId> flow;
    std::vector<Gap> gaps;
    for (const TopologyRow& written : read_topology(file, graph.assumptions)) {
        const int earlier = uses[written.name]++;
        builder.begin_layer(
            earlier == 0 ? written.name : fmt::format("{}#{}", written.name, earlier), "conv2d",
            written.origin);
        builder.layer().input_shape = written.input;
        try {
            const TopologyRow row = with_covered_axes_as_channels(written);
            const std::optional<TensorId> above = flow;
            flow = add_row(builder, above, written, row);
            if (above && !chains(builder.shape(*above), written) &&
                !chains(builder.shape(*above), row)) {
                gaps.push_back(gap_between(graph.layers[graph.layers.size() - 2], builder.layer()));
            }
        } catch (const ShapeError& error) {
            throw InputError(written.origin,
                             fmt::format("layer {}: {}", in_quotes(written.name), error.what()));
        }
        builder.layer().output_shape = builder.shape(*flow);
        graph.outputs = {*flow};
    }
    graph.assumptions.emplace_back("The rows run as one pipeline in the file's order.");
    if (!gaps.empty()) {
        graph.assumptions.push_back(gaps_text(std::move(gaps)));
    }
    return graph;
}

}  // namespace crosstile
