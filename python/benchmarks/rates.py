"""Measures the `assume.*` rates of each kind of layer, and checks them on other networks.

The first table's rows for convolutions and sequences are those of sim/config/layer_rates.cpp.
"""

import json
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.accuracy import OPTIMIZERS
from benchmarks.measure import FASHION, heading, row, run
from benchmarks.rate_networks import Network, for_inference, for_training

RATES = [
    "retry_rate",
    "crossbar_load",
    "backward_crossbar_load",
    "train_length",
    "pulse_density",
    "transfer_crossbar_load",
    "transfer_train_length",
    "transfer_pulse_density",
]


def events_of(layer: dict[str, Any]) -> dict[str, int]:
    """What each rate is per. Weighted by these, a mean rate keeps the network's total."""
    forward, update = layer["forward"], layer["update"]
    # A transfer writes the cells that it read; mixed precision reads none, and writes all.
    written = update["adc_conversions"] or (layer["weights"] if update["transfer_updates"] else 0)
    return {
        "retry_rate": forward["matvecs"],
        "crossbar_load": forward["analog_macs"],
        "backward_crossbar_load": layer["backward"]["analog_macs"],
        "train_length": update["rank_one_updates"],
        "pulse_density": update["pulsed_macs"],
        "transfer_crossbar_load": update["adc_conversions"],
        "transfer_train_length": update["transfer_updates"],
        "transfer_pulse_density": written,
    }


def kind_of(layer: dict[str, Any]) -> str:
    if layer["op"].startswith("conv"):
        return "convolution"
    return "sequence" if len(layer["input_shape"]) > 1 else "linear"


def record(config: str, network: Network, folder: Path, options: str = "") -> tuple[Any, Path]:
    """A functional run's report and profile."""
    profile = folder / f"{config}-{network.name}.json"
    options += f" --mode functional --batch {network.batch} {network.values}"
    return run(config, network.workload, f"{options} --save-profile {profile}").report, profile


def rates_of(kind: str, report: Any, profile: Path) -> dict[str, float]:
    """The means over a network's layers of one kind, for the events that they have."""
    layers = {layer["name"]: layer for layer in report["layers"]}
    tiles = [
        (layers[matrix["layer"]], block, len(matrix["blocks"]))
        for matrix in json.loads(profile.read_text())["activity"]
        for block in matrix["blocks"]
        if kind_of(layers[matrix["layer"]]) == kind
    ]
    rates = {}
    for name in RATES:
        pairs = [(block[name], events_of(layer)[name] / blocks) for layer, block, blocks in tiles]
        if events := sum(weight for _, weight in pairs):
            rates[name] = sum(rate * weight for rate, weight in pairs) / events
    return rates


def print_rates(config: str, kind: str, measured: list[dict[str, float]]) -> None:
    middle = {name: median(rates[name] for rates in measured) for name in measured[0]}
    # Rarer retries cost nothing, yet keep a long run from its steady state.
    middle["retry_rate"] = round(middle["retry_rate"], 2)
    row(f"`{config}`", kind, *(f"{middle[name]:.2g}" if name in middle else "" for name in RATES))


def figures_of(total: dict[str, Any]) -> list[float]:
    forward = total["forward"]
    reads = forward["matvecs"] - forward["skipped_matvecs"] + forward["retry_matvecs"]
    return [total["latency_s"], total["energy_j"], reads, total["update"]["pulses"]]


def print_check(config: str, network: Network, folder: Path) -> None:
    """Timing runs with one set of rates and with those by kind, over one with a profile."""
    _, profile = record(config, network, folder)
    totals = (
        run(config, network.workload, f"--batch {network.batch} {options}").report["total"]
        for options in (
            f"--profile {profile}",
            "--set assume.by_layer_kind=false",
            "--set assume.by_layer_kind=true",
        )
    )
    cells = [
        f"{before / exact:.2f} → {after / exact:.2f}" if exact else ""
        for exact, before, after in zip(*map(figures_of, totals), strict=True)
    ]
    row(f"`{config}`", network.name, *cells)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        networks = {"pcm_inference": for_inference(folder)}
        networks |= dict.fromkeys(OPTIMIZERS, for_training(folder))

        heading("config", "layers", *(f"`{name}`" for name in RATES))
        for config, (by_kind, _) in networks.items():
            for kind, chosen in by_kind.items():
                measured = [rates_of(kind, *record(config, each, folder)) for each in chosen]
                print_rates(config, kind, measured)

        print()
        heading("config", "network", "latency", "energy", "forward reads", "pulses")
        for config, (_, unseen) in networks.items():
            for network in unseen:
                print_check(config, network, folder)

        print("\nThe MLP, whose rates are the keys' own defaults:\n")
        heading("config", "layers", *(f"`{name}`" for name in RATES))
        mlp = Network("mlp", "mlp", f"--dataset {FASHION}", batch=64)
        for config in OPTIMIZERS:
            trained = record(config, mlp, folder, f"--epochs 1 --save-weights {folder / config}")
            print_rates(config, "linear", [rates_of("linear", *trained)])
        tested = record("pcm_inference", mlp, folder, f"--weights {folder / 'mixed_precision'}")
        print_rates("pcm_inference", "linear", [rates_of("linear", *tested)])
