"""Runs and sweeps from Python."""

import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosstile.aihwkit_config import Config
from crosstile.errors import InputError, SimulationError
from crosstile.options import canonical_key, command_words, dotted, value_text
from crosstile.program import Simulator
from crosstile.reports import layer_frame
from crosstile.results import Results
from crosstile.space import CONFIG_ORIGIN, Space
from crosstile.sweeper import Execution, Sweeper
from crosstile.torch_data import as_array, with_loaders_written

File = str | os.PathLike[str]


class Totals(dict[str, Any]):
    """The report's `total`. Nested fields answer to dotted names too, as "forward.matvecs"."""

    def __missing__(self, name: str) -> Any:
        value: Any = dict(self)
        for part in name.split("."):
            if not isinstance(value, dict) or part not in value:
                raise KeyError(name)
            value = value[part]
        return value


@dataclass(frozen=True)
class Result:
    """One run. It unpacks into its totals and its layers."""

    total: Totals
    layers: Any  # a pandas frame with a row for each layer, and columns as in layers.csv
    report: dict[str, Any]

    @property
    def totals(self) -> Totals:
        return self.total

    def __iter__(self) -> Iterator[Any]:
        return iter((self.total, self.layers))

    def __repr__(self) -> str:
        figures = (f"{name}={self.total[name]:.4g}" for name in ("latency_s", "energy_j"))
        return f"Result({self.report['workload']!r}, {', '.join(figures)})"


def _settings(overrides: Mapping[str, Any] | None) -> Iterator[tuple[str, str]]:
    if not isinstance(overrides, Mapping | None):
        raise InputError(f'set: expected a mapping such as {{"adc.bits": 6}}, got {overrides!r}')
    return ((key, value_text(value)) for key, value in dotted(overrides or {}))


def _config_settings(config: File | Mapping[str, Any]) -> dict[str, str]:
    """A mapping is a config file's content: a base under `extends`, and keys on top."""
    if not isinstance(config, Mapping):
        return {"config": os.fspath(config)}
    keys = {canonical_key(key): value for key, value in _settings(config) if key != "version"}
    return {"config": keys.pop("extends", "configs/base.yaml"), **keys}


def _with_usual_task(config: Any, options: dict[str, Any]) -> dict[str, Any]:
    """One of aihwkit's inference configs infers, unless the call asks it to train."""
    is_aware = isinstance(config, Config) and config.get("optimizer.kind") == "hardware_aware"
    if is_aware and options.get("task") is None and options.get("epochs") is None:
        return options | {"task": "inference"}
    return options


def _overridden(base: dict[str, str], overrides: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The overrides come last, because later keys win over others that act on the same thing."""
    later = {canonical_key(key): value for key, value in overrides}
    return {key: value for key, value in base.items() if key not in later} | later


def _is_array(value: Any) -> bool:
    """Nested lists of numbers are one array; a list of arrays or of files is several inputs."""
    if isinstance(value, list | tuple) and value:
        return isinstance(value[0], list | tuple | int | float)
    return hasattr(value, "__array__")


def _option_words(name: str, value: Any, scratch: str) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, Mapping):
        return [f"{flag}={key}={size}" for key, size in value.items()]
    if name in ("input", "target") and _is_array(value):
        import numpy as np

        file = Path(scratch, f"{name}{len(os.listdir(scratch))}.npy")
        np.save(file, as_array(value))
        return [f"{flag}={file}"]
    if isinstance(value, list | tuple):
        return [word for entry in value for word in _option_words(name, entry, scratch)]
    return [f"{flag}={value_text(value)}"]


def simulate(
    config: File | Mapping[str, Any],
    workload: File,
    set: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Runs the simulator once.

    `set` overrides config keys. `options` are the program's, as in `batch=8`, `mode="functional"`,
    `errors=True` or `dim={"tokens": 128}`; `input` and `target` may be arrays, and `dataset` a
    DataLoader or a pair of them. Raises InputError for bad input, and SimulationError for any other
    failure.
    """
    options = _with_usual_task(config, options)
    settings = _overridden(_config_settings(config), _settings(set))
    words = command_words(settings | {"workload": os.fspath(workload)})
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in with_loaders_written(options, Path(scratch, "data"), workload).items():
            words += _option_words(name, value, scratch)
        outcome = Simulator().run([*words, "--quiet", "--format=json"])
    own_keys = [canonical_key(key) for key, _ in _settings(set)]
    for warning in outcome.warnings:
        # A converted config gives every key, so it is no news that some are idle.
        is_expected = isinstance(config, Config) and ": no effect in this run" in warning
        if not is_expected or any(key in warning for key in own_keys):
            warnings.warn(warning, stacklevel=2)
    if outcome.status != 0:
        raise (InputError if outcome.status == 2 else SimulationError)(outcome.reason)
    if not outcome.output.startswith(b"{"):
        raise InputError(f"with the options {', '.join(options)}, the simulator makes no report")
    report = json.loads(outcome.output)
    return Result(Totals(report["total"]), layer_frame(report), report)


def sweep(
    config: File | Mapping[str, Any],
    workload: File,
    vary: Mapping[str, Iterable[Any]],
    out: File,
    set: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    quiet: bool = False,
    **options: Any,
) -> Any:
    """Runs the grid of `vary` as `crosstile sweep` does, and returns results.csv as a frame.

    `scheduler` is a Dask scheduler's address, a client or a cluster.
    """
    space = Space()
    for key, values in dotted(vary):
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"vary: {key}: expected a list of values, got {values!r}")
        space.vary([(key, [value_text(value) for value in values], "vary")])
    if not {"task", "epochs"} & {*space.varied}:
        options = _with_usual_task(config, options)
    options = with_loaders_written(options, Path(out, "loader_data").absolute(), workload)
    given = [("workload", os.fspath(workload)), *_settings(set), *_settings(options)]
    own_keys = {canonical_key(key) for key, _ in given}
    for key, value in _overridden(_config_settings(config), given).items():
        if key not in space.varied:
            space.fix(key, value, "set" if key in own_keys else CONFIG_ORIGIN)
    how = Execution(jobs, scheduler, timeout=timeout, is_quiet=quiet)
    sweeper = Sweeper(space, Simulator(), Path(out), how)
    sweeper.run_all()
    if message := sweeper.why_nothing_ran():
        warnings.warn(message, stacklevel=2)
    return read_results(out)


def read_results(folder: File) -> Any:
    """A sweep's results.csv as a pandas frame, with varied quantities as numbers in SI units."""
    return Results(Path(folder)).frame
