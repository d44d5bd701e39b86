"""`crosstile compare`."""

import re
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crosstile.commands import compare_chips
from crosstile.commands.plot import FORMATS, LIST, add_format_argument, chosen
from crosstile.errors import InputError, printable, suggestion, warn
from crosstile.files import make_folder
from crosstile.goal import metric_name
from crosstile.reports import PHASES, Report, read_report
from crosstile.results import Results
from crosstile.tables import Row, flattened, text_table, write_csv

RUN_FIELDS = ["workload", "mode", "task", "batch", "steps", "seed"]
MOST_DIFFERENCES = 12


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    runs = "two runs (a JSON report, a folder with one, or SWEEP:POINT), or two or more configs"
    add("runs", nargs="+", metavar="RUN|CONFIG", help=runs)
    add("--metrics", metavar="A,B", help="fields of a layer; default: energy, latency", **LIST)
    add("--out", type=Path, metavar="DIR", help="write CSV files and figures there")
    add_format_argument(parser)
    compare_chips.add_arguments(parser)


def _read_run(text: str) -> tuple[Report, str]:
    if (point := re.fullmatch(r"(.+):(\d+)", text)) and not Path(text).exists():
        results = Results(Path(point[1]))
        index = results.index_of(int(point[2]))
        return results.report(index), results.label(index, results.varied) or text
    if Path(text, "results.csv").exists() and not Path(text, "report.json").exists():
        raise InputError(f"{text}: this is a sweep; name one of its points, as in {text}:0")
    return read_report(Path(text)), text


def _figures(record: Mapping[str, Any]) -> Row:
    """A field without a phase is its sum over the phases, unless the record has its own."""
    names = [name for name in record[PHASES[0]] if all(name in record[p] for p in PHASES)]
    sums = {name: sum(record[phase][name] for phase in PHASES) for name in names}
    fields = sums | flattened(record)
    return {
        name: value
        for name, value in fields.items()
        if isinstance(value, int | float) and abs(value) < 1e300
    }


def _layers(report: Report) -> dict[tuple[str, int], Row]:
    """By name and by how often it came before, since a topology file may repeat one."""
    seen: Counter[str] = Counter()
    layers = {}
    for layer in report["layers"]:
        layers[layer["name"], seen[layer["name"]]] = _figures(layer)
        seen[layer["name"]] += 1
    return layers


def _row(name: str, a: Row, b: Row, metrics: Sequence[str]) -> Row:
    row: Row = {"name": name}
    for metric in metrics:
        first, second = a.get(metric), b.get(metric)
        ratio = second / first if first and second is not None else None
        row |= {f"{metric}.a": first, f"{metric}.b": second, f"{metric}.b/a": ratio}
    return row


def _differences(a: Report, b: Report) -> list[Row]:
    first, second = ({name: each[name] for name in RUN_FIELDS} | each["config"] for each in (a, b))
    return [
        {"setting": key, "a": first.get(key), "b": second.get(key)}
        for key in first | second
        if first.get(key) != second.get(key)
    ]


def run(arguments: Namespace) -> None:
    formats = chosen(arguments.format, FORMATS, "--format")
    if formats and arguments.out is None:
        raise InputError("--format: needs --out")
    if arguments.workload or Path(arguments.runs[0]).suffix.lower() in (".yaml", ".yml"):
        compare_chips.run(arguments, formats or ["png"])
        return
    for option in compare_chips.OPTIONS:
        if getattr(arguments, option) is not None:
            raise InputError(f"--{option}: needs configs and a workload, not finished runs")
    if len(arguments.runs) != 2:
        raise InputError(f"expected two runs, got {len(arguments.runs)}")
    _compare_runs(arguments, formats)


def _compare_runs(arguments: Namespace, formats: Sequence[str]) -> None:
    (a, a_name), (b, b_name) = map(_read_run, arguments.runs)
    first, second = _layers(a), _layers(b)
    known = {name for layer in [*first.values(), *second.values()] for name in layer}
    metrics = list(map(metric_name, arguments.metrics or ["energy_j", "latency_s"]))
    for name in metrics:
        if name not in known:
            raise InputError(f'--metrics: the layers have no "{name}"{suggestion(name, known)}')
    if unmatched := len(first.keys() ^ second.keys()):
        warn(f"{unmatched} layers are in only one of the runs")
    rows = [_row(at[0], first.get(at, {}), second.get(at, {}), metrics) for at in first | second]
    total = _row("total", _figures(a["total"]), _figures(b["total"]), metrics)
    if arguments.out is not None:
        from crosstile.plots.layers import comparison_figures
        from crosstile.plots.style import save_all

        make_folder(arguments.out)
        write_csv(arguments.out / "compare.csv", list(total), [*rows, total])
        figures = comparison_figures(rows, metrics, [a_name, b_name])
        list(save_all(figures, arguments.out, formats or ["png"]))
    print(printable(f"a: {a_name}"), printable(f"b: {b_name}"), "", sep="\n")
    if differences := _differences(a, b):
        print(text_table(["setting", "a", "b"], differences[:MOST_DIFFERENCES], ".4g"))
        more = len(differences) - MOST_DIFFERENCES
        print(f"and {more} more\n" if more > 0 else "")
    print(text_table(list(total), [*rows, total], ".4g"))
    print("\nOnly the total has the static energy. Layers overlap, so their times do not add up.")
