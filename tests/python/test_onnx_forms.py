"""ONNX models as people have them: old, with functions, without values, with symbolic axes."""

import numpy as np
import onnx
import pytest
from conftest import DATA
from onnx import helper
from onnx_models import Model, by_onnxruntime

FAULTS = DATA / "onnx" / "faults"

OLD = {
    "upsample": (7, lambda m: m("Upsample", "x", scales=[1.0, 1.0, 2.0, 1.5])),
    "upsample_linear": (9, lambda m: m("Upsample", "x", [1, 1, 2.0, 3.0], mode="linear")),
    "resize": (10, lambda m: m("Resize", "x", [1, 1, 0.6, 1.7])),
    "slice": (9, lambda m: m("Slice", "x", starts=[1, -3], ends=[99, -1], axes=[1, 3])),
    "pad": (7, lambda m: m("Pad", "x", pads=[0, 0, 1, 2, 0, 0, 0, 1], value=0.5)),
    "clip": (8, lambda m: m("Dropout", m("Clip", "x", min=-0.2, max=0.4), ratio=0.3)),
    "norm": (7, lambda m: m("BatchNormalization", "x", *m.weights(4, 3) ** 2, spatial=1)),
    "split": (7, lambda m: m("Softmax", m("Split", "x", axis=2, split=[2, 3], outputs=2)[1])),
    "scaler": (8, lambda m: m("ImageScaler", "x", scale=0.5, bias=[1.0, 2.0, 3.0])),
}


@pytest.mark.parametrize("name", OLD)
def test_old_opsets_match_onnxruntime(sim, name):
    opset, build = OLD[name]
    model = Model([1, 3, 5, 6], opset)
    model.check(sim, build(model))


def test_opsets_outside_the_known_ones_are_named(sim):
    def saved(opset):
        model = Model([1, 4], opset)
        return model.save(sim, model("Relu", "x"))

    sim.refuses(["ideal", saved(6)], "opset 6", "opset 7 or later")
    assert "opset" not in sim.run("ideal", saved(29)).stderr
    done = sim.run("ideal", saved(30))
    assert done.returncode == 0
    assert "warning: opset 30 is past the newest known" in done.stderr


def function(name, inputs, nodes, **options):
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("lab", 1)]
    return helper.make_function("lab", name, inputs, ["out"], nodes, opsets, **options)


def referring(node, name, parameter):
    kind = onnx.AttributeProto.FLOAT
    node.attribute.append(onnx.AttributeProto(name=name, ref_attr_name=parameter, type=kind))
    return node


def test_functions_nest_and_take_attributes_defaults_and_optional_inputs(sim):
    m = Model([1, 6])
    dense = [
        helper.make_node("Gemm", ["a", "w", "b"], ["x"], "product"),
        referring(helper.make_node("LeakyRelu", ["x"], ["out"]), "alpha", "slope"),
    ]
    twice = [
        referring(helper.make_node("Dense", ["a", "w"], ["x"], "one", domain="lab"), "slope", "s"),
        helper.make_node("Dense", ["x", "w"], ["out"], "two", domain="lab"),
    ]
    usual = [helper.make_attribute("slope", 0.4)]
    m.functions = [
        function("Dense", ["a", "w", "b"], dense, attribute_protos=usual),
        function("Twice", ["a", "w"], twice, attributes=["s"]),
    ]
    first, second, bias = m.weights(6, 6), m.weights(6, 3), m.weights(3)
    y = m("Dense", m("Twice", "x", first, domain="lab", s=2.0), second, bias, domain="lab")
    x = m.weights(5, 6)
    expected = x
    for matrix, shift, slope in [(first, 0, 2), (first, 0, 0.4), (second, bias, 0.4)]:
        expected = expected @ matrix + shift
        expected = np.where(expected > 0, expected, slope * expected)
    report, ours = sim.outputs("ideal", m.save(sim, y), x)
    np.testing.assert_allclose(ours, expected, atol=1e-5)
    assert "twice0/two/product" in [layer["name"] for layer in report["layers"]]


def test_overloads_of_a_function_are_told_apart(sim):
    m = Model([1, 4])
    m.functions = [
        function("F", ["a"], [helper.make_node(kind, ["a"], ["out"])], overload=kind)
        for kind in ("Neg", "Exp")
    ]
    y = m("F", m("F", "x", domain="lab", overload="Neg"), domain="lab", overload="Exp")
    x = m.weights(1, 4)
    np.testing.assert_allclose(sim.outputs("ideal", m.save(sim, y), x)[1], np.exp(-x), rtol=1e-5)


def test_faulty_functions_are_refused(sim):
    def calling(functions, **attributes):
        m = Model([1, 4])
        m.functions = functions
        return ["ideal", m.save(sim, m("F0", "x", domain="lab", **attributes))]

    def call(kind, source="a", result="out"):
        return helper.make_node(kind, [source], [result], domain="lab" if kind[0] == "F" else "")

    sim.refuses(calling([function("F0", ["a"], [call("F0")])]), "lab.F0", "calls itself")
    sim.refuses(calling([function("F0", ["a"], [call("Det")])]), 'Det at "f00/out"')
    sim.refuses(calling([function("F0", ["a"], [call("Relu")])], k=1), 'no attribute "k"')
    doubling = [
        function(f"F{n}", ["a"], [call(f"F{n + 1}", "a", "b"), call(f"F{n + 1}", "b")])
        for n in range(40)
    ]
    sim.refuses(calling(doubling), "functions expand past the limit")


@pytest.mark.parametrize(
    ("name", "macs", "tensor"),
    [("emptied_weights", 24_000, '"w"'), ("weights_as_inputs", 720, "fc")],
)
def test_models_without_values_map_to_tiles_and_give_no_values(sim, name, macs, tensor):
    file = FAULTS / f"{name}.onnx"
    total = sim.report("pcm_inference", file)["total"]
    assert (total["tiles"], total["forward"]["analog_macs"]) == (2, macs)
    sim.refuses(["ideal", file, "--mode functional"], tensor, "no values", "--mode timing")


def every_kind_of_weight(m):
    y = m("Conv", "x", m.weights(4, 3, 3, 3), m.weights(4))
    y = m("BatchNormalization", y, *m.weights(4, 4) ** 2)
    y = m("Transpose", m("Reshape", y, [1, 4, 16]), perm=[2, 0, 1])
    y = m("LSTM", y, m.weights(1, 20, 4), m.weights(1, 20, 5), m.weights(1, 40), hidden_size=5)
    y = m("Add", m("MatMul", y, m("Transpose", m.weights(7, 5))), m.weights(7))
    y = m("LayerNormalization", y, m.weights(7), m.weights(7))
    return m("Gemm", m("Reshape", y, [1, -1]), m.weights(112, 3), m.weights(3))


@pytest.mark.parametrize("config", ["pcm_inference", "ttv2"])
@pytest.mark.parametrize("form", ["inputs", "emptied"])
def test_a_model_costs_the_same_without_its_values(sim, form, config):
    m = Model([1, 3, 6, 6])
    file = m.save(sim, every_kind_of_weight(m))
    expected = sim.report(config, file, "--skip-pass pack_weights")["total"]
    for tensor in [each for each in m.stored if each.data_type == onnx.TensorProto.FLOAT]:
        tensor.ClearField("raw_data")
        if form == "inputs":
            m.stored.remove(tensor)
            m.input(tensor.name, *tensor.dims)
    assert sim.report(config, m.save(sim, m.nodes[-1].output[0]))["total"] == expected


def test_inferred_shapes_stand_in_for_emptied_shapes_and_axes(sim):
    m = Model(["n", 3, 6, 6])
    y = m("Clip", m("Conv", "x", m.weights(4, 3, 3, 3)), 0.0, 6.0)
    y = m("Squeeze", m("ReduceMean", y, [2]), [2])
    file = sim.folder / m.save(sim, m("MatMul", m("Reshape", y, [0, 16]), m.weights(16, 5)))
    for infers in (True, False):
        model = onnx.shape_inference.infer_shapes(onnx.load(file)) if infers else onnx.load(file)
        for tensor in model.graph.initializer:
            tensor.ClearField("raw_data")
        onnx.save(model, sim.folder / f"{infers}.onnx")
    total = sim.report("ideal", "True.onnx")["total"]
    assert (total["tiles"], total["forward"]["analog_macs"]) == (2, 16 * 27 * 4 + 16 * 5)
    sim.refuses(["ideal", "False.onnx"], "stored3", "no values")


def test_further_inputs_that_hold_data_stay_inputs(sim):
    m = Model([1, 5, 4])
    keys = m("Transpose", m.input("keys", 1, 6, 4), perm=[0, 2, 1])
    values = m("MatMul", m.input("values", 6, 4), m.weights(4, 3))
    forward = sim.report("ideal", m.save(sim, m("MatMul", m("MatMul", "x", keys), values)))
    forward = forward["total"]["forward"]
    assert (forward["analog_macs"], forward["digital_macs"]) == (6 * 4 * 3, 5 * 6 * (4 + 3))


def test_weights_may_be_listed_before_the_data_or_stand_on_the_left(sim):
    m = Model([1, 6, 4])
    y = m("MatMul", m.input("left", 5, 6), m("MatMul", "x", m.input("right", 4, 3)))
    model = onnx.load(file := sim.folder / m.save(sim, y))
    for _ in range(2):
        onnx.save(model, file)
        forward = sim.report("ideal", file)["total"]["forward"]
        assert (forward["analog_macs"], forward["digital_macs"]) == (6 * 4 * 3 + 5 * 6 * 3, 0)
        model.graph.input.reverse()


def test_a_model_with_products_but_no_weights_says_so(sim):
    m = Model([1, 4])
    file = m.save(sim, m("MatMul", "x", m("Sign", m.input("w", 4, 3))))
    assert "warning: no product of this model has stored weights" in sim.run("ideal", file).stderr


def test_a_matrix_that_is_given_as_an_input_is_digital_with_a_warning(sim):
    m = Model([1, 4])
    file = m.save(sim, m("MatMul", "x", m.input("w", 4, 3)))
    np.save(sim.folder / "x.npy", x := m.weights(1, 4))
    np.save(sim.folder / "w.npy", w := m.weights(4, 3))
    done = sim.run("ideal", file, "--mode functional --input x.npy --input w.npy --output y.npy")
    assert 'warning: the graph inputs "w" look like weights' in done.stderr
    np.testing.assert_allclose(np.load(sim.folder / "y.npy"), x @ w, atol=1e-6)


def lstm(m, steps):
    return m("LSTM", steps, m.weights(1, 12, 4), m.weights(1, 12, 3), hidden_size=3)


def length(m):
    return m("Shape", "x", end=1)


ALONG_THE_FIRST_AXIS = {
    "lstm": lambda m: lstm(m, "x"),
    "softmax": lambda m: m("Softmax", m("Relu", "x"), axis=0),
    "centring": lambda m: m("Sub", "x", m("ReduceMean", "x", [0])),
    "running_sum": lambda m: m("CumSum", "x", 0),
    "reversal": lambda m: m("Slice", "x", [-1], [-(2**62)], [0], [-1]),
    "first_three": lambda m: m("Slice", "x", [0], [3], [0]),
    "by_its_length": lambda m: m("Div", "x", m("Sqrt", m("Cast", length(m), to=1))),
    "last_step": lambda m: m("Gather", "x", [-1]),
    "padding": lambda m: m("Pad", "x", [1, 0, 0, 0, 0, 0]),
    "doubling": lambda m: m("Concat", "x", m("Neg", "x"), axis=0),
    "positions": lambda m: m("Add", "x", m("Slice", m.weights(99, 1, 4), [0], length(m))),
    "convolution": lambda m: m("Conv", m("Transpose", "x", perm=[1, 2, 0]), m.weights(3, 4, 2)),
    "scores": lambda m: m("Gemm", m("Flatten", "x"), m("Flatten", "x"), transB=1),
    "attention": lambda m: m(
        "Attention", *[m("Transpose", "x", perm=[1, 0, 2])] * 3, q_num_heads=2, kv_num_heads=2
    ),
}


@pytest.mark.parametrize("name", ALONG_THE_FIRST_AXIS)
def test_a_first_axis_that_a_node_works_along_is_not_the_batch(sim, name):
    m = Model(["steps", 2, 4], opset=23)
    m.check(sim, ALONG_THE_FIRST_AXIS[name](m), x=m.weights(5, 2, 4))
    sim.refuses(["ideal", "model.onnx"], "works along the first axis", "--dim steps=N")


@pytest.mark.parametrize(
    ("start", "end", "steps"), [(0, 7, 12), (0, 10, 12), (-10, 2**62, 12), (0, 9000, 9001)]
)
def test_a_slice_of_the_first_axis_counts_however_long_it_is(sim, start, end, steps):
    m = Model(["steps", 2])
    m.check(sim, m("Slice", m("Relu", "x"), [start], [end], [0]), x=m.weights(steps, 2))


def test_a_sequence_takes_its_length_from_dim_even_if_it_is_named_batch(sim):
    m = Model(["batch", 1, 4])
    file = m.save(sim, lstm(m, "x"))
    assert 'warning: node "lstm0" works along the first axis' in sim.run("ideal", file).stderr
    report = sim.report("ideal", file, "--dim=batch=5 --batch 2")
    assert report["total"]["forward"]["analog_macs"] == 2 * 5 * 12 * (4 + 3)


def test_a_sequence_that_was_traced_for_one_length_takes_it_from_the_input(sim):
    m = Model(["steps", 1, 4])
    m.check(sim, m("Reshape", lstm(m, "x"), [1, 27]), x=m.weights(9, 1, 4))


def test_a_list_of_numbers_can_be_one_sample(sim):
    m = Model(["n"])
    m.check(sim, m("Softmax", "x"), x=m.weights(6))


def merged_heads(m):
    heads = m("Reshape", "x", [-1, 2, 2])
    scores = m("Softmax", m("MatMul", heads, m("Transpose", heads, perm=[0, 2, 1])))
    return m("Reshape", scores, [-1, 8])


def class_token(m):
    token = m("Expand", m.weights(1, 1, 4), m("Concat", length(m), [1, 4], axis=0))
    return m("Add", m("Concat", token, "x", axis=1), token)


WITHIN_SAMPLES = {
    "lstm": lambda m: m(
        "Transpose", lstm(m, m("Transpose", "x", perm=[1, 0, 2])), perm=[2, 0, 1, 3]
    ),
    "merged_heads": merged_heads,
    "class_token": class_token,
    "two_branches": lambda m: m(
        "Mul",
        *m(
            "Split", m("Softmax", m("Concat", "x", m("Neg", "x"), axis=0)), num_outputs=2, outputs=2
        ),
    ),
    "slice_to_the_end": lambda m: m("Slice", "x", [0, 1], [9999, 10], [0, 2]),
    "slice_by_the_length": lambda m: m("Slice", m("Relu", "x"), [0], length(m), [0]),
    "squeeze_all": lambda m: m("Softmax", m("Squeeze", m("Unsqueeze", "x", [3])), axis=1),
    "by_the_width": lambda m: m("Div", "x", m("Cast", m("Shape", "x", start=2), to=1)),
    "weights_on_the_left": lambda m: m("MatMul", m.weights(3, 2), "x"),
}


@pytest.mark.parametrize("name", WITHIN_SAMPLES)
def test_a_first_axis_that_only_counts_samples_is_the_batch(sim, name):
    m = Model(["n", 2, 4])
    m.check(sim, WITHIN_SAMPLES[name](m), "--batch 2", x=m.weights(5, 2, 4))
    done = sim.run("ideal", "model.onnx")
    assert (done.returncode, "works along" in done.stdout + done.stderr) == (0, False)


def test_an_input_file_gives_the_other_symbolic_axes(sim):
    m = Model(["steps", "batch", 4])
    file = m.save(sim, lstm(m, "x"))
    x = m.weights(5, 3, 4)
    expected = by_onnxruntime(sim.folder / file, {"x": x})
    np.testing.assert_allclose(sim.outputs("ideal", file, x)[1], expected, atol=1e-5)
