"""The Python package's readers, on seeded mutations of good files."""

import random
import re

import pytest
from conftest import PROGRAM
from python_readers import READERS, is_accepted

TOKEN = re.compile(rb'"[^"\n]*"|[\w.+-]+|\{[^{}]*\}|\[[^][]*\]|.', re.DOTALL)
ODD = [b"", b"0", b"-1", b"0.5", b"1e308", b"-1e308", b"1e999", b"9" * 400, b"9" * 5000, b"nan"]
ODD += [b"NaN", b"null", b"true", b"[]", b"[[]]", b"{}", b'""', b'"x"', b'"\\u0000"', b'"\\ud800"']
ODD += [b"\n", b",", b"\t", b"\0", b"\xff", b"*a", "²".encode(), "٣".encode(), b"1e308 GB"]


def mutated(contents, generator):
    tokens = TOKEN.findall(contents)
    for _ in range(generator.choice([1, 1, 2, 4])):
        at = generator.randrange(len(tokens))
        tokens[at] = generator.choice(generator.choice([ODD, ODD, tokens]))
    return b"".join(tokens[: generator.randrange(10 * len(tokens))])


@pytest.mark.parametrize("name", READERS)
@pytest.mark.slow
def test_a_damaged_file_is_read_or_refused(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    seeds, generator = READERS[name][2], random.Random(0)
    assert all(is_accepted(name, tmp_path, seed) for seed in seeds)
    endings = {
        is_accepted(name, tmp_path, mutated(generator.choice(seeds), generator)) for _ in range(400)
    }
    assert endings == {True, False}


@pytest.mark.parametrize(
    "name, good, bad",
    [
        ("spec", b"64", b'"\\0"'),
        ("results", b"0.5", b"x"),
        ("results", b"2e-06", b"9" * 5000),
        ("results", b"latency_s", b"other"),
        ("results", b",report", b",other"),
        ("description", b'"<"', b'"="'),
        ("description", b'{"4": 4}', b"[]"),
        ("report", b'"batch": 1,', b""),
        ("report", b"0.5", b"9" * 5000),
    ],
    ids=lambda value: value[:12],
)
def test_what_once_crashed_a_reader_is_refused(name, good, bad, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    assert not is_accepted(name, tmp_path, READERS[name][2][0].replace(good, bad))
