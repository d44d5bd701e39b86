"""The command `crosstile`. Each subcommand imports what it needs only when it runs."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from crosstile.errors import InputError, SimulationError, printable

COMMANDS = {
    "sweep": "run every point of a design space",
    "search": "look for the Pareto front of a design space",
    "plot": "draw a sweep or a run",
    "compare": "set two runs, or chips of equal area, side by side",
    "sensitivity": "rank layers by the accuracy that each loses on tiles",
    "macros": "estimate macros' energy and area from their headline specifications",
    "tokens": "turn text into a language model's tokens, and back",
    "reorders": "find the operators that cause layout conversions",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def whole_number(lowest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) < 2**32:
            raise argparse.ArgumentTypeError(f'expected a whole number from {lowest}, got "{text}"')
        return int(text)

    return parse


def _run(words: Sequence[str]) -> None:
    if not words or words[0] not in COMMANDS:
        parser = Parser(prog="crosstile", description="Explores designs with Crosstile.")
        parser.add_argument("--version", action="store_true", help="print the simulator's version")
        commands = parser.add_subparsers(metavar="COMMAND")
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        if not parser.parse_args(words).version:
            parser.error(f"expected one of the commands {', '.join(COMMANDS)}")
        print(import_module("crosstile.program").Simulator().version)
        return
    command: Any = import_module(f"crosstile.commands.{words[0]}")
    parser = Parser(f"crosstile {words[0]}", description=COMMANDS[words[0]], allow_abbrev=False)
    command.add_arguments(parser)
    command.run(parser.parse_intermixed_args(words[1:]))


def _fail(message: str, status: int) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return status


def main(words: Sequence[str] | None = None) -> int:
    # A batch system's request to stop is taken like Ctrl-C, so that child processes end too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        _run(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except SimulationError as error:
        return _fail(str(error), 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's exit complains
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted; what was finished is kept", 1)
    return 0
