"""Small ONNX models for tests, and onnxruntime as their reference."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator


def by_onnxruntime(file, inputs):
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(file, settings).run(None, inputs)[0]


def by_reference(file, inputs):
    return ReferenceEvaluator(str(file)).run(None, inputs)[0]


class Model:
    """Builds a graph on the input `x`. An array among a node's inputs becomes an initialiser."""

    def __init__(self, shape, opset=18):
        self.shape, self.opset = shape, opset
        self.nodes, self.stored, self.inputs, self.functions = [], [], [], []
        self.random = np.random.default_rng(0)

    def weights(self, *shape):
        return self.random.normal(0, 0.5, shape).astype(np.float32)

    def __call__(self, kind, *inputs, outputs=1, **attributes):
        names = [each if isinstance(each, str) else self.store(each) for each in inputs]
        name = f"{kind.lower()}{len(self.nodes)}"
        made = [f"{name}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(kind, names, made, name, **attributes))
        return made[0] if outputs == 1 else made

    def store(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.stored.append(numpy_helper.from_array(array, f"stored{len(self.stored)}"))
        return self.stored[-1].name

    def input(self, name, *shape):
        self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def save(self, sim, output):
        source = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, self.shape)
        result = helper.make_empty_tensor_value_info(output)
        graph = helper.make_graph(self.nodes, "test", [source, *self.inputs], [result], self.stored)
        domains = sorted({node.domain for node in self.nodes} - {""})
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid(domain, 1) for domain in domains]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=10, functions=self.functions
        )
        (sim.folder / "model.onnx").write_bytes(model.SerializeToString())
        return "model.onnx"

    def check(self, sim, output, *options, x=None, by=by_onnxruntime, atol=1e-4):
        """Compares with onnxruntime, and returns our report."""
        file = self.save(sim, output)
        x = 2 * self.weights(*self.shape) if x is None else np.asarray(x, np.float32)
        expected = by(sim.folder / file, {"x": x})
        report, ours = sim.outputs("ideal", file, x, *options)
        assert ours.shape == expected.shape
        np.testing.assert_allclose(ours, expected, atol=atol, rtol=1e-4)
        return report
