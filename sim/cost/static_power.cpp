#include "sim/cost/static_power.h"

#include <cmath>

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

StaticPower::StaticPower(const MachineCosts& costs, const FloorPlan& plan, const TileLayout& layout,
                         const std::vector<HeldUnit>& units)
    : design_(costs.design()),
      spec_(design_.spec.power),
      plan_(plan),
      units_(units),
      census_(costs, plan, layout) {
    using enum ResourceKind;
    const MachineDesign& design = design_;
    for (const TileCensus::Sort& sort : census_.sorts()) {
        Family& family = families_.emplace_back(
            Family{.kind = tile,
                   .configured = static_cast<double>(sort.arrays),
                   .copies = static_cast<double>(costs.arrays_per_tile(sort.type))});
        PerComponent<Watts> cells = costs.design_of({sort.type}).tile.of_volatile_cells;
        sort.footprint.for_each([&](std::string_view name, const Footprint& footprint) {
            if (footprint.leakage > Watts()) {
                family.draws.push_back({std::string(name), footprint.leakage, cells[name]});
            }
        });
    }
    const auto add = [&](ResourceKind kind, Component component, const Footprint& one,
                         std::int64_t per_chip) {
        family_by_kind_[kind] = families_.size();
        families_.push_back({kind,
                             {{std::string(name_of(component)), one.leakage}},
                             static_cast<double>(plan.chips * per_chip)});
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

std::size_t StaticPower::family_of(const HeldUnit& unit) const {
    return unit.kind == ResourceKind::tile ? census_.sort_of(unit.index)
                                           : family_by_kind_[unit.kind];
}

double StaticPower::copies_in(const HeldUnit& unit) const {
    switch (unit.kind) {
        case ResourceKind::optimizer_memory: {
            const std::int64_t before =
                unit.index % plan_.clusters_per_chip() * plan_.tiles_per_cluster;
            return static_cast<double>(
                std::min(plan_.tiles_per_cluster, plan_.tiles_per_chip - before));
        }
        case ResourceKind::chip_link:
            return static_cast<double>(plan_.chips);
        default:
            return families_[family_of(unit)].copies;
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
    std::vector<double> in_use(families_.size(), 0.0);
    for (const HeldUnit& unit : units_) {
        in_use[family_of(unit)] += copies_in(unit);
    }
    for (std::size_t index = 0; index < families_.size(); ++index) {
        const Family& family = families_[index];
        for (const Draw& draw : family.draws) {
            const Level level = level_of(family.kind, draw, {}, spec_.at_rest());
            visit(family.kind, draw,
                  (family.configured - in_use[index]) * (level.in_use + level.spare));
        }
    }
}

PowerLevels StaticPower::levels() const {
    PowerLevels levels;
    for (const HeldUnit& unit : units_) {
        PowerLevels::Domain& domain = levels.domains.emplace_back();
        const Shares shares = shares_of(unit);
        for (const Draw& draw : families_[family_of(unit)].draws) {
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
    std::vector<std::vector<Joules>> by_draw(families_.size());
    for (std::size_t number = 0; number < units_.size(); ++number) {
        const HeldUnit& unit = units_[number];
        const Account::Domain spent =
            number < account.domains.size() ? account.domains[number] : Account::Domain();
        PerEnum<PowerState, Seconds> times{{spent.on + account.ungated, spent.idle}};
        times[spec_.at_rest()] += std::max(account.elapsed - times.sum(), Seconds());
        const Shares shares = shares_of(unit);
        const std::size_t family = family_of(unit);
        const std::vector<Draw>& draws = families_[family].draws;
        by_draw[family].resize(draws.size());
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
            by_draw[family][index] += in_use + spare;
        }
        share_out(owned,
                  account.layers.empty() ? std::map<LayerId, double>() : claims_on(unit, account),
                  result);
    }
    for (std::size_t family = 0; family < families_.size(); ++family) {
        for (std::size_t index = 0; index < by_draw[family].size(); ++index) {
            result.by_component[families_[family].draws[index].component] += by_draw[family][index];
            result.of_held_units[families_[family].kind] += by_draw[family][index];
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
