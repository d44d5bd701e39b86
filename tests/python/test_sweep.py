import json
import signal

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM
from crosstile.jobs import JobMaker
from crosstile.local import usable_cores
from crosstile.program import Simulator
from crosstile.space import Space
from tools import column, wait_until
from tools import tool as tool

TINY = "configs/ideal.yaml tiny.yaml"


def test_a_grid_has_a_row_for_each_point_with_the_simulators_totals(tool, sim):
    rows = tool.sweep(TINY, "--vary adc.bits=4,6 --vary tile.rows=32,48,96 --batch 5")
    assert column(rows, "adc.bits") == ["4"] * 3 + ["6"] * 3
    assert column(rows, "tile.rows") == ["32", "48", "96"] * 2
    assert column(rows, "status") == ["ok"] * 6
    assert column(rows, "forward.matvecs", int) == [15, 10, 5] * 2  # 96 inputs, 5 samples
    total = sim.report("ideal", "tiny.yaml", "adc.bits=6 tile.rows=48 --batch 5")["total"]
    for name in ("energy_j", "latency_s", "area_mm2"):
        assert float(rows[4][name]) == total[name]
    assert float(rows[4]["energy_by_component_j.adc"]) == total["energy_by_component_j"]["adc"]


def test_linked_keys_workloads_seeds_and_options_are_axes(tool):
    links = "--link tile.rows=48,96 --link tile.columns=40,80"
    rows = tool.sweep(TINY, "workloads/mlp.yaml", links, "--vary batch=1..3:2 --seeds 0,7")
    assert len(rows) == 16
    assert column(rows, "workload") == ["tiny.yaml"] * 8 + ["workloads/mlp.yaml"] * 8
    assert column(rows[:8:2], "forward.matvecs", int) == [4, 12, 1, 3]
    stored = json.loads((tool.folder / "out" / rows[1]["report"]).read_text())
    assert (stored["version"], stored["report"]["seed"]) == (1, 7)


def test_a_random_choice_is_distinct_and_follows_its_seed(tool):
    def chosen(options):
        rows = tool.sweep(TINY, "--vary adc.bits=2..9 --vary tile.rows=10..99", options)
        return [(row["adc.bits"], row["tile.rows"]) for row in rows]

    few = chosen("--random 4")
    assert len(set(few)) == 4
    assert chosen("--random 6")[:4] == few
    assert chosen("--random 4 --random-seed 1") != few


def test_points_without_a_result_are_rows_with_their_reasons(tool):
    tool.spy(
        'case "$*" in *bits=5*) kill -9 $$;; *bits=6*) exec sleep 60;;'
        ' *bits=7*) echo "error: =NaN" >&2; echo 7 >> sevens; exit 1;; esac'
    )
    options = "--vary adc.bits=1,4,5,6,7 --timeout 4s"
    rows = tool.sweep(TINY, options)
    assert column(rows, "status") == ["infeasible", "ok", "failed", "failed", "failed"]
    for row, part in zip(rows, ["from 2 to 24", "", "signal 9", "4 s", "'=NaN"], strict=True):
        assert part in row["reason"]
        assert bool(row["energy_j"]) == (row["status"] == "ok")
    # A signal or a time-out is tried again; the simulator's own failure only when asked.
    assert "1 simulated" in tool.run("sweep", TINY, "--vary adc.bits=4,5,7 --out out").stderr
    tool.sweep(TINY, "--vary adc.bits=7 --retry-failed")
    assert (tool.folder / "sevens").read_text() == "7\n7\n"


def test_a_network_that_does_not_fit_is_infeasible(tool):
    rows = tool.sweep("configs/analog_sgd.yaml workloads/mlp.yaml --vary chip.tiles=1,auto")
    assert column(rows, "status") == ["infeasible", "ok"]
    assert "needs 4 tiles" in rows[0]["reason"]


@pytest.mark.slow
def test_the_cache_follows_the_content_of_every_input(tool):
    tool.spy()
    tool.write("a/base.yaml", "extends: ideal.yaml\nadc: {count: 8}\n")
    tool.write("a/chip.yaml", "extends: base.yaml\n")
    layer = "{type: linear, out_features: 2, bias: false, weight: w.npy}"
    tool.write("a/net.yaml", f"input: [3]\nlayers: [{layer}]\n")
    np.save(tool.folder / "a/w.npy", np.ones((2, 3), np.float32))

    def new_runs(folder="a", bits="4,6"):
        before = len(tool.runs())
        tool.sweep(f"{folder}/chip.yaml {folder}/net.yaml --vary adc.bits={bits}")
        return len(tool.runs()) - before

    assert [new_runs(), new_runs(), new_runs(bits="4,6,8,8")] == [2, 0, 1]
    tool.write("a/base.yaml", "extends: ideal.yaml\nadc: {count: 4}\n")
    assert new_runs() == 2
    np.save(tool.folder / "a/w.npy", np.zeros((2, 3), np.float32))
    assert new_runs() == 2
    (tool.folder / "a").rename(tool.folder / "b")
    assert new_runs("b") == 0
    entry = tool.folder / "out" / tool.rows("out/results.csv")[0]["report"]
    entry.write_bytes(entry.read_bytes()[:500])
    assert new_runs("b") == 1
    tool.spy("# another build")
    assert new_runs("b") == 2


def test_a_varied_part_brings_the_shipped_library_among_the_inputs(monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    space = Space()
    space.fix("config", "configs/0.1/ideal.yaml", "")
    space.fix("workload", "workloads/mlp.yaml", "")
    maker = JobMaker(space, Simulator())
    for part, expected in (("none", False), ("sar", True)):
        files = maker.make({"adc.part": part}).inputs.files
        assert any(file.path.endswith("converters.yaml") for file in files) == expected


def test_an_input_that_changes_under_a_sweep_ends_it(tool):
    tool.spy("echo '# edited' >> tiny.yaml")
    done = tool.run("sweep", TINY, "--vary adc.bits=4,5 --out out", status=1)
    assert "tiny.yaml changed during the sweep" in done.stderr
    assert not list(tool.folder.glob("out/points/*.json"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_ended_sweep_resumes_without_repeating_a_point(tool, ending):
    hold = "touch held; while kill -0 $PPID; do sleep 0.1; done; exit 1"
    tool.spy(f'if [[ "$*" == *bits=6* && ! -e go ]]; then {hold}; fi')
    tool.write("out/results.csv", "earlier")
    options = "--vary adc.bits=3..8 --jobs 1"
    with tool.start("sweep", TINY, options, "--out out") as sweep:
        wait_until((tool.folder / "held").exists)
        tool.refuses(["sweep", TINY, "--out out"], "another sweep is using")
        sweep.send_signal(ending)
    assert (tool.folder / "out/results.csv").read_text() == "earlier"
    if ending != signal.SIGKILL:
        assert column(tool.rows("out/results.partial.csv"), "adc.bits") == ["3", "4", "5"]
    tool.write("go", "")
    assert column(tool.sweep(TINY, options), "status") == ["ok"] * 6
    assert len(tool.runs()) == len(set(tool.runs())) == 6
    assert not (tool.folder / "out/results.partial.csv").exists()


def test_threads_are_taken_from_the_runs_at_once(tool):
    tool.spy("mkdir busy || exit 1; sleep 0.1; rmdir busy")
    rows = tool.sweep(TINY, "--vary adc.bits=4..7 --threads", usable_cores())
    assert column(rows, "status") == ["ok"] * 4


def test_users_text_stays_text_and_numbers_stay_numbers(tool):
    tool.write("=1+1.yaml", "input: [4]\nlayers: [{name: '=2+2', type: linear, out_features: 2}]")
    rows = tool.sweep("configs/analog_sgd.yaml =1+1.yaml tiny.yaml --vary device.w_min=-0.5")
    assert (rows[0]["workload"], rows[0]["bottleneck.layer"]) == ("'=1+1.yaml", "'=2+2")
    assert rows[0]["device.w_min"] == "-0.5"
    assert crosstile.read_results(tool.folder / "out")["workload"][0] == "=1+1.yaml"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{TINY} --vary adc.bits=1,4 --vary tile.row=4", 'did you mean "tile.rows"'),
        (f"{TINY} --vary adc.bits", "expected KEY=VALUE"),
        (f"{TINY} --vary adc.bits=4,,5", "between the commas"),
        (f"{TINY} --vary adc.bits=4 --set ADC.bits=5", "duplicate key"),
        (f"{TINY} --vary tile.rows=4 --set adc.bits=1", "from 2 to 24"),
        (f"{TINY} --link adc.bits=4,5 --link dac.bits=4", "to which it is linked"),
        (f"{TINY} --vary tile.rows=1..999 --vary tile.columns=1..999", "limit of 100,000"),
        (f"{TINY} missing.yaml", 'cannot find "missing.yaml"'),
        (f"{TINY} --jobs 0", "--jobs"),
        (f"{TINY} --timeout 3J", "--timeout"),
        (f"{TINY} --slurm-option cores=2", "needs --slurm"),
        ("configs/ideal.yaml", "a config and then a workload"),
        ("missing.yaml", "cannot read it"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(tool, arguments, message):
    tool.refuses(["sweep", arguments, "--out out"], message)
    assert not (tool.folder / "out").exists()


def test_a_missing_simulator_is_named(tool):
    tool.environment["CROSSTILE_SIMULATE"] = PROGRAM + "-missing"
    assert "is not a program" in tool.run("sweep", TINY, "--out out", status=1).stderr


@pytest.mark.parametrize("option", ["--set", "--vary"])
def test_varied_bits_do_not_reset_a_resolution_that_the_sweep_gives(tool, option):
    rows = tool.sweep(
        "configs/analog_sgd.yaml tiny.yaml", option, "backward.out_res=0.125 --vary adc.bits=4,6"
    )
    for row, levels in zip(rows, (14, 62), strict=True):
        config = json.loads((tool.folder / "out" / row["report"]).read_text())["report"]["config"]
        assert (config["forward.out_res"], config["backward.out_res"]) == (1 / levels, 0.125)


def test_varied_bits_reset_the_resolution_of_a_config_that_is_a_mapping(tool, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    config = {"extends": "configs/analog_sgd.yaml", "forward": {"out_res": 0.125}}
    frame = crosstile.sweep(config, tool.folder / "tiny.yaml", {"adc.bits": [4]}, tool.folder)
    stored = json.loads((tool.folder / frame["report"][0]).read_text())
    assert stored["report"]["config"]["forward.out_res"] == 1 / 14
