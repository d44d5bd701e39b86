#include "sim/run/driver/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Keeps the collectors' memory flat where a branch could run ahead of the others for ever.
constexpr std::int64_t most_open_steps = 4096;
/// Long bursts delay a pipeline's filling and draining. So a burst is at most this share of the way
/// from the nearer end of its step.
constexpr std::int64_t taper = 16;
/// So that an actor's bursts overlap in its chain of units as single vectors would.
constexpr std::int64_t bursts_per_window = 4;
/// A tag's source is the actor, and below it the action of the plan: a few for each of a million
/// tiles.
constexpr unsigned action_bits = 23;

/// The largest count in (low, high] for which `holds`, or `low`.
template <typename Holds>
std::int64_t last_that_holds(std::int64_t low, std::int64_t high, Holds holds) {
    if (high <= low || holds(high)) {
        return high;
    }
    if (!holds(low + 1)) {
        return low;
    }
    for (++low; high - low > 1;) {
        const std::int64_t middle = low + (high - low) / 2;
        (holds(middle) ? low : high) = middle;
    }
    return low;
}

/// By level: the most actors with tiles that a vector passes between two barriers.
std::map<std::int64_t, std::int64_t> pipeline_depths(const Target& target, const Program& program) {
    std::map<std::int64_t, std::int64_t> depths;
    std::vector<std::int64_t> reached;
    for (const Actor& actor : program.actors) {
        std::int64_t depth = 0;
        for (const Access& access : actor.reads) {
            const auto writer = program.streams[access.stream].writer;
            if (writer && program.actors[*writer].level == actor.level) {
                depth = std::max(depth, reached[*writer]);
            }
        }
        reached.push_back(depth + (target.tiles_of(actor) == nullptr ? 0 : 1));
        depths[actor.level] = std::max({depths[actor.level], reached.back(), std::int64_t{1}});
    }
    return depths;
}

std::vector<PowerDomain*> domains_of(const std::vector<Lane>& lanes) {
    std::vector<PowerDomain*> domains;
    for (const Lane& lane : lanes) {
        for (const Lane::Post& post : lane.posts) {
            if (post.route->kind != Route::Kind::core || post.action->ops.sum() > 0) {
                std::ranges::transform(*post.path, std::back_inserter(domains), &Stop::domain);
            }
        }
    }
    std::ranges::sort(domains, {}, &PowerDomain::number);
    domains.erase(std::unique(domains.begin(), domains.end()), domains.end());
    domains.shrink_to_fit();
    return domains;
}

}  // namespace

Driver::Driver(const Target& target, const Program& program, const ActivitySources& sources,
               Machine& machine)
    : target_(target),
      program_(program),
      sequencer_(machine.sequencer()),
      power_(machine.power()),
      actors_(program.actors.size()) {
    std::map<std::pair<LayerId, Phase>, std::size_t> crews;
    const auto depths = pipeline_depths(target, program);
    for (ActorId id = 0; id < actors_.size(); ++id) {
        const Actor& actor = program.actors[id];
        actors_[id].depth = depths.at(actor.level);
        for (const auto* plans : {&actor.plans, &actor.changeovers}) {
            for (const Plan& plan : *plans) {
                actors_[id].lanes.emplace_back(target, program, id, plan, sources, machine);
            }
        }
        actors_[id].domains = domains_of(actors_[id].lanes);
        actors_[id].crew =
            crews.try_emplace({target.graph.nodes[actor.node].layer, actor.phase()}, crews.size())
                .first->second;
        crews_.resize(crews.size());
        crews_[actors_[id].crew].actors.push_back(id);
        for (const Barrier& barrier : actor.barriers) {
            actors_[barrier.actor].dependants.push_back(id);
        }
    }
    for (const Stream& stream : program.streams) {
        if (stream.is_external && stream.writer) {
            host_writers_.push_back(*stream.writer);
        } else if (stream.is_external) {
            std::ranges::transform(stream.readers, std::back_inserter(host_readers_),
                                   &Stream::Reader::actor);
        }
    }
}

std::int64_t Driver::burst_limit(ActorId id, std::int64_t batch) const {
    const Actor& actor = program_.actors[id];
    // Each actor of a pipeline lags the one before it by a burst.
    const auto for_pipeline = static_cast<std::int64_t>(
        target_.config.burst_share * static_cast<double>(actor.firings_per_step(batch)));
    const std::int64_t longest = std::min({target_.config.burst, actor.window / bursts_per_window,
                                           for_pipeline / (actors_[id].depth * actor.lanes)});
    const MappedMatrix* matrix = actors_[id].lanes[0].matrix;
    if (matrix == nullptr || program_.task != Task::training) {
        return longest;
    }
    // A longer burst would keep the array from turning when the hardware does.
    const std::int64_t turn = target_.costs.design_of(matrix->grade).spec.tile.turn_vectors;
    return turn > 0 ? std::min(longest, turn) : longest;
}

double Driver::commands_in_step(std::int64_t batch) const {
    double commands = 0;
    for (ActorId id = 0; id < actors_.size(); ++id) {
        const Actor& actor = program_.actors[id];
        commands +=
            static_cast<double>(ceil_div(actor.firings_per_step(batch),
                                         std::max<std::int64_t>(burst_limit(id, batch), 1))) *
            static_cast<double>(std::max<std::int64_t>(actor.folds, 1)) *
            static_cast<double>(actor.plans[0].actions.size());
    }
    return commands;
}

void Driver::start(Job job, WaitListener on_wait_end) {
    on_wait_end_ = std::move(on_wait_end);
    job_ = std::move(job);
    if (target_.graph.tokens.has_value() != (job_.tokens != nullptr)) {
        throw std::logic_error("a job must name its tokens if, and only if, its network has any");
    }
    steps_done_ = actors_.empty() ? job_.steps : 0;
    const std::int64_t whole_batch = stands_in_for_.value_or(job_.batch);
    streams_.clear();
    for (const Stream& stream : program_.streams) {
        const bool shrinks = stream.holds_step && stream.capacity >= whole_batch * stream.vectors;
        streams_.push_back({.capacity = stream.capacity -
                                        (shrinks ? whole_batch - job_.batch : 0) * stream.vectors});
    }
    for (ActorId id = 0; id < actors_.size(); ++id) {
        ActorState& state = actors_[id];
        state.per_step = program_.actors[id].firings_per_step(job_.batch);
        state.longest = burst_limit(id, whole_batch);
        state.fold = state.turn_end = 0;
        state.folding = Folding::changeover_due;
        state.open_steps = state.started = state.step = state.position = state.done =
            state.steps_done = 0;
        wake(id);
    }
    serve_awake();
}

void Driver::forget_firings() {
    for (ActorState& state : actors_) {
        for (Lane& lane : state.lanes) {
            lane.fired = 0;
        }
    }
}

std::int64_t Driver::steps_begun() const {
    std::int64_t steps = 0;
    for (const ActorState& state : actors_) {
        const bool is_folding = state.lanes[0].actor->folds > 0 && state.open_steps > 0;
        steps = std::max(steps, state.step + (state.position > 0 || is_folding ? 1 : 0));
    }
    return steps;
}

std::vector<double> Driver::progress() const {
    std::vector<double> steps;
    steps.reserve(actors_.size());
    for (const ActorState& state : actors_) {
        steps.push_back(static_cast<double>(state.done) / static_cast<double>(state.per_step));
    }
    return steps;
}

void Driver::wake(ActorId id) {
    if (!std::exchange(actors_[id].is_awake, true)) {
        awake_.push_back(id);
    }
}

void Driver::serve_awake() {
    if (std::exchange(is_serving_, true)) {
        return;
    }
    while (!awake_.empty()) {
        const ActorId id = awake_.front();
        awake_.pop_front();
        actors_[id].is_awake = false;
        while (try_start(id)) {
        }
        if (on_wait_end_) {
            renew_wait(id);
        }
    }
    is_serving_ = false;
}

const Barrier* Driver::closed_barrier(ActorId id) const {
    const std::int64_t step = actors_[id].step;
    for (const Barrier& barrier : program_.actors[id].barriers) {
        if (actors_[barrier.actor].steps_done <= step - barrier.steps_back) {
            return &barrier;
        }
    }
    return nullptr;
}

bool Driver::has_input(const Access& access, std::int64_t firings) const {
    if (!program_.streams[access.stream].writer) {
        return job_.tokens == nullptr || has_tokens(access, firings);
    }
    return access.reach.needed(firings) <= streams_[access.stream].written;
}

bool Driver::has_room(const Access& access, std::int64_t firings) const {
    const StreamState& state = streams_[access.stream];
    return program_.streams[access.stream].is_external ||
           access.reach.needed(firings) - state.released <= state.capacity;
}

std::int64_t Driver::longest_burst(ActorId id) const {
    const ActorState& state = actors_[id];
    return std::max<std::int64_t>(
        std::min(state.longest, std::min(state.position, state.per_step - state.position) / taper),
        least_burst_ > 1 ? lengthened_burst(id) : 1);
}

std::int64_t Driver::ready_firings(ActorId id, std::int64_t wanted) const {
    const std::int64_t begin = actors_[id].started;
    std::int64_t end = begin + wanted;
    for (const Access& access : program_.actors[id].reads) {
        end = last_that_holds(begin, end,
                              [&](std::int64_t firings) { return has_input(access, firings); });
    }
    for (const Access& access : program_.actors[id].writes) {
        end = last_that_holds(begin, end,
                              [&](std::int64_t firings) { return has_room(access, firings); });
    }
    return end - begin;
}

bool Driver::may_begin_step(ActorId id) const {
    return actors_[id].step < std::min(job_.steps, steps_done_ + most_open_steps) &&
           closed_barrier(id) == nullptr;
}

bool Driver::try_start(ActorId id) {
    ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    if (actor.folds > 0) {
        return try_start_folded(id);
    }
    if (state.position == 0 && !may_begin_step(id)) {
        return false;
    }
    if (actor.cache) {
        return try_start_round(id);
    }
    if (actor.run_length == 0) {
        const auto lane = std::ranges::min_element(state.lanes, {}, &Lane::in_flight);
        return try_fire(id, *lane, state.per_step) > 0;
    }
    const std::int64_t in_sample = state.started % actor.firings;
    const std::int64_t run =
        state.started / actor.firings * ceil_div(actor.firings, actor.run_length) +
        in_sample / actor.run_length;
    return try_fire(id, state.lanes[static_cast<std::size_t>(run % actor.lanes)],
                    std::min(actor.run_length - in_sample % actor.run_length,
                             actor.firings - in_sample)) > 0;
}

Burst& Driver::new_burst(ActorId id, Range firings, std::int64_t first) {
    if (spare_.empty()) {
        spare_.push_back(pool_
                             .emplace_back(std::make_unique<Burst>(
                                 sequencer_, static_cast<BurstListener&>(*this)))
                             .get());
    }
    ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    Burst& burst = *spare_.back();
    spare_.pop_back();
    burst.firings = firings;
    burst.position = {static_cast<std::int64_t>(actor.node), job_.first_step + state.step, first,
                      firings.size()};
    burst.tag = {burst.position.step,
                 static_cast<std::uint32_t>(target_.graph.nodes[actor.node].layer), actor.phase(),
                 first, std::uint64_t{id} << action_bits};
    burst.tag.node = static_cast<std::uint32_t>(actor.node);
    burst.learning_rate = job_.learning_rate;
    burst.fold = actor.folds > 0 ? std::optional(state.fold) : std::nullopt;
    burst.is_changeover = false;
    burst.tokens = job_.tokens;
    burst.work = firings;
    state.bursts.push_back(&burst);
    return burst;
}

std::int64_t Driver::try_fire(ActorId id, Lane& lane, std::int64_t most) {
    ActorState& state = actors_[id];
    const Actor& actor = program_.actors[id];
    const std::int64_t wanted = actor.cache ? most : std::min(longest_burst(id), most);
    if (lane.in_flight > 0 && lane.in_flight + wanted > actor.window) {
        return 0;
    }
    const std::int64_t count = ready_firings(id, wanted);
    // A short burst gains nothing while the lane has a full one's work in hand.
    if (count == 0 || (count < wanted && lane.in_flight >= 2 * wanted)) {
        return 0;
    }
    Burst& burst = new_burst(id, {state.started, state.started + count}, state.position);
    if (state.position == 0 && actor.folds == 0 && actor.gate.is_open()) {
        change_open_steps(id, 1);
    }
    state.started += count;
    state.position += count;
    if (state.position == state.per_step && actor.folds == 0) {
        state.position = 0;
        ++state.step;
    }
    // Cores keep a fold's sums apart, so only their last fold has values to compute.
    const bool has_values = lane.matrix != nullptr || state.fold + 1 >= actor.folds;
    launch(burst, lane, has_values ? job_.values : nullptr);
    return count;
}

void Driver::on_finished(Burst& burst) {
    burst.is_finished = true;
    const ActorId id = burst.lane->actor_id;
    for (std::deque<Burst*>& bursts = actors_[id].bursts;
         !bursts.empty() && bursts.front()->is_finished; bursts.pop_front()) {
        Burst& oldest = *bursts.front();
        if (oldest.work.size() > 0) {
            oldest.lane->bursts.pop_front();
            oldest.lane->in_flight -= oldest.firings.size();
        }
        retire(id, oldest);
        spare_.push_back(&oldest);
    }
    serve_awake();
}

void Driver::retire(ActorId id, Burst& burst) {
    const Actor& actor = program_.actors[id];
    wake(id);
    if (burst.is_changeover) {
        end_changeover(id);
        return;
    }
    // Lanes of cores end in any order, and sums of values must not.
    if (job_.values != nullptr && burst.matrix == nullptr && actor.lanes > 1) {
        job_.values->compute(burst);
    }
    if (burst.fold.value_or(0) + 1 >= actor.folds) {
        publish(id, burst);
    }
}

void Driver::publish(ActorId id, const Burst& burst) {
    const Actor& actor = program_.actors[id];
    ActorState& state = actors_[id];
    state.done = burst.firings.end;
    for (const Access& access : actor.writes) {
        const Stream& stream = program_.streams[access.stream];
        streams_[access.stream].written = access.reach.passed(state.done);
        if (job_.values != nullptr) {
            job_.values->complete(access.stream, state.done / actor.firings);
        }
        for (const Stream::Reader& reader : stream.readers) {
            wake(reader.actor);
        }
        if (stream.readers.empty()) {
            release(access.stream);
        }
        if (stream.is_external && job_.tokens != nullptr) {
            std::ranges::for_each(host_readers_, [this](ActorId reader) { wake(reader); });
        }
    }
    for (const Access& access : actor.reads) {
        release(access.stream);
    }
    if (actor.folds == 0 && state.done == (state.steps_done + 1) * state.per_step) {
        finish_step(id);
    }
    if (++bursts_done_ % 4096 == 0 && job_.on_progress) {
        const std::vector<double> steps = progress();
        job_.on_progress(std::accumulate(steps.begin(), steps.end(), 0.0) /
                         static_cast<double>(steps.size()) / static_cast<double>(job_.steps));
    }
}

void Driver::release(StreamId id) {
    const Stream& stream = program_.streams[id];
    std::int64_t oldest = stream.writer ? streams_[id].written : INT64_MAX;
    for (const Stream::Reader& reader : stream.readers) {
        oldest = std::min(oldest, program_.actors[reader.actor].reads[reader.access].reach.passed(
                                      actors_[reader.actor].done));
    }
    if (std::exchange(streams_[id].released, oldest) == oldest) {
        return;
    }
    if (stream.writer) {
        wake(*stream.writer);
    }
    if (job_.values != nullptr) {
        job_.values->release(id, oldest / stream.vectors);
    }
}

void Driver::change_open_steps(ActorId id, std::int64_t more) {
    ActorState& state = actors_[id];
    state.open_steps += more;
    if (!power_.gates() || state.open_steps != (more > 0 ? 1 : 0)) {
        return;
    }
    const Ticks now = sequencer_.now();
    for (PowerDomain* domain : state.domains) {
        more > 0 ? power_.hold(*domain, now) : power_.release(*domain, now);
    }
}

void Driver::finish_step(ActorId id) {
    if (program_.actors[id].gate.is_open() ||
        std::erase(actors_[id].gated_steps, actors_[id].steps_done) > 0) {
        change_open_steps(id, -1);
    }
    const auto open = static_cast<std::size_t>(actors_[id].steps_done++ - steps_done_);
    actors_done_.resize(std::max(actors_done_.size(), open + 1), 0);
    for (const ActorId dependant : actors_[id].dependants) {
        wake(dependant);
    }
    if (++actors_done_[open] < actors_.size()) {
        return;
    }
    if (actors_done_.size() == most_open_steps) {
        for (ActorId each = 0; each < actors_.size(); ++each) {
            wake(each);
        }
    }
    actors_done_.pop_front();
    job_.on_step_done(job_.first_step + steps_done_++);
}

void Driver::check_finished() const {
    if (is_done()) {
        return;
    }
    const auto name_of_actor = [&](ActorId id) {
        return fmt::format("{} ({})", in_quotes(target_.layer_of(program_.actors[id]).name),
                           name_of(program_.actors[id].phase()));
    };
    std::vector<std::string> waits;
    for (ActorId id = 0; id < actors_.size() && waits.size() < 12; ++id) {
        if (actors_[id].steps_done > steps_done_) {
            continue;
        }
        if (const Barrier* barrier = closed_barrier(id)) {
            waits.push_back(name_of_actor(id) + " waits for " + name_of_actor(barrier->actor));
        }
        for (const Access& access : program_.actors[id].reads) {
            if (!has_input(access, actors_[id].started + 1)) {
                waits.push_back(name_of_actor(id) + " waits for data in " +
                                in_quotes(program_.streams[access.stream].name));
            }
        }
        for (const Access& access : program_.actors[id].writes) {
            if (!has_room(access, actors_[id].started + 1)) {
                waits.push_back(name_of_actor(id) + " waits for room in " +
                                in_quotes(program_.streams[access.stream].name));
            }
        }
    }
    throw std::logic_error("the machine went idle with work left: " + joined(waits, "; "));
}

}  // namespace crosstile
