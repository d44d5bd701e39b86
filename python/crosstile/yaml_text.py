"""YAML as a tree that knows its lines. Scalars stay text, so `1e-9` and `no` mean what they say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

from crosstile.errors import InputError
from crosstile.files import read_text

MOST_BYTES = 1 << 20
MOST_DEPTH = 32
MOST_VALUES = 200_000


@dataclass
class Node:
    origin: str
    value: "str | list[Node] | dict[str, Node]"
    size: int = 1  # with aliases expanded, as is the height
    height: int = 0

    def refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self.origin}: {message}")

    def describe(self) -> str:
        if isinstance(self.value, str):
            return f'"{self.value[:60]}"' if self.value else "nothing"
        return "a list" if isinstance(self.value, list) else "a map"


class _Composer:
    def __init__(self, file: Path, events: Iterator[Any]) -> None:
        self.file = file
        self.events = events
        self.anchors: dict[str, Node] = {}
        self.values = 0

    def node(self, event: Any, depth: int) -> Node:
        node = Node(f"{self.file}:{event.start_mark.line + 1}", "")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                node.refuse(f"the alias *{event.anchor} names no complete value above it")
            target = self.anchors[str(event.anchor)]
            node.value, node.size, node.height = target.value, target.size, target.height
        self.values += node.size
        if self.values > MOST_VALUES:
            node.refuse(f"more than the limit of {MOST_VALUES:,} values, with aliases expanded")
        if depth + node.height > MOST_DEPTH:
            node.refuse(f"nested deeper than the limit of {MOST_DEPTH} levels")
        if isinstance(event, yaml.ScalarEvent):
            if "\0" in event.value:
                node.refuse("expected text without a zero byte")
            is_null = not event.style and event.value.lower() in ("~", "null")
            node.value = "" if is_null else event.value.strip()
        elif isinstance(event, yaml.CollectionStartEvent):
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.node(child, depth + 1))
            is_map = isinstance(event, yaml.MappingStartEvent)
            node.value = _entries(children) if is_map else children
            node.size += sum(child.size for child in children)
            node.height = 1 + max((child.height for child in children), default=0)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = node
        return node


def _entries(children: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            key.refuse(f"expected a key, got {key.describe()}")
        if key.value in entries:
            line = entries[key.value].origin.rpartition(":")[2]
            key.refuse(f"duplicate key {key.describe()}, first given on line {line}")
        entries[key.value] = Node(key.origin, value.value)
    if merged := entries.pop("<<", None):
        for base in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(base.value, dict):
                merged.refuse(f"<<: expected a map, got {base.describe()}")
            entries = base.value | entries
    return entries


def read_yaml(file: Path) -> Node:
    # Text pasted from a page or a word processor has spaces and quotes of other kinds.
    text = read_text(file, MOST_BYTES).translate(
        str.maketrans("\u00a0\u202f\u201c\u201d\u2018\u2019", "  \"\"''")
    )
    try:
        events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        composer = _Composer(file, events)
        roots = [composer.node(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        content = text.split("\n")[min(line, text.count("\n"))]
        problem = f'{error.problem}, at "{content.strip()[:40]}"'
        if re.match(r" *\t", content):
            problem = "indent with spaces, not tabs"
        raise InputError(f"{file}:{line + 1}: not YAML: {problem}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{file}: not YAML: {str(error).splitlines()[0]}") from error
    roots = [root for root in roots if root.value != ""]
    if len(roots) > 1:
        roots[1].refuse("expected one YAML document, but a second starts here")
    return roots[0] if roots else Node(str(file), "")
