"""Exports a pretrained ResNet-18, and compares Crosstile's outputs with onnxruntime's.

Needs: pip install torch timm onnx onnxruntime scikit-image
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import skimage
import timm
import torch

ROOT = Path(__file__).resolve().parents[2]
PHOTOS = ["astronaut", "chelsea", "coffee", "rocket"]
CROPS = 8
PROGRAMMINGS = 5
TIMES = ["0", "1h", "1d", "30d", "1y"]


def photo_crops() -> Any:
    """Random crops of scikit-image's photographs, normalised as for ImageNet."""
    random, crops = np.random.default_rng(0), []
    for photo in (getattr(skimage.data, name)() for name in PHOTOS):
        for _ in range(CROPS):
            side = int(min(photo.shape[:2]) * random.uniform(0.7, 1))
            top, left = (random.integers(extent - side + 1) for extent in photo.shape[:2])
            crops.append(
                skimage.transform.resize(photo[top : top + side, left : left + side], (224, 224))
            )
    normalised = (np.array(crops) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return normalised.transpose(0, 3, 1, 2).astype(np.float32)


def export(file: Path) -> None:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    # Without folding, the tiles hold the convolutions' own weights and batch norm stays digital.
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, 224, 224),),
        file,
        input_names=["x"],
        dynamic_axes={"x": {0: "batch"}},
        do_constant_folding=False,
        dynamo=False,
    )


def simulate(model: Path, images: Any, config: str, *settings: str, seed: int = 0) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", images)
        words = [str(ROOT / "build/simulate"), f"configs/{config}.yaml", str(model), "--quiet"]
        words += [
            "--mode",
            "functional",
            "--input",
            f"{folder}/x.npy",
            "--output",
            f"{folder}/y.npy",
        ]
        words += [f"--set={setting}" for setting in settings] + [f"--seed={seed}"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return np.load(f"{folder}/y.npy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="where to keep the exported model")
    model = parser.parse_args().model
    if not model.exists():
        export(model)
    images = photo_crops()
    expected = onnxruntime.InferenceSession(model).run(None, {"x": images})[0]
    print(
        f"ideal: largest difference {np.abs(simulate(model, images, 'ideal') - expected).max():.1e}"
    )

    def agreement(time: str, is_compensated: bool) -> str:
        settings = f"drift.times={time}", f"device.drift_compensation={is_compensated}"
        # The correlation needs each programming's logits, so seeds stand in for --programmings.
        runs = [
            simulate(model, images, "pcm_inference", *settings, seed=seed)
            for seed in range(PROGRAMMINGS)
        ]
        same = [(logits.argmax(1) == expected.argmax(1)).sum() for logits in runs]
        alike = [np.corrcoef(logits.ravel(), expected.ravel())[0, 1] for logits in runs]
        return (
            f"{np.mean(same):.1f} ± {np.std(same, ddof=1):.1f} | "
            f"{np.mean(alike):.2f} ± {np.std(alike, ddof=1):.2f}"
        )

    print("| after | same top class | correlation | same, uncompensated | correlation |")
    print("|---|---|---|---|---|")
    for time in TIMES:
        print(f"| {time} | {agreement(time, True)} | {agreement(time, False)} |", flush=True)


if __name__ == "__main__":
    main()
