"""Reads the folder that a sweep wrote."""

import csv
from pathlib import Path
from typing import Any

from crosstile.errors import InputError
from crosstile.files import read_text
from crosstile.goal import Constraint
from crosstile.quantities import parse_quantity
from crosstile.reports import Report, read_json, read_report
from crosstile.sweeper import SWEEP_FORMAT
from crosstile.tables import csv_records

MOST_CSV_BYTES = 1 << 31
TEXT_COLUMNS = ["status", "reason", "warnings", "report", "config", "workload"]


def _records(file: Path) -> tuple[list[str], list[list[str]], str]:
    try:
        records, separator = csv_records(read_text(file, MOST_CSV_BYTES))
    except csv.Error as error:
        raise InputError(f"{file}: not CSV: {error}") from error
    for at, record in enumerate(records):  # a title may stand above the header
        header = [cell.strip() for cell in record]
        if "status" in header and "point" in header:
            if len(set(filter(None, header))) < len(list(filter(None, header))):
                raise InputError(f"{file}: the header names a column twice")
            padding = [""] * len(header)
            return header, [(row + padding)[: len(header)] for row in records[at + 1 :]], separator
    raise InputError(f"{file}: expected a sweep's results, with the columns point and status")


class Results:
    """`frame` has numbers where it can, and `labels` the varied values as the user wrote them."""

    def __init__(self, folder: Path) -> None:
        import pandas as pd

        self.folder = folder
        header, records, separator = _records(folder / "results.csv")
        description = self._description()
        texts = pd.DataFrame(records, columns=header, dtype=object)
        listed = description.get(
            "varied", header[header.index("point") + 1 : header.index("status")]
        )
        self.varied: list[str] = [key for key in listed if key in header]
        self.objectives: dict[str, int] = description.get("objectives", {})
        self.constraints = [Constraint(*each) for each in description.get("constraints", [])]
        self.labels = texts[self.varied]
        columns = {}
        for name in filter(None, header):
            numbers = description.get("numbers", {}).get(name, {})
            cells = [numbers.get(cell, cell.strip()) for cell in texts[name]]
            as_numbers = None if name in TEXT_COLUMNS else _numbers(cells, separator != ",")
            columns[name] = list(texts[name]) if as_numbers is None else as_numbers
        self.frame = pd.DataFrame(columns)

    def _description(self) -> dict[str, Any]:
        file = self.folder / "sweep.json"
        description = read_json(file) if file.exists() else {"version": SWEEP_FORMAT}
        if (version := description.get("version")) != SWEEP_FORMAT:
            raise InputError(f"{file}: version: expected {SWEEP_FORMAT}, got {version}")
        return description

    def label(self, index: Any, keys: list[str]) -> str:
        """Such as "adc.bits=6, tile.rows=256", for a row of the frame."""
        return ", ".join(f"{key}={self.labels.at[index, key]}" for key in keys)

    def index_of(self, point: int) -> Any:
        rows = self.frame[self.frame["point"] == point]
        if rows.empty:
            raise InputError(f"{self.folder}: this sweep has no point {point}")
        if rows.iloc[0]["status"] != "ok":
            raise InputError(
                f"{self.folder}: point {point} has no result: {rows.iloc[0]['reason']}"
            )
        return rows.index[0]

    def report(self, index: Any) -> Report:
        return read_report(self.folder / self.frame.at[index, "report"])


def _numbers(cells: list[Any], has_decimal_commas: bool) -> list[float] | None:
    """None unless every cell is a number or empty. Whole numbers stay exact."""
    numbers: list[float] = []
    for cell in cells:
        if not isinstance(cell, str):
            numbers.append(cell)
        elif not cell or cell.isdecimal():
            numbers.append(int(cell) if cell else float("nan"))
        elif quantity := parse_quantity(cell.replace(",", ".") if has_decimal_commas else cell):
            numbers.append(quantity[0])
        else:
            return None
    return numbers
