#include "sim/values/network_state.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"
#include "sim/io/weight_folder.h"
#include "sim/network/graph/layout.h"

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

}  // namespace

NetworkState::NetworkState(const Target& target, const RunOptions& options,
                           bool keeps_exact_weights)
    : parameters(target.graph.parameters.size()),
      matrices(target.mapping.matrices.size()),
      target_(target),
      pool_(options.threads),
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
        const RandomKey key = key_of_parameter(options.seed, parameter.name);
        std::vector<float> values = parameter.load ? parameter.load() : draw(parameter, key);
        if (std::isnan(peak_of(values.data(), static_cast<std::int64_t>(values.size())))) {
            throw InputError(target_.graph.origin,
                             fmt::format("{} is NaN; a negative variance can cause that",
                                         in_quotes(parameter.name)));
        }
        if (!parameter.load && parameter.initialiser.kind != Initialiser::Kind::constant) {
            drawn.push_back(parameter.name);
        }
        const bool is_trained = options.task == Task::training && parameter.trainable;
        if (index) {
            const MappedMatrix& mapped = target_.mapping.matrices[*index];
            if (mapped.is_on_tiles() && is_digital[id] && is_trained) {
                throw InputError(target_.graph.origin,
                                 fmt::format("{} is both on tiles and read by a digital layer; "
                                             "functional training of two copies is not modelled, "
                                             "so place the layer on the digital cores",
                                             in_quotes(parameter.name)));
            }
            Matrix& matrix = matrices[*index];
            for (const Block& block : mapped.blocks) {
                AnalogTile& tile =
                    matrix.tiles.emplace_back(block.shape, target.parameters_of(mapped),
                                              key.with(matrix.tiles.size()), block.slice, &pool_);
                matrix.recorders.emplace_back(tile);
            }
            pool_.for_each(mapped.blocks.size(), [&](std::size_t block) {
                matrix.tiles[block].set_weights(
                    cut_out(mapped.shape, mapped.blocks[block], values));
            });
            if (keeps_exact_weights || !mapped.is_on_tiles()) {
                copy_exact(*index, values);
            }
        }
        if (is_digital[id]) {
            parameters[id].gradient.resize(is_trained ? values.size() : 0);
            parameters[id].values = std::move(values);
        }
    }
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

void NetworkState::step(ParameterId parameter, double learning_rate) {
    auto& [values, gradient] = parameters[parameter];
    if (values.empty()) {  // its digital tiles have taken the step, update by update
        return;
    }
    add_multiple(static_cast<float>(-learning_rate), gradient.data(), values.data(),
                 static_cast<std::int64_t>(gradient.size()));
    std::fill(gradient.begin(), gradient.end(), 0.0F);
    if (const auto matrix = matrix_of_[parameter]) {
        copy_exact(*matrix, values);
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
        WeightMatrix weights = matrices[*index].tiles[block].weights();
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

void NetworkState::observe_ranges() {
    for (Matrix& matrix : matrices) {
        for (AnalogTile& tile : matrix.tiles) {
            tile.forward_read().observe();
        }
    }
}

void NetworkState::calibrate(double headroom) {
    for (Matrix& matrix : matrices) {
        AnalogRead::Ranges ranges;
        for (AnalogTile& tile : matrix.tiles) {
            ranges = {std::max(ranges.input, tile.forward_read().observed().input),
                      std::max(ranges.output, tile.forward_read().observed().output)};
        }
        ranges.output *= static_cast<float>(headroom);
        for (AnalogTile& tile : matrix.tiles) {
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
    }
}

}  // namespace crosstile
