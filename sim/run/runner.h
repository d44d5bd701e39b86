#pragma once

#include "models/analog/assumed_activity.h"
#include "sim/cost/pricing.h"
#include "sim/run/simulation.h"
#include "sim/values/profile.h"
#include "sim/values/program_values.h"

namespace crosstile {

/// Steps of one size within an epoch.
struct Stretch {
    std::int64_t first_step = 0;
    std::int64_t steps = 0;
    std::int64_t batch = 0;
    std::int64_t epoch = 0;
    std::int64_t first_sample = 0;  ///< Within the epoch.
    bool ends_epoch = false;
};

/// The stretch that starts at `step`, and ends at `end` or before.
Stretch stretch_from(std::int64_t step, std::int64_t end, std::int64_t batch,
                     std::optional<std::int64_t> samples_per_epoch);

/// By matrix, then by block.
using BlockRates = std::vector<std::vector<AssumedRates>>;

/// What a caller may attach to a run.
struct RunHooks {
    Platform platform;
    std::function<void(double share)> on_progress;
    std::filesystem::path profile;       ///< Timing mode takes its rates in place of the config's.
    const Mapping* mapping = nullptr;    ///< In place of the mapper's.
    std::filesystem::path mapping_file;  ///< The same, as --save-mapping wrote it.
    bool keeps_mapping_text = false;
    std::function<void(double share)> on_search_progress;
    /// May move blocks to other tiles before the program is made.
    std::function<void(Mapping& mapping)> edit_mapping;

    /// Turns the share of a stretch into the share of the run.
    [[nodiscard]] std::function<void(double)> progress_of(const Stretch& stretch,
                                                          std::int64_t steps) const;
};

/// Compiles a network, evaluates it and times it. The command and both peripherals run on this;
/// they differ only in the jobs that they give it.
class Runner {
public:
    /// One of the network's programs, ready to run.
    struct Pass {
        Program program;
        Driver* driver = nullptr;
        std::optional<ProgramValues> values;  ///< Once load_values() has been called.
    };
    /// Sets a stretch's feeds and sinks. Not called without values.
    using Connect = std::function<void(ProgramValues& values, const Stretch& stretch)>;

    /// Maps the network. `graph` and `config` must outlive it. Throws InputError if it does not
    /// fit.
    Runner(const Graph& graph, const Config& config, const RunOptions& options, RunHooks hooks);

    /// The first pass is the one that the report describes. Add all of them first.
    Pass& add_pass(Task task);
    Pass& add_pass(Program program);

    // Then choose where the tiles' activity comes from, by one of these three.
    /// From `rates`, or else from the profile, or else from the config's. Each call starts afresh.
    void assume_activity(const BlockRates* rates = nullptr);
    NetworkState& load_values(bool keeps_exact_weights);
    std::span<std::vector<ActivitySource*>> sources() { return simulation_.sources(); }

    void run(
        Pass& pass, Job job, Account& account,
        const std::function<void(ProgramValues&)>& connect = [](ProgramValues&) {});
    /// `samples` samples in steps of the run's batch. `job` gives the first step and the learning
    /// rate. Returns the number of steps.
    std::int64_t run_samples(Pass& pass, std::int64_t samples, const Job& job, Account& account,
                             const Connect& connect);
    /// Lets devices drift until `seconds` after programming. Returns what compensation took.
    Account age(double seconds);

    [[nodiscard]] RunReport report(const Account& account) const;
    /// The energies that the report would give.
    [[nodiscard]] Bill bill(const Account& account) const;
    /// Whether the work of many steps may be sent through the units at once.
    [[nodiscard]] bool allows_bulk_work() const;

    [[nodiscard]] const Target& target() const { return target_; }
    [[nodiscard]] const RunOptions& options() const { return options_; }
    [[nodiscard]] const RunHooks& hooks() const { return hooks_; }
    /// Once assume_activity() has read it.
    [[nodiscard]] const std::optional<Profile>& profile() const { return profile_; }
    Simulation& simulation() { return simulation_; }
    /// Null in timing mode.
    NetworkState* state() { return state_.get(); }
    [[nodiscard]] const NetworkState* state() const { return state_.get(); }
    /// By matrix, then by block.
    std::vector<std::deque<AssumedActivity>>& assumed() { return assumed_; }

private:
    RunOptions options_;
    RunHooks hooks_;
    MachineCosts costs_;
    std::optional<SearchRecord> search_;
    Mapping mapping_;
    Target target_;
    std::optional<Profile> profile_;
    std::vector<std::deque<AssumedActivity>> assumed_;
    std::unique_ptr<NetworkState> state_;
    std::deque<Pass> passes_;
    Simulation simulation_;
};

}  // namespace crosstile
