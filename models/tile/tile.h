#pragma once

#include <memory>

#include "models/tile/array.h"
#include "models/transport/unit.h"

namespace crosstile {

enum class TileOperation : std::uint8_t {
    forward,
    backward,
    /// Rank-one updates and the transfers that fall due. An optimizer that filters its transfers
    /// on a core leaves their writes for `write_back`.
    update,
    write_back,
    program,
    /// Drift compensation's one-hot reads, which the job's activity lists as transfer reads.
    compensate
};

/// What reads compute and cost, for a layer that sets its converters apart from the machine's.
struct Precision {
    AnalogParameters parameters;
    TileSpec spec;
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

/// The array of weights and, for the Tiki-Taka family, the fast array beside it.
class Tile : public Unit {
public:
    /// `spec` and `parameters` must outlive the tile.
    Tile(const sc_core::sc_module_name& name, const TileSpec& spec,
         const AnalogParameters& parameters, Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;
    [[nodiscard]] const AnalogParameters& parameters_of(const TileJob& job) const {
        return job.precision == nullptr ? parameters_ : job.precision->parameters;
    }
    [[nodiscard]] const TileSpec& spec_of(const TileJob& job) const {
        return job.precision == nullptr ? spec_ : job.precision->spec;
    }
    Ticks read(const TileJob& job, Ticks arrival, TileUsage& usage);
    Ticks update(const TileJob& job, Ticks arrival, TileUsage& usage);
    Ticks transfer(const TileJob& job, std::size_t index, Ticks arrival, TileUsage& usage);
    Ticks write(const TileJob& job, std::size_t index, Ticks arrival, TileUsage& usage);
    Ticks write_back(const TileJob& job, Ticks arrival, TileUsage& usage);
    void report(const Tag& tag, const Service& service, const TileUsage& usage);

    const TileSpec& spec_;
    const AnalogParameters& parameters_;
    ResourceId resource_;
    Array weights_;
    std::unique_ptr<Array> fast_;
    std::vector<ReadActivity> reads_;
    Ticks idle_at_ = 0;
};

}  // namespace crosstile
