#pragma once

#include <array>
#include <optional>

#include "models/base/arithmetic.h"

#include "sim/network/graph/reach.h"
#include "sim/network/graph/tensor_type.h"

namespace crosstile {

/// One entry for each spatial axis; an empty list means PyTorch's default.
struct WindowOptions {
    Shape kernel;
    Shape stride;
    Shape dilation;
    Shape pad_before;
    Shape pad_after;
    bool round_up = false;  ///< PyTorch's ceil_mode.
};

/// A kernel that slides over the last one to three axes of a tensor whose vectors are its channels.
class Window {
public:
    /// `image` is the tensor that the window reads. Throws ShapeError if it does not fit.
    Window(const Shape& image, const WindowOptions& options);

    /// `image` with the window's positions for its spatial axes, and `channels` before them.
    [[nodiscard]] TensorType positions(std::int64_t channels) const;
    [[nodiscard]] std::int64_t taps() const { return taps_; }
    [[nodiscard]] Span span(std::int64_t position) const;
    [[nodiscard]] Reach reach() const;
    /// Taps on the image or its padding; fewer than taps() only where rounding up overhangs both.
    [[nodiscard]] std::int64_t padded_taps(std::int64_t position) const;

    /// Calls visit(tap, vector) for each tap that is not on padding.
    template <typename Visit>
    void for_each_tap(std::int64_t position, Visit visit) const {
        const Placed at = place(position);
        for (std::int64_t i = at.first[0]; i < at.last[0]; ++i) {
            for (std::int64_t j = at.first[1]; j < at.last[1]; ++j) {
                for (std::int64_t k = at.first[2]; k < at.last[2]; ++k) {
                    visit((i * axes_[1].kernel + j) * axes_[2].kernel + k, vector_at(at, i, j, k));
                }
            }
        }
    }

    /// Calls inside(position, the vector under tap 0) where every tap is on the image, and
    /// at_edge(position) elsewhere, in order.
    template <typename Inside, typename AtEdge>
    void for_each_position(Range positions, Inside inside, AtEdge at_edge) const {
        for (std::int64_t position = positions.begin; position < positions.end;) {
            auto [corner, count] = run_inside(position);
            if (count == 0) {
                at_edge(position++);
            }
            for (; count > 0 && position < positions.end; --count, corner += axes_[2].stride) {
                inside(position++, corner);
            }
        }
    }
    /// By tap: how many vectors it lies after tap 0.
    [[nodiscard]] std::vector<std::int64_t> tap_offsets() const;

private:
    struct Axis {
        std::int64_t size = 1;
        std::int64_t kernel = 1;
        std::int64_t stride = 1;
        std::int64_t dilation = 1;
        std::int64_t pad_before = 0;
        std::int64_t pad_after = 0;
        std::int64_t positions = 1;
    };
    /// Taps first to last (exclusive) lie on the image; tap 0 would be at `corner`.
    struct Placed {
        std::int64_t image = 0;
        std::array<std::int64_t, 3> corner{};
        std::array<std::int64_t, 3> first{};
        std::array<std::int64_t, 3> last{};
    };

    /// The vector under tap 0, and how many positions of this line from here on have every tap on
    /// the image.
    [[nodiscard]] std::pair<std::int64_t, std::int64_t> run_inside(std::int64_t position) const;
    [[nodiscard]] Placed place(std::int64_t position) const;
    [[nodiscard]] std::int64_t vector_at(const Placed& at, std::int64_t i, std::int64_t j,
                                         std::int64_t k) const {
        const std::int64_t plane = at.image * axes_[0].size + at.corner[0] + i * axes_[0].dilation;
        const std::int64_t row = plane * axes_[1].size + at.corner[1] + j * axes_[1].dilation;
        return row * axes_[2].size + at.corner[2] + k * axes_[2].dilation;
    }

    Shape image_;
    std::size_t rank_;
    std::array<Axis, 3> axes_;
    std::int64_t taps_ = 1;
};

/// The axis before the last `rank`. Throws ShapeError if there is none.
std::size_t channel_axis(const Shape& image, std::size_t rank);

}  // namespace crosstile
