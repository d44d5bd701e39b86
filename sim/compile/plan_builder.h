#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// The actions that another waits for.
using After = std::vector<std::uint32_t>;

After operator+(After a, const After& b);
OpCounts ops_of(OpClass op_class, std::int64_t count);
inline Region registers_of(std::int64_t cluster) { return {{Place::Kind::registers, cluster}}; }

/// Some of the units into which a firing's work divides.
struct Portion {
    Range units{0, 1};
    std::int64_t of = 1;

    /// The portions of a count add up to it.
    [[nodiscard]] std::int64_t share_of(std::int64_t count) const;
    [[nodiscard]] OpCounts share_of(OpCounts ops) const;
    /// Of something in `slices` slices, those that it touches.
    [[nodiscard]] Range slices_of(std::int64_t slices) const {
        return {units.begin * slices / of, ceil_div(units.end * slices, of)};
    }
    /// One of `count` nearly equal portions of it.
    [[nodiscard]] Portion part(std::int64_t index, std::int64_t count) const {
        return {{units.begin + units.size() * index / count,
                 units.begin + units.size() * (index + 1) / count},
                of};
    }
};

/// Collects the actions of one plan. It knows how streams and parameters reach a core.
class PlanBuilder {
public:
    /// Where a burst's words can be read, once `ready`.
    struct Source {
        Region region;
        Amount amount;
        After ready;
    };

    /// `home` is the cluster in whose registers the lane's fused streams are.
    PlanBuilder(const Target& target, const Program& program, const Actor& actor, std::int64_t home)
        : target_(target), program_(program), actor_(actor), home_(home) {}

    Plan take() { return std::move(plan_); }

    After act(const Route& route, Action action, const After& after);
    After move(const Region& from, const Region& to, Action action, const After& after);
    After move(const Region& from, const Region& to, const Amount& amount, const After& after) {
        return move(from, to, Action{.amount = amount}, after);
    }
    After compute(std::int64_t cluster, Action action, const After& after) {
        return act({Route::Kind::core, cluster}, std::move(action), after);
    }

    /// One for each of the actor's reads.
    std::vector<Source> open_reads();
    /// The `own` of `all` equal slices of each vector.
    After deliver(const Source& source, std::int64_t cluster, Range own = {0, 1},
                  std::int64_t all = 1);
    /// A portion of each parameter. `matrix_at` stands in for the place of the first.
    After read_parameters(std::int64_t cluster, const Portion& portion,
                          const std::optional<Region>& matrix_at = std::nullopt);
    void write_parameters(std::int64_t cluster, const Portion& portion, const After& after,
                          const std::optional<Region>& matrix_at = std::nullopt);
    /// The slices of a write that a portion makes, where the write has `slices` of them.
    After store(std::size_t write, std::int64_t cluster, const Portion& portion,
                std::int64_t slices, After after);
    /// Moves the vectors that are complete out of the write's line buffer.
    void flush(std::size_t write, const After& after);

    [[nodiscard]] double bytes(std::int64_t words) const {
        return static_cast<double>(words * target_.spec.word_bits) / 8;
    }
    [[nodiscard]] double parameter_bytes(ParameterId id, std::int64_t words) const {
        return static_cast<double>(words * target_.bits_of(id)) / 8;
    }

private:
    [[nodiscard]] Region ring_of(const Stream& stream) const;
    [[nodiscard]] Amount amount_of(const ParameterTraffic& traffic, std::int64_t words) const;

    const Target& target_;
    const Program& program_;
    const Actor& actor_;
    std::int64_t home_;
    Plan plan_;
};

/// Each fills in the actor's plans and changeovers.
void plan_on_tiles(const Target& target, const Program& program, Actor& actor);
void plan_on_cache(const Target& target, const Program& program, Actor& actor);
void plan_on_cores(const Target& target, const Program& program, Actor& actor);

}  // namespace crosstile
