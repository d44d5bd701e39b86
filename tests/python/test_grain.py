"""Results do not depend on how finely the simulation cuts up the work."""

import pytest
from conftest import DATA
from random_cases import how_many, random_case

FAULTS = DATA / "faults"


def assert_as_with_single_vectors(sim, *case):
    bursts, singles = (sim.report(*case, more)["total"] for more in ("", "simulation.burst=1"))
    for field in ("latency_s", "energy_j"):
        assert bursts[field] == pytest.approx(singles[field], rel=0.03), case


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(how_many(12)))
def test_the_default_burst_is_within_three_percent_of_single_vectors(sim, seed):
    assert_as_with_single_vectors(sim, *random_case(sim, seed))


def test_how_long_a_tile_reads_in_one_direction_is_the_hardwares_choice(sim):
    case = ("analog_sgd", FAULTS / "time-depends-on-burst" / "net.yaml")
    assert_as_with_single_vectors(sim, *case)
    assert_as_with_single_vectors(sim, *case, "tile.turn_vectors=1")
    short, long = (sim.report(*case, f"tile.turn_vectors={n}")["total"] for n in (1, 32))
    assert short["latency_s"] > 1.1 * long["latency_s"]


@pytest.mark.parametrize(("rate", "retries"), [(0.69, 44), (0.1, 6), (1.5, 96)])
def test_assumed_retries_add_up_over_arrays_that_each_read_once(sim, rate, retries):
    file = FAULTS / "assumed-retries-vanish" / "net.yaml"
    forward = sim.report("pcm_inference", file, f"assume.retry_rate={rate}")["total"]["forward"]
    assert (forward["matvecs"], forward["retry_matvecs"]) == (64, retries)


def assert_waits_fit_the_run(sim, *case):
    names = [layer["name"] for layer in sim.report(*case)["layers"]]
    report = sim.report(*case, *(f"--explain {name}" for name in names))
    waits = [
        sum(wait["time_s"] for wait in phase["waits"])
        for explanation in report["explanations"]
        for phase in explanation["phases"]
    ]
    assert max(waits) <= report["total"]["latency_s"]
    return waits


def test_a_layers_waits_in_a_phase_add_up_to_no_more_than_the_run(sim):
    file = FAULTS / "idle-longer-than-run" / "net.yaml"
    assert max(assert_waits_fit_the_run(sim, "analog_sgd", file)) > 0
    for seed in range(4):
        assert_waits_fit_the_run(sim, *random_case(sim, seed))
