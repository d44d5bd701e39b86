"""Searches a space for its Pareto front, with Optuna.

A search is a function of its seed and of the results, so it resumes by asking for the same points
again and finding them in the cache.
"""

import math
import random
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from crosstile.errors import InputError, import_extra, suggestion
from crosstile.goal import Goal, pareto_front, usual_sign
from crosstile.options import Settings
from crosstile.quantities import parse_quantity
from crosstile.space import Domain, Interval, check_size, count_of, draw, every_point
from crosstile.sweeper import Sweeper
from crosstile.tables import Row

USUAL_OBJECTIVES = ["energy_j", "latency_s", "area_mm2", "accuracy"]
NO_RESULT = 1e30  # the cost, and the excess over every constraint, of a point that did not run


def round_size(trials: int) -> int:
    """Trials that run at once. It must not follow the cores, or the result would too."""
    return min(max(trials // 10, 4), 64)


class _Variable:
    """A key as Optuna sees it. A list of numbers is an index, so that its order guides it."""

    def __init__(self, domain: Domain, distributions: Any) -> None:
        self.domain = domain
        if isinstance(domain, Interval):
            kind = "IntDistribution" if domain.is_whole else "FloatDistribution"
            self.distribution = getattr(distributions, kind)(domain.low, domain.high, domain.is_log)
            return
        self.domain = list(dict.fromkeys(domain))
        if all(map(parse_quantity, self.domain)):
            self.domain.sort(key=lambda text: parse_quantity(text) or ())
            self.distribution = distributions.IntDistribution(0, len(self.domain) - 1)
        else:
            self.distribution = distributions.CategoricalDistribution(range(len(self.domain)))

    def text(self, parameter: Any) -> str:
        domain = self.domain
        return domain.text(parameter) if isinstance(domain, Interval) else domain[parameter]

    def parameter(self, text: str) -> float:
        if isinstance(self.domain, Interval):
            return int(text) if self.domain.is_whole else float(text)
        return self.domain.index(text)


class Search:
    """One for each point of the space's axes, except that results are averaged over seeds."""

    def __init__(self, sweeper: Sweeper, goal: Goal) -> None:
        self.objectives = goal.objectives
        self._sweeper = sweeper
        self._goal = goal
        self._domains = sweeper.space.searched
        self._size = math.prod(map(count_of, self._domains.values()))
        self._trials = int(min(goal.trials, self._size))

    def run(self) -> list[Row]:
        """The fronts' designs. Writes results.csv and pareto.csv."""
        space = self._sweeper.space
        check_size(space.size * self._trials, "the search")
        groups: dict[tuple[tuple[str, str], ...], list[Settings]] = {}
        for point in space.points():
            groups.setdefault(tuple(e for e in point.items() if e[0] != "seed"), []).append(point)
        first = space.points()[0] | draw(self._domains, random.Random(0))
        front: list[Row] = []
        with self._sweeper.session(first, space.size * self._trials):
            for repeats in groups.values():
                is_whole = self._trials == self._size
                designs = (
                    self._evaluate(every_point(self._domains), repeats)
                    if is_whole
                    else self._explore(repeats)
                )
                allowed = [each for each in designs if each and not any(self._excesses(each))]
                front += pareto_front(allowed, self.objectives)
            self._sweeper.save(
                (self.columns, front),
                objectives=self.objectives,
                constraints=self._goal.constraints,
            )
        return front

    @property
    def metrics(self) -> list[str]:
        constrained = (constraint.metric for constraint in self._goal.constraints)
        return list(dict.fromkeys([*self.objectives, *constrained]))

    @property
    def columns(self) -> list[str]:
        varied = (key for key in self._sweeper.space.varied if key != "seed")
        return ["point", *varied, *self.metrics]

    def _excesses(self, design: Row | None) -> list[float]:
        if design is None:
            return [NO_RESULT] * (1 + len(self._goal.constraints))
        return [0.0, *(constraint.excess(design) for constraint in self._goal.constraints)]

    def _evaluate(self, points: Sequence[Settings], repeats: list[Settings]) -> list[Row | None]:
        rows = self._sweeper.evaluate([repeat | point for point in points for repeat in repeats])
        step = len(repeats)
        return [self._mean(rows[at : at + step]) for at in range(0, len(rows), step)]

    def _mean(self, rows: list[Row]) -> Row | None:
        if any(row["status"] != "ok" for row in rows):
            return None
        if not self.objectives:
            self.objectives = {n: usual_sign(n) for n in USUAL_OBJECTIVES if n in rows[0]}
        totals = [name for name, value in rows[0].items() if isinstance(value, int | float)]
        for name in self.metrics:
            if name not in totals:
                needs = "; it needs --mode functional and labelled data"
                hint = needs if name in ("accuracy", "loss") else suggestion(name, totals)
                raise InputError(f'the results have no total "{name}"{hint}')
        return rows[0] | {name: statistics.mean(row[name] for row in rows) for name in self.metrics}

    def _explore(self, repeats: list[Settings]) -> list[Row | None]:
        generator = random.Random(self._goal.seed)
        results: dict[tuple[str, ...], Row | None] = {}
        proposer = None
        while (left := self._trials - len(results)) > 0:
            wanted = min(round_size(self._trials), left)
            fresh: dict[tuple[str, ...], Settings] = {}
            if proposer is not None:
                fresh = {tuple(each.values()): each for each in proposer.propose(wanted, results)}
            for _ in range(1000 * wanted):  # at first, and when the sampler only repeats itself
                if len(fresh) == wanted:
                    break
                point = draw(self._domains, generator)
                if tuple(point.values()) not in results:
                    fresh[tuple(point.values())] = point
            if not fresh:
                break
            found = dict(zip(fresh, self._evaluate(list(fresh.values()), repeats), strict=True))
            results |= found
            if proposer is None and any(results.values()):  # by now the objectives are known
                proposer, found = _Proposer(self._domains, self._goal, self.objectives), results
            if proposer is not None:
                proposer.learn({at: (each, self._excesses(each)) for at, each in found.items()})
        return list(results.values())


class _Proposer:
    """Optuna's study. It knows a point by the tuple of its values."""

    def __init__(self, domains: Mapping[str, Domain], goal: Goal, signs: Mapping[str, int]) -> None:
        optuna = import_extra("optuna", "search")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        size = round_size(goal.trials)
        sampler = (
            optuna.samplers.TPESampler(seed=goal.seed, n_startup_trials=2 * size)
            if goal.sampler == "tpe"
            else optuna.samplers.NSGAIISampler(seed=goal.seed, population_size=2 * size)
        )
        self._signs = signs
        self._study = optuna.create_study(directions=["minimize"] * len(signs), sampler=sampler)
        self._variables = {k: _Variable(each, optuna.distributions) for k, each in domains.items()}
        self._open: list[tuple[tuple[str, ...], Any]] = []
        self._known: dict[tuple[str, ...], tuple[Row | None, list[float]]] = {}

    def _ask(self) -> tuple[str, ...]:
        trial = self._study.ask(self._distributions())
        values = tuple(each.text(trial.params[key]) for key, each in self._variables.items())
        self._open.append((values, trial))
        return values

    def propose(self, count: int, taken: Mapping[tuple[str, ...], object]) -> list[Settings]:
        fresh: dict[tuple[str, ...], None] = {}
        for _ in range(3 * count):
            if len(fresh) < count and (values := self._ask()) not in taken:
                fresh[values] = None
        return [dict(zip(self._variables, values, strict=True)) for values in fresh]

    def learn(self, found: Mapping[tuple[str, ...], tuple[Row | None, list[float]]]) -> None:
        self._known |= found
        asked = {values for values, _ in self._open}
        for values in (values for values in found if values not in asked):
            pairs = zip(self._variables.items(), values, strict=True)
            self._study.enqueue_trial({key: each.parameter(text) for (key, each), text in pairs})
            self._open.append((values, self._study.ask(self._distributions())))
        for values, trial in self._open:
            design, excesses = self._known[values]
            for number, excess in enumerate(excesses):
                trial.set_constraint(str(number), excess)
            signs = self._signs.items()
            self._study.tell(trial, [s * design[n] if design else NO_RESULT for n, s in signs])
        self._open.clear()

    def _distributions(self) -> dict[str, Any]:
        return {key: variable.distribution for key, variable in self._variables.items()}
