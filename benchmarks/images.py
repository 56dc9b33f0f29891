"""Images a second through the input path alone, with no network, on one core.

    python benchmarks/images.py FOLDER_OF_JPEGS [--device cuda]

It compares decoding and augmenting each image anew with reading the cache of pixels and augmenting batches.
Both give batches of 32 at 224 pixels, with the CMLL authors' augmentation. A CPU reports processor time.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torchvision import transforms

from properlabels.data.multilabel import Images, Labels
from properlabels.training import devices
from properlabels.training.multilabel import backbones, pixel_cache
from properlabels.training.multilabel.end_to_end import Pictures

# The CMLL authors' augmentation, one image at a time.
ONE_IMAGE = transforms.Compose(
    [
        transforms.RandomHorizontalFlip(),
        transforms.RandomVerticalFlip(),
        transforms.RandomRotation(10),
        transforms.RandomAffine(0, translate=(0.1, 0.1)),
        transforms.RandomResizedCrop(backbones.RESOLUTION, scale=(0.8, 1.0)),
    ]
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="searched for .jpg files, which are repeated if too few")
    parser.add_argument("--images", type=int, default=256)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    if not (files := sorted(args.folder.rglob("*.jpg"))):
        parser.error(f"{args.folder} holds no .jpg file")
    devices.check(args.device)
    device, count = torch.device(args.device), args.images
    paths = tuple(files[row % len(files)] for row in range(count))
    images = Images(paths, Labels.complete(("any",), np.zeros((count, 1), bool)), "")
    batches = torch.arange(count).split(32)
    clock = time.process_time if device.type == "cpu" else time.perf_counter

    def rate(work: Callable[[], object]) -> float:
        times = []
        for _ in range(3):
            started = clock()
            work()
            times.append(clock() - started)
        return count / min(times)

    def one_by_one() -> None:
        for rows in batches:
            augmented = (ONE_IMAGE(images.open(row)) for row in rows.tolist())
            torch.stack([backbones.pixels(image, "resnet50") for image in augmented]).to(device)

    def in_batches() -> None:
        for batch in Pictures(pixels, "resnet50", True, device).inputs(batches, 0):
            last = batch[0, 0, 0, 0]
        last.item()  # waits for the device

    def read_only() -> None:
        for rows in batches:
            pixels.read(rows.tolist())

    with tempfile.TemporaryDirectory() as cache, devices.fixed_threads():
        os.environ["PROPERLABELS_CACHE"] = cache
        started = clock()
        pixels = pixel_cache.decode(images, backbones.RESOLUTION, threads=0)
        print(f"{'Filling the cache, once':<52}{count / (clock() - started):8.0f} images a second")
        baseline = rate(one_by_one)
        for title, speed in {
            "Decoding and augmenting each image": baseline,
            f"Reading the cache, and augmenting batches on {device}": rate(in_batches),
            "Reading the cache: all the host does beside a GPU": rate(read_only),
        }.items():
            print(f"{title:<52}{speed:8.0f} images a second, {speed / baseline:.1f}x")


if __name__ == "__main__":
    main()
