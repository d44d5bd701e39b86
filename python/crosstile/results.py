"""Reads the folder that a sweep wrote."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crosstile.errors import InputError
from crosstile.files import read_text
from crosstile.goal import COMPARISONS, Constraint
from crosstile.quantities import parse_quantity
from crosstile.reports import Report, check_shape, read_json, read_report
from crosstile.sweeper import SWEEP_FORMAT
from crosstile.tables import csv_records

MOST_CSV_BYTES = 1 << 31
TEXT_COLUMNS = ["status", "reason", "warnings", "report", "config", "workload"]
DESCRIPTION_SHAPES = {
    "varied": [str],
    "numbers": {str: {str: float}},
    "objectives": {str: float},
    "constraints": [(str, str, float)],
}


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
        self.varied: list[str] = [key for key in dict.fromkeys(listed) if key and key in header]
        self.objectives: dict[str, int] = description.get("objectives", {})
        self.constraints = [Constraint(*each) for each in description.get("constraints", [])]
        self.labels = texts[self.varied]
        self._has_commas = separator != ","
        columns = {}
        for name in filter(None, header):
            numbers = description.get("numbers", {}).get(name, {})
            cells = [numbers.get(cell, cell.strip()) for cell in texts[name]]
            as_numbers = None if name in TEXT_COLUMNS else _numbers(cells, self._has_commas)
            columns[name] = list(texts[name]) if as_numbers is None else as_numbers
        self.frame = pd.DataFrame(columns)
        self.check_numbers(["point"])

    def _description(self) -> dict[str, Any]:
        file = self.folder / "sweep.json"
        description = read_json(file) if file.exists() else {"version": SWEEP_FORMAT}
        if (version := description.get("version")) != SWEEP_FORMAT:
            raise InputError(f"{file}: version: expected {SWEEP_FORMAT}, got {version}")
        for key in DESCRIPTION_SHAPES.keys() & description.keys():
            check_shape(description[key], DESCRIPTION_SHAPES[key], file, key)
        if any(each[1] not in COMPARISONS for each in description.get("constraints", [])):
            raise InputError(f"{file}: constraints: expected one of {' '.join(COMPARISONS)}")
        return description

    def check_numbers(self, names: Iterable[str]) -> None:
        """Refuses a column in which, say, a spreadsheet has left "#VALUE!"."""
        for name in names:
            if name not in self.frame or name in TEXT_COLUMNS:
                raise InputError(f'{self.folder / "results.csv"}: it has no numbers in "{name}"')
            if len(self.frame) and self.frame[name].dtype.kind not in "if":
                cell = next(c for c in self.frame[name] if _numbers([c], self._has_commas) is None)
                raise InputError(
                    f'{self.folder / "results.csv"}: {name}: expected a number, got "{cell[:40]}"'
                )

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
        if "report" not in self.frame:
            raise InputError(f"{self.folder / 'results.csv'}: the column report is missing")
        return read_report(self.folder / self.frame.at[index, "report"])


def _numbers(cells: list[Any], has_decimal_commas: bool) -> list[float] | None:
    """None unless every cell is a number or empty. Whole numbers stay exact."""
    numbers: list[float] = []
    for cell in cells:
        if not isinstance(cell, str):
            numbers.append(cell if abs(cell) < 2**63 else float(cell))
        elif not cell or (cell.isdecimal() and len(cell) < 19):
            numbers.append(int(cell) if cell else float("nan"))
        elif quantity := parse_quantity(cell.replace(",", ".") if has_decimal_commas else cell):
            numbers.append(quantity[0])
        else:
            return None
    return numbers
