#include "models/analog/magnitude_histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace crosstile {
namespace {

// A positive float's bits rise with its value, so their top is a logarithmic bin.
constexpr unsigned dropped_bits = 17;
constexpr std::size_t bins = std::size_t{1} << (31 - dropped_bits);

float lower_edge(std::size_t bin) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bin << dropped_bits));
}

}  // namespace

void MagnitudeHistogram::add(const float* values, std::int64_t count, float divisor) {
    counts_.resize(bins);
    for (std::int64_t index = 0; index < count; ++index) {
        const float magnitude = std::abs(values[index] / divisor);
        counts_[std::bit_cast<std::uint32_t>(magnitude) >> dropped_bits] += magnitude > 0 ? 1 : 0;
    }
}

void MagnitudeHistogram::add(const MagnitudeHistogram& other) {
    counts_.resize(bins);
    for (std::size_t bin = 0; bin < other.counts_.size(); ++bin) {
        counts_[bin] += other.counts_[bin];
    }
}

float MagnitudeHistogram::percentile(double percent) const {
    double wanted = std::accumulate(counts_.begin(), counts_.end(), 0.0) * percent / 100;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
        const auto count = static_cast<double>(counts_[bin]);
        if (count > 0 && wanted <= count) {
            return std::lerp(lower_edge(bin), lower_edge(bin + 1),
                             static_cast<float>(wanted / count));
        }
        wanted -= count;
    }
    return 0;
}

}  // namespace crosstile
