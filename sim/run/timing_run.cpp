#include "sim/run/timing_run.h"

#include "models/analog/assumed_activity.h"

namespace crosstile {

RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options, const RunHooks& hooks) {
    Simulation simulation(graph, config, options);
    const Target& target = simulation.target();
    std::deque<AssumedActivity> activities;
    for (std::size_t index = 0; index < target.mapping.matrices.size(); ++index) {
        const MappedMatrix& matrix = target.mapping.matrices[index];
        for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
            simulation.sources()[index].push_back(&activities.emplace_back(
                matrix.blocks[block].shape, simulation.parameters(), hooks.rates ? hooks.rates(target, index, block) : config.assume,
                matrix.vectors_per_sample * options.batch));
        }
    }
    for (Collector* collector : hooks.collectors) {
        simulation.ledger().add_collector(*collector);
    }
    Account account;
    simulation.run(simulation.add_driver(options.task), {.steps = options.steps, .batch = options.batch, .on_progress = hooks.on_progress}, account);
    return simulation.report(account);
}

}  // namespace crosstile
