"""Output folders hold one run's files, and a run that cannot end well is refused at once."""

import csv
import json
import os
import re
import resource
import shutil
import subprocess

import numpy as np
import pytest
from conftest import DATA
from test_files import contents, limited
from tools import tool  # noqa: F401

NET = DATA / "faults" / "outputs-mixed" / "net.yaml"
FUNCTIONAL = "--mode functional"


def run_limited(sim, which, amount, *arguments):
    return subprocess.run(
        sim.command(*arguments),
        cwd=sim.folder,
        preexec_fn=limited(which, amount),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("outputs", "cap"),
    [("--save-weights w", 20_480), ("--save-weights w --out w", 20_480), ("--out w", 5_000)],
)
def test_a_failed_write_leaves_the_earlier_run_whole(sim, outputs, cap):
    sim.report("ttv2", NET, FUNCTIONAL, outputs)
    before = contents(sim.folder / "w")
    done = run_limited(
        sim, resource.RLIMIT_FSIZE, cap, "ttv2", NET, FUNCTIONAL, outputs, "--seed 1"
    )
    assert (done.returncode, "cannot write it" in done.stderr) == (1, True), done.stderr
    assert contents(sim.folder / "w") == before


def test_weights_do_not_join_the_reports_of_an_earlier_run(sim):
    words = ("ttv2", sim.linear([[1, 2]]), FUNCTIONAL, "--save-weights d --out d")
    sim.report(*words)
    before = contents(sim.folder / "d")
    assert run_limited(sim, resource.RLIMIT_FSIZE, 5_000, *words, "--seed 1").returncode == 1
    assert contents(sim.folder / "d") == before


def test_an_earlier_runs_files_go_and_the_users_stay(sim):
    outputs = "--save-weights d --out d"
    sim.report("ttv2", NET, FUNCTIONAL, outputs, "--explain a")
    folder = sim.folder / "d"
    assert {"curve.csv", "explanation.txt", "b.weight.npy"} <= set(contents(folder))
    shutil.copy(folder / "a.weight.npy", folder / "best.npy")
    np.save(folder / "a.bias.npy", np.ones(8, np.float32))
    sim.write("d/drift.csv", "my own measurements\n")
    own = {name: contents(folder)[name] for name in ("best.npy", "a.bias.npy", "drift.csv")}
    later = ("ideal", sim.linear([[1, 2]]), FUNCTIONAL, "--task inference")
    assert "drift.csv: this file is not from this run" in sim.run(*later, outputs).stderr
    sim.report(*later, "--save-weights fresh --out fresh")
    assert contents(folder) == contents(sim.folder / "fresh") | own


def test_runs_at_once_leave_the_files_of_one(sim):
    def words(seed, name):
        outputs = f"--save-weights {name}/w --out {name}/o --seed {seed}"
        return sim.command("ttv2", NET, FUNCTIONAL, outputs, *["--explain a"] * (seed % 2))

    runs = [
        subprocess.Popen(words(seed, name), cwd=sim.folder, stdout=subprocess.DEVNULL)
        for seed in range(6)
        for name in ("shared", seed)
    ]
    assert [run.wait() for run in runs] == [0] * 12
    for kind in "wo":
        alone = [contents(sim.folder / str(seed) / kind) for seed in range(6)]
        assert contents(sim.folder / "shared" / kind) in alone


@pytest.mark.parametrize(("state", "survivor"), [("new", "first"), ("ready", "second")])
def test_the_work_of_a_killed_writer_is_undone_or_finished(sim, state, survivor):
    for seed, name in enumerate(["first", "second"]):
        sim.report("ttv2", NET, FUNCTIONAL, f"--save-weights {name} --seed {seed}")
    folder, work = sim.folder / "w", sim.folder / "w" / ".crosstile-staging"
    shutil.copytree(sim.folder / "first", work / "old")
    shutil.copytree(sim.folder / "second", work / state)
    half_moved = work / ("old" if state == "new" else "ready")
    (half_moved / "a.weight.npy").rename(folder / "a.weight.npy")
    sim.report("ideal", NET, FUNCTIONAL, "--weights w")
    assert contents(folder) == contents(sim.folder / survivor)


def test_a_link_in_the_folder_is_written_through(sim):
    (sim.folder / "out").mkdir()
    (sim.folder / "out" / "report.json").symlink_to("../kept.json")
    report = sim.report("ideal", NET, "--out out")
    assert (sim.folder / "out" / "report.json").is_symlink()
    assert json.loads((sim.folder / "kept.json").read_text()) == report


ENDLESS = "--steps 100000000 simulation.steady_state=false"


def test_an_unwritable_output_is_refused_before_the_run(sim):
    (sim.folder / "out" / "report.html").mkdir(parents=True)
    sim.refuses(("ideal", NET, ENDLESS, "--out out"), "report.html: cannot write it")
    # Not even root can write in a folder that has been removed.
    (sim.folder / "gone").mkdir()
    descriptor = os.open(sim.folder / "gone", os.O_RDONLY)
    (sim.folder / "gone").rmdir()
    gone = f"/proc/{os.getpid()}/fd/{descriptor}"
    sim.refuses(("ideal", NET, ENDLESS, "--out", gone), "cannot write in this folder")
    os.close(descriptor)


@pytest.mark.parametrize(
    "options",
    [
        "--log linear.yaml",
        "--trace ./sub/../chip.yaml",
        "--vcd base.yaml",
        "--compile w.npy",
        "--log link",
        "--profile p.json --log p.json",
        f"{FUNCTIONAL} --input x.npy --output x.npy",
        f"{FUNCTIONAL} --save-profile chip.yaml",
        f"{FUNCTIONAL} --checkpoint w.npy",
        f"{FUNCTIONAL} --resume p.json --save-profile p.json",
        f"{FUNCTIONAL} --input fc.weight.npy --save-weights .",
        f"{FUNCTIONAL} --weights . --output fc.weight.npy",
        f"{FUNCTIONAL} device.curve=curve.csv --out .",
    ],
)
def test_an_output_that_is_an_input_is_refused(sim, options):
    sim.write("base.yaml", "extends: analog_sgd.yaml\n")
    sim.write("chip.yaml", "extends: ./base.yaml\n")
    sim.write("p.json", "{}")
    sim.write("curve.csv", "".join(f"{n},{min(n, 20 - n)}\n" for n in range(21)))
    workload = sim.linear([[1, 2]])
    for name in ("x.npy", "fc.weight.npy"):
        np.save(sim.folder / name, np.ones((1, 2), np.float32))
    (sim.folder / "link").symlink_to(workload)
    before = contents(sim.folder)
    (sim.folder / "sub").mkdir()
    sim.refuses(("chip.yaml", workload, options), "also an input")
    (sim.folder / "sub").rmdir()
    assert contents(sim.folder) == before


def test_two_outputs_may_share_only_a_device(sim):
    sim.refuses(("ideal", NET, "--log a --trace ./a"), "--log and --trace")
    sim.refuses(("ideal", NET, "--log o/report.txt --out o"), "--log and --out")
    sim.report("ideal", NET, "--log /dev/null --trace /dev/null")


def test_training_may_go_on_in_place(sim):
    sim.report("ttv2", NET, FUNCTIONAL, "--save-weights w --checkpoint c")
    before = contents(sim.folder / "w")
    sim.report("ttv2", NET, FUNCTIONAL, "--weights w --save-weights w")
    assert contents(sim.folder / "w")["a.bias.npy"] != before["a.bias.npy"]
    assert sim.report("ttv2", NET, FUNCTIONAL, "--resume c --checkpoint c --steps 2")["steps"] == 2


def square(sim, size):
    return sim.write(
        "square.yaml", f"input: [{size}]\nlayers: [{{type: linear, out_features: {size}}}]\n"
    )


def estimate(done):
    assert done.returncode == 2, done.stderr
    number, unit = re.search(r"needs about ([\d.]+) (\w+) of memory", done.stderr).groups()
    return float(number) * 1024 ** ["MiB", "GiB", "TiB"].index(unit) * 2**20


def test_a_run_past_any_computers_memory_is_refused(sim):
    # Two arrays of a float and a 32-byte device for each weight, the filter's float, and
    # the float that it is loaded from.
    done = sim.run("ttv2", square(sim, 250_000), FUNCTIONAL, "--steps 1000")
    assert estimate(done) == pytest.approx(250_000**2 * 80, rel=0.01)
    wide = "input: [64, 1024, 1024]\nlayers: [{type: conv2d, out_channels: 64, kernel: 1}]\n"
    done = sim.run(
        "analog_sgd", sim.write("wide.yaml", wide), FUNCTIONAL, "--batch 50000 dram.size=100TB"
    )
    assert estimate(done) > 50_000 * 64 * 1024**2 * 4
    assert "activations" in done.stderr


@pytest.mark.slow  # the sanitizers need more address space than the cap
@pytest.mark.parametrize(
    "options",
    [
        ("ttv2", "square.yaml"),
        ("mixed_precision", "square.yaml"),
        ("pcm_inference", "square.yaml", "device.drift_compensation=false"),
        ("analog_sgd", "wide.yaml", "--batch 48 device.kind=ideal"),
    ],
)
def test_the_estimate_is_near_the_real_need(sim, options):
    square(sim, 5000 if options[0] == "pcm_inference" else 2560)
    sim.write(
        "wide.yaml", "input: [16, 128, 128]\nlayers: [{type: conv2d, out_channels: 16, kernel: 1}]"
    )
    cap = resource.RLIMIT_AS
    need = estimate(run_limited(sim, cap, 150 << 20, *options, FUNCTIONAL))
    assert run_limited(sim, cap, int(1.6 * need), *options, FUNCTIONAL).returncode == 0


@pytest.mark.parametrize(
    "name", ['"open', 'a"b', "a,b;c", "=1+1", '-"x"', "tab\there", "new\nline"]
)
def test_the_log_is_valid_csv_for_any_name(sim, name):
    layer = {"name": name, "type": "linear", "out_features": 4}
    sim.report(
        "ideal", sim.write("n.yaml", json.dumps({"input": [4], "layers": [layer]})), "--log l"
    )
    with open(sim.folder / "l", newline="") as stream:
        header, *rows = csv.reader(stream, delimiter="\t", strict=True)
    assert {len(row) for row in rows} == {len(header)}
    expected = "'" * (name[0] in "=-") + re.sub("[\t\n]", "?", name)
    assert expected in {row[header.index("layer")] for row in rows}


def test_a_sweep_in_which_no_point_ran_says_so(tool):
    words = "sweep configs/ideal.yaml tiny.yaml --out out --quiet --vary"
    assert "warning: no point ran" in tool.run(words, "adc.bits=0,99").stderr
    done = tool.run(words, "adc.bits=0,99 --fail-if-none", status=1)
    assert "error: no point ran" in done.stderr
    assert len(tool.rows("out/results.csv")) == 2
    assert "no point" not in tool.run(words, "adc.bits=0,8 --fail-if-none").stderr


def test_a_sweep_spares_the_users_files(tool):
    tool.write("out/pareto.csv", "mine")
    tool.sweep("configs/ideal.yaml tiny.yaml --vary adc.bits=8")
    assert (tool.folder / "out/pareto.csv").read_text() == "mine"
    tool.write("results.csv", "1,1,8,1,1,8,0,1\n")
    tool.refuses(
        ["sweep configs/ideal.yaml results.csv --vary adc.bits=8 --out ."], "also an input"
    )
