"""Seeded networks, machines and batches for the tests of costs."""

import os
import random

TRAINERS = ["analog_sgd", "tiki_taka", "ttv2", "chopped_ttv2", "agad", "mixed_precision"]
MACHINE = {
    "tile.rows": [64, 128, 256, 512],
    "tile.columns": [64, 128, 256, 512],
    "cluster.tiles": [1, 2, 4, 8],
    "adc.count": [8, 32, 128],
    "digital.lanes": [8, 32, 256],
    "manager.lanes": [16, 64],
    "buffer.bandwidth": ["16GB/s", "128GB/s"],
    "buffer.local_size": ["256KiB", "1MiB"],
    "noc.bandwidth": ["4GB/s", "64GB/s"],
    "dram.bandwidth": ["8GB/s", "64GB/s"],
    "crossbar.read_time": ["10ns", "40ns", "200ns"],
    "system.chips": [1, 2],
}


def how_many(quick):
    """CROSSTILE_CASES asks for more cases than the quick part that always runs."""
    return int(os.environ.get("CROSSTILE_CASES", quick))


def _convolutional(rng):
    channels, size = rng.choice([3, 16, 64]), rng.choice([8, 12, 16, 24, 32])
    shape, layers = [channels, size, size], []
    for block in range(rng.randint(1, 4)):
        channels, kernel = rng.choice([8, 16, 32, 64, 128]), rng.choice([1, 3])
        conv = f"type: conv2d, out_channels: {channels}, kernel: {kernel}, padding: {kernel // 2}"
        layers.append(f"name: c{block}, {conv}")
        layers += rng.choice([[], ["type: relu"], ["type: batch_norm", "type: relu"]])
        if rng.random() < 0.3:
            layers += [f"name: r{block}, {conv}", f"type: add, inputs: [c{block}, r{block}]"]
        if size >= 8 and rng.random() < 0.3:
            layers.append("type: max_pool, kernel: 2, stride: 2")
            size //= 2
    if rng.random() < 0.5:
        layers += ["type: global_avg_pool", "type: flatten", "type: linear, out_features: 10"]
    return shape, layers


def _dense(rng, tokens):
    shape, layers = [*tokens, rng.choice([32, 200, 784])], []
    for _ in range(rng.randint(1, 4)):
        layers.append(f"type: linear, out_features: {rng.choice([10, 64, 300, 700])}")
        layers += rng.choice([[], ["type: relu"], ["type: layer_norm", "type: gelu"]])
    return shape, layers


def random_case(sim, seed):
    """The arguments of a run, whose workload is written into the simulator's folder."""
    rng = random.Random(seed)
    kind = rng.choice(["convolutional", "convolutional", "dense", "tokens"])
    if kind == "convolutional":
        shape, layers = _convolutional(rng)
    else:
        shape, layers = _dense(rng, [rng.choice([16, 50, 128])] if kind == "tokens" else [])
    text = f"input: {shape}\nlayers:\n" + "".join(f"  - {{{layer}}}\n" for layer in layers)
    keys = rng.sample(sorted(MACHINE), rng.randint(0, 5))
    options = [f"{key}={rng.choice(MACHINE[key])}" for key in keys]
    batch = rng.choice([1, 8, 64, 256] if kind == "dense" else [1, 1, 2, 4, 8])
    options.append(f"--batch {batch} --steps {rng.choice([1, 1, 3])}")
    config = rng.choice(TRAINERS) if rng.random() < 0.6 else "pcm_inference"
    return config, sim.write(f"net{seed}.yaml", text), " ".join(options)
