"""WIDER Attribute: one example for each annotated person."""

import math
from pathlib import Path

import numpy as np

from properlabels.data.multilabel.model import Box, Images, Labels, damaged, read_json

PAGE = "mmlab.ie.cuhk.edu.hk/projects/WIDERAttribute.html"
ATTRIBUTES = (
    "Male", "longHair", "sunglass", "Hat", "Tshirt", "longSleeve", "formal", "shorts", "jeans", "longPants",
    "skirt", "faceMask", "logo", "stripe",
)  # fmt: skip
"""Used when the file has no ``attribute_id_map``."""


def read_wider(root: Path, split: str) -> Images:
    """One split (``trainval`` or ``test``) from the folder that holds ``Image`` and the two JSON files.

    The JSON files may also lie in a folder ``wider_attribute_annotation``. Unspecified attributes are masked.
    """
    remedy = f"Get the images and annotations of WIDER Attribute from {PAGE} and unpack in {root}."
    name = f"wider_attribute_{split}.json"
    nested = root / "wider_attribute_annotation" / name
    path = nested if nested.exists() else root / name
    document = read_json(path, remedy)
    paths: list[Path] = []
    boxes: list[Box] = []
    signs = []
    try:
        named = sorted((int(id_), str(title)) for id_, title in document.get("attribute_id_map", {}).items())
        names = tuple(title for _, title in named) or ATTRIBUTES
        for image in document["images"]:
            for person in image["targets"]:
                x, y, width, height = map(float, person["bbox"])
                if not math.isfinite(x + y + width + height):
                    raise ValueError(f"a box in {image['file_name']} is not finite")
                if len(person["attribute"]) != len(names) or not set(person["attribute"]) <= {-1, 0, 1}:
                    raise ValueError(
                        f"a person in {image['file_name']} needs {len(names)} values of -1, 0 or 1"
                    )
                paths.append(root / "Image" / image["file_name"])
                boxes.append((x, y, width, height))
                signs.append(person["attribute"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, f"it is not a WIDER Attribute file ({error!r})", remedy) from error
    if not signs:
        raise damaged(path, "it lists no person", remedy)
    return Images(tuple(paths), Labels.from_signs(names, np.array(signs)), remedy, tuple(boxes))
