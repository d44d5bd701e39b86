#include "sim/report/table_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/io/text.h"
#include "sim/report/columns.h"
#include "sim/report/repeated_rows.h"

namespace crosstile {
namespace {

using Row = std::vector<std::string>;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::size_t width_of(const std::string& text) {
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

/// A name keeps its end, where layers differ most.
std::string shortened(const std::string& text, std::size_t width) {
    if (width_of(text) <= width) {
        return text;
    }
    std::size_t begin = text.size();
    for (std::size_t kept = 0; kept + 1 < width;) {
        kept += starts_character(text[--begin]) ? 1 : 0;
    }
    return "…" + text.substr(begin);
}

std::string phase_of(const std::string& column) {
    const std::string first = split(column, '.')[0];
    return first == "forward" || first == "backward" || first == "update" ? first : "";
}

std::string heading_of(const std::string& column, bool is_terse) {
    static const std::map<std::string, std::string> terse{
        {"name", "layer"},           {"utilization", "used"},
        {"matvecs", "MVs"},          {"retry_matvecs", "retries"},
        {"analog_macs", "MACs"},     {"rank_one_updates", "rank1"},
        {"transfer_matvecs", "MVs"}, {"latency_s", "latency"},
        {"relative_error", "error"}, {"stall_s", "stalled"},
        {"energy_j", "energy"},      {"static_energy_j", "static"}};
    const std::string field =
        phase_of(column).empty() ? column : column.substr(column.find('.') + 1);
    return is_terse && terse.contains(field) ? terse.at(field) : field;
}

class Table {
public:
    Table(const Json& report, const std::vector<std::string>& columns, bool is_default)
        : columns_(columns) {
        Row& headings = rows_.emplace_back();
        for (const std::string& column : columns) {
            headings.push_back(heading_of(column, is_default));
        }
        std::vector<Json> layers;
        std::ranges::transform(report["layers"], std::back_inserter(layers), column_values);
        for (const Json& values :
             report.contains("generate") ? fold_repeated_rows(layers) : layers) {
            // A layer that only renames its input has nothing to show.
            if (!is_default || values["forward.latency_s"] > 0.0 || values["weights"] > 0 ||
                values["static_energy_j"] > 0.0) {
                add_row(values, is_default);
            }
        }
        if (std::count(columns.begin(), columns.end(), "static_energy_j") > 0) {
            add_row({{"name", "(no layer)"},
                     {"static_energy_j", report["total"]["unowned_static_energy_j"]}},
                    false);
        }
        Json total = column_values(report["total"]);
        total["name"] = "total";
        add_row(total, false);
        measure(is_default);
    }

    [[nodiscard]] std::string text() const {
        std::string rule;
        std::string phases;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            rule += gap(index) + std::string(widths_[index], '=');
            if (starts_group(index)) {
                phases.resize(std::max(rule.size() - widths_[index], phases.size() + 1), ' ');
                phases += phase_of(columns_[index]);
            }
        }
        std::string text = trimmed(phases).empty() ? "" : phases + "\n";
        for (const Row& row : rows_) {
            text += (&row == &rows_.back() ? rule + "\n" : "") + line(row) + "\n" +
                    (&row == rows_.data() ? rule + "\n" : "");
        }
        return text;
    }

private:
    void add_row(const Json& values, bool hides_zeros) {
        Row& row = rows_.emplace_back();
        for (const std::string& column : columns_) {
            const Json value = values.value(column, Json());
            row.push_back(hides_zeros && value == 0 ? "" : format_field(column, value));
        }
    }

    [[nodiscard]] bool starts_group(std::size_t index) const {
        return index > 0 && phase_of(columns_[index]) != phase_of(columns_[index - 1]);
    }
    [[nodiscard]] std::string gap(std::size_t index) const {
        return index == 0 ? "" : (starts_group(index) ? "  " : " ");
    }

    void measure(bool must_fit) {
        std::size_t others = 0;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            std::size_t width = 0;
            for (const Row& row : rows_) {
                width = std::max(width, width_of(row[index]));
            }
            widths_.push_back(width);
            others += index == 0 ? 0 : gap(index).size() + width;
        }
        if (must_fit) {
            widths_[0] =
                std::min(widths_[0], terminal_width - std::min(others, terminal_width - 8));
        }
    }

    [[nodiscard]] std::string line(const Row& row) const {
        std::string text;
        for (std::size_t index = 0; index < row.size(); ++index) {
            const std::string cell = shortened(row[index], widths_[index]);
            const std::string padding(widths_[index] - width_of(cell), ' ');
            const bool is_text = columns_[index] == "name" || columns_[index] == "op" ||
                                 columns_[index] == "placement";
            text.append(gap(index))
                .append(is_text ? cell : padding)
                .append(is_text ? padding : cell);
        }
        return text.erase(text.find_last_not_of(' ') + 1);
    }

    const std::vector<std::string>& columns_;
    std::vector<Row> rows_;
    std::vector<std::size_t> widths_;
};

std::string headline(const Json& report) {
    const auto steps = report["steps"].get<std::int64_t>();
    const auto& config = report["config"];
    const char* optimizer =
        config["optimizer.kind"] == "none" ? "digital_optimizer.kind" : "optimizer.kind";
    const std::string work =
        report.value("prompt", 0) > 0
            ? fmt::format("prompts of {} and {} new tokens, at", with_commas(report["prompt"]),
                          with_commas(report["generate"]))
            : fmt::format("{} step{} of", with_commas(steps), steps == 1 ? "" : "s");
    return fmt::format(
        "{}: {}{} in {} mode, {} batch {}", printable(report["workload"].get<std::string>()),
        report["task"].get<std::string>(),
        report["task"] == "training" ? " with " + config[optimizer].get<std::string>() : "",
        report["mode"].get<std::string>(), work, report["batch"].dump());
}

/// A paragraph, after an empty line.
std::string labelled(const SummaryLines& lines) {
    std::string text;
    for (const auto& [label, line] : lines) {
        text += wrapped(fmt::format("{:<15} ", label), line);
    }
    return text.empty() ? "" : "\n" + text;
}

std::string table_with_legend(const Json& report, const std::vector<std::string>& chosen) {
    const bool is_default = chosen.empty();
    const std::vector<std::string> columns = is_default ? default_columns(report) : chosen;
    std::string text = "\n" + Table(report, columns, is_default).text();
    if (is_default) {
        text += fmt::format("MVs: tile mat-vecs; {}; ops: all digital operations.\n",
                            report["task"] == "training" ? "rank1: pulsed outer products"
                                                         : "MACs: multiply-accumulates on tiles");
        text +=
            "Energies add up to the run's. Latencies do not, because layers, phases and steps "
            "overlap.\n";
    }
    if (text.find(" ×") != std::string::npos && report.contains("generate")) {
        text += "A row with ×N adds up N repeats; its times are the mean of one.\n";
    }
    return text;
}

}  // namespace

std::string wrapped(const std::string& lead, const std::string& text) {
    std::string lines = lead;
    const std::size_t room = terminal_width - width_of(lead);
    std::string rest = text;
    while (width_of(rest) > room) {
        std::size_t cut = rest.rfind(", ", room - 1);
        cut = cut != std::string::npos && cut > room / 2 ? cut + 1 : rest.rfind(' ', room);
        if (cut == std::string::npos) {
            break;
        }
        lines.append(rest, 0, cut).append("\n").append(width_of(lead), ' ');
        rest.erase(0, cut + 1);
    }
    return lines + rest + "\n";
}

std::string table_report(const Json& report, const TableOptions& options) {
    const Summary summary = summarise(report, options.has_details);
    std::string text = wrapped("", headline(report)) + labelled(summary.answer) +
                       table_with_legend(report, options.columns) + labelled(summary.work) +
                       labelled(summary.details);
    text += report["assumptions"].empty() ? "" : "\nAssumptions\n";
    for (const std::string& line : assumption_lines(report, options.has_details)) {
        text += wrapped("  * ", printable(line));
    }
    if (!options.has_details) {
        text +=
            "\n--details adds every component, memory use, wear, the compiler's work and the full "
            "lists of assumptions.\n";
    }
    return text;
}

}  // namespace crosstile
