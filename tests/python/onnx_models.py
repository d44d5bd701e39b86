"""Small ONNX models for tests, and onnxruntime as their reference."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


class Model:
    """Builds a graph on the input `x`. An array among a node's inputs becomes an initialiser."""

    def __init__(self, shape, opset=18):
        self.shape, self.opset = shape, opset
        self.nodes, self.stored = [], []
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

    def save(self, sim, output):
        source = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, self.shape)
        result = helper.make_empty_tensor_value_info(output)
        graph = helper.make_graph(self.nodes, "test", [source], [result], self.stored)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        (sim.folder / "model.onnx").write_bytes(model.SerializeToString())
        return "model.onnx"

    def check(self, sim, output, *options):
        """Compares with onnxruntime, and returns our report."""
        file, x = self.save(sim, output), 2 * self.weights(*self.shape)
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        expected = onnxruntime.InferenceSession(sim.folder / file, settings).run(None, {"x": x})[0]
        report, ours = sim.outputs("ideal", file, x, *options)
        np.testing.assert_allclose(ours, expected, atol=1e-4, rtol=1e-4)
        return report
