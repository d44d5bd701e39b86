#pragma once

#include <systemc>

#include "models/analog/activity.h"
#include "models/analog/parameters.h"
#include "models/base/cost_item.h"
#include "models/base/machine_spec.h"
#include "models/base/timebase.h"

// The stages of one array. Each takes one vector at a time, so they overlap across vectors.

namespace crosstile {

/// What the stages did for one job.
struct TileUsage {
    Counts counts;
    PerEnum<Component, Joules> energy;
    Ticks start = last_tick;
    ItemUses items;
};

/// A row of small digital lanes beside the array.
class Manager : public sc_core::sc_module {
protected:
    Manager(const sc_core::sc_module_name& name, const ManagerSpec& spec, CostItem item);
    /// `measured_cycles`, unless 0, replace those that the lanes would take.
    Ticks work(Ticks arrival, Count what, std::int64_t ops, TileUsage& usage,
               std::int64_t measured_cycles = 0);

private:
    ManagerSpec spec_;
    CostItem item_;
    Timebase timebase_;
    Server lanes_;
};

/// Ahead of the DACs and pulse generators: finds a vector's scale and applies it.
class NoiseManager : public Manager {
public:
    NoiseManager(const sc_core::sc_module_name& name, const ManagerSpec& spec)
        : Manager(name, spec, CostItem::noise_manager) {}

    Ticks scale_inputs(Ticks arrival, NoiseManagement kind, std::int64_t inputs, TileUsage& usage);
    Ticks scale_update(Ticks arrival, std::int64_t lines, TileUsage& usage);
};

/// Behind the ADCs: looks for saturation, adds up streamed bits and restores the scale.
class BoundManager : public Manager {
public:
    BoundManager(const sc_core::sc_module_name& name, const ManagerSpec& spec)
        : Manager(name, spec, CostItem::bound_manager) {}

    /// `measured_cycles` are a BoundChecker's, or 0 without one.
    Ticks check(Ticks arrival, std::int64_t outputs, TileUsage& usage,
                std::int64_t measured_cycles = 0);
    Ticks rescale_for_retry(Ticks arrival, std::int64_t inputs, TileUsage& usage);
    Ticks shift_and_add(Ticks arrival, std::int64_t outputs, TileUsage& usage);
    Ticks scale_outputs(Ticks arrival, std::int64_t outputs, TileUsage& usage);
};

/// One converter for each driven line. They work within the crossbar's pass.
class DacBank : public sc_core::sc_module {
public:
    explicit DacBank(const sc_core::sc_module_name& name) : sc_module(name) {}

    static void drive(const ReadCosts& costs, std::int64_t inputs, TileUsage& usage);
};

class Crossbar : public sc_core::sc_module {
public:
    Crossbar(const sc_core::sc_module_name& name, const TileSpec& spec);

    /// One pass. The array holds its result until the ADCs take it, at `adcs_free`.
    Ticks integrate(Ticks arrival, const ReadCosts& costs, std::int64_t inputs, bool transposed,
                    Ticks adcs_free, TileUsage& usage);
    /// Without a sample-and-hold, the lines stay as they are until the conversion ends.
    void hold_for_conversion(Ticks converted);

private:
    std::int64_t rows_;
    std::int64_t columns_;
    Joules wire_energy_;
    bool holds_samples_;
    Timebase timebase_;
    Server array_;
};

/// Outputs share the converters: time goes by whole rounds, energy by outputs read.
class AdcBank : public sc_core::sc_module {
public:
    AdcBank(const sc_core::sc_module_name& name, std::int64_t count);

    Ticks convert(Ticks arrival, const ReadCosts& costs, std::int64_t outputs, TileUsage& usage);
    [[nodiscard]] Ticks free_at() const { return converters_.free_at(); }

private:
    std::int64_t count_;
    Timebase timebase_;
    Server converters_;
};

class PulseGenerators : public sc_core::sc_module {
public:
    /// `pulses` is the item under which its array's pulses are booked.
    PulseGenerators(const sc_core::sc_module_name& name, const TileSpec& spec,
                    CostItem pulses = CostItem::weight_pulse);

    Ticks fire(Ticks arrival, const PulseActivity& train, std::int64_t lines, TileUsage& usage);
    Ticks program(Ticks arrival, const BlockShape& shape, TileUsage& usage);

private:
    PulseSpec spec_;
    ProgrammingSpec programming_;
    CostItem pulses_;
    Timebase timebase_;
    Server generators_;
};

}  // namespace crosstile
