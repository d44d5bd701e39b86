#include "sim/values/memory_need.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/analog/device.h"
#include "models/analog/optimizer_traits.h"
#include "sim/io/free_memory.h"
#include "sim/io/quantity_text.h"
#include "sim/network/graph/layout.h"

namespace crosstile {
namespace {

constexpr double float_bytes = sizeof(float);

/// For each weight. Most devices are drawn at their row's first pulse, and take no memory before.
void add_array(const DeviceParameters& device, bool is_pulsed, MemoryNeed& need) {
    need.used += model_of(device).drifts() ? 2 * float_bytes : float_bytes;
    if (!model_of(device).has_steps()) {
        return;
    }
    const bool is_drawn = is_pulsed || device.write_noise_std > 0 || device.lifetime > 0 ||
                          device.corrupt_devices_prob > 0 || model_of(device).has_reference();
    (is_drawn ? need.used : need.reserved) += sizeof(Cell);
    need.used += device.lifetime > 0 ? float_bytes : 0;
}

MemoryNeed need_of_analog_weight(const Config& config, const RunOptions& options) {
    const AnalogParameters& analog = config.analog;
    const bool trains = options.task == Task::training;
    const OptimizerTraits traits = trains ? traits_of(analog.optimizer) : OptimizerTraits();
    const bool is_direct = !traits.has_fast_array && !traits.accumulates_digitally;
    MemoryNeed need{float_bytes * static_cast<double>(traits.digital_matrices)};
    if (trains && trains_off_chip(analog)) {  // digital weights, two noisy copies and a gradient
        need.used += float_bytes * static_cast<double>(4 + config.training.digital.moments());
    }
    // Transfers reach the weights a line at a time.
    add_array(analog.device, trains && (is_direct || options.steps >= config.hardware.tile_rows),
              need);
    if (const UnitCellParameters& cell = analog.unit_cell; cell.kind != UnitCellKind::single) {
        const std::int64_t devices = cell.kind == UnitCellKind::vector ? cell.devices : 2;
        need.used += static_cast<double>(devices - 1) * (float_bytes + sizeof(Cell)) + float_bytes;
    }
    if (traits.has_fast_array) {
        add_array(analog.optimizer.fast_device, true, need);
    }
    const auto slices = static_cast<double>(analog.weights.weight_slices);
    return {need.used * slices, need.reserved * slices};
}

struct WeightNeed {
    MemoryNeed held;
    double while_loading = 0;  ///< A matrix is whole in memory until its tiles are programmed.
};

WeightNeed need_of_weights(const Graph& graph, const Config& config, const RunOptions& options,
                           const KeptValues& kept) {
    // A table that is also a matrix is held as both.
    std::map<std::pair<ParameterId, bool>, const Node*> users;
    for (const Node& node : graph.nodes) {
        for (const ParameterId id : node.parameters) {
            users.emplace(std::pair{id, node.op->matrix() && node.parameters[0] == id}, &node);
        }
    }
    const MemoryNeed analog = need_of_analog_weight(config, options);
    WeightNeed need;
    double largest_load = 0;
    for (const auto& [use, node] : users) {
        const auto [id, is_matrix] = use;
        const Parameter& parameter = graph.parameters[id];
        const auto count = static_cast<double>(element_count(parameter.shape));
        if (is_matrix && graph.layers[node->layer].placement == Placement::analog) {
            need.held.used += count * (analog.used + (kept.exact_weights ? float_bytes : 0));
            need.held.reserved += count * analog.reserved;
            largest_load = std::max(largest_load, need.held.used + count * float_bytes);
        } else {
            const bool is_trained = options.task == Task::training && parameter.trainable;
            need.held.used +=
                count * float_bytes *
                (1 + (is_matrix ? 1 : 0) +
                 (is_trained ? 1 + static_cast<double>(config.training.digital.moments()) : 0));
        }
        need.held.used += kept.checkpoint ? count * float_bytes : 0;
    }
    need.while_loading = largest_load;
    return need;
}

/// The most that is in use at once for one sample. A released buffer serves only its own size.
double bytes_of_a_sample(const Program& program, bool only_held_streams) {
    std::map<std::int64_t, std::vector<std::pair<ActorId, int>>> changes_by_size;
    for (const Stream& stream : program.streams) {
        if ((stream.readers.empty() && !stream.writer) ||
            (only_held_streams && !stream.holds_step)) {
            continue;
        }
        const ActorId first = stream.writer ? *stream.writer : stream.readers.front().actor;
        const ActorId last = stream.readers.empty() ? first : stream.readers.back().actor;
        auto& changes = changes_by_size[stream.width * stream.vectors];
        changes.emplace_back(first, 1);
        changes.emplace_back(last + 1, -1);
    }
    double bytes = 0;
    for (auto& [size, changes] : changes_by_size) {
        std::sort(changes.begin(), changes.end());
        int live = 0;
        int most = 0;
        for (const auto& [actor, change] : changes) {
            most = std::max(most, live += change);
        }
        bytes += most * float_bytes * static_cast<double>(size);
    }
    return bytes;
}

double bytes_of_activations(const Graph& graph, const Config& config, const RunOptions& options,
                            const KeptValues& kept, const Program& program) {
    // Training holds a whole batch; inference takes large samples one at a time.
    const std::int64_t samples =
        options.task == Task::training
            ? std::min(options.batch, options.samples_per_epoch.value_or(options.batch))
            : 1;
    double bytes =
        std::max(bytes_of_a_sample(program, false),
                 static_cast<double>(samples) * bytes_of_a_sample(program, !config.computes_ahead));
    for (const TensorId output : graph.outputs) {
        bytes += float_bytes * static_cast<double>(kept.output_samples) *
                 static_cast<double>(graph.tensors[output].type.elements());
    }
    for (const Node& node : graph.nodes) {
        if (const auto cache = node.op->cache(); cache && graph.tokens) {
            bytes += float_bytes * static_cast<double>(kept.cached_sequences) *
                     static_cast<double>(cache->positions_kept(graph.tokens->generation.length())) *
                     static_cast<double>(cache->key_heads * cache->words_per_head());
        }
    }
    return bytes;
}

void require(const Graph& graph, const WeightNeed& weights, double activations) {
    const double used = std::max(weights.held.used + activations, weights.while_loading);
    require_memory(
        {used, weights.held.reserved}, graph.origin, "this functional run",
        activations > weights.held.used
            ? fmt::format("; activations and outputs take {}, so use fewer or smaller samples at "
                          "once, or timing mode",
                          format_quantity(activations, Dimension::size))
            : "; most is for the weights and their devices, which timing mode does not hold");
}

}  // namespace

void check_memory(const Graph& graph, const Config& config, const RunOptions& options,
                  const KeptValues& kept, const Program& program) {
    require(graph, need_of_weights(graph, config, options, kept),
            bytes_of_activations(graph, config, options, kept, program));
}

void check_memory(const Graph& graph, const Config& config, const RunOptions& options,
                  const KeptValues& kept) {
    require(graph, need_of_weights(graph, config, options, kept), 0);
}

}  // namespace crosstile
