#include "sim/cost/static_power.h"

#include <cmath>

#include "models/analog/optimizer_traits.h"

namespace crosstile {
namespace {

bool is_memory(ResourceKind kind) {
    return kind == ResourceKind::local_buffer || kind == ResourceKind::global_buffer ||
           kind == ResourceKind::optimizer_memory || kind == ResourceKind::dram;
}

/// By bytes for a memory, and else by the time that each layer's phases were under way.
std::map<LayerId, double> claims_on(const HeldUnit& unit, const Account& account) {
    std::map<LayerId, double> claims(unit.bytes.begin(), unit.bytes.end());
    for (auto user = unit.users.begin(); unit.bytes.empty() && user != unit.users.end(); ++user) {
        claims[user->first] += account.layers[user->first][user->second].latency.value();
    }
    return claims;
}

void share_out(Joules energy, const std::map<LayerId, double>& claims, StaticEnergy& shares) {
    double all = 0;
    for (const auto& claim : claims) {
        all += claim.second;
    }
    if (all == 0) {
        shares.unowned += energy;
        return;
    }
    for (const auto& [layer, claim] : claims) {
        shares.by_layer[layer] += claim / all * energy;
    }
}

}  // namespace

StaticPower::StaticPower(const MachineDesign& design, const FloorPlan& plan,
                         const std::vector<HeldUnit>& units)
    : design_(design), spec_(design.spec.power), plan_(plan), units_(units) {
    using enum ResourceKind;
    PerComponent<Watts> cells = design.tile.of_volatile_cells;
    design.tile.footprint.for_each([&](std::string_view name, const Footprint& footprint) {
        if (footprint.leakage > Watts()) {
            draws_[tile].push_back({std::string(name), footprint.leakage, cells[name]});
        }
    });
    configured_[tile] = static_cast<double>(plan.chips * plan.arrays_per_chip);
    const auto add = [&](ResourceKind kind, Component component, const Footprint& one,
                         std::int64_t per_chip) {
        draws_[kind].push_back({std::string(name_of(component)), one.leakage});
        configured_[kind] = static_cast<double>(plan.chips * per_chip);
    };
    const Grid mesh(plan.clusters_per_chip());
    add(core, Component::digital, design.spec.core.footprint, plan.clusters_per_chip());
    add(local_buffer, Component::buffer, design.local_buffer.footprint, plan.clusters_per_chip());
    add(global_buffer, Component::buffer, design.global_buffer.footprint, 1);
    add(optimizer_memory, Component::optimizer_memory, design.optimizer_memory.footprint,
        plan.tiles_per_chip);
    add(mesh_link, Component::noc, design.noc.footprint, mesh.width() * mesh.height());
    add(chip_link, Component::link, design.link.footprint, 1);
    add(dma, Component::noc, design.spec.dma.footprint, 1);
    add(dram, Component::dram, design.dram.footprint, 1);
}

double StaticPower::copies_in(const HeldUnit& unit) const {
    switch (unit.kind) {
        case ResourceKind::tile:
            return traits_of(design_.parameters.optimizer).has_fast_array ? 2 : 1;
        case ResourceKind::optimizer_memory: {
            const std::int64_t before =
                unit.index % plan_.clusters_per_chip() * plan_.tiles_per_cluster;
            return static_cast<double>(
                std::min(plan_.tiles_per_cluster, plan_.tiles_per_chip - before));
        }
        case ResourceKind::chip_link:
            return static_cast<double>(plan_.chips);
        default:
            return 1;
    }
}

StaticPower::Shares StaticPower::shares_of(const HeldUnit& unit) const {
    const MachineSpec& spec = design_.spec;
    double bytes = 0;
    for (const auto& held : unit.bytes) {
        bytes += static_cast<double>(held.second);
    }
    if (bytes == 0) {
        return {.used = is_memory(unit.kind) ? 0.0 : 1.0};
    }
    if (unit.kind == ResourceKind::dram) {
        constexpr double stack_bytes = 8.0 * (1U << 30U);  // HBM2's; each is on or off as a whole
        const double stacks = std::ceil(static_cast<double>(spec.dram.bytes) / stack_bytes);
        return {std::min(std::ceil(bytes / stack_bytes) / stacks, 1.0), 1};
    }
    const MemorySpec& memory = unit.kind == ResourceKind::local_buffer    ? spec.local_buffer
                               : unit.kind == ResourceKind::global_buffer ? spec.global_buffer
                                                                          : spec.optimizer_memory;
    const double capacity = copies_in(unit) * static_cast<double>(memory.bytes);
    return {std::min(bytes / capacity, 1.0), spec_.awake_bytes / capacity};
}

StaticPower::Level StaticPower::level_of(ResourceKind kind, const Draw& draw, Shares shares,
                                         PowerState state) const {
    if (is_memory(kind)) {
        const double awake = spec_.gating != Gating::power ? shares.used
                             : state == PowerState::asleep ? 0
                                                           : std::min(shares.used, shares.awake);
        return {(awake + (shares.used - awake) * spec_.retention_share) * draw.leakage,
                (1 - shares.used) * (spec_.gating == Gating::power ? spec_.off_share : 1) *
                    draw.leakage};
    }
    const double factor = state == PowerState::on     ? 1 + spec_.clock_ratio
                          : state == PowerState::idle ? 1
                                                      : spec_.off_share;
    // Cells that hold no weights may be switched off.
    const bool keeps_cells = shares.used > 0 || state != PowerState::asleep;
    return {(keeps_cells ? 1 : spec_.off_share) * draw.of_volatile_cells +
            factor * (draw.leakage - draw.of_volatile_cells)};
}

template <typename Visit>
void StaticPower::for_each_unused(Visit visit) const {
    PerEnum<ResourceKind, double> unused = configured_;
    for (const HeldUnit& unit : units_) {
        unused[unit.kind] -= copies_in(unit);
    }
    for (const ResourceKind kind : every<ResourceKind>()) {
        for (const Draw& draw : draws_[kind]) {
            const Level level = level_of(kind, draw, {}, spec_.at_rest());
            visit(kind, draw, unused[kind] * (level.in_use + level.spare));
        }
    }
}

PowerLevels StaticPower::levels() const {
    PowerLevels levels;
    for (const HeldUnit& unit : units_) {
        PowerLevels::Domain& domain = levels.domains.emplace_back();
        const Shares shares = shares_of(unit);
        for (const Draw& draw : draws_[unit.kind]) {
            for (const PowerState state : every<PowerState>()) {
                const Level level = level_of(unit.kind, draw, shares, state);
                domain.power[state] += copies_in(unit) * (level.in_use + level.spare);
            }
        }
        domain.wake_energy = (domain.power[PowerState::idle] - domain.power[PowerState::asleep]) *
                             spec_.break_even_time;
        levels.at_rest += domain.power[spec_.at_rest()];
    }
    for_each_unused(
        [&](ResourceKind /*kind*/, const Draw& /*draw*/, Watts power) { levels.at_rest += power; });
    return levels;
}

StaticEnergy StaticPower::energy(const Account& account) const {
    StaticEnergy result{.by_layer = std::vector<Joules>(account.layers.size())};
    PerEnum<ResourceKind, std::vector<Joules>> by_draw;
    for (std::size_t number = 0; number < units_.size(); ++number) {
        const HeldUnit& unit = units_[number];
        const Account::Domain spent =
            number < account.domains.size() ? account.domains[number] : Account::Domain();
        PerEnum<PowerState, Seconds> times{{spent.on + account.ungated, spent.idle}};
        times[spec_.at_rest()] += std::max(account.elapsed - times.sum(), Seconds());
        const Shares shares = shares_of(unit);
        const std::vector<Draw>& draws = draws_[unit.kind];
        by_draw[unit.kind].resize(draws.size());
        Joules owned;
        for (std::size_t index = 0; index < draws.size(); ++index) {
            const auto in = [&](PowerState state) {
                return level_of(unit.kind, draws[index], shares, state);
            };
            Joules in_use =
                spent.wakes * ((in(PowerState::idle).in_use - in(PowerState::asleep).in_use) *
                               spec_.break_even_time);
            for (const PowerState state : every<PowerState>()) {
                in_use += in(state).in_use * times[state];
            }
            in_use = copies_in(unit) * in_use;
            const Joules spare = copies_in(unit) * (in(PowerState::on).spare * account.elapsed);
            owned += in_use;
            result.unowned += spare;
            by_draw[unit.kind][index] += in_use + spare;
        }
        share_out(owned,
                  account.layers.empty() ? std::map<LayerId, double>() : claims_on(unit, account),
                  result);
    }
    for (const ResourceKind kind : every<ResourceKind>()) {
        for (std::size_t index = 0; index < by_draw[kind].size(); ++index) {
            result.by_component[draws_[kind][index].component] += by_draw[kind][index];
            result.of_held_units[kind] += by_draw[kind][index];
        }
    }
    result.by_kind = result.of_held_units;
    for_each_unused([&](ResourceKind kind, const Draw& draw, Watts power) {
        result.by_kind[kind] += power * account.elapsed;
        result.by_component[draw.component] += power * account.elapsed;
        result.unowned += power * account.elapsed;
    });
    return result;
}

}  // namespace crosstile
