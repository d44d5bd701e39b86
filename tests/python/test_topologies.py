"""Topology CSVs: what their headers say, and how their rows follow each other."""

import numpy as np
import pytest
from conftest import DATA

FAULTS = DATA / "faults"
SIZES = "Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter"
HEADER = SIZES + ",Strides\n"


def report_of(sim, text):
    return sim.report("pcm_inference", sim.write("net.csv", text))


def macs(report):
    return [layer["forward"]["analog_macs"] for layer in report["layers"]]


def gaps(report):
    return "".join(line for line in report["assumptions"] if "do not chain" in line)


def test_a_header_decides_the_form(sim):
    folder = FAULTS / "csv-header-ignored"
    assert sim.report("ideal", folder / "named.csv")["layers"][1]["reuse"] == 256
    indexed = sim.report("ideal", folder / "indexed.csv")
    assert macs(indexed) == [6000, 8000]
    assert [layer["name"] for layer in indexed["layers"]] == ["a", "b"]
    sim.refuses(("ideal", folder / "short.csv"), "short.csv:2", "Filter Width", "nothing")


def test_both_strides_are_read(sim):
    report = sim.report("pcm_inference", FAULTS / "csv-two-strides/net.csv")
    assert (report["layers"][0]["output_shape"], macs(report)) == ([8, 10, 39], [112_320])
    assert not any("Not used" in line for line in report["assumptions"])


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (SIZES + ",stride_w,stride_h\na,21,41,3,3,4,8,1,2", [8, 10, 39]),
        (SIZES + ",Stride (H),Stride (W)\na,21,41,3,3,4,8,2,1", [8, 10, 39]),
        (SIZES + ",Strides,Strides\na,21,41,3,3,4,8,2,1", [8, 10, 39]),
        (SIZES + ",Strides,Col stride\na,21,41,3,3,4,8,2,1", [8, 10, 39]),
        (SIZES + "\na,21,41,3,3,4,8", [8, 19, 39]),
        (SIZES + ",Step\na,21,41,3,3,4,8,2", [8, 10, 20]),
        (HEADER.replace("IFMAP Height", "IFMAP Width") + "a,21,41,3,3,4,8,2", [8, 10, 20]),
        (HEADER.removeprefix("Layer name,") + "21,41,3,3,4,8,2", [8, 10, 20]),
        (HEADER.removeprefix("Layer name,") + "a,21,41,3,3,4,8,2", [8, 10, 20]),
        ("Unnamed: 0," + HEADER + "0,a,21,41,3,3,4,8,2", [8, 10, 20]),
        ("Layer,H,W,C,R,S,K,Stride\na,21,41,4,3,3,8,2", [8, 10, 20]),
        ("Layer,H,W,C,M,R,S,U\na,21,41,4,8,3,3,2", [8, 10, 20]),
        ("Layer,H,W,C,K,R,S,pad,step\na,21,41,4,8,3,3,0,2", [8, 10, 20]),
        ("in_channels,out_channels,kernel_size,stride,H (px),W (px)\n4,8,3,2,21,41", [8, 10, 20]),
        ("# height,width,channels,kh,kw,filters,pool,stride\n21,41,4,3,3,8,0,2", [8, 11, 21]),
        ("stride,pooling,filters,kernel,channels,width,height\n2,no,8,3,4,41,21", [8, 11, 21]),
        (
            "IFM Length,IFM Width,IFM Channel Depth,Kernel Length,Kernel Width,Kernel Depth,"
            "Followed by pooling or not?\n21,41,4,3,3,8,0",
            [8, 21, 41],
        ),
        # As PyTorch: (21 + 2 - 3) / 2 + 1, and so on.
        (SIZES + ",Stride,Padding\na,21,42,3,3,4,8,2,1", [8, 11, 21]),
        (SIZES + ",Stride,Pad H,Pad W\na,21,42,3,3,4,8,2,same,0", [8, 11, 20]),
        (SIZES + ",Stride,Dilation\na,21,41,3,3,4,8,1,2", [8, 17, 37]),
    ],
)
def test_columns_go_by_their_headings(sim, text, shape):
    report = report_of(sim, text)
    assert report["layers"][0]["output_shape"] == shape
    assert macs(report) == [36 * np.prod(shape)]


def test_groups_pooling_and_the_order_of_a_product(sim):
    report = report_of(sim, SIZES + ",Strides,Groups,Pooling\na,10,10,3,3,4,8,1,2,1")
    assert (report["layers"][0]["output_shape"], macs(report)) == ([8, 4, 4], [18 * 8 * 64])
    assert report_of(sim, "K,M,N\n30,10,20\n")["layers"][0]["output_shape"] == [20, 10, 1]


def test_unused_columns_are_named(sim):
    report = report_of(sim, SIZES + ",Strides,Sparsity\na,9,9,3,3,4,8,1,2:4,7")
    assert 'Not used: column 9 ("Sparsity"), column 10.' in " ".join(report["assumptions"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SIZES + ",Stride height\na,9,9,3,3,4,8,2", '1: column 8: cannot tell what "Stride h'),
        (SIZES + ",Stride,Pool size\na,9,9,3,3,4,8,2,3", "1: column 9: cannot tell"),
        ("Layer,Channels,H,W,Filters\na,4,9,9,8", "1: the header does not name the filter's"),
        ("Layer,M,N,K\na,9,9,3,3,4,8,1", "2: column 5: expected only a matrix product's"),
        ("a,16,16,3\nb,14,14,3,3,8,8,1", "1: column 5: expected a whole number"),
        (HEADER + "a,16,16,3,3,8,8,1\nb,14,14,3", "3: column 5"),
        ("h,w,c,kh,kw,filters,pool,stride\n9,9,4,3,3,8,0", '2: column 8 ("stride")'),
    ],
)
def test_rows_that_do_not_fit_their_header_are_refused(sim, text, message):
    sim.refuses(("ideal", sim.write("net.csv", text)), "net.csv:" + message)


def test_rows_that_do_not_chain_are_named(sim):
    typo, meant = (
        sim.report("pcm_inference", FAULTS / "csv-typo-not-named" / name)
        for name in ("net.csv", "meant.csv")
    )
    assert (sum(macs(typo)), sum(macs(meant))) == (14_452_992, 186_624)
    assert 'row "b" (line 3) takes 160 x 160 x 8 where "a" makes 16 x 16 x 8' in gaps(typo)
    assert gaps(meant) == ""
    assert 'row "b"' in gaps(report_of(sim, "Layer,M,N,K\na,10,20,30\nb,10,40,21\n"))
    assert 'row "layer2"' in gaps(report_of(sim, "8,8,3,3,3,16,1,1\n4,4,61,3,3,8,0,1\n"))


@pytest.mark.parametrize(
    "text",
    [
        "8,8,3,3,3,16,1,1\n4,4,16,3,3,8,0,1\n1,1,128,1,1,10,0,1\n",  # pooled, then flattened
        HEADER + "a,18,18,3,3,4,8,1\nb,18,18,3,3,8,8,1\n",  # with its padding in its size
        HEADER + "a,10,30,1,30,1,20,1\nb,10,20,1,20,1,40,1\n",
    ],
)
def test_rows_that_chain_are_not_named(sim, text):
    assert gaps(report_of(sim, text)) == ""


def test_a_product_costs_the_same_as_a_wide_or_a_tall_filter(sim):
    folder = FAULTS / "csv-gemm-as-wide-filter"
    same = sim.report("pcm_inference", folder / "same.csv")["total"]
    assert (same["tiles"], same["forward"]["analog_macs"]) == (6, 576_000_000)
    assert sim.report("pcm_inference", folder / "net.csv")["total"] == same
    assert report_of(sim, HEADER + "proj,3000,6000,3000,1,1,32,1")["total"] == same
    two_rows = HEADER + "a,4,4,1,1,1,1,1\nb,6000,3000,3,3000,2,32,1"
    assert macs(report_of(sim, two_rows))[1] == 5998 * 18_000 * 32


def test_a_wide_filter_keeps_the_shapes_of_its_input_and_weights(sim):
    file = sim.write("net.csv", HEADER + "a,5,3,1,3,1,2,1")
    x = np.random.default_rng(0).normal(size=(1, 1, 5, 3))
    _, y = sim.outputs("ideal", file, x, "--save-weights w")
    weight = np.load(sim.folder / "w/a.weight.npy")
    assert weight.shape == (2, 1, 1, 3)
    np.testing.assert_allclose(y[0, :, :, 0], weight[:, 0, 0] @ x[0, 0].T, atol=1e-5)
