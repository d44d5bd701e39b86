#pragma once

#include "sim/run/runner.h"
#include "sim/values/functional_setup.h"

namespace crosstile {

/// What the chip does in a run of hardware-aware training: it infers once, on the test data or
/// else on one batch. Throws InputError if the config cannot be trained for.
RunOptions options_of_chip(const Config& config, const RunOptions& options,
                           const FunctionalSetup& setup);

/// The steps of hardware-aware training. They have values, but neither a time nor a cost.
class OffChipTraining {
public:
    /// `target` and `state` must outlive it.
    OffChipTraining(const Target& target, NetworkState& state, const RunOptions& options);

    /// It counts its steps in `account`.
    void run(Job job, Account& account, const std::function<void(ProgramValues&)>& connect);
    [[nodiscard]] const Program& program() const { return program_; }

    /// Says whose cost the report gives.
    static void add_note(RunReport& report, const RunOptions& training);

private:
    const Target& target_;
    NetworkState& state_;
    Program program_;
    ProgramValues values_;
};

}  // namespace crosstile
