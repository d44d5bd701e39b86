#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace crosstile {

/// Where a user wrote something: a file and line, or an option such as "--set" with line 0.
struct Origin {
    std::string file;
    int line = 0;

    /// "chip.yaml:12", or "chip.yaml" without a line.
    [[nodiscard]] std::string text() const;
};

/// Bad input or usage. The program prints the message and exits with status 2.
class InputError : public std::runtime_error {
public:
    InputError(const Origin& origin, const std::string& message);
};

/// `; did you mean "adc.bits"?` for the nearest of `known`, or nothing if none is near.
std::string suggestion(const std::string& given, const std::vector<std::string>& known);

}  // namespace crosstile
