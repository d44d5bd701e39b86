"""Runs a macro's design through the simulator."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from crosstile.errors import InputError, SimulationError
from crosstile.files import write_bytes
from crosstile.macros.design import Design
from crosstile.program import Simulator

ARRAY = ("crossbar", "dac", "adc")


@dataclass(frozen=True)
class Estimate:
    figures: dict[str, float]
    """One invocation's energy and the bank's area, with the ends of their 80% intervals."""
    warnings: list[str]


def estimate(design: Design, simulator: Simulator, stem: Path) -> Estimate:
    """Leaves the config and the workload in files whose paths start with `stem`."""
    config, workload = Path(f"{stem}.yaml"), Path(f"{stem}.workload.yaml")
    for file, contents in ((config, design.config()), (workload, design.workload())):
        write_bytes(file, yaml.safe_dump(contents, sort_keys=False).encode())
    files = [str(file.absolute()) for file in (config, workload)]
    outcome = simulator.run([*files, "--quiet", "--format=json"])
    if outcome.status != 0:
        error = InputError if outcome.status == 2 else SimulationError
        raise error(f"{design.macro.origin}: {outcome.reason}")
    report = json.loads(outcome.output)
    total = report["total"]
    # Inputs have two bits at least, so a macro with one is invoked twice.
    invocations = total["forward"]["adc_conversions"] / design.macro.adcs
    joules = sum(total["energy_by_component_j"][name] for name in ARRAY)
    mm2 = sum(total["area_by_component_mm2"][name] for name in (*ARRAY, "management"))
    figures = {"energy_pj": joules * 1e12 / invocations, "area_mm2": mm2}
    # A design's parts all share one validation, so the ADC's factors are the bank's.
    for name, unit, key in (("energy", "pj", "adc.conversion_energy"), ("area", "mm2", "adc.area")):
        factors = report["figures"][key]["interval_factors"]
        for end, factor in zip(("low", "high"), factors, strict=True):
            figures[f"{name}_{end}_{unit}"] = figures[f"{name}_{unit}"] * factor
    return Estimate(figures, [line for line in outcome.warnings if "fitted range" in line])
