from benchmarks.measure import heading, row, run


def main() -> None:
    heading("work", "from", "to", "time", "memory")
    for config, workload, option, small, large in [
        ("tiki_taka", "resnet", "--batch", 4, 40),
        ("pcm_inference", "resnet", "--batch", 4, 40),
        ("tiki_taka", "vgg8", "--batch", 4, 40),
        ("pcm_inference", "resnet", "--steps", 10, 100),
        ("pcm_inference", "mlp", "--steps", 100, 10_000),
        ("tiki_taka", "resnet50", "--batch", 1, 32),
    ]:
        first, second = (run(config, workload, f"{option} {size}") for size in (small, large))
        row(
            f"`{config}` on `{workload}`, `{option}` {small} to {large}",
            f"{first.seconds:.2f} s, {first.mebibytes:.0f} MiB",
            f"{second.seconds:.2f} s, {second.mebibytes:.0f} MiB",
            f"{second.seconds / first.seconds:.1f}×",
            f"{second.mebibytes / first.mebibytes:.2f}×",
        )
