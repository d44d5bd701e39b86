#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "crosstile/registers.h"

namespace crosstile {

/// What the registers hold, by byte offset.
class RegisterValues {
public:
    std::uint32_t& operator[](std::uint64_t offset) { return words_[offset / 4]; }
    std::uint32_t operator[](std::uint64_t offset) const { return words_[offset / 4]; }

    [[nodiscard]] std::uint64_t wide(std::uint64_t offset) const {
        return (*this)[offset] | std::uint64_t{(*this)[offset + 4]} << 32U;
    }
    void set_wide(std::uint64_t offset, std::uint64_t value) {
        (*this)[offset] = static_cast<std::uint32_t>(value);
        (*this)[offset + 4] = static_cast<std::uint32_t>(value >> 32U);
    }
    [[nodiscard]] float real(std::uint64_t offset) const {
        return std::bit_cast<float>((*this)[offset]);
    }
    void set_real(std::uint64_t offset, float value) {
        (*this)[offset] = std::bit_cast<std::uint32_t>(value);
    }

private:
    std::array<std::uint32_t, CROSSTILE_MAP_BYTES / 4> words_{};
};

}  // namespace crosstile
