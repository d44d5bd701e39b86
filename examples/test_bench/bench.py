"""A Python test bench that owns the clock: it runs a batch, and looks at the chip every 1 us."""

import numpy as np
from crosstile.cosim import Chip

with Chip("configs/pcm_inference.yaml", {"adc.bits": 8}) as chip:
    chip.load("workloads/mlp.yaml", batch=64)
    chip.wait()
    chip.infer(np.random.default_rng(0).random((64, 784)))
    while chip.busy:
        chip.advance(1_000_000)
    print(f"outputs of the shape {chip.outputs().shape} by {chip.now} ps")
    print(chip.counters)
