#include "sim/network/ops/window.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/arithmetic.h"
#include "sim/io/limits.h"
#include "sim/network/graph/layout.h"

namespace crosstile {

std::size_t channel_axis(const Shape& image, std::size_t rank) {
    if (rank < 1 || rank > 3 || image.size() <= rank) {
        throw ShapeError(
            fmt::format("expected an input with channels and {} spatial axes, got the shape {}",
                        rank, shape_text(image)));
    }
    return image.size() - rank - 1;
}

Window::Window(const Shape& image, const WindowOptions& options)
    : image_(image), rank_(options.kernel.size()) {
    const std::size_t first = channel_axis(image, rank_) + 1;
    check_shape(options.kernel);
    for (std::size_t index = 0; index < rank_; ++index) {
        const auto entry = [&](const Shape& list, std::int64_t lowest) {
            if (!list.empty() &&
                (list.size() != rank_ || list[index] < lowest || list[index] > limits::dimension)) {
                throw ShapeError(fmt::format(
                    "expected {} strides, dilations and paddings of at least {}, got {}", rank_,
                    lowest, shape_text(list)));
            }
            return list.empty() ? lowest : list[index];
        };
        Axis& axis = axes_.at(3 - rank_ + index);
        axis = {image[first + index],         entry(options.kernel, 1),
                entry(options.stride, 1),     entry(options.dilation, 1),
                entry(options.pad_before, 0), entry(options.pad_after, 0)};
        const std::int64_t room =
            axis.size + axis.pad_before + axis.pad_after - axis.dilation * (axis.kernel - 1) - 1;
        if (room < 0) {
            throw ShapeError(
                fmt::format("the kernel {} is larger than the input {} with its padding",
                            shape_text(options.kernel), shape_text(image)));
        }
        axis.positions = 1 + (options.round_up ? ceil_div(room, axis.stride) : room / axis.stride);
        if (options.round_up && (axis.positions - 1) * axis.stride >= axis.size + axis.pad_before) {
            --axis.positions;
        }
        taps_ *= axis.kernel;
    }
}

TensorType Window::positions(std::int64_t channels) const {
    TensorType type{image_, image_.size() - rank_ - 1};
    type.shape[type.vector_axis] = channels;
    for (std::size_t index = 0; index < rank_; ++index) {
        type.shape[type.vector_axis + 1 + index] = axes_.at(3 - rank_ + index).positions;
    }
    return type;
}

Window::Placed Window::place(std::int64_t position) const {
    Placed at{.last = {1, 1, 1}};
    for (std::size_t index = 3; index-- > 3 - rank_;) {
        const Axis& axis = axes_[index];
        const std::int64_t corner = position % axis.positions * axis.stride - axis.pad_before;
        position /= axis.positions;
        at.corner[index] = corner;
        at.first[index] = corner < 0 ? ceil_div(-corner, axis.dilation) : 0;
        const bool is_inside = corner + (axis.kernel - 1) * axis.dilation < axis.size;
        at.last[index] = is_inside ? axis.kernel : ceil_div(axis.size - corner, axis.dilation);
    }
    at.image = position;
    return at;
}

std::pair<std::int64_t, std::int64_t> Window::run_inside(std::int64_t position) const {
    std::int64_t count = 0;
    std::int64_t vector = 0;
    std::int64_t stride = 1;
    for (std::size_t index = 3; index-- > 3 - rank_;) {
        const Axis& axis = axes_[index];
        const std::int64_t corner = position % axis.positions * axis.stride - axis.pad_before;
        const std::int64_t room = axis.size - 1 - corner - (axis.kernel - 1) * axis.dilation;
        if (corner < 0 || room < 0) {
            return {0, 0};
        }
        count = index == 2 ? 1 + room / axis.stride : count;
        position /= axis.positions;
        vector += corner * stride;
        stride *= axis.size;
    }
    return {vector + position * stride, count};
}

std::vector<std::int64_t> Window::tap_offsets() const {
    std::vector<std::int64_t> offsets;
    for (std::int64_t i = 0; i < axes_[0].kernel; ++i) {
        for (std::int64_t j = 0; j < axes_[1].kernel; ++j) {
            for (std::int64_t k = 0; k < axes_[2].kernel; ++k) {
                offsets.push_back(vector_at({}, i, j, k));
            }
        }
    }
    return offsets;
}

Span Window::span(std::int64_t position) const {
    const Placed at = place(position);
    std::int64_t touched = 1;
    for (std::size_t index = 0; index < 3; ++index) {
        touched *= std::max<std::int64_t>(at.last[index] - at.first[index], 0);
    }
    if (touched == 0) {
        return {};
    }
    return {vector_at(at, at.first[0], at.first[1], at.first[2]),
            vector_at(at, at.last[0] - 1, at.last[1] - 1, at.last[2] - 1) + 1, touched};
}

Reach Window::reach() const {
    const bool is_pointwise = std::all_of(axes_.begin(), axes_.end(), [](const Axis& axis) {
        return axis.kernel == 1 && axis.stride == 1 && axis.positions == axis.size;
    });
    return is_pointwise ? Reach::same()
                        : Reach::custom([this](std::int64_t position) { return span(position); });
}

std::int64_t Window::padded_taps(std::int64_t position) const {
    const Placed at = place(position);
    std::int64_t taps = 1;
    for (std::size_t index = 0; index < 3; ++index) {
        const Axis& axis = axes_[index];
        taps *= std::min(axis.kernel,
                         ceil_div(axis.size + axis.pad_after - at.corner[index], axis.dilation));
    }
    return taps;
}

}  // namespace crosstile
