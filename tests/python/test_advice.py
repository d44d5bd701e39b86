"""The keys that a report names do what it says."""

import pytest
from random_cases import how_many, random_case

# Those that an architect would try, whether or not the report names them.
USUAL_LIMITS = [
    *(
        {"key": key, "direction": "raise"}
        for key in ("adc.count", "digital.lanes", "manager.lanes", "buffer.bandwidth")
    ),
    *({"key": f"{unit}.bandwidth", "direction": "raise"} for unit in ("noc", "dram", "link")),
    {"key": "crossbar.read_time", "direction": "lower"},
]


def gain_of(sim, case, report, lever, field):
    """Of doubling or halving a key, as a share of the run's figure."""
    value = report["config"][lever["key"]]
    half = value // 2 if isinstance(value, int) else value / 2
    moved = 2 * value if lever["direction"] == "raise" else half
    return 1 - sim.report(*case, f"{lever['key']}={moved}")["total"][field] / report["total"][field]


@pytest.mark.slow
def test_the_first_limit_gains_at_least_half_as_much_as_the_best_key(sim):
    cases, misses = how_many(10), []
    for seed in range(cases):
        case = random_case(sim, seed)
        report = sim.report(*case)
        limits = report["total"]["limits"]
        shares = [limit["share"] for limit in limits]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(1, abs=0.01)
        levers = {lever["key"]: lever for lever in limits[:4] + USUAL_LIMITS}
        gains = [gain_of(sim, case, report, lever, "latency_s") for lever in levers.values()]
        if gains[0] < max(gains) / 2:
            misses.append(seed)
    print(f"{len(misses)} of {cases} cases miss: {misses}")
    assert len(misses) <= cases / 10


@pytest.mark.parametrize(
    ("setting", "key", "direction"),
    [
        ("adc.count=1", "adc.count", "raise"),
        ("crossbar.read_time=10us", "crossbar.read_time", "lower"),
        ("dram.bandwidth=1MB/s", "dram.bandwidth", "raise"),
        ("cluster.tiles=1 noc.bandwidth=1MB/s", "noc.bandwidth", "raise"),
        ("pulse.slot_time=100us", "pulse.slot_time", "lower"),
        ("power.wake_time=1ms", "power.wake_time", "lower"),
    ],
)
def test_a_unit_that_is_far_too_slow_leads_the_limits(sim, setting, key, direction):
    first = sim.report("analog_sgd", "mlp", "--batch 4", setting)["total"]["limits"][0]
    assert (first["key"], first["direction"]) == (key, direction)
    assert first["share"] > 0.8


def test_training_is_not_told_to_replicate(sim):
    total = sim.report("analog_sgd", "lenet5", "--batch 1")["total"]
    assert "replication" not in total["bottleneck"]["keys"] + str(total["limits"])


@pytest.mark.parametrize("config", ["tiki_taka", "pcm_inference", "mixed_precision"])
def test_halving_a_key_that_prices_energy_saves_half_of_its_share(sim, config):
    case = (config, "lenet5", "--batch 2")
    report = sim.report(*case)
    levers = [each for each in report["total"]["energy_limits"] if "bits" not in each["key"]]
    for lever in levers[:3]:
        gain = gain_of(sim, case, report, lever, "energy_j")
        assert gain == pytest.approx(lever["share"] / 2, rel=0.05), lever


def test_the_report_says_how_much_rests_on_assumed_retries(sim):
    without, twice = (
        sim.report("pcm_inference", "lenet5", f"--batch 8 assume.retry_rate={rate}")["total"]
        for rate in (0, 1)
    )
    assert without["assumed_share"]["latency"] == 0
    measured = 1 - without["latency_s"] / twice["latency_s"]
    assert 0.7 * measured < twice["assumed_share"]["latency"] <= measured
    assert twice["assumed_share"]["energy"] > without["assumed_share"]["energy"] > 0
