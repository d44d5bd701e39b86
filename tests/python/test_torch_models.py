"""PyTorch models in and out: export, data loaders, weights and the summary."""

import copy

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="PyTorch is not installed")
nn = torch.nn
EXACT = {"extends": "configs/ideal.yaml", "optimizer.kind": "sgd"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


def run_exactly(model, example):
    inputs = list(example.values()) if isinstance(example, dict) else example
    workload = crosstile.from_torch(model, example)
    options = {"mode": "functional", "input": inputs, "output": "y.npy"}
    return crosstile.simulate("configs/ideal.yaml", workload, **options), np.load("y.npy")


def loader(*tensors, batch):
    return torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*tensors), batch)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.TransformerEncoderLayer(8, 2, 12, batch_first=True),
        lambda: nn.TransformerEncoderLayer(8, 2, 12, batch_first=True).requires_grad_(False),
        lambda: nn.Sequential(nn.Linear(8, 8), nn.RMSNorm(8)),
        lambda: nn.RMSNorm((5, 8), eps=0.5, elementwise_affine=False),
    ],
)
def test_modules_export_as_they_are(make):
    model, x = make().eval(), torch.randn(3, 5, 8)
    assert run_exactly(model, x)[1] == pytest.approx(model(x).detach().numpy(), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("by_keyword", [False, True])
def test_gpt2_exports_with_its_head_and_without_its_cache(by_keyword):
    transformers = pytest.importorskip("transformers")
    sizes = {"n_layer": 2, "n_embd": 16, "n_head": 2, "vocab_size": 50, "n_positions": 16}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).eval()
    batch = {"input_ids": torch.randint(0, 50, (2, 6))}
    if by_keyword:
        batch["attention_mask"] = torch.tensor([[1] * 6, [1] * 4 + [0] * 2])
    result, logits = run_exactly(model, batch if by_keyword else batch["input_ids"])
    assert logits == pytest.approx(model(**batch).logits.detach().numpy(), abs=1e-4)
    assert result.total["forward.matvecs"] == 2 * 6 * (2 * 4 + 1)


def test_a_failed_export_gives_one_short_line(capfd):
    class Unknown(nn.Module):
        def forward(self, x):
            return torch.lgamma(x)

    class Wordy(nn.Module):
        def forward(self, x):
            raise RuntimeError("long " * 50_000)

    for model, part in ((Unknown(), "lgamma"), (Wordy(), "long long")):
        with pytest.raises(crosstile.InputError, match=part) as error:
            crosstile.from_torch(model, torch.ones(1, 2))
        assert len(str(error.value)) < 400 and model.training
    assert capfd.readouterr().out == ""


class Mixed(nn.Module):
    """Its parameters reach the simulator transposed, and two of its norms start out equal."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(9, 6)
        self.square = nn.Linear(6, 6)
        self.norms = nn.ModuleList([nn.LayerNorm(6), nn.LayerNorm(6)])
        self.head = nn.Linear(6, 4)

    def forward(self, tokens, offsets):
        x = self.norms[0](self.embed(tokens) + offsets)
        return self.head(self.norms[1](self.square(x)))


@pytest.mark.parametrize("kind", ["sgd", "hardware_aware"])
def test_training_from_a_loader_gives_pytorchs_weights(kind):
    model = Mixed()
    model.head.weight.requires_grad_(False)
    model.norms[0].requires_grad_(False)
    theirs = copy.deepcopy(model)
    inputs = torch.randint(0, 9, (6, 5)), torch.randn(6, 5, 6)
    labels = torch.randint(0, 4, (6, 5)).masked_fill(torch.rand(6, 5) < 0.3, -100)
    keys = {"optimizer.kind": kind, "loss.ignore_index": -100}
    optimizer = torch.optim.SGD(theirs.parameters(), 0.1)
    if kind == "hardware_aware":
        keys["digital_optimizer"] = {"kind": "adamw", "weight_decay": 0.2}
        optimizer = torch.optim.AdamW(theirs.parameters(), 0.1, weight_decay=0.2)
    for _ in range(3):
        optimizer.zero_grad()
        nn.functional.cross_entropy(theirs(*inputs).flatten(0, 1), labels.flatten()).backward()
        optimizer.step()
    data = loader(*inputs, labels, batch=6)
    workload = crosstile.from_torch(model, inputs)
    crosstile.simulate(EXACT, workload, keys, dataset=(data, data), epochs=3, save_weights="w")
    crosstile.load_weights(model, "w", inputs)
    for name, value in theirs.state_dict().items():
        assert model.state_dict()[name].numpy() == pytest.approx(value.numpy(), abs=2e-4), name
    with pytest.raises(crosstile.InputError, match="weights of this model"):
        crosstile.load_weights(nn.Linear(2, 2), "w", torch.ones(1, 2))
    with pytest.raises(crosstile.InputError, match="targets last"):
        crosstile.simulate(EXACT, workload, dataset=loader(labels, batch=2))


@pytest.mark.filterwarnings("ignore:Exporting a model", "ignore::torch.jit.TracerWarning")
def test_a_loaded_module_computes_what_the_simulator_did():
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.front = nn.Sequential(nn.Conv1d(5, 5, 3, padding=1), nn.BatchNorm1d(5))
            self.lstm = nn.LSTM(4, 4, batch_first=True)
            self.encoder = nn.TransformerEncoderLayer(4, 2, 4, batch_first=True)

        def forward(self, x):
            return self.encoder(self.lstm(self.front(x))[0])

    model, x = Recurrent().eval(), torch.randn(6, 5, 4)
    before = model(x).detach().numpy()
    options = {"input": x, "target": torch.randn(6, 5, 4), "steps": 3, "output": "y.npy"}
    workload = crosstile.from_torch(model, x)
    crosstile.simulate(
        EXACT, workload, {"loss.kind": "mse"}, mode="functional", save_weights="w", **options
    )
    crosstile.load_weights(model, "w", x)
    assert model(x).detach().numpy() == pytest.approx(np.load("y.npy"), abs=1e-4)
    assert before != pytest.approx(np.load("y.npy"), abs=1e-2)


def small_cnn():
    features = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU())
    return nn.Sequential(features, nn.Flatten(), nn.Linear(288, 20), nn.Tanh(), nn.Linear(20, 4))


def test_the_summary_names_modules_and_gives_each_its_config(capsys):
    model, x = small_cnn(), torch.randn(2, 3, 8, 8)
    layers = {"2": {"tile.rows": 100}, "4": "digital"}
    found = crosstile.summary(model, x, layers=layers, columns="tiles,matvecs,digital_macs")
    printed = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert printed[1] == ["name", "tiles", "matvecs", "digital_macs"]
    for line in ("0.0 1 72 0", "2 3 6 0", "4 0 0 160", "total 4 78 160"):
        assert line.split() in printed
    assert found.layers["matvecs"].sum() == found.total["forward.matvecs"]
    with pytest.raises(crosstile.InputError, match='did you mean "tiles"'):
        crosstile.summary(model, x, columns=["tile"])
    with pytest.raises(crosstile.InputError, match='is named "3"'):
        crosstile.summary(model, x, layers={"3": "digital"})


def test_a_real_batch_counts_retries_and_pulses_on_the_present_weights():
    def totals(model, data):
        return crosstile.summary(model, data[0], "configs/analog_sgd.yaml", data=data).total

    model, x = nn.Linear(100, 4, bias=False), torch.ones(3, 100)
    nn.init.constant_(model.weight, 0.01)
    assert totals(model, (x,))["forward.retry_matvecs"] == 0
    nn.init.constant_(model.weight, 0.2)  # the sum of 20 passes the bound of 12, and half fits
    assert totals(model, (x,))["forward.retry_matvecs"] == 3
    nn.init.constant_(model.weight[0], 0.3)  # so class 0 is certain
    wrong, right = (totals(model, (x, torch.full((3,), label))) for label in (1, 0))
    assert wrong["update.pulses"] > 100 * (right["update.pulses"] + 1)


@pytest.mark.slow
def test_an_aihwkit_resnet_has_the_tiles_and_matvecs_of_analog_summary():
    kit = pytest.importorskip("aihwkit.simulator.configs", reason="aihwkit is not installed")
    resnet = pytest.importorskip("torchvision.models.resnet")
    from aihwkit.nn.conversion import convert_to_analog
    from aihwkit.utils.analog_info import analog_summary

    def own_config(name, _module, config):
        config = copy.deepcopy(config)
        if name.startswith("layer2"):
            config.mapping.max_input_size, config.mapping.max_output_size = 256, 100
            config.forward.out_noise = 0.02
        return config

    model = convert_to_analog(
        resnet.ResNet(resnet.BasicBlock, [1, 1, 1, 1], num_classes=10),
        kit.InferenceRPUConfig(),
        exclude_modules=["conv1", "layer3.0.conv2", "fc"],
        specific_rpu_config_fun=own_config,
    ).eval()
    ours = crosstile.summary(model, torch.zeros(2, 3, 64, 64), quiet=True)
    theirs = analog_summary(model, (2, 3, 64, 64))
    names = {module: name for name, module in model.named_modules()}
    expected = {
        names[layer.module]: (layer.num_tiles, layer.num_tiles * layer.reuse_factor)
        for layer in theirs.layer_summary
        if layer.isanalog
    }
    analog = ours.layers[ours.layers["tiles"] > 0]
    assert {r["name"]: (r["tiles"], r["matvecs"]) for _, r in analog.iterrows()} == expected
    assert (len(expected), ours.total["tiles"]) == (10, theirs.total_tile_number)


def test_weights_load_back_into_aihwkits_layers():
    kit = pytest.importorskip("aihwkit.simulator.configs", reason="aihwkit is not installed")
    from aihwkit.nn.conversion import convert_to_analog

    x = torch.randn(4, 3, 8, 8)
    config = kit.InferenceRPUConfig(forward=kit.IOParameters(is_perfect=True))
    model = convert_to_analog(small_cnn(), config, exclude_modules=["4"]).eval()
    options = {"input": x, "target": torch.arange(4), "output": "y.npy", "save_weights": "w"}
    crosstile.simulate(EXACT, crosstile.from_torch(model, x), mode="functional", **options)
    crosstile.load_weights(model, "w", x)
    assert model(x).detach().numpy() == pytest.approx(np.load("y.npy"), abs=1e-5)


class Difference(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 3)

    def forward(self, a, b):
        return self.fc(a - b)


def test_batches_that_are_mappings_go_by_name():
    model, a, b = Difference(), torch.randn(32, 4), torch.randn(32, 4)
    labels = model(a, b).argmax(1)
    workload = crosstile.from_torch(model, {"a": a, "b": b})
    swapped = [{"b": b, "a": a, "labels": labels}]
    result = crosstile.simulate(EXACT, workload, dataset=swapped, task="inference")
    assert result.report["total"]["accuracy"] == 1
    with pytest.raises(crosstile.InputError, match="expected the keys a, b"):
        crosstile.simulate(EXACT, workload, dataset=[{"a": a, "c": b, "labels": labels}])
