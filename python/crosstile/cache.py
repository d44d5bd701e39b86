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
    report: str
    total: dict[str, Any]


def section_of(report: str, name: str) -> dict[str, Any]:
    """Parsing the layers too would cost a short run a tenth of its time. Raises ValueError."""
    start = report.rfind(f'\n "{name}": {{')  # only the top level is indented so
    if start < 0 or not report.endswith("\n}\n"):
        return json.loads(report)[name]
    return json.JSONDecoder().raw_decode(report, report.index("{", start))[0]


def drift_of(report: str) -> list[dict[str, Any]]:
    """Its `drift[]`, or nothing."""
    start = report.rfind('\n "drift": [')
    if start < 0:
        return []
    return json.JSONDecoder().raw_decode(report, report.index("[", start))[0]


def lacks_memory(outcome: Outcome) -> bool:
    return outcome.reason == "out of memory" or " of memory, but " in outcome.reason


def entry_of(outcome: Outcome) -> Entry:
    if outcome.status != 0:
        status = "infeasible" if outcome.status == 2 and not lacks_memory(outcome) else "failed"
        return Entry(status, outcome.reason.removeprefix("--set: "), outcome.warnings, "null", {})
    try:
        report = outcome.output.decode()
        return Entry("ok", "", outcome.warnings, report, section_of(report, "total"))
    except (ValueError, KeyError):
        return Entry("failed", "the simulator printed no report", outcome.warnings, "null", {})


def would_recur(outcome: Outcome) -> bool:
    """False for a time-out, a signal or a lack of memory, which say more about the computer."""
    return outcome.status in (0, 1, 2) and not lacks_memory(outcome)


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
            text = report[: -len(END)].decode()
            total = section_of(text, "total") if stored["status"] == "ok" else {}
            return Entry(stored["status"], stored["reason"], stored["warnings"], text, total)
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def store(self, key: str, outcome: Outcome) -> Entry:
        entry = entry_of(outcome)
        if would_recur(outcome):
            fields = {"status": entry.status, "reason": entry.reason, "warnings": entry.warnings}
            head = json.dumps({"version": CACHE_FORMAT, **fields}).removesuffix("}").encode()
            parts = [head, BEFORE_REPORT, entry.report.encode(), END]
            write_bytes(self.folder / f"{key}.json", b"".join(parts))
        return entry
