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


FURTHER_TYPES = [
    "tile_types.other.tile.rows=128 tile_types.other.tile.columns=128",
    "tile_types.other.tile.kind=systolic tile_types.other.tile.rows=64",
    "tile_types.other.tile.kind=digital_imc",
]


def growing_machines(sim, family, seed):
    """A run, and the keys of four machines for it, each of which has all that the last one has."""
    _, file, options = random_case(sim, seed)
    run = ("ideal", file, f"{options} system.chips=1")
    plain = sim.report(*run)
    least, rng = plain["total"]["tiles"], random.Random(seed)
    if family == "one chip":
        counts = sorted(rng.sample(range(max(least // 2, 1), 4 * least + 12), 4))
        return run, [f"chip.tiles={tiles}" for tiles in counts]
    counts = sorted(rng.sample(range(max(least // 4, 1), 2 * least + 8), 4))
    if family == "several chips":
        chips = sorted(rng.choices([2, 2, 2, 3, 5], k=4))
        return run, [f"chip.tiles={n} system.chips={k}" for n, k in zip(counts, chips, strict=True)]
    layer = rng.choice([layer["name"] for layer in plain["layers"] if layer["tiles"]])
    run = (*run, rng.choice(FURTHER_TYPES), f"mapping.layers.{layer}.tile=other")
    run = (*run, f"system.chips={rng.choice([1, 1, 2])}")
    others = rng.choice([["auto"] * 4, [rng.randint(1, 8)] * 4, sorted(rng.sample(range(1, 9), 4))])
    pairs = zip(counts, others, strict=True)
    return run, [f"chip.tiles={n} tile_types.other.count={other}" for n, other in pairs]


def worst_slowdown(sim, run, machines):
    """Of any machine, against the best of those before it."""
    best, worst = np.inf, 0
    for machine in machines:
        total = sim.report(*run, machine)["total"]
        assert total["used_tiles"] <= total["chip_tiles"]
        worst, best = max(worst, total["latency_s"] / best), min(best, total["latency_s"])
    return worst


@pytest.mark.slow
@pytest.mark.parametrize("family", ["one chip", "several chips", "mixed chips"])
@pytest.mark.parametrize("seed", range(how_many(1)))
def test_more_tiles_never_make_a_run_slower(sim, family, seed, record_property):
    run, machines = growing_machines(sim, family, seed)
    for rule in ("mapping.replication=auto", f"mapping.search=latency {QUICK}"):
        slowdown = worst_slowdown(sim, (*run, rule), machines)
        record_property(rule, slowdown)
        assert slowdown <= 1.03, (run, rule, machines)


def test_a_larger_chip_keeps_the_shape_that_suits_a_slow_mesh(sim):
    _, file, options = random_case(sim, 12)
    run = ("ideal", file, options, "system.chips=1 mapping.replication=auto")
    assert worst_slowdown(sim, run, ["chip.tiles=17", "chip.tiles=23"]) <= 1.005


@pytest.mark.parametrize("chips", [1, 3])
def test_a_part_of_a_machine_takes_the_time_of_the_smaller_machine(sim, chips):
    """Nine clusters make a square that the default floor plan of ten does not contain."""
    slow = "cluster.tiles=1 noc.bandwidth=4GB/s mapping.layers.fc.tile=other"
    run = ("ideal", sim.write("net.yaml", NETWORK), slow, FURTHER_TYPES[0])
    sizes = "system.chips={} chip.tiles={} tile_types.other.count={}".format
    small = sim.report(*run, sizes(chips, 6, 3), "--save-mapping m.yaml")["total"]
    mapping = yaml.safe_load((sim.folder / "m.yaml").read_text())
    for layer in mapping["layers"].values():
        if "tiles" in layer:
            layer["tiles"] = [[n // 9 * 10 + n % 9 for n in copy] for copy in layer["tiles"]]
        if "cores" in layer:
            layer["cores"] = [n // 9 * 10 + n % 9 for n in layer["cores"]]
    mapping |= {"part": {"chips": chips, "tiles": [6, 3]}, "clusters": list(range(9))}
    file = sim.write("m.yaml", yaml.safe_dump(mapping))
    large = sim.report(*run, sizes(chips + 2, 7, 3), "--mapping", file)["total"]
    assert large["latency_s"] == small["latency_s"]
    assert large["chip_tiles"] == 10 * (chips + 2)


def test_a_stage_ends_early_if_copies_save_more_than_a_further_stage_costs(sim):
    layers = """input: [3, 64, 64]
layers:
  - {name: slow, type: conv2d, out_channels: 8, kernel: 3, padding: 1}
  - {type: max_pool, kernel: 8, stride: 8}
  - {type: flatten}
  - {name: three_tiles, type: linear, out_features: 1536}
  - {type: linear, out_features: 10}
"""
    chip = "chip.tiles=4 crossbar.read_time=1us endurance.pulses=1e16"
    run = ("ideal", sim.write("net.yaml", layers), chip)
    quick, auto = "programming.row_time=1ns", "mapping.replication=auto"
    plain, copied = sim.report(*run, quick), sim.report(*run, quick, auto, "--save-mapping m.yaml")
    assert (plain["total"]["stages"], plain["layers"][0]["replicas"]) == (2, 1)
    assert (copied["total"]["stages"], copied["layers"][0]["replicas"]) == (3, 4)
    assert copied["total"]["latency_s"] < 0.3 * plain["total"]["latency_s"]
    assert sim.report(*run, quick, "--mapping m.yaml")["total"] == copied["total"]
    for too_dear in ("programming.row_time=1ms", f"{quick} endurance.pulses=1e9"):
        assert sim.report(*run, too_dear, auto)["layers"][0]["replicas"] == 1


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
        (lambda m, _: m.update(part={"tiles": [49]}), "[49]", ["no more chips and tiles"]),
        (lambda m, _: m.update(part={"tiles": [4, 4]}), "[4, 4]", ["a count for each type"]),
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
