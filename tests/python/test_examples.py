"""Installs the build, and builds and runs the examples outside the checkout against it."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import FASHION, PROGRAM

pytestmark = pytest.mark.slow


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def figures(text):
    return {name: float(value) for name, value in re.findall(r"^(\w+): (\S+)$", text, re.MULTILINE)}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that nothing can rely on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", Path(PROGRAM).parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "a prefix")


def build(source, prefix, folder):
    run(
        "cmake",
        "-S",
        source,
        "-B",
        folder / "build",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    run("cmake", "--build", folder / "build")


def example(name, program, prefix, folder):
    build(prefix / "share" / "crosstile" / "examples" / name, prefix, folder)
    return folder / "build" / program


def test_two_chips_in_an_outside_project_match_simulate(prefix, sim):
    runs = [
        ("configs/tiki_taka.yaml", "workloads/resnet.yaml"),
        ("configs/pcm_inference.yaml", "workloads/vgg8.yaml"),
    ]
    program = example("platform", "two_chips", prefix, sim.folder)
    reports = json.loads(run(program, *runs[0], *runs[1], cwd=sim.folder))
    for report, files in zip(reports, runs, strict=True):
        expected = json.loads(
            run(prefix / "bin" / "simulate", *files, "--format", "json", cwd=sim.folder)
        )
        assert report["total"] == expected["total"]
        assert report["layers"] == expected["layers"]
    assert sum(reports[0]["total"][phase]["matvecs"] for phase in ("forward", "backward")) == 92_222


def test_the_models_headers_are_cxx17_and_the_libraries_own_no_kernel(prefix, sim):
    headers = sorted(prefix.glob("include/crosstile/models/*/*.h"))
    includes = "".join(
        f"#include <{each.relative_to(prefix / 'include/crosstile')}>\n" for each in headers
    )
    sim.write(
        "main.cpp", includes + "int sc_main(int, char**) { return crosstile::Grid(10).width(); }\n"
    )
    sim.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(Outside CXX)\n"
        "set(CMAKE_CXX_STANDARD 17)\nset(CMAKE_CXX_EXTENSIONS OFF)\n"
        "find_package(Crosstile REQUIRED)\nadd_executable(outside main.cpp)\n"
        "target_compile_options(outside PRIVATE -pedantic-errors)\n"
        "set_target_properties(outside PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)\n"
        "target_link_libraries(outside Crosstile::models)\n",
    )
    build(sim.folder, prefix, sim.folder)
    assert subprocess.run([sim.folder / "build" / "outside"], check=False).returncode == 4
    for library in ("models", "sim"):
        (file,) = prefix.glob(f"lib*/**/libcrosstile_{library}.so")
        symbols = run("nm", "--dynamic", "--demangle", file)
        assert "sc_module" in symbols
        assert not re.search("sc_main|sc_stop|sc_set_time_resolution|set_handler", symbols)


def test_firmware_classifies_images_as_simulate_does(prefix, sim):
    data = f"--mode functional --dataset {FASHION}"
    sim.report(
        "ideal",
        "mlp",
        data,
        "optimizer.kind=sgd --samples 20000 --epochs 1 --batch 16 --save-weights trained",
    )
    assert sim.run("pcm_inference", "mlp", "--weights trained --compile mlp.xtn").returncode == 0
    expected = sim.report("pcm_inference", "mlp", data, "--weights trained --samples 500")["total"]
    program = example("riscv", "riscv_platform", prefix, sim.folder)
    got = figures(
        run(
            program,
            "configs/pcm_inference.yaml",
            "mlp.xtn",
            FASHION,
            "500",
            cwd=sim.folder,
            timeout=120,
        )
    )
    assert got["right"] == round(500 * expected["accuracy"]) >= 350
    assert got["interrupts"] == 2 + 8  # two loads, of which one fails, and the batches of 64
    assert got["matvecs"] == expected["forward"]["matvecs"] == 500 * 4
    assert got["retry_matvecs"] == expected["forward"]["retry_matvecs"]
    assert got["dma_bytes"] == 500 * (784 + 40)
    # Each job drains before the next, so the firmware's take longer than one run's steps.
    assert 1 < got["time_ps"] * 1e-12 / expected["latency_s"] < 1.5


def test_rtl_replaces_the_bound_manager(prefix, sim):
    program = example("verilator", "rtl_bound_manager", prefix, sim.folder)
    streamed = (
        "dac.encoding=bit_stream",
        "forward.bm_test_negative_bound=false",
        "tile.columns=100",
    )
    for settings in ((), streamed):
        text = run(program, "pins.vcd", *settings, cwd=sim.folder)
        got = figures(text)
        assert text.count("\nok ") == 4
        assert got["rtl_ps"] == got["model_ps"] < got["stalled_ps"]
        assert got["stalled_cycles"] == 4 * got["rtl_cycles"]
    assert "in_valid" in (sim.folder / "pins.vcd").read_text()
    # The RTL has 64 lanes, so a model with 16 must be told apart from it.
    other = subprocess.run(
        [program, "pins.vcd", "manager.lanes=16"],
        cwd=sim.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert other.returncode == 1 and "FAILED  the same counts" in other.stdout


def test_a_c_program_owns_the_clock(prefix, sim):
    got = figures(run(example("test_bench", "c_bench", prefix, sim.folder), cwd=sim.folder))
    inputs = (np.arange(64 * 784, dtype=np.float32) % 17 / 16).reshape(64, 784)
    report, outputs = sim.outputs("pcm_inference", "mlp", inputs)
    assert got["matvecs"] == 64 * 4
    assert got["time_ps"] == round(report["total"]["latency_s"] * 1e12)
    assert got["looks"] == (got["time_ps"] + 1000) // 10**6 + 1
    assert np.float32(got["first_output"]) == outputs[0, 0]
