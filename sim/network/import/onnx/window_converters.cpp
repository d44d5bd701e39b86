#include <algorithm>

#include "sim/io/limits.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/matrix_product.h"
#include "sim/network/ops/pooling.h"

// Convolutions and pools.

namespace crosstile::onnx_import {
namespace {

Shape spatial_part(const Shape& shape) {
    require(shape.size() >= 3 && shape.size() <= 5, "a window over the shape " + shape_text(shape));
    return {shape.begin() + 2, shape.end()};
}

std::string padding_mode(const OnnxNode& node) {
    return node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

/// `slack(axis)` is the padding that SAME asks for.
template <typename Slack>
WindowOptions window_of(const OnnxNode& node, const Shape& kernel, Slack slack,
                        bool is_padded_to_fit = false) {
    const std::size_t rank = spatial_part(node[0].shape).size();
    WindowOptions window{kernel, node.integers("strides", Shape(rank, 1)),
                         node.integers("dilations", Shape(rank, 1))};
    const Shape pads = node.integers("pads", Shape(2 * rank, 0));
    const auto fits = [&](const Shape& list) {
        return list.size() == rank && std::all_of(list.begin(), list.end(), [](std::int64_t entry) {
                   return entry > 0 && entry <= limits::vectors;
               });
    };
    if (node.integers("kernel_shape", kernel) != kernel || !fits(kernel) || !fits(window.stride) ||
        !fits(window.dilation) || pads.size() != 2 * rank) {
        throw ShapeError("its kernel, strides, dilations and pads do not fit the input " +
                         shape_text(node[0].shape));
    }
    const std::string mode = padding_mode(node);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t total = std::max<std::int64_t>(
            slack(axis, window) + window.dilation[axis] * (kernel[axis] - 1) + 1, 0);
        const bool is_same = mode.starts_with("SAME") || is_padded_to_fit;
        const auto given = [&](std::size_t entry) { return mode == "VALID" ? 0 : pads[entry]; };
        window.pad_before.push_back(is_same ? (mode == "SAME_UPPER" ? total / 2 : total - total / 2)
                                            : given(axis));
        window.pad_after.push_back(is_same ? total - window.pad_before[axis] : given(rank + axis));
    }
    return window;
}

WindowOptions sliding_window(const OnnxNode& node, const Shape& kernel) {
    const auto slack = [&](std::size_t axis, const WindowOptions& window) {
        const std::int64_t size = node[0].shape[axis + 2];
        return (ceil_div(size, window.stride[axis]) - 1) * window.stride[axis] - size;
    };
    WindowOptions window = window_of(node, kernel, slack);
    for (std::size_t axis = 0; axis < kernel.size() && padding_mode(node).starts_with("SAME");
         ++axis) {
        const std::int64_t span = window.dilation[axis] * (kernel[axis] - 1) + 1;
        if (span > kernel[axis] && node.type.ends_with("Pool")) {
            node.warn(
                "has SAME padding and a dilation; it pads for the dilated window as ONNX defines, "
                "where onnxruntime pads for the plain one and gives a smaller result");
        } else if (slack(axis, window) + span < -1) {
            node.warn(
                "has SAME padding and a stride past its kernel; its first window starts at the "
                "edge, where onnxruntime may start further in");
        }
    }
    return window;
}

Weights convolution_weights(const OnnxNode& node) {
    Weights weights{node.algebra.shared_parameter_of(node[1], node.type == "ConvTranspose")};
    if (node.has(2)) {
        weights.bias = node.algebra.parameter_of(node[2]);
    }
    return weights;
}

Value convolution(const OnnxNode& node) {
    const WindowOptions window = sliding_window(node, spatial_part(node[1].shape));
    return node.algebra.value_of(add_convolution(node.builder(), node.tensor(0),
                                                 convolution_weights(node), window,
                                                 node.integer("group", 1)));
}

Value transposed_convolution(const OnnxNode& node) {
    const Shape sizes = spatial_part(node[0].shape);
    Shape extra = node.integers("output_padding", Shape(sizes.size(), 0));
    const Shape wanted = node.integers("output_shape");
    const auto slack = [&](std::size_t axis, const WindowOptions& window) {
        const std::int64_t size = wanted.empty() ? sizes[axis] * window.stride[axis]
                                                 : wanted.at(wanted.size() - sizes.size() + axis);
        return (sizes[axis] - 1) * window.stride[axis] + extra.at(axis) - size;
    };
    const WindowOptions window =
        window_of(node, spatial_part(node[1].shape), slack, !wanted.empty());
    // An output_shape past what the kernel reaches adds positions at the end.
    for (std::size_t axis = 0; axis < sizes.size() && !wanted.empty(); ++axis) {
        const std::int64_t spare =
            slack(axis, window) + window.dilation[axis] * (window.kernel[axis] - 1) + 1;
        extra[axis] -= std::min<std::int64_t>(spare, 0);
    }
    return node.algebra.value_of(add_transposed_convolution(node.builder(), node.tensor(0),
                                                            convolution_weights(node), window,
                                                            extra, node.integer("group", 1)));
}

Value pool(const OnnxNode& node) {
    const PoolKind kind = node.type == "MaxPool" ? PoolKind::max
                                                 : (node.integer("count_include_pad", 0) != 0
                                                        ? PoolKind::average_with_padding
                                                        : PoolKind::average);
    node.ignore({"storage_order"});  // it is for the indices, which are refused
    WindowOptions window = sliding_window(node, node.integers("kernel_shape"));
    window.round_up = node.flag("ceil_mode");
    return node.algebra.value_of(add_pool(node.builder(), node.tensor(0), kind, window),
                                 node[0].type);
}

}  // namespace

void add_window_converters(Converters& converters) {
    converters["Conv"] = single(convolution);
    converters["ConvTranspose"] = single(transposed_convolution);
    converters["MaxPool"] = converters["AveragePool"] = single(pool);
}

}  // namespace crosstile::onnx_import
