"""`crosstile macros`."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from crosstile.errors import printable, warn
from crosstile.files import make_folder
from crosstile.macros.design import design_of
from crosstile.macros.estimate import estimate
from crosstile.macros.table import macro_of, read_records
from crosstile.program import Simulator
from crosstile.tables import csv_cell


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.csv", help="a row for each macro; see docs/macros.md")
    add("-o", "--out", type=Path, metavar="DIR", help="keep each row's config and workload there")


def run(arguments: Namespace) -> None:
    designs = [design_of(macro_of(record)) for record in read_records(arguments.file)]
    simulator = Simulator()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        make_folder(folder)
        estimates = [
            estimate(design, simulator, folder / f"macro{number}")
            for number, design in enumerate(designs, 1)
        ]
    print(",".join(["paper", *estimates[0].figures]))
    for design, result in zip(designs, estimates, strict=True):
        for warning in result.warnings:
            warn(f"{design.macro.origin}: {warning}")
        figures = (f"{figure:.6g}" for figure in result.figures.values())
        print(",".join([csv_cell(printable(design.macro.paper)), *figures]))
