"""Runs jobs on this computer's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from crosstile.jobs import Job
from crosstile.program import Outcome, Simulator

OnDone = Callable[[Job, Outcome], None]


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(quota // period, 1))
    return cores


def threads_of(jobs: Sequence[Job]) -> int:
    """The most threads that one of these jobs starts."""
    asked = {job.settings.get("threads", "1") for job in jobs}
    return max([1, *(int(text) for text in asked if text.isdecimal())])


class LocalRunner:
    def __init__(self, simulator: Simulator, at_once: int | None, timeout: float | None) -> None:
        self._simulator = simulator
        self._at_once = at_once
        self._timeout = timeout

    def run(self, jobs: Sequence[Job], on_done: OnDone) -> None:
        """Calls `on_done` from several threads, each before it starts its next job."""
        waiting = list(reversed(jobs))
        endings: SimpleQueue[BaseException | None] = SimpleQueue()

        def work() -> None:
            try:
                while job := take():
                    outcome = self._simulator.run(job.words, self._timeout)
                    job.inputs.check_unchanged()
                    on_done(job, outcome)
                endings.put(None)
            except BaseException as error:
                endings.put(error)

        def take() -> Job | None:
            with suppress(IndexError):
                return waiting.pop()
            return None

        at_once = self._at_once or max(usable_cores() // threads_of(jobs), 1)
        threads = [threading.Thread(target=work) for _ in range(min(at_once, len(jobs)))]
        try:
            for thread in threads:
                thread.start()
            for _ in threads:
                if error := endings.get():
                    raise error
        except BaseException:
            waiting.clear()
            self._simulator.stop()
            raise
        finally:
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()

    def close(self, is_complete: bool) -> None:
        pass
