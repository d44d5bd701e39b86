"""What the tests of the Python package share."""

import csv
import os
import subprocess
import sys
import time

import pytest
from conftest import PROGRAM

TINY = "input: [96]\nlayers: [{name: fc, type: linear, out_features: 80}]\n"


class Tool:
    """Runs the command `crosstile` in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"CROSSTILE_SIMULATE": PROGRAM}
        self.write("tiny.yaml", TINY)

    def start(self, *arguments):
        """Text with spaces is several words; a list holds words as they are."""
        words = [sys.executable, "-m", "crosstile"]
        for argument in arguments:
            words += argument if isinstance(argument, list) else str(argument).split()
        pipe = subprocess.PIPE
        return subprocess.Popen(
            words, cwd=self.folder, env=self.environment, stdout=pipe, stderr=pipe, text=True
        )

    def run(self, *arguments, status=0):
        with self.start(*arguments) as process:
            try:
                output, errors = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def refuses(self, arguments, *parts):
        done = self.run(*arguments, status=2)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
        for part in parts:
            assert part in done.stderr

    def sweep(self, *arguments, out="out"):
        self.run("sweep", *arguments, "--out", out)
        return self.rows(f"{out}/results.csv")

    def rows(self, name):
        with (self.folder / name).open(newline="", encoding="utf-8") as stream:
            return list(csv.DictReader(stream))

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def script(self, name, body):
        self.write(name, f"#!/bin/bash\n{body}\n")
        (self.folder / name).chmod(0o755)
        return str(self.folder / name)

    def spy(self, before=""):
        """Puts a script around the simulator, which runs `before` and notes each point it runs."""
        self.environment["CROSSTILE_SIMULATE"] = self.script(
            "spy",
            f'[[ "$*" == *--format=json* ]] || exec "{PROGRAM}" "$@"\n{before}\n'
            f'echo "${{*:3}}" >> "{self.folder}/runs"\nexec "{PROGRAM}" "$@"',
        )
        self.write("runs", "")

    def runs(self):
        return (self.folder / "runs").read_text().splitlines()


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def column(rows, name, kind=str):
    return [kind(row[name]) for row in rows]
