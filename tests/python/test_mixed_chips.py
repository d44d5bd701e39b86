"""Chips with several types of tile."""

import numpy as np
import pytest

CHIP = """extends: pcm_inference.yaml
tile_types:
  small:
    tile: {rows: 64, columns: 64}
    adc: {bits: 6, count: 16}
  array:
    count: 2
    tile: {kind: systolic, rows: 32, columns: 32}
mapping:
  layers:
    fc2: {tile: small}
    fc3: {tile: array}
"""
SMALL = "tile.rows=64 tile.columns=64 adc.bits=6 adc.count=16"


def area(report, component):
    return report["total"]["area_by_component_mm2"][component]


def test_each_layer_costs_what_it_would_on_a_chip_of_its_type(sim):
    mixed = sim.report(sim.write("chip.yaml", CHIP), "mlp")
    large, small = sim.report("pcm_inference", "mlp"), sim.report("pcm_inference", "mlp", SMALL)
    fc1, _, fc2, _, fc3 = mixed["layers"]
    assert [each["tile_type"] for each in (fc1, fc2, fc3)] == ["default", "small", "array"]
    for own, alone in ((fc1, large["layers"][0]), (fc2, small["layers"][2])):
        assert own["tiles"] == alone["tiles"]
        for component in ("adc", "dac", "crossbar"):
            expected = alone["energy_by_component_j"][component]
            assert own["energy_by_component_j"][component] == pytest.approx(expected, rel=0.02)
    assert (fc3["tile_kind"], fc3["folds"], mixed["total"]["chip_tiles"]) == ("systolic", 2, 12)
    each_large, each_small = (area(run, "adc") / run["total"]["tiles"] for run in (large, small))
    assert area(mixed, "adc") == pytest.approx(2 * each_large + 8 * each_small)
    assert mixed["config"]["tile_types.small.adc.bits"] == 6
    shares = sum(layer["static_energy_j"] for layer in mixed["layers"])
    total = mixed["total"]
    assert shares + total["unowned_static_energy_j"] == pytest.approx(total["static_energy_j"])
    assert total["static_by_component_j"]["systolic"] > 0


def test_a_layers_fine_converter_enlarges_only_its_own_tiles(sim):
    plain, fine, mixed = (
        sim.report("pcm_inference", "mlp", keys)
        for keys in ("", "adc.bits=10", "mapping.layers.fc3.adc_bits=10")
    )
    assert area(mixed, "adc") == pytest.approx(0.75 * area(plain, "adc") + 0.25 * area(fine, "adc"))


def test_each_type_computes_its_own_values(sim):
    weight, x = np.eye(8) * 3, np.arange(8, dtype=np.float32)[None]
    exact = "tile_types.exact.tile.kind=digital_imc"
    _, noisy = sim.outputs("pcm_inference", sim.linear(weight), x, exact)
    _, outputs = sim.outputs(
        "pcm_inference", "linear.yaml", x, exact, "mapping.layers.fc.tile=exact"
    )
    np.testing.assert_array_equal(outputs, 3 * x)
    assert np.abs(noisy - 3 * x).max() > 0.01


@pytest.mark.parametrize("mode", ["timing", "functional"])
def test_analog_and_digital_tiles_train_side_by_side(sim, mode):
    types = "tile_types.array.tile.kind=systolic tile_types.array.count=1"
    report = sim.report("ttv2", "mlp", types, "mapping.layers.fc1.tile=array --mode", mode)
    fc1, _, fc2 = report["layers"][:3]
    assert (fc1["optimizer_tiles"], fc1["update"]["transfer_matvecs"]) == (0, 0)
    assert fc1["update"]["digital_tile_macs"] == 64 * 784 * 256
    assert fc2["optimizer_tiles"] == 1
    assert fc2["update"]["transfer_matvecs"] > 0


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("tile_types: {a: {noc: {bandwidth: 1}}}", ["chip.yaml:2", "whole chip"]),
        ("tile_types: {a: {adc: {bitz: 4}}}", ["chip.yaml:2", "adc.bits"]),
        ("tile_types: {a: {count: 0}}", ["chip.yaml:2", "tile_types.a.count"]),
        ("tile_types: {cores: {count: 1}}", ["chip.yaml:2", '"cores"']),
        ("tile_types: {a: 3}", ["chip.yaml:2", "keys below it"]),
        ("mapping: {layers: {fc1: {tile: b}}}", ["chip.yaml:2", "one of default"]),
        (
            "tile_types: {a: {count: 2}}\nmapping: {layers: {fc1: {tile: a}}}",
            ["chip.yaml:2", "tile_types.a.count", "cannot run in stages"],
        ),
    ],
)
def test_bad_types_are_refused_with_their_line(sim, text, parts):
    sim.refuses([sim.write("chip.yaml", f"extends: tiki_taka.yaml\n{text}\n"), "mlp"], *parts)
