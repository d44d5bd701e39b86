"""Each reader, on mutations of good files. scripts/fuzz runs the same for longer, with coverage."""

import copy
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import DATA, PROGRAM, ROOT
from language_models import DECODER, FAMILIES, safetensors_bytes, tiny_config
from random_cases import how_many

FUZZER = Path(os.environ.get("CROSSTILE_FUZZER", Path(PROGRAM).with_name("fuzz_readers")))
SECONDS = os.environ.get("CROSSTILE_FUZZ_SECONDS")
NETWORK = "input: [6]\nlayers: [{type: linear, out_features: 3}, {type: linear, out_features: 2}]\n"
MAPPED_NETWORK = """input: [4, 6, 6]
layers:
  - {name: a, type: conv2d, out_channels: 8, kernel: 3, padding: 1}
  - {name: dw, type: conv2d, out_channels: 8, kernel: 3, padding: 1, groups: 4}
  - {name: sum, type: add, inputs: [a, dw]}
  - {name: pool, type: max_pool, kernel: 2, stride: 2}
  - {name: rows, type: reshape, shape: [9, 8]}
  - {name: look, type: attention, heads: 2}
  - {type: flatten}
  - {name: fc, type: linear, out_features: 10}
"""
MIXED_CHIPS = f"""extends: {ROOT}/configs/ideal.yaml
tile: {{rows: 32, columns: 32}}
chip: {{tiles: 10}}
system: {{chips: 2}}
tile_types: {{other: {{count: 2, tile: {{kind: systolic}}}}}}
"""
TRAINING_CHIP = f"extends: {ROOT}/configs/ttv2.yaml\ntile: {{rows: 32, columns: 32}}\n"
FITTED_CHIP = f"""extends: {ROOT}/configs/ttv2.yaml
device: {{curve: fitted.csv}}
optimizer: {{fast_device: {{curve: fitted.csv}}}}
"""
# Runs in the quick test: about a second each under the sanitizers.
RUNS = {
    "config": 60,
    "workload": 400,
    "topology": 400,
    "onnx": 400,
    "foreign": 400,
    "mapping": 400,
    "training_mapping": 200,
    "statistics": 1000,
    "curve": 400,
    "npy": 2000,
    "hugging_face": 400,
    "safetensors": 2000,
    "shard_index": 1000,
    "idx": 1000,
    "cifar": 200,
    "profile": 200,
    "checkpoint": 100,
    "resumed_curves": 100,
    "weight_record": 60,
    "image": 400,
    "window": 2000,
}


def small(files, most=6000):
    return [file.read_bytes() for file in sorted(files) if file.stat().st_size < most]


def made_by(sim, options, config="ttv2"):
    done = sim.run(config, "net.yaml", options)
    assert done.returncode == 0, done.stderr
    return [(sim.folder / "made").read_bytes()]


def checkpoints_with_curves(sim, curve):
    """A real one, and others with another fit, since blind edits seldom reach those keys."""
    sim.write("fitted.csv", curve)
    chip = sim.write("fitted_chip.yaml", FITTED_CHIP)
    (made,) = made_by(sim, "--mode functional --checkpoint made", chip)
    yield made
    line, rest = made.split(b"\n", 1)
    fits = [(key, value) for key in ("dw_min", "dw_min_std") for value in (0.1, 0, -1, 1e300)]
    fits += [(key, value) for key in ("piecewise_up", "piecewise_down") for value in ([], [-1, 2])]
    for device in ("device", "optimizer.fast_device"):
        for key, value in fits:
            header = json.loads(line)
            header["config"][f"{device}.{key}"] = value
            yield json.dumps(header).encode() + b"\n" + rest


def weight_records():
    """For the files that the reader's folder holds, and with names that no file can have."""
    files = {"earlier.npy": b"earlier", "changed.npy": b"changed", "../outside.npy": b"outside"}
    lines = [f"{name} {len(held)} {zlib.crc32(held):08x}\n" for name, held in files.items()]
    return ["".join(lines).encode(), b"x" * 300 + b" 1 00000000\n", b". 0 00000000\r\n\0\n"]


def arrays(sim):
    for array in (np.ones((2, 3), ">f8", order="F"), np.arange(4), np.ones((1, 2), "<f2")):
        np.save(sim.folder / "seed.npy", array)
        yield (sim.folder / "seed.npy").read_bytes()


def tensors():
    return safetensors_bytes({kind: np.ones((2, 3), kind) for kind in ("<f2", "<f4", "<f8")})


def shard_index(sim):
    (sim.folder / "a.safetensors").write_bytes(tensors())
    return b'{"weight_map": {"<f2": "a.safetensors", "<f8": "a.safetensors"}}'


def mappings(sim, chip, *rules):
    """Saved ones, and one that leaves most to the config."""
    run = (sim.write("mapped_chip.yaml", chip), sim.write("mapped_net.yaml", MAPPED_NETWORK))
    for rule in rules:
        name = sim.report(*run, rule, "--save-mapping made")["workload"]
        yield (sim.folder / "made").read_bytes()
    layers = "{dw: {type: cores, cores: [0, 1]}, pool: {buffer: dram}, fc: {packed: true}}"
    yield f"version: 1\nnetwork: {name}\nchip_tiles: 20\nlayers: {layers}\n".encode()


def seeds_of(reader, sim):
    idx = bytes([0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 6]) + bytes(12)
    curve = "pulse;conductance\n" + "".join(f"{n};{min(n, 12 - n)},5\n" for n in range(12))
    return {
        "config": lambda: small((ROOT / "configs").glob("*.yaml")),
        "workload": lambda: [
            NETWORK.encode(),
            DECODER.encode(),
            *small((ROOT / "workloads").glob("[blmv]*.yaml"), 1800),
        ],
        "topology": lambda: [
            b"Layer,M,N,K,\nL0,19,12,38,\n",
            b"8,8,3,3,3,16,1,1\r\n1,1,256,1,1,10,0,1\r\n",
            b'title\nname;h;w;r;s;c;f;stride\n"DP 1";9;9;3;3;4;2;2;\nTotal;1;1;1;1;1;1;1\n',
        ],
        "onnx": lambda: small(DATA.rglob("*.onnx"), 30_000),
        "foreign": lambda: [b"PK\3\4data.pkl\0", b"\x1c\0\0\0TFL3", b"GGUF\3\0", b"\x08\x07\x12"],
        "mapping": lambda: mappings(
            sim, MIXED_CHIPS, "", "mapping.replication=auto", "mapping.layers.look.tile=other"
        ),
        "training_mapping": lambda: mappings(sim, TRAINING_CHIP, ""),
        "statistics": lambda: small((ROOT / "examples" / "devices").glob("*.csv")),
        "curve": lambda: [curve.encode(), curve.encode("utf-16")],
        "npy": lambda: list(arrays(sim)),
        "hugging_face": lambda: [json.dumps(tiny_config(each)).encode() for each in FAMILIES],
        "safetensors": lambda: [tensors()],
        "shard_index": lambda: [shard_index(sim)],
        "idx": lambda: [idx, gzip.compress(idx, mtime=0)],
        "cifar": lambda: [bytes(3073)],
        "profile": lambda: made_by(sim, "--mode functional --save-profile made"),
        "checkpoint": lambda: made_by(sim, "--mode functional --checkpoint made"),
        "resumed_curves": lambda: checkpoints_with_curves(sim, curve),
        "weight_record": weight_records,
        "image": lambda: made_by(sim, "--compile made"),
        "window": lambda: [b"1ms:1.2 ms", ":5 µs".encode(), b"1e-9:"],
    }[reader]()


def write_dictionary(file):
    """The manual's names, and numbers at the edges of the integer types."""
    pages = "".join(
        (ROOT / "docs" / page).read_text()
        for page in ("workloads.md", "library.md", "config-keys.md", "mapping.md")
    )
    words = set(re.findall(r"`([\w.]{2,40})`", pages, re.ASCII))
    words |= {"0", "-1", "65536", "16777216", "2147483648", "4294967296", "9e15", "1e308", "1e-320"}
    file.write_text("".join(f'"{word}"\n' for word in sorted(words)))


@pytest.mark.parametrize("reader", RUNS)
def test_a_reader_accepts_or_refuses_whatever_it_gets(sim, reader):
    assert FUZZER.exists(), "scripts/test installs libFuzzer and builds this"
    sim.write("net.yaml", NETWORK)
    corpus = sim.folder / "corpus"
    corpus.mkdir()
    for index, seed in enumerate(seeds_of(reader, sim)):
        (corpus / f"seed{index}").write_bytes(seed)
    for finding in (DATA / "fuzz").glob(f"{reader}-*"):
        shutil.copy(finding, corpus)
    write_dictionary(sim.folder / "words")
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={RUNS[reader]}"]
    done = subprocess.run(
        [
            FUZZER,
            *length,
            "-dict=words",
            "-timeout=60",
            "-rss_limit_mb=4096",
            "-detect_leaks=0",
            corpus,
        ],
        cwd=sim.folder,
        env=os.environ | {"CROSSTILE_READER": reader},
        capture_output=True,
        check=False,
    )
    log = done.stderr.decode(errors="replace")
    print(reader, *re.findall(r"#\d+\s+DONE.*", log))
    assert done.returncode == 0, f"the input is in {sim.folder}\n{log[-6000:]}"
    assert re.search(r"Done [1-9]\d* runs", log)


def edit_at_random(mapping, rng):
    """One edit that keeps to the format, so that it gets past the reader."""

    def numbers(count, most):
        return [rng.randrange(most) for _ in range(count)]

    layer = rng.choice(list(mapping["layers"].values()))
    blocks = len(layer.get("tiles", [[0]])[0])
    copies = rng.randint(1, 3)
    part = {"chips": rng.randint(1, 2), "tiles": [rng.randint(0, 10), rng.randint(0, 2)]}
    edits = [
        (mapping, {"part": part}),
        (mapping, {"clusters": numbers(rng.randint(1, 3), 4)}),
        (mapping, {"chip_tiles": rng.randrange(60)}),
        (layer, {"buffer": rng.choice(["global", "dram", rng.randrange(7)])}),
    ]
    if "copies" in layer:
        edits += [
            (layer, {"copies": copies}),
            (layer, {"copies": copies, "tiles": [numbers(blocks, 24) for _ in range(copies)]}),
            (layer, {"stays": False, "tiles": [numbers(rng.randint(1, blocks), 24)]}),
            (layer, {"stays": rng.random() < 0.5, "packed": rng.random() < 0.5}),
            (layer, {"type": rng.choice(["default", "other"])}),
        ]
    else:
        edits.append((layer, {"cores": numbers(rng.randint(1, 5), 6)}))
    holder, change = rng.choice(edits)
    holder.update(change)


@pytest.mark.parametrize("chip", [MIXED_CHIPS, TRAINING_CHIP], ids=["mixed", "training"])
def test_an_edited_mapping_does_the_same_work_or_is_refused(sim, chip):
    run = (sim.write("chip.yaml", chip), sim.write("net.yaml", MAPPED_NETWORK))
    macs = sim.report(*run, "--save-mapping saved.yaml")["total"]["network_macs"]
    saved, endings = yaml.safe_load((sim.folder / "saved.yaml").read_text()), set()
    for seed in range(how_many(20)):
        rng, mapping = random.Random(seed), copy.deepcopy(saved)
        if rng.random() < 0.5:
            for layer in mapping["layers"].values():
                layer.pop("tiles", None)
        for _ in range(rng.randint(1, 3)):
            edit_at_random(mapping, rng)
        done = sim.run(*run, "--format json --mapping", sim.write("m.yaml", yaml.dump(mapping)))
        endings.add(done.returncode)
        if done.returncode == 0:
            assert json.loads(done.stdout)["total"]["network_macs"] == macs, seed
        else:
            assert (done.returncode, done.stderr.count("\n")) == (2, 1), (seed, done.stderr)
            assert re.search(r"m\.yaml:\d", done.stderr), (seed, done.stderr)
    assert endings == {0, 2}
