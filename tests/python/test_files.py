"""Files as people save them, input past a limit, and outputs that must stay whole."""

import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

CLEAN = (
    "Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Strides\n"
)
ROWS = "a,9,9,3,3,4,1000,2\nb,1,1,1,1,2048,10,1\n"
SHAPES = [("a", 36_000, 16), ("b", 20_480, 1)]
CURVE = [(pulse * 100, min(pulse, 24 - pulse) ** 0.5 + 1) for pulse in range(25)]


def layers_in(sim, text, encoding="utf-8"):
    (sim.folder / "net.csv").write_bytes(text.encode(encoding))
    layers = sim.report("ideal", "net.csv")["layers"]
    return [(layer["name"], layer["weights"], layer["reuse"]) for layer in layers]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + ROWS + "Total,10,10,4,4,2052,1010,3\n",
        "\n".join(",".join(line.split(",")[::-1]) for line in (CLEAN + ROWS).split("\n")),
        CLEAN + ROWS.replace("1000", '"1,000"').replace("2048", '"2,048"'),
        (CLEAN + ROWS).replace(",", ";").replace("1000", "1\u00a0000").replace("2048", "2'048"),
        '"My\nnetwork"\n\n' + CLEAN + ROWS,
        "sep=;\n" + (CLEAN + ROWS).replace(",", ";").replace(";2\n", ";2,0\n"),
        "```csv\n" + CLEAN + ROWS + "```\n",
        "My net, small, by Ann, draft\n"
        + CLEAN
        + ",px,px,px,px,,,\n"
        + ROWS
        + "Source: Lee, 2020\n",
        CLEAN + ROWS + '"an unclosed note\n',
    ],
)
def test_a_topology_from_a_spreadsheet_has_the_clean_layers(sim, text):
    for encoding in ("utf-8-sig", "utf-16"):
        assert layers_in(sim, text.replace("\n", "\r\n"), encoding) == SHAPES


def test_a_layer_named_sum_is_a_layer(sim):
    assert layers_in(sim, CLEAN + ROWS.replace("b,", "sum,"))[1] == ("sum", 20_480, 1)


def test_a_line_break_in_a_name_loses_no_layer(sim):
    assert layers_in(sim, CLEAN + ROWS.replace("a,", '"a\n1",'))[0] == ("a 1", 36_000, 16)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((CLEAN + ROWS).replace(",", ";").replace("1000", "1.000"), "thousands separator"),
        ((CLEAN + ROWS).replace(",", "\t").replace("1000", "1,000"), "thousands separator"),
        ("#DIV/0!,8,3,3,3,8,0,1\n8,8,8,3,3,8,0,1\n", "net.csv:1: column 1: expected a whole"),
        ("Layer\tM\tN\tK\na\t1,000\t2,000\t3,000\n", "thousands separator"),
        (CLEAN + ROWS + "c 1 1 1 1 10 10 1\n" + ROWS, "net.csv:4: expected the same separator"),
    ],
)
def test_an_ambiguous_or_broken_topology_is_refused(sim, text, message):
    sim.refuses(("ideal", sim.write("net.csv", text)), message)


def device_of(sim, text):
    option = "device.curve=" + sim.write("curve.csv", text)
    config = sim.report("analog_sgd", "mlp", "--batch 1", option)["config"]
    return [config[f"device.{key}"] for key in ("dw_min", "piecewise_up", "piecewise_down")]


def test_a_curve_is_read_by_its_headings(sim):
    clean = device_of(sim, "".join(f"{pulse},{level}\n" for pulse, level in CURVE))
    rows = "".join(
        f"ok;{level};{pulse:,}\n".replace(",", " ").replace(".", ",") for pulse, level in CURVE
    )
    assert device_of(sim, "Device 7\nVread;0,2\nnote;Conductance (µS);Pulse #\n" + rows) == clean


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("pulse,conductance\n-1,n/a\n", "curve.csv:2: expected"),
        ("Pulse,Resistance\n", "reciprocal"),
        ("Cycle,R (Ohm)\n", "reciprocal"),
    ],
)
def test_a_curve_that_would_be_misread_is_refused(sim, top, message):
    file = sim.write("curve.csv", top + "".join(f"{pulse},{level}\n" for pulse, level in CURVE))
    sim.refuses(("analog_sgd", "mlp", f"device.curve={file}"), message)


def test_a_title_is_no_header_and_grouped_conductances_are_not_guessed(sim):
    levels = [(pulse, 900 + round(50 * level)) for pulse, level in CURVE]
    rows = "".join(f"{pulse},{level}\n" for pulse, level in levels)
    clean = device_of(sim, rows)
    for top in (
        "Conductance,by pulse\nn,G\n",
        "Resistance switching, pulse test\npulse,conductance\n",
    ):
        assert device_of(sim, top + rows) == clean
    assert device_of(sim, "".join(f'{pulse},"{level:,.1f}"\n' for pulse, level in levels)) == clean
    file = sim.write("curve.csv", "".join(f"{pulse}\t{level:,}\n" for pulse, level in levels))
    sim.refuses(("analog_sgd", "mlp", f"device.curve={file}"), "thousands separator")


def test_a_config_pasted_from_a_page_is_the_clean_one(sim):
    text = "```yaml\nextends:\u00a0ideal.yaml\nadc:\n\u00a0\u00a0conversion_time: 2\u00a0µs\n```\n"
    assert sim.report(sim.write("c.yaml", text), "mlp")["config"]["adc.conversion_time"] == 2e-6


@pytest.mark.parametrize("form", ["<f8", ">f4", ">f8", "<i2", "<f2"])
@pytest.mark.parametrize("order", "CF")
def test_an_array_reads_the_same_in_every_form(sim, form, order):
    inputs = np.array(np.arange(6).reshape(2, 3), form, order=order)
    _, outputs = sim.outputs("ideal", sim.linear([[1, 10, 100]]), inputs)
    assert outputs.tolist() == [[210], [543]]


def limited(which, amount):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(which, (amount, amount))

    return apply


def doubling(name, first, levels):
    later = "".join(f"  {name(n)}\n" for n in range(1, levels))
    return f"  {first}\n{later}"


LAYERS = "input: [4]\nlayers:\n"
PAST_A_LIMIT = {
    "size.yaml": lambda: "#" * 9_000_000,
    "depth.yaml": lambda: "a: " + "[" * 100_000,
    "aliases.yaml": lambda: "a:\n"
    + doubling(lambda n: f"- &a{n} [*a{n - 1}, *a{n - 1}]", "- &a0 x", 40),
    "values.yaml": lambda: "a: [" + "1," * 3_000_000 + "]",
    "layers.yaml": lambda: LAYERS + "  - {type: relu}\n" * 100_001,
    "repeats.yaml": lambda: LAYERS + "  - {type: relu, repeat: 2000000000}\n",
    "width.yaml": lambda: "input: [2000000000]\nlayers: [{type: linear, out_features: 2000000000}]",
    "tiles.yaml": lambda: "input: [2e6, 1, 1]\nlayers:\n"
    "  - {type: conv2d, out_channels: 2e6, kernel: 1, groups: 2e6}",
    "rows.csv": lambda: "1,1,1,1,1,1,0,1\n" * 400_000,
    "layers.csv": lambda: "1,1,1,1,1,1,0,1\n" * 100_001,
    "columns.csv": lambda: "," * 8_000_000,
    "positions.csv": lambda: "16000000,16000000,1,1,1,1,0,1\n",
    "stretch.csv": lambda: "1,1,1,1,1,1,0,1\n16000000,16000000,16000000,1,1,1,0,1\n",
}


@pytest.mark.slow  # the sanitizers need more address space than the cap
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(sim, name):
    done = subprocess.run(
        sim.command("ideal", sim.write(name, PAST_A_LIMIT[name]())),
        cwd=sim.folder,
        preexec_fn=limited(resource.RLIMIT_AS, 512 << 20),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert name in done.stderr


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_full_disk_replaces_no_report(sim):
    sim.report("ideal", "mlp", "--out out")
    before = contents(sim.folder / "out")
    # The small files fit, and the large ones do not.
    cap = limited(resource.RLIMIT_FSIZE, len(before["layers.csv"]) + 2000)
    words = sim.command("ideal", "mlp", "--batch 2 --out out")
    done = subprocess.run(
        words, cwd=sim.folder, preexec_fn=cap, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "cannot write it" in done.stderr) == (1, True), done.stderr
    assert contents(sim.folder / "out") == before


def test_a_closed_pipe_or_a_full_device_still_gets_the_files_written(sim):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(writer, "wb") as closed:
        for name, output in (("full", full), ("closed", closed)):
            words = sim.command("ideal", "mlp", f"--out {name}")
            assert subprocess.run(words, cwd=sim.folder, stdout=output, check=False).returncode != 0
    sim.report("ideal", "mlp", "--out good")
    assert (
        contents(sim.folder / "full")
        == contents(sim.folder / "closed")
        == contents(sim.folder / "good")
    )


def bytes_written(process):
    with open(f"/proc/{process.pid}/io") as counters:
        return int(dict(line.split(": ") for line in counters)["wchar"])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_leaves_the_earlier_file_and_nothing_else(sim, ending):
    sim.report("ideal", "mlp", "--log run.log")
    before = contents(sim.folder)
    words = sim.command("ideal", "mlp", "--log run.log --steps 10000000")
    with subprocess.Popen(words, cwd=sim.folder) as process:
        while process.poll() is None and bytes_written(process) < 100_000:
            time.sleep(0.01)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert contents(sim.folder) == before
