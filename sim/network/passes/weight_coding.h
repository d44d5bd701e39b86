#pragma once

#include <cstdint>
#include <vector>

namespace crosstile {

/// Whole codes of `bits`, symmetric about zero, with the largest weight at the largest code.
std::vector<std::int16_t> weight_codes(const std::vector<float>& weights, std::int64_t bits);

/// Lossless: runs and Huffman codes by zlib, or the packed bits where those would be no shorter.
std::vector<std::uint8_t> encode_weights(const std::vector<std::int16_t>& codes, std::int64_t bits);
std::vector<std::int16_t> decode_weights(const std::vector<std::uint8_t>& encoded,
                                         std::size_t count, std::int64_t bits);

}  // namespace crosstile
