#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace crosstile {

struct Registry;

/// The options of `simulate --compile`, with its defaults.
struct CompileOptions {
    std::vector<std::string> overrides;  ///< --set
    std::optional<bool> for_training;    ///< --task; by default, if the config has an optimizer.
    std::optional<std::int64_t> batch;
    std::uint64_t seed = 0;
    std::filesystem::path weights;
    std::vector<std::string> dimensions;  ///< --dim, each as "NAME=N".
    std::vector<std::string> skipped_passes;
    /// The kinds that the config may name, from "models/kinds/registry.h"; null for the built-in
    /// ones.
    const Registry* registry = nullptr;
};

/// The bytes that the accelerator's LOAD takes. It builds no module, so it may be called at any
/// time. Throws std::runtime_error for bad input, and if the config's machine cannot run it.
std::vector<std::uint8_t> compile_network(const std::filesystem::path& config,
                                          const std::filesystem::path& workload,
                                          const CompileOptions& options = {});

}  // namespace crosstile
