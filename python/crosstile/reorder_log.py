"""Sums the layout conversions in a oneDNN verbose log or the simulator's, a block at a time."""

import codecs
import gzip
import io
import itertools
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crosstile.errors import InputError
from crosstile.files import wide_encoding
from crosstile.tables import cell_text

BLOCK_BYTES = 1 << 20
MOST_LINE_LETTERS = 1 << 16
MOST_KINDS = 500_000
MOST_REMEMBERED_LINES = 4096
NO_OP = "(no op)"
MARKERS = ("onednn_verbose,", "dnnl_verbose,", "mkldnn_verbose,")
# What follows the operation, unless a template line says otherwise.
USUAL_FIELDS = ["engine", "primitive", "implementation", "prop_kind", "memory_descriptors"]
USUAL_FIELDS += ["attributes", "auxiliary", "problem_desc", "exec_time"]
# MKL-DNN 0.x ran on CPUs alone, and had no attributes.
OLDEST_FIELDS = [name for name in USUAL_FIELDS if name not in ("engine", "attributes")]
NEEDED_FIELDS = {"primitive", "memory_descriptors", "problem_desc"}

# A launcher may put a rank or a time, and a space, before a line.
VERBOSE_LINE = re.compile(
    r"(?:.*\s)?(onednn|dnnl|mkldnn)_verbose,(?:v\d+,)?(?:[\d.]+,)?"
    r"(?:(primitive|graph|common|ukernel),)?"
    r"((?:exec|create|info|error|warn|debuginfo|dispatch|profile)\b[^,]*)(?:,(.*))?"
)
OP_LINE = re.compile(r"[\w.]+::[\w.:<>~=+-]*")
BINARY = re.compile("[\0-\x08\x0e-\x1a\ufffd]")


class Reorder(NamedTuple):
    name: str
    shape: str
    format: str
    implementation: str = ""
    engine: str = ""
    phase: str = ""


@dataclass
class Tally:
    count: int = 0
    milliseconds: float = 0.0


@dataclass
class Log:
    is_simulators: bool = False
    reorders: dict[Reorder, Tally] = field(default_factory=dict)
    understood: int = 0
    has_executions: bool = False  # of any primitive, so that the lack of reorders means something
    unread_executions: int = 0  # lines of executed primitives that have other fields
    garbled: int = 0
    first_garbled: int = 0
    foreign: int = 0  # lines that the program itself printed
    unlisted_op: str = ""  # looks like an op and comes before a reorder, but has no given prefix

    def note_garbled(self, line_number: int) -> None:
        self.garbled += 1
        self.first_garbled = self.first_garbled or line_number

    def tally(self, reorder: Reorder) -> Tally:
        if reorder not in self.reorders:
            if len(self.reorders) == MOST_KINDS:
                raise InputError(f"more than the limit of {MOST_KINDS:,} different reorders")
            self.reorders[reorder] = Tally()
        return self.reorders[reorder]


def _lines(stream: io.BufferedIOBase) -> Iterator[str]:
    block = stream.read(BLOCK_BYTES)
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(wide_encoding(block) or "utf-8")("replace"), translate=True
    )
    rest = decoder.decode(block).removeprefix("\ufeff")
    while block:
        block = stream.read(BLOCK_BYTES)
        *lines, rest = (rest + decoder.decode(block, final=not block)).split("\n")
        yield from lines
        if len(rest) > MOST_LINE_LETTERS:
            rest = "\ufffd"  # no line of a log is this long, so the whole of it is garbled
    yield rest


def _time(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < 1e15 else None


class _OneDnnReader:
    def __init__(self, prefixes: Sequence[str]) -> None:
        self.log = Log()
        self._prefixes = tuple(prefixes)
        self._fields = USUAL_FIELDS
        self._op = NO_OP
        self._unlisted = ""
        # By a line without its time: what follows the name in a Reorder; () for other primitives.
        self._remembered: dict[str, tuple[str, ...]] = {}

    def read(self, lines: Iterable[str]) -> Log:
        for number, line in enumerate(lines, 1):
            head, _, tail = line.rpartition(",")
            known = self._remembered.get(head)
            if known is not None:
                is_sound = self._add(known, tail)
            elif "_verbose" in line:
                is_sound = self._read_verbose(line.strip())
            else:
                is_sound = self._read_other(line.strip())
            if not is_sound:
                self.log.note_garbled(number)
        return self.log

    def _add(self, details: tuple[str, ...], time: str) -> bool:
        if (milliseconds := _time(time)) is None:
            return False
        self.log.understood += 1
        self.log.has_executions = True
        if details:
            tally = self.log.tally(Reorder(self._op, *details))
            tally.count += 1
            tally.milliseconds += milliseconds
            self.log.unlisted_op = self.log.unlisted_op or self._unlisted
        return True

    def _read_verbose(self, line: str) -> bool:
        if not any(marker[:-1] in line for marker in MARKERS):
            return self._read_other(line)
        match = VERBOSE_LINE.fullmatch(line[:MOST_LINE_LETTERS])
        if match is None or line.count("_verbose,") > 1 or BINARY.search(line):
            return False
        library, component, operation, rest = match.groups("")
        if component not in ("", "primitive") or operation != "exec":
            self.log.understood += 1
            if operation == "info" and re.match("(prim_)?template:", rest) and component != "graph":
                names = rest.partition("operation,")[2].split(",")
                self._fields = (
                    names if {*NEEDED_FIELDS, "exec_time"} <= set(names) else USUAL_FIELDS
                )
                self._remembered.clear()
            return True
        values, names = rest.split(","), self._fields
        if library == "mkldnn" and len(values) == len(names) - 1:  # 1.0 has no attributes
            names = [name for name in names if name != "attributes"]
        elif library == "mkldnn" and values[0] not in ("cpu", "gpu"):
            names = OLDEST_FIELDS
        if len(values) != len(names):
            self.log.unread_executions += 1
            return False
        fields = dict(zip(names, values, strict=True))
        if names is OLDEST_FIELDS:
            fields["engine"] = "cpu"
        details: tuple[str, ...] = ()
        if fields["primitive"] == "reorder":
            formats = plain_format(fields["memory_descriptors"])
            extras = (fields.get(name, "") for name in ("implementation", "engine"))
            details = (fields["problem_desc"].strip(), formats, *extras)
        if names[-1] == "exec_time" and len(line) < 2000:
            if len(self._remembered) == MOST_REMEMBERED_LINES:
                self._remembered.clear()
            self._remembered[line.rpartition(",")[0]] = details
        return self._add(details, fields["exec_time"])

    def _read_other(self, line: str) -> bool:
        if not line:
            return True
        if BINARY.search(line) or (len(line) > 3 and any(m.startswith(line) for m in MARKERS)):
            return False
        looks_like_op = OP_LINE.fullmatch(line) is not None
        if line.startswith(self._prefixes) if self._prefixes else looks_like_op:
            self._op, self._unlisted = line[:200], ""
            self.log.understood += 1
        else:
            self._unlisted = line[:200] if looks_like_op else self._unlisted
            self.log.foreign += 1
        return True


def plain_format(text: str) -> str:
    """Releases 1 and 2 write "src_f32", where 3 writes "src:f32" and 0.x writes "in:f32"."""
    text = re.sub(r"(^| )(?:src|in):", r"\1src_", text.strip())
    return re.sub(r"(^| )(?:dst|out):", r"\1dst_", text)


def _read_simulator_log(header: list[str], lines: Iterable[str]) -> Log:
    needed = ["layer", "reorder_shape", "reorder_format", "phase", "step", "reorder_ns"]
    if not set(needed) <= set(header):
        raise InputError("this log names no layout conversions; make it again with this release")
    places = [header.index(name) for name in needed]
    log = Log(is_simulators=True, understood=1, has_executions=True)
    last_steps: dict[Reorder, int] = {}
    for number, line in enumerate(lines, 2):
        if line.endswith("\t") and line.count("\t") == len(header) - 1 and not line.isspace():
            continue
        cells = line.split("\t")
        if len(cells) == len(header):
            name, shape, formats, phase, step, time = (cells[place] for place in places)
            if step.isdecimal() and len(step) < 20 and (nanoseconds := _time(time)) is not None:
                reorder = Reorder(cell_text(name), shape, formats, phase=phase)
                tally = log.tally(reorder)
                tally.milliseconds += nanoseconds / 1e6
                if int(step) > last_steps.get(reorder, -1):
                    tally.count += 1
                    last_steps[reorder] = int(step)
                continue
        if line.strip():
            log.note_garbled(number)
    return log


def read_log(file: str, prefixes: Sequence[str] = ()) -> Log:
    """`file` may be gzipped, or "-" for standard input. `prefixes` mark the lines that name ops."""
    try:
        with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as raw:
            lines = _lines(gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw)
            first = next(lines)
            if first.startswith("arrival_ns\t"):
                return _read_simulator_log(first.split("\t"), lines)
            log = _OneDnnReader(prefixes).read(itertools.chain([first], lines))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{file}: cannot read it: {reason}") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    if log.understood == 0 and log.garbled + log.foreign > 0:
        raise InputError(
            f"{file}: expected a log of oneDNN (ONEDNN_VERBOSE=1) or of `simulate --log`, but "
            f"its {log.garbled + log.foreign} lines are garbled or something else"
        )
    if log.unread_executions > 1 and not log.has_executions:  # one may be a line that was cut off
        raise InputError(
            f"{file}: its {log.unread_executions} lines of executed primitives have other fields "
            "than MKL-DNN 0.x and oneDNN 1 to 3 write; keep the log's `template` line, or make it "
            "again with one of those releases"
        )
    return log
