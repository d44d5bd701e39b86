"""Devices with a clock and a host memory of their own. Times are whole picoseconds."""

import json
import operator
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosstile.cosim.registers import Command, Format, Mode, Register, Status
from crosstile.cosim.session import CosimError, Session, find_library
from crosstile.errors import InputError

FilePath = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
TASKS = {None: 0, "inference": 1, "training": 2}
MODES = {"functional": Mode.FUNCTIONAL, "timing": Mode.TIMING}
NEVER = 2**64 - 1


class Counters(NamedTuple):
    """The registers of the same names."""

    matvecs: int
    retry_matvecs: int
    transfer_matvecs: int
    rank_one_updates: int
    pulses: int
    adc_conversions: int
    time_ps: int
    energy_fj: int
    dma_bytes: int
    dma_time_ps: int


def unsigned(name: str, value: Any, bits: int) -> int:
    """ctypes would wrap a number that does not fit, in silence."""
    is_whole = value.is_integer() if isinstance(value, float) else hasattr(value, "__index__")
    if not is_whole or not 0 <= value < 2**bits:
        raise InputError(f"{name}: expected a whole number from 0 to 2^{bits} - 1, got {value!r}")
    return int(value) if isinstance(value, float) else operator.index(value)


def chosen(name: str, choices: Mapping[Any, int], choice: Any) -> int:
    if choice not in choices:
        raise InputError(f"{name}: expected {' or '.join(filter(None, choices))}, got {choice!r}")
    return int(choices[choice])


def samples_of(name: str, values: ArrayLike, words: int) -> Floats:
    """Samples along the first axis, or one sample alone."""
    array = np.asarray(values, dtype=np.float32)
    if array.ndim > 0 and array.size > 0 and words in (array.size, array.size // len(array)):
        return array.reshape(-1, words)
    raise InputError(f"{name}: expected samples of {words} values, got the shape {array.shape}")


def setting_text(value: Any) -> str:
    if isinstance(value, bool | list | tuple):
        return json.dumps(value)
    return str(value)


class Device:
    """What a chip and a tile share. Each has its own process, so any number can exist."""

    def __init__(
        self,
        config: FilePath,
        settings: Mapping[str, Any] | None,
        memory_bandwidth: float,
        *options: int,
    ) -> None:
        library = str(find_library())
        overrides = [f"{key}={setting_text(value)}" for key, value in (settings or {}).items()]
        self._session = Session()
        try:
            self._session.call(
                "open", library, os.fspath(config), overrides, float(memory_bandwidth), *options
            )
        except CosimError:
            self.close()
            raise

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, name: str, *arguments: Any) -> Any:
        return self._session.call("on_chip", name, *arguments)

    @property
    def now(self) -> int:
        return self._session.call("call", "now")

    def advance_to(self, time: int) -> None:
        self._session.call("call", "advance_to", unsigned("time", time, 63))

    def advance(self, duration: int) -> None:
        self.advance_to(self.now + unsigned("duration", duration, 63))

    def wait(self, deadline: int = NEVER) -> bool:
        """Advances to the job's end or the deadline. True if it ended; raises if it failed."""
        self._call("wait", unsigned("deadline", deadline, 64))
        return not self.busy

    @property
    def busy(self) -> bool:
        return bool(self.read(Register.STATUS) & Status.BUSY)

    @property
    def irq(self) -> bool:
        return bool(self._call("irq"))

    @property
    def counters(self) -> Counters:
        return Counters(*(self.read(Register[name.upper()], 2) for name in Counters._fields))

    def reset(self) -> None:
        self.write(Register.RESET, 1)

    def age(self, seconds: int) -> None:
        """Submits the drift of PCM devices until `seconds` after programming."""
        self._require_idle()
        self.write(Register.AGE_SECONDS, seconds)
        self._start(Command.AGE)

    def read(self, register: int, words: int = 1) -> int:
        return self._session.call("read_register", unsigned("register", register, 16), words)

    def write(self, register: int, value: int, words: int = 1) -> None:
        offset, value = unsigned("register", register, 16), unsigned("value", value, 32 * words)
        for index in range(words):
            self._call("write_register", offset + 4 * index, value >> 32 * index & 0xFFFFFFFF)

    def read_memory(self, address: int, size: int) -> bytes:
        return self._session.call(
            "read_memory", unsigned("address", address, 64), unsigned("size", size, 32)
        )

    def write_memory(self, address: int, data: bytes) -> None:
        data = bytes(data)
        self._call("write_memory", unsigned("address", address, 64), data, len(data))

    def _require_idle(self) -> None:
        if self.busy:
            raise CosimError("a job is under way; wait for it first")

    def _require_weights(self) -> None:
        self._require_idle()
        if not self.read(Register.STATUS) & Status.LOADED:
            raise CosimError("the device holds no weights; load or program it, and wait")

    def _start(self, command: Command) -> None:
        self.write(Register.IRQ_STATUS, 0xFFFFFFFF)
        self.write(Register.IRQ_ENABLE, 0xFFFFFFFF)
        self.write(Register.COMMAND, command)


class Chip(Device):
    """The accelerator. load, infer, train and age submit a job, which ends as time advances."""

    def __init__(
        self,
        config: FilePath,
        settings: Mapping[str, Any] | None = None,
        *,
        memory_bandwidth: float = 0,
        most_tiles: int = 0,
        threads: int = 1,
    ) -> None:
        options = unsigned("most_tiles", most_tiles, 63), 0, unsigned("threads", threads, 31), 0
        super().__init__(config, settings, memory_bandwidth, *options)
        self._samples = 0

    def load(
        self,
        workload: FilePath,
        *,
        task: str | None = None,
        mode: str = "functional",
        batch: int = 0,
        seed: int = 0,
        weights: FilePath = "",
        dimensions: Mapping[str, int] | None = None,
    ) -> None:
        """Compiles a workload, with the defaults of `simulate`, and submits its loading."""
        self._session.call(
            "submit_workload",
            self._located(workload),
            self._located(weights),
            [f"{name}={size}" for name, size in (dimensions or {}).items()],
            unsigned("batch", batch, 63),
            unsigned("seed", seed, 64),
            chosen("task", TASKS, task),
            chosen("mode", MODES, mode),
        )

    def load_compiled(self, file: FilePath, *, mode: str = "functional") -> None:
        """Submits the loading of what `simulate --compile` wrote."""
        image = Path(file).read_bytes()
        self._call("submit_image", image, len(image), chosen("mode", MODES, mode))

    def infer(self, inputs: ArrayLike | tuple[ArrayLike, ...]) -> None:
        """A network with several inputs takes a tuple of arrays."""
        data, samples = self._inputs(inputs)
        self._call("submit_inference", data, samples)
        self._samples = samples

    def train(
        self,
        inputs: ArrayLike | tuple[ArrayLike, ...],
        targets: ArrayLike,
        learning_rate: float = 0,
    ) -> None:
        """A step for each batch of samples. A rate of 0 stands for the config's."""
        data, samples = self._inputs(inputs)
        words = self.read(Register.TARGET_WORDS, 2)
        if words == 0:
            raise CosimError("the network was compiled for inference")
        given = np.asarray(targets)
        if given.size != samples * words:
            raise InputError(f"targets: expected {samples} times {words} values, got {given.size}")
        stored = given.astype(np.int32 if self.read(Register.TAKES_LABELS) else np.float32)
        if stored.dtype == np.int32 and not np.array_equal(stored, given):
            raise InputError("targets: expected class labels, which are whole numbers")
        self._call("submit_training", data, stored.tobytes(), samples, float(learning_rate))

    def outputs(self) -> Floats:
        """The last inference's: a line for each sample, with all its outputs side by side."""
        words = self.read(Register.OUTPUT_WORDS, 2)
        data = self._session.call("read_outputs", self._samples * words)
        return np.frombuffer(data, np.float32).reshape(-1, words).copy()

    @property
    def loss(self) -> float:
        """The mean of the last training job."""
        return struct.unpack("<f", struct.pack("<I", self.read(Register.LOSS)))[0]

    def report(self) -> dict[str, Any]:
        """The JSON report of `simulate`, for the jobs that the counters cover."""
        return json.loads(self._call("report"))

    def save_weights(self, folder: FilePath) -> None:
        self._call("save_weights", os.fsencode(Path(folder).absolute()))

    @staticmethod
    def _located(path: FilePath) -> str:
        """The device's process keeps the working folder that it started in."""
        return os.path.abspath(path) if os.path.exists(path) else os.fspath(path)

    def _inputs(self, inputs: ArrayLike | tuple[ArrayLike, ...]) -> tuple[bytes, int]:
        self._require_weights()
        words = self.read(Register.INPUT_WORDS, 2)
        if not isinstance(inputs, tuple):
            array = samples_of("inputs", inputs, words)
            return array.tobytes(), len(array)
        arrays = [np.atleast_1d(np.asarray(each, dtype=np.float32)) for each in inputs]
        counts = {len(each) for each in arrays}
        if len(counts) != 1 or sum(each.size for each in arrays) != len(arrays[0]) * words:
            raise InputError(f"inputs: expected arrays of one length, with {words} values a sample")
        return np.hstack([each.reshape(len(each), -1) for each in arrays]).tobytes(), len(arrays[0])


class Tile(Device):
    """One tile. program, forward, backward, update and age submit a job, as a Chip's methods do."""

    def __init__(
        self,
        config: FilePath,
        settings: Mapping[str, Any] | None = None,
        *,
        memory_bandwidth: float = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(config, settings, memory_bandwidth, 0, unsigned("seed", seed, 64), 0, 1)
        self._result_shape: tuple[int, int] | None = None

    def program(self, weights: ArrayLike) -> None:
        """`weights` has PyTorch's shape: outputs by inputs."""
        self._require_idle()
        matrix = np.asarray(weights, dtype=np.float32)
        if matrix.ndim != 2:
            raise InputError(f"weights: expected a matrix, got the shape {matrix.shape}")
        self.write(Register.COLUMNS, matrix.shape[0])
        self.write(Register.ROWS, matrix.shape[1])
        self._set_buffer(Register.WEIGHTS_ADDRESS, matrix.nbytes, matrix)
        self._start(Command.PROGRAM)

    def forward(self, x: ArrayLike) -> None:
        columns, rows = self._shape()
        self._start_with_result(Command.FORWARD, (self._set_inputs("x", x, rows), columns))

    def backward(self, d: ArrayLike) -> None:
        columns, rows = self._shape()
        self._start_with_result(Command.BACKWARD, (self._set_inputs("d", d, columns), rows))

    def update(self, x: ArrayLike, d: ArrayLike, learning_rate: float = 0) -> None:
        """W -= rate * d^T x, by the config's optimizer. A rate of 0 stands for the config's."""
        columns, rows = self._shape()
        gradients = samples_of("d", d, columns)
        if self._set_inputs("x", x, rows) != len(gradients):
            raise InputError("x and d: expected the same number of vectors")
        self._set_buffer(Register.TARGET_ADDRESS, gradients.nbytes, gradients)
        self.write(Register.LEARNING_RATE, int(np.float32(learning_rate).view(np.uint32)))
        self._start(Command.UPDATE)

    def read_weights(self) -> None:
        self._start_with_result(Command.READ_WEIGHTS, self._shape())

    def outputs(self) -> Floats:
        """The result of the last forward, backward or read_weights."""
        self._call("wait", 0)
        if self._result_shape is None or not self.read(Register.STATUS) & Status.DONE:
            raise CosimError("there are no outputs: the last job is no read that has ended")
        lines, width = self._result_shape
        data = self.read_memory(self._place_of(Register.OUTPUT_ADDRESS), 4 * lines * width)
        return np.frombuffer(data, np.float32).reshape(lines, width).copy()

    @staticmethod
    def _place_of(register: Register) -> int:
        return 2**39 + (register << 28)

    def _shape(self) -> tuple[int, int]:
        self._require_weights()
        return self.read(Register.OUTPUT_WORDS), self.read(Register.INPUT_WORDS)

    def _set_buffer(self, register: Register, size: int, values: Floats | None = None) -> None:
        if values is not None:
            self.write_memory(self._place_of(register), values.tobytes())
        self.write(register, self._place_of(register) | size << 64, words=4)

    def _set_inputs(self, name: str, values: ArrayLike, words: int) -> int:
        vectors = samples_of(name, values, words)
        self._set_buffer(Register.INPUT_ADDRESS, vectors.nbytes, vectors)
        self.write(Register.INPUT_FORMAT, Format.FLOAT32)
        self.write(Register.SAMPLES, len(vectors))
        return len(vectors)

    def _start(self, command: Command) -> None:
        self._result_shape = None
        super()._start(command)

    def _start_with_result(self, command: Command, shape: tuple[int, int]) -> None:
        self._set_buffer(Register.OUTPUT_ADDRESS, 4 * shape[0] * shape[1])
        self._start(command)
        self._result_shape = shape
