"""SmolLM2's perplexity on PCM over time. It draws docs/pictures/language-perplexity.png."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import crosstile
import numpy as np
from crosstile.plots.style import COLOURS, MARKERS, Named, add_legend, figure_text, panels, save_all
from huggingface_hub import snapshot_download
from matplotlib import ticker

from benchmarks.measure import ROOT, heading, row, run

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(__file__).with_name("language_text.txt")
ANY_SIZE = "--set system.chips=auto"
WINDOWS, WINDOW, PROGRAMMINGS = 2, 128, 3
TIMES = {"0": "just programmed", "1d": "a day", "1y": "a year"}
DIGITAL_HEAD = "--set mapping.layers.lm_head.placement=digital"
CHIPS = {
    "all on PCM": "",
    "head on the cores": DIGITAL_HEAD,
    "and a third of the output noise": f"{DIGITAL_HEAD} --set forward.out_noise=0.02",
}
EXACT_DEVICES = "--set device.prog_noise_scale=0 --set device.read_noise_scale=0"
CAUSES = {
    "the devices": "--set forward.is_perfect=true",
    "the reads": EXACT_DEVICES,
    "the reads, without output noise": f"{EXACT_DEVICES} --set forward.out_noise=0",
}
Report = dict[str, Any]


def download(name: str) -> Path:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(name, allow_patterns=files))


def figures(exact: float, chips: dict[str, Report]) -> Named:
    figure, (axes,) = panels(1, width=4.6, height=3)
    for number, (label, report) in enumerate(chips.items()):
        means = np.array([point["perplexity"] for point in report["drift"]])
        factors = np.exp([point["loss_std"] for point in report["drift"]])
        bars = [means - means / factors, means * factors - means]
        style = {"color": COLOURS[number], "marker": MARKERS[number], "capsize": 2}
        axes.errorbar(list(TIMES.values()), means, bars, label=label, **style)
    axes.axhline(exact, color="black", linestyle="--", linewidth=0.8, label="exact")
    axes.set(yscale="log", xlabel="Time since programming", ylabel="Perplexity")
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.grid(axis="y")
    add_legend(figure, axes, columns=2)
    yield "language-perplexity", figure


def with_spread(point: Report) -> str:
    rounded = float(f"{point['perplexity']:.3g}")
    return f"{rounded:,g} (×{np.exp(point['loss_std']):.2f})"


def print_chips(chips: dict[str, Report]) -> None:
    heading("chip", *TIMES.values(), "tiles", "energy of a token")
    for label, report in chips.items():
        total = report["total"]
        row(
            label,
            *map(with_spread, report["drift"]),
            f"{total['tiles']:,}",
            figure_text("energy_j", total["energy_j"] / (WINDOWS * WINDOW)),
        )


def print_causes(causes: dict[str, Report]) -> None:
    kinds = ("q_proj", "v_proj", "down_proj", "lm_head")
    heading("noise of", "perplexity", *(f"`{kind}`" for kind in kinds))
    for label, report in causes.items():
        errors = (
            median(
                each["relative_error"] for each in report["layers"] if each["name"].endswith(kind)
            )
            for kind in kinds
        )
        row(label, f"{report['total']['perplexity']:.3g}", *(f"{error:.0%}" for error in errors))


def main() -> None:
    folder = download(SMOL)
    with tempfile.TemporaryDirectory() as scratch:
        tokens = Path(scratch, "tokens.npy")
        np.save(tokens, crosstile.tokenize(folder, TEXT.read_text(), WINDOW)[:WINDOWS])

        def score(config: str, options: str = "") -> Report:
            values = f"--mode functional --input {tokens} {ANY_SIZE} {options}"
            return run(config, str(folder / "config.json"), values).report

        exact = score("ideal")["total"]["perplexity"]
        ageing = f"--set drift.times={','.join(TIMES)} --programmings {PROGRAMMINGS}"
        chips = {name: score("pcm_inference", f"{ageing} {keys}") for name, keys in CHIPS.items()}
        causes = {name: score("pcm_inference", f"--errors {keys}") for name, keys in CAUSES.items()}
    print(f"Exact: {exact:.3g}\n")
    print_chips(chips)
    print()
    print_causes(causes)
    list(save_all(figures(exact, chips), ROOT / "docs" / "pictures", ["png"]))
