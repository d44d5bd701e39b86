"""Random networks, each both as a PyTorch module and as a YAML workload with the same weights."""

import math
import random

import numpy as np
import torch
import yaml
from torch import nn
from torch.nn import functional

HIDDEN = -1e9  # what a mask adds to a score


class Workload:
    """Collects YAML layers. A tensor among a layer's keys is saved beside the file."""

    def __init__(self, folder):
        self.folder, self.layers = folder, []

    def __call__(self, kind, *inputs, **keys):
        name = f"{kind}{len(self.layers)}"
        for key, value in keys.items():
            if torch.is_tensor(value):
                keys[key] = f"{name}.{key}.npy"
                np.save(self.folder / keys[key], value.detach().numpy())
        self.layers.append({"name": name, "type": kind, "inputs": list(inputs), **keys})
        return name

    def linear(self, module, x):
        return self("linear", x, out_features=module.out_features, **weights_of(module))

    def norm(self, module, x):
        kind = "layer_norm" if isinstance(module, nn.LayerNorm | WrittenLayerNorm) else "rms_norm"
        return self(kind, x, eps=module.eps, **dict(module.named_parameters()))

    def mask(self, real):
        return self("scale", real, factor=-HIDDEN, offset=HIDDEN)

    def save(self, inputs):
        shapes = {name: list(tensor.shape[1:]) for name, tensor in inputs.items()}
        text = yaml.safe_dump({"inputs": shapes, "layers": self.layers}, sort_keys=False)
        (self.folder / "net.yaml").write_text(text)


def weights_of(module):
    return {"weight": module.weight, "bias": False if module.bias is None else module.bias}


def written_gelu_tanh(x):
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x.pow(3))))


ACTIVATIONS = [
    ("relu", functional.relu),
    ("tanh", torch.tanh),
    ("gelu", functional.gelu),
    ("gelu_tanh", lambda x: functional.gelu(x, approximate="tanh")),
    ("gelu_tanh", written_gelu_tanh),
    ("silu", functional.silu),
    ("silu", lambda x: torch.sigmoid(x) * x),
    ("mish", functional.mish),
    ("hard_swish", functional.hardswish),
]


class WrittenRmsNorm(nn.Module):
    def __init__(self, width, eps):
        super().__init__()
        self.weight, self.eps = nn.Parameter(torch.ones(width)), eps

    def forward(self, x):
        return self.weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.eps))


class DividingRmsNorm(WrittenRmsNorm):
    """The TorchScript exporter refuses nn.RMSNorm, so only the other one gets it."""

    def forward(self, x):
        if torch.jit.is_tracing():
            return x / torch.sqrt((x * x).mean(-1, keepdim=True) + self.eps) * self.weight
        return functional.rms_norm(x, self.weight.shape, self.weight, self.eps)


class WrittenLayerNorm(WrittenRmsNorm):
    def forward(self, x):
        deviation = torch.sqrt(x.var(-1, keepdim=True, unbiased=False) + self.eps)
        return (x - x.mean(-1, keepdim=True)) / deviation * self.weight


def random_norm(draw, width):
    kind = draw.choice([nn.LayerNorm, DividingRmsNorm, WrittenRmsNorm, WrittenLayerNorm])
    return kind(width, eps=draw.choice([1e-5, 1e-3]))


class Network(nn.Module):
    """`shape` is that of a sample. With `is_padded`, a second input is 1 at the real positions."""

    is_padded = False

    def inputs(self, batch):
        inputs = {"x": torch.randn(batch, *self.shape)}
        if self.is_padded:
            lengths = torch.randint(1, self.shape[0], (batch, 1))
            inputs["real"] = (torch.arange(self.shape[0]) < lengths).float()
        return inputs

    def unsettled(self):
        """Ready for inference, with values in the norms and biases that start as ones or zeros."""
        with torch.no_grad():
            for parameter in self.parameters():
                if parameter.ndim == 1:
                    parameter += 0.2 * torch.randn_like(parameter)
        return self.eval()


class Mlp(Network):
    def __init__(self, draw):
        super().__init__()
        widths = [draw.choice([24, 100, 256, 600]) for _ in range(draw.randint(3, 4))]
        self.shape = draw.choice([[], [draw.randint(2, 20)]]) + widths[:1]
        self.linears = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.norms = nn.ModuleList(random_norm(draw, width) for width in widths[1:])
        self.activations = draw.choices(ACTIVATIONS, k=len(self.linears))

    def steps(self):
        return zip(self.linears, self.norms, self.activations, strict=True)

    def forward(self, x):
        for linear, norm, (_, activation) in self.steps():
            x = activation(norm(linear(x)))
        return x

    def describe(self, add):
        x = "x"
        for linear, norm, (activation, _) in self.steps():
            x = add(activation, add.norm(norm, add.linear(linear, x)))


class Cnn(Network):
    def __init__(self, draw):
        super().__init__()
        size, width = draw.choice([8, 12, 16]), draw.choice([8, 16, 24])
        self.shape = [3, size, size]
        self.stem = nn.Conv2d(3, width, 3, draw.choice([1, 2]), 1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.norm.running_var.uniform_(0.5, 2)
        self.body = nn.Conv2d(width, width, 3, 1, 1, groups=draw.choice([1, width]))
        self.gate = nn.Conv2d(width, width, 1)
        self.activation = draw.choice(ACTIVATIONS)
        self.is_gated, self.pools_all = draw.random() < 0.5, draw.random() < 0.5
        positions = 1 if self.pools_all else (size // self.stem.stride[0] // 2) ** 2
        self.head = nn.Linear(width * positions, 10)

    def forward(self, x):
        x = self.activation[1](self.norm(self.stem(x)))
        x = x + self.body(x)
        if self.is_gated:
            x = x * torch.sigmoid(self.gate(functional.adaptive_avg_pool2d(x, 1)))
        x = functional.adaptive_avg_pool2d(x, 1) if self.pools_all else functional.max_pool2d(x, 2)
        return self.head(x.flatten(1))

    def describe(self, add):
        def conv(module, x):
            keys = {key: list(getattr(module, key)) for key in ("kernel_size", "stride", "padding")}
            keys |= {"out_channels": module.out_channels, "groups": module.groups}
            return add("conv2d", x, **keys, **weights_of(module))

        stored = {key: value for key, value in self.norm.state_dict().items() if value.ndim}
        x = add(self.activation[0], add("batch_norm", conv(self.stem, "x"), **stored))
        x = add("add", x, conv(self.body, x))
        if self.is_gated:
            x = add("multiply", x, add("sigmoid", conv(self.gate, add("global_avg_pool", x))))
        x = add("global_avg_pool", x) if self.pools_all else add("max_pool2d", x, kernel=2)
        add.linear(self.head, add("flatten", x))


class Recurrent(Network):
    def __init__(self, draw):
        super().__init__()
        self.shape = [draw.randint(4, 16), draw.choice([8, 40])]
        self.keys = {
            "hidden_size": draw.choice([16, 48]),
            "num_layers": draw.randint(1, 2),
            "bidirectional": draw.random() < 0.5,
        }
        kind = draw.choice([nn.LSTM, nn.LSTM, nn.GRU])
        self.cells = kind(self.shape[1], batch_first=True, **self.keys)
        self.takes_last = draw.random() < 0.5
        self.head = nn.Linear(self.keys["hidden_size"] * (1 + self.keys["bidirectional"]), 10)

    def forward(self, x):
        x = self.cells(x)[0]
        return self.head(x[:, -1] if self.takes_last else x)

    def describe(self, add):
        x = add(self.cells.mode.lower(), "x", **self.keys, **dict(self.cells.named_parameters()))
        add.linear(self.head, add("slice", x, axis=0, index=-1) if self.takes_last else x)


class Mixer(nn.Module):
    """One way to write self-attention."""

    key_heads = None

    def __init__(self, heads, is_causal):
        super().__init__()
        self.heads, self.is_causal = heads, is_causal

    def describe(self, add, x, mask):
        keys = {"heads": self.heads, "key_heads": self.key_heads or self.heads}
        keys["packed"] = len(self.projections()) == 2
        names = ("in_proj", "out") if keys["packed"] else ("q", "k", "v", "out")
        for name, (weight, bias) in zip(names, self.projections(), strict=True):
            keys |= {f"{name}_weight": weight, f"{name}_bias": bias}
        inputs = [x, x, x, mask] if mask else [x]
        return add("attention", *inputs, causal=self.is_causal, projections=True, **keys)

    def future(self, x):
        return torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)


class BuiltIn(Mixer):
    def __init__(self, draw, width, heads, is_causal):
        super().__init__(heads, is_causal)
        self.module = nn.MultiheadAttention(width, heads, batch_first=True)
        self.needs_weights = draw.random() < 0.5

    def masks(self, x, real):
        return self.future(x) if self.is_causal else None, None if real is None else real == 0

    def forward(self, x, real):
        future, padding = self.masks(x, real)
        return self.module(x, x, x, padding, self.needs_weights, future)[0]

    def projections(self):
        module = self.module
        packed = zip(module.in_proj_weight.chunk(3), module.in_proj_bias.chunk(3), strict=True)
        return [*packed, (module.out_proj.weight, module.out_proj.bias)]


class Fused(Mixer):
    """One matrix for queries, keys and values, and masks that overwrite the scores."""

    def __init__(self, draw, width, heads, is_causal):
        super().__init__(heads, is_causal)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.is_interleaved = draw.random() < 0.5
        self.fill = draw.choice([-math.inf, HIDDEN])

    def forward(self, x, real):
        qkv = self.qkv(x)
        if self.is_interleaved:
            q, k, v = qkv.unflatten(-1, (self.heads, -1)).transpose(1, 2).chunk(3, -1)
        else:
            q, k, v = qkv.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        scores = q @ k.transpose(-1, -2) / math.sqrt(self.out.in_features // self.heads)
        if self.is_causal:
            scores = scores.masked_fill(self.future(x), self.fill)
        if real is not None:
            scores = scores.masked_fill(real[:, None, None] == 0, self.fill)
        return self.out((scores.softmax(-1) @ v).transpose(1, 2).flatten(2))

    def projections(self):
        def in_thirds(stored):
            parts = stored.unflatten(0, (self.heads if self.is_interleaved else 1, 3, -1))
            return parts.transpose(0, 1).flatten(0, 2)

        packed = in_thirds(self.qkv.weight), in_thirds(self.qkv.bias)
        return [packed, (self.out.weight, self.out.bias)]


class Eager(Mixer):
    """As Hugging Face's models: shared key heads are repeated, and one mask is added."""

    def __init__(self, draw, width, heads, is_causal):
        super().__init__(heads, is_causal)
        self.key_heads = draw.choice([count for count in (1, 2, heads) if heads % count == 0])
        self.head_width = width // heads
        shared = self.head_width * self.key_heads
        self.linears = nn.ModuleList(nn.Linear(width, n) for n in (width, shared, shared, width))

    def forward(self, x, real):
        q, k, v = (
            linear(x).view(*x.shape[:2], -1, self.head_width).transpose(1, 2)
            for linear in self.linears[:3]
        )
        return self.linears[3](self.mix(q, k, v, x, real).transpose(1, 2).reshape(x.shape))

    def repeat_kv(self, x):
        batch, heads, *rest = x.shape
        repeated = x[:, :, None].expand(batch, heads, self.heads // self.key_heads, *rest)
        return repeated.reshape(batch, self.heads, *rest)

    def mix(self, q, k, v, x, real):
        scores = q @ self.repeat_kv(k).transpose(2, 3) * self.head_width**-0.5
        masks = [self.future(x) * HIDDEN] if self.is_causal else []
        masks += [] if real is None else [(1 - real[:, None, None]) * HIDDEN]
        scores = scores + sum(masks[1:], masks[0]) if masks else scores
        return scores.softmax(-1, dtype=torch.float32) @ self.repeat_kv(v)

    def projections(self):
        return [(linear.weight, linear.bias) for linear in self.linears]


class Sdpa(Eager):
    def mix(self, q, k, v, x, real):
        mask = None if real is None else real[:, None, None] > 0
        mask = mask & ~self.future(x) if real is not None and self.is_causal else mask
        k, v = (each.repeat_interleave(self.heads // self.key_heads, 1) for each in (k, v))
        return functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=self.is_causal and real is None
        )


class Block(nn.Module):
    """Normalises before each half, and has a gated feed-forward half."""

    def __init__(self, draw, width, mixer):
        super().__init__()
        self.mixer, self.activation = mixer, draw.choice(ACTIVATIONS)
        self.norms = nn.ModuleList(random_norm(draw, width) for _ in range(2))
        self.gate, self.up = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width, bias=False)
        self.down = nn.Linear(2 * width, width)

    def forward(self, x, real):
        x = x + self.mixer(self.norms[0](x), real)
        normed = self.norms[1](x)
        return x + self.down(self.activation[1](self.gate(normed)) * self.up(normed))

    def describe(self, add, x, mask):
        x = add("add", x, self.mixer.describe(add, add.norm(self.norms[0], x), mask))
        normed = add.norm(self.norms[1], x)
        gate = add(self.activation[0], add.linear(self.gate, normed))
        gated = add("multiply", gate, add.linear(self.up, normed))
        return add("add", x, add.linear(self.down, gated))


class EncoderLayer(BuiltIn):
    def __init__(self, draw, width, heads, is_causal):
        super().__init__(draw, width, heads, is_causal)
        self.activation = draw.choice(["relu", "gelu"])
        self.layer = nn.TransformerEncoderLayer(
            width, heads, 2 * width, activation=self.activation, batch_first=True
        )
        self.module = self.layer.self_attn

    def forward(self, x, real):
        return self.layer(x, *self.masks(x, real))

    def describe(self, add, x, mask):
        layer = self.layer
        x = add.norm(layer.norm1, add("add", x, super().describe(add, x, mask)))
        fed = add.linear(layer.linear2, add(self.activation, add.linear(layer.linear1, x)))
        return add.norm(layer.norm2, add("add", x, fed))


class Transformer(Network):
    def __init__(self, draw, kind):
        super().__init__()
        heads = draw.choice([1, 2, 4, 6])
        width = heads * draw.choice([8, 16, 32])
        self.shape = [draw.choice([5, 12, 16, 40]), width]
        self.is_padded, is_causal = draw.random() < 0.5, draw.random() < 0.5
        mixers = [kind(draw, width, heads, is_causal) for _ in range(draw.randint(1, 2))]
        self.blocks = nn.ModuleList(
            mixer if kind is EncoderLayer else Block(draw, width, mixer) for mixer in mixers
        )

    def forward(self, x, real=None):
        for block in self.blocks:
            x = block(x, real)
        return x

    def describe(self, add):
        x, mask = "x", self.is_padded and add.mask("real")
        for block in self.blocks:
            x = block.describe(add, x, mask)


FAMILIES = {"mlp": Mlp, "cnn": Cnn, "recurrent": Recurrent} | {
    kind.__name__.lower(): lambda draw, kind=kind: Transformer(draw, kind)
    for kind in (BuiltIn, EncoderLayer, Fused, Eager, Sdpa)
}


def random_network(family, seed):
    torch.manual_seed(seed)
    return FAMILIES[family](random.Random(f"{family} {seed}")).unsettled()


def export(network, inputs, file, exporter, has_symbolic_batch, **options):
    axes = {name: {0: "batch"} for name in inputs} if has_symbolic_batch else None
    if exporter == "dynamo":
        options |= {"dynamic_shapes": axes and tuple(axes.values()), "external_data": False}
    else:
        options |= {"dynamic_axes": axes, "dynamo": False}
    examples = tuple(inputs.values())
    torch.onnx.export(network, examples, file, input_names=list(inputs), verbose=False, **options)


def write_case(network, folder, has_symbolic_batch=False, **options):
    """Writes net.yaml, dynamo.onnx, script.onnx, the inputs, and PyTorch's result as y.npy."""
    folder.mkdir(parents=True, exist_ok=True)
    inputs = network.inputs(2 if has_symbolic_batch else 1)
    workload = Workload(folder)
    network.describe(workload)
    workload.save(inputs)
    for name, tensor in (inputs | {"y": network(*inputs.values())}).items():
        np.save(folder / f"{name}.npy", tensor.detach().numpy())
    for exporter in ("dynamo", "script"):
        file = str(folder / f"{exporter}.onnx")
        export(network, inputs, file, exporter, has_symbolic_batch, **options)
