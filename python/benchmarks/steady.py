"""Long timing runs against short ones, and against the same run with every step simulated."""

from benchmarks.measure import heading, row, run


def main() -> None:
    heading("work", "10 steps", "1,000 steps", "ratio", "simulated", "in full", "latency", "energy")
    for config, workload in [
        ("pcm_inference", "mlp"),
        ("pcm_inference", "lstm"),
        ("pcm_inference", "vgg8"),
        ("tiki_taka", "mlp"),
        ("ttv2", "lstm"),
        ("mixed_precision", "vgg8"),
    ]:
        short, long = (run(config, workload, f"--steps {steps}", 3) for steps in (10, 1000))
        full = run(config, workload, "--steps 1000 --set simulation.steady_state=false")
        errors = (
            long.report["total"][name] / full.report["total"][name] - 1
            for name in ("latency_s", "energy_j")
        )
        row(
            f"`{config}` on `{workload}`",
            f"{short.cpu_seconds:.2f} s",
            f"{long.cpu_seconds:.2f} s",
            f"{long.cpu_seconds / short.cpu_seconds:.1f}×",
            long.report["steady_state"]["simulated_steps"],
            f"{full.cpu_seconds:.1f} s",
            *(f"{error:+.2%}" for error in errors),
        )
