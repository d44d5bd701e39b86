"""Designs that were never built. Their results follow from their inputs, and test bookkeeping."""

from collections.abc import Iterator
from functools import partial

from validation.rows import Kind, Row
from validation.runs import ARRAY, Added, at_peak, linear, simulate


def filled(config: str, matrices: int) -> Added:
    """Every array at work, on a chain of 128 by 128 matrices."""
    return at_peak(config, [128], [linear(128)] * matrices)


def isaac() -> Iterator[Row]:
    row = partial(Row, Kind.SUM, "ISAAC")
    peak = filled("isaac", 168 * 12)
    total, seconds = peak.large["total"], peak.of("latency_s")
    watts, areas = peak.of("energy_j") / seconds, total["area_by_component_mm2"]
    tiles_watts = watts - peak.large["config"]["link.static_power"]
    tiles_area = total["area_mm2"] - areas["link"]
    gops = 2 * peak.of("network_macs") / seconds / 1e9
    yield row("chip power", "W", 65.8, watts)
    yield row("chip area", "mm²", 85.4, total["area_mm2"])
    yield row("tile power", "mW", 330, tiles_watts / 168 * 1e3)
    yield row("tile area", "mm²", 0.372, tiles_area / 168)
    yield row(
        "ADCs' share of tile power", "%", 58, 100 * peak.energy("adc") / seconds / tiles_watts
    )
    yield row("ADCs' share of tile area", "%", 31, 100 * areas["adc"] / tiles_area)
    yield row("peak efficiency", "GOPS/W", 627.5, gops / watts)
    yield row("peak density", "GOPS/mm²", 478.95, gops / total["area_mm2"])
    middle = simulate("isaac", [128], [linear(128)] * 3)["layers"][1]
    yield row(
        "buffer to buffer",
        "ns",
        2200,
        middle["forward"]["latency_s"] * 1e9,
        "The paper gives each of four buffer and digital stages a whole 100 ns cycle; here they "
        "take the time that their bandwidths need.",
    )


def puma() -> Iterator[Row]:
    row = partial(Row, Kind.SUM, "PUMA")
    peak = filled("puma", 138 * 16)
    yield row("chip power", "W", 62.5, peak.of("energy_j") / peak.of("latency_s"))
    yield row("chip area", "mm²", 90.6, peak.large["total"]["area_mm2"])
    one = simulate("puma", [128], [linear(128)])["total"]
    yield row("mat-vec time", "ns", 2304, one["busiest"]["tile"]["busy_s"] * 1e9)
    yield row(
        "mat-vec energy",
        "nJ",
        43.97,
        sum(one["energy_by_component_j"][name] for name in (*ARRAY, "management")) * 1e9,
        "The paper charges full power for 18 stages of 128 ns; each unit works in only 16.",
    )


def update_time(options: str) -> float:
    report = simulate("rasch", [512], [linear(512)], f"--batch 100 --steps 2 {options}")
    return float(report["total"]["update"]["latency_s"] / report["total"]["samples"] * 1e9)


def rasch() -> Iterator[Row]:
    agad = "optimizer.kind=agad optimizer.in_chop_prob=0.1 optimizer.in_chop_random=false"
    for name, published, options in (
        ("SGD", 30.9, "optimizer.kind=sgd"),
        ("TTv2", 56.3, ""),
        ("chopped TTv2", 56.3, "optimizer.kind=chopped_ttv2"),
        ("AGAD", 62.1, agad),
        (
            "AGAD, 1 pulse, every 10th",
            17.1,
            f"{agad} update.desired_bl=1 optimizer.transfer_every=10",
        ),
        ("mixed precision", 3024.5, "optimizer.kind=mixed_precision optimizer.transfer_every=1"),
    ):
        yield Row(Kind.SUM, "Rasch", f"update time, {name}", "ns", published, update_time(options))


def rpu() -> Iterator[Row]:
    row = partial(Row, Kind.UNCONFIRMED, "RPU")
    alone = "chip.tiles=1 dram.bandwidth=1e18 buffer.bandwidth=1e18 digital.lanes=4096"
    peak = at_peak("rpu", [4096], [linear(4096)], f"{alone} --task inference")
    seconds = peak.of("latency_s")
    watts = peak.energy(*ARRAY) / seconds + peak.large["config"]["tile.leakage"]
    tops = 2 * peak.of("network_macs") / seconds / 1e12
    areas = peak.large["total"]["area_by_component_mm2"]
    yield row("tile power", "W", 2.0, watts)
    yield row("tile area", "mm²", 2.68, sum(areas[name] for name in ARRAY))
    yield row("read rate", "TOPS", 419, tops)
    yield row("read efficiency", "TOPS/W", 210, tops / watts)
    training = simulate("rpu", [4096], [linear(4096, name="fc")], f"{alone} --explain fc")
    items = training["explanations"][0]["phases"][-1]["items"]
    train = next(item["time_s"] for item in items if item["item"] == "pulse_line")
    yield row("update time", "ns", 20, train * 1e9)
