#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace crosstile {

/// An array in row-major order.
struct FloatArray {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
};

/// The same of unsigned bytes, as images are stored.
struct ByteArray {
    std::vector<std::int64_t> shape;
    std::vector<std::uint8_t> bytes;
};

/// Reads floats, integers or booleans in either byte order and either axis order. Throws
/// InputError for anything else, for a short file, and for NaN or infinity.
FloatArray read_npy(const std::filesystem::path& file);
/// Nothing if the file holds another type.
std::optional<ByteArray> read_npy_bytes(const std::filesystem::path& file);
/// Reads the header alone.
std::vector<std::int64_t> read_npy_shape(const std::filesystem::path& file);

void write_npy(const std::filesystem::path& file, const FloatArray& array);

float half_to_float(std::uint16_t bits);

}  // namespace crosstile
