#include "models/analog/train_drawer.h"

#include <algorithm>

namespace crosstile {
namespace {

template <typename List>
auto* at_least(List& list, std::size_t size) {
    if (list.size() < size) {
        list.resize(size);
    }
    return list.data();
}

}  // namespace

const DrawnTrains& TrainDrawer::draw(const LineValues& x, const LineValues& d, const Train& train,
                                     Range slots, RandomKey key, const PulseKernels& kernels,
                                     bool are_steps_linear) {
    drawn_ = {.column_counts = column_counts_.data()};
    words_ = static_cast<std::size_t>(d.count + 63) / 64;
    std::uint64_t* bits = at_least(output_bits_, 64 * words_);
    std::int64_t firing = 0;
    slots_ = 0;
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
        const std::int32_t count =
            kernels.draw_lines(key.with(2 * slot).bits(1), d.values, d.count,
                               static_cast<float>(train.output_gain), bits + slots_ * words_);
        column_counts_[slots_] = count;
        input_keys_[slots_] = key.with(2 * slot + 1).bits(1);
        slots_ += static_cast<std::size_t>(count > 0);
        firing += count;
        drawn_.most_columns = std::max<std::int64_t>(drawn_.most_columns, count);
    }
    draw_inputs(x, static_cast<float>(train.input_gain), kernels);
    if (drawn_.pulses == 0) {
        return drawn_;
    }
    if (are_steps_linear && d.count <= simd_width && slots_ > 2) {
        list_all_columns(d);
    } else {
        list_lines(d);
        if (are_steps_linear && drawn_.pulses >= 4 * std::max(firing, drawn_.input_count)) {
            // Neighbours are quicker to fetch, so leaving out a few would gain nothing.
            4 * words_of_firing_columns() >= 3 * ceil_div(d.count, simd_width)
                ? list_all_columns(d)
                : list_firing_columns(d);
        }
    }
    drawn_.scratch =
        at_least(scratch_, static_cast<std::size_t>(drawn_.columns.words * pulse_scratch_floats));
    return drawn_;
}

void TrainDrawer::draw_inputs(const LineValues& x, float gain, const PulseKernels& kernels) {
    const auto room = static_cast<std::size_t>(padded(x.count));
    std::uint32_t* halves = at_least(input_slots_, 2 * room);
    for (std::size_t first = 0; first < slots_; first += 32) {
        drawn_.pulses += kernels.draw_trains(
            &input_keys_[first], &column_counts_[first],
            static_cast<std::int64_t>(std::min<std::size_t>(slots_ - first, 32)), x.values, x.count,
            gain, halves + first / 32 * room);
    }
    FiringInput* inputs = at_least(inputs_, room + 1);
    std::int64_t count = 0;
    for (std::int64_t line = 0; drawn_.pulses > 0 && line < x.count; ++line) {
        const std::uint64_t slots =
            halves[line] | (slots_ > 32 ? std::uint64_t{(halves + room)[line]} << 32U : 0);
        inputs[count] = {{static_cast<std::int32_t>(x.first + line), x.values[line] < 0 ? 1 : 0},
                         slots};
        count += static_cast<std::int64_t>(slots != 0);
    }
    drawn_.inputs = inputs;
    drawn_.input_count = count;
}

void TrainDrawer::list_lines(const LineValues& d) {
    FiringLine* next = at_least(lines_, slots_ * static_cast<std::size_t>(d.count));
    for (std::size_t slot = 0; slot < slots_; ++slot) {
        starts_[slot] = next;
        for (std::size_t word = 0; word < words_; ++word) {
            for (std::uint64_t bits = output_bits_[slot * words_ + word]; bits != 0;
                 bits &= bits - 1) {
                const auto line = static_cast<std::int64_t>(word * 64) + __builtin_ctzll(bits);
                *next++ = {static_cast<std::int32_t>(d.first + line), d.values[line] < 0 ? 1 : 0};
            }
        }
    }
    drawn_.lines = starts_.data();
}

std::uint64_t TrainDrawer::firing_columns(std::size_t word) const {
    std::uint64_t bits = 0;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
        bits |= output_bits_[slot * words_ + word];
    }
    return bits;
}

std::int64_t TrainDrawer::words_of_firing_columns() const {
    std::int64_t count = 0;
    for (std::size_t word = 0; word < words_; ++word) {
        count += __builtin_popcountll(firing_columns(word));
    }
    return ceil_div(count, simd_width);
}

void TrainDrawer::list_firing_columns(const LineValues& d) {
    std::int32_t* indices = at_least(indices_, static_cast<std::size_t>(d.count + simd_width));
    std::uint32_t* ranks = at_least(ranks_, static_cast<std::size_t>(d.first + d.count));
    std::uint32_t count = 0;
    for (std::size_t word = 0; word < words_; ++word) {
        for (std::uint64_t bits = firing_columns(word); bits != 0; bits &= bits - 1, ++count) {
            indices[count] = static_cast<std::int32_t>(
                d.first + static_cast<std::int64_t>(word * 64) + __builtin_ctzll(bits));
            ranks[indices[count]] = count;
        }
    }
    std::fill_n(indices + count, simd_width, indices[count - 1]);
    const std::size_t words = (count + 15) / 16;
    masks_.assign(words * (slots_ + 1), 0);
    std::uint16_t* masks = masks_.data();
    for (std::uint32_t rank = 0; rank < count; ++rank) {
        const unsigned is_negative = d.values[indices[rank] - d.first] < 0 ? 1 : 0;
        masks[rank / 16] |= static_cast<std::uint16_t>(is_negative << rank % 16);
    }
    for (std::size_t slot = 0; slot < slots_; ++slot) {
        for (std::int32_t index = 0; index < column_counts_[slot]; ++index) {
            const std::uint32_t rank = ranks[starts_[slot][index].index];
            masks[(slot + 1) * words + rank / 16] |= static_cast<std::uint16_t>(1U << rank % 16);
        }
    }
    drawn_.columns = {count, static_cast<std::int64_t>(words), indices, masks, masks + words};
}

void TrainDrawer::list_all_columns(const LineValues& d) {
    const auto words = static_cast<std::size_t>(ceil_div(d.count, simd_width));
    std::int32_t* indices = at_least(indices_, words * simd_width);
    std::uint16_t* masks = at_least(masks_, words * (slots_ + 1));
    for (std::size_t word = 0; word < words; ++word) {
        const auto first = static_cast<std::int64_t>(word) * simd_width;
        unsigned are_negative = 0;
        for (std::int64_t lane = 0; lane < simd_width; ++lane) {
            const std::int64_t line = std::min(first + lane, d.count - 1);
            indices[first + lane] = static_cast<std::int32_t>(d.first + line);
            are_negative |= (d.values[line] < 0 ? 1U : 0U) << lane;
        }
        masks[word] = static_cast<std::uint16_t>(are_negative);
        for (std::size_t slot = 0; slot < slots_; ++slot) {
            masks[(slot + 1) * words + word] = static_cast<std::uint16_t>(
                output_bits_[slot * words_ + word / 4] >> (word % 4 * 16));
        }
    }
    drawn_.columns = {d.count, static_cast<std::int64_t>(words), indices, masks, masks + words};
}

}  // namespace crosstile
