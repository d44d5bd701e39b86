"""Turns PyTorch's data loaders into a data set's files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from crosstile.errors import InputError, import_extra

LABEL_KEYS = ("labels", "label", "targets", "target")

InputNames = Callable[[], Sequence[str]]  # asked only if needed, since it may load a large file


def as_array(value: Any) -> Any:
    """Also of a tensor that is on a GPU, needs a gradient or has a type that NumPy lacks."""
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    return np.asarray(value)


def leaves(nested: Any) -> Iterator[Any]:
    """All that lies within nested tuples, lists and mappings, in order."""
    if isinstance(nested, Mapping | tuple | list):
        for part in nested.values() if isinstance(nested, Mapping) else nested:
            yield from leaves(part)
    else:
        yield nested


def _input_names(workload: str | os.PathLike[str]) -> list[str]:
    if Path(workload).suffix.lower() != ".onnx" or not Path(workload).is_file():
        return []
    graph = import_extra("onnx", "torch").load(workload, load_external_data=False).graph
    stored = {tensor.name for tensor in graph.initializer}
    return [each.name for each in graph.input if each.name not in stored]


def in_input_order(keys: Sequence[str], input_names: InputNames) -> list[str]:
    """Keys go by name, unless none of them names an input."""
    names = input_names() if len(keys) > 1 else []
    if not set(keys) & set(names):
        return list(keys)
    if set(keys) != set(names):
        raise InputError(f"dataset: expected the keys {', '.join(names)}, got {', '.join(keys)}")
    return list(names)


def split_batch(batch: Any, input_names: InputNames) -> tuple[list[Any], Any]:
    """The inputs and the targets. Those come last, or in a mapping under a key such as `labels`."""
    if isinstance(batch, Mapping):
        key = next((key for key in LABEL_KEYS if key in batch), None)
        names = in_input_order([name for name in batch if name != key], input_names)
        parts = [*leaves([batch[name] for name in names]), batch.get(key)]
    else:
        parts = list(leaves(batch))
    if len(parts) < 2 or not all(getattr(part, "ndim", 0) for part in parts):
        raise InputError(
            "dataset: expected batches of tensors with the targets last, such as (x, y), or "
            f"mappings with the key labels; got {', '.join(type(p).__name__ for p in parts[:8])}"
        )
    return [as_array(part) for part in parts[:-1]], as_array(parts[-1])


def _write_part(
    loader: Iterable[Any], folder: Path, names: list[str], input_names: InputNames
) -> None:
    import numpy as np

    pairs = (split_batch(batch, input_names) for batch in loader)
    batches = [[*inputs, targets] for inputs, targets in pairs]
    if not batches:
        raise InputError(f"dataset: the {names[0]} loader gives no batch")
    if len(forms := {tuple(part.shape[1:] for part in batch) for batch in batches}) > 1:
        first, second = sorted(forms)[:2]
        raise InputError(f"dataset: samples differ in shape, {first} and {second}; pad them alike")
    files = ["x", *(f"x.{index}" for index in range(1, len(batches[0]) - 1)), "y"]
    for file, parts in zip(files, zip(*batches, strict=True), strict=True):
        array = np.concatenate(parts)
        for name in names:
            # The simulator would take bytes for pixels, and divide them by 255.
            is_bytes = array.dtype.itemsize == 1
            np.save(folder / f"{name}_{file}.npy", array.astype(np.int16) if is_bytes else array)


def with_loaders_written(
    options: Mapping[str, Any], folder: Path, workload: str | os.PathLike[str]
) -> dict[str, Any]:
    """`options` with a folder in place of the loaders in `dataset`: one loader, a pair for
    training and testing, or a mapping with the keys `train` and `test`."""
    data = options.get("dataset")
    if data is None or isinstance(data, str | os.PathLike):
        return dict(options)
    if isinstance(data, tuple | list) and len(data) == 2 and hasattr(data[0], "batch_size"):
        data = {"train": data[0], "test": data[1]}
    if isinstance(data, Mapping) and data and set(data) <= {"train", "test"}:
        parts = [(data[name], [name]) for name in ("train", "test") if name in data]
    elif isinstance(data, Iterable) and not isinstance(data, Mapping):
        parts = [(data, ["train", "test"])]
    else:
        raise InputError(
            "dataset: expected a folder, a DataLoader, or two of them for train and test, "
            f"got {type(data).__name__}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("t*_[xy]*.npy"):
        stale.unlink()
    input_names = cache(lambda: _input_names(workload))
    for loader, names in parts:
        _write_part(loader, folder, names, input_names)
    defaults = {"mode": "functional", "batch": getattr(parts[0][0], "batch_size", None)}
    return {k: v for k, v in defaults.items() if v} | dict(options) | {"dataset": str(folder)}
