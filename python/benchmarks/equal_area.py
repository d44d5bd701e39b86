"""Analog, digital in-memory and systolic chips at equal area: docs/analog-or-digital.md."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crosstile.chip_tables import interval
from crosstile.equal_area import Comparison, compare_at_equal_area
from crosstile.plots.chips import chip_figures
from crosstile.plots.style import figure_text, save_all

from benchmarks.measure import ROOT, run

PAGE = ROOT / "docs" / "analog-or-digital.md"
GROUPS = {
    "arrays": ("crossbar", "dac", "adc", "management", "update", "digital_imc", "systolic"),
    "programming": ("programming",),
    "cores": ("digital",),
    "buffers and mesh": ("buffer", "optimizer_memory", "noc", "link"),
    "DRAM": ("dram",),
    "static": ("static",),
}


class Case(NamedTuple):
    name: str
    analog: str
    task: str
    batch: int
    area_share: float = 1
    pictures: tuple[str, ...] = ("chips",)


CASES = (
    Case("inference", "pcm_inference", "inference", 1, pictures=("chips", "chip_layers")),
    Case("small", "pcm_inference", "inference", 1, area_share=0.5),
    Case("training", "tiki_taka", "training", 1),
    Case("batch", "tiki_taka", "training", 16),
)


def table(comparison: Comparison) -> Iterator[list[str]]:
    heading = ["chip", "tiles", "area", "time an image", "energy an image", "its interval", *GROUPS]
    yield heading
    yield ["---"] * len(heading)
    for chip in comparison.chips:
        if chip.report is None:
            raise RuntimeError(f"{chip.name}: {chip.refusal}")
        total = chip.report["total"]
        ends, parts = interval(total), total["energy_by_component_j"]
        low, high = (ends[f"energy_{end}_j"] / total["energy_j"] for end in ("low", "high"))
        shares = (sum(parts.get(name, 0) for name in names) for names in GROUPS.values())
        yield [
            f"`{chip.name}`",
            str(chip.report["config"]["chip.tiles"]),
            figure_text("area_mm2", total["area_mm2"]),
            *(figure_text(key, total[key] / total["samples"]) for key in ("latency_s", "energy_j")),
            f"×{low:.2f} to ×{high:.2f}, {ends['interval']}",
            *(f"{share / total['energy_j']:.0%}" for share in shares),
        ]


def main() -> None:
    """The area is the least in which Tiki-Taka can train the network."""
    area = run("tiki_taka", "resnet").report["total"]["area_mm2"]
    page = PAGE.read_text(encoding="utf-8")
    for case in CASES:
        configs = [f"configs/{name}.yaml" for name in (case.analog, "digital_imc", "systolic")]
        shared = {"workload": "workloads/resnet.yaml", "task": case.task, "batch": str(case.batch)}
        comparison = compare_at_equal_area(configs, shared, area * case.area_share)
        title = f"ResNet-18, one step of {case.task} at batch {case.batch}"
        title += f", in {comparison.area_mm2:.0f} mm²"
        text = "".join(f"| {' | '.join(cells)} |\n" for cells in table(comparison))
        print(f"{title}\n\n{text}", flush=True)
        page = re.sub(rf"(<!-- {case.name} -->\n\n)(\|.*\n)*", rf"\g<1>{text}", page)
        figures = (
            (f"equal-area-{case.name}{stem.removeprefix('chips').replace('chip_', '-')}", figure)
            for stem, figure in chip_figures(comparison.reports, title)
            if stem in case.pictures
        )
        list(save_all(figures, ROOT / "docs" / "pictures", ["png"]))
    PAGE.write_text(page, encoding="utf-8")
