#include "sim/network/ops/rearrange.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"

namespace crosstile {
namespace {

class RearrangementKernel : public DigitalKernel {
public:
    explicit RearrangementKernel(const Rearrangement& op)
        : width_(op.output_type().width()), fill_(op.fill()) {
        for (std::int64_t vector = 0, vectors = op.firings(); vector < vectors; ++vector) {
            for (std::int64_t element = 0; element < width_; ++element) {
                sources_.push_back(op.source(vector, element));
            }
        }
    }

    void forward(const Sample& sample, Range firings) override {
        for (std::int64_t index = firings.begin * width_; index < firings.end * width_; ++index) {
            const auto& source = sources_[static_cast<std::size_t>(index)];
            sample.output[index] =
                source.offset < 0 ? fill_ : sample.inputs[source.input][source.offset];
        }
    }
    void backward(const Sample& sample, Range firings) override {
        for (std::int64_t index = firings.begin * width_; index < firings.end * width_; ++index) {
            const auto& source = sources_[static_cast<std::size_t>(index)];
            if (source.offset >= 0 && sample.input_gradients[source.input] != nullptr) {
                sample.input_gradients[source.input][source.offset] +=
                    sample.output_gradient[index];
            }
        }
    }

private:
    std::int64_t width_;
    float fill_;
    std::vector<Rearrangement::Source> sources_;
};

std::int64_t elements_after(const Shape& shape, std::size_t axis) {
    return shape.empty() ? 1 : row_major_strides(shape)[axis];
}

bool same_vectors(const TensorType& a, const TensorType& b) {
    return a.width() == b.width() && (a.width() == 1 || elements_after(a.shape, a.vector_axis) ==
                                                            elements_after(b.shape, b.vector_axis));
}

class Reshape : public Rearrangement {
public:
    Reshape(TensorType input, TensorType output)
        : Rearrangement(std::move(output)),
          input_(std::move(input)),
          strides_(row_major_strides(this->output().shape)) {}

    [[nodiscard]] std::string_view name() const override { return "reshape"; }
    [[nodiscard]] bool is_view() const override { return same_vectors(input_, output()); }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override {
        const std::int64_t from = input_.width();
        const std::int64_t to = output().width();
        if (from > 1 && elements_after(input_.shape, input_.vector_axis) > 1) {
            return Reach::scattered(to);
        }
        return Reach::custom(
            [from, to](std::int64_t vector) {
                return Span{vector * to / from, ceil_div((vector + 1) * to, from), 1};
            },
            to);
    }
    [[nodiscard]] Source source(std::int64_t vector, std::int64_t element) const override {
        return {0, storage_offset(input_, offset_of_vector(output(), vector, strides_) +
                                              element * strides_[output().vector_axis])};
    }

private:
    TensorType input_;
    Shape strides_;
};

class Concat : public Rearrangement {
public:
    Concat(std::vector<TensorType> inputs, TensorType output, std::size_t axis)
        : Rearrangement(std::move(output)),
          inputs_(std::move(inputs)),
          axis_(axis),
          along_(inputs_[0].shape.size(), 0) {
        along_[axis] = 1;
        for (const TensorType& input : inputs_) {
            strides_.push_back(storage_strides(input));
            starts_.push_back(starts_.back() + input.shape[axis]);
        }
    }

    [[nodiscard]] std::string_view name() const override { return "concat"; }
    [[nodiscard]] Reach input_reach(std::size_t input) const override {
        if (axis_ == output().vector_axis) {
            return Reach::same();
        }
        return Reach::custom([this, input](std::int64_t vector) {
            const Source first = source(vector, 0);
            const std::int64_t read = first.offset / output().width();
            return first.input == input ? Span{read, read + 1, 1} : Span{};
        });
    }
    [[nodiscard]] Source source(std::int64_t vector, std::int64_t element) const override {
        const std::int64_t at =
            axis_ == output().vector_axis ? element : offset_of_vector(output(), vector, along_);
        const auto input = static_cast<std::size_t>(
            std::upper_bound(starts_.begin(), starts_.end(), at) - starts_.begin() - 1);
        const Shape& strides = strides_[input];
        return {input, offset_of_vector(output(), vector, strides) + element -
                           starts_[input] * strides[axis_]};
    }

private:
    std::vector<TensorType> inputs_;
    std::size_t axis_;
    Shape along_;
    std::vector<Shape> strides_;
    Shape starts_{0};
};

Shape picked_shape(const Shape& input, const std::vector<AxisPick>& picks) {
    Shape shape;
    for (const AxisPick& pick : picks) {
        shape.push_back(pick.coordinates.empty()
                            ? input[pick.axis]
                            : static_cast<std::int64_t>(pick.coordinates.size()));
    }
    return shape;
}

std::vector<AxisPick> every_axis(std::size_t rank) {
    std::vector<AxisPick> picks(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        picks[axis].axis = axis;
    }
    return picks;
}

}  // namespace

std::unique_ptr<Kernel> Rearrangement::make_kernel(const KernelSetup& /*setup*/) const {
    return std::make_unique<RearrangementKernel>(*this);
}

Select::Select(TensorType input, std::vector<AxisPick> picks, std::size_t vector_axis, float fill)
    : Rearrangement({picked_shape(input.shape, picks), vector_axis}),
      input_(std::move(input)),
      strides_(storage_strides(input_)),
      picks_(std::move(picks)),
      fill_(fill) {}

bool Select::is_transpose() const {
    return std::all_of(picks_.begin(), picks_.end(),
                       [](const AxisPick& pick) { return pick.coordinates.empty(); });
}

bool Select::is_view() const {
    if (!is_transpose() || input_.width() != output().width()) {
        return false;
    }
    const Shape own = storage_strides(output());
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
        if (output().shape[axis] > 1 && own[axis] != strides_[picks_[axis].axis]) {
            return false;
        }
    }
    return true;
}

std::int64_t Select::vector_offset(std::int64_t vector) const {
    std::int64_t offset = 0;
    for (std::size_t axis = picks_.size(); axis-- > 0;) {
        if (axis == output().vector_axis) {
            continue;
        }
        const AxisPick& pick = picks_[axis];
        const std::int64_t own = vector % output().shape[axis];
        const std::int64_t at =
            pick.coordinates.empty() ? own : pick.coordinates[static_cast<std::size_t>(own)];
        if (at < 0) {
            return -1;
        }
        offset += at * strides_[pick.axis];
        vector /= output().shape[axis];
    }
    return offset;
}

Reach Select::input_reach(std::size_t /*input*/) const {
    if (!is_aligned()) {
        return Reach::scattered(output().width());
    }
    return Reach::custom(
        [this](std::int64_t vector) {
            const std::int64_t offset = vector_offset(vector);
            const std::int64_t read = offset / input_.width();
            return offset < 0 ? Span{} : Span{read, read + 1, 1};
        },
        std::min(output().width(), input_.width()));
}

Rearrangement::Source Select::source(std::int64_t vector, std::int64_t element) const {
    const AxisPick& pick = picks_[output().vector_axis];
    const std::int64_t at =
        pick.coordinates.empty() ? element : pick.coordinates[static_cast<std::size_t>(element)];
    const std::int64_t offset = vector_offset(vector);
    return {0, at < 0 || offset < 0 ? -1 : offset + at * strides_[pick.axis]};
}

TensorId stream_along(GraphBuilder& builder, TensorId input, std::size_t axis) {
    const TensorType type = builder.type(input);
    if (builder.lay_out_input(input, axis) || type.vector_axis == axis) {
        return input;
    }
    return builder.add_node(
        std::make_shared<Select>(type, every_axis(type.shape.size()), axis, 0.0F), {input});
}

Shape resolved_shape(Shape shape, const Shape& input) {
    const Shape given = shape;
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
        *open = 1;
        check_shape(shape);
        *open = std::max<std::int64_t>(element_count(input) / element_count(shape), 1);
    }
    check_shape(shape);
    if (element_count(shape) != element_count(input)) {
        throw ShapeError(
            fmt::format("cannot reshape {} to {}", shape_text(input), shape_text(given)));
    }
    return shape;
}

TensorId add_reshape(GraphBuilder& builder, TensorId input, const Shape& shape) {
    TensorType output{resolved_shape(shape.empty() ? Shape{1} : shape, builder.shape(input))};
    builder.lay_out_input(input, builder.shape(input).size() - 1);
    const TensorType type = builder.type(input);
    // The last axis that keeps the vectors as they are, or else the last of all.
    output.vector_axis = output.shape.size() - 1;
    for (std::size_t axis = 0; axis < output.shape.size(); ++axis) {
        if (same_vectors(type, {output.shape, axis})) {
            output.vector_axis = axis;
        }
    }
    return builder.add_node(std::make_shared<Reshape>(type, output), {input});
}

TensorId add_transpose(GraphBuilder& builder, TensorId input, const Shape& order) {
    const TensorType type = builder.type(input);
    std::vector<AxisPick> picks;
    std::vector<bool> seen(type.shape.size());
    std::size_t vector_axis = 0;
    for (const std::int64_t given : order) {
        const std::size_t axis = axis_of(given, type.shape);
        vector_axis = axis == type.vector_axis ? picks.size() : vector_axis;
        seen[axis] = true;
        picks.push_back({axis});
    }
    if (order.size() != seen.size() || std::count(seen.begin(), seen.end(), false) > 0) {
        throw ShapeError(fmt::format("the order {} does not name each axis of {} once",
                                     shape_text(order), shape_text(type.shape)));
    }
    return builder.add_node(std::make_shared<Select>(type, picks, vector_axis, 0.0F), {input});
}

TensorId add_select(GraphBuilder& builder, TensorId input, const std::vector<Shape>& coordinates,
                    float fill) {
    const TensorType type = builder.type(input);
    std::vector<AxisPick> picks = every_axis(type.shape.size());
    for (std::size_t axis = 0; axis < picks.size(); ++axis) {
        const Shape& list = coordinates.at(axis);
        bool is_whole = static_cast<std::int64_t>(list.size()) == type.shape[axis];
        for (std::size_t index = 0; index < list.size(); ++index) {
            if (list[index] >= type.shape[axis]) {
                throw ShapeError(fmt::format("the index {} is outside axis {} of {}", list[index],
                                             axis, shape_text(type.shape)));
            }
            is_whole = is_whole && list[index] == static_cast<std::int64_t>(index);
        }
        picks[axis].coordinates = is_whole ? Shape() : list;
    }
    return builder.add_node(std::make_shared<Select>(type, picks, type.vector_axis, fill), {input});
}

TensorId add_slice(GraphBuilder& builder, TensorId input, std::size_t axis, Range range) {
    const Shape shape = builder.shape(input);
    if (range.begin < 0 || range.size() < 1 || range.end > shape[axis] ||
        range.size() > limits::vectors) {
        throw ShapeError(fmt::format("cannot take {} to {} from axis {} of {}", range.begin,
                                     range.end, axis, shape_text(shape)));
    }
    std::vector<Shape> coordinates(shape.size());
    coordinates[axis].resize(static_cast<std::size_t>(range.size()));
    std::iota(coordinates[axis].begin(), coordinates[axis].end(), range.begin);
    return add_select(builder, input, coordinates);
}

TensorId add_concat(GraphBuilder& builder, std::vector<TensorId> inputs, std::int64_t axis) {
    // The largest input keeps its layout.
    TensorType output =
        builder.type(*std::max_element(inputs.begin(), inputs.end(), [&](TensorId a, TensorId b) {
            return builder.type(a).elements() < builder.type(b).elements();
        }));
    const Shape first = output.shape;
    const std::size_t joined_axis = axis_of(axis, first);
    output.shape[joined_axis] = 0;
    std::vector<TensorType> types;
    for (TensorId& input : inputs) {
        Shape shape = builder.shape(input);
        if (shape.size() == first.size()) {
            output.shape[joined_axis] += std::exchange(shape[joined_axis], first[joined_axis]);
        }
        if (shape != first) {
            throw ShapeError(fmt::format("cannot join {} and {} along axis {}", shape_text(first),
                                         shape_text(builder.shape(input)), axis));
        }
        input = stream_along(builder, input, output.vector_axis);
        types.push_back(builder.type(input));
    }
    return builder.add_node(std::make_shared<Concat>(types, output, joined_axis), inputs);
}

}  // namespace crosstile
