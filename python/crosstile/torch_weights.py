"""Loads a folder of `--save-weights` back into the PyTorch module that it came from.

The importer transposes, splits and reorders parameters. To learn where each number went, this runs
the model once with every number replaced by a code for its place, and reads the codes back.
"""

import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

from crosstile.api import simulate
from crosstile.errors import InputError, import_extra
from crosstile.torch_export import analog_layers, from_torch, without_aihwkit

# A code is a float whose bits count up from here. All are tiny, so the run's values stay finite.
FIRST_CODE = 0x10000000
MOST_CODES = 0x28000000


def _saved_codes(proto: Any, starts: dict[str, int], codes: Any, scratch: Path) -> dict[str, Any]:
    """What the simulator saves for the model with `codes` as its parameters, by file name."""
    import numpy as np

    onnx = import_extra("onnx", "torch")
    for tensor in proto.graph.initializer:
        if (start := starts.get(tensor.name)) is not None:
            own = (codes[start : start + int(np.prod(tensor.dims))] + FIRST_CODE).view(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(own.reshape(tensor.dims), tensor.name))
    onnx.save(proto, scratch / "codes.onnx")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they would be about the codes
        simulate(
            "configs/ideal.yaml",
            scratch / "codes.onnx",
            {"chip.tiles": "auto"},
            mode="functional",
            batch=1,
            save_weights=scratch / "codes",
        )
    files = sorted((scratch / "codes").glob("*.npy"))
    return {file.name: np.load(file).view(np.int32) - FIRST_CODE for file in files}


def _places(model: Any, example: Any, starts: dict[str, int], count: int) -> dict[str, Any]:
    """For each file, the places of its numbers among all of the model's."""
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        proto = import_extra("onnx", "torch").load(from_torch(model, example, scratch / "m.onnx"))
        rising: Any = np.arange(count, dtype=np.int32)
        places = _saved_codes(proto, starts, rising, scratch)
        # Arithmetic on a code can give another code, but not for two opposite orders alike.
        mirrored = _saved_codes(proto, starts, rising[::-1], scratch)
    for name, own in list(places.items()):
        if np.array_equal(own, mirrored[name]) and not 0 <= own.min() <= own.max() < count:
            del places[name]  # a constant that is not the model's
        elif not np.array_equal(own, count - 1 - mirrored[name]):
            raise InputError(
                f"load_weights: {name} is computed from the model's parameters, and that cannot "
                "be undone"
            )
    return places


def _read(file: Path, shape: tuple[int, ...]) -> Any:
    import numpy as np

    try:
        array = np.load(file)
    except (OSError, ValueError, EOFError) as error:
        reason = getattr(error, "strerror", None) or "expected a .npy file"
        raise InputError(f"{file}: {reason}; are these the weights of this model?") from None
    if array.shape != shape:
        raise InputError(f"{file}: expected the shape {shape}, got {array.shape}")
    return array


def load_weights(model: Any, folder: str | os.PathLike[str], example: Any) -> None:
    """Sets the parameters and running statistics of `model` to those that a run on
    `from_torch(model, example)` saved in `folder`. An InputError leaves the model as it was."""
    import numpy as np

    torch = import_extra("torch", "torch")
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: there is no such folder")
    plain = without_aihwkit(model)
    state = {k: v for k, v in plain.state_dict(keep_vars=True).items() if v.is_floating_point()}
    tensors = {id(tensor): tensor for tensor in state.values()}  # tied ones count once
    sizes = [tensor.numel() for tensor in tensors.values()]
    if not 0 < sum(sizes) <= MOST_CODES:
        raise InputError(f"load_weights: expected 1 to {MOST_CODES} numbers, got {sum(sizes)}")
    start_of = dict(zip(tensors, np.cumsum([0, *sizes]).tolist(), strict=False))
    starts = {name: start_of[id(tensor)] for name, tensor in state.items()}
    values = torch.cat([t.detach().float().cpu().flatten() for t in tensors.values()]).numpy()
    is_loaded: Any = np.zeros(len(values), bool)
    for name, places in _places(plain, example, starts, len(values)).items():
        saved = _read(Path(folder, name), places.shape)
        if not np.allclose(np.where(is_loaded[places], values[places], saved), saved, 1e-4, 1e-7):
            raise InputError(
                f"load_weights: {name} is tied to another parameter in the model, but the two "
                "were trained apart; untie them, or freeze them"
            )
        values[places], is_loaded[places] = saved, True
    with torch.no_grad():
        for tensor, part in zip(
            tensors.values(), torch.from_numpy(values).split(sizes), strict=True
        ):
            tensor.copy_(part.view(tensor.shape))
        if plain is not model:
            _copy_to_aihwkit(plain, model)
    if any(Path(folder).glob("*.input_range.npy")):
        warnings.warn(
            f"{folder}: these weights were trained with clipped inputs, and the module does not "
            "take their input ranges",
            stacklevel=2,
        )


def _copy_to_aihwkit(plain: Any, model: Any) -> None:
    analog = analog_layers(model)
    for name, source in plain.named_modules():
        if name in analog:
            bias = None if source.bias is None else source.bias.detach()
            analog[name].set_weights(source.weight.detach().flatten(1), bias)
            continue
        target = model.get_submodule(name)
        for key, value in (*source.named_parameters("", False), *source.named_buffers("", False)):
            getattr(target, key).copy_(value)
