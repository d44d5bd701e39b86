#pragma once

#include "sim/compile/program.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// Joins the ledger's sums with what the mapping knows.
RunReport summarise(const Target& target, const Program& program,
                    const std::vector<Resource>& resources, const Account& account,
                    const RunOptions& options);

/// The part of it that tells what the passes made of the network.
void add_compiler_statistics(const Target& target, const Program& program, RunReport& report);

/// Warns of laws used outside their fitted range, and prices the run at the ends of the ranges.
void add_pricing(const Target& target, RunReport& report);

/// Pulses per device, from the layers' cost items.
void add_endurance(const Target& target, RunReport& report);

}  // namespace crosstile
