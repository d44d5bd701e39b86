#include "sim/network/import/onnx/sample_mixing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "sim/network/import/onnx/value.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/pooling.h"
#include "sim/network/ops/rearrange.h"

namespace crosstile::onnx_import {
namespace {

constexpr std::int64_t no_sample = -1;

/// The sample that each element of a tensor belongs to: in row-major order, runs of `run` elements
/// go through `samples` again and again. A reshape does not change this.
struct Owners {
    std::int64_t run = 1;
    Shape samples{no_sample};

    [[nodiscard]] bool is_uniform() const { return samples.size() == 1; }
    [[nodiscard]] std::int64_t period() const {
        return run * static_cast<std::int64_t>(samples.size());
    }

    /// The one axis along which the owner changes.
    [[nodiscard]] std::optional<std::size_t> axis_in(const Shape& shape) const {
        const Shape strides = row_major_strides(shape);
        for (std::size_t axis = 0; axis < shape.size() && !is_uniform(); ++axis) {
            if (run % strides[axis] == 0 && strides[axis] * shape[axis] % period() == 0) {
                return axis;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Shape along(const Shape& shape, std::size_t axis) const {
        const std::int64_t stride = row_major_strides(shape)[axis];
        Shape list(static_cast<std::size_t>(shape[axis]));
        for (std::size_t at = 0; at < list.size(); ++at) {
            list[at] = samples[at * static_cast<std::size_t>(stride) /
                               static_cast<std::size_t>(run) % samples.size()];
        }
        return list;
    }
};

/// The shortest form of a list of owners along an axis.
Owners owners_from(const Shape& list, const Shape& shape, std::size_t axis) {
    const std::int64_t last = *std::max_element(list.begin(), list.end());
    if (std::all_of(list.begin(), list.end(),
                    [&](std::int64_t each) { return each == last || each == no_sample; })) {
        return {.samples = {last}};
    }
    std::size_t run = list.size();
    for (std::size_t at = 1; at < list.size(); ++at) {
        run = list[at] == list[at - 1] ? run : std::gcd(run, at);
    }
    Shape samples;
    for (std::size_t at = 0; at < list.size(); at += run) {
        samples.push_back(list[at]);
    }
    std::size_t period = 1;
    while (samples.size() % period != 0 ||
           !std::equal(samples.begin() + static_cast<std::ptrdiff_t>(period), samples.end(),
                       samples.begin())) {
        ++period;
    }
    samples.resize(period);
    return {row_major_strides(shape)[axis] * static_cast<std::int64_t>(run), samples};
}

/// Whether an element of the node's result needs several entries along this axis of an input.
bool works_along(const Graph& graph, const Node& node, std::size_t input, std::size_t axis) {
    const TensorType& type = graph.tensors[node.inputs[input]].type;
    const std::string_view name = node.op->name();
    const std::size_t from_end = type.shape.size() - axis;
    if (const auto* reduce = dynamic_cast<const Reduce*>(node.op.get())) {
        return std::count(reduce->axes().begin(), reduce->axes().end(), axis) > 0;
    }
    if (name == "matmul") {
        return from_end == input + 1;
    }
    if (name == "attention") {
        return from_end <= (input == 0 ? 1 : 2);
    }
    if (name == "matrix_product" || name.ends_with("_pool")) {
        return axis >= type.vector_axis;
    }
    const bool is_by_element = dynamic_cast<const Elementwise*>(node.op.get()) != nullptr ||
                               name == "embedding" || name == "concat";
    return node.op->is_recurrent() || (!is_by_element && axis == type.vector_axis);
}

/// Whether no constant operand, such as a table of positions, differs from sample to sample.
bool treats_all_alike(const Graph& graph, const Node& node, const Shape& list, std::size_t axis) {
    const auto* op = dynamic_cast<const Elementwise*>(node.op.get());
    if (op == nullptr) {
        return true;
    }
    return std::all_of(op->slots().begin(), op->slots().end(), [&](const Elementwise::Slot& slot) {
        constexpr std::int64_t most_compared = 1 << 22;  // only a long sequence's mask is larger
        if (!slot.is_parameter || slot.strides[axis] == 0 || slot.type.elements() > most_compared ||
            graph.parameters[node.parameters[slot.index]].is_missing) {
            return true;
        }
        std::map<std::int64_t, std::vector<float>> by_sample;
        std::size_t index = 0;
        for (const float value : graph.parameters[node.parameters[slot.index]].load()) {
            by_sample[list[index++ / static_cast<std::size_t>(slot.strides[axis]) % list.size()]]
                .push_back(value);
        }
        by_sample.erase(no_sample);
        return std::all_of(by_sample.begin(), by_sample.end(), [&](const auto& each) {
            return each.second == by_sample.begin()->second;
        });
    });
}

/// Follows the owners through a graph. A tensor has none if an element needs several samples.
class OwnerTracker {
public:
    OwnerTracker(const Graph& graph, std::int64_t samples)
        : graph_(graph),
          in_order_(counting(0, samples)),
          owners_(graph.tensors.size()),
          is_mixed_(graph.tensors.size(), false),
          blamed_(graph.tensors.size()) {}

    void start(TensorId input, std::size_t axis) {
        owners_[input] = owners_from(in_order_, shape_of(input), axis);
    }

    void follow(const Node& node) {
        bool reads_mixed = false;
        for (const TensorId input : node.inputs) {
            reads_mixed = reads_mixed || is_mixed_[input];
            blamed_[node.output] =
                blamed_[node.output] && !is_mixed_[input] ? blamed_[node.output] : blamed_[input];
        }
        const std::optional<Owners> owners = reads_mixed ? std::nullopt : owners_of(node);
        is_mixed_[node.output] = !owners;
        owners_[node.output] = owners.value_or(Owners());
        if (is_in_order(node.output)) {
            blamed_[node.output].reset();
        } else if (!reads_mixed && (!owners || !blamed_[node.output])) {
            blamed_[node.output] = node.layer;
        }
    }

    [[nodiscard]] std::optional<LayerId> blamed_for(TensorId tensor) const {
        return blamed_[tensor];
    }

    [[nodiscard]] std::optional<std::size_t> axis_of_samples(TensorId tensor) const {
        return owners_[tensor].axis_in(shape_of(tensor));
    }

private:
    [[nodiscard]] const Shape& shape_of(TensorId tensor) const {
        return graph_.tensors[tensor].type.shape;
    }

    /// Each sample has its part, and a first axis goes through them only once.
    [[nodiscard]] bool is_in_order(TensorId tensor) const {
        const Owners& owners = owners_[tensor];
        const Shape& shape = shape_of(tensor);
        const bool repeats = owners.axis_in(shape) == 0U && owners.period() < element_count(shape);
        return !is_mixed_[tensor] &&
               (owners.samples == Shape{no_sample} || (owners.samples == in_order_ && !repeats));
    }

    [[nodiscard]] std::optional<Owners> owners_of(const Node& node) const {
        static const std::set<std::string_view> keeping{"reshape", "quantise", "dequantise",
                                                        "narrow", "dropout"};
        const Operator* op = node.op.get();
        if (keeping.contains(op->name()) || dynamic_cast<const Activation*>(op) != nullptr) {
            return owners_[node.inputs[0]];
        }
        if (dynamic_cast<const Reduce*>(op) != nullptr &&
            graph_.layers[node.layer].op.starts_with("DynamicQuantize")) {
            return Owners();  // each sample is given a range of its own
        }
        if (const auto* select = dynamic_cast<const Select*>(op)) {
            return selected(node, *select);
        }
        const std::optional<Owners> stack = op->name() == "concat" ? stacked(node) : std::nullopt;
        return stack ? stack : combined(node);
    }

    [[nodiscard]] std::optional<Owners> selected(const Node& node, const Select& select) const {
        const Owners& owners = owners_[node.inputs[0]];
        const std::optional<std::size_t> axis = owners.axis_in(shape_of(node.inputs[0]));
        if (!axis) {
            return owners.is_uniform() ? std::optional(owners) : std::nullopt;
        }
        const Shape list = owners.along(shape_of(node.inputs[0]), *axis);
        const auto pick = std::find_if(select.picks().begin(), select.picks().end(),
                                       [&](const AxisPick& each) { return each.axis == *axis; });
        Shape picked = pick->coordinates;
        std::transform(picked.begin(), picked.end(), picked.begin(), [&](std::int64_t at) {
            return at < 0 ? no_sample : list[static_cast<std::size_t>(at)];
        });
        return owners_from(picked.empty() ? list : picked, shape_of(node.output),
                           static_cast<std::size_t>(pick - select.picks().begin()));
    }

    /// For a concatenation along the axis that tells the samples apart.
    [[nodiscard]] std::optional<Owners> stacked(const Node& node) const {
        const Shape& shape = shape_of(node.output);
        const auto axis = static_cast<std::size_t>(
            std::mismatch(shape.begin(), shape.end() - 1, shape_of(node.inputs[0]).begin()).first -
            shape.begin());
        Shape list;
        for (const TensorId input : node.inputs) {
            if (!owners_[input].is_uniform() && owners_[input].axis_in(shape_of(input)) != axis) {
                return std::nullopt;
            }
            const Shape part = owners_[input].along(shape_of(input), axis);
            list.insert(list.end(), part.begin(), part.end());
        }
        return owners_from(list, shape, axis);
    }

    /// For a node whose inputs must agree on the owner of each element of its result.
    [[nodiscard]] std::optional<Owners> combined(const Node& node) const {
        const Shape& shape = shape_of(node.output);
        const std::string_view name = node.op->name();
        std::optional<std::size_t> shared_axis;
        std::vector<Shape> lists;
        // An attention's mask has axes of its own, and the queries and keys decide without it.
        for (std::size_t input = 0; input < (name == "attention" ? 3 : node.inputs.size());
             ++input) {
            const Owners& owners = owners_[node.inputs[input]];
            const Shape& own = shape_of(node.inputs[input]);
            if (owners.is_uniform()) {
                lists.push_back(owners.samples);
                continue;
            }
            const std::optional<std::size_t> axis = owners.axis_in(own);
            if (!axis || works_along(graph_, node, input, *axis)) {
                return std::nullopt;
            }
            const std::size_t moved = *axis + (name == "embedding" ? 0 : shape.size() - own.size());
            if (shared_axis.value_or(moved) != moved || moved >= shape.size() ||
                shape[moved] != own[*axis]) {
                return std::nullopt;
            }
            shared_axis = moved;
            lists.push_back(owners.along(own, *axis));
        }
        const std::size_t axis = shared_axis.value_or(0);
        Shape merged(shared_axis ? static_cast<std::size_t>(shape[axis]) : 1, no_sample);
        for (const Shape& list : lists) {
            for (std::size_t at = 0; at < merged.size(); ++at) {
                const std::int64_t owner = list[at % list.size()];
                if (owner != no_sample && merged[at] != no_sample && merged[at] != owner) {
                    return std::nullopt;
                }
                merged[at] = std::max(merged[at], owner);
            }
        }
        return !shared_axis || treats_all_alike(graph_, node, merged, axis)
                   ? std::optional(owners_from(merged, shape, axis))
                   : std::nullopt;
    }

    const Graph& graph_;
    Shape in_order_;
    std::vector<Owners> owners_;
    std::vector<bool> is_mixed_;
    std::vector<std::optional<LayerId>> blamed_;  ///< For a tensor that is not in order.
};

}  // namespace

AxisTrial try_axis(Translation trial, const std::vector<std::optional<std::size_t>>& axes,
                   std::int64_t samples) {
    const Graph& graph = trial.graph;
    OwnerTracker tracker(graph, samples);
    for (std::size_t input = 0; input < axes.size(); ++input) {
        if (const std::optional<std::size_t> axis = axes[input]) {
            tracker.start(graph.inputs[input], *axis);
        }
    }
    for (const Node& node : graph.nodes) {
        tracker.follow(node);
    }
    for (const TensorId output : graph.outputs) {
        if (const std::optional<LayerId> layer = tracker.blamed_for(output)) {
            return {.mixing_layer = graph.layers[*layer].name};
        }
    }
    std::erase_if(trial.length_uses.cuts, [&](const auto& entry) {
        return tracker.axis_of_samples(entry.second.tensor) != entry.second.axis;
    });
    return {.length_uses = std::move(trial.length_uses)};
}

std::optional<std::string> layer_using_length(const AxisTrial& trial, const LengthUses& single,
                                              std::int64_t longest) {
    for (const auto& [place, cut] : single.cuts) {
        if (cut.clamped_bound > 0 && cut.clamped_bound <= longest &&
            trial.length_uses.cuts.contains(place)) {
            return place.first;
        }
    }
    for (const auto& [place, value] : single.scalars) {
        const auto other = trial.length_uses.scalars.find(place);
        if (other != trial.length_uses.scalars.end() &&
            std::islessgreater(other->second.scalar(), value.scalar())) {
            return place.first;
        }
    }
    return std::nullopt;
}

}  // namespace crosstile::onnx_import
