"""<crosstile/cosim.h> through ctypes. It imports little, since each device's process loads it."""

import ctypes as c
import os
from collections.abc import Sequence
from typing import Any


class Options(c.Structure):
    _fields_ = (
        ("overrides", c.POINTER(c.c_char_p)),
        ("memory_bytes_per_second", c.c_double),
        ("most_tiles", c.c_int64),
        ("tile_seed", c.c_uint64),
        ("threads", c.c_int32),
        ("is_single_tile", c.c_int32),
    )


class NetworkOptions(c.Structure):
    _fields_ = (
        ("weights", c.c_char_p),
        ("dimensions", c.POINTER(c.c_char_p)),
        ("batch", c.c_int64),
        ("seed", c.c_uint64),
        ("task", c.c_int32),
        ("mode", c.c_int32),
    )


class NativeError(Exception):
    """What crosstile_last_error() said."""


POINTER = c.c_void_p
# The result and the arguments of each function, without its prefix.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "last_error": (c.c_char_p,),
    "open": (POINTER, c.c_char_p, c.POINTER(Options)),
    "submit_workload": (c.c_int, POINTER, c.c_char_p, c.POINTER(NetworkOptions)),
    "submit_image": (c.c_int, POINTER, POINTER, c.c_size_t, c.c_int32),
    "submit_inference": (c.c_int, POINTER, POINTER, c.c_uint32),
    "submit_training": (c.c_int, POINTER, POINTER, POINTER, c.c_uint32, c.c_float),
    "now": (c.c_uint64,),
    "advance_to": (c.c_int, c.c_uint64),
    "wait": (c.c_int, POINTER, c.c_uint64),
    "irq": (c.c_int, POINTER),
    "read_outputs": (c.c_int, POINTER, POINTER, c.c_size_t),
    "report": (c.c_char_p, POINTER),
    "save_weights": (c.c_int, POINTER, c.c_char_p),
    "read_register": (c.c_int, POINTER, c.c_uint32, c.POINTER(c.c_uint32)),
    "write_register": (c.c_int, POINTER, c.c_uint32, c.c_uint32),
    "read_memory": (c.c_int, POINTER, c.c_uint64, POINTER, c.c_size_t),
    "write_memory": (c.c_int, POINTER, c.c_uint64, POINTER, c.c_size_t),
}


def string_list(strings: Sequence[str]) -> Any:
    return (c.c_char_p * (len(strings) + 1))(*map(os.fsencode, strings), None)


class Native:
    """One device. Its methods take and give only what can be pickled."""

    def __init__(self) -> None:
        self.chip: int | None = None

    def open(self, library: str, config: str, overrides: list[str], *options: float) -> None:
        try:
            self.library = c.CDLL(library)
        except OSError as error:
            raise NativeError(str(error)) from error
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(self.library, f"crosstile_{name}")
            function.restype, function.argtypes = result, arguments
        self.chip = self.call(
            "open", os.fsencode(config), Options(string_list(overrides), *options)
        )

    def call(self, name: str, *arguments: Any) -> Any:
        result = getattr(self.library, f"crosstile_{name}")(*arguments)
        if result in (None, -1):
            raise NativeError(self.library.crosstile_last_error().decode(errors="replace"))
        return result

    def on_chip(self, name: str, *arguments: Any) -> Any:
        return self.call(name, self.chip, *arguments)

    def submit_workload(
        self, workload: str, weights: str, dimensions: list[str], *options: int
    ) -> None:
        given = NetworkOptions(os.fsencode(weights), string_list(dimensions), *options)
        self.on_chip("submit_workload", os.fsencode(workload), given)

    def read_register(self, offset: int, words: int) -> int:
        value, word = 0, c.c_uint32()
        for index in range(words):
            self.on_chip("read_register", offset + 4 * index, word)
            value |= word.value << 32 * index
        return value

    def read_outputs(self, count: int) -> bytes:
        data = c.create_string_buffer(4 * count)
        self.on_chip("read_outputs", data, count)
        return data.raw

    def read_memory(self, address: int, size: int) -> bytes:
        data = c.create_string_buffer(size)
        self.on_chip("read_memory", address, data, size)
        return data.raw


def serve() -> None:
    """Answers pickled calls from standard input, until it closes."""
    import pickle
    import signal
    import sys

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # SystemC prints its warnings to standard output
    native = Native()
    answer: tuple[str | None, Any]
    while True:
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        try:
            answer = (None, getattr(native, name)(*arguments))
        except NativeError as error:
            answer = (str(error), None)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
