#include "sim/network/ops/pooling.h"

#include <algorithm>
#include <limits>

#include "sim/network/ops/rearrange.h"

namespace crosstile {
namespace {

class Pool : public VectorOperator {
public:
    Pool(const TensorType& input, Window window, PoolKind kind)
        : VectorOperator(window.positions(input.width())),
          window_(std::move(window)),
          kind_(kind) {}

    [[nodiscard]] std::string_view name() const override {
        return kind_ == PoolKind::max ? "max_pool" : "avg_pool";
    }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override {
        return window_.reach();
    }
    [[nodiscard]] Work work(Task /*task*/) const override {
        const std::int64_t others = window_.taps() - 1;
        if (kind_ == PoolKind::max) {
            return {.forward = Ops{.compare = others}.times(width()),
                    .backward = Ops{.compare = window_.taps()}.times(width())};
        }
        return {.forward = Ops{.add = others, .multiply = 1}.times(width()),
                .backward = Ops{.multiply = 1}.times(width())};
    }
    /// Which tap won.
    [[nodiscard]] TrainingNeeds training_needs() const override {
        return {.saved_words = kind_ == PoolKind::max ? width() : 0};
    }

    void forward(const KernelSetup& /*setup*/, const Sample& sample,
                 std::int64_t firing) const override {
        float* out = sample.output + firing * width();
        float* winner = sample.saved == nullptr ? nullptr : sample.saved + firing * width();
        const float share = share_of(firing);
        std::fill_n(out, width(),
                    kind_ == PoolKind::max ? std::numeric_limits<float>::lowest() : 0.0F);
        window_.for_each_tap(firing, [&](std::int64_t tap, std::int64_t vector) {
            const float* in = sample.inputs[0] + vector * width();
            for (std::int64_t channel = 0; winner != nullptr && channel < width(); ++channel) {
                winner[channel] =
                    in[channel] > out[channel] ? static_cast<float>(tap) : winner[channel];
            }
#pragma omp simd
            for (std::int64_t channel = 0; channel < width(); ++channel) {
                out[channel] = kind_ == PoolKind::max ? std::max(out[channel], in[channel])
                                                      : out[channel] + share * in[channel];
            }
        });
    }

    void backward(const KernelSetup& /*setup*/, const Sample& sample,
                  std::int64_t firing) const override {
        const float* gradient = sample.output_gradient + firing * width();
        const float share = share_of(firing);
        window_.for_each_tap(firing, [&](std::int64_t tap, std::int64_t vector) {
            float* to = sample.input_gradients[0] + vector * width();
            for (std::int64_t channel = 0; channel < width(); ++channel) {
                const bool counts =
                    kind_ != PoolKind::max ||
                    sample.saved[firing * width() + channel] == static_cast<float>(tap);
                to[channel] += counts ? share * gradient[channel] : 0.0F;
            }
        });
    }

    void forward_run(const KernelSetup& setup, const Sample& sample, Range firings) const override {
        if (kind_ != PoolKind::max || width() < 4) {
            VectorOperator::forward_run(setup, sample, firings);
            return;
        }
        const std::vector<std::int64_t> offsets = window_.tap_offsets();
        window_.for_each_position(
            firings,
            [&](std::int64_t firing, std::int64_t corner) {
                find_maxima(sample, firing, corner, offsets);
            },
            [&](std::int64_t firing) { forward(setup, sample, firing); });
    }

    void backward_run(const KernelSetup& setup, const Sample& sample,
                      Range firings) const override {
        if (kind_ != PoolKind::max) {
            VectorOperator::backward_run(setup, sample, firings);
            return;
        }
        const std::vector<std::int64_t> offsets = window_.tap_offsets();
        window_.for_each_position(
            firings,
            [&](std::int64_t firing, std::int64_t corner) {
                for (std::int64_t channel = 0; channel < width(); ++channel) {
                    const std::int64_t at = firing * width() + channel;
                    const std::int64_t winner =
                        corner + offsets.data()[static_cast<std::int64_t>(sample.saved[at])];
                    sample.input_gradients[0][winner * width() + channel] +=
                        sample.output_gradient[at];
                }
            },
            [&](std::int64_t firing) { backward(setup, sample, firing); });
    }

private:
    /// For a window inside the image, four channels at a time; the last four may overlap.
    void find_maxima(const Sample& sample, std::int64_t firing, std::int64_t corner,
                     const std::vector<std::int64_t>& offsets) const {
        using Channels [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
        for (std::int64_t next = 0; next < width(); next += 4) {
            const std::int64_t channel = std::min(next, width() - 4);
            Channels best = Channels{} + std::numeric_limits<float>::lowest();
            Channels winner = {};
            Channels tap = {};
            for (const std::int64_t offset : offsets) {
                const Channels in = *reinterpret_cast<const Channels*>(
                    sample.inputs[0] + (corner + offset) * width() + channel);
                winner = in > best ? tap : winner;
                best = in > best ? in : best;
                tap += 1;
            }
            *reinterpret_cast<Channels*>(sample.output + firing * width() + channel) = best;
            if (sample.saved != nullptr) {
                *reinterpret_cast<Channels*>(sample.saved + firing * width() + channel) = winner;
            }
        }
    }

    [[nodiscard]] float share_of(std::int64_t firing) const {
        if (kind_ == PoolKind::max) {
            return 1.0F;
        }
        return 1.0F / static_cast<float>(kind_ == PoolKind::average ? window_.span(firing).touched
                                                                    : window_.padded_taps(firing));
    }

    Window window_;
    PoolKind kind_;
};

TensorType reduced_type(TensorType type, const std::vector<std::size_t>& axes) {
    for (const std::size_t axis : axes) {
        type.shape[axis] = 1;
    }
    return type;
}

}  // namespace

Reduce::Reduce(const TensorType& input, std::vector<std::size_t> axes, Reduction reduction)
    : VectorOperator(reduced_type(input, axes)),
      input_(input),
      strides_(storage_strides(input)),
      axes_(std::move(axes)),
      reduction_(reduction),
      terms_(input.elements() / output().elements()) {}

std::string_view Reduce::name() const {
    if (picks_one()) {
        return reduction_ == Reduction::max ? "reduce_max" : "reduce_min";
    }
    return reduction_ == Reduction::sum ? "reduce_sum" : "reduce_mean";
}

std::int64_t Reduce::term_offset(std::int64_t term) const {
    std::int64_t offset = 0;
    for (std::size_t index = axes_.size(); index-- > 0;) {
        offset += term % input_.shape[axes_[index]] * strides_[axes_[index]];
        term /= input_.shape[axes_[index]];
    }
    return offset;
}

Reach Reduce::input_reach(std::size_t /*input*/) const {
    return Reach::custom([this](std::int64_t firing) {
        const std::int64_t first = offset_of_vector(output(), firing, strides_);
        return Span{first / input_.width(), (first + term_offset(terms_ - 1)) / input_.width() + 1,
                    input_.vectors() / output().vectors()};
    });
}

Work Reduce::work(Task /*task*/) const {
    if (picks_one()) {
        const OpCounts ops = Ops{.compare = terms_ - 1}.times(width());
        return {.forward = ops, .backward = ops};
    }
    const std::int64_t scalings = reduction_ == Reduction::mean ? 1 : 0;
    return {.forward = Ops{.add = terms_ - 1, .multiply = scalings}.times(width()),
            .backward = Ops{.multiply = scalings}.times(width())};
}

void Reduce::forward(const KernelSetup& /*setup*/, const Sample& sample,
                     std::int64_t firing) const {
    const float* first = sample.inputs[0] + offset_of_vector(output(), firing, strides_);
    std::vector<double> results(first, first + width());
    for (std::int64_t term = 1; term < terms_; ++term) {
        const float* in = first + term_offset(term);
        for (double& result : results) {
            const double value = *in++;
            result = picks_one() ? (beats(value, result) ? value : result) : result + value;
        }
    }
    const auto divisor = static_cast<double>(reduction_ == Reduction::mean ? terms_ : 1);
    std::transform(results.begin(), results.end(), sample.output + firing * width(),
                   [divisor](double result) { return static_cast<float>(result / divisor); });
}

void Reduce::backward(const KernelSetup& /*setup*/, const Sample& sample,
                      std::int64_t firing) const {
    const float share = reduction_ == Reduction::mean ? 1.0F / static_cast<float>(terms_) : 1.0F;
    for (std::int64_t element = 0; element < width(); ++element) {
        const std::int64_t first = offset_of_vector(output(), firing, strides_) + element;
        const float gradient = share * sample.output_gradient[firing * width() + element];
        std::int64_t picked = first;
        for (std::int64_t term = 0; term < terms_; ++term) {
            const std::int64_t at = first + term_offset(term);
            if (!picks_one()) {
                sample.input_gradients[0][at] = gradient;
            } else if (beats(sample.inputs[0][at], sample.inputs[0][picked])) {
                picked = at;
            }
        }
        sample.input_gradients[0][picked] = gradient;
    }
}

TensorId add_pool(GraphBuilder& builder, TensorId input, PoolKind kind,
                  const WindowOptions& window) {
    const Shape shape = builder.shape(input);
    input = stream_along(builder, input, channel_axis(shape, window.kernel.size()));
    const Window placed(shape, window);
    for (const Shape& padding : {window.pad_before, window.pad_after}) {
        for (std::size_t axis = 0; axis < padding.size(); ++axis) {
            if (padding[axis] >= window.kernel[axis]) {
                throw ShapeError("a pool's padding must be smaller than its kernel");
            }
        }
    }
    return builder.add_node(std::make_shared<Pool>(builder.type(input), placed, kind), {input});
}

TensorId add_reduce(GraphBuilder& builder, TensorId input, Reduction reduction, const Shape& axes,
                    bool keeps_axes) {
    const TensorType type = builder.type(input);
    std::vector<std::size_t> reduced;
    Shape kept;
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
        if (std::count_if(axes.begin(), axes.end(), [&](std::int64_t given) {
                return axis_of(given, type.shape) == axis;
            }) > 0) {
            reduced.push_back(axis);
        } else {
            kept.push_back(type.shape[axis]);
        }
    }
    const TensorId output =
        builder.add_node(std::make_shared<Reduce>(type, reduced, reduction), {input});
    return keeps_axes ? output : add_reshape(builder, output, kept);
}

}  // namespace crosstile
