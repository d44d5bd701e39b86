#include "sim/run/simulation.h"

#include <fmt/core.h>

#include "sim/base/limits.h"
#include "sim/base/text.h"
#include "sim/config/machine_spec.h"
#include "sim/run/summary.h"

namespace crosstile {
namespace {

/// Refuses a run whose counts could overflow, or that no machine would finish.
void check_work(const Graph& graph, const Config& config, const RunOptions& options) {
    double operations = 0;
    double vectors = 0;
    for (const Node& node : graph.nodes) {
        const auto firings = static_cast<double>(node.op->firings());
        const MatrixShape matrix = node.op->matrix().value_or(MatrixShape{1, 1, 1});
        const Work work = node.op->work(options.task);
        operations += firings * (static_cast<double>(matrix.weights()) * std::max(config.assume.pulse_density, 1.0) +
                                 static_cast<double>(work.forward.sum() + work.backward.sum()) +
                                 static_cast<double>(graph.tensors[node.output].type.width()));
        vectors += firings * static_cast<double>(ceil_div(matrix.weights(), config.hardware.tile_rows * config.hardware.tile_columns));
    }
    const double samples = static_cast<double>(options.batch) * static_cast<double>(options.steps);
    if (operations * samples > limits::operations || vectors * samples > limits::simulated_vectors) {
        throw InputError(graph.origin, fmt::format("--batch {} and --steps {} make {:.3g} operations on {:.3g} vectors; the limits are {:g} and {:g}",
                                                   options.batch, options.steps, operations * samples, vectors * samples, limits::operations, limits::simulated_vectors));
    }
}

MachineSpec checked_spec(const Graph& graph, const Config& config, const RunOptions& options) {
    check_task(config, options.task);
    check_work(graph, config, options);
    return machine_spec(config, options.task);
}

}  // namespace

Simulation::Simulation(const Graph& graph, const Config& config, const RunOptions& options)
    : options_(options),
      spec_(checked_spec(graph, config, options)),
      mapping_(map_network(graph, config, spec_, options.task)),
      target_{graph, mapping_, config, spec_},
      ledger_(graph.layers.size()),
      machine_(sc_core::sc_gen_unique_name("machine"), spec_, analog_parameters(config, options.task), mapping_.plan, ledger_),
      sources_(mapping_.matrices.size()) {}

Driver& Simulation::add_driver(Task task) {
    return drivers_.emplace_back(target_, programs_.emplace_back(make_program(target_, task, options_.batch)), sources_, machine_);
}

void Simulation::run(Driver& driver, Job job, Account& account) {
    ledger_.open(account);
    account.steps += job.steps;
    account.samples += job.steps * job.batch;
    job.on_step_done = [this, also = std::move(job.on_step_done)](std::int64_t step) {
        ledger_.close_step(step);
        if (also) {
            also(step);
        }
    };
    const Ticks begin = sc_core::sc_time_stamp().value();
    driver.start(std::move(job));
    sc_core::sc_start();
    try {
        machine_.sequencer().rethrow_error();
    } catch (const TimeOverflow& error) {
        throw InputError({target_.config.file}, error.what());
    }
    driver.check_finished();
    account.elapsed += Timebase().seconds(sc_core::sc_time_stamp().value() - begin);
}

RunReport Simulation::report(const Account& account) const {
    return summarise(target_, programs_.front(), ledger_.resources(), account, options_);
}

}  // namespace crosstile
