#pragma once

#include "sim/io/csv.h"

namespace crosstile {

/// What a column of a topology holds. A size of both axes is followed by its height and its width.
enum class Column {
    unknown,
    name,
    input,
    input_height,
    input_width,
    kernel,
    kernel_height,
    kernel_width,
    stride,
    stride_height,
    stride_width,
    padding,
    padding_height,
    padding_width,
    dilation,
    dilation_height,
    dilation_width,
    channels,
    filters,
    groups,
    pooling,
    vectors,
    outputs,
    inputs
};

enum class TopologyForm { scale_sim, gemm, neurosim };

struct TopologyColumns {
    TopologyForm form = TopologyForm::scale_sim;
    std::vector<Column> columns;

    [[nodiscard]] std::optional<std::size_t> find(Column column) const;
    /// The column of a size along axis 0 or 1, or else the one of both axes.
    [[nodiscard]] std::optional<std::size_t> find(Column both_axes, std::size_t axis) const;
};

/// In lower case, with letters and digits alone, and without a unit in brackets.
std::string plain_heading(const std::string& heading);

/// Whether the row's headings name every size that some form needs.
bool names_every_size(const CsvRow& header);

/// By the headings. Where they leave columns open, by the order of the form that agrees with them
/// and with the rows' count of numbers. Without a header, `header` has no fields.
TopologyColumns find_columns(const CsvRow& header, const std::vector<CsvRow>& rows);

}  // namespace crosstile
