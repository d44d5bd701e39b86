"""Parts, their laws, scaling and ranges. Expected figures are worked out from the sources."""

import math
import re

import pytest
from conftest import ROOT
from pytest import approx

ONE_TILE = "input: [100]\nlayers: [{name: fc, type: linear, out_features: 50, bias: false}]\n"
ADC = "source: a test, node: 28 nm, supply: 0.9 V, time: 5 ns, area: 100 um2"


def chip(sim, text, *options):
    config = sim.write("chip.yaml", "extends: 0.1/ideal.yaml\n" + text)
    return sim.report(config, sim.write("net.yaml", ONE_TILE), *options)


def with_adc(fields):
    return f"adc.part: mine\nparts:\n  adc:\n    mine: {{{fields}}}\n"


def per_conversion(report):
    total = report["total"]
    return total["energy_by_component_j"]["adc"] / total["forward"]["adc_conversions"]


def per_converter(report):
    tiles = report["total"]["tiles"]
    return report["total"]["area_by_component_mm2"]["adc"] * 1e6 / 128 / tiles


@pytest.mark.parametrize(
    ("options", "picojoules", "um2"),
    [
        ("adc.part=sar adc.bits=8", 0.70, 2085),
        ("adc.part=oscillator adc.bits=8 crossbar.read_time=1ps", 1.52, 313),
        ("adc.part=ramp adc.bits=8", 11e-3 * 1024, 44),
        ("adc.part=flash adc.bits=4 adc.conversion_time=1us", 15 * 0.027, 450),
    ],
)
def test_shipped_converters_give_their_sources_figures(sim, options, picojoules, um2):
    report = chip(sim, "", options)
    assert per_conversion(report) == approx(picojoules * 1e-12, rel=0.01, abs=0)
    assert per_converter(report) == approx(um2, rel=0.01)


def test_the_survey_laws_follow_bits_rate_and_node(sim):
    def best(bits, rate, node):
        enob = bits - 1.4
        merit = min(213.78 - 2.872 * math.log(rate), 128.31 + 3.2205 * math.ceil(enob))
        return 2.365e10 * 10 ** ((6.0206 * enob + 1.761 - merit) / 10) * node**1.88 * enob**-2.829

    assert best(9.4, 1e8, 32) == approx(1.71, rel=0.01)  # the source's own example
    for bits, rate, node in ((8, 1e8, 32), (11, 2e9, 14)):
        point = f"adc.bits={bits} adc.conversion_time={1 / rate} technology.node={node}nm"
        typical = 6.6 * 2 ** (0.67 * (bits - 9.4)) * (rate / 1e8) ** 0.07 * (node / 28) ** 0.46
        for part, expected in (
            ("survey_best", best(bits, rate, node)),
            ("survey_typical", typical),
        ):
            report = chip(sim, "", f"adc.part={part} {point}")
            assert per_conversion(report) * 1e12 == approx(expected)


@pytest.mark.parametrize(
    ("options", "key", "expected"),
    [
        ("digital.part=integer digital.word_bits=32", "digital.multiply_energy", 3.1e-12),
        ("digital.part=integer digital.word_bits=16", "digital.add_energy", 0.003**0.5 * 1e-12),
        ("digital.part=float digital.word_bits=16", "digital.mac_energy", 1.5e-12),
        ("digital.part=float_7nm digital.word_bits=32", "digital.add_energy", 0.38e-12),
        ("buffer.part=sram buffer.local_size=32KiB", "buffer.byte_energy", 2.5e-12),
        (
            "buffer.global_part=sram_7nm buffer.global_size=1MiB",
            "buffer.global_byte_energy",
            1.75e-12,
        ),
        ("buffer.part=edram buffer.local_size=128KiB", "buffer.area_per_mib", 8 * 0.121e-6),
        ("dram.part=gddr5", "dram.byte_energy", 8 * 14e-12),
        ("noc.part=wide", "noc.byte_energy", 0.15e-12),
        ("link.part=hypertransport", "link.static_power", 10.4),
        ("crossbar.part=ecram", "pulse.energy", 1e-15),
        ("crossbar.wire_part=metal", "crossbar.wire_energy", 0.2e-15 * 0.4 * 0.2**2),
    ],
)
def test_parts_set_the_keys_of_their_section(sim, options, key, expected):
    report = chip(sim, "", options)
    assert report["config"][key] / expected == approx(1)


def test_every_shipped_part_runs_and_the_manual_lists_it(sim):
    page = sim.run("ideal", "mlp", "--list-parts").stdout
    assert page == (ROOT / "docs" / "parts.md").read_text(), "simulate --list-parts > docs/parts.md"
    keys = {"cell": "crossbar.", "wire": "crossbar.wire_", "memory": "buffer.", "router": "noc."}
    keys["control"] = "tile.control_"
    page = page.partition("## scaling")[0] + "## "
    tried = 0
    for kind, section in re.findall(r"^## (\w+)\n(.*?)(?=^## )", page, re.M | re.S):
        for name in re.findall(r"^\*\*`(\w+)`", section, re.M):
            part = f"{keys.get(kind, kind + '.')}part={name}"
            if kind in ("systolic", "digital_imc"):
                part += f" tile.kind={kind}"
            report = chip(
                sim, "", "adc.conversion_time=9ns technology.node=22nm system.chips=2", part
            )
            assert all(figure["source"] for figure in report["figures"].values())
            tried += 1
    assert tried > 30


def test_scaling_moves_a_figure_from_its_own_node_and_supply(sim):
    plain = with_adc(f"energy: 2 pJ, {ADC}")
    assert per_conversion(chip(sim, plain)) * 1e12 == approx(2)
    assert per_conversion(chip(sim, plain, "technology.supply=0.45V")) * 1e12 == approx(0.5)
    moved = chip(sim, plain.replace("28 nm", "32 nm"), "technology.node=14nm")
    assert per_conversion(moved) * 1e12 == approx(2 * (14 / 32) ** 0.46)
    assert per_converter(moved) == approx(100 * (14 / 32) ** 0.9933)
    assert any("do not scale" in line and "tile.leakage" in line for line in moved["assumptions"])
    fixed = with_adc(f"energy: 2 pJ, scaling: none, {ADC}")
    assert per_conversion(chip(sim, fixed, "technology.node=7nm")) * 1e12 == approx(2)


def test_a_law_is_not_scaled_again_by_what_it_takes_as_a_variable(sim):
    own = with_adc(f"energy: {{law: node * supply, unit: fJ}}, {ADC}")
    report = chip(sim, own, "technology.node=10nm technology.supply=0.5")
    assert per_conversion(report) * 1e15 == approx(5)


def test_horowitzs_operations_scaled_to_7_nm_meet_jouppis_on_average(sim):
    ratios = []
    for part, bits in (("integer", 8), ("integer", 32), ("float", 16), ("float", 32)):
        width = f"digital.word_bits={bits} technology.node=7nm digital.part={part}"
        scaled, native = (chip(sim, "", width + suffix)["config"] for suffix in ("", "_7nm"))
        ratios += [scaled[k] / native[k] for k in ("digital.add_energy", "digital.multiply_energy")]
    assert math.prod(ratios) ** (1 / 8) == approx(1, abs=0.02)


def test_scaling_has_no_jump_at_a_parts_own_node(sim):
    own = with_adc(f"energy: {{law: node, unit: fJ}}, {ADC}").replace("0.9 V", "1.2 V")
    for supply in ("auto", "1.2"):
        near = chip(
            sim, own, f"technology.node=27.9nm technology.supply={supply} digital.part=integer"
        )
        assert per_conversion(near) * 1e15 == approx(27.9, rel=0.002)
    macs = [
        chip(sim, "", f"digital.part=integer technology.node={n}nm")["config"] for n in (45, 44)
    ]
    assert macs[1]["digital.mac_energy"] / macs[0]["digital.mac_energy"] == approx(
        (44 / 45) ** 0.57
    )


def test_a_part_may_rescale_what_it_inherits_and_build_on_the_one_that_it_replaces(sim):
    point = "adc.bits=8 technology.node=14nm technology.supply=0.9"
    fixed = chip(sim, with_adc("based_on: sar, scaling: none"), point)
    assert per_conversion(fixed) * 1e12 == approx(0.701, rel=0.001)
    assert any("do not scale" in line and "adc.area" in line for line in fixed["assumptions"])
    doubled = "parts: {adc: {ramp: {based_on: ramp, source: x, energy: {factor: 2}}}}"
    assert per_conversion(chip(sim, doubled, "adc.part=ramp adc.bits=8")) * 1e12 == approx(22.528)
    predictive = "parts: {scaling: {logic: {based_on: predictive}}}"
    options = "digital.part=integer digital.word_bits=8 technology.node=7nm technology.supply=0.9"
    energy = chip(sim, predictive, options)["config"]["digital.add_energy"]
    assert energy * 1e12 == approx(0.03 * 0.0654 / 0.693)


def test_the_drivers_are_large_enough_for_the_finest_layer(sim):
    total = chip(sim, "", "dac.part=capacitive dac.bits=4 mapping.layers.fc.dac_bits=8")["total"]
    assert total["area_by_component_mm2"]["dac"] == approx(512 * 438e-6)


def test_later_settings_win_and_a_part_beats_earlier_keys(sim):
    base = sim.write("base2.yaml", "extends: 0.1/ideal.yaml\nadc.conversion_energy: 7 pJ\n")
    net = sim.write("net.yaml", ONE_TILE)
    for options, picojoules in (
        ("adc.part=ramp adc.bits=8", 11.264),
        ("adc.part=ramp adc.conversion_energy=3pJ", 3),
        ("adc.part=ramp adc.part=none", 7),
    ):
        assert per_conversion(sim.report(base, net, options)) * 1e12 == approx(picojoules)


def test_each_layers_bits_reach_the_law_and_its_fitted_range(sim):
    text = with_adc(f"energy: {{law: bits, unit: pJ}}, fitted: {{bits: [6, 9]}}, {ADC}")
    assert not any("fitted" in line for line in chip(sim, text)["assumptions"])
    options = "mapping.layers.fc.adc_bits=4"
    assert per_conversion(chip(sim, text, options)) * 1e12 == approx(4)
    warning = "warning: the part adc.mine is used at bits = 4, outside its fitted range of 6 to 9"
    assert warning in sim.run("chip.yaml", "net.yaml", options).stderr


def test_a_library_file_is_found_beside_its_config_and_may_build_on_shipped_parts(sim):
    (sim.folder / "lab").mkdir()
    parts = "version: 1\r\nADC:\r\n  Half: {based_on: ramp, source: x, energy: {factor: 0.5}}\r\n"
    (sim.folder / "lab" / "parts.yaml").write_bytes(parts.encode("utf-16"))
    sim.write(
        "lab/chip.yaml", "extends: 0.1/ideal.yaml\nlibrary: parts.yaml\nadc: {part: half, bits: 8}"
    )
    report = sim.report("lab/chip.yaml", sim.write("net.yaml", ONE_TILE))
    assert per_conversion(report) * 1e12 == approx(5.632)


def test_ranges_price_the_same_events_at_both_ends(sim):
    assert "energy_low_j" not in chip(sim, with_adc(f"energy: 2 pJ, {ADC}"))["total"]
    fields = "source: x, scaling: none, time: 5 ns, energy: {value: 2 pJ, range: [1 pJ, 5 pJ]}"
    report = chip(sim, with_adc(fields + ", area: {law: 100, unit: um2, spread: 2}"), "--batch 3")
    total, conversions = report["total"], 3 * 50
    for holder in (total, report["layers"][0]):
        assert (holder["energy_j"] - holder["energy_low_j"]) * 1e12 == approx(conversions)
        assert (holder["energy_high_j"] - holder["energy_j"]) * 1e12 == approx(3 * conversions)
    assert total["area_mm2"] - total["area_low_mm2"] == approx(128 * 50e-6)
    assert total["area_high_mm2"] - total["area_mm2"] == approx(128 * 100e-6)


def test_a_range_of_leakage_is_paid_for_the_whole_latency(sim):
    lanes = (
        "{based_on: vector_unit, source: x, node: 32 nm, lane_leakage: {value: 1 mW, spread: 2}}"
    )
    total = chip(sim, f"digital.part: mine\nparts: {{digital: {{mine: {lanes}}}}}")["total"]
    assert (total["energy_high_j"] - total["energy_j"]) / total["latency_s"] == approx(0.256)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (ADC, "adc.mine: energy is missing"),
        ("energy: 1 pJ, area: 1 um2, time: 1 ns, node: 28 nm", "source is missing"),
        ("energy: 1 pJ, area: 1 um2, time: 1 ns, source: x", "node is missing"),
        ("energy: 1 pJ, area: 1 um2, time: 1 ns, source: x, node: 28", "such as 28 nm"),
        (f"energy: 1 ns, {ADC}", 'expected an energy that is not negative, got "1 ns"'),
        (f"energy: 1 pJ, enrgy: 2 pJ, {ADC}", 'did you mean "energy"'),
        (f"energy: {{value: 1 pJ, law: bits, unit: pJ}}, {ADC}", "exactly one of value, law"),
        (f"energy: {{law: bits}}, {ADC}", "expected the unit of an energy"),
        (f"energy: {{law: bitz, unit: pJ}}, {ADC}", 'did you mean "bits"'),
        (f"energy: {{law: 2 * (bits, unit: pJ}}, {ADC}", "cannot read the formula"),
        (f"energy: {{law: '1,5', unit: pJ}}, {ADC}", "decimal points"),
        (f"energy: {{law: bits = 3, unit: pJ}}, {ADC}", "expected a formula"),
        (f"energy: {{law: 5 - bits, unit: pJ}}, {ADC}", "negative figure at bits = 9"),
        (f"energy: {{law: 1 / (9 - bits), unit: pJ}}, {ADC}", "no finite number at bits = 9"),
        (f"energy: {{law: 'table(bits, 8, 1, 4, 2)', unit: pJ}}, {ADC}", "rising order"),
        (f"energy: {{value: 9 pJ, range: [1 pJ, 2 pJ]}}, {ADC}", "outside its own range"),
        (f"energy: {{value: 1 pJ, spread: 0.5}}, {ADC}", "a factor from 1"),
        (f"energy: 1 pJ, fitted: {{bits: [8, 4]}}, {ADC}", "the lowest is above the highest"),
        (f"energy: {{factor: 2}}, {ADC}", "based_on"),
        ("based_on: mine", "a cycle"),
        (f"energy: 0.5, {ADC}", "expected an energy with its unit"),
        ("based_on: sar, node: 14 nm", "set technology.node instead"),
        ("based_on: survey_best, let: {enob: bits}", "none of the part's own laws uses it"),
        (
            "based_on: sar, source: x, node: 7 nm, time: {value: 1 ns, spread: 2}",
            "only for an energy",
        ),
        (
            "based_on: sar, source: x, node: 7 nm, time: {law: rate, unit: ns}",
            '"rate" is not known',
        ),
        (
            "based_on: sar, source: x, node: 7 nm, time: 0",
            "outside the range of adc.conversion_time",
        ),
    ],
)
def test_a_missing_or_contradictory_figure_is_refused_with_its_line(sim, fields, message):
    config = sim.write("chip.yaml", "extends: 0.1/ideal.yaml\n" + with_adc(fields))
    sim.refuses((config, "mlp"), "chip.yaml:5: adc.mine", message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("adc.part: flsh", 'did you mean "flash"'),
        ("adc.part: survey_best", "give adc.conversion_time"),
        ("dac: {part: pulse_width, encoding: amplitude}", "drives only pulse_width inputs"),
        ("library: absent.yaml", 'cannot find "absent.yaml"'),
        ("parts: {adcs: {}}", 'did you mean "adc"'),
        ("parts: {version: 2}", "version"),
        ("parts: {adc: {ab: {based_on: sar}, a_b: {based_on: sar}}}", "adc.a_b is defined twice"),
    ],
)
def test_a_config_that_misuses_the_library_is_refused(sim, text, message):
    config = sim.write("chip.yaml", f"extends: 0.1/ideal.yaml\n{text}\n")
    sim.refuses((config, "mlp"), "chip.yaml:2", message)


def test_a_setting_that_no_part_heeds_gets_a_warning(sim):
    for options in (
        "technology.node=7nm",
        "adc.part=sar adc.energy_per_bit=1pJ",
        "crossbar.part=sram crossbar.conductance=1uS",
        "crossbar.wire_part=metal crossbar.wire_energy=1aJ",
    ):
        assert "no effect in this run" in sim.run("0.1/ideal", "mlp", options).stderr, options


def test_the_manuals_examples_run(sim):
    chip_text, scaling, validation = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S
    )
    sim.write("my_chip.yaml", chip_text)
    first = sim.report("my_chip.yaml", "vgg8", "--explain fc1")
    assert first["figures"]["adc.conversion_energy"]["source"] == "our test chip, measured in May"
    second = sim.report(sim.write("other.yaml", "extends: my_chip.yaml\n" + scaling), "vgg8")
    assert second["config"]["digital.add_energy"] * 1e12 == approx(
        0.03 * 22 / 45 * (0.8 / 0.9) ** 2
    )
    third = sim.report(sim.write("own.yaml", "extends: my_chip.yaml\n" + validation), "mlp")
    assert third["figures"]["adc.conversion_energy"]["interval_factors"] == [0.8, 1.5]


def test_the_built_in_law_warns_where_no_converter_supports_it(sim):
    assert sim.run("0.1/ideal", "mlp", "adc.bits=10").stderr == ""
    assert (
        "bits = 14, outside its fitted range" in sim.run("0.1/ideal", "mlp", "adc.bits=14").stderr
    )
    assert sim.run("0.1/ideal", "mlp", "adc.bits=14 adc.conversion_energy=9pJ").stderr == ""


def test_the_built_in_parts_are_the_laws_of_a_config_without_parts(sim):
    plain = chip(sim, "", "adc.bits=6")
    assert "figures" not in plain
    assert not {"interval", "energy_low_j"} & set(plain["total"])
    assert per_conversion(plain) * 1e15 == approx(81 * 6 + 0.00081 * 4**6)
    for adc in ("built_in", "sar"):
        parts = f"adc.bits=6 adc.part={adc} dac.part=built_in crossbar.part=built_in"
        named = chip(sim, "", parts)["total"]
        assert named["latency_s"] == plain["total"]["latency_s"]
        for field in ("energy_by_component_j", "area_by_component_mm2"):
            assert named[field] == approx(plain["total"][field], rel=1e-12, abs=0)
    keyed = chip(sim, "", "adc.bits=6 adc.energy_per_bit=1pJ adc.energy_per_level_squared=1fJ")
    assert per_conversion(keyed) * 1e12 == approx(6 + 4.096)


def validated(ends="energy_low: 0.5, energy_high: 3, area_low: 0.9, area_high: 2"):
    own = with_adc(f"energy: 2 pJ, validation: ours, {ADC}")
    return f"{own}  validation:\n    ours: {{source: tests, {ends}}}\n"


def test_an_interval_moves_only_the_figures_of_validated_parts(sim):
    total = chip(sim, validated())["total"]
    joules = 2e-12 * total["forward"]["adc_conversions"]
    mm2 = total["area_by_component_mm2"]["adc"]
    interval = total["interval"]
    assert (interval["energy_low_j"] - total["energy_j"]) / joules == approx(-0.5)
    assert (interval["energy_high_j"] - total["energy_j"]) / joules == approx(2)
    assert (interval["area_low_mm2"] - total["area_mm2"]) / mm2 == approx(-0.1)
    assert (interval["area_high_mm2"] - total["area_mm2"]) / mm2 == approx(1)
    assert "80% interval" in sim.run("pcm_inference", "mlp", "adc.part=sar").stdout


@pytest.mark.parametrize(
    ("fields", "has_interval"),
    [
        ("about: the same", True),
        ("validation: none", False),
        ("source: tests, energy: {factor: 2}, area: {factor: 2}", False),
    ],
)
def test_a_part_inherits_an_interval_unless_it_is_calibrated(sim, fields, has_interval):
    total = chip(sim, with_adc(f"based_on: column_sar, {fields}"))["total"]
    assert ("interval" in total) == has_interval


@pytest.mark.parametrize(
    ("energies", "message"),
    [
        ("energy_low: 4, energy_high: 3", "above energy_high"),
        ("energy_low: 0, energy_high: 3", "a plain factor above 0"),
        ("energy_low: {law: node}, energy_high: 3", "a plain factor above 0"),
        ("energy_low: 1", "energy_high is missing"),
    ],
)
def test_a_validation_that_is_no_interval_is_refused(sim, energies, message):
    config = sim.write("bad.yaml", validated(f"{energies}, area_low: 1, area_high: 1"))
    sim.refuses((config, "mlp"), "bad.yaml:6", "validation.ours", message)
