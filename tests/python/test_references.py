"""No public name is missing from the references, and none there is out of date."""

import inspect
import re
import subprocess

import crosstile
import crosstile.cosim
import pytest
from conftest import PROGRAM, ROOT
from crosstile.aihwkit_config import Config
from crosstile.cli import COMMANDS
from crosstile.cosim import Chip, Counters, Device, Tile
from manual import page

PYTHON = page("docs/python-reference.md")
HEADERS = sorted(
    {*(ROOT / "include" / "crosstile").glob("*.h")} - {ROOT / "include/crosstile/registers.h"}
)
HEADERS += [ROOT / "models/kinds/registry.h", ROOT / "models/analog/bound_checker.h"]


def code_words(text):
    return {word for span in re.findall(r"`+([^`]+)`+", text) for word in re.findall(r"\w+", span)}


def call_of(name, function):
    """As the reference writes it: without `self` and types."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return name + str(inspect.Signature(bare)).replace("'", '"')


def section(name):
    return re.search(rf"^### `{name}\b.*?(?=^#|\Z)", PYTHON, re.M | re.S)[0]


@pytest.mark.parametrize("package", [crosstile, crosstile.cosim])
def test_every_python_name_is_there_with_its_arguments(package):
    for name in package.__all__:
        member = getattr(package, name)
        if inspect.isfunction(member) or member in (Chip, Tile):
            assert f"### `{call_of(name, member)}`" in PYTHON
        else:
            assert f"`{name}`" in PYTHON


@pytest.mark.parametrize("kind", [crosstile.Result, Config, Device, Chip, Tile, Counters])
def test_every_member_of_a_python_class_is_there(kind):
    text = section("from_aihwkit" if kind is Config else kind.__name__)
    members = {**vars(kind).get("__annotations__", {}), **vars(kind)}
    public = [name for name in members if not name.startswith("_")]
    assert public
    for name in public:
        if inspect.isfunction(members[name]) and name != "wait":  # whose default is no deadline
            assert f"`{call_of(name, members[name])}`" in text
        else:
            assert name in code_words(text)


def test_every_command_and_option_is_in_the_manual():
    assert [name for name in COMMANDS if f"`crosstile {name}`" not in PYTHON] == []
    usage = subprocess.run([PROGRAM, "--help"], capture_output=True, text=True, check=True).stdout
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.M))
    assert len(options) > 40
    assert options == set(re.findall(r"(?<![\w-])--[a-z][\w-]*", page("docs/command.md")))


def public_names(header):
    """The types, functions, fields and constants that a header declares for its users."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*|^#[^\n]*", "", header.read_text(), flags=re.S | re.M)
    text = re.sub(r"^(protected|private):.*?^};", "", text, flags=re.S | re.M)
    text = re.sub(r"^(class|struct) \w+;", "", text, flags=re.M)
    names = {*re.findall(r"\b(?:class|struct) (\w+)", text), *re.findall(r"CROSSTILE_\w+", text)}
    names |= set(re.findall(r"(\w+)\(", text))
    return names | set(re.findall(r"^ {4}[^()\n=]*[ *](\w+)(?: = .*|\{.*\})?;", text, re.M))


def test_the_reader_of_headers_finds_each_sort_of_name():
    names = set().union(*map(public_names, HEADERS))
    assert {"TileOptions", "irq", "most_tiles", "report", "crosstile_wait", "dma_time_ps"} <= names
    assert {"CROSSTILE_TASK_TRAINING", "noise_managers", "dma_burst_bytes"} <= names
    assert not {"install", "open_irq_", "Controller"} & names


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_every_name_of_a_public_header_is_there(header):
    text = page("docs/cpp-reference.md")
    assert f"/{header.name}>" in text
    assert public_names(header) - code_words(text) == set()
