#pragma once

#include "sim/compile/program.h"

namespace crosstile {

/// A tile takes its updates in order, so a layer of few tiles cannot keep the threads busy, and
/// one of many makes them wait for each other. These are the update actors that end sooner with a
/// thread each, longest first. They touch nothing in common, and none is ready later than the
/// program's first update.
std::vector<ActorId> narrow_updates(const Target& target, const Program& program,
                                    std::int64_t threads);

}  // namespace crosstile
