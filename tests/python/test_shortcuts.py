"""Probing a large batch and sampling a functional run's steps agree with their plain paths.

With `-s`, each random case prints its errors.
"""

import gzip
import math
import random
import subprocess
import sys

import numpy as np
import pytest
from random_cases import MACHINE, TRAINERS, how_many, random_case

PHASES = ("forward", "backward", "update")
# Cores and replicas take a burst when they are free, so its route depends on the timing.
ROUTED = ("noc_byte_hops", "link_byte_hops")
EVERY_SAMPLE = "simulation.steady_state=false"
EVERY_STEP = "simulation.sampling=false"
# A child's peak starts from its parent's size, so the parent must be a small one.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
SMALL = """input: [2, 6, 6]
layers:
  - {name: conv, type: conv2d, out_channels: 6, kernel: 3, padding: 1, groups: 2}
  - {type: relu}
  - {type: flatten}
  - {name: hidden, type: linear, out_features: 21}
  - {type: relu}
  - {name: last, type: linear, out_features: 3}
"""


def counts_of(report):
    counts = {
        (layer["name"], phase, name): value
        for layer in report["layers"]
        for phase in PHASES
        for name, value in layer.get(phase, {}).items()
        if isinstance(value, int)
    }
    for memory, use in report["total"]["memory"].items():
        counts |= {(memory, name): value for name, value in use.items() if isinstance(value, int)}
    return counts | {("samples",): report["total"]["samples"], ("steps",): report["steps"]}


def check_against_plain(quick, plain, remark=""):
    counts, wanted = counts_of(quick), counts_of(plain)
    hops = [sum(n for key, n in each.items() if key[-1] in ROUTED) for each in (counts, wanted)]
    errors = [quick["total"][name] / plain["total"][name] - 1 for name in ("latency_s", "energy_j")]
    errors.append((hops[0] - hops[1]) / max(hops[1], 1))
    print("\nlatency {:+.3%} energy {:+.3%} hops {:+.3%}".format(*errors), remark)
    assert max(map(abs, errors[:2])) < 0.01
    if any("replicas or cores" in line for line in quick["assumptions"]):
        assert abs(errors[2]) < 0.02
        counts, wanted = (
            {key: n for key, n in each.items() if key[-1] not in ROUTED}
            for each in (counts, wanted)
        )
    assert counts == wanted


def large_batch_case(sim, seed):
    """A random case, with a batch that takes about a million transactions."""
    config, workload, options = random_case(sim, seed)
    rng = random.Random(f"batch {seed}")
    mappings = ["", "", "mapping.spread=false"]
    if config == "pcm_inference":
        mappings += ["mapping.replication=auto chip.tiles=96", "mapping.weight_slices=2"]
    machine = options[: options.index("--batch")] + rng.choice(mappings)
    batch = 32
    for target in (100_000, rng.randint(700_000, 1_500_000)):
        done = sim.report(config, workload, machine, f"--batch {batch}")["total"]["transactions"]
        batch = min(max(batch * target // done, 16), 50_000)
    return config, workload, f"{machine} --batch {batch} --steps {rng.choice([1, 1, 2])}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(how_many(4)))
def test_a_large_batch_has_the_counts_and_nearly_the_time_of_its_plain_run(sim, seed):
    case = large_batch_case(sim, seed)
    quick = sim.report(*case)
    probes = quick["steady_state"]["probed_batches"]
    check_against_plain(quick, sim.report(*case, EVERY_SAMPLE), f"probes {probes} of {case}")


@pytest.mark.parametrize(("config", "batch"), [("pcm_inference", 1000), ("tiki_taka", 400)])
def test_the_report_names_the_probes(sim, config, batch):
    case = (config, "lenet5", f"--batch {batch} mapping.spread=false")
    quick, plain = sim.report(*case), sim.report(*case, EVERY_SAMPLE)
    check_against_plain(quick, plain)
    assert 0 < sum(quick["steady_state"]["probed_batches"]) <= batch / 2
    assert any("samples of a step repeat" in line for line in quick["assumptions"])
    assert plain["steady_state"]["probed_batches"] == []
    assert not any("samples of a step repeat" in line for line in plain["assumptions"])


def test_a_transfer_that_the_probes_miss_is_not_passed_over(sim):
    # The first layer's 784 vectors for each sample reach it only after 300 samples.
    rare = "optimizer.units_in_mbatch=false optimizer.transfer_every=235200"
    case = ("tiki_taka", "lenet5", "--batch 400 assume.train_length=0 pulse.slot_time=1ms", rare)
    quick = sim.report(*case)
    assert quick["total"]["update"]["transfer_updates"] == 1
    assert quick["steady_state"]["probed_batches"] == []
    check_against_plain(quick, sim.report(*case, EVERY_SAMPLE))


def test_a_step_waits_for_the_room_of_the_last_in_a_probe_too(sim):
    # The second step's forward pass keeps its tiles on until the slow update frees its buffer.
    layers = "[{type: linear, out_features: 700}, {type: relu}, {type: linear, out_features: 700}]"
    network = sim.write("net.yaml", f"input: [50, 200]\nlayers: {layers}\n")
    case = ("mixed_precision", network, "tile.columns=128 --batch 800 --steps 2")
    quick, plain = sim.report(*case), sim.report(*case, EVERY_SAMPLE)
    assert quick["steady_state"]["probed_batches"]
    check_against_plain(quick, plain)
    static = [each["total"]["static_by_component_j"]["adc"] for each in (quick, plain)]
    assert static[0] == pytest.approx(static[1], rel=0.03, abs=0)


def test_a_report_with_charts_simulates_every_sample(sim):
    report = sim.report("tiki_taka", "lenet5", "--batch 400 mapping.spread=false --out results")
    assert report["steady_state"]["probed_batches"] == []


def long_functional_case(sim, seed):
    rng = random.Random(f"steps {seed}")
    shape, layers = rng.choice([[24], [90], [5, 16], [2, 6, 6], [3, 4, 4]]), []
    for _ in range(rng.randint(1, 2) if len(shape) == 3 else 0):
        layers.append(f"type: conv2d, out_channels: {rng.choice([4, 12])}, kernel: 3, padding: 1")
        layers += rng.choice([["type: relu"], ["type: batch_norm", "type: relu"]])
    if len(shape) == 2:
        layers.append(rng.choice(["type: lstm, hidden_size: 8", "type: attention, heads: 2"]))
    layers.append("type: flatten")
    for _ in range(rng.randint(0, 2)):
        layers.append(f"type: linear, out_features: {rng.choice([16, 70])}")
        layers.append(rng.choice(["type: relu", "type: tanh", "type: layer_norm"]))
    layers.append("type: linear, out_features: 4")
    text = f"input: {shape}\nlayers:\n" + "".join(f"  - {{{layer}}}\n" for layer in layers)
    options = [f"{key}={rng.choice(MACHINE[key])}" for key in rng.sample(sorted(MACHINE), 3)]
    options.append(f"--batch {rng.choice([1, 2, 4, 8])} --steps {rng.randint(100, 400)}")
    config = rng.choice([*TRAINERS, "pcm_inference", "pcm_inference", "digital_imc"])
    if config in ("tiki_taka", "mixed_precision"):
        options.append(f"optimizer.transfer_every={rng.choice([1, 2, 7])}")
    workload = sim.write(f"net{seed}.yaml", text)
    return config, workload, f"--mode functional --seed {seed} " + " ".join(options)


def saved(sim, folder):
    return {each.name: each.read_bytes() for each in (sim.folder / folder).iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(how_many(8)))
def test_a_sampled_run_has_the_values_the_counts_and_nearly_the_time_of_its_plain_run(sim, seed):
    case = long_functional_case(sim, seed)
    quick = sim.report(*case, "--save-weights a --output a/y.npy")
    plain = sim.report(*case, "--save-weights b --output b/y.npy", EVERY_STEP)
    sampling = quick["sampling"]
    margin = sampling["latency_high_s"] / quick["total"]["latency_s"] - 1
    remark = f"margin {margin:+.3%} timed {sampling['timed_share']:.0%} of {case}"
    check_against_plain(quick, plain, remark)
    assert margin < 0.01
    assert saved(sim, "a") == saved(sim, "b")


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("tiki_taka", "optimizer.gamma=0.5 optimizer.n_reads_per_transfer=3"),
        ("mixed_precision", "optimizer.transfer_every=9 pulse.slot_time=10us"),
        ("pcm_inference", "forward.out_bound=0.5 forward.bound_management=none"),
        ("pcm_inference", "chip.tiles=2 tile.rows=64 mapping.stages=true"),
    ],
)
def test_the_report_gives_the_timed_share_and_the_interval(sim, config, options):
    network = sim.write("net.yaml", SMALL)
    case = (config, network, "--mode functional --batch 2 --steps 300", options)
    quick, plain = sim.report(*case), sim.report(*case, EVERY_STEP)
    check_against_plain(quick, plain)
    sampling, latency = quick["sampling"], quick["total"]["latency_s"]
    assert sampling["untimed_steps"] > 0
    assert sampling["timed_share"] == pytest.approx(1 - sampling["untimed_steps"] / 300)
    assert 0.99 * latency < sampling["latency_low_s"] <= latency
    assert latency <= sampling["latency_high_s"] < 1.01 * latency
    timed = f"{300 - sampling['untimed_steps']} of the 300 steps"
    assert any(timed in line for line in quick["assumptions"])
    assert plain["sampling"]["timed_share"] == 1
    assert plain["sampling"]["latency_low_s"] == plain["total"]["latency_s"]


def test_sampling_follows_activity_that_changes_late_in_the_run(sim):
    # Zero vectors are skipped, so the last third takes far less time than the rest.
    inputs = np.random.default_rng(0).uniform(-1, 1, (4800, 2, 6, 6)).astype(np.float32)
    inputs[3200:] = 0
    case = ("pcm_inference", sim.write("net.yaml", SMALL), inputs, "--batch 8")
    (quick, _), (plain, _) = sim.outputs(*case), sim.outputs(*case, EVERY_STEP)
    assert plain["total"]["forward"]["skipped_matvecs"] > 0
    assert quick["sampling"]["timed_share"] < 0.5
    check_against_plain(quick, plain)


def test_threads_and_resuming_change_nothing_in_a_sampled_run(sim):
    network = sim.write("net.yaml", SMALL)
    case = ("tiki_taka", network, "--mode functional --batch 4 --samples 480")
    whole = sim.report(*case, "--epochs 2 --save-weights a")
    assert whole["sampling"]["untimed_steps"] > 0
    assert sim.report(*case, "--epochs 2 --threads 2")["total"] == whole["total"]
    sim.report(*case, "--epochs 1 --checkpoint half")
    resumed = sim.report(*case, "--epochs 2 --resume half --save-weights b")
    assert counts_of(resumed) == counts_of(whole)
    assert resumed["sampling"] == pytest.approx(whole["sampling"], rel=1e-9, abs=0)
    assert resumed["total"]["energy_j"] == pytest.approx(whole["total"]["energy_j"], 1e-9, 0)
    assert saved(sim, "a") == saved(sim, "b")


def write_data_set(folder, form, images):
    folder.mkdir()
    labels = np.arange(len(images), dtype=np.uint8) % 10
    if form == "cifar":
        np.column_stack([labels, images.reshape(len(images), -1)]).tofile(folder / "test_batch.bin")
    elif form == "idx":
        for name, array in (("images-idx3", images.reshape(-1, 96, 32)), ("labels-idx1", labels)):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            packed = gzip.compress(header + array.tobytes(), 1)
            (folder / f"t10k-{name}-ubyte.gz").write_bytes(packed)
    else:
        np.save(folder / "test_x.npy", np.asarray(images, order=form))
        np.save(folder / "test_y.npy", labels)


@pytest.mark.slow  # the sanitizers keep memory of their own
@pytest.mark.parametrize("form", ["C", "F", "idx", "cifar"])
def test_a_data_set_of_bytes_takes_little_more_memory_than_its_size(sim, form):
    first = np.random.default_rng(0).integers(0, 256, (4, 3, 32, 32), np.uint8)
    network = sim.write("net.yaml", "input: [3072]\nlayers: [{type: relu}]\n")
    peaks = []
    for count in (4, 24_000):  # the second is just past a power of two in bytes
        images = np.zeros((count, 3, 32, 32), np.uint8)
        images[:4] = first
        write_data_set(sim.folder / str(count), form, images)
        options = f"--mode functional --dataset {count} --batch 4 --steps 1 --output y.npy"
        words = sim.command("pcm_inference", network, options)
        peak = subprocess.check_output([sys.executable, "-S", "-c", PEAK, *words], cwd=sim.folder)
        peaks.append(1024 * int(peak))
        wanted = first.reshape(4, -1).astype(np.float32) / 255
        np.testing.assert_array_equal(np.load(sim.folder / "y.npy"), wanted)
    assert 0.9 < (peaks[1] - peaks[0]) / math.prod(images.shape) < 1.25


@pytest.mark.parametrize("light_rows", [300, 800])
@pytest.mark.parametrize("is_rising", [True, False])
def test_sampling_follows_a_change_of_work_behind_a_backlog(sim, light_rows, is_rising):
    """Zeros are skipped, so the slowest point moves between the first layer and a later one."""
    layers = ", ".join(f"{{type: linear, out_features: {width}}}" for width in (70, 30, 5))
    network = sim.write("chain.yaml", f"input: [40]\nlayers: [{layers}]\n")
    inputs = np.ones((1600, 40), np.float32)
    inputs[:light_rows] = 0
    inputs = inputs if is_rising else inputs[::-1]
    options = "--batch 2 adc.count=4 simulation.sampling="
    quick, plain = (
        sim.outputs("pcm_inference", network, inputs, options + on)[0] for on in ("true", "false")
    )
    assert quick["sampling"]["untimed_steps"] > 0
    assert quick["total"]["latency_s"] == pytest.approx(plain["total"]["latency_s"], rel=0.01)
