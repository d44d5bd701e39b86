import numpy as np
import pytest

FREE_FABRIC = "digital.lanes=1e6 buffer.bandwidth=1e15 noc.bandwidth=1e15 dram.bandwidth=1e15"
TWO_LAYERS = (
    "input: [64]\nlayers:\n"
    "  - {name: a, type: linear, out_features: 64, bias: false, weight: w.npy}\n"
    "  - {name: b, type: linear, out_features: 64, bias: false, weight: v.npy}\n"
)
HEADER = "Layer name, IFMAP Height, IFMAP Width, Height, Width, Channels, Num Filter, Strides,\n"
VGG8 = (
    "32,32,3,3,3,128,0,1\r\n32,32,128,3,3,128,1,1\r\n16,16,128,3,3,256,0,1\r\n16,16,256,3,3,256,1,1\r\n"
    "8,8,256,3,3,512,0,1\r\n8,8,512,3,3,512,1,1\r\n1,1,8192,1,1,1024,0,1\r\n1,1,1024,1,1,10,0\r\n"
)


@pytest.mark.slow
def test_twice_the_tiles_make_resnet_eight_times_as_fast(sim):
    def period(replication):
        options = f"{FREE_FABRIC} chip.tiles=150 mapping.replication={replication}"
        few, more = (sim.report("ideal", "resnet", options, "--steps", n)["total"] for n in (2, 6))
        assert more["forward"]["matvecs"] == 6 * 52_383
        assert more["tiles"] <= 150
        return (more["latency_s"] - few["latency_s"]) / 4

    assert period("none") > 8 * period("auto")


@pytest.mark.parametrize(
    "machine",
    ["chip.tiles=30 mapping.replication=auto", "chip.tiles=2", "chip.tiles=2 system.chips=auto"],
)
def test_copies_stages_and_chips_change_no_value(sim, machine):
    x = np.random.default_rng(0).uniform(size=(4, 1, 28, 28))
    plain, expected = sim.outputs("pcm_inference", "lenet5", x, "--batch 2")
    report, outputs = sim.outputs("pcm_inference", "lenet5", x, "--batch 2", machine)
    np.testing.assert_array_equal(outputs, expected)
    assert report["total"]["forward"]["matvecs"] == plain["total"]["forward"]["matvecs"]
    assert report["total"]["latency_s"] != plain["total"]["latency_s"]


def test_stages_pay_for_programming_and_fetch_the_encoded_weights(sim):
    sparse = np.eye(64, dtype=np.float32)
    np.save(sim.folder / "w.npy", sparse)
    np.save(sim.folder / "v.npy", sparse)
    file = sim.write("net.yaml", TWO_LAYERS)
    total = sim.report("ideal", file, "chip.tiles=1 programming.row_time=1ms --steps 3")["total"]
    assert total["stages"] == 2
    assert total["energy_by_component_j"]["programming"] == pytest.approx(3 * 8192 * 1.3e-12)
    assert total["latency_s"] == pytest.approx(3 * 128e-3, rel=1e-4)
    assert total["weights_compression_ratio"] < 0.1
    fetched = total["memory"]["dram"]["weight_read_bytes"]
    assert fetched == pytest.approx(3 * 8192 * total["weights_compression_ratio"])
    sim.refuses(["ideal", file, "chip.tiles=1 mapping.stages=false"], "needs 2 tiles")


def test_a_second_chip_is_reached_over_a_link(sim):
    one, two = (
        sim.report("ideal", "mlp", f"chip.tiles={n} system.chips=auto")["total"] for n in (4, 2)
    )
    assert (one["chips"], one["forward"]["link_byte_hops"]) == (1, 0)
    assert (two["chips"], two["forward"]["link_byte_hops"]) == (2, 64 * 256 * 2)


def test_layers_take_their_own_placement_and_precision(sim):
    options = "mapping.layers.fc*.adc_bits=4 mapping.layers.fc2.adc_bits=12"
    options += " mapping.layers.fc3.placement=digital"
    report, plain = sim.report("0.1/ideal", "mlp", options), sim.report("0.1/ideal", "mlp")
    fc1, _, fc2, _, fc3 = report["layers"]
    for layer, bits in ((fc1, 4), (fc2, 12)):
        each = layer["energy_by_component_j"]["adc"] / layer["forward"]["adc_conversions"]
        assert each * 1e15 == pytest.approx(0.81 * (100 * bits + 0.001 * 4**bits))
    assert (fc3["placement"], fc3["forward"]["digital_macs"]) == ("digital", 64 * 1280)
    assert report["total"]["area_mm2"] > plain["total"]["area_mm2"]
    sim.refuses(["ideal", "mlp", "mapping.layers.fc9.adc_bits=4"], '"fc9"')
    exact = "forward.is_perfect=false forward.out_noise=0 mapping.layers.fc.adc_bits=4"
    assert sim.outputs("ideal", sim.linear([[1.0]]), [[1.0]], exact)[1].item() == pytest.approx(
        24 / 14
    )


def counts(sim, text):
    report = sim.report("ideal", sim.write("net.csv", text))
    return (
        len(report["layers"]),
        report["total"]["weights"],
        report["total"]["forward"]["analog_macs"],
    )


def test_a_neurosim_topology_has_same_padding(sim):
    assert counts(sim, VGG8) == (8, 12_973_440, 615_917_568)
    assert sim.report("ttv2", "net.csv")["total"]["backward"]["matvecs"] == 7074 - 1024


def test_scale_sim_rows_round_up_and_keep_their_own_sizes(sim):
    assert counts(sim, "Layer,M,N,K,\nL0,196,192,384,\n") == (1, 73_728, 14_450_688)
    assert counts(sim, HEADER + "Conv1,224,224,7,7,3,64,2,\n") == (1, 9408, 9408 * 110 * 110)
    assert counts(sim, HEADER + "A_DP,6,6,3,3,4,2,1,\nFC,1,1,1,1,512,1000,1,\n") == (
        2,
        512_072,
        512_000 + 72 * 16,
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + HEADER + "c,9,9,3,3,4,8,1,#dw\r\n,,,,,,,,\r\n\r\nc,\u00a05 ,5,1,1,8,2,2\r\n",
        "AlphaGoZero,\n" + HEADER + "Block 1,\nc,9,9,3,3,4,8,1,2:4,\nd,5,5,1,1,8,2,2,,77,x\n",
        (HEADER + "c,9,9,3,3,4,8,1,\nd,5,5,1,1,8,2,2,\n").replace(",", "\t"),
        (HEADER + "1,9,9,3,3,4,8,1\n2,5,5,1,1,8,2,2\n").replace(",", ";"),
    ],
)
def test_topologies_load_as_people_save_them(sim, text):
    assert counts(sim, text) == (2, 304, 288 * 49 + 16 * 9)


def test_bad_topologies_are_refused_with_their_line(sim):
    sim.refuses(["ideal", sim.write("a.csv", HEADER + "LSTM,B,H,1,1,H,4H,1,\n")], "a.csv:2", '"B"')
    sim.refuses(["ideal", sim.write("b.csv", HEADER + "c,2,2,3,3,1,1,1,\n")], "b.csv:2", "larger")
    sim.refuses(["ideal", sim.write("c.csv", VGG8 + "1,1,ten,1,1,2,0,1\n")], "c.csv:9", '"ten"')
    sim.refuses(["ideal", sim.write("d.csv", HEADER)], "d.csv", "found none")
