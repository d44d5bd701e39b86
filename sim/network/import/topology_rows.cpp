#include "sim/network/import/topology_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/graph/layout.h"
#include "sim/network/import/topology_table.h"

namespace crosstile {
namespace {

/// `column 3 ("IFMAP Width")`.
std::string column_text(const TopologyTable& table, std::size_t field) {
    const std::vector<std::string>& headings = table.header.fields;
    const bool has_heading = field < headings.size() && !headings[field].empty();
    return fmt::format("column {}{}", field + 1,
                       has_heading ? " (" + in_quotes(headings[field]) + ")" : "");
}

class RowReader {
public:
    RowReader(const TopologyTable& table, const CsvRow& row)
        : table_(table), columns_(table.columns), row_(row) {}

    [[nodiscard]] TopologyRow read(std::size_t number) const {
        const std::optional<std::size_t> name = columns_.find(Column::name);
        TopologyRow layer{name ? text(*name) : fmt::format("layer{}", number), row_.origin};
        refuse_another_form();
        if (columns_.form == TopologyForm::gemm) {
            const std::int64_t vectors = size(columns_.find(Column::vectors));
            layer.filters = size(columns_.find(Column::outputs));
            layer.input = {size(columns_.find(Column::inputs)), vectors, 1};
            layer.window = {{1, 1}, {1, 1}, {1, 1}};
            layer.window.pad_before = layer.window.pad_after = {0, 0};
            return layer;
        }
        const Shape image = both_axes(Column::input);
        layer.window.kernel = both_axes(Column::kernel);
        layer.input = {size(columns_.find(Column::channels)), image[0], image[1]};
        layer.filters = size(columns_.find(Column::filters));
        const bool lacks_stride =  // as in one version of NeuroSim's manual
            columns_.form == TopologyForm::neurosim &&
            columns_.find(Column::stride) >=
                std::max(row_.fields.size(), table_.header.fields.size());
        layer.window.stride = lacks_stride ? Shape{1, 1} : both_axes(Column::stride);
        layer.window.dilation = both_axes(Column::dilation);
        layer.groups = size(columns_.find(Column::groups));
        if (columns_.form == TopologyForm::scale_sim && !columns_.find(Column::groups) &&
            layer.name.find("DP") != std::string::npos) {
            layer.groups = layer.input[0];
            layer.filters *= layer.groups;
        }
        layer.pools = pools();
        layer.may_include_padding =
            columns_.form == TopologyForm::scale_sim && !columns_.find(Column::padding, 0);
        pad(layer, 0);
        pad(layer, 1);
        return layer;
    }

private:
    [[nodiscard]] std::string text(std::size_t field) const {
        return field < row_.fields.size() ? row_.fields[field] : "";
    }

    [[noreturn]] void refuse(std::size_t field, const std::string& expected) const {
        throw InputError(
            row_.origin,
            fmt::format("{}: expected {}, got {}", column_text(table_, field), expected,
                        text(field).empty() ? "nothing" : in_quotes(text(field))));
    }

    /// 1 if the file has no such column.
    [[nodiscard]] std::int64_t size(std::optional<std::size_t> field, double lowest = 1) const {
        if (!field) {
            return 1;
        }
        if (row_.is_ambiguous(*field)) {
            row_.refuse_as_ambiguous(*field);
        }
        const double number = row_.number(*field).value_or(-1);
        if (number < lowest || number > static_cast<double>(limits::vectors) ||
            number != std::floor(number)) {
            refuse(*field, fmt::format("a whole number from {} to {}", lowest, limits::vectors));
        }
        return static_cast<std::int64_t>(number);
    }

    [[nodiscard]] Shape both_axes(Column column) const {
        return {size(columns_.find(column, 0)), size(columns_.find(column, 1))};
    }

    [[nodiscard]] bool pools() const {
        const std::optional<std::size_t> field = columns_.find(Column::pooling);
        if (!field) {
            return false;
        }
        const std::optional<double> number = row_.number(*field);
        const std::optional<bool> flag =
            number == 0.0 || number == 1.0 ? number == 1.0 : parse_flag(text(*field));
        if (!flag) {
            refuse(*field, "NeuroSim's pooling flag of 0 or 1");
        }
        return *flag;
    }

    void refuse_another_form() const {
        const std::size_t known = std::max(columns_.columns.size(), table_.header.fields.size());
        if (columns_.form == TopologyForm::neurosim && row_.fields.size() > known &&
            (table_.header.fields.empty() || row_.number(known))) {
            refuse(known, "no more columns in NeuroSim's form");
        }
        if (columns_.form == TopologyForm::gemm && row_.number(known) && row_.numbers() >= 7) {
            refuse(known, "only a matrix product's M, N and K");
        }
    }

    void pad(TopologyRow& layer, std::size_t axis) const {
        WindowOptions& window = layer.window;
        const std::optional<std::size_t> field = columns_.find(Column::padding, axis);
        const std::string word = field ? lower_case(text(*field)) : "";
        if (field && word != "same") {
            window.pad_before.push_back(word == "valid" ? 0 : size(field, 0));
            window.pad_after.push_back(window.pad_before.back());
            return;
        }
        const bool keeps_size = field || columns_.form == TopologyForm::neurosim;
        const std::int64_t extent = layer.input[axis + 1];
        const std::int64_t span = window.dilation[axis] * (window.kernel[axis] - 1) + 1;
        const std::int64_t stride = window.stride[axis];
        if (!keeps_size && span > extent) {
            throw InputError(row_.origin,
                             fmt::format("layer {}: the filter {} is larger than its input {}",
                                         in_quotes(layer.name), shape_text(window.kernel),
                                         shape_text(layer.input)));
        }
        const std::int64_t positions =
            keeps_size ? ceil_div(extent, stride) : ceil_div(extent - span, stride) + 1;
        const std::int64_t padding =
            std::max<std::int64_t>((positions - 1) * stride + span - extent, 0);
        window.pad_before.push_back(keeps_size ? padding / 2 : 0);
        window.pad_after.push_back(padding - window.pad_before.back());
    }

    const TopologyTable& table_;
    const TopologyColumns& columns_;
    const CsvRow& row_;
};

std::string conventions(const TopologyColumns& columns) {
    const bool is_padded = columns.find(Column::padding, 0).has_value();
    const char* given = "padding is as its column says, output sizes round down";
    if (columns.form == TopologyForm::neurosim) {
        return fmt::format(
            "NeuroSim topology: {}, pooling is a 2 x 2 maximum, and there are no biases or "
            "activations.",
            is_padded ? given : "convolutions have same padding");
    }
    const bool pools = columns.find(Column::pooling).has_value();
    return fmt::format(
        "SCALE-Sim topology: every row is taken as weights, {}{}, and there is no {}bias{} or "
        "activation.",
        is_padded ? given : "output sizes round up", pools ? ", pooling is a 2 x 2 maximum" : "",
        is_padded ? "" : "padding, ", pools ? "" : ", pooling");
}

void name_unused_columns(const TopologyTable& table, std::vector<std::string>& assumptions) {
    constexpr std::size_t most_named = 10;
    const std::vector<Column>& columns = table.columns.columns;
    std::vector<bool> is_filled;
    for (const CsvRow& row : table.rows) {
        is_filled.resize(std::max(is_filled.size(), row.fields.size()));
        for (std::size_t field = 0; field < row.fields.size(); ++field) {
            is_filled[field] = is_filled[field] || !row.fields[field].empty();
        }
    }
    std::vector<std::string> unused;
    for (std::size_t field = 0; field < is_filled.size(); ++field) {
        const bool is_index = field == 0 && !table.header.fields.empty() &&
                              plain_heading(table.header.fields[0]).empty();
        if (is_filled[field] && !is_index &&
            (field >= columns.size() || columns[field] == Column::unknown)) {
            unused.push_back(column_text(table, field));
        }
    }
    if (const std::size_t count = unused.size(); count > 0) {
        unused.resize(std::min(count, most_named));
        assumptions.push_back(fmt::format(
            "Not used: {}{}. Weights are dense, --batch sets the batch, and a second stride needs "
            "a heading.",
            joined(unused),
            count > most_named ? fmt::format(" and {} more", count - most_named) : ""));
    }
}

}  // namespace

std::vector<TopologyRow> read_topology(const std::filesystem::path& file,
                                       std::vector<std::string>& assumptions) {
    const TopologyTable table = read_topology_table(file, assumptions);
    std::vector<TopologyRow> layers;
    for (const CsvRow& row : table.rows) {
        if (layers.size() == limits::layers) {
            throw InputError(row.origin,
                             fmt::format("more than the limit of {} layers", limits::layers));
        }
        layers.push_back(RowReader(table, row).read(layers.size() + 1));
    }
    assumptions.push_back(conventions(table.columns));
    name_unused_columns(table, assumptions);
    return layers;
}

}  // namespace crosstile
