"""Timing mode takes, for each kind of layer, the rates in the manual's table."""

import numpy as np
import pytest
from conftest import ROOT

NETWORK = """input: [2, 10, 10]
batch: 200
layers:
  - {name: convolution, type: conv2d, out_channels: 8, kernel: 3, padding: 1}
  - {type: reshape, shape: [8, 100]}
  - {name: sequence, type: linear, out_features: 20}
  - {type: flatten}
  - {name: linear, type: linear, out_features: 50}
"""
KINDS = {
    "convolution": "convolutions",
    "sequence": "linear layers on sequences",
    "linear": "plain linear layers",
}
OPTIMIZERS = ["analog_sgd", "tiki_taka", "ttv2", "chopped_ttv2", "agad", "mixed_precision"]
ON, OFF = "assume.by_layer_kind=true", "assume.by_layer_kind=false"


def documented(config, kind):
    lines = (ROOT / "docs" / "config.md").read_text().replace("`", "").splitlines()

    def cells(start):
        return next(line for line in lines if line.startswith(start)).split("|")[3:-1]

    pairs = zip(cells("| config | layers |"), cells(f"| {config} | {kind} |"), strict=True)
    return {f"assume.{name.strip()}": float(rate) for name, rate in pairs if rate.strip()}


def layers_of(report):
    return {layer["name"]: layer for layer in report["layers"]}


def retry_rates(report):
    reads = {name: layer["forward"] for name, layer in layers_of(report).items() if layer["tiles"]}
    return {name: each["retry_matvecs"] / each["matvecs"] for name, each in reads.items()}


def rate_lines(report):
    return [line for line in report["assumptions"] if line.startswith("assume.")]


@pytest.mark.parametrize("config", ["pcm_inference", *OPTIMIZERS])
def test_counts_and_assumptions_follow_the_table(sim, config):
    report = sim.report(config, sim.write("net.yaml", NETWORK), ON)
    listed = dict(line.split(":")[0].split(" = ") for line in rate_lines(report))
    for kind, words in KINDS.items():
        rates, layer = documented(config, kind), layers_of(report)[kind]
        forward, update = layer["forward"], layer["update"]
        retries = rates["assume.retry_rate"] * forward["matvecs"]
        assert forward["retry_matvecs"] == pytest.approx(retries, abs=1)
        if config == "analog_sgd":
            pulses = rates["assume.pulse_density"] * layer["weights"] * update["rank_one_updates"]
            assert update["pulses"] == pytest.approx(pulses, abs=1)
        for key, rate in rates.items():
            assert listed[key] == f"{rate:g}" or f"{rate:g} in {words}" in listed[key], key


@pytest.mark.parametrize("kind", KINDS)
def test_a_layer_costs_what_its_rates_cost_when_given_as_keys(sim, kind):
    file = sim.write("net.yaml", NETWORK)
    given = [f"{key}={rate}" for key, rate in documented("ttv2", kind).items()]
    by_kind, by_keys = (layers_of(sim.report("ttv2", file, *how)) for how in ([ON], [OFF, *given]))
    for name in KINDS:
        energies = [
            [layers[name]["energy_by_component_j"][part] for part in ("crossbar", "update")]
            for layers in (by_kind, by_keys)
        ]
        assert np.allclose(*energies, rtol=1e-9, atol=0) == (name == kind)


def test_without_the_key_every_layer_has_the_rates_of_the_release(sim):
    config = sim.write("chip.yaml", "optimizer: {kind: none}\n")
    report = sim.report(config, sim.write("net.yaml", NETWORK))
    assert retry_rates(report) == pytest.approx(dict.fromkeys(KINDS, 0.69), abs=0.005)
    assert rate_lines(report)[0] == "assume.retry_rate = 0.69: retries per forward mat-vec."


@pytest.mark.parametrize("rate", [2, 0.69])
def test_a_given_rate_holds_for_every_kind_and_leaves_the_others(sim, rate):
    file = sim.write("net.yaml", NETWORK)
    report = sim.report("pcm_inference", file, f"assume.retry_rate={rate}", ON)
    assert retry_rates(report) == pytest.approx(dict.fromkeys(KINDS, rate), abs=0.005)
    assert rate_lines(report)[0].startswith(f"assume.retry_rate = {rate}:")
    assert rate_lines(report)[1:] == rate_lines(sim.report("pcm_inference", file, ON))[1:]


@pytest.mark.parametrize(
    ("shape", "layer", "kind"),
    [
        ([4, 9], "type: conv1d, out_channels: 3, kernel: 3", "convolution"),
        ([4, 3, 3], "type: conv2d, out_channels: 3, kernel: 1", "convolution"),
        ([4, 3, 3], "type: conv_transpose2d, out_channels: 3, kernel: 2", "convolution"),
        ([4, 9, 1], "type: conv2d, out_channels: 3, kernel: 1", "sequence"),
        ([1, 4], "type: linear, out_features: 3", "sequence"),
        ([5, 4], "type: attention, heads: 2", "sequence"),
        ([5, 4], "type: lstm, hidden_size: 3", "sequence"),
        ([4, 3, 3], "type: conv2d, out_channels: 3, kernel: 3", "linear"),
    ],
)
def test_the_report_names_only_the_kind_that_the_workload_has(sim, shape, layer, kind):
    file = sim.write("net.yaml", f"input: {shape}\nlayers: [{{{layer}}}]\n")
    rate = documented("pcm_inference", kind)["assume.retry_rate"]
    where = "" if kind == "linear" else f" in {KINDS[kind]}"
    first = rate_lines(sim.report("pcm_inference", file, ON))[0]
    assert first.startswith(f"assume.retry_rate = {rate:g}{where}:")


def test_a_profile_replaces_the_rates_of_every_kind(sim):
    file = sim.write("net.yaml", NETWORK)
    sim.report("pcm_inference", file, "--batch 4 --mode functional --save-profile p.json")
    on, off = (sim.report("pcm_inference", file, "--profile p.json", key) for key in (ON, OFF))
    assert on["total"] == off["total"]
    assert not rate_lines(on)
