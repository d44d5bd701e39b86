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
        "The assumed mesh is nearly half of the critical path. Most of the rest is the arrays' "
        "reads: an array here takes one vector at a time, although most early layers fill under a "
        "quarter of its rows. The chip may unroll such layers within an array."
    )
    figure = "ResNet-50 at 4 bits"
    yield Row(Kind.NETWORK, JIA, f"{figure}, rate", "images/s", 581, total["samples_per_s"], cause)
    yield Row(Kind.NETWORK, JIA, f"{figure}, an image", "µJ", 1e6 / 3000, total["energy_j"] * 1e6)
