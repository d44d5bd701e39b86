#include <algorithm>
#include <map>

#include "sim/compile/program.h"

// The proof that a run finishes. Whether a stage can fire depends only on counts that never fall,
// so if one order of firings fits the rings, every order finishes. This file plays one such order:
// level by level, sample by sample, and each firing only when a later stage needs it.

namespace crosstile {
namespace {

void assign_levels(Program& program) {
    for (Stage& stage : program.stages) {
        for (const Barrier& barrier : stage.barriers) {
            if (barrier.steps_back == 0) {
                stage.level = std::max(stage.level, program.stages[barrier.stage].level + 1);
            }
        }
        for (const Access& access : stage.reads) {
            if (const auto writer = program.streams[access.stream].writer) {
                stage.level = std::max(stage.level, program.stages[*writer].level);
            }
        }
    }
    for (Stream& stream : program.streams) {
        for (const Stream::Reader& reader : stream.readers) {
            const Stage& from = program.stages[stream.writer.value_or(reader.stage)];
            const Stage& to = program.stages[reader.stage];
            stream.holds_step =
                stream.holds_step || to.level > from.level || to.phase() != from.phase();
        }
    }
}

class LazySchedule {
public:
    explicit LazySchedule(Program& program) : program_(program), fired_(program.stages.size(), 0) {}

    void play(const std::vector<StageId>& level) {
        std::vector<StageId> sinks;
        std::int64_t rounds = 0;
        for (const StageId id : level) {
            const Stage& stage = program_.stages[id];
            const bool is_read =
                std::any_of(stage.writes.begin(), stage.writes.end(), [&](const Access& access) {
                    const auto& readers = program_.streams[access.stream].readers;
                    return std::any_of(readers.begin(), readers.end(), [&](const auto& reader) {
                        return program_.stages[reader.stage].level == stage.level;
                    });
                });
            if (!is_read) {
                sinks.push_back(id);
                rounds = std::max(rounds, stage.firings);
            }
        }
        // The ends of the level advance together, or one would hold back a stream that they share.
        for (std::int64_t round = 1; round <= rounds; ++round) {
            for (const StageId id : sinks) {
                pull(id, round * program_.stages[id].firings / rounds);
            }
        }
        for (const StageId id : level) {
            pull(id, program_.stages[id].firings);
        }
    }

private:
    void pull(StageId goal, std::int64_t firings) {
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

    [[nodiscard]] std::optional<StageId> awaited_writer(StageId id) const {
        for (const Access& access : program_.stages[id].reads) {
            const auto writer = program_.streams[access.stream].writer;
            if (writer && written_[access.stream] < access.reach.needed(fired_[id] + 1)) {
                return writer;
            }
        }
        return std::nullopt;
    }

    void fire(StageId id) {
        const std::int64_t fired = ++fired_[id];
        for (const Access& access : program_.stages[id].writes) {
            Stream& stream = program_.streams[access.stream];
            std::int64_t oldest = written_[access.stream];
            for (const Stream::Reader& reader : stream.readers) {
                oldest = std::min(oldest,
                                  program_.stages[reader.stage].reads[reader.access].reach.passed(
                                      fired_[reader.stage]));
            }
            stream.minimum = std::max(stream.minimum, access.reach.needed(fired) - oldest);
            written_[access.stream] = access.reach.passed(fired);
        }
    }

    Program& program_;
    std::vector<std::int64_t> fired_;
    std::vector<std::int64_t> written_ = std::vector<std::int64_t>(program_.streams.size(), 0);
    std::vector<StageId> path_;
};

}  // namespace

void find_minimum_capacities(Program& program) {
    assign_levels(program);
    std::map<std::int64_t, std::vector<StageId>> levels;
    for (StageId id = 0; id < program.stages.size(); ++id) {
        if (!program.stages[id].fires_once()) {
            levels[program.stages[id].level].push_back(id);
        }
    }
    LazySchedule schedule(program);
    for (const auto& level : levels) {
        schedule.play(level.second);
    }
    for (Stream& stream : program.streams) {
        if (stream.holds_step || stream.is_external) {
            stream.minimum = program.batch * stream.vectors;
        }
    }
}

}  // namespace crosstile
