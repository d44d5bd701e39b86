#pragma once

#include <memory>

#include "models/compat/array.h"
#include "models/kinds/tile_model.h"
#include "models/transport/unit.h"

namespace crosstile {

/// A tile of any kind. It gets each job's activity from the job's source, and counts the work; the
/// kind gives the time and the meters.
class Tile : public Unit {
public:
    Tile(const sc_core::sc_module_name& name, const TileSpec& spec,
         const AnalogParameters& parameters, Probe& probe);
    /// As one of a machine's units, which share its design.
    Tile(const sc_core::sc_module_name& name, std::shared_ptr<const MachineDesign> design,
         Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;
    [[nodiscard]] static bool accepts(const TileJob& job, const TileSpec& spec);
    [[nodiscard]] std::shared_ptr<const MachineDesign> design_for(const Precision& precision) const;
    void fetch_activity(const TileJob& job);
    void count_work(const TileJob& job, const AnalogParameters& parameters, Usage& usage) const;

    std::shared_ptr<const MachineDesign> design_;
    ResourceId resource_;
    std::unique_ptr<TileState> state_;
    const TileModel* kind_;  ///< That made the state. On a mixed chip, the jobs bring the design.
    std::vector<ReadActivity> reads_;
    Ticks idle_at_ = 0;
};

}  // namespace crosstile
