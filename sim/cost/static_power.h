#pragma once

#include <set>

#include "sim/cost/tile_layout.h"
#include "sim/trace/account.h"
#include "sim/trace/power_trace.h"

namespace crosstile {

/// A power domain, with the layers that have a claim on it.
struct HeldUnit {
    ResourceKind kind = ResourceKind::tile;
    std::int64_t index = 0;
    std::set<std::pair<LayerId, Phase>> users;
    std::map<LayerId, std::int64_t> bytes;  ///< That a memory holds for each.
};

struct StaticEnergy {
    PerComponent<Joules> by_component;
    std::vector<Joules> by_layer;
    Joules unowned;
    PerEnum<ResourceKind, Joules> of_held_units;
    PerEnum<ResourceKind, Joules> by_kind;  ///< With the units that nothing uses.
};

/// Turns the time that units spend in each power state into energy, and finds its owners.
/// docs/power.md states the rules.
class StaticPower {
public:
    /// `units` are in the order of the machine's domains; memories without one come last. All
    /// arguments must outlive it.
    StaticPower(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout,
                const std::vector<HeldUnit>& units);

    [[nodiscard]] PowerLevels levels() const;
    [[nodiscard]] StaticEnergy energy(const Account& account) const;

private:
    /// The share of one unit's static power that belongs to one component.
    struct Draw {
        std::string component;
        Watts leakage;
        Watts of_volatile_cells;  ///< Among it.
    };
    /// Units that draw alike: those of one kind, or one sort of tile.
    struct Family {
        ResourceKind kind;
        std::vector<Draw> draws;
        double configured = 0;
        double copies = 1;  ///< Of a tile, its arrays.
    };
    struct Shares {
        double used =
            0;  ///< Of a memory, what holds data. Any other unit is used whole or not at all.
        double awake = 0;  ///< Of a buffer that is on, the most that is out of retention.
    };
    struct Level {
        Watts in_use;
        Watts spare;  ///< Of a memory's room that holds nothing.
    };

    [[nodiscard]] std::size_t family_of(const HeldUnit& unit) const;
    /// How many times the unit has its family's draws.
    [[nodiscard]] double copies_in(const HeldUnit& unit) const;
    [[nodiscard]] Shares shares_of(const HeldUnit& unit) const;
    [[nodiscard]] Level level_of(ResourceKind kind, const Draw& draw, Shares shares,
                                 PowerState state) const;
    /// Calls visit(kind, draw, power) for the units that no domain stands for.
    template <typename Visit>
    void for_each_unused(Visit visit) const;

    const MachineDesign& design_;
    const PowerSpec& spec_;
    const FloorPlan& plan_;
    const std::vector<HeldUnit>& units_;
    TileCensus census_;
    std::vector<Family> families_;  ///< The census's sorts come first.
    PerEnum<ResourceKind, std::size_t> family_by_kind_;
};

}  // namespace crosstile
