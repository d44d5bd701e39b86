"""Systolic arrays and digital in-memory macros."""

import math
import random

import numpy as np
import pytest

FREE_FABRIC = (
    "digital.frequency=1e15 buffer.bandwidth=1e20 noc.bandwidth=1e20 dram.bandwidth=1e20 "
    "buffer.latency=0 buffer.global_latency=0 noc.latency=0 dram.latency=0 dma.latency=0 "
    "power.wake_time=0"
)
KINDS = ["systolic", "digital_imc"]
# SCALE-Sim 3.0.0's compute cycles: rows, columns, M, N, K and cycles.
SCALE_SIM = [
    (32, 32, 256, 64, 64, 1399),
    (32, 32, 49, 96, 200, 3002),
    (16, 64, 128, 100, 40, 1331),
    (64, 64, 1, 128, 256, 1527),
    # Drawn at random, and run weight stationary without stalls.
    (16, 4, 67, 5, 21, 403),
    (16, 4, 8, 88, 19, 1847),
    (32, 16, 15, 44, 60, 557),
    (32, 24, 51, 34, 45, 547),
    (16, 16, 112, 46, 103, 3317),
    (32, 16, 40, 66, 54, 1179),
    (16, 64, 108, 54, 63, 807),
    (8, 64, 73, 47, 57, 1207),
    (32, 64, 52, 9, 63, 355),
    (4, 16, 18, 69, 23, 1199),
]


def product(sim, vectors, outputs, inputs):
    layer = f"{{name: fc, type: linear, out_features: {outputs}, bias: false}}"
    return sim.write("product.yaml", f"input: [{vectors}, {inputs}]\nlayers: [{layer}]\n")


def cycles_on_one_array(sim, rows, columns, *sizes):
    array = f"chip.tiles=1 tile.rows={rows} tile.columns={columns} systolic.frequency=1MHz"
    report = sim.report("systolic", product(sim, *sizes), array, FREE_FABRIC)
    return report["total"]["latency_s"] * 1e6


@pytest.mark.parametrize("case", SCALE_SIM)
def test_a_systolic_array_takes_the_cycles_of_scale_sim(sim, case):
    assert cycles_on_one_array(sim, *case[:5]) == pytest.approx(case[5], abs=1.01)


def test_each_fold_loads_fills_and_drains_the_array(sim):
    rng = random.Random(0)
    for _ in range(12):
        rows, columns = rng.choice([4, 16, 50, 256]), rng.choice([8, 32, 256])
        vectors, outputs, inputs = (rng.randint(1, most) for most in (2000, 100, 100))
        folds = math.ceil(inputs / rows) * math.ceil(outputs / columns)
        cycles = cycles_on_one_array(sim, rows, columns, vectors, outputs, inputs)
        assert cycles == pytest.approx(folds * (2 * rows + columns + vectors - 2), rel=1e-3)


@pytest.mark.parametrize(
    ("keys", "cycles"),
    [("", 8), ("bits_per_cycle=2", 4), ("weights_per_multiplier=4", 16), ("input_bits=4", 4)],
)
def test_a_macro_takes_its_inputs_bit_by_bit(sim, keys, cycles):
    options = f"digital_imc.frequency=1MHz {keys and 'digital_imc.' + keys} {FREE_FABRIC}"
    total = sim.report("digital_imc", product(sim, 10, 30, 100), options)["total"]
    assert total["latency_s"] == pytest.approx(10 * cycles * 1e-6, rel=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_energy_area_and_counts_are_those_of_digital_products(sim, kind):
    costs = f"{kind}.mac_energy=1pJ {kind}.write_energy=2pJ {kind}.weight_area=10um2"
    sizes = "chip.tiles=2 tile.rows=16 tile.columns=16"
    report = sim.report(kind, product(sim, 10, 30, 40), costs, sizes)
    total, layer = report["total"], report["layers"][0]
    assert total["energy_by_component_j"][kind] == pytest.approx((12_000 + 2 * 1200) * 1e-12)
    assert total["area_by_component_mm2"][kind] == pytest.approx(2 * 256 * 10e-6)
    assert total["area_by_component_mm2"]["adc"] == total["forward"]["adc_conversions"] == 0
    counts = [total["forward"][f"{name}_macs"] for name in ("analog", "digital", "digital_tile")]
    assert counts == [0, 12_000, 12_000]
    assert (layer["placement"], layer["tile_kind"], layer["folds"]) == ("digital_tiles", kind, 3)


def test_the_macros_figures_are_the_fitted_laws(sim):
    total = sim.report("digital_imc", product(sim, 1, 256, 256), "technology.supply=1V")["total"]
    # configs/library/fitted.yaml, for one column: eight cycles of the adders and the accumulator.
    column = 8 * (2.51 * 256 * 8 + 97.6) * 1e-15
    assert total["energy_by_component_j"]["digital_imc"] == pytest.approx(256 * column, rel=0.01)
    assert total["interval"]["energy_low_j"] < total["energy_j"]


def rounded(values, bits):
    """Each row to integers of so many bits, times a power of two."""
    peak = np.abs(values).max(axis=-1, keepdims=True)
    step = 2.0 ** np.ceil(np.log2(peak / (2 ** (bits - 1) - 1)))
    return np.round(values / step) * step


@pytest.mark.parametrize("kind", KINDS)
def test_values_are_exact_at_the_stated_widths(sim, kind):
    rng = np.random.default_rng(0)
    weight, x = rng.integers(-127, 128, (20, 100)), rng.integers(-127, 128, (5, 100))
    small = "chip.tiles=2 tile.rows=32 tile.columns=8"
    _, outputs = sim.outputs(kind, sim.linear(weight), x.astype(np.float32), small)
    np.testing.assert_array_equal(outputs, x @ weight.T)
    weight, x = rng.normal(size=(20, 100)), rng.normal(size=(5, 100)).astype(np.float32)
    widths = f"{kind}.weight_bits=4 {kind}.input_bits=6"
    _, outputs = sim.outputs(kind, sim.linear(weight), x, widths)
    np.testing.assert_allclose(outputs, rounded(x, 6) @ rounded(weight, 4).T, atol=1e-5)


NETWORK = """input: [3, 8, 8]
layers:
  - {name: a, type: conv2d, out_channels: 12, kernel: 3, padding: 1}
  - {type: batch_norm}
  - {type: relu}
  - {name: b, type: conv2d, out_channels: 12, kernel: 3, padding: 1, groups: 3}
  - {type: add, inputs: [a, b]}
  - {type: flatten}
  - {name: c, type: linear, out_features: 10}
"""
RECURRENT = """input: [5, 20]
layers:
  - {name: a, type: lstm, hidden_size: 24}
  - {name: c, type: linear, out_features: 3}
"""


@pytest.mark.parametrize("network", [NETWORK, RECURRENT], ids=["convolutional", "recurrent"])
@pytest.mark.parametrize(
    "machine",
    ["chip.tiles=auto", "chip.tiles=3", "chip.tiles=3 simulation.values_ahead=false"],
)
def test_training_on_wide_digital_tiles_is_plain_gradient_descent(sim, network, machine):
    run = (sim.write("net.yaml", network), "--mode functional --task training --batch 4 --steps 3")
    sim.report("systolic", *run, "mapping.layers.*.placement=digital --save-weights cores")
    wide = "systolic.weight_bits=24 systolic.input_bits=24 tile.rows=16 tile.columns=8"
    total = sim.report("systolic", *run, wide, machine, "--save-weights tiles")["total"]
    assert total["update"]["pulses"] == total["optimizer_tiles"] == 0
    assert total["update"]["digital_tile_macs"] == total["forward"]["digital_tile_macs"]
    files = list((sim.folder / "cores").glob("*.npy"))
    assert len(files) > 3
    for file in files:
        trained = np.load(sim.folder / "tiles" / file.name)
        np.testing.assert_allclose(trained, np.load(file), atol=2e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_of_training_moves_each_weight_and_gradient_through_memory(sim, kind):
    options = "--task training chip.tiles=1 tile.rows=16 tile.columns=16 --steps 2"
    total = sim.report(kind, product(sim, 10, 32, 48), options)["total"]
    read, written = (
        sum(memory[f"weight_{way}_bytes"] for memory in total["memory"].values())
        for way in ("read", "written")
    )
    # A load and the step's two reads; the gradient and the step's two writes.
    assert (read, written) == (2 * 3 * 32 * 48 * 2, 2 * 3 * 32 * 48 * 2)


def test_keys_that_do_not_go_together_are_refused(sim):
    sim.refuses(["digital_imc", "mlp", "digital_imc.bits_per_cycle=9"], "digital_imc.input_bits")
    assert "no effect" in sim.run("systolic", "mlp", "adc.bits=4").stderr


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("mapping.weight_slices=4", "mapping.weight_slices has no effect"),
        ("programming.weight_bits=4", "programming.weight_bits has no effect"),
        ("mapping.layers.*.adc_bits=4", "adc_bits and dac_bits have no effect"),
        ("systolic.input_bits=24", "exceed digital.word_bits"),
    ],
)
def test_settings_that_digital_tiles_do_not_follow_get_a_warning(sim, setting, warning):
    assert warning in sim.run("systolic", "mlp", setting).stderr


def test_the_table_names_the_optimizer_of_digital_tiles(sim):
    run = ("systolic", "mlp", "--task training digital_optimizer.kind=adam")
    assert "training with adam" in sim.run(*run).stdout


def test_a_multiplier_cannot_serve_more_rows_than_there_are(sim):
    run = ("digital_imc", "mlp", "digital_imc.weights_per_multiplier=65536")
    sim.refuses(run, "weights_per_multiplier", "tile.rows")
