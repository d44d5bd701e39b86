#pragma once

#include "sim/run/simulation.h"
#include "sim/values/values_ahead.h"

namespace crosstile {

/// Runs a job whose values are computed ahead of its bursts, on another thread if there is one.
/// The machine takes the same transactions, and each tile gets its vectors' activity from a log.
/// If it `may_sample`, the machine takes only enough steps to know the time of all.
void run_with_values_ahead(Simulation& simulation, Driver& driver, ProgramValues& values,
                           NetworkState& state, Job job, Account& account, bool may_sample);

}  // namespace crosstile
