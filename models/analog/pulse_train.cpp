#include "models/analog/pulse_train.h"

#include <algorithm>
#include <cstring>

#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/analog/train_drawer.h"
#include "models/analog/unit_cells.h"

namespace crosstile {
namespace {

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

/// The plain way: draws some slots of a train, and lists their crossings input by input. A cell's
/// pulses keep their order, and an input's cells are fetched once for all of its slots.
class SlotDrawer {
public:
    const std::vector<Crossings>& draw(const LineValues& x, const LineValues& d, const Train& train,
                                       Range slots, RandomKey key) {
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
                        {line_of(x, word * 64 + bit), start[0], start[1] - start[0]});
                });
            });
        }
    }

    Floats uniforms_;
    std::vector<std::uint8_t> fires_;
    std::vector<std::uint64_t> output_bits_;
    std::vector<std::uint64_t> input_bits_;  ///< By slot, a bit for each input.
    std::uint64_t trains_[64] = {};          ///< By input, a bit for each slot.
    std::vector<FiringLine> columns_;
    std::vector<FiringLine*> starts_;  ///< Of each slot's columns.
    std::vector<Crossings> crossings_;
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

PulseActivity draw_trains(
    const UpdateParameters& update, LineValues x, LineValues d, double rate, double granularity,
    RandomKey key, const std::function<void(const std::vector<Crossings>&, RandomKey)>& take) {
    const Train train = plan_train(update, peak_of(x.values, x.count), peak_of(d.values, d.count),
                                   rate, granularity);
    PulseActivity activity{train.slots, 0};
    for (std::int64_t first = 0; first < train.slots; first += 64) {
        thread_local SlotDrawer drawer;
        const std::vector<Crossings>& list =
            drawer.draw(x, d, train, {first, std::min(first + 64, train.slots)}, key);
        if (!list.empty()) {
            take(list, key.with(-2 - first));
        }
        for (const Crossings& crossings : list) {
            activity.pulses += crossings.count;
        }
    }
    return activity;
}

PulseActivity pulsed_update(DeviceArray& array, const UpdateParameters& update, LineValues x,
                            LineValues d, double rate, RandomKey key, InstructionSet set) {
    if (UnitCells* cells = array.unit_cells()) {
        return cells->update(update, x, d, rate, key);
    }
    if (array.is_exact()) {
        update_exactly(array, x, d, rate);
        return {};
    }
    const PulseKernels* kernels = pulse_kernels(set);
    if (kernels == nullptr) {
        return draw_trains(
            update, x, d, rate, array.granularity(), key,
            [&](const std::vector<Crossings>& list, RandomKey noise) { array.pulse(list, noise); });
    }
    const float d_peak = peak_of(d.values, d.count);
    if (d_peak == 0) {
        return {};
    }
    const Train train =
        plan_train(update, peak_of(x.values, x.count), d_peak, rate, array.granularity());
    PulseActivity activity{train.slots, 0};
    for (std::int64_t first = 0; first < train.slots; first += 64) {
        const Range slots{first, std::min(first + 64, train.slots)};
        thread_local TrainDrawer drawer;
        const DrawnTrains& trains =
            drawer.draw(x, d, train, slots, key, *kernels, array.has_linear_steps());
        if (trains.pulses > 0) {
            array.pulse(trains, key.with(-2 - first), *kernels);
        }
        activity.pulses += trains.pulses;
    }
    return activity;
}

}  // namespace crosstile
