#pragma once

#include "sim/compile/program.h"
#include "sim/cost/pricing.h"
#include "sim/report/run_report.h"

namespace crosstile {

class Machine;

/// Joins the ledger's sums with what the mapping knows.
RunReport summarise(const Target& target, const Program& program,
                    const std::vector<Resource>& resources, const std::vector<HeldUnit>& units,
                    const Account& account, const RunOptions& options);

/// The part of it that tells what the passes made of the network.
void add_compiler_statistics(const Target& target, const Program& program, RunReport& report);

/// Warns of laws used outside their fitted range, prices the run at the ends of the parts' ranges,
/// and works out the devices' wear.
void add_cost_notes(const Target& target, const std::vector<HeldUnit>& units,
                    const Account& account, RunReport& report);

/// The keys behind the critical path, and those behind the energy.
void add_advice(const Target& target, const Account& account, RunReport& report);

/// For timing mode: how much rests on rates that stand in for values.
void add_assumed_shares(const Target& target, const Account& account, RunReport& report);

/// How the weights get to the tiles, how the mapping was found, and whether it wastes tiles.
void add_mapping_notes(const Target& target, RunReport& report);

/// Says which memories an outside target has timed.
void add_bridge_notes(const Machine& machine, RunReport& report);

}  // namespace crosstile
