#include "sim/compile/plan.h"

#include "sim/compile/plan_builder.h"

namespace crosstile {

void plan_actors(const Target& target, Program& program) {
    for (Actor& actor : program.actors) {
        actor.plans.clear();
        actor.changeovers.clear();
        (actor.cache                         ? plan_on_cache
         : target.tiles_of(actor) == nullptr ? plan_on_cores
                                             : plan_on_tiles)(target, program, actor);
    }
}

}  // namespace crosstile
