"""MS-COCO 2014 and 2017 as image-level labels."""

from pathlib import Path

import numpy as np

from properlabels.data.multilabel.model import Images, Labels, damaged, read_json


def read_coco(root: Path, year: int, split: str, *, keep_empty: bool = False) -> Images:
    """One split (``train`` or ``val``) from the folder that holds ``annotations`` and ``train2014``.

    Category ids have gaps, so columns follow the sorted ids. Images with no annotation are dropped unless
    ``keep_empty`` is set, as is usual for this benchmark.
    """
    remedy = (
        f"Get train{year}.zip, val{year}.zip and annotations_trainval{year}.zip from cocodataset.org "
        f"and unpack in {root}, or run `properlabels data download coco{year}`."
    )
    path = root / "annotations" / f"instances_{split}{year}.json"
    document = read_json(path, remedy)
    try:
        categories = sorted((category["id"], category["name"]) for category in document["categories"])
        files = sorted((image["id"], str(image["file_name"])) for image in document["images"])
        objects = [(item["image_id"], item["category_id"]) for item in document["annotations"]]
    except (KeyError, TypeError) as error:
        raise damaged(path, f"it is not a COCO instances file ({error!r})", remedy) from error
    columns = {id_: column for column, (id_, _) in enumerate(categories)}
    rows = {id_: row for row, (id_, _) in enumerate(files)}
    targets = np.zeros((len(files), len(categories)), dtype=bool)
    for image, category in objects:
        if category not in columns:
            raise damaged(path, f"an annotation has the unlisted category id {category}", remedy)
        if image not in rows:
            raise damaged(path, f"an annotation has the unlisted image id {image}", remedy)
        targets[rows[image], columns[category]] = True
    if not targets.any():
        raise damaged(path, "it has no annotations", remedy)
    labels = Labels.complete(tuple(name for _, name in categories), targets)
    images = Images(tuple(root / f"{split}{year}" / name for _, name in files), labels, remedy)
    return images if keep_empty else images.take(np.flatnonzero(targets.any(axis=1)))
