"""A sweep's results as the figures use them: a row for each design, with the mean over seeds."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crosstile.errors import InputError, suggestion, warn
from crosstile.goal import usual_sign
from crosstile.quantities import NUMBER
from crosstile.results import Results

USUAL_METRICS = ["energy_j", "latency_s", "area_mm2", "accuracy"]
MOST_LEVELS = 16


@dataclass
class Designs:
    """Those of one workload. The frame's index is that of each design's first row in `results`."""

    results: Results
    frame: Any
    keys: list[str]  # the varied ones, but for the workload and the seed
    signs: dict[str, int]  # of the metrics to draw
    suffix: str  # for file names

    def allowed(self) -> Any:
        """The rows that meet the search's constraints."""
        constraints, rows = self.results.constraints, self.frame.to_dict("records")
        return self.frame[[all(each.holds(row) for each in constraints) for row in rows]]

    def worn(self) -> Any:
        """The rows whose devices do not last for `endurance.life`."""
        marks = self.frame.get("wears_out", [""] * len(self.frame))
        return self.frame[[str(mark).lower() == "true" for mark in marks]]

    def best(self) -> Any:
        """The index of the design that leads in the first metric."""
        rows = self.frame if self.allowed().empty else self.allowed()
        metric, sign = next(iter(self.signs.items()), ("point", 1))
        return (sign * rows[metric]).fillna(math.inf).idxmin()

    def is_number(self, key: str) -> bool:
        return bool(pd.api.types.is_numeric_dtype(self.frame[key]))

    def is_discrete(self, key: str) -> bool:
        return not self.is_number(key) or self.frame[key].nunique() <= MOST_LEVELS

    def families(self) -> list[list[str]]:
        """The keys, with those that change together as one, and those first."""
        families: list[list[str]] = []
        for key in self.keys:
            for family in families if self.is_discrete(key) else []:
                pairs = len(self.frame[[family[0], key]].drop_duplicates())
                if pairs == self.frame[key].nunique() == self.frame[family[0]].nunique():
                    family.append(key)
                    break
            else:
                families.append([key])
        return sorted(families, key=len, reverse=True)

    def family_levels(self, family: list[str]) -> dict[Any, str]:
        """By the first key's values. Linked keys that differ are shown as "256, 512"."""
        firsts = {value: index for index, value in self.frame[family[0]].items()}
        labels = self.results.labels
        return {
            value: ", ".join(dict.fromkeys(_brief(labels.at[firsts[value], key]) for key in family))
            for value in (sorted(firsts) if self.is_number(family[0]) else firsts)
        }


def _brief(text: str) -> str:
    """A sampled number has more digits than a label needs."""
    return f"{float(text):.4g}" if len(text) > 6 and re.fullmatch(NUMBER, text) else text


def _signs(results: Results, ok: Any, metrics: Sequence[str]) -> dict[str, int]:
    totals = [name for name in ok.select_dtypes("number") if ok[name].notna().any()]
    for name in metrics:
        if name not in totals:
            raise InputError(f'--metrics: the results have no "{name}"{suggestion(name, totals)}')
    chosen = metrics or [name for name in results.objectives or USUAL_METRICS if name in totals]
    return {name: results.objectives.get(name, usual_sign(name)) for name in chosen}


def _warn_of_lost_seeds(results: Results) -> None:
    """A design that diverges with some seeds would look as good as its luckiest."""
    statuses: dict[tuple[str, ...], set[bool]] = defaultdict(set)
    keys = [key for key in results.varied if key != "seed"]
    for labels, status in zip(results.labels[keys].values, results.frame["status"], strict=True):
        statuses[tuple(labels)].add(status == "ok")
    if count := sum(len(each) > 1 for each in statuses.values()):
        warn(f"{count} of the designs lack a result for some seeds, which their means leave out")


def designs_of(results: Results, metrics: Sequence[str]) -> Iterator[Designs]:
    ok = results.frame[results.frame["status"] == "ok"]
    if ok.empty:
        raise InputError(f"{results.folder}: no point of this sweep has a result to draw")
    drawn = [*metrics, *(results.objectives or USUAL_METRICS)]
    results.check_numbers(name for name in drawn if name in ok)
    results.check_numbers(each.metric for each in results.constraints)
    signs = _signs(results, ok, metrics)
    averaged = list({*signs, *(each.metric for each in results.constraints)})
    _warn_of_lost_seeds(results)
    workloads = list(ok["workload"].unique()) if "workload" in results.varied else [""]
    stems = [Path(workload).stem for workload in workloads]
    for number, (workload, stem) in enumerate(zip(workloads, stems, strict=True)):
        rows = (ok[ok["workload"] == workload] if workload else ok).copy()
        keys = [
            k for k in results.varied if k not in ("workload", "seed") and rows[k].nunique() > 1
        ]
        if keys:
            rows[averaged] = rows.groupby(keys)[averaged].transform("mean")
            rows = rows.drop_duplicates(keys)
        else:
            keys = ["seed"] if "seed" in results.varied else []
        suffix = f"_{stem}" + (f"_{number}" if stems.count(stem) > 1 else "") if workload else ""
        own = {name: sign for name, sign in signs.items() if rows[name].notna().all()}
        yield Designs(results, rows, keys, own, suffix)
