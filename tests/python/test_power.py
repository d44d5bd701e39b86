"""Static power: cases worked out by hand, and who owns each joule."""

import json
import re

import pytest
from random_cases import random_case

CHAIN = """input: [16]
layers:
  - {name: a, type: linear, out_features: 16, bias: false}
  - {name: b, type: linear, out_features: 16, bias: false}
"""
# A layer takes 1 ms, all else takes no time, and nothing leaks.
BARE = (
    "--task inference --batch 1 adc.conversion_time=1ms adc.conversion_energy=0 "
    "crossbar.read_time=1ps manager.frequency=1e15 digital.frequency=1e15 buffer.bandwidth=1e20 "
    "noc.bandwidth=1e20 dram.bandwidth=1e20 buffer.latency=0 noc.latency=0 dram.latency=0 "
    "dma.latency=0 tile.leakage=0 digital.lane_leakage=0 buffer.leakage_per_mib=0 "
    "noc.router_leakage=0 link.static_power=0 dram.static_power=0 "
)
GATED = (
    "power.gating=power power.off_share=0.1 power.retention_share=0.5 power.wake_time=0 "
    "power.break_even_time=0 power.idle_threshold=0 "
)


def close(value):
    return pytest.approx(value, rel=1e-4)


@pytest.fixture
def chain(sim):
    file = sim.write("chain.yaml", CHAIN)
    return lambda options: sim.report("0.1/ideal", file, BARE + options)


def millijoules(report):
    """Of a, of b, and of no layer."""
    owned = [layer["static_energy_j"] for layer in report["layers"]]
    return [1e3 * joules for joules in (*owned, report["total"]["unowned_static_energy_j"])]


def test_without_gating_a_layer_pays_for_its_tile_all_the_time(chain):
    report = chain("tile.leakage=1W chip.tiles=3")
    assert report["total"]["latency_s"] == close(2e-3)
    assert millijoules(report) == close([2, 2, 2])
    assert report["total"]["peak_power_w"] == pytest.approx(3, rel=1e-3)


def test_a_tile_sleeps_before_its_turn_and_after_its_idle_threshold(chain):
    report = chain(GATED + "tile.leakage=1W chip.tiles=3 power.idle_threshold=250us")
    assert millijoules(report) == close([1 + 0.25 + 0.1 * 0.75, 0.1 + 1, 0.1 * 2])


def test_waking_takes_time_and_energy(chain):
    report = chain(GATED + "tile.leakage=1W power.wake_time=500us power.break_even_time=100us")
    assert report["total"]["latency_s"] == close(3e-3)
    each = 1.5 + 0.1 * 1.5 + 0.9 * 0.1
    assert millijoules(report) == close([each, each, 0])


def test_a_stopped_clock_saves_its_own_power_and_no_leakage(chain):
    options = "tile.leakage=1W power.clock_ratio=2 "
    assert millijoules(chain(options)) == close([6, 6, 0])
    assert millijoules(chain(options + "power.gating=clock")) == close([3 + 1, 1 + 3, 0])


def test_volatile_cells_that_hold_weights_never_sleep(chain):
    cells = "tile.rows=100 tile.columns=100 crossbar.cell_leakage=100uW chip.tiles=3 "
    assert millijoules(chain(GATED + cells)) == close([2, 2, 0.1 * 2])


def test_a_buffer_retains_its_data_and_switches_off_its_spare_room(chain):
    options = GATED + "buffer.global_size=0 buffer.local_size=1MiB buffer.leakage_per_mib=1W "
    drowsy, awake = (chain(options + f"power.awake_size={size}") for size in ("0", "1MiB"))
    used = drowsy["total"]["memory"]["local_buffer"]["used_bytes"] / 2**20
    assert sum(millijoules(drowsy)[:2]) == close(2 * used * 0.5)
    assert sum(millijoules(awake)[:2]) == close(2 * used)
    assert millijoules(awake)[2] == close(2 * (1 - used) * 0.1)


def test_a_dram_powers_only_the_eighth_that_holds_data(sim):
    file = sim.write("three.yaml", CHAIN + "  - {type: linear, out_features: 16, bias: false}\n")
    total = sim.report("0.1/ideal", file, BARE + GATED + "dram.static_power=1W")["total"]
    # The first layer holds it for its inputs, and the last for its outputs.
    assert total["static_by_component_j"]["dram"] == close(1e-3 * ((2 + 0.5) / 8 + 3 * 0.1 * 7 / 8))


@pytest.mark.parametrize(
    ("options", "watts"),
    [
        ("power.window=100us", 1.1),
        ("power.window=100us power.idle_threshold=500us", 2),
        ("power.window=1ms power.idle_threshold=500us", 1 + 0.5 + 0.1 * 0.5),
        ("power.window=400us power.break_even_time=200us", 1.1 + 0.9 * 200 / 400),
        ("power.window=100us adc.conversion_energy=1mJ", 1.1 + 16),
        ("power.window=1s", 1.1),
    ],
)
def test_peak_power_is_the_highest_mean_of_a_window(chain, options, watts):
    report = chain(f"{GATED} tile.leakage=1W {options}")
    assert report["total"]["peak_power_w"] == pytest.approx(watts, rel=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_layers_components_and_the_total_agree(sim, seed):
    case, static = random_case(sim, seed), {}
    for gating in ("none", "clock", "power"):
        report = sim.report(*case, f"power.gating={gating} power.clock_ratio=0.5")
        total, layers = report["total"], report["layers"]
        static[gating] = total["energy_by_component_j"]["static"]
        shares = [layer["static_energy_j"] for layer in layers] + [total["unowned_static_energy_j"]]
        assert min(shares) >= 0
        assert sum(shares) == pytest.approx(static[gating], rel=1e-9)
        parts = total["static_by_component_j"].values()
        assert sum(parts) == pytest.approx(static[gating], rel=1e-9)
        phases = ("forward", "backward", "update")
        dynamic = sum(layer[phase]["energy_j"] for layer in layers for phase in phases)
        assert dynamic + sum(shares) == pytest.approx(total["energy_j"], rel=1e-9)
        assert total["peak_power_w"] >= total["mean_power_w"] * (1 - 1e-9)
    assert static["power"] < static["clock"] <= static["none"]


def test_a_components_static_power_follows_its_count_and_its_node(sim):
    def watts(options):
        total = sim.report("tiki_taka", "mlp", f"--batch 1 power.gating=none {options}")["total"]
        return {name: e / total["latency_s"] for name, e in total["static_by_component_j"].items()}

    few, many = watts("adc.count=16"), watts("adc.count=64")
    assert many == close(few | {"adc": 4 * few["adc"]})
    assert watts("adc.count=16 technology.node=14nm")["adc"] == close(few["adc"] / 2)


def test_extrapolated_steps_sleep_as_simulated_ones_do(sim):
    short, full = (
        sim.report("tiki_taka", "mlp", f"--batch 4 --steps 300 simulation.steady_state={flag}")
        for flag in ("true", "false")
    )
    assert short["steady_state"]["extrapolated_steps"] > 200
    for field in ("static_by_component_j", "peak_power_w"):
        assert short["total"][field] == pytest.approx(full["total"][field], rel=0.02)


def test_the_timelines_power_adds_up_to_the_runs_energy(sim):
    total = sim.report("tiki_taka", "lenet5", "--batch 2 --trace t.json")["total"]
    events = json.loads((sim.folder / "t.json").read_text())["traceEvents"]
    points = [(each["ts"] * 1e-6, each["args"]["watts"]) for each in events if each["ph"] == "C"]
    ends = [time for time, _ in points[1:]] + [total["latency_s"]]
    energy = sum((end - time) * watts for (time, watts), end in zip(points, ends, strict=True))
    assert energy == pytest.approx(total["energy_j"], rel=1e-3)
    assert max(watts for _, watts in points[:-1]) == close(total["peak_power_w"])


def test_the_default_table_adds_up_to_the_runs_energy(sim):
    scale = {"p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3}
    for config in ("tiki_taka", "pcm_inference"):
        rows = re.split(r"^=.*$", sim.run(config, "lenet5").stdout, flags=re.M)[1]
        assert "(no layer)" in rows
        cells = re.findall(r"([\d.]+) ([pnµm])J", rows)
        energy = sim.report(config, "lenet5")["total"]["energy_j"]
        assert sum(float(n) * scale[unit] for n, unit in cells) == pytest.approx(energy, rel=5e-3)


def test_contradictory_settings_are_refused_with_their_line(sim):
    config = sim.write("chip.yaml", "extends: ideal.yaml\npower:\n  retention_share: 0.01\n")
    sim.refuses((config, "mlp"), "chip.yaml:3", "power.off_share")
    config = sim.write("chip.yaml", "extends: ideal.yaml\npower:\n  off_share: 0.9\n")
    sim.refuses((config, "mlp"), "chip.yaml:3", "power.retention_share")
    config = sim.write("chip.yaml", "extends: ideal.yaml\npower:\n  gating: sometimes\n")
    sim.refuses((config, "mlp"), "chip.yaml:3", "none, clock")
