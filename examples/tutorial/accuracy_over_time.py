"""From a table of device measurements and a PyTorch model to accuracy over time, beside energy.

Usage: accuracy_over_time.py STATISTICS.csv FOLDER [TRAINING_IMAGES]
"""

import gzip
import sys
from pathlib import Path

import crosstile
import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

FASHION = Path("/usr/share/datasets/fashion-mnist")
TIMES = {"at once": "0", "1 hour": "1h", "1 day": "1d", "1 year": "1y"}
statistics, folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2])
size = int(sys.argv[3]) if len(sys.argv) > 3 else 30_000
folder.mkdir(parents=True, exist_ok=True)


def fashion(part: str, count: int) -> DataLoader:
    def read(kind: str, header: int) -> torch.Tensor:
        data = gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(data, np.uint8, offset=header).copy())

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28)[:count] / 255
    return DataLoader(TensorDataset(images, read("labels-idx1", 8)[:count].long()), batch_size=64)


def accuracy_in_pytorch() -> float:
    images, labels = test.dataset.tensors
    return (model(images).argmax(1) == labels).float().mean().item()


# 1. A model and its data
torch.manual_seed(0)
train, test = fashion("train", size), fashion("t10k", size // 15)
model = nn.Sequential(
    *(nn.Conv2d(1, 8, 5, stride=2), nn.ReLU(), nn.Conv2d(8, 16, 3, stride=2), nn.ReLU()),
    *(nn.Flatten(), nn.Linear(400, 10)),
)
optimizer = torch.optim.Adam(model.parameters(), 0.005)
for images, labels in 3 * list(train):
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()
exact = accuracy_in_pytorch()
print(f"in floating point: {exact:.1%}")

# 2. What it costs on the device
example = torch.zeros(1, 1, 28, 28)
device = {"device.statistics": statistics}
crosstile.summary(model, example, "configs/pcm_inference.yaml", device, data=next(iter(test))[0])

# 3. Hardware-aware training, on devices that are a day old
workload = crosstile.from_torch(model, example)
crosstile.simulate(
    "configs/hardware_aware.yaml",
    workload,
    device | {"modifier.pcm_t_inference": "1d"},
    dataset=(train, test),
    epochs=2,
    save_weights=folder / "weights",
)

# 4. Accuracy over time, for five programmings of each design
results = {}
for name, bits, weights in (
    ("as trained, 8-bit ADC", 8, None),
    ("hardware-aware, 8-bit ADC", 8, folder / "weights"),
    ("hardware-aware, 6-bit ADC", 6, folder / "weights"),
):
    keys = device | {"adc.bits": bits, "drift.times": list(TIMES.values())}
    results[name] = crosstile.simulate(
        "configs/pcm_inference.yaml", workload, keys, dataset=test, weights=weights, programmings=5
    )

# 5. The picture
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
left.axhline(100 * exact, color="grey", linestyle=":", label="floating point")
for index, (name, result) in enumerate(results.items()):
    means, spreads = (
        [100 * point[field] for point in result.report["drift"]]
        for field in ("accuracy", "accuracy_std")
    )
    nanojoules = 1e9 * result.total["energy_j"] / result.total["samples"]
    cells = (f"{mean:.1f} ± {spread:.1f}" for mean, spread in zip(means, spreads, strict=True))
    print(f"| {name} | {' | '.join(cells)} | {nanojoules:.0f} nJ |")
    places = np.arange(len(TIMES)) + 0.05 * (index - 1)
    left.errorbar(places, means, spreads, marker="o", capsize=3, label=name)
    right.bar_label(right.bar(name.replace(", ", "\n"), nanojoules), fmt="%.0f")
left.set_xticks(range(len(TIMES)), TIMES)
left.set(xlabel="time after programming", ylabel="test accuracy, %")
left.legend(fontsize="small")
right.set(ylabel="energy per image, nJ")
right.margins(y=0.1)
figure.savefig(folder / "accuracy_over_time.png", dpi=110)

# 6. Back into PyTorch
crosstile.load_weights(model, folder / "weights", example)
print(f"hardware-aware weights in floating point: {accuracy_in_pytorch():.1%}")
