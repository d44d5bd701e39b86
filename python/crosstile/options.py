"""A run's settings as words for the simulator. A setting is a config key or one of OPTIONS."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from crosstile.errors import InputError

# The simulator's options that shape a result; those that only write files have no place in a sweep.
VALUE_OPTIONS = ["task", "mode", "batch", "steps", "epochs", "samples", "seed", "threads"]
VALUE_OPTIONS += ["skip_pass", "programmings", "prompt", "generate"]
PATH_OPTIONS = ["dataset", "weights", "profile", "input", "target"]
FLAG_OPTIONS = ["errors", "no_passes"]
OPTIONS = ["config", "workload", *VALUE_OPTIONS, *PATH_OPTIONS, *FLAG_OPTIONS]

Settings = dict[str, str]


def canonical_key(spelling: str) -> str:
    """In lower case, except for the names of layers and axes."""
    key = spelling.strip()
    if named := re.fullmatch(r"(mapping\.layers\.)(.+)(\.\w+)|(dim\.)(.+)", key, re.IGNORECASE):
        return f"dim.{named[5]}" if named[4] else named[1].lower() + named[2] + named[3].lower()
    if (option := key.lower().replace("-", "_")) in OPTIONS:
        return option
    return re.sub(r"\.a_(up|down)$", r".A_\1", key.lower())


def is_option(key: str) -> bool:
    return key in OPTIONS or key.startswith("dim.")


def names_files(key: str) -> bool:
    """Whether a config key's value is one or more paths."""
    return key == "library" or key.endswith((".curve", ".statistics"))


def split_list(text: str) -> list[str]:
    """At the commas that are outside of brackets."""
    return [part.strip() for part in re.split(r",(?![^\[]*\])", text)]


def list_entries(text: str) -> list[str]:
    """Of a list, which is in brackets, or of a single value."""
    return split_list(text[1:-1]) if text[:1] + text[-1:] == "[]" else [text]


def value_text(value: Any) -> str:
    """A Python value as a config file would have it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def dotted(nested: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def is_on(key: str, text: str) -> bool:
    if text.lower() not in ("true", "false", "yes", "no", "on", "off"):
        raise InputError(f'{key}: expected true or false, got "{text}"')
    return text.lower() in ("true", "yes", "on")


def command_words(settings: Mapping[str, str]) -> list[str]:
    """Every value is joined to its option, so that none can be taken for an option."""
    words = [re.sub("^-", "./-", settings[key]) for key in ("config", "workload")]
    for key, value in settings.items():
        flag = "--" + key.replace("_", "-")
        if key in FLAG_OPTIONS:
            words += [flag] if is_on(key, value) else []
        elif key in VALUE_OPTIONS or key in PATH_OPTIONS:
            if not value:
                raise InputError(f"{key}: expected a value")
            words += [f"{flag}={entry}" for entry in list_entries(value)]
        elif key.startswith("dim."):
            words.append(f"--dim={key[4:]}={value}")
        elif key not in OPTIONS:
            words.append(f"--set={key}={value}")
    return words
