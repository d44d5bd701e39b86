"""Measured designs with their own parts replaced by the library's, which never saw them."""

from collections.abc import Iterator
from dataclasses import dataclass

from validation.rows import Kind, Row
from validation.runs import ARRAY, Report, array_area, array_energy, linear, simulate

OWN_KEYS = ("adc.", "dac.", "crossbar.")
WANG_CAUSE = (
    "The library has no C-2C ladders, nor the seven idle weights of each multiplier, and its SAR "
    "law is used two bits past its fitted range."
)


@dataclass(frozen=True)
class Design:
    name: str
    shape: tuple[int, int]
    parts: tuple[str, str, str]
    """The library's ADC, DAC and cell of the kinds that the paper describes."""
    inputs: str
    """What else the paper says of the design, as opposed to its results."""
    picojoules: float
    energy_cause: str
    mm2: float
    area_cause: str
    area_covers: tuple[str, ...] = ARRAY


DESIGNS = (
    Design(
        "HERMES",
        (256, 256),
        ("oscillator", "pulse_width", "pcm"),
        "",
        0.86e6 / 64,
        "The library's oscillator is a stand-alone converter scaled up from 5 nm. The chip's also "
        "regulates its column for 127 ns, for which the library has only an assumed 20 µA.",
        0.64,
        "The library has no area for programming circuits, regulators or control, and its cells "
        "are far smaller than one with four devices and eight transistors.",
    ),
    Design(
        "NeuRRAM",
        (128, 256),
        ("sar", "voltage", "reram"),
        "crossbar.read_voltage=0.5 crossbar.read_time=10ns",
        65536 / 16.0,
        "The library makes one pass and one conversion. The chip pulses its word lines three "
        "times, through large access transistors, and integrates seven times.",
        256 * 1270e-6,
        "ZigZag-IMC's law is for a capacitor array, scaled here from 28 to 130 nm. A neuron reuses "
        "one pair of capacitors.",
        ("adc",),
    ),
    Design(
        "Jia",
        (2304, 256),
        ("sar", "voltage", "sram"),
        "dac.encoding=bit_stream crossbar.devices_per_weight=1",
        4 * 256 * (9.7 + 1.79),
        "The library gives a cell and its line under 1 fJ. The macro spends 4.2 fJ, with input "
        "drivers that ZigZag-IMC's law counts as free at one bit.",
        3.799,
        "",
    ),
    Design(
        "Sinangil",
        (64, 16),
        ("flash", "pulse_width", "sram"),
        "assume.crossbar_load=0.4",
        5.84,
        "",
        2556e-6,
        "",
    ),
    Design(
        "Wang",
        (64, 16),
        ("sar", "voltage", "sram"),
        "",
        2048 / 32.0,
        WANG_CAUSE,
        0.124,
        WANG_CAUSE,
    ),
)


def check_blind(design: Design, report: Report) -> None:
    for key, figure in report["figures"].items():
        if key.startswith(OWN_KEYS) and design.name.lower() in str(figure).lower():
            raise RuntimeError(f"{design.name}: {key} comes from the design itself")


def blind() -> Iterator[Row]:
    for design in DESIGNS:
        adc, dac, cell = design.parts
        parts = f"adc.part={adc} dac.part={dac} crossbar.part={cell} crossbar.wire_part=gated"
        rows, columns = design.shape
        report = simulate(
            design.name.lower(), [rows], [linear(columns)], f"{parts} {design.inputs}"
        )
        check_blind(design, report)
        energy, area = array_energy(report) * 1e12, array_area(report, design.area_covers)
        yield Row(
            Kind.BLIND,
            design.name,
            "mat-vec energy",
            "pJ",
            design.picojoules,
            energy,
            design.energy_cause,
        )
        figure = "tile area" if design.area_covers == ARRAY else "a tile's converters' area"
        yield Row(Kind.BLIND, design.name, figure, "mm²", design.mm2, area, design.area_cause)
