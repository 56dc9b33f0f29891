"""The highest mAP that the released COCO loader allows, against the values of Table 2."""

from collections.abc import Iterable
from fractions import Fraction

from properlabels.claims.cmll.printed import PRINTED
from properlabels.claims.model import Claim, Finding, Verdict

CATEGORY_IDS = tuple(id_ for id_ in range(1, 91) if id_ not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83))
"""COCO's 80 categories. Their ids have gaps."""
COLUMNS = 80


def filled_columns(ids: Iterable[int]) -> set[int]:
    """The columns that can hold a label. The released loader takes the id minus 1, and drops larger ids."""
    return {id_ - 1 for id_ in ids if id_ - 1 < COLUMNS}


def ceiling(ids: Iterable[int]) -> Fraction:
    """The mAP of perfect predictions, when a column with no present label scores 0."""
    return Fraction(len(filled_columns(ids)), COLUMNS)


def printed_maps() -> list[float]:
    """The mAP values of Table 2."""
    return [value for (name, _, metric, _), value in PRINTED.items() if (name, metric) == ("coco2014", "map")]


def _table_2_is_reachable() -> Finding:
    highest, values = ceiling(CATEGORY_IDS), printed_maps()
    above = [value for value in values if Fraction(str(value)) > highest]
    empty = COLUMNS - len(filled_columns(CATEGORY_IDS))
    evidence = (
        f"The loader leaves {empty} of its {COLUMNS} columns empty, and "
        f"the code that the paper cites for mAP scores an empty column 0. So no predictions score above "
        f"{highest} = {float(highest)}. Of the {len(values)} printed values, {len(above)} are higher."
    )
    return Finding(Verdict.REFUTED if above else Verdict.INCONCLUSIVE, evidence)


CLAIMS = (
    Claim(
        "cmll/coco-ceiling",
        "Table 2",
        "The printed mAP on COCO can come from the released loader and the mAP that the paper cites.",
        _table_2_is_reachable,
        "notebooks/cmll_appendix",
        "Give each of the 80 categories a column, by its place among the sorted ids, as our loader does.",
        reply="The released loader need not be the one behind the table: its script asks for 14 outputs, "
        "where it gives 80 labels. And an mAP that leaves out the empty columns has no such ceiling.",
    ),
)
