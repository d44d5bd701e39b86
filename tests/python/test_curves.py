"""Devices fitted to measured curves, against the devices that the curves were made from."""

import json

import numpy as np
import pytest
from conftest import DATA
from crosstile.plots.device_fit import fit_figures
from tools import TINY, tool  # noqa: F401

FAULTS = DATA / "faults"
MIDDLE = np.linspace(0.1, 0.9, 17)


def fit(sim, curve, *options):
    """The steps up and down at MIDDLE, the report, and the warnings about the curve."""
    words = ("analog_sgd", sim.write("tiny.yaml", TINY), f"device.curve={curve}", "--format json")
    done = sim.run(*words, *options)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    config = report["config"]
    tables = np.array([config["device.piecewise_up"], config["device.piecewise_down"]])
    nodes = np.linspace(0, 1, tables.shape[1])
    steps = [config["device.dw_min"] * np.interp(MIDDLE, nodes, table) for table in tables]
    warnings = [line for line in done.stderr.splitlines() if "no effect" not in line]
    return np.array(steps), report, "\n".join(warnings)


def csv_of(header, *columns):
    rows = (
        ",".join(f"{column[row]:.8g}" if row < len(column) else "" for column in columns)
        for row in range(max(map(len, columns)))
    )
    return "\n".join([header, *rows]) + "\n"


def one_column(sim, levels, name="curve.csv"):
    conductances = 1e-5 * (1 + np.asarray(levels))
    return sim.write(name, csv_of("pulse,conductance", range(len(levels)), conductances))


def ramp(shape, bend, pulses):
    """Levels that rise from 0 to 1, in the shapes of the usual device models."""
    time = np.linspace(0, 1, pulses + 1)
    level = {
        "straight": time,
        "saturating": 1 - np.exp(-bend * time),
        "logarithmic": np.log1p(2 * bend * time),
        "accelerating": np.exp(bend * time / 2),
        "s_shaped": np.tanh(bend * (time - 0.5)),
    }[shape]
    return (level - level[0]) / (level[-1] - level[0])


def true_steps(up, down):
    rise = np.interp(MIDDLE, up[:-1], np.diff(up))
    return 2 * np.array([rise, np.interp(1 - MIDDLE, down[:-1], np.diff(down))])


def random_curve(seed, fewest=200):
    random = np.random.default_rng(seed)
    shapes = ["straight", "saturating", "saturating", "logarithmic", "accelerating", "s_shaped"]
    pulses = int(fewest * 5 ** random.uniform())
    up, down = (ramp(random.choice(shapes), random.uniform(0.5, 3), pulses) for _ in range(2))
    levels = np.concatenate([up, 1 - down[1:]])
    noise = random.choice([0.01, 0.02, 0.03, 0.05])
    return levels + random.normal(0, noise, len(levels)), true_steps(up, down), noise


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.slow
def test_read_noise_leaves_the_steps_within_a_quarter(sim, seed):
    levels, expected, noise = random_curve(seed)
    steps, report, warnings = fit(sim, one_column(sim, levels))
    assert steps == pytest.approx(expected, rel=0.25)
    assert report["device_fit"]["device.curve"]["read_noise"] == pytest.approx(noise, rel=0.2)
    assert warnings == ""


@pytest.mark.parametrize(
    ("curve", "up", "down", "warning"),
    [
        ("curve-noisy-ramp/curve.csv", 0.004, 0.004, ""),
        ("curve-up-down-columns/curve.csv", 0.05, 0.05, ""),
        ("curve-ramps-per-column/set.csv", 0.066, 0.066, ""),
        ("curve-ramps-per-column/reset.csv", 0.066, 0.066, ""),
        ("curve-shallow-down-sweep/curve.csv", 0.04, 0.012, "the pulses down cover only 30%"),
    ],
)
def test_a_laboratorys_file_gives_its_steps(sim, curve, up, down, warning):
    steps, report, warnings = fit(sim, FAULTS / curve)
    assert steps[0] == pytest.approx(up, rel=0.05)
    assert steps[1] == pytest.approx(down, rel=0.05)
    assert report["config"]["device.dw_min_std"] == 0
    assert warning in warnings if warning else warnings == ""


UP, DOWN = ramp("saturating", 2, 40), ramp("saturating", 3, 30)
RISE, FALL = 20 + 50 * UP, 70 - 50 * DOWN
BOTH = [*RISE, *FALL]
LAYOUTS = {
    "restarts": csv_of("pulse,G", [*range(41), *range(31)] * 2, BOTH * 2),
    "restarts at 1": csv_of("n,G", [*range(1, 42), *range(1, 32)], BOTH),
    "counts back": csv_of("pulse,G", [*range(41), *range(40, 9, -1)], BOTH),
    "signed counts": csv_of("pulse,G", [*range(41), *range(0, -31, -1)], BOTH),
    "no counts": csv_of("G (uS)", [*RISE, *FALL[1:]]),
    "starts down": csv_of("pulse,G", range(71), [*FALL, *RISE[1:]]),
    "every other pulse": csv_of("pulse,G", range(0, 71, 2), [*RISE, *FALL[1:]][::2]),
    "no header": csv_of("", RISE, FALL),
    "down first": csv_of("LTD,LTP", FALL, RISE),
    "counted": csv_of("Pulse #,set,reset", range(41), RISE, FALL),
    "indexed": csv_of(",a,b", range(41), RISE, FALL),
    "pairs": csv_of(
        "pulse,conductance up,pulse,conductance down", range(41), RISE, range(31), FALL
    ),
    "pairs of x and y": csv_of("x1,y1,x2,y2", range(41), RISE, range(31), FALL),
    "pairs of n and G": csv_of("n_up,G_up,n_down,G_down", range(41), RISE, range(31), FALL),
    "bare pairs": csv_of("", range(41), RISE, range(31), FALL),
    "counts last": csv_of("G,n", [*RISE, *FALL[1:]], range(71)),
    "cycles": csv_of("cycle,pulse,G", [1] * 72 + [2] * 72, [*range(41), *range(31)] * 2, BOTH * 2),
    "changes": csv_of(
        "pulse,conductance,conductance change", [*range(41), *range(31)], BOTH, np.diff([0, *BOTH])
    ),
    "numbered ramps": csv_of("1,2,3,4", RISE, FALL, RISE, FALL),
    "other columns": csv_of(
        "time,pulse,conductance", np.arange(71) / 7, range(71), [*RISE, *FALL[1:]]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_device(sim, layout):
    steps, _, warnings = fit(sim, sim.write("curve.csv", LAYOUTS[layout]))
    assert steps == pytest.approx(true_steps(UP, DOWN), rel=0.01)
    assert warnings == ""


def test_a_file_for_each_direction_may_have_any_name(sim, tool):
    sim.write("a.csv", csv_of("r1,r2", RISE[:-5], RISE))
    sim.write("b.csv", csv_of("r1,r2", FALL, FALL[3:]))
    assert fit(sim, "a.csv,b.csv")[0] == pytest.approx(true_steps(UP, DOWN), rel=0.01)
    chip = tool.write("chip.yaml", "extends: analog_sgd.yaml\ndevice.curve: [a.csv, b.csv]\n")
    assert sim.report(chip, "tiny.yaml")["device_fit"]["device.curve"]["files"] == [
        "a.csv",
        "b.csv",
    ]
    rows = tool.sweep("configs/analog_sgd.yaml tiny.yaml --vary device.curve=[a.csv,b.csv],none")
    assert [row["status"] for row in rows] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (csv_of("r1,r2", RISE, RISE), "only one way"),
        (csv_of("up,down", FALL, RISE), "the heading says up, but the values fall"),
        (csv_of("up,down", RISE, FALL * 1e-6), "in one unit"),
        (csv_of("time,G", np.arange(72) / 2, BOTH), 'under "time"'),
        (csv_of("pulse,voltage,current", range(72), BOTH, BOTH), 'under "voltage"'),
        (
            csv_of("pulse,G", [*range(20), 200, *range(21, 72)], BOTH),
            "curve.csv:23: expected whole",
        ),
        (csv_of("pulse,G", range(72), BOTH).replace("\n0,", "\nn/a,"), "curve.csv:2: expected"),
        (csv_of("R up (ohm),R down (ohm)", RISE, FALL), "reciprocal"),
        (csv_of("pulse,R", range(72), BOTH), "reciprocal"),
    ],
)
def test_a_layout_that_would_be_misread_is_refused(sim, text, message):
    sim.refuses(("analog_sgd", "mlp", "device.curve=" + sim.write("curve.csv", text)), message)


@pytest.mark.parametrize("seed", range(6))
def test_a_turn_after_a_noisy_plateau_is_found(sim, seed):
    rise = ramp("saturating", 5, 500)
    levels = np.concatenate([rise, 1 - rise[1:]]) + np.random.default_rng(seed).normal(
        0, 0.05, 1001
    )
    assert fit(sim, one_column(sim, levels))[0] == pytest.approx(true_steps(rise, rise), rel=0.25)


def saturating_cycle(pulses, seed):
    rise = ramp("saturating", 5, pulses)
    noise = np.random.default_rng(seed).normal(0, 0.05, 2 * pulses + 1)
    return np.concatenate([rise, 1 - rise[1:]]) + noise, true_steps(rise, rise)


def test_a_turn_does_not_stay_at_a_peak_of_the_noise(sim):
    levels, expected = saturating_cycle(250, seed=3)
    steps, report, _ = fit(sim, one_column(sim, levels))
    assert steps == pytest.approx(expected, rel=0.25)
    up, _ = report["device_fit"]["device.curve"]["ramps"]
    assert up["pulses"][-1] == pytest.approx(250, abs=5)


@pytest.mark.parametrize("seed", range(5, 10))
def test_one_short_noisy_cycle_is_named_as_uncertain(sim, seed):
    levels, _ = saturating_cycle(100, seed)
    assert "the steps are uncertain" in fit(sim, one_column(sim, levels))[2]


@pytest.mark.slow
def test_the_turns_of_a_long_file_are_placed_to_its_end(sim):
    rise = ramp("saturating", 4, 300)
    levels = np.tile(np.concatenate([rise[1:], 1 - rise[1:]]), 16)
    levels += np.random.default_rng(0).normal(0, 0.03, len(levels))
    steps, report, warnings = fit(sim, one_column(sim, levels))
    assert (steps, warnings) == (pytest.approx(true_steps(rise, rise), rel=0.1), "")
    lengths = [each["pulses"][-1] for each in report["device_fit"]["device.curve"]["ramps"]]
    assert lengths == pytest.approx([300] * 8, abs=5)


def test_read_noise_may_grow_with_the_conductance(sim):
    rise = ramp("saturating", 2, 200)
    levels = np.concatenate([rise, 1 - rise[1:]])
    levels += (levels + 0.1) * np.random.default_rng(6).normal(0, 0.05, 401)
    assert fit(sim, one_column(sim, levels))[0] == pytest.approx(true_steps(rise, rise), rel=0.25)


def test_pulses_beyond_a_hard_bound_do_not_shrink_the_steps(sim):
    rise = np.minimum(np.arange(301) / 200, 1)
    levels = np.concatenate([rise, 1 - rise[1:]]) + np.random.default_rng(0).normal(0, 0.03, 601)
    assert fit(sim, one_column(sim, levels))[0] == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(("step_noise", "read_noise"), [(0.3, 0), (1, 0.002), (2, 0.01)])
@pytest.mark.slow
def test_step_noise_is_told_from_read_noise(sim, step_noise, read_noise):
    random = np.random.default_rng(1)
    signs = np.tile(np.repeat([1, -1], 200), 6)
    levels = np.cumsum(signs * (1 + random.normal(0, step_noise, len(signs)))) / 200
    _, report, _ = fit(sim, one_column(sim, levels + random.normal(0, read_noise, len(signs))))
    assert report["config"]["device.dw_min_std"] == pytest.approx(step_noise, rel=0.2)
    assert fit(sim, "curve.csv", "device.dw_min_std=0")[1]["config"]["device.dw_min_std"] == 0


def test_slow_read_noise_is_not_taken_for_step_noise(sim):
    random = np.random.default_rng(2)
    rise = ramp("straight", 0, 500)
    slow = np.convolve(random.normal(0, 0.02, 1001), 0.8 ** np.arange(40))[:1001]
    steps, report, _ = fit(sim, one_column(sim, np.concatenate([rise, 1 - rise[1:]]) + slow))
    assert steps == pytest.approx(0.004, rel=0.25)
    assert report["config"]["device.dw_min_std"] == 0


def test_a_glitch_is_left_out_and_named(sim):
    levels = np.concatenate([UP, 1 - DOWN[1:]])
    levels[20] = 30
    steps, _, warnings = fit(sim, one_column(sim, levels))
    assert steps == pytest.approx(true_steps(UP, DOWN), rel=0.01)
    assert "left out: 1" in warnings


def test_a_poor_fit_is_named(sim):
    rise = ramp("straight", 0, 300)
    noisy = np.concatenate([rise, 1 - rise]) + np.random.default_rng(0).normal(0, 0.15, 602)
    assert "the fit is poor" in fit(sim, one_column(sim, noisy))[2]
    short = np.concatenate([UP, 1 - DOWN]) + np.random.default_rng(0).normal(0, 0.07, 72)
    assert "the steps are uncertain" in fit(sim, one_column(sim, short))[2]
    two_devices = csv_of("up,up,down", rise, rise[::5], 1 - rise)
    assert "the fit is poor" in fit(sim, sim.write("two.csv", two_devices))[2]


@pytest.mark.slow
def test_the_plot_shows_the_fit_over_the_data(sim, tool):
    _, report, _ = fit(sim, sim.write("curve.csv", LAYOUTS["counted"]), "--out run")
    assert tool.run("plot run --kind fit").stdout == "run/device_fit.png\n"
    ((_, figure),) = fit_figures(report, "")
    for axes, conductances in zip(figure.axes, (RISE, FALL), strict=False):
        measured, fitted = axes.lines
        assert measured.get_ydata() == pytest.approx(conductances)
        assert fitted.get_ydata() == pytest.approx(conductances, abs=0.05)


def test_a_checkpoint_keeps_the_device_that_it_was_trained_on(sim):
    words = ("analog_sgd", sim.write("tiny.yaml", TINY), "--mode functional device.curve=curve.csv")
    one_column(sim, random_curve(0)[0])
    unbroken = sim.report(*words, "--steps 4")
    sim.report(*words, "--steps 2 --checkpoint c")
    one_column(sim, random_curve(1)[0])
    done = sim.run(*words, "--steps 4 --resume c --format json")
    assert "the device that the checkpoint holds" in done.stderr
    assert (
        json.loads(done.stdout)["curve"][0]["training_loss"]
        == unbroken["curve"][0]["training_loss"]
    )
