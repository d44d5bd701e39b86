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


def test_jia_2021_meets_its_peak_figures_with_all_cores_at_work(sim):
    # Sixteen full arrays, in which two columns of 4 bits hold a weight of 8.
    layer = "{type: conv2d, out_channels: 1024, kernel: 1, groups: 16, bias: false}"
    network = sim.write("peak.yaml", f"input: [18432, 20, 20]\nlayers: [{layer}]\n")
    free = "noc.bandwidth=1e18 buffer.bandwidth=1e18 dram.bandwidth=1e18 mapping.replication=none"
    total = sim.report("jia_2021", network, "dac.bits=8", free)["total"]
    operations = 2 * 400 * 16 * 1152 * 32
    energy = sum(total["energy_by_component_j"][name] for name in ("crossbar", "dac", "adc"))
    assert operations / total["latency_s"] == pytest.approx(3e12, rel=0.02)
    assert operations / energy == pytest.approx(30e12, rel=0.001)
