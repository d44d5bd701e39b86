#pragma once

#include <memory>
#include <span>

#include "sim/run/critical_path.h"
#include "sim/run/driver/bulk_work.h"
#include "sim/run/held_units.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// Where a run's modules live.
struct Platform {
    /// One that was built ahead in somebody else's simulation. The run then builds no module and
    /// never starts the kernel: it suspends the calling SC_THREAD.
    Machine* hosted = nullptr;
    std::vector<BridgeBase*> bridges;  ///< For a machine of the run's own.
    std::vector<Collector*> collectors;
    /// The process ends after this run, so the machine need not be taken apart, which would be a
    /// tenth of a short run.
    bool ends_process = false;
};

/// A machine in simulated time, with the ledger of what it does. A process can hold several, but
/// all must be made, and given their drivers, before any runs.
class Simulation {
public:
    /// `target` must outlive it.
    Simulation(const Target& target, const Platform& platform);
    ~Simulation();
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    /// Builds the units that the program names. It must outlive the simulation.
    Driver& add_driver(const Program& program);
    /// Runs the kernel until the job is done, and books it to `account`.
    void run(Driver& driver, Job job, Account& account);
    /// Sends one job to each tile that holds a block, outside any program. For drift compensation,
    /// `reads` holds each block's reads, by matrix.
    void use_every_tile(TileOperation operation, Account& account,
                        std::vector<std::vector<UpdateActivity>>* reads = nullptr);
    /// Sends the work through the units. Only the counts and meters of its account mean anything.
    [[nodiscard]] Account charge(BulkWork& work);

    /// Within a job, brings the power states and the critical path of its account up to now.
    void settle(Account& account);

    /// Once all drivers have been added.
    [[nodiscard]] const std::vector<HeldUnit>& units() const;
    [[nodiscard]] Ticks now() const { return machine_.sequencer().now(); }
    [[nodiscard]] bool is_hosted() const { return own_machine_ == nullptr; }
    [[nodiscard]] const Machine& machine() const { return machine_; }
    [[nodiscard]] const std::vector<Resource>& resources() const { return ledger_.resources(); }
    /// By matrix, then by block. Fill in every block before a run.
    std::span<std::vector<ActivitySource*>> sources() { return sources_; }

private:
    void open(Account& account);
    void run_kernel(Account& account);

    const Target& target_;
    Ledger ledger_;
    std::unique_ptr<Machine> own_machine_;
    Machine& machine_;
    bool leaves_machine_;
    ActivitySources sources_;
    std::deque<Driver> drivers_;
    mutable std::optional<std::vector<HeldUnit>> units_;
    bool has_run_ = false;
    CriticalPath critical_path_;
    Delays critical_before_;  ///< Of the open account, before its job.
};

}  // namespace crosstile
