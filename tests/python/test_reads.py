"""Analog reads against aihwkit's measurements, and against their own arithmetic."""

import numpy as np
import pytest
from conftest import DATA, reference

READS = reference("reads")
PLAIN = "forward.is_perfect=false forward.out_noise=0 "
UNROUNDED = PLAIN + "forward.out_res=-1 forward.out_bound=1000 "


def read_case(sim, name, repeats=1):
    def array(kind):
        return np.load(DATA / "aihwkit" / "reads" / f"{name}.{kind}.npy")

    keys = [f"{key}={value}" for key, value in READS[name]["set"].items()]
    inputs = np.atleast_2d(array("input")).repeat(repeats, 0)
    return *sim.outputs("ideal", sim.linear(array("weight")), inputs, *keys), array


@pytest.mark.parametrize("name", [name for name in READS if "mean" not in READS[name]])
def test_noiseless_reads_match_aihwkit(sim, name):
    report, outputs, array = read_case(sim, name)
    np.testing.assert_allclose(outputs, array("output"), rtol=1e-5, atol=1e-5)
    assert report["total"]["forward"]["retry_matvecs"] == READS[name]["retry_matvecs"]


@pytest.mark.parametrize("name", [name for name in READS if "mean" in READS[name]])
def test_noisy_reads_match_aihwkit_within_four_standard_errors(sim, name):
    case, repeats = READS[name], 20_000
    _, outputs, _ = read_case(sim, name, repeats)
    error = np.array(case["std"]) * np.sqrt(1 / repeats + 1 / case["repeats"])
    assert (np.abs(outputs.mean(0) - case["mean"]) < 4 * error).all()
    assert (np.abs(outputs.std(0) - case["std"]) < 4 * error / np.sqrt(2)).all()


@pytest.mark.parametrize("time", reference("pcm"))
def test_pcm_weights_match_aihwkit(sim, time):
    case, cells = reference("pcm")[time], 20_000
    options = "device.kind=pcm device.drift_compensation=false tile.columns=32768"
    workload = sim.linear(np.tile(case["target"], (cells, 1)))
    _, weights = sim.outputs(
        "ideal", workload, np.eye(5), options, f"drift.times={time.split()[0]}"
    )
    assert (np.abs(weights.mean(1) - case["mean"]) < 6 * np.array(case["std"]) / cells**0.5).all()
    np.testing.assert_allclose(weights.std(1), case["std"], rtol=0.04)


def test_drift_compensation_restores_the_scale_and_has_a_cost(sim):
    weight = np.random.default_rng(0).uniform(0.5, 1, (64, 32))
    x = np.ones((4, 32)) / 8
    workload = sim.linear(weight)
    report, kept = sim.outputs("pcm_inference", workload, x, "drift.times=1y,1h")
    _, lost = sim.outputs(
        "pcm_inference", workload, x, "drift.times=1y device.drift_compensation=no"
    )
    assert kept.mean() == pytest.approx((x @ weight.T).mean(), rel=0.02)
    assert lost.mean() == pytest.approx(0.5 * kept.mean(), rel=0.03)
    # 32 one-hot reads, 40 ns apart; the first time also reads the reference.
    first, second = (point["compensation_latency_s"] for point in report["drift"])
    assert first - second == pytest.approx(32 * 40e-9, rel=0.01)


def test_retries_run_out_and_the_clipped_output_is_counted(sim):
    report, y = sim.outputs("ideal", sim.linear(np.ones((1, 512))), np.ones((1, 512)), PLAIN)
    forward = report["total"]["forward"]
    assert (y.item(), forward["retry_matvecs"], forward["clipped_outputs"]) == (192, 4, 1)


@pytest.mark.parametrize("res", ["64", "1/64"])
def test_a_resolution_is_steps_or_their_inverse(sim, res):
    _, y = sim.outputs(
        "ideal", sim.linear([[0.18], [0.19]]), [[2.0]], f"{PLAIN} forward.out_res={res}"
    )
    np.testing.assert_allclose(y, [[0, 0.75]])


def test_a_zero_vector_counts_but_is_not_converted(sim):
    report, y = sim.outputs("pcm_inference", sim.linear(np.ones((3, 2))), [[0, 0], [1, 0]])
    forward = report["total"]["forward"]
    assert (forward["matvecs"], forward["skipped_matvecs"], forward["adc_conversions"]) == (2, 1, 3)
    assert not y[0].any()


@pytest.mark.parametrize("bits_a_pass", [1, 2, 3])
def test_a_bit_stream_adds_up_to_the_rounded_input(sim, bits_a_pass):
    rng = np.random.default_rng(1)
    weight, x = rng.normal(size=(5, 9)), rng.uniform(-1, 1, (6, 9))
    options = f"dac.bits=5 dac.encoding=bit_stream dac.stream_bits={bits_a_pass}"
    _, y = sim.outputs(
        "ideal", sim.linear(weight), x, options, UNROUNDED, "forward.noise_management=none"
    )
    np.testing.assert_allclose(y, np.round(15 * x) / 15 @ weight.T, atol=1e-5)


def test_each_streamed_bit_is_converted_on_its_own(sim):
    # The code 3 is two passes of 0.3, and each rounds to 0.25.
    options = "dac.bits=3 dac.encoding=bit_stream forward.out_bound=1 forward.out_res=8"
    _, y = sim.outputs("ideal", sim.linear([[0.3]]), [[1.0]], PLAIN, options)
    assert y.item() == pytest.approx((0.25 + 2 * 0.25) / 3)


def test_slices_add_up_to_the_rounded_weight(sim):
    weight = np.random.default_rng(2).normal(size=(7, 4))
    _, y = sim.outputs(
        "ideal", sim.linear(weight), np.eye(4), "mapping.weight_slices=3 mapping.slice_bits=2"
    )
    step = np.abs(weight).max() / 63
    np.testing.assert_allclose(y.T, np.round(weight / step) * step, atol=1e-5)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("forward.inp_precision=4", 0.25 * 0.6),
        ("forward.out_precision_bits=3", 1 / 7),
        ("mapping.weight_precision=2", 0.3 * 0.5),
    ],
)
def test_reduced_precision_applies_where_its_key_says(sim, key, expected):
    options = "forward.noise_management=none forward.inp_res=0"
    _, y = sim.outputs("ideal", sim.linear([[0.6]]), [[0.3]], UNROUNDED, options, key)
    assert y.item() == pytest.approx(expected)


def test_crossbar_energy_follows_the_currents(sim):
    workload = sim.linear([[1, 0], [0.5, 0]])
    report, _ = sim.outputs("0.1/ideal", workload, [[1, 0.5]], "crossbar.wire_energy=0")
    conductance = 1 * (1 + 0.55) + 0.5**2 * (0.1 + 0.1)
    energy = report["total"]["energy_by_component_j"]["crossbar"]
    assert energy / (0.2**2 * 1e-6 * 40e-9) == pytest.approx(conductance)


def test_calibration_fits_the_range_and_errors_are_measured(sim):
    rng = np.random.default_rng(3)
    weight, x = rng.normal(0, 0.02, (16, 32)), rng.uniform(-1, 1, (64, 32))
    options = [sim.linear(weight), x, PLAIN, "adc.bits=5 --errors"]
    loose, _ = sim.outputs("ideal", *options)
    fitted, y = sim.outputs("ideal", *options, "calibration.samples=64")
    exact = x @ weight.T
    layer = fitted["layers"][0]
    assert layer["adc_bound"] == pytest.approx(np.abs(exact / np.abs(x).max(1)[:, None]).max())
    assert layer["relative_error"] == pytest.approx(
        np.linalg.norm(y - exact) / np.linalg.norm(exact), rel=1e-3
    )
    assert layer["relative_error"] < 0.1 < 0.9 < loose["layers"][0]["relative_error"]
