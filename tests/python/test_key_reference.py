"""The reference of keys gives each one's meaning, unit and the origin of its default."""

import dataclasses
import enum
import json
import re
import subprocess
from collections import defaultdict, namedtuple

import pytest
from conftest import PROGRAM, reference

Row = namedtuple("Row", "default values unit meaning origin")
REPEATS = {
    "backward.": "forward.",
    "optimizer.transfer_forward.": "forward.",
    "optimizer.transfer_update.": "update.",
    "optimizer.fast_device.": "device.",
}
LAYER = "mapping.layers.NAME."


@pytest.fixture(scope="module")
def rows():
    text = subprocess.run([PROGRAM, "--list-keys"], capture_output=True, text=True, check=True)
    found = re.findall(r"^\| `([\w.]+)` \|(.*)\|$", text.stdout, re.M)
    return {key: Row(*map(str.strip, cells.split("|"))) for key, cells in found}


def test_every_key_of_a_report_has_a_row(sim, rows):
    for key in sim.report("tiki_taka", "mlp")["config"]:
        prefix = next((each for each in REPEATS if key.startswith(each)), "")
        assert key in rows or REPEATS.get(prefix, "") + key.removeprefix(prefix) in rows


def test_every_field_of_a_layer_has_a_row_whose_values_it_takes(sim, rows):
    refusal = sim.run("ideal", "mlp", "mapping.layers.fc1.colour=red").stderr
    offered = re.split(
        r", or |, | or ", refusal.split(" with ")[1].replace(" below it", "").strip()
    )
    fields = {key.removeprefix(LAYER): row for key, row in rows.items() if key.startswith(LAYER)}
    assert sorted(fields) == sorted(offered)
    for field, row in fields.items():
        for value in re.findall(r"\d[\d.e+-]*", row.values) or [row.default]:
            done = sim.run("ideal", "mlp", f"--list-inputs mapping.layers.fc1.{field}={value}")
            assert done.returncode == 0, done.stderr


def test_each_row_stands_on_its_own(rows):
    assert len(rows) > 300
    for key, row in rows.items():
        meaning = row.meaning.partition(" *Needs")[0]
        assert len(meaning.split()) >= 4 and meaning.endswith("."), key
        # These lean on the row above, which a reader who searches for a key does not see.
        assert not re.match(r"(Its|Their|The same|Of|And|That|They)\b", meaning), key
        assert bool(row.unit) == bool(re.search(r"\d to |from \S+( \S+)? to ", row.values)), key
        assert row.origin, f"{key}: give it a source, or a group in sim/config/key_text.cpp"


def is_same(text, value):
    if isinstance(value, enum.Enum):
        value = value.name.lower()
    if isinstance(value, bool | str):
        return text == str(value).lower()
    return value is not None and json.loads(text.removesuffix(" s")) == pytest.approx(
        value, rel=1e-5
    )


@pytest.mark.torch
def test_a_default_that_is_said_to_be_aihwkits_is_aihwkits(rows):
    kit = pytest.importorskip("aihwkit.simulator.configs", reason="aihwkit is not installed")
    from aihwkit.inference import PCMLikeNoiseModel, ReRamCMONoiseModel

    theirs = defaultdict(list)

    def note(section, *holders):
        for holder in holders:
            fields = dataclasses.asdict(holder) if dataclasses.is_dataclass(holder) else holder
            for name, value in fields.items():
                theirs[f"{section}.{name}"].append(value)

    recorded = reference("parameters")
    note("forward", recorded["defaults"]["forward and backward"])
    note("update", recorded["defaults"]["update"])
    note("mapping", recorded["defaults"]["mapping"])
    note("device", *recorded["device defaults"].values())
    note("device", vars(PCMLikeNoiseModel()), vars(ReRamCMONoiseModel()))
    note("device.unit_cell", kit.VectorUnitCell(), kit.OneSidedUnitCell())
    note("optimizer", *(each.get("optimizer", {}) for each in recorded["shipped configs"].values()))
    note("optimizer", kit.ChoppedTransferCompound())
    note("modifier", kit.WeightModifierParameter())
    note("clip", kit.WeightClipParameter())
    note("remap", kit.WeightRemapParameter())
    note("pre_post.input_range", kit.InputRangeParameter())
    claimed = {key: row.default for key, row in rows.items() if row.origin == "aihwkit 1.1"}
    assert len(claimed) > 100
    for key, default in claimed.items():
        assert any(is_same(default, value) for value in theirs[key]), key


def test_the_skew_of_experts_needs_no_analog_tile(rows):
    assert "analog" in rows["assume.retry_rate"].meaning
    assert "analog" not in rows["assume.expert_skew"].meaning
