"""What it takes to simulate large language models, and the error of a prefill's long bursts."""

from crosstile.plots.style import figure_text

from benchmarks.measure import heading, row, run

LENGTHS = "--prompt 2048 --generate 256"
CHIPS = (
    ("pcm_inference", ""),
    ("pcm_inference", "--set cache.place=dram"),
    ("pcm_inference", "--set chip.tiles=256 --set system.chips=auto"),
    ("configs/0.1/pcm_inference.yaml", ""),
)


def large_models() -> None:
    heading("model", "tiles", "first token", "a token", "passes simulated", "CPU time", "memory")
    for model in ("llama_8b", "mixtral_8x7b"):
        done = run("pcm_inference", f"workloads/{model}/config.json", LENGTHS)
        total = done.report["total"]
        decoding = total["decoding"]
        row(
            f"`{model}`",
            f"{total['tiles']:,}",
            figure_text("latency_s", decoding["time_to_first_token_s"]),
            figure_text("latency_s", decoding["time_per_token_s"]),
            str(decoding["simulated_tokens"]),
            f"{done.cpu_seconds:.0f} s",
            f"{done.mebibytes / 1024:.2f} GiB",
        )


def long_bursts() -> None:
    heading("chip", "lag taken off", "error in time", "in energy")
    for config, options in CHIPS:
        quick, full = (
            run(
                config,
                "workloads/smollm2_135m/config.json",
                f"--prompt 512 {options} --set simulation.{shortcut}",
            ).report["total"]["prefill"]
            for shortcut in ("longest_prefill=0", "steady_state=false")
        )
        row(
            f"`{config} {options}".strip() + "`",
            f"{quick['long_bursts']['lag_s'] / full['latency_s']:.0%}",
            *(f"{quick[field] / full[field] - 1:+.1%}" for field in ("latency_s", "energy_j")),
        )


def main() -> None:
    long_bursts()
    print()
    large_models()
