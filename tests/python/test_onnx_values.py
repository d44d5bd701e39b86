"""ONNX operators in the corners where a value is easily wrong."""

import itertools

import numpy as np
import onnx
import pytest
from conftest import DATA
from onnx import TensorProto
from onnx_models import Model, by_onnxruntime, by_reference

FAULTS = DATA / "onnx" / "faults"
MACS = {"dynamic_quantised": 150, "local_function": 30, "lrn": 3456, "opset_9": 1728}


@pytest.mark.parametrize("name", sorted(file.name[:-6] for file in FAULTS.glob("*.x.npy")))
def test_stored_cases_give_their_outputs(sim, name):
    report, ours = sim.outputs("ideal", FAULTS / f"{name}.onnx", np.load(FAULTS / f"{name}.x.npy"))
    expected = np.load(FAULTS / f"{name}.want.npy")
    assert ours.shape == expected.shape
    np.testing.assert_allclose(ours, expected, atol=1e-5, rtol=1e-4)
    if name in MACS:
        assert report["total"]["forward"]["analog_macs"] == MACS[name]


REFUSED = {
    'attribute "slope"': lambda m: m("Relu", "x", slope=0.1),
    'attribute "a" and attribute "b"': lambda m: m("MatMul", "x", m.weights(4, 4), a=1, b=[2]),
    'attribute "ceil_mode"': lambda m: m("Conv", "x", m.weights(1, 2, 2, 2), ceil_mode=1),
    'attribute "clip"': lambda m: m(
        "RNN", m("Squeeze", "x", [0]), m.weights(1, 3, 4), m.weights(1, 3, 3), clip=0.5
    ),
    "input 1": lambda m: m("Tanh", "x", "x"),
    'mode="mirror"': lambda m: m("Pad", "x", [0] * 8, mode="mirror"),
    'approximate="sigmoid"': lambda m: m("Gelu", "x", approximate="sigmoid"),
    "antialias=1": lambda m: m("Resize", "x", "", [1, 1, 0.5, 0.5], mode="linear", antialias=1),
    "training_mode=1": lambda m: m("BatchNormalization", "x", *[[1.0, 1.0]] * 4, training_mode=1),
    "under 8 bits": lambda m: m("Cast", "x", to=TensorProto.INT4),
    "element type 8": lambda m: m("Cast", "x", to=TensorProto.STRING),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_no_converter_reads_is_refused_by_name(sim, name):
    model = Model([1, 2, 4, 4])
    file = model.save(sim, REFUSED[name](model))
    sim.refuses(["ideal", file, "--task inference"], model.nodes[-1].name, name, "not modelled")


def test_attributes_without_an_effect_are_accepted(sim):
    m = Model([1, 2, 4, 4], opset=21)
    y = m("MaxPool", "x", kernel_shape=[2, 2], storage_order=1)
    y = m("Resize", y, "", [1, 1, 2.0, 2.0], cubic_coeff_a=-0.5, extrapolation_value=1.0)
    y = m("LayerNormalization", m("Dropout", y, seed=3), m.weights(6), stash_type=1)
    y = m("DequantizeLinear", m("QuantizeLinear", y, 0.1, axis=2, saturate=1), 0.1, axis=0)
    m.check(sim, m("Gemm", m("Flatten", y), m.weights(72, 2), beta=2.0))


@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("coordinates", ["asymmetric", "half_pixel", "pytorch_half_pixel"])
def test_nearest_resize_picks_onnxruntimes_pixels(sim, coordinates, rounding):
    m = Model([1, 1, 1, 30])
    options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    parts = [m("Resize", "x", "", [1, 1, 1, n / 20], **options) for n in range(1, 60)]
    parts += [m("Resize", "x", "", "", [1, 1, 1, size], **options) for size in range(1, 70)]
    m.check(sim, m("Concat", *parts, axis=3), x=np.arange(30).reshape(m.shape))


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_interpolation_matches_onnxruntime(sim, mode):
    m = Model([1, 2, 7, 10], opset=19)
    parts = [
        m("Resize", "x", "", scales, mode=mode, coordinate_transformation_mode=coordinates)
        for scales in ([1, 1, 0.8, 0.6], [1, 1, 1.5, 2.3])
        for coordinates in ("half_pixel", "half_pixel_symmetric", "asymmetric", "align_corners")
    ]
    m.check(sim, m("Concat", *[m("Flatten", part) for part in parts], axis=1))


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize(
    "kind", ["INT8", "UINT8", "INT16", "UINT16", "BOOL", "FLOAT16", "BFLOAT16", "FLOAT8E4M3FN"]
)
def test_casts_narrow(sim, kind, is_constant):
    x = np.array([[200.7, -3.9, 0, 1e-6, 0.3337, 2049, -40000, 61234]], np.float32)
    m = Model(x.shape, opset=21)
    y = m.store(x) if is_constant else "x"
    y = y if "FLOAT" in kind else m("Cast", y, to=TensorProto.INT32)
    y = m("Cast", m("Cast", y, to=getattr(TensorProto, kind)), to=TensorProto.FLOAT)
    m.check(sim, m("Add", y, m("Sub", "x", "x")), x=x, by=by_reference, atol=0)


def test_long_integers_wrap_to_32_bits(sim):
    m = Model([1, 3])
    y = m("Cast", m("Cast", "x", to=TensorProto.INT64), to=TensorProto.INT32)
    m.check(
        sim, m("Cast", y, to=TensorProto.FLOAT), x=[[3e9, -(2.0**32) - 1024, 7]], by=by_reference
    )


def test_an_input_of_a_rare_type_can_be_cast_from(sim):
    m = Model([1, 3])
    model = onnx.load(file := sim.folder / m.save(sim, m("Cast", "x", to=TensorProto.FLOAT16)))
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.FLOAT4E2M1
    onnx.save(model, file)
    assert sim.outputs("ideal", file, [[0.5, -6, 1.5]])[1].tolist() == [[0.5, -6, 1.5]]


def test_short_integers_wrap_in_arithmetic(sim):
    m = Model([1, 3])
    codes = m("Cast", "x", to=TensorProto.UINT8)
    y = m("Sub", m("Mul", codes, codes), np.uint8(9))
    m.check(sim, m("Cast", y, to=TensorProto.FLOAT), x=[[2, 17, 200]])


def live_indices(m):
    return m("Cast", m("Mul", m("Tanh", m("ReduceMean", "x", [3], keepdims=0)), 3.9), to=7)


CORNERS = {
    "gather_rows": lambda m: m("Gather", m.weights(4, 3), live_indices(m)),
    "gather_inner": lambda m: m("Gather", m.weights(1, 2, 4, 3), live_indices(m), axis=2),
    "slice_from_before": lambda m: m("Slice", "x", [-9], [-20], [3], [-1]),
    "crop_and_reflect": lambda m: m("Pad", "x", [0, 0, -1, 2, 0, 0, 2, -2], mode="reflect"),
    "crop_and_repeat": lambda m: m("Pad", "x", [0, 0, -2, 1, 0, 0, 1, -3], mode="edge"),
    "norm_by_rows": lambda m: m("LayerNormalization", "x", m.weights(5, 1), m.weights(5, 1)),
    "norm_by_a_tensor": lambda m: m("LayerNormalization", "x", m.weights(5), m("Relu", "x")),
    "output_shape": lambda m: m(
        "ConvTranspose", "x", m.weights(6, 2, 3, 3), m.weights(2), strides=[3, 2],
        output_shape=[16, 10],
    ),
    "valid": lambda m: m("MaxPool", "x", kernel_shape=[2, 2], auto_pad="VALID", pads=[1] * 4),
    "lrn": lambda m: m("LRN", "x", size=3, alpha=0.7, beta=0.6, bias=1.5),
    "remainder": lambda m: m("Mod", m("Mul", "x", 1e4), 0.7, fmod=1),
    "float_sizes": lambda m: m("Mul", "x", m("Floor", m("Mul", 10.0, 0.7))),
    "constant_product": lambda m: m("Add", "x", m("MatMul", m.weights(6, 5, 2), m.weights(2, 5))),
}  # fmt: skip


@pytest.mark.parametrize("name", CORNERS)
def test_corners_match_onnxruntime(sim, name):
    model = Model([1, 6, 5, 5], opset=19)
    model.check(sim, CORNERS[name](model))


def same_pool(m, kernel, **attributes):
    return m("AveragePool", "x", kernel_shape=[kernel], auto_pad="SAME_UPPER", **attributes)


@pytest.mark.parametrize(
    ("build", "expected", "warning"),
    [
        (
            lambda m: m("Resize", "x", "", [1, 1, 1.1], mode="linear"),
            np.maximum((np.arange(8) + 0.5) / 1.1 - 0.5, 0),
            'node "resize0" has scales that leave the shape',
        ),
        (lambda m: same_pool(m, 2, dilations=[2]), [1, 1, 2, 3, 4, 5, 6, 6], "and a dilation"),
        (lambda m: same_pool(m, 1, strides=[4]), [0, 4], "a stride past its kernel"),
        (lambda m: same_pool(m, 1, strides=[2]), [0, 2, 4, 6], None),
    ],
)
def test_a_warning_says_where_onnxruntime_differs(sim, build, expected, warning):
    m = Model([1, 1, 8], opset=19)
    file = m.save(sim, build(m))
    x = np.arange(8, dtype=np.float32).reshape(1, 1, 8)
    assert sim.outputs("ideal", file, x)[1].ravel() == pytest.approx(expected, abs=1e-5)
    errors = sim.run("ideal", file).stderr
    assert warning in errors if warning else "onnxruntime" not in errors


GRADIENTS = {
    "lrn": lambda m, y: m("LRN", y, size=3, alpha=2.0),
    "least": lambda m, y: m("Add", y, m("ReduceMin", y, [1])),
    "capped_attention": lambda m, y: m(
        "Attention", y, *[m("Slice", y, [0], [2], [1])] * 2, softcap=0.7, is_causal=1
    ),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_a_training_step_follows_the_numerical_gradient(sim, name):
    def built(scales):
        m = Model([1, 4, 3, 2], opset=23)
        y = m("Flatten", GRADIENTS[name](m, m("Mul", "x", scales)))
        return m.save(sim, y)

    def loss(scales):
        logits = by_onnxruntime(sim.folder / built(scales), {"x": x})[0].astype(np.float64)
        return np.log(np.exp(logits).sum()) - logits[5]

    x, start = np.random.default_rng(1).normal(size=(2, 1, 4, 3, 2)).astype(np.float32)
    nudges = 1e-2 * np.eye(24).reshape(24, *start.shape)
    expected = [(loss(start + nudge) - loss(start - nudge)) / 2e-2 for nudge in nudges]
    np.save(sim.folder / "x.npy", x)
    np.save(sim.folder / "t.npy", [5])
    data = "--mode functional --task training --input x.npy --target t.npy --save-weights w"
    sim.report("ideal", built(start), data, "optimizer.kind=sgd optimizer.learning_rate=1")
    step = start - np.load(sim.folder / "w" / "stored0.npy")
    np.testing.assert_allclose(step.ravel(), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "extra"),
    list(
        itertools.product(
            [{}, {"is_causal": 1}, {"left_window_size": 1, "right_window_size": 2, "softcap": 0.5}],
            ["flags", "terms", "short_mask", "cache", "key_counts"],
        )
    ),
)
def test_attention_over_a_batch_with_shared_heads_matches_the_reference(sim, options, extra):
    m = Model([3, 4, 5, 2], opset=25)
    keys = m("Slice", m("Tanh", "x"), [0], [2], [1])
    seen = m.random.random((3, 1, 5, 5)) < 0.6
    seen[1, 0, 2] = False
    inputs = {
        "flags": [seen],
        "terms": [np.where(seen, m.weights(4, 5, 5), -np.inf)],
        "short_mask": [seen[..., :3]],
        "cache": ["", m.weights(3, 2, 2, 2), m.weights(3, 2, 2, 2)],
        "key_counts": ["", "", "", [5, 2, 4]],
    }[extra]
    m.check(sim, m("Attention", "x", keys, m("Neg", keys), *inputs, **options), by=by_reference)
