"""Tables 1 to 3 as the CMLL paper prints them."""

from properlabels.experiments.multilabel.protocol import PRINTED_METHODS
from properlabels.theory.cmll.printed_rows import DIFFICULT, IMAGES, PRESENT, Row

METRICS = ("hamming", "map", "ace", "mce")
TABLES = {1: "voc2012", 2: "coco2014", 3: "wider"}

_ROWS = {
    ("voc2012", "resnet50", "hamming"): (0.0663, 0.1142, 0.0687, 0.1239, 0.0845, 0.0711, 0.0219),
    ("voc2012", "resnet50", "map"): (0.9025, 0.8105, 0.9273, 0.8853, 0.9152, 0.9045, 0.9251),
    ("voc2012", "resnet50", "ace"): (0.1533, 0.3363, 0.1403, 0.2595, 0.2807, 0.2514, 0.1265),
    ("voc2012", "resnet50", "mce"): (0.3215, 0.4703, 0.2825, 0.3804, 0.4287, 0.4002, 0.2189),
    ("voc2012", "vit_b_32", "hamming"): (0.1063, 0.1890, 0.1038, 0.1520, 0.1248, 0.0745, 0.0761),
    ("voc2012", "vit_b_32", "map"): (0.8972, 0.8918, 0.9240, 0.8983, 0.9158, 0.9274, 0.9368),
    ("voc2012", "vit_b_32", "ace"): (0.0824, 0.2284, 0.1197, 0.2917, 0.3182, 0.3992, 0.0247),
    ("voc2012", "vit_b_32", "mce"): (0.2346, 0.3563, 0.2773, 0.3411, 0.4867, 0.2132, 0.0761),
    ("coco2014", "resnet50", "hamming"): (0.0324, 0.0479, 0.0214, 0.0271, 0.0264, 0.0284, 0.0241),
    ("coco2014", "resnet50", "map"): (0.9385, 0.9184, 0.9005, 0.9406, 0.9461, 0.9666, 0.9698),
    ("coco2014", "resnet50", "ace"): (0.0654, 0.2057, 0.1254, 0.2137, 0.1277, 0.1385, 0.0030),
    ("coco2014", "resnet50", "mce"): (0.1766, 0.4170, 0.2366, 0.3125, 0.1907, 0.2347, 0.0052),
    ("coco2014", "vit_b_32", "hamming"): (0.0324, 0.1156, 0.0295, 0.0590, 0.1159, 0.0306, 0.0310),
    ("coco2014", "vit_b_32", "map"): (0.9207, 0.9253, 0.9147, 0.9417, 0.9245, 0.9531, 0.9775),
    ("coco2014", "vit_b_32", "ace"): (0.0829, 0.2573, 0.1143, 0.2137, 0.1584, 0.1582, 0.0020),
    ("coco2014", "vit_b_32", "mce"): (0.2426, 0.4371, 0.2607, 0.3925, 0.2935, 0.2809, 0.0038),
    ("wider", "resnet50", "hamming"): (0.1979, 0.1753, 0.1912, 0.2248, 0.2129, 0.2044, 0.1741),
    ("wider", "resnet50", "map"): (0.8198, 0.6334, 0.8087, 0.8195, 0.8049, 0.7839, 0.8248),
    ("wider", "resnet50", "ace"): (0.1352, 0.2194, 0.1235, 0.2729, 0.2538, 0.2480, 0.1232),
    ("wider", "resnet50", "mce"): (0.3209, 0.3995, 0.2492, 0.3255, 0.3215, 0.3773, 0.2256),
    ("wider", "vit_b_32", "hamming"): (0.1891, 0.3312, 0.2067, 0.1976, 0.1910, 0.2026, 0.1936),
    ("wider", "vit_b_32", "map"): (0.8180, 0.7546, 0.7932, 0.7935, 0.7921, 0.7919, 0.8226),
    ("wider", "vit_b_32", "ace"): (0.0795, 0.2787, 0.2124, 0.2301, 0.2214, 0.1864, 0.0145),
    ("wider", "vit_b_32", "mce"): (0.2783, 0.3768, 0.2824, 0.2885, 0.3215, 0.3051, 0.0233),
}

PRINTED = {
    (dataset, backbone, metric, method): value
    for (dataset, backbone, metric), row in _ROWS.items()
    for method, value in zip(PRINTED_METHODS, row, strict=True)
}

VOC2012_ROWS = {
    (backbone, method): Row(*(PRINTED[dataset, backbone, metric, method] for metric in METRICS))
    for dataset, backbone, _, method in PRINTED
    if dataset == "voc2012"
}
"""Table 1's four numbers for each backbone and method."""


def impossible_cells() -> list[tuple[str, str, str]]:
    """Data set, backbone and method wherever ACE, a mean of gaps, exceeds MCE, the largest of them."""
    return [
        (dataset, backbone, method)
        for (dataset, backbone, metric, method), value in PRINTED.items()
        if metric == "ace" and value > PRINTED[dataset, backbone, "mce", method]
    ]


_VOC2012_LABELS = IMAGES * len(PRESENT)
POSITIVE_SHARE = {"voc2012": sum(PRESENT) / (_VOC2012_LABELS - sum(DIFFICULT)), "coco2014": 0.036}
"""The share of the test labels that are present, which is the Hamming loss of always saying "absent".

VOC2012's is counted from its `val` lists, without the objects marked "difficult". COCO's is approximate.
"""
SHARE_WITH_DIFFICULT = (sum(PRESENT) + sum(DIFFICULT)) / _VOC2012_LABELS
"""VOC2012's, if those objects count as present."""


def worse_than_no_label(dataset: str, share: float | None = None) -> list[tuple[str, str]]:
    """The backbones and methods whose printed Hamming loss is above the share of positive labels."""
    limit = POSITIVE_SHARE[dataset] if share is None else share
    return [
        (backbone, method)
        for (name, backbone, metric, method), value in PRINTED.items()
        if (name, metric) == (dataset, "hamming") and value > limit
    ]
