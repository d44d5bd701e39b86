"""Every accepted key has an effect: changing it changes the report."""

import json
import math
import re

import numpy as np
import pytest
from conftest import DATA, ROOT, reference

NETWORK = """input: [2, 4, 4]
batch: 40
layers:
  - {type: conv2d, out_channels: 6, kernel: 3, padding: 1, groups: 2}
  - {type: scale, factor: 3, offset: -0.1}
  - {type: flatten}
  - {type: linear, out_features: 5, placement: digital}
  - {type: layer_norm}
  - {type: linear, out_features: 30}
  - {type: tanh}
  - {type: linear, out_features: 3}
"""
VALUES = "--mode functional --batch 6 --samples 12 --epochs 3 optimizer.learning_rate=1 "
SATURATING = "{0}out_bound=0.1 {0}bound_management=iterative"
READS = ("forward.", "backward.", "optimizer.transfer_forward.")
UPDATES = ("update.", "optimizer.transfer_update.")
DEVICES = ("device.", "optimizer.fast_device.")

# For keys that act only beside others, or cannot be halved: the setting, then the new value.
OF_READS = {
    "noise_management": ("", "max"),
    "bound_management": (SATURATING, "iterative_worst_case"),
    "inp_noise_type": ("{0}inp_noise=0.1", "uniform"),
    "out_noise_type": ("", "laplacian"),
    "inp_sto_round": ("{0}inp_bound=1.3 {0}inp_res=9", "true"),
    "inp_res": ("{0}inp_bound=1.3", "9"),
    "inp_precision": ("{0}noise_management=constant {0}nm_thres=1.3", "2"),
    "w_noise": ("{0}w_noise_type=pcm_read", "0.3"),
    "w_noise_type": ("{0}w_noise=0.3", "pcm_read"),
    "ir_drop": ("{0}ir_drop_g_ratio=1", "1"),
    "ir_drop_g_ratio": ("{0}ir_drop=1", "1"),
    "nm_thres": ("{0}noise_management=constant", "3"),
    "nm_assumed_wmax": ("{0}noise_management=abs_max_np_sum", "99"),
    "nm_decay": ("{0}noise_management=average_abs_max", "0.9"),
    "max_bm_factor": (SATURATING, "0"),
    "max_bm_res": (SATURATING, "0.001"),
    "bm_test_negative_bound": (SATURATING, "false"),
}
OF_UPDATES = {
    "desired_bl": ("", "1"),
    "update_management": ("{0}update_bl_management=false", "false"),
    "fixed_bl": ("{0}update_bl_management=false", "false"),
}
OF_DEVICES = {
    "kind": ("", "soft_bounds"),
    "preset": ("", "capacitor"),
    "lifetime": ("", "3"),
    "w_min": ("", "-0.01"),
    "w_max": ("", "0.01"),
    "w_min_dtod": ("{0}w_min=-0.01", "0.5"),
    "w_max_dtod": ("{0}w_max=0.01", "0.5"),
    "lifetime_dtod": ("{0}lifetime=3", "0.3"),
    "corrupt_devices_range": ("{0}corrupt_devices_prob=0.5", "0.5"),
    **dict.fromkeys(("reference_mean", "reference_std"), ("{0}preset=reram_om", "0.5")),
    "subtract_symmetry_point": ("{0}preset=reram_om {0}up_down=0.3", "false"),
    **dict.fromkeys(("A_up", "A_down", "a", "b"), ("{0}preset=reram_es", "0.01")),
    **dict.fromkeys(("dw_min_std_add", "dw_min_std_slope"), ("{0}preset=reram_es", "0.1")),
    **dict.fromkeys(("pow_gamma", "pow_gamma_dtod"), ("{0}kind=pow_step", "2")),
    **dict.fromkeys(("piecewise_up", "piecewise_down"), ("{0}kind=piecewise_step", "2,1,0")),
}
PCM = "--task inference --epochs 1 device.kind=pcm drift.times=1h"
FILTERED = "optimizer.kind=ttv2 optimizer.units_in_mbatch=false optimizer.in_chop_prob=0.5 "
MIXED = "optimizer.kind=mixed_precision optimizer.n_x_bins=5 optimizer.n_d_bins=5"
VECTOR = "optimizer.kind=sgd device.unit_cell.kind=vector"
ONE_SIDED = "optimizer.kind=sgd device.unit_cell.kind=one_sided device.unit_cell.refresh_every=1 "
ONE_SIDED += "device.unit_cell.refresh_upper_thres=0.2 device.unit_cell.refresh_lower_thres=0.1"
AWARE = "optimizer.kind=hardware_aware optimizer.learning_rate=0.1 "
NOISY = AWARE + "modifier.type=prog_noise modifier.std_dev=9 "
ROUNDED = AWARE + "modifier.type=dorefa modifier.res=0.1"
RANGED = AWARE + "pre_post.input_range.enable=true pre_post.input_range.init_value=0.5 "
LEARNT = RANGED + "pre_post.input_range.init_from_data=0 "
ADAM = "digital_optimizer.kind=adam digital_optimizer.learning_rate=0.1"
OF_TRAINING = {
    **{f"modifier.{key}": (NOISY, None) for key in ("std_dev", "ramp_steps", "g_max", "pdrop")},
    **{f"modifier.{key}": (ROUNDED, None) for key in ("res", "sto_round", "dorefa_clip")},
    "modifier.type": (NOISY, "poly"),
    "modifier.coeffs": (NOISY, "1,2"),
    "modifier.rel_to_actual_wmax": (NOISY, None),
    "modifier.assumed_wmax": (NOISY + "modifier.rel_to_actual_wmax=false", None),
    "modifier.pcm_t_inference": (NOISY + "modifier.type=device device.kind=pcm", "1d"),
    "clip.type": (AWARE, "average_channel_max"),
    "clip.fixed_value": (AWARE + "clip.type=fixed_value", "0.1"),
    "clip.sigma": (AWARE + "clip.type=layer_gaussian", None),
    "remap.type": (AWARE, "channelwise_symmetric"),
    "remap.remapped_wmax": (AWARE + "remap.type=layerwise_symmetric", None),
    "mapping.learn_out_scaling": (AWARE, None),
    "mapping.out_scaling_columnwise": (AWARE + "mapping.learn_out_scaling=true", None),
    **{
        f"pre_post.input_range.{key}": (setting, value)
        for key, setting, value in (
            ("enable", RANGED, None),
            ("init_std_alpha", RANGED, None),
            ("init_from_data", RANGED, "0"),
            ("init_value", LEARNT, None),
            ("learn_input_range", LEARNT, None),
            ("gradient_relative", LEARNT, None),
            ("gradient_scale", LEARNT, None),
            ("decay", LEARNT + "pre_post.input_range.input_min_percentage=0", "0.5"),
            ("input_min_percentage", LEARNT + "pre_post.input_range.decay=0.5", "0"),
        )
    },
    "digital_optimizer.kind": ("", "adam"),
    "digital_optimizer.learning_rate": ("", "0.1"),
    **{f"digital_optimizer.{key}": (ADAM, "0.5") for key in ("beta1", "beta2", "eps")},
    "loss.kind": ("", "mse"),
    "loss.ignore_index": ("", "1"),
    "calibration.percentile": ("calibration.samples=4", None),
}
STAGED = "--task inference chip.tiles=2"
SPECIAL = {
    **OF_TRAINING,
    **{
        prefix + key: (setting.format(prefix), value)
        for prefixes, table in ((READS, OF_READS), (UPDATES, OF_UPDATES), (DEVICES, OF_DEVICES))
        for prefix in prefixes
        for key, (setting, value) in table.items()
    },
    **{f"device.{key}_scale": (PCM, "2") for key in ("prog_noise", "read_noise", "drift")},
    "device.drift_compensation": (PCM, "false"),
    **{f"device.compensate_{key}": (PCM, "true") for key in ("columns", "to_targets")},
    **{f"device.{key}": (PCM, "1e-5") for key in ("g_min", "t_0", "t_read")},
    "device.g_max": (PCM + " device.kind=reram_wan", "40"),
    "device.corrupt_devices_high": (PCM + " device.corrupt_devices_prob=0.5", "0.5"),
    "device.acceptance_range": (PCM + " device.kind=reram_cmo", "2"),
    "drift.kind": ("", "pcm"),
    "backward.mask_saturated": ("forward.out_bound=0.1", "true"),
    "tile.grow_rows": ("tile.rows=8", "true"),
    "tile.grow_columns": ("tile.columns=8", "true"),
    "device.unit_cell.kind": ("optimizer.kind=sgd", "vector"),
    "device.unit_cell.devices": (VECTOR, "3"),
    "device.unit_cell.update_policy": (VECTOR, "single_random"),
    "device.unit_cell.gamma_vec": (VECTOR, "1,2"),
    "device.unit_cell.first_update_idx": (
        VECTOR + " device.unit_cell.update_policy=single_fixed",
        "1",
    ),
    **{
        key: (ONE_SIDED, None)
        for key in (
            "device.unit_cell.refresh_every",
            "device.unit_cell.units_in_mbatch",
            "device.unit_cell.refresh_upper_thres",
            "device.unit_cell.refresh_lower_thres",
            "device.reset",
            "device.reset_dtod",
            "device.reset_std",
            "assume.refresh_train_length",
            "assume.refresh_pulse_density",
        )
    },
    "drift.times": (PCM, "1d"),
    **{
        f"optimizer.{key}": (FILTERED, None)
        for key in (
            "buffer_granularity",
            "auto_granularity",
            "momentum",
            "forget_buffer",
            "auto_scale",
            "auto_momentum",
            "correct_gradient_magnitudes",
            "in_chop_random",
            "out_chop_prob",
        )
    },
    "optimizer.in_chop_prob": (FILTERED, "0"),
    "optimizer.tail_weightening": (FILTERED + "optimizer.kind=agad", "0.5"),
    **{
        f"optimizer.{key}": (MIXED, None)
        for key in ("n_x_bins", "n_d_bins", "stoc_round_x", "stoc_round_d")
    },
    "optimizer.n_rows_per_transfer": (MIXED, "1"),
    "optimizer.kind": ("", "sgd"),
    "optimizer.transfer_every": ("", "3"),
    "optimizer.transfer_update.update_bl_management": ("optimizer.transfer_lr=0.02", "false"),
    **{
        f"optimizer.scale_{key}_lr": ("optimizer.learning_rate=0.5", "false")
        for key in ("fast", "transfer")
    },
    "optimizer.schedule": ("", "cosine"),
    "optimizer.decay": ("optimizer.schedule=step", "0.5"),
    "optimizer.decay_epochs": ("optimizer.schedule=step", "2"),
    **{
        f"optimizer_memory.{key}": (FILTERED, None)
        for key in ("word_bits", "bandwidth", "latency", "byte_energy")
    },
    **{f"programming.{key}": (STAGED, None) for key in ("weight_bits", "row_time", "cell_energy")},
    **{f"link.{key}": ("system.chips=2", None) for key in ("bandwidth", "latency", "byte_energy")},
    **{f"noc.{key}": ("cluster.tiles=1", None) for key in ("bandwidth", "latency", "byte_energy")},
    **{
        f"buffer.global_{key}": ("buffer.local_size=4KiB", "1e-6")
        for key in ("latency", "byte_energy")
    },
    "buffer.global_bandwidth": ("buffer.local_size=4KiB", "1e8"),
    "buffer.spill": ("buffer.local_size=4KiB buffer.global_size=0", "false"),
    "mapping.stages": (STAGED, "false"),
    "mapping.vectors_in_flight": ("", "2"),
    "mapping.replication": ("--task inference chip.tiles=20", "auto"),
    "mapping.weight_slices": ("--task inference --epochs 1", "2"),
    "mapping.slice_bits": ("--task inference --epochs 1 mapping.weight_slices=2", "1"),
    "mapping.weight_scaling_columnwise": ("mapping.weight_scaling_omega=1", "true"),
    "mapping.weight_sto_round": ("mapping.weight_precision=4", "true"),
    "calibration.headroom": ("calibration.samples=4", "2"),
    **{
        key: ("", part)
        for key, part in (
            ("adc.part", "flash"),
            ("dac.part", "capacitive"),
            ("crossbar.part", "reram"),
            ("crossbar.wire_part", "gated"),
            ("tile.control_part", "volatile"),
            ("manager.part", "integer"),
            ("digital.part", "integer"),
            ("buffer.part", "sram"),
            ("buffer.global_part", "sram"),
            ("noc.part", "wide"),
            ("link.part", "hypertransport"),
            ("dram.part", "ddr"),
        )
    },
    "optimizer_memory.part": (FILTERED, "sram"),
    "technology.node": ("adc.part=sar", "14nm"),
    "technology.supply": ("adc.part=sar", "0.7"),
    "crossbar.devices_per_weight": ("crossbar.part=reram", "4"),
    "endurance.fast_pulses": ("", "1e5"),
    **{
        f"{memory}{key}_per_mib": (FILTERED, "1e-5")
        for memory in ("buffer.global_", "optimizer_memory.")
        for key in ("area", "leakage")
    },
    **dict.fromkeys(("crossbar.cell_energy", "dac.pass_time"), ("", "1e-7")),
    **dict.fromkeys(
        ("dac.leakage", "adc.leakage", "manager.lane_leakage", "pulse.line_leakage"), ("", "1uW")
    ),
    "power.gating": ("", "power"),
    "power.idle_threshold": ("power.gating=power", "1ps"),
    "power.awake_size": ("power.gating=power", "64"),
    **{
        f"power.{key}": ("power.gating=power", None)
        for key in ("wake_time", "break_even_time", "off_share", "retention_share")
    },
    "endurance.life": ("", "1ns"),
    "simulation.burst_share": ("--batch 400", "0"),
    "chip.tiles": ("", "20"),
    "tile.kind": ("", "systolic"),
    "mapping.placement": ("cluster.tiles=1", "local"),
    "mapping.spread": ("cluster.tiles=1 digital.lanes=1", "true"),
    "mapping.share_tiles": ("--task inference", "true"),
    "mapping.search": ("", "energy"),
    **{
        f"{kind}.{key}": (f"tile.kind={kind}", value)
        for kind, part in (("systolic", "integer"), ("digital_imc", "adder_tree"))
        for key, value in {"part": part}.items()
        | dict.fromkeys(("weight_bits", "input_bits", "frequency", "mac_energy")).items()
        | dict.fromkeys(("write_energy", "weight_area", "weight_leakage")).items()
    },
    "digital_imc.bits_per_cycle": ("tile.kind=digital_imc", None),
    "digital_imc.weights_per_multiplier": ("tile.kind=digital_imc", "64"),
    "cluster.tiles": ("", "1"),
    "dac.encoding": ("", "pulse_width"),
    "dac.step_time": ("dac.encoding=pulse_width", "2ns"),
    "dac.stream_bits": ("dac.encoding=bit_stream", "2"),
    "simulation.burst": ("--batch 400", "1"),
    "simulation.steady_state": ("--steps 300", "false"),
    **dict.fromkeys(
        ("adc.area", "adc.conversion_time", "adc.conversion_energy", "dac.conversion_energy"),
        ("", "1e-7"),
    ),
    **{
        f"assume.{read}_retry_rate": (f"{prefix}bound_management=iterative", "1")
        for read, prefix in (("backward", READS[1]), ("transfer", READS[2]))
    },
    "assume.by_layer_kind": ("assume.by_layer_kind=false", "true"),
    "assume.transfer_zero_share": ("optimizer.transfer_forward.noise_management=max", "1"),
}
# These have tests of their own, or belong to a device that no fast array can be.
ELSEWHERE = {"mapping.threshold_bits", "device.curve", "optimizer.fast_device.curve"} | {
    f"optimizer.fast_device.{key}"
    for key in ("prog_noise_scale", "read_noise_scale", "drift_scale", "drift_compensation")
}
ELSEWHERE |= {"device.statistics", "optimizer.fast_device.acceptance_range"}
ELSEWHERE |= {"digital.skip_masked", "mapping.search_effort"}
# They need a language model, as in test_language_timing.py.
ELSEWHERE |= {"cache.place", "cache.bits", "attention.unit", "attention.query_block"}
ELSEWHERE |= {"assume.expert_skew", "simulation.longest_prefill"}
# They act on given images, as in test_training_controls.py.
ELSEWHERE |= {"augmentation.crop_padding", "augmentation.flip_probability"}
# Its test is that it changes no result.
ELSEWHERE |= {"simulation.values_ahead"}
# It needs a long functional run, which test_shortcuts.py has.
ELSEWHERE |= {"simulation.sampling"}
# A transfer always reads a one-hot vector, whose running peak is 1.
ELSEWHERE |= {"optimizer.transfer_forward.nm_decay"}
# Each has one shipped kind, and so no other value.
ELSEWHERE |= {"buffer.global_kind"} | {
    f"{unit}.kind" for unit in ("adc", "buffer", "optimizer_memory", "dram", "noc", "link")
}
TIMED = (
    "assume.",
    "simulation.",
    "mapping.replication",
    "mapping.stages",
    "mapping.share_tiles",
    "programming.",
    "buffer.",
)


def another_value(value):
    if isinstance(value, bool):
        return str(not value)
    return str(value + 1 if isinstance(value, int) else value / 2 or 0.5)


@pytest.mark.slow
def test_every_key_changes_the_report(sim):
    file, results = sim.write("net.yaml", NETWORK), {}

    def result(options):
        if options not in results:
            done = sim.run("0.1/tiki_taka", file, options, "--format json")
            results[options] = (
                json.loads(done.stdout) if done.returncode == 0 else {"total": done.stderr}
            )
        return results[options]

    idle = []
    for key in result("")["config"].keys() - ELSEWHERE:
        setting, value = SPECIAL.get(key, ("", None))
        base = (
            setting
            if key.startswith(TIMED)
            else f"{VALUES} optimizer.units_in_mbatch=false {setting}"
        )
        changed = result(f"{base} {key}={value or another_value(result(base)['config'][key])}")
        assert "config" in changed or key in ("buffer.spill", "mapping.stages"), changed
        if all(changed.get(part) == result(base).get(part) for part in ("total", "curve", "drift")):
            idle.append(key)
    assert not idle, " ".join(sorted(idle))


def as_options(prefix, values):
    return [
        f"{prefix}.{key}={json.dumps(value).replace(' ', '').strip(chr(34))}"
        for key, value in values.items()
    ]


def test_shipped_configs_and_presets_have_aihwkits_values(sim):
    parameters = reference("parameters")
    defaults = parameters["defaults"]
    for name, settings in parameters["shipped configs"].items():
        device = parameters["device presets"][settings.pop("device")]
        options = as_options("device", parameters["device defaults"][device["kind"]] | device)
        options += as_options("mapping", defaults["mapping"])
        for prefix, values in settings.items():
            base = (
                defaults["update"]
                if prefix.endswith("update")
                else defaults["forward and backward"]
            )
            options += as_options(prefix, values if prefix == "optimizer" else base | values)
        ours = sim.report(name, "mlp", "--batch 1")["config"]
        theirs = sim.report(
            ROOT / "configs" / "base.yaml",
            "mlp",
            f"optimizer.kind={ours['optimizer.kind']}",
            *options,
        )["config"]
        used = (
            "forward.",
            "backward.",
            "update.",
            "mapping.",
            "device.",
            *(f"{key}." for key in settings),
        )
        assert {key for key in ours if key.startswith(used) and ours[key] != theirs[key]} <= {
            "device.preset",
            "optimizer.fast_device.preset",
        }
    for name, changes in parameters["device presets"].items():
        ours = sim.report("analog_sgd", "mlp", f"--batch 1 device.preset={name}")["config"]
        for key, value in (parameters["device defaults"][changes["kind"]] | changes).items():
            held = ours.get(f"device.{key}", value)
            assert held == value or np.isclose(held, value), (name, key)


@pytest.mark.slow
def test_each_end_of_each_keys_range_runs_or_is_refused(sim):
    file = sim.write("net.yaml", NETWORK)
    page = (ROOT / "docs" / "config-keys.md").read_text()
    ranges = re.findall(
        r"^\| `([\w.]+)` \|[^|]*\|[^|]* from (.+?) to (.+?)(?:, or auto)? \|", page, re.M
    )
    assert len(ranges) > 150
    faults = []
    for key, *ends in ranges:
        setting = SPECIAL.get(key, ("", None))[0].replace("--epochs 1", "")
        for end in ends:
            done = sim.run(
                "tiki_taka",
                file,
                setting,
                f"{key}={end.replace(' ', '')}",
                "--batch 2 --format json",
            )
            total = done.stdout.partition('"total"')[2]
            if done.returncode not in (0, 2) or re.search(r": (null|-\d)", total):
                faults.append(f"{key}={end}: {done.returncode} {done.stderr[-200:]}")
    assert not faults, "\n".join(faults)


def flat(tree, prefix=""):
    if not isinstance(tree, dict):
        return {prefix: tree}
    return {k: v for name, part in tree.items() for k, v in flat(part, f"{prefix}.{name}").items()}


def test_a_config_of_format_1_gives_every_field_that_it_gave(sim):
    stored = flat(json.loads((DATA / "configs_v1" / "ttv2_lenet5.json").read_text()))
    grain = "--batch 2 tile.turn_vectors=0 simulation.burst_share=0.0625"
    today = flat(sim.report(DATA / "configs_v1" / "ttv2.yaml", "lenet5", grain))
    for name, value in stored.items():
        if name.endswith(".keys"):  # the release advised training to replicate, which it refuses
            assert today[name] == value.removesuffix(", mapping.replication")
            continue
        # The release lost each array's last fraction of an assumed slot or pulse.
        tolerance = 2e-3 if name.startswith(".total") else 1e-9
        assert today[name] == value or math.isclose(today[name], value, rel_tol=tolerance), name
