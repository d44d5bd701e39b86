#include "sim/compile/plan_builder.h"

// The plans of actors that use no tiles.

namespace crosstile {
namespace {

class CorePlanner {
public:
    CorePlanner(const Target& target, const Program& program, const Actor& actor, std::int64_t lane)
        : program_(program),
          actor_(actor),
          cores_(actor.cores.begin() + lane * actor.parts,
                 actor.cores.begin() + (lane + 1) * actor.parts),
          builder_(target, program, actor, cores_[0]),
          shape_(target.graph.nodes[actor.node].op->matrix().value_or(MatrixShape())) {}

    Plan plan(std::int64_t fold) {
        std::vector<After> operands(cores_.size());
        for_each_part(fold, [&](std::size_t part, const Portion& portion) {
            operands[part] = builder_.read_parameters(cores_[part], portion, fold_room(part));
        });
        const std::vector<PlanBuilder::Source> sources = builder_.open_reads();
        std::vector<After> stored(actor_.writes.size());
        After computed;
        for_each_part(fold, [&](std::size_t part, const Portion& portion) {
            const After done =
                compute(part, portion, operands[part] + gather(part, portion, sources));
            computed = computed + done;
            builder_.write_parameters(cores_[part], portion, done, fold_room(part));
            for (std::size_t write = 0; write < stored.size(); ++write) {
                stored[write] = stored[write] + builder_.store(write, cores_[part], portion,
                                                               actor_.writes[write].slices, done);
                if (is_alone()) {
                    builder_.flush(write, stored[write]);
                }
            }
        });
        for (std::size_t write = 0; !is_alone() && write < stored.size(); ++write) {
            builder_.flush(write, stored[write]);
        }
        if (!is_alone() && actor_.lanes == 1 && fold + 1 >= actor_.folds) {
            builder_.compute(cores_[0], {.finishes_values = true}, computed);
        }
        return builder_.take();
    }

    /// Writes the last fold's gradients back, and fetches the next fold's weights or gradients.
    Plan changeover(std::int64_t next) {
        const ParameterTraffic& traffic = actor_.parameters[0];
        const Region& stored = program_.parameters[traffic.parameter];
        const auto amount = [&](std::int64_t words) {
            return Amount{Amount::Of::firings, builder_.parameter_bytes(traffic.parameter, words),
                          std::nullopt, true};
        };
        std::vector<After> freed(cores_.size());
        if (next > 0) {
            for_each_part(next - 1, [&](std::size_t part, const Portion& portion) {
                freed[part] = builder_.move(program_.fold_room.at(cores_[part]), stored,
                                            amount(portion.share_of(traffic.written)), {});
            });
        }
        if (next < actor_.folds) {
            for_each_part(next, [&](std::size_t part, const Portion& portion) {
                builder_.move(stored, program_.fold_room.at(cores_[part]),
                              amount(portion.share_of(traffic.read)), freed[part]);
            });
        }
        return builder_.take();
    }

private:
    [[nodiscard]] bool is_alone() const { return actor_.cores.size() == 1 && actor_.folds == 0; }
    [[nodiscard]] std::optional<Region> fold_room(std::size_t part) const {
        return actor_.folds > 0 ? std::optional(program_.fold_room.at(cores_[part])) : std::nullopt;
    }

    template <typename Visit>
    void for_each_part(std::int64_t fold, Visit visit) const {
        const Portion all{{0, actor_.units}, actor_.units};
        const Portion of_fold = all.part(fold, std::max<std::int64_t>(actor_.folds, 1));
        for (std::size_t part = 0; part < cores_.size(); ++part) {
            if (const Portion portion = of_fold.part(static_cast<std::int64_t>(part), actor_.parts);
                portion.units.size() > 0) {
                visit(part, portion);
            }
        }
    }

    After gather(std::size_t part, const Portion& portion,
                 const std::vector<PlanBuilder::Source>& sources) {
        After arrived;
        for (std::size_t read = 0; read < sources.size(); ++read) {
            const std::int64_t slices = actor_.reads[read].slices;
            arrived = arrived + builder_.deliver(sources[read], cores_[part],
                                                 portion.slices_of(slices), slices);
        }
        // The home hands out the last firing's state, which every core needs.
        if (actor_.is_sequential && part > 0) {
            const std::int64_t words =
                actor_.kind == ActorKind::backward ? shape_.columns : shape_.rows;
            arrived =
                arrived + builder_.move(registers_of(cores_[0]), registers_of(cores_[part]),
                                        Amount{Amount::Of::firings, builder_.bytes(words)}, {});
        }
        return arrived;
    }

    After compute(std::size_t part, const Portion& portion, const After& operands) {
        return builder_.compute(
            cores_[part],
            {.amount = {actor_.seen_keys ? Amount::Of::keys : Amount::Of::firings},
             .ops = portion.share_of(actor_.ops),
             .finishes_values = is_alone()},
            operands);
    }

    const Program& program_;
    const Actor& actor_;
    std::vector<std::int64_t> cores_;  ///< Of the lane.
    PlanBuilder builder_;
    MatrixShape shape_;
};

}  // namespace

void plan_on_cores(const Target& target, const Program& program, Actor& actor) {
    const auto planner = [&](std::int64_t lane) {
        return CorePlanner(target, program, actor, lane);
    };
    for (std::int64_t lane = 0; actor.folds == 0 && lane < actor.lanes; ++lane) {
        actor.plans.push_back(planner(lane).plan(0));
    }
    for (std::int64_t fold = 0; actor.folds > 0 && fold <= actor.folds; ++fold) {
        actor.changeovers.push_back(planner(0).changeover(fold));
        if (fold < actor.folds) {
            actor.plans.push_back(planner(0).plan(fold));
        }
    }
}

}  // namespace crosstile
