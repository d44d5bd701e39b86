"""SmolLM2's perplexity on PCM over time. It draws docs/pictures/language-perplexity.png."""

from pathlib import Path

from huggingface_hub import snapshot_download

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(__file__).with_name("language_text.txt")
ANY_SIZE = "--set system.chips=auto"


def download(name: str) -> Path:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(name, allow_patterns=files))
