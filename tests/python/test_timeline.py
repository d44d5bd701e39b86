import json
from collections import Counter, defaultdict

import pytest
from conftest import FASHION

NAME = '</script>"\\=1+1'


def traced(sim, *arguments):
    report = sim.report(*arguments, "--trace trace.json")
    events = json.loads((sim.folder / "trace.json").read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[names[event["tid"]]].append(event)
    return report, tracks


def slices_of(tracks):
    return [each for track in tracks.values() for each in track]


def test_the_trace_has_every_transaction_and_no_overlap_on_a_track(sim):
    report, tracks = traced(sim, "ttv2", "lenet5", "--batch 2 --steps 2")
    total, slices = report["total"], slices_of(tracks)
    assert sum(each["args"]["transactions"] for each in slices) == total["transactions"]
    assert (
        sum(each["args"].get("matvecs", 0) for each in slices if each["cat"] == "forward")
        == (total["forward"]["matvecs"])
    )
    dynamic = total["energy_j"] - total["energy_by_component_j"]["static"]
    assert sum(each["args"]["energy_j"] for each in slices) == pytest.approx(dynamic, rel=1e-7)
    for use in total["busiest"].values():
        busy = sum(each["args"]["occupied_ns"] for each in tracks[use["name"]])
        assert busy == pytest.approx(use["busy_s"] * 1e9)
    for track in tracks.values():
        end = 0
        assert max(Counter(each["ts"] for each in track).values()) <= 4
        for each in track:
            assert round(each["ts"] * 1000) >= end
            assert each["dur"] * 1000 == pytest.approx(each["args"]["occupied_ns"], abs=1.001)
            end = round(each["ts"] * 1000) + round(each["dur"] * 1000)


def test_a_window_keeps_what_reaches_into_it(sim):
    run = ("ideal", "lenet5", "--batch 2")
    whole = slices_of(traced(sim, *run)[1])
    part = slices_of(traced(sim, *run, "--trace-window 10us:20µs")[1])
    assert all(each["ts"] <= 20 and each["ts"] + each["dur"] >= 9.999 for each in part)
    inside = [each for each in whole if each["ts"] < 20 and each["ts"] + each["dur"] > 10.001]
    assert 0 < len(inside) <= len(part) < len(whole)
    assert "nothing happens" in sim.run(*run, "--trace trace.json --trace-window 1s:").stderr
    events = json.loads((sim.folder / "trace.json").read_text())["traceEvents"]
    assert [event["ph"] for event in events] == ["M"]
    for window in ("2ms:1ms", "1ms", "1pJ:", "1:2:3"):
        sim.refuses([*run, "--trace trace.json --trace-window", window], "--trace-window")
    sim.refuses([*run, "--trace-window :1ms"], "needs --trace")


@pytest.mark.slow
def test_the_tests_between_epochs_take_no_time_in_the_trace(sim):
    data = f"--mode functional --dataset {FASHION} --samples 64 --epochs 3"
    report, tracks = traced(sim, "analog_sgd", "mlp", data)
    end = max(each["args"]["done_ns"] for each in slices_of(tracks))
    assert end == pytest.approx(report["total"]["latency_s"] * 1e9)


def test_names_stay_text_in_the_trace(sim):
    sim.write("net.yaml", f"input: [4]\nlayers: [{{name: '{NAME}', type: relu}}]\n")
    assert {each["name"] for each in slices_of(traced(sim, "ideal", "net.yaml")[1])} == {NAME}
