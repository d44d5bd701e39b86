#include "sim/cosim/peripheral/engine.h"

#include "sim/io/files.h"

namespace crosstile {

Engine::Engine(const std::filesystem::path& file, const PeripheralOptions& options)
    : config_(load_config(find_input(file), options.overrides)) {
    config_.analog.bound_checker = options.bound_checker;
}

Task Engine::hardware_task() const {
    return config_.analog.optimizer.kind == OptimizerKind::none ? Task::inference : Task::training;
}

}  // namespace crosstile
