#include <algorithm>
#include <cmath>

#include "sim/io/limits.h"
#include "sim/network/import/onnx/node.h"

// Resize, and Upsample as it was called before opset 10. Coordinates are computed in float32, as
// runtimes do: in doubles, 4 / 0.8f falls just short of 5 and picks the pixel before.

namespace crosstile::onnx_import {
namespace {

struct ResizeOptions {
    std::string mode;
    std::string coordinates = "asymmetric";
    std::string rounding = "legacy";  ///< Before opset 11: down when enlarging, and otherwise up.
    double cubic_coefficient = -0.75;
    bool excludes_outside = false;
};

struct ResizedAxis {
    std::size_t axis = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
    float scale = 1;
    float exact_size = 0;  ///< Before it is rounded to `to`.
};

ResizeOptions resize_options(const OnnxNode& node) {
    ResizeOptions options{node.choice("mode", {"nearest", "linear", "cubic"})};
    if (node.opset >= 11) {
        options.coordinates =
            node.choice("coordinate_transformation_mode",
                        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                         "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
        options.rounding = node.choice(
            "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
        options.cubic_coefficient = node.number("cubic_coeff_a", options.cubic_coefficient);
        options.excludes_outside = node.flag("exclude_outside");
        node.require_value("antialias", 0);
        node.ignore({"extrapolation_value"});  // these two are for tf_crop_and_resize
        node.ignore_input(1);
    }
    return options;
}

Numbers resize_factors(const OnnxNode& node) {
    const Attribute* listed = node.opset < 9 ? node.attribute("scales") : nullptr;
    return listed != nullptr ? listed->numbers : node[node.opset < 11 ? 1 : 2].numbers();
}

std::vector<ResizedAxis> resized_axes(const OnnxNode& node) {
    const Shape axes = node.integers("axes", counting(0, node[0].rank()));
    const std::string policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    const bool has_sizes = node.has(3) && node[3].size() > 0;
    if (has_sizes && node.has(2) && node[2].size() > 0) {
        throw ShapeError("expected scales or sizes, got both");
    }
    const Numbers given = has_sizes ? node[3].numbers() : resize_factors(node);
    std::vector<ResizedAxis> resized;
    std::vector<float> scales;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axis_of(axes[index], node[0].shape);
        const auto from = static_cast<float>(node[0].shape[axis]);
        require(from >= 1, "resizing an empty axis");
        scales.push_back(static_cast<float>(given.at(index)) / (has_sizes ? from : 1.0F));
        resized.push_back({.axis = axis, .from = node[0].shape[axis]});
    }
    const bool keeps_ratio = has_sizes && policy != "stretch";
    for (std::size_t index = 0; index < resized.size(); ++index) {
        ResizedAxis& each = resized[index];
        const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
        each.scale = keeps_ratio ? *(policy == "not_larger" ? least : most) : scales[index];
        each.exact_size = has_sizes && !keeps_ratio ? static_cast<float>(given[index])
                                                    : each.scale * static_cast<float>(each.from);
        const float size = std::floor(each.exact_size + (keeps_ratio ? 0.5F : 0.0F));
        require(size >= 1 && size <= static_cast<float>(limits::vectors), "a Resize to this size");
        each.to = std::llround(size);
    }
    return resized;
}

float source_coordinate(const std::string& mode, const ResizedAxis& resized, std::int64_t index) {
    const auto at = static_cast<float>(index);
    const auto from = static_cast<float>(resized.from);
    if (mode == "align_corners") {
        return resized.to > 1 ? at * (from - 1) / static_cast<float>(resized.to - 1) : 0;
    }
    if (mode == "asymmetric" || (mode == "pytorch_half_pixel" && resized.to == 1)) {
        return at / resized.scale;
    }
    const float centre = (at + 0.5F) / resized.scale;
    if (mode == "half_pixel_symmetric") {
        return from / 2 * (1 - static_cast<float>(resized.to) / resized.exact_size) + centre - 0.5F;
    }
    return mode == "tf_half_pixel_for_nn" ? centre : centre - 0.5F;
}

std::int64_t nearest_pixel(const std::string& rounding, double source, float scale) {
    if (rounding.starts_with("round")) {
        constexpr double half = 0.5 + 1e-6;  // so near to the middle is a tie, as in onnxruntime
        return std::llround(rounding == "round_prefer_floor" ? std::ceil(source - half)
                                                             : std::floor(source + half));
    }
    const bool goes_up = rounding == "ceil" || (rounding == "legacy" && scale < 1);
    return std::llround(goes_up ? std::ceil(source) : std::floor(source));
}

/// Keys's kernel, for a distance of up to 2.
double cubic_weight(double distance, double a) {
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

class AxisResizer {
public:
    AxisResizer(Algebra& algebra, const Value& x, const ResizedAxis& resized,
                const ResizeOptions& options)
        : algebra_(algebra), x_(x), resized_(resized), options_(options) {
        for (const std::int64_t index : counting(0, resized.to)) {
            sources_.push_back(source_coordinate(options.coordinates, resized, index));
        }
    }

    [[nodiscard]] Value nearest() const {
        return pixels(
            [&](double at) { return nearest_pixel(options_.rounding, at, resized_.scale); });
    }

    [[nodiscard]] Value linear() const {
        const Value low = neighbours(0);
        const Value rise = algebra_.apply("subtract", {neighbours(1), low});
        return algebra_.apply("add",
                              {low, weighted(rise, [](double at) { return at - std::floor(at); })});
    }

    [[nodiscard]] Value cubic() const {
        const auto weight = [&](double at, int tap) {
            const double pixel = std::floor(at) + tap;
            const bool is_outside = pixel < 0 || pixel >= static_cast<double>(resized_.from);
            return options_.excludes_outside && is_outside
                       ? 0.0
                       : cubic_weight(std::abs(at - pixel), options_.cubic_coefficient);
        };
        const auto term = [&](int tap) {
            return weighted(neighbours(tap), [&](double at) {
                return weight(at, tap) /
                       (weight(at, -1) + weight(at, 0) + weight(at, 1) + weight(at, 2));
            });
        };
        Value sum = term(-1);
        for (const int tap : {0, 1, 2}) {
            sum = algebra_.apply("add", {sum, term(tap)});
        }
        return sum;
    }

private:
    [[nodiscard]] Value pixels(const std::function<std::int64_t(double)>& pixel_of) const {
        Shape picked(sources_.size());
        std::transform(sources_.begin(), sources_.end(), picked.begin(), [&](double at) {
            return std::clamp<std::int64_t>(pixel_of(at), 0, resized_.from - 1);
        });
        return algebra_.select(x_, resized_.axis, picked);
    }
    [[nodiscard]] Value neighbours(int tap) const {
        return pixels([tap](double at) { return std::llround(std::floor(at)) + tap; });
    }
    [[nodiscard]] Value weighted(const Value& x,
                                 const std::function<double(double)>& weight_of) const {
        Numbers weights(sources_.size());
        std::transform(sources_.begin(), sources_.end(), weights.begin(), weight_of);
        Shape along(x.shape.size() - resized_.axis, 1);
        along[0] = resized_.to;
        return algebra_.apply("multiply", {x, constant_of(along, weights)});
    }

    Algebra& algebra_;
    const Value& x_;
    const ResizedAxis& resized_;
    const ResizeOptions& options_;
    Numbers sources_;
};

Value resize_node(const OnnxNode& node) {
    const ResizeOptions options = resize_options(node);
    Value result = node[0];
    bool is_scaled = false;
    for (const ResizedAxis& resized : resized_axes(node)) {
        if (resized.scale != 1) {
            is_scaled = true;
            const AxisResizer resizer(node.algebra, result, resized, options);
            result = options.mode == "nearest"
                         ? resizer.nearest()
                         : (options.mode == "linear" ? resizer.linear() : resizer.cubic());
        }
    }
    if (is_scaled && result.shape == node[0].shape) {
        node.warn(
            "has scales that leave the shape as it is; it resamples as ONNX defines, where "
            "onnxruntime copies the input");
    }
    return result.is_integer() && options.mode != "nearest" ? node.algebra.activate("round", result)
                                                            : result;
}

}  // namespace

void add_resize_converters(Converters& converters) {
    converters["Resize"] = converters["Upsample"] = single(resize_node);
}

}  // namespace crosstile::onnx_import
