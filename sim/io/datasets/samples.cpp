#include "sim/io/datasets/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/analog/simd.h"
#include "sim/io/npy.h"
#include "sim/network/graph/layout.h"

namespace crosstile {
namespace {

CROSSTILE_DISPATCH void scale_bytes(const std::uint8_t* bytes, std::int64_t count, float divisor,
                                    float* to) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = static_cast<float>(bytes[index]) / divisor;
    }
}

Shape without_ones(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

void check_targets(const Samples& targets, const TensorType& output,
                   std::optional<std::int64_t> ignored_label) {
    const std::int64_t given = element_count(targets.shape);
    if (given != output.vectors() && given != output.elements()) {
        throw InputError({targets.file},
                         fmt::format("expected {} label{} for each sample, or targets of the "
                                     "output's shape {}, got the shape {}",
                                     output.vectors(), output.vectors() == 1 ? "" : "s",
                                     shape_text(output.shape), shape_text(targets.shape)));
    }
    for (std::int64_t index = 0; given != output.elements() && index < targets.count * given;
         ++index) {
        const float label = targets.at(index);
        if (ignored_label && label == static_cast<float>(*ignored_label)) {
            continue;
        }
        if (label < 0 || label >= static_cast<float>(output.width()) ||
            label != std::floor(label)) {
            throw InputError({targets.file},
                             fmt::format("label {} is {}, but the network has the classes 0 to {}",
                                         index, label, output.width() - 1));
        }
    }
}

}  // namespace

void Samples::copy(std::int64_t sample, const TensorType& type, float* to) const {
    const std::int64_t width = type.width();
    const std::int64_t inner = row_major_strides(type.shape)[type.vector_axis];
    const std::int64_t elements = type.elements();
    const auto copy_from = [&](const auto* from, float by) {
        for (std::int64_t outer = 0; outer < elements; outer += width * inner) {
            for (std::int64_t position = 0; position < inner; ++position) {
                for (std::int64_t element = 0; element < width; ++element) {
                    *to++ = static_cast<float>(from[outer + element * inner + position]) / by;
                }
            }
        }
    };
    if (inner == 1 || width == 1) {
        bytes.empty()
            ? static_cast<void>(std::copy_n(values.data() + sample * elements, elements, to))
            : scale_bytes(bytes.data() + sample * elements, elements, divisor, to);
        return;
    }
    bytes.empty() ? copy_from(values.data() + sample * elements, 1)
                  : copy_from(bytes.data() + sample * elements, divisor);
}

Samples Samples::moved(std::int64_t sample, const ImageMove& move) const {
    const std::int64_t width = shape.back();
    const std::int64_t height = shape[shape.size() - 2];
    const std::int64_t elements = element_count(shape);
    Samples one{file, shape, 1, {}, std::vector<float>(static_cast<std::size_t>(elements), 0.0F)};
    for (std::int64_t line = 0; line < elements / width; ++line) {
        if (const std::int64_t row = line % height + move.down; row < 0 || row >= height) {
            continue;
        }
        const std::int64_t first = sample * elements + (line + move.down) * width;
        for (std::int64_t column = 0; column < width; ++column) {
            const std::int64_t from = (move.is_flipped ? width - 1 - column : column) + move.right;
            if (from >= 0 && from < width) {
                one.values[static_cast<std::size_t>(line * width + column)] = at(first + from);
            }
        }
    }
    return one;
}

Samples read_samples(const std::filesystem::path& npy_file) {
    Samples samples{npy_file.string()};
    Shape shape;
    if (auto stored = read_npy_bytes(npy_file)) {
        shape = stored->shape;
        samples.bytes = std::move(stored->bytes);
    } else {
        FloatArray array = read_npy(npy_file);
        shape = array.shape;
        samples.values = std::move(array.values);
    }
    if (shape.empty() || (samples.bytes.empty() && samples.values.empty())) {
        throw InputError({samples.file}, "expected samples along the first axis, got the shape " +
                                             shape_text(shape));
    }
    samples.shape.assign(shape.begin() + 1, shape.end());
    samples.count = shape[0];
    return samples;
}

void check_split(const Split& split, const Graph& graph, bool may_reshape) {
    if (split.inputs.size() != graph.inputs.size()) {
        throw InputError(
            {split.inputs[0].file},
            fmt::format("the network has {} inputs, but the data has {}; {}", graph.inputs.size(),
                        split.inputs.size(),
                        may_reshape ? "a data set has test_x.npy, test_x.1.npy and so on"
                                    : "give --input for each, in order"));
    }
    const auto check_count = [&](const Samples& samples) {
        if (samples.count != split.inputs[0].count) {
            throw InputError({samples.file},
                             fmt::format("it has {} samples, but {} has {}", samples.count,
                                         split.inputs[0].file, split.inputs[0].count));
        }
    };
    for (std::size_t index = 0; index < split.inputs.size(); ++index) {
        const Samples& samples = split.inputs[index];
        const Shape& expected = graph.tensors[graph.inputs[index]].type.shape;
        // Reshaping between two layouts of one image would scramble it.
        const bool is_flat =
            without_ones(samples.shape).size() < 2 || without_ones(expected).size() < 2;
        if (may_reshape && is_flat ? element_count(samples.shape) != element_count(expected)
                                   : without_ones(samples.shape) != without_ones(expected)) {
            throw InputError(
                {samples.file},
                fmt::format("expected samples of the shape {} along the first axis, got {} of {}",
                            shape_text(expected), samples.count, shape_text(samples.shape)));
        }
        check_count(samples);
    }
    if (split.targets) {
        check_count(*split.targets);
        check_targets(*split.targets, graph.tensors[graph.outputs[0]].type, graph.ignored_label);
    }
}

}  // namespace crosstile
