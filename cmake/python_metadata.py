"""Gives the wheel the metadata of python/pyproject.toml, so that it is stated once."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1] / "python" / "pyproject.toml"


def dynamic_metadata(field: str, settings: Mapping[str, Any] | None = None) -> Any:
    return tomllib.loads(SOURCE.read_text())["project"].get(field, {})
