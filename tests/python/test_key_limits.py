"""Every key takes the ends of its range, written as the manual writes them."""

import re
import subprocess

import pytest
from conftest import ROOT

RANGE = r"^\| `(\S+)` \|[^|]*\| [^|]* from ([^|,]+) to ([^|,]+?)(?:, or auto)? \|"
LIMITS = re.findall(RANGE, (ROOT / "docs" / "config-keys.md").read_text(), re.MULTILINE)
WIDEST = "power.off_share=0 power.retention_share=1"  # each limits the other
BESIDE = {("device.w_min", "0"): "device.unit_cell.kind=one_sided"}


def test_every_range_of_the_manual_is_found():
    rows = [line.split("|") for line in (ROOT / "docs/config-keys.md").read_text().splitlines()]
    assert len(LIMITS) == sum(len(row) > 4 and " from " in row[3] for row in rows) > 150


@pytest.mark.parametrize("section", sorted({key.split(".")[0] for key, _, _ in LIMITS}))
def test_a_value_at_a_stated_limit_is_accepted(sim, section):
    refused = []
    for key, *ends in (row for row in LIMITS if row[0].startswith(section + ".")):
        for end in ends:
            options = ("--list-inputs", WIDEST, BESIDE.get((key, end), ""))
            words = [*sim.command("0.1/base", "mlp", *options), f"--set={key}={end}"]
            done = subprocess.run(words, capture_output=True, text=True, check=False)
            refused += [done.stderr] * (done.returncode != 0)
    assert refused == []


def test_a_rounded_limit_stands_for_the_limit_and_no_more(sim):
    for size in ("909.495TiB", "1PB"):
        config = sim.report("ideal", "mlp", f"buffer.global_size={size}")["config"]
        assert config["buffer.global_size"] == 1e15
    sim.refuses(("ideal", "mlp", "buffer.global_size=909.496TiB"), "909.495 TiB")
