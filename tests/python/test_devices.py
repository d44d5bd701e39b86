"""Inference devices, their faults and their drift, and several programmings."""

import csv

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM, ROOT
from crosstile.cli import main

KINDS = ["pcm", "hermes", "hermes_one_device", "reram_wan", "reram_cmo", "statistics"]
TABLE = """target,time,mean,std
0,1,1e-6,0
20e-6,1,20e-6,1e-6
0,10000,1e-6,0
20e-6,10000,10e-6,3e-6
"""
EXACT = "forward.is_perfect=true mapping.weight_scaling_omega=0 device.drift_compensation=false "
TWO_LAYERS = """input: [12]
layers:
  - {name: first, type: linear, out_features: 12, bias: false, weight: first.npy}
  - {name: second, type: linear, out_features: 4, bias: false, weight: second.npy}
"""
LABELLED = "--mode functional --input x.npy --target labels.npy "


def chosen(sim, kind, key="device.kind"):
    sim.write("table.csv", TABLE)
    return f"{key}={kind} " + ("device.statistics=table.csv " if kind == "statistics" else "")


def held(sim, weights, *options, config="pcm_inference"):
    """The weights that exact reads find."""
    eye = np.eye(np.shape(weights)[1], dtype=np.float32)
    return sim.outputs(config, sim.linear(weights), eye, EXACT, *options)[1].T


def conductances(sim, weights, *options):
    held(sim, weights, *options, "--save-conductances cells")
    return np.load(next((sim.folder / "cells").glob("*.npy")))


@pytest.fixture
def labelled(sim):
    """One weight dwarfs the others of the second layer, so that layer suffers most."""
    random = np.random.default_rng(0)
    first, second = np.eye(12, dtype=np.float32), random.normal(size=(4, 12)).astype(np.float32)
    second[0, 0] = 15
    inputs = random.normal(size=(300, 12)).astype(np.float32)
    inputs[:, 0] = 0
    files = {"first": first, "second": second, "x": inputs, "labels": (inputs @ second.T).argmax(1)}
    for name, values in files.items():
        np.save(sim.folder / f"{name}.npy", values)
    sim.write("net.yaml", TWO_LAYERS)
    return sim


def test_a_table_is_interpolated_in_the_target_and_the_logarithm_of_time(sim):
    weights = np.full((100, 100), 0.5)
    weights[0, 0] = 1
    table = "device.statistics=" + sim.write("table.csv", TABLE)
    cells = conductances(sim, weights, table, "drift.times=1,100,10000")
    assert cells.shape == (3, 2, 100, 100)
    assert cells[:, 0].mean((1, 2)) == pytest.approx([10.5e-6, 8e-6, 5.5e-6], rel=0.01)
    assert cells[:, 0].std((1, 2)) == pytest.approx([0.5e-6, 1e-6, 1.5e-6], rel=0.04)
    assert cells[:, 1] == pytest.approx(1e-6)


def test_a_table_from_a_spreadsheet_is_found_beside_its_config(sim):
    (sim.folder / "own").mkdir()
    rows = [line.split(",") for line in TABLE.replace("20e-6", "2.0E-05").splitlines()]
    lines = [";".join(row[::-1]).replace(".", ",") for row in [rows[0], *rows[:0:-1]]]
    (sim.folder / "own/table.csv").write_text("\r\n".join(lines).upper(), encoding="utf-8-sig")
    text = f"extends: {ROOT}/configs/pcm_inference.yaml\ndevice: {{statistics: table.csv}}\n"
    config, weights = sim.write("own/chip.yaml", text), [[1, -0.3], [0.2, 0]]
    expected = held(sim, weights, chosen(sim, "statistics"))
    assert held(sim, weights, config=config) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "times", "message"),
    [
        ("0,10000,1e-6,0\n", "", 1, "table.csv:4: the table has a gap"),
        ("20e-6,1e-6", ",1e-6", 1, "table.csv:3: mean: expected siemens"),
        ("3e-6", "-3e-6", 1, "table.csv:5: std: expected siemens"),
        ("10e-6", "10", 1, "table.csv:5: mean: expected siemens"),
        ("\n0,10000", "\n0,1", 1, "table.csv:4: line 2 has the target 0"),
        ("std", "sigma", 1, "table.csv:1: expected the header"),
        ("", "", "1,1d", "table.csv:4: the table ends at 10000 s"),
        ("", "", 0, "table.csv:2: the table begins at 1 s"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(sim, old, new, times, message):
    file = sim.write("table.csv", TABLE.replace(old, new))
    sim.refuses(("pcm_inference", "mlp", f"device.statistics={file} drift.times={times}"), message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("device.kind=statistics", "needs a table"),
        ("device.kind=reram_wan drift.times=3d", "was measured for 172800 s"),
        ("device.kind=reram_wan modifier.type=device modifier.pcm_t_inference=1y", "172800 s"),
        (
            "device.statistics=table.csv modifier.type=device modifier.pcm_t_inference=1e11",
            "modifier.pcm_t_inference asks for",
        ),
        ("device.g_min=30uS", "must lie above g_min"),
        ("device.statistics=table.csv device.g_max=30uS", "among the table's targets"),
        ("drift.kind=hermes", "drifts by its own model"),
        ("device.kind=reram_cmo device.acceptance_range=1", "0.2 or 2"),
        ("device.kind=ideal --mode functional --save-conductances out", "an inference device"),
        ("--programmings 2", "needs --mode functional"),
    ],
)
def test_what_a_device_cannot_do_is_refused(sim, options, message):
    sim.write("table.csv", TABLE)
    sim.refuses(("pcm_inference", "mlp", options), message)


@pytest.mark.parametrize("kind", KINDS)
def test_exported_conductances_make_the_weights_that_reads_find(sim, kind):
    weights = np.random.default_rng(1).uniform(-2, 3, (7, 9))
    options = chosen(sim, kind) + "device.g_min=2 device.g_max=10uS drift.times=1h"
    cells = conductances(sim, weights, options)[0] * 1e6
    if kind == "reram_cmo":
        expected = weights.min() + (cells[0] - 2) / 8 * np.ptp(weights)
    else:
        expected = (cells[0] - cells[1]) / 8 * weights.max()
    assert held(sim, weights, options) == pytest.approx(expected, abs=1e-4)


def test_exported_conductances_keep_their_places_over_tiles_and_slices(sim):
    weights = np.random.default_rng(2).choice([-15, -6, 0, 9, 15], (12, 16))
    options = "device.prog_noise_scale=0 device.read_noise_scale=0 mapping.weight_slices=2"
    cells = conductances(sim, weights, options, "tile.rows=8 tile.columns=6")[0] / 25e-6 * 3
    assert 4 * (cells[0] - cells[1]) + cells[2] - cells[3] == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_stuck_cells_keep_their_conductance(sim, kind):
    weights = np.random.default_rng(0).uniform(0.3, 0.6, (80, 80))
    weights[0, :2] = 1, -1
    faults = "device.corrupt_devices_prob=0.2 device.corrupt_devices_high=0.25 device.g_max=20"
    cells = conductances(sim, weights, chosen(sim, kind), faults, "drift.times=1,1h")[:, 0]
    is_stuck = cells[0] == cells[1]
    assert is_stuck.mean() == pytest.approx(0.2, abs=0.02)
    assert np.isclose(cells[0][is_stuck], 20e-6, 1e-5, 0).mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_compensation_by_column_restores_each_columns_magnitude(sim, kind):
    weights = np.random.default_rng(0).uniform(-1, 1, (6, 50)) * np.logspace(-1.5, 0, 6)[:, None]
    options = chosen(sim, kind) + "drift.times=2h device.drift_compensation=true "
    options += "device.compensate_to_targets=true "
    by_tile, by_column = (
        np.abs(held(sim, weights, options + f"device.compensate_columns={each}")).mean(1)
        for each in ("false", "true")
    )
    expected = np.abs(weights).mean(1)
    assert by_column == pytest.approx(expected, rel=1e-4)
    assert by_tile.mean() == pytest.approx(expected.mean(), rel=1e-4)
    assert by_tile != pytest.approx(expected, rel=1e-2)


def test_pulsed_devices_drift_from_where_they_stand_within_their_own_range(sim):
    device = "device.kind=constant_step device.w_max=1 device.w_min=-1 device.w_max_dtod=0 "
    device += chosen(sim, "statistics", "drift.kind")
    weights = np.full((100, 100), 0.5)
    assert held(sim, weights, device, "drift.times=1") == pytest.approx(weights)
    later = held(sim, weights, device, "drift.times=10000")
    assert later.mean() == pytest.approx(0.25, abs=0.003)
    assert later.std() == pytest.approx((1.5**2 - 0.5**2) ** 0.5 / 20, rel=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_weights_drift_after_training_on_the_chip(labelled, kind):
    def train(folder, *options):
        words = ("net.yaml", LABELLED, "--steps 2 --save-weights", folder, *options)
        report = labelled.report("analog_sgd", *words)
        return report, np.load(min((labelled.folder / folder).glob("*.npy")))

    plain, weights = train("a")
    drifted, same = train("b", chosen(labelled, kind, "drift.kind"), "drift.times=1,2h")
    assert np.array_equal(weights, same) and plain["curve"] == drifted["curve"]
    assert plain["total"]["energy_j"] == drifted["total"]["energy_j"]
    assert [point["time_s"] for point in drifted["drift"]] == [1, 7200]
    assert drifted["drift"][1]["loss"] != pytest.approx(plain["total"]["loss"], rel=1e-4)


def test_programmings_give_the_mean_and_the_samples_deviation(labelled):
    def run(options):
        return labelled.report("pcm_inference", "net.yaml", LABELLED, "drift.times=0,1y", options)

    once, twice, thrice = run(""), run("--programmings 2"), run("--programmings 3 --threads 2")
    assert "accuracy_std" not in once["total"] and twice["total"]["programmings"] == 2
    assert twice["total"]["energy_j"] == once["total"]["energy_j"]
    assert twice["total"]["accuracy_std"] == twice["drift"][0]["accuracy_std"]
    for one, two, three in zip(once["drift"], twice["drift"], thrice["drift"], strict=True):
        for score in ("accuracy", "loss"):
            sums = [0, one[score], 2 * two[score], 3 * three[score]]
            assert three[f"{score}_std"] == pytest.approx(np.std(np.diff(sums), ddof=1))
            assert three[f"{score}_std"] > 0


def test_programmings_spread_as_seeds_do(labelled):
    options = ("pcm_inference", "net.yaml", LABELLED, "forward.is_perfect=true")
    seeds = [labelled.report(*options, f"--seed {seed}")["total"]["loss"] for seed in range(25)]
    total = labelled.report(*options, "--programmings 200")["total"]
    assert total["loss"] == pytest.approx(np.mean(seeds), abs=3 * np.std(seeds) / 5)
    assert 0.5 < total["loss_std"] / np.std(seeds) < 2


@pytest.fixture
def in_folder(labelled, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    monkeypatch.chdir(labelled.folder)
    return labelled.folder


@pytest.mark.slow
def test_sweeps_and_plots_keep_the_spread_at_every_time(in_folder):
    from crosstile.plots.curves import curve_figures

    options = {"mode": "functional", "input": "x.npy", "target": "labels.npy", "programmings": 3}
    run = ("configs/pcm_inference.yaml", "net.yaml")
    times = {"drift.times": [0, "1d"]}
    kinds = {"device.kind": ["pcm", "hermes"]}
    row = crosstile.sweep(*run, kinds, "out", times, quiet=True, **options).iloc[0]
    report = crosstile.simulate(*run, times, **options).report
    late = report["drift"][1]
    assert row["accuracy_std"] == pytest.approx(report["total"]["accuracy_std"])
    assert row["accuracy_std_at_86400s"] == pytest.approx(late["accuracy_std"])
    ((_, figure),) = curve_figures({"": [report]}, "")
    (bars,) = figure.axes[0].containers[0].lines[2]
    assert np.ptp(bars.get_segments()[1][:, 1]) == pytest.approx(2 * late["accuracy_std"])
    assert main(["plot", "out", "--kind", "pareto", "--metrics", "energy,accuracy"]) == 0


def test_sensitivity_ranks_layers_beside_the_cost_of_making_them_digital(labelled, in_folder):
    words = ["sensitivity", "configs/pcm_inference.yaml", "net.yaml", "--input", "x.npy"]
    assert main(words) == 2
    words += ["--target", "labels.npy", "--set", "mapping.weight_scaling_columnwise=false"]
    assert main([*words, "--out", "ranks"]) == 0
    worst, other = csv.DictReader((in_folder / "ranks/sensitivity.csv").read_text().splitlines())
    assert (worst["layer"], other["layer"]) == ("second", "first")

    def total(*options):
        common = (LABELLED, "--programmings 3 mapping.weight_scaling_columnwise=false")
        return labelled.report("pcm_inference", "net.yaml", *common, *options)["total"]

    alone, moved = (total(f"mapping.layers.{n}.placement=digital") for n in ("first", "second"))
    assert float(worst["lost"]) == pytest.approx(1 - alone["accuracy"])
    assert float(worst["regained"]) == pytest.approx(moved["accuracy"] - total()["accuracy"])
    added = moved["energy_j"] - total()["energy_j"]
    assert float(worst["added_energy_j"]) == pytest.approx(added, abs=0)


@pytest.mark.parametrize("is_masked", [False, True])
def test_the_gradient_mask_stops_an_output_that_reached_the_bound(sim, is_masked):
    """Of the outputs 20.5 and 10.25, which are also their gradients, the first passes 20."""
    files = {"x": [[1]], "t": [[0, 0]], "first": [[41]], "second": [[0.5], [0.25]]}
    for name, values in files.items():
        np.save(sim.folder / f"{name}.npy", np.float32(values))
    text = TWO_LAYERS.replace("12", "1").replace("4", "2") + "  - {type: loss, kind: mse}\n"
    options = "--mode functional --input x.npy --target t.npy --save-weights w forward.out_bound=20"
    options += f" optimizer.kind=sgd optimizer.learning_rate=1 backward.mask_saturated={is_masked}"
    sim.report("ideal", sim.write("net.yaml", text), options)
    first, second = map(np.load, sorted((sim.folder / "w").glob("*.npy")))
    assert 41 - first[0, 0] == pytest.approx(0.25 * 10.25 + (0 if is_masked else 0.5 * 20.5))
    assert second[:, 0] == pytest.approx([0.5 - 41 * 20.5, 0.25 - 41 * 10.25])


def test_tiles_grow_to_the_widest_layer(sim):
    network = sim.linear(np.ones((700, 600)))
    assert sim.report("pcm_inference", network)["total"]["tiles"] == 4
    report = sim.report("standard_pcm", network)
    assert (report["total"]["tiles"], report["config"]["tile.columns"]) == (2, 700)
    assert sim.report("standard_pcm", network, "tile.grow_rows=true")["total"]["tiles"] == 1


def test_a_high_g_min_warns_that_its_current_is_not_charged(sim):
    run = ("pcm_inference", "mlp", "device.g_min=20uS")
    assert "over a fifth" in sim.run(*run).stderr
    assert "over a fifth" not in sim.run(*run, "crossbar.off_conductance=0.8").stderr
