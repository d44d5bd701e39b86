#pragma once

#include <filesystem>
#include <optional>

#include "sim/network/graph/graph.h"

namespace crosstile {

/// Where a crop of an image lies, and whether it is mirrored afterwards.
struct ImageMove {
    std::int64_t down = 0;
    std::int64_t right = 0;
    bool is_flipped = false;
};

/// An array whose first axis counts samples.
struct Samples {
    std::string file;
    Shape shape;  ///< Of one sample.
    std::int64_t count = 0;
    std::vector<std::uint8_t> bytes;  ///< As the file held them: floats would take four times more.
    std::vector<float> values;        ///< If there are no bytes.
    float divisor = 1;                ///< Of the bytes: 255 for a data set's pixels.

    /// An element, counted through all samples.
    [[nodiscard]] float at(std::int64_t index) const {
        const auto place = static_cast<std::size_t>(index);
        return bytes.empty() ? values[place] : static_cast<float>(bytes[place]) / divisor;
    }
    /// Writes one sample in the order in which `type` is stored.
    void copy(std::int64_t sample, const TensorType& type, float* to) const;
    /// One sample alone, whose last two axes are an image, with zeros from outside it.
    [[nodiscard]] Samples moved(std::int64_t sample, const ImageMove& move) const;
};

/// What the network reads, and what its results are compared with.
struct Split {
    std::vector<Samples> inputs;
    std::optional<Samples> targets;
    std::int64_t count = 0;
};

Samples read_samples(const std::filesystem::path& npy_file);

enum class SplitName { training, test };

/// From gzipped or plain IDX files, CIFAR's binary files, or .npy files. Nothing if the folder has
/// a data set but not this part of it. Throws InputError.
std::optional<Split> read_dataset(const std::filesystem::path& folder, SplitName name);

/// Throws InputError unless the split fits the network. A data set's images may be reshaped.
void check_split(const Split& split, const Graph& graph, bool may_reshape);

}  // namespace crosstile
