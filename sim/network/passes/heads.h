#pragma once

#include "sim/network/ops/attention.h"
#include "sim/network/ops/regroup.h"
#include "sim/network/passes/origins.h"

namespace crosstile {

/// Heads, and the tensor that holds them.
struct HeadSource {
    TensorId tensor = 0;
    double factor = 1;
    HeadGrid grid;
    std::int64_t sharing = 1;  ///< So many consecutive heads are one head of `grid`.
    /// If each vector of the tensor is one position, where the heads lie in it.
    std::optional<HeadColumns> columns;
};

/// Finds where a stack of matrices of positions by features was cut from. The matrices are the
/// heads of one sequence after those of another.
class HeadFinder {
public:
    /// `stack` is the shape of the other axes, to which the tensor's own are broadcast.
    HeadFinder(const Match& match, TensorId tensor, const Shape& stack, std::size_t position_axis,
               std::size_t feature_axis, Through through);
    /// For heads that lie in the tensor as `grid` says.
    HeadFinder(const Match& match, TensorId tensor, const HeadGrid& grid, Through through);

    /// The fewest sequences with which some tensor has a vector for each position.
    [[nodiscard]] std::optional<std::int64_t> sequences() const;
    /// The earliest source with columns, or else the earliest of all. Without `sharing`, heads
    /// that repeat are found.
    [[nodiscard]] std::optional<HeadSource> find(std::int64_t sequences,
                                                 std::optional<std::int64_t> sharing) const;

private:
    struct Probe {
        std::int64_t matrix = 0;
        std::int64_t position = 0;
        std::int64_t feature = 0;
    };

    /// `offset` gives where a probe is stored in `tensor`.
    void follow(const Match& match, TensorId tensor, Through through,
                const std::function<std::int64_t(const Probe&)>& offset);
    [[nodiscard]] std::optional<HeadSource> fit(const Whereabouts& place, std::int64_t sequences,
                                                std::optional<std::int64_t> sharing) const;

    const GraphBuilder& builder_;
    std::int64_t matrices_;
    std::int64_t positions_;
    std::int64_t features_;
    std::vector<Probe> probes_;  ///< Each matrix's start, then one step along each axis, then more.
    std::vector<Whereabouts> trail_;
};

/// The source as [sequences, positions, width]: a view if it has columns, or else a copy, for which
/// the source then gets columns.
TensorId add_rows(GraphBuilder& builder, HeadSource& source);

/// [sequences, positions, heads x features] as the stack of matrices of `type`.
TensorId add_head_stack(GraphBuilder& builder, TensorId rows, const TensorType& type);

}  // namespace crosstile
