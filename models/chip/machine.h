#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "models/chip/floor_plan.h"
#include "models/chip/place.h"
#include "models/chip/sequencer.h"
#include "models/chip/unit_stock.h"
#include "models/fabric/router.h"

namespace crosstile {

/// Chips of clusters on a mesh. It builds a unit when a path first names it, so ask for every path
/// before elaboration ends. It owns nothing global: several can share one simulation.
class Machine : public sc_core::sc_module {
public:
    Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
            AnalogParameters parameters, const FloorPlan& plan, Probe& probe);
    /// For networks that come after elaboration: it builds the units of `largest` ahead, up to
    /// `most_tiles` tiles and their share of the rest. Call refit() before asking for a path.
    Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
            AnalogParameters parameters, const FloorPlan& largest, std::int64_t most_tiles);
    ~Machine() override;

    /// Forgets every path of a machine that was built ahead, and lays it out anew. `spec` may
    /// leave out the optimizer's hardware, but the units keep the costs they were built with.
    void refit(const MachineSpec& spec, AnalogParameters parameters, const FloorPlan& plan,
               Probe& probe);

    const Path& to_tile(std::int64_t tile);
    const Path& to_core(std::int64_t cluster);
    /// Reads `from`, goes along X and then Y, and writes `to`. Empty within a cluster's registers.
    const Path& between(const Place& from, const Place& to);

    Sequencer& sequencer() { return sequencer_; }
    [[nodiscard]] const MachineSpec& spec() const { return spec_; }
    [[nodiscard]] const AnalogParameters& parameters() const { return parameters_; }

private:
    struct Site {
        std::int64_t chip;
        Point node;
    };

    template <typename Module, typename... Arguments>
    Module& build(const std::string& name, Arguments&&... arguments);
    Unit& build_unit(ResourceKind kind, const std::string& name);
    UnitPort* build_port(ResourceKind kind, const std::string& name);
    UnitPort* port_to(ResourceKind kind, const std::string& name);
    UnitPort* memory(const Place& place);
    [[nodiscard]] std::string cluster_name(std::int64_t cluster) const;
    [[nodiscard]] Site site_of(const Place& place) const;
    void add_hops(const std::string& prefix, ResourceKind kind, Point from, Point to, Path& path);

    MachineSpec spec_;
    AnalogParameters parameters_;
    FloorPlan plan_;
    Grid mesh_;
    Grid board_;
    std::unique_ptr<UnitStock> stock_;
    Probe& probe_;
    Sequencer sequencer_;
    std::vector<std::unique_ptr<Unit>> units_;
    struct OwnPort {
        std::unique_ptr<UnitPort> port;
        std::size_t units_before;  ///< That were built before those behind it.
    };
    std::vector<OwnPort> ports_;
    std::vector<std::unique_ptr<sc_core::sc_module>> spacers_;  ///< See the destructor.
    std::map<std::string, UnitPort*> port_by_name_;
    std::map<UnitPort*, Path> single_stops_;
    std::map<std::tuple<Place::Kind, std::int64_t, Place::Kind, std::int64_t>, Path> routes_;
};

}  // namespace crosstile
