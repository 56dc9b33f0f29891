"""From files to a network's input: the cache of pixels, reading ahead, and augmentation."""

import os
import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

from properlabels import cli, records
from properlabels.data.multilabel import Images, Labels, load_images
from properlabels.errors import DataError
from properlabels.training.multilabel import _augment, backbones, pixel_cache
from properlabels.training.multilabel.end_to_end import Pictures

CPU = torch.device("cpu")


@pytest.fixture
def images(small_voc):
    return load_images("voc2012", small_voc).train


def test_a_batch_equals_its_images_decoded_one_by_one(images):
    rows = np.array([7, 2, 5])
    feed = Pictures(pixel_cache.decode(images, 224).take(rows), "resnet50", True, CPU)
    found = torch.cat(list(feed.inputs([torch.tensor([2, 0]), torch.tensor([1])], None)))
    expected = torch.stack([backbones.pixels(images.open(row), "resnet50") for row in (5, 7, 2)])
    torch.testing.assert_close(found, expected)


def test_images_are_decoded_once_and_again_only_if_they_or_the_cache_change(images, monkeypatch):
    opened, open_ = [], Images.open
    monkeypatch.setattr(Images, "open", lambda self, row: opened.append(row) or open_(self, row))
    first, _ = (pixel_cache.decode(images, 8) for _ in range(2))
    assert sorted(opened) == list(range(10))
    expected = first.read([9])
    first.path.write_bytes(first.path.read_bytes()[:-1])
    with pytest.raises(DataError, match=r"too short. Repeat the command"):
        first.read([9])
    assert torch.equal(pixel_cache.decode(images, 8).read([9]), expected)
    os.utime(images.paths[0], (0, 0))
    pixel_cache.decode(images, 8)
    assert len(opened) == 30


def test_a_cache_that_cannot_be_written_says_how_much_room_it_needs(images, tmp_path):
    (tmp_path / "cache").write_text("a file, where a folder should be")
    with pytest.raises(DataError, match=r"need 0.0 GB in .*PROPERLABELS_CACHE"):
        pixel_cache.decode(images, 8)


def test_decoding_holds_only_a_few_images_at_once(images):
    many = images.take(np.zeros(200, int))
    tracemalloc.start()
    pixels = pixel_cache.decode(many, 224, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pixels.path.stat().st_size == 200 * 3 * 224**2 > 8 * peak


def test_reading_runs_only_a_few_batches_ahead():
    asked = []
    results = pixel_cache.ahead(str, (asked.append(n) or n for n in range(1000)), 2)
    assert [next(results) for _ in range(3)] == ["0", "1", "2"]
    assert len(asked) == 3 + 4


@pytest.mark.parametrize("flips", [(False, False), (True, False), (False, True)])
def test_one_warp_equals_torchvisions_steps_in_turn(flips):
    ramp = torch.linspace(0, 1, 80)
    x, y = torch.meshgrid(ramp, ramp, indexing="xy")
    image = (255 * torch.stack([x, y, x * y])).round().byte()
    expected = functional.horizontal_flip(image.float()) if flips[0] else image.float()
    expected = functional.vertical_flip(expected) if flips[1] else expected
    expected = functional.rotate(expected, 9, InterpolationMode.BILINEAR)
    expected = functional.affine(expected, 0, [4, -8], 1, [0, 0])
    expected = functional.resized_crop(expected, top=4, left=8, height=72, width=64, size=[80, 80])
    drawn = [np.array([part]) for part in (flips, 9, (0.05, -0.1), (0.1, 0.05), (0.8, 0.9))]
    transform = _augment.Transform(80, (0,) * 3, (1 / 255,) * 3, CPU)
    (found,) = transform(image[None], _augment.Draws(warps=_augment.warps(*drawn)))
    inside = (slice(None), slice(16, 64), slice(16, 64))  # the black borders blur differently
    torch.testing.assert_close(found[inside], expected[inside], atol=1, rtol=0)


@pytest.mark.parametrize("kind", [False, "flip", True])
def test_a_batch_taken_in_parts_equals_its_images_one_by_one(kind):
    # At 128 pixels a processor takes four images at once, so ten make two whole parts and a short one.
    batch = torch.randint(256, (10, 3, 128, 128), generator=torch.Generator().manual_seed(0)).byte()
    draws = _augment.draw(kind, 10, 0, CPU)
    transform = _augment.Transform(128, (0.5,) * 3, (0.25,) * 3, CPU)
    alone = [transform(batch[row : row + 1], draws.between(row, row + 1)) for row in range(10)]
    together = transform(batch, draws)
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-3, rtol=0)
    assert together.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(("device", "parts"), [("cpu", [4, 4, 2]), ("meta", [10])])
def test_only_a_cpu_takes_a_batch_in_parts(device, parts, monkeypatch):
    """torch's `meta` device takes the same branch as a GPU."""
    device, seen = torch.device(device), []

    def counted(images, grid, **options):
        seen.append(len(images))
        return torch.nn.functional.grid_sample(images, grid, **options)

    monkeypatch.setattr(_augment, "grid_sample", counted)
    batch = torch.zeros(10, 3, 128, 128, dtype=torch.uint8, device=device)
    _augment.Transform(128, (0.5,) * 3, (0.25,) * 3, device)(batch, _augment.draw(True, 10, 0, device))
    assert seen == parts


def test_each_example_gets_its_own_draw(tmp_path):
    picture = Image.new("RGB", (8, 8))
    picture.paste("white", (0, 0, 4, 8))
    picture.save(tmp_path / "half.png")
    same = Images((tmp_path / "half.png",) * 64, Labels.complete(("a",), np.ones((64, 1), bool)), "")

    def epoch(kind, draw):
        feed = Pictures(pixel_cache.decode(same, 8), "small", kind, CPU)
        return torch.cat(list(feed.inputs(torch.arange(64).split(32), draw)))

    plain, flipped = epoch(False, 0), epoch("flip", 0)
    mirrored = (flipped == plain.flip(-1)).flatten(1).all(1)
    assert torch.equal(flipped[~mirrored], plain[~mirrored])
    assert 16 < mirrored.sum() < 48
    assert not torch.equal(mirrored[:32], mirrored[32:])
    assert len(epoch(True, 0).unique(dim=0)) == 64
    assert torch.equal(epoch(True, None), plain)


@pytest.mark.parametrize(
    "selection",
    [
        "--profile paper --option network=small --option resolution=16",
        "--profile reduced --backbone resnet50 --option precision=float32",
    ],
)
def test_unreadable_images_are_named_before_training_and_left_out_on_request(
    small_voc, tmp_path, capsys, monkeypatch, selection
):
    for name in ("train3.jpg", "val8.jpg"):
        (path,) = small_voc.rglob(name)
        path.write_bytes(path.read_bytes()[:-40])
    built, build = [], backbones.build
    monkeypatch.setattr(
        backbones,
        "build",
        lambda name, count, **_: built.append(name) or build("small", count, pretrained=False),
    )
    command = ["run", "multilabel", *selection.split(), "--dataset", "voc2012", "--method", "focal"]
    command += ["--seed", "0", "--option", "epochs=1", "--option", "unknown_test=negative", "--workers", "0"]
    command += ["--data-dir", str(small_voc), "--results-dir", str(tmp_path / "results")]

    assert cli.main(command) == 2
    message = capsys.readouterr().err
    for words in ("train3.jpg cannot be used", "val8.jpg cannot be used", "--option unreadable=skip"):
        assert words in message
    assert not built

    assert cli.main([*command, "--option", "unreadable=skip"]) == 0
    (record,) = records.load(tmp_path / "results")
    assert record.details["left_out"] == ["train3.jpg", "val8.jpg"]
    assert sum(record.details["best"]["bins"]["count"]) == 9 * 20
