#include "sim/run/simulation.h"

#include <fmt/core.h>

#include <tuple>

#include "sim/config/machine_spec.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/run/layer_specs.h"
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
        operations += firings * (static_cast<double>(matrix.weights()) *
                                     std::max(config.assume.pulse_density, 1.0) +
                                 static_cast<double>(work.forward.sum() + work.backward.sum()) +
                                 static_cast<double>(graph.tensors[node.output].type.width()));
        vectors += firings *
                   static_cast<double>(ceil_div(
                       matrix.weights(), config.hardware.tile_rows * config.hardware.tile_columns));
    }
    const double samples = static_cast<double>(options.batch) * static_cast<double>(options.steps);
    if (operations * samples > limits::operations ||
        vectors * samples > limits::simulated_vectors) {
        throw InputError(
            graph.origin,
            fmt::format("--batch {} and --steps {} make {:.3g} operations on {:.3g} vectors; the "
                        "limits are {:g} and {:g}",
                        options.batch, options.steps, operations * samples, vectors * samples,
                        limits::operations, limits::simulated_vectors));
    }
}

MachineSpec checked_spec(const Graph& graph, const Config& config, const RunOptions& options) {
    check_task(config, options.task);
    check_work(graph, config, options);
    return LayerSpecs(graph, config, options.task).machine();
}

}  // namespace

Stretch stretch_from(std::int64_t step, std::int64_t end, std::int64_t batch,
                     std::optional<std::int64_t> samples_per_epoch) {
    if (!samples_per_epoch) {
        return {step, end - step, batch, 0, step * batch};
    }
    const std::int64_t per_epoch = ceil_div(*samples_per_epoch, batch);
    const std::int64_t within = step % per_epoch;
    const std::int64_t left = *samples_per_epoch - within * batch;
    const std::int64_t steps = std::clamp<std::int64_t>(left / batch, 1, end - step);
    return {step,
            steps,
            std::min(batch, left),
            step / per_epoch,
            within * batch,
            within + steps == per_epoch};
}

Simulation::Simulation(const Graph& graph, const Config& config, const RunOptions& options,
                       Machine* hosted)
    : options_(options),
      spec_(checked_spec(graph, config, options)),
      mapping_(map_network(graph, config, spec_, options.task)),
      target_{graph, mapping_, config, spec_},
      ledger_(graph.layers.size()),
      own_machine_(hosted != nullptr
                       ? nullptr
                       : std::make_unique<Machine>(sc_core::sc_gen_unique_name("machine"), spec_,
                                                   analog_parameters(config, options.task),
                                                   mapping_.plan, ledger_)),
      machine_(hosted != nullptr ? *hosted : *own_machine_),
      sources_(mapping_.matrices.size()) {
    if (hosted != nullptr) {
        hosted->refit(spec_, analog_parameters(config, options.task), mapping_.plan, ledger_);
    }
}

Simulation::~Simulation() {
    if (leaves_machine_) {
        std::ignore = own_machine_.release();
    }
}

Driver& Simulation::add_driver(Task task) {
    return drivers_.emplace_back(
        target_, programs_.emplace_back(make_program(target_, task, options_.batch)), sources_,
        machine_);
}

void Simulation::attach(const std::vector<Collector*>& collectors) {
    for (Collector* collector : collectors) {
        ledger_.add_collector(*collector);
    }
    if (collectors.empty() && own_machine_) {
        machine_.sequencer().run_ahead_of_kernel();
    }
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
    for (std::size_t matrix = 0; matrix < sources_.size(); ++matrix) {
        for (ActivitySource* source : sources_[matrix]) {
            source->set_vectors_per_step(job.batch * mapping_.matrices[matrix].vectors_per_sample);
        }
    }
    if (ledger_.wants_waits()) {
        job.on_wait_end = [this](const Wait& wait) { ledger_.end_wait(wait); };
    }
    driver.start(std::move(job));
    run_kernel(account);
    driver.check_finished();
}

void Simulation::compensate(std::vector<std::vector<UpdateActivity>>& reads, Account& account) {
    struct Unheard : CommandListener {
        void on_done(Command& /*command*/) override {}
    } listener;
    ledger_.open(account);
    for (std::size_t index = 0; index < reads.size(); ++index) {
        const MappedMatrix& matrix = mapping_.matrices[index];
        for (std::int64_t tile = 0; tile < matrix.tiles(); ++tile) {
            const std::size_t block = static_cast<std::size_t>(tile) % matrix.blocks.size();
            Command& command = machine_.sequencer().allocate();
            command.envelope.tag = {
                .layer = static_cast<std::uint32_t>(target_.graph.nodes[matrix.users[0]].layer),
                .burst = tile,
                .source = index};
            command.tile_job.fields() = {.operation = TileOperation::compensate,
                                         .shape = matrix.blocks[block].shape,
                                         .source = sources_[index][block],
                                         .precision = matrix.precision.get(),
                                         .activity = &reads[index][block]};
            machine_.sequencer().issue(command, machine_.to_tile(matrix.first_tile + tile),
                                       listener);
        }
    }
    run_kernel(account);
    ledger_.close_step(0);
}

void Simulation::charge(BulkWork& work, Account& account) {
    ledger_.open(account);
    work.issue(machine_.sequencer());
    run_kernel(account);
    ledger_.close_step(0);
}

void Simulation::run_kernel(Account& account) {
    Sequencer& sequencer = machine_.sequencer();
    const Ticks begin = sequencer.now();
    own_machine_ ? sc_core::sc_start() : sequencer.wait_until_idle();
    try {
        sequencer.rethrow_error();
    } catch (const TimeOverflow& error) {
        throw InputError({target_.config.file}, error.what());
    }
    account.elapsed += Timebase().seconds(std::max(sequencer.last_active(), begin) - begin);
}

Joules Simulation::energy(const Account& account) const {
    PerEnum<Component, Joules> energy;
    for (const auto& phases : account.layers) {
        for (const PhaseRecord& record : phases.values) {
            energy += record.energy;
        }
    }
    for (const auto& part : footprint_of(mapping_.plan, spec_).values) {
        energy[Component::leakage] += part.leakage * account.elapsed;
    }
    return energy.sum();
}

RunReport Simulation::report(const Account& account) const {
    return summarise(target_, programs_.front(), ledger_.resources(), account, options_);
}

}  // namespace crosstile
