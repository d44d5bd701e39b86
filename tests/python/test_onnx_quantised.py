"""Models from onnxruntime's own quantiser, in each of its forms."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx_models import Model, by_onnxruntime
from onnxruntime import quantization

COUNTS = "tiles", "weights"


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, x):
        self.inputs = iter([{"x": x}])

    def get_next(self):
        return next(self.inputs, None)


def network(sim):
    m = Model(["n", 3, 8, 8], opset=17)
    y = m("Relu", m("Conv", "x", m.weights(4, 3, 3, 3), m.weights(4), pads=[1] * 4))
    gate = m("Sigmoid", m("GlobalAveragePool", y))
    y = m("Add", m("Mul", y, gate), m("LeakyRelu", m("Conv", y, m.weights(4, 1, 1, 1), group=4)))
    pools = [m(kind, y, kernel_shape=[2, 2], strides=[2, 2]) for kind in ("MaxPool", "AveragePool")]
    y = m("Flatten", m("Concat", *pools, axis=1))
    y = m("Gemm", y, m.weights(10, 128) / 8, m.weights(10), transB=1)
    return typed(sim, m, m("Softmax", m("MatMul", y, m.weights(10, 6) / 4))), m.weights(1, 3, 8, 8)


def typed(sim, m, output):
    model = onnx.load(file := sim.folder / m.save(sim, output))
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    onnx.save(model, file)
    return file


def check(sim, plain, quantised, x, kinds, atol):
    assert kinds <= {node.op_type for node in onnx.load(quantised).graph.node}
    report, ours = sim.outputs("ideal", quantised, x)
    np.testing.assert_allclose(ours, by_onnxruntime(quantised, {"x": x}), atol=atol)
    total, expected = report["total"], sim.report("ideal", plain)["total"]
    assert [total[key] for key in COUNTS] == [expected[key] for key in COUNTS]
    assert total["forward"]["analog_macs"] == expected["forward"]["analog_macs"]
    sim.refuses(["ttv2", quantised], "training a quantised model")


@pytest.mark.parametrize("per_channel", [False, True])
def test_qlinear_operators_match_onnxruntime_within_a_step(sim, per_channel):
    plain, x = network(sim)
    quantization.quantize_static(
        plain,
        file := sim.folder / "q.onnx",
        Calibration(x),
        quant_format=quantization.QuantFormat.QOperator,
        per_channel=per_channel,
        reduce_range=True,  # without VNNI, onnxruntime's sums of two 8-bit products saturate
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QUInt8,
    )
    kinds = "Conv MatMul Add Mul Sigmoid LeakyRelu Concat AveragePool GlobalAveragePool Softmax"
    last = onnx.load(file).graph
    step = next(each for each in last.initializer if each.name == last.node[-1].input[1])
    kinds = {"QGemm"} | {f"QLinear{kind}" for kind in kinds.split()}
    check(sim, plain, file, x, kinds, atol=1.01 * float(numpy_helper.to_array(step)))


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_quantisation_matches_onnxruntime(sim, per_channel):
    plain, x = network(sim)
    file, kind = sim.folder / "q.onnx", quantization.QuantType.QUInt8
    quantization.quantize_dynamic(plain, file, per_channel=per_channel, weight_type=kind)
    check(sim, plain, file, x, {"ConvInteger", "MatMulInteger"}, atol=1e-5)


def test_a_dynamic_lstm_is_close_and_says_how_it_differs(sim):
    m = Model([6, 1, 4], opset=17)
    weights = m.weights(2, 12, 4), m.weights(2, 12, 3), m.weights(2, 24)
    plain = typed(sim, m, m("LSTM", "x", *weights, hidden_size=3, direction="bidirectional"))
    file = sim.folder / "q.onnx"
    quantization.quantize_dynamic(plain, file, per_channel=True, reduce_range=True)
    check(sim, plain, file, m.weights(6, 1, 4), {"DynamicQuantizeLSTM"}, atol=3e-3)
    assert "hidden state in float32" in sim.run("ideal", file).stderr


@pytest.mark.parametrize("x", [[0, 0, 0], [1, 2, 3.5], [-1, -2, -0.3], [-1, 0.2, 3]])
def test_a_dynamic_range_always_holds_zero(sim, x):
    m = Model([1, 3])
    m.check(sim, m("DequantizeLinear", *m("DynamicQuantizeLinear", "x", outputs=3)), x=[x])


def test_onnxruntimes_fused_products_match_it(sim):
    m = Model([1, 5, 8])
    extra = {"domain": "com.microsoft"}
    codes = m.random.integers(0, 256, (8, 8), np.uint8)
    scales, zeros = m.weights(8) ** 2 / 50, m.random.integers(100, 150, 8, np.uint8)
    y = m("DynamicQuantizeMatMul", "x", codes, scales, zeros, m.weights(8), **extra)
    y, scale, zero = m("DynamicQuantizeLinear", y, outputs=3)
    m.check(sim, m("MatMulIntegerToFloat", y, codes, scale, scales, zero, zeros, **extra))
