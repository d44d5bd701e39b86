#include "sim/cosim/peripheral/tile_engine.h"

#include <fmt/core.h>

#include "models/analog/optimizer_traits.h"
#include "sim/config/machine_spec.h"
#include "sim/run/driver/plan.h"

namespace crosstile {
namespace {

constexpr Place cluster_registers{Place::Kind::registers};
constexpr Place cluster_memory{Place::Kind::optimizer_memory};

const Config& checked_for_one_tile(const Config& config) {
    const auto refuse_if = [&](bool is_refused, const std::string& key, const std::string& why) {
        if (is_refused) {
            throw InputError(config.origin_of(key), key + ": " + why);
        }
    };
    refuse_if(config.analog.weights.weight_slices > 1, "mapping.weight_slices",
              "a single tile holds one slice; give each slice a tile of its own");
    refuse_if(config.calibration.samples > 0, "calibration.samples",
              "a single tile does not calibrate; set forward.inp_bound and forward.out_bound");
    return config;
}

}  // namespace

TileEngine::TileEngine(const std::filesystem::path& file, const TileOptions& options)
    : Engine(file, options),
      seed_(options.seed),
      machine_("machine", machine_spec(checked_for_one_tile(config()), hardware_task()),
               analog_parameters(config(), hardware_task()), {1, 1, 1, 1}, *this),
      to_tile_(machine_.to_tile(0)),
      to_core_(machine_.to_core(0)),
      from_memory_(machine_.between(cluster_memory, cluster_registers)),
      to_memory_(machine_.between(cluster_registers, cluster_memory)) {}

void TileEngine::run(HostJob& job) {
    switch (job.command()) {
        case CROSSTILE_COMMAND_PROGRAM:
            return program(job);
        case CROSSTILE_COMMAND_FORWARD:
            return read(job, TileOperation::forward);
        case CROSSTILE_COMMAND_BACKWARD:
            return read(job, TileOperation::backward);
        case CROSSTILE_COMMAND_UPDATE:
            return update(job);
        case CROSSTILE_COMMAND_READ_WEIGHTS:
            return read_weights(job);
        case CROSSTILE_COMMAND_AGE:
            return age(job.age(config()));
        default:
            job.refuse_command();
    }
}

AnalogTile& TileEngine::devices() {
    if (!devices_) {
        throw JobError(CROSSTILE_ERROR_NOT_LOADED, "COMMAND: the tile has not been programmed");
    }
    return *devices_;
}

void TileEngine::program(HostJob& job) {
    const BlockShape shape{job.registers[CROSSTILE_REG_ROWS], job.registers[CROSSTILE_REG_COLUMNS]};
    const TileSpec& spec = machine_.spec().tile;
    if (shape.rows < 1 || shape.rows > spec.rows || shape.columns < 1 ||
        shape.columns > spec.columns) {
        throw JobError(CROSSTILE_ERROR_BAD_LENGTH,
                       fmt::format("ROWS and COLUMNS: expected 1 to {} and 1 to {}, got {} and {}",
                                   spec.rows, spec.columns, shape.rows, shape.columns));
    }
    const std::vector<float> values = job.read_floats(job.weights, shape.columns, shape.rows);
    WeightMatrix weights(shape);
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        weights[input][column] = values[static_cast<std::size_t>(output * shape.rows + input)];
    });
    shape_ = shape;
    reads_ = updates_ = 0;
    devices_.emplace(shape, machine_.parameters(), RandomKey(seed_)).set_weights(weights);
    issue_to_tile({.operation = TileOperation::program});
    finish();
    if (config().analog.device.kind == DeviceKind::pcm) {
        age(config().drift_times.front());
    }
}

void TileEngine::age(double seconds) {
    UpdateActivity activity;
    devices().age(seconds, activity.transfer_reads);
    issue_to_tile({.operation = TileOperation::compensate, .activity = &activity});
    finish();
}

void TileEngine::read(HostJob& job, TileOperation operation) {
    devices();
    const bool is_forward = operation == TileOperation::forward;
    const std::int64_t from = is_forward ? shape_.rows : shape_.columns;
    const std::int64_t to = is_forward ? shape_.columns : shape_.rows;
    job.output.require(job.samples(), 4 * to);
    const std::vector<float> inputs = job.read_inputs(from);
    std::vector<float> outputs(static_cast<std::size_t>(job.samples() * to));
    issue_to_tile({.operation = operation,
                   .burst = {.step = reads_++, .count = job.samples()},
                   .inputs = {inputs.data(), from},
                   .outputs = {outputs.data(), to}});
    finish();
    job.write_outputs(outputs);
}

void TileEngine::update(HostJob& job) {
    try {
        check_task(config(), Task::training);
    } catch (const InputError& error) {
        throw JobError(CROSSTILE_ERROR_BAD_COMMAND, error.what());
    }
    AnalogTile& tile = devices();
    const double rate = job.learning_rate(config());
    job.target.require(job.samples(), 4 * shape_.columns);
    const std::vector<float> inputs = job.read_inputs(shape_.rows);
    const std::vector<float> gradients = job.read_floats(job.target, job.samples(), shape_.columns);
    UpdateActivity activity;
    const TileJob update{.operation = TileOperation::update,
                         .burst = {.step = updates_++, .count = job.samples()},
                         .inputs = {inputs.data(), shape_.rows},
                         .gradients = {gradients.data(), shape_.columns},
                         .learning_rate = rate,
                         .activity = &activity};
    tile.set_vectors_per_step(job.samples());
    const OptimizerTraits& traits = traits_of(config().analog.optimizer.kind);
    if (!traits.accumulates_digitally) {
        issue_to_tile(update);
        finish();
        if (traits.digital_matrices > 0) {
            filter_transfers(shape_.columns, activity);
        }
        return;
    }
    issue_move(from_memory_, shape_.cells());
    finish();
    tile.update(update.burst, update.inputs, update.gradients, rate, activity);
    OpCounts products;
    products[OpClass::mac] = shape_.cells();
    issue(to_core_).core_job.fields() = {products, job.samples()};
    finish();
    issue_move(to_memory_, shape_.cells());
    finish();
    tile.end_step(update.burst.step, activity);
    filter_transfers(shape_.rows, activity);
}

/// The digital part of each transfer of `elements` weights, and the writes that follow it.
void TileEngine::filter_transfers(std::int64_t elements, UpdateActivity& activity) {
    const OptimizerTraits& traits = traits_of(config().analog.optimizer.kind);
    const auto transfers = static_cast<std::int64_t>(activity.transfer_writes.size());
    if (transfers == 0) {
        return;
    }
    issue_move(from_memory_, transfers * elements * traits.words_read);
    finish();
    issue(to_core_).core_job.fields() = {filter_ops(traits, elements), transfers,
                                         Count::optimizer_ops};
    finish();
    issue_move(to_memory_, transfers * elements * traits.words_written);
    issue_to_tile({.operation = TileOperation::write_back, .activity = &activity});
    finish();
}

void TileEngine::read_weights(HostJob& job) {
    const WeightMatrix weights = devices().weights();
    job.output.require(shape_.columns, 4 * shape_.rows);
    std::vector<float> values(static_cast<std::size_t>(shape_.cells()));
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        values[static_cast<std::size_t>(output * shape_.rows + input)] = weights[input][column];
    });
    job.write_outputs(values);
}

Command& TileEngine::issue(const Path& path) {
    Command& command = machine_.sequencer().allocate();
    command.envelope.tag = {};
    machine_.sequencer().issue(command, path, *this);
    return command;
}

void TileEngine::issue_to_tile(TileJob job) {
    job.shape = shape_;
    job.source = &devices();
    issue(to_tile_).tile_job.fields() = job;
}

void TileEngine::issue_move(const Path& path, std::int64_t words) {
    issue(path).envelope.bytes = ceil_div(words * machine_.spec().state_bits, 8);
}

void TileEngine::finish() {
    Sequencer& sequencer = machine_.sequencer();
    const Ticks begin = sequencer.now();
    sequencer.wait_until_idle();
    sequencer.rethrow_error();
    sums_.time += sequencer.last_active() - begin;
}

void TileEngine::emit(const Event& event) {
    for (const Tally& tally : event.counts) {
        sums_.counts[tally.what] += tally.amount;
    }
    for (const Charge& charge : event.energy) {
        sums_.energy += charge.energy;
    }
}

Watts TileEngine::leakage() const {
    const MachineSpec& spec = machine_.spec();
    const OptimizerTraits& traits = traits_of(config().analog.optimizer.kind);
    Watts power;
    for (const Footprint& part : spec.tile.footprint.values) {
        power += (traits.has_fast_array ? 2 : 1) * part.leakage;
    }
    if (traits.digital_matrices > 0) {
        power += spec.core.footprint.leakage + spec.optimizer_memory.footprint.leakage;
    }
    return power;
}

EngineState TileEngine::state() const {
    const Seconds time = Timebase().seconds(sums_.time);
    return {.is_loaded = devices_.has_value(),
            .input_words = shape_.rows,
            .output_words = shape_.columns,
            .target_words = hardware_task() == Task::training ? shape_.columns : 0,
            .counts = sums_.counts,
            .time = time,
            .energy = sums_.energy + leakage() * time};
}

void TileEngine::abort() { machine_.sequencer().abort(std::make_exception_ptr(Aborted())); }

void TileEngine::unload() {
    machine_.sequencer().abort(nullptr);
    devices_.reset();
    shape_ = {};
}

}  // namespace crosstile
