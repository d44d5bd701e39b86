"""A sweep's progress, on standard error."""

import sys
import time
from typing import Any

SECONDS_BETWEEN_LINES = 10


class Progress:
    """A bar on a terminal; elsewhere, as in a batch job's log, a line now and then."""

    def __init__(self, total: int, is_quiet: bool) -> None:
        self._total = total
        self._done = 0
        self._line_due = float("inf") if is_quiet else time.monotonic() + SECONDS_BETWEEN_LINES
        self._bar: Any = None
        if not is_quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            self._bar = tqdm(total=total, unit="point", leave=False, dynamic_ncols=True)

    def advance(self, was_cached: bool = False) -> None:
        self._done += 1
        if self._bar is not None:
            if was_cached:  # they say nothing of the time that is left
                self._bar.initial = self._bar.n = self._bar.last_print_n = self._done
            else:
                self._bar.update()
        elif time.monotonic() > self._line_due:
            self._line_due = time.monotonic() + SECONDS_BETWEEN_LINES
            print(f"{self._done} of {self._total} points", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
