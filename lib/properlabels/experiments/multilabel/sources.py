"""The examples of a multi-label run. A worker reads each data set once, and again if its files change."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from properlabels import locations
from properlabels.data.multilabel import IMAGE_SETS, Benchmark, load_images, load_vectors, official
from properlabels.experiments.base import Context
from properlabels.experiments.multilabel import extensions
from properlabels.plugins import Plugin
from properlabels.records import Run
from properlabels.training.multilabel import backbones, pixel_cache

_WATCHED = (
    "*",
    "annotations/*",
    "wider_attribute_annotation/*",
    "VOCdevkit/*/*",
    "VOCdevkit/*/ImageSets/Main/*",
)


def benchmark(dataset: str, context: Context) -> Benchmark[Any]:
    """The official training and test examples of a built-in data set, or of a plugin's."""
    root = locations.data_dir(context.data_dir)
    if plugin := extensions.own_datasets().get(dataset):
        return _load_own(plugin, root, context.job)
    folder = root / dataset if dataset in IMAGE_SETS else root / "mulan" / dataset
    files = sorted(path for pattern in _WATCHED for path in folder.glob(pattern) if path.exists())
    return _load(dataset, root, tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files))


@lru_cache(maxsize=4)
def _load(dataset: str, root: Path, stamp: object) -> Benchmark[Any]:
    return load_images(dataset, root) if dataset in IMAGE_SETS else load_vectors(dataset, root)


@lru_cache(maxsize=4)
def _load_own(plugin: Plugin, root: Path, job: str) -> Benchmark[Any]:
    return extensions.read_own(plugin, root)


def difference(dataset: str, context: Context) -> str | None:
    """Why the folder of that name does not hold the benchmark; None if it does."""
    return official.difference(dataset, benchmark(dataset, context)) if dataset in official.OFFICIAL else None


def is_of_benchmark(run: Run) -> bool:
    """Whether the run's data is what its name says, and not another folder under a benchmark's name."""
    return "benchmark" not in run.settings


def has_images(run: Run) -> bool:
    """Whether the run's data set is one of images. Only such a run names a precision."""
    return "precision" in run.settings


def trains_whole_network(run: Run) -> bool:
    """Whether the run trains on pixels. Otherwise it trains a head on fixed features."""
    return "pretrained" in run.settings


def check_images(run: Run, context: Context) -> list[str]:
    """Decode the run's images. Refuse those that cannot be read or, if it leaves them out, describe them."""
    parts = [pixels for _, pixels in _decoded(run, context)]
    if run.settings.get("unreadable") != "skip":
        pixel_cache.require_readable(*parts)
    return pixel_cache.unreadable(*parts)


def _decoded(run: Run, context: Context) -> list[tuple[Any, pixel_cache.Pixels]]:
    """The official training and test images, each with its pixels in the cache."""
    data = benchmark(run.dataset, context)
    # Frozen features have a cache of their own, so one pixel an image is enough to note which can be read.
    size = run.settings.get("resolution", backbones.RESOLUTION) if trains_whole_network(run) else 1
    return [(images, pixel_cache.decode(images, size)) for images in (data.train, data.test)]


def readable(run: Run, context: Context) -> list[Any]:
    """The readable training and test examples: as pixels for a whole network, and otherwise as files."""
    check_images(run, context)
    whole = trains_whole_network(run)
    return [
        (pixels if whole else images).take(pixels.readable_rows())
        for images, pixels in _decoded(run, context)
    ]


def left_out(run: Run, context: Context) -> list[str]:
    """The names of the run's image files that cannot be read."""
    return [
        images.paths[place].name
        for images, pixels in _decoded(run, context)
        for place in sorted(pixels.problems)
    ]
