"""One network has one cost, whichever exporter wrote it. These files need no PyTorch."""

import numpy as np
import pytest
from conftest import DATA
from export_checks import EXPORTS, PIECES, check_costs, check_values

FOLDER = DATA / "exports"
CASES = sorted(file.parent.name for file in FOLDER.glob("*/net.yaml"))


def test_multihead_attention_and_silu_cost_what_their_yaml_does(sim):
    own, exported = check_costs(sim, DATA / "faults/cost-depends-on-exporter")
    assert own["memory"]["local_buffer"]["written_bytes"] == 5376
    for total in exported:
        assert total["memory"]["local_buffer"]["written_bytes"] <= 1.25 * 5376


@pytest.mark.parametrize("name", CASES)
def test_exports_give_pytorchs_values_at_their_yamls_cost(sim, name):
    check_costs(sim, FOLDER / name)
    for file in EXPORTS:
        check_values(sim, FOLDER / name, file)


@pytest.mark.parametrize("name", ["gpt2_sdpa", "llama_eager", "multihead"])
def test_training_changes_the_same_weights_with_and_without_passes(sim, name):
    folder = FOLDER / name
    np.save(sim.folder / "t.npy", np.zeros(np.load(folder / "y.npy").shape[:-1], np.int64))
    files = ("--input", folder / "x.npy", "--input", folder / "real.npy", "--target t.npy")
    run = ("ideal", folder / "script.onnx", "optimizer.kind=sgd --mode functional", *files)
    assert not PIECES & set(sim.report(*run, "--save-weights fused")["total"]["digital_operators"])
    sim.report(*run, "--no-passes --save-weights plain")
    sim.report(*run[:2], "--mode functional --save-weights start", *files[:4], "--no-passes")
    changed = 0
    for file in (sim.folder / "plain").glob("*.npy"):
        np.testing.assert_allclose(
            np.load(sim.folder / "fused" / file.name), np.load(file), 0, 1e-5
        )
        changed += not np.allclose(
            np.load(sim.folder / "start" / file.name), np.load(file), 0, 1e-4
        )
    assert changed >= 4
    dynamo = sim.report("ttv2", folder / "dynamo.onnx")
    assert not PIECES & set(dynamo["total"]["digital_operators"])


def test_projections_get_their_own_tiles_only_where_that_saves_rounds(sim):
    def tiles(*options):
        return sim.report("pcm_inference", FOLDER / "multihead/script.onnx", *options)["total"][
            "tiles"
        ]

    assert tiles("adc.count=128") == 4  # 3 x 48 columns would take two rounds of 128 ADCs
    assert tiles("adc.count=256") == tiles("adc.count=128 --skip-pass split_projections") == 2
    assert tiles("adc.count=128 chip.tiles=2") == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("key_heads: 3", "key_heads: 3 does not divide 4 heads"),
        ("rotary_base: 100", "heads of even width"),
        ("packed: true, rotary_base: 100", "packed: one matrix is for self-attention"),
    ],
)
def test_attention_keys_that_do_not_fit_are_refused(sim, keys, message):
    file = sim.write("a.yaml", f"input: [5, 12]\nlayers: [{{type: attention, heads: 4, {keys}}}]")
    sim.refuses(("ideal", file), "a.yaml:2", message)
