#include "sim/network/ops/unroller.h"

#include <algorithm>
#include <numeric>
#include <utility>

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

/// vector_of(tap)[channel] += words[channel x taps + tap].
template <typename VectorOf>
void add_interleaved(VectorOf vector_of, std::int64_t taps, std::int64_t width,
                     const float* words) {
    const std::int64_t in_fours = taps < 4 ? 0 : width / 4 * 4;
    for (std::int64_t next = 0; next < taps; next += 4) {
        // The last square overlaps the one before it, whose taps it passes over.
        const std::int64_t tap = std::min(next, taps - 4);
        for (std::int64_t channel = 0; channel < in_fours; channel += 4) {
            Four lines[4];
#pragma GCC unroll 4
            for (std::int64_t line = 0; line < 4; ++line) {
                lines[line] = *reinterpret_cast<const Four*>(words + (channel + line) * taps + tap);
            }
            transpose_fours(lines);
#pragma GCC unroll 4
            for (std::int64_t line = 0; line < 4; ++line) {
                if (tap + line >= next) {
                    *reinterpret_cast<Four*>(vector_of(tap + line) + channel) += lines[line];
                }
            }
        }
    }
    for (std::int64_t channel = in_fours; channel < width; ++channel) {
        for (std::int64_t tap = 0; tap < taps; ++tap) {
            vector_of(tap)[channel] += words[channel * taps + tap];
        }
    }
}

/// Calls use(vector_of, taps, width, words) for each firing, with its own words. vector_of(tap) is
/// in the tensor, or is `padding` for a tap beyond its edge.
template <typename Element, typename Word, typename Use>
void for_each_window(const Window& window, const std::vector<std::int64_t>& tap_offsets,
                     std::int64_t width, Range firings, Element* tensor, Element* padding,
                     Word* words, Use use) {
    thread_local std::vector<Element*> vectors;
    vectors.resize(tap_offsets.size());
    const std::int64_t* offsets = tap_offsets.data();
    Element** of_tap = vectors.data();
    const std::int64_t taps = window.taps();
    window.for_each_position(
        firings,
        [&](std::int64_t /*firing*/, std::int64_t corner) {
            Element* first = tensor + corner * width;
            use([=](std::int64_t tap) { return first + offsets[tap]; }, taps, width, words);
            words += taps * width;
        },
        [&](std::int64_t firing) {
            std::fill_n(of_tap, taps, padding);
            window.for_each_tap(firing, [&](std::int64_t tap, std::int64_t vector) {
                of_tap[tap] = tensor + vector * width;
            });
            use([=](std::int64_t tap) { return of_tap[tap]; }, taps, width, words);
            words += taps * width;
        });
}

/// The taps come in runs of this many that are next to each other in the tensor.
std::int64_t run_of_neighbours(const std::vector<std::int64_t>& offsets) {
    std::size_t run = offsets.size();
    for (std::size_t tap = 1; tap < offsets.size(); ++tap) {
        run = offsets[tap] == offsets[tap - 1] + 1 ? run : std::gcd(run, tap);
    }
    return static_cast<std::int64_t>(run);
}

}  // namespace

Unroller::Unroller(std::int64_t width, const std::optional<Window>& window)
    : width_(width), window_(window ? &*window : nullptr) {
    for (const std::int64_t offset : window ? window->tap_offsets() : Shape()) {
        offsets_.push_back(offset * width);
    }
    run_ = run_of_neighbours(offsets_);
}

void Unroller::gather_one_channel(const float* tensor, Range firings, float* words) const {
    const std::int64_t* offsets = offsets_.data();
    const std::int64_t taps = window_->taps();
    const std::int64_t run = run_;
    window_->for_each_position(
        firings,
        [&](std::int64_t /*firing*/, std::int64_t corner) {
            for (std::int64_t tap = 0; tap < taps; tap += run, words += run) {
                const float* from = tensor + corner + offsets[tap];
                for (std::int64_t next = 0; next < run; next += 4) {
                    const std::int64_t at = std::min(next, run - 4);
                    *reinterpret_cast<Four*>(words + at) =
                        *reinterpret_cast<const Four*>(from + at);
                }
            }
        },
        [&](std::int64_t firing) {
            std::fill_n(words, taps, 0.0F);
            window_->for_each_tap(firing, [=](std::int64_t tap, std::int64_t vector) {
                words[tap] = tensor[vector];
            });
            words += taps;
        });
}

void Unroller::gather(const float* tensor, Range firings, float* words) const {
    if (window_ == nullptr) {
        std::copy_n(tensor + firings.begin * width_, firings.size() * width_, words);
        return;
    }
    if (width_ == 1 && run_ >= 4) {
        gather_one_channel(tensor, firings, words);
        return;
    }
    thread_local std::vector<float> padding;
    padding.resize(std::max(padding.size(), static_cast<std::size_t>(width_)), 0.0F);
    for_each_window(*window_, offsets_, width_, firings, tensor, std::as_const(padding).data(),
                    words, [](auto vector_of, std::int64_t taps, std::int64_t width, float* own) {
                        interleave(vector_of, taps, width, own);
                    });
}

void Unroller::scatter(const float* words, Range firings, float* tensor) const {
    if (window_ == nullptr) {
        std::copy_n(words, firings.size() * width_, tensor + firings.begin * width_);
        return;
    }
    thread_local std::vector<float> padding;  // which takes what nothing reads
    padding.assign(static_cast<std::size_t>(width_), 0.0F);
    for_each_window(*window_, offsets_, width_, firings, tensor, padding.data(), words,
                    [](auto vector_of, std::int64_t taps, std::int64_t width, const float* own) {
                        add_interleaved(vector_of, taps, width, own);
                    });
}

}  // namespace crosstile
