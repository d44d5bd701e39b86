"""A design space: what stays fixed, what varies, and the points that follow."""

import itertools
import math
import random
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crosstile.errors import InputError, suggestion
from crosstile.options import OPTIONS, Settings, canonical_key, is_option, split_list
from crosstile.program import Simulator

MOST_POINTS = 100_000
CONFIG_ORIGIN = "config"  # of the keys of a config that is a mapping and no file


class Interval(NamedTuple):
    """Numbers in SI base units."""

    low: float
    high: float
    is_log: bool
    is_whole: bool

    def text(self, number: float) -> str:
        if self.is_whole:
            return str(int(min(max(round(number), self.low), self.high)))
        return f"{min(max(float(f'{number:.6g}'), self.low), self.high):.12g}"

    def draw(self, generator: random.Random) -> str:
        margin = 0.5 if self.is_whole else 0  # so that the ends are as likely as their neighbours
        low, high = self.low - margin, self.high + margin
        share = generator.random()
        return self.text(low * (high / low) ** share if self.is_log else low + (high - low) * share)


Domain = Interval | list[str]
Axis = list[Settings]  # its steps, each of which gives the same keys their values


def parse_values(text: str, origin: str) -> list[str]:
    """From "4,6,8", in which "4..8" stands for whole numbers and "4..8:2" for every second."""
    values: list[str] = []
    for part in split_list(text):
        if not part:
            raise InputError(f'{origin}: expected values between the commas, got "{text}"')
        if span := re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})(?::([1-9]\d{0,17}))?", part):
            numbers = range(int(span[1]), int(span[2]) + 1, int(span[3] or 1))
            if not numbers:
                raise InputError(f'{origin}: expected the smaller number first, got "{part}"')
            check_size(len(values) + len(numbers), origin)
            values += map(str, numbers)
        else:
            values.append(part)
    return values


def check_size(points: int, origin: str) -> None:
    if points > MOST_POINTS:
        raise InputError(f"{origin}: {points:,} points are more than the limit of {MOST_POINTS:,}")


def takes_whole_numbers(key: str, simulator: Simulator) -> bool:
    values = simulator.key_values.get(key.lower(), "")
    return is_option(key) or key.endswith("_bits") or values.startswith(("a whole", "a size"))


def count_of(domain: Domain) -> float:
    if isinstance(domain, list):
        return len(set(domain))
    return domain.high - domain.low + 1 if domain.is_whole else math.inf


def draw(domains: Mapping[str, Domain], generator: random.Random) -> Settings:
    # Of a generator's methods, only random() gives the same numbers in every release of Python.
    return {
        key: domain.draw(generator)
        if isinstance(domain, Interval)
        else domain[int(generator.random() * len(domain))]
        for key, domain in domains.items()
    }


def every_point(domains: Mapping[str, Domain]) -> Axis:
    """Of domains that are finite."""
    lists = [
        dict.fromkeys(domain)
        if isinstance(domain, list)
        else map(str, range(int(domain.low), int(domain.high) + 1))
        for domain in domains.values()
    ]
    return [dict(zip(domains, values, strict=True)) for values in itertools.product(*lists)]


def random_points(domains: Mapping[str, Domain], count: int, seed: int, origin: str) -> Axis:
    """Distinct points. Asking for more keeps the earlier ones, and so their cached results."""
    check_size(count, origin)
    if count >= math.prod(map(count_of, domains.values())):
        return every_point(domains)
    generator = random.Random(seed)
    points: dict[tuple[str, ...], Settings] = {}
    for _ in range(20 * count + 1000):
        point = draw(domains, generator)
        points[tuple(point.values())] = point
        if len(points) == count:
            return list(points.values())
    raise InputError(f"{origin}: the ranges are too narrow for {count:,} different samples")


class Space:
    """The product of some axes, with the origin of each key."""

    def __init__(self, spec: Path | None = None) -> None:
        self.spec = spec
        self.fixed: Settings = {}
        self.axes: list[Axis] = []
        self.searched: dict[str, Domain] = {}
        self.origins: dict[str, str] = {}

    def claim(self, spelling: str, origin: str) -> str:
        """The key's canonical name, unless something has given that key a value already."""
        key = canonical_key(spelling)
        if not re.fullmatch(r"[\w.]+|(mapping\.layers|dim)\..+", key):
            raise InputError(f'{origin}: expected a key, got "{spelling}"')
        if key in self.origins:
            raise InputError(f'{origin}: duplicate key "{key}", first given at {self.origins[key]}')
        self.origins[key] = origin
        return key

    def fix(self, spelling: str, value: str, origin: str) -> None:
        self.fixed[self.claim(spelling, origin)] = value

    def vary(self, columns: Iterable[tuple[str, Sequence[str], str]]) -> None:
        """Adds an axis along which these keys move together. Each has its values and origin."""
        lists: dict[str, Sequence[str]] = {}
        for spelling, values, origin in columns:
            key, first = self.claim(spelling, origin), next(iter(lists), None)
            if not values:
                raise InputError(f"{origin}: {key}: expected at least one value")
            if first is not None and len(values) != len(lists[first]):
                raise InputError(
                    f"{origin}: {key} has {len(values)} values, but {first}, to which it is "
                    f"linked, has {len(lists[first])}"
                )
            lists[key] = values
        if lists:
            steps = zip(*lists.values(), strict=True)
            self.add_axis([dict(zip(lists, step, strict=True)) for step in steps], origin)

    def add_axis(self, axis: Axis, origin: str) -> None:
        check_size(self.size * len(axis), origin)
        self.axes.append(axis)

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes))

    @property
    def varied(self) -> list[str]:
        return [*(key for axis in self.axes for key in axis[0]), *self.searched]

    def points(self) -> list[Settings]:
        """The varied settings of each. The last axis changes fastest."""
        return [
            {key: value for step in steps for key, value in step.items()}
            for steps in itertools.product(*self.axes)
        ]

    def settings_at(self, point: Mapping[str, str]) -> Settings:
        """In the simulator's order, where a later `bits` resets the config's `*_res` keys. It must
        not reset the sweep's own, whose order means nothing."""
        settings = {**self.fixed, **point}
        if point.keys() & {"adc.bits", "dac.bits"}:
            for key in list(settings):
                if key.endswith(("inp_res", "out_res")) and self.origins[key] != CONFIG_ORIGIN:
                    settings[key] = settings.pop(key)
        return settings

    def values_of(self, key: str) -> list[str]:
        """Those that are listed, each once."""
        domain = self.searched.get(key)
        steps = [self.fixed, *itertools.chain(*self.axes)]
        listed = domain if isinstance(domain, list) else [s[key] for s in steps if key in s]
        return list(dict.fromkeys(listed))

    def folder_of(self, key: str) -> Path:
        """Where the key's relative paths start."""
        is_in_spec = self.origins[key].startswith(f"{self.spec}:")
        return self.spec.parent if self.spec and is_in_spec else Path()

    def with_origin(self, reason: str) -> str:
        """The simulator blames its own option for a value that a spec gave."""
        blamed = re.match(r"--set: (\S+):|--([\w-]+):", reason)
        key = canonical_key(blamed[1] or blamed[2]) if blamed else ""
        if self.origins.get(key, "--").startswith("--"):
            return reason
        return f"{self.origins[key]}: {reason.removeprefix('--set: ').removeprefix('--')}"

    def refuse_unknown(self, key: str, message: str) -> None:
        hint = "" if "did you mean" in message else suggestion(key, OPTIONS)
        raise InputError(f"{self.origins[key]}: {message}{hint}")
