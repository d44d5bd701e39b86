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
OTHER_CLASSES = ["BufferedTransferCompound", "SoftBoundsPmaxDevice", "ReferenceUnitCell"]
UNIT_CELL_KINDS = {"VectorUnitCell": "vector", "OneSidedUnitCell": "one_sided"}
# The cells of aihwkit's fitted devices, by the start of their classes' names.
CELLS = {"PCM": "fitted_pcm", "ReRam": "fitted_reram", "Capacitor": "capacitor"}
DRIFT_FIELDS = ["prog_noise_scale", "read_noise_scale", "drift_scale"]
# Each model's kind, and the fields that have keys. A class that derives from one may do anything.
NOISE_MODELS = {
    "PCMLikeNoiseModel": ("pcm", [*DRIFT_FIELDS, "t_0", "t_read"]),
    "HermesNoiseModel": ("hermes", [*DRIFT_FIELDS, "t_0", "t_read", "num_devices"]),
    "ReRamWan2022NoiseModel": ("reram_wan", ["noise_scale"]),
    "ReRamCMONoiseModel": ("reram_cmo", [*DRIFT_FIELDS, "acceptance_range"]),
}
COMPENSATIONS = {
    "GlobalDriftCompensation": {},
    "GlobalDriftCompensationWithExactReference": {"device.compensate_to_targets": True},
    "PerColumnDriftCompensation": {"device.compensate_columns": True},
}
OF_HARDWARE_AWARE_TRAINING = ["modifier", "clip", "remap", "pre_post"]
NO_BOUND = 1e12
# These say how aihwkit computes, not what.
IGNORED_FIELDS = ["tile_class", "tile_array_class", "simulator_tile_class"]
IGNORED_FIELDS += ["on_the_fly_bindings", "offload_input", "offload_gradient", "scale_ratio"]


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


def _is_floating_point(rpu_config: Any) -> bool:
    names = [each.__name__ for each in type(rpu_config).__mro__]
    return "FloatingPointPreset" in names and not any(
        _changes(rpu_config.noise_model, type(rpu_config)().noise_model, "")
    )


def _siemens(micro: float) -> float:
    return float(f"{micro * 1e-6:.6g}")


class _Converter:
    def __init__(self) -> None:
        self.config = Config()
        self._sources: dict[str, str] = {}
        self._parts: dict[str, Any] = {}

    def convert(self, rpu_config: Any) -> None:
        parts = self._parts = _fields(rpu_config)
        device = parts.pop("device")
        if "noise_model" in parts:
            self.config["optimizer.kind"] = "none"
            noise_model, compensation = parts.pop("noise_model"), parts.pop("drift_compensation")
            # That preset inherits a noise model, but stands for exact weights.
            if noise_model is None or _is_floating_point(rpu_config):
                self.config["device.kind"] = "ideal"
            else:
                self._noise_model(noise_model)
                self._compensation(compensation)
            self._leave_out(device, "device")
            self._hardware_aware_training(parts)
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

    def _noise_model(self, model: Any) -> None:
        name = type(model).__name__
        if name not in NOISE_MODELS:
            raise InputError(
                f"noise_model: {name} is not modelled; give its conductances in device.statistics"
            )
        kind, names = NOISE_MODELS[name]
        fields = {field: getattr(model, field) for field in names}
        usual = type(model)(**fields)
        # Only the range may differ: any other fit or mapping of weights would be another device.
        ranges = ("g_max", "g_min", "coeff_g_max_reference")
        for field, _ in _changes(model, usual, "noise_model"):
            if field.rpartition(".")[2] not in ranges:
                raise InputError(f"{field}: {name} is modelled only with the default of this field")
        if getattr(model, "coeff_g_max_reference", model.g_max) != model.g_max:
            raise InputError("noise_model.coeff_g_max_reference: is modelled only at g_max")
        if fields.pop("num_devices", 2) == 1:
            kind = "hermes_one_device"
        if "noise_scale" in fields:
            fields["prog_noise_scale"] = fields.pop("noise_scale")
        # The usual range is left to the kind, so that a table on top of this config has its own.
        for end in ("g_max", "g_min"):
            if (value := getattr(model.g_converter, end)) != getattr(usual.g_converter, end):
                fields[end] = _siemens(value)
        self.config["device.kind"] = kind
        self.config |= {f"device.{field}": value for field, value in fields.items()}

    def _compensation(self, compensation: Any) -> None:
        name = type(compensation).__name__
        self.config["device.drift_compensation"] = compensation is not None
        self.config |= COMPENSATIONS.get(name, {})
        if compensation is not None and name not in COMPENSATIONS:
            reason = f"{name} is not modelled; the global one stands in"
            self.config.not_carried["drift_compensation"] = reason

    def _hardware_aware_training(self, parts: dict[str, Any]) -> None:
        """Takes its parts out of `parts`. Their keys have aihwkit's names and defaults."""
        backward, _ = parts.pop("backward"), parts.pop("update")
        ranges: Any = parts.get("pre_post")
        changes = {
            key: value
            for name in OF_HARDWARE_AWARE_TRAINING
            if (part := parts.pop(name, None)) is not None
            for key, value in _changes(part, type(part)(), name)
        }
        if changes.get("pre_post.input_range.enable"):  # given, it also holds in inference
            changes["pre_post.input_range.init_value"] = ranges.input_range.init_value
        self.config |= changes
        self._sources |= {key: key for key in changes}
        if changes or parts["mapping"].learn_out_scaling:
            self.config["optimizer.kind"] = "hardware_aware"
            self._leave_out(backward.is_perfect, "backward.is_perfect", True)

    def _training(self, device: Any) -> None:
        kind = _kind(device, OPTIMIZER_KINDS) or "sgd"
        self.config["optimizer.kind"] = kind
        if kind == "sgd":
            self._cell(device, "device")
            return
        fields = _fields(device)
        if kind == "mixed_precision":
            self._cell(fields.pop("device"), "device.device")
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

    def _cell(self, cell: Any, source: str) -> None:
        """One device, or several of the same kind that share a weight."""
        if (kind := _kind(cell, UNIT_CELL_KINDS)) is None:
            self._device(cell, source, "device")
            return
        fields = _fields(cell)
        devices = fields.pop("unit_cell_devices")
        if not devices or any(device != devices[0] for device in devices):
            raise InputError(f"{source}.unit_cell_devices: expected devices that are all alike")
        self._device(devices[0], f"{source}.unit_cell_devices[0]", "device")
        self.config["device.unit_cell.kind"] = kind
        if kind == "vector":
            self.config["device.unit_cell.devices"] = len(devices)
        for name in ("forward", "update"):  # a refresh uses the tile's own circuits
            own = fields.pop(f"refresh_{name}", None)
            if own is not None and fields["refresh_every"] > 0:
                for field, value in _fields(own).items():
                    if value != getattr(self._parts[name], field):
                        reason = f"{_plain(value)} is not modelled; a refresh takes {name}.{field}"
                        self.config.not_carried[f"{source}.refresh_{name}.{field}"] = reason
        for name, usual in (("construction_seed", 0), ("copy_inverted", False)):
            self._leave_out(fields.pop(name, usual), f"{source}.{name}", usual)
        self._copy(fields, source, "device.unit_cell")

    def _device(self, device: Any, source: str, section: str) -> None:
        if (kind := _kind(device, DEVICE_KINDS)) is None:
            raise InputError(f"{source}: {type(device).__name__} is not modelled")
        self.config[f"{section}.kind"] = kind
        if kind == "ideal":
            self._leave_out(device, source)
        else:
            self._copy(_fields(device), source, section)
        for start, cell in CELLS.items():
            name = type(device).__name__
            if section == "device" and name.startswith(start) and name.endswith("PresetDevice"):
                self.config["crossbar.part"] = cell

    def _settle_differences(self) -> None:
        config = self.config
        for name, key in (("max_input_size", "tile.rows"), ("max_output_size", "tile.columns")):
            config[key] = config.pop(f"mapping.{name}")
            self._sources[key] = f"mapping.{name}"
            if config[key] == 0:
                del config[key]
                config[key.replace(".", ".grow_")] = True
        for read in ("forward", "backward", "optimizer.transfer_forward"):
            if (
                config.get(f"{read}.out_bound", 1) <= 0
            ):  # without a range, there are no steps either
                config |= {f"{read}.out_bound": NO_BOUND, f"{read}.out_res": 0}
        # aihwkit turns this off, whatever the parameters say.
        if "optimizer.transfer_forward.noise_management" in config:
            config["optimizer.transfer_forward.noise_management"] = "none"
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


def from_aihwkit(rpu_config: Any, strict: bool = False, gradient_mask: bool = False) -> Config:
    """The config with the same devices, reads, updates and optimizer, on the usual machine.

    Settings that have no counterpart are named in a warning and in the result's `not_carried`; with
    `strict`, they raise InputError. A device, a compound or a noise model that is not modelled
    always does. `gradient_mask` turns on `backward.mask_saturated`, as aihwkit's tiles have it.
    """
    if not dataclasses.is_dataclass(rpu_config) or not hasattr(rpu_config, "mapping"):
        raise InputError(f"from_aihwkit: expected an RPU config, got {type(rpu_config).__name__}")
    converter = _Converter()
    converter.convert(rpu_config)
    if gradient_mask:
        converter.config["backward.mask_saturated"] = True
    if lost := converter.config.not_carried:
        message = "not carried over: " + "; ".join(f"{name} ({why})" for name, why in lost.items())
        if strict:
            raise InputError(message)
        warnings.warn(message, stacklevel=2)
    return converter.config
