#pragma once

#include <filesystem>

#include "crosstile/peripheral.h"

namespace crosstile {

struct TileOptions : PeripheralOptions {
    /// Of the devices' variation and of all noise. Give each tile of a platform its own.
    std::uint64_t seed = 0;
    /// The kinds that the config may name, from "models/kinds/registry.h"; null for the built-in
    /// ones.
    const Registry* registry = nullptr;
};

/// One tile of a config file, with what its optimizer needs, as a device on a bus: it is
/// programmed, read and updated with vectors in the host's memory.
class TilePeripheral : public Peripheral {
public:
    /// A relative path that does not exist is looked up among the shipped files. Throws
    /// std::runtime_error, which names the file, line and key, for a bad config.
    TilePeripheral(const sc_core::sc_module_name& name, const std::filesystem::path& config,
                   const TileOptions& options = {});
};

}  // namespace crosstile
