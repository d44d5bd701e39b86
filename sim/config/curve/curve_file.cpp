#include "sim/config/curve/curve_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "sim/io/csv.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

using Rows = std::vector<CsvRow>;

/// Up, then down.
constexpr std::array<std::array<std::string_view, 2>, 6> direction_words{
    {{"up", "down"},
     {"set", "reset"},
     {"ltp", "ltd"},
     {"potentiation", "depression"},
     {"increasing", "decreasing"},
     {"increase", "decrease"}}};

struct DirectionWord {
    std::size_t at;
    std::string_view word;
    std::string_view opposite;
    bool is_down;
};

/// The one whole word of `text` that names a direction.
std::optional<DirectionWord> direction_in(const std::string& text) {
    constexpr const char* letters = "abcdefghijklmnopqrstuvwxyz";
    const std::string lower = lower_case(text);
    std::vector<DirectionWord> found;
    for (std::size_t at = lower.find_first_of(letters); at != std::string::npos;) {
        const std::size_t end = lower.find_first_not_of(letters, at);
        for (const auto& [up, down] : direction_words) {
            if (const std::string word = lower.substr(at, end - at); word == up || word == down) {
                found.push_back({at, word == up ? up : down, word == up ? down : up, word == down});
            }
        }
        at = lower.find_first_of(letters, end);
    }
    return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

bool mentions(const std::string& field, std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(), [lower = lower_case(field)](const char* word) {
        return lower.find(word) != std::string::npos;
    });
}

bool names_conductance(const std::string& heading) {
    return mentions(heading, {"conductance"}) &&
           !mentions(heading, {"std", "error", "deviation", "change", "delta"});
}

/// Whether the heading's first word, such as the "n" of "n_up", is one of `words`.
bool begins_with(const std::string& heading, std::initializer_list<std::string_view> words) {
    const std::string lower = lower_case(heading);
    const std::string first = lower.substr(0, lower.find_first_of("0123456789 _.-(["));
    return std::find(words.begin(), words.end(), first) != words.end();
}

bool is_row_of_units(const CsvRow& row) {
    return std::all_of(row.fields.begin(), row.fields.end(), [](const std::string& field) {
        return bare_name(field).empty() || field.find_first_of("([#") == 0 ||
               (field.size() <= 3 && field.find_last_of("SAVs") == field.size() - 1);
    });
}

/// Takes away the titles, settings such as "Vread, 0.2", the header and its units.
CsvRow take_header(Rows& rows) {
    auto data = std::find_if(rows.begin(), rows.end(), [](const CsvRow& row) {
        return row.numbers() >= 2 || (row.number(0) && row.fields.size() == 2);
    });
    if (data == rows.end()) {
        data = std::find_if(rows.begin(), rows.end(),
                            [](const CsvRow& row) { return row.number(0).has_value(); });
    }
    CsvRow header;
    for (auto row = data; row != rows.begin() && data != rows.end();) {
        if ((--row)->fields.size() < std::min<std::size_t>(data->fields.size(), 2) ||
            row->numbers() > 0) {
            continue;
        }
        const CsvRow below = std::exchange(header, *row);
        for (std::size_t column = 0; column < std::min(below.fields.size(), header.fields.size());
             ++column) {
            header.fields[column].append(" ").append(below.fields[column]);
        }
        if (!is_row_of_units(*row) && !(row->fields.size() == 2 && row->fields[1].size() < 5 &&
                                        mentions(row->fields[1], {"ohm", "\u03a9", "\u2126"}))) {
            break;
        }
    }
    // Between the header and the data, a row with a number is a broken reading and not a setting.
    if (data != rows.end() && data - rows.begin() > 1 &&
        (data - 2)->origin.line == header.origin.line && (data - 1)->numbers() > 0 &&
        (data - 1)->fields.size() == data->fields.size()) {
        --data;
    }
    rows.erase(rows.begin(), data);
    return header;
}

/// A first row such as "0,1,2" or "pulse,1,2,3" numbers the ramps.
bool numbers_the_columns(const Rows& rows) {
    const CsvRow& row = rows[0];
    const std::size_t first = row.number(0) ? 0 : 1;
    const double start = row.number(first).value_or(-1);
    bool counts = rows.size() > 1 && (start == 0 || start == 1) && row.fields.size() > 2;
    for (std::size_t column = first; counts && column < row.fields.size(); ++column) {
        counts = row.number(column) == start + static_cast<double>(column - first) &&
                 row.fields[column].find_first_of(".,") == std::string::npos;
    }
    return counts;
}

/// "1.018" among whole numbers in the hundreds is likely a thousand, and among decimals is not.
void refuse_hidden_thousands(const Rows& rows, std::size_t column) {
    const auto suspect = std::find_if(rows.begin(), rows.end(),
                                      [&](const CsvRow& row) { return row.is_ambiguous(column); });
    if (suspect != rows.end() && std::any_of(rows.begin(), rows.end(), [&](const CsvRow& row) {
            return row.number(column) >= 100.0 &&
                   row.fields[column].find_first_of(".,") == std::string::npos;
        })) {
        suspect->refuse_as_ambiguous(column);
    }
}

/// Decides which columns count pulses and which hold conductances, and reads them.
class CurveTable {
public:
    explicit CurveTable(const std::filesystem::path& file) : rows_(read_csv(file)) {
        std::erase_if(rows_, [](const CsvRow& row) { return row.is_comment(); });
        header_ = take_header(rows_);
        if (!rows_.empty() && header_.fields.empty() && numbers_the_columns(rows_)) {
            header_ = rows_[0];
            rows_.erase(rows_.begin());
        }
        if (rows_.size() < 3) {
            throw InputError({file.string()}, "expected at least 3 rows of conductances");
        }
        const std::size_t width = std::max(rows_[0].fields.size(), header_.fields.size());
        if (width * rows_.size() > most_cells) {
            throw InputError({file.string()},
                             fmt::format("more than the limit of {} cells", most_cells));
        }
        header_.fields.resize(width);
        choose_columns();
    }

    [[nodiscard]] std::vector<Trace> traces() const {
        for (const CsvRow& row : rows_) {
            if (row.fields.size() > header_.fields.size() && !are_named_) {
                refuse(row);
            }
        }
        std::vector<Trace> all;
        for (const std::size_t column : levels_) {
            read_column(column, all);
        }
        return all;
    }

private:
    static constexpr std::size_t most_cells = 4'000'000;

    [[noreturn]] static void refuse(const CsvRow& row) {
        throw InputError(row.origin,
                         "expected a pulse number and a conductance, or a conductance for each "
                         "ramp, got " +
                             in_quotes(joined(row.fields)));
    }

    [[nodiscard]] bool is_whole(std::size_t column) const {
        return std::all_of(rows_.begin(), rows_.end(), [&](const CsvRow& row) {
            const double number = row.number(column).value_or(0);
            return number == std::floor(number);
        });
    }

    [[nodiscard]] bool counts_pulses(std::size_t column) const {
        const std::string& name = header_.fields[column];
        const auto at = [&](std::size_t row) { return rows_[row].number(column).value_or(-1); };
        if (mentions(name, {"pulse"})) {
            return is_whole(column) && at(0) != at(1);
        }
        const bool may_count =
            header_.origin.line == 0
                ? column % 2 == 0 && header_.fields.size() % 2 == 0 && !is_whole(column + 1)
                : begins_with(name, {"n", "x", "#", "no", "number", "count", "index", "step"});
        return may_count && (at(0) == 0 || at(0) == 1) && at(1) > at(0) &&
               at(2) - at(1) == at(1) - at(0) && is_whole(column);
    }

    /// Such a column says which ramp a row belongs to, which the values show too.
    [[nodiscard]] bool labels_ramps(std::size_t column) const {
        return begins_with(header_.fields[column], {"cycle", "sweep", "polarity", "direction"}) &&
               header_.fields[column].find_first_of("0123456789") == std::string::npos &&
               rows_[1].number(column) == rows_[2].number(column) && is_whole(column);
    }

    /// Whether a first column that no heading explains holds pulse numbers.
    [[nodiscard]] bool starts_with_counts() const {
        const std::vector<std::string>& names = header_.fields;
        const auto stem = [](std::string name) {
            std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
            return name;
        };
        if (names.size() == 2 && is_whole(0) && !is_whole(1) && !direction_in(names[1]) &&
            !mentions(names[1], {"pulse"})) {
            return true;
        }
        if (names.size() < 2 || !is_whole(0) || direction_in(names[0]) ||
            mentions(names[0], {"conductance"}) ||
            (!names[0].empty() && stem(names[0]) == stem(names[1]))) {
            return false;
        }
        const double start = rows_[0].number(0).value_or(-1);
        return names.size() == 2 || start == 0 || start == 1;
    }

    void choose_columns() {
        const std::vector<std::string>& names = header_.fields;
        std::vector<std::size_t> named;
        for (std::size_t column = 0; column < names.size(); ++column) {
            if (names_conductance(names[column])) {
                named.push_back(column);
            } else if (counts_pulses(column)) {
                counts_.push_back(column);
            } else if ((rows_[0].number(column) || rows_[1].number(column)) &&
                       !labels_ramps(column)) {
                levels_.push_back(column);
            }
        }
        if (counts_.empty() && starts_with_counts() && (named.empty() || names.size() == 2)) {
            counts_.push_back(0);
            std::erase(levels_, 0);
        }
        are_named_ = !named.empty() && !counts_.empty();
        if (are_named_) {
            levels_ = named;
        } else {
            levels_.insert(levels_.end(), named.begin(), named.end());
        }
        if (levels_.empty()) {
            refuse(rows_[0]);
        }
        for (const std::size_t column : levels_) {
            check_heading(column);
        }
    }

    void check_heading(std::size_t column) const {
        const std::string& name = header_.fields[column];
        if (names_conductance(name)) {
            return;
        }
        const bool is_alone = levels_.size() == 1;
        if (mentions(name, {"resistance", "ohm", "\u03a9", "\u2126"}) ||
            (is_alone && lower_case(name) == "r")) {
            throw InputError(header_.origin,
                             "expected a conductance, but the heading says resistance; give its "
                             "reciprocal");
        }
        if (!is_alone && !direction_in(name) &&
            mentions(name, {"pulse", "time", "volt", "(v)", "temp", "std", "error"})) {
            throw InputError(header_.origin,
                             fmt::format("column {}: expected a ramp's conductances or whole pulse "
                                         "numbers under {}; or head two columns \"pulse\" and "
                                         "\"conductance\", and the rest are ignored",
                                         column + 1, in_quotes(name)));
        }
    }

    /// The nearest on its left, or else the first.
    [[nodiscard]] std::optional<std::size_t> count_of(std::size_t column) const {
        const auto right = std::lower_bound(counts_.begin(), counts_.end(), column);
        return counts_.empty() ? std::nullopt
                               : std::optional(*(right == counts_.begin() ? right : right - 1));
    }

    void read_column(std::size_t column, std::vector<Trace>& traces) const {
        const auto count = count_of(column);
        refuse_hidden_thousands(rows_, column);
        refuse_hidden_thousands(rows_, count.value_or(column));
        const auto word = direction_in(header_.fields[column]);
        const std::size_t first = traces.size();
        std::vector<double> pulses;  // of the last trace, as the file numbers them
        for (std::size_t index = 0; index < rows_.size(); ++index) {
            const CsvRow& row = rows_[index];
            if (levels_.size() > 1 && (column >= row.fields.size() || row.fields[column].empty() ||
                                       lower_case(row.fields[column]) == "nan")) {
                continue;  // ramps differ in length
            }
            const auto level = row.number(column);
            const auto pulse = count ? row.number(*count) : static_cast<double>(index);
            if (!level || !pulse) {
                refuse(row);
            }
            if (traces.size() == first || restarts(pulses, *pulse, index, count.value_or(0))) {
                traces.push_back(
                    {{}, row.origin, column, word ? std::optional(word->is_down) : std::nullopt});
                pulses.clear();
            }
            pulses.push_back(*pulse);
            traces.back().readings.push_back({std::abs(*pulse - pulses[0]), *level});
            if (traces.back().readings.back().pulse > most_curve_pulses) {
                refuse_count(row);
            }
        }
    }

    /// A count may begin again, or run back down; any other fall is a slip.
    [[nodiscard]] bool restarts(const std::vector<double>& pulses, double pulse, std::size_t row,
                                std::size_t column) const {
        const double stride = pulses.size() > 1 ? pulses[1] - pulses[0] : pulse - pulses[0];
        if ((pulse - pulses.back()) * stride > 0) {
            return false;
        }
        const double next =
            row + 1 < rows_.size() ? rows_[row + 1].number(column).value_or(pulse) : pulse;
        const bool begins_again = std::abs(pulse) <= std::max(std::abs(pulses[0]), 1.0) ||
                                  std::abs(pulse) <= std::abs(next - pulse);
        if (pulses.size() < 2 || !(begins_again || next < pulse)) {
            refuse_count(rows_[row]);
        }
        return true;
    }

    [[noreturn]] static void refuse_count(const CsvRow& row) {
        throw InputError(row.origin,
                         fmt::format("expected whole pulse numbers that rise, by at most {:g} in "
                                     "all, or begin again with a new ramp",
                                     most_curve_pulses));
    }

    Rows rows_;
    CsvRow header_;
    std::vector<std::size_t> counts_;
    std::vector<std::size_t> levels_;
    bool are_named_ = false;  ///< Headings name both kinds of column, so others are ignored.
};

}  // namespace

std::vector<Trace> read_curve_file(const std::filesystem::path& file) {
    return CurveTable(file).traces();
}

std::optional<std::filesystem::path> partner_of(const std::filesystem::path& file) {
    const std::string name = file.filename().string();
    const auto word = direction_in(name);
    if (!word) {
        return std::nullopt;
    }
    std::string other(word->opposite);
    // In lower case, with a capital, and in capitals.
    for (const std::size_t capitals : {std::size_t{0}, std::size_t{1}, other.size()}) {
        for (std::size_t index = 0; index < capitals; ++index) {
            other[index] = static_cast<char>(std::toupper(other[index]));
        }
        const std::filesystem::path partner =
            file.parent_path() / std::string(name).replace(word->at, word->word.size(), other);
        if (std::error_code error; std::filesystem::is_regular_file(partner, error)) {
            return partner;
        }
    }
    return std::nullopt;
}

}  // namespace crosstile
