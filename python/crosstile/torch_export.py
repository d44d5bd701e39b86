"""Takes a PyTorch module to the simulator through ONNX."""

import atexit
import copy
import inspect
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from crosstile.errors import InputError, import_extra
from crosstile.torch_data import leaves

OPSET = 17
FROZEN_KEY = "crosstile.frozen"  # in the model's metadata: ONNX has no requires_grad
LONGEST_REASON = 300


def analog_layers(model: Any) -> dict[str, Any]:
    """aihwkit's linear and convolutional layers, by their names in the model."""
    return {
        name: module
        for name, module in model.named_modules()
        if hasattr(module, "analog_tiles")
        and hasattr(module, "to_digital")
        and (hasattr(module, "in_features") or hasattr(module, "in_channels"))
    }


def without_aihwkit(model: Any) -> Any:
    """The model itself, or a copy on the CPU with PyTorch's layers in place of aihwkit's."""
    replacements = {}
    for layer in analog_layers(model).values():
        plain = replacements[id(layer)] = layer.to_digital(layer)
        tile = next(layer.analog_tiles())
        weights = [getattr(tile, name, None) for name in ("analog_ctx", "shared_weights")]
        weights.append(getattr(getattr(tile, "tile", None), "weight", None))
        plain.weight.requires_grad_(all(w.requires_grad for w in weights if w is not None))
        biases = [p for name, p in layer.named_parameters() if name.endswith("bias")]
        if plain.bias is not None:
            plain.bias.requires_grad_(all(bias.requires_grad for bias in biases))
    return copy.deepcopy(model, replacements).cpu() if replacements else model


def example_inputs(model: Any, example: Any, caller: str) -> dict[str, Any]:
    """The example's tensors by input name, which is the keyword if the example is a mapping."""
    torch = import_extra("torch", "torch")
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"{caller}: expected a torch.nn.Module, got {type(model).__name__}")
    if isinstance(example, Mapping):
        inputs = dict(example)
    else:
        parts = example if isinstance(example, tuple | list) else (example,)
        inputs = {f"input{index}": part for index, part in enumerate(parts)}
    if not inputs or not all(isinstance(x, torch.Tensor) and x.dim() for x in inputs.values()):
        raise InputError(f"{caller}: the example must be tensors whose first axis is the batch")
    return inputs


def _tensors_in(result: Any) -> Iterator[Any]:
    """Leaves out whatever else a model returns, such as a cache."""
    tensor = import_extra("torch", "torch").Tensor
    return (leaf for leaf in leaves(result) if isinstance(leaf, tensor))


def _taking_only_tensors(model: Any, keywords: list[str]) -> Any:
    """The exporter would trace the defaults of forward() as if they were tensors. A shallow copy
    hides them, and unlike a wrapper it keeps the names of the layers and parameters."""
    if isinstance(model, import_extra("torch", "torch").jit.ScriptModule):
        return model
    fixed = (
        {"use_cache": False} if "use_cache" in inspect.signature(model.forward).parameters else {}
    )

    def forward(*inputs: Any) -> tuple[Any, ...]:
        named = dict(zip(keywords, inputs, strict=False))
        return tuple(_tensors_in(model.forward(*inputs[len(named) :], **named, **fixed)))

    shell = copy.copy(model)
    shell.forward = forward
    return shell


def _rms_norm(graph: Any, x: Any, shape: Any, weight: Any, eps: Any) -> Any:
    """As Llama writes it, which the compiler knows."""
    torch = import_extra("torch", "torch")
    helper = torch.onnx.symbolic_helper

    def constant(number: float) -> Any:
        return graph.op("Constant", value_t=torch.tensor(number, dtype=torch.float32))

    axes = list(range(-len(helper._parse_arg(shape, "is")), 0))
    small = torch.finfo(torch.float32).eps if helper._is_none(eps) else helper._parse_arg(eps, "f")
    mean = graph.op("ReduceMean", graph.op("Pow", x, constant(2)), axes_i=axes, keepdims_i=1)
    normal = graph.op("Div", x, graph.op("Sqrt", graph.op("Add", mean, constant(small))))
    return normal if helper._is_none(weight) else graph.op("Mul", normal, weight)


def _diff(graph: Any, x: Any, order: Any, axis: Any, before: Any, after: Any) -> Any:
    """Hugging Face's masks take it of the positions."""
    helper = import_extra("torch", "torch").onnx.symbolic_helper
    axes = [helper._parse_arg(axis, "i")]
    parts = [part for part in (before, x, after) if not helper._is_none(part)]
    x = graph.op("Concat", *parts, axis_i=axes[0])
    for _ in range(helper._parse_arg(order, "i")):
        later = helper._slice_helper(graph, x, axes, [1], [sys.maxsize])
        x = graph.op("Sub", later, helper._slice_helper(graph, x, axes, [0], [-1]))
    return x


@contextmanager
def _ready_to_export(model: Any) -> Iterator[None]:
    """Sets the model and PyTorch up, and puts both back afterwards."""
    torch = import_extra("torch", "torch")
    with ExitStack() as undo, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        # These are about branches on shapes, and the simulator takes the example's shapes.
        libraries = r"transformers|torch\.nn"
        warnings.filterwarnings("ignore", category=torch.jit.TracerWarning, module=libraries)
        for module in model.modules():
            undo.callback(setattr, module, "training", module.training)
        model.eval()
        # The fused kernels of attention have no ONNX form.
        undo.callback(
            torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled()
        )
        torch.backends.mha.set_fastpath_enabled(False)
        for name, symbolic in (("aten::rms_norm", _rms_norm), ("aten::diff", _diff)):
            torch.onnx.register_custom_op_symbolic(name, symbolic, OPSET)
            undo.callback(torch.onnx.unregister_custom_op_symbolic, name, OPSET)
        # A failure would print the whole graph, whatever the exporter is told.
        undo.enter_context(mock.patch.object(torch._C, "_jit_onnx_log", create=True))
        yield


def _reason(error: Exception) -> str:
    line = next(iter(str(error).strip().splitlines()), type(error).__name__)
    return line if len(line) <= LONGEST_REASON else line[:LONGEST_REASON] + " ..."


def _finish(file: str, model: Any) -> None:
    """Makes the weights no inputs, and notes which are frozen."""
    onnx = import_extra("onnx", "torch")
    proto = onnx.load(file, load_external_data=False)
    stored = {tensor.name for tensor in proto.graph.initializer}
    for entry in [entry for entry in proto.graph.input if entry.name in stored]:
        proto.graph.input.remove(entry)
    trained = {
        name for name, p in model.named_parameters(remove_duplicate=False) if p.requires_grad
    }
    if frozen := sorted(stored & set(model.state_dict()) - trained):
        proto.metadata_props.add(key=FROZEN_KEY, value="\n".join(frozen))
    Path(file).write_bytes(proto.SerializeToString())


def from_torch(model: Any, example: Any, file: str | os.PathLike[str] | None = None) -> Path:
    """Exports `model` with its weights, and returns the ONNX file to use as a workload.

    `example` is a tensor, a tuple of them or a mapping of keywords to them, whose first axis is the
    batch. The model is exported as it runs in evaluation, and its own mode is left as it was.
    Parameters without `requires_grad` stay frozen, and aihwkit's layers become plain ones. Without
    `file`, the result lasts as long as this process.
    """
    torch = import_extra("torch", "torch")
    import_extra("onnx", "torch")
    inputs = example_inputs(model, example, "from_torch")
    if file is None:
        folder = tempfile.mkdtemp(prefix="crosstile-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        file = Path(folder, f"{type(model).__name__}.onnx")
    file = Path(file)
    plain = without_aihwkit(model)
    tensors = tuple(x if plain is model else x.cpu() for x in inputs.values())
    # A large model's weights go into further files, so the temporary name is a folder's.
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch, _ready_to_export(plain):
        try:
            # This exporter names layers after the modules. Without its folding, the tiles hold the
            # model's own weights, and batch normalisation stays a layer that can be trained.
            torch.onnx.export(
                _taking_only_tensors(plain, list(inputs) if isinstance(example, Mapping) else []),
                tensors,
                os.path.join(scratch, file.name),
                input_names=list(inputs),
                dynamic_axes={name: {0: "batch"} for name in inputs},
                opset_version=OPSET,
                do_constant_folding=False,
                keep_initializers_as_inputs=True,  # or parameters with equal values become one
                dynamo=False,
            )
        except (RuntimeError, TypeError, ValueError, IndexError, AssertionError) as error:
            # The error's own text can hold the whole graph, so it is no part of the traceback.
            raise InputError(f"from_torch: cannot export this model: {_reason(error)}") from None
        _finish(os.path.join(scratch, file.name), plain)
        for written in Path(scratch).iterdir():
            written.replace(file.parent / written.name)
    return file
