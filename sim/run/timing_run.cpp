#include "sim/run/timing_run.h"

#include "models/analog/assumed_activity.h"

namespace crosstile {

RunReport run_timing(const Graph& graph, const Config& config, const RunOptions& options,
                     const RunHooks& hooks) {
    Simulation simulation(graph, config, options);
    const Target& target = simulation.target();
    const auto measured =
        hooks.rates ? hooks.rates(target) : std::vector<std::vector<AssumedRates>>();
    std::deque<AssumedActivity> activities;
    for (std::size_t index = 0; index < target.mapping.matrices.size(); ++index) {
        const MappedMatrix& matrix = target.mapping.matrices[index];
        for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
            simulation.sources()[index].push_back(&activities.emplace_back(
                matrix.blocks[block].shape, simulation.parameters_of(matrix),
                measured.empty() ? config.assume : measured[index][block]));
        }
    }
    for (Collector* collector : hooks.collectors) {
        simulation.ledger().add_collector(*collector);
    }
    Account account;
    Driver& driver = simulation.add_driver(options.task);
    while (account.steps < options.steps) {
        const Stretch stretch =
            stretch_from(account.steps, options.steps, options.batch, options.samples_per_epoch);
        simulation.run(driver,
                       {.first_step = stretch.first_step,
                        .steps = stretch.steps,
                        .batch = stretch.batch,
                        .on_progress = hooks.progress_of(stretch, options.steps)},
                       account);
    }
    return simulation.report(account);
}

}  // namespace crosstile
