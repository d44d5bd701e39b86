"""The published designs stay as close to their papers as docs/validation.md says."""

import subprocess
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "python"))
from validation.__main__ import faults
from validation.rows import Kind, Row


@pytest.mark.slow
def test_no_error_has_grown_and_the_page_is_current():
    words = [sys.executable, "-m", "validation", "--check"]
    done = subprocess.run(words, cwd=ROOT / "python", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_grown_error_a_lost_row_and_a_miss_without_a_cause_are_faults():
    def row(simulated, cause="known"):
        return Row(Kind.SUM, "chip", "power", "W", 100, simulated, cause)

    accepted = {"sum: chip: power": 1.05}
    assert faults([row(104)], accepted) == faults([row(96)], accepted) == []
    for rows in ([row(106)], [row(94)], [row(float("nan"))], [], [row(104, "")]):
        assert len(faults(rows, accepted)) == 1


@pytest.mark.parametrize("design", ["isaac", "puma", "rpu", "rasch", "hermes", "neurram"])
def test_a_published_chip_runs_a_network_and_states_its_caveats(sim, design):
    report = sim.report(design, "lenet5", "--batch 1")
    assert report["total"]["forward"]["analog_macs"] == 416_520
    assert "generic" in report["assumptions"][0] or "overcharged" in report["assumptions"][0]
