#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace crosstile {

/// An array with one element for each value of an enumeration that ends in `size`.
template <typename Enum, typename Value>
struct PerEnum {
    static constexpr std::size_t size = static_cast<std::size_t>(Enum::size);
    std::array<Value, size> values{};

    constexpr Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
    constexpr const Value& operator[](Enum key) const {
        return values[static_cast<std::size_t>(key)];
    }
    constexpr PerEnum& operator+=(const PerEnum& other) {
        for (std::size_t i = 0; i < size; ++i) {
            values[i] += other.values[i];
        }
        return *this;
    }
    [[nodiscard]] constexpr Value sum() const {
        Value total{};
        for (const Value& value : values) {
            total += value;
        }
        return total;
    }
};

/// Every value of an enumeration that ends in `size`, for range-based loops.
template <typename Enum>
constexpr auto every() {
    std::array<Enum, static_cast<std::size_t>(Enum::size)> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i] = static_cast<Enum>(i);
    }
    return all;
}

enum class Phase : std::uint8_t { forward, backward, update, size };

/// What the modules count. docs/counts.md defines each.
enum class Count : std::uint8_t {
    matvecs,
    retry_matvecs,
    transfer_matvecs,
    rank_one_updates,
    transfer_updates,
    pulses,
    analog_macs,
    digital_macs,
    noise_management_ops,
    bound_management_ops,
    optimizer_ops,
    digital_ops,
    dac_conversions,
    adc_conversions,
    pulsed_macs,
    skipped_matvecs,
    clipped_outputs,
    buffer_bytes,
    noc_byte_hops,
    link_byte_hops,
    dram_bytes,
    digital_tile_macs,
    size
};

/// Where energy and area go. `leakage` is reported as "static".
enum class Component : std::uint8_t {
    crossbar,
    dac,
    adc,
    management,
    update,
    programming,
    digital,
    optimizer_memory,
    buffer,
    noc,
    link,
    dram,
    leakage,
    size
};

/// Classes of digital operation, each with its own rate and energy. `special` is exp, log, tanh,
/// erf and their like; `divide` includes square roots.
enum class OpClass : std::uint8_t { add, compare, multiply, mac, divide, special, size };

using Counts = PerEnum<Count, std::int64_t>;
using OpCounts = PerEnum<OpClass, std::int64_t>;

struct Tally {
    Count what;
    std::int64_t amount;
};

/// The names that reports and config keys use.
std::string_view name_of(Phase phase);
std::string_view name_of(Count count);
std::string_view name_of(Component component);
std::string_view name_of(OpClass op_class);

}  // namespace crosstile
