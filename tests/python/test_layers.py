"""Every layer type against PyTorch, forward and backward."""

import numpy as np
import pytest
from conftest import DATA

CASES = np.load(DATA / "torch" / "cases.npz")
NAMES = sorted({key.split("/")[0] for key in CASES})
MACHINES = [
    "",
    "tile.rows=3 tile.columns=5 cluster.tiles=2",
    "mapping.pack_groups=true mapping.vectors_in_flight=1",
    "digital",
]


def prepare(sim, case, machine):
    (sim.folder / "before").mkdir()
    for key in CASES:
        if key.startswith(f"{case}/before/"):
            np.save(sim.folder / f"{key.split('/', 1)[1]}.npy", CASES[key])
    yaml = str(CASES[f"{case}/yaml"])
    if machine == "digital":
        yaml, machine = yaml.replace("type:", "placement: digital, type:"), ""
    return sim.write("net.yaml", yaml), f"--weights before {machine}"


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("case", NAMES)
def test_outputs_match_pytorch(sim, case, machine):
    workload, options = prepare(sim, case, machine)
    _, outputs = sim.outputs("ideal", workload, CASES[f"{case}/input"], options, "--batch 2")
    np.testing.assert_allclose(outputs, CASES[f"{case}/output"], atol=2e-5)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("case", NAMES)
def test_a_step_of_training_matches_pytorch(sim, case, machine):
    workload, options = prepare(sim, case, machine)
    np.save(sim.folder / "t.npy", CASES[f"{case}/target"])
    options += " --target t.npy --save-weights after optimizer.kind=sgd optimizer.learning_rate=0.5"
    report, _ = sim.outputs("ideal", workload, CASES[f"{case}/input"], options)
    assert report["curve"][0]["training_loss"] == pytest.approx(CASES[f"{case}/loss"], abs=1e-5)
    for key in CASES:
        if key.startswith(f"{case}/after/"):
            ours = np.load(sim.folder / f"{key.split('/', 1)[1]}.npy")
            np.testing.assert_allclose(ours, CASES[key], atol=2e-5, err_msg=key)


def one_layer(sim, layer, inputs, *options):
    workload = sim.write("net.yaml", f"input: [{inputs.shape[1]}]\nlayers: [{layer}]\n")
    return sim.outputs("ideal", workload, inputs, *options)[1]


def test_reduced_precision_rounds_to_the_nearest_step_or_without_bias(sim):
    x = np.array([[0.30, -0.30, 0.95, 0.06, 1.7]])
    nearest = one_layer(sim, "{type: reduce_precision, precision: 8}", x)
    np.testing.assert_allclose(nearest, [[0.25, -0.25, 1, 0, 1.75]])
    np.testing.assert_allclose(one_layer(sim, "{type: reduce_precision, bits: 2}", x)[0, 0], 1 / 3)
    layer = "{type: reduce_precision, precision: 8, stochastic: true}"
    drawn = one_layer(sim, layer, x.repeat(10_000, 0))
    assert set(drawn[:, 0]) == {0.25, 0.375}
    np.testing.assert_allclose(drawn.mean(0), x[0], atol=4 * 0.0625 / 100)


def test_the_gradient_goes_straight_through_reduced_precision(sim):
    workload = sim.linear([[0.3]])
    layers = "}, {type: reduce_precision, precision: 2}, {type: loss, kind: mse}]"
    sim.write(workload, (sim.folder / workload).read_text().replace("}]", layers))
    np.save(sim.folder / "t.npy", [[2.0]])
    sim.outputs("ideal", workload, [[1.0]], "--target t.npy --save-weights w optimizer.kind=sgd")
    assert np.load(sim.folder / "w/fc.weight.npy").item() == pytest.approx(0.3 + 0.1 * 2 * 1.5)


@pytest.mark.parametrize(
    ("shape", "kurtosis"), [("gaussian", 3), ("uniform", 1.8), ("laplacian", 6), ("poisson", 3.25)]
)
def test_noise_has_its_distributions_moments(sim, shape, kurtosis):
    layer = f"{{type: noise, distribution: {shape}, std: 0.5}}"
    noise = one_layer(sim, layer, np.ones((400, 1000))) - 1
    assert noise.mean() == pytest.approx(0, abs=0.004)
    assert noise.std() == pytest.approx(0.5, rel=0.01)
    assert (noise**4).mean() / noise.var() ** 2 == pytest.approx(kurtosis, rel=0.04)
    correlations = np.corrcoef(noise[:, :40].T) - np.eye(40)
    assert np.abs(correlations).max() < 4.5 / np.sqrt(400)


def test_dropout_acts_in_training_only(sim):
    x = np.ones((1, 20_000))
    assert (one_layer(sim, "{type: dropout, p: 0.2}", x) == 1).all()
    np.save(sim.folder / "t.npy", x)
    layers = "[{type: dropout, p: 0.2}, {type: loss, kind: mse}]"
    workload = sim.write("net.yaml", f"input: [20000]\nlayers: {layers}")
    report, _ = sim.outputs("analog_sgd", workload, x, "--target t.npy")
    assert report["curve"][0]["training_loss"] == pytest.approx(0.2 + 0.8 * 0.25**2, rel=0.05)
