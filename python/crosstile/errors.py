"""The errors that users see."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Bad input or usage. The command prints the message and exits with status 2."""


class SimulationError(RuntimeError):
    """Anything else that ends a run. The command exits with status 1."""


def printable(text: str) -> str:
    """Users' text for a terminal, in which control characters could do harm."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def suggestion(given: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(given, list(known), 1)
    return f'; did you mean "{near[0]}"?' if near else ""


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise SimulationError(
            f"this needs {module} ({error}); install crosstile with the extra [{extra}]"
        ) from error
