#include "sim/network/import/hugging_face_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/rope_fields.h"

namespace crosstile {
namespace {

/// The defaults are those of the family's config class in transformers.
struct Family {
    std::string_view name;
    std::string_view architecture;
    void (*read_own_fields)(Fields& fields, DecoderConfig& config);
    std::int64_t vocabulary = 32000;
    std::int64_t inner_width = 14336;
    std::optional<std::int64_t> key_heads;
    std::int64_t context = 131072;
    double epsilon = 1e-6;
    double rope_base = 1e4;
};

bool is_among(const std::string& word, std::string_view words) {
    const std::vector<std::string> all = split(words, ' ');
    return std::ranges::find(all, word) != all.end();
}

std::string read_activation(Fields& fields, const std::string& key, const std::string& absent) {
    static const std::vector<std::pair<std::string, std::string>> ours{
        {"silu", "silu"},           {"swish", "silu"},
        {"gelu", "gelu"},           {"gelu_python", "gelu"},
        {"gelu_new", "gelu_tanh"},  {"gelu_pytorch_tanh", "gelu_tanh"},
        {"gelu_fast", "gelu_tanh"}, {"gelu_accurate", "gelu_tanh"},
        {"relu", "relu"},           {"relu6", "relu6"},
        {"mish", "mish"},           {"hardswish", "hard_swish"},
        {"sigmoid", "sigmoid"},     {"tanh", "tanh"}};
    std::vector<std::string> names(ours.size());
    std::ranges::transform(ours, names.begin(), [](const auto& row) { return row.first; });
    return ours[fields.choice(key, absent, names)].second;
}

std::size_t read_depth(Fields& fields, const std::string& key, std::int64_t absent) {
    const auto depth = static_cast<std::size_t>(fields.count(key, absent));
    if (depth > limits::layers) {
        fields.fail(key, fmt::format("more than the limit of {} layers", limits::layers));
    }
    return depth;
}

std::int64_t even_head_width(const Fields& fields, const std::string& key, std::int64_t heads,
                             std::int64_t width) {
    if (width % heads != 0) {
        fields.fail(key, fmt::format("{} features do not divide into {} heads", width, heads));
    }
    return width / heads;
}

/// Null means no window, even where an absent field means one.
std::optional<std::int64_t> read_window(Fields& fields, std::optional<std::int64_t> absent) {
    if (fields.find("sliding_window") != nullptr) {
        return fields.count("sliding_window", std::nullopt);
    }
    return fields.is_null("sliding_window") ? std::nullopt : absent;
}

void set_windows(DecoderConfig& config, std::optional<std::int64_t> window) {
    for (CacheShape& block : config.blocks) {
        block.window = window;
    }
}

void read_gpt2(Fields& fields, DecoderConfig& config) {
    const auto spelling = [&](const std::string& own, const std::string& common) {
        fields.find(own);
        return fields.find(common) != nullptr ? common : own;
    };
    config.width = fields.count(spelling("n_embd", "hidden_size"), 768);
    config.inner_width = fields.count("n_inner", 4 * config.width);
    const std::string context = spelling("n_positions", "max_position_embeddings");
    config.context = fields.count(context, 1024);
    config.context_origin = fields.origin_of(context);
    const std::string heads_key = spelling("n_head", "num_attention_heads");
    const std::int64_t heads = fields.count(heads_key, 12);
    const std::int64_t width = even_head_width(fields, heads_key, heads, config.width);
    config.blocks.assign(
        read_depth(fields, spelling("n_layer", "num_hidden_layers"), 12),
        {.heads = heads, .key_heads = heads, .key_width = width, .value_width = width});
    config.activation = read_activation(fields, "activation_function", "gelu_new");
    config.epsilon = fields.number("layer_norm_epsilon", 1e-5, 0, 1e9);
    config.has_input_bias = config.has_output_bias = config.has_feed_forward_bias = true;
    config.scales_by_width = fields.flag("scale_attn_weights", true);
    config.scales_by_depth = fields.flag("scale_attn_by_inverse_layer_idx", false);
}

void read_llama(Fields& fields, DecoderConfig& config) {
    config.has_input_bias = config.has_output_bias = fields.flag("attention_bias", false);
    config.has_feed_forward_bias = fields.flag("mlp_bias", false);
}

void read_mistral(Fields& fields, DecoderConfig& config) {
    set_windows(config, read_window(fields, 4096));
}

void read_qwen2(Fields& fields, DecoderConfig& config) {
    config.has_input_bias = true;
    const std::optional<std::int64_t> window = read_window(fields, 4096);
    const bool has_window = fields.flag("use_sliding_window", false) && window.has_value();
    const std::int64_t first_sliding = fields.count("max_window_layers", 28, 0);
    const Yaml* types = fields.find("layer_types");
    if (types != nullptr && types->items.size() != config.blocks.size()) {
        fields.fail("layer_types", fmt::format("expected a list with a type for each of {} layers",
                                               config.blocks.size()));
    }
    for (std::size_t index = 0; index < config.blocks.size(); ++index) {
        bool slides = has_window && static_cast<std::int64_t>(index) >= first_sliding;
        if (types != nullptr) {
            const Yaml& type = *types->items[index];
            slides = type.text == "sliding_attention";
            if (slides ? !has_window : type.text != "full_attention") {
                fields.fail("layer_types",
                            "expected full_attention, or sliding_attention with "
                            "use_sliding_window and a sliding_window, got " +
                                type.describe());
            }
        }
        config.blocks[index].window = slides ? window : std::nullopt;
    }
}

void read_mixtral(Fields& fields, DecoderConfig& config) {
    set_windows(config, read_window(fields, std::nullopt));
    config.experts = fields.count("num_experts", fields.count("num_local_experts", 8));
    config.chosen_experts = fields.count("num_experts_per_tok", 2);
    if (config.experts > static_cast<std::int64_t>(limits::layers)) {
        fields.fail("num_local_experts",
                    fmt::format("more than the limit of {} layers", limits::layers));
    }
    if (config.chosen_experts > config.experts) {
        fields.fail("num_experts_per_tok", fmt::format("cannot choose {} of {} experts",
                                                       config.chosen_experts, config.experts));
    }
}

constexpr std::array families{Family{.name = "gpt2",
                                     .architecture = "GPT2LMHeadModel",
                                     .read_own_fields = read_gpt2,
                                     .vocabulary = 50257},
                              Family{.name = "llama",
                                     .architecture = "LlamaForCausalLM",
                                     .read_own_fields = read_llama,
                                     .inner_width = 11008,
                                     .context = 2048},
                              Family{.name = "mistral",
                                     .architecture = "MistralForCausalLM",
                                     .read_own_fields = read_mistral,
                                     .key_heads = 8},
                              Family{.name = "qwen2",
                                     .architecture = "Qwen2ForCausalLM",
                                     .read_own_fields = read_qwen2,
                                     .vocabulary = 151936,
                                     .inner_width = 22016,
                                     .key_heads = 32,
                                     .context = 32768},
                              Family{.name = "mixtral",
                                     .architecture = "MixtralForCausalLM",
                                     .read_own_fields = read_mixtral,
                                     .key_heads = 8,
                                     .epsilon = 1e-5,
                                     .rope_base = 1e6}};

const Family& read_family(Fields& fields) {
    std::vector<std::string> names(families.size());
    std::ranges::transform(families, names.begin(), &Family::name);
    const Family& family = families.at(fields.choice("model_type", "", names));
    if (const Yaml* classes = fields.find("architectures")) {
        for (const Yaml::Pointer& item : classes->items) {
            if (lower_case(item->text) != lower_case(family.architecture)) {
                fields.fail("architectures",
                            fmt::format("{} is not modelled; expected the causal language model {}",
                                        item->describe(), family.architecture));
            }
        }
    }
    return family;
}

/// transformers 4 writes `rope_theta` and `rope_scaling`, and 5 writes `rope_parameters`.
void read_positions(Fields& fields, const Family& family, DecoderConfig& config) {
    config.context = fields.count("max_position_embeddings", family.context);
    config.context_origin = fields.origin_of("max_position_embeddings");
    config.rope.base = fields.number("rope_theta", family.rope_base, 1.000001, 1e12);
    const double base = config.rope.base;
    for (const std::string key : {"rope_parameters", "rope_scaling"}) {
        if (const Yaml* map = fields.find(key)) {
            config.rope = read_rope(*map, key, base, static_cast<double>(config.context));
            config.rope.original_context = fields.number("original_max_position_embeddings",
                                                         config.rope.original_context, 1, 1e12);
            // Such models often keep the context that they had before they were stretched.
            const double stretched = std::min(config.rope.original_context * config.rope.factor,
                                              static_cast<double>(limits::dimension));
            if (config.rope.scaling == Rope::Scaling::yarn &&
                stretched > static_cast<double>(config.context)) {
                config.context = static_cast<std::int64_t>(stretched);
                config.context_origin = fields.origin_of(key);
            }
        }
    }
    if (fields.number("partial_rotary_factor", 1, 0, 1) != 1) {
        fields.fail("partial_rotary_factor", "turning only a part of each head is not modelled");
    }
}

void read_llama_blocks(Fields& fields, const Family& family, DecoderConfig& config) {
    config.width = fields.count("hidden_size", 4096);
    config.inner_width = fields.count("intermediate_size", family.inner_width);
    const std::int64_t heads = fields.count("num_attention_heads", 32);
    const std::int64_t key_heads = fields.count(
        "num_key_value_heads",
        fields.is_null("num_key_value_heads") ? heads : family.key_heads.value_or(heads));
    if (heads % key_heads != 0) {
        fields.fail("num_key_value_heads",
                    fmt::format("{} does not divide {} heads", key_heads, heads));
    }
    const bool has_head_width = fields.find("head_dim") != nullptr;
    const std::int64_t width =
        has_head_width ? fields.count("head_dim", std::nullopt)
                       : even_head_width(fields, "num_attention_heads", heads, config.width);
    if (width % 2 != 0) {
        fields.fail(has_head_width ? "head_dim" : "num_attention_heads",
                    fmt::format("rotary positions need heads of even width, got {}", width));
    }
    config.blocks.assign(
        read_depth(fields, "num_hidden_layers", 32),
        {.heads = heads, .key_heads = key_heads, .key_width = width, .value_width = width});
    config.activation = read_activation(fields, "hidden_act", "silu");
    config.epsilon = fields.number("rms_norm_eps", family.epsilon, 0, 1e9);
    read_positions(fields, family, config);
}

/// Of training, of other heads, of sampling, or of the library itself.
bool leaves_network_alone(const std::string& key) {
    constexpr std::string_view harmless =
        "dtype torch_dtype use_cache pretraining_tp is_llama_config n_ctx n_special id2label "
        "label2id num_labels task_specific_params reorder_and_upcast_attn router_aux_loss_coef "
        "router_jitter_noise gradient_checkpointing return_dict is_decoder torchscript "
        "use_bfloat16 tf_legacy_loss chunk_size_feed_forward problem_type finetuning_task prefix "
        "tokenizer_class name_or_path attn_implementation max_length min_length do_sample "
        "early_stopping num_beams num_beam_groups temperature top_k top_p typical_p "
        "no_repeat_ngram_size num_return_sequences predict_special_tokens";
    return is_among(key, harmless) || key.starts_with('_') || key.starts_with("summary_") ||
           key.starts_with("output_") || key.starts_with("transformers") ||
           key.ends_with("_token_id") || key.ends_with("dropout") || key.ends_with("_pdrop") ||
           key.ends_with("_penalty") || key.ends_with("_version");
}

/// Fields by which other families, or a checkpoint's own code, make another network.
bool changes_network(const std::string& key) {
    constexpr std::string_view changing =
        "quantization_config compression_config auto_map add_cross_attention is_encoder_decoder "
        "cross_attention_hidden_size cross_attention_layers pruned_heads sliding_window "
        "use_sliding_window sliding_window_pattern layer_types attention_chunk_size attention_bias "
        "mlp_bias qkv_bias use_bias bias lm_head_bias head_dim num_key_value_heads multi_query "
        "rope_interleaved rope_scaling rope_parameters rope_theta rotary_pct rotary_dim use_mrope "
        "no_rope_layers alibi use_alibi qk_norm use_qk_norm qk_layernorm clip_qkv "
        "query_pre_attn_scalar logit_scale logits_scaling parallel_attn use_parallel_residual "
        "kv_lora_rank q_lora_rank dual_chunk_attention_config vision_config text_config "
        "per_layer_config use_bidirectional_attention";
    return is_among(key, changing) || key.ends_with("softcapping") ||
           key.ends_with("_multiplier") || key.starts_with("moe_") ||
           key.find("expert") != std::string::npos;
}

bool is_switched_off(const Yaml& value) {
    return value.kind == Yaml::Kind::scalar ? parse_flag(value.text) == false
                                            : value.items.empty() && value.entries.empty();
}

/// Whether `layer_types` only repeats what the family's own fields say.
bool repeats_windows(const Yaml& types, const DecoderConfig& config) {
    return std::ranges::equal(
        types.items, config.blocks, [](const Yaml::Pointer& type, const CacheShape& block) {
            return type->text == (block.window ? "sliding_attention" : "full_attention");
        });
}

void check_other_fields(Fields& fields, const Family& family, DecoderConfig& config) {
    if (!fields.flag("is_causal", true)) {
        fields.fail("is_causal", "attention to later tokens is not modelled");
    }
    for (const Yaml::Entry& entry : fields.unread()) {
        const std::string key = lower_case(entry.key);
        if (leaves_network_alone(key) || is_switched_off(*entry.value) ||
            (key == "layer_types" && repeats_windows(*entry.value, config))) {
            continue;
        }
        if (changes_network(key)) {
            fields.fail(entry.key,
                        fmt::format("this field changes the network, and is not modelled for {}",
                                    family.name));
        }
        config.warnings.push_back(fmt::format("{}: {} is no field of {} models, and has no effect",
                                              entry.origin.text(), in_quotes(entry.key),
                                              family.name));
    }
}

}  // namespace

DecoderConfig read_decoder_config(const Yaml& root) {
    Fields fields(root);
    const Family& family = read_family(fields);
    DecoderConfig config;
    config.is_gpt2 = family.name == "gpt2";
    config.vocabulary = fields.count("vocab_size", family.vocabulary);
    config.weight_spread = fields.number("initializer_range", 0.02, 0, 1e9);
    config.ties_embeddings = fields.flag("tie_word_embeddings", config.is_gpt2);
    if (!config.is_gpt2) {
        read_llama_blocks(fields, family, config);
    }
    family.read_own_fields(fields, config);
    check_other_fields(fields, family, config);
    return config;
}

}  // namespace crosstile
