"""Loaders for multi-label data sets, in their publishers' layouts."""

from collections.abc import Callable
from pathlib import Path

from properlabels.data.multilabel.coco import read_coco
from properlabels.data.multilabel.constructed import constructed_task
from properlabels.data.multilabel.model import Benchmark, Images, Labels, Vectors, hold_out
from properlabels.data.multilabel.mulan import MULAN_SETS, read_mulan
from properlabels.data.multilabel.voc import read_voc
from properlabels.data.multilabel.wider import read_wider
from properlabels.errors import unknown

__all__ = [
    "DATASETS", "IMAGE_SETS", "MULAN_SETS", "Benchmark", "Images", "Labels", "Vectors", "constructed_task",
    "hold_out", "load_images", "load_vectors", "read_coco", "read_mulan", "read_voc", "read_wider",
]  # fmt: skip

# The test labels of VOC2012 and COCO are private, so the official validation sets are the test sets.
IMAGE_READERS: dict[str, tuple[Callable[[Path, str], Images], str, str]] = {
    "voc2007": (lambda root, split: read_voc(root, 2007, split), "trainval", "test"),
    "voc2012": (lambda root, split: read_voc(root, 2012, split), "train", "val"),
    "coco2014": (lambda root, split: read_coco(root, 2014, split), "train", "val"),
    "coco2017": (lambda root, split: read_coco(root, 2017, split), "train", "val"),
    "wider": (read_wider, "trainval", "test"),
}
"""For each image set: its reader, and the names of its training and test splits."""
IMAGE_SETS = tuple(IMAGE_READERS)
DATASETS = ("constructed", *IMAGE_SETS, *MULAN_SETS)


def load_images(name: str, data_dir: Path) -> Benchmark[Images]:
    """One of ``IMAGE_SETS``, from ``data_dir/name``."""
    if name not in IMAGE_READERS:
        raise unknown("image data set", name, IMAGE_SETS)
    read, train, test = IMAGE_READERS[name]
    return Benchmark(read(data_dir / name, train), read(data_dir / name, test))


def load_vectors(name: str, data_dir: Path) -> Benchmark[Vectors]:
    """``constructed``, which needs no file, or one of ``MULAN_SETS`` from ``data_dir/mulan/name``."""
    if name == "constructed":
        return constructed_task()
    if name not in MULAN_SETS:
        raise unknown("data set of feature vectors", name, ("constructed", *MULAN_SETS))
    return read_mulan(data_dir / "mulan" / name)
