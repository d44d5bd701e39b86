#include "crosstile/compile.h"

#include <fmt/format.h>

#include "sim/cosim/image/image.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/run/prepare/grown_tiles.h"

namespace crosstile {

std::vector<std::uint8_t> compile_network(const std::filesystem::path& config,
                                          const std::filesystem::path& workload,
                                          const CompileOptions& options) {
    const Config machine = load_config(find_input(config), options.overrides, options.registry);
    const bool trains = options.for_training.value_or(has_optimizer(machine.analog));
    ImageSettings settings{.workload = {.workload = workload,
                                        .weights = options.weights,
                                        .dimensions = options.dimensions,
                                        .skipped_passes = options.skipped_passes},
                           .task = trains ? Task::training : Task::inference,
                           .seed = options.seed};
    const Graph graph = prepare_graph(settings.workload, machine, settings.task);
    if (const auto grown = grown_tile_keys(machine, graph); !grown.empty()) {
        CompileOptions larger = options;
        larger.overrides.insert(larger.overrides.end(), grown.begin(), grown.end());
        return compile_network(config, workload, larger);
    }
    settings.batch = options.batch.value_or(graph.batch.value_or(1));
    if (settings.batch < 1 || settings.batch > limits::batch) {
        throw InputError({"batch"}, fmt::format("expected a whole number from 1 to {}, got {}",
                                                limits::batch, settings.batch));
    }
    const std::string image = make_image(settings, graph, machine);
    return {image.begin(), image.end()};
}

}  // namespace crosstile
