"""The six optimizers on ResNet-18 by component, and the default chip on whole networks."""

from typing import Any

from crosstile.plots.style import COLOURS, Named, add_legend, figure_text, panels, save_all

from benchmarks.measure import ROOT, heading, row, run

OPTIMIZERS = ("analog_sgd", "tiki_taka", "ttv2", "chopped_ttv2", "agad", "mixed_precision")
GROUPS = {
    "arrays and converters": ("crossbar", "dac", "adc", "management"),
    "pulses": ("update",),
    "digital": ("digital",),
    "optimizer memory": ("optimizer_memory",),
    "buffers": ("buffer",),
    "mesh and DRAM": ("noc", "link", "dram"),
    "static": ("static",),
}
Totals = dict[str, dict[str, Any]]


def energy_of(total: dict[str, Any], group: str) -> float:
    return float(sum(total["energy_by_component_j"][name] for name in GROUPS[group]))


def picture(totals: Totals) -> Named:
    """Mixed precision has a panel of its own, since it would flatten the others."""
    figure, all_axes = panels(2, width=3.6, height=2.6)
    for axes, names in zip(all_axes, (OPTIMIZERS[:-1], OPTIMIZERS), strict=True):
        ends = [0.0] * len(names)
        for group, colour in zip(GROUPS, [*COLOURS[:6], "#888888"], strict=True):
            widths = [1e3 * energy_of(totals[name], group) for name in names]
            axes.barh(names, widths, left=ends, color=colour, label=group)
            ends = [end + width for end, width in zip(ends, widths, strict=True)]
        axes.invert_yaxis()
        axes.set_xlabel("Energy of one training step, mJ")
    add_legend(figure, all_axes[0])
    yield "optimizers", figure


def print_whole_networks() -> None:
    heading("network", "TOPS/W", "80% interval", "an image", "images a second", "area")
    for workload in ("tiny_resnet8", "resnet32_cifar", "vgg8", "resnet", "resnet50"):
        total = run("pcm_inference", workload, "--batch 1 --steps 100").report["total"]
        ends = (total["interval"][f"energy_{end}_j"] for end in ("high", "low"))
        row(
            f"`{workload}`",
            f"{total['tops_per_w']:.2g}",
            " to ".join(f"{total['tops_per_w'] * total['energy_j'] / end:.2g}" for end in ends),
            figure_text("energy_j", total["energy_j"] / total["samples"]),
            f"{total['samples_per_s']:,.0f}",
            figure_text("area_mm2", total["area_mm2"]),
        )


def main() -> None:
    totals = {name: run(name, "resnet").report["total"] for name in OPTIMIZERS}
    heading("optimizer", "latency", "area", "energy", *GROUPS)
    for name, total in totals.items():
        row(
            f"`{name}`",
            *(figure_text(field, total[field]) for field in ("latency_s", "area_mm2", "energy_j")),
            *(figure_text("energy_j", energy_of(total, group)) for group in GROUPS),
        )
    for file in save_all(picture(totals), ROOT / "docs" / "pictures", ["png"]):
        print(f"\nwrote {file.relative_to(ROOT)}\n")
    print_whole_networks()
