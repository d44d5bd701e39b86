"""Time and memory at ten times the batch, the tiles or the layers, and for a very large network."""

import tempfile
from pathlib import Path

from benchmarks.measure import Run, heading, row, run


def show(work: str, first: Run, second: Run) -> None:
    row(
        work,
        *(f"{each.cpu_seconds:.2f} s, {each.mebibytes:.0f} MiB" for each in (first, second)),
        f"{second.cpu_seconds / first.cpu_seconds:.1f}×",
        f"{second.mebibytes / first.mebibytes:.1f}×",
    )


def run_chain(config: str, layers: int, width: int, options: str) -> Run:
    """Blocks of a linear layer out to `width` and one back to 512."""
    block = f"[{{type: linear, out_features: {width}}}, {{type: linear, out_features: 512}}]"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "chain.yaml")
        file.write_text(
            f"input: [512]\nblocks: {{pair: {{layers: {block}}}}}\n"
            f"layers: [{{name: body, type: pair, repeat: {layers // 2}}}]\n"
        )
        return run(config, str(file), options, 2)


def main() -> None:
    heading("work", "from", "to", "time", "memory")
    for config, workload, mode, batch in [
        ("tiki_taka", "resnet", "timing", 4),
        ("pcm_inference", "resnet", "timing", 4),
        ("tiki_taka", "resnet50", "timing", 3),
        ("tiki_taka", "lenet5", "functional", 128),
    ]:
        show(
            f"`{config}` on `{workload}`, {mode}, batch {batch} to {10 * batch}",
            *(run(config, workload, f"--mode {mode} --batch {n * batch}") for n in (1, 10)),
        )
    chips = "--batch 4 --set chip.tiles=64 --set system.chips=auto"
    for config in ("pcm_inference", "tiki_taka"):
        show(
            f"`{config}`, 40 layers on 1,000 to 10,000 tiles",
            *(run_chain(config, 40, 512 * tiles, chips) for tiles in (25, 250)),
        )
        show(
            f"`{config}`, 200 to 2,000 layers of a tile",
            *(run_chain(config, layers, 512, chips) for layers in (200, 2000)),
        )
    print()
    heading("work", "weights", "tiles", "chips", "time", "memory")
    done = run("pcm_inference", "decoder_7b", "--set chip.tiles=256 --set system.chips=auto")
    row(
        "`decoder_7b`, one token",
        *(f"{done.report['total'][name]:,}" for name in ("weights", "tiles", "chips")),
        f"{done.cpu_seconds:.1f} s",
        f"{done.mebibytes:.0f} MiB",
    )
