#pragma once

#include <cstdlib>
#include <vector>

#include "models/analog/activity.h"
#include "models/analog/simd.h"

namespace crosstile {

/// Aligned to a cache line; a large array is put on huge pages, since pulses land all over it.
void* allocate_lines(std::size_t bytes);

template <typename Value>
struct CacheLineAllocator {
    using value_type = Value;

    CacheLineAllocator() = default;
    template <typename Other>
    explicit CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

    Value* allocate(std::size_t count) {
        return static_cast<Value*>(allocate_lines(count * sizeof(Value)));
    }
    void deallocate(Value* values, std::size_t /*count*/) { std::free(values); }
    bool operator==(const CacheLineAllocator& /*other*/) const { return true; }
    bool operator!=(const CacheLineAllocator& /*other*/) const { return false; }
};

using Floats = std::vector<float, CacheLineAllocator<float>>;

/// The weights of a block, a line for each input. Lines are padded with zeros to whole vectors.
class WeightMatrix {
public:
    WeightMatrix() = default;
    explicit WeightMatrix(const BlockShape& shape)
        : shape_(shape),
          // Lines a large power of two apart would share cache sets.
          stride_(padded(shape.columns) + (padded(shape.columns) % 128 == 0 ? simd_width : 0)),
          values_(static_cast<std::size_t>(shape.used_rows() * stride_), 0.0F) {}

    [[nodiscard]] const BlockShape& shape() const { return shape_; }
    [[nodiscard]] std::int64_t stride() const { return stride_; }
    /// `input` counts through the groups.
    float* operator[](std::int64_t input) { return values_.data() + input * stride_; }
    const float* operator[](std::int64_t input) const { return values_.data() + input * stride_; }
    Floats& values() { return values_; }
    [[nodiscard]] const Floats& values() const { return values_; }

    /// Calls visit(input, column, output) for every cell.
    template <typename Visit>
    void for_each_cell(Visit visit) const {
        for (std::int64_t input = 0; input < shape_.used_rows(); ++input) {
            const std::int64_t first_output = input / shape_.rows * shape_.columns;
            for (std::int64_t column = 0; column < shape_.columns; ++column) {
                visit(input, column, first_output + column);
            }
        }
    }

private:
    BlockShape shape_;
    std::int64_t stride_ = 0;
    Floats values_;
};

}  // namespace crosstile
