"""Reads a sweep's YAML spec. docs/sweeps.md describes the format."""

import re
from collections.abc import Iterator
from pathlib import Path

from crosstile.errors import suggestion
from crosstile.goal import Goal, parse_constraint, signed_objectives
from crosstile.options import OPTIONS, canonical_key, is_option
from crosstile.program import Simulator
from crosstile.quantities import parse_quantity
from crosstile.space import (
    MOST_POINTS,
    Domain,
    Interval,
    Space,
    parse_values,
    random_points,
    takes_whole_numbers,
)
from crosstile.yaml_text import Node, read_yaml

SPEC_FORMAT = 1
SECTIONS = ["version", "set", "options", "grid", "linked", "random", "search", "dim", *OPTIONS]
OTHER_SPELLINGS = {
    "configs": "config",
    "workloads": "workload",
    "seeds": "seed",
    "vary": "grid",
    "minimise": "minimize",
    "maximise": "maximize",
}


def _fields(node: Node, name: str, known: list[str], needed: list[str]) -> dict[str, Node]:
    if not isinstance(node.value, dict):
        node.refuse(f"{name}: expected a map with {' and '.join(needed)}, got {node.describe()}")
    fields: dict[str, Node] = {}
    for spelling, value in node.value.items():
        key = canonical_key(spelling)
        key = OTHER_SPELLINGS.get(key, key)
        if key not in known:
            hint = suggestion(key, known) or f"; expected one of {', '.join(known)}"
            value.refuse(f'unknown key "{spelling}" in {name}{hint}')
        if key in fields:
            value.refuse(f'duplicate key "{spelling}", first given at {fields[key].origin}')
        fields[key] = value
    for key in needed:
        if key not in fields:
            node.refuse(f'{name}: the key "{key}" is missing')
    return fields


def _is_range(node: Node) -> bool:
    return isinstance(node.value, dict) and any(key.lower() in ("min", "max") for key in node.value)


def _leaves(node: Node, name: str, prefix: str = "") -> Iterator[tuple[str, Node]]:
    """Keys may be nested or dotted, as in a config."""
    if not isinstance(node.value, dict):
        node.refuse(f"{name}: expected a map of keys, got {node.describe()}")
    for key, child in node.value.items():
        if isinstance(child.value, dict) and child.value and not _is_range(child):
            yield from _leaves(child, name, f"{prefix}{key}.")
        else:
            yield prefix + key, child


def _value(node: Node, key: str) -> str:
    if isinstance(node.value, list):
        return "[" + ", ".join(_value(entry, key) for entry in node.value) + "]"
    if not isinstance(node.value, str) or not node.value:
        node.refuse(f"{key}: expected a value, got {node.describe()}")
    return node.value


def _values(node: Node, key: str) -> list[str]:
    if isinstance(node.value, list):
        if not node.value:
            node.refuse(f"{key}: expected at least one value")
        return [_value(entry, key) for entry in node.value]
    if _is_range(node):
        node.refuse(f"{key}: a range is for random and search; list the values, or write 4..8")
    if re.fullmatch(r"-?\d+,\d+[^,]*", _value(node, key)):
        node.refuse(
            f"{key}: {node.describe()} could be one number or two; use a decimal point or brackets"
        )
    return parse_values(_value(node, key), f"{node.origin}: {key}")


def _count(node: Node, key: str, lowest: int, highest: int) -> int:
    number, unit = parse_quantity(_value(node, key)) or (0.5, "")
    if unit or number % 1 or not lowest <= number <= highest:
        node.refuse(
            f"{key}: expected a whole number from {lowest} to {highest:,}, got {node.describe()}"
        )
    return int(number)


def _word(node: Node, key: str, words: list[str]) -> str:
    if (word := _value(node, key).lower()) not in words:
        node.refuse(f"{key}: expected one of {', '.join(words)}, got {node.describe()}")
    return word


def _interval(node: Node, key: str, simulator: Simulator) -> Interval:
    fields = _fields(node, key, ["min", "max", "log"], ["min", "max"])
    ends = []
    for end in (fields["min"], fields["max"]):
        text = _value(end, key)
        if (quantity := parse_quantity(text)) is None:
            end.refuse(f"{key}: expected a number, with or without a unit, got {end.describe()}")
        if quantity[1]:  # the simulator knows whether the unit fits the key
            words = ["configs/base.yaml", "workloads/mlp.yaml", "--list-inputs"]
            reason = simulator.run([*words, f"--set={key}={text}"]).reason
            if reason.startswith("--set: "):
                end.refuse(reason.removeprefix("--set: "))
        ends.append(quantity[0])
    low, high = ends
    flags = ["true", "yes", "on", "false", "no", "off"]
    is_log = "log" in fields and _word(fields["log"], "log", flags) in flags[:3]
    is_whole = takes_whole_numbers(key, simulator)
    if low >= high or (is_log and low <= 0):
        node.refuse(f"{key}: expected min below max{', and above 0' if is_log else ''}")
    if is_whole and (low % 1 or high % 1):
        node.refuse(f"{key}: expected whole numbers for min and max")
    return Interval(low, high, is_log, is_whole)


def _domains(node: Node, space: Space, simulator: Simulator) -> dict[str, Domain]:
    domains: dict[str, Domain] = {}
    for spelling, leaf in _leaves(node, "keys"):
        key = space.claim(spelling, leaf.origin)
        domains[key] = _interval(leaf, key, simulator) if _is_range(leaf) else _values(leaf, key)
    if not domains:
        node.refuse("keys: expected at least one key")
    return domains


def _seed(fields: dict[str, Node]) -> int:
    return _count(fields["seed"], "seed", 0, 2**32 - 1) if "seed" in fields else 0


def _read_random(node: Node, space: Space, simulator: Simulator) -> None:
    fields = _fields(node, "random", ["samples", "seed", "keys"], ["samples", "keys"])
    count = _count(fields["samples"], "samples", 1, MOST_POINTS)
    domains = _domains(fields["keys"], space, simulator)
    space.add_axis(random_points(domains, count, _seed(fields), node.origin), node.origin)


def _read_search(node: Node, space: Space, simulator: Simulator) -> Goal:
    known = ["trials", "seed", "sampler", "keys", "minimize", "maximize", "constraints"]
    fields = _fields(node, "search", known, ["trials", "keys"])
    space.searched = _domains(fields["keys"], space, simulator)
    minimize, maximize = (
        _values(fields[key], key) if key in fields else [] for key in ("minimize", "maximize")
    )
    listed = fields.get("constraints", Node(node.origin, []))
    return Goal(
        signed_objectives(minimize, maximize, node.origin),
        [
            parse_constraint(_value(entry, "constraints"), entry.origin)
            for entry in (listed.value if isinstance(listed.value, list) else [listed])
        ],
        _count(fields["trials"], "trials", 1, MOST_POINTS),
        _seed(fields),
        _word(fields["sampler"], "sampler", ["tpe", "nsga2"]) if "sampler" in fields else "tpe",
    )


def _read_option(key: str, node: Node, space: Space) -> None:
    """A list makes an axis, unless one run takes a list."""
    is_span = isinstance(node.value, str) and re.match(r"\d+(\.\.|,)", node.value)
    if (isinstance(node.value, list) and key not in ("input", "skip_pass")) or is_span:
        space.vary([(key, _values(node, key), node.origin)])
    else:
        space.fix(key, _value(node, key), node.origin)


def read_spec(file: Path, simulator: Simulator) -> tuple[Space, Goal | None]:
    root = read_yaml(file)
    if isinstance(root.value, dict) and {"extends", "layers"} & set(root.value):
        root.refuse("expected a sweep spec; a config needs a workload after it")
    sections = _fields(root, "a sweep spec", SECTIONS, ["config", "workload"])
    if (version := sections.pop("version", None)) and version.value != str(SPEC_FORMAT):
        version.refuse(f"version: expected {SPEC_FORMAT}, got {version.describe()}")
    space, goal = Space(file), None
    for name, node in sections.items():
        if name in OPTIONS:
            _read_option(name, node, space)
        elif node.value == "":
            continue  # all of its lines are commented out
        elif name in ("options", "dim"):
            for key, leaf in _leaves(node, name, "dim." if name == "dim" else ""):
                if not is_option(canonical_key(key)):
                    leaf.refuse(f'unknown option "{key}"{suggestion(key, OPTIONS)}')
                _read_option(canonical_key(key), leaf, space)
        elif name == "set":
            for key, leaf in _leaves(node, name):
                space.fix(key, _value(leaf, key), leaf.origin)
        elif name == "grid":
            for key, leaf in _leaves(node, name):
                space.vary([(key, _values(leaf, key), leaf.origin)])
        elif name == "linked":
            for group in node.value if isinstance(node.value, list) else [node]:
                space.vary((k, _values(leaf, k), leaf.origin) for k, leaf in _leaves(group, name))
        elif name == "random":
            _read_random(node, space, simulator)
        else:
            goal = _read_search(node, space, simulator)
    return space, goal
