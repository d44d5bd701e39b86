#pragma once

#include <cstdint>

#include "models/base/power.h"
#include "models/base/vocabulary.h"

// The machine as its modules see it: sizes and unit costs, with every law already applied.

namespace crosstile {

class MemoryModel;
class NetworkModel;

/// What one instance of a unit takes whether or not it works.
struct Footprint {
    SquareMetres area;
    Watts leakage;

    constexpr Footprint& operator+=(const Footprint& other) {
        area += other.area;
        leakage += other.leakage;
        return *this;
    }
    friend constexpr Footprint operator*(std::int64_t count, const Footprint& one) {
        return {count * one.area, count * one.leakage};
    }
};

/// What a circuit takes that must do the work of both.
constexpr Footprint larger_of(const Footprint& a, const Footprint& b) {
    return {a.area < b.area ? b.area : a.area, a.leakage < b.leakage ? b.leakage : a.leakage};
}

/// The cost of one kind of read (forward, backward or transfer), whose resolutions may differ.
struct ReadCosts {
    std::int64_t passes = 1;  ///< Passes over the array for one attempt: above 1 for bit streams.
    Seconds pass_time;        ///< Driving the inputs and integrating the currents, once.
    Joules cell_energy;       ///< One cell in one pass, at full input and full conductance.
    Joules dac_energy;        ///< One conversion.
    Seconds adc_time;         ///< One conversion.
    Joules adc_energy;        ///< One conversion.
};

/// A tile's own digital logic: noise, bound and update management, and shift-and-add.
struct ManagerSpec {
    std::int64_t lanes = 1;
    Seconds cycle;
    Joules op_energy;
};

struct PulseSpec {
    Seconds slot_time;    ///< One slot of a pulse train.
    Joules line_energy;   ///< One row's or column's generator in one slot.
    Joules pulse_energy;  ///< One coincidence at a device.
};

/// Writing a whole matrix into an array, with verification, one row at a time.
struct ProgrammingSpec {
    Seconds row_time;
    Joules cell_energy;
};

struct TileSpec {
    std::int64_t rows = 512;
    std::int64_t columns = 512;
    std::int64_t adc_count = 1;
    ReadCosts forward;
    ReadCosts backward;
    ReadCosts transfer;
    /// Charging one cell's length of a driven line. A line spans the whole array, used or not.
    Joules wire_energy;
    ManagerSpec manager;
    PulseSpec pulse;
    ProgrammingSpec programming;
    /// One array with its periphery, by the components crossbar, dac, adc, management and update.
    PerEnum<Component, Footprint> footprint;
    /// Whether the next pass may start while the ADCs convert the last one's samples.
    bool holds_samples = true;
    /// The vectors of one direction that an array reads in a turn, while the other has work too.
    /// With 0, it turns whenever the next request goes the other way.
    std::int64_t turn_vectors = 0;
    Watts cell_leakage;  ///< Of all volatile cells of an array; a part of the crossbar's footprint.
};

struct CoreSpec {
    std::int64_t lanes = 1;
    Seconds cycle;
    PerEnum<OpClass, std::int64_t> cycles;  ///< How long an operation keeps its lane.
    PerEnum<OpClass, Joules> energy;
    Footprint footprint;
};

/// A memory with one port: a buffer, an optimizer's memory or the DRAM.
struct MemorySpec {
    std::int64_t bytes = 0;
    BytesPerSecond bandwidth;
    Seconds latency;  ///< Added to each access; accesses overlap in it.
    Joules byte_energy;
    Footprint footprint;
    const MemoryModel* model = nullptr;  ///< Not owned; null for the built-in kind.
};

/// One direction of a mesh link, or of a link between chips.
struct LinkSpec {
    BytesPerSecond bandwidth;
    Seconds latency;                      ///< One hop.
    Joules byte_energy;                   ///< One hop.
    Footprint footprint;                  ///< One router; or one chip's link interfaces.
    const NetworkModel* model = nullptr;  ///< Not owned; null for the built-in kind.
};

struct DmaSpec {
    Seconds latency;  ///< Added to each transfer; transfers overlap in it.
    Footprint footprint;
};

struct MachineSpec {
    TileSpec tile;
    CoreSpec core;
    MemorySpec local_buffer;
    MemorySpec global_buffer;
    /// `bytes` and `footprint` are for one tile, and zero if the optimizer keeps no matrix.
    MemorySpec optimizer_memory;
    MemorySpec dram;
    DmaSpec dma;
    LinkSpec noc;
    LinkSpec link;
    std::int64_t tiles_per_cluster = 4;  ///< Weight arrays; a fast array sits beside each.
    std::int64_t word_bits = 16;         ///< Activations, gradients and digital parameters.
    std::int64_t weight_bits = 8;  ///< A tile's weight as the DRAM stores it, before encoding.
    std::int64_t state_bits = 16;  ///< An element of an optimizer's digital matrix.
    PowerSpec power;
};

}  // namespace crosstile
