#include "sim/network/import/attention_layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/network/import/rope_fields.h"
#include "sim/network/ops/cached_attention.h"
#include "sim/network/ops/rotary.h"

namespace crosstile {
namespace {

class AttentionReader {
public:
    explicit AttentionReader(LayerReader& layer)
        : layer_(layer),
          builder_(layer.builder),
          inputs_(layer.inputs(1, 4)),
          heads_(layer.integer("heads|num_heads", 1, 1)),
          key_heads_(layer.integer("key_heads|num_key_value_heads", 1, heads_)),
          has_cache_(layer.flag("cache", false)),
          keeps_tokens_(has_cache_ && layer.task == Task::inference) {}

    TensorId add() {
        read_options();
        const bool projects = layer_.flag("projections", inputs_.size() < 3);
        while (inputs_.size() < 3) {
            inputs_.push_back(inputs_.back());
        }
        if (keeps_tokens_) {
            add_part_ = layer_.split_into_layers();
        }
        if (projects) {
            project_inputs();
        }
        // With a cache, a projection's layer has turned its own result.
        for (std::size_t input = 0; input < 2 && rope_ && !(projects && keeps_tokens_); ++input) {
            inputs_[input] = part(input == 0 ? ".q_rotary" : ".k_rotary", "rotary", inputs_[input],
                                  [&] { return turned(inputs_[input], input); });
        }
        const TensorId mixed = part("", "attention", inputs_[0], [&] {
            return keeps_tokens_ ? attend_to_cache() : add_attention(builder_, inputs_, options_);
        });
        if (!projects) {
            return mixed;
        }
        return part(".o_proj", "linear", mixed,
                    [&] { return project(mixed, "out", layer_.input_shape().back()); });
    }

private:
    void read_options() {
        if (heads_ % key_heads_ != 0) {
            throw ShapeError(
                fmt::format("key_heads: {} does not divide {} heads", key_heads_, heads_));
        }
        options_ = {.heads = heads_,
                    .is_causal = layer_.flag("causal", has_cache_),
                    .key_heads = key_heads_};
        if (has_cache_ && (!options_.is_causal || inputs_.size() > 3)) {
            throw ShapeError("cache: attention with a cache is causal, and takes no mask");
        }
        if (layer_.find("window|sliding_window") != nullptr) {
            if (!options_.is_causal) {
                throw ShapeError("window: only causal attention has a window");
            }
            options_.left_window = layer_.integer("window|sliding_window", 1) - 1;
        }
        const Yaml* scaling = layer_.find("rope_scaling");
        if (layer_.find("rotary_base") != nullptr || scaling != nullptr) {
            const double base = layer_.number("rotary_base", 1, 1e12);
            rope_ = scaling == nullptr ? Rope{.base = base}
                                       : read_rope(*scaling, "rope_scaling", base, std::nullopt);
        }
    }

    /// A layer of its own with a cache, and otherwise more nodes of the one layer.
    TensorId part(const std::string& suffix, const std::string& op, TensorId input,
                  const std::function<TensorId()>& add_nodes) {
        return add_part_ ? add_part_(layer_.name() + suffix, op, input, add_nodes) : add_nodes();
    }

    TensorId project(TensorId input, const std::string& name, std::int64_t outputs) {
        // PyTorch draws the three input projections as one matrix, by Xavier's rule.
        const auto features = static_cast<double>(layer_.input_shape().back());
        const double bound = name == "out" ? 1 / std::sqrt(features) : std::sqrt(1.5 / features);
        Weights weights{layer_.parameter(name + "_weight", {outputs, builder_.shape(input).back()},
                                         {Initialiser::Kind::uniform, bound})};
        const bool has_bias = layer_.flag("bias", true);
        if (name == "out" ? layer_.has_parameter("out_bias", has_bias) : has_bias) {
            weights.bias = layer_.parameter(name + "_bias", {outputs}, {});
        }
        return add_linear(builder_, input, weights);
    }

    /// Replaces the first three inputs by the queries, keys and values that are made from them.
    void project_inputs() {
        const std::int64_t features = layer_.input_shape().back();
        layer_.check_if_given("embed_dim", features);
        if (layer_.find("head_dim") == nullptr && features % heads_ != 0) {
            throw ShapeError(
                fmt::format("{} features do not divide into {} heads", features, heads_));
        }
        const std::int64_t width = layer_.integer("head_dim", 1, features / heads_);
        check_shape({heads_, width});
        const std::int64_t own = width * heads_;
        const std::int64_t shared = width * key_heads_;
        if (!layer_.flag("packed", false)) {
            for (std::size_t input = 0; input < 3; ++input) {
                const std::string name(1, "qkv"[input]);
                inputs_[input] = part("." + name + "_proj", "linear", inputs_[input], [&] {
                    const TensorId made = project(inputs_[input], name, input == 0 ? own : shared);
                    return keeps_tokens_ && input < 2 ? turned(made, input) : made;
                });
            }
            return;
        }
        if (inputs_[1] != inputs_[0] || inputs_[2] != inputs_[0] || rope_) {
            throw ShapeError("packed: one matrix is for self-attention without rotary positions");
        }
        std::fill_n(inputs_.begin(), 3, part(".in_proj", "linear", inputs_[0], [&] {
                        return project(inputs_[0], "in_proj", own + 2 * shared);
                    }));
        options_.columns = {{width, 0, width}, {width, own, width}, {width, own + shared, width}};
    }

    TensorId turned(TensorId tensor, std::size_t input) {
        if (!rope_) {
            return tensor;
        }
        const std::int64_t heads = input == 0 ? heads_ : key_heads_;
        return has_cache_ || rope_->scaling != Rope::Scaling::none
                   ? add_position_rotary(builder_, tensor, heads, *rope_)
                   : add_rotary(builder_, tensor, heads, rope_->base);
    }

    TensorId attend_to_cache() {
        const auto head_width = [&](std::size_t input) {
            return options_.columns.empty() ? builder_.shape(inputs_[input]).back() / key_heads_
                                            : options_.columns[input].width;
        };
        CacheShape shape{.heads = heads_,
                         .key_heads = key_heads_,
                         .key_width = head_width(1),
                         .value_width = head_width(2)};
        if (options_.left_window) {
            shape.window = *options_.left_window + 1;
        }
        return add_cached_attention(builder_, inputs_[0], inputs_[1], inputs_[2], shape,
                                    std::nullopt, options_.columns);
    }

    LayerReader& layer_;
    GraphBuilder& builder_;
    std::vector<TensorId> inputs_;
    std::int64_t heads_;
    std::int64_t key_heads_;
    bool has_cache_;
    bool keeps_tokens_;  ///< Training attends over the sample instead.
    AttentionOptions options_;
    std::optional<Rope> rope_;
    LayerAdder add_part_;
};

}  // namespace

TensorId attention_layer(LayerReader& layer) { return AttentionReader(layer).add(); }

}  // namespace crosstile
