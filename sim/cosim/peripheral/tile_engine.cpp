#include "sim/cosim/peripheral/tile_engine.h"

#include <fmt/format.h>

#include "sim/config/refusal.h"
#include "sim/cost/pricing.h"

namespace crosstile {
namespace {

Config for_one_tile(Config config) {
    refuse_key_if(config.analog.weights.weight_slices > 1, config, "mapping.weight_slices",
                  "a single tile holds one slice; give each slice a tile of its own");
    refuse_key_if(config.calibration.samples > 0, config, "calibration.samples",
                  "a single tile does not calibrate; set forward.inp_bound and forward.out_bound");
    config.mapping = {.vectors_in_flight = config.mapping.vectors_in_flight};
    config.hardware.tiles_per_cluster = 1;
    return config;
}

/// A tile whose config cannot train is still programmed and read.
Task task_of_tile(const Config& config) {
    try {
        check_task(config, Task::training);
        return Task::training;
    } catch (const InputError&) {
        return Task::inference;
    }
}

}  // namespace

TileEngine::TileEngine(const std::filesystem::path& file, const TileOptions& options)
    : Engine(file, options, options.registry),
      seed_(options.seed),
      one_tile_(for_one_tile(config())),
      machine_("machine", machine_spec(one_tile_, hardware_task()),
               analog_parameters(one_tile_, hardware_task()),
               {.chips = 1, .arrays_per_chip = 2, .tiles_per_chip = 1}, 1) {}

void TileEngine::run(HostJob& job) {
    switch (job.command()) {
        case CROSSTILE_COMMAND_PROGRAM:
            return program(job);
        case CROSSTILE_COMMAND_FORWARD:
            return read(job, ReadDirection::forward);
        case CROSSTILE_COMMAND_BACKWARD:
            return read(job, ReadDirection::backward);
        case CROSSTILE_COMMAND_UPDATE:
            return update(job);
        case CROSSTILE_COMMAND_READ_WEIGHTS:
            return read_weights(job);
        case CROSSTILE_COMMAND_AGE: {
            const double seconds = job.age(config());
            return count(tile().age(seconds));
        }
        default:
            job.refuse_command();
    }
}

LoneTile& TileEngine::tile() {
    if (!tile_) {
        throw JobError(CROSSTILE_ERROR_NOT_LOADED, "COMMAND: the tile has not been programmed");
    }
    return *tile_;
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
    count(tile_.emplace(weights, one_tile_, task_of_tile(one_tile_), seed_, machine_).program());
    if (model_of(config().analog.device).drifts()) {
        count(tile().age(config().drift_times.front()));
    }
}

void TileEngine::read(HostJob& job, ReadDirection direction) {
    tile();
    const bool is_forward = direction == ReadDirection::forward;
    const std::int64_t from = is_forward ? shape_.rows : shape_.columns;
    const std::int64_t to = is_forward ? shape_.columns : shape_.rows;
    job.output.require(job.samples(), 4 * to);
    const std::vector<float> inputs = job.read_inputs(from);
    std::vector<float> outputs(static_cast<std::size_t>(job.samples() * to));
    count(tile().read(direction, job.samples(), {inputs.data(), from}, {outputs.data(), to}));
    job.write_outputs(outputs);
}

void TileEngine::update(HostJob& job) {
    try {
        check_task(config(), Task::training);
    } catch (const InputError& error) {
        throw JobError(CROSSTILE_ERROR_BAD_COMMAND, error.what());
    }
    tile();
    const double rate = job.learning_rate(config());
    job.target.require(job.samples(), 4 * shape_.columns);
    const std::vector<float> inputs = job.read_inputs(shape_.rows);
    const std::vector<float> gradients = job.read_floats(job.target, job.samples(), shape_.columns);
    count(tile().update(job.samples(), {inputs.data(), shape_.rows},
                        {gradients.data(), shape_.columns}, rate));
}

void TileEngine::read_weights(HostJob& job) {
    const WeightMatrix weights = tile().weights();
    job.output.require(shape_.columns, 4 * shape_.rows);
    std::vector<float> values(static_cast<std::size_t>(shape_.cells()));
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
        values[static_cast<std::size_t>(output * shape_.rows + input)] = weights[input][column];
    });
    job.write_outputs(values);
}

void TileEngine::count(const Account& account) {
    const Bill bill = tile().bill(account);
    for (const Phase phase : every<Phase>()) {
        sums_.counts += account.layers[0][phase].counts;
        sums_.energy += bill.layers[0][phase].sum();
    }
    sums_.time += account.elapsed;
    // The rest of the machine is not a part of this device.
    const PerEnum<ResourceKind, Joules>& held = bill.static_energy.of_held_units;
    sums_.energy += held[ResourceKind::tile];
    if (traits_of(machine_.parameters().optimizer).digital_matrices > 0) {
        sums_.energy += held[ResourceKind::core] + held[ResourceKind::optimizer_memory];
    }
}

EngineState TileEngine::state() const {
    return {.is_loaded = tile_.has_value(),
            .input_words = shape_.rows,
            .output_words = shape_.columns,
            .target_words = hardware_task() == Task::training ? shape_.columns : 0,
            .counts = sums_.counts,
            .time = sums_.time,
            .energy = sums_.energy};
}

void TileEngine::abort() { machine_.sequencer().abort(std::make_exception_ptr(Aborted())); }

void TileEngine::unload() {
    machine_.sequencer().abort(nullptr);
    tile_.reset();
    shape_ = {};
}

}  // namespace crosstile
