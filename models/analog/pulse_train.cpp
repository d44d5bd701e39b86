#include "models/analog/pulse_train.h"

#include <algorithm>
#include <cstring>

#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/base/arithmetic.h"

namespace crosstile {
namespace {

struct Train {
    std::int64_t slots = 0;
    double input_gain = 0;  ///< A line fires with this times its value as its probability.
    double output_gain = 0;
};

Train plan_train(const UpdateParameters& update, double x_peak, double d_peak, double rate,
                 double granularity) {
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
CROSSTILE_DISPATCH void draw_slot(const float* values, const float* uniforms, std::int64_t count,
                                  float gain, std::uint8_t* fires, std::uint64_t* words) {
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
            words[word] |=
                (bytes * 0x0102040810204080U) >> 56U << (8 * part);  // gathers eight low bits
        }
    }
}

/// Draws some slots of a train, and lists their crossings input by input. A cell's pulses keep
/// their order, and an input's cells are fetched once for all of its slots.
class SlotDrawer {
public:
    const std::vector<Crossings>& draw(const LineValues& x, const LineValues& d, const Train& train,
                                       Range slots, RandomKey key, const PulseKernels* kernels) {
        kernels_ = kernels;
        const std::int64_t words = ceil_div(x.count, 64);
        const auto room = static_cast<std::size_t>(std::max(x.count, d.count)) + 64;
        uniforms_.resize(std::max(uniforms_.size(), room));
        fires_.resize(uniforms_.size());
        output_bits_.resize(uniforms_.size() / 64);
        input_bits_.resize(static_cast<std::size_t>(words * slots.size()));
        columns_.resize(
            std::max(columns_.size(), static_cast<std::size_t>(d.count * slots.size())));
        starts_.assign(1, columns_.data());
        std::uint64_t* bits = input_bits_.data();
        for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
            draw_lines(d, train.output_gain, key.with(2 * slot), output_bits_.data());
            FiringLine* next = starts_.back();
            for (std::int64_t word = 0; word * 64 < d.count; ++word) {
                for_each_bit(output_bits_[static_cast<std::size_t>(word)],
                             [&](int bit) { *next++ = line_of(d, word * 64 + bit); });
            }
            if (next != starts_.back()) {  // or nothing can coincide
                starts_.push_back(next);
                draw_lines(x, train.input_gain, key.with(2 * slot + 1),
                           std::exchange(bits, bits + words));
            }
        }
        list_crossings(x, words);
        return crossings_;
    }

    /// Whether the last slots have enough pulses to repay listing their columns for a vector unit.
    [[nodiscard]] bool is_dense(std::int64_t pulses) const {
        return pulses >= 3 * std::ssize(crossings_) && pulses >= 4 * (starts_.back() - starts_[0]);
    }

    const TrainColumns& list_columns(const LineValues& d) {
        const auto room = static_cast<std::size_t>(d.first + d.count + simd_width);
        ranks_.resize(std::max(ranks_.size(), room));
        indices_.resize(ranks_.size());
        std::fill_n(output_bits_.begin(), ceil_div(d.count, 64), 0);
        for (const FiringLine* line = starts_[0]; line != starts_.back(); ++line) {
            const auto index = static_cast<std::size_t>(line->index - d.first);
            output_bits_[index / 64] |= std::uint64_t{1} << index % 64;
        }
        std::size_t count = 0;
        for (std::int64_t word = 0; word * 64 < d.count; ++word) {
            for_each_bit(output_bits_[static_cast<std::size_t>(word)], [&](int bit) {
                indices_[count] = static_cast<std::int32_t>(d.first + word * 64 + bit);
                ranks_[static_cast<std::size_t>(indices_[count])] = count;
                ++count;
            });
        }
        std::fill_n(&indices_[count], simd_width, indices_[count - 1]);
        const std::size_t words = (count + 15) / 16;
        masks_.assign(words * starts_.size(), 0);  // the signs, and then each slot
        for (std::size_t slot = 1; slot < starts_.size(); ++slot) {
            for (const FiringLine* line = starts_[slot - 1]; line != starts_[slot]; ++line) {
                const std::size_t rank = ranks_[static_cast<std::size_t>(line->index)];
                masks_[rank / 16] |= static_cast<std::uint16_t>(line->is_negative << rank % 16);
                masks_[slot * words + rank / 16] |= static_cast<std::uint16_t>(1U << rank % 16);
            }
        }
        return listed_ = {static_cast<std::int64_t>(count), static_cast<std::int64_t>(words),
                          indices_.data(), masks_.data(), masks_.data() + words};
    }

private:
    template <typename Visit>
    static void for_each_bit(std::uint64_t bits, Visit visit) {
        for (; bits != 0; bits &= bits - 1) {
            visit(__builtin_ctzll(bits));
        }
    }
    static FiringLine line_of(const LineValues& lines, std::int64_t line) {
        return {static_cast<std::int32_t>(lines.first + line), lines.values[line] < 0 ? 1 : 0};
    }

    void draw_lines(const LineValues& lines, double gain, RandomKey key, std::uint64_t* bits) {
        if (kernels_ != nullptr) {
            kernels_->draw_lines(key.bits(1), lines.values, lines.count, static_cast<float>(gain),
                                 bits);
            return;
        }
        fill_uniform(key, uniforms_.data(),
                     padded(lines.count));  // whole vectors are quicker than a tail
        draw_slot(lines.values, uniforms_.data(), lines.count, static_cast<float>(gain),
                  fires_.data(), bits);
    }

    void list_crossings(const LineValues& x, std::int64_t words) {
        crossings_.clear();
        for (std::int64_t word = 0; word < words; ++word) {
            std::uint64_t firing = 0;
            for (std::size_t slot = 0; slot + 1 < starts_.size(); ++slot) {
                const std::uint64_t bits = input_bits_[slot * static_cast<std::size_t>(words) +
                                                       static_cast<std::size_t>(word)];
                for_each_bit(bits, [&](int bit) { trains_[bit] |= std::uint64_t{1} << slot; });
                firing |= bits;
            }
            for_each_bit(firing, [&](int bit) {
                for_each_bit(std::exchange(trains_[bit], 0), [&](int slot) {
                    FiringLine* const* start = starts_.data() + slot;
                    crossings_.push_back(
                        {line_of(x, word * 64 + bit), start[0], start[1] - start[0], slot});
                });
            });
        }
    }

    const PulseKernels* kernels_ = nullptr;
    Floats uniforms_;
    std::vector<std::uint8_t> fires_;
    std::vector<std::uint64_t> output_bits_;
    std::vector<std::uint64_t> input_bits_;  ///< By slot, a bit for each input.
    std::uint64_t trains_[64] = {};          ///< By input, a bit for each slot.
    std::vector<FiringLine> columns_;
    std::vector<FiringLine*> starts_;  ///< Of each slot's columns.
    std::vector<Crossings> crossings_;
    std::vector<std::int32_t> indices_;  ///< Of the columns that fire in any slot.
    std::vector<std::size_t> ranks_;     ///< By column, its place among those.
    std::vector<std::uint16_t> masks_;
    TrainColumns listed_;
};

void update_exactly(DeviceArray& array, LineValues x, LineValues d, double rate) {
    std::vector<float> line(static_cast<std::size_t>(array.shape().columns), 0.0F);
    std::copy_n(d.values, d.count, line.begin() + d.first);
    for (std::int64_t input = 0; input < x.count; ++input) {
        if (x.values[input] != 0) {
            array.add_exactly(x.first + input, static_cast<float>(-rate) * x.values[input],
                              line.data());
        }
    }
}

}  // namespace

PulseActivity pulsed_update(DeviceArray& array, const UpdateParameters& update, LineValues x,
                            LineValues d, double rate, RandomKey key, InstructionSet set) {
    if (array.is_exact()) {
        update_exactly(array, x, d, rate);
        return {};
    }
    thread_local SlotDrawer drawer;
    const float d_peak = peak_of(d.values, d.count);
    if (d_peak == 0) {
        return {};
    }
    const Train train =
        plan_train(update, peak_of(x.values, x.count), d_peak, rate, array.granularity());
    const PulseKernels* kernels = pulse_kernels(set);
    PulseActivity activity{train.slots, 0};
    for (std::int64_t first = 0; first < train.slots; first += 64) {
        const std::vector<Crossings>& list =
            drawer.draw(x, d, train, {first, std::min(first + 64, train.slots)}, key, kernels);
        std::int64_t pulses = 0;
        for (const Crossings& crossings : list) {
            pulses += crossings.count;
        }
        if (pulses > 0 && kernels != nullptr && drawer.is_dense(pulses)) {
            array.pulse(list, key.with(-2 - first), drawer.list_columns(d), *kernels);
        } else if (pulses > 0) {
            array.pulse(list, key.with(-2 - first));
        }
        activity.pulses += pulses;
    }
    return activity;
}

}  // namespace crosstile
