"""--explain, read phases and endurance."""

import csv
import io

import pytest
from pytest import approx

PAIR = """input: [100]
layers:
  - {name: first, type: linear, out_features: 300, bias: false}
  - {name: second, type: linear, out_features: 20, bias: false}
"""
SINGLE = "input: [100]\nlayers: [{name: fc, type: linear, out_features: 50, bias: false}]\n"
FIXED = "adc.conversion_time=7ns adc.conversion_energy=2pJ"


def items_of(explanation, phase="forward"):
    found = next(part for part in explanation["phases"] if part["phase"] == phase)
    return {item["item"]: item for item in found["items"]}


def test_events_and_unit_costs_are_those_worked_out_by_hand(sim):
    report = sim.report("0.1/ideal", sim.write("n.yaml", PAIR), FIXED, "--batch 5 --explain first")
    explanation = report["explanations"][0]
    items = items_of(explanation)
    adc = items["adc"]
    assert (adc["events"], adc["unit_energy_j"]) == (5 * 300, 2e-12)
    assert (adc["rounds"], adc["unit_time_s"]) == (5 * 3, 7e-9)  # 300 columns on 128 ADCs
    assert adc["energy_keys"] == ["adc.conversion_energy"]
    assert items["wire"]["events"] == 5 * 100 * 512
    assert items["dram"]["events"] == 5 * 100 * 2
    sources = {key: entry["source"] for key, entry in explanation["keys"].items()}
    assert sources["adc.conversion_energy"] == "given in --set"
    assert sources["crossbar.wire_energy"] == "assumption"
    assert "O'Connor" in sources["dram.byte_energy"]


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("agad", "--batch 3 backward.out_res=30 system.chips=2 buffer.local_size=16KiB"),
        ("mixed_precision", "--batch 2 --steps 2 adc.part=flash mapping.layers.fc1.adc_bits=4"),
        ("tiki_taka", "--mode functional --batch 4 crossbar.read_phases=2"),
        ("pcm_inference", "chip.tiles=2 dac.encoding=bit_stream"),
    ],
)
def test_the_items_add_up_to_what_the_modules_charged(sim, config, options):
    names = [layer["name"] for layer in sim.report(config, "lenet5", options)["layers"]]
    report = sim.report(config, "lenet5", options, *(f"--explain {name}" for name in names))
    for layer, explanation in zip(report["layers"], report["explanations"], strict=True):
        items = [item for phase in explanation["phases"] for item in phase["items"]]
        priced = sum(item["events"] * item["unit_energy_j"] for item in items)
        assert priced == approx(layer["energy_j"], rel=1e-9, abs=0)
        assert all(item["energy_keys"] for item in items)


def test_a_layer_names_whom_it_waited_for(sim):
    slow = "mapping.layers.{0}.dac_bits=12 dac.encoding=pulse_width dac.bits=2 --explain {1}"
    net = sim.write("n.yaml", PAIR)
    report = sim.report("ideal", net, slow.format("first", "second"), "--batch 10")
    wait = report["explanations"][0]["phases"][0]["waits"][0]
    assert (wait["for"], wait["layer"]) == ("input", "first")
    assert wait["time_s"] == approx(10 * 2047e-9, rel=0.05)
    small = "--batch 200 buffer.local_size=4KiB buffer.global_size=0"
    report = sim.report("ideal", net, slow.format("second", "first"), small)
    wait = report["explanations"][0]["phases"][0]["waits"][0]
    assert (wait["for"], wait["layer"]) == ("room", "second")
    assert wait["time_s"] > 0.8 * 200 * 2047e-9


def test_each_format_explains_and_a_wrong_name_is_refused(sim):
    assert "adc.energy_per_bit" in sim.run("0.1/ttv2", "mlp", "--explain fc1").stdout
    rows = csv.DictReader(io.StringIO(sim.run("ttv2", "mlp", "--explain fc1 --format csv").stdout))
    assert ("update", "fast_pulse") in {(row["phase"], row["item"]) for row in rows}
    sim.refuses(("ttv2", "mlp", "--explain fc11"), "has no layer", 'did you mean "fc1"')


def test_read_phases_repeat_the_pass_but_not_the_cells_current(sim):
    net = sim.write("n.yaml", SINGLE)
    one, four = (sim.report("0.1/ideal", net, FIXED, f"crossbar.read_phases={n}") for n in (1, 4))
    assert four["total"]["latency_s"] - one["total"]["latency_s"] == approx(3 * 40e-9)
    before, after = (report["total"]["energy_by_component_j"] for report in (one, four))
    assert after["adc"] / before["adc"] == approx(4)
    assert (after["crossbar"] - before["crossbar"]) * 1e18 == approx(3 * 100 * 512 * 8)


def test_without_a_sample_and_hold_passes_and_conversions_add(sim):
    net = sim.write("n.yaml", SINGLE)
    for holds, nanoseconds in (("true", 10 * 40 + 7), ("false", 10 * (40 + 7))):
        report = sim.report("ideal", net, FIXED, f"adc.sample_and_hold={holds} --batch 10")
        assert report["total"]["busiest"]["tile"]["busy_s"] * 1e9 == approx(nanoseconds)


def test_lifetime_follows_from_each_arrays_pulses(sim):
    rates = "assume.pulse_density=0.5 assume.transfer_pulse_density=0.2 optimizer.transfer_every=4"
    limits = "endurance.pulses=1e6 endurance.fast_pulses=1e12"
    total = sim.report("ttv2", sim.write("n.yaml", SINGLE), rates, limits, "--batch 8")["total"]
    fast, weights = total["endurance"]["fast"], total["endurance"]["weights"]
    assert fast["pulses_per_device"] == approx(8 * 0.5)
    assert fast["lifetime_samples"] == approx(2e12)
    # Every fourth sample writes one of the 100 rows.
    assert weights["pulses_per_device_and_sample"] == approx(0.2 / 4 / 100)
    assert weights["lifetime_s"] == approx(1e6 / 5e-4 / total["samples_per_s"])


def test_stages_wear_the_tiles_that_they_share(sim):
    net = sim.write("n.yaml", PAIR)
    assert "endurance" not in sim.report("pcm_inference", net)["total"]
    staged = sim.report("pcm_inference", net, "chip.tiles=1 --steps 3")["total"]["endurance"]
    assert staged["weights"]["pulses_per_device"] == 2 * 3


def test_a_resumed_run_has_the_unbroken_runs_wear(sim):
    run = ("ttv2", sim.write("n.yaml", PAIR), "--mode functional --batch 4")
    sim.report(*run, "--steps 2 --checkpoint saved")
    resumed = sim.report(*run, "--steps 5 --resume saved")["total"]["endurance"]
    unbroken = sim.report(*run, "--steps 5")["total"]["endurance"]
    for array in ("weights", "fast"):
        assert resumed[array]["lifetime_samples"] == unbroken[array]["lifetime_samples"]
