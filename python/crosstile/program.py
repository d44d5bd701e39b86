"""Finds the simulator, and runs it as a child process."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crosstile.errors import SimulationError


def find_simulate() -> Path:
    """The program that CROSSTILE_SIMULATE names, else an installed one, a built one, or PATH's."""
    if named := os.environ.get("CROSSTILE_SIMULATE"):
        if (found := shutil.which(named)) is None:
            raise SimulationError(f"CROSSTILE_SIMULATE: {named} is not a program")
        return Path(found).absolute()
    package = Path(__file__).resolve().parent
    folders = [package / "bin", Path(sys.executable).parent, package, package.parents[1] / "build"]
    for candidate in [*(str(folder / "simulate") for folder in folders), "simulate"]:
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise SimulationError(
        "cannot find the program `simulate`; build it with scripts/run, or set CROSSTILE_SIMULATE"
    )


def _encoded(word: str) -> bytes:
    try:
        return os.fsencode(word)
    except UnicodeError:  # an ASCII locale has no "µs"
        return word.encode(errors="surrogateescape")


class Outcome(NamedTuple):
    """How a run ended. A negative status is a signal; None means that it never got to its end."""

    status: int | None
    output: bytes = b""
    errors: str = ""

    @property
    def warnings(self) -> list[str]:
        return re.findall("^warning: (.*)", self.errors, re.MULTILINE)

    @property
    def reason(self) -> str:
        if self.status == 0:
            return ""
        if self.status is not None and self.status < 0:
            return f"the simulator was ended by signal {-self.status}"
        lines = re.findall("^error: (.*)", self.errors, re.MULTILINE) or self.errors.splitlines()
        return lines[-1] if lines else f"the simulator ended with status {self.status}"


class Simulator:
    def __init__(self) -> None:
        self.path = find_simulate()
        self._children: set[subprocess.Popen[bytes]] = set()
        self.is_stopped = False

    def run(
        self, words: Sequence[str], timeout: float | None = None, folder: str | None = None
    ) -> Outcome:
        """Threads may call this at once."""
        pipe = subprocess.PIPE
        command = list(map(_encoded, [str(self.path), *words]))
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, cwd=folder
        ) as child:
            self._children.add(child)
            try:
                if self.is_stopped:
                    return Outcome(None, errors="the sweep was stopped")
                output, errors = child.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                return Outcome(None, errors=f"the run took longer than the limit of {timeout:g} s")
            finally:
                child.kill()
                self._children.discard(child)
        return Outcome(child.returncode, output, errors.decode(errors="replace"))

    def stop(self) -> None:
        """Ends the runs that are under way, and any that start later."""
        self.is_stopped = True
        for child in list(self._children):
            child.kill()

    def _answer(self, option: str) -> str:
        outcome = self.run([option])
        if outcome.status != 0:
            raise SimulationError(f"{self.path} {option}: {outcome.reason}")
        return outcome.output.decode().strip()

    @cached_property
    def version(self) -> str:
        return self._answer("--version")

    @cached_property
    def key_values(self) -> dict[str, str]:
        """What each config key takes, in words, by its name in lower case."""
        rows = re.findall(r"^\| `(\S+)` \|[^|]*\| ([^|]*)", self._answer("--list-keys"), re.M)
        return {key.lower(): values for key, values in rows}

    @cached_property
    def data_folder(self) -> Path:
        """Where the shipped configs and workloads are."""
        words = ["configs/base.yaml", "workloads/mlp.yaml", "--list-inputs"]
        outcome = self.run(words, folder="/")
        if outcome.status != 0:
            raise SimulationError(f"{self.path} cannot read its shipped files: {outcome.reason}")
        files = os.fsdecode(outcome.output).splitlines()
        return next(Path("/", file) for file in files if file.endswith(words[0])).parents[1]
