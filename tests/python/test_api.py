import subprocess
import sys
from dataclasses import make_dataclass

import crosstile
import numpy as np
import pytest
from conftest import PROGRAM, resolved


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)
    monkeypatch.chdir(tmp_path)


def test_simulate_gives_totals_and_a_frame_of_layers():
    result = crosstile.simulate(
        "configs/analog_sgd.yaml", "workloads/mlp.yaml", set={"tile": {"rows": 256}}, batch=2
    )
    totals, layers = result
    assert totals["forward.matvecs"] == totals["forward"]["matvecs"] == 2 * (4 + 1 + 1)
    assert list(layers[layers.placement == "analog"].weights) == [784 * 256, 256 * 128, 1280]
    assert layers["forward.matvecs"].sum() == 12
    assert result.report["config"]["tile.rows"] == 256


def test_a_config_may_be_a_mapping_and_an_input_an_array(sim):
    config = {"extends": "configs/ideal.yaml", "adc": {"bits": np.int64(5)}, "adc.count": 3}
    inputs = np.array([[1.0, 2.0], [3.0, 4.0]])
    options = {"mode": "functional", "input": inputs, "output": "y.npy", "no_passes": True}
    result = crosstile.simulate(config, sim.linear([[1, -2]]), {"ADC.count": 7}, **options)
    assert np.load("y.npy").tolist() == [[-3], [-5]]
    assert [result.report["config"][key] for key in ("adc.bits", "adc.count")] == [5, 7]


def test_errors_and_warnings_reach_python():
    run = ("configs/ideal.yaml", "workloads/mlp.yaml")
    with pytest.raises(crosstile.InputError, match=r'did you mean "adc\.bits"'):
        crosstile.simulate(*run, set={"adc.bit": 4})
    with pytest.warns(UserWarning, match="no effect"):
        crosstile.simulate(*run, set={"update.desired_bl": 5})


def test_a_sweep_gives_a_frame_with_quantities_as_numbers():
    vary = {"noc.bandwidth": ["8 GB/s", 1e9], "tile.rows": np.array([256, 784])}
    frame = crosstile.sweep("configs/ideal.yaml", "workloads/mlp.yaml", vary, "out", batch=1)
    assert list(frame["noc.bandwidth"]) == [8e9, 8e9, 1e9, 1e9]
    assert list(frame["forward.matvecs"]) == [6, 3, 6, 3]


def test_a_local_sweep_imports_no_large_library():
    words = ["sweep", "configs/ideal.yaml", "workloads/mlp.yaml", "--out", "out"]
    program = f"import sys; from crosstile.cli import main; main({words}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "1 ok" in done.stderr
    assert not {"numpy", "pandas", "matplotlib", "distributed", "yaml"} & set(done.stdout.split())


def test_an_input_may_be_nested_lists_and_misuse_is_an_input_error(tmp_path):
    np.save("w.npy", np.array([[3, 4]], np.float32))
    layer = "{type: linear, out_features: 1, bias: false, weight: w.npy}"
    (tmp_path / "n.yaml").write_text(f"input: [2]\nlayers: [{layer}]\n")
    files = ("configs/ideal.yaml", "n.yaml")
    crosstile.simulate(*files, mode="functional", input=[[1, 10], [2, 0.5]], output="y.npy")
    assert np.load("y.npy").tolist() == [[43], [8]]
    with pytest.raises(crosstile.InputError, match="expected a mapping"):
        crosstile.simulate(*files, set=["adc.bits=4"])
    with pytest.raises(crosstile.InputError, match="makes no report"):
        crosstile.simulate(*files, list_inputs=True)


def stand_in(class_name, **fields):
    return make_dataclass(class_name, fields)(**fields)


@pytest.mark.parametrize(
    ("fields", "is_scaled"),
    [({}, False), ({"scale_fast_lr": False}, False), ({"scale_fast_lr": True}, True)],
)
def test_an_aihwkit_compound_scales_its_fast_rate_only_if_it_says_so(fields, is_scaled):
    devices = [stand_in("ConstantStepDevice", dw_min=0.002)] * 2
    compound = stand_in("TransferCompound", unit_cell_devices=devices, fast_lr=1.0, **fields)
    mapping = stand_in("MappingParameter", max_input_size=512, max_output_size=512)
    rpu_config = stand_in("UnitCellRPUConfig", device=compound, mapping=mapping)
    config = crosstile.from_aihwkit(rpu_config, strict=True)
    assert resolved(config)["optimizer.scale_fast_lr"] is is_scaled
