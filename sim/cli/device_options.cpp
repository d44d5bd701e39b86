#include "sim/cli/device_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/inference_device.h"

namespace crosstile {

void check_device_options(const Arguments& arguments, const Config& config, const Graph& graph,
                          Task task) {
    const auto has_conductances = [](const Config& own) {
        return inference_model_of(own.analog.device) != nullptr;
    };
    if (!arguments.save_conductances.empty() && !has_conductances(config) &&
        std::ranges::none_of(config.tile_types, [&](const TileType& type) {
            return has_conductances(*type.config);
        })) {
        throw InputError({"--save-conductances"},
                         "needs an inference device or a drift.kind, which give weights their "
                         "conductances; --save-weights writes what other devices hold");
    }
    if (std::error_code error;
        std::filesystem::equivalent(arguments.save_conductances, arguments.out, error) ||
        std::filesystem::equivalent(arguments.save_conductances, arguments.save_weights, error)) {
        throw InputError({"--save-conductances"}, "needs a folder of its own");
    }
    const bool masks = config.analog.masks_gradients && task == Task::training &&
                       arguments.mode == Mode::functional;
    for (const Node& node : graph.nodes) {
        if (masks && node.op->matrix() && node.op->is_recurrent()) {
            throw InputError(config.origin_of("backward.mask_saturated"),
                             "backward.mask_saturated: is not modelled for recurrent layers");
        }
    }
}

}  // namespace crosstile
