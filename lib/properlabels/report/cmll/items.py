"""Every table that the CMLL paper numbers. It has no figure."""

from collections.abc import Sequence
from functools import partial

from properlabels.claims.cmll import printed
from properlabels.evidence import Runs, words
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.report.cmll import tables
from properlabels.report.items import Item


def published(records: Sequence[Record] | None = None) -> Runs:
    """The selection from which the book draws the items. Add your own runs to it with ``+``.

    It is the printed protocol, with any records of two other readings: pretrained and frozen backbones.
    """
    runs = Runs.of(CMLL, "paper", None, records)
    pretrained = Runs.of(CMLL, "paper", None, records, options={"pretrained": True})
    frozen = Runs.of(CMLL, "reduced", None, records, datasets=runs.datasets)
    for reading in (pretrained, frozen):
        started = {(r.run.dataset, r.run.settings["backbone"]) for r in reading.records}
        if started:
            runs += reading.where(lambda run: (run.dataset, run.settings["backbone"]) in started)  # noqa: B023
    return runs


ITEMS = {
    f"Table {number}": Item(
        CMLL.prefix,
        f"Table {number}",
        f"Seven losses on {words.dataset_title(dataset)}",
        "cmll_experiment_live",
        partial(Runs.on, datasets=[dataset]),
        partial(tables.beside_printed, dataset=dataset),
    )
    for number, dataset in printed.TABLES.items()
}
"""By name, such as ``ITEMS["Table 1"]``."""
