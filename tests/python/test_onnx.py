import json

import numpy as np
import onnx
import pytest
from conftest import DATA
from onnx_models import Model

EXPECTED = json.loads((DATA / "onnx" / "expected.json").read_text())
MODELS = [
    pytest.param(name, marks=[] if name.startswith("tiny") else [pytest.mark.slow])
    for name in EXPECTED
]
LAST = np.iinfo(np.int64).max


@pytest.mark.parametrize("name", MODELS)
def test_reference_models_have_their_counts_and_train(sim, name):
    file, expected = DATA / "onnx" / f"{name}.onnx", EXPECTED[name]
    # Training thousands of nearly empty tiles takes minutes.
    packing = "mapping.pack_groups=true" if name == "mobilenet_v2" else ""
    runs = [("ideal", ""), ("ideal", "--no-passes")] + [("ttv2", packing)] * ("qdq" not in name)
    for config, options in runs:
        total = sim.report(config, file, options)["total"]
        forward = total["forward"]
        assert total["weights"] == expected["weights"]
        if "pack_groups" not in options:
            assert total["tiles"] == expected["tiles_512"]
            assert forward["matvecs"] == expected["matvecs_512"]
        assert forward["analog_macs"] == expected["weight_macs"]
        assert forward["digital_macs"] == expected["activation_macs"]
        assert (total["weights_compression_ratio"] > 0) == (name[:4] == "tiny" and not options)
        assert total["update"]["rank_one_updates"] == (config == "ttv2") * expected["matvecs_512"]


@pytest.mark.parametrize("options", ["", "--no-passes"])
@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("tiny")])
def test_reference_models_give_their_outputs(sim, name, options):
    stem = DATA / "onnx" / name
    _, ours = sim.outputs("ideal", stem.with_suffix(".onnx"), np.load(f"{stem}.input.npy"), options)
    expected = np.load(f"{stem}.output.npy")
    assert ours.shape == expected.shape
    np.testing.assert_allclose(ours, expected, atol=EXPECTED[name]["output_atol"])


def recurrent(m, kind, gates, output, **attributes):
    steps = m("Transpose", m("Reshape", "x", [1, 24, 5]), perm=[1, 0, 2])
    weights = m.weights(2, 3 * gates, 5), m.weights(2, 3 * gates, 3), m.weights(2, 6 * gates)
    return m(
        kind,
        steps,
        *weights,
        "",
        m.weights(2, 1, 3),
        outputs=output + 2 - min(output, 1),
        hidden_size=3,
        direction="bidirectional",
        **attributes,
    )[output]


def shape_arithmetic(m):
    shape = m("Shape", "x")
    rows = m("Mul", m("Gather", shape, 1), m("Div", m("Gather", shape, -2), 4))
    return m("Reshape", "x", m("Concat", [0], m("Unsqueeze", rows, [0]), [-1], axis=0))


OPERATORS = {
    "conv": lambda m: m(
        "Conv", "x", m.weights(6, 2, 2, 3), group=2, auto_pad="SAME_LOWER", strides=[2, 1]
    ),
    "conv_transpose": lambda m: m(
        "ConvTranspose",
        "x",
        m.weights(4, 3, 3, 2),
        m.weights(6),
        group=2,
        strides=[2, 3],
        pads=[1, 0, 0, 1],
        output_padding=[1, 2],
    ),
    "conv1d": lambda m: m("Conv", m("Reshape", "x", [2, 4, 15]), m.weights(3, 4, 4), dilations=[2]),
    "gemm": lambda m: m(
        "Gemm",
        m("Flatten", "x", axis=3),
        m.weights(7, 24),
        m.weights(7),
        transA=1,
        transB=1,
        alpha=0.5,
        beta=2.0,
    ),
    "weights_on_the_left": lambda m: m("MatMul", m.weights(3, 6), "x"),
    "weight_vector": lambda m: m("MatMul", "x", m.weights(5)),
    "lstm": lambda m: recurrent(m, "LSTM", 4, 0),
    "lstm_cell_state": lambda m: recurrent(m, "LSTM", 4, 2),
    "gru": lambda m: recurrent(m, "GRU", 3, 0, linear_before_reset=1),
    "rnn_last_state": lambda m: recurrent(m, "RNN", 1, 1),
    "pools": lambda m: m(
        "AveragePool",
        m("MaxPool", "x", kernel_shape=[2, 2], dilations=[2, 1]),
        kernel_shape=[3, 3],
        strides=[2, 2],
        pads=[1, 1, 1, 1],
        ceil_mode=1,
    ),
    "resize_nearest": lambda m: m(
        "Resize",
        "x",
        "",
        [1, 1, 2.0, 1.6],
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    ),
    "resize_linear": lambda m: m("Resize", "x", "", "", [1, 4, 9, 3], mode="linear"),
    "resize_corners": lambda m: m(
        "Resize",
        "x",
        "",
        "",
        [1, 4, 8, 8],
        mode="linear",
        coordinate_transformation_mode="align_corners",
    ),
    "pad": lambda m: m(
        "Pad",
        m("Pad", "x", [0, 1, 2, 0, 0, 0, -1, 3], 0.5),
        [0, 0, 2, 3, 0, 0, 1, 1],
        mode="reflect",
    ),
    "split": lambda m: m(
        "Concat", *reversed(m("Split", "x", [1, 2, 3], axis=2, outputs=3)), axis=2
    ),
    "slice": lambda m: m("Slice", "x", [-1, 1], [-LAST, LAST], [2, 1], [-2, 2]),
    "gather": lambda m: m("Gather", "x", [[0, -1], [2, 2]], axis=3),
    "tile_expand": lambda m: m("Expand", m("Tile", m("ReduceMax", "x", [2]), [1, 2, 1, 1]), [3, 1]),
    "where": lambda m: m(
        "Where", m("Greater", "x", 0.2), m("Pow", "x", 2.0), m("LeakyRelu", "x", alpha=0.3)
    ),
    "hard": lambda m: m("Sum", m("HardSwish", "x"), m("HardSigmoid", "x"), m("Selu", "x")),
    "prelu_clip": lambda m: m("Clip", m("PRelu", "x", m.weights(4, 1, 1)), "", 0.7),
    "reductions": lambda m: m(
        "Add", m("ReduceL2", "x", [1, 3], keepdims=0), m("ReduceMin", "x", keepdims=0)
    ),
    "softmax": lambda m: m("LogSoftmax", m("Softmax", "x", axis=1), axis=2),
    "instance_norm": lambda m: m("InstanceNormalization", "x", m.weights(4), m.weights(4)),
    "layer_norm": lambda m: m("LayerNormalization", "x", m.weights(6, 5), m.weights(6, 5), axis=2),
    "pixel_shuffle": lambda m: m(
        "SpaceToDepth", m("DepthToSpace", "x", blocksize=2, mode="CRD"), blocksize=2
    ),
    "triangle": lambda m: m("CumSum", m("Trilu", "x", 1, upper=0), 2),
    "cast": lambda m: m("Cast", m("Mod", m("Cast", m("Mul", "x", 5.0), to=7), 3), to=1),
    "scatter": lambda m: m(
        "ScatterND", "x", [[0, 3], [0, 1]], m("GatherND", "x", [[0, 0], [0, -1]])
    ),
    "shape_arithmetic": shape_arithmetic,
}


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_match_onnxruntime_and_train(sim, name):
    model = Model([1, 4, 6, 5])
    model.check(sim, OPERATORS[name](model))
    assert sim.report("tiki_taka", "model.onnx", "--batch 2")["total"]["latency_s"] > 0


def test_softmax_before_opset_13_spans_the_later_axes(sim):
    model = Model([1, 3, 4], opset=11)
    model.check(
        sim, model("Squeeze", model("Softmax", model("Unsqueeze", "x", axes=[0])), axes=[1])
    )


def test_the_attention_operator_matches_onnxruntime(sim):
    model = Model([1, 2, 5, 4], opset=23)
    model.check(sim, model("Attention", "x", model("Tanh", "x"), model("Neg", "x"), is_causal=1))


def test_symbolic_axes_are_the_batch_or_must_be_given(sim):
    model = Model(["n", "tokens", 8])
    file = model.save(sim, model("MatMul", "x", model.weights(8, 3)))
    sim.refuses(["ideal", file], "model.onnx", "--dim tokens=N")
    sim.refuses(["ideal", file, "--dim=token=5"], 'did you mean "tokens"')
    assert (
        sim.report("ideal", file, "--dim=tokens=5 --batch 3")["total"]["forward"]["matvecs"] == 15
    )


def test_unknown_operators_are_all_named(sim):
    model = Model([1, 4])
    file = model.save(sim, model("NonZero", model("Det", model("Det", "x"))))
    sim.refuses(["ideal", file], 'Det at "det0", "det1"', 'NonZero at "nonzero2"')


def test_what_an_operator_does_not_model_is_refused(sim):
    model = Model([1, 4, 6, 5])
    sim.refuses(
        ["ideal", model.save(sim, recurrent(model, "GRU", 3, 0))], "gru2", "linear_before_reset"
    )
    sim.refuses(["ttv2", DATA / "onnx" / "tiny_qdq_cnn.onnx"], "quantised", "--task inference")


def test_damaged_and_foreign_files_are_refused(sim):
    whole = (DATA / "onnx" / "tiny_cnn.onnx").read_bytes()
    for contents in (whole[: len(whole) // 2], whole[:-2], b"input: [3]\n", b""):
        (sim.folder / "bad.onnx").write_bytes(contents)
        sim.refuses(["ideal", "bad.onnx"], "bad.onnx", "truncated or of another kind")


def test_external_weights_are_needed_only_for_values(sim):
    model = Model([1, 64])
    file = model.save(sim, model("MatMul", "x", weight := model.weights(64, 64)))
    onnx.save(
        onnx.load(sim.folder / file),
        sim.folder / file,
        save_as_external_data=True,
        location="w.bin",
    )
    np.testing.assert_allclose(sim.outputs("ideal", file, np.eye(64))[1], weight)
    (sim.folder / "w.bin").unlink()
    assert sim.report("ideal", file)["total"]["weights"] == 4096
    sim.refuses(["ideal", file, "--mode functional"], "w.bin", "missing")


@pytest.mark.parametrize("location", ["../w.bin", "{folder}/w.bin", "link.bin"])
def test_external_data_outside_the_models_folder_is_refused(sim, location):
    model = Model([1, 2])
    stored = onnx.load(sim.folder / model.save(sim, model("MatMul", "x", model.weights(2, 2))))
    tensor = stored.graph.initializer[0]
    (sim.folder / "w.bin").write_bytes(tensor.raw_data)
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location.format(folder=sim.folder))
    (sim.folder / "inner").mkdir()
    (sim.folder / "inner/link.bin").symlink_to(sim.folder / "w.bin")
    (sim.folder / "inner/model.onnx").write_bytes(stored.SerializeToString())
    sim.refuses(["ideal", "inner/model.onnx"], "not within the model's folder")
