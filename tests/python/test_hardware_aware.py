"""Hardware-aware training: its noise, its rules, and what it hands to inference."""

import numpy as np
import pytest

NETWORK = """input: [2, 6, 6]
batch: 16
layers:
  - {name: conv, type: conv2d, out_channels: 6, kernel: 3, padding: 1, groups: 2}
  - {type: relu}
  - {type: flatten}
  - {name: fc, type: linear, out_features: 3}
"""
ON_DATA = "--mode functional --dataset . tile.rows=100"
PLAIN = (
    "optimizer.kind=hardware_aware loss.kind=mse "
    "--mode functional --input x.npy --target y.npy --save-weights out"
)
RANDOM = np.random.default_rng(1)
WEIGHT = RANDOM.normal(size=(6, 10))
INPUTS = RANDOM.normal(size=(32, 10))
TARGETS = RANDOM.normal(size=(32, 6))


@pytest.fixture
def data(sim):
    sim.write_images(trained=48, tested=20)
    sim.write("net.yaml", NETWORK)
    return sim


def saved(sim, folder):
    return {file.name: file.read_bytes() for file in (sim.folder / folder).glob("*.npy")}


def train(sim, keys, weight=WEIGHT, inputs=INPUTS, targets=TARGETS):
    """One exact linear layer. Returns what was saved, by the end of each name."""
    np.save(sim.folder / "x.npy", inputs)
    np.save(sim.folder / "y.npy", targets)
    sim.report("ideal", sim.linear(weight), PLAIN, keys)
    return {f.stem.rpartition(".")[2]: np.load(f) for f in (sim.folder / "out").glob("*.npy")}


def noisy_weights(sim, keys, weight):
    """With unit vectors as inputs and targets of zero, a step subtracts the weights that it saw."""
    outputs, inputs = weight.shape
    rate = f"optimizer.learning_rate={weight.size / 2}"
    after = train(sim, f"{rate} {keys}", weight, np.eye(inputs), np.zeros((inputs, outputs)))
    return weight - after["weight"]


@pytest.mark.parametrize(
    ("keys", "deviation"),
    [
        ("type=add_normal std_dev=0.1", 0.1 * 2),
        ("type=add_normal std_dev=0.1 rel_to_actual_wmax=false assumed_wmax=0.5", 0.05),
        ("type=mult_normal std_dev=0.1", 0.1 * 2 * 1),
        ("type=poly std_dev=2 coeffs=0.01,0.02,0.04", 2 * 2 * 0.03),
        ("type=prog_noise std_dev=2 coeffs=0.1,0.2,0.4 g_max=10", 2 * 2 * 0.03),
        ("type=add_normal std_dev=0.1 ramp_steps=5", 0),
        ("pdrop=0.5", 0.5),
    ],
)
def test_the_modifier_has_its_deviation(sim, keys, deviation):
    weight = np.ones((60, 100))
    weight[0, 0] = 2
    keys = " ".join(f"modifier.{key}" for key in keys.split())
    seen = noisy_weights(sim, keys, weight)[1:]
    assert seen.std() == pytest.approx(deviation, rel=0.05, abs=1e-6)


def test_the_noise_ramps_up_and_is_new_in_each_step(sim):
    def loss_of_each_step(keys):
        np.save(sim.folder / "x.npy", np.eye(100))
        np.save(sim.folder / "y.npy", np.ones((100, 60)))
        noise = "modifier.type=add_normal modifier.std_dev=0.2 optimizer.learning_rate=0 --epochs 6"
        report = sim.report("ideal", sim.linear(np.ones((60, 100))), PLAIN, noise, keys)
        return [point["training_loss"] for point in report["curve"]]

    losses = loss_of_each_step("modifier.ramp_steps=4")
    assert np.sqrt(losses) == pytest.approx([0, 0.05, 0.1, 0.15, 0.2, 0.2], rel=0.05)
    assert losses[4] != losses[5]
    own = loss_of_each_step("mapping.layers.fc.modifier_std_dev=0.5")
    assert np.sqrt(own) == pytest.approx([0.5] * 6, rel=0.05)


def test_the_modifier_rounds(sim):
    step = np.abs(WEIGHT).max() / 4
    seen = noisy_weights(sim, "modifier.type=discretize modifier.res=0.25", WEIGHT)
    assert seen == pytest.approx(np.round(WEIGHT / step) * step, abs=1e-5)
    squeezed = 0.6 * np.tanh(WEIGHT) / np.tanh(np.abs(WEIGHT).max())
    seen = noisy_weights(sim, "modifier.type=dorefa modifier.res=0.1", WEIGHT)
    assert seen == pytest.approx(np.round(squeezed, 1), abs=1e-5)


@pytest.mark.parametrize("time", ["0", "1y"])
def test_the_device_modifier_is_as_noisy_as_the_chip(sim, time):
    weight = RANDOM.uniform(-1, 1, (100, 100))
    device = "device.kind=pcm device.prog_noise_scale=2"
    keys = f"{device} modifier.type=device modifier.std_dev=1 modifier.pcm_t_inference={time}"
    in_training = noisy_weights(sim, keys, weight)
    on_chip = sim.outputs("ideal", sim.linear(weight), np.eye(100), device, f"drift.times={time}")
    assert (in_training - weight).std() == pytest.approx((on_chip[1].T - weight).std(), rel=0.04)


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ("clip.type=fixed_value clip.fixed_value=0.7", 0.7),
        ("clip.type=layer_gaussian clip.sigma=1.5", 1.5 * WEIGHT.std(ddof=1)),
        ("clip.type=layer_gaussian clip.sigma=1.5 clip.fixed_value=0.7", 0.7),
        ("clip.type=average_channel_max", np.abs(WEIGHT).max(1).mean()),
    ],
)
def test_weights_are_clipped_and_then_remapped(sim, keys, limit):
    still = f"{keys} optimizer.learning_rate=0 remap.remapped_wmax=0.5 remap.type="
    clipped = np.clip(WEIGHT, -limit, limit)
    after = train(sim, still + "channelwise_symmetric")
    assert after["weight"] == pytest.approx(clipped, abs=1e-5)
    assert after["out_scale"][0] == pytest.approx(2 * np.abs(clipped).max(1), rel=1e-5)
    after = train(sim, still + "layerwise_symmetric")
    assert after["out_scale"][0] == pytest.approx(np.full(6, 2 * limit), rel=1e-5)


@pytest.mark.parametrize("axis", [1, None])
def test_output_scales_follow_their_gradient(sim, axis):
    keys = f"mapping.learn_out_scaling=true mapping.out_scaling_columnwise={axis == 1} --steps 3"
    weight, factor = WEIGHT, np.ones((6, 1))
    for _ in range(3):
        gradient = 2 * (INPUTS @ (factor * weight).T - TARGETS).T @ INPUTS / TARGETS.size
        by_factor = (gradient * weight).sum(axis, keepdims=True)
        weight, factor = weight - 0.1 * factor * gradient, factor - 0.1 * by_factor
    after = train(sim, keys)
    assert after["weight"] == pytest.approx(factor * weight, abs=1e-4)
    assert after["out_scale"][0] == pytest.approx(np.abs(factor[:, 0]), abs=1e-4)


@pytest.mark.parametrize("start", [1.2, 2.5])
def test_the_input_range_starts_from_data_and_follows_aihwkits_rule(sim, start):
    def keys(*pairs):
        return " ".join(f"pre_post.input_range.{pair}" for pair in ("enable=true", *pairs))

    after = train(sim, keys("init_std_alpha=2"))
    assert after["input_range"] == pytest.approx(np.full((1, 10), 2 * INPUTS.std(ddof=1)))
    clipped, targets = np.clip(INPUTS, -start, start), 3 * INPUTS @ WEIGHT.T
    d = 2 * (clipped @ WEIGHT.T - targets) / targets.size
    outward = (d @ WEIGHT * np.sign(INPUTS))[np.abs(INPUTS) >= start]
    gradient = start * np.minimum(outward, 0).sum() + (start == 2.5) * 0.3 * start
    after = train(
        sim, keys("init_from_data=0", f"init_value={start}", "decay=0.3"), targets=targets
    )
    assert after["input_range"][0, 0] == pytest.approx(start - 0.1 * gradient, rel=1e-5)
    assert after["weight"] == pytest.approx(WEIGHT - 0.1 * d.T @ clipped, abs=1e-5)


def test_the_report_gives_the_cost_and_accuracy_of_inference_with_the_saved_weights(data):
    trained = data.report("hardware_aware", "net.yaml", ON_DATA, "--epochs 2 --save-weights w")
    assert "off the chip" in trained["assumptions"][0]
    assert [point["steps"] for point in trained["curve"]] == [3, 6]
    assert trained["total"]["backward"]["matvecs"] == trained["total"]["update"]["pulses"] == 0
    assert np.load(data.folder / "w" / "fc.weight.out_scale.npy").shape == (3, 3)
    loaded = data.report("pcm_inference", "net.yaml", ON_DATA, "--weights w --save-weights again")
    for name in ("loss", "energy_j", "latency_s", "area_mm2"):
        assert loaded["total"][name] == pytest.approx(trained["total"][name], rel=1e-3)
    for name in ("fc.weight.out_scale.npy", "fc.weight.input_range.npy"):
        assert saved(data, "again")[name] == saved(data, "w")[name]
    assert "off the chip" in data.report("hardware_aware", "net.yaml")["assumptions"][0]
    assert "off the chip" in data.run("hardware_aware", "net.yaml", "--task training").stderr


def test_saved_ranges_clip_inputs_and_saved_scales_size_the_weights(sim):
    (sim.folder / "w").mkdir()
    np.save(sim.folder / "w" / "fc.weight.npy", WEIGHT)
    np.save(sim.folder / "w" / "fc.weight.input_range.npy", [[0.5] * 5 + [1.5] * 5])
    np.save(sim.folder / "w" / "fc.weight.out_scale.npy", np.full((1, 6), 4.0))
    run = ("ideal", sim.linear(WEIGHT), INPUTS, "--weights w mapping.weight_precision=2")
    for rows, bound in ((5, np.repeat([0.5, 1.5], 5)), (10, 1.5)):
        expected = np.clip(INPUTS, -bound, bound) @ (2 * np.round(WEIGHT / 2)).T
        assert sim.outputs(*run, f"tile.rows={rows}")[1] == pytest.approx(expected, abs=1e-4)
    for bad, message in ((np.zeros((1, 6)), "positive"), (np.ones(7), "rows of 6 numbers")):
        np.save(sim.folder / "w" / "fc.weight.out_scale.npy", bad)
        sim.refuses((*run[:2], "--mode functional --weights w"), "out_scale.npy", message)


@pytest.mark.parametrize("config", ["hardware_aware", "analog_sgd"])
def test_values_depend_on_neither_threads_nor_pauses(data, config):
    keys = f"{ON_DATA} digital_optimizer.kind=adamw augmentation.crop_padding=1"

    def run(folder, options):
        report = data.report(config, "net.yaml", keys, "--save-weights", folder, options)
        return report["total"]["loss"], saved(data, folder)

    whole = run("a", "--steps 5")
    assert run("b", "--steps 5 --threads 2") == whole
    run("c", "--steps 2 --checkpoint half")
    assert run("d", "--steps 5 --resume half") == whole
    other = "--steps 5 --resume half mapping.layers.fc.frozen=true"
    data.refuses((config, "net.yaml", keys, other), "other settings")


def test_slices_are_refused(data):
    data.refuses(("hardware_aware", "net.yaml", ON_DATA, "mapping.weight_slices=2"), "not slice")


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ("modifier.type=add_normal", "adds no noise"),
        ("modifier.type=discretize_add_normal", "adds no noise"),
        ("clip.type=fixed_value", "clips nothing"),
    ],
)
def test_a_type_without_its_amount_gets_a_warning(data, keys, warning):
    run = ("ideal", "net.yaml", ON_DATA, "optimizer.kind=hardware_aware --epochs 1", keys)
    assert warning in data.run(*run).stderr


def test_a_layer_can_do_without_an_input_range(sim):
    keys = "pre_post.input_range.enable=true"
    assert "input_range" not in train(sim, f"{keys} mapping.layers.*.input_range=0")
    assert "input_range" in train(sim, keys)
