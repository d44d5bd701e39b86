#include "models/analog/analog_read.h"

#include <algorithm>

namespace crosstile {

AnalogRead::AnalogRead(const AnalogParameters& analog, const ReadParameters& read,
                       ReadDirection direction)
    : read_(read),
      direction_(direction),
      dac_(&dac_of(analog)),
      adc_(&adc_of(analog)),
      noise_manager_(&noise_manager_of(read)),
      bound_manager_(&bound_manager_of(read)),
      digit_bits_(dac_->bits_per_pass(analog, read)),
      passes_(passes_of(analog, read)),
      checker_(bound_manager_->checks() ? analog.bound_checker : nullptr) {}

bool AnalogRead::needs_magnitudes() const {
    return !read_.is_perfect &&
           (read_.ir_drop > 0 ||
            (read_.w_noise > 0 && read_.w_noise_type == WeightNoise::pcm_read));
}

void AnalogRead::observe(bool keeps_histograms) {
    is_observing_ = true;
    keeps_histograms_ = keeps_histograms;
    observed_ = {};
}

void AnalogRead::set_ranges(Ranges ranges) {
    is_observing_ = false;
    input_histogram_ = output_histogram_ = {};
    if (ranges.input > 0 && ranges.output > 0) {
        read_.inp_bound = ranges.input;
        read_.out_bound = ranges.output;
    }
}

float AnalogRead::choose_scale(const float* x, std::int64_t count, std::int64_t user) {
    if (double unused = 0; !noise_manager_->keeps_state()) {
        return noise_manager_->scale(read_, x, count, unused);
    }
    // Layers that share the array keep a state each, since their vectors interleave with the
    // timing.
    auto own = std::find_if(states_.begin(), states_.end(),
                            [&](const ManagerState& each) { return each.user == user; });
    if (own == states_.end()) {
        own = states_.insert(own, {user, 0.0});
    }
    return noise_manager_->scale(read_, x, count, own->value);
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
