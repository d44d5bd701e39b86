"""`crosstile sensitivity`."""

import json
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from crosstile.cli import whole_number
from crosstile.errors import InputError, SimulationError, printable, warn
from crosstile.files import make_folder
from crosstile.local import usable_cores
from crosstile.program import Outcome, Simulator
from crosstile.reports import Report
from crosstile.tables import Row, text_table, write_csv

PASSED_ON = ["dataset", "target", "weights", "samples", "batch", "seed", "threads"]
REPEATED = ["set", "input", "dim"]
COSTS = {"energy_j": "energy", "latency_s": "latency", "area_mm2": "area"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", metavar="CONFIG", help="the machine, in YAML")
    add("workload", metavar="WORKLOAD", help="the network")
    for name in PASSED_ON:
        add(f"--{name}", help="as for simulate")
    for name in REPEATED:
        add(f"--{name}", action="append", default=[], help="as for simulate; repeatable")
    add("--programmings", type=whole_number(1), default=3, metavar="N", help="default: 3")
    add(
        "--jobs", type=whole_number(1), metavar="N", help="runs at once; default: one for each core"
    )
    add("--out", type=Path, metavar="DIR", help="write sensitivity.csv there")


class _Study:
    """Runs one network with other layers on the digital cores each time."""

    def __init__(self, arguments: Namespace) -> None:
        self.simulator = Simulator()
        given = vars(arguments)
        self._programmings = arguments.programmings
        self._words = [f"--{name}={given[name]}" for name in PASSED_ON if given[name] is not None]
        self._words += [f"--{name}={value}" for name in REPEATED for value in given[name]]
        self._words += ["--mode=functional", "--task=inference", "--format=json", "--quiet"]
        self._words += [arguments.config, arguments.workload]

    def run(self, digital: list[str], is_noisy: bool = True) -> Outcome:
        words = [f"--set=mapping.layers.{name}.placement=digital" for name in digital]
        words.append(f"--programmings={self._programmings if is_noisy else 1}")
        return self.simulator.run([*self._words, *words])


def _report_of(outcome: Outcome) -> Report:
    if outcome.status != 0:
        raise (InputError if outcome.status == 2 else SimulationError)(outcome.reason)
    return json.loads(outcome.output)


def _layer_row(score: str, mapped: Row, exact: Row, alone: Outcome, moved: Outcome) -> Row:
    """`alone` has only this layer on tiles, and `moved` has all but this one."""
    worse = -1 if score == "accuracy" else 1
    row: Row = {}
    if alone.status == 0:
        total = _report_of(alone)["total"]
        row |= {"lost": worse * (total[score] - exact[score]), "lost_std": total[f"{score}_std"]}
    if moved.status == 0:
        total = _report_of(moved)["total"]
        row["regained"] = worse * (mapped[score] - total[score])
        row |= {f"added_{cost}": total[cost] - mapped[cost] for cost in COSTS}
    return row | {"reason": alone.reason or moved.reason}


def _print_ranking(rows: list[Row], score: str, mapped: Row, exact: Row) -> None:
    scale, form = (100, ".2f") if score == "accuracy" else (1, ".4g")
    unit = "%" if score == "accuracy" else ""
    print(
        f"{score.capitalize()}: {scale * exact[score]:{form}}{unit} with every layer digital, and "
        f"{scale * mapped[score]:{form}}{unit} ± {scale * mapped[score + '_std']:{form}} "
        f"as mapped, over {mapped['programmings']} programmings.\n"
    )
    titles = {"lost": "lost alone", "lost_std": "±", "regained": "regained if digital"}
    shown = []
    for row in rows:
        line = {"layer": row["layer"], "tiles": row["tiles"]}
        line |= {title: scale * row[name] for name, title in titles.items() if name in row}
        for cost, title in COSTS.items():
            if f"added_{cost}" in row and mapped[cost] > 0:
                line[f"{title}, %"] = 100 * row[f"added_{cost}"] / mapped[cost]
        shown.append(line)
    columns = ["layer", "tiles", *titles.values(), *(f"{title}, %" for title in COSTS.values())]
    print(text_table(columns, shown, form))
    print("\nThe last three columns are what making that layer digital adds to the whole run.")


def run(arguments: Namespace) -> None:
    if arguments.dataset is None and arguments.target is None:
        raise InputError("expected labelled data: --dataset, or --input with --target")
    if arguments.out is not None:
        make_folder(arguments.out)
    study = _Study(arguments)
    first = study.run([])
    report = _report_of(first)
    for warning in first.warnings:
        warn(warning)
    mapped = report["total"]
    score = "accuracy" if "accuracy" in mapped else "loss"
    if score not in mapped:
        raise InputError("the data has no labels or targets to test against")
    # A topology may repeat a name, and a setting then holds for all of that name.
    tiles: dict[str, int] = {}
    for layer in report["layers"]:
        if layer["tiles"] > 0:
            tiles[layer["name"]] = tiles.get(layer["name"], 0) + layer["tiles"]
    if not tiles:
        raise InputError(f"{arguments.workload}: no layer is on tiles")
    names = list(tiles)
    with ThreadPoolExecutor(arguments.jobs or usable_cores()) as pool:
        try:
            digital = pool.submit(study.run, names, False)
            alone = pool.map(study.run, ([each for each in names if each != n] for n in names))
            moved = pool.map(study.run, ([name] for name in names))
            exact = _report_of(digital.result())["total"]
            rows: list[Row] = [
                {"layer": name, "tiles": tiles[name]} | _layer_row(score, mapped, exact, *outcomes)
                for name, *outcomes in zip(names, alone, moved, strict=True)
            ]
        finally:
            study.simulator.stop()
    rows.sort(key=lambda row: -row.get("lost", -float("inf")))
    for row in rows:
        if row["reason"]:
            warn(printable(f"{row['layer']}: {row['reason']}"))
    if arguments.out is not None:
        columns = ["layer", "tiles", "lost", "lost_std", "regained"]
        columns += [*(f"added_{cost}" for cost in COSTS), "reason"]
        write_csv(arguments.out / "sensitivity.csv", columns, rows)
    _print_ranking(rows, score, mapped, exact)
