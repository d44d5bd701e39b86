"""Functional runs of language models, their weight files, and what they refuse."""

import json

import numpy as np
import pytest
from language_models import (
    DECODER,
    FAMILIES,
    INNER,
    VOCABULARY,
    WIDTH,
    drawn_tensors,
    prompts,
    safetensors_bytes,
    tiny_config,
    write_model,
)
from scipy.special import log_softmax, softmax

VALUES = "--mode functional --prompt 3"
EXACT_ROUTERS = "mapping.layers.*.gate.placement=digital"


def test_the_perplexity_is_that_of_the_logits(sim):
    tokens = prompts(3, 9)
    report, logits = sim.outputs("ideal", write_model(sim, tiny_config("llama")), tokens)
    assert logits.shape == (3, 9, VOCABULARY)
    loss = -np.take_along_axis(log_softmax(logits[:, :-1], -1), tokens[:, 1:, None], -1).mean()
    total = report["total"]
    assert (total["loss"], total["perplexity"]) == pytest.approx((loss, np.exp(loss)), rel=1e-5)
    assert total["accuracy"] == pytest.approx(np.mean(logits[:, :-1].argmax(-1) == tokens[:, 1:]))
    assert any("drawn at random" in line for line in report["assumptions"])


def test_generating_gives_what_scoring_the_whole_text_gives(sim):
    model, tokens = write_model(sim, tiny_config("mixtral")), prompts(2, 4)
    report, logits = sim.outputs("ideal", model, tokens, "--generate 8")
    assert report["generated_tokens"] == logits.argmax(-1).tolist()
    _, scored = sim.outputs("ideal", model, np.hstack([tokens, report["generated_tokens"]]))
    np.testing.assert_allclose(logits, scored[:, 3:-1], atol=1e-5)


@pytest.mark.parametrize("options", ["--batch 2 --prompt 4", "--samples 2 --prompt 4 --threads 2"])
def test_options_take_the_first_sequences_and_positions(sim, options):
    model, tokens = write_model(sim, tiny_config("gpt2")), prompts(3, 9)
    _, whole = sim.outputs("ideal", model, tokens)
    np.testing.assert_allclose(sim.outputs("ideal", model, tokens, options)[1], whole[:2, :4], 1e-5)
    np.testing.assert_allclose(sim.outputs("ideal", model, tokens[0])[1], whole[:1], 1e-5)


def test_threads_change_nothing_on_noisy_tiles(sim):
    run = ("pcm_inference", write_model(sim, tiny_config("mixtral")), prompts(5, 40))
    (one, first), (two, second) = (sim.outputs(*run, f"--threads {n}") for n in (1, 2))
    assert one["total"] == two["total"]
    np.testing.assert_array_equal(first, second)


def test_yaml_gives_the_values_and_the_cost_of_its_config(sim):
    config = tiny_config("mixtral")
    renames = {"model.embed_tokens": "tokens", "lm_head": "head", "model.layers": "layer"}
    renames |= {"model.": "", "post_attention_layernorm": "norm2", "input_layernorm": "norm1"}
    renames |= {"self_attn": "attention", "o_proj.": "out_", "_proj.": "_"}
    renames |= {"block_sparse_moe": "moe", "gate.": "router_", "experts.": "expert"}
    renames |= {".w1.": "_gate_", ".w3.": "_up_", ".w2.": "_down_"}
    (sim.folder / "renamed").mkdir()
    for name, values in drawn_tensors(sim, config).items():
        own = name
        for old, new in renames.items():
            own = own.replace(old, new)
        np.save(sim.folder / "renamed" / f"{own}.npy", values)
    run = (prompts(2, 7), "--generate 4")
    theirs, expected = sim.outputs("ideal", write_model(sim, config), *run)
    ours, logits = sim.outputs("ideal", sim.write("net.yaml", DECODER), *run, "--weights renamed")
    np.testing.assert_array_equal(logits, expected)
    for field in ("parameters", "latency_s", "energy_j", "decoding"):
        assert ours["total"][field] == theirs["total"][field]


def test_yaml_positions_and_a_gated_layer_follow_their_formulas(sim):
    layers = """
      - {name: e, type: embedding, num_embeddings: 50, embedding_dim: 50}
      - {name: p, type: position_embedding, positions: 6}
      - {name: f, type: gated_feed_forward, hidden_size: 7, activation: relu, bias: true}"""
    net, tokens = sim.write("net.yaml", f"input: [1]\nlayers:{layers}"), prompts(2, 6)
    _, logits = sim.outputs("ideal", net, tokens, "--save-weights w")
    w = {file.stem: np.load(file) for file in (sim.folder / "w").glob("*.npy")}

    def linear(name, x):
        return x @ w[f"f.{name}_weight"].T + w[f"f.{name}_bias"]

    x = w["e.weight"][tokens] + w["p.weight"]
    expected = linear("down", linear("gate", x).clip(0) * linear("up", x))
    np.testing.assert_allclose(logits, expected, atol=1e-5)
    sim.refuses(("ideal", net, "--prompt 7"), "net.yaml:4", "6 positions")


@pytest.mark.parametrize("bits", [None, 3, 6])
def test_the_cache_rounds_each_head_to_its_bits(sim, bits):
    layers = """
      - {name: e, type: embedding, num_embeddings: 50, embedding_dim: 50}
      - {type: attention, heads: 5, cache: true, window: 4, projections: false}"""
    net, tokens = sim.write("net.yaml", f"input: [1]\nlayers:{layers}"), prompts(1, 9)
    _, logits = sim.outputs("ideal", net, tokens, f"--save-weights w cache.bits={bits or 'auto'}")
    kept = heads = np.load(sim.folder / "w/e.weight.npy")[tokens[0]].reshape(9, 5, 10)
    if bits:
        step = np.abs(heads).max(-1, keepdims=True) / (2 ** (bits - 1) - 1)
        kept = np.round(heads / step) * step
    is_seen = np.tri(9, dtype=bool) & ~np.tri(9, k=-4, dtype=bool)
    scores = np.where(is_seen, np.einsum("qhf,khf->hqk", heads, kept) / 10**0.5, -np.inf)
    expected = np.einsum("hqk,khf->qhf", softmax(scores, -1), kept)
    np.testing.assert_allclose(logits[0], expected.reshape(9, 50), atol=1e-5)


def test_training_takes_attention_with_a_cache_as_plain_causal_attention(sim):
    weights = []
    for key in ("cache", "causal"):
        layer = f"{{name: a, type: attention, heads: 2, {key}: true, rotary_base: 50, window: 3}}"
        net = sim.write("net.yaml", f"input: [6, 8]\nlayers: [{layer}]\n")
        options = f"--mode functional --task training optimizer.kind=sgd --save-weights {key}"
        sim.report("ideal", net, options, "--steps 3")
        weights.append(np.load(sim.folder / key / "a.k_weight.npy"))
    np.testing.assert_allclose(*weights, atol=1e-6)


def one_sided_mixture(sim):
    """Routers of zeros. Without noise, their ties give every token the first two experts."""
    config = tiny_config("mixtral")
    tensors = drawn_tensors(sim, config)
    for name, values in tensors.items():
        values *= 0 if name.endswith("gate.weight") else 1
    return write_model(sim, config, tensors)


def test_an_expert_that_is_not_chosen_does_nothing(sim):
    options = f"{EXACT_ROUTERS} --errors calibration.samples=1 --save-profile p.json"
    report, _ = sim.outputs("pcm_inference", one_sided_mixture(sim), prompts(2, 5), options)
    assert report["expert_shares"] == [[1, 1, 0, 0]] * 2
    layers = {layer["name"]: layer for layer in report["layers"]}
    used, idle = (layers[f"model.layers.1.block_sparse_moe.experts.{n}"] for n in (1, 2))
    assert used["forward"]["analog_macs"] == 10 * 3 * WIDTH * INNER
    assert 0 < used["relative_error"] < 0.5
    assert idle["forward"]["analog_macs"] == 0
    assert "relative_error" not in idle
    activity = json.loads((sim.folder / "p.json").read_text())["activity"]
    blocks = {entry["layer"]: entry["blocks"] for entry in activity}
    assert blocks[used["name"]][0]["crossbar_load"] > blocks[idle["name"]][0]["crossbar_load"] == 0


def test_a_profile_routes_a_timing_run(sim):
    model, lengths = one_sided_mixture(sim), f"{EXACT_ROUTERS} --prompt 6 --generate 4"
    valued = sim.report("pcm_inference", model, lengths, "--mode functional --save-profile p.json")
    timed = sim.report("pcm_inference", model, lengths, "--profile p.json")
    assert timed["expert_shares"] == [[1, 1, 0, 0]] * 2
    assert timed["total"]["energy_j"] == pytest.approx(valued["total"]["energy_j"], rel=0.02)
    profile = json.loads((sim.folder / "p.json").read_text())
    sim.write("p.json", json.dumps(profile | {"expert_shares": [[1, 1, 1, 0]] * 2}))
    sim.refuses(("pcm_inference", model, lengths, "--profile p.json"), "p.json", "expert_shares")


def test_drift_times_and_programmings_each_have_a_perplexity(sim):
    model = write_model(sim, tiny_config("llama"))
    start = prompts(4, 2)
    own_text = sim.outputs("ideal", model, start, "--generate 30")[0]["generated_tokens"]
    run = ("pcm_inference", model, np.hstack([start, own_text]))
    keys = "drift.times=[1,1e9] device.drift_compensation=false"
    once, thrice = (sim.outputs(*run, keys, more)[0] for more in ("", "--programmings 3"))
    for report in (once, thrice):
        fresh, old = (point["perplexity"] for point in report["drift"])
        assert report["total"]["perplexity"] == fresh < old / 2
    assert thrice["total"]["loss_std"] > 0
    assert thrice["total"]["energy_j"] == once["total"]["energy_j"]


def test_calibration_lowers_the_error_of_clipped_inputs(sim):
    run = ("standard_pcm", write_model(sim, tiny_config("llama")), prompts(2, 16), "--errors")
    plain, calibrated = (
        sim.outputs(*run, f"calibration.samples={count}")[0]["layers"][-1] for count in (0, 2)
    )
    assert calibrated["relative_error"] < plain["relative_error"] / 2


def test_checkpoints_of_other_layouts_give_the_same_logits(sim):
    config, tokens = tiny_config("mixtral", tie_word_embeddings=True), prompts(1, 6)
    tensors = drawn_tensors(sim, config)
    _, expected = sim.outputs("ideal", write_model(sim, config), tokens)
    fused = {"lm_head.weight": tensors.pop("model.embed_tokens.weight")}
    for layer in range(2):
        old = f"model.layers.{layer}.block_sparse_moe.experts"
        w1, w2, w3 = ([tensors.pop(f"{old}.{n}.w{k}.weight") for n in range(4)] for k in (1, 2, 3))
        fused[f"layers.{layer}.mlp.experts.gate_up_proj"] = np.concatenate([w1, w3], axis=1)
        fused[f"layers.{layer}.mlp.experts.down_proj"] = np.array(w2, np.float64)
    for name, values in tensors.items():
        fused[name.removeprefix("model.").replace("block_sparse_moe", "mlp")] = values
    model = write_model(sim, config, fused) / "config.json"
    np.testing.assert_array_equal(sim.outputs("ideal", model, tokens, "--seed 1")[1], expected)


def test_a_bad_tensor_is_named_and_timing_mode_never_reads_it(sim):
    config, name = tiny_config("llama"), "model.layers.1.mlp.up_proj.weight"
    tensors = drawn_tensors(sim, config)
    good, model = tensors.pop(name), write_model(sim, config)
    timed = sim.report("ideal", model, "--prompt 3")["total"]
    whole = safetensors_bytes(tensors | {name: good})
    for contents, *words in [
        (safetensors_bytes(tensors), name, "missing"),
        (safetensors_bytes(tensors | {name: good.T}), name, "[24, 20]"),
        (safetensors_bytes(tensors | {name: good.astype(np.int8)}), name, "I8"),
        (safetensors_bytes(tensors | {name: good * np.inf}), name, "not finite"),
        (whole.replace(b"F32", b"F16", 1), "lm_head.weight", "bytes"),
        (whole[:-1], name, "cut short"),
        (whole[:100], "header"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ]:
        (model / "model.safetensors").write_bytes(contents)
        sim.refuses(("ideal", model, VALUES), "model.safetensors", *words)
    assert sim.report("ideal", model, "--prompt 3")["total"] == timed


def test_weights_that_cannot_be_read_are_not_replaced_by_drawn_ones(sim):
    model = write_model(sim, tiny_config("gpt2"))
    (model / "pytorch_model.bin").touch()
    sim.refuses(("ideal", model, VALUES), "pytorch_model.bin", "safetensors")
    (model / "model-00001-of-00002.safetensors").touch()
    sim.refuses(("ideal", model, VALUES), "model.safetensors.index.json", "missing")
    index = {"weight_map": {"wte.weight": "model-00002-of-00002.safetensors"}}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    sim.refuses(("ideal", model, VALUES), "model-00002-of-00002.safetensors", "wte.weight")
    shard = model / "model-00001-of-00002.safetensors"
    assert str(shard) in sim.run("ideal", model, VALUES, "--list-inputs").stdout
    sim.refuses(("ideal", model, VALUES, "--output", shard), "would overwrite")


@pytest.mark.parametrize(
    ("family", "field", "value"),
    [
        ("llama", "model_type", "gemma2"),
        ("llama", "architectures", ["LlamaForSequenceClassification"]),
        ("llama", "quantization_config", {"bits": 4}),
        ("llama", "rope_scaling", {"rope_type": "dynamic", "factor": 2}),
        ("llama", "rope_parameters", {"mrope_section": [1, 2]}),
        ("llama", "partial_rotary_factor", 0.5),
        ("llama", "sliding_window", 8),
        ("llama", "hidden_act", "xielu"),
        ("llama", "num_key_value_heads", 3),
        ("llama", "hidden_size", "wide"),
        ("mistral", "layer_types", ["full_attention", "sliding_attention"]),
        ("qwen2", "layer_types", ["full_attention", "linear_attention"]),
        ("mixtral", "num_experts_per_tok", 5),
        ("gpt2", "add_cross_attention", True),
    ],
)
def test_a_field_that_is_not_modelled_is_refused_with_its_line(sim, family, field, value):
    config = tiny_config(family) | {field: value}
    line = list(config).index(field) + 2
    sim.refuses(("ideal", write_model(sim, config), "--prompt 2"), f"config.json:{line}: {field}")


def test_an_unknown_field_gets_a_warning_and_a_harmless_one_none(sim):
    model = write_model(sim, tiny_config("llama", hiden_size=8, use_cache=True, alibi=False))
    done = sim.run("ideal", model, "--prompt 2")
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    assert "hiden_size" in done.stderr


@pytest.mark.parametrize(
    ("tokens", "options", "words"),
    [
        ([[1, VOCABULARY]], "", "got 50 at position 1"),
        ([[1.5, 2]], "", "got 1.5"),
        ([[[1]]], "", "[sequences, positions]"),
        ([[1, 2]], "--batch 2", "only 1 sequences"),
        ([[1, 2]], "--prompt 3", "only 2 positions"),
        ([1] * 65, "", "context is 64"),
        ([[1, 2]], "--target x.npy", "--target"),
        ([[1, 2]], "--steps 2", "--steps"),
        ([[1, 2]], "--task training", "training"),
    ],
)
def test_tokens_and_options_that_do_not_fit_are_refused(sim, tokens, options, words):
    np.save(sim.folder / "x.npy", tokens)
    model = write_model(sim, tiny_config("llama"))
    sim.refuses(("ideal", model, "--mode functional --input x.npy", options), words)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("input: [1]", "input: [4]", "one token"),
        ("cache: true", "causal: true", "cache: true"),
        ("cache: true", "cache: true, causal: false", "is causal"),
        ("chosen: 2", "chosen: 5", "5 of 4"),
        ("out_features: 50", "out_features: 3", "a logit for each"),
    ],
)
def test_yaml_that_is_no_language_model_is_refused(sim, old, new, words):
    sim.refuses(("ideal", sim.write("net.yaml", DECODER.replace(old, new)), VALUES), words)


def test_a_model_too_large_for_memory_is_refused_at_once(sim):
    model = write_model(sim, {"model_type": "llama", "hidden_size": 2**17})
    sim.refuses(("ideal", model, VALUES), "this functional run needs")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tensor_that_the_config_has_no_place_for_is_warned_of(sim, family):
    config, options = tiny_config(family), "--mode functional --prompt 1"
    tensors = drawn_tensors(sim, config)
    assert "no place" not in sim.run("ideal", write_model(sim, config, tensors), options).stderr
    tensors["model.layers.0.self_attn.q_norm.weight"] = np.ones(4, np.float32)
    done = sim.run("ideal", write_model(sim, config, tensors), options)
    assert done.returncode == 0
    assert "no place for 1 of" in done.stderr and "q_norm.weight" in done.stderr
