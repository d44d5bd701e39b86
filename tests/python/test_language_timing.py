"""Prefill and decoding in timing mode, against closed formulas and against runs in full."""

import json
import os
import random

import crosstile
import pytest
from language_configs import FAMILIES, Model, random_chip, random_model

CASES = int(os.environ.get("CROSSTILE_CASES", "2"))
SMALL_TILES = "tile.rows=64 tile.columns=64 adc.count=16"
COUNTS = ("matvecs", "analog_macs", "digital_macs", "digital_ops", "dram_bytes", "adc_conversions")


def generate(sim, model, prompt, tokens, *options, config="pcm_inference"):
    lengths = f"--prompt {prompt} --generate {tokens}"
    return sim.report(config, model.write(sim), lengths, *options)


def decoding(sim, model, prompt, tokens, *options, **named):
    return generate(sim, model, prompt, tokens, *options, **named)["total"]["decoding"]


@pytest.mark.parametrize("seed", range(CASES))
@pytest.mark.parametrize("family", FAMILIES)
def test_weights_macs_and_cache_equal_closed_formulas(sim, family, seed):
    model, draw = random_model(family, seed), random.Random(f"lengths {family} {seed}")
    prompt, tokens, batch = draw.randint(1, 70), draw.choice([1, 2, 9, 130]), draw.randint(1, 3)
    config, chip = random_chip(f"{family} {seed}")
    total = generate(sim, model, prompt, tokens, f"--batch {batch}", chip, config=config)["total"]
    length, counts = prompt + tokens - 1, total["forward"]
    assert total["weights"] == model.weights()
    macs = model.matrix_macs(prompt, tokens) + model.attention_macs(range(length))
    assert counts["analog_macs"] + counts["digital_macs"] == batch * macs
    own, each = total["decoding"], batch * model.position_bytes()
    assert own["cache_bytes"] == each * model.seen(length - 1)
    assert own["cache_read_bytes"] == each * sum(map(model.seen, range(prompt, length)))
    assert own["cache_written_bytes"] == each * (tokens - 1)
    assert total["prefill"]["cache_written_bytes"] == each * prompt
    for field in ("latency_s", "energy_j"):
        assert total["prefill"][field] + own[field] == pytest.approx(total[field])


def test_the_fields_of_decoding_follow_from_its_time_and_energy(sim):
    total = generate(sim, Model("llama"), 10, 6, "--batch 3")["total"]
    own = total["decoding"]
    assert own["time_to_first_token_s"] + 5 * own["time_per_token_s"] == pytest.approx(
        total["latency_s"]
    )
    assert own["tokens_per_s"] == pytest.approx(3 / own["time_per_token_s"])
    assert own["energy_per_token_j"] == pytest.approx(own["energy_j"] / 15)
    assert decoding(sim, Model("llama"), 10, 1)["time_per_token_s"] is None


def test_a_block_of_queries_reads_the_cache_once(sim):
    model = Model("llama")
    for block, reads in ((1, sum(range(1, 41))), (16, 8 + 24 + 40), (64, 40)):
        total = generate(sim, model, 40, 1, f"attention.query_block={block}")["total"]
        assert total["prefill"]["cache_read_bytes"] == reads * model.position_bytes()


def test_a_token_waits_for_the_one_before_and_sequences_overlap(sim):
    model = Model("mistral", layers=4, window=8)
    one, many = (decoding(sim, model, 20, tokens)["time_per_token_s"] for tokens in (2, 17))
    assert many == pytest.approx(one, rel=0.02)
    together = decoding(sim, model, 20, 17, "--batch 3")["time_per_token_s"]
    assert 0.98 * one < together < 1.5 * one


def test_steps_of_the_shipped_decoder_do_not_overlap(sim):
    small = sim.write(
        "decoder.yaml",
        "input: [1]\nlayers:\n- {type: embedding, num_embeddings: 50, embedding_dim: 64}\n"
        "- {type: attention, heads: 4, cache: true, repeat: 3}\n"
        "- {type: linear, out_features: 50}\n",
    )
    one, many = (sim.report("pcm_inference", small, f"--steps {n}")["total"] for n in (1, 16))
    assert many["latency_s"] >= 16 * one["latency_s"] * 0.98
    assert "empty cache" in sim.run("pcm_inference", small).stderr


@pytest.mark.parametrize("seed", range(2 * CASES))
def test_where_the_dram_limits_a_token_takes_the_time_to_stream_its_cache(sim, seed):
    draw = random.Random(seed)
    model = random_model(draw.choice(FAMILIES), seed)
    model.window, batch, rate = None, draw.randint(1, 3), draw.choice([2e8, 5e8, 1e9])
    chip = f"cache.place=dram dram.bandwidth={rate} --batch {batch} attention.query_block=64"
    total = generate(sim, model, 2000, 4, chip)["total"]
    streaming = total["decoding"]["cache_bytes"] / rate
    assert streaming <= total["decoding"]["time_per_token_s"] * 1.001 <= 1.25 * streaming
    cached = total["prefill"]["cache_read_bytes"] + total["decoding"]["cache_read_bytes"]
    assert cached <= total["memory"]["dram"]["read_bytes"] <= 1.1 * cached


def test_shared_key_heads_shorten_a_token(sim):
    times = [
        decoding(sim, Model("llama", heads=8, key_heads=shared), 1000, 3, "cache.place=dram")
        for shared in (8, 4, 2)
    ]
    assert times[0]["cache_bytes"] == 2 * times[1]["cache_bytes"] == 4 * times[2]["cache_bytes"]
    slow = "cache.place=dram dram.bandwidth=2GB/s"
    each = [
        decoding(sim, Model("llama", heads=8, key_heads=shared), 1000, 3, slow)["time_per_token_s"]
        for shared in (8, 4, 2)
    ]
    assert each[0] > 1.5 * each[1] > 2.25 * each[2]


def test_the_cache_lives_where_it_is_told_and_at_its_width(sim):
    model, energies = Model("llama"), {}
    for place, memory in (("local", "local_buffer"), ("global", "global_buffer"), ("dram", "dram")):
        total = generate(sim, model, 99, 2, f"cache.place={place} cache.bits=4")["total"]
        own = total["decoding"]
        assert own["cache_bytes_by_memory"] == {memory: 100 * model.position_bytes(4)}
        assert total["memory"][memory]["used_bytes"] >= own["cache_bytes"]
        assert total["memory"][memory]["read_bytes"] >= own["cache_read_bytes"]
        energies[place] = own["energy_by_component_j"]["dram"]
    assert energies["dram"] > 5 * energies["local"]
    tight = "buffer.local_size=16KiB buffer.global_size=256KiB"
    spread = decoding(sim, Model("llama", layers=3), 999, 2, tight)["cache_bytes_by_memory"]
    assert spread == {"global_buffer": 128_000, "dram": 256_000}


def expert_rows(report):
    return [layer for layer in report["layers"] if ".experts." in layer["name"]]


def test_only_chosen_experts_work_and_a_skew_favours_the_first(sim):
    model = Model("mixtral", layers=1, experts=4, chosen=1)
    each_token = 3 * model.width * model.hidden
    for skew, shares in ((0, [1 / 4] * 4), (1, [12 / 25, 6 / 25, 4 / 25, 3 / 25])):
        report = generate(sim, model, 2000, 1, f"assume.expert_skew={skew}")
        taken = [row["forward"]["analog_macs"] / each_token / 2000 for row in expert_rows(report)]
        assert taken == pytest.approx(report["expert_shares"][0])
        assert taken == pytest.approx(shares, abs=0.04)
    report = generate(sim, model, 5, 5, "assume.expert_skew=100")
    first, *idle = expert_rows(report)
    assert all(row["tiles"] == first["tiles"] and row["energy_j"] == 0 for row in idle)
    assert all(row["static_energy_j"] < first["static_energy_j"] for row in idle)


def test_a_small_chip_loads_only_the_chosen_experts(sim):
    model = Model("mixtral", experts=8, chosen=2)
    chip = "chip.tiles=2 tile.rows=32 tile.columns=32 buffer.global_size=0"
    own = decoding(sim, model, 3, 5, chip, config="systolic")
    loaded = 4 * model.matrix_macs(1, 1)  # a byte for each weight
    assert loaded <= own["dram_bytes"] <= 1.1 * loaded


@pytest.mark.parametrize(
    "config, chip",
    [
        ("systolic", "tile.rows=32 tile.columns=8 chip.tiles=3"),
        ("digital_imc", "chip.tiles=40"),
        ("pcm_inference", "tile_types.array.tile.kind=systolic tile_types.array.count=4"),
    ],
)
def test_attention_runs_on_digital_tiles(sim, config, chip):
    model = Model("llama")
    reports = [
        generate(sim, model, 300, 150, chip, f"attention.unit={unit}", config=config)
        for unit in ("cores", "tiles")
    ]
    on_cores, on_tiles = (report["total"]["decoding"] for report in reports)
    assert on_tiles["cache_read_bytes"] == on_cores["cache_read_bytes"]
    assert on_tiles["digital_macs"] == on_cores["digital_macs"]
    moved = [report["total"]["forward"]["digital_tile_macs"] for report in reports]
    # An array multiplies a block of queries with every key that the last of them sees.
    ends = range(300, 0, -16)
    rectangles = 2 * model.layers * model.width * sum(end * min(end, 16) for end in ends)
    assert moved[1] - moved[0] == rectangles + model.attention_macs(range(300, 449))
    full = generate(
        sim,
        model,
        300,
        150,
        chip,
        "attention.unit=tiles simulation.steady_state=false",
        config=config,
    )
    assert reports[1]["total"]["energy_j"] == pytest.approx(full["total"]["energy_j"], rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(CASES))
@pytest.mark.parametrize("family", FAMILIES)
def test_extrapolation_is_within_a_percent_of_the_full_run(sim, family, seed):
    model, draw = random_model(family, seed), random.Random(f"long {family} {seed}")
    config, chip = random_chip(f"long {family} {seed}")
    lengths = draw.choice([1, 40, 700]), draw.randint(150, 700)
    quick, full = (
        generate(sim, model, *lengths, chip, shortcut, config=config)["total"]
        for shortcut in ("", "simulation.steady_state=false")
    )
    assert quick["prefill"] == full["prefill"] and not full["decoding"]["extrapolated"]
    for field in ("latency_s", "energy_j"):
        assert quick["decoding"][field] == pytest.approx(full["decoding"][field], rel=0.01)
    assert quick["decoding"]["cache_read_bytes"] == full["decoding"]["cache_read_bytes"]
    for count in COUNTS:
        assert quick["forward"][count] == full["forward"][count]


@pytest.mark.slow
def test_a_batch_that_is_cheap_to_decode_is_not_extrapolated(sim):
    """Sketches of this run agree on the time, but their energy is 14% too low."""
    model = Model("gpt2", key_heads=4, head_width=32, hidden=512, vocabulary=1000, context=1024)
    model.is_tied = True
    chip = "--batch 8 chip.tiles=4 system.chips=auto cache.place=global"
    quick, full = (
        decoding(sim, model, 60, 289, chip, shortcut)
        for shortcut in ("", "simulation.steady_state=false")
    )
    assert quick["energy_j"] == pytest.approx(full["energy_j"], rel=0.01)


@pytest.mark.slow
def test_a_batchs_extrapolation_keeps_its_counts_and_is_warned_of(sim):
    model, tokens, bandwidth = Model("llama"), 40_000, 1e9
    options = f"--generate {tokens} --batch 3 cache.place=dram dram.bandwidth=1GB/s --format json"
    done = sim.run("pcm_inference", model.write(sim), options)
    own = json.loads(done.stdout)["total"]["decoding"]
    read = 3 * model.position_bytes() * sum(range(2, tokens + 1))
    assert own["extrapolated"] and own["cache_read_bytes"] == read
    assert own["latency_s"] == pytest.approx(read / bandwidth, rel=0.01)
    assert "a batch's extrapolated decoding is an estimate" in done.stderr


def test_the_report_says_what_it_extrapolated(sim):
    report = generate(sim, Model("llama"), 2000, 1000)
    own = report["total"]["decoding"]
    assert own["extrapolated"] and own["simulated_tokens"] < own["tokens"] / 3
    assert "The decoding's time is extrapolated" in " ".join(report["assumptions"])
    assert report["steady_state"]["detected"]
    assert "long_bursts" not in report["total"]["prefill"]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_long_bursts_keep_a_prefills_counts_and_about_its_time(sim, family):
    model, draw = random_model(family, 0), random.Random(f"deep {family}")
    model.layers, model.head_width, model.hidden = draw.randint(6, 9), 32, 128 * model.heads
    lengths = draw.randint(200, 300), 1, SMALL_TILES
    quick, full = (
        generate(sim, model, *lengths, shortcut)["total"]
        for shortcut in ("simulation.longest_prefill=0", "simulation.steady_state=false")
    )
    assert quick["transactions"] < full["transactions"] / 2
    assert quick["prefill"]["long_bursts"]["lag_s"] > 0
    for field in ("latency_s", "energy_j"):
        assert quick[field] == pytest.approx(full[field], rel=0.2)
    for count in COUNTS:
        assert quick["forward"][count] == full["forward"][count]
    assert quick["prefill"]["cache_read_bytes"] == full["prefill"]["cache_read_bytes"]


def test_long_bursts_are_warned_of(sim):
    options = f"--prompt 200 {SMALL_TILES} simulation.longest_prefill=0"
    done = sim.run("pcm_inference", Model("llama", layers=8).write(sim), options)
    assert "the prefill's time is an estimate" in done.stderr


def test_repeated_blocks_share_a_row_of_the_table(sim):
    model = Model("mixtral", layers=3, experts=4, chosen=2)
    options = "--prompt 5 --generate 3 --columns weights,forward.analog_macs"
    table = sim.run("pcm_inference", model.write(sim), options).stdout
    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines() if " ×" in line}
    assert rows["model.layers.*.self_attn.q_proj"] == ["×3", str(3 * 64 * 64), str(7 * 3 * 64 * 64)]
    assert [row[0] for name, row in rows.items() if ".experts." in name] == ["×12"]
    assert "layers.1." not in table.split("total")[0]
    assert "to the first token" in table


def test_lengths_and_batch_are_axes_of_a_sweep(sim):
    model = Model("llama")
    axes = {"prompt": [4, 8], "generate": [2, 3], "batch": [1, 2]}
    workload = sim.folder / model.write(sim)
    frame = crosstile.sweep("configs/ideal.yaml", workload, axes, sim.folder / "out", quiet=True)
    positions = frame["batch"] * (frame["prompt"] + frame["generate"] - 1)
    assert len(frame) == 8
    assert list(frame["decoding.cache_bytes"]) == list(positions * model.position_bytes())


def test_a_search_and_a_saved_mapping_serve_a_language_model(sim):
    model, chip = Model("mixtral", experts=3, chosen=2), SMALL_TILES + " chip.tiles=100"
    plain = generate(sim, model, 20, 4, chip)["total"]
    search = "mapping.search=latency mapping.search_effort=0.05 --save-mapping m.yaml"
    found = generate(sim, model, 20, 4, chip, search)["total"]
    assert found["latency_s"] <= plain["latency_s"]
    loaded = generate(sim, model, 20, 4, chip, "--mapping m.yaml")["total"]
    assert loaded["latency_s"] == found["latency_s"]


@pytest.mark.parametrize(
    "options, parts",
    [
        ("--prompt 101", ("config.json:", "context is 100", "the prompt needs 101")),
        ("--prompt 90 --generate 12", ("context is 100", "needs 101")),
        ("--prompt 90 --batch 999 dram.size=8MiB", ("the cache of 90 positions", "dram.size")),
        ("--prompt 90 --batch 999 cache.place=local", ("cache", "buffer.local_size")),
        ("--prompt 9 --steps 2", ("--steps or --prompt",)),
        ("--prompt 9 --batch 999999", ("past the limit",)),
        ("--prompt 9 attention.unit=tiles", ("attention.unit", "digital")),
        (
            "--prompt 9 attention.unit=tiles tile.kind=systolic",
            ("every digital tile", "chip.tiles"),
        ),
        ("--prompt 9 --epochs 2", ("--epochs",)),
    ],
)
def test_what_cannot_run_is_refused_by_name(sim, options, parts):
    sim.refuses(("0.1/pcm_inference", Model("llama", context=100).write(sim), options), *parts)


def test_lengths_are_refused_for_another_network(sim):
    sim.refuses(("ideal", "mlp", "--prompt 4"), "--prompt", "language model")
