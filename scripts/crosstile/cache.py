"""A sweep's finished points: a JSON file for each, named by the content of its inputs."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from crosstile.files import write_bytes
from crosstile.program import Outcome

CACHE_FORMAT = 1


class Entry(NamedTuple):
    status: str  # "ok", "infeasible" or "failed"
    reason: str
    warnings: list[str]
    report: dict[str, Any] | None


def entry_of(outcome: Outcome) -> Entry:
    if outcome.status != 0:
        status = "infeasible" if outcome.status == 2 else "failed"
        return Entry(status, outcome.reason.removeprefix("--set: "), outcome.warnings, None)
    try:
        return Entry("ok", "", outcome.warnings, json.loads(outcome.output))
    except ValueError:
        return Entry("failed", "the simulator's report is not JSON", outcome.warnings, None)


def would_recur(outcome: Outcome) -> bool:
    """False for a time-out, a signal or a lack of memory, which say more about the computer."""
    return outcome.status in (0, 1, 2) and outcome.reason != "out of memory"


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, key: str) -> Entry | None:
        """None also for a file that a crash cut short, or that has another format."""
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            return Entry(*map(stored.__getitem__, Entry._fields)) if _is_current(stored) else None
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def store(self, key: str, outcome: Outcome) -> Entry:
        entry = entry_of(outcome)
        if would_recur(outcome):
            head = entry._asdict() | {"report": None}
            text = json.dumps({"version": CACHE_FORMAT, **head}).encode()
            if entry.report is not None:  # the report is text already
                text = text.removesuffix(b"null}") + outcome.output + b"}"
            write_bytes(self.folder / f"{key}.json", text)
        return entry


def _is_current(stored: object) -> bool:
    return isinstance(stored, dict) and stored.get("version") == CACHE_FORMAT
