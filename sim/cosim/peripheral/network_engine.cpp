#include "sim/cosim/peripheral/network_engine.h"

#include <fmt/format.h>

#include "models/analog/product.h"
#include "sim/cost/machine_spec.h"
#include "sim/io/limits.h"
#include "sim/report/json_report.h"

namespace crosstile {
namespace {

std::int64_t tiles_to_build(const Config& config, const AcceleratorOptions& options) {
    if (options.most_tiles < 0 || options.most_tiles > limits::tiles) {
        throw InputError({"most_tiles"}, fmt::format("expected a number from 0 to {}, got {}",
                                                     limits::tiles, options.most_tiles));
    }
    const std::int64_t stated =
        config.mapping.tiles_per_chip.value_or(0) * config.mapping.chips.value_or(1);
    return options.most_tiles > 0 ? options.most_tiles
                                  : std::clamp<std::int64_t>(stated, 1024, 8192);
}

/// The most that the config's machine can grow to, where it says `auto`.
FloorPlan largest_plan(const Config& config, std::int64_t most_tiles) {
    const MappingOptions& mapping = config.mapping;
    const std::int64_t most_of_chip = ceil_div(most_tiles, mapping.chips.value_or(1));
    std::int64_t tiles = mapping.tiles_per_chip.value_or(most_of_chip);
    for (const TileType& type : config.tile_types) {
        tiles += type.count.value_or(most_of_chip);
    }
    // In training, fast arrays may take half of a chip.
    const std::int64_t chips =
        mapping.chips.value_or(ceil_div(most_tiles, std::max<std::int64_t>(tiles / 2, 1)));
    return {chips, tiles, tiles, config.hardware.tiles_per_cluster};
}

std::int64_t words_of(const Graph& graph, const std::vector<TensorId>& tensors) {
    std::int64_t words = 0;
    for (const TensorId tensor : tensors) {
        words += graph.tensors[tensor].type.elements();
    }
    return words;
}

/// The header comes first, so that a wrong address is refused before much is read.
UnpackedImage fetch_image(HostJob& job) {
    try {
        job.weights.require(1, image_header_bytes);
        std::string bytes(image_header_bytes, '\0');
        job.dma.read(job.weights.address, bytes.data(), bytes.size());
        const std::int64_t size = image_size(bytes);
        job.weights.require(1, size);
        bytes.resize(static_cast<std::size_t>(size));
        job.dma.read(job.weights.address + image_header_bytes, bytes.data() + image_header_bytes,
                     bytes.size() - image_header_bytes);
        return UnpackedImage(bytes);
    } catch (const InputError& error) {
        throw JobError(CROSSTILE_ERROR_BAD_IMAGE, error.what());
    }
}

}  // namespace

NetworkEngine::NetworkEngine(const std::filesystem::path& file, const AcceleratorOptions& options)
    : Engine(file, options, options.registry),
      threads_(std::clamp(options.threads, 1, 1024)),
      profile_(options.profile),
      machine_("machine", machine_spec(config(), hardware_task()),
               analog_parameters(config(), hardware_task()),
               largest_plan(config(), tiles_to_build(config(), options)),
               tiles_to_build(config(), options)) {
    for (BridgeBase* bridge : options.bridges) {
        machine_.attach(*bridge);
    }
}

void NetworkEngine::run(HostJob& job) {
    switch (job.command()) {
        case CROSSTILE_COMMAND_LOAD:
            return load(job);
        case CROSSTILE_COMMAND_INFER:
            return infer(job);
        case CROSSTILE_COMMAND_TRAIN:
            return train(job);
        case CROSSTILE_COMMAND_AGE:
            return network().age(job.age(config()));
        default:
            job.refuse_command();
    }
}

HostedNetwork& NetworkEngine::network() {
    if (!network_) {
        throw JobError(CROSSTILE_ERROR_NOT_LOADED, "COMMAND: no network is loaded");
    }
    return *network_;
}

void NetworkEngine::load(HostJob& job) {
    const std::uint32_t mode = job.registers[CROSSTILE_REG_MODE];
    if (mode != CROSSTILE_MODE_FUNCTIONAL && mode != CROSSTILE_MODE_TIMING) {
        throw JobError(CROSSTILE_ERROR_BAD_PARAMETER,
                       fmt::format("MODE: expected 0 or 1, got {}", mode));
    }
    if (mode == CROSSTILE_MODE_TIMING && config().analog.bound_checker != nullptr) {
        throw JobError(CROSSTILE_ERROR_BAD_PARAMETER,
                       "MODE: timing mode has no values for the bound_checker to check");
    }
    const UnpackedImage image = fetch_image(job);
    unload();
    job.dma.clear_counters();
    try {
        network_ = std::make_unique<HostedNetwork>(
            image, config(), mode == CROSSTILE_MODE_TIMING ? Mode::timing : Mode::functional,
            threads_, RunHooks{.platform = {.hosted = &machine_}, .profile = profile_});
    } catch (const InputError& error) {
        throw JobError(CROSSTILE_ERROR_DOES_NOT_FIT, image.without_folder(error.what()));
    } catch (const OutOfUnits& error) {
        throw JobError(CROSSTILE_ERROR_DOES_NOT_FIT,
                       std::string(error.what()) + "; raise the option most_tiles");
    }
    network_->settle_devices();
}

Split NetworkEngine::read_samples(HostJob& job) {
    const Graph& graph = network().graph();
    const std::vector<float> values = job.read_inputs(words_of(graph, graph.inputs));
    Split split{.count = job.samples()};
    for (const TensorId input : graph.inputs) {
        split.inputs.push_back(
            {.file = "INPUT", .shape = graph.tensors[input].type.shape, .count = split.count});
    }
    for (auto next = values.begin(); next != values.end();) {
        for (Samples& samples : split.inputs) {
            const auto first = std::exchange(next, next + element_count(samples.shape));
            samples.values.insert(samples.values.end(), first, next);
        }
    }
    return split;
}

void NetworkEngine::infer(HostJob& job) {
    const Graph& graph = network().graph();
    job.output.require(job.samples(), 4 * words_of(graph, graph.outputs));
    const std::vector<float> results = network_->infer(read_samples(job));
    report_ = network_->report();
    if (network_->options().mode == Mode::functional &&
        !are_finite(results.data(), static_cast<std::int64_t>(results.size()))) {
        throw JobError(CROSSTILE_ERROR_BAD_DATA, "a result is NaN or infinite");
    }
    job.write_outputs(results);
}

void NetworkEngine::train(HostJob& job) {
    const HostedNetwork::Targets targets = network().targets();
    if (targets.words == 0) {
        throw JobError(CROSSTILE_ERROR_BAD_COMMAND,
                       "TRAIN: the network was compiled for inference");
    }
    const double rate = job.learning_rate(config());
    job.target.require(job.samples(), 4 * targets.words);
    Split split = read_samples(job);
    split.targets = {.file = "TARGET",
                     .shape = {targets.words},
                     .count = split.count,
                     .values = targets.are_labels
                                   ? job.read_labels(targets.words)
                                   : job.read_floats(job.target, split.count, targets.words)};
    try {
        check_split(split, network_->graph(), false);
    } catch (const InputError& error) {
        throw JobError(CROSSTILE_ERROR_BAD_DATA, error.what());
    }
    loss_ = network_->train(split, rate);
    report_ = network_->report();
}

EngineState NetworkEngine::state() const {
    if (!network_) {
        return {};
    }
    const Graph& graph = network_->graph();
    EngineState state{.is_loaded = true,
                      .input_words = words_of(graph, graph.inputs),
                      .output_words = words_of(graph, graph.outputs),
                      .target_words = network_->targets().words,
                      .takes_labels = network_->targets().are_labels,
                      .batch = network_->options().batch,
                      .tiles = network_->tiles(),
                      .loss = loss_};
    if (report_) {
        for (const PhaseRecord& phase : report_->phases.values) {
            state.counts += phase.counts;
        }
        state.time = report_->latency;
        state.energy = report_->energy.sum();
    }
    return state;
}

void NetworkEngine::clear_counters() {
    report_.reset();
    if (network_) {
        network_->clear_account();
    }
}

void NetworkEngine::abort() {
    report_.reset();
    machine_.sequencer().abort(std::make_exception_ptr(Aborted()));
}

void NetworkEngine::unload() {
    machine_.sequencer().abort(nullptr);  // no command may outlive its listener
    network_.reset();
    report_.reset();
    loss_ = 0;
}

std::string NetworkEngine::report() const {
    if (!report_) {
        return "";
    }
    // A library prints nothing, so what simulate would warn of goes into the report.
    std::vector<std::string> warnings = idle_key_warnings(config(), report_->options);
    warnings.insert(warnings.end(), report_->warnings.begin(), report_->warnings.end());
    Json report = to_json(*report_, config());
    report["warnings"] = warnings;
    return json_text(report);
}

const HostedNetwork& NetworkEngine::loaded() const {
    if (!network_) {
        throw std::runtime_error("no network is loaded");
    }
    return *network_;
}

void NetworkEngine::save_weights(const std::filesystem::path& folder) const {
    loaded().save_weights(folder);
}

void NetworkEngine::save_profile(const std::filesystem::path& file) const {
    loaded().save_profile(file);
}

}  // namespace crosstile
