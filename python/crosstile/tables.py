"""Rows of named values, as CSV and as aligned text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from sys import intern
from typing import Any

from crosstile.errors import printable
from crosstile.files import replacing
from crosstile.quantities import NUMBER

Row = dict[str, Any]
FORMULA_START = tuple("=+-@\t\r")


def flattened(record: Mapping[str, Any], prefix: str = "", into: Row | None = None) -> Row:
    """Nested fields under dotted names, such as "forward.matvecs". Of advice, only the keys."""
    flat = {} if into is None else into
    for name, value in record.items():
        if isinstance(value, dict):
            flattened(value, f"{prefix}{name}.", flat)
        elif name.endswith("limits") and isinstance(value, list):
            flat[intern(prefix + name)] = " | ".join(
                str(each.get("key")) for each in value if isinstance(each, dict)
            )
        else:
            flat[intern(prefix + name)] = value
    return flat


def csv_cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value)
    if value.lstrip(" ").startswith(FORMULA_START) and not re.fullmatch(NUMBER, value):
        value = "'" + value  # a spreadsheet would run it
    # Where the separator is a semicolon or a tab, a formula could start after one.
    return '"' + value.replace('"', '""') + '"' if re.search('[,;"\t\r\n]', value) else value


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].lstrip(" ").startswith(FORMULA_START) else cell


def cell_text(cell: str) -> str:
    """The text that was written as this cell. One with stray quotes is taken as it stands."""
    if quoted := re.fullmatch('"((?:[^"]|"")*+)"', cell):
        cell = quoted[1].replace('""', '"')
    return _without_apostrophe(cell)


def write_csv(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with (
        replacing(file) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as stream,
    ):
        stream.write(",".join(map(csv_cell, columns)) + "\n")
        for row in rows:
            stream.write(",".join(map(csv_cell, map(row.get, columns))) + "\n")


def csv_records(text: str) -> tuple[list[list[str]], str]:
    """What `write_csv` wrote, even after a spreadsheet has saved it, and the separator."""
    separator = max(",;\t", key=text[:10_000].count)
    rows = csv.reader(text.splitlines(keepends=True), delimiter=separator)
    records = [list(map(_without_apostrophe, row)) for row in rows]
    return [record for record in records if any(record)], separator


def text_table(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], numbers: str) -> str:
    """`numbers` is the format of floats, which stand to the right."""

    def cell(value: Any) -> str:
        if value is None:
            return "-"
        return format(value, numbers) if isinstance(value, float) else printable(str(value))

    cells = [list(columns), *([cell(row.get(column)) for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [
        "<" if any(isinstance(row.get(column), str) for row in rows) else ">" for column in columns
    ]
    return "\n".join(
        "  ".join(map(format, line, map("{}{}".format, sides, widths))).rstrip() for line in cells
    )
