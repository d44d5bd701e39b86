"""Converters that were measured apart from their arrays. Totals alone leave their share open."""

from dataclasses import dataclass

from validation.fit.laws import Coefficients, value_of
from validation.fit.parts import PARTS


@dataclass(frozen=True)
class Converter:
    name: str
    laboratory: str
    """Its `group` in the table of macros: a laboratory that is left out takes this along."""
    quantity: str
    measured: float
    """In fJ or µm²."""
    point: dict[str, float]

    def ratio(self, coefficients: Coefficients) -> float:
        """The law of `column_sar` over the measurement."""
        law = PARTS["adc"]["column_sar"].laws[self.quantity]
        return value_of(law, {**self.point, **coefficients}) / self.measured


# The figures of configs/jia.yaml, neurram.yaml and sinangil.yaml. A rate is one over an invocation.
JIA = {"bits": 8, "node": 65}
JIA_SLOW = JIA | {"supply": 0.85, "rate": 1e9 / 1350}
JIA_FAST = JIA | {"supply": 1.2, "rate": 1e9 / 540}
NEURRAM = {"bits": 6, "node": 130, "supply": 1.8, "rate": 1e9 / 4228}
CONVERTERS = (
    Converter("Jia at 0.85 V", "princeton_sram", "energy", 1790, JIA_SLOW),
    Converter("Jia at 1.2 V", "princeton_sram", "energy", 3560, JIA_FAST),
    Converter("NeuRRAM", "neurram", "energy", 29.1 * 256, NEURRAM),
    Converter("Jia", "princeton_sram", "area", 0.497e6 / 256, JIA_SLOW),
    Converter("NeuRRAM", "neurram", "area", 1270, NEURRAM),
    Converter("Sinangil", "tsmc", "area", 1596 / 16, {"bits": 4, "node": 7}),
)
