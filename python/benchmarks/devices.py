"""Inference devices, unit cells and the standard PCM model, each beside aihwkit's."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import crosstile
import numpy as np
import torch
from aihwkit import inference
from aihwkit.inference.noise.hermes import HermesNoiseModel
from aihwkit.inference.noise.reram import ReRamCMONoiseModel
from aihwkit.nn import AnalogLinear
from aihwkit.optim import AnalogSGD
from aihwkit.simulator import presets
from aihwkit.simulator.configs import InferenceRPUConfig, VectorUnitCellUpdatePolicy

DAY = 86400.0
YEAR = 365 * DAY
LEVELS = [-1, -0.4, 0, 0.05, 0.2, 0.7, 1]
# Each with the times at which it is compared.
NOISE_MODELS: dict[str, tuple[Callable[[], Any], list[float]]] = {
    "pcm, g_max 50": (lambda: inference.PCMLikeNoiseModel(g_max=50), [1, YEAR]),
    "hermes": (HermesNoiseModel, [1, YEAR]),
    "hermes_one_device, g_max 8": (lambda: HermesNoiseModel(num_devices=1, g_max=8), [1, YEAR]),
    "reram_wan": (inference.ReRamWan2022NoiseModel, [1, DAY, 2 * DAY]),
    "reram_wan, g_max 40": (lambda: inference.ReRamWan2022NoiseModel(g_max=40), [1, 2 * DAY]),
    "reram_cmo": (ReRamCMONoiseModel, [1, YEAR]),
    "reram_cmo, 10 to 50": (
        lambda: ReRamCMONoiseModel(g_max=50, g_min=10, acceptance_range=2),
        [1, YEAR],
    ),
}
UNIT_CELLS = ["EcRam2Preset", "ReRamSB4Preset", "ReRamES2Preset", "Capacitor4Preset"]
UNIT_CELLS += ["EcRam4Preset, all", "EcRam4Preset, single_sequential"]
UNIT_CELLS += ["PCMPreset", "MixedPrecisionPCMPreset", "MixedPrecisionPCMPreset, low thresholds"]


def run_layer(config: Any, weights: Any, inputs: Any, keys: Any, **options: Any) -> tuple[Any, Any]:
    """The outputs of one linear layer with a squared loss, and its weights afterwards."""
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(no effect|diverged)")
        folder = Path(name)
        np.save(folder / "w.npy", weights)
        layer = f"{{type: linear, out_features: {len(weights)}, bias: false, weight: w.npy}}"
        text = f"input: [{weights.shape[1]}]\nlayers: [{layer}, {{type: loss, kind: mse}}]\n"
        (folder / "net.yaml").write_text(text)
        options |= {"input": inputs, "output": folder / "y.npy", "save_weights": folder / "w"}
        crosstile.simulate(config, folder / "net.yaml", keys, mode="functional", **options)
        return np.load(folder / "y.npy"), np.load(next((folder / "w").glob("*.npy")))


def gaps(ours: Any, theirs: Any) -> tuple[float, float]:
    """Over the rows: the largest gap of the means in standard deviations, and of the deviations
    as a share."""
    spread = theirs.std(1)
    return (
        float(np.max(np.abs(ours.mean(1) - theirs.mean(1)) / spread)),
        float(np.max(np.abs(ours.std(1) / spread - 1))),
    )


def device_gaps(name: str, side: int = 192) -> tuple[float, float]:
    """With `side` squared devices at each of LEVELS, at the worst level and time."""
    make, times = NOISE_MODELS[name]
    torch.manual_seed(0)
    weights: Any = np.repeat(np.float32(LEVELS), side * side).reshape(-1, side)
    rpu_config = InferenceRPUConfig(noise_model=make(), drift_compensation=None)
    rpu_config.forward.is_perfect = True
    rpu_config.mapping.max_output_size = 0
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    found = []
    for time in times:
        ours, _ = run_layer(config, weights, np.eye(side, dtype=np.float32), {"drift.times": time})
        theirs = make().apply_noise(torch.from_numpy(weights), time).numpy()
        found.append(gaps(ours.T.reshape(len(LEVELS), -1), theirs.reshape(len(LEVELS), -1)))
    mean, spread = np.max(found, axis=0)
    return mean, spread


def unit_cell_gaps(name: str, side: int = 64, steps: int = 60) -> tuple[float, float]:
    """Trains a layer towards weights of ±0.3, and compares those of each sign."""
    preset, _, policy = name.partition(", ")
    rpu_config = getattr(presets, preset)()
    if policy == "low thresholds":  # or so short a run would never reset a pair
        rpu_config.device.device.refresh_upper_thres = 0.2
        rpu_config.device.device.refresh_lower_thres = 0.1
    elif policy:
        rpu_config.device.update_policy = VectorUnitCellUpdatePolicy[policy.upper()]
    random, batch, rate = np.random.default_rng(0), 4, 0.6
    signs = random.permutation(np.resize([-1, 1], side * side)).reshape(side, side)
    inputs = random.uniform(-1, 1, (steps * batch, side)).astype(np.float32)
    targets = (inputs @ (0.3 * signs).T).astype(np.float32)
    start: Any = np.zeros((side, side), np.float32)
    config = crosstile.from_aihwkit(rpu_config, strict=True, gradient_mask=True)
    keys = {"optimizer.learning_rate": rate}
    _, ours = run_layer(config, start, inputs, keys, target=targets, batch=batch, epochs=1)

    torch.manual_seed(0)
    layer = AnalogLinear(side, side, bias=False, rpu_config=rpu_config)
    layer.set_weights(torch.from_numpy(start))
    optimizer = AnalogSGD(layer.parameters(), lr=rate)
    for x, y in zip(
        *(torch.from_numpy(each).split(batch) for each in (inputs, targets)), strict=True
    ):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(layer(x), y).backward()
        optimizer.step()
    # Ours are saved without write noise, so theirs are taken from under it too.
    hidden = next(layer.analog_tiles()).get_hidden_parameters()
    lasting = [value for key, value in hidden.items() if key.startswith("persistent_weights")]
    theirs = (torch.stack(lasting).mean(0) if lasting else layer.get_weights()[0]).numpy()
    return gaps(*(np.stack([each[signs < 0], each[signs > 0]]) for each in (ours, theirs)))


def matvec_errors(time: float, seed: int, is_scaled: bool = True) -> tuple[float, float]:
    """Ours and aihwkit's: the mean norm of a result's error over the mean norm of a result."""
    random = np.random.default_rng(seed)
    weights = random.normal(0, 0.246, (512, 512)).astype(np.float32)
    inputs = random.uniform(-1, 1, (200, 512)).astype(np.float32)
    weights = weights if is_scaled else weights.clip(-1, 1)
    keys = {"drift.times": time, "mapping.weight_scaling_omega": float(is_scaled)}
    ours, _ = run_layer("configs/standard_pcm.yaml", weights, inputs, keys, seed=seed)
    torch.manual_seed(seed)
    rpu_config = presets.StandardHWATrainingPreset()
    rpu_config.pre_post.input_range.init_value = 1.0
    rpu_config.mapping.weight_scaling_omega = float(is_scaled)
    layer = AnalogLinear(512, 512, bias=False, rpu_config=rpu_config).eval()
    layer.set_weights(torch.from_numpy(weights))
    layer.drift_analog_weights(time)
    theirs = layer(torch.from_numpy(inputs)).detach().numpy()
    exact = inputs @ weights.T
    size = np.linalg.norm(exact, axis=1).mean()
    one, other = (np.linalg.norm(each - exact, axis=1).mean() / size for each in (ours, theirs))
    return float(one), float(other)


def main() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "Using a non-tuple")  # aihwkit's HERMES model
    print("| device or cell | gap of the means, in deviations | gap of the deviations |")
    print("|---|---|---|")
    for names, compare in ((list(NOISE_MODELS), device_gaps), (UNIT_CELLS, unit_cell_gaps)):
        for name in names:
            mean, spread = compare(name)
            print(f"| {name} | {mean:.3f} | {spread:.1%} |", flush=True)
    print("\n| after | `standard_pcm.yaml` | aihwkit | without column scales | aihwkit |")
    print("|---|---|---|---|---|")
    for label, time in (("0", 0), ("1 hour", 3600), ("1 day", DAY), ("1 year", YEAR)):
        runs = [[matvec_errors(time, seed, each) for each in (True, False)] for seed in range(3)]
        errors = " | ".join(f"{error:.2%}" for error in np.mean(runs, axis=0).ravel())
        print(f"| {label} | {errors} |", flush=True)
