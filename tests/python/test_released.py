"""What release 0.1.0 computed and stored; tests/data/README.md says how it was made."""

import json
import shutil

import numpy as np
import pytest
from conftest import DATA, PROGRAM, ROOT
from crosstile.cosim import Chip
from tools import tool as tool

RELEASED = DATA / "released"
TOTALS = json.loads((RELEASED / "totals.json").read_text())
CHIP = (RELEASED / "chip.yaml", RELEASED / "net.yaml")
RESUME = (
    "--mode functional --seed 5 --steps 15 --save-weights w --resume",
    RELEASED / "agad.checkpoint",
)


@pytest.fixture
def upgraded(sim):
    """The chip after the upgrade step of docs/upgrading.md."""
    text = CHIP[0].read_text().replace("extends: ", "extends: 0.1/")
    return sim.write("upgraded.yaml", text), CHIP[1]


def assert_as_released(total, name, tolerance=1e-9):
    for field, expected in TOTALS[name].items():
        own = (
            {key: total[field][key] for key in expected}
            if isinstance(expected, dict)
            else total[field]
        )
        assert own == pytest.approx(expected, rel=tolerance, abs=0), field


@pytest.mark.parametrize("name", [name for name in TOTALS if " " in name])
def test_shipped_files_give_the_releases_counts_times_and_energy(sim, name):
    config, workload = name.split()
    if (ROOT / "configs" / "0.1" / f"{config}.yaml").exists():
        config = f"0.1/{config}"
    total = sim.report(config, workload, "--batch 2")["total"]
    # The release lost each array's last fraction of an assumed retry, slot or pulse.
    assert_as_released(total, name, tolerance=0.015)
    for field in ("latency_s", "energy_j"):
        assert total[field] == pytest.approx(TOTALS[name][field], rel=1e-3, abs=0)
    assert total["forward"]["matvecs"] == TOTALS[name]["forward"]["matvecs"]


def assert_weights_as_released(sim):
    for file in (RELEASED / "agad").iterdir():
        np.testing.assert_allclose(np.load(sim.folder / "w" / file.name), np.load(file), atol=2e-5)


def test_a_checkpoint_and_a_profile_serve_the_default_chip_too(sim):
    done = sim.run(*CHIP, *RESUME, "--format json")
    assert "other costs" in done.stderr
    assert_weights_as_released(sim)
    matvecs = json.loads(done.stdout)["total"]["forward"]["matvecs"]
    assert matvecs == TOTALS["resumed"]["forward"]["matvecs"]
    sim.refuses((*CHIP, *RESUME, "adc.bits=7"), "other settings", "adc.bits")
    total = sim.report(*CHIP, "--steps 9 --profile", RELEASED / "agad.profile.json")["total"]
    assert total["update"]["pulses"] == TOTALS["profiled"]["update"]["pulses"]


def test_a_checkpoint_resumes_with_its_weights_and_its_costs(sim, upgraded):
    total = sim.report(*upgraded, *RESUME)["total"]
    assert_weights_as_released(sim)
    # Instruction sets round sums differently, which can change a few pulses.
    for field in ("energy_j", "latency_s"):
        assert total[field] == pytest.approx(TOTALS["resumed"][field], rel=1e-3, abs=0)
    assert total["forward"]["matvecs"] == TOTALS["resumed"]["forward"]["matvecs"]


def test_a_profile_gives_the_costs_that_it_gave(sim, upgraded):
    report = sim.report(*upgraded, "--steps 9 --profile", RELEASED / "agad.profile.json")
    assert_as_released(report["total"], "profiled")


@pytest.mark.slow  # Python cannot load a library that was built with the sanitizers
def test_saved_weights_and_a_compiled_network_compute_what_they_hold(sim, monkeypatch):
    held = {file.stem: np.load(file) for file in (RELEASED / "agad").iterdir()}
    inputs = np.random.default_rng(0).random((4, 6), dtype=np.float32)
    hidden = np.tanh(inputs @ held["hidden.weight"].T + held["hidden.bias"])
    expected = hidden @ held["fc.weight"].T + held["fc.bias"]
    _, outputs = sim.outputs("ideal", CHIP[1], inputs, "--weights", RELEASED / "agad")
    np.testing.assert_allclose(outputs, expected, atol=1e-6)
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    with Chip("configs/ideal.yaml", most_tiles=8) as chip:
        chip.load_compiled(RELEASED / "net.xtn")
        chip.wait()
        chip.infer(inputs)
        chip.wait()
        np.testing.assert_allclose(chip.outputs(), expected, atol=1e-6)


@pytest.mark.slow
def test_a_sweep_folder_is_plotted_compared_and_extended(tool):
    shutil.copytree(RELEASED / "sweep", tool.folder / "sweep")
    shutil.copy(CHIP[1], tool.folder)
    stored = {file: file.read_bytes() for file in (tool.folder / "sweep" / "points").iterdir()}
    tool.run("plot sweep")
    assert list((tool.folder / "sweep").glob("*.png"))
    tool.run("compare sweep:0 sweep:3 --out sweep")
    tool.run("sweep configs/pcm_inference.yaml net.yaml --vary adc.bits=4,6,8 --out sweep")
    assert all(file.read_bytes() == content for file, content in stored.items())
