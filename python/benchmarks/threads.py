import statistics

from benchmarks.measure import NOISY, heading, row, run

ROUNDS = 3


def main() -> None:
    heading("functional ResNet-18", "1 thread", "2 threads", "ratio")
    for work, config, options in [
        ("noisy inference, 16 images", "ideal", f"{NOISY} --batch 4 --steps 4"),
        ("`analog_sgd`, a step of 2 images", "analog_sgd", "--mode functional --batch 2"),
        (
            "`analog_sgd`, 4 steps of 2 images",
            "analog_sgd",
            "--mode functional --batch 2 --steps 4",
        ),
    ]:
        rounds = [
            [run(config, "resnet", f"{options} --threads {n}").seconds for n in (1, 2)]
            for _ in range(ROUNDS)
        ]
        one, two = (statistics.median(times) for times in zip(*rounds, strict=True))
        row(work, f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}×")
