#pragma once

#include <filesystem>

#include "crosstile/compile.h"
#include "crosstile/peripheral.h"

namespace crosstile {

struct AcceleratorOptions : PeripheralOptions {
    /// SystemC builds no module once it runs, so at most this many tiles are built ahead, and
    /// LOAD refuses a network that needs more. No result depends on it. 0 stands for 1024, or for
    /// the tiles that the config states, up to 8192.
    std::int64_t most_tiles = 0;
    /// For functional mode's kernels. No result depends on it.
    int threads = 1;
    /// The kinds that the config may name, from "models/kinds/registry.h"; null for the built-in
    /// ones.
    const Registry* registry = nullptr;
    /// From "models/fabric/bridge.h", each bound to its target. Not owned.
    std::vector<BridgeBase*> bridges;
    /// A network that is loaded in timing mode takes its activity from this file, as with
    /// `simulate --profile`. LOAD refuses a network that the profile was not measured on.
    std::filesystem::path profile;
};

/// The machine of a config file as a device on a bus. It runs compiled networks on buffers in the
/// host's memory, with the modules and the driver that `simulate` uses.
class Accelerator : public Peripheral {
public:
    /// A relative path that does not exist is looked up among the shipped files. Throws
    /// std::runtime_error, which names the file, line and key, for a bad config.
    Accelerator(const sc_core::sc_module_name& name, const std::filesystem::path& config,
                const AcceleratorOptions& options = {});

    /// The JSON report of `simulate` for the jobs that the counters cover, with its `warnings` as a
    /// list. Empty if there are no such jobs.
    [[nodiscard]] std::string report() const;
    /// Writes a network that was compiled for training as `simulate --save-weights` does. Throws
    /// std::runtime_error if there is none, or during a job.
    void save_weights(const std::filesystem::path& folder) const;
    /// Writes the activity of the jobs since LOAD as `simulate --save-profile` does. Throws
    /// std::runtime_error unless a network is loaded in functional mode, or during a job.
    void save_profile(const std::filesystem::path& file) const;
};

}  // namespace crosstile
