#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/io/input_error.h"

namespace crosstile {

using Variables = std::map<std::string, double>;

/// A formula such as "100 * bits + 0.001 * 4^bits". docs/library.md gives the syntax.
class Law {
public:
    /// Throws InputError, with `label` in front, if `text` is no formula.
    Law(std::string text, Origin origin, std::string label);

    /// `variables` must hold each of `names()`. Throws InputError unless the result is finite.
    [[nodiscard]] double value(const Variables& variables) const;

    [[nodiscard]] const std::set<std::string>& names() const { return names_; }
    [[nodiscard]] const std::string& text() const { return text_; }
    [[noreturn]] void refuse(const std::string& why) const;

private:
    std::string text_;
    Origin origin_;
    std::string label_;
    std::set<std::string> names_;
};

/// "bits = 8, node = 28".
std::string variables_text(const Variables& variables, const std::set<std::string>& names);

}  // namespace crosstile
