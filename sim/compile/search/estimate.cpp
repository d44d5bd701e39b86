#include "sim/compile/search/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace crosstile {
namespace {

constexpr std::size_t stretches = 8;

/// When an actor ends its first firing, and each eighth of its step.
struct Progress {
    std::array<double, stretches + 1> times{};
    double start = 0;

    [[nodiscard]] double at(double share) const {
        const double place = std::clamp(share, 0.0, 1.0) * stretches;
        const auto before = std::min(static_cast<std::size_t>(place), stretches - 1);
        return std::lerp(times[before], times[before + 1], place - static_cast<double>(before));
    }
    [[nodiscard]] double end() const { return times.back(); }
};

/// Treats firings as a fluid: an actor goes at its own pace, or at that of its inputs.
std::vector<Progress> flow_through(const Program& program, const std::vector<Demand>& demands,
                                   const std::vector<double>& durations) {
    std::vector<Progress> all(program.actors.size());
    for (ActorId id = 0; id < all.size(); ++id) {
        const Actor& actor = program.actors[id];
        const std::int64_t firings = actor.firings_per_step(program.batch);
        double ready = 0;
        for (const Barrier& barrier : actor.barriers) {
            ready = std::max(ready, barrier.steps_back == 0 ? all[barrier.actor].end() : 0.0);
        }
        const bool is_whole = actor.fires_once() || actor.folds > 1;
        for (std::size_t mark = 0; mark <= stretches; ++mark) {
            const std::int64_t fired = std::max<std::int64_t>(
                firings * static_cast<std::int64_t>(mark) / std::int64_t{stretches}, 1);
            for (const Access& access : actor.reads) {
                const Stream& stream = program.streams[access.stream];
                const double share = static_cast<double>(access.reach.needed(fired)) /
                                     static_cast<double>(program.batch * stream.vectors);
                ready = std::max(ready, stream.writer ? all[*stream.writer].at(share) : 0.0);
            }
            Progress& own = all[id];
            own.start = mark == 0 ? ready : own.start;
            own.times[mark] = is_whole ? ready + std::max(durations[id], demands[id].latency)
                                       : ready + demands[id].latency;
            if (mark > 0 && !is_whole) {
                const double pace = durations[id] * (1 - 1 / static_cast<double>(firings));
                own.times[mark] = std::max(own.times[mark], own.times[mark - 1] + pace / stretches);
            }
        }
    }
    return all;
}

using Users = std::vector<std::vector<std::pair<ActorId, double>>>;

/// A unit must also do the work of those that use it at the same time.
void add_contention(const Users& users, const std::vector<Progress>& progress,
                    std::vector<double>& durations) {
    for (const auto& of_unit : users) {
        for (std::size_t index = 0; of_unit.size() > 1 && index < of_unit.size(); ++index) {
            const Progress& own = progress[of_unit[index].first];
            double work = 0;
            for (const auto& [id, load] : of_unit) {
                const Progress& other = progress[id];
                const double overlap =
                    std::min(own.end(), other.end()) - std::max(own.start, other.start);
                work += overlap > 0 ? load * overlap / (other.end() - other.start) : 0.0;
            }
            // A rival slows an actor only by as much as the actor needs the unit.
            double& duration = durations[of_unit[index].first];
            duration = std::max(duration, std::min(work, 8 * of_unit[index].second));
        }
    }
}

double end_of(const std::vector<Progress>& progress) {
    double end = 0;
    for (const Progress& each : progress) {
        end = std::max(end, each.end());
    }
    return end;
}

/// Of the units that actors hold, while they hold them, in one step.
double held_energy(const Users& users, const std::vector<Progress>& progress,
                   const std::vector<double>& powers) {
    double energy = 0;
    std::vector<std::pair<double, double>> spans;
    for (std::size_t unit = 0; unit < users.size(); ++unit) {
        spans.clear();
        for (const auto& user : users[unit]) {
            spans.emplace_back(progress[user.first].start, progress[user.first].end());
        }
        std::ranges::sort(spans);
        double counted_to = 0;
        for (const auto& [start, end] : spans) {
            energy += powers[unit] * std::max(end - std::max(start, counted_to), 0.0);
            counted_to = std::max(counted_to, end);
        }
    }
    return energy;
}

double power_at_rest(const Target& target, const Program& program) {
    const PowerSpec& power = target.spec.power;
    const double all = machine_footprint(target.costs, target.mapping.plan, target.mapping.layout)
                           .sum()
                           .leakage.value();
    if (power.gating != Gating::power) {
        return all * (power.gating == Gating::none ? 1 + power.clock_ratio : 1);
    }
    const auto holding = [](const MemorySpec& memory, std::int64_t bytes) {
        return memory.footprint.leakage.value() * static_cast<double>(bytes) /
               std::max(static_cast<double>(memory.bytes), 1.0);
    };
    return power.off_share * all +
           (power.retention_share - power.off_share) *
               (holding(target.spec.local_buffer, program.reserved_bytes.local_buffers) +
                holding(target.spec.global_buffer, program.reserved_bytes.global_buffers));
}

}  // namespace

Estimate Estimator::estimate(const Mapping& mapping) {
    const Target target{problem_.graph, mapping, problem_.config, problem_.costs};
    const Program program = make_program(target, problem_.task, batch_, &cache_);
    DemandMeter meter(target, program, prices_);
    Estimate result{.node_times = std::vector<double>(problem_.graph.nodes.size(), 0.0)};
    std::vector<Demand> demands;
    std::vector<double> alone;
    Users users;
    const auto steps = static_cast<double>(steps_);
    for (const Actor& actor : program.actors) {
        const Demand& demand = demands.emplace_back(meter.measure(actor));
        users.resize(meter.held_power().size());
        for (const auto& [unit, load] : demand.loads) {
            const bool is_again = !users[unit].empty() && users[unit].back().first == alone.size();
            (is_again ? users[unit].back() : users[unit].emplace_back(alone.size(), 0.0)).second +=
                load;
        }
        alone.push_back(demand.alone);
        result.energy += steps * demand.energy;
        result.effort += 100 + 20 * static_cast<double>(demand.loads.size());
        const std::int64_t firings = actor.firings_per_step(batch_) / actor.lanes;
        const double burst = problem_.config.burst_share / 8 * static_cast<double>(firings);
        result.transactions += steps * demand.stops /
                               std::clamp(burst, 1.0, static_cast<double>(problem_.config.burst));
    }
    std::vector<Progress> progress = flow_through(program, demands, alone);
    std::vector<double> durations;
    for (int round = 0; round < 3; ++round) {
        durations = alone;
        add_contention(users, progress, durations);
        progress = flow_through(program, demands, durations);
    }
    for (ActorId id = 0; id < durations.size(); ++id) {
        result.node_times[program.actors[id].node] += durations[id];
        result.period = std::max(result.period, alone[id]);
    }
    double all_held = 0;
    for (std::size_t unit = 0; unit < users.size(); ++unit) {
        double load = 0;
        for (const auto& user : users[unit]) {
            load += user.second;
        }
        result.period = std::max(result.period, load);
        all_held += meter.held_power()[unit];
    }
    const double first_step = std::max(end_of(progress), result.period);
    if (problem_.task == Task::training || mapping.stages > 1) {
        result.period = first_step;
    }
    result.latency = first_step + (steps - 1) * result.period;
    result.energy += power_at_rest(target, program) * result.latency +
                     std::min(steps * held_energy(users, progress, meter.held_power()),
                              all_held * result.latency);
    result.traffic = meter.traffic();
    return result;
}

}  // namespace crosstile
