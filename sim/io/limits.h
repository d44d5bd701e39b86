#pragma once

#include <cstddef>
#include <cstdint>

// Input past one of these is refused. docs/limits.md lists them for users.

namespace crosstile::limits {

inline constexpr std::size_t text_file_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t yaml_depth = 64;
inline constexpr std::size_t yaml_nodes = 1'000'000;  ///< With aliases expanded.
inline constexpr std::size_t csv_rows = 250'000;
inline constexpr std::size_t csv_columns = 16'384;
inline constexpr std::size_t extends_depth = 16;
inline constexpr std::size_t parts = 1000;  ///< Of one kind.
inline constexpr std::size_t law_length = 2000;
inline constexpr std::size_t layers = 100'000;
inline constexpr std::size_t function_depth = 64;       ///< Of calls in an ONNX model.
inline constexpr std::size_t function_nodes = 500'000;  ///< That those calls expand to.
inline constexpr std::size_t rank = 8;
inline constexpr std::int64_t dimension = std::int64_t{1} << 31U;
inline constexpr std::int64_t elements = std::int64_t{1} << 36U;  ///< Of a sample or a parameter.
inline constexpr std::int64_t vectors = std::int64_t{1} << 24U;   ///< Of one sample of a tensor.
inline constexpr std::int64_t tiles = 1'000'000;
inline constexpr std::size_t tile_types = 1024;
inline constexpr std::int64_t batch = std::int64_t{1} << 24U;
inline constexpr std::int64_t tokens = std::int64_t{1} << 22U;  ///< Of all sequences of a run.
inline constexpr std::int64_t steps = 1'000'000'000;
inline constexpr double operations = 1e18;         ///< In a run, so that every count fits 63 bits.
inline constexpr double simulated_vectors = 1e12;  ///< Vectors times the units that each visits.

}  // namespace crosstile::limits
