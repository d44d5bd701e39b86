"""Takes points to rows: from the cache where it can, and through a runner where it must."""

import fcntl
import json
import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from crosstile.cache import Cache, Entry, drift_of, entry_of, section_of
from crosstile.errors import InputError
from crosstile.files import make_folder, replacing, write_bytes
from crosstile.jobs import Job, JobMaker, digest_of
from crosstile.local import LocalRunner, OnDone, threads_of
from crosstile.options import Settings
from crosstile.program import Outcome, Simulator
from crosstile.progress import Progress
from crosstile.reports import read_json
from crosstile.space import Space
from crosstile.tables import Row, flattened, write_csv

SWEEP_FORMAT = 1
OUTPUTS = ["results.csv", "results.partial.csv", "sweep.json", "pareto.csv"]
SCORES = ["accuracy", "accuracy_std", "loss", "loss_std"]


class Runner(Protocol):
    def run(self, jobs: Sequence[Job], on_done: OnDone) -> None: ...
    def close(self, is_complete: bool) -> None: ...


class Execution(NamedTuple):
    """Where and how points run. None of it changes a result."""

    jobs: int | None = None
    scheduler: Any = None
    slurm: int | None = None
    slurm_options: Mapping[str, Any] = {}
    timeout: float | None = None
    retries_failed: bool = False
    is_quiet: bool = False


def _scores_over_time(drift: Sequence[Row]) -> Row:
    """Such as "accuracy_std_at_86400s". The totals hold those of a lone time."""
    return {
        f"{score}_at_{point['time_s']:.13g}s": point[score]
        for point in (drift if len(drift) > 1 else [])
        for score in SCORES
        if score in point
    }


class Sweeper:
    def __init__(self, space: Space, simulator: Simulator, out: Path, how: Execution) -> None:
        self.space = space
        self.out = out
        self.rows: list[Row] = []
        self.ran = 0
        self._simulator = simulator
        self._how = how
        self._varied = space.varied
        self._maker = JobMaker(space, simulator)
        self._cache = Cache(out / "points")
        self._runner: Runner | None = None
        self._progress = Progress(0, is_quiet=True)
        self._recording = threading.Lock()
        # What the simulator made of each varied value, such as 2e-08 of "20 ns", for the plots.
        self._resolved: dict[str, dict[str, Any]] = {key: {} for key in self._varied}

    @contextmanager
    def session(self, first_point: Settings, total: int) -> Iterator[None]:
        """Checks the input, and holds the folder. An early end leaves results.partial.csv."""
        self._maker.check_keys(first_point)
        self._maker.make(first_point)
        self._check_outputs()
        make_folder(self.out)
        make_folder(self._cache.folder)
        with (self._cache.folder / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError(f"{self.out}: another sweep is using this folder") from error
            except OSError:
                pass  # some cluster file systems have no locks
            self._progress = Progress(total, self._how.is_quiet)
            is_complete = False
            try:
                yield
                is_complete = True
            finally:
                self._progress.close()
                done = [row for row in self.rows if "status" in row]
                if done and not is_complete:
                    with suppress(OSError):
                        self.write_rows("results.partial.csv", done)
                if self._runner is not None:
                    self._runner.close(is_complete)

    def _check_outputs(self) -> None:
        inputs = {os.path.realpath(file) for file in self._maker.known_files()}
        for file in (self.out / name for name in OUTPUTS):
            if os.path.isdir(file):
                raise InputError(f"{file}: cannot write it: it is a folder")
            if os.path.realpath(file) in inputs:
                raise InputError(f"{file}: --out would overwrite this file, which is also an input")

    def _holds_search(self) -> bool:
        try:
            return "objectives" in read_json(self.out / "sweep.json")
        except InputError:
            return False

    def evaluate(self, points: Sequence[Settings]) -> list[Row]:
        rows = [{"point": number, **point} for number, point in enumerate(points, len(self.rows))]
        self.rows += rows
        jobs: dict[str, Job] = {}
        rows_of: dict[str, list[Row]] = {}
        for row, point in zip(rows, points, strict=True):
            job = self._maker.make(point)
            if isinstance(job, Outcome):
                self._fill(row, entry_of(job), "", was_cached=False)
            elif (entry := self._cache.load(job.key)) and not (
                entry.status == "failed" and self._how.retries_failed
            ):
                self._fill(row, entry, job.key, was_cached=True)
            else:
                jobs[job.key] = job
                rows_of.setdefault(job.key, []).append(row)

        def on_done(job: Job, outcome: Outcome) -> None:
            if self._simulator.is_stopped and outcome.status != 0:
                return
            entry = self._cache.store(job.key, outcome)
            with self._recording:
                self.ran += 1
                for row in rows_of[job.key]:
                    self._fill(row, entry, job.key, was_cached=False)

        if to_run := list(jobs.values()):
            self._runner = self._runner or self._start_runner(to_run)
            self._runner.run(to_run, on_done)
        return rows

    def _start_runner(self, jobs: Sequence[Job]) -> Runner:
        how = self._how
        if how.scheduler is None and how.slurm is None:
            return LocalRunner(self._simulator, how.jobs, how.timeout)
        from crosstile.cluster import ClusterRunner, start_slurm

        name = digest_of([os.uname().nodename, str(self.out.resolve())])
        cluster = how.scheduler
        if how.slurm is not None:
            cluster = start_slurm(how.slurm, how.slurm_options, threads_of(jobs))
        runner = ClusterRunner(cluster, name, self._simulator.version, how.timeout)
        if how.slurm is not None:
            runner.exits.callback(cluster.close)
        return runner

    def _fill(self, row: Row, entry: Entry, key: str, was_cached: bool) -> None:
        fields = {"reason": entry.reason, "warnings": " | ".join(entry.warnings)}
        if entry.status == "ok":
            fields |= flattened(entry.total)
            fields |= _scores_over_time(drift_of(entry.report))
            fields["report"] = f"points/{key}.json"
            for varied in self._varied:
                if varied in fields:  # as `samples` is both an option and a total
                    fields[f"total.{varied}"] = fields.pop(varied)
                if row[varied] not in self._resolved[varied]:
                    config = section_of(entry.report, "config")
                    self._resolved[varied][row[varied]] = config.get(varied)
        row |= fields | {"status": entry.status}
        self._progress.advance(was_cached)

    def _columns(self, rows: Sequence[Row]) -> list[str]:
        present: Row = {}
        for row in rows:
            present |= row
        leading = ["point", *self._varied, "status", "reason"]
        leading += ["energy_j", "latency_s", "area_mm2"]
        leading += [score for score in SCORES if score in present]
        trailing = ["warnings", "report"]
        totals = [column for column in present if column not in {*leading, *trailing}]
        return [*leading, *totals, *trailing]

    def write_rows(self, name: str, rows: Sequence[Row]) -> None:
        write_csv(self.out / name, self._columns(rows), rows)

    def save(self, front: tuple[Sequence[str], Sequence[Row]] | None = None, **more: Any) -> None:
        """Replaces no file until all are written. `front` is a search's columns and rows, and
        `more` goes into sweep.json."""
        description = {
            "version": SWEEP_FORMAT,
            "fixed": self.space.fixed,
            "varied": self._varied,
            "numbers": {
                key: {text: each[text] for text in sorted(each) if type(each[text]) in (int, float)}
                for key, each in self._resolved.items()
            },
        }
        held_search = self._holds_search()
        with ExitStack() as files:

            def staged(name: str) -> Path:
                return files.enter_context(replacing(self.out / name))

            write_csv(staged("results.csv"), self._columns(self.rows), self.rows)
            write_bytes(staged("sweep.json"), json.dumps(description | more, indent=1).encode())
            if front is not None:
                write_csv(staged("pareto.csv"), *front)
            elif held_search:  # any other pareto.csv is the user's
                (self.out / "pareto.csv").unlink(missing_ok=True)
        (self.out / "results.partial.csv").unlink(missing_ok=True)

    def why_nothing_ran(self) -> str:
        """Empty if any point has a result."""
        if any(row["status"] == "ok" for row in self.rows):
            return ""
        ((reason, _),) = Counter(row["reason"] for row in self.rows).most_common(1)
        return f"no point ran: none of the {len(self.rows)} has a result; most often: {reason}"

    def summary(self) -> str:
        counts = Counter(row["status"] for row in self.rows)
        statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        verb = "simulated" if counts["ok"] else "tried"
        return (
            f"{len(self.rows)} points: {statuses}; {self.ran} {verb} now; "
            f"see {self.out / 'results.csv'}"
        )

    def remarks(self) -> list[str]:
        """The commonest reasons and warnings, which users would miss in a wide table."""
        lines = []
        for column, verb in (("reason", "have no result"), ("warnings", "warn")):
            counts = Counter(row[column] for row in self.rows if row[column])
            lines += [f"{n} of the points {verb}: {text}" for text, n in counts.most_common(3)]
        if worn := sum(row.get("wears_out") is True for row in self.rows):
            lines.append(f"{worn} of the points wear out within endurance.life; see wears_out")
        return lines

    def run_all(self) -> None:
        points = self.space.points()
        with self.session(points[0], len(points)):
            self.evaluate(points)
            self.save()
