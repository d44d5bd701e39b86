"""A chain of ONNX blocks in which most passes find something, timed as a whole process."""

import tempfile
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import heading, row, run

# Each takes the result of the one above, and then these: a stored tensor, or an earlier result.
BLOCK: list[tuple[str, list[str | int]]] = [
    ("MatMul", ["weight"]),
    ("Add", ["bias"]),
    ("Div", ["root"]),
    ("Erf", []),
    ("Add", ["one"]),
    ("Mul", [-5]),
    ("Mul", ["half"]),
    ("Transpose", []),
    ("Relu", []),
    ("Transpose", []),
]


def write_model(file: Path, nodes: int) -> None:
    random = np.random.default_rng(0)
    stored = {"root": np.array(2**0.5), "one": np.array(1.0), "half": np.array(0.5)}
    names, graph = ["x"], []
    for index in range(nodes):
        kind, operands = BLOCK[index % len(BLOCK)]
        inputs = [names[-1]]
        for operand in operands:
            if operand in ("weight", "bias"):
                shape = (8, 8) if operand == "weight" else (8,)
                stored[f"{operand}{index}"] = random.normal(size=shape)
                inputs.append(f"{operand}{index}")
            else:
                inputs.append(names[operand + 1] if isinstance(operand, int) else operand)
        names.append(f"n{index}")
        graph.append(helper.make_node(kind, inputs, [names[-1]]))
    tensors = [
        numpy_helper.from_array(each.astype(np.float32), name) for name, each in stored.items()
    ]
    source = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 8])
    result = helper.make_empty_tensor_value_info(names[-1])
    model = helper.make_model(helper.make_graph(graph, "chain", [source], [result], tensors))
    file.write_bytes(model.SerializeToString())


def main() -> None:
    heading("nodes", "passes after fusing", "time", "ratio")
    first = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for nodes in (1000, 10_000):
            write_model(Path(folder, "chain.onnx"), nodes)
            done = run("ideal", f"{folder}/chain.onnx", repeats=3)
            first = first or done.cpu_seconds
            passes = done.report["total"]["passes_after_fusing"]
            row(
                f"{nodes:,}",
                passes,
                f"{done.cpu_seconds:.2f} s",
                f"{done.cpu_seconds / first:.1f}×",
            )
