"""Compares a network's two exports with its YAML workload and with PyTorch's result."""

import numpy as np

EXPORTS = ("dynamo.onnx", "script.onnx")
# Parts of what the passes should have recognised.
PIECES = {"matmul", "softmax", "sqrt", "power", "erf", "regroup"}


def check_values(sim, folder, workload, *options):
    inputs = [folder / name for name in ("x.npy", "real.npy") if (folder / name).exists()]
    files = [word for file in inputs for word in ("--input", file)]
    sim.report("ideal", folder / workload, "--mode functional --output y.npy", *files, *options)
    expected = np.load(folder / "y.npy")
    np.testing.assert_allclose(np.load(sim.folder / "y.npy"), expected, atol=1e-4, rtol=1e-4)


def check_costs(sim, folder, config="pcm_inference"):
    """Returns the totals of the YAML workload, and of each export."""
    own = sim.report(config, folder / "net.yaml")["total"]
    exported = [sim.report(config, folder / name)["total"] for name in EXPORTS]
    # Packed projections need fewer tiles, and a chip that is made to measure then has fewer cores.
    if any(total["clusters"] < own["clusters"] for total in exported):
        same_chip = f"chip.tiles={own['tiles']}"
        exported = [sim.report(config, folder / name, same_chip)["total"] for name in EXPORTS]
    for total in exported:
        assert not PIECES & set(total["digital_operators"])
        for kind in ("analog_macs", "digital_macs"):
            assert total["forward"][kind] == own["forward"][kind]
        assert total["latency_s"] <= 1.15 * own["latency_s"]
    return own, exported
