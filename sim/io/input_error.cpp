#include "sim/io/input_error.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace crosstile {
namespace {

bool same_letter(char a, char b) {
    return std::tolower(static_cast<unsigned char>(a)) ==
           std::tolower(static_cast<unsigned char>(b));
}

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(const std::string& a, const std::string& b) {
    std::vector<std::size_t> before(b.size() + 1);
    std::vector<std::size_t> last(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(last.begin(), last.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replace = last[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, replace});
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                row[j] = std::min(row[j], before[j - 2] + 1);
            }
        }
        std::swap(before, last);
        std::swap(last, row);
    }
    return last[b.size()];
}

}  // namespace

std::string Origin::text() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

InputError::InputError(const Origin& origin, const std::string& message)
    : std::runtime_error(origin.file.empty() ? message : origin.text() + ": " + message) {}

std::string suggestion(const std::string& given, const std::vector<std::string>& known) {
    constexpr std::size_t longest_name = 200;
    if (given.size() > longest_name) {
        return {};
    }
    const std::string* nearest = nullptr;
    std::size_t best = std::max<std::size_t>(given.size() / 2, 2) + 1;
    for (const std::string& name : known) {
        const std::size_t distance = edit_distance(given, name);
        if (distance < best) {
            best = distance;
            nearest = &name;
        }
    }
    return nearest == nullptr ? std::string() : "; did you mean \"" + *nearest + "\"?";
}

}  // namespace crosstile
