"""The shipped networks' sizes, and files of formats that are not read."""

import gzip
import shutil
import zipfile

import pytest
from conftest import DATA

TFLITE = DATA / "faults/tflite-dense/net.tflite"


# Weights and MACs: of MLPerf Tiny's trained .tflite files, and of torchvision's export.
@pytest.mark.parametrize(
    ("name", "weights", "macs"),
    [
        ("tiny_autoencoder", 264_192, 264_192),
        ("tiny_ds_cnn", 22_016, 2_656_768),
        ("tiny_mobilenet_v1", 208_112, 7_489_664),
        ("tiny_resnet8", 77_360, 12_501_632),
        ("mobilenet_v2", 3_469_760, 300_774_272),
    ],
)
def test_shipped_networks_have_their_published_sizes(sim, name, weights, macs):
    total = sim.report("pcm_inference", name, "mapping.pack_groups=true")["total"]
    assert (total["weights"], total["forward"]["analog_macs"]) == (weights, macs)


@pytest.mark.parametrize("name", ["net.tflite", "net.onnx", "net.yaml", "net.csv", "net"])
def test_tensorflow_lite_is_named_whatever_the_extension(sim, name):
    shutil.copy(TFLITE, sim.folder / name)
    sim.refuses(("ideal", sim.folder / name), "TensorFlow Lite", "tflite2onnx", "YAML, ONNX", "CSV")


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("m.pth", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\0", "torch.onnx.export"),
        ("m.bin", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\0", "PyTorch"),
        ("m.h5", b"\x89HDF\r\n\x1a\n\0", "Keras"),
        ("m.pb", b"\x0a\x10\0\1", "tf2onnx"),
        ("m.safetensors", b'\2\0\0\0\0\0\0\0{"a"', "safetensors"),
        ("m.gguf", b"GGUF\3\0\0\0", "GGUF"),
        ("m.prototxt", b'name: "a"\nlayer {\n', "Caffe"),
        ("yolo.cfg", b"[net]\nbatch=1\n", "Darknet"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        ("m.onnx.gz", gzip.compress(b"model"), "unpack"),
        ("m.model", (DATA / "onnx/tiny_nhwc.onnx").read_bytes()[:99], "name it .onnx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named_with_a_remedy(sim, name, start, words):
    (sim.folder / name).write_bytes(start)
    sim.refuses(("ideal", name), name, words)


@pytest.mark.parametrize(
    ("name", "member", "words"),
    [
        ("m.pt", "m/data.pkl", "PyTorch"),
        ("m.onnx", "m/data.pkl", "PyTorch"),
        ("m.keras", "metadata.json", "Keras"),
        ("net.csv", "[Content_Types].xml", "spreadsheet"),
    ],
)
def test_archives_are_told_apart(sim, name, member, words):
    with zipfile.ZipFile(sim.folder / name, "w") as archive:
        archive.writestr(member, "")
    sim.refuses(("ideal", name), words)


def test_a_saved_model_is_named_and_yaml_may_have_any_extension(sim):
    (sim.folder / "saved").mkdir()
    sim.write("saved/saved_model.pb", "")
    sim.refuses(("ideal", sim.folder / "saved"), "SavedModel")
    file = sim.write("net.pt", "input: [8]\nlayers: [{type: linear, out_features: 3}]")
    assert sim.report("ideal", file)["total"]["weights"] == 24
    assert "PyTorch" not in sim.run("ideal", "absent.pt").stderr
