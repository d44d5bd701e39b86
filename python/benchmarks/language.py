"""What it takes to simulate large language models: a prompt of 2,048 and 256 new tokens."""

from crosstile.plots.style import figure_text

from benchmarks.measure import heading, row, run

LENGTHS = "--prompt 2048 --generate 256"


def main() -> None:
    heading("model", "tiles", "first token", "a token", "tokens simulated", "CPU time", "memory")
    for model in ("llama_8b", "mixtral_8x7b"):
        done = run("pcm_inference", f"workloads/{model}/config.json", LENGTHS)
        total = done.report["total"]
        prefill, decoding = total["prefill"], total["decoding"]
        row(
            f"`{model}`",
            f"{total['tiles']:,}",
            figure_text("latency_s", decoding["time_to_first_token_s"]),
            figure_text("latency_s", decoding["time_per_token_s"]),
            f"{prefill['simulated_tokens']} and {decoding['simulated_tokens']}",
            f"{done.cpu_seconds:.0f} s",
            f"{done.mebibytes / 1024:.2f} GiB",
        )
