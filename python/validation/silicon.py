"""Measured chips and macros, on their own configs."""

from collections.abc import Iterator
from functools import partial

from validation.rows import Kind, Row
from validation.runs import ARRAY, Report, array_area, array_energy, at_peak, linear, simulate

NO_HOST = "dram.latency=0 dram.bandwidth=1e18 dram.byte_energy=0 dma.latency=0"
# Input bits, output bits, the chip's TOPS, and TOPS/W.
NEURRAM = (
    (1, 3, 2.12, 43.1),
    (2, 4, 1.79, 40.3),
    (3, 5, 1.17, 23.1),
    (4, 6, 0.744, 16.0),
    (5, 7, 0.525, 11.0),
    (6, 8, 0.418, 8.26),
    (7, 9, 0.344, 7.75),
    (8, 10, 0.264, 6.44),
)
SINANGIL_BY_OUTPUT = {
    0: 3.36,
    1: 4.56,
    2: 5.03,
    4: 5.44,
    6: 5.84,
    8: 6.29,
    10: 6.66,
    12: 7.04,
    15: 7.80,
}
SINANGIL_BY_SUPPLY = {0.65: 5.11, 0.7: 5.88, 0.9: 10.25, 1.0: 13.13}
# Volts, TOPS/W, and TOPS/mm² on 0.124 mm².
WANG = (
    (0.7, 32.0, 2.377),
    (0.8, 22.59, 2.858),
    (0.9, 18.44, 3.2),
    (1.0, 16.38, 3.596),
    (1.1, 15.47, 3.941),
)


def kind_of(is_calibrated: bool) -> Kind:
    return Kind.CALIBRATION if is_calibrated else Kind.PREDICTION


def hermes() -> Iterator[Row]:
    for phases, tops, microjoules in ((1, 63.1, 0.86), (4, 16.1, 3.38)):
        row = partial(Row, kind_of(phases == 1), "HERMES")
        peak = at_peak("hermes", [256], [linear(256)] * 64, f"crossbar.read_phases={phases}")
        rate = 2 * peak.of("network_macs") / peak.of("latency_s") / 1e12
        yield row(f"{phases}-phase rate", "TOPS", tops, rate)
        yield row(
            f"{phases}-phase mat-vec on all cores",
            "µJ",
            microjoules,
            peak.energy(*ARRAY) * 1e6,
            "A cell conducts in only one phase, and the library's assumed current gives the cells "
            "15% of the calibration point. The chip's energy follows the phases almost wholly.",
        )
    yield Row(Kind.CALIBRATION, "HERMES", "core area", "mm²", 0.64, array_area(peak.large))
    cause = (
        "The one calibration point covers arrays and converters only. The chip's digital units "
        "and links have no confirmed figures, and the generic ones are wider and cheaper. The "
        "layers' shapes are recalled."
    )
    convolution: list[dict[str, object]] = [linear(224, bias=True), {"type": "relu"}]
    lstm: list[dict[str, object]] = [{"type": "lstm", "hidden_size": 504}]
    for name, shape, layers, microseconds, microjoules in (
        ("ResNet-9 layer", [2016], convolution, 1.52, 1.51),
        ("LSTM step", [1, 504], lstm, 1.43, 5.24),
    ):
        total = simulate("hermes", shape, layers, f"crossbar.read_phases=4 {NO_HOST}")["total"]
        row = partial(Row, Kind.PREDICTION, "HERMES")
        yield row(f"{name}, time", "µs", microseconds, total["latency_s"] * 1e6, cause)
        yield row(f"{name}, energy", "µJ", microjoules, total["energy_j"] * 1e6, cause)


def neurram() -> Iterator[Row]:
    cause = (
        "One point cannot tell a fixed cost for each mat-vec, or a dearer conversion step, from "
        "the cost of an integration."
    )
    for inputs, outputs, tops, efficiency in NEURRAM:
        row = partial(Row, kind_of(inputs == 4), "NeuRRAM")
        bits = f"dac.bits={max(inputs, 2)} adc.bits={outputs}"
        peak = at_peak("neurram", [128], [linear(256)], bits)
        teraops = 2 * peak.of("network_macs") / 1e12
        point = f"{inputs}-bit in{' (run as 2)' if inputs == 1 else ''}, {outputs}-bit out"
        yield row(f"rate, {point}", "TOPS", tops, 48 * teraops / peak.of("latency_s"), cause)
        yield row(
            f"efficiency, {point}",
            "TOPS/W",
            efficiency,
            teraops / peak.energy(*ARRAY),
            "The paper's own breakdown adds up to 11% less energy here." if inputs == 6 else cause,
        )


def jia() -> Iterator[Row]:
    row = partial(Row, Kind.SUM, "Jia")
    seconds = {}
    for volts, tops, efficiency in ((0.85, 0.874, 400), (1.2, 2.185, 192)):
        clock = f"manager.frequency={40 if volts < 1 else 100}MHz"
        options = f"technology.supply={volts} {clock} forward.noise_management=none"
        for bits in (4, 8):
            peak = at_peak("jia", [2304], [linear(256)], f"{options} dac.bits={bits}")
            seconds[bits] = peak.of("latency_s")
        one_bit_teraops = 8 * 2 * peak.of("network_macs") / 1e12
        yield row(f"1-bit rate at {volts} V", "TOPS", tops, one_bit_teraops / seconds[8])
        yield row(
            f"1-bit efficiency at {volts} V",
            "TOPS/W",
            efficiency,
            one_bit_teraops / peak.energy(*ARRAY),
        )
    yield Row(
        Kind.PREDICTION,
        "Jia",
        "time of 8-bit inputs over 4-bit ones",
        "",
        9.4 / 4,
        seconds[8] / seconds[4],
        "The chip's own memory limits it at 8 bits, and the generic buffer does not.",
    )
    yield Row(
        Kind.CALIBRATION, "Jia", "array, control and ADCs", "mm²", 3.799, array_area(peak.large)
    )


def sinangil_at(output: float, options: str = "") -> Report:
    """Inputs and weights share the output evenly, as in CiMLoop's reading of the paper."""
    exact = "forward.noise_management=none forward.inp_res=0 device.kind=constant_step"
    exact += " device.w_max=1 device.w_min=-1 device.w_max_dtod=0 device.w_min_dtod=0"
    return simulate("sinangil", [64], [linear(16)], f"{exact} {options}", (output / 15) ** 0.5)


def sinangil() -> Iterator[Row]:
    peak = at_peak("sinangil", [64], [linear(16)], NO_HOST)
    rate = 2 * peak.of("network_macs") / peak.of("latency_s") / 1e9
    yield Row(Kind.SUM, "Sinangil", "rate", "GOPS", 372.4, rate)
    yield Row(Kind.CALIBRATION, "Sinangil", "area", "µm²", 2556, array_area(peak.large) * 1e6)
    cause = (
        "Here only the cells' energy follows the values, in a straight line. The macro's counted "
        "pulses also charge the word lines, which makes a step at small outputs."
    )
    for output, picojoules in SINANGIL_BY_OUTPUT.items():
        simulated = array_energy(sinangil_at(output)) * 1e12
        figure = f"mat-vec at a mean output of {output}"
        yield Row(kind_of(output == 6), "Sinangil", figure, "pJ", picojoules, simulated, cause)
    for volts, picojoules in SINANGIL_BY_SUPPLY.items():
        simulated = array_energy(sinangil_at(15, f"technology.supply={volts}")) * 1e12
        figure = f"largest mat-vec at {volts} V"
        yield Row(Kind.PREDICTION, "Sinangil", figure, "pJ", picojoules, simulated, cause)


def wang() -> Iterator[Row]:
    cause = "The measured energy grows faster than V² up to 0.9 V, and much more slowly above."
    for volts, efficiency, density in WANG:
        row = partial(Row, kind_of(volts == 0.7), "Wang")
        peak = at_peak("wang", [64], [linear(16)], f"technology.supply={volts} {NO_HOST}")
        teraops = 2 * peak.of("network_macs") / 1e12
        yield row(f"rate at {volts} V", "TOPS", density * 0.124, teraops / peak.of("latency_s"))
        yield row(
            f"efficiency at {volts} V", "TOPS/W", efficiency, teraops / peak.energy(*ARRAY), cause
        )
    yield Row(Kind.CALIBRATION, "Wang", "area", "mm²", 0.124, array_area(peak.large))
    share = peak.large["total"]["area_by_component_mm2"]["adc"] / array_area(peak.large)
    cause = "One factor on the library's areas keeps the library's split, which has no ladders."
    yield Row(Kind.PREDICTION, "Wang", "ADCs' share of the area", "%", 13, 100 * share, cause)
