#pragma once

#include <unordered_map>

#include "sim/compile/program.h"

namespace crosstile {

/// Makes actors take turns on what holds one thing at a time: a tile, or a core's room for a fold.
/// They do so in the program's order, and the next step's first waits for this step's last.
class Turns {
public:
    /// The actor that put that matrix on all of `places`, if it is still there.
    [[nodiscard]] std::optional<ActorId> loader_of(const std::vector<std::int64_t>& places,
                                                   std::size_t matrix) const;
    /// `actor`, which will get the number `id`, clears the places. It leaves `matrix` there, if
    /// any.
    void take(const std::vector<std::int64_t>& places, Actor& actor, ActorId id,
              std::optional<std::size_t> matrix);
    /// It uses what is there.
    void join(const std::vector<std::int64_t>& places, ActorId id);
    void close(Program& program) const;

private:
    struct Turn {
        ActorId first_taker = 0;
        ActorId taker = 0;
        std::optional<std::size_t> matrix;
        std::vector<ActorId> users;
    };

    std::unordered_map<std::int64_t, Turn> turns_;
};

}  // namespace crosstile
