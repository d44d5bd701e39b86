"""The chip and the single tile under a Python test bench that owns the clock."""

from crosstile.cosim.devices import Chip, Counters, Device, Tile
from crosstile.cosim.registers import Command, Error, Register, Status
from crosstile.cosim.session import CosimError

__all__ = [
    "Chip",
    "Command",
    "CosimError",
    "Counters",
    "Device",
    "Error",
    "Register",
    "Status",
    "Tile",
]
