"""One decoding step of a transformers model, with past and present tensors, from both exporters."""

import torch
import transformers


class Step(torch.nn.Module):
    def __init__(self, model, has_mask):
        super().__init__()
        self.model = model
        self.has_mask = has_mask

    def forward(self, tokens, *rest):
        mask, positions = rest[:2] if self.has_mask else (None, None)
        past = rest[2:] if self.has_mask else rest
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = self.model(
            tokens, attention_mask=mask, position_ids=positions, past_key_values=cache
        )
        return result.logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


def export_step(config, file, exporter, past, has_mask=True, attention="sdpa", opset=None):
    """With `has_mask`, the step also takes attention_mask and position_ids, as Optimum's does."""
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention)
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    slots = [f"{n}.{kind}" for n in range(config.num_hidden_layers) for kind in ("key", "value")]
    inputs = {"input_ids": torch.tensor([[1]])}
    if has_mask:
        inputs["attention_mask"] = torch.ones(1, past + 1, dtype=torch.int64)
        inputs["position_ids"] = torch.tensor([[past]])
    inputs |= {f"past_key_values.{slot}": torch.randn(1, heads, past, width) for slot in slots}
    torch.onnx.export(
        Step(model, has_mask).eval(),
        tuple(inputs.values()),
        str(file),
        input_names=list(inputs),
        output_names=["logits", *(f"present.{slot}" for slot in slots)],
        dynamo=exporter == "dynamo",
        opset_version=opset,
        verbose=False,
    )
