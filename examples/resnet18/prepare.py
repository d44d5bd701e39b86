"""Writes the files that docs/study.md needs: a pretrained ResNet-18, photographs, and as their
labels the classes that the exact network gives them.

Needs: pip install torch timm onnx onnxruntime scikit-image
"""

import argparse
from pathlib import Path

import crosstile
import numpy as np
import timm
import torch
from compare import photo_crops


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    images = torch.from_numpy(photo_crops())
    crosstile.from_torch(model, images[:1], folder / "resnet18.onnx")
    np.save(folder / "images.npy", images.numpy())
    with torch.no_grad():
        np.save(folder / "classes.npy", model(images).argmax(1).numpy())


if __name__ == "__main__":
    main()
