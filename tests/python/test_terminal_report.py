"""The terminal's report leads with the answer, and --details adds the rest."""

import re

import pytest
from conftest import ROOT
from manual import joules, labelled

DETAILS = ("Static energy", "Memory", "Busiest", "Energy goes by", "Read / written", "Passes")


def answer_of(report):
    """The labels of the paragraph after the headline."""
    lines = report.split("\n\n")[1].splitlines()
    return [line[:16].strip() for line in lines if not line.startswith(" ")]


def assumptions_of(report):
    paragraph = report.partition("\nAssumptions\n")[2].split("\n\n")[0]
    return [" ".join(line.split()) for line in paragraph.split("  * ")[1:]]


@pytest.mark.parametrize("config", ["tiki_taka", "pcm_inference", "systolic"])
def test_costs_come_first_and_their_parts_add_up(sim, config):
    total = sim.report(config, "lenet5")["total"]
    used = sum(energy > 0 for energy in total["energy_by_component_j"].values())
    for option, count in (("", 4), ("--details", used)):
        text = sim.run(config, "lenet5", option).stdout
        assert answer_of(text)[:3] == ["Latency", "Energy", "Area"]
        whole, *parts = joules(labelled(text, "Energy"))
        assert len(parts) == count
        assert whole == pytest.approx(total["energy_j"], rel=5e-3)
        assert sum(parts) == pytest.approx(total["energy_j"], rel=5e-3)
        assert max(map(len, text.splitlines())) <= 120


def test_details_add_lines_and_change_no_other(sim):
    brief, full = (sim.run("tiki_taka", "mlp", option).stdout for option in ("", "--details"))
    for label in DETAILS:
        assert labelled(brief, label) is None
        assert labelled(full, label)
    assert brief.split("\n\n")[2:4] == full.split("\n\n")[2:4]  # the table and the counts
    assert "--details" in brief and "--details" not in full
    sim.report("tiki_taka", "mlp", "--details --out out")
    assert (sim.folder / "out" / "report.txt").read_text() == full
    sim.refuses(("tiki_taka", "mlp", "--details --format json"), "--details")


@pytest.mark.parametrize("config", ["ttv2", "hermes"])
def test_only_lists_are_shortened_among_the_assumptions(sim, config):
    whole = [" ".join(line.split()) for line in sim.report(config, "mlp")["assumptions"]]
    assert assumptions_of(sim.run(config, "mlp", "--details").stdout) == whole
    brief = assumptions_of(sim.run(config, "mlp").stdout)
    rates = [line for line in whole if line.startswith("assume.")]
    (share,) = [line for line in whole if "rest on these rates" in line]
    (folded,) = [line for line in brief if line.startswith("Timing mode has no values")]
    assert f"assumes {len(rates)} rates, such as {rates[0].split(':')[0]}. {share}" in folded
    assert len(brief) == len(whole) - len(rates)
    for line in set(whole) - {*rates, share, *brief}:
        lead, names = line.split(": ")
        first, second, *others = names.split(", ")
        assert f"{lead}: {first}, {second} and {len(others)} more." in brief


def test_wear_is_in_the_answer_only_if_the_devices_do_not_last(sim):
    lasting = sim.run("analog_sgd", "mlp", "endurance.pulses=1e30").stdout
    assert "Wear" not in lasting
    run = ("tiki_taka", "mlp", "endurance.pulses=1e30 endurance.fast_pulses=1000")
    layer = sim.report(*run)["total"]["endurance"]["fast"]["layer"]
    frail = sim.run(*run).stdout
    assert answer_of(frail)[-1] == "Wears out"
    assert re.fullmatch(
        f"the fast array of {layer}, in .*s at .* 1 year", labelled(frail, "Wears out")
    )


def test_a_functional_run_leads_with_its_accuracy_over_time(sim):
    sim.write_images(trained=1, tested=20)
    sim.write("net.yaml", "input: [72]\nlayers: [{type: linear, out_features: 3}]\n")
    run = ("pcm_inference", "net.yaml", "--mode functional --dataset . drift.times=1,90,1h,2d")
    text = sim.run(*run).stdout
    ages = ["After 1.00 s", "After 1.5 minutes", "After 1 hour", "After 2 days"]
    assert text.split("\n\n")[1].startswith("Test set")
    for age, point in zip(ages, sim.report(*run)["drift"], strict=True):
        assert labelled(text, age).startswith(f"accuracy {100 * point['accuracy']:.2f}%")
        assert text.index(age) < text.index("Latency")


def test_a_sampled_latency_has_its_margin(sim):
    sim.write("net.yaml", "input: [8]\nlayers: [{type: linear, out_features: 3}]\n")
    run = ("analog_sgd", "net.yaml", "--mode functional --steps 600")
    report = sim.report(*run)
    margin = report["sampling"]["latency_high_s"] / report["total"]["latency_s"] - 1
    assert f"± {100 * margin:.2f}%" in labelled(sim.run(*run).stdout, "Latency")
    assert "±" not in labelled(sim.run(*run, "simulation.sampling=false").stdout, "Latency")


def test_a_language_model_leads_with_its_tokens(sim):
    model = ROOT / "workloads" / "smollm2_135m" / "config.json"
    text = sim.run("pcm_inference", model, "--prompt 2 --generate 2").stdout
    assert answer_of(text)[:4] == ["Prefill", "Decoding", "Cache", "Latency"]
    assert re.match(r"\S+ \w?s to the first token", labelled(text, "Prefill"))
    assert "samples/s" not in text
