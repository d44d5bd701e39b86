#include "sim/values/feeding.h"

#include <algorithm>
#include <numeric>

#include "models/analog/noise.h"
#include "sim/network/graph/layout.h"
#include "sim/network/ops/vector_norm.h"

namespace crosstile {
namespace {

bool are_labels(const Samples& targets, const TensorType& prediction) {
    return element_count(targets.shape) != prediction.elements();
}

/// Targets of the prediction's shape; labels become one-hot vectors.
void copy_dense_targets(const Samples& targets, std::int64_t sample, const TensorType& prediction,
                        float* to) {
    if (!are_labels(targets, prediction)) {
        targets.copy(sample, prediction, to);
        return;
    }
    std::fill_n(to, prediction.elements(), 0.0F);
    for (std::int64_t vector = 0; vector < prediction.vectors(); ++vector) {
        to[vector * prediction.width() + std::lround(targets.values[static_cast<std::size_t>(
                                             sample * prediction.vectors() + vector)])] = 1;
    }
}

}  // namespace

void feed_inputs(ProgramValues& values, const Graph& graph, const Split* split,
                 const SampleOrder& order, RandomKey key) {
    for (std::size_t index = 0; index < graph.inputs.size(); ++index) {
        const Tensor& tensor = graph.tensors[graph.inputs[index]];
        values.stream_of(graph.inputs[index]).feed = [=, &tensor](std::int64_t sample, float* to) {
            if (split != nullptr) {
                split->inputs[index].copy(order(sample), tensor.type, to);
            } else if (tensor.holds_indices) {
                std::fill_n(to, tensor.type.elements(),
                            1.0F);  // a valid token, and a mask that hides nothing
            } else {
                fill_uniform(key.with(index, order(sample)), to, tensor.type.elements());
            }
        };
    }
}

void feed_targets(ProgramValues& values, const Graph& graph, const Split* split,
                  const SampleOrder& order, RandomKey key) {
    const Samples* targets = split != nullptr && split->targets ? &*split->targets : nullptr;
    for (const Node& node : graph.nodes) {
        if (!node.op->is_loss()) {
            continue;
        }
        const TensorType& prediction = graph.tensors[node.inputs[0]].type;
        const TensorType& type = graph.tensors[node.inputs[1]].type;
        const bool is_dense = node.op->name() == "mse";
        if (targets != nullptr &&
            (graph.targets.size() > 1 || node.inputs[0] != graph.outputs[0])) {
            throw InputError({targets->file},
                             "the data has one set of targets, so the network must have one loss, "
                             "on its first output");
        }
        if (targets != nullptr && !is_dense && !are_labels(*targets, prediction)) {
            throw InputError({targets->file},
                             "cross-entropy needs class labels; for targets of the output's shape, "
                             "end the workload with {type: loss, kind: mse}");
        }
        values.stream_of(node.inputs[1]).feed = [=, &prediction, &type, id = node.output](
                                                    std::int64_t sample, float* to) {
            if (targets != nullptr) {
                is_dense ? copy_dense_targets(*targets, order(sample), prediction, to)
                         : targets->copy(order(sample), type, to);
                return;
            }
            fill_uniform(key.with(-1, id, order(sample)), to, type.elements());
            for (std::int64_t index = 0; !is_dense && index < type.elements(); ++index) {
                to[index] = static_cast<float>(std::floor(static_cast<double>(to[index]) *
                                                          static_cast<double>(prediction.width())));
            }
        };
    }
}

void watch_losses(ProgramValues& values, const Graph& graph,
                  const std::function<void(std::int64_t, double)>& see) {
    for (const Node& node : graph.nodes) {
        if (node.op->is_loss()) {
            values.stream_of(node.output)
                .sinks.emplace_back(
                    [see, vectors = node.op->firings()](std::int64_t sample, const float* losses) {
                        see(sample, std::accumulate(losses, losses + vectors, 0.0) /
                                        static_cast<double>(vectors));
                    });
        }
    }
}

std::vector<std::int64_t> shuffled(std::int64_t count, RandomKey key) {
    std::vector<std::int64_t> order(static_cast<std::size_t>(count));
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t size = order.size(); size > 1; --size) {
        std::swap(order[size - 1], order[key.bits(static_cast<std::int64_t>(size)) % size]);
    }
    return order;
}

Scorer::Scorer(const Graph& graph, const Split* split)
    : type_(graph.tensors[graph.outputs[0]].type),
      targets_(split != nullptr && split->targets ? &*split->targets : nullptr),
      has_labels_(targets_ != nullptr && are_labels(*targets_, type_)),
      is_squared_error_(!has_labels_ ||
                        std::any_of(graph.nodes.begin(), graph.nodes.end(),
                                    [](const Node& node) { return node.op->name() == "mse"; })) {}

void Scorer::add(std::int64_t sample, const float* output) {
    if (targets_ == nullptr) {
        return;
    }
    const std::int64_t width = type_.width();
    scratch_.resize(static_cast<std::size_t>(type_.elements()));
    copy_dense_targets(*targets_, sample, type_, scratch_.data());
    for (float* wanted = scratch_.data(); wanted != scratch_.data() + scratch_.size();
         wanted += width, output += width) {
        const std::int64_t label = std::max_element(wanted, wanted + width) - wanted;
        vectors_ += 1;
        right_ += std::max_element(output, output + width) - output == label ? 1 : 0;
        for (std::int64_t index = 0; is_squared_error_ && index < width; ++index) {
            loss_ += std::pow(static_cast<double>(output[index]) - wanted[index], 2) /
                     static_cast<double>(width);
        }
        loss_ += is_squared_error_ ? 0.0F : softmax(output, wanted, width) - output[label];
    }
}

Score Scorer::score() const {
    if (vectors_ == 0) {
        return {};
    }
    return {has_labels_ ? std::optional(right_ / vectors_) : std::nullopt, loss_ / vectors_};
}

void append_sample(FloatArray& array, const TensorType& type, const float* values) {
    for (std::int64_t index = 0, elements = type.elements(); index < elements; ++index) {
        array.values.push_back(values[storage_offset(type, index)]);
    }
    ++array.shape[0];
}

}  // namespace crosstile
