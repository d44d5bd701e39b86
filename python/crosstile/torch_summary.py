"""The cost of a PyTorch model, layer by layer, under the names of its modules."""

import dataclasses
import math
import re
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crosstile.aihwkit_config import Config, from_aihwkit
from crosstile.api import File, Result, simulate
from crosstile.errors import InputError, import_extra, suggestion
from crosstile.options import dotted
from crosstile.quantities import unit_of
from crosstile.reports import PHASES
from crosstile.tables import Row, flattened, text_table
from crosstile.torch_data import in_input_order, split_batch
from crosstile.torch_export import analog_layers, example_inputs, from_torch, without_aihwkit

COLUMNS = ["name", "op", "tiles", "optimizer_tiles", "matvecs", "ops", "latency_s", "energy_j"]
OPERATIONS = ["digital_ops", "digital_macs", "noise_management_ops", "bound_management_ops"]
OPERATIONS += ["optimizer_ops"]
REARRANGING = ("Identity", "Transpose", "Slice", "Split", "Concat", "Unsqueeze")
OF_TRAINING = ("optimizer.", "backward.", "update.")
OF_HARDWARE_AWARE_TRAINING = ["modifier.", "clip.", "remap.", "pre_post."]
OF_HARDWARE_AWARE_TRAINING += ["mapping.learn_out_scaling", "mapping.out_scaling_columnwise"]

Keys = dict[str, Any]


@dataclasses.dataclass(frozen=True, repr=False)
class Summary(Result):
    """A result whose layers are named after the modules. Its text is the table."""

    table: str

    def __str__(self) -> str:
        return self.table


def _is_rpu_config(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and hasattr(value, "mapping")


def _module_of(node: str, modules: Sequence[str]) -> str:
    """The exporter names a node after the modules that were called, as in /layer1/layer1.0/conv1/
    Conv. It leaves out containers such as ModuleList, and numbers further calls."""
    path = ""
    for atom in node.split("/")[1:-1]:
        below = [name for name in modules if name.startswith(f"{path}." if path else "")]
        found = [
            name
            for spelling in (atom, re.sub(r"_\d+$", "", atom))
            for name in sorted(below, key=lambda name: name.count("."))
            if name == spelling or name.endswith(f".{spelling}")
        ]
        path = found[0] if found else path
    return path


def _products(proto: Any) -> dict[str, list[str]]:
    """The nodes that multiply by a stored matrix, by the name of that matrix's module."""
    stored = {tensor.name: tensor.name for tensor in proto.graph.initializer if tensor.dims[1:]}
    products: dict[str, list[str]] = {}
    for node in proto.graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul", "LSTM", "GRU", "RNN"):
            if weights := [stored[name] for name in node.input[:2] if name in stored]:
                products.setdefault(weights[0].rpartition(".")[0], []).append(node.name)
        elif node.op_type in REARRANGING and node.input[0] in stored:
            stored |= dict.fromkeys(node.output, stored[node.input[0]])
    return products


def _chosen_layers(model: Any, modules: Iterable[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """By module: "digital", a config of its own, or nothing for the chip's."""
    analog = analog_layers(model)
    chosen: dict[str, Any] = {}
    for name in modules:
        if name in analog:
            chosen[name] = next(analog[name].analog_tiles()).rpu_config
        else:
            chosen[name] = "digital" if analog else None
    for prefix, own in given.items():
        names = [name for name in chosen if f"{name}.".startswith(f"{prefix}.")]
        if not names:
            raise InputError(
                f'layers: no module with a weight matrix is named "{prefix}"'
                + suggestion(prefix, chosen)
            )
        if own != "digital" and not isinstance(own, Mapping) and not _is_rpu_config(own):
            raise InputError(
                f'layers: {prefix}: expected "digital", config keys or an RPU config, got {own!r}'
            )
        chosen |= dict.fromkeys(names, own)
    return chosen


def _tile_types(chosen: Mapping[str, Any], infers: bool) -> list[tuple[Keys, list[str]]]:
    """Each distinct set of keys, with the modules that have it."""
    idle = ("extends", *OF_HARDWARE_AWARE_TRAINING, *(OF_TRAINING if infers else ()))
    converted: dict[str, Keys] = {}
    types: dict[str, tuple[Keys, list[str]]] = {}
    for name, own in chosen.items():
        if own == "digital":
            continue
        if (text := repr(own)) not in converted:
            keys = from_aihwkit(own) if _is_rpu_config(own) else dict(dotted(own or {}))
            if keys.get("optimizer.kind") == "hardware_aware":
                keys["optimizer.kind"] = "none"  # its steps cost this chip nothing
            if _is_rpu_config(own):
                keys = {key: value for key, value in keys.items() if not key.startswith(idle)}
            converted[text] = keys
        types.setdefault(repr(converted[text]), (converted[text], []))[1].append(name)
    return list(types.values())


def _layer_keys(
    model: Any, products: Mapping[str, list[str]], given: Mapping[str, Any], infers: bool
) -> Keys:
    """What all analog layers share is the chip's, and the rest makes a type of tile for each."""
    chosen = _chosen_layers(model, products, given)
    types = _tile_types(chosen, infers)
    keys = {
        k: v for own, _ in types for k, v in own.items() if all(t.get(k) == v for t, _ in types)
    }
    fields: dict[str, Keys] = {name: {} for name in chosen}
    shared = frozenset(keys)
    for number, (own, names) in enumerate(types, 1):
        for key in (key for key in own if key not in shared):
            if key.startswith("optimizer."):
                raise InputError(
                    f"summary: {key} of {names[0]} differs from another layer's, but a chip has "
                    'one optimizer; give the layers the same, or use task="inference"'
                )
            keys[f"tile_types.type{number}.{key}"] = own[key]
            for name in names:
                fields[name]["tile"] = f"type{number}"
    for name, own in chosen.items():
        if own == "digital":
            fields[name]["placement"] = "digital"
    for name, layer in analog_layers(model).items():
        ranges: list[Any] = [getattr(tile, "input_range", None) for tile in layer.analog_tiles()]
        if name in fields and chosen[name] != "digital" and ranges[0] is not None:
            fields[name]["input_range"] = max(abs(each.item()) for each in ranges)
    return keys | {
        f"mapping.layers.{node}.{field}": value
        for name, own in fields.items()
        for node in products[name]
        for field, value in own.items()
    }


def _warn_of_replaced(given: Mapping[str, Any], of_layers: Keys) -> None:
    lost = [key for key, value in given.items() if of_layers.get(key, value) != value]
    if "device.statistics" in given and "device.kind" in of_layers:
        lost.append("device.statistics")
    if lost:
        text = f"config: the layers' own configs replace {', '.join(lost)}; give those in `set`"
        warnings.warn(text, stacklevel=3)


def _data_options(data: Any, inputs: list[str]) -> Keys:
    """`data` is one batch with or without its targets, or a loader, whose first batch is taken."""
    if hasattr(data, "batch_size") and not isinstance(data, Mapping):
        data = next(iter(data))
    parts = list(data) if isinstance(data, tuple | list) else [data]
    if isinstance(data, Mapping):
        has_targets = len(data) != len(inputs)
        keys = list(data) if has_targets else in_input_order(list(data), inputs.copy)
        parts = [data[key] for key in keys]
    if len(parts) == len(inputs) and all(getattr(part, "ndim", 0) for part in parts):
        return {"mode": "functional", "input": parts, "batch": len(parts[0])}
    parts, targets = split_batch(data, inputs.copy)
    return {"mode": "functional", "input": parts, "target": targets, "batch": len(targets)}


def _with_sums(record: Mapping[str, Any]) -> Row:
    """Its fields, and each count and time summed over the phases."""
    row = flattened(record)
    for phase in PHASES:
        row[f"{phase}.ops"] = sum(record[phase][name] for name in OPERATIONS)
    for name in [*record[PHASES[0]], "ops"]:
        if isinstance(row.get(f"{PHASES[0]}.{name}"), int | float):
            row.setdefault(name, sum(row[f"{phase}.{name}"] for phase in PHASES))
    return row


def _cell(column: str, value: Any) -> Any:
    unit = unit_of(column)
    if unit not in ("s", "J") or not isinstance(value, int | float):
        return value
    power = min(max(math.floor(math.log10(value) / 3), -5), 0) if value > 0 else 0
    return _Quantity(f"{value / 1000**power:.4g} {['', 'm', 'u', 'n', 'p', 'f'][-power]}{unit}")


@dataclasses.dataclass(frozen=True)
class _Quantity:
    """Text that stands to the right, as a number does."""

    text: str

    def __str__(self) -> str:
        return self.text


def _tabulate(result: Result, rows: list[Row], columns: Sequence[str] | str | None) -> Summary:
    import pandas as pd

    report = result.report
    if columns is None:
        columns = list(COLUMNS)
        if report["mode"] == "functional":
            columns[5:5] = ["retry_matvecs", *(["pulses"] if report["task"] == "training" else [])]
    elif isinstance(columns, str):
        columns = [name.strip() for name in columns.split(",")]
    frame = pd.DataFrame(rows)
    for name in columns:
        if name not in frame:
            raise InputError(f'columns: unknown column "{name}"' + suggestion(name, frame.columns))
    shown = list(dict.fromkeys(["name", *columns]))
    lines = [row for row in rows if not row["folded_into"] and (row["energy_j"] or row["tiles"])]
    lines.append(_with_sums(report["total"]) | {"name": "total", "op": ""})
    cells = [{name: _cell(name, line.get(name)) for name in shown} for line in lines]
    source = "counted on the given data" if report["mode"] == "functional" else "assumed"
    heading = f"{report['task']}, batch of {report['batch']}; retries and pulses are {source}"
    return Summary(result.total, frame, report, f"{heading}\n{text_table(shown, cells, '.4g')}")


def summary(
    model: Any,
    example: Any,
    config: Any = None,
    set: Mapping[str, Any] | None = None,
    *,
    layers: Mapping[str, Any] | None = None,
    data: Any = None,
    columns: Sequence[str] | str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Summary:
    """Prints what one step of `model` costs for a batch such as `example`, and returns the result.

    aihwkit's layers bring their own configs, and the others of such a model are digital. `layers`
    gives a module, and those below it, "digital", config keys or an RPU config. With a real batch
    as `data`, retries and pulses are counted on the model's present weights. `config`, `set` and
    `options` are those of `simulate`.
    """
    inputs = example_inputs(model, example, "summary")
    if config is None:
        config = "configs/base.yaml" if analog_layers(model) else "configs/pcm_inference.yaml"
    elif _is_rpu_config(config):
        config = from_aihwkit(config)
    given = {"batch": len(next(iter(inputs.values())))}
    options = given | ({} if data is None else _data_options(data, list(inputs))) | options
    infers = options.get("task") == "inference" or ("input" in options and "target" not in options)
    with tempfile.TemporaryDirectory() as scratch:
        workload: File = from_torch(model, example, Path(scratch, f"{type(model).__name__}.onnx"))
        products = _products(import_extra("onnx", "torch").load(workload, load_external_data=False))
        keys = _layer_keys(model, products, layers or {}, infers)
        chip = Config()  # whose idle keys are no news
        chip |= dict(dotted(config)) if isinstance(config, Mapping) else {"extends": str(config)}
        _warn_of_replaced(chip, keys)
        chip |= keys
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"mapping\.layers\..*\.input_range: no effect")
            result = simulate(chip, workload, set, **options)
    modules = [name for name, _ in without_aihwkit(model).named_modules() if name]
    owners = {node: name for name, nodes in products.items() for node in nodes}
    rows = []
    for layer in result.report["layers"]:
        node = layer["name"]
        name = owners.get(node) or _module_of(node, modules) or node.rpartition("/")[2]
        rows.append(_with_sums(layer) | {"name": name, "node": node})
    found = _tabulate(result, rows, columns)
    if not quiet:
        print(found)
    return found
