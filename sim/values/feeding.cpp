#include "sim/values/feeding.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/analog/noise.h"
#include "sim/network/graph/layout.h"
#include "sim/network/ops/loss.h"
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
        const std::int64_t label = std::lround(targets.at(sample * prediction.vectors() + vector));
        if (label >= 0 && label < prediction.width()) {  // or it is the ignored one
            to[vector * prediction.width() + label] = 1;
        }
    }
}

/// The share of a step's labels that are not `ignored`; 1 if there are none, whose sum is 0 anyway.
double share_counted(const Samples& labels, const SampleOrder& order, Range samples,
                     float ignored) {
    const std::int64_t each = element_count(labels.shape);
    std::int64_t counted = 0;
    for (std::int64_t sample = samples.begin; sample < samples.end; ++sample) {
        const std::int64_t first = order(sample) * each;
        for (std::int64_t index = first; index < first + each; ++index) {
            counted += labels.at(index) != ignored ? 1 : 0;
        }
    }
    return counted > 0 ? static_cast<double>(counted) / static_cast<double>(samples.size() * each)
                       : 1.0;
}

std::string loss_name(const Graph& graph) {
    const auto loss = std::ranges::find_if(graph.nodes, [](const Node& node) {
        return node.op->is_loss() && node.op->name() != "cross_entropy";
    });
    return loss == graph.nodes.end() ? graph.chosen_loss : std::string(loss->op->name());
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

void feed_augmented(ProgramValues& values, const Graph& graph, const Split& split,
                    const SampleOrder& order, const Augmentation& augmentation, RandomKey key) {
    const Samples& images = split.inputs[0];
    const Tensor& input = graph.tensors[graph.inputs[0]];
    if (images.shape.size() < 2 || images.shape.back() < 2 || input.holds_indices) {
        throw InputError({images.file},
                         fmt::format("augmentation needs images, whose last two axes are the "
                                     "height and the width, but got samples of the shape {}",
                                     shape_text(images.shape)));
    }
    if (split.targets && graph.tensors[graph.outputs[0]].type.vectors() > 1) {
        throw InputError(
            {split.targets->file},
            "augmentation would move the images, but not these targets for each position");
    }
    values.stream_of(graph.inputs[0]).feed = [=, &images, &input](std::int64_t sample, float* to) {
        const RandomKey own = key.with(order(sample));
        const auto offset = [&](std::int64_t axis) {
            const auto choices = static_cast<std::uint64_t>(2 * augmentation.crop_padding + 1);
            return static_cast<std::int64_t>(own.bits(axis) % choices) - augmentation.crop_padding;
        };
        images
            .moved(order(sample),
                   {offset(0), offset(1), own.uniform(2) < augmentation.flip_probability})
            .copy(0, input.type, to);
    };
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
        const bool is_dense = node.op->name() != "cross_entropy";
        if (targets != nullptr &&
            (graph.targets.size() > 1 || node.inputs[0] != graph.outputs[0])) {
            throw InputError({targets->file},
                             "the data has one set of targets, so the network must have one loss, "
                             "on its first output");
        }
        if (targets != nullptr && !is_dense && !are_labels(*targets, prediction)) {
            throw InputError({targets->file},
                             "cross-entropy needs class labels; for targets of the output's shape, "
                             "set loss.kind, or end the workload with {type: loss, kind: mse}");
        }
        if (targets != nullptr && graph.ignored_label) {
            values.counted_share =
                [=, batch = values.batch(), ignored = static_cast<float>(*graph.ignored_label),
                 known = std::map<std::int64_t, double>()](std::int64_t step) mutable {
                    const auto [entry, is_new] = known.try_emplace(step);
                    if (is_new) {
                        entry->second = share_counted(*targets, order,
                                                      {step * batch, (step + 1) * batch}, ignored);
                    }
                    return entry->second;
                };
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
                .sinks.emplace_back([see, &values, vectors = node.op->firings()](
                                        std::int64_t sample, const float* losses) {
                    const double share =
                        values.counted_share ? values.counted_share(sample / values.batch()) : 1.0;
                    see(sample, std::accumulate(losses, losses + vectors, 0.0) /
                                    static_cast<double>(vectors) / share);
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
      ignored_label_(graph.ignored_label),
      is_binary_(loss_name(graph) == "binary_cross_entropy"),
      is_squared_error_(!is_binary_ && (!has_labels_ || loss_name(graph) == "mse")) {}

void Scorer::add(std::int64_t sample, const float* output) {
    if (targets_ == nullptr) {
        return;
    }
    const std::int64_t width = type_.width();
    scratch_.resize(static_cast<std::size_t>(type_.elements()));
    copy_dense_targets(*targets_, sample, type_, scratch_.data());
    for (std::int64_t vector = 0; vector < type_.vectors(); ++vector) {
        const bool is_ignored =
            has_labels_ && ignored_label_ &&
            targets_->at(sample * type_.vectors() + vector) == static_cast<float>(*ignored_label_);
        if (!is_ignored) {
            add_vector(output + vector * width, scratch_.data() + vector * width);
        }
    }
}

void Scorer::add_vector(const float* output, float* wanted) {
    const std::int64_t width = type_.width();
    const auto terms = static_cast<double>(width);
    const std::int64_t label = std::max_element(wanted, wanted + width) - wanted;
    vectors_ += 1;
    if (has_labels_) {
        right_ += std::max_element(output, output + width) - output == label ? 1 : 0;
    }
    for (std::int64_t index = 0; is_binary_ && index < width; ++index) {
        loss_ += binary_cross_entropy(output[index], wanted[index]) / terms;
        right_ += !has_labels_ && (output[index] > 0) == (wanted[index] > 0.5F) ? 1 / terms : 0;
    }
    for (std::int64_t index = 0; is_squared_error_ && index < width; ++index) {
        loss_ += std::pow(static_cast<double>(output[index]) - wanted[index], 2) / terms;
    }
    if (!is_binary_ && !is_squared_error_) {
        loss_ += softmax(output, wanted, width) - output[label];
    }
}

Score Scorer::score() const {
    if (vectors_ == 0) {
        return {};
    }
    return {has_labels_ || is_binary_ ? std::optional(right_ / vectors_) : std::nullopt,
            loss_ / vectors_};
}

void append_sample(FloatArray& array, const TensorType& type, const float* values) {
    for (std::int64_t index = 0, elements = type.elements(); index < elements; ++index) {
        array.values.push_back(values[storage_offset(type, index)]);
    }
    ++array.shape[0];
}

}  // namespace crosstile
