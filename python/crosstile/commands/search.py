"""`crosstile search`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from crosstile.cli import whole_number
from crosstile.commands.sweep import add_shared_arguments, explore, read_space, varied_domains
from crosstile.errors import InputError
from crosstile.goal import Goal, parse_constraint, signed_objectives
from crosstile.options import split_list
from crosstile.program import Simulator


def add_arguments(parser: ArgumentParser) -> None:
    add_shared_arguments(parser)
    add = parser.add_argument_group("the search, which chooses among --vary's values").add_argument
    names: dict[str, Any] = {"type": split_list, "action": "extend", "default": []}
    add("--minimize", metavar="A,B", help="totals; default: energy, latency and area", **names)
    add("--maximize", metavar="A,B", help="totals; default: accuracy, if there is one", **names)
    add("--constraint", action="append", default=[], metavar="TEXT", help='as "latency <= 2 ms"')
    add("--trials", type=whole_number(1), metavar="N", help="different points to try; default: 50")
    add("--sampler", choices=["tpe", "nsga2"], type=str.lower, help="default: tpe")
    add("--search-seed", type=whole_number(0), metavar="N", help="default: 0")


def run(arguments: Namespace) -> None:
    simulator = Simulator()
    space, goal = read_space(arguments, simulator)
    space.searched |= varied_domains(arguments, space)
    if not space.searched:
        raise InputError("nothing to search; give --vary, or a spec with a section `search`")
    goal = goal or Goal({}, [])
    objectives = signed_objectives(arguments.minimize, arguments.maximize, "--minimize")
    constraints = [parse_constraint(text, "--constraint") for text in arguments.constraint]
    goal = Goal(
        objectives or goal.objectives,
        goal.constraints + constraints,
        arguments.trials or goal.trials,
        goal.seed if arguments.search_seed is None else arguments.search_seed,
        arguments.sampler or goal.sampler,
    )
    explore(arguments, space, goal, simulator)
