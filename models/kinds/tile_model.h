#pragma once

#include <functional>

#include "models/base/kinds.h"
#include "models/base/meters.h"
#include "models/base/timebase.h"
#include "models/kinds/tile_job.h"

namespace crosstile {

/// What one tile remembers between jobs. A kind that needs more than one queue derives from it.
struct TileState {
    virtual ~TileState() = default;

    Server server;
};

/// A job whose values have been computed, or whose activity has been assumed.
struct TileRequest {
    const TileJob& job;
    Ticks arrival;
    /// Of a forward or backward job: an entry for each vector, or two if the fast array is read as
    /// well. An update's activity is in the job.
    const std::vector<ReadActivity>& reads;
};

/// When a tile began a job, and when it ended.
struct TileSpan {
    Ticks start;
    Ticks end;
};

/// All tiles of a type share one design, or one for each precision that a layer sets.
struct TileDesign {
    /// Books the job's meters. Mat-vecs, MACs, updates and transfers are counted for it.
    std::function<TileSpan(const TileRequest& request, TileState& state, Usage& usage)> serve;
    /// From one forward read of such a block to the next. The mapper ranks layers by it.
    std::function<Seconds(const BlockShape& shape)> read_interval;
    PerComponent<Footprint> footprint;  ///< Of one array.
    std::function<std::unique_ptr<TileState>()> make_state = [] {
        return std::make_unique<TileState>();
    };
    /// The part of the footprint's leakage that keeps the weights, and so is never gated.
    PerComponent<Watts> of_volatile_cells;
    /// Vectors that its own registers hold on their way through, which need no room in a buffer.
    std::int64_t vectors_inside = 0;
};

struct TileSetup {
    const TileSpec& spec;
    const AnalogParameters& analog;
    Meters& meters;
};

/// Chosen by `tile.kind`. The names of its keys are whole ones, such as "systolic.frequency".
class TileModel : public Kind {
public:
    [[nodiscard]] virtual TileDesign design(const TileSetup& setup) const = 0;
    /// Sets what its tiles compute, after the config's keys: exact reads, for example.
    virtual void set_numerics(AnalogParameters& /*analog*/) const {}
    /// If false, training is refused, and serve() gets no update and no write-back.
    [[nodiscard]] virtual bool trains() const { return true; }
};

const TileModel& tile_of(const AnalogParameters& analog);

}  // namespace crosstile
