"""aihwkit's presets, noise models and unit cells, carried over and run beside it."""

import importlib
import warnings
from pathlib import Path

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM, ROOT, resolved

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:::aihwkit")]
torch = pytest.importorskip("torch", reason="PyTorch is not installed")
kit = pytest.importorskip("aihwkit.simulator.configs", reason="aihwkit is not installed")
presets = importlib.import_module("aihwkit.simulator.presets")
inference = importlib.import_module("aihwkit.inference")


@pytest.fixture(autouse=True)
def beside(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "python")
    torch.set_num_threads(1)
    return importlib.import_module("benchmarks.devices")


@pytest.mark.slow
def test_all_presets_but_one_carry_over_whole():
    from aihwkit.simulator.presets import web

    classes = [each for name, each in vars(presets).items() if name.endswith("Preset")]
    classes += [web.WebComposerInferenceRPUConfig, web.OldWebComposerInferenceRPUConfig]
    assert len(classes) == 56
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        lost = {each.__name__: list(crosstile.from_aihwkit(each()).not_carried) for each in classes}
    assert {name: fields for name, fields in lost.items() if fields} == {
        "OldWebComposerInferenceRPUConfig": ["mapping.digital_bias"]
    }


@pytest.mark.slow
def test_each_inference_device_has_aihwkits_mean_and_spread(beside):
    for name in beside.NOISE_MODELS:
        mean, spread = beside.device_gaps(name)
        assert mean < 0.03 and spread < 0.04, name


@pytest.mark.slow
def test_each_unit_cell_learns_aihwkits_mean_and_spread(beside):
    for name in beside.UNIT_CELLS:
        mean, spread = beside.unit_cell_gaps(name)
        assert mean < 0.25 and spread < 0.2, name


@pytest.mark.parametrize("time", [0, 3600])
def test_the_standard_pcm_model_has_aihwkits_error(beside, time):
    ours, theirs = beside.matvec_errors(time, seed=0)
    assert ours == pytest.approx(theirs, abs=0.005)


@pytest.mark.filterwarnings("ignore:.*no effect")
def test_the_pcm_preset_gives_the_shipped_config():
    ours = resolved(crosstile.from_aihwkit(presets.PCMPreset(), strict=True))
    expected = resolved("configs/one_sided_pcm.yaml")
    assert {key for key in ours if ours[key] != pytest.approx(expected[key])} == set()


def test_the_standard_preset_infers_within_its_first_range_and_trains_if_asked(beside):
    rpu_config = presets.StandardHWATrainingPreset()
    rpu_config.noise_model, rpu_config.forward.out_noise, rpu_config.forward.w_noise = None, 0, 0
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    weights, inputs = np.eye(2, dtype=np.float32), np.float32([[2, 5]])
    outputs, same = beside.run_layer(config, weights, inputs, {}, target=0 * inputs)
    assert outputs[0] == pytest.approx([2, 3], abs=3 * 10 / 254)  # half a step of the ADC
    _, learnt = beside.run_layer(config, weights, inputs, {}, target=0 * inputs, epochs=1)
    assert np.array_equal(same, weights) and learnt[0, 0] < 0.9


def test_the_floating_point_preset_is_exact_on_one_tile(beside):
    random = np.random.default_rng(0)
    weights, inputs = (random.normal(size=(n, 600)).astype(np.float32) for n in (520, 3))
    config = crosstile.from_aihwkit(presets.FloatingPointPreset(), strict=True)
    outputs, _ = beside.run_layer(config, weights, inputs, {})
    assert outputs == pytest.approx(inputs @ weights.T, abs=1e-3)
    assert crosstile.simulate(config, "workloads/mlp.yaml").total["tiles"] == 3


def test_a_read_without_a_bound_neither_clips_nor_rounds(beside):
    from aihwkit.nn import AnalogLinear

    rpu_config = kit.SingleRPUConfig(device=kit.IdealDevice())
    rpu_config.forward = kit.IOParameters(out_noise=0, out_bound=-1, inp_res=-1)
    weights, inputs = torch.full((2, 400), 0.7), torch.rand(3, 400)
    layer = AnalogLinear(400, 2, bias=False, rpu_config=rpu_config)
    layer.set_weights(weights)
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    outputs, _ = beside.run_layer(config, weights.numpy(), inputs.numpy(), {})
    assert outputs == pytest.approx(layer(inputs).detach().numpy(), rel=1e-5)


def test_the_gradient_mask_leaves_aihwkits_weights():
    from aihwkit.nn.conversion import convert_to_analog
    from aihwkit.optim import AnalogSGD

    rpu_config = kit.SingleRPUConfig(device=kit.IdealDevice())
    rpu_config.forward = kit.IOParameters(out_noise=0, out_bound=2, out_res=-1, inp_res=-1)
    rpu_config.update.pulse_type = kit.PulseType.NONE
    rpu_config.backward.is_perfect = True
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(6, 7, False), torch.nn.Linear(7, 5, False))
    inputs, labels = 6 * torch.randn(8, 6), torch.arange(8) % 5
    model = convert_to_analog(plain, rpu_config)
    torch.nn.functional.cross_entropy(model(inputs), labels).backward()
    AnalogSGD(model.parameters(), lr=0.1).step()
    data = {"mode": "functional", "input": inputs, "target": labels, "save_weights": "w"}
    for is_masked in (True, False):
        config = crosstile.from_aihwkit(rpu_config, gradient_mask=is_masked)
        crosstile.simulate(config, crosstile.from_torch(plain, inputs), **data)
        first = next(w for w in map(np.load, Path("w").glob("*.npy")) if w.size == 42)
        expected = model[0].get_weights()[0].numpy()
        expected = expected if first.shape == expected.shape else expected.T
        assert np.allclose(first, expected, atol=1e-5) == is_masked


def test_transfers_read_without_noise_management_as_aihwkits_do():
    from aihwkit.simulator.tiles import AnalogTile

    rpu_config = kit.UnitCellRPUConfig(device=kit.TransferCompound([kit.SoftBoundsDevice()] * 2))
    assert rpu_config.device.transfer_forward.noise_management.name == "ABS_MAX"
    built = str(AnalogTile(2, 2, rpu_config).tile).partition("Transfer IO")[2]
    assert "noise_management:\t0" in built
    config = crosstile.from_aihwkit(rpu_config)
    assert config["optimizer.transfer_forward.noise_management"] == "none"


def test_a_noise_model_or_a_cell_that_we_lack_is_an_error():
    from aihwkit.inference.converter.conductance import DualPairConductanceConverter

    class Own(inference.PCMLikeNoiseModel):
        pass

    for model, message in (
        (inference.StateIndependentNoiseModel(), "StateIndependentNoiseModel is not modelled"),
        (Own(), "Own is not modelled"),
        (inference.PCMLikeNoiseModel(prog_coeff=[1, 0, 0]), "noise_model.prog_coeff"),
        (inference.PCMLikeNoiseModel(g_converter=DualPairConductanceConverter([1, 2])), "g_conv"),
    ):
        with pytest.raises(crosstile.InputError, match=message):
            crosstile.from_aihwkit(kit.InferenceRPUConfig(noise_model=model))
    unlike = [kit.ConstantStepDevice(), kit.SoftBoundsDevice()]
    for cell, message in (
        (kit.ReferenceUnitCell(unlike), "ReferenceUnitCell is not modelled"),
        (kit.VectorUnitCell(unlike), "all alike"),
    ):
        with pytest.raises(crosstile.InputError, match=message):
            crosstile.from_aihwkit(kit.UnitCellRPUConfig(device=cell))


def test_what_cannot_be_carried_over_is_named():
    from aihwkit.inference.compensation.drift import PerColumnDriftCompensation

    rpu_config = kit.InferenceRPUConfig(
        noise_model=inference.PCMLikeNoiseModel(g_max=50, drift_scale=0.5),
        drift_compensation=PerColumnDriftCompensation(),
    )
    rpu_config.forward.out_nonlinearity = 0.1
    with pytest.warns(UserWarning, match=r"forward\.out_nonlinearity"):
        config = crosstile.from_aihwkit(rpu_config)
    assert set(config.not_carried) == {"forward.out_nonlinearity"}
    keys = ("kind", "drift_scale", "g_max", "compensate_columns")
    assert [config[f"device.{key}"] for key in keys] == ["pcm", 0.5, 50e-6, True]
    with pytest.raises(crosstile.InputError, match=r"forward\.out_nonlinearity"):
        crosstile.from_aihwkit(rpu_config, strict=True)
