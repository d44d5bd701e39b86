"""Reads the manual and the terminal's report, for the tests that check them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3}


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(text, *languages):
    """The fenced blocks of these languages in their order, each as its language and its text."""
    found = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    return [(language, body) for language, body in found if language in languages]


def joules(text):
    return [float(n) * PREFIXES[prefix] for n, prefix in re.findall(r"([\d.]+) (\w?)J\b", text)]


def labelled(report, label):
    """The text of a line of the terminal's report, with the lines that it runs on to."""
    found = re.search(rf"^{re.escape(label)} +(.*(?:\n {{16}}.*)*)", report, re.M)
    return " ".join(found[1].split()) if found else None


NUMBER = r"\d[\d,]*(?:\.\d+)?"


def is_shown(line, output, tolerance=0.01):
    """Whether the output has a line with the same words, and numbers within the tolerance."""

    def words(text):
        return re.sub(NUMBER, "#", text).split()

    def numbers(text):
        return [float(each.replace(",", "")) for each in re.findall(NUMBER, text)]

    return any(
        words(own) == words(line) and numbers(own) == pytest.approx(numbers(line), rel=tolerance)
        for own in output.splitlines()
    )


def missing_lines(text, output, tolerance=0.01):
    """The lines of a page's `text` blocks that the output lacks."""
    lines = [line for _, body in blocks(text, "text") for line in body.splitlines()]
    assert lines
    return [line for line in lines if line.strip(". ") and not is_shown(line, output, tolerance)]


def follow(text, folder):
    """Does what a page says, in a stand-in for the checkout, and returns all that is printed.

    A block that starts with a file's name as a comment is saved. Other shell and Python blocks run.
    """
    for name in ("configs", "workloads", "examples", "tests"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(Path(PROGRAM).parent)
    (folder / "tmp").mkdir()
    python = shlex.quote(sys.executable)
    script = [f'python() {{ {python} "$@"; }}', 'crosstile() { python -m crosstile "$@"; }']
    for language, block in blocks(text, "sh", "python", "yaml", "csv"):
        body = block.replace("/tmp/", f"{folder}/tmp/")
        if name := re.match(r"# (\w+\.\w+)\n", body):
            (folder / name[1]).write_text(body, encoding="utf-8")
        elif language == "python":
            script.append(f"python - <<'END_OF_PYTHON'\n{body}END_OF_PYTHON")
        elif language == "sh":
            script.append(body)
    done = subprocess.run(
        ["bash", "-euc", "\n".join(script)],
        cwd=folder,
        env=os.environ | {"CROSSTILE_SIMULATE": PROGRAM},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout
