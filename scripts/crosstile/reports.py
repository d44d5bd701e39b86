"""Reads the simulator's JSON reports."""

import json
from pathlib import Path
from typing import Any

from crosstile.errors import InputError
from crosstile.files import read_text
from crosstile.tables import flattened

REPORT_FORMAT = 1
MOST_JSON_BYTES = 1 << 30
PHASES = ["forward", "backward", "update"]

Report = dict[str, Any]


def read_json(file: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(file, MOST_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(f"{file}: nested too deeply") from error
    if not isinstance(value, dict):
        raise InputError(f"{file}: expected a JSON object")
    return value


def read_report(path: Path) -> Report:
    """From a JSON report, a folder that `simulate --out` wrote, or a point of a sweep's cache."""
    file = path / "report.json" if path.is_dir() else path
    stored = read_json(file)
    report = stored.get("report", stored)
    if not isinstance(report, dict) or not {"schema", "layers", "total"} <= set(report):
        raise InputError(f"{file}: expected a report of the simulator")
    if report["schema"] != REPORT_FORMAT:
        raise InputError(f"{file}: schema: expected {REPORT_FORMAT}, got {report['schema']}")
    return report


def layer_frame(report: Report) -> Any:
    import pandas as pd

    return pd.DataFrame([flattened(layer) for layer in report["layers"]])
