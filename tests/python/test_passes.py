"""Each pass alone: it fires, leaves what it should, and changes no result."""

import numpy as np
import pytest
from conftest import DATA
from onnx_models import Model


def only(sim, model, output, *names):
    """The operators that are left when just these passes have run."""
    known = [
        line.split()[0] for line in sim.run("ideal", "mlp", "--list-passes").stdout.splitlines()
    ]
    skipped = ",".join(name for name in known if name not in names)
    report = model.check(sim, output, f"--skip-pass {skipped} --dump-passes dump")
    assert report["compiler"][-1]["pass"] == names[-1]
    assert report["compiler"][-1]["changes"] > 0
    lines = (sim.folder / f"dump/{len(names):02}_{names[-1]}.txt").read_text().splitlines()
    return [line.split()[2].split("(")[0] for line in lines]


def test_unused_nodes_and_identities_are_removed(sim):
    m = Model([1, 6])
    m("Exp", "x")
    assert only(sim, m, m("Relu", "x"), "remove_unused") == ["relu"]
    m = Model([1, 6])
    twice = m("Reshape", m("Reshape", m("Relu", "x"), [3, 2]), [1, 6])
    assert only(sim, m, m("Tanh", twice), "remove_identities") == ["relu", "tanh"]


def test_scalar_arithmetic_becomes_one_scaling(sim):
    m = Model([1, 6])
    assert only(sim, m, m("Sub", 3.0, m("Div", m("Add", "x", 1.0), 0.3)), "fold_scalars") == [
        "scale"
    ]


def test_a_constant_after_a_matrix_becomes_its_bias(sim):
    m = Model([1, 3, 6])
    biased = m("Add", m.weights(4), m("MatMul", "x", m.weights(6, 4)))
    assert only(sim, m, m("Add", biased, m.weights(3, 1)), "fold_bias") == ["matrix_product", "add"]


def test_batch_norm_folds_unless_something_else_reads_its_input(sim):
    m = Model([1, 2, 4, 4])

    def norm(x):
        return m("BatchNormalization", x, m.weights(2), m.weights(2), m.weights(2), [0.5, 2.0])

    shared = m(
        "Conv", norm(m("Conv", "x", m.weights(2, 2, 1, 1), m.weights(2))), m.weights(2, 2, 3, 3)
    )
    left = only(sim, m, m("Add", norm(shared), shared), "fold_batch_norm")
    assert left == ["matrix_product", "matrix_product", "batch_norm", "add"]


def test_transposes_sink_and_cancel(sim):
    m = Model([1, 2, 3, 4])
    back = m("Transpose", m("Relu", m("Transpose", "x", perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2])
    assert only(sim, m, back, "sink_transposes") == ["relu", "transpose", "transpose"]
    assert only(sim, m, back, "sink_transposes", "cancel_transposes") == ["relu"]


def test_gelu_is_recognised(sim):
    m = Model([1, 9])
    gelu = m("Mul", m("Mul", "x", 0.5), m("Add", m("Erf", m("Div", "x", 2**0.5)), 1.0))
    assert only(sim, m, gelu, "fold_scalars", "recognise_gelu") == ["gelu"]


def test_layer_norm_is_recognised(sim):
    m = Model([1, 3, 8])
    centred = m("Sub", "x", m("ReduceMean", "x", [-1]))
    deviation = m("Sqrt", m("Add", m("ReduceMean", m("Pow", centred, 2.0), [-1]), 0.1))
    norm = m("Add", m("Mul", m("Div", centred, deviation), m.weights(8)), m.weights(8))
    assert only(sim, m, norm, "fold_scalars", "recognise_layer_norm") == ["layer_norm"]


def attention(m, key_shape, key_order):
    def heads(x, shape, order):
        return m("Transpose", m("Reshape", x, shape), perm=order)

    queries = heads(m("Tanh", "x"), [1, 4, 3, 3], [0, 2, 1, 3])
    scores = m("Div", m("MatMul", queries, heads("x", key_shape, key_order)), 3.0)
    shares = m("Softmax", m("Add", scores, m("Neg", m("Cast", np.eye(4, dtype=np.int64), to=1))))
    return m("MatMul", shares, heads(m("Neg", "x"), [1, 4, 3, 3], [0, 2, 1, 3]))


def test_attention_is_recognised_however_its_heads_are_cut(sim):
    m = Model([1, 4, 9])
    left = only(sim, m, attention(m, [1, 4, 3, 3], [0, 2, 3, 1]), "recognise_attention")
    assert left == ["copy", "tanh", "negate", "attention", "reshape", "transpose"]
    m = Model([1, 4, 9])
    left = only(sim, m, attention(m, [1, 4, 3, 3], [0, 3, 2, 1]), "recognise_attention")
    assert left[3:5] == ["regroup", "attention"]


def operators(sim, model, output):
    return set(model.check(sim, output)["total"]["digital_operators"])


def attend(m, change=lambda scores: scores, keys=lambda heads: heads, axis=-1):
    """Over 5 positions of 4 heads of 3 features, which a matrix makes side by side."""
    parts = m("Split", m("MatMul", "x", m.weights(6, 36)), outputs=3, axis=-1, num_outputs=3)
    q, k, v = (m("Transpose", m("Reshape", x, [0, 5, 4, 3]), perm=[0, 2, 1, 3]) for x in parts)
    scores = m("MatMul", q, m("Transpose", keys(k), perm=[0, 1, 3, 2]))
    return m("MatMul", m("Softmax", change(scores), axis=axis), keys(v))


AGES = np.arange(5)[:, None] - np.arange(5)


def padding(m):
    """True for some keys, the first among them, so that a causal row can be hidden whole."""
    first = m("Slice", m("Transpose", "x", perm=[0, 2, 1]), [0], [1], [1])
    return m("Unsqueeze", m("Less", first, np.float32([99, 0, 0, -99, 0])), [1])


SCORE_CHANGES = {
    "causal": lambda m, s: m("Add", s, np.where(AGES >= 0, 0, -np.inf)),
    "window": lambda m, s: m("Where", (AGES >= 0) & (AGES < 2), s, -1e4),
    "future": lambda m, s: m("Where", AGES > 0, -1e9, s),
    "bias": lambda m, s: m("Mul", m("Add", m.weights(4, 5, 5), s), 0.3),
    "padding": lambda m, s: m("Where", m("Expand", padding(m), [1, 4, 5, 5]), -1e4, s),
    "both": lambda m, s: m("Where", padding(m), -1e9, m("Where", AGES >= 0, s, -1e9)),
    "capped": lambda m, s: m("Mul", m("Tanh", m("Div", s, 3.0)), 5.0),
}


@pytest.mark.parametrize("sequences", [1, 2])
@pytest.mark.parametrize("name", SCORE_CHANGES)
def test_masks_and_caps_join_attention(sim, name, sequences):
    m = Model([sequences, 5, 6])
    left = operators(sim, m, attend(m, lambda scores: SCORE_CHANGES[name](m, scores)))
    assert "attention" in left and not left & {"softmax", "regroup", "tanh"}
    assert name not in ("causal", "window", "capped") or not left & {"copy", "where"}


@pytest.mark.parametrize("heads", [[0, 0, 1, 1], [0, 1, 0, 1], [2], [3, 2, 1, 0], [0, 1, 3, 2]])
def test_shared_and_shuffled_key_heads_keep_their_values(sim, heads):
    m = Model([1, 5, 6])
    assert "attention" in operators(sim, m, attend(m, keys=lambda x: m("Gather", x, heads, axis=1)))


def test_an_attention_operator_reads_past_slices_and_repeats(sim):
    m = Model([2, 5, 6], opset=23)
    parts = m("Split", m("MatMul", "x", m.weights(6, 24)), [12, 6, 6], outputs=3, axis=-1)
    q, k, v = (m("Transpose", m("Reshape", x, [0, 5, -1, 3]), perm=[0, 2, 1, 3]) for x in parts)
    k, v = (m("Gather", x, [0, 0, 1, 1], axis=1) for x in (k, v))
    mixed = m("Transpose", m("Attention", q, k, v, is_causal=1), perm=[0, 2, 1, 3])
    assert operators(sim, m, m("Reshape", mixed, [0, 5, 12])) == {"attention"}


def test_what_only_resembles_attention_is_left(sim):
    m = Model([1, 5, 6])
    assert "softmax" in operators(sim, m, attend(m, axis=2))
    m = Model([1, 5, 6])
    assert "softmax" in operators(sim, m, attend(m, lambda s: m("Where", AGES >= 0, s, -2.0)))


def test_a_trained_bias_keeps_its_gradient(sim):
    m = Model([1, 5, 6])
    file = m.save(sim, attend(m, lambda s: m("Add", s, m.weights(4, 5, 5))))
    assert "softmax" in sim.report("ttv2", file)["total"]["digital_operators"]


def tanh_gelu(m, cubic):
    inner = m(
        "Mul", m("Mul", "x", 0.7978845608), m("Add", m("Mul", m("Mul", "x", cubic), "x"), 1.0)
    )
    return m("Mul", m("Mul", "x", 0.5), m("Add", m("Tanh", inner), 1.0))


def mean_square(m, x, axis=-1):
    return m("Add", m("ReduceMean", m("Mul", x, x), [axis]), 0.1)


FORMULAS = [
    ("silu", lambda m: m("Mul", m("Sigmoid", "x"), "x")),
    ("silu", lambda m: m("Div", "x", m("Add", m("Exp", m("Neg", "x")), 1.0))),
    ("mish", lambda m: m("Mul", "x", m("Tanh", m("Softplus", "x")))),
    ("hard_swish", lambda m: m("Mul", "x", m("HardSigmoid", "x", alpha=1 / 6))),
    ("gelu_tanh", lambda m: tanh_gelu(m, 0.044715)),
    ("rms_norm", lambda m: m("Mul", "x", m("Pow", mean_square(m, "x"), -0.5))),
    ("rms_norm", lambda m: m("Div", m("Mul", m.weights(8), "x"), m("Sqrt", mean_square(m, "x")))),
    (None, lambda m: tanh_gelu(m, 0.045)),
    (None, lambda m: m("Mul", "x", m("HardSigmoid", "x"))),
    (None, lambda m: m("Mul", "x", m("Sigmoid", m("Mul", "x", 1.702)))),
    (None, lambda m: m("Div", "x", m("Sqrt", mean_square(m, "x", axis=1)))),
]


@pytest.mark.parametrize(("name", "formula"), FORMULAS)
def test_formulas_are_recognised_and_near_misses_are_not(sim, name, formula):
    m = Model([1, 8, 8])
    left = operators(sim, m, formula(m))
    assert left == {name} if name else not left & {each for each, _ in FORMULAS}


def test_rotary_positions_are_recognised_before_the_heads_are_transposed(sim):
    m = Model([1, 5, 8])
    heads = m("Reshape", m("Tanh", "x"), [1, 5, 2, 4])
    low, high = m("Split", heads, outputs=2, axis=-1, num_outputs=2)
    angles = m.weights(5, 1, 4)
    across = m("Mul", m("Concat", m("Neg", high), low, axis=-1), np.sin(angles))
    turned = m("Reshape", m("Add", across, m("Mul", heads, np.cos(angles))), [1, 5, 8])
    assert operators(sim, m, turned) == {"tanh", "rotary"}


def test_codes_pass_through_pooling_at_their_own_width(sim):
    m = Model([1, 2, 4, 4])
    grid = 0.1, np.uint8(100)
    pooled = m(
        "MaxPool",
        m("DequantizeLinear", m("QuantizeLinear", "x", *grid), *grid),
        kernel_shape=[2, 2],
    )
    codes = m("QuantizeLinear", pooled, *grid)
    assert only(sim, m, codes, "propagate_quantisation") == ["quantise", "max_pool"]
    assert sim.report("ideal", "model.onnx")["total"]["memory"]["dram"]["written_bytes"] == 18


def quantised_chain(seed, accumulators):
    """Each channel's accumulator is the input. Scales are negative, zero and positive."""
    m = Model([1, 1, 1, accumulators])
    m.random = np.random.default_rng(seed)
    scales = np.float32([-1, 0, 1, 1, -1, 1]) * np.abs(m.weights(6)) / 50
    flow = m("Conv", "x", np.ones((6, 1, 1, 1)))
    flow = m(
        "BatchNormalization",
        flow,
        scales,
        m.weights(6),
        50 * m.weights(6),
        np.abs(m.weights(6)) + 0.1,
    )
    steps = [
        lambda x: m("Relu", x),
        lambda x: m("Clip", x, -1.0, 2.0),
        lambda x: m("Tanh", x),
        lambda x: m("LeakyRelu", x, alpha=0.2),
        lambda x: m("Mul", x, 3 * m.weights(6, 1, 1)),
        lambda x: m("Add", x, m.weights(6, 1, 1)),
        lambda x: m("Mul", x, -0.5),
    ]
    for index in m.random.integers(len(steps), size=seed % 4):
        flow = steps[index](flow)
    zero = np.int8(m.random.integers(-20, 20)) if seed % 2 else np.uint8(m.random.integers(200))
    return m, m("QuantizeLinear", flow, 2.0 ** -m.random.integers(3, 8), zero)


@pytest.mark.parametrize("seed", range(16))
def test_thresholds_equal_the_unfused_graph_for_every_accumulator_value(sim, seed):
    model, output = quantised_chain(seed, 4096)
    every = np.arange(-2048, 2048).reshape(1, 1, 1, -1)
    file = model.save(sim, output)
    report, fused = sim.outputs(
        "ideal", file, every, ["mapping.threshold_bits=13", "--skip-pass fold_scalars"][seed // 8]
    )
    assert report["total"]["digital_operators"] == {"thresholds": 1}
    np.testing.assert_array_equal(fused, sim.outputs("ideal", file, every, "--no-passes")[1])
    assert len(np.unique(fused[0, 1])) == 1


def test_thresholds_saturate_at_their_width(sim):
    m = Model([1, 1, 1, 4])
    file = m.save(sim, m("QuantizeLinear", m("Conv", "x", np.ones((1, 1, 1, 1))), 1.0, np.int8(0)))
    _, codes = sim.outputs("ideal", file, [[[[-9, -7, 7, 8]]]], "mapping.threshold_bits=4")
    assert codes.ravel().tolist() == [-128, -7, 7, 127]


def test_fusing_saves_passes_and_buffer_traffic(sim):
    fused, plain = (
        sim.report("ideal", "mlp", more)["total"] for more in ("", "--skip-pass fuse_digital")
    )
    assert (fused["passes_before_fusing"], fused["passes_after_fusing"]) == (5, 3)
    assert plain["passes_after_fusing"] == 5
    assert plain["forward"]["buffer_bytes"] - fused["forward"]["buffer_bytes"] == 64 * 384 * 2 * 2


def test_layout_changes_that_survive_are_charged_to_their_cause(sim):
    m = Model([1, 4, 6, 5])
    file = m.save(sim, m("MatMul", m("Conv", "x", m.weights(4, 4, 1, 1)), m.weights(5, 2)))
    # The matrix needs its vectors along the last axis: 120 words read and written, then read again.
    assert sim.report("ideal", file)["layers"][1]["forward"]["buffer_bytes"] == 3 * 240


def test_out_has_the_statistics(sim):
    report = sim.report("ideal", DATA / "onnx" / "tiny_cnn.onnx", "--out out --details")
    assert len((sim.folder / "out/passes.csv").read_text().splitlines()) == 1 + len(
        report["passes"]
    )
    assert "memory.dram.feature_map_read_bytes" in (sim.folder / "out/summary.csv").read_text()
    assert report["total"]["hardware_macs"] == 453 * 512 * 512
    assert "compression" in (sim.folder / "out/report.txt").read_text()
    assert "compression" not in sim.run("ideal", "mlp", "--details").stdout
