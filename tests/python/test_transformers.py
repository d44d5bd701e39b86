"""Tiny random language models of every family, against transformers; and text as tokens."""

import json
import random

import crosstile
import numpy as np
import pytest
from crosstile.cli import main
from language_models import FAMILIES, prompts, tiny_config, write_model

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="PyTorch is not installed")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")
Model = transformers.AutoModelForCausalLM

LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA3 |= {"original_max_position_embeddings": 32}
YARN = {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16}
SLIDING = {"use_sliding_window": True, "sliding_window": 4}
CASES = [
    ("gpt2", "float32", {}),
    ("gpt2", "float16", {"scale_attn_by_inverse_layer_idx": True, "tie_word_embeddings": False}),
    ("gpt2", "float64", {"scale_attn_weights": False, "n_inner": 9, "activation_function": "gelu"}),
    ("llama", "bfloat16", {"tie_word_embeddings": True}),
    ("llama", "float32", {"attention_bias": True, "mlp_bias": True, "hidden_act": "relu"}),
    ("llama", "float16", {"head_dim": 16, "rope_scaling": LLAMA3, "rope_theta": 500.0}),
    ("mistral", "float32", {"sliding_window": 6, "rms_norm_eps": 0.1}),
    ("mistral", "bfloat16", {"sliding_window": None, "num_key_value_heads": 1}),
    ("qwen2", "float64", SLIDING | {"max_window_layers": 1}),
    ("qwen2", "float16", SLIDING | {"layer_types": ["sliding_attention", "full_attention"]}),
    ("qwen2", "bfloat16", {"rope_scaling": YARN, "head_dim": 16, "sliding_window": 4}),
    ("llama", "float32", {"rope_scaling": YARN | {"truncate": False, "beta_fast": 2.0}}),
    ("mixtral", "bfloat16", {}),
    ("mixtral", "float32", {"num_experts_per_tok": 3, "sliding_window": None}),
]


@pytest.mark.parametrize(("family", "width", "fields"), CASES)
def test_logits_and_greedy_tokens_are_those_of_transformers(sim, family, width, fields):
    torch.manual_seed(0)
    torch.set_num_threads(1)  # on models this small, threads only wait for each other
    written = write_model(sim, tiny_config(family, **fields))
    model = Model.from_config(transformers.AutoConfig.from_pretrained(written))
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim == 1:  # biases start as 0 and scales as 1, which would hide faults
                parameter += 0.2 * torch.randn_like(parameter)
    saved, is_plain = sim.folder / "saved", width == "float32"
    layout = {"save_original_format": False} if is_plain else {"max_shard_size": "8KB"}
    model.to(getattr(torch, width)).save_pretrained(saved, **layout)
    assert (saved / "model.safetensors").exists() == is_plain
    model = Model.from_pretrained(saved, dtype=torch.float32).eval()

    tokens = torch.from_numpy(prompts(2, 7))
    with torch.no_grad():
        for _ in range(20):
            tokens = torch.hstack([tokens, model(tokens).logits[:, -1:].argmax(-1)])
        expected = model(tokens).logits.numpy()
    report, logits = sim.outputs("ideal", saved, tokens.numpy(), "--prompt 7 --generate 20")
    assert report["generated_tokens"] == tokens[:, 7:].tolist()
    np.testing.assert_allclose(logits, expected[:, 6:-1], atol=1e-3, rtol=0)
    # The short config, in the words of transformers 4, leaves more to the defaults.
    (written / "config.json").replace(saved / "config.json")
    _, logits = sim.outputs("ideal", saved, tokens.numpy())
    np.testing.assert_allclose(logits, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_random_configs_have_the_parameters_that_transformers_counts(sim, family):
    draw = random.Random(family)
    for _ in range(4):
        key_heads, sharing = draw.randint(1, 3), draw.randint(1, 3)
        heads = key_heads * sharing
        config = {"model_type": family, "vocab_size": draw.randint(2, 300)}
        config |= {"num_attention_heads": heads, "hidden_size": heads * 2 * draw.randint(1, 8)}
        config |= {"num_hidden_layers": draw.randint(1, 3)}
        optional = {"tie_word_embeddings": draw.random() < 0.5}
        if family == "gpt2":
            optional |= {"n_inner": draw.randint(1, 99), "n_positions": draw.randint(4, 99)}
        else:
            config |= {"num_key_value_heads": key_heads, "intermediate_size": draw.randint(1, 99)}
            optional |= {"head_dim": 2 * draw.randint(1, 8)}
        if family == "llama":
            optional |= {"attention_bias": True, "mlp_bias": True}
        if family == "mixtral":
            optional |= {"num_local_experts": draw.randint(2, 5)}
        config |= {key: value for key, value in optional.items() if draw.random() < 0.6}
        folder = write_model(sim, config)
        with torch.device("meta"):
            model = Model.from_config(transformers.AutoConfig.from_pretrained(folder))
        report = sim.report("ideal", folder, "--prompt 2")
        assert report["total"]["parameters"] == model.num_parameters(), config


@pytest.fixture
def words(tmp_path):
    """A folder whose tokenizer knows three words, and starts a text with <s>."""
    ids = {"<s>": 0, "a": 1, "b": 2, "é": 3}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, unk_token="<s>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", 0)]
    )
    tokenizer.enable_truncation(3)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def test_text_becomes_windows_that_each_start_as_a_text_does(words):
    assert crosstile.tokenize(words, "a b é a b").tolist() == [[0, 1, 2, 3, 1, 2]]
    (words / "text.txt").write_text("a b é\r\na b", encoding="utf-16")
    files = [str(words / name) for name in ("", "text.txt", "tokens.npy")]
    assert main(["tokens", *files, "--window", "3"]) == 0
    assert np.load(files[2]).tolist() == [[0, 1, 2], [0, 3, 1]]
    assert main(["tokens", *files, "--window", "7"]) == 2
    assert main(["tokens", str(words / "absent"), *files[1:]]) == 2


def test_generated_tokens_become_text(words, capsys):
    report = words / "report.json"
    report.write_text(json.dumps({"generated_tokens": [[2, 1], [3, 3]]}))
    assert main(["tokens", str(words), str(report), "--decode"]) == 0
    assert capsys.readouterr().out == "b a\n\né é\n"
    with pytest.raises(crosstile.InputError, match="no token 4"):
        crosstile.detokenize(words, [1, 4])
