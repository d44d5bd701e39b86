#pragma once

#include <memory>

#include "models/analog/activity.h"
#include "models/analog/parameters.h"
#include "models/base/machine_spec.h"

namespace crosstile {

struct MachineDesign;

enum class TileOperation : std::uint8_t {
    forward,
    backward,
    /// Rank-one updates and the transfers that fall due. An optimizer that filters its transfers
    /// on a core leaves their writes for `write_back`.
    update,
    write_back,
    program,
    /// Drift compensation's one-hot reads, which the job's activity lists as transfer reads.
    compensate,
    /// A digital tile hands out the gradients that its updates have summed.
    unload
};

/// What reads compute and cost, for a layer on another type of tile or with its own converters.
struct Precision {
    AnalogParameters parameters;
    TileSpec spec;
    std::shared_ptr<const MachineDesign> design;  ///< If null, the tile makes one for each job.
};

/// A burst for a tile. The job names the block of weights, so a tile holds none of its own.
struct TileJob {
    TileOperation operation = TileOperation::forward;
    BlockShape shape;
    ActivitySource* source = nullptr;
    const Precision* precision = nullptr;
    bool counts_macs = true;  ///< False for all but the first slice of a weight.
    BurstPosition burst;
    Vectors<const float> inputs;
    Vectors<const float> gradients;  ///< For `update`.
    Vectors<float> outputs;
    double learning_rate = 0.0;
    UpdateActivity* activity = nullptr;  ///< `update` fills it, and `write_back` reads it.
    std::int64_t repeats = 1;  ///< It is charged the counts and energy of so many such jobs.
};

}  // namespace crosstile
