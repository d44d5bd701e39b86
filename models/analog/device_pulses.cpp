#include <algorithm>
#include <utility>

#include "models/analog/device_array.h"
#include "models/analog/noise.h"

// What pulses do to an array's devices.

namespace crosstile {
namespace {

/// Noise is drawn for a run of crossings at a time, which ends when it has this many pulses.
constexpr std::int64_t pulses_a_run = 1024;

/// Room for a few runs, so that it stays in the cache.
constexpr std::int64_t noise_kept = 4096;
float* noise_buffer(std::int64_t columns) {
    thread_local Floats normals;
    const auto room =
        static_cast<std::size_t>(noise_kept + 2 * (pulses_a_run + columns) + 4 * simd_width);
    normals.resize(std::max(normals.size(), room));
    return normals.data();
}

/// The pulses of the run that starts with `slots` of input number `first`.
std::int64_t pulses_of_run(const DrawnTrains& trains, std::int64_t first, std::uint64_t slots) {
    std::int64_t pulses = 0;
    while (pulses < pulses_a_run && (slots != 0 || first + 1 < trains.input_count)) {
        slots = slots != 0 ? slots : trains.inputs[++first].slots;
        pulses += trains.column_counts[__builtin_ctzll(slots)];
        slots &= slots - 1;
    }
    return pulses;
}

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
        float moved =
            cell.weight + cell.step[down] * (response(cell, down) * (1 + spreads.scaled * draw) +
                                             spreads.plain * draw);
        if (spreads.added > 0 || spreads.by_weight > 0) {
            moved += draw * std::copysign(spreads.added + spreads.by_weight * std::abs(cell.weight),
                                          cell.step[down]);
        }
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
    if (model_.is_linear()) {
        pulse_singly([](const Cell& cell, int down) { return 1 - cell.slope[down] * cell.weight; },
                     crossings, noise, ahead);
    } else {
        pulse_singly(
            [this](const Cell& cell, int down) {
                return cell.range() > 0 ? model_.response(device_, cell, down) : 0.0F;
            },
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
    float* normals = noise_buffer(shape().columns);
    for (std::size_t next = 0; !is_exact() && next < list.size();) {
        std::size_t end = next;
        std::int64_t pulses = 0;
        for (; end < list.size() && pulses < pulses_a_run; ++end) {
            pulses += list[end].count;
        }
        const std::int64_t to_write_noise = spreads_.write > 0 ? pulses : 0;
        fill_normal(key.with(next), normals, pulses + to_write_noise);
        for (const float* noise = normals; next < end; noise += list[next++].count) {
            pulse_singly(list[next], {0, noise, noise + to_write_noise},
                         list[std::min(next + 1, list.size() - 1)]);
        }
    }
}

/// Holds narrow rows back until there are enough to pulse side by side.
class DeviceArray::WaitingRows {
public:
    WaitingRows(const TrainColumns& columns, const PulseKernels& kernels)
        : columns_(columns), kernels_(kernels) {}

    /// Room for the next row's.
    RowSlot* slots() { return slots_[count_]; }
    RowPulses& next() { return rows_[count_]; }
    /// Takes the row that next() has been filled with.
    void add() {
        const RowPulses& row = rows_[count_++];
        if (count_ == rows_abreast) {
            kernels_.pulse_rows(columns_, rows_);
            count_ = 0;
        } else if (columns_.words > 1 || row.write_noise > 0) {
            flush();
        }
    }
    void flush() {
        for (int row = 0; row < count_; ++row) {
            kernels_.pulse_row(columns_, rows_[row]);
        }
        count_ = 0;
    }

private:
    const TrainColumns& columns_;
    const PulseKernels& kernels_;
    RowPulses rows_[rows_abreast];
    RowSlot slots_[rows_abreast][64];
    int count_ = 0;
};

CROSSTILE_INLINE void DeviceArray::pulse_input(const DrawnTrains& trains, std::int64_t number,
                                               std::int64_t slot_count, std::int64_t pulses,
                                               WaitingRows& waiting) {
    if (slot_count == 0) {
        return;
    }
    const RowSlot* slots = waiting.slots();
    const FiringLine input = trains.inputs[number].line;
    const FiringInput& ahead = trains.inputs[std::min(number + 2, trains.input_count - 1)];
    const std::int64_t words = trains.columns.words;
    // In units of a single pulse, fetching a word of devices costs 5, and a slot on it a half.
    if (trains.lines != nullptr && (words == 0 || 2 * pulses < words * (10 + slot_count))) {
        const auto crossings = [&](FiringLine line, std::int64_t slot) {
            return Crossings{line, trains.lines[slot], trains.column_counts[slot]};
        };
        for (std::int64_t index = 0; index < slot_count; ++index) {
            pulse_singly(crossings(input, slots[index].slot), slots[index],
                         crossings(index == 0 ? ahead.line : input, __builtin_ctzll(ahead.slots)));
        }
        return;
    }
    waiting.next() = {cells_of(input.index),
                      seen_[input.index],
                      place_of(ahead.line.index),
                      input.is_negative != 0,
                      slots,
                      slot_count,
                      spreads_.scaled,
                      spreads_.plain,
                      spreads_.write,
                      spreads_.write == 0 && retention_.empty(),
                      trains.scratch};
    waiting.add();
}

// It walks the crossings in the order of the plain list, and gives each the same noise.
void DeviceArray::pulse(const DrawnTrains& trains, RandomKey key, const PulseKernels& kernels) {
    ++version_;
    float* const buffer = noise_buffer(shape().columns);
    float* unused = buffer;
    const float* noise = buffer;
    std::int64_t to_write_noise = 0;
    std::int64_t crossing = 0;
    std::int64_t done = 0;
    std::int64_t run_end = 0;
    WaitingRows waiting(trains.columns, kernels);
    const std::int32_t* const column_counts = trains.column_counts;
    for (std::int64_t number = 0; number < trains.input_count; ++number) {
        RowSlot* slots = waiting.slots();
        std::int64_t count = 0;
        std::int64_t before = done;
        for (std::uint64_t left = trains.inputs[number].slots; left != 0; left &= left - 1) {
            if (done >= run_end) {
                if (unused >= buffer + noise_kept) {
                    pulse_input(trains, number, std::exchange(count, 0),
                                done - std::exchange(before, done), waiting);
                    waiting.flush();
                    slots = waiting.slots();
                    unused = buffer;
                }
                const std::int64_t most =
                    spreads_.write > 0
                        ? pulses_of_run(trains, number, left)
                        : std::min(trains.pulses - done, pulses_a_run + trains.most_columns);
                to_write_noise = spreads_.write > 0 ? most : 0;
                const std::int64_t drawn = in_normal_blocks(most + to_write_noise);
                fill_normal(key.with(crossing), unused, drawn);
                noise = std::exchange(unused, unused + drawn);
                run_end = done + pulses_a_run;
            }
            const int slot = __builtin_ctzll(left);
            slots[count++] = {slot, noise, noise + to_write_noise};
            noise += column_counts[slot];
            done += column_counts[slot];
            ++crossing;
        }
        pulse_input(trains, number, count, done - before, waiting);
    }
    waiting.flush();
}

}  // namespace crosstile
