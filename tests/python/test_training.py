import gzip
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import FASHION, reference

OPTIMIZERS = ["analog_sgd", "tiki_taka", "ttv2", "chopped_ttv2", "agad", "mixed_precision"]
NETWORK = """input: [2, 6, 6]
batch: 16
layers:
  - {name: conv, type: conv2d, out_channels: 40, kernel: 3, padding: 1}
  - {name: norm, type: batch_norm}
  - {name: relu, type: relu}
  - {name: again, type: conv2d, out_channels: 40, kernel: 3, padding: 1}
  - {type: conv2d, out_channels: 40, kernel: 3, padding: 1, shares: again}
  - {type: max_pool2d, kernel: 2}
  - {type: flatten}
  - {name: fc, type: linear, out_features: 3}
"""
SMALL = """input: [72]
batch: 16
layers: [{type: linear, out_features: 8}, {type: tanh}, {name: fc, type: linear, out_features: 3}]
"""
ON_DATA = "--mode functional --dataset ."


@pytest.fixture
def data(sim):
    sim.write_images(trained=40, tested=12)
    sim.write("net.yaml", NETWORK)
    sim.write("small.yaml", SMALL)
    return sim


def saved(sim, folder):
    return {file.name: file.read_bytes() for file in (sim.folder / folder).iterdir()}


@pytest.mark.parametrize(
    "config",
    ["analog_sgd", "tiki_taka", "mixed_precision", pytest.param("agad", marks=pytest.mark.slow)],
)
def test_values_depend_on_the_seed_and_not_on_threads_bursts_or_the_fabric(data, config):
    def train(name, options):
        report = data.report(config, "net.yaml", ON_DATA, "--steps 2 --save-weights", name, options)
        return report["total"]["loss"], report["total"]["update"]["pulses"], saved(data, name)

    first = train("a", "")
    assert train("b", "--threads 2") == first
    assert train("c", "simulation.burst=1") == first
    assert train("d", "cluster.tiles=1 noc.bandwidth=1e9 buffer.local_size=40KiB") == first
    assert train("e", "--seed 1")[0] != first[0]


@pytest.mark.parametrize("task", ["", "optimizer.kind=tiki_taka", "optimizer.kind=mixed_precision"])
def test_both_modes_count_the_same_network(data, task):
    timing, functional = (
        data.report("ideal", "net.yaml", task, "--mode", mode) for mode in ("timing", "functional")
    )
    for ours, theirs in zip(timing["layers"], functional["layers"], strict=True):
        for phase in ("forward", "backward", "update"):
            for name, count in ours[phase].items():
                assert isinstance(count, float) or name == "pulses" or theirs[phase][name] == count


@pytest.mark.parametrize("config", OPTIMIZERS)
def test_a_resumed_run_is_the_unbroken_one(data, config):
    common = [
        config,
        "small.yaml",
        ON_DATA,
        "optimizer.schedule=step forward.noise_management=average_abs_max",
    ]
    common.append("optimizer.in_chop_prob=0.5 device.write_noise_std=1 calibration.samples=8")
    whole = data.report(*common, "--epochs 8 --save-weights whole")
    data.report(*common, "--epochs 6 --checkpoint state")
    assert data.report(*common, "--epochs 8 --resume state --save-weights resumed") == whole
    assert saved(data, "resumed") == saved(data, "whole")
    data.report(*common, "--steps 19 --checkpoint state")
    data.report(*common, "--epochs 8 --resume state --save-weights midway")
    assert saved(data, "midway") == saved(data, "whole")


def test_a_checkpoint_that_does_not_fit_is_refused(data):
    data.report("ttv2", "small.yaml", ON_DATA, "--epochs 1 --checkpoint state")
    again = [ON_DATA, "--epochs 2 --resume state"]
    data.refuses(["agad", "small.yaml", *again], "state", "other settings")
    data.refuses(["ttv2", "net.yaml", *again], "state", "workload")
    state = data.folder / "state"
    state.write_bytes(state.read_bytes()[:-100])
    data.refuses(["ttv2", "small.yaml", *again], "state", "truncated")


def test_an_interrupted_run_keeps_its_last_checkpoint(data):
    words = data.command("ttv2", "small.yaml", ON_DATA, "--epochs 1000000 --checkpoint state")
    with subprocess.Popen(words, cwd=data.folder) as process:
        while process.poll() is None and not (data.folder / "state").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    data.refuses(["ttv2", "small.yaml", ON_DATA, "--steps 1 --resume state"], "steps already")


@pytest.mark.parametrize(
    ("schedule", "rates"), [("step", [0.1, 0.1, 0.01]), ("cosine", [0.1, 0.05, 0])]
)
def test_the_learning_rate_follows_its_schedule(data, schedule, rates):
    options = f"--epochs 3 optimizer.schedule={schedule} optimizer.decay_epochs=2"
    report = data.report("analog_sgd", "small.yaml", ON_DATA, options)
    assert [point["learning_rate"] for point in report["curve"]] == pytest.approx(rates)
    assert (report["steps"], report["total"]["samples"]) == (9, 120)


def test_saved_weights_give_the_next_run_the_same_score(data):
    trained = data.report(
        "ideal", "net.yaml", ON_DATA, "optimizer.kind=sgd --epochs 2 --save-weights w"
    )
    loaded = data.report("ideal", "net.yaml", ON_DATA, "--weights w")
    assert loaded["total"]["accuracy"] == trained["total"]["accuracy"]
    assert loaded["total"]["loss"] == pytest.approx(trained["total"]["loss"], rel=1e-4)
    assert "random" in data.run("ideal", "net.yaml", ON_DATA).stderr


@pytest.mark.slow
@pytest.mark.parametrize("config", [*OPTIMIZERS, "pcm_inference"])
def test_a_profile_gives_timing_mode_the_functional_runs_cost(sim, config):
    run = f"--dataset {FASHION} --samples 650 --epochs 1"
    measured = sim.report(config, "mlp", run, "--mode functional --save-profile p.json")["total"]
    replayed = sim.report(config, "mlp", run, "--profile p.json")["total"]
    assert replayed["energy_j"] == pytest.approx(measured["energy_j"], rel=0.02)
    assert replayed["latency_s"] == pytest.approx(measured["latency_s"], rel=0.05)
    assert replayed["update"]["pulses"] == pytest.approx(measured["update"]["pulses"], abs=8)


def test_a_profile_names_what_does_not_match(data):
    data.report("ttv2", "small.yaml", ON_DATA, "--save-profile p.json")
    assert (
        data.run("ttv2", "small.yaml", "--profile p.json --batch 5 noc.bandwidth=1e9").stderr == ""
    )
    assert "forward.out_res" in data.run("ttv2", "small.yaml", "--profile p.json adc.bits=4").stderr
    data.refuses(["ttv2", "mlp", "--profile p.json"], "p.json", "workload")
    data.refuses(["ttv2", "small.yaml", "--profile p.json tile.rows=8"], "tile.rows was 512")
    data.refuses(["ttv2", "small.yaml", "--profile small.yaml"], "expected a crosstile profile")


@pytest.mark.slow
@pytest.mark.parametrize("config", ["analog_sgd", "tiki_taka", "mixed_precision"])
def test_an_epoch_is_as_accurate_as_aihwkits(sim, config):
    theirs = reference("training")[config]["test_accuracy"]
    report = sim.report(config, "mlp", f"--mode functional --dataset {FASHION} --epochs 1")
    assert abs(report["total"]["accuracy"] - np.mean(theirs)) < np.ptp(theirs) + 0.01


@pytest.mark.slow
def test_lenet_learns(sim):
    run = f"--mode functional --dataset {FASHION} --samples 3200 --epochs 1 --batch 16"
    assert sim.report("mixed_precision", "lenet5", run)["total"]["accuracy"] > 0.4


def test_cifar_files_are_read_by_channel_and_divided_by_255(sim):
    records = np.random.default_rng(0).integers(0, 10, (3, 3073), dtype=np.uint8)
    (sim.folder / "test_batch.bin").write_bytes(records.tobytes())
    file = sim.write("net.yaml", "input: [3, 32, 32]\nlayers: [{type: relu}, {type: flatten}]")
    sim.report("ideal", file, ON_DATA, "--output y.npy")
    np.testing.assert_allclose(np.load(sim.folder / "y.npy"), records[:, 1:] / 255, rtol=1e-6)
    (sim.folder / "test_batch.bin").write_bytes(records.tobytes()[:-1])
    sim.refuses(["ideal", file, ON_DATA], "test_batch.bin", "truncated")


@pytest.mark.parametrize("form", ["<f8", ">f4", "<f2", ">i2", "fortran"])
def test_every_form_of_npy_reads_the_same(sim, form):
    x = np.arange(-6, 6).reshape(4, 3)
    stored = np.asfortranarray(x, np.float32) if form == "fortran" else x.astype(form)
    np.testing.assert_array_equal(sim.outputs("ideal", sim.linear(np.eye(3)), stored)[1], x)


def test_bad_data_is_refused_with_its_file_and_cause(sim):
    file, on_input = sim.linear(np.ones((2, 3))), "--mode functional --input x.npy"
    for array, cause in ((np.ones((2, 4)), "shape [3]"), (np.full((1, 3), np.nan), "NaN")):
        np.save(sim.folder / "x.npy", array)
        sim.refuses(["ideal", file, on_input], "x.npy", cause)
    (sim.folder / "x.npy").write_bytes((sim.folder / "x.npy").read_bytes()[:-3])
    sim.refuses(["ideal", file, on_input], "x.npy", "truncated")
    sim.refuses(["ideal", sim.linear([[np.nan]]), "--mode functional"], "w.npy", "NaN")
    sim.refuses(["ideal", "mlp", ON_DATA], "no test data")
    images, labels = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"
    (sim.folder / images).write_bytes(Path(FASHION, images).read_bytes()[:50_000])
    sim.refuses(["ideal", "mlp", ON_DATA], labels, "missing")
    (sim.folder / labels).write_bytes(gzip.compress(bytes([0, 0, 8, 1, 0, 0, 0, 1, 7])))
    sim.refuses(["ideal", "mlp", ON_DATA], images, "truncated")


def test_a_run_that_diverges_says_so(data):
    file = data.write(
        "wild.yaml",
        SMALL.replace("tanh", "abs").replace("3}]", "3}, {type: loss, kind: mse}]"),
    )
    done = data.run(
        "ideal", file, ON_DATA, "--epochs 20 optimizer.kind=sgd optimizer.learning_rate=50"
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "diverged in step" in done.stderr
