#include <algorithm>
#include <map>

#include "sim/compile/program.h"

// The proof that a run finishes. Whether an actor can fire depends only on counts that never fall,
// so if one order of firings fits the rings, every order finishes. This file plays one such order:
// level by level, sample by sample, and each firing only when a later actor needs it.

namespace crosstile {
namespace {

void assign_levels(Program& program) {
    for (Actor& actor : program.actors) {
        for (const Barrier& barrier : actor.barriers) {
            if (barrier.steps_back == 0) {
                actor.level = std::max(actor.level, program.actors[barrier.actor].level + 1);
            }
        }
        for (const Access& access : actor.reads) {
            if (const auto writer = program.streams[access.stream].writer) {
                actor.level = std::max(actor.level, program.actors[*writer].level);
            }
        }
    }
    for (Stream& stream : program.streams) {
        for (const Stream::Reader& reader : stream.readers) {
            const Actor& from = program.actors[stream.writer.value_or(reader.actor)];
            const Actor& to = program.actors[reader.actor];
            stream.holds_step =
                stream.holds_step || to.level > from.level || to.phase() != from.phase();
        }
    }
}

class LazySchedule {
public:
    explicit LazySchedule(Program& program) : program_(program), fired_(program.actors.size(), 0) {}

    void play(const std::vector<ActorId>& level) {
        std::vector<ActorId> sinks;
        std::int64_t rounds = 0;
        for (const ActorId id : level) {
            const Actor& actor = program_.actors[id];
            const bool is_read =
                std::any_of(actor.writes.begin(), actor.writes.end(), [&](const Access& access) {
                    const auto& readers = program_.streams[access.stream].readers;
                    return std::any_of(readers.begin(), readers.end(), [&](const auto& reader) {
                        return program_.actors[reader.actor].level == actor.level;
                    });
                });
            if (!is_read) {
                sinks.push_back(id);
                rounds = std::max(rounds, actor.firings);
            }
        }
        // The ends of the level advance together, or one would hold back a stream that they share.
        for (std::int64_t round = 1; round <= rounds; ++round) {
            for (const ActorId id : sinks) {
                pull(id, round * program_.actors[id].firings / rounds);
            }
        }
        for (const ActorId id : level) {
            pull(id, program_.actors[id].firings);
        }
    }

private:
    void pull(ActorId goal, std::int64_t firings) {
        while (fired_[goal] < firings) {
            for (path_.assign(1, goal); !path_.empty();) {
                if (const auto writer = awaited_writer(path_.back())) {
                    path_.push_back(*writer);
                } else {
                    fire(path_.back());
                    path_.pop_back();
                }
            }
        }
    }

    [[nodiscard]] std::optional<ActorId> awaited_writer(ActorId id) const {
        for (const Access& access : program_.actors[id].reads) {
            const auto writer = program_.streams[access.stream].writer;
            if (writer && written_[access.stream] < access.reach.needed(fired_[id] + 1)) {
                return writer;
            }
        }
        return std::nullopt;
    }

    void fire(ActorId id) {
        const std::int64_t fired = ++fired_[id];
        for (const Access& access : program_.actors[id].writes) {
            Stream& stream = program_.streams[access.stream];
            std::int64_t oldest = written_[access.stream];
            for (const Stream::Reader& reader : stream.readers) {
                oldest = std::min(oldest,
                                  program_.actors[reader.actor].reads[reader.access].reach.passed(
                                      fired_[reader.actor]));
            }
            stream.minimum = std::max(stream.minimum, access.reach.needed(fired) - oldest);
            written_[access.stream] = access.reach.passed(fired);
        }
    }

    Program& program_;
    std::vector<std::int64_t> fired_;
    std::vector<std::int64_t> written_ = std::vector<std::int64_t>(program_.streams.size(), 0);
    std::vector<ActorId> path_;
};

}  // namespace

void find_minimum_capacities(Program& program, ProgramCache* cache) {
    assign_levels(program);
    std::map<std::int64_t, std::vector<ActorId>> levels;
    std::vector<std::int64_t> level_of_each;
    for (ActorId id = 0; id < program.actors.size(); ++id) {
        if (!program.actors[id].fires_once()) {
            level_of_each.push_back(program.actors[id].level);
            levels[program.actors[id].level].push_back(id);
        }
    }
    std::vector<std::int64_t> uncached;
    std::vector<std::int64_t>& minimums =
        cache == nullptr ? uncached : cache->minimums[level_of_each];
    if (minimums.empty()) {
        LazySchedule schedule(program);
        for (const auto& level : levels) {
            schedule.play(level.second);
        }
        std::ranges::transform(program.streams, std::back_inserter(minimums), &Stream::minimum);
    }
    for (StreamId id = 0; id < program.streams.size(); ++id) {
        Stream& stream = program.streams[id];
        stream.minimum = minimums[id];
        if (stream.holds_step || stream.is_external) {
            stream.minimum = program.batch * stream.vectors;
        }
    }
}

}  // namespace crosstile
