#pragma once

#include "crosstile/peripheral.h"
#include "sim/config/config.h"
#include "sim/cosim/peripheral/host_job.h"

namespace crosstile {

/// What an engine knows between jobs.
struct EngineState {
    bool is_loaded = false;
    std::int64_t input_words = 0;
    std::int64_t output_words = 0;
    std::int64_t target_words = 0;
    bool takes_labels = false;
    std::int64_t batch = 0;
    std::int64_t tiles = 0;
    double loss = 0;
    Counts counts;
    Seconds time;
    Joules energy;
};

/// The commands of one kind of peripheral. All but abort() run in the controller's thread.
class Engine {
public:
    Engine(const std::filesystem::path& file, const PeripheralOptions& options,
           const Registry* registry);
    virtual ~Engine() = default;

    [[nodiscard]] virtual std::uint32_t id() const = 0;
    /// Throws JobError, BusError or Aborted. Anything else leaves the weights in doubt.
    virtual void run(HostJob& job) = 0;
    [[nodiscard]] virtual EngineState state() const = 0;
    virtual void clear_counters() = 0;
    /// Makes a run() that waits for the chip throw Aborted.
    virtual void abort() = 0;
    virtual void unload() = 0;

    [[nodiscard]] const Config& config() const { return config_; }
    /// Training, if the chip has an optimizer's hardware.
    [[nodiscard]] Task hardware_task() const;

private:
    Config config_;
};

}  // namespace crosstile
