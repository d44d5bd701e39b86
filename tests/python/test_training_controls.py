"""Optimizers, losses, frozen layers and data, against the same steps written out in NumPy."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(8, 5)).astype(np.float32)
Y = RANDOM.integers(0, 3, 8)
START = {
    "a.weight": RANDOM.normal(size=(4, 5)) / 2,
    "a.bias": RANDOM.normal(size=4) / 2,
    "b.weight": RANDOM.normal(size=(3, 4)) / 2,
    "b.bias": RANDOM.normal(size=3) / 2,
}
EXACT = "optimizer.kind=sgd --mode functional --input x.npy --target y.npy --save-weights out"
DIGITAL = "mapping.layers.*.placement=digital"


def save_model(sim, nodes, inputs, weights, frozen=()):
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, ["batch", *s]) for n, s in inputs],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32(value), name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"crosstile.frozen": "\n".join(frozen)})
    onnx.save(model, sim.folder / "net.onnx")
    return "net.onnx"


def two_layers(sim, targets=Y, frozen=()):
    np.save(sim.folder / "x.npy", X)
    np.save(sim.folder / "y.npy", targets)
    nodes = [
        helper.make_node("Gemm", ["x", "a.weight", "a.bias"], ["h"], "a", transB=1),
        helper.make_node("Tanh", ["h"], ["t"], "tanh"),
        helper.make_node("Gemm", ["t", "b.weight", "b.bias"], ["y"], "b", transB=1),
    ]
    return save_model(sim, nodes, [("x", [5])], START, frozen)


def cross_entropy(logits, labels):
    """The mean over the labels that are not negative, and its gradient."""
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    counts = labels >= 0
    hot = np.eye(3)[np.where(counts, labels, 0)]
    loss = -np.log((shares * hot).sum(1))[counts].mean()
    return loss, (shares - hot) * counts[:, None] / counts.sum()


def squared_error(values, targets):
    return ((values - targets) ** 2).mean(), 2 * (values - targets) / values.size


def binary_cross_entropy(logits, targets):
    p = 1 / (1 + np.exp(-logits))
    return -(targets * np.log(p) + (1 - targets) * np.log(1 - p)).mean(), (p - targets) / p.size


def loss_and_gradients(w, loss=cross_entropy, targets=Y):
    hidden = np.tanh(X @ w["a.weight"].T + w["a.bias"])
    value, d = loss(hidden @ w["b.weight"].T + w["b.bias"], targets)
    e = d @ w["b.weight"] * (1 - hidden**2)
    return value, dict(zip(START, [e.T @ X, e.sum(0), d.T @ hidden, d.sum(0)], strict=True))


def descend(steps, rates, kind="sgd", momentum=0.0, decay=0.0, **of_loss):
    w = dict(START)
    first, second = dict.fromkeys(w, 0), dict.fromkeys(w, 0)
    for step in range(1, steps + 1):
        for name, g in loss_and_gradients(w, **of_loss)[1].items():
            rate = rates.get(name, 0.1)
            if kind == "adamw":
                w[name] = w[name] * (1 - rate * decay)
            else:
                g = g + decay * w[name]
            if kind == "sgd":
                change = first[name] = momentum * first[name] + g
            else:
                first[name] = 0.9 * first[name] + 0.1 * g
                second[name] = 0.999 * second[name] + 0.001 * g * g
                spread = np.sqrt(second[name] / (1 - 0.999**step)) + 1e-8
                change = first[name] / (1 - 0.9**step) / spread
            w[name] = w[name] - rate * change
    return w


def assert_saved(sim, expected):
    for name, value in expected.items():
        assert np.load(sim.folder / "out" / f"{name}.npy") == pytest.approx(value, abs=2e-5), name


@pytest.mark.parametrize("where", [DIGITAL, "optimizer.kind=hardware_aware"])
@pytest.mark.parametrize(
    ("kind", "momentum", "decay"),
    [("sgd", 0.9, 0), ("sgd", 0.5, 0.1), ("adam", 0, 0.1), ("adamw", 0, 0.1)],
)
def test_digital_optimizers_follow_their_equations(sim, where, kind, momentum, decay):
    keys = [f"kind={kind}", f"momentum={momentum}", f"weight_decay={decay}"]
    keys = [f"digital_optimizer.{key}" for key in keys]
    sim.report("ideal", two_layers(sim), EXACT, where, "--steps 4", *keys)
    assert_saved(sim, descend(4, {}, kind, momentum, decay))


@pytest.mark.parametrize(
    "where", ["", "simulation.values_ahead=false", "optimizer.kind=hardware_aware"]
)
def test_weights_on_digital_tiles_follow_the_digital_optimizer(sim, where):
    tiles = "tile.rows=2 tile.columns=2 chip.tiles=2 digital_optimizer.momentum=0.9 --steps 3"
    sim.report("systolic", two_layers(sim), EXACT, tiles, "optimizer.learning_rate=0.1", where)
    for name, value in descend(3, {}, momentum=0.9).items():  # but for 8-bit operands
        assert np.load(sim.folder / "out" / f"{name}.npy") == pytest.approx(value, abs=5e-3), name


@pytest.mark.parametrize(
    ("keys", "operations", "words"),
    [("kind=sgd", 2, 2), ("momentum=0.9", 4, 3), ("weight_decay=0.1", 4, 2), ("kind=adam", 13, 4)],
)
def test_an_optimizer_is_charged_its_operations_and_its_state(sim, keys, operations, words):
    def measure(*more):
        total = sim.report("analog_sgd", two_layers(sim), "--batch 8", *more)["total"]
        moved = sum(memory["written_bytes"] for memory in total["memory"].values())
        held = sum(memory["used_bytes"] for memory in total["memory"].values())
        return np.array([total["update"]["digital_ops"], moved, held])

    biases, word_bytes = 7, 2
    extra = measure(f"digital_optimizer.{keys}") - measure()
    state = biases * (words - 2) * word_bytes
    assert extra.tolist() == [biases * (operations - 2), state, state]


@pytest.mark.parametrize("where", ["", "simulation.values_ahead=false", DIGITAL])
def test_layers_and_digital_parameters_may_have_rates_of_their_own(sim, where):
    keys = "mapping.layers.a.learning_rate=0.4 digital_optimizer.learning_rate=0.02"
    sim.report("ideal", two_layers(sim), EXACT, where, "--steps 3", keys)
    rates = {"a.weight": 0.4, "a.bias": 0.4, "b.bias": 0.02}
    assert_saved(sim, descend(3, rates | {"b.weight": 0.02 if where == DIGITAL else 0.1}))


def test_a_frozen_layer_keeps_its_weights_and_costs_no_update(sim):
    report = sim.report("ideal", two_layers(sim), EXACT, "--steps 3 mapping.layers.a.frozen=true")
    assert_saved(sim, descend(3, {"a.weight": 0, "a.bias": 0}))
    a, _, b, _ = report["layers"]
    assert a["update"]["energy_j"] == a["update"]["rank_one_updates"] == 0
    assert (b["backward"]["matvecs"], b["update"]["rank_one_updates"]) == (0, 24)
    sim.refuses(("tiki_taka", "net.onnx", "mapping.layers.*.frozen=true"), "nothing to train")
    sim.refuses(("tiki_taka", "net.onnx", "mapping.layers.c.frozen=true"), 'is named "c"')
    sim.refuses(("tiki_taka", "net.onnx", "mapping.layers.a.frozen=2"), "true or false")
    sim.refuses(("tiki_taka", "net.onnx", "mapping.layers.a.learning_rate=-1"), "from 0 to")


@pytest.mark.parametrize("where", ["", DIGITAL, "optimizer.kind=hardware_aware"])
def test_a_bias_learns_beside_a_matrix_that_the_model_froze(sim, where):
    report = sim.report("ideal", two_layers(sim, frozen=["b.weight"]), EXACT, "--steps 3", where)
    assert_saved(sim, descend(3, {"b.weight": 0}))
    assert report["layers"][2]["update"]["rank_one_updates"] == 0


@pytest.mark.parametrize(
    ("keys", "loss", "targets"),
    [
        ("loss.kind=mse", squared_error, X[:, :3]),
        ("loss.kind=binary_cross_entropy", binary_cross_entropy, np.float32(X[:, :3] > 0)),
        ("loss.ignore_index=-100", cross_entropy, np.where(np.arange(8) % 3, Y, -100)),
    ],
)
def test_an_onnx_model_takes_a_choice_of_loss(sim, keys, loss, targets):
    report = sim.report("ideal", two_layers(sim, targets), EXACT, keys)
    expected = descend(1, {}, loss=loss, targets=targets)
    assert_saved(sim, expected)
    before, after = (loss_and_gradients(w, loss, targets)[0] for w in (START, expected))
    assert report["curve"][0]["training_loss"] == pytest.approx(before, rel=1e-5)
    assert report["total"]["loss"] == pytest.approx(after, rel=1e-5)


def test_a_loss_that_does_not_fit_is_refused(sim):
    run = ("ideal", two_layers(sim, np.where(Y, Y, -100)), EXACT)
    sim.refuses(run, "is -100")
    sim.refuses((*run, "loss.kind=mse loss.ignore_index=-100"), "needs cross-entropy")
    own = sim.write("own.yaml", "input: [5]\nlayers: [{type: relu}, {type: loss, kind: mse}]")
    sim.refuses(("tiki_taka", own, "loss.kind=cross_entropy"), "a loss of its own, mse")


def test_augmentation_shifts_and_mirrors_training_images(sim):
    image = np.arange(1, 21, dtype=np.float32).reshape(4, 5)
    np.save(sim.folder / "x.npy", np.broadcast_to(image, (36, 1, 4, 5)))
    np.save(sim.folder / "y.npy", np.full((36, 1), 0.5, np.float32))
    np.save(sim.folder / "w.npy", np.zeros((1, 20), np.float32))
    linear = "{name: fc, type: linear, out_features: 1, bias: false, weight: w.npy}"
    net = sim.write("net.yaml", f"input: [1, 4, 5]\nlayers: [{{type: flatten}}, {linear}]")
    keys = "loss.kind=mse optimizer.learning_rate=1 augmentation.crop_padding=1 --batch 1"
    padded = np.pad(image, 1)
    crops = [padded[r : r + 4, c : c + 5] for r in range(3) for c in range(3)]
    crops += [crop[:, ::-1] for crop in crops]
    seen = set()
    for seed in range(16):  # one step leaves the image that it saw in the weights
        sim.report("ideal", net, EXACT, keys, f"augmentation.flip_probability=0.5 --seed {seed}")
        weights = np.load(sim.folder / "out" / "fc.weight.npy").reshape(4, 5)
        seen.add([np.array_equal(weights, crop) for crop in crops].index(True))
    assert len(seen) > 7 and min(seen) < 9 <= max(seen)
    sim.refuses(("ideal", two_layers(sim), EXACT, "augmentation.crop_padding=1"), "needs images")


def test_a_data_set_may_have_several_inputs(sim):
    nodes = [
        helper.make_node("Sub", ["p", "q"], ["x"], "sub"),
        helper.make_node("Gemm", ["x", "w"], ["y"], "fc"),
    ]
    net = save_model(sim, nodes, [("p", [3]), ("q", [3])], {"w": np.eye(3)})
    p, q = X[:, :3], X[:, 2:]
    np.save(sim.folder / "test_x.npy", p)
    np.save(sim.folder / "test_y.npy", (p - q).argmax(1))
    sim.refuses(("ideal", net, "--mode functional --dataset ."), "test_x.1.npy")
    np.save(sim.folder / "test_x.1.npy", q)
    assert sim.report("ideal", net, "--mode functional --dataset .")["total"]["accuracy"] == 1


def test_noise_and_ranges_may_be_set_for_one_layer(sim):
    def errors(*keys):
        run = "forward.is_perfect=false forward.out_noise=0 adc.bits=20 dac.bits=20 --errors"
        layers = sim.outputs("ideal", two_layers(sim), X, run, *keys)[0]["layers"]
        return [layer["relative_error"] > 1e-3 for layer in layers if layer["tiles"]]

    assert errors() == [False, False]
    for key in ("out_noise=0.1", "inp_noise=0.1", "inp_bound=0.2", "input_range=0.2"):
        assert errors(f"mapping.layers.b.{key}") == [False, True]
    assert errors("mapping.layers.a.out_bound=0.1 forward.bound_management=none") == [True, False]
    assert errors("mapping.layers.a.w_noise=0.1 forward.w_noise_type=pcm_read") == [True, False]
    quiet = "device.kind=pcm device.prog_noise_scale=0 device.read_noise_scale=0 drift.times=1y "
    for key in ("prog_noise_scale", "read_noise_scale", "drift_scale"):
        assert errors(f"{quiet} device.drift_scale=0 mapping.layers.a.{key}=1") == [True, False]
    warned = sim.run("ideal", "net.onnx", "mapping.layers.a.out_noise=0.1").stderr
    assert "mapping.layers.a.out_noise: no effect in this run" in warned


@pytest.mark.parametrize("percentile", [50, 90, 99.5])
def test_calibration_takes_a_percentile(sim, percentile):
    weight, inputs = RANDOM.normal(size=(40, 12)), RANDOM.normal(size=(200, 12))
    keys = "forward.is_perfect=false forward.noise_management=none calibration.samples=200"
    report, _ = sim.outputs(
        "ideal", sim.linear(weight), inputs, keys, f"calibration.percentile={percentile}"
    )
    expected = np.percentile(np.abs(inputs @ weight.T), percentile)
    assert report["layers"][0]["adc_bound"] == pytest.approx(expected, rel=1 / 64)
