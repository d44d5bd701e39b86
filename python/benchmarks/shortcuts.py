"""Large batches and sampled functional runs beside their plain paths, and a data set's memory."""

import tempfile

import numpy as np

from benchmarks.measure import ONE_EPOCH, Run, heading, row, run

BATCHES = (
    ("tiki_taka", "resnet50", 32),
    ("tiki_taka", "resnet", 64),
    ("pcm_inference", "resnet", 128),
    ("ttv2", "lenet5", 2048),
)
EPOCHS = (
    ("tiki_taka", "lenet5", 12_800, 64),
    ("analog_sgd", "mlp", 12_800, 8),
    ("pcm_inference", "lenet5", 10_000, 16),
)


def comparison(quick: Run, plain: Run) -> list[str]:
    errors = (
        quick.report["total"][name] / plain.report["total"][name] - 1
        for name in ("latency_s", "energy_j")
    )
    return [
        f"{plain.cpu_seconds:.2f} s",
        f"{quick.cpu_seconds:.2f} s",
        f"{plain.cpu_seconds / quick.cpu_seconds:.1f}×",
        *(f"{error:+.2%}" for error in errors),
    ]


def compare_batches() -> None:
    heading("work", "batch", "probes", "in full", "probed", "ratio", "latency", "energy")
    for config, workload, batch in BATCHES:
        quick = run(config, workload, f"--batch {batch}")
        plain = run(config, workload, f"--batch {batch} --set simulation.steady_state=false")
        probes = ", ".join(map(str, quick.report["steady_state"]["probed_batches"])) or "none"
        row(f"`{config}` on `{workload}`", batch, probes, *comparison(quick, plain))


def compare_epochs() -> None:
    heading(
        "work", "steps", "timed", "interval", "in full", "sampled", "ratio", "latency", "energy"
    )
    for config, workload, samples, batch in EPOCHS:
        options = f"{ONE_EPOCH} --samples {samples} --batch {batch}"
        quick = run(config, workload, options)
        plain = run(config, workload, f"{options} --set simulation.sampling=false")
        sampling = quick.report["sampling"]
        row(
            f"`{config}` on `{workload}`",
            f"{quick.report['steps']:,} of {batch}",
            f"{sampling['timed_share']:.0%}",
            f"±{sampling['latency_high_s'] / quick.report['total']['latency_s'] - 1:.2%}",
            *comparison(quick, plain),
        )


def measure_memory(folder: str) -> None:
    heading("data set", "its size", "peak memory", "with 64 images", "ratio of the difference")
    peaks = []
    for count in (64, 200_000):
        np.save(f"{folder}/test_x.npy", np.zeros((count, 28, 28), np.uint8))
        np.save(f"{folder}/test_y.npy", np.zeros(count, np.uint8))
        peaks.append(run("pcm_inference", "mlp", f"--mode functional --dataset {folder} --steps 1"))
    size = count * 28 * 28 / 2**20
    few, many = (each.mebibytes for each in peaks)
    sizes = (f"{each:.0f} MiB" for each in (size, many, few))
    row(f"{count:,} images in `.npy`", *sizes, f"{(many - few) / size:.2f}×")


def main() -> None:
    compare_batches()
    print()
    compare_epochs()
    print()
    with tempfile.TemporaryDirectory() as folder:
        measure_memory(folder)
