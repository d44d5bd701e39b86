"""`crosstile compare CONFIG CONFIG...`: chips at equal area."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from crosstile.cli import whole_number
from crosstile.equal_area import compare_at_equal_area
from crosstile.errors import InputError, printable, warn
from crosstile.files import make_folder
from crosstile.options import Settings, canonical_key, command_words, is_option
from crosstile.program import Simulator
from crosstile.quantities import parse_quantity

OPTIONS = [
    "workload",
    "area",
    "task",
    "batch",
    "steps",
    "prompt",
    "generate",
    "search",
    "set",
    "dim",
]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("chips at equal area").add_argument
    add("--workload", metavar="FILE", help="the network; it may also follow the configs")
    add("--area", metavar="MM2", help="default: the first chip's, as its config gives it")
    add("--task", choices=["inference", "training"], help="default: the first config's")
    add("--batch", type=whole_number(1), metavar="N", help="samples in a step")
    add("--steps", type=whole_number(1), metavar="N", help="batches to run")
    add("--prompt", type=whole_number(1), metavar="N", help="tokens in a language model's prompt")
    add("--generate", type=whole_number(1), metavar="N", help="its new tokens")
    objectives = ["latency", "throughput", "energy", "edp"]
    add("--search", choices=objectives, help="search each chip's mapping for this")
    add("--set", action="append", metavar="KEY=VALUE", help="override a key on every chip")
    add("--dim", action="append", metavar="NAME=N", help="the size of an ONNX model's axis")


def _area(text: str | None) -> float | None:
    if text is None:
        return None
    value, unit = parse_quantity(text.replace("²", "2")) or (0, "")
    one, area_unit = (parse_quantity("1 mm2") or (1, "")) if unit else (1, "")
    if value <= 0 or unit != area_unit:
        raise InputError(f'--area: expected an area above 0, such as 150mm2, got "{text}"')
    return value / one


def _why_unreadable(config: str, workload: str = "workloads/mlp.yaml") -> str:
    words = command_words({"config": config, "workload": workload})
    return Simulator().run([*words, "--list-inputs"]).reason


def _files(arguments: Namespace) -> tuple[list[str], str]:
    configs, workload = list(arguments.runs), arguments.workload
    if workload is None:
        if not _why_unreadable(configs[-1]):
            raise InputError("expected a workload after the configs, or --workload")
        workload = configs.pop()
    if len(configs) < 2:
        raise InputError("expected two or more configs, and a workload")
    return configs, workload


def _settings(arguments: Namespace) -> Settings:
    names = ("task", "batch", "steps", "prompt", "generate")
    given = {name: getattr(arguments, name) for name in names}
    given["mapping.search"] = arguments.search
    settings = {key: str(value) for key, value in given.items() if value is not None}
    for option, prefix in (("set", ""), ("dim", "dim.")):
        for text in getattr(arguments, option) or []:
            name, sign, value = text.partition("=")
            key = canonical_key(prefix + name)
            if not sign or (option == "set" and is_option(key)):
                expected = "NAME=N" if prefix else "a config key and its value, as in adc.bits=6"
                raise InputError(f'--{option}: expected {expected}, got "{text}"')
            if key == "chip.tiles":
                raise InputError("--set: chip.tiles follows from the area; give --area")
            settings[key] = value
    return settings


def _announce(name: str) -> None:
    if sys.stderr.isatty():
        print(printable(f"sizing and running {name}"), file=sys.stderr)


def run(arguments: Namespace, formats: Sequence[str]) -> None:
    if arguments.metrics:
        raise InputError("--metrics: is for two runs; with --out, chip_layers.csv has more fields")
    area, settings = _area(arguments.area), _settings(arguments)
    configs, settings["workload"] = _files(arguments)
    comparison = compare_at_equal_area(configs, settings, area, _announce)
    if not comparison.reports:
        reasons = "; ".join(f"{chip.name}: {chip.refusal}" for chip in comparison.chips)
        raise InputError(f"no chip can run in {comparison.area_mm2:.4g} mm². {reasons}")
    from crosstile.chip_output import print_comparison, write_comparison

    for chip in comparison.chips:
        for warning in chip.warnings:
            warn(f"{chip.name}: {warning}")
    if arguments.out is not None:
        make_folder(arguments.out)
        write_comparison(comparison, arguments.out, formats)
    print_comparison(comparison)
