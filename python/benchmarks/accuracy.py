"""One epoch of the MLP for each optimizer and seed, beside aihwkit's stored accuracies."""

import json
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import matplotlib.pyplot as plt

from benchmarks.measure import ONE_EPOCH, ROOT, heading, row, run

OPTIMIZERS = ["analog_sgd", "tiki_taka", "ttv2", "chopped_ttv2", "agad", "mixed_precision"]
SEEDS = range(2)


def spread(values: list[float]) -> str:
    return f"{100 * mean(values):.1f} ({100 * min(values):.1f} to {100 * max(values):.1f})"


def main() -> None:
    reference = json.loads((ROOT / "tests/data/aihwkit/training.json").read_text())
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    heading("config", "accuracy, %", "aihwkit, %", "energy", "of it dynamic", "latency", "pulses")
    for config, marker in zip(OPTIMIZERS, "os^vDP", strict=True):
        with ThreadPoolExecutor(2) as pool:
            file = f"configs/0.1/{config}.yaml"
            jobs = [pool.submit(run, file, "mlp", f"{ONE_EPOCH} --seed {n}") for n in SEEDS]
        totals = [job.result().report["total"] for job in jobs]
        accuracies = [total["accuracy"] for total in totals]
        energies = [1e3 * total["energy_j"] for total in totals]
        static = mean(1e3 * total["energy_by_component_j"]["static"] for total in totals)
        row(
            f"`{config}`",
            spread(accuracies),
            spread(reference[config]["test_accuracy"]),
            f"{mean(energies):.1f} mJ",
            f"{mean(energies) - static:.1f} mJ",
            f"{mean(1e3 * total['latency_s'] for total in totals):.1f} ms",
            f"{mean(total['update']['pulses'] for total in totals) / 1e6:,.0f} M",
        )
        axes.scatter(energies, [100 * each for each in accuracies], label=config, marker=marker)
    axes.set(xlabel="energy of one epoch (mJ)", ylabel="test accuracy (%)", xlim=(0, None))
    axes.legend(loc="lower right", frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig(ROOT / "docs" / "accuracy-energy.png", dpi=130)
