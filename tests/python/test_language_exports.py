"""An exported decoding step costs what its config does."""

import pytest
from language_configs import Model

pytestmark = pytest.mark.torch
PAST = 400
EXPORTS = [
    (Model("llama", heads=8, head_width=32, hidden=640), "script", True, "sdpa"),
    (Model("llama", heads=8, head_width=32, hidden=640), "dynamo", True, "sdpa"),
    (Model("gpt2", key_heads=4, head_width=48, hidden=700, context=512), "script", False, "eager"),
    (Model("gpt2", key_heads=4, head_width=48, hidden=700, context=512), "dynamo", True, "sdpa"),
    (Model("mistral", window=100), "script", True, "eager"),
]


@pytest.mark.parametrize("model, exporter, has_mask, attention", EXPORTS)
def test_past_and_present_tensors_become_the_cache(sim, model, exporter, has_mask, attention):
    transformers = pytest.importorskip("transformers")
    from language_exports import export_step

    config = transformers.AutoConfig.for_model(**model.fields())
    export_step(config, sim.folder / "step.onnx", exporter, PAST, has_mask, attention)
    lengths = f"--prompt {PAST} --generate 2"
    for chip in ("", "cache.place=dram dram.bandwidth=2GB/s"):
        expected = sim.report("pcm_inference", model.write(sim), lengths, chip)["total"]["decoding"]
        for options in ("", lengths):
            own = sim.report("pcm_inference", "step.onnx", options, chip)["total"]["decoding"]
            assert own["cache_bytes"] == model.seen(PAST) * model.position_bytes()
            assert own["cache_read_bytes"] == own["cache_bytes"]
            assert own["analog_macs"] == expected["analog_macs"]
            for field in ("time_per_token_s", "energy_per_token_j"):
                assert own[field] == pytest.approx(expected[field], rel=0.15)
    plain = sim.report("pcm_inference", "step.onnx", "--skip-pass keep_cache")["total"]
    assert "decoding" not in plain
    assert plain["memory"]["dram"]["written_bytes"] > PAST * model.position_bytes()
