"""Real Dask schedulers and workers, each a process of its own, all on loopback."""

import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
import pytest
from conftest import DATA, PROGRAM
from tools import column, wait_until
from tools import tool as tool

pytestmark = pytest.mark.slow
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
GRID = "configs/ideal.yaml tiny.yaml --vary adc.bits=1..10 --vary tile.rows=10..29"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        file = folder / "scheduler.json"
        self.start("dask_scheduler", ["--port", "0", "--scheduler-file", str(file)], os.environ)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, module, words, environment):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *words]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=log)
        self.processes.append(process)
        return process

    def add_worker(self, environment):
        words = [self.address, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        return self.start("dask_worker", words, environment)

    def wait_for_workers(self, count):
        wait_until(lambda: (self.folder / "log").read_text().count("Registered to") == count)


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_200_points_match_local_ones_although_a_worker_and_the_sweep_are_ended(tool, cluster):
    # The doomed worker stops before its 31st point, so that its end finds it in the middle of one.
    tool.spy(
        'if [[ -n "$DOOMED" ]]; then echo >> "$DOOMED"; (($(wc -l < "$DOOMED") <= 30)) ||'
        " { while kill -0 $PPID; do sleep 0.1; done; exit 1; }; fi"
    )
    tally = tool.folder / "doomed"
    doomed = cluster.add_worker(tool.environment | {"DOOMED": str(tally)})
    cluster.add_worker(tool.environment)
    tool.sweep(GRID, out="local")
    tool.write("runs", "")
    cluster.wait_for_workers(2)

    def stored():
        return len(list(tool.folder.glob("dask/points/*.json")))

    with tool.start("sweep", GRID, "--out dask --scheduler", cluster.address) as sweep:
        try:
            wait_until(lambda: tally.exists() and tally.stat().st_size > 30)
            when_stuck = stored()
            wait_until(lambda: stored() >= when_stuck + 10)  # its last result has arrived by then
            doomed.kill()
            wait_until(lambda: stored() >= when_stuck + 40)
        finally:
            sweep.kill()
    assert stored() < 200
    rows = tool.sweep(GRID, "--scheduler", cluster.address, out="dask")
    assert Counter(column(rows, "status")) == {"ok": 180, "infeasible": 20}
    local, remote = (tool.folder / name / "results.csv" for name in ("local", "dask"))
    assert local.read_bytes() == remote.read_bytes()
    assert len(tool.runs()) == len(set(tool.runs())) == 200


def write_study(tool):
    """Files that refer to each other, by relative and by absolute paths."""
    study = tool.folder / "study"
    generator = np.random.default_rng(0)
    tool.write("study/common/base.yaml", "extends: analog_sgd.yaml\ndevice.curve: up.csv\n")
    for name, shape in (("up", 1), ("bent", 0.5)):
        levels = [(step / 20) ** shape for step in [*range(21), *range(19, -1, -1)]]
        tool.write(f"study/common/{name}.csv", "".join(f"{n},{g}\n" for n, g in enumerate(levels)))
    for name, energy in (("tiny", 0.1), ("small", 1), ("large", 9)):
        part = f"source: a test, scaling: none, area: 9 um2, time: 1 ns, energy: {energy} fJ"
        tool.write(f"study/common/{name}.yaml", f"adc: {{{name}: {{{part}}}}}\n")
    chip = f"extends: {study}/common/base.yaml\nlibrary: ../common/small.yaml\n"
    tool.write("study/chips/chip.yaml", chip.encode("utf-16"))
    layer = f"{{type: linear, out_features: 2, weight: ../w.npy, bias: {study}/b.npy}}"
    tool.write("study/nets/net.yaml", f"input: [3]\nlayers: [{layer}]\n")
    tool.write("study/data/README", "")
    arrays = {"w": (2, 3), "b": (2,), "data/train_x": (8, 3), "data/test_x": (8, 3)}
    for name, shape in arrays.items():
        np.save(study / f"{name}.npy", generator.uniform(-0.5, 0.5, shape).astype(np.float32))
    for name in ("train_y", "test_y"):
        np.save(study / f"data/{name}.npy", np.arange(8) % 2)
    model = onnx.load(DATA / "onnx" / "tiny_mlp.onnx")
    onnx.save(model, study / "nets/mlp.onnx", save_as_external_data=True, location="mlp.data")
    return study


def test_workers_need_none_of_the_sweeps_files(tool, cluster):
    study = write_study(tool)
    blind = tool.script(
        "blind",
        f'[[ "$*" != *" --"* || "$* " != *" {study}"* ]] || exit 9\n'
        f'"{PROGRAM}" "$@" --list-inputs 2>&1 | grep -q "^{study}" && exit 9\n'
        f'exec "{PROGRAM}" "$@"',
    )
    cluster.add_worker(os.environ | {"CROSSTILE_SIMULATE": blind})
    chip = "study/chips/chip.yaml --mode functional"
    for number, words in enumerate(
        [
            f"{chip} study/nets/net.yaml --dataset study/data --vary chip.tiles=0,auto",
            f"{chip} study/nets/net.yaml --vary device.curve=study/common/bent.csv,none",
            f"{chip} study/nets/mlp.onnx --task inference --vary adc.bits=4",
            "configs/ideal.yaml study/nets/net.yaml --vary adc.part=none,sar",
            f"{chip} study/nets/net.yaml --vary adc.part=small,large "
            "--set library=study/common/large.yaml,study/common/tiny.yaml",
        ]
    ):
        local = tool.sweep(words, out=f"local{number}")
        assert local[-1]["status"] == "ok", local[-1]["reason"]
        assert tool.sweep(words, "--scheduler", cluster.address, out=f"dask{number}") == local
        reports = (
            tool.folder / f"{side}{number}" / local[-1]["report"] for side in ("local", "dask")
        )
        assert len({report.read_bytes() for report in reports}) == 1
    assert not list(cluster.folder.rglob("crosstile-*"))


def test_a_worker_with_another_version_gives_no_result(tool, cluster):
    other = tool.script("other", f'[[ "$1" != --version ]] || exec echo 0.0\nexec "{PROGRAM}" "$@"')
    cluster.add_worker(os.environ | {"CROSSTILE_SIMULATE": other})
    (row,) = tool.sweep("configs/ideal.yaml tiny.yaml --scheduler", cluster.address)
    assert row["status"] == "failed" and "the worker has simulate 0.0" in row["reason"]
    assert not list(tool.folder.glob("out/points/*.json"))


def test_slurm_jobs_are_submitted_and_cancelled(tool):
    """Stand-ins for sbatch and scancel run dask-jobqueue's real job script on this computer."""
    tool.script("bin/sbatch", 'cp "$1" job.sh\nsetsid bash job.sh &> job.log &\necho "job $!"')
    tool.script("bin/scancel", 'echo "$1" >> cancelled\nkill -- "-$1" || true')
    tool.environment["PATH"] = f"{tool.folder / 'bin'}:{os.environ['PATH']}"
    options = ["queue=short", "cores=2", "memory=8GiB", "scheduler_options.host=127.0.0.1"]
    options += ["scheduler_options.dashboard_address=127.0.0.1:0", "local_directory=."]
    options += [f"worker_extra_args={json.dumps(LOOPBACK)}"]
    grid = "configs/ideal.yaml tiny.yaml --vary adc.bits=4..7 --threads 2"
    rows = tool.sweep(grid, "--slurm 1", [f"--slurm-option={option}" for option in options])
    assert rows == tool.sweep(grid, out="local")
    script = (tool.folder / "job.sh").read_text()
    for part in ("#SBATCH -p short", "--cpus-per-task=2", "--nthreads 1"):
        assert part in script
    assert (tool.folder / "cancelled").exists()
