"""--vcd, read back through GTKWave's own converters."""

import csv
import shutil
import subprocess
from itertools import pairwise

import pytest


def read_vcd(text):
    """Each signal's changes, by its dotted name."""
    scopes, names, changes, time = [], {}, {}, 0
    words = iter(text.split())
    for word in words:
        if word == "$scope":
            scopes.append([next(words) for _ in range(3)][1])
        elif word == "$upscope":
            scopes.pop()
        elif word == "$var":
            _, _, code, name = (next(words) for _ in range(4))
            names[code] = ".".join([*scopes[1:], name])
        elif word == "$enddefinitions":
            break
    for word in words:
        if word[0] == "#":
            assert int(word[1:]) >= time
            time = int(word[1:])
        elif word[0] != "$":
            code = next(words) if word[0] in "br" else word[1:]
            value = (
                float(word[1:])
                if word[0] == "r"
                else int(word[1:] if word[0] == "b" else word[0], 2)
            )
            changes.setdefault(names[code], {})[time] = value
    return changes


def high_time(changes):
    times = sorted(changes)
    return sum(end - begin for begin, end in pairwise(times) if changes[begin])


def test_gtkwave_reads_what_the_report_and_the_log_say(sim):
    if shutil.which("vcd2fst") is None:
        pytest.skip("gtkwave is not installed")
    report = sim.report("tiki_taka", "mlp", "--batch 4 --vcd run.vcd --log run.tsv tile.rows=128")
    subprocess.run(["vcd2fst", "run.vcd", "run.fst"], cwd=sim.folder, check=True)
    changes = read_vcd(subprocess.check_output(["fst2vcd", "run.fst"], cwd=sim.folder, text=True))

    def last(name):
        return changes[name][max(changes[name])]

    total, phases = report["total"], ("forward", "backward", "update")
    assert last("matvecs") == sum(total[phase]["matvecs"] for phase in phases)
    assert last("dynamic_energy_j") == pytest.approx(
        sum(total[phase]["energy_j"] for phase in phases)
    )
    assert max(max(each) for each in changes.values()) == round(total["latency_s"] * 1e12)
    for phase in phases:
        busy = high_time(changes[f"layers.l2_fc2_{phase}"])
        assert busy == round(report["layers"][2][phase]["busy_s"] * 1e12) > 0
    with open(sim.folder / "run.tsv") as log:
        rows = [
            row
            for row in csv.DictReader(log, delimiter="\t")
            if row["resource"] == "chip0_cluster1_core"
        ]
    spans = sum(float(row["end_ns"]) - float(row["start_ns"]) for row in rows)
    assert high_time(changes["chip0.cluster1.core_busy"]) == round(1000 * spans) > 0


def test_odd_names_stay_single_signals_and_a_bad_path_is_refused(sim):
    layers = '[{name: "a $end b", type: relu}, {name: "a.[end] b", type: tanh}]'
    sim.report("ideal", sim.write("odd.yaml", f"input: [4]\nlayers: {layers}\n"), "--vcd run.vcd")
    names = {name for name in read_vcd((sim.folder / "run.vcd").read_text()) if "layers" in name}
    assert names == {"layers.l0_a__end_b_forward", "layers.l1_a__end__b_forward"}
    sim.refuses(("ideal", "mlp", "--vcd missing/run.vcd"), "missing/run.vcd")
