"""Digital work on several cores, and weights that are tiled for reuse."""

import numpy as np
import pytest

CONVOLUTIONS = """input: [512, 7, 7]
blocks:
  b:
    layers:
      - {name: c, type: conv2d, out_channels: 512, kernel: 3, padding: 1, placement: digital,
         bias: false}
layers:
  - {name: l, type: b, repeat: 2}
"""
ATTENTION = "input: [64, 256]\nlayers: [{name: attn, type: attention, heads: 8, causal: true}]\n"
TRANSFORMER = """input: [40, 64]
layers:
  - {name: norm, type: layer_norm}
  - {name: attn, type: attention, heads: 4, key_heads: 2, causal: true}
  - {name: up, type: linear, out_features: 256, placement: digital}
  - {type: gelu}
  - {name: down, type: linear, out_features: 16, placement: digital}
"""
SLOW_CORES = "chip.tiles=40 cluster.tiles=2 digital.lanes=2"
OPS = ("digital_macs", "digital_ops", "matvecs")


def counts(total):
    return [total[phase][name] for phase in ("forward", "backward", "update") for name in OPS]


@pytest.mark.parametrize("machine", ["", "chip.tiles=76", "chip.tiles=76 --batch 6"])
def test_weights_that_fit_no_buffer_leave_the_dram_once_a_step(sim, machine):
    file = sim.write("net.yaml", CONVOLUTIONS)
    total = sim.report("pcm_inference", file, "buffer.global_size=1MiB --steps 2", machine)["total"]
    assert total["memory"]["dram"]["weight_read_bytes"] == 2 * 9 * 2**20
    roomy = sim.report("pcm_inference", file, machine)["total"]
    assert roomy["memory"]["dram"]["weight_read_bytes"] == 0


def test_products_use_the_cores_that_the_chip_has(sim):
    file = sim.write("net.yaml", CONVOLUTIONS)
    one, many = (sim.report("pcm_inference", file, f"chip.tiles={n}") for n in (4, 76))
    assert many["layers"][0]["cores"] == 19
    assert counts(many["total"]) == counts(one["total"])
    assert many["total"]["latency_s"] < one["total"]["latency_s"] / 10


def test_attention_is_spread_by_head_and_reads_its_keys_once(sim):
    file = sim.write("net.yaml", ATTENTION)
    spread, alone = (
        sim.report("ideal", file, f"chip.tiles=64 mapping.spread={on}") for on in ("true", "false")
    )
    assert (spread["layers"][0]["cores"], alone["layers"][0]["cores"]) == (8, 1)
    assert counts(spread["total"]) == counts(alone["total"])
    assert spread["total"]["forward"]["buffer_bytes"] == alone["total"]["forward"]["buffer_bytes"]
    assert spread["total"]["latency_s"] < alone["total"]["latency_s"] / 4


@pytest.mark.parametrize("steps", [1, 400])
def test_cores_can_skip_the_masked_half_of_causal_attention(sim, steps):
    file = sim.write("net.yaml", ATTENTION.replace("64, 256", "8, 32"))
    full, half = (
        sim.report("ideal", file, f"digital.skip_masked={on} --steps {steps}")["total"]
        for on in ("false", "true")
    )
    assert full["forward"]["digital_macs"] == steps * 8 * 8 * 2 * 32
    assert half["forward"]["digital_macs"] == steps * (8 * 9 // 2) * 2 * 32
    assert half["energy_j"] < full["energy_j"]


@pytest.mark.parametrize("keys", ["", "buffer.global_size=0 buffer.local_size=16KiB"])
@pytest.mark.parametrize("ahead", ["true", "false"])
def test_spreading_changes_neither_counts_nor_trained_weights(sim, keys, ahead):
    run = ("analog_sgd", sim.write("net.yaml", TRANSFORMER), SLOW_CORES, keys)
    training = f"--mode functional --batch 2 --steps 2 simulation.values_ahead={ahead}"
    alone = sim.report(*run, training, "mapping.spread=false --save-weights alone")
    spread = sim.report(*run, training, "--save-weights spread")
    assert min(layer["cores"] for layer in spread["layers"][:5]) > 1
    assert counts(spread["total"]) == counts(alone["total"])
    for file in (sim.folder / "alone").glob("*.npy"):
        np.testing.assert_array_equal(np.load(sim.folder / "spread" / file.name), np.load(file))


def test_a_stream_that_its_own_buffer_cannot_hold_goes_next_door(sim):
    local, in_order = (
        sim.report("analog_sgd", "resnet32_cifar", f"--batch 4 mapping.placement={rule}")["total"]
        for rule in ("local", "in_order")
    )
    traffic = [run["memory"]["global_buffer"]["read_bytes"] for run in (local, in_order)]
    assert traffic[0] < traffic[1]
    dynamic = [run["energy_j"] - run["static_energy_j"] for run in (local, in_order)]
    assert dynamic[0] < dynamic[1]


def test_spreading_does_not_slow_mixed_precision(sim):
    spread, alone = (
        sim.report("mixed_precision", "resnet", f"mapping.spread={on}")["total"]["latency_s"]
        for on in ("true", "false")
    )
    assert spread <= 1.03 * alone
