#include "sim/network/passes/weight_coding.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "models/analog/product.h"
#include "sim/io/text.h"
#include "sim/network/passes/passes.h"

namespace crosstile {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// Small codes of either sign become small numbers.
unsigned folded(std::int16_t code) {
    return static_cast<unsigned>(code < 0 ? -2 * code - 1 : 2 * code);
}
std::int16_t unfolded(unsigned number) {
    return static_cast<std::int16_t>(number % 2 == 1 ? -static_cast<int>(number / 2) - 1
                                                     : static_cast<int>(number / 2));
}

std::size_t packed_size(std::size_t count, std::int64_t bits) {
    return (count * static_cast<std::size_t>(bits) + 7) / 8;
}

/// Empty if it does not fit in `most` bytes.
Bytes deflated(Bytes& plain, std::size_t most) {
    Bytes encoded(most);
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL, Z_RLE);
    stream.next_in = plain.data();
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = encoded.data();
    stream.avail_out = static_cast<uInt>(most);
    const bool fits = plain.size() <= UINT32_MAX && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    encoded.resize(fits ? stream.total_out : 0);
    deflateEnd(&stream);
    return encoded;
}

}  // namespace

std::vector<std::int16_t> weight_codes(const std::vector<float>& weights, std::int64_t bits) {
    const float peak = peak_of(weights.data(), static_cast<std::int64_t>(weights.size()));
    const double factor = peak > 0 ? (std::exp2(bits - 1) - 1) / peak : 0.0;
    std::vector<std::int16_t> codes(weights.size());
    std::transform(weights.begin(), weights.end(), codes.begin(), [factor](float weight) {
        return static_cast<std::int16_t>(weight * factor + std::copysign(0.5, weight));
    });
    return codes;
}

// The length tells the two forms apart: only the packed one is as long as the original.
Bytes encode_weights(const std::vector<std::int16_t>& codes, std::int64_t bits) {
    const std::size_t count = codes.size();
    Bytes planes(bits > 8 ? 2 * count : count);
    for (std::size_t index = 0; index < planes.size(); ++index) {
        planes[index] = static_cast<std::uint8_t>(
            index < count ? folded(codes[index]) : folded(codes[index - count]) >> 8U);
    }
    Bytes encoded = deflated(planes, packed_size(count, bits) - 1);
    if (!encoded.empty()) {
        return encoded;
    }
    encoded.assign(packed_size(count, bits) + 2, 0);
    for (std::size_t index = 0, at = 0; index < count;
         ++index, at += static_cast<std::size_t>(bits)) {
        for (std::size_t part = 0; part < 3; ++part) {
            encoded[at / 8 + part] |=
                static_cast<std::uint8_t>(folded(codes[index]) << (at % 8) >> (8 * part));
        }
    }
    encoded.resize(packed_size(count, bits));
    return encoded;
}

std::vector<std::int16_t> decode_weights(const Bytes& encoded, std::size_t count,
                                         std::int64_t bits) {
    std::vector<std::int16_t> codes(count);
    if (encoded.size() == packed_size(count, bits)) {
        for (std::size_t index = 0, at = 0; index < count;
             ++index, at += static_cast<std::size_t>(bits)) {
            unsigned window = 0;
            for (std::size_t part = 0; part < 3 && at / 8 + part < encoded.size(); ++part) {
                window |= unsigned{encoded[at / 8 + part]} << (8 * part);
            }
            codes[index] = unfolded(window >> (at % 8) & ((1U << bits) - 1));
        }
        return codes;
    }
    Bytes planes(2 * count, 0);
    uLongf size = planes.size();
    if (uncompress(planes.data(), &size, encoded.data(), encoded.size()) != Z_OK) {
        throw std::runtime_error("the encoded weights are damaged");
    }
    for (std::size_t index = 0; index < count; ++index) {
        codes[index] = unfolded(planes[index] + 256U * planes[count + index]);
    }
    return codes;
}

std::int64_t pack_weights(Graph& graph, const PassOptions& options) {
    if (graph.tokens) {
        return 0;  // a language model is timed without reading its gigabytes of weights
    }
    std::int64_t packed = 0;
    for (const Node& node : graph.nodes) {
        Parameter* matrix = node.op->matrix() ? &graph.parameters[node.parameters[0]] : nullptr;
        if (matrix == nullptr || !matrix->load || matrix->is_missing || matrix->encoded_bytes) {
            continue;
        }
        const std::vector<float> weights = matrix->load();
        if (!are_finite(weights.data(), static_cast<std::int64_t>(weights.size()))) {
            throw InputError(graph.origin, fmt::format("the weights {} hold infinity or NaN",
                                                       in_quotes(matrix->name)));
        }
        matrix->encoded_bytes = static_cast<std::int64_t>(
            encode_weights(weight_codes(weights, options.weight_bits), options.weight_bits).size());
        ++packed;
    }
    return packed;
}

}  // namespace crosstile
