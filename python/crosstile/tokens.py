"""Turns text into the tokens that a language model's functional run takes, and back."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from crosstile.errors import InputError


def _tokenizer(model: str | os.PathLike[str]) -> Any:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise InputError("tokens need the package tokenizers: install crosstile[tokens]") from error
    given = Path(model)
    folder = given.parent if given.name == "config.json" else given
    file = folder / "tokenizer.json" if folder.is_dir() else given
    if not file.is_file():
        raise InputError(f"{file}: expected a model's folder with a tokenizer.json, or that file")
    try:
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # the package raises nothing narrower
        raise InputError(f"{file}: cannot read it as a tokenizer: {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def tokenize(model: str | os.PathLike[str], text: str, window: int | None = None) -> Any:
    """The text's tokens as [sequences, positions], by the tokenizer.json in the folder `model`.

    With `window`, the text is cut into sequences of so many tokens, and a shorter rest is dropped.
    Each starts with the tokens that the tokenizer puts before a text, such as Llama's <s>.
    """
    encoding = _tokenizer(model).encode(text)
    is_added = encoding.special_tokens_mask
    if all(is_added):
        raise InputError("the text has no tokens")
    start = encoding.ids[: is_added.index(0)]
    body = [token for token, added in zip(encoding.ids, is_added, strict=True) if not added]
    length = len(body) if window is None else window - len(start)
    if not 0 < length <= len(body):
        lengths = f"{len(start) + 1} to {len(start) + len(body)}"
        raise InputError(f"window: expected {lengths} tokens for this text, got {window}")
    firsts = range(0, len(body) - length + 1, length)
    return np.array([start + body[first : first + length] for first in firsts], dtype=np.int32)


def detokenize(model: str | os.PathLike[str], tokens: Any) -> list[str]:
    """The text of each sequence of `tokens`, which is [sequences, positions] or [positions]."""
    tokenizer = _tokenizer(model)
    ids = np.atleast_2d(tokens)
    if ids.ndim != 2 or ids.dtype.kind not in "iu":
        raise InputError("expected whole numbers as [sequences, positions] or [positions]")
    for token in np.unique(ids).tolist():
        if not 0 <= token < 2**32 or tokenizer.id_to_token(token) is None:
            raise InputError(f"{model}: its tokenizer has no token {token}")
    return [tokenizer.decode(row, skip_special_tokens=False) for row in ids.tolist()]
