"""Installs the build, and builds and runs the examples outside the checkout against it."""

import json
import re
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA, FASHION, PROGRAM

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


def test_the_releases_examples_and_machine_test_build_against_this_package(prefix, sim):
    released = DATA / "released"
    for header in (released / "headers.txt").read_text().split():
        assert (prefix / "include" / "crosstile" / header).exists()
    with tarfile.open(released / "sources.tar.gz") as archive:
        archive.extractall(sim.folder)
    sim.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(Released C CXX)\n"
        "add_subdirectory(examples)\n"
        "find_package(Crosstile REQUIRED)\nfind_package(Boost REQUIRED unit_test_framework)\n"
        "file(GLOB_RECURSE tests tests/*.cpp)\nadd_executable(machine_test ${tests})\n"
        "set_target_properties(machine_test PROPERTIES CXX_STANDARD 20 UNITY_BUILD OFF)\n"
        "target_include_directories(machine_test PRIVATE .)\n"
        "target_compile_definitions(machine_test PRIVATE BOOST_TEST_DYN_LINK)\n"
        "target_link_libraries(machine_test Crosstile::models Boost::unit_test_framework)\n",
    )
    build(sim.folder, prefix, sim.folder)
    run(sim.folder / "build" / "machine_test")


@pytest.fixture(scope="module")
def own_kinds(prefix, tmp_path_factory):
    return example("kinds", "simulate_own_kinds", prefix, tmp_path_factory.mktemp("kinds"))


def test_a_tile_from_outside_has_keys_rows_and_an_explanation(own_kinds, sim):
    sim.program = own_kinds
    weights = np.random.default_rng(1).normal(size=(10, 30))
    chosen = "tile.kind=adder_tree adder_tree.input_bits=4 adder_tree.cell_energy=2fJ"
    inputs = np.random.default_rng(2).random((5, 30), dtype=np.float32)
    report, outputs = sim.outputs(
        "pcm_inference", sim.linear(weights), inputs, chosen, "--explain fc"
    )
    np.testing.assert_allclose(outputs, inputs @ weights.T, atol=1e-5)
    energy = report["total"]["energy_by_component_j"]
    assert energy["adder_tree"] == pytest.approx(5 * 4 * 300 * 2e-15, rel=1e-9, abs=0)
    assert energy["adc"] == 0
    assert report["total"]["area_by_component_mm2"]["adder_tree"] == pytest.approx(512 * 512 * 6e-6)
    assert report["total"]["busiest"]["tile"]["busy_s"] == pytest.approx(
        5 * 4 * 2e-9, rel=1e-9, abs=0
    )
    (explanation,) = report["explanations"]
    (item,) = [each for each in explanation["phases"][0]["items"] if each["item"] == "tree_cells"]
    assert (item["events"], item["energy_keys"]) == (6000, ["adder_tree.cell_energy"])
    assert explanation["keys"]["adder_tree.cycle_time"] == {"value": "2 ns", "source": "assumption"}
    assert "`adder_tree.cell_area`" in run(own_kinds, "--list-keys")
    idle = sim.run("pcm_inference", "mlp", chosen, "adc.bits=5").stderr
    assert re.search(r"adc\.bits.*: no effect in this run, without tile.kind analog", idle)
    sim.refuses(("analog_sgd", "mlp", chosen), "tile.kind", "adder_tree models inference only")


def test_an_adc_from_outside_rounds_times_and_charges_in_its_own_way(own_kinds, sim):
    sim.program = own_kinds
    # With a bound of 1 and 4 steps a side, the levels are 0, 1/16, 1/4, 9/16 and 1.
    workload = sim.linear([[0.01], [0.1], [-0.3], [0.6]])
    chosen = (
        "device.kind=ideal forward.out_noise=0 forward.out_bound=1 adc.kind=ramp adc.ramp_steps=8"
    )
    report, outputs = sim.outputs("base", workload, np.ones((1, 1), np.float32), chosen)
    assert outputs.tolist() == [[0, 1 / 16, -1 / 4, 9 / 16]]
    assert report["total"]["energy_by_component_j"]["adc"] == pytest.approx(
        4 * 8 * 4e-15, rel=1e-9, abs=0
    )
    slower = sim.report("base", workload, chosen, "adc.step_time=2ns assume.retry_rate=0")
    assert slower["total"]["latency_s"] - report["total"]["latency_s"] == pytest.approx(
        8e-9, rel=1e-9, abs=0
    )
    sim.refuses(("base", workload, chosen, "adc.ramp_steps=7"), "adc.ramp_steps", "even")


def test_an_optimizer_from_outside_learns_and_resumes(own_kinds, sim):
    sim.program = own_kinds
    data = f"optimizer.kind=sign_sgd --mode functional --dataset {FASHION} --samples 2000 --batch 8"
    sim.report("base", "mlp", data, "--epochs 1 --checkpoint state")
    report = sim.report("base", "mlp", data, "--epochs 2 --resume state")
    assert report["total"]["accuracy"] > 0.4
    lines = (392 + 256) * 2 + (256 + 128) + (128 + 10)
    energy = report["total"]["energy_by_component_j"]["sign_logic"]
    assert energy == pytest.approx(2 * 2000 * lines * 10e-15, rel=1e-9, abs=0)
    frozen = sim.report("base", "mlp", data, "optimizer.dead_zone=1e6 --steps 2")
    assert frozen["total"]["update"]["pulses"] == 0


def test_the_conflicts_of_a_banked_dram_show_in_the_latency(prefix, sim):
    program = example("dram", "simulate_banked_dram", prefix, sim.folder)
    spilling = "--batch 256 buffer.local_size=64KiB buffer.global_size=0 --format json"
    words = sim.command("analog_sgd", "mlp", spilling)[1:]
    totals, rows = {}, {}
    for banks in (1, 16):
        done = subprocess.run(
            [program, str(banks), *words],
            cwd=sim.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        totals[banks], rows[banks] = json.loads(done.stdout)["total"], figures(done.stderr)
        phases = ("forward", "backward", "update")
        moved = sum(totals[banks][phase]["dram_bytes"] for phase in phases)
        assert moved / 64 <= sum(rows[banks].values()) < 1.2 * moved / 64  # some are not whole
    # With one bank, reads and writes keep closing each other's row, for 28 ns each time.
    assert rows[1]["row_conflicts"] > rows[16]["row_conflicts"] >= 64
    assert totals[1]["latency_s"] >= rows[1]["row_conflicts"] * 28e-9
    assert totals[1]["latency_s"] > 1.2 * totals[16]["latency_s"]
