#include <algorithm>

#include "models/analog/device_array.h"
#include "models/analog/noise.h"

// What pulses do to an array's devices.

namespace crosstile {
namespace {

/// Draws the noise of a list of crossings, a part at a time so that it stays in the cache.
class PulseNoise {
public:
    /// For the crossings from `first` on. It returns an entry for each, as many as it drew for.
    const std::vector<RowSlot>& draw(const std::vector<Crossings>& list, std::size_t first,
                                     RandomKey key, bool has_write_noise, std::int64_t columns) {
        constexpr std::int64_t pulses_a_key = 1024;
        constexpr std::int64_t numbers_a_part = 4096;
        normals_.resize(std::max(
            normals_.size(), static_cast<std::size_t>(
                                 numbers_a_part + 2 * (pulses_a_key + columns) + 4 * simd_width)));
        slots_.clear();
        float* noise = normals_.data();
        for (std::size_t next = first; next < list.size() && noise < &normals_[numbers_a_part];) {
            std::size_t end = next;
            std::int64_t pulses = 0;
            for (; end < list.size() && pulses < pulses_a_key; ++end) {
                pulses += list[end].count;
            }
            const std::int64_t to_write_noise = has_write_noise ? pulses : 0;
            const std::int64_t drawn = in_normal_blocks(pulses + to_write_noise);
            fill_normal(key.with(next), noise, drawn);
            slots_.resize(end - first);
            for (const float* own = noise; next < end; own += list[next++].count) {
                slots_[next - first] = {list[next].slot, own, own + to_write_noise};
            }
            noise += drawn;
        }
        return slots_;
    }

    static PulseNoise& of_this_thread() {
        thread_local PulseNoise noise;
        return noise;
    }

private:
    Floats normals_;
    std::vector<RowSlot> slots_;
};

}  // namespace

const PulseKernels* pulse_kernels([[maybe_unused]] InstructionSet set) {
#if defined(__x86_64__)
    if (set != InstructionSet::portable) {
        return set == InstructionSet::avx512 ? &avx512_pulse_kernels : &avx2_pulse_kernels;
    }
#endif
    return nullptr;
}

template <typename Response>
void DeviceArray::pulse_singly(Response response, const Crossings& crossings, const RowSlot& noise,
                               const Crossings& ahead) {
    // The cells are scattered over more than the cache holds.
    if (ahead.input.index != crossings.input.index) {
        const Cell* cells_ahead = place_of(ahead.input.index);
        const float* seen_ahead = seen_[ahead.input.index];
        for (std::int64_t index = 0; index < ahead.count; ++index) {
            __builtin_prefetch(cells_ahead + ahead.columns[index].index);
            __builtin_prefetch(seen_ahead + ahead.columns[index].index);
        }
    }
    Cell* cells = cells_of(crossings.input.index);
    float* seen = seen_[crossings.input.index];
    const Spreads spreads = spreads_;
    for (std::int64_t index = 0; index < crossings.count; ++index) {
        const FiringLine column = crossings.columns[index];
        Cell& cell = cells[column.index];
        const int down = 1 ^ crossings.input.is_negative ^ column.is_negative;
        const float draw = noise.noise[index];
        const float moved =
            cell.weight + cell.step[down] * (response(cell, down) * (1 + spreads.scaled * draw) +
                                             spreads.plain * draw);
        const float upper = cell.bound[0];
        const float lower = cell.bound[1];
        const float below = moved < upper ? moved : upper;
        cell.weight = below > lower ? below : lower;
        seen[column.index] =
            cell.weight - cell.reference + spreads.write * noise.write_noise[index];
    }
}

void DeviceArray::pulse_singly(const Crossings& crossings, const RowSlot& noise,
                               const Crossings& ahead) {
    if (is_linear(device_.kind)) {
        pulse_singly([](const Cell& cell, int down) { return 1 - cell.slope[down] * cell.weight; },
                     crossings, noise, ahead);
    } else {
        pulse_singly(
            [this](const Cell& cell, int down) { return curved_response(device_, cell, down); },
            crossings, noise, ahead);
    }
}

void DeviceArray::pulse(const std::vector<Crossings>& list, RandomKey key) {
    ++version_;
    for (std::size_t next = 0; is_exact() && next < list.size(); ++next) {
        const Crossings& crossings = list[next];
        for (std::int64_t index = 0; index < crossings.count; ++index) {
            const FiringLine column = crossings.columns[index];
            seen_[crossings.input.index][column.index] += static_cast<float>(
                crossings.input.is_negative == column.is_negative ? -granularity_ : granularity_);
        }
    }
    for (std::size_t next = 0; !is_exact() && next < list.size();) {
        for (const RowSlot& noise : PulseNoise::of_this_thread().draw(
                 list, next, key, spreads_.write > 0, shape().columns)) {
            pulse_singly(list[next], noise, list[std::min(next + 3, list.size() - 1)]);
            ++next;
        }
    }
}

void DeviceArray::pulse(const std::vector<Crossings>& list, RandomKey key,
                        const TrainColumns& columns, const PulseKernels& kernels) {
    if (is_exact() || !is_linear(device_.kind)) {
        pulse(list, key);
        return;
    }
    ++version_;
    thread_local Floats scratch;
    scratch.resize(
        std::max(scratch.size(), static_cast<std::size_t>(columns.words * pulse_scratch_floats)));
    for (std::size_t first = 0; first < list.size();) {
        const std::vector<RowSlot>& slots = PulseNoise::of_this_thread().draw(
            list, first, key, spreads_.write > 0, shape().columns);
        for (std::size_t begin = 0, end = 0; begin < slots.size(); begin = end) {
            const FiringLine input = list[first + begin].input;
            std::int64_t pulses = 0;
            for (; end < slots.size() && list[first + end].input.index == input.index; ++end) {
                pulses += list[first + end].count;
            }
            const Crossings& ahead = list[std::min(first + end, list.size() - 1)];
            const auto slot_count = static_cast<std::int64_t>(end - begin);
            // In units of a single pulse: fetching a word of devices, and a slot on it.
            if (2 * pulses < columns.words * (10 + slot_count)) {
                for (std::size_t next = begin; next < end; ++next) {
                    pulse_singly(list[first + next], slots[next],
                                 next == begin ? ahead : list[first + next]);
                }
                continue;
            }
            kernels.pulse_row(
                columns,
                {cells_of(input.index), seen_[input.index], place_of(ahead.input.index),
                 input.is_negative != 0, &slots[begin], slot_count, spreads_.scaled, spreads_.plain,
                 spreads_.write, spreads_.write == 0 && retention_.empty(), scratch.data()});
        }
        first += slots.size();
    }
}

}  // namespace crosstile
