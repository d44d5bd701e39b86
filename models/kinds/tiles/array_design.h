#pragma once

#include <unordered_map>

#include "models/analog/periphery.h"
#include "models/base/timebase.h"

namespace crosstile {

/// What one vector takes at one circuit.
struct Effort {
    Effort() = default;
    Effort(const Circuit& circuit, std::int64_t lines);

    std::optional<Ticks> time;  ///< None if there is no such circuit.
    Usage usage;
};

/// One kind of read at one size.
struct ReadEfforts {
    Effort scale_inputs;
    Effort rescale_for_retry;
    Effort pass;  ///< The DACs and the array.
    Effort convert;
    Effort check;
    Effort shift_and_add;
    Effort scale_outputs;
    std::int64_t outputs = 0;
    Seconds interval;  ///< From one vector to the next, without retries.
};

/// One kind of read of an analog array: forward, backward or a transfer's.
class ReadDesign {
public:
    /// A driven line spans `line_length` cells, used or not.
    ReadDesign(const CircuitSetup& setup, std::int64_t line_length);

    /// Worked out at the first call for a size.
    [[nodiscard]] const ReadEfforts& efforts(std::int64_t inputs, std::int64_t outputs) const;
    void add_footprints(PerEnum<Component, Footprint>& largest) const;

    std::int64_t passes;
    Meter cells;
    Meter checks;  ///< For cycles that a BoundChecker has measured.

private:
    std::int64_t line_length_;
    Meter wire_;
    Circuit scale_inputs_;
    Circuit dacs_;
    Circuit adcs_;
    Circuit check_;
    Circuit rescale_for_retry_;
    Circuit shift_and_add_;
    Circuit scale_outputs_;
    mutable std::unordered_map<std::int64_t, ReadEfforts> by_size_;
};

/// The updates and the programming of an analog array.
class WriteDesign {
public:
    explicit WriteDesign(const CircuitSetup& setup);

    /// What comes ahead of a rank-one update's pulses.
    struct Efforts {
        Effort optimizer;
        Effort management;
    };
    [[nodiscard]] const Efforts& efforts(std::int64_t lines) const;
    [[nodiscard]] const Footprint& optimizer_footprint() const { return optimizer_.footprint; }

    Meter line_slots;
    Meter weight_pulses;
    Meter fast_pulses;
    Meter programming;

private:
    Circuit optimizer_;
    Circuit management_;
    mutable std::unordered_map<std::int64_t, Efforts> by_size_;
};

}  // namespace crosstile
