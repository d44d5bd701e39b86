"""Reads text as people save it, and writes files so that a failure leaves earlier ones whole."""

import codecs
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crosstile.errors import InputError


def wide_encoding(start: bytes) -> str | None:
    """The kind of UTF-16, with or without a byte-order mark, of a file that starts so."""
    if start.startswith(codecs.BOM_UTF16_LE) or (start[:1] != b"\0" and start[1:2] == b"\0"):
        return "utf-16-le"
    if start.startswith(codecs.BOM_UTF16_BE) or (start[:1] == b"\0" and start[1:2] != b"\0"):
        return "utf-16-be"
    return None


def decode(raw: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252 as text with plain line ends. Raises UnicodeError."""
    if encoding := wide_encoding(raw):
        text = raw.decode(encoding)
    else:
        try:
            text = raw.decode()
        except UnicodeError:
            text = raw.decode("cp1252")
    if "\0" in text:
        raise UnicodeError
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: Path, most_bytes: int) -> str:
    try:
        with file.open("rb") as stream:
            raw = stream.read(min(most_bytes, file.stat().st_size or most_bytes) + 1)
        if len(raw) > most_bytes:
            raise InputError(f"{file}: the file is larger than the limit of {most_bytes >> 20} MiB")
        return decode(raw)
    except OSError as error:
        raise InputError(f"{file}: cannot read it: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{file}: expected a text file in UTF-8 or UTF-16") from error


def make_folder(folder: Path) -> None:
    """Also refuses one that cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from error
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot write in this folder: {error.strerror}") from error


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Gives a temporary name, and renames it to `file` if the block ends well."""
    temporary = file.with_name(f".{file.name}.{os.getpid()}.{threading.get_native_id()}.tmp")
    try:
        yield temporary
        temporary.replace(file)
    except BaseException as error:
        temporary.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.filename in (None, str(temporary)):
            error.filename = str(file)
        raise


def write_bytes(file: Path, contents: bytes) -> None:
    with replacing(file) as temporary:
        temporary.write_bytes(contents)
