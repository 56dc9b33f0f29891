"""The sizes and labels of each benchmark, by which a folder is told from one that only has its name."""

from typing import Any, NamedTuple

from properlabels.data.multilabel.model import Benchmark, Labels


class Split(NamedTuple):
    """The counts of a benchmark's training or test examples."""

    examples: int
    labels: int
    present: int | None = None
    """How many labels are present, over all examples. None where we have no copy to count."""


OFFICIAL = {
    "voc2007": (Split(5011, 20, 7306), Split(4952, 20, 7013)),
    "voc2012": (Split(5717, 20, 8331), Split(5823, 20, 8351)),
    "coco2014": (Split(82081, 80), Split(40137, 80)),
    "coco2017": (Split(117266, 80), Split(4952, 80)),
    "wider": (Split(28345, 14), Split(29179, 14)),
    "bibtex": (Split(4880, 159, 11616), Split(2515, 159, 6146)),
    "birds": (Split(322, 19, 341), Split(323, 19, 313)),
    "cal500": (Split(335, 174, 8842), Split(167, 174, 4232)),
    "corel5k": (Split(4500, 374, 15847), Split(500, 374, 1763)),
    "emotions": (Split(391, 6, 709), Split(202, 6, 399)),
    "enron": (Split(1123, 53, 3803), Split(579, 53, 1947)),
    "flags": (Split(129, 7, 441), Split(65, 7, 217)),
    "genbase": (Split(463, 27, 584), Split(199, 27, 245)),
    "medical": (Split(333, 45, 418), Split(645, 45, 800)),
    "scene": (Split(1211, 6, 1286), Split(1196, 6, 1299)),
    "yeast": (Split(1500, 14, 6342), Split(917, 14, 3899)),
}
"""For each benchmark, its training and its test examples."""

RESIZED_VOC2007 = "85f6d7006cf4f1fe"
"""The digest of the copy behind the published runs. It has the official labels, and images of 224 pixels."""


def split_difference(labels: Labels, official: Split) -> str | None:
    """How some examples differ from an official split, or None if their counts are the same."""
    if (len(labels), len(labels.names)) != (official.examples, official.labels):
        return (
            f"{len(labels)} examples with {len(labels.names)} labels, "
            f"and not {official.examples} with {official.labels}"
        )
    if official.present not in (None, present := int(labels.targets.sum())):
        return f"{present} present labels, and not {official.present}"
    return None


def difference(name: str, data: Benchmark[Any]) -> str | None:
    """Why ``data`` is not the benchmark of that name. None if it is, or if no benchmark has the name."""
    parts = {"training": data.train, "test": data.test}
    for (title, part), official in zip(parts.items(), OFFICIAL.get(name, ()), strict=False):
        if found := split_difference(part.labels, official):
            return f"its {title} split has {found}"
    return None
