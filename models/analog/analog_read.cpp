#include "models/analog/analog_read.h"

#include <algorithm>

#include "models/analog/converters.h"
#include "models/analog/product.h"

namespace crosstile {

AnalogRead::AnalogRead(const AnalogParameters& analog, const ReadParameters& read,
                       ReadDirection direction)
    : read_(read),
      direction_(direction),
      encoding_(analog.encoding),
      stream_bits_(analog.stream_bits),
      passes_(passes_of(analog, read)),
      checker_(read.bound_management == BoundManagement::none ? nullptr : analog.bound_checker) {}

bool AnalogRead::needs_magnitudes() const {
    return !read_.is_perfect &&
           (read_.ir_drop > 0 ||
            (read_.w_noise > 0 && read_.w_noise_type == WeightNoise::pcm_read));
}

void AnalogRead::set_ranges(Ranges ranges) {
    is_observing_ = false;
    if (ranges.input > 0 && ranges.output > 0) {
        read_.inp_bound = ranges.input;
        read_.out_bound = ranges.output;
    }
}

float AnalogRead::worst_case_scale(const float* x, std::int64_t count) const {
    double positive = 0;
    double negative = 0;
    for (std::int64_t index = 0; index < count; ++index) {
        (x[index] > 0 ? positive : negative) += std::abs(x[index]);
    }
    const double peak = peak_of(x, count);
    const double step = step_of(read_.inp_res, read_.inp_bound);
    const double for_sum = std::max(positive, negative) * read_.nm_assumed_wmax / read_.out_bound;
    return static_cast<float>(
        std::max(peak, step > 0 ? std::min(for_sum, peak * read_.max_bm_res / step) : for_sum));
}

float AnalogRead::choose_scale(const float* x, std::int64_t count, std::int64_t user) {
    const auto threshold = static_cast<float>(read_.nm_thres);
    const auto capped = [&](float scale) {
        return threshold > 0 ? std::min(scale, threshold) : scale;
    };
    switch (read_.is_perfect ? NoiseManagement::none : read_.noise_management) {
        case NoiseManagement::none:
            return 1;
        case NoiseManagement::constant:
            return threshold > 0 ? threshold : 1;
        case NoiseManagement::abs_max:
            return capped(peak_of(x, count));
        case NoiseManagement::max:
            return capped(*std::max_element(x, x + count));
        case NoiseManagement::abs_max_np_sum:
            return worst_case_scale(x, count);
        case NoiseManagement::average_abs_max:
            break;
    }
    // Layers that share the array keep a mean each, since their vectors interleave with the timing.
    const double peak = peak_of(x, count);
    auto own = std::find_if(running_peaks_.begin(), running_peaks_.end(),
                            [&](const RunningPeak& each) { return each.user == user; });
    if (own == running_peaks_.end()) {
        own = running_peaks_.insert(own, {user, 0.0});
    }
    own->mean += (own->mean > 0 ? read_.nm_decay : 1.0) * (peak - own->mean);
    return static_cast<float>(own->mean);
}

void AnalogRead::run(const ArrayView& array, RandomKey key, const BurstPosition& burst,
                     Vectors<const float> x, Vectors<float> y, ReadActivity* activity,
                     ThreadPool* pool) {
    const BlockShape& shape = array.weights.shape();
    constexpr std::int64_t least_work_for_a_thread = 100'000;
    const std::int64_t parts =
        pool == nullptr || !is_reentrant()
            ? 1
            : std::min({pool->size(), burst.count / 2,
                        burst.count * shape.cells() / least_work_for_a_thread});
    const auto read_part = [&](std::int64_t part, std::int64_t of) {
        read_vectors(array, key.with(burst.user, burst.step), burst, x, y, activity,
                     burst.count * part / of, burst.count * (part + 1) / of);
    };
    if (parts > 1) {
        pool->run(parts, [&](std::int64_t part) { read_part(part, parts); });
    } else {
        read_part(0, 1);
    }
}

}  // namespace crosstile
