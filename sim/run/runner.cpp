#include "sim/run/runner.h"

#include <fmt/format.h>

#include "sim/compile/mapping_file.h"
#include "sim/io/limits.h"
#include "sim/run/layer_kind.h"
#include "sim/run/mapping_choice.h"
#include "sim/run/replay.h"
#include "sim/run/sampled_job.h"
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
        const AssumedRates& rates = config.rates_of(layer_kind_of(*node.op));
        operations +=
            firings * (static_cast<double>(matrix.weights()) * std::max(rates.pulse_density, 1.0) +
                       static_cast<double>(work.forward.sum() + work.backward.sum()) +
                       static_cast<double>(graph.tensors[node.output].type.width()));
        vectors += firings *
                   static_cast<double>(ceil_div(
                       matrix.weights(), config.hardware.tile_rows * config.hardware.tile_columns));
    }
    const std::int64_t rounds = graph.tokens ? graph.tokens->generation.length() : options.steps;
    const double samples = static_cast<double>(options.batch) * static_cast<double>(rounds);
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

MachineCosts checked_costs(const Graph& graph, const Config& config, const RunOptions& options,
                           const Machine* hosted) {
    check_task(config, options.task);
    check_work(graph, config, options);
    return {graph, config, options.task, hosted == nullptr ? Meters() : hosted->design().meters};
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

std::function<void(double)> RunHooks::progress_of(const Stretch& stretch,
                                                  std::int64_t steps) const {
    if (!on_progress) {
        return nullptr;
    }
    return [this, stretch, steps](double share) {
        on_progress(
            (static_cast<double>(stretch.first_step) + share * static_cast<double>(stretch.steps)) /
            static_cast<double>(steps));
    };
}

Runner::Runner(const Graph& graph, const Config& config, const RunOptions& options, RunHooks hooks)
    : options_(options),
      hooks_(std::move(hooks)),
      costs_(checked_costs(graph, config, options, hooks_.platform.hosted)),
      mapping_([&] {
          const MappingProblem problem{graph, config, costs_, options.task};
          Mapping mapping = choose_mapping(problem, options, hooks_, search_);
          if (hooks_.edit_mapping) {
              hooks_.edit_mapping(mapping);
              settle_placement(problem, mapping);
          }
          return mapping;
      }()),
      target_{graph, mapping_, config, costs_},
      simulation_(target_, hooks_.platform) {}

Runner::Pass& Runner::add_pass(Task task) {
    return add_pass(make_program(target_, task, options_.batch));
}

Runner::Pass& Runner::add_pass(Program program) {
    Pass& pass = passes_.emplace_back();
    pass.program = std::move(program);
    pass.driver = &simulation_.add_driver(pass.program);
    return pass;
}

void Runner::assume_activity(const BlockRates* rates) {
    if (!hooks_.profile.empty() && !profile_) {
        profile_ = load_profile(hooks_.profile, target_, options_);
    }
    rates = rates == nullptr && profile_ ? &profile_->rates : rates;
    assumed_.clear();
    assumed_.resize(mapping_.matrices.size());
    std::map<std::pair<LayerKind, std::int64_t>, std::vector<AssumedActivity*>> groups;
    for (std::size_t index = 0; index < assumed_.size(); ++index) {
        const MappedMatrix& matrix = mapping_.matrices[index];
        const LayerKind kind = layer_kind_of(target_.graph, matrix);
        sources()[index].clear();
        for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
            sources()[index].push_back(&assumed_[index].emplace_back(
                matrix.blocks[block].shape, target_.parameters_of(matrix),
                rates != nullptr ? (*rates)[index][block] : target_.config.rates_of(kind)));
            groups[{kind, matrix.vectors_per_sample}].push_back(&assumed_[index].back());
        }
    }
    // A profile has a rate for each block, which gives that block's own counts.
    for (auto alike = groups.begin(); rates == nullptr && alike != groups.end(); ++alike) {
        for (std::size_t index = 0; index < alike->second.size(); ++index) {
            alike->second[index]->stagger(static_cast<std::int64_t>(index),
                                          std::ssize(alike->second));
        }
    }
}

NetworkState& Runner::load_values(bool keeps_exact_weights) {
    state_ = std::make_unique<NetworkState>(target_, options_, keeps_exact_weights);
    std::ranges::move(state_->sources(), sources().begin());
    for (Pass& pass : passes_) {
        pass.values.emplace(target_, pass.program, *state_, options_.seed);
    }
    return *state_;
}

void Runner::run(Pass& pass, Job job, Account& account,
                 const std::function<void(ProgramValues&)>& connect) {
    if (!pass.values) {
        simulation_.run(*pass.driver, std::move(job), account);
        return;
    }
    ProgramValues& values = *pass.values;
    values.restart(job.batch);
    connect(values);
    // An outside checker is a part of the simulation, and can only be called from within it.
    if (!target_.config.computes_ahead || target_.config.analog.bound_checker != nullptr) {
        job.values = &values;
        simulation_.run(*pass.driver, std::move(job), account);
    } else if (account.is_aside && !simulation_.is_hosted()) {  // nothing sees its cost or its time
        ValuesAhead(target_, values, *state_, std::move(job)).finish();
    } else {
        run_with_values_ahead(
            simulation_, *pass.driver, values, *state_, std::move(job), account,
            target_.config.samples_timing && !simulation_.is_hosted() && allows_bulk_work());
    }
}

std::int64_t Runner::run_samples(Pass& pass, std::int64_t samples, const Job& job, Account& account,
                                 const Connect& connect) {
    const std::int64_t steps = ceil_div(samples, options_.batch);
    for (std::int64_t step = 0; step < steps;) {
        const Stretch stretch = stretch_from(step, steps, options_.batch, samples);
        // A pass that tests a network in training is no part of the run's progress.
        const bool is_main = &pass == &passes_.front();
        run(pass,
            {.first_step = job.first_step + step,
             .steps = stretch.steps,
             .batch = stretch.batch,
             .learning_rate = job.learning_rate,
             .on_progress = is_main ? hooks_.progress_of(stretch, steps) : nullptr},
            account, [&](ProgramValues& values) { connect(values, stretch); });
        step += stretch.steps;
    }
    return steps;
}

Account Runner::age(double seconds) {
    auto reads = state_->age(seconds);
    Account account{.is_aside = true};
    simulation_.use_every_tile(TileOperation::compensate, account, &reads);
    return account;
}

bool Runner::allows_bulk_work() const {
    const bool refreshes =
        options_.task == Task::training &&
        std::ranges::any_of(mapping_.matrices, [this](const MappedMatrix& matrix) {
            return target_.parameters_of(matrix).unit_cell.refreshes();
        });
    return !refreshes && simulation_.machine().bridges().empty() &&
           !costs_.design().uses_addresses() &&
           std::ranges::none_of(hooks_.platform.collectors, &Collector::needs_every_step);
}

Bill Runner::bill(const Account& account) const {
    return price(costs_, mapping_.plan, mapping_.layout, simulation_.units(), account);
}

RunReport Runner::report(const Account& account) const {
    RunReport report = summarise(target_, passes_.front().program, simulation_.resources(),
                                 simulation_.units(), account, options_);
    report.search = search_;
    report.mapping_file = hooks_.mapping_file.string();
    add_mapping_notes(target_, report);
    if (hooks_.keeps_mapping_text) {
        report.mapping_text = mapping_text(target_);
    }
    if (profile_) {
        add_profile_notes(*profile_, target_.config, report);
    }
    if (!assumed_.empty() && options_.mode == Mode::timing) {
        add_assumed_shares(target_, account, report);
    }
    add_sampling_notes(passes_.front().program, account, report);
    add_bridge_notes(simulation_.machine(), report);
    return report;
}

}  // namespace crosstile
