"""The command `simulate` of the self-contained wheel, whose program lies within the package."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "simulate")
    os.execv(program, [program, *sys.argv[1:]])
