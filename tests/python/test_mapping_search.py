"""Automatic replication, the search of mappings, and mapping files."""

import random

import numpy as np
import pytest
import yaml
from random_cases import how_many, random_case

OBJECTIVES = {
    "latency": lambda total: total["latency_s"],
    "throughput": lambda total: 1 / total["samples_per_s"],
    "energy": lambda total: total["energy_j"],
    "edp": lambda total: total["energy_j"] * total["latency_s"],
}
NETWORK = """input: [8, 12, 12]
layers:
  - {name: a, type: conv2d, out_channels: 32, kernel: 3, padding: 1}
  - {name: relu, type: relu}
  - {name: dw, type: conv2d, out_channels: 32, kernel: 3, padding: 1, groups: 32}
  - {name: pool, type: max_pool, kernel: 2, stride: 2}
  - {type: flatten}
  - {name: fc, type: linear, out_features: 10}
"""
QUICK = "mapping.search_effort=0.2"


def one_chip_case(sim, seed):
    config, file, options = random_case(sim, seed)
    return config, file, f"{options} system.chips=1"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(how_many(4)))
def test_more_tiles_never_make_a_run_slower(sim, seed):
    _, file, options = one_chip_case(sim, seed)
    least = sim.report("ideal", file, options)["total"]["tiles"]
    counts = sorted(random.Random(seed).sample(range(max(least // 2, 1), 4 * least + 12), 4))
    for rule in ("mapping.replication=auto", f"mapping.search=latency {QUICK}"):
        best = np.inf
        for tiles in counts:
            total = sim.report("ideal", file, options, rule, f"chip.tiles={tiles}")["total"]
            assert total["used_tiles"] <= tiles
            assert total["latency_s"] <= 1.03 * best, (rule, tiles, counts)
            best = min(best, total["latency_s"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(how_many(8)))
def test_no_search_loses_to_the_default_and_its_mapping_can_be_loaded(sim, seed):
    run = random_case(sim, 100 + seed)
    plain = sim.report(*run)["total"]
    if seed % 3:
        run = (*run, f"chip.tiles={(plain['tiles'] + plain['optimizer_tiles']) * (1 + seed % 3)}")
        plain = sim.report(*run)["total"]
    name = list(OBJECTIVES)[seed % 4]
    found = sim.report(*run, f"mapping.search={name} {QUICK} --save-mapping m.yaml")["total"]
    assert OBJECTIVES[name](found) <= OBJECTIVES[name](plain) * 1.001
    assert found["chip_tiles"] <= plain["chip_tiles"]
    assert sim.report(*run, "--mapping m.yaml")["total"] == found


@pytest.mark.parametrize("kind", ["analog", "systolic", "digital_imc"])
@pytest.mark.parametrize(
    "rule",
    [
        "chip.tiles=2",
        "chip.tiles=60 mapping.replication=auto",
        f"chip.tiles=12 mapping.search=edp {QUICK}",
        "mapping.pack_groups=true mapping.share_tiles=true",
    ],
)
def test_no_mapping_changes_the_values_of_a_kind_of_tile(sim, kind, rule):
    x = np.random.default_rng(0).normal(size=(3, 8, 12, 12)).astype(np.float32)
    tiles = f"tile.kind={kind} mapping.layers.*.tile=default"
    run = ("ideal", sim.write("net.yaml", NETWORK), x, tiles)
    np.testing.assert_array_equal(sim.outputs(*run, rule)[1], sim.outputs(*run)[1])


def test_a_search_is_seeded_keeps_to_pins_and_reports_simulated_figures(sim):
    run = ("pcm_inference", sim.write("net.yaml", NETWORK), "chip.tiles=40")
    first, again = (sim.report(*run, "mapping.search=energy") for _ in range(2))
    assert first == again
    assert first["search"]["default_energy_j"] == sim.report(*run)["total"]["energy_j"]
    assert first["total"]["energy_j"] < 0.7 * first["search"]["default_energy_j"]
    assert first["layers"][2]["placement"] == "digital"
    assert any("changes their values: " in line and "dw" in line for line in first["assumptions"])
    pins = "mapping.layers.dw.placement=analog mapping.layers.a.placement=digital"
    pinned = sim.report(*run, "mapping.search=energy", pins)["layers"]
    assert (pinned[0]["placement"], pinned[2]["placement"]) == ("digital", "analog")
    less = sim.report(*run, "mapping.search=energy", QUICK)["search"]
    assert less["estimated_mappings"] < first["search"]["estimated_mappings"]


def test_a_search_keeps_to_the_rules_of_training_and_resumes(sim):
    run = ("tiki_taka", sim.write("net.yaml", NETWORK), f"chip.tiles=40 mapping.search=edp {QUICK}")
    values = "--mode functional --checkpoint c"
    report = sim.report(*run, values, "--steps 1")
    assert report["total"]["stages"] == max(layer["replicas"] for layer in report["layers"]) == 1
    assert sim.report(*run, values, "--resume c --steps 2")["steps"] == 2


@pytest.fixture
def edited(sim):
    """Saves the default mapping, changes it, and gives the arguments of a run with it."""

    def edit(change, config="ideal", options="chip.tiles=48"):
        run = (config, sim.write("net.yaml", NETWORK), options)
        sim.report(*run, "--save-mapping m.yaml")
        mapping = yaml.safe_load((sim.folder / "m.yaml").read_text())
        change(mapping, mapping["layers"])
        text = yaml.safe_dump(mapping, sort_keys=False, default_flow_style=None)
        return (*run, "--mapping", sim.write("m.yaml", text))

    return edit


@pytest.mark.parametrize("machine", ["chip.tiles=48", ""])
def test_a_person_can_edit_copies_types_cores_and_buffers(sim, edited, machine):
    def change(_, layers):
        layers["a"]["copies"] = 4
        layers["dw"] = {"type": "cores", "cores": [0, 1], "buffer": "global"}
        del layers["pool"]

    report = sim.report(*edited(change, options=machine))
    a, _, dw = report["layers"][:3]
    assert (a["replicas"], a["tiles"], dw["placement"], dw["cores"]) == (4, 4, "digital", 2)
    assert report["total"]["memory"]["global_buffer"]["written_bytes"] == 32 * 12 * 12 * 2


@pytest.mark.parametrize(
    ("change", "word", "parts"),
    [
        (lambda m, _: m.update(network="other"), "other", ["belongs to"]),
        (lambda m, _: m.update(version=2), "version", ["version"]),
        (lambda _, s: s.update(fc9={"buffer": "auto"}), "fc9", ['no layer "fc9"']),
        (lambda _, s: s["fc"].update(weights=[1, 7, 7]), "[1, 7, 7]", ["another network"]),
        (lambda _, s: s["fc"].update(tiles=[[47, 47, 46]]), "47, 47", ["overfills tile 47"]),
        (lambda _, s: s["a"].update(tiles=[[99]]), "[99]", ["tile 99", "has 48"]),
        (lambda _, s: s["fc"].update(tiles=[[47]]), "[47]", ["expected 3 tiles"]),
        (lambda _, s: s["fc"].update(copies=0), "copies: 0", ["fc.copies"]),
        (lambda _, s: s["pool"].update(cores=[77]), "77", ["core 77"]),
        (lambda _, s: s["pool"].update(buffer=77), "77", ["no cluster 77"]),
        (lambda _, s: s["pool"].update(copies=22), "copies: 22", ['"copies"']),
        (lambda _, s: s["a"].update(type="fast"), "fast", ["default or cores"]),
    ],
)
def test_a_bad_mapping_is_refused_with_its_line(sim, edited, change, word, parts):
    run = edited(change)
    error = sim.run(*run).stderr
    sim.refuses(run, *parts)
    line = int(error.split("m.yaml:")[1].split(":")[0])
    lines = (sim.folder / "m.yaml").read_text().splitlines()
    assert word in " ".join(lines[line - 1 : line + 1])


def test_overfull_tiles_and_buffers_and_copies_in_training_are_refused(sim, edited):
    def crowd(_, layers):
        layers["a"]["tiles"] = [layers["fc"]["tiles"][0][:1]]

    assert sim.report(*edited(crowd))["total"]["used_tiles"] == 35
    small = "chip.tiles=48 tile.rows=400 tile.columns=32"
    sim.refuses(edited(crowd, options=small), "m.yaml:", "overfills tile")
    in_global = edited(
        lambda _, s: s["dw"].update(buffer="global"), options="buffer.global_size=64"
    )
    sim.refuses(in_global, "m.yaml:", "overfills a buffer")
    copied = edited(lambda _, s: s["a"].update(copies=2), config="analog_sgd")
    sim.refuses(copied, "m.yaml:", "drift apart")


@pytest.mark.parametrize("config", ["ideal", "systolic"])
def test_copies_that_do_not_fit_are_refused(sim, config):
    run = (config, sim.write("net.yaml", NETWORK), "chip.tiles=48")
    name = sim.report(*run)["workload"]
    file = sim.write("m.yaml", f"version: 1\nnetwork: {name}\nlayers:\n  a: {{copies: 60}}\n")
    sim.refuses((*run, "--mapping", file), "m.yaml:4", "no room for 60 copies")
