#include "models/analog/pulse_train.h"

#include <algorithm>
#include <cstring>

#include "models/analog/noise.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

struct Train {
    std::int64_t slots = 0;
    double input_gain = 0;  ///< A line fires with this times its value as its probability.
    double output_gain = 0;
};

Train plan_train(const UpdateParameters& update, double x_peak, double d_peak, double rate, double granularity) {
    if (!(x_peak * d_peak * rate > 0) || !(granularity > 0)) {
        return {};
    }
    constexpr double longest_free_train = 1 << 20;
    const auto longest = static_cast<double>(update.desired_bl);
    const double needed = rate * x_peak * d_peak / granularity;
    double slots = longest;
    double gain = 0;
    if (update.update_bl_management) {
        // The margin keeps a product of floats that is a whole number from gaining a slot.
        slots = std::min(std::ceil(needed * (1 - 2e-7)), longest);
    } else if (!update.fixed_bl && rate > granularity * longest) {
        slots = std::min(std::ceil(rate / granularity), longest_free_train);
        gain = 1;
    }
    gain = gain > 0 ? gain : std::sqrt(rate / (granularity * slots));
    double balance = 1;
    if (update.update_management || update.update_bl_management) {
        balance = std::sqrt(x_peak / (needed > longest ? d_peak * longest / needed : d_peak));
    }
    return {static_cast<std::int64_t>(slots), gain / balance, gain * balance};
}

/// One slot of all lines, a bit for each.
CROSSTILE_DISPATCH void draw_slot(const float* values, const float* uniforms, std::int64_t count, float gain, std::uint8_t* fires, std::uint64_t* words) {
#pragma omp simd
    for (std::int64_t line = 0; line < count; ++line) {
        fires[line] = uniforms[line] < gain * std::abs(values[line]) ? 1 : 0;
    }
    std::memset(fires + count, 0, 64);
    for (std::int64_t word = 0; word * 64 < count; ++word) {
        words[word] = 0;
        for (std::int64_t part = 0; part < 8; ++part) {
            std::uint64_t bytes = 0;
            std::memcpy(&bytes, fires + word * 64 + part * 8, 8);
            words[word] |= (bytes * 0x0102040810204080U) >> 56U << (8 * part);  // gathers eight low bits
        }
    }
}

class SlotDrawer {
public:
    FiringLines draw(const LineValues& lines, double gain, RandomKey key) {
        const auto room = static_cast<std::size_t>(lines.count) + 64;
        if (firing_.size() < room) {
            uniforms_.resize(room);
            fires_.resize(room);
            words_.resize(room / 64);
            firing_.resize(room);
        }
        // Whole vectors are quicker than a tail of single numbers.
        fill_uniform(key, uniforms_.data(), padded(lines.count));
        draw_slot(lines.values, uniforms_.data(), lines.count, static_cast<float>(gain), fires_.data(), words_.data());
        FiringLine* next = firing_.data();
        for (std::int64_t word = 0; word * 64 < lines.count; ++word) {
            for (std::uint64_t bits = words_[static_cast<std::size_t>(word)]; bits != 0; bits &= bits - 1) {
                const std::int64_t line = word * 64 + __builtin_ctzll(bits);
                *next++ = {static_cast<std::int32_t>(lines.first + line), lines.values[line] < 0 ? 1 : 0};
            }
        }
        return {firing_.data(), next - firing_.data()};
    }

private:
    Floats uniforms_;
    std::vector<std::uint8_t> fires_;
    std::vector<std::uint64_t> words_;
    std::vector<FiringLine> firing_;
};

void update_exactly(DeviceArray& array, LineValues x, LineValues d, double rate) {
    std::vector<float> line(static_cast<std::size_t>(array.shape().columns), 0.0F);
    std::copy_n(d.values, d.count, line.begin() + d.first);
    for (std::int64_t input = 0; input < x.count; ++input) {
        if (x.values[input] != 0) {
            array.add_exactly(x.first + input, static_cast<float>(-rate) * x.values[input], line.data());
        }
    }
}

}  // namespace

PulseActivity pulsed_update(DeviceArray& array, const UpdateParameters& update, LineValues x, LineValues d, double rate, RandomKey key) {
    if (array.is_exact()) {
        update_exactly(array, x, d, rate);
        return {};
    }
    thread_local SlotDrawer input_drawer;
    thread_local SlotDrawer output_drawer;
    const Train train = plan_train(update, peak_of(x.values, x.count), peak_of(d.values, d.count), rate, array.granularity());
    PulseActivity activity{train.slots, 0};
    for (std::int64_t slot = 0; slot < train.slots; ++slot) {
        const FiringLines outputs = output_drawer.draw(d, train.output_gain, key.with(3 * slot));
        const FiringLines inputs = outputs.count == 0 ? FiringLines() : input_drawer.draw(x, train.input_gain, key.with(3 * slot + 1));
        if (inputs.count > 0) {
            array.pulse(inputs, outputs, key.with(3 * slot + 2));
            activity.pulses += inputs.count * outputs.count;
        }
    }
    return activity;
}

}  // namespace crosstile
