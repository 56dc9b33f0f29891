"""PASCAL VOC 2007 and 2012, from the ``VOCdevkit`` layout."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from properlabels.data.multilabel.model import Images, Labels, damaged

CLASSES = (
    "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable",
    "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor",
)  # fmt: skip
_ARCHIVES = {
    2007: "VOCtrainval_06-Nov-2007.tar and VOCtest_06-Nov-2007.tar",
    2012: "VOCtrainval_11-May-2012.tar",
}


def read_voc(root: Path, year: int, split: str) -> Images:
    """One split (``train``, ``val``, ``trainval`` or ``test``) from the folder that holds ``VOCdevkit``.

    A class whose only objects are marked "difficult" is masked. Labels come from the per-class lists of
    ``ImageSets/Main``, or from ``Annotations`` when there are no such lists.
    """
    remedy = (
        f"Get {_ARCHIVES[year]} from the PASCAL VOC {year} challenge's site and unpack in {root}, "
        f"or run `properlabels data download voc{year}`."
    )
    folder = root / "VOCdevkit" / f"VOC{year}"
    lists = folder / "ImageSets" / "Main"
    ids = [row[0] for row in _rows(lists / f"{split}.txt", remedy)]
    per_class = [lists / f"{name}_{split}.txt" for name in CLASSES]
    if any(path.exists() for path in per_class):
        signs = np.array([_listed_signs(path, ids, remedy) for path in per_class]).T
        listed = [row[0] for row in _rows(per_class[0], remedy)]
        if len(listed) > len(ids) and listed[: len(ids)] == ids:  # any other subset is taken as meant
            problem = f"it seems to be cut short, with only the first {len(ids)} of {len(listed)} images"
            raise damaged(lists / f"{split}.txt", f"{problem} that {per_class[0].name} lists", remedy)
    else:
        signs = np.array([_annotated_signs(folder / "Annotations" / f"{id_}.xml", remedy) for id_ in ids])
    paths = tuple(folder / "JPEGImages" / f"{id_}.jpg" for id_ in ids)
    return Images(paths, Labels.from_signs(CLASSES, np.ascontiguousarray(signs)), remedy)


def _rows(path: Path, remedy: str) -> list[list[str]]:
    try:
        rows = [line.split() for line in path.read_text(encoding="ascii").splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        raise damaged(path, error, remedy) from error
    if not rows:
        raise damaged(path, "it is empty", remedy)
    return rows


def _listed_signs(path: Path, ids: list[str], remedy: str) -> list[int]:
    signs = {}
    for row in _rows(path, remedy):
        if len(row) != 2 or row[1] not in ("-1", "0", "1"):
            raise damaged(path, f"{' '.join(row)!r} is not an image id followed by -1, 0 or 1", remedy)
        signs[row[0]] = int(row[1])
    try:
        return [signs[id_] for id_ in ids]
    except KeyError as error:
        raise damaged(path, f"it has no line for image {error}", remedy) from error


def _annotated_signs(path: Path, remedy: str) -> list[int]:
    signs = dict.fromkeys(CLASSES, -1)
    try:
        objects = ElementTree.parse(path).findall("object")
    except (OSError, ElementTree.ParseError) as error:
        raise damaged(path, error, remedy) from error
    for item in objects:
        name = item.findtext("name", "").strip()
        if name not in signs:
            raise damaged(path, f"{name!r} is not a VOC class", remedy)
        signs[name] = max(signs[name], 0 if item.findtext("difficult", "0").strip() == "1" else 1)
    return list(signs.values())
