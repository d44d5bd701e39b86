"""Reads the simulator's JSON reports."""

import json
import os
from pathlib import Path
from typing import Any

from crosstile.errors import InputError
from crosstile.files import read_text
from crosstile.tables import flattened

REPORT_FORMAT = 1
MOST_JSON_BYTES = 1 << 30
PHASES = ["forward", "backward", "update"]

Report = dict[str, Any]

_PHASE = {"latency_s": float, "busy_s": float, "stall_s": float, "energy_j": float, str: float}
_RECORD = dict.fromkeys(PHASES, _PHASE)
_LAYER = {"name": str, "energy_j": float, "energy_by_component_j": {str: float}, **_RECORD}
REPORT_SHAPE = {
    **dict.fromkeys(["workload", "mode", "task"], str),
    **dict.fromkeys(["batch", "steps", "seed"], float),
    "config": {},
    "total": _RECORD,
    "layers": [_LAYER],
}


def check_shape(value: Any, shape: Any, file: Path, key: str = "") -> None:
    """A shape is `str`, `float`, a list of one shape, a tuple of shapes, or a map of the keys that
    must be there, in which `str` stands for all other keys."""
    parts: list[tuple[Any, Any, Any]] = []
    if isinstance(shape, dict):
        expected, fits = "a map", isinstance(value, dict)
        if fits:
            parts = [(name, value.get(name), shape[name]) for name in shape if name is not str]
            parts += [(name, value[name], shape[str]) for name in value if str in shape]
    elif isinstance(shape, list | tuple):
        shapes = shape * len(value) if type(shape) is type(value) else shape
        expected, fits = "a list", isinstance(value, list) and len(value) == len(shapes)
        if fits:
            parts = list(zip(range(len(value)), value, shapes, strict=True))
    elif shape is str:
        expected, fits = "text", isinstance(value, str)
    else:
        expected, fits = "a number", type(value) in (int, float) and abs(value) < 1e300
    if not fits:
        raise InputError(f"{file}: {key}: expected {expected}, got {json.dumps(value)[:40]}")
    for name, part, own_shape in parts:
        check_shape(part, own_shape, file, f"{key}.{name}".lstrip("."))


def read_json(file: Path) -> dict[str, Any]:
    text = read_text(file, MOST_JSON_BYTES)
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(f"{file}: nested too deeply") from error
    except ValueError as error:
        raise InputError(f"{file}: a number has too many digits") from error
    if not isinstance(value, dict):
        raise InputError(f"{file}: expected a JSON object")
    return value


def read_report(path: Path) -> Report:
    """From a JSON report, a folder that `simulate --out` wrote, or a point of a sweep's cache."""
    file = path / "report.json" if os.path.isdir(path) else path
    stored = read_json(file)
    report = stored.get("report", stored)
    if not isinstance(report, dict) or not {"schema", "layers", "total"} <= set(report):
        raise InputError(f"{file}: expected a report of the simulator")
    if report["schema"] != REPORT_FORMAT:
        raise InputError(f"{file}: schema: expected {REPORT_FORMAT}, got {report['schema']}")
    check_shape(report, REPORT_SHAPE, file)
    return report


def layer_frame(report: Report) -> Any:
    import pandas as pd

    return pd.DataFrame([flattened(layer) for layer in report["layers"]])
