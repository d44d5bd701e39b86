"""Writes cases.npz: what PyTorch computes for each case, and its weights after one step of SGD.

Run it with PyTorch installed; the tests need only its result.
"""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as f
from torch import nn

RATE = 0.5
BATCH = 3


class Attention(nn.Module):
    """PyTorch's attention, with its stacked projections under the workload's names."""

    def __init__(self, causal):
        super().__init__()
        self.inner = nn.MultiheadAttention(8, 2, batch_first=True)
        nn.init.normal_(self.inner.in_proj_bias)
        self.causal = causal

    def forward(self, x):
        mask = torch.ones(x.shape[1], x.shape[1]).triu(1).bool() if self.causal else None
        return self.inner(x, x, x, attn_mask=mask, need_weights=False)[0]


def parameters_of(layers):
    found = {}
    for name, layer in layers.items():
        if isinstance(layer, Attention):
            for kind in ("weight", "bias"):
                parts = getattr(layer.inner, f"in_proj_{kind}").chunk(3)
                found |= {f"{name}.{part}_{kind}": v for part, v in zip("qkv", parts, strict=True)}
                found[f"{name}.out_{kind}"] = getattr(layer.inner.out_proj, kind)
        else:
            state = layer.state_dict()
            found |= {f"{name}.{key}": v for key, v in state.items() if "num_batches" not in key}
    return {name: value.detach().numpy().copy() for name, value in found.items()}


def activations_case():
    functions = {
        "relu": f.relu,
        "relu6": f.relu6,
        "leaky_relu": f.leaky_relu,
        "elu": f.elu,
        "sigmoid": torch.sigmoid,
        "tanh": torch.tanh,
        "gelu": f.gelu,
        "silu": f.silu,
        "gelu_tanh": lambda x: f.gelu(x, approximate="tanh"),
        "softplus": f.softplus,
        "mish": f.mish,
        "hard_sigmoid": f.hardsigmoid,
        "hard_swish": f.hardswish,
        "clip": f.hardtanh,
        "negate": torch.neg,
        "abs": torch.abs,
        "erf": torch.erf,
        "sin": torch.sin,
        "cos": torch.cos,
        "softmax": lambda x: f.softmax(x, -1),
        "log_softmax": lambda x: f.log_softmax(x, -1),
    }
    yaml = "{name: a, type: linear, out_features: 9}, {name: big, type: scale, factor: 6}, "
    yaml += "".join(f"{{name: {name}, type: {name}, inputs: [big]}}, " for name in functions)
    yaml += f"{{type: concat, inputs: [{', '.join(functions)}]}}, "
    yaml += "{name: b, type: linear, out_features: 4}"
    layers = {"a": nn.Linear(5, 9), "b": nn.Linear(9 * len(functions), 4)}
    return (
        [5],
        yaml,
        layers,
        lambda m, x: m["b"](
            torch.cat([function(6 * m["a"](x)) for function in functions.values()], -1)
        ),
    )


def residual(m, x):
    first = f.relu(m["n"](m["a"](x)))
    both = torch.cat([m["b"](first) + first, first * torch.sigmoid(first.mean((2, 3), True))], 1)
    pooled = f.avg_pool2d(f.max_pool2d(both, 3, 2, 1), 2, 2, 1, True, False)
    return m["c"](pooled.flatten(1))


def transformer(m, x):
    embedded = m["n"](m["e"](x.long()))
    mixed = m["t"](m["s"](embedded) + embedded)
    return m["r"](mixed @ mixed.transpose(1, 2))


def recurrent(m, x):
    states = m["g"](m["l"](x)[0])[0]
    return m["o"](m["r"](states)[0][:, -1])


def cases():
    return {
        "activations": activations_case(),
        "convolutions": (
            [4, 7, 6],
            "{name: a, type: conv2d, out_channels: 6, kernel: [3, 2], stride: [2, 1], "
            "padding: [2, 1], dilation: [1, 2], groups: 2}, "
            "{name: b, type: conv_transpose2d, out_channels: 4, kernel: 3, stride: 2, padding: 1, "
            "output_padding: 1, groups: 2}, {type: reshape, shape: [8, -1]}, "
            "{name: c, type: conv1d, out_channels: 8, kernel: 1, stride: 3, groups: 8}, "
            "{type: transpose}, {type: slice, start: 2, stop: 9}, "
            "{name: d, type: linear, out_features: 3}",
            {
                "a": nn.Conv2d(4, 6, (3, 2), (2, 1), (2, 1), (1, 2), 2),
                "b": nn.ConvTranspose2d(6, 4, 3, 2, 1, 1, 2),
                "c": nn.Conv1d(8, 8, 1, 3, groups=8),
                "d": nn.Linear(8, 3),
            },
            lambda m, x: m["d"](
                m["c"](m["b"](m["a"](x)).reshape(BATCH, 8, -1)).transpose(1, 2)[:, 2:9]
            ),
        ),
        "residual": (
            [2, 7, 7],
            "{name: a, type: conv2d, out_channels: 5, kernel: 3, padding: 1}, "
            "{name: n, type: batch_norm}, {name: first, type: relu}, "
            "{name: b, type: conv2d, out_channels: 5, kernel: 3, padding: same, bias: false}, "
            "{name: sum, type: add, inputs: [b, first]}, {type: global_avg_pool, inputs: [first]}, "
            "{name: gate, type: sigmoid}, {name: gated, type: multiply, inputs: [first, gate]}, "
            "{type: concat, inputs: [sum, gated]}, "
            "{type: max_pool2d, kernel: 3, stride: 2, padding: 1}, "
            "{type: avg_pool2d, kernel: 2, padding: 1, ceil_mode: true, count_include_pad: false}, "
            "{type: flatten}, {name: c, type: linear, out_features: 6}",
            {
                "a": nn.Conv2d(2, 5, 3, 1, 1),
                "n": nn.BatchNorm2d(5),
                "b": nn.Conv2d(5, 5, 3, 1, 1, bias=False),
                "c": nn.Linear(90, 6),
            },
            residual,
        ),
        "recurrent": (
            [5, 3],
            "{name: l, type: lstm, hidden_size: 4, num_layers: 2, bidirectional: true}, "
            "{name: g, type: gru, hidden_size: 6, bidirectional: true}, "
            "{name: r, type: rnn, hidden_size: 5, return_sequences: false}, "
            "{name: o, type: linear, out_features: 3}",
            {
                "l": nn.LSTM(3, 4, 2, bidirectional=True, batch_first=True),
                "g": nn.GRU(8, 6, bidirectional=True, batch_first=True),
                "r": nn.RNN(12, 5, batch_first=True),
                "o": nn.Linear(5, 3),
            },
            recurrent,
        ),
        "transformer": (
            [6],
            "{name: e, type: embedding, num_embeddings: 7, embedding_dim: 8}, "
            "{name: n, type: layer_norm}, {name: s, type: attention, heads: 2}, "
            "{type: add, inputs: [s, n]}, {name: t, type: attention, heads: 2, causal: true}, "
            "{name: turned, type: transpose}, {type: matmul, inputs: [t, turned]}, "
            "{name: r, type: rms_norm}",
            {
                "e": nn.Embedding(7, 8),
                "n": nn.LayerNorm(8),
                "s": Attention(False),
                "t": Attention(True),
                "r": nn.RMSNorm(6),
            },
            transformer,
        ),
        "shared_with_mse": (
            [4],
            "{name: z, type: linear, out_features: 4}, {name: a, type: linear, out_features: 4}, "
            "{type: tanh}, {type: linear, out_features: 4, shares: a}, {type: loss, kind: mse}",
            {"z": nn.Linear(4, 4), "a": nn.Linear(4, 4)},
            lambda m, x: m["a"](torch.tanh(m["a"](m["z"](x)))),
        ),
    }


def main():
    torch.manual_seed(0)
    arrays = {}
    for case, (shape, yaml, layers, forward) in cases().items():
        model = nn.ModuleDict(layers)
        for name, value in model.state_dict().items():
            if name.startswith("n.") and value.is_floating_point():
                value.uniform_(0.5, 1.5)
        x = torch.randint(7, (BATCH, *shape)) if "e" in layers else torch.randn(BATCH, *shape)
        found = {"input": x.numpy(), "yaml": np.array(f"input: {shape}\nlayers: [{yaml}]\n")}
        found |= {f"before/{name}": value for name, value in parameters_of(layers).items()}
        found["output"] = forward(model.eval(), x).detach().numpy()
        y = forward(model.train(), x)
        if "mse" in case:
            target = torch.randn(y.shape)
            loss = f.mse_loss(y, target)
        else:
            target = torch.randint(y.shape[-1], y.shape[:-1])
            loss = f.cross_entropy(y.reshape(-1, y.shape[-1]), target.flatten())
        loss.backward()
        torch.optim.SGD(model.parameters(), RATE).step()
        found |= {"target": target.numpy(), "loss": loss.detach().numpy()}
        found |= {f"after/{name}": value for name, value in parameters_of(layers).items()}
        arrays |= {f"{case}/{name}": value for name, value in found.items()}
    np.savez_compressed(Path(__file__).with_name("cases.npz"), **arrays)


if __name__ == "__main__":
    main()
