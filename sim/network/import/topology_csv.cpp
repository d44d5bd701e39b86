#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/csv.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/topology_header.h"
#include "sim/network/import/workload.h"
#include "sim/network/ops/matrix_product.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

/// Every row is a convolution; a matrix product is one of 1 x 1.
struct TopologyRow {
    std::string name;
    Origin origin;
    Shape input;
    Shape kernel;
    std::int64_t filters = 1;
    std::int64_t stride = 1;
    std::int64_t groups = 1;
    bool keeps_size = false;
    bool pools = false;
};

std::size_t leading_numbers(const CsvRow& row, std::size_t first) {
    std::size_t count = 0;
    while (row.number(first + count)) {
        ++count;
    }
    return count;
}

std::int64_t size_in(const CsvRow& row, std::size_t field) {
    if (row.is_ambiguous(field)) {
        row.refuse_as_ambiguous(field);
    }
    const double number = row.number(field).value_or(0);
    if (number < 1 || number > static_cast<double>(limits::vectors) ||
        number != std::floor(number)) {
        throw InputError(
            row.origin,
            fmt::format("column {}: expected a whole number from 1 to {}, got {}", field + 1,
                        limits::vectors,
                        field < row.fields.size() ? in_quotes(row.fields[field]) : "nothing"));
    }
    return static_cast<std::int64_t>(number);
}

TopologyRow neurosim_row(const CsvRow& row, std::size_t number) {
    TopologyRow layer{
        fmt::format("layer{}", number), row.origin, {0, size_in(row, 0), size_in(row, 1)}};
    layer.input[0] = size_in(row, 2);
    layer.kernel = {size_in(row, 3), size_in(row, 4)};
    layer.filters = size_in(row, 5);
    if ((row.number(6) != 0.0 && row.number(6) != 1.0) || row.fields.size() > 8) {
        throw InputError(
            row.origin,
            "expected NeuroSim's 7 or 8 columns, with a pooling flag of 0 or 1 in the seventh");
    }
    layer.stride = row.fields.size() > 7 ? size_in(row, 7) : 1;
    layer.keeps_size = true;
    layer.pools = row.number(6) == 1.0;
    return layer;
}

TopologyRow scale_sim_row(const CsvRow& row, bool is_gemm) {
    if (is_gemm) {
        const std::int64_t vectors = size_in(row, 1);
        return {row.fields[0], row.origin, {size_in(row, 3), vectors, 1}, {1, 1}, size_in(row, 2)};
    }
    TopologyRow layer{row.fields[0],
                      row.origin,
                      {0, size_in(row, 1), size_in(row, 2)},
                      {size_in(row, 3), size_in(row, 4)}};
    layer.input[0] = size_in(row, 5);
    layer.groups = layer.name.find("DP") == std::string::npos ? 1 : layer.input[0];
    layer.filters = size_in(row, 6) * layer.groups;
    layer.stride = size_in(row, 7);
    return layer;
}

std::vector<TopologyRow> read_topology(const std::filesystem::path& file,
                                       std::vector<std::string>& assumptions) {
    std::vector<CsvRow> rows = read_csv(file);
    const bool has_names = keep_layer_rows(rows, assumptions);
    if (rows.empty()) {
        throw InputError({file.string()},
                         "expected rows of a SCALE-Sim or NeuroSim topology, but found none");
    }
    const auto unnamed = std::count_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.number(0) && row.fields.size() > 5;
    });
    const bool is_neurosim = 2 * static_cast<std::size_t>(unnamed) >= rows.size() && !has_names;
    const bool is_gemm = !is_neurosim && leading_numbers(rows[0], 1) == 3 &&
                         (rows[0].fields.size() < 8 || !rows[0].number(7));
    std::vector<TopologyRow> layers;
    bool has_more = false;
    for (const CsvRow& row : rows) {
        layers.push_back(is_neurosim ? neurosim_row(row, layers.size() + 1)
                                     : scale_sim_row(row, leading_numbers(row, 1) == 3 &&
                                                              (is_gemm || row.fields.size() == 4)));
        has_more = has_more || (!is_neurosim && row.fields.size() > (is_gemm ? 4U : 8U));
    }
    assumptions.emplace_back(
        is_neurosim ? "NeuroSim topology: convolutions have same padding, pooling is a 2 x 2 "
                      "maximum, and there are no biases or activations."
                    : "SCALE-Sim topology: every row is taken as weights, output sizes round up, "
                      "and there is no padding, bias, pooling or activation.");
    if (has_more) {
        assumptions.emplace_back(
            "Columns after a row's sizes, such as a sparsity or a batch size, are not used: "
            "weights are dense, and --batch sets the batch.");
    }
    return layers;
}

/// Stretches or thins each axis to what the next row expects, which keeps the rows a pipeline.
TensorId fit_to(GraphBuilder& builder, TensorId tensor, const Shape& wanted) {
    const Shape shape = builder.shape(tensor);
    if (shape == wanted) {
        return tensor;
    }
    check_shape(wanted);
    if (element_count(shape) == wanted[0] && element_count(wanted) == wanted[0]) {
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

TensorId add_row(GraphBuilder& builder, TensorId input, const TopologyRow& row) {
    WindowOptions window{row.kernel, {row.stride, row.stride}};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::int64_t size = row.input[axis + 1];
        if (!row.keeps_size && row.kernel[axis] > size) {
            throw ShapeError(fmt::format("the filter {} is larger than its input {}",
                                         shape_text(row.kernel), shape_text(row.input)));
        }
        const std::int64_t positions = row.keeps_size
                                           ? ceil_div(size, row.stride)
                                           : ceil_div(size - row.kernel[axis], row.stride) + 1;
        const std::int64_t padding =
            std::max<std::int64_t>((positions - 1) * row.stride + row.kernel[axis] - size, 0);
        window.pad_before.push_back(row.keeps_size ? padding / 2 : 0);
        window.pad_after.push_back(padding - window.pad_before[axis]);
    }
    const Shape shape{row.filters, row.input[0] / row.groups, row.kernel[0], row.kernel[1]};
    check_shape(shape);
    const ParameterId weight = builder.add_parameter(
        {builder.layer().name + ".weight",
         shape,
         true,
         {Initialiser::Kind::uniform, 1 / std::sqrt(shape[1] * shape[2] * shape[3])}});
    const TensorId output =
        add_convolution(builder, fit_to(builder, input, row.input), {weight}, window, row.groups);
    const Shape pool{std::min<std::int64_t>(builder.shape(output)[1], 2),
                     std::min<std::int64_t>(builder.shape(output)[2], 2)};
    return row.pools ? add_pool(builder, output, PoolKind::max, {pool, pool}) : output;
}

}  // namespace

Graph load_topology_csv(const std::filesystem::path& file) {
    Graph graph{.name = file.stem().string(), .origin = {file.string()}};
    GraphBuilder builder(graph);
    std::map<std::string, int> uses;
    std::optional<TensorId> flow;
    for (const TopologyRow& row : read_topology(file, graph.assumptions)) {
        const int earlier = uses[row.name]++;
        builder.begin_layer(earlier == 0 ? row.name : fmt::format("{}#{}", row.name, earlier),
                            "conv2d", row.origin);
        builder.layer().input_shape = row.input;
        try {
            flow = add_row(builder, flow ? *flow : builder.add_input("input", {row.input}), row);
        } catch (const ShapeError& error) {
            throw InputError(row.origin,
                             fmt::format("layer {}: {}", in_quotes(row.name), error.what()));
        }
        builder.layer().output_shape = builder.shape(*flow);
        graph.outputs = {*flow};
    }
    graph.assumptions.emplace_back(
        "The rows run as one pipeline in the file's order. Where sizes do not chain, a row keeps "
        "its own input size and reads the row above in proportion.");
    return graph;
}

}  // namespace crosstile
