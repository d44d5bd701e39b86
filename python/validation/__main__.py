"""Runs the published designs, and fails if an error has grown."""

import argparse
import json
import sys
from pathlib import Path

from crosstile.errors import InputError, printable

from validation import blind, estimates, neurosim, silicon, whole_chip
from validation.fit.command import fit
from validation.page import page
from validation.rows import Kind, Row
from validation.runs import ROOT

PAGE = ROOT / "docs" / "validation.md"
ACCEPTED = Path(__file__).with_name("accepted_errors.json")
DESIGNS = (
    estimates.isaac,
    estimates.puma,
    estimates.rasch,
    estimates.rpu,
    silicon.hermes,
    silicon.neurram,
    silicon.jia,
    whole_chip.jia_2021,
    silicon.sinangil,
    silicon.wang,
    blind.blind,
)


def faults(rows: list[Row], accepted: dict[str, float]) -> list[str]:
    """`accepted` holds each row's factor between the published and the simulated figure."""
    targets = {row.name: row for row in rows if row.kind != Kind.UNCONFIRMED}
    found = [f"{name}: this row is gone" for name in accepted if name not in targets]
    for name, row in targets.items():
        if name not in accepted:
            found.append(f"{name}: a new row")
        elif not row.factor <= accepted[name] * 1.001:
            found.append(f"{name}: off by a factor of {row.factor:.4f}, was {accepted[name]:.4f}")
        if row.is_miss and not row.cause:
            found.append(f"{name}: a miss without a cause")
    return found


def replace(file: Path, text: str) -> None:
    temporary = file.with_suffix(".new")
    temporary.write_text(text, encoding="utf-8")
    temporary.replace(file)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/validate", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--check", action="store_true", help="write nothing; the page must be current"
    )
    choice.add_argument("--accept", action="store_true", help="record today's errors as the bounds")
    choice.add_argument(
        "--neurosim",
        type=Path,
        metavar="PROGRAM",
        help="instead, compare with this build of NeuroSim V2.1's estimator; give an absolute path",
    )
    choice.add_argument(
        "--fit", type=Path, metavar="FILE.csv", help="first fit the library to these macros"
    )
    options = parser.parse_args()
    if options.fit:
        try:
            fit(options.fit)
        except InputError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            return 2
    if options.neurosim:
        if not options.neurosim.is_file():
            parser.error(f"--neurosim: cannot find {options.neurosim}")
        neurosim.compare(options.neurosim)
        return 0
    rows = [row for design in DESIGNS for row in design()]
    if options.accept:
        factors = {row.name: round(row.factor, 4) for row in rows if row.kind != Kind.UNCONFIRMED}
        replace(ACCEPTED, json.dumps({"version": 1, "factors": factors}, indent=1) + "\n")
    found = faults(rows, json.loads(ACCEPTED.read_text())["factors"])
    if not options.check:
        replace(PAGE, page(rows))
        print(page(rows), end="")
    elif PAGE.read_text(encoding="utf-8") != page(rows):
        found.append("docs/validation.md is out of date; run scripts/validate")
    for fault in found:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
