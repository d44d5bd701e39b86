"""A token's time and energy against the context, on analog and digital chips of one area."""

import re
from typing import Any

from crosstile.equal_area import compare_at_equal_area
from crosstile.plots.style import (
    COLOURS,
    MARKERS,
    Named,
    add_legend,
    figure_text,
    label_axis,
    panels,
    save_all,
)

from benchmarks.measure import ROOT, run

PAGE = ROOT / "docs" / "language-models.md"
MODEL = "workloads/smollm2_135m/config.json"
CONTEXTS = (128, 512, 2048, 8000)
FIELDS = {
    "time_per_token_s": "Time per token",
    "energy_per_token_j": "Energy per token",
    "time_to_first_token_s": "Time to the first token",
}
Series = dict[str, list[dict[str, Any]]]


def chips() -> dict[str, tuple[str, str]]:
    """By label: a config and its options. The digital chips fill the analog one's area."""
    configs = [f"configs/{name}.yaml" for name in ("pcm_inference", "digital_imc", "systolic")]
    shared = {"workload": MODEL, "prompt": "1", "mapping.replication": "none"}
    reports = compare_at_equal_area(configs, shared).reports
    imc, systolic = (
        f"--set chip.tiles={reports[name]['config']['chip.tiles']}"
        for name in ("digital_imc", "systolic")
    )
    return {
        "analog": ("pcm_inference", ""),
        "analog, cache in DRAM": ("pcm_inference", "--set cache.place=dram"),
        "digital in-memory": ("digital_imc", imc),
        "systolic": ("systolic", systolic),
        "systolic, attention on tiles": ("systolic", f"{systolic} --set attention.unit=tiles"),
    }


def figures(series: Series) -> Named:
    figure, all_axes = panels(len(FIELDS), width=2.7)
    for axes, (field, title) in zip(all_axes, FIELDS.items(), strict=True):
        for number, (label, totals) in enumerate(series.items()):
            values = [total["decoding"][field] for total in totals]
            axes.plot(CONTEXTS, values, color=COLOURS[number], marker=MARKERS[number], label=label)
        everything = [total["decoding"][field] for totals in series.values() for total in totals]
        label_axis(axes.yaxis, "energy_j" if field.endswith("_j") else "latency_s", everything)
        axes.set(xscale="log", xlabel="Context, tokens", ylabel=title)
        axes.set_xticks(CONTEXTS, [f"{context:,}" for context in CONTEXTS])
        axes.minorticks_off()
        axes.grid(axis="y")
    add_legend(figure, all_axes[0], columns=5)
    yield "language-context", figure


def table(series: Series) -> str:
    ends = [f"{what} at {CONTEXTS[at]:,}" for at in (0, -1) for what in ("time", "energy")]
    rows = [["chip", "tiles", "area", *ends, "static", "DRAM"], ["---"] * 9]
    for label, totals in series.items():
        last = totals[-1]["decoding"]
        rows.append(
            [
                label,
                str(totals[0]["chip_tiles"]),
                figure_text("area_mm2", totals[0]["area_mm2"]),
                *(
                    figure_text(metric, totals[at]["decoding"][field])
                    for at in (0, -1)
                    for metric, field in zip(("latency_s", "energy_j"), FIELDS, strict=False)
                ),
                *(
                    f"{last['energy_by_component_j'][name] / last['energy_j']:.0%}"
                    for name in ("static", "dram")
                ),
            ]
        )
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def main() -> None:
    series = {
        label: [
            run(config, MODEL, f"--prompt {context} --generate 3 {options}").report["total"]
            for context in CONTEXTS
        ]
        for label, (config, options) in chips().items()
    }
    text = table(series)
    print(text)
    list(save_all(figures(series), ROOT / "docs" / "pictures", ["png"]))
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(re.sub(r"(<!-- context -->\n\n)(\|.*\n)*", rf"\g<1>{text}", page), "utf-8")
