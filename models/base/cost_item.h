#pragma once

#include "models/base/vocabulary.h"

namespace crosstile {

/// The meters of the built-in kinds, in the order of Meters' first rows. A new meter needs no entry
/// here. The classes of digital operation keep their order.
enum class CostItem : std::uint8_t {
    cell_read,
    wire,
    dac,
    adc,
    noise_manager,
    bound_manager,
    pulse_line,
    weight_pulse,
    fast_pulse,
    programming,
    add,
    compare,
    multiply,
    mac,
    divide,
    special,
    local_buffer,
    global_buffer,
    optimizer_memory,
    noc,
    link,
    dram,
    size
};

/// How often an item's unit costs were paid. Doubles, since a crossbar's load is not whole.
struct ItemUse {
    double events = 0.0;  ///< Each costs the unit energy.
    double rounds = 0.0;  ///< Each takes the unit time; parallel events share one.

    constexpr ItemUse& operator+=(const ItemUse& other) {
        events += other.events;
        rounds += other.rounds;
        return *this;
    }
    constexpr void add(std::int64_t more_events, std::int64_t more_rounds = 0) {
        *this += {static_cast<double>(more_events), static_cast<double>(more_rounds)};
    }
};

using ItemUses = PerEnum<CostItem, ItemUse>;

constexpr CostItem item_of(OpClass op_class) {
    return static_cast<CostItem>(static_cast<int>(CostItem::add) + static_cast<int>(op_class));
}

std::string_view name_of(CostItem item);

}  // namespace crosstile
