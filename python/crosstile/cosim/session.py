"""A process for each device, because a process can elaborate SystemC only once."""

import os
import pickle
import subprocess
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from crosstile.errors import SimulationError
from crosstile.program import find_simulate

LIBRARY = "libcrosstile_cosim.so"


class CosimError(SimulationError):
    """The device or its interface refused something. The device stays usable."""


def find_library() -> Path:
    """The one that CROSSTILE_LIBRARY names, else the one that came with `simulate`."""
    if named := os.environ.get("CROSSTILE_LIBRARY"):
        return Path(named).absolute()
    folder = find_simulate().resolve().parent
    for root, pattern in ((folder, "lib"), (folder.parent, "lib*"), (folder.parent, "lib/*")):
        for found in root.glob(f"{pattern}/{LIBRARY}"):
            return found
    raise SimulationError(
        f"cannot find {LIBRARY} beside {folder / 'simulate'}; "
        "build the target crosstile_cosim, or set CROSSTILE_LIBRARY"
    )


def stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:
        return  # a forked copy of the session
    process.kill()
    with suppress(OSError):
        process.communicate()


class Session:
    def __init__(self) -> None:
        # -P keeps the script's folder off the path, where its modules would hide others.
        command = [sys.executable, "-P", str(Path(__file__).with_name("native.py"))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.close = weakref.finalize(self, stop, self._process, os.getpid())

    def call(self, name: str, *arguments: Any) -> Any:
        """Calls a method of Native in the process."""
        if not self.close.alive:
            raise SimulationError("the device has been closed")
        requests = cast(IO[bytes], self._process.stdin)
        try:
            pickle.dump((name, arguments), requests)
            requests.flush()
            error, result = pickle.load(cast(IO[bytes], self._process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError) as cause:
            self.close()
            raise SimulationError("the device's process has ended") from cause
        except BaseException:
            self.close()  # its answer would be taken for the next call's
            raise
        if error is not None:
            raise CosimError(error)
        return result
