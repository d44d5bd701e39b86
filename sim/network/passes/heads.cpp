#include "sim/network/passes/heads.h"

#include <algorithm>

namespace crosstile {
namespace {

std::optional<HeadColumns> columns_in(const TensorType& type, const HeadGrid& grid) {
    const std::int64_t width = type.width();
    const auto steps_by = [](const HeadGrid::Axis& axis, std::int64_t stride) {
        return axis.count == 1 || axis.stride == stride;
    };
    const bool has_rows =
        type.vectors() == grid.sequences.count * grid.positions.count &&
        steps_by(grid.sequences, grid.positions.count * width) && steps_by(grid.positions, width) &&
        steps_by(grid.features, 1) &&
        grid.first + (grid.heads.count - 1) * grid.heads.stride + grid.features.count <= width;
    return has_rows ? std::optional(HeadColumns{grid.features.count, grid.first, grid.heads.stride})
                    : std::nullopt;
}

}  // namespace

HeadFinder::HeadFinder(const Match& match, TensorId tensor, const Shape& stack,
                       std::size_t position_axis, std::size_t feature_axis, Through through)
    : builder_(match.builder),
      matrices_(element_count(stack)),
      positions_(builder_.shape(tensor)[position_axis]),
      features_(builder_.shape(tensor)[feature_axis]) {
    const TensorType type = builder_.type(tensor);
    const Shape strides = storage_strides(type);
    Shape own_stack;
    Shape own_strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (axis != position_axis && axis != feature_axis) {
            own_stack.push_back(type.shape[axis]);
            own_strides.push_back(strides[axis]);
        }
    }
    const Shape stack_strides = broadcast_strides(own_stack, own_strides, stack.size());
    const TensorType matrices{stack, stack.size()};  // each matrix counts as one vector
    follow(match, tensor, through, [&](const Probe& probe) {
        return offset_of_vector(matrices, probe.matrix, stack_strides) +
               probe.position * strides[position_axis] + probe.feature * strides[feature_axis];
    });
}

HeadFinder::HeadFinder(const Match& match, TensorId tensor, const HeadGrid& grid, Through through)
    : builder_(match.builder),
      matrices_(grid.sequences.count * grid.heads.count),
      positions_(grid.positions.count),
      features_(grid.features.count) {
    follow(match, tensor, through, [&](const Probe& probe) {
        return grid.offset(probe.matrix / grid.heads.count, probe.position,
                           probe.matrix % grid.heads.count, probe.feature);
    });
}

void HeadFinder::follow(const Match& match, TensorId tensor, Through through,
                        const std::function<std::int64_t(const Probe&)>& offset) {
    constexpr std::int64_t most_matrices = 1 << 16;
    if (matrices_ > most_matrices) {
        return;
    }
    for (std::int64_t matrix = 0; matrix < matrices_; ++matrix) {
        probes_.push_back({matrix, 0, 0});
    }
    probes_.push_back({0, 1 % positions_, 0});
    probes_.push_back({0, 0, 1 % features_});
    probes_.push_back({matrices_ - 1, positions_ - 1, features_ - 1});
    for (const std::int64_t index : probes_below(matrices_ * positions_ * features_)) {
        probes_.push_back(
            {index / features_ / positions_, index / features_ % positions_, index % features_});
    }
    Whereabouts start{tensor, Shape(probes_.size())};
    std::transform(probes_.begin(), probes_.end(), start.offsets.begin(), offset);
    trail_ = follow_back(match, std::move(start), through);
}

std::optional<HeadSource> HeadFinder::fit(const Whereabouts& place, std::int64_t sequences,
                                          std::optional<std::int64_t> sharing) const {
    const std::int64_t heads = matrices_ / sequences;
    const auto step_to = [&](std::int64_t probe) {
        return place.offsets[static_cast<std::size_t>(probe)] - place.offsets[0];
    };
    HeadSource source{place.tensor, place.factor, {}, sharing.value_or(1)};
    while (!sharing && source.sharing < heads && step_to(source.sharing) == 0) {
        ++source.sharing;
    }
    const HeadGrid grid{
        .first = place.offsets[0],
        .sequences = {sequences, sequences > 1 ? step_to(heads) : 0},
        .positions = {positions_, step_to(matrices_)},
        .heads = {heads / source.sharing, source.sharing < heads ? step_to(source.sharing) : 0},
        .features = {features_, step_to(matrices_ + 1)}};
    bool fits =
        heads % source.sharing == 0 && std::min({grid.sequences.stride, grid.positions.stride,
                                                 grid.heads.stride, grid.features.stride}) >= 0;
    for (std::size_t index = 0; fits && index < probes_.size(); ++index) {
        const Probe& probe = probes_[index];
        fits = place.offsets[index] == grid.offset(probe.matrix / heads, probe.position,
                                                   probe.matrix % heads / source.sharing,
                                                   probe.feature);
    }
    source.grid = grid;
    source.columns = columns_in(builder_.type(place.tensor), grid);
    return fits ? std::optional(source) : std::nullopt;
}

std::optional<std::int64_t> HeadFinder::sequences() const {
    std::optional<std::int64_t> fewest;
    for (const Whereabouts& place : trail_) {
        const std::int64_t count = builder_.type(place.tensor).vectors() / positions_;
        if (count < 1 || matrices_ % count != 0 || count > fewest.value_or(count)) {
            continue;
        }
        const std::optional<HeadSource> source = fit(place, count, std::nullopt);
        // A sequence-first tensor has such vectors too, in another order.
        if (source && (source->columns ||
                       source->grid.sequences.stride == builder_.type(place.tensor).width())) {
            fewest = count;
        }
    }
    return fewest;
}

std::optional<HeadSource> HeadFinder::find(std::int64_t sequences,
                                           std::optional<std::int64_t> sharing) const {
    std::optional<HeadSource> best;
    for (const Whereabouts& place : trail_) {
        const std::optional<HeadSource> source = fit(place, sequences, sharing);
        if (source && (source->columns || !best || !best->columns)) {
            best = source;
        }
    }
    return best;
}

TensorId add_rows(GraphBuilder& builder, HeadSource& source) {
    const HeadGrid& grid = source.grid;
    if (!source.columns) {
        source.columns = {grid.features.count, 0, grid.features.count};
        return add_regroup(builder, source.tensor, grid);
    }
    TensorId rows = source.tensor;
    const TensorType type = builder.type(rows);
    if (type.vector_axis + 1 < type.shape.size()) {
        Shape order(type.shape.size());
        std::iota(order.begin(), order.end(), 0);
        const auto vector_axis = order.begin() + static_cast<std::ptrdiff_t>(type.vector_axis);
        std::rotate(vector_axis, vector_axis + 1, order.end());
        rows = add_transpose(builder, rows, order);
    }
    const Shape shape{grid.sequences.count, grid.positions.count, type.width()};
    return builder.shape(rows) == shape ? rows : add_reshape(builder, rows, shape);
}

TensorId add_head_stack(GraphBuilder& builder, TensorId rows, const TensorType& type) {
    const Shape shape = builder.shape(rows);
    const TensorId split = add_reshape(builder, rows, {shape[0], shape[1], -1, type.shape.back()});
    TensorId stack = add_transpose(builder, split, {0, 2, 1, 3});
    if (builder.shape(stack) != type.shape) {
        stack = add_reshape(builder, stack, type.shape);
    }
    return stream_along(builder, stack, type.vector_axis);
}

}  // namespace crosstile
