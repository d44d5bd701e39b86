import gzip
import subprocess
import sys

import pytest
from conftest import ROOT
from crosstile import reorder_log
from crosstile.reorder_log import read_log
from tools import column
from tools import tool as tool

SHARED = ROOT.parent / "shared" / "reference" / "onednn"
# From the README beside the logs: the count and the milliseconds in version 2 and in version 3.
REFERENCE = {
    "Host::to_dense": {2: (12, 0.953126), 3: (12, 1.103271)},
    "Device::conv2d": {2: (8, 0.657715), 3: (20, 0.657715)},
    "Host::to_blocked": {2: (12, 0.584717), 3: (12, 0.469238)},
    "Host::pack_weights": {2: (9, 0.088623), 3: (9, 0.103027)},
}


def line(shape, time, source="f32", start="dnnl_verbose,exec", kind="reorder"):
    formats = f"src_{source}::blocked:ab:f0 dst_bf16::blocked:ab:f0"
    return f"{start},cpu,{kind},jit:uni,undef,{formats},,,{shape},{time}\n"


LOG = (
    f"Host::cast\n{line('8x8', 0.25)}{line('4x4', 1)}{line('8x8', 0.5, 's8')}Host::view\n"
    f"Device::linear\n{line('2x2', 9, kind='matmul')}{line('2x2', 2)}"
    f"{line('2x2', 7, start='dnnl_verbose,create:cache_miss')}"
)


def tables(tool, log, options=""):
    done = tool.run("reorders -f", tool.write("log", log), "-o out", options)
    ops, shapes = (tool.rows(f"out/{name}.csv") for name in ("op_level", "op_shape_level"))
    return done, [list(row.values()) for row in ops], [list(row.values()) for row in shapes]


def totals(tmp_path, log):
    (tmp_path / "log").write_bytes(log if isinstance(log, bytes) else log.encode())
    read = read_log(str(tmp_path / "log"))
    return sum(tally.milliseconds for tally in read.reorders.values()), read.garbled


@pytest.mark.parametrize("version", [2, 3])
def test_real_logs_give_the_reference_totals(tool, version):
    if not SHARED.exists():
        pytest.skip(f"the real logs are not at {SHARED}")
    log = (SHARED / f"onednn_v{version}.log").read_bytes()
    done, ops, _ = tables(tool, log, "-p Host Device --counts")
    assert done.stderr == ""
    assert [row[0] for row in ops] == list(REFERENCE)
    for name, time, count in ops:
        assert (int(count), float(time)) == pytest.approx(REFERENCE[name][version], abs=1e-6)


def test_the_tables_are_largest_first_and_the_files_complete(tool):
    done, ops, shapes = tables(tool, LOG, "-t 1 -l 2")
    assert ops == [["Device::linear", "2.0"], ["Host::cast", "1.75"]]
    assert shapes == [
        ["Device::linear", "2x2", "2.0", "2.0"],
        ["Host::cast", "4x4", "1.0", "1.75"],
        ["Host::cast", "8x8", "0.75", "1.75"],
    ]
    assert list(tool.rows("out/op_level.csv")[0]) == ["name", "total_time"]
    assert list(tool.rows("out/op_shape_level.csv")[0]) == ["name", "shape", "time", "total_time"]
    assert "4x4" in done.stdout and "8x8" not in done.stdout
    assert "8x8" not in tool.run("reorders -f log -t 1").stdout
    assert "Host::cast" not in tool.run("reorders -f log -l 1").stdout


def test_groups_exclusions_and_prefixes(tool):
    assert tables(tool, LOG, "-g shape")[1] == [["2x2", "2.0"], ["4x4", "1.0"], ["8x8", "0.75"]]
    for log in (LOG, LOG.replace("src_", "src:").replace("dst_", "dst:")):
        assert tables(tool, log, "-e src_f32")[1] == [["Host::cast", "0.5"]]
    assert tables(tool, LOG, "-e src_u8 dst_bf16")[1] == []
    done, ops, _ = tables(tool, LOG, "-p Host")
    assert ops[0] == ["Host::view", "2.0"] and "Device::linear" in done.stderr
    assert tables(tool, "=1+1\n" + line("2", 1), "-p =")[1] == [["'=1+1", "1.0"]]
    assert tables(tool, line("2", 1))[1] == [["(no op)", "1.0"]]
    tool.refuses(["reorders -f log -g colour"], "colour")
    tool.refuses(["reorders -f missing"], "cannot read it")
    tool.refuses(["reorders -f tiny.yaml"], "expected a log")


@pytest.mark.parametrize(
    "start",
    [
        "onednn_verbose,exec",
        "onednn_verbose,1607393146348.667969,exec",
        "onednn_verbose,primitive,exec",
        "onednn_verbose,v1,1607393146348.667969,primitive,exec",
        "[rank 0] onednn_verbose,v1,primitive,exec",
    ],
)
def test_each_releases_lines_are_read(tmp_path, start):
    assert totals(tmp_path, LOG.replace("dnnl_verbose,exec", start)) == (3.75, 0)


def test_the_first_release_and_announced_columns_are_read(tmp_path):
    assert totals(tmp_path, LOG.replace("dnnl_", "mkldnn_").replace(",,,", ",num:1,")) == (3.75, 0)
    template = "operation,primitive,exec_time,memory_descriptors,problem_desc"
    log = f"onednn_verbose,v1,primitive,info,template:{template}\n"
    assert totals(tmp_path, log + "onednn_verbose,v1,primitive,exec,reorder,0.5,a b,7\n" * 2) == (
        1,
        0,
    )


def test_a_log_as_people_save_it_gives_the_same_totals(tmp_path, monkeypatch):
    monkeypatch.setattr(reorder_log, "BLOCK_BYTES", 7)
    windows = LOG.replace("\n", "\r\n")
    for saved in (
        windows.encode("utf-16"),
        windows.encode("utf-8-sig"),
        gzip.compress(LOG.encode()),
    ):
        assert totals(tmp_path, saved) == (3.75, 0)


def test_garbled_lines_are_counted_and_left_out(tool):
    good = line("8x8", 0.25)
    garbled = [good[:50] + "\n", good[:60] + good, line("8x8", "nan"), line("8x8", -1), "\0\1\n"]
    garbled += [line("8x8", "0,5"), "dnnl_ver\n", line("8x8", "")]
    done, ops, _ = tables(tool, LOG + "".join(garbled) + "loss 0.3\n")
    assert [time for _, time in ops] == ["2.0", "1.75"]
    assert "8 garbled (the first is line 10) and 1 of other output" in done.stderr


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log():
    """60 MB of lines and a line of 60 MB, through a pipe, under a cap that holds neither."""
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))"
    program = f"{cap}; from crosstile.cli import main; exit(main(['reorders', '-f', '-']))"
    log = (LOG * 100_000 + "x" * 60_000_000 + "\n" + LOG).encode()
    done = subprocess.run([sys.executable, "-c", program], input=log, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"200002.000000" in done.stdout and b"1 garbled" in done.stderr


def test_the_simulators_log_gives_the_time_of_its_conversions(tool, sim):
    tool.write(
        "net.yaml",
        "input: [4, 6, 6]\nlayers:\n- {name: conv, type: conv2d, out_channels: 8, kernel: 3}\n"
        "- {name: '=1+1', type: flatten}\n- {name: free, type: reshape, shape: [1, 128]}\n"
        "- {name: fc, type: linear, out_features: 3}\n",
    )
    report = sim.report("analog_sgd", "net.yaml", "--batch 4 --steps 3 --no-passes --log chip.log")
    tool.run("reorders -f chip.log -g name phase --counts -o out")
    rows = tool.rows("out/op_shape_level.csv")
    assert {(row["name"], row["shape"], row["count"]) for row in rows} == {("'=1+1", "8x4x4", "3")}
    assert sorted(column(rows, "phase")) == ["backward", "forward"]
    for row in rows:
        assert float(row["time"]) == pytest.approx(
            1e3 * report["layers"][1][row["phase"]]["busy_s"]
        )


def test_commas_separate_prefixes_and_one_that_excludes_nothing_is_named(tool):
    done = tool.run("reorders -f", tool.write("log", LOG), "-p Host,Device -e src_s8,f32 -o out")
    assert done.stderr == 'warning: -e: no format starts with "f32"; -g format lists them\n'
    assert column(tool.rows("out/op_level.csv"), "total_time", float) == [2, 1.25]


@pytest.mark.parametrize("log", ["", "Host::cast\n"])
def test_a_log_without_any_primitive_does_not_pass_for_one_without_reorders(tool, log):
    assert "ONEDNN_VERBOSE=1" in tool.run("reorders -f", tool.write("log", log)).stderr
    log += line("2x2", 9, kind="matmul")
    assert tool.run("reorders -f", tool.write("log", log)).stderr == ""


OLDEST_LOG = (ROOT / "tests/data/faults/mkldnn-0x-log/run.log").read_text()


@pytest.mark.parametrize("top", ["", "mkldnn_verbose,info,Intel MKL-DNN v0.21.1 (commit 7d2f)\n"])
def test_logs_of_release_0_are_read(tool, top):
    done, ops, shapes = tables(tool, top + OLDEST_LOG)
    assert (ops, done.stderr) == ([["Net::stem", "0.5"], ["Net::head", "0.25"]], "")
    assert shapes[0][1] == "2x16x10x10"
    assert tables(tool, OLDEST_LOG, "-e in:f32_nchw -g engine dst")[1] == [
        ["cpu", "dst_f32_nchw", "0.25"]
    ]


def test_a_log_with_unknown_fields_is_not_called_free_of_reorders(tool):
    log = tool.write("log", OLDEST_LOG.replace(",exec,", ",exec,a,b,c,d,"))
    tool.refuses([f"reorders -f {log}"], "3 lines of executed primitives")
