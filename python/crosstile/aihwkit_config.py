"""Turns one of aihwkit's RPU configurations into a config. It goes by the names of classes and
fields, so it does not import aihwkit."""

import dataclasses
import enum
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crosstile.errors import InputError
from crosstile.files import write_bytes
from crosstile.options import value_text
from crosstile.program import Simulator

DEVICE_KINDS = {
    "ConstantStepDevice": "constant_step",
    "LinearStepDevice": "linear_step",
    "SoftBoundsDevice": "soft_bounds",
    "SoftBoundsReferenceDevice": "soft_bounds_reference",
    "ExpStepDevice": "exp_step",
    "PowStepDevice": "pow_step",
    "PiecewiseStepDevice": "piecewise_step",
    "IdealDevice": "ideal",
    "FloatingPointDevice": "ideal",
}
OPTIMIZER_KINDS = {
    "TransferCompound": "tiki_taka",
    "ChoppedTransferCompound": "ttv2",
    "DynamicTransferCompound": "agad",
    "MixedPrecisionCompound": "mixed_precision",
}
# They derive from a class above, but behave otherwise.
OTHER_CLASSES = ["BufferedTransferCompound", "SoftBoundsPmaxDevice"]
PCM_SCALES = ["prog_noise_scale", "read_noise_scale", "drift_scale"]
# These say how aihwkit computes, not what.
IGNORED_FIELDS = ["tile_class", "tile_array_class", "simulator_tile_class"]
IGNORED_FIELDS += ["on_the_fly_bindings", "offload_input", "offload_gradient"]


class Config(dict[str, Any]):
    """Config keys under their dotted names, which `crosstile.simulate` takes in place of a file."""

    def __init__(self) -> None:
        super().__init__(extends="configs/base.yaml")
        self.not_carried: dict[str, str] = {}  # by aihwkit's name, with the reason

    def save(self, file: str | os.PathLike[str]) -> Path:
        lines = [f"# Not carried over: {name}: {why}" for name, why in self.not_carried.items()]
        lines += ["version: 1", *(f"{key}: {value_text(value)}" for key, value in self.items())]
        write_bytes(Path(file), "\n".join([*lines, ""]).encode())
        return Path(file)


def _plain(value: Any) -> Any:
    return value.name.lower() if isinstance(value, enum.Enum) else value


def _fields(part: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(part))
    return {name: getattr(part, name) for name in names if name not in IGNORED_FIELDS}


def _kind(part: Any, kinds: dict[str, str]) -> str | None:
    for name in (each.__name__ for each in type(part).__mro__):
        if name in kinds or name in OTHER_CLASSES:
            return kinds.get(name)
    return None


def _changes(part: Any, usual: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The fields in which two objects differ."""
    if type(part) is type(usual) and hasattr(part, "__dict__") and not isinstance(part, enum.Enum):
        for field, value in vars(part).items():
            if field not in IGNORED_FIELDS:
                yield from _changes(value, getattr(usual, field, None), f"{name}.{field}")
    elif part != usual:
        yield name, type(part).__name__ if hasattr(_plain(part), "__dict__") else _plain(part)


class _Converter:
    def __init__(self) -> None:
        self.config = Config()
        self._sources: dict[str, str] = {}

    def convert(self, rpu_config: Any) -> None:
        parts = _fields(rpu_config)
        device = parts.pop("device")
        if "noise_model" in parts:
            self._inference(parts.pop("noise_model"), parts.pop("drift_compensation"))
            self._leave_out(device, "device")
            del parts["backward"], parts["update"]  # they serve hardware-aware training
        else:
            self._training(device)
        if "forward" not in parts:
            self.config |= {"forward.is_perfect": True, "backward.is_perfect": True}
        for name, part in parts.items():
            if name in ("mapping", "forward", "backward", "update"):
                self._copy(_fields(part), name, name)
            else:
                self._leave_out(part, name)
        self._settle_differences()
        self._drop_refused()

    def _copy(self, fields: dict[str, Any], source: str, section: str) -> None:
        for name, value in fields.items():
            if name in ("transfer_forward", "transfer_update"):
                self._copy(_fields(value), f"{source}.{name}", f"{section}.{name}")
            elif dataclasses.is_dataclass(value):
                self._leave_out(value, f"{source}.{name}")
            elif value is not None and value != []:
                self.config[f"{section}.{name}"] = _plain(value)
                self._sources[f"{section}.{name}"] = f"{source}.{name}"

    def _leave_out(self, part: Any, source: str, usual: Any = None) -> None:
        """A part without keys of its own is carried over only while it is switched off."""
        is_parameters = dataclasses.is_dataclass(part) and not isinstance(part, type)
        usual = type(part)() if usual is None and is_parameters else usual
        for name, value in _changes(part, usual, source):
            self.config.not_carried[name] = f"{value} is not modelled"

    def _inference(self, noise_model: Any, compensation: Any) -> None:
        self.config["optimizer.kind"] = "none"
        if type(noise_model).__name__ != "PCMLikeNoiseModel":
            self.config["device.kind"] = "ideal"
            if noise_model is not None:
                reason = f"{type(noise_model).__name__} is not modelled, so the weights are exact"
                self.config.not_carried["noise_model"] = reason
            return
        self.config["device.kind"] = "pcm"
        scales = {name: getattr(noise_model, name) for name in PCM_SCALES}
        self._copy(scales, "noise_model", "device")
        self._leave_out(noise_model, "noise_model", type(noise_model)(**scales))
        self.config["device.drift_compensation"] = compensation is not None
        if compensation is not None and type(compensation).__name__ != "GlobalDriftCompensation":
            reason = f"{type(compensation).__name__} is not modelled; the global one stands in"
            self.config.not_carried["drift_compensation"] = reason

    def _training(self, device: Any) -> None:
        kind = _kind(device, OPTIMIZER_KINDS) or "sgd"
        self.config["optimizer.kind"] = kind
        if kind == "sgd":
            self._device(device, "device", "device")
            return
        fields = _fields(device)
        if kind == "mixed_precision":
            self._device(fields.pop("device"), "device.device", "device")
        elif len(arrays := fields.pop("unit_cell_devices")) == 2:
            self._device(arrays[1], "device.unit_cell_devices[1]", "device")
            self._device(arrays[0], "device.unit_cell_devices[0]", "optimizer.fast_device")
            # A release without this field, such as 1.1.0, never scales the fast rate.
            fields.setdefault("scale_fast_lr", False)
        else:
            raise InputError(f"device.unit_cell_devices: expected 2 devices, got {len(arrays)}")
        if kind == "ttv2" and (fields["in_chop_prob"] > 0 or fields["out_chop_prob"] > 0):
            self.config["optimizer.kind"] = "chopped_ttv2"
        self._copy(fields, "device", "optimizer")

    def _device(self, device: Any, source: str, section: str) -> None:
        if (kind := _kind(device, DEVICE_KINDS)) is None:
            raise InputError(f"{source}: {type(device).__name__} is not modelled")
        self.config[f"{section}.kind"] = kind
        if kind == "ideal":
            self._leave_out(device, source)
        else:
            self._copy(_fields(device), source, section)

    def _settle_differences(self) -> None:
        config = self.config
        for name, key in (("max_input_size", "tile.rows"), ("max_output_size", "tile.columns")):
            config[key] = config.pop(f"mapping.{name}")
            self._sources[key] = f"mapping.{name}"
            if config[key] == 0:
                del config[key]
                config.not_carried[f"mapping.{name}"] = f"tiles have a limit, so {key} stands"
        # aihwkit repeats only forward reads, whatever the others' parameters say.
        for read in ("backward", "optimizer.transfer_forward"):
            if f"{read}.bound_management" in config:
                config[f"{read}.bound_management"] = "none"
        if config["device.kind"] == "ideal":
            config.pop("update.pulse_type", None)

    def _drop_refused(self) -> None:
        """The simulator knows what it models, so it is asked until it refuses nothing."""
        simulator = Simulator()
        while True:
            keys = [f"--set={k}={value_text(v)}" for k, v in self.config.items() if k != "extends"]
            base = [self.config["extends"], "workloads/mlp.yaml", "--list-inputs"]
            outcome = simulator.run([*base, *keys], folder="/")
            if outcome.status == 0:
                return
            named = (word for word in re.findall(r"[\w.]+", outcome.reason) if word in self.config)
            if (key := next(named, None)) not in self._sources:
                raise InputError(f"from_aihwkit: {outcome.reason.removeprefix('--set: ')}")
            value = self.config.pop(key)
            reason = outcome.reason.removeprefix("--set: ").removeprefix(f"{key}: ")
            is_unknown = reason.startswith("unknown key")
            self.config.not_carried[self._sources[key]] = (
                f"{value} is not modelled" if is_unknown else reason
            )


def from_aihwkit(rpu_config: Any, strict: bool = False) -> Config:
    """The config with the same devices, reads, updates and optimizer, on the usual machine.

    Settings that have no counterpart are named in a warning and in the result's `not_carried`; with
    `strict`, they raise InputError. A device or a compound that is not modelled always does.
    """
    if not dataclasses.is_dataclass(rpu_config) or not hasattr(rpu_config, "mapping"):
        raise InputError(f"from_aihwkit: expected an RPU config, got {type(rpu_config).__name__}")
    converter = _Converter()
    converter.convert(rpu_config)
    if lost := converter.config.not_carried:
        message = "not carried over: " + "; ".join(f"{name} ({why})" for name, why in lost.items())
        if strict:
            raise InputError(message)
        warnings.warn(message, stacklevel=2)
    return converter.config
