"""A quantity means the same in a config and in the Python tools."""

import pytest
from conftest import PROGRAM
from crosstile.quantities import parse_quantity


@pytest.fixture(autouse=True)
def _program(monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)


@pytest.mark.parametrize(
    ("key", "text", "value", "unit"),
    [
        ("drift.times", "1y", 365 * 86400, "s"),
        ("drift.times", "2Min", 120, "s"),
        ("drift.times", "3ks", 3000, "s"),
        ("technology.node", "28nm", 28e-9, "m"),
        ("adc.conversion_time", "5ms", 5e-3, "s"),
        ("adc.conversion_time", "80NS", 80e-9, "s"),
        ("adc.area", "3µm²", 3e-12, "m2"),
        ("dram.size", "2GiB", 2**31, "B"),
        ("noc.bandwidth", "8GB/s", 8e9, "B/s"),
        ("digital.frequency", "500mhz", 5e8, "Hz"),
        ("forward.out_noise", "1/8", 0.125, ""),
    ],
)
def test_both_languages_read_the_same_value(sim, key, text, value, unit):
    assert parse_quantity(text) == (value, unit)
    held = sim.report("pcm_inference", "mlp", "--batch 1", f"{key}={text}")["config"][key]
    assert held in (value, [value])


def test_the_unit_alone_tells_the_dimension():
    assert parse_quantity("5 mS") == (5e-3, "S")
    assert parse_quantity("2 MW") == (2e6, "W")
    assert parse_quantity("80%") == (0.8, "")
    assert [parse_quantity(text) for text in ("3 apples", "8Gb/s", "ms", "1e999 s")] == [None] * 4
