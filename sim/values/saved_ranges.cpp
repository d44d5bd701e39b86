#include "sim/values/saved_ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/network/graph/layout.h"

namespace crosstile {
namespace {

constexpr const char* range_suffix = ".input_range";
constexpr const char* scale_suffix = ".out_scale";

/// How a matrix's tiles cross its input lines, or its output lines.
class LineTable {
public:
    LineTable(const MappedMatrix& matrix, bool of_inputs)
        : of_inputs_(of_inputs),
          lines_(matrix.shape.groups * (of_inputs ? matrix.shape.rows : matrix.shape.columns)) {
        for (const Block& block : matrix.blocks) {
            crossings_.insert(crossing_of(block));
        }
        array.shape = {std::ssize(crossings_), lines_};
        array.values.resize(static_cast<std::size_t>(element_count(array.shape)));
    }

    void read(const std::string& file) {
        const FloatArray held = read_npy(file);
        if (held.shape.size() != 2 || held.shape[0] < 1 || held.shape[1] != lines_) {
            throw InputError({file}, fmt::format("expected rows of {} numbers, one for each {}, "
                                                 "got the shape {}",
                                                 lines_, of_inputs_ ? "input" : "output",
                                                 shape_text(held.shape)));
        }
        if (const float least = std::ranges::min(held.values); least <= 0) {
            throw InputError({file}, fmt::format("expected positive numbers, got {}", least));
        }
        if (held.shape == array.shape) {
            array = held;
            return;
        }
        const auto lines = static_cast<std::size_t>(lines_);
        for (std::size_t index = 0; index < held.values.size(); ++index) {
            array.values[index % lines] = std::max(array.values[index % lines], held.values[index]);
        }
        for (std::size_t index = lines; index < array.values.size(); ++index) {
            array.values[index] = array.values[index % lines];
        }
    }

    std::span<float> of(const Block& block) {
        const Range lines = of_inputs_ ? block.inputs : block.outputs;
        const auto row = std::distance(crossings_.begin(), crossings_.find(crossing_of(block)));
        return {array.values.data() + row * lines_ + lines.begin,
                static_cast<std::size_t>(lines.size())};
    }

    FloatArray array;

private:
    [[nodiscard]] std::int64_t crossing_of(const Block& block) const {
        return (of_inputs_ ? block.columns : block.rows).begin;
    }

    bool of_inputs_;
    std::int64_t lines_;
    std::set<std::int64_t> crossings_;
};

}  // namespace

void find_saved_ranges(Parameter& parameter, const std::filesystem::path& folder) {
    const auto existing = [&](const char* suffix) {
        const std::filesystem::path file = folder / weight_file_name(parameter.name + suffix);
        std::error_code error;
        if (!std::filesystem::exists(file, error)) {
            return std::string();
        }
        read_npy_shape(file);  // which also makes it one of the run's inputs
        return file.string();
    };
    parameter.input_range_file = existing(range_suffix);
    parameter.out_scale_file = existing(scale_suffix);
}

void load_ranges(const Parameter& parameter, const MappedMatrix& matrix,
                 std::deque<AnalogTile>& tiles) {
    if (!parameter.input_range_file.empty()) {
        LineTable ranges(matrix, true);
        ranges.read(parameter.input_range_file);
        for (std::size_t block = 0; block < tiles.size(); ++block) {
            tiles[block].forward_read().set_input_range(
                std::ranges::max(ranges.of(matrix.blocks[block])));
        }
    }
    if (!parameter.out_scale_file.empty()) {
        LineTable scales(matrix, false);
        scales.read(parameter.out_scale_file);
        for (std::size_t block = 0; block < tiles.size(); ++block) {
            const std::span<float> own = scales.of(matrix.blocks[block]);
            tiles[block].fix_scales({own.begin(), own.end()});
        }
    }
}

void save_ranges(const Parameter& parameter, const MappedMatrix& matrix,
                 const std::deque<AnalogTile>& tiles, WeightWriter& writer) {
    if (!tiles.empty() && tiles[0].forward_read().input_range() > 0) {
        LineTable ranges(matrix, true);
        for (std::size_t block = 0; block < tiles.size(); ++block) {
            std::ranges::fill(ranges.of(matrix.blocks[block]),
                              tiles[block].forward_read().input_range());
        }
        writer.add(parameter.name + range_suffix, ranges.array);
    }
    if (!tiles.empty() && !tiles[0].fixed_scales().empty()) {
        LineTable scales(matrix, false);
        for (std::size_t block = 0; block < tiles.size(); ++block) {
            std::ranges::copy(tiles[block].fixed_scales(), scales.of(matrix.blocks[block]).begin());
        }
        writer.add(parameter.name + scale_suffix, scales.array);
    }
}

}  // namespace crosstile
