"""`crosstile tokens`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from crosstile.cli import whole_number
from crosstile.errors import InputError
from crosstile.files import read_text, replacing
from crosstile.tokens import detokenize, tokenize

MOST_BYTES = 1 << 30


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a folder with a tokenizer.json")
    add("source", type=Path, metavar="FILE", help="text; for --decode, a JSON report or a .npy")
    add("out", type=Path, nargs="?", metavar="TOKENS.npy", help="for simulate's --input")
    add("--window", type=whole_number(1), metavar="N", help="cut it into sequences of N tokens")
    add("--decode", action="store_true", help="print the text of FILE's tokens")


def stored_tokens(file: Path) -> Any:
    try:
        if file.suffix.lower() == ".npy":
            return np.load(file)
        return np.array(json.loads(read_text(file, MOST_BYTES))["generated_tokens"])
    except (OSError, EOFError, ValueError, KeyError, TypeError, RecursionError) as error:
        expected = "a .npy file of tokens, or the JSON report of a functional run with --generate"
        raise InputError(f"{file}: expected {expected}") from error


def run(arguments: Namespace) -> None:
    if arguments.decode:
        if arguments.out or arguments.window:
            raise InputError("--decode prints its text, and takes no TOKENS.npy and no --window")
        print(*detokenize(arguments.model, stored_tokens(arguments.source)), sep="\n\n")
        return
    if arguments.out is None or arguments.out.suffix.lower() != ".npy":
        raise InputError("expected a .npy file to write, as in: MODEL text.txt tokens.npy")
    tokens = tokenize(arguments.model, read_text(arguments.source, MOST_BYTES), arguments.window)
    with replacing(arguments.out) as temporary, temporary.open("wb") as stream:
        np.save(stream, tokens)
    print(f"{arguments.out}: {tokens.shape[0]} x {tokens.shape[1]} tokens")
