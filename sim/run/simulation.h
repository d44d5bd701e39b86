#pragma once

#include <memory>

#include "sim/run/driver/bulk_work.h"
#include "sim/run/driver/driver.h"
#include "sim/trace/ledger.h"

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

/// A network on a machine. A process can hold several, but all must be made, and given their
/// drivers, before any runs.
class Simulation {
public:
    /// `graph` and `config` must outlive it. Throws InputError if the network does not fit.
    /// With a `hosted` machine, one that was built ahead in somebody else's platform, it builds no
    /// module and never starts the kernel: its runs suspend the calling SC_THREAD.
    Simulation(const Graph& graph, const Config& config, const RunOptions& options,
               Machine* hosted = nullptr);
    ~Simulation();
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    /// A driver for `task` at the run's batch. A training run may add one for inference.
    Driver& add_driver(Task task);
    /// Runs the kernel until the job is done, and books it to `account`.
    void run(Driver& driver, Job job, Account& account);
    /// Sends drift compensation's reads, by matrix and block, through each tile that holds a block.
    void compensate(std::vector<std::vector<UpdateActivity>>& reads, Account& account);
    /// Sends the work through the units. Only the counts, bytes and energies that it books mean
    /// anything.
    void charge(BulkWork& work, Account& account);
    [[nodiscard]] RunReport report(const Account& account) const;
    /// What the report would give as the total, with leakage.
    [[nodiscard]] Joules energy(const Account& account) const;

    [[nodiscard]] const Target& target() const { return target_; }
    [[nodiscard]] const AnalogParameters& parameters_of(const MappedMatrix& matrix) const {
        return matrix.precision ? matrix.precision->parameters : machine_.parameters();
    }
    [[nodiscard]] const Program& program(std::size_t driver) const { return programs_[driver]; }
    [[nodiscard]] Ticks now() const { return machine_.sequencer().now(); }
    /// Call it once before a run. With none, the machine need not keep in step with the kernel.
    void attach(const std::vector<Collector*>& collectors);
    /// Leaves its modules to the kernel's registry, which lasts as long as the process. Taking them
    /// apart would be a tenth of a short run. The kernel must not run once this object has gone.
    void leave_machine_standing() { leaves_machine_ = true; }
    Ledger& ledger() { return ledger_; }
    /// Fill in every block before a run.
    ActivitySources& sources() { return sources_; }

private:
    void run_kernel(Account& account);

    RunOptions options_;
    MachineSpec spec_;
    Mapping mapping_;
    Target target_;
    Ledger ledger_;
    std::unique_ptr<Machine> own_machine_;
    Machine& machine_;
    bool leaves_machine_ = false;
    ActivitySources sources_;
    std::deque<Program> programs_;
    std::deque<Driver> drivers_;
};

}  // namespace crosstile
