"""Runs jobs on a Dask cluster: one that is up already, or one started through SLURM."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from crosstile import staging
from crosstile.errors import InputError, SimulationError, import_extra, warn
from crosstile.jobs import Inputs, Job
from crosstile.local import OnDone
from crosstile.program import Outcome

CHUNK_BYTES = 4 << 20
POLL_SECONDS = 2
LOST = "the scheduler was lost, or cancelled the sweep; run it again to resume"


def start_slurm(jobs: int, options: Mapping[str, Any], threads: int) -> Any:
    """`options` are SLURMCluster's, and go before those of Dask's own config."""
    jobqueue = import_extra("dask_jobqueue", "cluster")
    configured = import_extra("dask", "cluster").config.get("jobqueue.slurm")
    cores = options.get("cores") or configured.get("cores") or threads
    if not isinstance(cores, int) or cores < threads:
        raise InputError(f"--slurm-option: cores: expected a whole number from {threads} on")
    settings = {
        "memory": configured.get("memory") or f"{4 * cores}GiB",
        "processes": 1,
        "job_cpu": cores,
        **options,
        "cores": cores // threads,  # each of a worker's threads runs one simulator
        "scheduler_options": {"dashboard_address": None, **options.get("scheduler_options", {})},
    }
    try:
        return jobqueue.SLURMCluster(n_workers=jobs, **settings)
    except (TypeError, ValueError) as error:
        raise InputError(f"--slurm-option: {str(error).splitlines()[0]}") from error
    except (OSError, RuntimeError) as error:
        raise SimulationError(f"cannot submit to SLURM: {' '.join(str(error).split())}") from error


class ClusterRunner:
    """`cluster` is a scheduler's address, a Dask client or a Dask cluster."""

    def __init__(self, cluster: Any, sweep: str, version: str, timeout: float | None) -> None:
        distributed = import_extra("distributed", "cluster")
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        self.exits = ExitStack()
        self._sweep = sweep
        self._run_job = partial(staging.run_job, sweep, version, timeout)
        self._token = uuid.uuid4().hex[:8]
        self._chunks: dict[str, list[Any]] = {}
        self._client: Any = cluster
        if not isinstance(cluster, distributed.Client):
            try:
                self._client = distributed.Client(cluster, set_as_default=False, timeout="10s")
            except (OSError, ValueError) as error:
                raise InputError(f"--scheduler: cannot connect to {cluster}: {error}") from error
            self.exits.callback(self._client.close)

    def run(self, jobs: Sequence[Job], on_done: OnDone) -> None:
        holders = self._take_kept({job.key: job for job in jobs}, on_done)
        waiting = deque(job for job in jobs if job.key in holders)
        running: dict[str, Job] = {}
        futures: dict[str, Any] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        room, polled_at, has_warned = 0, -float("inf"), False
        while waiting or running:
            if time.monotonic() > polled_at + POLL_SECONDS:
                threads = self._threads()
                if threads == 0 and not has_warned:
                    warn("the cluster has no workers yet; waiting for them")
                    has_warned = True
                room, polled_at = 4 * threads + 8, time.monotonic()
            while waiting and len(running) < room:
                job = waiting.popleft()
                future = self._submit(job, holders[job.key])
                running[future.key], futures[future.key] = job, future
                future.add_done_callback(finished.put)
            with suppress(Empty):
                future = futures.pop(finished.get(timeout=POLL_SECONDS).key)
                on_done(running.pop(future.key), self._outcome(future))
                # Or the scheduler would run it again if its worker ended.
                future.release()

    def close(self, is_complete: bool) -> None:
        with self.exits, suppress(OSError):
            if is_complete:
                self._client.run(staging.clean_up, self._sweep, on_error="ignore")

    def _threads(self) -> int:
        with suppress(OSError, AttributeError):
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        raise SimulationError(LOST)

    def _take_kept(self, jobs: dict[str, Job], on_done: OnDone) -> dict[str, str | None]:
        """The jobs that are left, each with the worker that is still running it, if one is."""
        left: dict[str, str | None] = dict.fromkeys(jobs)
        answers = self._client.run(staging.kept_work, self._sweep, set(jobs), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, ImportError):
                raise SimulationError(f"the worker {worker} needs crosstile installed: {answer}")
            for key, outcome in () if isinstance(answer, Exception) else answer.items():
                if key in left and outcome is None:
                    left[key] = worker
                elif key in left:
                    on_done(jobs[key], outcome)
                    del left[key]
        return left

    def _submit(self, job: Job, holder: str | None) -> Any:
        return self._client.submit(
            partial(self._run_job, job),
            self._files(job.inputs),
            key=f"point-{job.key}{self._token}",
            **({"workers": [holder], "allow_other_workers": True} if holder else {}),
        )

    def _files(self, inputs: Inputs) -> dict[str, list[Any]]:
        """As tasks, not scattered data, so that the scheduler can replace what a worker loses."""
        for file in inputs.files:
            if file.digest not in self._chunks:
                with open(file.path, "rb") as stream:
                    self._chunks[file.digest] = [
                        self._client.submit(
                            bytes, chunk, key=f"file-{file.digest}{self._token}-{number}"
                        )
                        for number, chunk in enumerate(iter(partial(stream.read, CHUNK_BYTES), b""))
                    ]
                inputs.check_unchanged()
        return {file.digest: self._chunks[file.digest] for file in inputs.files}

    def _outcome(self, future: Any) -> Outcome:
        try:
            return future.result()
        except Exception as error:
            if future.status == "cancelled" or self._client.status != "running":
                raise SimulationError(LOST) from error
            return Outcome(None, errors="error: " + " ".join(str(error).split()))
