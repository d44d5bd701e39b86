"""`crosstile reorders`."""

from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crosstile.cli import whole_number
from crosstile.errors import InputError, warn
from crosstile.files import make_folder
from crosstile.reorder_log import NO_OP, Log, Reorder, Tally, plain_format, read_log
from crosstile.tables import Row, text_table, write_csv

COLUMNS = [*Reorder._fields, "src", "dst"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    words: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("-f", "--file", required=True, metavar="LOG", help="of oneDNN or simulate; - for stdin")
    choices = ", ".join(COLUMNS)
    add("-g", "--group", metavar="COLUMN", help=f"total by these of {choices}", **words)
    add("-t", "--top", type=whole_number(1), metavar="K", help="print each group's top K shapes")
    add("-e", "--exclude", metavar="PREFIX", help="leave out formats such as src_f32", **words)
    add("-l", "--lines", type=whole_number(0), metavar="N", help="print N rows of each table")
    add("-p", "--prefix", metavar="PREFIX", help="of the op names; default: any A::b", **words)
    add("-o", "--out", type=Path, metavar="DIR", help="write the complete tables there as CSV")
    add("--counts", action="store_true", help="add a column with the number of reorders")


def _sums(
    reorders: Mapping[Reorder, Tally], columns: Sequence[str]
) -> dict[tuple[str, ...], Tally]:
    sums: dict[tuple[str, ...], Tally] = defaultdict(Tally)
    for reorder, tally in reorders.items():
        source, _, destination = reorder.format.partition(" ")
        fields = reorder._asdict() | {"src": source, "dst": destination}
        total = sums[tuple(fields[column] for column in columns)]
        total.count += tally.count
        total.milliseconds += tally.milliseconds
    return sums


def _rows(reorders: Mapping[Reorder, Tally], columns: Sequence[str], time: str) -> list[Row]:
    rows: list[Row] = [
        dict(zip(columns, values, strict=True))
        | {time: float(f"{tally.milliseconds:.12g}"), "count": tally.count}
        for values, tally in _sums(reorders, columns).items()
    ]
    return sorted(rows, key=lambda row: -row[time])


def _group_of(row: Row, group: Sequence[str]) -> tuple[str, ...]:
    return tuple(row[column] for column in group)


def _top(rows: Iterable[Row], group: Sequence[str], most: int | None) -> list[Row]:
    seen: Counter[tuple[str, ...]] = Counter()
    kept = []
    for row in rows:
        seen[_group_of(row, group)] += 1
        if most is None or seen[_group_of(row, group)] <= most:
            kept.append(row)
    return kept


def _parts(reorder: Reorder) -> list[str]:
    return [reorder.format, *reorder.format.split()]


def _listed(words: Iterable[str]) -> list[str]:
    """Options take their words with spaces or with commas between them."""
    return [part for word in words for part in word.split(",") if part]


def _selected(log: Log, arguments: Namespace) -> dict[Reorder, Tally]:
    excluded = tuple(map(plain_format, arguments.exclude))
    names = tuple(arguments.prefix) if log.is_simulators and arguments.prefix else ("",)
    if left_out := sum(t.count for r, t in log.reorders.items() if not r.name.startswith(names)):
        warn(f"-p leaves out {left_out} reorders of layers with other names")
    formats = {part for reorder in log.reorders for part in _parts(reorder)}
    for prefix in excluded:
        if not any(part.startswith(prefix) for part in formats):
            warn(f'-e: no format starts with "{prefix}"; -g format lists them')
    return {
        reorder: tally
        for reorder, tally in log.reorders.items()
        if reorder.name.startswith(names)
        and not any(part.startswith(excluded) for part in _parts(reorder))
    }


def _report_doubts(log: Log, file: str) -> None:
    kinds = [f"{log.garbled} garbled (the first is line {log.first_garbled})"] * (log.garbled > 0)
    kinds += [f"{log.foreign} of other output"] * (log.foreign > 0)
    if kinds:
        warn(f"{file}: lines skipped: {log.garbled + log.foreign}; {' and '.join(kinds)}")
    if not log.has_executions:
        warn(f"{file}: it shows no executed primitive at all; was ONEDNN_VERBOSE=1 set?")
    if log.unlisted_op:
        warn(
            f'-p does not name lines such as "{log.unlisted_op}", so the reorders after them are '
            "charged to the op above"
        )
    if orphans := sum(tally.count for each, tally in log.reorders.items() if each.name == NO_OP):
        warn(f"{orphans} reorders have no op line above them; -p says how such lines start")


def run(arguments: Namespace) -> None:
    group = list(dict.fromkeys(map(str.lower, _listed(arguments.group) or ["name"])))
    arguments.prefix, arguments.exclude = _listed(arguments.prefix), _listed(arguments.exclude)
    if unknown := [name for name in group if name not in COLUMNS]:
        raise InputError(f'-g: expected some of {", ".join(COLUMNS)}, got "{unknown[0]}"')
    log = read_log(arguments.file, arguments.prefix)
    _report_doubts(log, arguments.file)
    reorders = _selected(log, arguments)

    detail = list(dict.fromkeys(["name", *group, "shape"]))
    ops, shapes = _rows(reorders, group, "total_time"), _rows(reorders, detail, "time")
    ranks = {_group_of(row, group): rank for rank, row in enumerate(ops)}
    shapes.sort(key=lambda row: ranks[_group_of(row, group)])
    for row in shapes:
        row["total_time"] = ops[ranks[_group_of(row, group)]]["total_time"]

    counts = ["count"] * arguments.counts
    op_columns = [*group, "total_time", *counts]
    shape_columns = [*detail, "time", "total_time", *counts]
    if arguments.out is not None:
        make_folder(arguments.out)
        write_csv(arguments.out / "op_level.csv", op_columns, ops)
        write_csv(arguments.out / "op_shape_level.csv", shape_columns, shapes)
    digits = ".9f" if log.is_simulators else ".6f"
    print("Reorder time by op, in ms")
    print(text_table(op_columns, ops[: arguments.lines], digits))
    print("\nReorder time by op and shape, in ms")
    print(text_table(shape_columns, _top(shapes, group, arguments.top)[: arguments.lines], digits))
    if not ops:
        print("\nThere are no reorders.")
