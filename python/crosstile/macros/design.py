"""Chooses a macro's parts and the shape of its tile. docs/library.md states the same rules."""

import math
from dataclasses import dataclass
from typing import Any

from crosstile.macros.table import Macro

LOAD = 0.25  # inputs and weights spread evenly from zero to their largest
LONGEST_SHORT_SUM = 32
FINEST_ADC = 10  # a longer output word comes from a counter or an accumulator
LONGEST_LINE = 65_536
PART_KEYS = {
    "adc": ("adc", "part"),
    "dac": ("dac", "part"),
    "cell": ("crossbar", "part"),
    "wire": ("crossbar", "wire_part"),
    "control": ("tile", "control_part"),
}


@dataclass(frozen=True)
class Design:
    """A tile that stores all of the macro's bits; one invocation reads a corner of it."""

    macro: Macro
    parts: dict[str, str]
    """By their sections of the library."""
    rows: int
    columns: int
    adc_bits: int

    def config(self) -> dict[str, Any]:
        macro = self.macro
        cycle = f"{macro.cycle_ns!r} ns"
        config: dict[str, Any] = {
            "version": 1,
            "technology": {"node": f"{macro.node_nm!r} nm", "supply": macro.supply_v or "auto"},
            "cluster": {"tiles": 1},
            "tile": {"rows": self.rows, "columns": self.columns},
            "crossbar": {"devices_per_weight": macro.weight_bits},
            "dac": {"bits": max(macro.input_bits, 2), "pass_time": cycle},
            "adc": {"bits": self.adc_bits, "count": macro.adcs, "conversion_time": cycle},
            "manager": {"lane_area": 0},
            "optimizer": {"kind": "none"},
            "forward": {"bound_management": "none"},
            "assume": {"crossbar_load": LOAD},
        }
        if macro.input_bits == 1:
            config["dac"] |= {"encoding": "bit_stream", "stream_bits": 1}
        if "wire" not in self.parts:
            config["crossbar"]["wire_energy"] = 0
        for section, name in self.parts.items():
            group, key = PART_KEYS[section]
            config[group][key] = name
        return config

    def workload(self) -> dict[str, Any]:
        layer = {"name": "bank", "type": "linear", "out_features": self.macro.adcs, "bias": False}
        return {"input": [self.macro.dot_length], "layers": [layer]}


def _is_time_domain(macro: Macro) -> bool:
    return macro.kind != "eNVM" and macro.compute_models <= {"TD"}


def _cell(macro: Macro) -> str:
    if macro.kind == "eNVM":
        named = (name for name in ("mram", "pcm") if name in macro.cell.lower())
        return f"fitted_{next(named, 'reram')}"
    if _is_time_domain(macro):
        return "time_domain"
    if "IS" in macro.compute_models:
        return "current_sram"
    return "charge_sram" if "QR" in macro.compute_models else "discharge_sram"


def _adc(macro: Macro) -> str:
    is_short = macro.dot_length <= LONGEST_SHORT_SUM or macro.adc_bits <= 1
    if macro.kind == "eNVM":
        return "clamped_sense_amplifier" if is_short else "clamped_sar"
    if is_short:
        return "sense_amplifier"
    return "time_to_digital" if _is_time_domain(macro) else "column_sar"


def design_of(macro: Macro) -> Design:
    weights = macro.stored_bits / macro.weight_bits
    if macro.kind == "DIMC":
        parts = {"adc": "adder_tree", "dac": "digital_input", "cell": "digital_sram"}
        rows, adc_bits = macro.dot_length, macro.weight_bits
    else:
        parts = {
            "adc": _adc(macro),
            "dac": "row_driver",
            "cell": _cell(macro),
            "wire": "word_line",
            "control": "nonvolatile" if macro.kind == "eNVM" else "volatile",
        }
        rows = max(macro.dot_length, macro.rows or round(math.sqrt(macro.stored_bits)))
        adc_bits = min(macro.adc_bits, FINEST_ADC)
    rows = max(rows, math.ceil(weights / LONGEST_LINE))
    return Design(macro, parts, rows, max(macro.adcs, round(weights / rows)), max(adc_bits, 2))
