"""Cells of several devices, and the cells that inference devices bring."""

import numpy as np
import pytest
from conftest import ROOT

VECTOR = "device.unit_cell.kind=vector device.unit_cell.devices=4 "
# Every line fires in each of 10 slots, so a weight gets 10 pulses of 0.01 in each update.
REGULAR = (
    "device.kind=constant_step device.dw_min=0.01 device.dw_min_dtod=0 device.dw_min_std=0 "
    "device.up_down_dtod=0 device.w_max=1 device.w_max_dtod=0 device.w_min=-1 device.w_min_dtod=0 "
    "forward.is_perfect=true update.desired_bl=10 optimizer.learning_rate=1 --mode functional "
    "--input x.npy --target t.npy --batch 1 --save-weights w "
)


def train(sim, signs, *options):
    """Pushes 2 x 3 weights up or down from zero, by one update for each sign."""
    network = sim.linear(np.zeros((2, 3)))
    sim.write(
        network, (sim.folder / network).read_text().replace("}]", "}, {type: loss, kind: mse}]")
    )
    np.save(sim.folder / "x.npy", np.ones((len(signs), 3), np.float32))
    np.save(sim.folder / "t.npy", 1e7 * np.float32([signs, signs]).T)
    report = sim.report("analog_sgd", network, REGULAR, "--epochs 1", *options)
    return report, np.load(next((sim.folder / "w").glob("*.npy")))


@pytest.mark.parametrize(
    ("policy", "factors", "weight", "pulses"),
    [
        ("all", "0", 0.2, 480),
        ("single_random", "0", 0.05, 120),
        ("single_fixed", "1,2,3,4", 0.2, 120),
        ("single_sequential", "1,2,3,4", 0.5, 120),
    ],
)
def test_a_vector_cell_pulses_the_devices_of_its_policy(sim, policy, factors, weight, pulses):
    cell = f"device.unit_cell.update_policy={policy} device.unit_cell.gamma_vec={factors}"
    report, weights = train(sim, [1, 1], VECTOR, cell)
    assert weights == pytest.approx(np.full((2, 3), weight), abs=1e-6)
    assert report["total"]["update"]["pulses"] == pulses


def test_a_one_sided_pair_fills_up_unless_it_is_refreshed(sim):
    signs = [1] * 4 + [-1, 1] * 8
    pair = "device.unit_cell.kind=one_sided device.reset_std=0 "
    report, weights = train(sim, signs, pair)
    assert weights == pytest.approx(np.full((2, 3), 1 - 0.8), abs=1e-5)
    assert report["total"]["update"]["transfer_matvecs"] == 0
    # After 12 updates the devices hold 0.8 and 0.4. Both are reset, and 0.1 is all that the
    # longest train can restore.
    refreshed, weights = train(sim, signs, pair, "device.unit_cell.refresh_every=12")
    assert weights == pytest.approx(np.full((2, 3), 0.1), abs=1e-5)
    before, after = report["total"]["update"], refreshed["total"]["update"]
    assert (after["transfer_matvecs"], after["transfer_updates"]) == (2 * 3, 3)
    assert after["pulses"] - before["pulses"] == 6 * (2 + 10)
    assert after["energy_j"] > before["energy_j"] and after["busy_s"] > before["busy_s"]


@pytest.mark.parametrize("optimizer", ["sgd", "mixed_precision"])
def test_timing_mode_counts_every_refresh(sim, optimizer):
    network = sim.linear(np.zeros((5, 7)))
    options = f"optimizer.kind={optimizer} --batch 4 --steps 300 device.unit_cell.refresh_every=3"
    plain, dense = (
        sim.report("one_sided_pcm", network, options, more)["total"]["update"]
        for more in ("", "assume.refresh_pulse_density=2")
    )
    assert plain["transfer_matvecs"] == 100 * 2 * 7
    assert dense["pulses"] - plain["pulses"] == 100 * 2 * 35


@pytest.mark.parametrize("cell", ["", "optimizer.kind=mixed_precision", VECTOR + "device.w_min=-1"])
def test_unit_cells_repeat_on_any_path_and_from_a_checkpoint(sim, cell):
    def run(folder, options):
        common = "--mode functional --batch 8 device.unit_cell.refresh_upper_thres=0.3 --steps 4"
        report = sim.report(
            "one_sided_pcm", network, common, cell, "--save-weights", folder, options
        )
        update = report["total"]["update"]
        weights = np.load(next((sim.folder / folder).glob("*.npy")))
        return update["pulses"], update["transfer_matvecs"], weights.tolist()

    network = sim.linear(np.zeros((6, 9)))
    first = run("a", "")
    assert run("b", "simulation.values_ahead=false simulation.burst=1") == first
    run("c", "--steps 2 --checkpoint half")
    assert run("d", "--resume half") == first


def test_a_profile_carries_refreshes_and_the_pulses_of_all_devices(sim):
    network = sim.linear(np.zeros((6, 9)))
    for cell in ("device.unit_cell.refresh_upper_thres=0.3", VECTOR + "device.w_min=-1"):
        run = ("one_sided_pcm", network, "--batch 8 --steps 4", cell)
        measured = sim.report(*run, "--mode functional --save-profile p.json")["total"]["update"]
        timed = sim.report(*run, "--profile p.json")["total"]["update"]
        assert timed["pulses"] == pytest.approx(measured["pulses"], abs=2)
        assert timed["energy_j"] == pytest.approx(measured["energy_j"], rel=0.02, abs=0)


def test_a_vector_cell_has_an_array_for_each_device_behind_one_periphery(sim):
    one, four = (sim.report("analog_sgd", "mlp", cell)["total"] for cell in ("", VECTOR))
    assert (four["tiles"], four["arrays"]) == (one["tiles"], 4 * one["tiles"])
    areas = one["area_by_component_mm2"], four["area_by_component_mm2"]
    assert areas[1]["crossbar"] == pytest.approx(4 * areas[0]["crossbar"])
    assert areas[1]["adc"] == areas[0]["adc"]
    energies = one["energy_by_component_j"], four["energy_by_component_j"]
    assert energies[1]["crossbar"] == pytest.approx(4 * energies[0]["crossbar"], abs=0)
    assert four["update"]["pulses"] == pytest.approx(4 * one["update"]["pulses"], rel=1e-3)


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("tiki_taka", VECTOR, "beside a fast array"),
        ("pcm_inference", VECTOR, "takes pulses"),
        ("analog_sgd", VECTOR + "device.unit_cell.gamma_vec=1,2", "each of the 4 devices"),
        ("analog_sgd", VECTOR + "device.unit_cell.first_update_idx=4", "0 to 3"),
        ("analog_sgd", "device.w_min=0", "one-sided"),
    ],
)
def test_cells_that_are_not_modelled_are_refused(sim, config, options, message):
    sim.refuses((config, "mlp", options), message)


@pytest.mark.parametrize(
    ("options", "cell"),
    [
        ("device.g_max=50", ["fitted_pcm", 50e-6, 2]),
        ("device.kind=hermes", ["fitted_pcm", 20.7e-6, 4]),
        ("device.kind=reram_cmo", ["fitted_reram", 88.2e-6, 1]),
        ("device.kind=reram_cmo crossbar.conductance=5uS", ["fitted_reram", 5e-6, 1]),
        (f"device.statistics={ROOT}/examples/devices/statistics.csv", ["fitted_reram", 20e-6, 2]),
    ],
)
def test_an_inference_device_brings_its_own_cell(sim, options, cell):
    config = sim.report("pcm_inference", "mlp", options)["config"]
    keys = ("part", "conductance", "devices_per_weight")
    assert [config[f"crossbar.{key}"] for key in keys] == pytest.approx(cell)


def test_the_later_of_a_table_and_a_kind_makes_the_device(sim):
    text = f"extends: {ROOT}/configs/pcm_inference.yaml\ndevice:\n"
    text += f"  statistics: {ROOT}/examples/devices/statistics.csv\n"
    config = sim.write("own.yaml", text)
    assert sim.report(config, "mlp")["config"]["device.kind"] == "statistics"
    assert sim.report(config, "mlp", "device.kind=hermes")["config"]["device.kind"] == "hermes"
    sim.refuses((sim.write("own.yaml", text + "  kind: pcm\n"), "mlp"), "own.yaml:3", "another")
