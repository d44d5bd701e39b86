"""Random Hugging Face configs, with their counts as closed formulas."""

import json
import random
from dataclasses import dataclass

FAMILIES = ("gpt2", "llama", "mistral", "qwen2", "mixtral")


@dataclass
class Model:
    family: str
    layers: int = 2
    heads: int = 4
    key_heads: int = 2
    head_width: int = 16
    hidden: int = 96
    vocabulary: int = 200
    window: int | None = None
    experts: int = 1
    chosen: int = 1
    is_tied: bool = False
    context: int = 100_000

    @property
    def width(self):
        return self.heads * self.head_width

    def fields(self):
        shared = {"model_type": self.family, "vocab_size": self.vocabulary}
        shared["tie_word_embeddings"] = self.is_tied
        if self.family == "gpt2":
            sizes = {"n_embd": self.width, "n_inner": self.hidden, "n_positions": self.context}
            return shared | sizes | {"n_layer": self.layers, "n_head": self.heads}
        shared |= {
            "hidden_size": self.width,
            "intermediate_size": self.hidden,
            "num_hidden_layers": self.layers,
            "num_attention_heads": self.heads,
            "num_key_value_heads": self.key_heads,
            "max_position_embeddings": self.context,
        }
        if self.family != "llama":
            shared["sliding_window"] = self.window
        if self.family == "qwen2":
            shared |= {"use_sliding_window": self.window is not None, "max_window_layers": 0}
        if self.family == "mixtral":
            shared |= {"num_local_experts": self.experts, "num_experts_per_tok": self.chosen}
        return shared

    def write(self, sim):
        return sim.write("config.json", json.dumps(self.fields(), indent=1))

    def block_weights(self, experts):
        attention = 2 * self.width * (self.heads + self.key_heads) * self.head_width
        feed_forward = (2 if self.family == "gpt2" else 3) * self.width * self.hidden
        router = self.width * self.experts if self.family == "mixtral" else 0
        return self.layers * (attention + router + experts * feed_forward)

    def weights(self):
        return self.block_weights(self.experts) + self.width * self.vocabulary

    def matrix_macs(self, prompt, generate):
        tokens = prompt + generate - 1
        return tokens * self.block_weights(self.chosen) + generate * self.width * self.vocabulary

    def seen(self, position):
        return min(position + 1, self.window or position + 1)

    def attention_macs(self, positions):
        return 2 * self.layers * self.width * sum(map(self.seen, positions))

    def position_bytes(self, bits=16):
        return 2 * self.layers * self.key_heads * self.head_width * bits // 8


def random_model(family, seed):
    draw = random.Random(f"{family} {seed}")
    key_heads = draw.randint(1, 3)
    experts = draw.randint(2, 6) if family == "mixtral" else 1
    has_window = family in ("mistral", "qwen2", "mixtral") and draw.random() < 0.5
    return Model(
        family,
        layers=draw.randint(1, 3),
        heads=key_heads * (1 if family == "gpt2" else draw.randint(1, 3)),
        key_heads=key_heads,
        head_width=draw.choice([8, 16, 40]),
        hidden=draw.randint(20, 200),
        vocabulary=draw.randint(30, 700),
        window=draw.randint(2, 150) if has_window else None,
        experts=experts,
        chosen=draw.randint(1, experts),
        is_tied=draw.random() < 0.5,
        context=4000,
    )


def random_chip(seed):
    """A config and its overrides."""
    draw = random.Random(seed)
    shared = f"attention.query_block={draw.choice([1, 4, 16])} "
    shared += f"cache.place={draw.choice(['auto', 'global', 'dram'])} "
    shared += f"dram.bandwidth={draw.choice([2, 64])}GB/s digital.lanes={draw.choice([8, 32])} "
    config, own = draw.choice(
        [
            ("pcm_inference", "tile.rows=64 tile.columns=64 adc.count=16"),
            ("pcm_inference", "tile.rows=128 tile.columns=128 adc.count=16 system.chips=2"),
            ("pcm_inference", "tile.rows=64 tile.columns=64 adc.count=16 chip.tiles=6"),
            ("pcm_inference", "mapping.layers.*.placement=digital"),
            ("0.1/pcm_inference", ""),
            ("systolic", "chip.tiles=4 tile.rows=32 tile.columns=32"),
        ]
    )
    return config, shared + own
