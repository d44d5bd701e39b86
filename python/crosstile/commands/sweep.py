"""`crosstile sweep`, and the arguments that it shares with `crosstile search`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from crosstile.cli import whole_number
from crosstile.errors import InputError, SimulationError, warn
from crosstile.goal import Goal
from crosstile.options import FLAG_OPTIONS, PATH_OPTIONS, VALUE_OPTIONS, value_text
from crosstile.program import Simulator
from crosstile.quantities import parse_quantity
from crosstile.space import Domain, Space, parse_values, random_points
from crosstile.sweeper import Execution, Sweeper
from crosstile.tables import text_table


def add_shared_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a config and one or more workloads, or a spec")
    add("--out", required=True, type=Path, metavar="DIR", help="for the results and the cache")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--vary", metavar="KEY=A,B", help="a config key's or an option's values", **repeated)
    add("--link", metavar="KEY=A,B", help="the same, for keys that change together", **repeated)
    add("--set", metavar="KEY=VALUE", help="override a config key at every point", **repeated)
    add("--seeds", metavar="A,B", help="run each point with each of these seeds")

    add = parser.add_argument_group("the simulator's options; see simulate --help").add_argument
    for name in [*VALUE_OPTIONS, *PATH_OPTIONS]:
        is_list = name in ("input", "skip_pass")
        add(f"--{name.replace('_', '-')}", metavar="X", action="append" if is_list else "store")
    for name in FLAG_OPTIONS:
        add(f"--{name.replace('_', '-')}", action="store_const", const="true")
    add("--dim", metavar="NAME=N", **repeated)

    group = parser.add_argument_group("where the points run")
    add = group.add_mutually_exclusive_group().add_argument
    count = whole_number(1)
    add("-j", "--jobs", type=count, metavar="N", help="local runs at once; default: cores/threads")
    add("--scheduler", metavar="ADDRESS", help="on a Dask cluster")
    add("--slurm", type=count, metavar="N", help="on N SLURM jobs")
    add = group.add_argument
    add("--slurm-option", metavar="KEY=VALUE", help="for dask-jobqueue's SLURMCluster", **repeated)
    add("--timeout", metavar="TIME", help="give up a point after this wall time, such as 10min")
    add("--retry-failed", action="store_true", help="run cached failures again")
    add("--fail-if-none", action="store_true", help="end with status 1 if no point ran")
    add("--quiet", action="store_true", help="show no progress")


def add_arguments(parser: ArgumentParser) -> None:
    add_shared_arguments(parser)
    add = parser.add_argument
    add("--random", type=whole_number(1), metavar="N", help="take only N of --vary's combinations")
    add("--random-seed", type=whole_number(0), metavar="N", help="of that choice; default: 0")


def _pair(text: str, option: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key.strip() or not value.strip():
        raise InputError(f'{option}: expected KEY=VALUE, got "{text}"')
    return key, value.strip()


def _column(text: str, option: str) -> tuple[str, list[str], str]:
    key, values = _pair(text, option)
    return key, parse_values(values, f"{option} {key}"), option


def _slurm_options(arguments: Namespace) -> dict[str, Any]:
    if arguments.slurm_option and arguments.slurm is None:
        raise InputError("--slurm-option: needs --slurm")
    options: dict[str, Any] = {}
    for text in arguments.slurm_option:
        key, value = _pair(text, "--slurm-option")
        section, _, name = key.replace("-", "_").rpartition(".")
        holder = options.setdefault(section, {}) if section else options
        holder[name] = value
        with suppress(ValueError):
            holder[name] = json.loads(value)
    return options


def _execution(arguments: Namespace) -> Execution:
    timeout = None
    if arguments.timeout is not None:
        timeout, unit = parse_quantity(arguments.timeout) or (0, "")
        if not 0 < timeout <= 2e6 or unit not in ("", "s"):
            raise InputError(f'--timeout: expected a time up to 23 d, got "{arguments.timeout}"')
    return Execution(
        arguments.jobs,
        arguments.scheduler,
        arguments.slurm,
        _slurm_options(arguments),
        timeout,
        arguments.retry_failed,
        arguments.quiet,
    )


def read_space(arguments: Namespace, simulator: Simulator) -> tuple[Space, Goal | None]:
    """All but what --vary gives."""
    first, *workloads = arguments.files
    space, goal = Space(), None
    if not workloads:
        from crosstile.spec import read_spec

        if not Path(first).exists() and (simulator.data_folder / first).is_file():
            raise InputError(f"{first}: expected a sweep spec, or a config and then a workload")
        space, goal = read_spec(Path(first), simulator)
    else:
        space.fix("config", first, "CONFIG")
        if len(workloads) == 1:
            space.fix("workload", workloads[0], "WORKLOAD")
        else:
            space.vary([("workload", workloads, "WORKLOAD")])
    for name in [*VALUE_OPTIONS, *PATH_OPTIONS, *FLAG_OPTIONS]:
        if (value := getattr(arguments, name)) is not None:
            space.fix(name, value_text(value), f"--{name.replace('_', '-')}")
    for option, prefix, texts in (("--set", "", arguments.set), ("--dim", "dim.", arguments.dim)):
        for key, value in (_pair(text, option) for text in texts):
            space.fix(prefix + key, value, option)
    space.vary(_column(text, "--link") for text in arguments.link)
    return space, goal


def varied_domains(arguments: Namespace, space: Space) -> dict[str, Domain]:
    columns = (_column(text, "--vary") for text in arguments.vary)
    return {space.claim(key, origin): values for key, values, origin in columns}


def explore(arguments: Namespace, space: Space, goal: Goal | None, simulator: Simulator) -> None:
    if arguments.seeds is not None:
        space.vary([("seed", parse_values(arguments.seeds, "--seeds"), "--seeds")])
    sweeper = Sweeper(space, simulator, arguments.out, _execution(arguments))
    if goal is None:
        sweeper.run_all()
    else:
        from crosstile.search import Search

        search = Search(sweeper, goal)
        if front := search.run():
            print(text_table(search.columns, front, ".4g"))
        else:
            warn("no point that was tried runs and meets the constraints")
    for remark in sweeper.remarks():
        warn(remark)
    if not arguments.quiet:
        print(sweeper.summary(), file=sys.stderr)
    if message := sweeper.why_nothing_ran():
        if arguments.fail_if_none:
            raise SimulationError(message)
        warn(message)


def run(arguments: Namespace) -> None:
    simulator = Simulator()
    space, goal = read_space(arguments, simulator)
    if arguments.random is not None:
        if not (domains := varied_domains(arguments, space)):
            raise InputError("--random: needs --vary")
        points = random_points(domains, arguments.random, arguments.random_seed or 0, "--random")
        space.add_axis(points, "--random")
    elif arguments.random_seed is not None:
        raise InputError("--random-seed: needs --random")
    else:
        for text in arguments.vary:
            space.vary([_column(text, "--vary")])
    explore(arguments, space, goal, simulator)
