"""Networks that PyTorch exports now, by both exporters. `scripts/test --torch` runs these."""

import pytest
from export_checks import EXPORTS, check_costs, check_values

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore")]

FAMILIES = ["mlp", "cnn", "recurrent", "builtin", "encoderlayer", "fused", "eager", "sdpa"]


def check(sim, network, **options):
    from torch_networks import write_case  # the other tests are collected without PyTorch

    folder = sim.folder / "case"
    write_case(network, folder, **options)
    for workload in ("net.yaml", *EXPORTS):
        check_values(sim, folder, workload)
    check_costs(sim, folder)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_random_networks_give_their_yamls_values_and_latency(sim, family, seed):
    from torch_networks import random_network

    check(sim, random_network(family, seed), has_symbolic_batch=seed % 2 == 1)


@pytest.mark.parametrize("is_padded", [False, True])
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
@pytest.mark.parametrize("name", ["bert", "gpt2", "llama"])
def test_language_models_give_their_yamls_values_and_latency(sim, name, attention, is_padded):
    from hugging_face_networks import hugging_face_network

    network = hugging_face_network(name, attention, is_padded, layers=1 + is_padded)
    check(sim, network, has_symbolic_batch=is_padded)


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_a_vision_transformer_gives_its_yamls_values_and_latency(sim, attention):
    from hugging_face_networks import hugging_face_network

    check(sim, hugging_face_network("vit", attention, False))
