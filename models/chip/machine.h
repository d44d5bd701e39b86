#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "models/base/floor_plan.h"
#include "models/base/place.h"
#include "models/chip/sequencer.h"
#include "models/chip/unit_stock.h"
#include "models/fabric/router.h"

namespace crosstile {

class BridgeBase;
class BridgedMemory;

/// Chips of clusters on a network. It builds a unit when a path first names it, so ask for every
/// path before elaboration ends. It owns nothing global: several can share one simulation.
class Machine : public sc_core::sc_module {
public:
    Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
            AnalogParameters parameters, const FloorPlan& plan, Probe& probe);
    /// For networks that come after elaboration: it builds the units of `largest` ahead, up to
    /// `most_tiles` tiles and their share of the rest. Call refit() before asking for a path.
    Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
            AnalogParameters parameters, const FloorPlan& largest, std::int64_t most_tiles);
    /// With a design that the caller has made already.
    Machine(const sc_core::sc_module_name& name, const MachineDesign& design, const FloorPlan& plan,
            Probe& probe);
    ~Machine() override;

    /// Lets the bridge's target stand in for the memory at its place. Call it during elaboration,
    /// before asking for a path. Throws std::invalid_argument if the place has a bridge already.
    void attach(BridgeBase& bridge);
    [[nodiscard]] std::vector<const BridgeBase*> bridges() const;

    /// Forgets every path of a machine that was built ahead, and lays it out anew. `spec` may
    /// leave out the optimizer's hardware, but the units keep the costs they were built with.
    void refit(const MachineSpec& spec, AnalogParameters parameters, const FloorPlan& plan,
               Probe& probe);
    /// `design` must have been made from this machine's meters.
    void refit(const MachineDesign& design, const FloorPlan& plan, Probe& probe);

    const Path& to_tile(std::int64_t tile);
    const Path& to_core(std::int64_t cluster);
    /// Reads `from`, takes the network's route, and writes `to`. Empty within a cluster's
    /// registers.
    const Path& between(const Place& from, const Place& to);

    Sequencer& sequencer() { return sequencer_; }
    /// Its domains are those of the paths' stops. A unit that nobody holds still serves requests.
    PowerController& power() { return power_; }
    [[nodiscard]] const MachineDesign& design() const { return *design_; }
    [[nodiscard]] const MachineSpec& spec() const;
    [[nodiscard]] const AnalogParameters& parameters() const;

private:
    struct Site {
        std::int64_t chip;
        Point node;
    };

    struct Bridged {
        const BridgeBase* bridge;
        BridgedMemory* memory;
        UnitPort* port;
    };

    /// What `make` builds becomes a child of the machine.
    template <typename Make>
    auto as_child(Make make);
    template <typename Module, typename... Arguments>
    Module& build(const std::string& name, Arguments&&... arguments);
    Unit& build_unit(ResourceKind kind, const std::string& name);
    UnitPort* build_port(Unit& unit);
    UnitPort* port_to(ResourceKind kind, const std::string& name);
    UnitPort* memory(const Place& place);
    [[nodiscard]] std::string memory_name(const Place& place) const;
    [[nodiscard]] std::string cluster_name(std::int64_t cluster) const;
    [[nodiscard]] Site site_of(const Place& place) const;
    /// On the network of that chip, or with none, on the board's.
    void add_hops(std::optional<std::int64_t> chip, Point from, Point to, Path& path);

    std::shared_ptr<MachineDesign>
        design_;  ///< The units share it, and refit() changes it in place.
    FloorPlan plan_;
    Grid mesh_;
    Grid board_;
    std::unique_ptr<UnitStock> stock_;
    Probe& probe_;             ///< Of the units.
    Probe* reader_ = &probe_;  ///< The one that the stock passes their bookings on to.
    Sequencer sequencer_;
    PowerController power_;
    std::vector<std::unique_ptr<Unit>> units_;
    std::vector<std::unique_ptr<UnitPort>> ports_;
    std::map<Place, Bridged> bridged_;
    std::map<std::string, UnitPort*> port_by_name_;
    std::map<UnitPort*, Path> single_stops_;
    std::map<std::pair<Place, Place>, Path> routes_;
};

}  // namespace crosstile
