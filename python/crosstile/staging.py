"""Runs a job on a worker that shares no files with the sweep.

The job's files are laid out under one folder at their absolute paths, so that relative references
between them hold. Finished points stay on the worker until the sweep is complete: a sweep that was
ended while they ran takes them when it resumes.
"""

import json
import os
import re
import shutil
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crosstile.cache import would_recur
from crosstile.errors import SimulationError
from crosstile.files import decode, write_bytes
from crosstile.jobs import Inputs, Job, digest_of, file_digest, holds_paths, listed_files
from crosstile.options import Settings, command_words, names_files
from crosstile.program import Outcome, Simulator

_staging = threading.Lock()
_under_way: dict[Path, threading.Lock] = {}  # by the file that will hold the outcome


def _moved(settings: Settings, root: str) -> Settings:
    def move(key: str, value: str) -> str:
        starts = r"(^|\[|, ?)/" if key == "input" or names_files(key) else "(^)/"
        return re.sub(starts, lambda match: f"{match[1]}{root}/", value)

    return {key: move(key, value) if holds_paths(key) else value for key, value in settings.items()}


def _redirect(file: Path, paths: Iterable[str], root: str) -> None:
    """Points the absolute paths in a YAML file at the copies."""
    text = decode(file.read_bytes())
    names = "|".join(map(re.escape, paths))
    moved, count = re.subn(rf"(?<![\w./~-])(?=(?:{names})(?![\w./-]))", lambda _: root, text)
    if count:
        file.write_text(moved, encoding="utf-8")


def _link_shipped(inputs: Inputs, root: str, simulator: Simulator) -> set[str]:
    """Puts the worker's shipped configs in place of the sweep's if they are the same, because the
    simulator warns of idle keys in any others. Returns the files that this provides."""
    theirs, own = inputs.shipped_configs, simulator.data_folder / "configs"
    provided = set()
    for file in inputs.files:
        plain = Path(os.path.normpath(file.path))
        if plain.is_relative_to(theirs):
            twin = own / plain.relative_to(theirs)
            if not twin.is_file() or file_digest(twin) != file.digest:
                return set()
            provided.add(file.path)
        elif f"/{Path(theirs).name}/../" in file.path:  # it would leave through the link
            return set()
    if provided:
        os.makedirs(Path(root + theirs).parent, exist_ok=True)
        os.symlink(own, root + theirs)
    return provided


def _lay_out(
    inputs: Inputs, chunks: Mapping[str, Sequence[bytes]], root: str, simulator: Simulator
) -> None:
    shutil.rmtree(root, ignore_errors=True)
    paths = [file.path for file in inputs.files]
    provided = _link_shipped(inputs, root, simulator)
    for file in inputs.files:
        copy = Path(root + file.path)
        os.makedirs(copy.parent, exist_ok=True)
        if file.path not in provided:
            with copy.open("wb") as stream:
                stream.writelines(chunks[file.digest])
            if copy.suffix.lower() in (".yaml", ".yml") or file.path == inputs.paths["config"]:
                _redirect(copy, paths, root)


def _check(inputs: Inputs, root: str, simulator: Simulator, version: str) -> None:
    """The simulator falls back on its own shipped files, which must then equal the sweep's."""
    if simulator.version != version:
        raise SimulationError(f"the worker has simulate {simulator.version}, not {version}")
    words = [*command_words(_moved(inputs.listed_with, root)), "--list-inputs"]
    digests = {file.digest for file in inputs.files}
    outcome = simulator.run(words, folder=root)
    if outcome.status != 0:
        raise SimulationError(f"the worker cannot read the inputs: {outcome.reason}")
    for path in listed_files(outcome):
        if not path.startswith(root) and file_digest(os.path.join(root, path)) not in digests:
            raise SimulationError(f"the worker's {path} differs from the sweep's")


def _home(worker: Any, sweep: str) -> Path:
    return Path(worker.local_directory, f"crosstile-{sweep}")


def run_job(
    sweep: str, version: str, timeout: float | None, job: Job, chunks: Mapping[str, list[bytes]]
) -> Outcome:
    from distributed import get_worker

    home, simulator = _home(get_worker(), sweep), Simulator()
    place = home / digest_of([job.inputs.digest, [file.path for file in job.inputs.files]])
    root, kept = str(place / "root"), home / f"{job.key}.done"
    with _under_way.setdefault(kept, threading.Lock()):
        try:
            if kept.exists():
                return _read_outcome(kept)
            with _staging:
                if not (place / "ready").exists():
                    _lay_out(job.inputs, chunks, root, simulator)
                    _check(job.inputs, root, simulator, version)
                    (place / "ready").touch()
            words = job._replace(settings=_moved(job.settings, root)).words
            status, output, errors = simulator.run(words, timeout, root)
            output, errors = output.replace(os.fsencode(root), b""), errors.replace(root, "")
            if would_recur(outcome := Outcome(status, output, errors)):
                write_bytes(kept, json.dumps([status, errors]).encode() + b"\n" + output)
            return outcome
        finally:
            _under_way.pop(kept, None)


def _read_outcome(file: Path) -> Outcome:
    head, _, output = file.read_bytes().partition(b"\n")
    status, errors = json.loads(head)
    return Outcome(status, output, errors)


def kept_work(sweep: str, keys: set[str], dask_worker: Any) -> dict[str, Outcome | None]:
    """Those of the jobs that this worker has finished, and with None those that it is running."""
    home = _home(dask_worker, sweep)
    work: dict[str, Outcome | None] = {f.stem: None for f in list(_under_way) if f.parent == home}
    return work | {f.stem: _read_outcome(f) for f in home.glob("*.done") if f.stem in keys}


def clean_up(sweep: str, dask_worker: Any) -> None:
    shutil.rmtree(_home(dask_worker, sweep), ignore_errors=True)
