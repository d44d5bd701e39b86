#include "sim/network/import/hugging_face.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/network/import/decoder_parts.h"
#include "sim/network/import/hugging_face_config.h"
#include "sim/network/import/hugging_face_weights.h"
#include "sim/network/ops/activation.h"
#include "sim/network/ops/cached_attention.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/ops/embedding.h"
#include "sim/network/ops/vector_norm.h"

namespace crosstile {
namespace {

/// Layers and parameters have the names of the checkpoint's modules and tensors.
class DecoderBuilder {
public:
    DecoderBuilder(Graph& graph, const DecoderConfig& config,
                   std::shared_ptr<HuggingFaceWeights> stored)
        : builder_(graph),
          config_(config),
          stored_(std::move(stored)),
          layer_(layers_like(builder_, {.origin = graph.origin})) {}

    /// Returns the logits.
    TensorId add_model() {
        const std::string body = config_.is_gpt2 ? "transformer" : "model";
        const std::string embedding = body + (config_.is_gpt2 ? ".wte" : ".embed_tokens");
        const TensorId token = builder_.add_input("input_ids", {{1}, 0});
        const ParameterId table = drawn(embedding, {config_.vocabulary, config_.width});
        TensorId flow = layer_(embedding, "embedding", token,
                               [&] { return add_embedding(builder_, token, table); });
        if (config_.is_gpt2) {
            flow = layer_(body + ".wpe", "position_embedding", flow, [&] {
                return add_position_row(builder_, flow,
                                        drawn(body + ".wpe", {config_.context, config_.width}));
            });
        }
        for (std::size_t block = 0; block < config_.blocks.size(); ++block) {
            flow = config_.is_gpt2 ? gpt2_block(block, flow) : llama_block(block, flow);
        }
        flow = norm(body + (config_.is_gpt2 ? ".ln_f" : ".norm"), flow);
        const ParameterId head =
            config_.ties_embeddings ? table : drawn("lm_head", {config_.vocabulary, config_.width});
        return layer_("lm_head", "linear", flow,
                      [&] { return add_linear(builder_, flow, {head}); });
    }

private:
    ParameterId parameter(const std::string& name, const Shape& shape, Initialiser initialiser) {
        Parameter made{.name = name, .shape = shape, .initialiser = initialiser};
        if (stored_) {
            made.load = [stored = stored_, name, shape] { return stored->read(name, shape); };
        }
        return builder_.add_parameter(std::move(made));
    }
    ParameterId drawn(const std::string& module, const Shape& shape) {
        return parameter(module + ".weight", shape,
                         {Initialiser::Kind::normal, config_.weight_spread});
    }
    /// GPT-2 stores its matrices as [inputs, outputs].
    Weights weights(const std::string& module, std::int64_t inputs, std::int64_t outputs,
                    bool has_bias) {
        Weights made{
            drawn(module, config_.is_gpt2 ? Shape{inputs, outputs} : Shape{outputs, inputs})};
        if (has_bias) {
            made.bias = parameter(module + ".bias", {outputs}, {});
        }
        return made;
    }

    /// `finish` adds the digital work that follows the matrix in its layer.
    TensorId linear(const std::string& name, TensorId input, std::int64_t outputs, bool has_bias,
                    const std::function<TensorId(TensorId)>& finish = {}) {
        return layer_(name, "linear", input, [&] {
            const Weights own = weights(name, builder_.shape(input).back(), outputs, has_bias);
            const TensorId product = add_linear(builder_, input, own, config_.is_gpt2);
            return finish ? finish(product) : product;
        });
    }
    TensorId activated_linear(const std::string& name, TensorId input) {
        return linear(name, input, config_.inner_width, config_.has_feed_forward_bias,
                      [&](TensorId product) {
                          return add_activation(builder_, product, config_.activation);
                      });
    }
    TensorId norm(const std::string& name, TensorId input) {
        return layer_(name, config_.is_gpt2 ? "layer_norm" : "rms_norm", input, [&] {
            NormOptions options{.epsilon = config_.epsilon, .is_centred = config_.is_gpt2};
            options.parameters.push_back(
                parameter(name + ".weight", {config_.width}, {Initialiser::Kind::constant, 1}));
            if (config_.is_gpt2) {
                options.parameters.push_back(parameter(name + ".bias", {config_.width}, {}));
            }
            return add_layer_norm(builder_, input, -1, options);
        });
    }
    TensorId combined(const std::string& name, const std::string& op, TensorId a, TensorId b) {
        return layer_(name, op, a, [&] {
            return add_elementwise(builder_, op, {Operand::tensor(a), Operand::tensor(b)});
        });
    }

    TensorId gpt2_block(std::size_t number, TensorId input) {
        const std::string name = fmt::format("transformer.h.{}.", number);
        const CacheShape& shape = config_.blocks[number];
        const std::int64_t head = shape.key_width;
        const std::int64_t width = config_.width;
        const double scale = (config_.scales_by_width ? 1 / std::sqrt(head) : 1) /
                             (config_.scales_by_depth ? static_cast<double>(number + 1) : 1);
        const TensorId packed =
            linear(name + "attn.c_attn", norm(name + "ln_1", input), 3 * width, true);
        const TensorId mixed = layer_(name + "attn", "attention", packed, [&] {
            return add_cached_attention(
                builder_, packed, packed, packed, shape, scale,
                {{head, 0, head}, {head, width, head}, {head, 2 * width, head}});
        });
        const TensorId attended = combined(name + "attn_residual", "add",
                                           linear(name + "attn.c_proj", mixed, width, true), input);
        const TensorId inner = activated_linear(name + "mlp.c_fc", norm(name + "ln_2", attended));
        return combined(name + "mlp_residual", "add",
                        linear(name + "mlp.c_proj", inner, width, true), attended);
    }

    TensorId llama_block(std::size_t number, TensorId input) {
        const std::string name = fmt::format("model.layers.{}.", number);
        const TensorId mixed = llama_attention(name + "self_attn", config_.blocks[number],
                                               norm(name + "input_layernorm", input));
        const TensorId attended = combined(name + "attn_residual", "add", mixed, input);
        const TensorId normed = norm(name + "post_attention_layernorm", attended);
        const TensorId fed = config_.experts > 0 ? mixture(name + "block_sparse_moe", normed)
                                                 : gated_feed_forward(name + "mlp", normed);
        return combined(name + "mlp_residual", "add", fed, attended);
    }
    TensorId llama_attention(const std::string& name, const CacheShape& shape, TensorId input) {
        const auto turned = [&](const std::string& module, std::int64_t heads) {
            return linear(name + module, input, heads * shape.key_width, config_.has_input_bias,
                          [&](TensorId product) {
                              return add_position_rotary(builder_, product, heads, config_.rope);
                          });
        };
        const TensorId query = turned(".q_proj", shape.heads);
        const TensorId key = turned(".k_proj", shape.key_heads);
        const TensorId value = linear(name + ".v_proj", input, shape.key_heads * shape.value_width,
                                      config_.has_input_bias);
        const TensorId mixed = layer_(name, "attention", query, [&] {
            return add_cached_attention(builder_, query, key, value, shape);
        });
        return linear(name + ".o_proj", mixed, config_.width, config_.has_output_bias);
    }
    TensorId gated_feed_forward(const std::string& name, TensorId input) {
        const bool has_bias = config_.has_feed_forward_bias;
        const TensorId gate = activated_linear(name + ".gate_proj", input);
        const TensorId up = linear(name + ".up_proj", input, config_.inner_width, has_bias);
        return linear(name + ".down_proj", combined(name + ".gated", "multiply", gate, up),
                      config_.width, has_bias);
    }
    TensorId mixture(const std::string& name, TensorId input) {
        const std::int64_t width = config_.width;
        MixtureParts parts{.name = name,
                           .chosen = config_.chosen_experts,
                           .activation = config_.activation,
                           .router = weights(name + ".gate", width, config_.experts, false)};
        for (std::int64_t number = 0; number < config_.experts; ++number) {
            const std::string expert = fmt::format("{}.experts.{}", name, number);
            parts.experts.push_back(
                {.gate = weights(expert + ".w1", width, config_.inner_width, false),
                 .up = weights(expert + ".w3", width, config_.inner_width, false),
                 .down = weights(expert + ".w2", config_.inner_width, width, false)});
        }
        return add_mixture(builder_, layer_, input, parts);
    }

    GraphBuilder builder_;
    const DecoderConfig& config_;
    std::shared_ptr<HuggingFaceWeights> stored_;
    LayerAdder layer_;
};

/// The hub's cache keeps a model as models--OWNER--NAME/snapshots/COMMIT.
std::string model_name(const std::filesystem::path& file) {
    if (file.filename() != "config.json") {
        return file.stem().string();
    }
    const std::filesystem::path folder = absolute(file).lexically_normal().parent_path();
    const std::string cached = folder.parent_path().parent_path().filename().string();
    return cached.starts_with("models--") ? cached.substr(cached.rfind("--") + 2)
                                          : folder.filename().string();
}

}  // namespace

bool is_hugging_face_config(const Yaml& root, const std::filesystem::path& file) {
    return root.kind == Yaml::Kind::map && root.find("layers") == nullptr &&
           (root.find("model_type") != nullptr || root.find("architectures") != nullptr ||
            file.filename() == "config.json");
}

Graph load_hugging_face(const Yaml& root, const std::filesystem::path& file, Task task) {
    const DecoderConfig config = read_decoder_config(root);
    if (task == Task::training) {
        throw InputError(root.find("model_type")->origin,
                         "model_type: training a Hugging Face model is not modelled; use --task "
                         "inference, or write its layers as YAML");
    }
    Graph graph;
    graph.name = model_name(file);
    graph.origin = {file.string()};
    graph.warnings = config.warnings;
    graph.tokens = TokenModel{.context = config.context, .context_origin = config.context_origin};
    try {
        DecoderBuilder builder(graph, config, HuggingFaceWeights::beside(file, config));
        graph.outputs.push_back(builder.add_model());
    } catch (const ShapeError& error) {
        throw InputError(graph.origin, error.what());
    }
    return graph;
}

}  // namespace crosstile
