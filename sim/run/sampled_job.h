#pragma once

#include "sim/report/run_report.h"
#include "sim/run/simulation.h"
#include "sim/run/step_sampler.h"
#include "sim/values/values_ahead.h"

namespace crosstile {

/// A functional job of which the machine takes only some steps, one straight after the other. The
/// activity of the rest is summed, and goes through the units in bulk at the end.
class SampledJob {
public:
    /// Whether the job is one of which steps can be left out.
    static bool suits(const Driver& driver, const Job& job);

    /// It sets the callbacks of `job`, which the simulation must then run.
    SampledJob(Simulation& simulation, Driver& driver, Job& job, Account& account);
    SampledJob(const SampledJob&) = delete;
    SampledJob& operator=(const SampledJob&) = delete;

    /// Call it with every log in turn. Returns whether the log is for the machine.
    bool admits(const ActivityLog& log);
    /// Once the machine has run, adds the untimed steps to the account.
    void finish();

private:
    [[nodiscard]] StepWork work_of(const ActivityLog& log) const;

    Simulation& simulation_;
    Driver& driver_;
    Account& account_;
    std::int64_t steps_;
    std::int64_t batch_;
    StepSampler sampler_;
    bool is_step_timed_ = true;
    std::vector<std::vector<ActivitySums>> untimed_;  ///< By actor, then by block.
};

/// Gives the share of the steps that were timed, and the confidence interval of the latency.
void add_sampling_notes(const Program& program, const Account& account, RunReport& report);

}  // namespace crosstile
