"""A whole network on a measured chip of which only the peak figures are calibrated."""

from collections.abc import Iterator

from validation.rows import Kind, Row
from validation.runs import ARRAY, at_peak, linear, run_shipped

JIA = "Jia 2021"


def jia_2021() -> Iterator[Row]:
    peak = at_peak("jia_2021", [1152], [linear(64)], "dac.bits=8 mapping.replication=none")
    teraops = peak.of("network_macs") / 1e12  # two operations for each two columns of 4 bits
    rate, efficiency = 16 * teraops / peak.of("latency_s"), teraops / peak.energy(*ARRAY)
    yield Row(Kind.CALIBRATION, JIA, "peak rate at 8 bits", "TOPS", 3, rate)
    yield Row(Kind.CALIBRATION, JIA, "peak efficiency at 8 bits", "TOPS/W", 30, efficiency)

    total = run_shipped("jia_2021", "resnet50", "--batch 1")["total"]
    cause = (
        "The first stage has no spare tile, so `conv1` reads its 12,544 vectors on one array. That "
        "takes 2.5 ms, and the chip takes 1.7 ms for a whole image, so it must copy such layers or "
        "unroll them within an array. The assumed mesh is a further quarter of the critical path."
    )
    figure = "ResNet-50 at 4 bits"
    yield Row(Kind.NETWORK, JIA, f"{figure}, rate", "images/s", 581, total["samples_per_s"], cause)
    yield Row(Kind.NETWORK, JIA, f"{figure}, an image", "µJ", 1e6 / 3000, total["energy_j"] * 1e6)
