"""Turns a point into a job: the simulator's words, the files they need, and a key for the two."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from crosstile.errors import InputError, SimulationError
from crosstile.options import (
    PATH_OPTIONS,
    Settings,
    command_words,
    is_option,
    list_entries,
    names_files,
    split_list,
)
from crosstile.program import Outcome, Simulator
from crosstile.space import Space


class InputFile(NamedTuple):
    path: str  # absolute, but otherwise as the simulator spells it
    digest: str
    stamp: tuple[int, int]


class Inputs(NamedTuple):
    """What the points that name the same files have in common."""

    files: tuple[InputFile, ...]
    paths: Settings  # the settings that name files, made absolute
    listed_with: Settings  # those under which the simulator listed the files
    shipped_configs: str
    digest: str

    def check_unchanged(self) -> None:
        for file in self.files:
            if _stamp(file.path) != file.stamp:
                raise SimulationError(f"{file.path} changed during the sweep; run it again")


class Job(NamedTuple):
    key: str
    settings: Settings
    inputs: Inputs

    @property
    def words(self) -> list[str]:
        return [*command_words(self.settings), "--quiet", "--format=json"]


def file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def listed_files(outcome: Outcome) -> list[str]:
    return os.fsdecode(outcome.output).split("\n")[:-1]


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def holds_paths(key: str) -> bool:
    return key in ("config", "workload", *PATH_OPTIONS) or names_files(key)


def _chooses_files(key: str) -> bool:
    """Naming a part makes the simulator read its shipped library."""
    return holds_paths(key) or key.endswith(".part")


def _paths_in(key: str, value: str) -> list[str]:
    if names_files(key) and value.lower() == "none":
        return []
    if key == "library" or (names_files(key) and not os.path.exists(value)):
        return split_list(value.removeprefix("[").removesuffix("]"))
    return list_entries(value) if key == "input" else [value]


def _with_paths(key: str, paths: list[str]) -> str:
    if len(paths) == 1 or names_files(key):
        return ",".join(paths)
    return "[" + ", ".join(paths) + "]"


class JobMaker:
    def __init__(self, space: Space, simulator: Simulator) -> None:
        self._space = space
        self._simulator = simulator
        # Two builds can bear one version, so the program's own bytes stand for it.
        self._program = file_digest(simulator.path)
        self._inputs: dict[tuple[str, ...], Inputs] = {}
        self._files: dict[str, InputFile] = {}

    def make(self, point: Mapping[str, str]) -> Job | Outcome:
        """An Outcome if the simulator refuses the point before it has named its files."""
        settings = self._space.settings_at(point)
        named = {key: value for key, value in settings.items() if holds_paths(key)}
        group = tuple(value for key, value in settings.items() if _chooses_files(key))
        if group not in self._inputs:
            found = self._gather(settings, {k: self._absolute(k, v) for k, v in named.items()})
            if isinstance(found, Outcome):
                return found
            self._inputs[group] = found
        inputs = self._inputs[group]
        # Order counts, since a later `adc.bits` resets an earlier `forward.out_res`.
        rest = [(k, "" if k in named else v) for k, v in settings.items() if k != "threads"]
        keys = [entry for entry in rest if not is_option(entry[0])]
        options = sorted(entry for entry in rest if is_option(entry[0]))
        key = digest_of([self._program, inputs.digest, keys, options])
        return Job(key, settings | inputs.paths, inputs)

    def known_files(self) -> list[str]:
        """Those that any point's settings name, and those that the points so far read."""
        named = [
            path
            for key in filter(holds_paths, self._space.origins)
            for value in self._space.values_of(key)
            for path in _paths_in(key, self._absolute(key, value))
        ]
        return [*named, *self._files]

    def check_keys(self, point: Mapping[str, str]) -> None:
        """Refuses a misspelt key or a missing file at once, rather than in every row."""
        for key in filter(holds_paths, self._space.origins):
            for value in self._space.values_of(key):
                self._absolute(key, value)
        settings = {**self._space.fixed, **point}
        settings |= {k: self._absolute(k, v) for k, v in settings.items() if holds_paths(k)}
        if self._list(settings).status == 0:
            return
        base = {key: settings[key] for key in ("config", "workload")}
        for key in settings:
            reason = "" if is_option(key) else self._list(base | {key: settings[key]}).reason
            if re.match("--set: (unknown key|.*expected keys below|.*mapping.layers.NAME)", reason):
                self._space.refuse_unknown(key, reason.removeprefix("--set: "))

    def _absolute(self, key: str, value: str) -> str:
        paths = []
        for name in _paths_in(key, value):
            path = os.path.join(self._space.folder_of(key).absolute(), os.path.expanduser(name))
            if not os.path.exists(path):
                path = self._shipped(key, name)
            paths.append(path)
        return _with_paths(key, paths) if paths else value

    def _shipped(self, key: str, name: str) -> str:
        path = os.path.join(self._simulator.data_folder, name)
        if not os.path.exists(path):
            raise InputError(f'{self._space.origins[key]}: {key}: cannot find "{name}"')
        return path

    def _list(self, settings: Settings) -> Outcome:
        return self._simulator.run([*command_words(settings), "--list-inputs"])

    def _gather(self, settings: Settings, paths: Settings) -> Inputs | Outcome:
        # Other varied keys could hide a file that the next point needs, as a preset hides a curve.
        own = {
            key: value for key, value in settings.items() if is_option(key) or _chooses_files(key)
        }
        shared = self._space.fixed | own | paths
        outcome = self._list(tried := shared)
        if outcome.status != 0:
            first_reason = outcome.reason
            outcome = self._list(tried := settings | paths)
            if outcome.status != 0:
                is_the_points = any(
                    _chooses_files(key) or key.startswith("dim.") or f"--{key}" in first_reason
                    for key in self._space.varied
                )
                if outcome.status == 2 and outcome.reason == first_reason and not is_the_points:
                    raise InputError(self._space.with_origin(outcome.reason))
                return outcome
        names = [os.path.join(os.getcwd(), name) for name in listed_files(outcome)]
        for key in PATH_OPTIONS:
            for path in _paths_in(key, paths[key]) if key in paths else []:
                entries = sorted(os.listdir(path)) if os.path.isdir(path) else None
                inside = [path] if entries is None else [os.path.join(path, e) for e in entries]
                names += filter(os.path.isfile, inside)
        files = tuple(map(self._file, names))
        # A file's name counts too: it gives a workload its name, and a weight file its role.
        contents = [(os.path.basename(file.path), file.digest) for file in files]
        roles = sorted((k, list(map(os.path.basename, _paths_in(k, v)))) for k, v in paths.items())
        shipped = str(self._simulator.data_folder / "configs")
        return Inputs(files, paths, tried, shipped, digest_of([contents, roles]))

    def _file(self, path: str) -> InputFile:
        if path not in self._files:
            stamp = _stamp(path)
            self._files[path] = InputFile(path, file_digest(path), stamp)
        return self._files[path]
