#include "sim/network/import/topology_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "sim/io/text.h"

namespace crosstile {
namespace {

using enum Column;
using Columns = std::vector<Column>;

constexpr std::array sizes_of_both_axes{input, kernel, stride, padding, dilation};

Column along(Column both_axes, std::size_t axis) {
    return static_cast<Column>(static_cast<std::size_t>(both_axes) + 1 + axis);
}

std::map<std::string, Column> make_headings() {
    std::map<std::string, Column> headings;
    const auto add = [&](Column column, const std::string& starts, const std::string& ends = "") {
        for (const std::string& start : split(starts, '|')) {
            for (const std::string& end : split(ends, '|')) {
                headings.emplace(start + end, column);
            }
        }
    };
    const auto add_size = [&](Column both_axes, const std::string& words) {
        const std::array<std::string, 2> axes{"height|length|row|rows|h|y|vertical",
                                              "width|col|cols|column|columns|w|x|horizontal"};
        for (std::size_t axis = 0; axis < 2; ++axis) {
            add(along(both_axes, axis), words, axes.at(axis));
            add(along(both_axes, axis), axes.at(axis), words);
        }
    };
    const std::string ins = "ifmap|ifm|input|in|image|featuremap|i";
    const std::string channel_words = "channel|channels|channeldepth|depth|ch|c";
    add(name, "layer|layers|name|names|layername|layernames|l");
    add(input, ins, "size");
    add(input_height, "height|length|h");
    add(input_width, "width|w");
    add(kernel, "kernel|kernelsize|filtersize");
    add(stride, "stride|strides|stridesize|step");
    add(padding, "pad|pads|padding|paddings");
    add(dilation, "dilation|dilations|dilationrate");
    add_size(input, ins);
    add_size(kernel, "filter|kernel|filtersize|kernelsize|k|f");
    add_size(stride, "stride|strides|stridein|s");
    add_size(padding, "pad|padding|p");
    add_size(dilation, "dilation");
    add(channels, channel_words + "|cin");
    add(channels, ins + "|num|numberof", channel_words);
    add(filters, "filters|kernels|kerneldepth|cout");
    add(filters, "num|n|numberof|numof|noof", "filter|filters|kernel|kernels");
    add(filters, "ofmap|ofm|output|out|o", channel_words);
    add(groups, "group|groups|numgroups");
    add(pooling, "pool|pooling|maxpool|maxpooling|followedbypooling", "|flag|ornot|after");
    add(vectors, "m|vectors");
    add(outputs, "n|outputs|outfeatures");
    add(inputs, "k|inputs|infeatures");
    return headings;
}

bool has(const Columns& columns, Column column) {
    return std::find(columns.begin(), columns.end(), column) != columns.end();
}

bool has_both_axes(const Columns& columns, Column size) {
    return has(columns, size) || (has(columns, along(size, 0)) && has(columns, along(size, 1)));
}

bool has_convolution(const Columns& columns) {
    return has_both_axes(columns, input) && has_both_axes(columns, kernel) &&
           has(columns, channels) && has(columns, filters);
}

bool has_product(const Columns& columns) {
    return has(columns, vectors) && has(columns, outputs) && has(columns, inputs);
}

/// Two columns of one size are its height and its width, as in SCALE-Sim's files that say "IFMAP
/// Width" twice. Other headings that repeat say nothing, but for the first name.
void settle_repeats(Columns& columns) {
    for (const Column size : sizes_of_both_axes) {
        std::vector<Column*> own;
        for (Column& column : columns) {
            if (column >= size && column <= along(size, 1)) {
                own.push_back(&column);
            }
        }
        if (own.size() == 2 && (*own[0] == *own[1] || *own[0] == size)) {
            const bool is_height_last = *own[0] == size && *own[1] == along(size, 0);
            *own[0] = along(size, is_height_last ? 1 : 0);
            *own[1] = along(size, is_height_last ? 0 : 1);
        }
    }
    for (auto column = columns.begin(); column != columns.end(); ++column) {
        if (*column != unknown && std::find(column + 1, columns.end(), *column) != columns.end()) {
            const Column repeated = *column;
            std::replace(column + (repeated == name ? 1 : 0), columns.end(), repeated, unknown);
        }
    }
}

Columns read_headings(const CsvRow& header) {
    static const std::map<std::string, Column> known = make_headings();
    std::vector<std::string> plain(header.fields.size());
    std::transform(header.fields.begin(), header.fields.end(), plain.begin(), plain_heading);
    // Beside a filter of R x S, as accelerator papers write it, K or M counts the filters and U
    // is the stride.
    const std::map<std::string, Column> letters{
        {"r", kernel_height}, {"s", kernel_width}, {"k", filters}, {"m", filters}, {"u", stride}};
    const bool uses_letters = std::count(plain.begin(), plain.end(), "r") > 0;
    Columns columns;
    for (const std::string& heading : plain) {
        const auto& table = uses_letters && letters.contains(heading) ? letters : known;
        columns.push_back(table.contains(heading) ? table.at(heading) : unknown);
    }
    settle_repeats(columns);
    if (has_convolution(columns) || !has_product(columns)) {
        std::replace_if(
            columns.begin(), columns.end(), [](Column column) { return column >= vectors; },
            unknown);
    } else {
        std::replace_if(
            columns.begin(), columns.end(),
            [](Column column) { return column > name && column < vectors; }, unknown);
    }
    return columns;
}

std::size_t leading_numbers(const CsvRow& row, std::size_t first) {
    std::size_t count = 0;
    while (row.number(first + count)) {
        ++count;
    }
    return count;
}

/// The forms in their own orders, with the likeliest for these rows first.
std::vector<TopologyColumns> usual_orders(const std::vector<CsvRow>& rows) {
    const TopologyColumns scale_sim{
        TopologyForm::scale_sim,
        {name, input_height, input_width, kernel_height, kernel_width, channels, filters, stride}};
    TopologyColumns neurosim{TopologyForm::neurosim,
                             {input_height, input_width, channels, kernel_height, kernel_width,
                              filters, pooling, stride}};
    TopologyColumns named = neurosim;
    named.columns.insert(named.columns.begin(), name);
    const auto unnamed = std::count_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.number(0) && row.fields.size() > 5;
    });
    if (2 * static_cast<std::size_t>(unnamed) >= rows.size()) {
        return {neurosim, scale_sim, named};
    }
    const bool are_products = leading_numbers(rows[0], 1) == 3 &&
                              std::none_of(rows.begin(), rows.end(), [](const CsvRow& row) {
                                  return leading_numbers(row, 1) >= 7;
                              });
    if (are_products && !rows[0].number(7)) {
        return {{TopologyForm::gemm, {name, vectors, outputs, inputs}}, scale_sim, named};
    }
    return {scale_sim, named, neurosim};
}

/// `order`, if no heading contradicts it, and then the further columns that have headings.
std::optional<TopologyColumns> completed(Columns columns, const TopologyColumns& order) {
    columns.resize(std::max(columns.size(), order.columns.size()), unknown);
    for (std::size_t index = 0; index < order.columns.size(); ++index) {
        const Column usual = order.columns[index];
        if (columns[index] == unknown && !has(columns, usual)) {
            columns[index] = usual;
        } else if (columns[index] != usual &&
                   !(usual == stride && has_both_axes(columns, stride) &&
                     (columns[index] == stride_height || columns[index] == stride_width))) {
            return std::nullopt;
        }
    }
    return TopologyColumns{order.form, columns};
}

TopologyColumns by_headings(const CsvRow& header, Columns columns, const CsvRow& first_row) {
    if (!has(columns, name) && columns[0] != unknown && !first_row.number(0) &&
        first_row.fields.size() > columns.size()) {
        columns.insert(columns.begin(), name);  // the names have no heading
    } else if (!has(columns, name) && columns[0] == unknown) {
        columns[0] = name;
    }
    if (has_product(columns)) {
        return {TopologyForm::gemm, columns};
    }
    // Only NeuroSim's form has pooling, but it may be an addition to SCALE-Sim's own headings.
    const bool is_scale_sims =
        std::any_of(header.fields.begin(), header.fields.end(),
                    [](const std::string& each) { return plain_heading(each) == "ifmapheight"; }) &&
        std::find(columns.begin(), columns.end(), kernel_height) <
            std::find(columns.begin(), columns.end(), channels);
    return {
        has(columns, pooling) && !is_scale_sims ? TopologyForm::neurosim : TopologyForm::scale_sim,
        columns};
}

[[noreturn]] void refuse_header(const CsvRow& header, const Columns& columns) {
    std::vector<std::string> missing;
    for (const auto& [is_there, words] :
         {std::pair{has_both_axes(columns, input), "the input's height and width"},
          {has_both_axes(columns, kernel), "the filter's height and width"},
          {has(columns, channels), "the channels"},
          {has(columns, filters), "the number of filters"}}) {
        if (!is_there) {
            missing.emplace_back(words);
        }
    }
    throw InputError(header.origin,
                     fmt::format("the header does not name {}, and its columns are not in "
                                 "SCALE-Sim's or NeuroSim's order; expected headings such as IFMAP "
                                 "Height, IFMAP Width, Filter Height, Filter Width, Channels, Num "
                                 "Filter and Strides, or M, N and K",
                                 joined(missing, " or ")));
}

TopologyColumns choose_columns(const CsvRow& header, const std::vector<CsvRow>& rows) {
    const Columns columns = read_headings(header);
    // Where no heading says stride, an eighth column may still hold it.
    const bool may_hide_stride = !has_both_axes(columns, stride) && rows[0].number(7);
    if (has_product(columns) || (has_convolution(columns) && !may_hide_stride)) {
        return by_headings(header, columns, rows[0]);
    }
    for (const TopologyColumns& order : usual_orders(rows)) {
        if (const auto found = completed(columns, order)) {
            return *found;
        }
    }
    if (!has_convolution(columns)) {
        refuse_header(header, columns);
    }
    return by_headings(header, columns, rows[0]);
}

/// To pass over a column that changes the sizes would give wrong counts.
void refuse_unread_sizes(const CsvRow& header, const TopologyColumns& found) {
    for (std::size_t index = 0; index < header.fields.size(); ++index) {
        const Column column = found.columns[index];
        const std::string heading = plain_heading(header.fields[index]);
        bool is_unread = false;
        for (const char* word : {"stride", "padding", "dilat", "groups", "pool", "depthwise"}) {
            is_unread = is_unread || (column == unknown && heading.find(word) != std::string::npos);
        }
        for (const Column size : sizes_of_both_axes) {
            const bool has_pair =
                has(found.columns, along(size, 0)) && has(found.columns, along(size, 1));
            is_unread =
                is_unread || (column == size && has_pair) ||
                (column > size && column <= along(size, 1) && !has_both_axes(found.columns, size));
        }
        if (is_unread) {
            throw InputError(
                header.origin,
                fmt::format("column {}: cannot tell what {} does to the sizes; expected a stride, "
                            "padding or dilation for both axes or one for each, such as Stride "
                            "height and Stride width, groups, or a pooling flag",
                            index + 1, in_quotes(header.fields[index])));
        }
    }
}

}  // namespace

std::optional<std::size_t> TopologyColumns::find(Column column) const {
    const auto found = std::find(columns.begin(), columns.end(), column);
    return found == columns.end()
               ? std::nullopt
               : std::optional(static_cast<std::size_t>(found - columns.begin()));
}

std::optional<std::size_t> TopologyColumns::find(Column both_axes, std::size_t axis) const {
    const std::optional<std::size_t> own = find(along(both_axes, axis));
    return own ? own : find(both_axes);
}

std::string plain_heading(const std::string& heading) {
    std::string plain = lower_case(heading.substr(0, heading.find_first_of("([", 1)));
    const std::string bracket = lower_case(heading.substr(plain.size()));
    for (const char* axis : {"(h)", "(w)", "(height)", "(width)"}) {
        plain += bracket == axis && plain.starts_with("stride") && plain.size() < 9 ? axis : "";
    }
    std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return plain;
}

bool names_every_size(const CsvRow& header) {
    const Columns columns = read_headings(header);
    return has_convolution(columns) || has_product(columns);
}

TopologyColumns find_columns(const CsvRow& header, const std::vector<CsvRow>& rows) {
    TopologyColumns found = choose_columns(header, rows);
    if (found.form != TopologyForm::gemm) {
        refuse_unread_sizes(header, found);
    }
    return found;
}

}  // namespace crosstile
