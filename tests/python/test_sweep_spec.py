import random

import pytest
from conftest import PROGRAM
from crosstile import InputError
from crosstile.program import Simulator
from crosstile.spec import read_spec
from tools import column
from tools import tool as tool

SPEC = """\
version: 1
config: configs/ideal.yaml
workloads: [net.yaml]
seeds: [0, 1]
options:
  batch: 3
set:
  adc.conversion_time: 0.5 µs
grid:
  adc: {bits: [4, 6]}
linked:
  - tile.rows: [48, 96]
    tile.columns: [40, 80]
"""
START = "config: configs/ideal.yaml\nworkload: workloads/mlp.yaml\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    simulator = Simulator()

    def read(text):
        (tmp_path / "spec.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_spec(tmp_path / "spec.yaml", simulator)

    return read


def test_a_spec_runs_with_paths_from_its_own_folder(tool):
    tool.write("study/net.yaml", (tool.folder / "tiny.yaml").read_text())
    rows = tool.sweep(tool.write("study/spec.yaml", SPEC))
    assert list(rows[0])[:6] == [
        "point",
        "workload",
        "seed",
        "adc.bits",
        "tile.rows",
        "tile.columns",
    ]
    assert column(rows, "forward.matvecs", int) == [12, 3] * 4
    assert min(column(rows, "latency_s", float)) > 3 * 0.5e-6


@pytest.mark.parametrize(
    "saved",
    [
        SPEC.encode("utf-8-sig"),
        SPEC.encode("utf-16"),
        SPEC.encode("utf-16-be"),
        SPEC.encode("cp1252"),
        SPEC.replace("\n", "\r\n").encode("utf-16-le"),
        SPEC.replace("\n", "\r"),
        SPEC.replace("\n", " \n\n"),
        SPEC.replace("  batch", "\u00a0\u00a0batch"),
        SPEC.replace("grid", "Grid").replace("adc", "ADC").replace("seeds", "SEEDS"),
        SPEC.replace("adc: {bits: [4, 6]}", "adc.bits: 4, 6"),
        SPEC.replace("[4, 6]", "4..6:2"),
        SPEC.replace("[net.yaml]", "[“net.yaml”]"),
        SPEC.replace("options:\n  batch", "batch"),
        SPEC.replace("  batch: 3", "  <<: {batch: 3}"),
        f"# title\n---\n{SPEC}random:\n...\n",
    ],
    ids=lambda _: "",
)
def test_a_spec_as_people_save_it_gives_the_same_points(read, saved):
    space, _ = read(saved)
    fixed = {"config": "configs/ideal.yaml", "batch": "3", "adc.conversion_time": "0.5 µs"}
    assert space.fixed == fixed
    assert [tuple(point.values()) for point in space.points()] == [
        ("net.yaml", seed, bits, *tile)
        for seed in "01"
        for bits in "46"
        for tile in [("48", "40"), ("96", "80")]
    ]
    assert space.varied == ["workload", "seed", "adc.bits", "tile.rows", "tile.columns"]


def test_random_samples_keep_to_their_ranges_and_kinds(read):
    space, _ = read(
        f"{START}random:\n  samples: 2000\n  keys:\n    adc.bits: {{min: 4, max: 7}}\n"
        "    forward.out_noise: {min: 0, max: 1}\n    dac.encoding: [amplitude, bit_stream]\n"
        "    noc.bandwidth: {min: 100 MB/s, max: 1 TB/s, log: yes}\n"
    )
    points = space.points()
    for bits in "4567":
        assert 420 < column(points, "adc.bits").count(bits) < 580
    assert (
        420 < sum(0.25 < noise < 0.5 for noise in column(points, "forward.out_noise", float)) < 580
    )
    speeds = sorted(column(points, "noc.bandwidth", float))
    assert speeds[0] >= 1e8 and speeds[-1] <= 1e12 and 6e9 < speeds[1000] < 1.6e10
    assert set(column(points, "dac.encoding")) == {"amplitude", "bit_stream"}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid:\n  adc.bits: [4]\n  adc.bits: [5]", ":5: duplicate key .*line 4"),
        ("grid:\n  adc.bits: [4]\n  ADC: {Bits: [5]}", ":5: duplicate key .*:4"),
        ("Workloads: [a]", ":3: duplicate key"),
        ("gird: {}", ':3: unknown key "gird".*"grid"'),
        ("options: {bacth: 2}", '"batch"'),
        ("version: 2", ":3: version: expected 1"),
        ("grid:\n\tadc.bits: [4]", ":4: .*tabs"),
        ("grid: {adc.bits: []}", "at least one value"),
        ("grid: {adc.bits: {min: 2, max: 4}}", "a range is for random"),
        ("grid:\n  forward.out_noise: 0,5", "one number or two"),
        ("set:\n  adc.bits:", ":4: adc.bits: expected a value"),
        ("random: {samples: 0, keys: {adc.bits: [4]}}", "samples: expected a whole number"),
        ("random: {keys: {adc.bits: [4]}}", '"samples" is missing'),
        ("random: {samples: 2, keys: {adc.bits: {min: 5, max: 4}}}", "min below max"),
        ("random: {samples: 2, keys: {dma.latency: {min: 1 pJ, max: 4 pJ}}}", "expected a time"),
        ("search: {trials: 2, keys: {adc.bits: [4]}, constraints: [latency < 2 J]}", "in s"),
        ("---\na: 1", "one YAML document"),
        ("grid: &loop [*loop]", "no complete value"),
        ("grid: " + "[" * 40 + "]" * 40, "nested deeper"),
        ("grid: " + "[" * 500_000, "nest"),
        (LAUGHS, "limit of 200,000 values"),
        ("#" * 2**20, "limit of 1 MiB"),
        ("grid: {tile.rows: 1..999999999999}", "limit of 100,000"),
        ("\0", "expected a text file"),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
def test_a_bad_spec_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=f"spec.yaml.*{message}"):
        read(START + text)


def test_a_value_that_the_simulator_refuses_is_traced_to_its_line(tool):
    tool.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    spec = tool.write("spec.yaml", f"{START}set:\n  dma.latency: 1 µs\n  adc.bits: 1\n")
    tool.refuses(["sweep", spec, "--out out"], "spec.yaml:5: adc.bits: expected a whole number")


def test_a_damaged_spec_is_read_or_refused(read):
    generator, refused = random.Random(1), 0
    whole = f"{SPEC}search:\n  trials: 4\n  keys: {{dac.bits: {{min: 2, max: 5}}}}\n".encode()
    for _ in range(600):
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(damaged))
            damaged[at : at + generator.randrange(4)] = [generator.choice(b"[]{}:,-&*!?|\n \xff9")]
        try:
            assert read(bytes(damaged))[0].points()
        except InputError:
            refused += 1
    assert 200 < refused < 600
