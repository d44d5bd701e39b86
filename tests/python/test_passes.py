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


def test_attention_is_recognised_only_with_the_right_heads(sim):
    m = Model([1, 4, 9])
    left = only(sim, m, attention(m, [1, 4, 3, 3], [0, 2, 3, 1]), "recognise_attention")
    assert left == ["tanh", "negate", "copy", "attention", "reshape", "transpose"]
    m = Model([1, 4, 9])
    report = m.check(sim, attention(m, [1, 4, 3, 3], [0, 3, 2, 1]))
    assert "attention" not in report["total"]["digital_operators"]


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
    report = sim.report("ideal", DATA / "onnx" / "tiny_cnn.onnx", "--out out")
    assert len((sim.folder / "out/passes.csv").read_text().splitlines()) == 1 + len(
        report["passes"]
    )
    assert "memory.dram.feature_map_read_bytes" in (sim.folder / "out/summary.csv").read_text()
    assert report["total"]["hardware_macs"] == 453 * 512 * 512
    assert "compression" in (sim.folder / "out/report.txt").read_text()
    assert "compression" not in sim.run("ideal", "mlp").stdout
