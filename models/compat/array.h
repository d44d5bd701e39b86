#pragma once

#include "models/compat/tile_parts.h"

namespace crosstile {

/// One kind of read, with the lines that it uses.
struct ReadSetup {
    const ReadParameters& parameters;
    const ReadCosts& costs;
    std::int64_t inputs;
    std::int64_t outputs;
    bool transposed;
};

/// A crossbar with its periphery. It reads forward, reads transposed or updates, and empties its
/// stages before it changes from one to another. Each call takes one vector and returns its end.
class Array : public sc_core::sc_module {
public:
    Array(const sc_core::sc_module_name& name, const TileSpec& spec,
          CostItem pulses = CostItem::weight_pulse);

    Ticks read(Ticks arrival, const ReadSetup& setup, const ReadActivity& activity,
               TileUsage& usage);
    Ticks update(Ticks arrival, const PulseActivity& train, std::int64_t lines, bool managed,
                 TileUsage& usage);
    Ticks program(Ticks arrival, const BlockShape& shape, TileUsage& usage);
    /// Adds another array's result to this one's.
    Ticks merge(Ticks arrival, std::int64_t outputs, TileUsage& usage);

private:
    enum class Use { forward, transposed, update };

    Ticks switch_to(Use use, Ticks arrival);
    Ticks attempt(Ticks arrival, const ReadSetup& setup, std::int64_t check_cycles,
                  TileUsage& usage);
    Ticks finish(Ticks time);

    NoiseManager noise_manager_;
    DacBank dacs_;
    Crossbar crossbar_;
    AdcBank adcs_;
    BoundManager bound_manager_;
    PulseGenerators pulse_generators_;
    Use use_ = Use::forward;
    Ticks in_use_since_ = 0;
    Ticks empty_at_ = 0;
};

}  // namespace crosstile
