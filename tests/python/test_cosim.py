"""The peripherals, through the C interface and its Python binding, against `simulate` and NumPy."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from conftest import DATA, PROGRAM, ROOT
from crosstile import InputError
from crosstile.cosim import Chip, Command, CosimError, Error, Register, Status, Tile
from crosstile.cosim.session import find_library

# Python cannot load a library that was built with the sanitizers.
pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(7)
SMALL = """
input: [2, 6, 6]
layers:
  - {name: c, type: conv2d, out_channels: 4, kernel: 3}
  - {name: r, type: relu}
  - {name: f, type: flatten}
  - {name: fc, type: linear, out_features: 5}
"""
IMAGES = RANDOM.random((10, 2, 6, 6), dtype=np.float32)
LABELS = RANDOM.integers(0, 5, 10)
PHASES = ("forward", "backward", "update")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSTILE_SIMULATE", PROGRAM)


def loaded(config, workload, settings=None, **options):
    chip = Chip(f"configs/{config}.yaml", settings, most_tiles=256)
    chip.load(workload, **options)
    chip.wait()
    return chip


def inferred(chip, inputs):
    chip.infer(inputs)
    chip.wait()
    return chip.outputs()


def words(settings):
    return [f"{key}={value}" for key, value in settings.items()]


def assert_same_costs(chip, report):
    own = chip.report()
    assert own["layers"] == [
        {key: value for key, value in layer.items() if key in own["layers"][index]}
        for index, layer in enumerate(report["layers"])
    ]
    for key in ("latency_s", "energy_j", "area_mm2", "transactions", "memory", *PHASES):
        assert own["total"][key] == report["total"][key], key
    counters = chip.counters
    for name in (
        "matvecs",
        "retry_matvecs",
        "transfer_matvecs",
        "rank_one_updates",
        "pulses",
        "adc_conversions",
    ):
        assert getattr(counters, name) == sum(report["total"][phase][name] for phase in PHASES)
    assert counters.time_ps == round(report["total"]["latency_s"] * 1e12)
    assert counters.energy_fj == pytest.approx(report["total"]["energy_j"] * 1e15, abs=1)


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("pcm_inference", {}),
        ("pcm_inference", {"calibration.samples": 3, "adc.bits": 6}),
        ("pcm_inference", {"tile.rows": 8, "chip.tiles": 3, "system.chips": "auto"}),
        ("pcm_inference", {"tile.rows": 8, "chip.tiles": 9}),
        ("pcm_inference", {"chip.tiles": 12, "mapping.replication": "auto"}),
        ("ttv2", {"optimizer.gamma": 0.5}),
        ("systolic", {}),
        ("digital_imc", {"chip.tiles": 1}),
    ],
)
def test_inference_gives_the_values_and_costs_of_simulate(sim, config, settings):
    workload = sim.write("small.yaml", SMALL)
    # A hosted chip cannot know how many steps will come, and chooses its copies for one.
    batch = len(IMAGES) if "mapping.replication" in settings else 4
    report, expected = sim.outputs(
        config, workload, IMAGES, f"--task inference --batch {batch} --seed 3", *words(settings)
    )
    with loaded(config, workload, settings, task="inference", batch=batch, seed=3) as chip:
        np.testing.assert_array_equal(inferred(chip, IMAGES), expected)
        assert_same_costs(chip, report)


@pytest.mark.parametrize("config", ["analog_sgd", "tiki_taka", "agad", "mixed_precision"])
def test_training_gives_the_weights_and_costs_of_simulate(sim, config):
    workload = sim.write("small.yaml", SMALL)
    np.save("x.npy", IMAGES)
    np.save("y.npy", LABELS)
    options = (
        "--mode functional --input x.npy --target y.npy --batch 4 --epochs 1 --save-weights wanted"
    )
    report = sim.report(config, workload, options)
    with loaded(config, workload, batch=4) as chip:
        chip.train(IMAGES, LABELS)
        chip.wait()
        chip.save_weights("got")
        assert_same_costs(chip, report)
        assert chip.loss == pytest.approx(report["curve"][0]["training_loss"], rel=1e-6)
    for name in ("c.weight", "c.bias", "fc.weight", "fc.bias"):
        np.testing.assert_array_equal(np.load(f"got/{name}.npy"), np.load(f"wanted/{name}.npy"))


def test_the_learning_rate_scales_an_exact_step(sim):
    weight = RANDOM.uniform(-0.3, 0.3, (3, 4)).astype(np.float32)
    x = RANDOM.random((1, 4), dtype=np.float32)
    scores = np.exp(x @ weight.T)
    gradient = (scores / scores.sum() - [0, 1, 0]).T @ x
    with loaded("ideal", sim.linear(weight), {"optimizer.kind": "sgd"}) as chip:
        chip.train(x, [1], learning_rate=0.5)
        chip.wait()
        chip.save_weights("after")
        with pytest.raises(CosimError, match="label 0 is 3"):
            chip.train(x, [3])
            chip.wait()
        assert chip.read(Register.STATUS) == Status.ERROR | Status.LOADED
    np.testing.assert_allclose(np.load("after/fc.weight.npy"), weight - 0.5 * gradient, atol=1e-6)


def test_two_jobs_are_as_one_and_a_second_network_replaces_the_first(sim):
    workload = sim.write("small.yaml", SMALL)
    _, expected = sim.outputs("pcm_inference", workload, IMAGES[:8], "--batch 4")
    with loaded("pcm_inference", "workloads/resnet.yaml", mode="timing") as chip:
        assert np.isnan(inferred(chip, np.zeros((3, 224, 224)))).all()
        assert_same_costs(chip, sim.report("pcm_inference", "resnet"))
        chip.load(workload, batch=4)
        chip.wait()
        halves = [inferred(chip, IMAGES[:4]), inferred(chip, IMAGES[4:8])]
        assert chip.counters.matvecs == 8 * (16 + 1)
    np.testing.assert_array_equal(np.vstack(halves), expected)


def test_the_report_warns_of_random_weights_and_idle_keys():
    with loaded("ideal", "workloads/mlp.yaml", {"assume.retry_rate": 2}) as chip:
        inferred(chip, np.zeros(784))
        idle, drawn = chip.report()["warnings"]
    assert "assume.retry_rate" in idle and "fc1.weight" in drawn


def test_one_process_holds_two_chips_and_refuses_a_late_one():
    script = f"""
from crosstile.cosim.native import Native, NativeError
def opened(config):
    native = Native()
    try:
        native.open({str(find_library())!r}, config, [])
    except NativeError as error:
        print(error)
    return native
_, *chips = map(opened, ["missing.yaml", "configs/ideal.yaml", "configs/ttv2.yaml"])
for chip in chips:
    chip.submit_workload("workloads/mlp.yaml", "", [])
for chip in chips:
    chip.on_chip("wait", 2**64 - 1)
    print(chip.read_register({Register.TARGET_WORDS}, 1), chip.on_chip("irq"))
opened("configs/ideal.yaml")
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines[0].startswith("missing.yaml: cannot read it")
    assert lines[1:3] == ["0 1", "1 1"]
    assert lines[3].startswith("open every chip before") and len(lines) == 4


def test_ageing_matches_a_later_drift_time(sim):
    workload = sim.write("small.yaml", SMALL)
    _, expected = sim.outputs("pcm_inference", workload, IMAGES, "drift.times=[86400]")
    with loaded("pcm_inference", workload, batch=10) as chip:
        chip.age(86400)
        chip.wait()
        np.testing.assert_array_equal(inferred(chip, IMAGES), expected)


def test_the_bench_owns_the_clock(sim):
    with Chip("configs/ideal.yaml", memory_bandwidth=1e9) as chip:
        chip.load(sim.linear([[1, 2]]))
        assert (chip.busy, chip.now) == (True, 0)
        chip.wait()
        chip.advance_to(10**9)
        chip.infer([[3, 4]])
        assert not chip.wait(deadline=10**9 + 20_000)
        assert (chip.now, chip.irq) == (10**9 + 20_000, False)
        with pytest.raises(CosimError, match="no outputs"):
            chip.outputs()
        with pytest.raises(CosimError, match="under way"):
            chip.infer([[0, 0]])
        assert chip.wait() and chip.irq
        assert chip.now == 10**9 + 1000 + 12_000 + chip.counters.time_ps  # 12 bytes at 1 GB/s
        assert chip.outputs().tolist() == [[11]]
        with pytest.raises(CosimError, match="expected a time from"):
            chip.advance_to(5)


def test_a_compiled_network_needs_none_of_its_files(sim, tmp_path):
    onnx = pytest.importorskip("onnx")
    (tmp_path / "model").mkdir()
    model = onnx.load(DATA / "onnx" / "tiny_cnn.onnx")
    onnx.save(
        model, "model/cnn.onnx", save_as_external_data=True, size_threshold=0, location="data"
    )
    weight = tmp_path / "w.npy"
    np.save(weight, np.array([[1, 2], [3, 4]], np.float32))
    layer = f"{{name: 'a: \"b\"', type: linear, out_features: 2, bias: false, weight: {weight}}}"
    sim.write("model/linear.yaml", f"input: [2]\nlayers: [{layer}]\n")
    for workload, image in (("model/cnn.onnx", "cnn.xtn"), ("model/linear.yaml", "linear.xtn")):
        done = sim.run("ideal", workload, "--compile", image)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
    for file in [tmp_path / "w.npy", *(tmp_path / "model").iterdir()]:
        file.unlink()
    with Chip("configs/ideal.yaml") as chip:
        chip.load_compiled("cnn.xtn")
        chip.wait()
        expected = np.load(DATA / "onnx" / "tiny_cnn.output.npy")
        got = inferred(chip, np.load(DATA / "onnx" / "tiny_cnn.input.npy"))
        np.testing.assert_allclose(got.reshape(expected.shape), expected, atol=1e-4)
        chip.load_compiled("linear.xtn")
        chip.wait()
        assert inferred(chip, [1, 10]).tolist() == [[21, 43]]


def test_several_inputs_and_outputs_go_sample_by_sample(tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """
    <ir_version: 8, opset_import: ["" : 17]>
    pair (float[N, 2] a, float[N, 2] b) => (float[N, 2] sum, float[N, 2] product) {
        sum = Add(a, b)
        product = Mul(a, b)
    }"""
    onnx.save(onnx.parser.parse_model(text), "pair.onnx")
    a, b = np.arange(6).reshape(3, 2), np.arange(6).reshape(3, 2) + 10
    with loaded("ideal", "pair.onnx") as chip:
        np.testing.assert_array_equal(inferred(chip, (a, b)), np.hstack([a + b, a * b]))


def test_compile_refuses_what_it_cannot_use(sim):
    sim.refuses(("ideal", "mlp", "--compile net.xtn --steps 2"), "--steps", "--compile")
    sim.refuses(("tiki_taka", "resnet", "--compile net.xtn chip.tiles=4"), "needs 150 tiles")
    assert not list(sim.folder.iterdir())


def test_faults_are_named_and_a_failed_job_drops_the_network(sim):
    with pytest.raises(CosimError, match=r"adc\.bits"):
        Chip("configs/ideal.yaml", {"adc.bits": "many"})
    with pytest.raises(CosimError, match=r"tile\.grow_rows: a peripheral"):
        Chip("configs/ideal.yaml", {"tile.grow_rows": "true"})
    workload = sim.write(
        "tokens.yaml",
        "input: [1]\nlayers: [{name: e, type: embedding, num_embeddings: 4, embedding_dim: 2}]\n",
    )
    with loaded("ideal", workload) as chip:
        with pytest.raises(InputError, match="samples of 1 values"):
            chip.infer(np.zeros((2, 3)))
        good = inferred(chip, [2])
        with pytest.raises(CosimError, match='layer "e"'):
            inferred(chip, [9])
        assert (chip.read(Register.ERROR), chip.read(Register.STATUS)) == (
            Error.FAILED,
            Status.ERROR,
        )
        chip.load(workload)
        chip.wait()
        np.testing.assert_array_equal(inferred(chip, [2]), good)
        with pytest.raises(CosimError, match="TLM_COMMAND_ERROR_RESPONSE"):
            chip.write(Register.STATUS, 0)


def done(tile, job, *arguments):
    job(*arguments)
    tile.wait()


def test_an_exact_tile_reads_both_ways_and_updates():
    weight, x, d = (RANDOM.uniform(-0.5, 0.5, shape) for shape in ((3, 5), (4, 5), (4, 3)))
    with Tile("configs/ideal.yaml", {"optimizer.kind": "sgd"}) as tile:
        tile.write(Register.COMMAND, Command.FORWARD)
        with pytest.raises(CosimError, match="not been programmed"):
            tile.wait()
        with pytest.raises(CosimError, match="expected 1 to 512"):
            done(tile, tile.program, np.zeros((1, 513)))
        done(tile, tile.program, weight)
        done(tile, tile.forward, x)
        np.testing.assert_allclose(tile.outputs(), x @ weight.T, atol=1e-6)
        done(tile, tile.backward, d)
        np.testing.assert_allclose(tile.outputs(), d @ weight, atol=1e-6)
        done(tile, tile.update, x, d, 0.25)
        done(tile, tile.read_weights)
        np.testing.assert_allclose(tile.outputs(), weight - 0.25 * d.T @ x, atol=1e-6)
        assert tile.counters[:4] == (8, 0, 0, 4)


def test_a_tiles_time_and_energy_follow_the_equations():
    settings = {
        "programming.row_time": "1us",
        "crossbar.read_time": "100ns",
        "adc.count": 2,
        "adc.conversion_time": "10ns",
        "adc.conversion_energy": "1uJ",
    }
    with Tile("configs/0.1/ideal.yaml", settings) as tile:
        done(tile, tile.program, np.ones((3, 5)))
        assert tile.counters.time_ps == 5 * 1_000_000
        tile.write(Register.COMMAND, Command.CLEAR_COUNTERS)
        tile.wait()
        done(tile, tile.forward, np.ones((4, 5)))
        assert tile.counters.time_ps == 4 * 100_000 + 2 * 10_000  # the ADCs overlap the next pass
        assert tile.counters.energy_fj == pytest.approx(12e9, rel=1e-3)
        with pytest.raises(CosimError, match="needs an optimizer"):
            done(tile, tile.update, np.ones(5), np.ones(3))


@pytest.mark.parametrize("config", ["analog_sgd", "tiki_taka", "ttv2", "mixed_precision"])
def test_a_noisy_tile_learns_with_each_kind_of_optimizer(config):
    random = np.random.default_rng(1)
    wanted = random.uniform(-0.3, 0.3, (4, 4))
    with Tile(f"configs/{config}.yaml") as tile:
        done(tile, tile.program, np.zeros((4, 4)))
        for _ in range(300):
            x = random.uniform(-1, 1, (8, 4))
            done(tile, tile.forward, x)
            done(tile, tile.update, x, (tile.outputs() - x @ wanted.T) / 8, 0.2)
        done(tile, tile.read_weights)
        assert np.linalg.norm(tile.outputs() - wanted) < 0.7 * np.linalg.norm(wanted)
        counters = tile.counters
    assert counters.pulses > 0
    assert counters.rank_one_updates == (0 if config == "mixed_precision" else 2400)
    assert (counters.transfer_matvecs > 0) == (config in ("tiki_taka", "ttv2"))


def test_a_tiles_noise_follows_its_seed_and_pcm_drifts():
    def reads(seed, age=0):
        with Tile(
            "configs/pcm_inference.yaml", {"device.drift_compensation": False}, seed=seed
        ) as tile:
            done(tile, tile.program, np.full((32, 8), 0.5))
            done(tile, tile.age, age)
            done(tile, tile.forward, np.ones(8))
            return tile.outputs()

    first = reads(1)
    assert first.mean() == pytest.approx(4, rel=0.05)
    assert np.array_equal(first, reads(1)) and not np.array_equal(first, reads(2))
    assert reads(1, 10**7).mean() < 0.8 * first.mean()


def test_the_register_header_and_page_are_current():
    subprocess.run([sys.executable, ROOT / "python" / "make_registers.py", "--check"], check=True)


def packed(files, **manifest):
    """A compiled network by the manual's layout, with a checksum that holds."""
    listing = [{"name": name, "bytes": len(contents)} for name, contents in files.items()]
    fields = {"task": "inference", "batch": 1, "seed": 0, "dimensions": [], "skipped_passes": []}
    fields |= {"skips_all_passes": False, "workload": "n.yaml", "weights": "", "files": listing}
    body = json.dumps(fields | manifest).encode() + b"\n" + b"".join(files.values())
    return b"XTILENET" + struct.pack("<IIQ", 1, zlib.crc32(body), 24 + len(body)) + body


def test_a_compiled_network_reaches_no_file_outside_itself(tmp_path, monkeypatch):
    def network(weight):
        layer = {"type": "linear", "out_features": 1, "bias": False, "weight": str(weight)}
        return {"n.yaml": json.dumps({"input": [2], "layers": [layer]}).encode()}

    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    np.save("w.npy", np.array([[3, 4]], np.float32))
    good = network("w.npy") | {"w.npy": (tmp_path / "w.npy").read_bytes()}
    (tmp_path / "n.yaml").write_bytes(good["n.yaml"])
    (tmp_path / "good.xtn").write_bytes(packed(good))
    with Chip("configs/ideal.yaml", most_tiles=4) as chip:
        chip.load_compiled("good.xtn")
        chip.wait()
        for image, reason in [
            (packed(network(tmp_path / "w.npy")), "outside itself"),
            (packed(network("../../w.npy")), "outside itself"),
            (packed(good | {"../left": b"x"}), "outside itself"),
            (packed(good | {str(tmp_path / "left"): b"x"}), "outside itself"),
            (packed(good, workload="../../n.yaml"), "outside itself"),
            (packed(good, weights="../.."), "outside itself"),
            (packed(good, weights="..\0"), "outside itself"),
            (packed(good, workload="other.onnx"), "holds no workload"),
            (packed({"n.yaml": b"["}), "^[^/]*n.yaml:1"),
            (packed(good | {"w.npy/x": b""}), "cannot unpack"),
        ]:
            (tmp_path / "bad.xtn").write_bytes(image)
            chip.load_compiled("bad.xtn")
            with pytest.raises(CosimError, match=reason):
                chip.wait()
            assert chip.read(Register.ERROR) == Error.BAD_IMAGE
            assert inferred(chip, [1, 10]).tolist() == [[43]]
    assert not [*(tmp_path / "scratch").iterdir(), *tmp_path.glob("left")]
