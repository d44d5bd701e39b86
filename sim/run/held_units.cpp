#include "sim/run/held_units.h"

#include "models/fabric/bridged_memory.h"

namespace crosstile {
namespace {

/// Calls visit(place, layer, bytes) for everything that the program keeps in a memory.
template <typename Visit>
void for_each_holding(const Target& target, const Program& program, Visit visit) {
    const auto layer_of = [&](ActorId id) {
        return target.graph.nodes[program.actors[id].node].layer;
    };
    for (const Stream& stream : program.streams) {
        if (stream.writer || !stream.readers.empty()) {
            visit(stream.place, layer_of(stream.writer ? *stream.writer : stream.readers[0].actor),
                  stream.ring().bytes);
        }
    }
    std::set<ParameterId> counted;
    std::set<std::int64_t> rooms;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        const Actor& actor = program.actors[id];
        const auto visit_region = [&](const Region& region) {
            visit(region.place, layer_of(id), region.bytes);
        };
        for (const auto* accesses : {&actor.reads, &actor.writes}) {
            for (const Access& access : *accesses) {
                visit_region(access.line_buffer.value_or(Region()));
            }
        }
        for (const ParameterTraffic& traffic : actor.parameters) {
            if (counted.insert(traffic.parameter).second) {
                visit_region(program.parameters[traffic.parameter]);
            }
        }
        std::for_each(actor.window_room.begin(), actor.window_room.end(), visit_region);
        visit_region(actor.partial_sums);
        for (std::size_t site = 0; actor.cache && site < actor.cache->sites.size(); ++site) {
            visit_region(actor.cache->sites[site].region);
        }
        for (const std::int64_t core : actor.cores) {
            if (actor.folds > 0 && target.tiles_of(actor) == nullptr && rooms.insert(core).second) {
                visit_region(program.fold_room.at(core));
            }
        }
    }
    for (std::size_t index = 0; index < target.mapping.matrices.size(); ++index) {
        const MappedMatrix& matrix = target.mapping.matrices[index];
        const std::int64_t matrices = target.traits_for(matrix).digital_matrices;
        const Region& stored = program.stored_weights[index];
        visit(stored.place, target.graph.nodes[matrix.users[0]].layer, stored.bytes);
        for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
            visit({Place::Kind::optimizer_memory,
                   target.mapping.plan.cluster_of_tile(matrix.tile_of(0, block))},
                  target.graph.nodes[matrix.users[0]].layer,
                  ceil_div(matrices * matrix.blocks[block].shape.cells() * target.spec.state_bits,
                           8));
        }
    }
}

}  // namespace

std::vector<HeldUnit> held_units(const PowerController& power, const std::deque<Driver>& drivers) {
    std::vector<HeldUnit> units;
    std::map<std::pair<ResourceKind, std::int64_t>, std::size_t> numbers;
    for (const PowerDomain& domain : power.domains()) {
        numbers[{domain.kind, domain.index}] = units.size();
        units.push_back({domain.kind, domain.index});
    }
    // A later pass, such as the tests of a training run, claims only units that no earlier one
    // uses.
    std::vector<const Driver*> first_user(units.size());
    for (const Driver& driver : drivers) {
        for (ActorId id = 0; id < driver.program().actors.size(); ++id) {
            const Actor& actor = driver.program().actors[id];
            for (const PowerDomain* domain : driver.domains(id)) {
                HeldUnit& unit = units[domain->number];
                if (unit.users.empty() || first_user[domain->number] == &driver) {
                    first_user[domain->number] = &driver;
                    unit.users.emplace(driver.target().graph.nodes[actor.node].layer,
                                       actor.phase());
                }
            }
        }
    }
    for_each_holding(drivers.front().target(), drivers.front().program(),
                     [&](Place place, LayerId layer, std::int64_t bytes) {
                         if (place.kind == Place::Kind::registers || bytes == 0) {
                             return;
                         }
                         const auto [entry, is_new] = numbers.try_emplace(
                             {resource_kind_of(place), place.index}, units.size());
                         if (is_new) {
                             units.push_back({resource_kind_of(place), place.index});
                         }
                         units[entry->second].bytes[layer] += bytes;
                     });
    return units;
}

}  // namespace crosstile
