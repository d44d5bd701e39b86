"""The page's section on measured macros, from the scores that the last fit stored."""

import json
from pathlib import Path

from validation.fit.converters import CONVERTERS

SCORES = Path(__file__).with_name("macro_scores.json")
MEDIAN_AIMS = {"energy": 2.3, "area": 2.5}
MODELS = {
    "fitted": "fitted parts",
    "unfitted": "parts that were not fitted",
    "constant": "a constant for each 1-bit operation, or stored bit",
    "fitted_digital": "fitted parts, on digital macros",
}
INTRODUCTION = """\
## Measured macros

Papers from the UIUC IMC benchmarking repository (Shanbhag and Roy, CICC 2022), each predicted by a
[fit](macros.md#the-fit) that saw nothing of its laboratory. A factor is the larger of simulated
over measured and its inverse. Coverage is the share of papers inside the 80% interval that the
other laboratories' errors give. For the fitted analog parts the aims are a median of at most 2.3
for energy and 2.5 for area, a 90th percentile of at most 10, and a coverage of 70 to 90%; a miss
is in bold. The laws' forms were chosen with these papers in view, so expect new ones to fare
somewhat worse.

| model | figure | papers | laboratories | median | 90th percentile | 80% interval | coverage |
|---|---|---|---|---|---|---|---|"""


def _row(model: str, quantity: str, score: dict[str, float]) -> str:
    def marked(text: str, meets_aim: bool) -> str:
        return text if meets_aim or model != "fitted" else f"**{text}**"

    cells = [
        MODELS[model],
        quantity,
        str(score["papers"]),
        str(score["laboratories"]),
        marked(f"{score['median']:.2f}", score["median"] <= MEDIAN_AIMS[quantity]),
        marked(f"{score['ninetieth']:.1f}", score["ninetieth"] <= 10),
        f"×{score['low']:.2f} to ×{score['high']:.1f}",
        marked(f"{score['coverage']:.0%}", 0.7 <= score["coverage"] <= 0.9),
    ]
    return f"| {' | '.join(cells)} |"


def section() -> list[str]:
    results = json.loads(SCORES.read_text(encoding="utf-8"))
    lines = [INTRODUCTION]
    for model in MODELS:
        lines += [_row(model, *named) for named in results["scores"][model].items()]
    lines += [
        "\nThe fit also holds `column_sar` to the converters that were measured on their own:\n",
        "| converter | figure | published | `column_sar` over published |",
        "|---|---|---|---|",
    ]
    for each in CONVERTERS:
        published = f"{each.measured:.0f} {'fJ' if each.quantity == 'energy' else 'µm²'}"
        ratio = each.ratio(results["coefficients"])
        lines.append(f"| {each.name} | {each.quantity} | {published} | ×{ratio:.2f} |")
    return [*lines, ""]
