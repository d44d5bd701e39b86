#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace crosstile {

using Shape = std::vector<std::int64_t>;

inline std::int64_t element_count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

/// One sample of a tensor. It streams, and is stored, as vectors along `vector_axis`, with the
/// other axes in row-major order: an image [C, H, W] with axis 0 is H x W vectors of C words.
struct TensorType {
    Shape shape;
    std::size_t vector_axis = 0;

    [[nodiscard]] std::int64_t elements() const { return element_count(shape); }
    [[nodiscard]] std::int64_t width() const { return shape.empty() ? 1 : shape[vector_axis]; }
    [[nodiscard]] std::int64_t vectors() const { return elements() / width(); }
    bool operator==(const TensorType&) const = default;
};

}  // namespace crosstile
