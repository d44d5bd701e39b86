"""What makes a run quick changes none of its results."""

import numpy as np
import pytest
from conftest import DATA

RELEASED = DATA / "released"
BRANCHED = """input: [3, 6, 6]
layers:
  - {name: conv, type: conv2d, out_channels: 20, kernel: 3, padding: 1}
  - {name: norm, type: batch_norm}
  - {name: relu, type: relu}
  - {name: grouped, type: conv2d, out_channels: 20, kernel: 3, padding: 1, groups: 4}
  - {type: conv2d, out_channels: 20, kernel: 3, padding: 1, groups: 4, shares: grouped}
  - {name: drop, type: dropout, p: 0.2}
  - {type: add, inputs: [relu, drop]}
  - {type: conv_transpose2d, out_channels: 4, kernel: 2, stride: 2}
  - {type: max_pool2d, kernel: 3}
  - {type: flatten}
  - {type: linear, out_features: 9, placement: digital}
  - {type: linear, out_features: 3}
"""
SEQUENCE = """input: [5, 8]
layers:
  - {type: attention, heads: 2}
  - {type: lstm, hidden_size: 6, bidirectional: true}
  - {type: flatten}
  - {type: linear, out_features: 3}
"""
FLAT = "input: [7]\nlayers: [{type: linear, out_features: 5}, {type: relu}]\n"
UNEVEN = "--batch 3 --samples 5 --epochs 1"


@pytest.mark.parametrize(
    ("config", "network", "options"),
    [
        ("ttv2", BRANCHED, f"{UNEVEN} tile.rows=16 tile.columns=16 optimizer.gamma=0.5"),
        ("agad", BRANCHED, UNEVEN),
        ("mixed_precision", BRANCHED, f"{UNEVEN} mapping.pack_groups=true"),
        ("tiki_taka", SEQUENCE, f"{UNEVEN} forward.noise_management=average_abs_max"),
        ("pcm_inference", BRANCHED, f"{UNEVEN} calibration.samples=2 drift.times=0,1h"),
        ("pcm_inference", SEQUENCE, f"{UNEVEN} chip.tiles=4 mapping.stages=true"),
        ("pcm_inference", FLAT, "--batch 900 --steps 2 mapping.weight_slices=2"),
    ],
    ids=lambda value: value.split()[0],
)
def test_values_computed_ahead_are_those_of_the_bursts(sim, config, network, options):
    file = sim.write("net.yaml", network)

    def results(folder, more):
        saving = f"--save-weights {folder} --output {folder}/y.npy --save-profile {folder}.json"
        report = sim.report(config, file, "--mode functional", options, saving, more)
        del report["config"]
        return report, {each.name: each.read_bytes() for each in (sim.folder / folder).iterdir()}

    in_bursts = results("a", "simulation.values_ahead=false")
    assert results("b", "") == in_bursts
    assert results("c", "--threads 2") == in_bursts


@pytest.mark.parametrize("start", ["", f"--resume {RELEASED / 'ttv2.checkpoint'}"])
def test_a_seed_and_a_checkpoint_give_what_the_first_release_gave(sim, start):
    options = "--mode functional --seed 3 --steps 12 --save-weights w"
    sim.report("ttv2", RELEASED / "net.yaml", options, start)
    for file in (RELEASED / "ttv2").iterdir():
        # One pulse is 0.002. Instruction sets round sums differently, by far less.
        np.testing.assert_allclose(np.load(sim.folder / "w" / file.name), np.load(file), atol=2e-5)


def test_a_profile_of_the_first_release_gives_the_pulses_that_it_counted(sim):
    profile = RELEASED / "ttv2.profile.json"
    report = sim.report("ttv2", RELEASED / "net.yaml", "--steps 5 --profile", profile)
    assert report["total"]["update"]["pulses"] == 3601
