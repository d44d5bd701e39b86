"""Takes a PyTorch module to the simulator through ONNX."""

import atexit
import os
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

from crosstile.errors import InputError, import_extra

OPSET = 17


def from_torch(model: Any, example: Any, file: str | os.PathLike[str] | None = None) -> Path:
    """Exports `model` with its weights, and returns the ONNX file to use as a workload.

    `example` is a tensor, or a tuple of them, whose first axis is the batch. The model is exported
    as it runs in evaluation, and its own mode is left as it was. Without `file`, the result lasts
    as long as this process.
    """
    torch = import_extra("torch", "torch")
    import_extra("onnx", "torch")
    inputs = tuple(example) if isinstance(example, tuple | list) else (example,)
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"from_torch: expected a torch.nn.Module, got {type(model).__name__}")
    if not inputs or not all(isinstance(each, torch.Tensor) and each.dim() for each in inputs):
        raise InputError("from_torch: the example must be tensors whose first axis is the batch")
    if file is None:
        folder = tempfile.mkdtemp(prefix="crosstile-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        file = Path(folder, f"{type(model).__name__}.onnx")
    file = Path(file)
    names = [f"input{index}" for index in range(len(inputs))]
    modes = {module: module.training for module in model.modules()}
    # A large model's weights go into further files, so the temporary name is a folder's.
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            # This exporter names layers after the modules. Without its folding, the tiles hold the
            # model's own weights, and batch normalisation stays a layer that can be trained.
            torch.onnx.export(
                model.eval(),
                inputs,
                os.path.join(scratch, file.name),
                input_names=names,
                dynamic_axes={name: {0: "batch"} for name in names},
                opset_version=OPSET,
                do_constant_folding=False,
                dynamo=False,
            )
        except RuntimeError as error:
            raise InputError(f"from_torch: cannot export this model: {error}") from error
        finally:
            for module, was_training in modes.items():
                module.training = was_training
        for written in Path(scratch).iterdir():
            written.replace(file.parent / written.name)
    return file
