"""What CMake makes of the project. These tests configure, and compile nothing of it."""

import json
import re
import subprocess

import pytest
from conftest import ROOT

# Stands for a platform's own kernel, under the name that Accellera's CMake package gives it.
KERNEL = """
add_library(SystemC::systemc INTERFACE IMPORTED)
set_target_properties(SystemC::systemc PROPERTIES INTERFACE_LINK_LIBRARIES -lboard_systemc)
"""
BOARD = """
set(CROSSTILE_TESTS OFF CACHE BOOL "")
add_subdirectory("${CROSSTILE_SOURCE}" crosstile EXCLUDE_FROM_ALL)
add_executable(board board.cpp)
target_link_libraries(board PRIVATE SystemC::systemc Crosstile::models)
"""


def cmake(*words):
    return subprocess.run(["cmake", *words], capture_output=True, text=True, check=False)


def configure(source, build, *options):
    done = cmake(
        "-S", source, "-B", build, "-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return build


def kernels_linked(build):
    """By any program or library of the build."""
    lines = re.findall(r"LINK_LIBRARIES = (.*)", (build / "build.ninja").read_text())
    return set(re.findall(r"(?:-l|/lib)(\w*systemc)\b", " ".join(lines)))


def standards(build, target):
    """The standard that the target is compiled under, and the one that it claims to SystemC."""
    entries = json.loads((build / "compile_commands.json").read_text())
    command = next(entry["command"] for entry in entries if f"/{target}.dir/" in entry["command"])
    return re.findall(r"-std=\w+\+\+(\d+)", command), re.findall(r"SC_CPLUSPLUS=(\w+)", command)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parent", "ours"),
    [("17", (["20"], ["201703L"])), ("20", (["20"], [])), ("23", (["23"], []))],
)
def test_a_parent_project_keeps_its_kernel_and_its_standard(tmp_path, parent, ours):
    (tmp_path / "board.cpp").write_text("int sc_main(int, char**) { return 0; }\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(Board LANGUAGES CXX)\n"
        f"set(CMAKE_CXX_STANDARD {parent})\nset(CMAKE_CXX_EXTENSIONS OFF)\n{KERNEL}{BOARD}"
    )
    build = configure(tmp_path, tmp_path / "build", f"-DCROSSTILE_SOURCE={ROOT}")
    assert kernels_linked(build) == {"board_systemc"}
    assert standards(build, "board") == ([parent], [])
    assert standards(build, "models_tile") == ours


@pytest.mark.slow
def test_an_installed_systemc_is_taken_with_the_standard_that_it_was_built_under(tmp_path):
    (tmp_path / "SystemCLanguageConfig.cmake").write_text(f"{KERNEL}set(SystemC_CXX_STANDARD 14)\n")
    options = [f"-DSystemCLanguage_DIR={tmp_path}", "-DCROSSTILE_TESTS=OFF"]
    build = configure(ROOT, tmp_path / "build", *options)
    assert kernels_linked(build) == {"board_systemc"}
    assert standards(build, "models_tile") == (["20"], ["201402L"])

    # A user of that build's package gets the same kernel, though it has not asked for one.
    package = tmp_path / "prefix" / "lib" / "cmake" / "Crosstile"
    package.mkdir(parents=True)
    (tmp_path / "prefix" / "share" / "crosstile").mkdir(parents=True)
    (package / "CrosstileConfig.cmake").write_text((build / "CrosstileConfig.cmake").read_text())
    (package / "CrosstileTargets.cmake").write_text(
        "add_library(Crosstile::models INTERFACE IMPORTED)\n"
    )
    (tmp_path / "board.cpp").write_text("int sc_main(int, char**) { return 0; }\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(Board LANGUAGES CXX)\n"
        "find_package(Crosstile REQUIRED)\nadd_executable(board board.cpp)\n"
        "target_link_libraries(board PRIVATE Crosstile::models)\n"
    )
    user = configure(tmp_path, tmp_path / "user", f"-DCrosstile_DIR={package}")
    assert kernels_linked(user) == {"board_systemc"}


def check_includes(folder, *lines):
    (folder / "unit.cpp").write_text("".join(f"{line}\n" for line in lines))
    return cmake(
        "-DLIBRARY=sim_unit",
        f"-DFILES={folder / 'unit.cpp'}",
        "-DALLOWED=sim/io;models/base",
        f"-DSTAMP={folder / 'checked'}",
        "-P",
        ROOT / "cmake" / "check_includes.cmake",
    )


def test_declared_includes_and_those_of_other_projects_pass(tmp_path):
    lines = [
        '#include "sim/io/text.h"',
        "#include <models/base/units.h>",
        "#include <fmt/format.h>",
    ]
    done = check_includes(tmp_path, *lines)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "checked").exists()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('#include "sim/report/json.h"', "sim/report"),
        ('#include "sim/io/below/text.h"', "sim/io/below"),
        ("#  include <models/tile/tile.h>", "models/tile"),
        ("#include <crosstile/simulate.h>", "crosstile"),
        ("#include <systemc>", "systemc"),
        ("#include <tlm_utils/peq_with_get.h>", "systemc"),
        ('#include "../report/json.h"', "a relative path"),
        ('#include "sim/io/../report/json.h"', "sim/io/../report"),
    ],
)
def test_an_undeclared_include_is_refused_by_name(tmp_path, line, named):
    done = check_includes(tmp_path, '#include "sim/io/text.h"', line)
    message = " ".join(done.stderr.split())  # CMake wraps it
    assert done.returncode != 0
    assert "unit.cpp" in message
    assert f"sim_unit does not use {named};" in message
    assert not (tmp_path / "checked").exists()
