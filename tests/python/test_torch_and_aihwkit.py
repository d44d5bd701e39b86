"""These need the extras `torch` and `aihwkit`, which are too large to install for every run."""

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM, resolved

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def kit():
    return pytest.importorskip("aihwkit.simulator.configs", reason="aihwkit is not installed")


def outputs(config, workload, inputs):
    options = {"task": "inference", "mode": "functional", "input": inputs, "output": "y.npy"}
    return crosstile.simulate(config, workload, **options), np.load("y.npy")


def test_a_module_runs_with_its_weights_and_keeps_its_mode():
    nn = torch.nn
    torch.manual_seed(0)
    parts = [nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Dropout()]
    model = nn.Sequential(*parts, nn.Linear(144, 5))
    inputs = torch.randn(6, 3, 8, 8)
    model(inputs)
    model[1].eval()
    workload = crosstile.from_torch(model, inputs[:2])
    assert model.training and not model[1].training
    result, ours = outputs("configs/ideal.yaml", workload, inputs)
    assert ours == pytest.approx(model.eval()(inputs).detach().numpy(), abs=1e-5)
    assert result.total["forward.analog_macs"] == 6 * (36 * 27 * 4 + 144 * 5)
    trained = crosstile.simulate("configs/analog_sgd.yaml", workload, batch=3)
    assert trained.total["update.rank_one_updates"] == 3 * (36 + 1)


def test_a_module_may_have_several_inputs(tmp_path):
    class Pair(torch.nn.Module):
        def forward(self, a, b):
            return a * b

    pair = [torch.randn(2, 3), torch.randn(2, 3)]
    workload = crosstile.from_torch(Pair(), pair, tmp_path / "pair.onnx")
    assert outputs("configs/ideal.yaml", workload, pair)[1] == pytest.approx(
        (pair[0] * pair[1]).numpy()
    )
    with pytest.raises(crosstile.InputError, match="must be tensors"):
        crosstile.from_torch(Pair(), [1, 2])


@pytest.mark.filterwarnings("ignore:.*no effect")
@pytest.mark.parametrize(
    ("preset", "shipped"),
    [
        ("EcRamPreset", "analog_sgd"),
        ("TikiTakaEcRamPreset", "tiki_taka"),
        ("TTv2EcRamPreset", "ttv2"),
        ("ChoppedTTv2EcRamPreset", "chopped_ttv2"),
        ("AGADEcRamPreset", "agad"),
        ("MixedPrecisionEcRamPreset", "mixed_precision"),
    ],
)
def test_a_preset_gives_the_shipped_config(kit, preset, shipped):
    from aihwkit.simulator import presets

    rpu_config = getattr(presets, preset)()
    if shipped == "chopped_ttv2":
        rpu_config.device.fast_lr = 0.1  # the shipped config has TTv2's
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    ours, expected = resolved(config), resolved(f"configs/{shipped}.yaml")
    assert resolved(config.save("saved.yaml")) == ours
    differing = {key for key in ours if ours[key] != pytest.approx(expected[key])}
    differing -= {"device.preset", "optimizer.fast_device.preset"}
    is_unscaled = shipped == "tiki_taka" and not hasattr(rpu_config.device, "scale_fast_lr")
    assert differing == ({"optimizer.scale_fast_lr"} if is_unscaled else set())


@pytest.mark.filterwarnings("error:.*no effect")
def test_a_converted_tile_reads_as_aihwkits_does(kit):
    from aihwkit.nn import AnalogLinear

    rpu_config = kit.SingleRPUConfig(device=kit.IdealDevice())
    rpu_config.forward = kit.IOParameters(out_noise=0, out_res=1 / 30, out_bound=2, inp_res=128)
    rpu_config.mapping.max_input_size = 16
    torch.manual_seed(0)
    plain, inputs = torch.nn.Linear(40, 6, bias=False), torch.randn(5, 40)
    layer = AnalogLinear(40, 6, bias=False, rpu_config=rpu_config)
    layer.set_weights(plain.weight.detach())
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    result, ours = outputs(config, crosstile.from_torch(plain, inputs), inputs)
    assert result.total["tiles"] == 3
    assert ours == pytest.approx(layer(inputs).detach().numpy(), abs=1e-5)
    assert ours != pytest.approx(plain(inputs).detach().numpy(), abs=1e-2)


def test_the_fast_and_slow_devices_keep_their_roles(kit):
    devices = [kit.SoftBoundsDevice(dw_min=0.02), kit.ConstantStepDevice(dw_min=0.005)]
    config = crosstile.from_aihwkit(kit.UnitCellRPUConfig(device=kit.TransferCompound(devices)))
    assert (config["optimizer.fast_device.kind"], config["device.dw_min"]) == ("soft_bounds", 0.005)
