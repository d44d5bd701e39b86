"""Trained language models under ideal.yaml, beside transformers."""

import tempfile
from pathlib import Path

import crosstile
import numpy as np
import torch
import transformers

from benchmarks.language_perplexity import ANY_SIZE, SMOL, TEXT, download
from benchmarks.measure import heading, row, run

PROMPT, NEW = 128, 20


def compare(name: str, scratch: Path) -> None:
    folder = download(name)
    prompt = crosstile.tokenize(folder, TEXT.read_text(), PROMPT)[:1]
    np.save(scratch / "x.npy", prompt)
    files = f"--mode functional --input {scratch}/x.npy --output {scratch}/y.npy {ANY_SIZE}"
    scored = run("ideal", str(folder / "config.json"), files)
    logits = np.load(scratch / "y.npy")
    generated = run("ideal", str(folder / "config.json"), f"{files} --generate {NEW}")
    logits = np.concatenate([logits, np.load(scratch / "y.npy")[:, 1:]], axis=1)

    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    ids = torch.from_numpy(prompt).long()
    with torch.no_grad():
        perplexity = model(ids, labels=ids).loss.exp().item()
        tokens = model.generate(ids, max_new_tokens=NEW, do_sample=False, eos_token_id=None)
        expected = model(tokens[:, :-1]).logits.numpy()
    same = np.equal(generated.report["generated_tokens"], tokens[:, PROMPT:].numpy()).sum()
    total = scored.report["total"]
    row(
        f"`{name}`",
        f"{total['parameters']:,} ({model.num_parameters():,})",
        f"{np.abs(logits - expected).max():.1e}",
        f"{same} of {NEW}",
        f"{total['perplexity']:.3f} ({perplexity:.3f})",
        f"{generated.cpu_seconds:.0f} s, {generated.mebibytes:,.0f} MiB",
    )


def main() -> None:
    torch.set_num_threads(1)
    heading("model", "parameters", "largest gap of a logit", "same tokens", "perplexity", "run")
    for name in (SMOL, "distilbert/distilgpt2"):
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, Path(scratch))
