#include "sim/values/network_state.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"
#include "sim/io/weight_folder.h"
#include "sim/network/graph/layout.h"
#include "sim/values/saved_ranges.h"

namespace crosstile {
namespace {

/// By name, so that neither passes nor other layers change a parameter's numbers.
RandomKey key_of_parameter(std::uint64_t seed, const std::string& name) {
    RandomKey key(seed);
    for (const char letter : name) {
        key = key.with(static_cast<unsigned char>(letter));
    }
    return key;
}

std::vector<float> draw(const Parameter& parameter, RandomKey key) {
    constexpr std::int64_t piece = 1 << 20;
    const std::int64_t count = element_count(parameter.shape);
    const Initialiser::Kind kind = parameter.initialiser.kind;
    std::vector<float> values(static_cast<std::size_t>(count), 1.0F);
    for (std::int64_t first = 0; kind != Initialiser::Kind::constant && first < count;
         first += piece) {
        (kind == Initialiser::Kind::normal ? fill_normal : fill_uniform)(
            key.with(-1, first), values.data() + first, std::min(piece, count - first));
    }
    const auto scale = static_cast<float>(parameter.initialiser.scale);
    const bool is_centred = kind == Initialiser::Kind::uniform;
    float* drawn = values.data();
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        drawn[index] = scale * (is_centred ? 2 * drawn[index] - 1 : drawn[index]);
    }
    return values;
}

/// Calls visit(cell, index) for a block's cells and their places in the parameter.
template <typename Visit>
void for_each_weight(const MatrixShape& shape, const Block& block, WeightMatrix& weights,
                     Visit visit) {
    // A strip of columns at a time, so that a transposition stays in the cache.
    constexpr std::int64_t strip = 16;
    const std::int64_t stride = shape.is_row_major ? 1 : shape.rows;
    for (std::int64_t group = 0; group < block.shape.groups; ++group) {
        const std::int64_t corner =
            shape.index_of(block.first_group + group, block.columns.begin, block.rows.begin);
        for (std::int64_t left = 0; left < block.shape.columns; left += strip) {
            const std::int64_t right = std::min(left + strip, block.shape.columns);
            for (std::int64_t row = 0; row < block.shape.rows; ++row) {
                float* line = weights[group * block.shape.rows + row];
                const std::int64_t first = corner + row * (shape.is_row_major ? shape.columns : 1);
                for (std::int64_t column = left; column < right; ++column) {
                    visit(line[column], static_cast<std::size_t>(first + column * stride));
                }
            }
        }
    }
}

WeightMatrix cut_out(const MatrixShape& shape, const Block& block,
                     const std::vector<float>& values) {
    WeightMatrix weights(block.shape);
    for_each_weight(shape, block, weights,
                    [&](float& cell, std::size_t index) { cell = values[index]; });
    return weights;
}

/// By parameter: whether a kernel reads it, whatever else holds it.
std::vector<bool> find_digital_uses(const Graph& graph, const Mapping& mapping) {
    std::vector<bool> is_digital(graph.parameters.size(), false);
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        for (std::size_t index = 0; index < node.parameters.size(); ++index) {
            if (index > 0 || mapping.tiles_of(id) == nullptr) {
                is_digital[node.parameters[index]] = true;
            }
        }
    }
    return is_digital;
}

double own_setting(const Parameter& parameter, const std::string& field, double otherwise) {
    const auto own = parameter.settings.find(field);
    return own == parameter.settings.end() ? otherwise : own->second;
}

AnalogParameters with_own_noise(AnalogParameters analog, const Parameter& parameter) {
    for (const auto& [field, value] : {std::pair("inp_noise", &analog.forward.inp_noise),
                                       {"out_noise", &analog.forward.out_noise},
                                       {"w_noise", &analog.forward.w_noise},
                                       {"inp_bound", &analog.forward.inp_bound},
                                       {"out_bound", &analog.forward.out_bound},
                                       {"prog_noise_scale", &analog.device.prog_noise_scale},
                                       {"read_noise_scale", &analog.device.read_noise_scale},
                                       {"drift_scale", &analog.device.drift_scale}}) {
        *value = own_setting(parameter, field, *value);
    }
    return analog;
}

AnalogRead::Ranges observed_ranges(std::deque<AnalogTile>& tiles, double percentile) {
    AnalogRead::Ranges peaks;
    MagnitudeHistogram inputs;
    MagnitudeHistogram outputs;
    for (AnalogTile& tile : tiles) {
        const AnalogRead& read = tile.forward_read();
        peaks = {std::max(peaks.input, read.observed().input),
                 std::max(peaks.output, read.observed().output)};
        inputs.add(read.observed_inputs());
        outputs.add(read.observed_outputs());
    }
    if (percentile >= 100) {
        return peaks;
    }
    return {std::min(peaks.input, inputs.percentile(percentile)),
            std::min(peaks.output, outputs.percentile(percentile))};
}

}  // namespace

NetworkState::NetworkState(const Target& target, const RunOptions& options,
                           bool keeps_exact_weights)
    : parameters(target.graph.parameters.size()),
      matrices(target.mapping.matrices.size()),
      target_(target),
      seed_(options.seed),
      pool_(options.threads),
      steps_(parameters.size()),
      matrix_of_(parameters.size()) {
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        matrix_of_[target_.mapping.matrices[index].parameter] = index;
    }
    const std::vector<bool> is_digital = find_digital_uses(target_.graph, target_.mapping);
    for (ParameterId id = 0; id < parameters.size(); ++id) {
        const Parameter& parameter = target_.graph.parameters[id];
        const auto index = matrix_of_[id];
        if (!is_digital[id] && !index) {
            continue;
        }
        std::vector<float> values = first_values(id);
        if (std::isnan(peak_of(values.data(), static_cast<std::int64_t>(values.size())))) {
            throw InputError(target_.graph.origin,
                             fmt::format("{} is NaN; a negative variance can cause that",
                                         in_quotes(parameter.name)));
        }
        if (!parameter.load && parameter.initialiser.kind != Initialiser::Kind::constant) {
            drawn.push_back(parameter.name);
        }
        if (index) {
            program_tiles(*index, values);
            if (keeps_exact_weights || !target_.mapping.matrices[*index].is_on_tiles()) {
                copy_exact(*index, values);
            }
        }
        if (is_digital[id]) {
            parameters[id].values = std::move(values);
        }
        if (options.task == Task::training) {
            prepare_gradient(id);
        }
        // Digital tiles take plain steps themselves; any other needs the step's whole gradient.
        if (index && target_.trains_in_memory(target_.mapping.matrices[*index], options.task) &&
            target_.config.training.digital.changes_every_word()) {
            parameters[id].values = first_values(id);
            parameters[id].gradient.resize(parameters[id].values.size());
        }
    }
}

std::vector<float> NetworkState::first_values(ParameterId id) const {
    const Parameter& parameter = target_.graph.parameters[id];
    return parameter.load ? parameter.load()
                          : draw(parameter, key_of_parameter(seed_, parameter.name));
}

void NetworkState::program_tiles(std::size_t index, const std::vector<float>& values) {
    const MappedMatrix& mapped = target_.mapping.matrices[index];
    const Parameter& parameter = target_.graph.parameters[mapped.parameter];
    const RandomKey key = key_of_parameter(seed_, parameter.name);
    Matrix& matrix = matrices[index];
    matrix.analog = with_own_noise(target_.parameters_of(mapped), parameter);
    for (const Block& block : mapped.blocks) {
        matrix.recorders.emplace_back(matrix.tiles.emplace_back(
            block.shape, matrix.analog, key.with(matrix.tiles.size()), block.slice, &pool_));
    }
    if (!has_digital_tiles(matrix.analog)) {
        load_ranges(parameter, mapped, matrix.tiles);
    }
    pool_.for_each(mapped.blocks.size(), [&](std::size_t block) {
        AnalogRead& read = matrix.tiles[block].forward_read();
        if (!has_digital_tiles(matrix.analog)) {
            read.set_input_range(
                static_cast<float>(own_setting(parameter, "input_range", read.input_range())));
        }
        matrix.tiles[block].set_weights(cut_out(mapped.shape, mapped.blocks[block], values));
    });
}

void NetworkState::prepare_gradient(ParameterId id) {
    const Parameter& parameter = target_.graph.parameters[id];
    if (!parameter.trainable || parameters[id].values.empty()) {
        return;
    }
    if (const auto index = matrix_of_[id];
        index && target_.mapping.matrices[*index].is_on_tiles()) {
        throw InputError(target_.graph.origin,
                         fmt::format("{} is both on tiles and read by a digital layer; "
                                     "functional training of two copies is not modelled, "
                                     "so place the layer on the digital cores",
                                     in_quotes(parameter.name)));
    }
    parameters[id].gradient.resize(parameters[id].values.size());
}

void NetworkState::start_hardware_aware_training() {
    for (ParameterId id = 0; id < parameters.size(); ++id) {
        prepare_gradient(id);
    }
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        const MappedMatrix& mapped = target_.mapping.matrices[index];
        const Parameter& parameter = target_.graph.parameters[mapped.parameter];
        HardwareAwareOptions options = target_.config.training.hardware_aware;
        options.modifier.std_dev =
            own_setting(parameter, "modifier_std_dev", options.modifier.std_dev);
        options = has_digital_tiles(matrices[index].analog) ? HardwareAwareOptions() : options;
        options.input_range.enable = options.input_range.enable && parameter.trainable &&
                                     own_setting(parameter, "input_range", 1) > 0;
        const std::vector<float> values = first_values(mapped.parameter);
        Matrix& matrix = matrices[index];
        for (std::size_t block = 0; block < mapped.blocks.size(); ++block) {
            matrix.aware.emplace_back(matrix.tiles[block], matrix.analog, options,
                                      cut_out(mapped.shape, mapped.blocks[block], values),
                                      key_of_parameter(seed_, parameter.name).with(-2, block));
        }
    }
}

void NetworkState::for_each_aware_block(
    const std::function<void(AwareBlock&, ParameterId)>& visit) {
    std::vector<std::pair<AwareBlock*, ParameterId>> blocks;
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        for (AwareBlock& block : matrices[index].aware) {
            blocks.emplace_back(&block, target_.mapping.matrices[index].parameter);
        }
    }
    pool_.for_each(blocks.size(),
                   [&](std::size_t index) { visit(*blocks[index].first, blocks[index].second); });
}

void NetworkState::begin_aware_step(std::int64_t step) {
    for_each_aware_block([step](AwareBlock& block, ParameterId) { block.begin_step(step); });
}

void NetworkState::end_aware_step(double learning_rate) {
    for_each_aware_block([&](AwareBlock& block, ParameterId id) {
        if (target_.graph.parameters[id].trainable) {
            block.end_step(target_.config.training.digital, rate_of(id, learning_rate, true));
        }
    });
}

void NetworkState::program_aware_weights() {
    for_each_aware_block([&](AwareBlock& block, ParameterId id) {
        if (target_.graph.parameters[id].trainable) {
            block.program();
        }
    });
}

ActivitySources NetworkState::sources() {
    ActivitySources all(matrices.size());
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        for (Recorder& recorder : matrices[index].recorders) {
            all[index].push_back(&recorder);
        }
    }
    return all;
}

void NetworkState::copy_exact(std::size_t matrix, const std::vector<float>& values) {
    const MatrixShape& shape = target_.mapping.matrices[matrix].shape;
    matrices[matrix].exact =
        cut_out(shape, {.shape = {shape.rows, shape.columns, shape.groups}}, values);
}

double NetworkState::rate_of(ParameterId parameter, double job_rate, bool is_digital) const {
    const double shared =
        is_digital ? target_.config.training.digital.learning_rate.value_or(-1) : -1;
    const double own = own_setting(target_.graph.parameters[parameter], "learning_rate", shared);
    return own >= 0 ? own * schedule_factor : job_rate;
}

double NetworkState::rate_of_tiles(const MappedMatrix& matrix, double job_rate) const {
    return parameters[matrix.parameter].gradient.empty()
               ? rate_of(matrix.parameter, job_rate,
                         has_digital_tiles(target_.parameters_of(matrix)))
               : 0.0;
}

void NetworkState::step(ParameterId parameter, double learning_rate) {
    auto& [values, gradient] = parameters[parameter];
    if (values.empty()) {  // its digital tiles have taken the step, update by update
        return;
    }
    steps_[parameter].take(target_.config.training.digital, rate_of(parameter, learning_rate, true),
                           values, gradient);
    const auto index = matrix_of_[parameter];
    if (!index) {
        return;
    }
    const MappedMatrix& mapped = target_.mapping.matrices[*index];
    if (!mapped.is_on_tiles()) {
        copy_exact(*index, values);
    }
    for (std::size_t block = 0; block < mapped.blocks.size(); ++block) {
        matrices[*index].tiles[block].set_weights(
            cut_out(mapped.shape, mapped.blocks[block], values));
    }
}

std::vector<float> NetworkState::current_values(ParameterId parameter) const {
    const auto index = matrix_of_[parameter];
    if (!index || !parameters[parameter].values.empty()) {
        return parameters[parameter].values;
    }
    const MappedMatrix& mapped = target_.mapping.matrices[*index];
    std::vector<float> values(static_cast<std::size_t>(mapped.shape.weights()), 0.0F);
    for (std::size_t block = 0; block < mapped.blocks.size(); ++block) {
        const Matrix& matrix = matrices[*index];
        WeightMatrix weights =
            matrix.aware.empty() ? matrix.tiles[block].weights() : matrix.aware[block].weights();
        for_each_weight(mapped.shape, mapped.blocks[block], weights,
                        [&](float cell, std::size_t at) { values[at] += cell; });
    }
    return values;
}

void NetworkState::refresh_exact_weights() {
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        if (!matrices[index].exact.values().empty()) {
            copy_exact(index, current_values(target_.mapping.matrices[index].parameter));
        }
    }
}

void NetworkState::start_input_ranges() {
    const InputRangeLearning& range = target_.config.training.hardware_aware.input_range;
    if (!range.enable || !target_.config.origins.contains("pre_post.input_range.init_value")) {
        return;
    }
    for (Matrix& matrix : matrices) {
        for (AnalogTile& tile : matrix.tiles) {
            if (tile.forward_read().input_range() == 0) {
                tile.forward_read().set_input_range(static_cast<float>(range.init_value));
            }
        }
    }
}

void NetworkState::observe_ranges() {
    for (Matrix& matrix : matrices) {
        for (AnalogTile& tile : matrix.tiles) {
            tile.forward_read().observe(target_.config.calibration.percentile < 100);
        }
    }
}

void NetworkState::calibrate() {
    const CalibrationOptions& options = target_.config.calibration;
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        std::deque<AnalogTile>& tiles = matrices[index].tiles;
        const AnalogRead::Ranges seen = observed_ranges(tiles, options.percentile);
        const Parameter& parameter =
            target_.graph.parameters[target_.mapping.matrices[index].parameter];
        const AnalogRead::Ranges ranges{
            static_cast<float>(own_setting(parameter, "inp_bound", seen.input)),
            static_cast<float>(own_setting(parameter, "out_bound",
                                           seen.output * static_cast<float>(options.headroom)))};
        for (AnalogTile& tile : tiles) {
            tile.forward_read().set_ranges(ranges);
        }
    }
}

std::vector<std::vector<UpdateActivity>> NetworkState::age(double seconds) {
    std::vector<std::vector<UpdateActivity>> reads;
    for (Matrix& matrix : matrices) {
        reads.emplace_back(matrix.tiles.size());
    }
    std::vector<std::pair<AnalogTile*, UpdateActivity*>> tiles;
    bool has_checker = false;  // which only one thread may call
    for (std::size_t index = 0; index < matrices.size(); ++index) {
        for (std::size_t block = 0; block < reads[index].size(); ++block) {
            if (drift_model_of(target_.parameters_of(target_.mapping.matrices[index]).device) ==
                nullptr) {
                continue;
            }
            tiles.emplace_back(&matrices[index].tiles[block], &reads[index][block]);
            has_checker = has_checker || tiles.back().first->forward_read().has_checker();
        }
    }
    ThreadPool alone(1);
    (has_checker ? alone : pool_).for_each(tiles.size(), [&](std::size_t index) {
        tiles[index].first->age(seconds, tiles[index].second->transfer_reads);
    });
    return reads;
}

void NetworkState::save(OutputFolder& folder) const {
    WeightWriter writer(folder);
    for (ParameterId id = 0; id < parameters.size(); ++id) {
        const Parameter& parameter = target_.graph.parameters[id];
        if (parameter.is_derived) {
            continue;
        }
        FloatArray array{parameter.shape, current_values(id)};
        if (array.values.empty()) {  // a pass folded it into another
            array.values = parameter.load ? parameter.load() : draw(parameter, {});
        }
        writer.add(parameter.name, array);
        if (const auto index = matrix_of_[id]) {
            save_ranges(parameter, target_.mapping.matrices[*index], matrices[*index].tiles,
                        writer);
        }
    }
    writer.finish();
}

void NetworkState::keep(Archive& archive) {
    for (ParameterValues& parameter : parameters) {
        archive(parameter.values);
    }
    for (Matrix& matrix : matrices) {
        for (std::size_t block = 0; block < matrix.tiles.size(); ++block) {
            matrix.tiles[block].keep(archive);
            archive(matrix.recorders[block].sums);
        }
        for (AwareBlock& block : matrix.aware) {
            block.keep(archive);
        }
    }
    if (target_.config.training.digital.moments() > 0) {
        for (DigitalStep& step : steps_) {
            step.keep(archive);
        }
    }
    refresh_exact_weights();
}

void use_saved_weights(Graph& graph, const std::filesystem::path& folder) {
    std::error_code error;
    if (!std::filesystem::is_directory(folder, error)) {
        throw InputError({folder.string()}, "--weights: there is no such folder");
    }
    wait_for_writer(folder);
    for (Parameter& parameter : graph.parameters) {
        const std::filesystem::path file = folder / weight_file_name(parameter.name);
        if (parameter.is_derived ||
            (!parameter.trainable && parameter.load && !std::filesystem::exists(file, error))) {
            continue;
        }
        if (const Shape held = read_npy_shape(file); held != parameter.shape) {
            throw InputError({file.string()},
                             fmt::format("expected the shape {}, got {}",
                                         shape_text(parameter.shape), shape_text(held)));
        }
        parameter.load = weight_loader(file);
        parameter.is_missing = false;
        find_saved_ranges(parameter, folder);
    }
}

}  // namespace crosstile
