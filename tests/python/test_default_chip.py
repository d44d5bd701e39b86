"""The chip that the generic configs describe."""

import csv

import pytest
from conftest import ROOT
from tools import tool as tool

GENERIC = sorted(file.stem for file in (ROOT / "configs" / "0.1").glob("*.yaml"))


def test_static_energy_is_under_a_third_of_the_main_jobs(sim):
    total = sim.report("tiki_taka", "resnet")["total"]
    assert total["energy_by_component_j"]["static"] < total["energy_j"] / 3
    assert total["interval"]["energy_low_j"] < total["energy_j"]


@pytest.mark.parametrize("name", GENERIC)
def test_a_generic_config_computes_as_its_released_form_does_and_warns_of_nothing(sim, name):
    assert not sim.run(name, "lenet5", "--batch 1").stderr
    today, before = (sim.report(each, "mlp", "--batch 1") for each in (name, f"0.1/{name}"))
    values = ("forward.", "backward.", "update.", "device.", "optimizer.", "mapping.")
    del before["config"]["mapping.placement"], before["config"]["mapping.spread"]
    for key, value in before["config"].items():
        assert not key.startswith(values) or today["config"][key] == value, key
    for field in ("tiles", "optimizer_tiles", "network_macs"):
        assert today["total"][field] == before["total"][field]


@pytest.mark.parametrize(
    ("config", "options", "cell"),
    [
        ("pcm_inference", "", "fitted_pcm"),
        ("tiki_taka", "", "ecram"),
        ("tiki_taka", "device.preset=reram_sb", "fitted_reram"),
        ("tiki_taka", "device.preset=capacitor", "capacitor"),
        ("tiki_taka", "device.kind=pcm --task inference", "fitted_pcm"),
        ("pcm_inference", "crossbar.part=sram", "sram"),
    ],
)
def test_a_device_brings_its_own_cell(sim, config, options, cell):
    assert sim.report(config, "mlp", "--batch 1", options)["config"]["crossbar.part"] == cell


def test_a_staged_run_programs_pcm_at_its_own_prices(sim):
    total = sim.report("pcm_inference", "mlp", "--batch 1 chip.tiles=2")["total"]
    two_devices = 2 * 300e-12
    expected = pytest.approx(total["weights"] * two_devices)
    assert total["energy_by_component_j"]["programming"] == expected


def test_the_built_in_laws_keys_keep_their_effect(sim):
    keys = "--batch 1 assume.retry_rate=0 adc.energy_per_bit=1pJ adc.energy_per_level_squared=0"
    assert not sim.run("pcm_inference", "mlp", keys, "dac.energy_per_bit=1pJ").stderr
    total = sim.report("pcm_inference", "mlp", keys, "dac.energy_per_bit=1pJ")["total"]
    for name, bits in (("adc", 9), ("dac", 7)):
        expected = total["forward"][f"{name}_conversions"] * bits * 1e-12
        assert total["energy_by_component_j"][name] == pytest.approx(expected)


@pytest.mark.slow
def test_a_sweep_marks_the_points_that_wear_out_within_the_stated_life(tool):
    files = "configs/analog_sgd.yaml workloads/mlp.yaml --set endurance.life=1d"
    done = tool.run(f"sweep {files} --vary endurance.pulses=1e3,1e20 --vary adc.bits=6,8 --out s")
    assert "2 of the points wear out" in done.stderr
    with (tool.folder / "s" / "results.csv").open() as file:
        assert [row["wears_out"] for row in csv.DictReader(file)] == ["True"] * 2 + ["False"] * 2
    tool.run("plot s --kind pareto --format svg")
    assert "wears out within" in (tool.folder / "s" / "pareto.svg").read_text()
