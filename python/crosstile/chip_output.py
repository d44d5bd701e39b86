"""A comparison of chips as text, CSV files and figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from crosstile import chip_tables
from crosstile.chip_tables import ENDS, RANGE, TOTALS, VALIDATED
from crosstile.equal_area import Comparison
from crosstile.errors import printable
from crosstile.plots.chips import chip_figures
from crosstile.plots.style import figure_text, save_all
from crosstile.tables import Row, text_table, write_csv

MEANINGS = {
    VALIDATED: "the arrays' errors on measured macros; it leaves out the error of all other parts",
    RANGE: "no validation; every part with a range is at its low end, then at its high end",
}


def title(comparison: Comparison) -> str:
    report = next(iter(comparison.reports.values()))
    run = f"{comparison.task}, batch {report['batch']}, steps {report['steps']}"
    if report.get("prompt"):
        run = f"batch {report['batch']}, prompt {report['prompt']}, generate {report['generate']}"
    return f"{report['workload']}: {run}, in at most {comparison.area_mm2:.4g} mm²"


def _print_table(heading: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    rows = [dict(zip(heading, line, strict=True)) for line in lines]
    print("\n" + text_table(heading, rows, ""))


def _print_figures(corner: str, metric: str, table: Mapping[str, Mapping[str, float]]) -> None:
    lines = [
        [name, *(figure_text(metric, value) if value else "-" for value in figures.values())]
        for name, figures in table.items()
    ]
    if lines:
        _print_table([corner, *next(iter(table.values()))], lines)


def _print_totals(totals: Sequence[Row]) -> None:
    def span(row: Row, low: str, high: str) -> str:
        ends = [figure_text(end, row[end]) for end in (low, high) if end in row]
        return " to ".join(ends) or "-"

    lines = [[name, *(figure_text(name, row[name]) for row in totals)] for name in TOTALS]
    lines.insert(0, ["tiles", *(str(row["tiles"]) for row in totals)])
    lines.append(["kind of interval", *(row["interval"] for row in totals)])
    lines.append(["  of energy", *(span(row, *ENDS[:2]) for row in totals)])
    lines.append(["  of area", *(span(row, *ENDS[2:]) for row in totals)])
    _print_table(["whole run", *(row["chip"] for row in totals)], lines)
    print()
    for kind, meaning in MEANINGS.items():
        if any(row["interval"] == kind for row in totals):
            print(f"{kind}: {meaning}.")


def print_comparison(comparison: Comparison) -> None:
    reports = comparison.reports
    print(printable(title(comparison)))
    for chip in comparison.chips:
        if chip.report is None:
            print(printable(f"{chip.name} cannot run in this area: {chip.refusal}"))
    _print_totals([chip_tables.total_row(chip) for chip in comparison.chips if chip.report])
    for name, metric in (("energy", "energy_by_component_j"), ("area", "area_by_component_mm2")):
        _print_figures(f"{name} by component", metric, chip_tables.by_component(reports, metric))
    for name, metric in (("energy", "energy_j"), ("time", "latency_s")):
        _print_figures(f"{name} by layer", metric, chip_tables.by_layer(reports, metric))
    print("\nA layer's energy has its static share. Layers overlap, so their times do not add up.")


def write_comparison(comparison: Comparison, folder: Path, formats: Sequence[str]) -> None:
    reports = comparison.reports
    totals = [chip_tables.total_row(chip) for chip in comparison.chips]
    write_csv(
        folder / "chips.csv", ["chip", "tiles", *TOTALS, "interval", *ENDS, "refusal"], totals
    )
    parts: dict[tuple[str, str], Row] = {}
    for column, field in (
        ("energy_j", "energy_by_component_j"),
        ("area_mm2", "area_by_component_mm2"),
    ):
        for name, figures in chip_tables.by_component(reports, field).items():
            for chip, value in figures.items():
                parts.setdefault((chip, name), {"chip": chip, "component": name})[column] = value
    columns = ["chip", "component", "energy_j", "area_mm2"]
    write_csv(folder / "chip_components.csv", columns, parts.values())
    layers = [row for name in reports for row in chip_tables.layer_rows(name, reports[name])]
    columns = list(dict.fromkeys(column for row in layers for column in row))
    write_csv(folder / "chip_layers.csv", columns, layers)
    list(save_all(chip_figures(reports, title(comparison)), folder, formats))
