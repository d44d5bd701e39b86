#include "sim/cosim/peripheral/engine.h"

#include "sim/io/files.h"

namespace crosstile {

Engine::Engine(const std::filesystem::path& file, const PeripheralOptions& options,
               const Registry* registry)
    : config_(load_config(find_input(file), options.overrides, registry)) {
    config_.analog.bound_checker = options.bound_checker;
    if (config_.mapping.grows_rows || config_.mapping.grows_columns) {
        const std::string key = config_.mapping.grows_rows ? "tile.grow_rows" : "tile.grow_columns";
        throw InputError(config_.origin_of(key),
                         key + ": a peripheral exists before its network, so give its tiles' size");
    }
}

Task Engine::hardware_task() const {
    return has_optimizer(config_.analog) ? Task::training : Task::inference;
}

}  // namespace crosstile
