#pragma once

#include <cstdint>
#include <utility>

namespace crosstile {

constexpr std::int64_t ceil_div(std::int64_t dividend, std::int64_t divisor) {
    return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

/// The half-open interval [begin, end).
struct Range {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    [[nodiscard]] constexpr std::int64_t size() const { return end - begin; }
};

}  // namespace crosstile
