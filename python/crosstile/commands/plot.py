"""`crosstile plot`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crosstile.cli import whole_number
from crosstile.errors import InputError, printable, warn
from crosstile.goal import metric_name
from crosstile.options import split_list
from crosstile.reports import Report, read_report
from crosstile.results import Results

KINDS = ["pareto", "sensitivity", "heatmap", "layers", "curves", "fit"]
FORMATS = ["png", "svg", "pdf"]
MOST_CURVES = 13
LIST: dict[str, Any] = {"type": split_list, "action": "extend", "default": []}


def add_format_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--format", metavar="A,B", help="of png (the default), svg and pdf", **LIST)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what a sweep, a search or simulate --out wrote")
    add_format_argument(parser)
    add("--kind", metavar="A,B", help=f"only these of {', '.join(KINDS)}", **LIST)
    add("--metrics", metavar="A,B", help="totals; default: energy, latency, area, accuracy", **LIST)
    add(
        "--point",
        type=whole_number(0),
        action="append",
        default=[],
        metavar="N",
        help="draw this point's layers; default: the best in the first metric",
    )


def chosen(given: Sequence[str], known: list[str], option: str) -> list[str]:
    words = list(dict.fromkeys(word.lower() for word in given))
    if unknown := [word for word in words if word not in known]:
        raise InputError(f'{option}: expected some of {", ".join(known)}, got "{unknown[0]}"')
    return words


def _runs_to_draw(designs: Any) -> dict[str, list[Report]]:
    """The reports of each design, or of the best in the last metric if they are many."""
    results, frame = designs.results, designs.frame
    if not {"curve", "drift"} & set(results.report(frame.index[0])) and "mode" not in designs.keys:
        return {}
    if len(frame) > MOST_CURVES and designs.signs:
        metric, sign = list(designs.signs.items())[-1]
        warn(f"the curves are those of the {MOST_CURVES} designs that are best in {metric}")
        frame = frame.loc[(sign * frame[metric]).nsmallest(MOST_CURVES).index].sort_index()
    same = [key for key in results.varied if key != "seed" or key in designs.keys]
    ok = results.frame[results.frame["status"] == "ok"]
    return {
        results.label(index, designs.keys): [
            results.report(each) for each in ok.index[(ok[same] == ok.loc[index, same]).all(axis=1)]
        ]
        for index in frame.index
    }


def _sweep_figures(results: Results, kinds: list[str], arguments: Namespace) -> Any:
    from crosstile.plots import curves, designs, device_fit, layers, pareto, sensitivity

    asked = {point: results.index_of(point) for point in arguments.point}
    has_reports = (results.folder / "points").is_dir()
    if not has_reports and {"layers", "curves"} & set(kinds):
        warn(f"{results.folder / 'points'} is missing, so there are no layers or curves to draw")
    for each in designs.designs_of(results, list(map(metric_name, arguments.metrics))):
        if "pareto" in kinds:
            yield from pareto.pareto_figures(each)
        if "sensitivity" in kinds:
            yield from sensitivity.sensitivity_figures(each)
        if "heatmap" in kinds:
            yield from sensitivity.heat_map_figures(each)
        if "layers" in kinds and has_reports and not asked:
            best = each.best()
            title = results.label(best, results.varied)
            yield from layers.layer_figures(results.report(best), title, each.suffix)
        if "curves" in kinds and has_reports:
            yield from curves.curve_figures(_runs_to_draw(each), each.suffix)
        if "fit" in kinds and has_reports and not asked:
            yield from device_fit.fit_figures(results.report(each.best()), each.suffix)
    for point, index in asked.items():
        if "fit" in kinds:
            yield from device_fit.fit_figures(results.report(index), f"_point{point}")
        title = results.label(index, results.varied)
        yield from layers.layer_figures(results.report(index), title, f"_point{point}")


def _run_figures(report: Report, kinds: list[str]) -> Any:
    from crosstile.plots import curves, device_fit, layers

    if "layers" in kinds:
        yield from layers.layer_figures(report, report["workload"], "")
    if "curves" in kinds:
        yield from curves.curve_figures({"": [report]}, "")
    if "fit" in kinds:
        yield from device_fit.fit_figures(report, "")


def run(arguments: Namespace) -> None:
    folder = arguments.folder
    formats = chosen(arguments.format, FORMATS, "--format") or ["png"]
    kinds = chosen(arguments.kind, KINDS, "--kind") or KINDS
    if (folder / "results.csv").exists():
        figures = _sweep_figures(Results(folder), kinds, arguments)
    elif not (folder / "report.json").exists():
        raise InputError(f"{folder}: expected a folder with results.csv or report.json")
    elif arguments.point or arguments.metrics:
        raise InputError(f"--point and --metrics are for a sweep, but {folder} holds one run")
    else:
        figures = _run_figures(read_report(folder), kinds)
    from crosstile.plots.style import save_all

    files = list(save_all(figures, folder, formats))
    if not files:
        raise InputError(f"{folder}: these results have nothing to draw as {' or '.join(kinds)}")
    print("\n".join(printable(str(file)) for file in files))
