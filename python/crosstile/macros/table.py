"""Reads a CSV with a row for each macro."""

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

from crosstile.errors import InputError, suggestion, warn
from crosstile.files import read_text
from crosstile.quantities import NUMBER
from crosstile.tables import cell_text

MOST_BYTES = 8 << 20
MOST_ROWS = 10_000
KINDS = ("SRAM", "eDRAM", "eNVM", "DIMC")
COMPUTE_MODELS = ("QR", "QS", "IS", "TD", "DIMC")
TEXT_COLUMNS = ("paper", "kind", "compute_model", "cell")
RANGES = {
    "node_nm": (1, 10_000),
    "supply_v": (0.1, 100),
    "core_kb": (0.001, 2**20),
    "dot_length": (1, 65_536),
    "input_bits": (1, 24),
    "weight_bits": (1, 24),
    "adc_bits": (0, 64),
    "adcs": (1, 65_536),
    "cycle_ns": (0.001, 1e9),
    "rows": (1, 65_536),
}
COUNTS = ("dot_length", "adcs", "rows")
NEEDED = (*TEXT_COLUMNS, *(name for name in RANGES if name != "rows"))


@dataclass(frozen=True)
class Record:
    """One row's cells, by the names of their columns."""

    origin: str
    cells: dict[str, str]
    has_decimal_commas: bool = False

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def optional(self, column: str, ends: tuple[float, float] | None = None) -> float | None:
        return self.number(column, ends) if self.text(column) else None

    def number(self, column: str, ends: tuple[float, float] | None = None) -> float:
        lowest, highest = ends or RANGES[column]
        given = self.text(column)
        text = given.replace(",", ".") if self.has_decimal_commas else given
        start = f"{self.origin}: {column}: expected a number from {lowest} to {highest}"
        if column in COUNTS and re.fullmatch(r"\d{1,3}[.,](?!000)\d{3}|\d{1,3},000", given):
            raise InputError(f'{start} without a thousands separator, got "{given}"')
        if not re.fullmatch(NUMBER, text) or not lowest <= float(text) <= highest:
            raise InputError(f'{start}, got "{given}"' if given else f"{start}, got nothing")
        return float(text)


@dataclass(frozen=True)
class Macro:
    """One invocation of one bank at one operating point. Bits are rounded up to whole ones."""

    origin: str
    paper: str
    kind: str
    compute_models: frozenset[str]
    cell: str
    node_nm: float
    supply_v: float | None
    stored_bits: float
    rows: int | None
    dot_length: int
    input_bits: int
    weight_bits: int
    adc_bits: int
    adcs: int
    cycle_ns: float


def _header(cells: list[str], origin: str) -> list[str]:
    names = [cell.lower() for cell in cells]
    for name in (*NEEDED, "rows"):
        if names.count(name) > 1:
            raise InputError(f'{origin}: the column "{name}" appears twice')
        if name in NEEDED and name not in names:
            near = suggestion(name, set(names) - {*NEEDED, "rows"})
            hint = near.replace("did you mean", "is it misspelt as")
            raise InputError(f'{origin}: the header lacks the column "{name}"{hint}')
    return names


def read_records(file: Path) -> list[Record]:
    text = read_text(file, MOST_BYTES)
    first = re.search(r"^(?!#).*\w.*", text, re.MULTILINE)
    separator = max(",;\t", key=(first[0] if first else "").count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    names: list[str] = []
    records: list[Record] = []
    line = 1
    try:
        for row in reader:
            origin, line = f"{file}:{line}", reader.line_num + 1
            cells = [cell_text(cell).strip() for cell in row]
            if not any(cells) or cells[0].startswith("#"):
                continue
            if not names:
                names = _header(cells, origin)
                continue
            if any(cells[len(names) :]):
                raise InputError(f"{origin}: {len(cells)} cells, but the header has {len(names)}")
            if len(records) == MOST_ROWS:
                raise InputError(f"{origin}: more than the limit of {MOST_ROWS} macros")
            records.append(Record(origin, dict(zip(names, cells, strict=False)), separator != ","))
    except csv.Error as error:
        raise InputError(f"{file}:{line}: cannot read this row: {error}") from error
    if not records:
        raise InputError(f"{file}: expected a header, and then a row for each macro")
    return records


def _kind_and_models(record: Record) -> tuple[str, frozenset[str]]:
    kinds = {kind.lower(): kind for kind in KINDS}
    given = record.text("kind")
    if given.lower() not in kinds:
        got = f'"{given}"' if given else "nothing"
        raise InputError(f"{record.origin}: kind: expected one of {', '.join(KINDS)}, got {got}")
    models = frozenset(re.findall(r"\w+", record.text("compute_model").upper()))
    if not models <= set(COMPUTE_MODELS):
        warn(
            f'{record.origin}: compute_model: "{record.text("compute_model")}" names more than '
            f"{', '.join(COMPUTE_MODELS)}; the rest is taken as QS"
        )
    return "DIMC" if "DIMC" in models else kinds[given.lower()], models


def _core_supply(record: Record) -> float | None:
    supply = record.optional("supply_v")
    if supply is not None and supply > 2 and record.number("node_nm") <= 180:
        warn(f"{record.origin}: supply_v: {supply:g} V is no core supply; the node's own is used")
        return None
    return supply


def _outputs(record: Record, kind: str) -> int:
    if kind != "DIMC" or record.text("adcs"):
        return math.ceil(record.number("adcs"))
    bits_of_a_sum = record.number("dot_length") * record.number("weight_bits")
    outputs = math.ceil(record.number("core_kb") * 1024 / bits_of_a_sum)
    warn(f"{record.origin}: adcs is blank; {outputs} adder trees, which use every bit, are assumed")
    return outputs


def macro_of(record: Record) -> Macro:
    def whole(column: str) -> int:
        return math.ceil(record.number(column))

    if not record.text("paper"):
        raise InputError(f"{record.origin}: paper: expected a name, got nothing")
    kind, models = _kind_and_models(record)
    return Macro(
        origin=record.origin,
        paper=record.text("paper"),
        kind=kind,
        compute_models=models,
        cell=record.text("cell"),
        node_nm=record.number("node_nm"),
        supply_v=_core_supply(record),
        stored_bits=record.number("core_kb") * 1024,
        rows=whole("rows") if record.text("rows") else None,
        dot_length=whole("dot_length"),
        input_bits=whole("input_bits"),
        weight_bits=whole("weight_bits"),
        adc_bits=0 if kind == "DIMC" else whole("adc_bits"),
        adcs=_outputs(record, kind),
        cycle_ns=record.number("cycle_ns"),
    )
