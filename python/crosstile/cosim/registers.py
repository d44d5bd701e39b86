"""Made from sim/cosim/peripheral/registers.toml by python/make_registers.py; do not edit."""

from enum import IntEnum


class Register(IntEnum):
    ID = 0x000
    VERSION = 0x004
    COMMAND = 0x008
    RESET = 0x00C
    STATUS = 0x010
    ERROR = 0x014
    IRQ_ENABLE = 0x018
    IRQ_STATUS = 0x01C
    ERROR_ADDRESS = 0x020
    WEIGHTS_ADDRESS = 0x040
    WEIGHTS_BYTES = 0x048
    INPUT_ADDRESS = 0x050
    INPUT_BYTES = 0x058
    OUTPUT_ADDRESS = 0x060
    OUTPUT_BYTES = 0x068
    TARGET_ADDRESS = 0x070
    TARGET_BYTES = 0x078
    SAMPLES = 0x080
    INPUT_FORMAT = 0x084
    LEARNING_RATE = 0x088
    AGE_SECONDS = 0x08C
    MODE = 0x090
    ROWS = 0x094
    COLUMNS = 0x098
    INPUT_WORDS = 0x100
    OUTPUT_WORDS = 0x108
    TARGET_WORDS = 0x110
    BATCH = 0x118
    TILES = 0x11C
    LOSS = 0x120
    TAKES_LABELS = 0x124
    TILE_ROWS = 0x128
    TILE_COLUMNS = 0x12C
    MATVECS = 0x200
    RETRY_MATVECS = 0x208
    TRANSFER_MATVECS = 0x210
    RANK_ONE_UPDATES = 0x218
    PULSES = 0x220
    ADC_CONVERSIONS = 0x228
    TIME_PS = 0x230
    ENERGY_FJ = 0x238
    DMA_BYTES = 0x240
    DMA_TIME_PS = 0x248
    ERROR_TEXT = 0x400


class Id(IntEnum):
    ACCELERATOR = 0x58544143
    TILE = 0x5854544C


class Command(IntEnum):
    LOAD = 1
    INFER = 2
    TRAIN = 3
    AGE = 4
    CLEAR_COUNTERS = 5
    PROGRAM = 16
    FORWARD = 17
    BACKWARD = 18
    UPDATE = 19
    READ_WEIGHTS = 20


class Status(IntEnum):
    BUSY = 1
    DONE = 2
    ERROR = 4
    LOADED = 8


class Irq(IntEnum):
    DONE = 1
    ERROR = 2


class Error(IntEnum):
    NONE = 0
    BAD_COMMAND = 1
    BUSY = 2
    NOT_LOADED = 3
    BAD_LENGTH = 4
    BAD_PARAMETER = 5
    BUS = 6
    BAD_IMAGE = 7
    DOES_NOT_FIT = 8
    BAD_DATA = 9
    FAILED = 10


class Format(IntEnum):
    FLOAT32 = 0
    PIXEL8 = 1


class Mode(IntEnum):
    FUNCTIONAL = 0
    TIMING = 1
