from benchmarks.measure import NOISY, heading, row, run


def main() -> None:
    heading("functional ResNet-18", "1 thread", "2 threads", "ratio")
    for work, config, options in [
        ("noisy inference, 32 images", "ideal", f"{NOISY} --batch 4 --steps 8"),
        ("`pcm_inference`, 32 images", "pcm_inference", "--mode functional --batch 4 --steps 8"),
        ("`analog_sgd`, a step of 2 images", "analog_sgd", "--mode functional --batch 2"),
    ]:
        one, two = (run(config, "resnet", f"{options} --threads {n}", 2).seconds for n in (1, 2))
        row(work, f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}×")
