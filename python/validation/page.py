"""docs/validation.md."""

from pathlib import Path
from statistics import median

from validation import macros
from validation.rows import Kind, Row

INTRODUCTION = Path(__file__).with_name("introduction.md").read_text(encoding="utf-8")
SECTIONS = {
    Kind.SUM: (
        "Sums of a design's own inputs",
        "These test bookkeeping, and say nothing of how real a figure is. The aim is 2%.",
    ),
    Kind.CALIBRATION: (
        "Calibration points",
        "Each config was fitted to these, so they validate nothing.",
    ),
    Kind.PREDICTION: (
        "Predictions from a calibrated config",
        "Other operating points of the same chips. The aim is a median error under 8%.",
    ),
    Kind.NETWORK: (
        "A whole network from a chip's peak figures",
        "One image, in stages and folds on 16 tiles. The batch and every cost in the config were "
        "fixed before the first run. That layers are copied within stages, as the cells' endurance "
        "allows, was added with the miss in view. "
        "The abstract does not say whether its figures count the "
        "loading of weights; ours count it, but not the energy of the memory outside the chip. "
        "Over half of our energy is that of generic buffers and links. The aim is a factor of 2.",
    ),
    Kind.BLIND: (
        "Blind predictions",
        "The design's size, bits, node, supply and timing, with unfitted library parts of the same "
        "kinds. No figure of the design is in those parts, but they were written with its results "
        "in view. Inputs and weights are taken as spread evenly, but for Sinangil's mean output of "
        "6. Parts that are too dear and too cheap can cancel. The aim is a factor of 2.",
    ),
    Kind.UNCONFIRMED: (
        "Not targets",
        "Both sides rest on recalled figures. The one confirmed figure, 84,000 GOPS/W, divides by "
        "a power budget, which no run can give.",
    ),
}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1e4 else f"{value:.4g}"


def summary(kind: Kind, rows: list[Row]) -> str:
    if kind == Kind.UNCONFIRMED:
        return ""
    met = f"{sum(not row.is_miss for row in rows)} of {len(rows)}"
    if kind == Kind.BLIND:
        return f" {met} meet it; the median factor is {median(row.factor for row in rows):.1f}."
    if kind != Kind.PREDICTION:
        return f" {met} meet it." if kind in (Kind.SUM, Kind.NETWORK) else ""
    by_design = [
        f"{design} {median(abs(row.error) for row in rows if row.design == design):.1%}"
        for design in dict.fromkeys(row.design for row in rows)
    ]
    whole = median(abs(row.error) for row in rows)
    return f" Over all {len(rows)} it is {whole:.1%}; by design, {', '.join(by_design)}."


def page(rows: list[Row]) -> str:
    causes = list(
        dict.fromkeys(
            row.cause for kind in Kind for row in rows if row.kind == kind and row.is_miss
        )
    )
    lines = [INTRODUCTION]
    for kind, (title, meaning) in SECTIONS.items():
        own = [row for row in rows if row.kind == kind]
        lines += [f"## {title}\n", meaning + summary(kind, own) + "\n"]
        lines += ["| design | figure | published | simulated | error |", "|---|---|---|---|---|"]
        for row in own:
            error = (
                f"×{row.error + 1:.2f}"
                if row.is_judged_by_factor
                else f"{round(row.error, 3) + 0:+.1%}"
            )
            if row.is_miss:
                error = f"**{error}** [{causes.index(row.cause) + 1}]"
            published, simulated = (
                f"{number(value)} {row.unit}".strip() for value in (row.published, row.simulated)
            )
            lines.append(f"| {row.design} | {row.figure} | {published} | {simulated} | {error} |")
        lines.append("")
    lines += macros.section()
    lines.append("## Causes of the misses\n")
    lines += [f"{index}. {cause}" for index, cause in enumerate(causes, 1)]
    return "\n".join(lines) + "\n"
