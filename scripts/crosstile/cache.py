"""A sweep's finished points: a JSON file for each, named by the content of its inputs."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from crosstile.files import write_bytes
from crosstile.program import Outcome

CACHE_FORMAT = 1
BEFORE_REPORT = b',\n"report": '
END = b"}\n"


class Entry(NamedTuple):
    status: str  # "ok", "infeasible" or "failed"
    reason: str
    warnings: list[str]
    config: dict[str, Any]
    total: dict[str, Any]


def _config_and_total(report: bytes) -> list[dict[str, Any]]:
    """Parsing the layers too would cost a short run a tenth of its time. Raises ValueError."""
    text, names = report.decode(), ("config", "total")
    starts = [text.find(f'\n "{name}": {{') for name in names]  # only the top level is indented so
    if min(starts) < 0 or not text.endswith("\n}\n"):
        whole = json.loads(text)
        return [whole[name] for name in names]
    return [json.JSONDecoder().raw_decode(text, text.index("{", start))[0] for start in starts]


def entry_of(outcome: Outcome) -> Entry:
    if outcome.status != 0:
        status = "infeasible" if outcome.status == 2 else "failed"
        return Entry(status, outcome.reason.removeprefix("--set: "), outcome.warnings, {}, {})
    try:
        config, total = _config_and_total(outcome.output)
    except (ValueError, KeyError):
        return Entry("failed", "the simulator printed no report", outcome.warnings, {}, {})
    return Entry("ok", "", outcome.warnings, config, total)


def would_recur(outcome: Outcome) -> bool:
    """False for a time-out, a signal or a lack of memory, which say more about the computer."""
    return outcome.status in (0, 1, 2) and outcome.reason != "out of memory"


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, key: str) -> Entry | None:
        """None also for a file that a crash cut short, or that has another format."""
        try:
            head, report = (self.folder / f"{key}.json").read_bytes().split(BEFORE_REPORT)
            stored = json.loads(head + END)
            if stored["version"] != CACHE_FORMAT:
                return None
            is_ok = stored["status"] == "ok"
            config, total = _config_and_total(report[: -len(END)]) if is_ok else ({}, {})
            return Entry(stored["status"], stored["reason"], stored["warnings"], config, total)
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def store(self, key: str, outcome: Outcome) -> Entry:
        entry = entry_of(outcome)
        if would_recur(outcome):
            fields = {"status": entry.status, "reason": entry.reason, "warnings": entry.warnings}
            head = json.dumps({"version": CACHE_FORMAT, **fields}).removesuffix("}").encode()
            report = outcome.output if entry.status == "ok" else b"null"
            write_bytes(self.folder / f"{key}.json", head + BEFORE_REPORT + report + END)
        return entry
