#pragma once

#include "sim/mapping/program.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// Joins the ledger's sums with what the mapping knows.
RunReport summarise(const Target& target, const Program& program,
                    const std::vector<Resource>& resources, const Account& account,
                    const RunOptions& options);

/// The part of it that tells what the passes made of the network.
void add_compiler_statistics(const Target& target, const Program& program, RunReport& report);

}  // namespace crosstile
