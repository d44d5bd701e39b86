"""Hugging Face models of tiny configs, each also as a YAML workload with the same weights."""

import torch
import transformers
from torch_networks import Network, weights_of

POSITIONS, WIDTH, HEADS, WORDS = 12, 16, 4, 20
SIZES = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "intermediate_size": 24}


def attend(add, x, mask, projections, **keys):
    for name, weights in zip(("q", "k", "v", "out"), projections, strict=True):
        keys |= {f"{name}_{key}": value for key, value in weights.items() if value is not False}
    inputs = [x, x, x, mask] if mask else [x]
    return add("attention", *inputs, heads=HEADS, projections=True, **keys)


def children_of(module, kind):
    return [each for each in module.modules() if isinstance(each, kind)]


class LanguageModel(Network):
    shape = (POSITIONS,)

    def __init__(self, attention, is_padded, layers):
        super().__init__()
        self.is_padded = is_padded
        common = {"vocab_size": WORDS, "use_cache": False, "initializer_range": 0.2}
        self.model = self.build(attn_implementation=attention, num_hidden_layers=layers, **common)

    def inputs(self, batch):
        inputs = {key: value.long() for key, value in super().inputs(batch).items()}
        return inputs | {"x": torch.randint(WORDS, (batch, POSITIONS))}

    def forward(self, x, real=None):
        real = torch.ones_like(x) if real is None else real  # TorchScript cannot export without it
        return self.model(input_ids=x, attention_mask=real).last_hidden_state

    def start(self, add, table):
        mask = self.is_padded and add.mask("real")
        keys = {"num_embeddings": WORDS, "embedding_dim": WIDTH, "weight": table.weight}
        return add("embedding", "x", **keys), mask


class Bert(LanguageModel):
    def build(self, **keys):
        config = transformers.BertConfig(max_position_embeddings=POSITIONS, **SIZES, **keys)
        return transformers.BertModel(config, add_pooling_layer=False)

    def describe(self, add):
        tables = self.model.embeddings
        x, mask = self.start(add, tables.word_embeddings)
        fixed = tables.position_embeddings.weight + tables.token_type_embeddings.weight[0]
        x = add.norm(tables.LayerNorm, add("position_embedding", x, weight=fixed))
        for layer in self.model.encoder.layer:
            *projections, up, down = children_of(layer, torch.nn.Linear)
            first, second = children_of(layer, torch.nn.LayerNorm)
            x = add.norm(first, add("add", x, attend(add, x, mask, map(weights_of, projections))))
            x = add.norm(second, add("add", x, add.linear(down, add("gelu", add.linear(up, x)))))


class Gpt2(LanguageModel):
    def build(self, **keys):
        sizes = {"n_positions": POSITIONS, "n_embd": WIDTH, "n_head": HEADS, "n_inner": 24}
        tokens = {"bos_token_id": 0, "eos_token_id": 0}
        return transformers.GPT2Model(transformers.GPT2Config(**sizes, **tokens, **keys))

    def describe(self, add):
        def weights(module):
            return {"weight": module.weight.T, "bias": module.bias}

        def linear(module, x):
            return add("linear", x, out_features=module.nf, **weights(module))

        x, mask = self.start(add, self.model.wte)
        x = add("position_embedding", x, weight=self.model.wpe.weight)
        for block in self.model.h:
            packed = weights(block.attn.c_attn)
            parts = [{key: packed[key].chunk(3)[part] for key in packed} for part in range(3)]
            parts.append(weights(block.attn.c_proj))
            x = add("add", x, attend(add, add.norm(block.ln_1, x), mask, parts, causal=True))
            wide = add("gelu_tanh", linear(block.mlp.c_fc, add.norm(block.ln_2, x)))
            x = add("add", x, linear(block.mlp.c_proj, wide))
        add.norm(self.model.ln_f, x)


class Llama(LanguageModel):
    def build(self, **keys):
        config = transformers.LlamaConfig(num_key_value_heads=2, **SIZES, **keys)
        return transformers.LlamaModel(config)

    def describe(self, add):
        def norm(module, x):
            return add("rms_norm", x, eps=module.variance_epsilon, weight=module.weight)

        x, mask = self.start(add, self.model.embed_tokens)
        for layer in self.model.layers:
            *projections, gate, up, down = children_of(layer, torch.nn.Linear)
            keys = {"key_heads": 2, "causal": True, "bias": False, "rotary_base": 10_000}
            normed = norm(layer.input_layernorm, x)
            x = add("add", x, attend(add, normed, mask, map(weights_of, projections), **keys))
            normed = norm(layer.post_attention_layernorm, x)
            gated = add("multiply", add("silu", add.linear(gate, normed)), add.linear(up, normed))
            x = add("add", x, add.linear(down, gated))
        norm(self.model.norm, x)


class Vit(Network):
    shape = (3, 16, 16)

    def __init__(self, attention, is_padded, layers):
        super().__init__()
        keys = {"image_size": 16, "patch_size": 4, "initializer_range": 0.2, **SIZES}
        config = transformers.ViTConfig(
            attn_implementation=attention, num_hidden_layers=layers, **keys
        )
        self.model = transformers.ViTModel(config, add_pooling_layer=False)

    def forward(self, x):
        return self.model(x).last_hidden_state

    def describe(self, add):
        tables = self.model.embeddings
        weights = weights_of(tables.patch_embeddings.projection)
        x = add("conv2d", "x", out_channels=WIDTH, kernel=4, stride=4, **weights)
        x = add("transpose", add("reshape", x, shape=[WIDTH, -1]))
        zeros = add("scale", add("slice", x, axis=0, stop=1), factor=0)
        token = add("position_embedding", zeros, weight=tables.cls_token[0])
        x = add("position_embedding", add("concat", token, x), weight=tables.position_embeddings[0])
        linears = children_of(self.model, torch.nn.Linear)
        *norms, last = children_of(self.model, torch.nn.LayerNorm)
        for layer in range(len(norms) // 2):
            *projections, up, down = linears[6 * layer : 6 * layer + 6]
            normed = add.norm(norms[2 * layer], x)
            x = add("add", x, attend(add, normed, None, map(weights_of, projections)))
            wide = add("gelu", add.linear(up, add.norm(norms[2 * layer + 1], x)))
            x = add("add", x, add.linear(down, wide))
        add.norm(last, x)


MODELS = {kind.__name__.lower(): kind for kind in (Bert, Gpt2, Llama, Vit)}


def hugging_face_network(name, attention, is_padded, layers=1):
    torch.manual_seed(0)
    return MODELS[name](attention, is_padded, layers).unsettled()
