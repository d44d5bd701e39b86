"""Networks on fewer tiles than they need, and layers that share a tile."""

import numpy as np
import pytest
from random_cases import how_many, random_case

SHARED = """input: [40]
layers:
  - {name: a, type: linear, out_features: 40}
  - {name: b, type: linear, out_features: 40}
  - {name: c, type: linear, out_features: 40, shares: a}
"""
RECURRENT = "input: [6, 20]\nlayers: [{type: lstm, hidden_size: 30}]\n"
UPWARDS = "input: [40, 4, 4]\nlayers: [{type: conv_transpose2d, out_channels: 9, kernel: 3}]\n"
SMALL_TILES = "tile.rows=16 tile.columns=16"


def test_a_folded_layer_pays_for_programming_and_partial_sums(sim):
    file = sim.linear(np.ones((20, 48)))
    costs = "programming.row_time=1ms programming.cell_energy=1pJ --no-passes --batch 5 --steps 2"
    whole, folded = (
        sim.report("ideal", file, SMALL_TILES, costs, f"chip.tiles={n}")["total"] for n in (6, 2)
    )
    assert (whole["stages"], folded["stages"], folded["used_tiles"]) == (1, 3, 2)
    assert folded["energy_by_component_j"]["programming"] == pytest.approx(2 * 960e-12)
    assert folded["latency_s"] == pytest.approx(2 * 3 * 16e-3, rel=1e-3)
    for count in ("matvecs", "analog_macs", "digital_ops"):
        assert folded["forward"][count] == whole["forward"][count]
    # Two of the folds each leave the sums of 10 outputs, for 10 vectors of 2 bytes.
    written = [
        run["memory"]["local_buffer"]["feature_map_written_bytes"] for run in (whole, folded)
    ]
    assert written[1] - written[0] == 2 * 10 * 10 * 2


@pytest.mark.parametrize(
    ("network", "shape"),
    [(SHARED, [40]), (RECURRENT, [6, 20]), (UPWARDS, [40, 4, 4])],
    ids=["shared", "recurrent", "transposed"],
)
@pytest.mark.parametrize("machine", ["chip.tiles=1", "chip.tiles=5 simulation.values_ahead=false"])
def test_any_network_gives_its_values_on_any_number_of_tiles(sim, network, shape, machine):
    x = np.random.default_rng(0).normal(size=(5, *shape)).astype(np.float32)
    run = ("pcm_inference", sim.write("net.yaml", network), x, SMALL_TILES, "--batch 2")
    plain, expected = sim.outputs(*run)
    report, outputs = sim.outputs(*run, machine)
    np.testing.assert_array_equal(outputs, expected)
    assert report["total"]["forward"]["matvecs"] == plain["total"]["forward"]["matvecs"]


@pytest.mark.parametrize("seed", range(how_many(6)))
def test_the_steady_state_counts_folds_as_the_full_run_does(sim, seed):
    _, file, _ = random_case(sim, seed)
    config, task = [("pcm_inference", "inference"), ("systolic", "training")][seed % 2]
    run = (config, file, f"chip.tiles={1 + seed % 3} --task {task} --steps 40")
    short, full = (sim.report(*run, f"simulation.steady_state={on}") for on in ("true", "false"))
    for phase in ("forward", "backward", "update"):
        for count, value in full["total"][phase].items():
            if isinstance(value, int):
                # Which lane takes a burst, and so its route, is estimated.
                tolerance = 0.01 if count == "noc_byte_hops" else 1e-3
                assert short["total"][phase][count] == pytest.approx(value, rel=tolerance), count
    for field in ("latency_s", "energy_j"):
        assert short["total"][field] == pytest.approx(full["total"][field], rel=0.01)


def test_small_layers_share_a_tile_and_keep_their_values(sim):
    x = np.random.default_rng(0).uniform(size=(2, 1, 28, 28))
    plain, expected = sim.outputs("pcm_inference", "lenet5", x)
    shared, outputs = sim.outputs("pcm_inference", "lenet5", x, "mapping.share_tiles=true")
    np.testing.assert_array_equal(outputs, expected)
    assert (plain["total"]["tiles"], shared["total"]["tiles"]) == (5, 1)
    assert shared["total"]["latency_s"] > plain["total"]["latency_s"]
    sim.refuses(["tiki_taka", "lenet5", "mapping.share_tiles=true"], "mapping.share_tiles")


def test_a_mapping_that_wastes_its_tiles_names_the_remedy(sim):
    depthwise = "{type: conv2d, out_channels: 40, kernel: 3, groups: 40}"
    file = sim.write("net.yaml", f"input: [40, 5, 5]\nlayers: [{depthwise}]\n")
    warning = sim.run("ideal", file).stderr
    assert "wastes most of its 40 tiles" in warning
    assert "mapping.pack_groups=true needs 1" in warning
    assert sim.run("ideal", file, "mapping.pack_groups=true").stderr == ""
    assert "mapping.replication=auto" in sim.run("ideal", "mlp", "chip.tiles=100").stderr
    staged = sim.run("ideal", "mlp", "chip.tiles=2 mapping.replication=auto").stderr
    assert "no layer is copied, since the network runs in" in staged
