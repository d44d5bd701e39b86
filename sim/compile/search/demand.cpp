#include "sim/compile/search/demand.h"

#include "models/analog/assumed_activity.h"
#include "sim/compile/cores.h"

namespace crosstile {

const TilePrices::Price& TilePrices::of(const Target& target, std::size_t matrix,
                                        const Action& action) {
    const MappedMatrix& mapped = target.mapping.matrices[matrix];
    const BlockShape& shape = mapped.blocks[action.block].shape;
    const auto [entry, is_new] = known_.try_emplace(
        {matrix, mapped.grade, action.operation, shape.rows, shape.columns, shape.groups});
    if (!is_new) {
        return entry->second;
    }
    const MachineDesign& design = target.costs.design_of(mapped.grade);
    AssumedActivity source(shape, design.parameters, rates_[matrix]);
    source.set_vectors_per_step(INT32_MAX);
    const auto state = design.tile.make_state();
    Usage usage;
    const auto serve = [&](std::int64_t count, Ticks arrival) {
        std::vector<ReadActivity> reads;
        UpdateActivity updates;
        const TileJob job{.operation = action.operation,
                          .shape = shape,
                          .source = &source,
                          .burst = {.count = count},
                          .activity = &updates};
        if (action.operation == TileOperation::update) {
            source.update(job.burst, {}, {}, 0, updates);
        } else if (action.operation <= TileOperation::backward) {
            source.read(action.operation == TileOperation::forward ? ReadDirection::forward
                                                                   : ReadDirection::backward,
                        job.burst, {}, {}, reads);
        }
        usage.clear();
        return design.tile.serve({job, arrival, reads}, *state, usage).end;
    };
    const std::int64_t count = action.operation <= TileOperation::update ? 32 : 1;
    const Ticks first = serve(count, 0);
    const Ticks second = serve(count, 0);
    const Phase phase = std::min(static_cast<Phase>(action.operation), Phase::update);
    const auto each = [count](auto total) { return total.value() / static_cast<double>(count); };
    Price& price = entry->second;
    price.interval = each(Timebase().seconds(second - first));
    price.energy = each(design.meters.energy_of(usage, phase));
    price.latency = Timebase().seconds(serve(1, second) - second).value();
    return price;
}

DemandMeter::DemandMeter(const Target& target, const Program& program, TilePrices& prices)
    : target_(target), program_(program), prices_(prices), mesh_(target.mapping.plan.mesh()) {}

std::size_t DemandMeter::unit_of(ResourceKind kind, std::int64_t index, Watts leakage) {
    const auto [entry, is_new] =
        units_.try_emplace(index * 16 + static_cast<std::int64_t>(kind), units_.size());
    if (is_new) {
        const PowerSpec& power = target_.spec.power;
        const double at_rest = power.gating == Gating::power   ? power.off_share
                               : power.gating == Gating::clock ? 1
                                                               : 1 + power.clock_ratio;
        held_power_.push_back((1 + power.clock_ratio - at_rest) * leakage.value());
        open_.push_back(0);
    }
    return entry->second;
}

void DemandMeter::add_memory(const Place& place, Way& way) {
    if (place.kind == Place::Kind::registers) {
        return;
    }
    const MachineSpec& spec = target_.spec;
    const auto [kind, memory] =
        place.kind == Place::Kind::dram ? std::pair{ResourceKind::dram, &spec.dram}
        : place.kind == Place::Kind::global_buffer
            ? std::pair{ResourceKind::global_buffer, &spec.global_buffer}
        : place.kind == Place::Kind::local_buffer
            ? std::pair{ResourceKind::local_buffer, &spec.local_buffer}
            : std::pair{ResourceKind::optimizer_memory, &spec.optimizer_memory};
    // Only a few banks of a memory wake, or one stack of a DRAM.
    const double awake = kind == ResourceKind::dram ? 0.125 * static_cast<double>(memory->bytes)
                                                    : spec.power.awake_bytes;
    const double share = std::min(awake / std::max(static_cast<double>(memory->bytes), 1.0), 1.0);
    way.stops.push_back({unit_of(kind, place.index, share * memory->footprint.leakage),
                         transfer_time(1, memory->bandwidth).value()});
    way.latency += memory->latency.value();
    way.byte_energy += memory->byte_energy.value();
}

void DemandMeter::add_links(std::int64_t chip, Point from, Point to, Way& way) {
    if (from.x == to.x && from.y == to.y) {
        return;
    }
    const NetworkDesign& noc = target_.costs.design().noc;
    const LinkSpec& spec = target_.spec.noc;
    for (const auto& [router, exit] : noc.route(mesh_, from, to)) {
        const std::int64_t node = (chip * mesh_.height() + router.y) * mesh_.width() + router.x;
        // A router's power is shared among the two of its links that are in use, on average.
        way.stops.push_back({unit_of(ResourceKind::mesh_link, node * std::ssize(noc.exits) + exit,
                                     0.5 * noc.footprint.leakage),
                             transfer_time(1, spec.bandwidth).value()});
        way.latency += spec.latency.value();
        way.byte_energy += spec.byte_energy.value();
    }
}

const DemandMeter::Way& DemandMeter::way_between(const Place& from, const Place& to) {
    const auto [entry, is_new] = ways_.try_emplace({from, to});
    Way& way = entry->second;
    if (!is_new) {
        return way;
    }
    const FloorPlan& plan = target_.mapping.plan;
    const auto chip_of = [&](const Place& place) {
        return place.is_in_cluster() ? plan.chip_of_cluster(place.index) : place.index;
    };
    const auto point_of = [&](const Place& place) {
        return place.is_in_cluster() ? mesh_.at(place.index % plan.clusters_per_chip())
                                     : mesh_.centre();
    };
    add_memory(from, way);
    add_memory(to, way);
    Point start = point_of(from);
    if (chip_of(from) != chip_of(to)) {
        const LinkSpec& link = target_.spec.link;
        add_links(chip_of(from), std::exchange(start, mesh_.centre()), mesh_.centre(), way);
        way.stops.push_back({unit_of(ResourceKind::chip_link, chip_of(from), Watts()),
                             transfer_time(1, link.bandwidth).value()});
        way.latency += link.latency.value();
        way.byte_energy += link.byte_energy.value();
    }
    add_links(chip_of(to), start, point_of(to), way);
    for (const Stop& stop : way.stops) {
        way.byte_time = std::max(way.byte_time, stop.byte_time);
    }
    const auto site_of = [](const Place& place) {
        return place.is_in_cluster() ? place.index : -1 - place.index;
    };
    way.traffic = &traffic_[{site_of(from), site_of(to)}];
    return way;
}

void DemandMeter::load(std::size_t unit, double time) {
    if (open_[unit] == 0 && time > 0) {
        opened_.push_back(unit);
    }
    open_[unit] += time;
}

double DemandMeter::close_loads(Demand& demand) {
    double largest = 0;
    for (const std::size_t unit : opened_) {
        largest = std::max(largest, open_[unit]);
        demand.loads.emplace_back(unit, std::exchange(open_[unit], 0.0));
    }
    opened_.clear();
    return largest;
}

std::int64_t DemandMeter::at_full_length(const Actor& actor, const Amount& amount) const {
    const std::int64_t length = target_.graph.tokens.value().generation.length();
    return amount.scaled(count_in_round(amount, actor.cache.value().shape, {length - 1, length}));
}

double DemandMeter::add_plan(const Actor& actor, const Plan& plan, std::int64_t firings,
                             double share, Demand& demand) {
    const CoreSpec& core = target_.spec.core;
    std::vector<double> starts(plan.actions.size(), 0.0);
    double latest = 0;
    for (std::size_t index = 0; index < plan.actions.size(); ++index) {
        const Action& action = plan.actions[index];
        const Route& route = plan.routes[action.route];
        const std::int64_t total = action.amount.is_by_position()
                                       ? firings * at_full_length(actor, action.amount)
                                   : action.amount.of == Amount::Of::transfers
                                       ? 0
                                       : action.amount.total(actor.reach_of(action.amount), firings,
                                                             firings, actor.window);
        double time = 0;
        if (route.kind == Route::Kind::move && total > 0) {
            const Way& way = way_between(route.from.place, route.to.place);
            const double bytes = share * static_cast<double>(total);
            for (const Stop& stop : way.stops) {
                load(stop.unit, bytes * stop.byte_time);
            }
            *way.traffic += bytes;
            demand.energy += bytes * way.byte_energy;
            demand.stops += share * static_cast<double>(firings * std::ssize(way.stops));
            time = way.latency +
                   way.byte_time * static_cast<double>(total) / static_cast<double>(firings);
        } else if (route.kind == Route::Kind::core) {
            const auto [ops, repeats] = action.core_work(total);
            time = (repeats * core_time(ops, core)).value();
            load(unit_of(ResourceKind::core, route.unit, core.footprint.leakage), share * time);
            for (const OpClass op_class : every<OpClass>()) {
                demand.energy += share * (repeats * ops[op_class] * core.energy[op_class]).value();
            }
            time /= static_cast<double>(firings);
        } else if (total > 0 && actor.matrix) {
            const TilePrices::Price& price = prices_.of(target_, actor.matrix.value_or(0), action);
            const TileGrade& grade = target_.tiles_of(actor)->grade;
            const Watts leakage = target_.costs.arrays_per_tile(grade.type) *
                                  target_.costs.design_of(grade).tile.footprint.sum().leakage;
            const double jobs = share * static_cast<double>(total);
            load(unit_of(ResourceKind::tile, route.unit, leakage), jobs * price.interval);
            demand.energy += jobs * price.energy;
            time = price.latency;
        }
        demand.stops += share * static_cast<double>(firings);
        latest = std::max(latest, starts[index] + time);
        for (const std::uint32_t next : action.next) {
            starts[next] = std::max(starts[next], starts[index] + time);
        }
    }
    return latest;
}

Demand DemandMeter::measure(const Actor& actor) {
    Demand demand;
    const std::int64_t firings = actor.firings_per_step(program_.batch);
    // A window lets only so many firings overlap.
    const double rounds =
        static_cast<double>(firings) / static_cast<double>(actor.window * actor.lanes);
    if (actor.folds == 0) {
        for (const Plan& plan : actor.plans) {
            demand.latency = std::max(
                demand.latency,
                add_plan(actor, plan, firings, 1 / static_cast<double>(actor.lanes), demand));
        }
        demand.alone = std::max(close_loads(demand), rounds * demand.latency);
        return demand;
    }
    const std::int64_t turns = firings / actor.firings_per_turn(program_.batch);
    for (const Plan& plan : actor.plans) {
        const double latency = add_plan(actor, plan, firings, 1, demand);
        demand.alone += std::max(close_loads(demand) + latency, rounds * latency);
    }
    for (const Plan& plan : actor.changeovers) {
        const double latency = add_plan(actor, plan, turns, 1, demand);
        demand.alone += std::max(close_loads(demand), static_cast<double>(turns) * latency);
    }
    return demand;
}

}  // namespace crosstile
