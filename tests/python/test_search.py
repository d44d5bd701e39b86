import random

import pytest
from conftest import FASHION
from crosstile.goal import pareto_front, parse_constraint
from tools import column
from tools import tool as tool

SPACE = "configs/ideal.yaml tiny.yaml --vary adc.count=1,2,4,8,16,32 --vary adc.bits=4,8"


def unbeaten(rows, names):
    def beats(a, b):
        pairs = [(float(a[name]), float(b[name])) for name in names]
        return all(x <= y for x, y in pairs) and any(x < y for x, y in pairs)

    return [row for row in rows if not any(beats(other, row) for other in rows)]


def test_the_front_is_what_nothing_beats():
    generator = random.Random(0)
    rows = [{name: generator.randrange(9) for name in "abc"} | {"id": n} for n in range(60)]
    rows = [row | {"minus_c": -row["c"]} for row in rows]
    front = pareto_front(rows, {"a": 1, "b": 1, "c": -1})
    assert sorted(column(front, "id", int)) == column(
        unbeaten(rows, ["a", "b", "minus_c"]), "id", int
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("latency <= 2 ms", ("latency_s", "<=", 2e-3)),
        ("Energy_J<5µJ", ("energy_j", "<", 5e-6)),
        ("area ≤ 100 mm²", ("area_mm2", "<=", 100)),
        ("accuracy >= 80%", ("accuracy", ">=", 0.8)),
        ("memory.dram.read_bytes < 2 KiB", ("memory.dram.read_bytes", "<", 2048)),
    ],
)
def test_constraints_take_units(text, expected):
    assert parse_constraint(text, "") == expected


@pytest.mark.slow
def test_a_search_with_enough_trials_finds_the_whole_front_within_its_constraints(tool):
    grid = tool.sweep(SPACE, out="grid")
    bound = sorted(column(grid, "latency_s", float))[7]
    tool.run(f"search {SPACE} --minimize latency,area --constraint latency<={bound} --out out")
    allowed = [row for row in grid if float(row["latency_s"]) <= bound]
    expected = column(unbeaten(allowed, ["latency_s", "area_mm2"]), "point")
    assert sorted(column(tool.rows("out/pareto.csv"), "point")) == sorted(expected)
    assert expected != column(unbeaten(grid, ["latency_s", "area_mm2"]), "point")


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["tpe", "nsga2"])
def test_a_search_learns_and_resumes(tool, sampler):
    tool.spy()
    tool.write(
        "spec.yaml",
        "config: configs/ideal.yaml\nworkload: tiny.yaml\n"
        f"search:\n  trials: 48\n  sampler: {sampler}\n  minimize: [latency]\n"
        "  constraints: [tiles <= 2]\n  keys:\n    crossbar.read_time: {min: 1 ns, max: 1 ms}\n"
        "    tile.rows: {min: 8, max: 96}\n    adc.bits: [1, 4, 6]\n",
    )
    rows = tool.sweep("spec.yaml --jobs 1")
    assert len(set(tool.runs())) == len(rows) == 48
    # Chance alone gives a tenth of the points that run, fit two tiles and read in under 0.3 ms.
    good = [
        row["status"] == "ok" and int(row["tile.rows"]) >= 48 and float(row["latency_s"]) < 3e-4
        for row in rows[24:]
    ]
    assert sum(good) >= 8
    (best,) = tool.rows("out/pareto.csv")
    allowed = [row for row in rows if row["status"] == "ok" and int(row["tiles"]) <= 2]
    assert float(best["latency_s"]) == min(column(allowed, "latency_s", float))
    assert tool.sweep("spec.yaml --jobs 2") == rows
    assert len(tool.runs()) == 48


@pytest.mark.slow
def test_accuracy_is_an_objective_and_seeds_are_averaged(tool):
    data = f"--mode functional --dataset {FASHION} --samples 128 --epochs 1 --seeds 0,1"
    tool.run(
        "search configs/analog_sgd.yaml workloads/mlp.yaml --vary adc.bits=3,8 --out out", data
    )
    rows, front = tool.rows("out/results.csv"), tool.rows("out/pareto.csv")
    assert list(front[0]) == ["point", "adc.bits", "energy_j", "latency_s", "area_mm2", "accuracy"]
    for design in front:
        own = [float(row["accuracy"]) for row in rows if row["adc.bits"] == design["adc.bits"]]
        assert len(own) == 2 and float(design["accuracy"]) == pytest.approx(sum(own) / 2)


def test_an_objective_that_no_run_has_is_named(tool):
    small = "search configs/ideal.yaml tiny.yaml --vary adc.bits=4 --out out"
    tool.refuses([small, "--maximize accuracy"], "--mode functional")
    tool.refuses([small, "--minimize latncy_s"], 'did you mean "latency_s"')
