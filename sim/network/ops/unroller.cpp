#include "sim/network/ops/unroller.h"

#include <algorithm>

namespace crosstile {
namespace {

using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;

[[gnu::always_inline]] inline void transpose_fours(Four (&lines)[4]) {
    const Four low[2] = {__builtin_shufflevector(lines[0], lines[2], 0, 4, 1, 5),
                         __builtin_shufflevector(lines[1], lines[3], 0, 4, 1, 5)};
    const Four high[2] = {__builtin_shufflevector(lines[0], lines[2], 2, 6, 3, 7),
                          __builtin_shufflevector(lines[1], lines[3], 2, 6, 3, 7)};
    lines[0] = __builtin_shufflevector(low[0], low[1], 0, 4, 1, 5);
    lines[1] = __builtin_shufflevector(low[0], low[1], 2, 6, 3, 7);
    lines[2] = __builtin_shufflevector(high[0], high[1], 0, 4, 1, 5);
    lines[3] = __builtin_shufflevector(high[0], high[1], 2, 6, 3, 7);
}

/// words[channel x taps + tap] = vector_of(tap)[channel].
template <typename VectorOf>
void interleave(VectorOf vector_of, std::int64_t taps, std::int64_t width, float* words) {
    if (taps < 4 || width < 4) {
        for (std::int64_t channel = 0; channel < width; ++channel) {
#pragma GCC unroll 4
            for (std::int64_t tap = 0; tap < taps; ++tap) {
                *words++ = vector_of(tap)[channel];
            }
        }
        return;
    }
    // Squares of four by four; the last one each way overlaps the one before it.
    for (std::int64_t next_tap = 0; next_tap < taps; next_tap += 4) {
        const std::int64_t tap = std::min(next_tap, taps - 4);
        const float* from[4] = {vector_of(tap), vector_of(tap + 1), vector_of(tap + 2),
                                vector_of(tap + 3)};
        for (std::int64_t next = 0; next < width; next += 4) {
            const std::int64_t channel = std::min(next, width - 4);
            Four lines[4];
#pragma GCC unroll 4
            for (std::int64_t line = 0; line < 4; ++line) {
                lines[line] = *reinterpret_cast<const Four*>(from[line] + channel);
            }
            transpose_fours(lines);
#pragma GCC unroll 4
            for (std::int64_t line = 0; line < 4; ++line) {
                *reinterpret_cast<Four*>(words + (channel + line) * taps + tap) = lines[line];
            }
        }
    }
}

}  // namespace

Unroller::Unroller(std::int64_t width, const std::optional<Window>& window)
    : width_(width), window_(window ? &*window : nullptr) {
    for (const std::int64_t offset : window ? window->tap_offsets() : Shape()) {
        offsets_.push_back(offset * width);
    }
}

void Unroller::gather(const float* tensor, Range firings, float* words) const {
    if (window_ == nullptr) {
        std::copy_n(tensor + firings.begin * width_, firings.size() * width_, words);
        return;
    }
    thread_local std::vector<float> padding;
    thread_local std::vector<const float*> vectors;
    padding.resize(std::max(padding.size(), static_cast<std::size_t>(width_)), 0.0F);
    vectors.resize(offsets_.size());
    const std::int64_t* offsets = offsets_.data();
    const float** of_tap = vectors.data();
    const std::int64_t taps = window_->taps();
    const std::int64_t width = width_;
    window_->for_each_position(
        firings,
        [&](std::int64_t /*firing*/, std::int64_t corner) {
            const float* first = tensor + corner * width;
            interleave([=](std::int64_t tap) { return first + offsets[tap]; }, taps, width, words);
            words += taps * width;
        },
        [&](std::int64_t firing) {
            std::fill_n(of_tap, taps, padding.data());
            window_->for_each_tap(firing, [&](std::int64_t tap, std::int64_t vector) {
                of_tap[tap] = tensor + vector * width;
            });
            interleave([=](std::int64_t tap) { return of_tap[tap]; }, taps, width, words);
            words += taps * width;
        });
}

void Unroller::scatter(const float* words, Range firings, float* tensor) const {
    if (window_ == nullptr) {
        std::copy_n(words, firings.size() * width_, tensor + firings.begin * width_);
        return;
    }
    const std::int64_t taps = window_->taps();
    const std::int64_t width = width_;
    for (std::int64_t firing = firings.begin; firing < firings.end;
         ++firing, words += taps * width) {
        window_->for_each_tap(firing, [&](std::int64_t tap, std::int64_t vector) {
            float* to = tensor + vector * width;
            for (std::int64_t channel = 0; channel < width; ++channel) {
                to[channel] += words[channel * taps + tap];
            }
        });
    }
}

}  // namespace crosstile
