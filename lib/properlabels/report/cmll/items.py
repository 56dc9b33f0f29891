"""The CMLL paper's three tables, and tables of the same kind for any other runs. It has no figure."""

from collections.abc import Sequence
from functools import partial

from properlabels.claims.cmll import printed
from properlabels.evidence import Runs, contrast, words
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.report.cmll import tables
from properlabels.report.items import Item, of_study

_CELLS = "the mean ± twice the standard deviation over seeds, at the epoch of least validation loss"
_FURTHER = ("distance", "ece", "log_loss", "pair_log_loss")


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
        f"Accuracy and calibration of each loss on {words.dataset_title(dataset)}",
        partial(Runs.on, datasets=[dataset]),
        partial(tables.beside_printed, dataset=dataset),
        f'A row marked "paper" has the printed values. Any marked "here" has {_CELLS}.',
    )
    for number, dataset in printed.TABLES.items()
}
"""By name, such as ``ITEMS["Table 1"]``."""


def of_selection(runs: Runs, study: str | None = None) -> list[Item]:
    """For each data set that has records: a table of the paper's four scores, and one of further scores."""
    if study and runs.finished and not set(printed.METRICS) <= runs.finished[0].metrics.keys():
        return [of_study(runs, study)]
    found = []
    for dataset, own in runs.split("dataset").items():
        measured = {name for r in own.finished for name, value in r.metrics.items() if value is not None}
        further = [name for name in _FURTHER if name in measured]
        title = "constructed data" if dataset == "constructed" else words.dataset_title(dataset)
        for name, subject, metrics in (
            (dataset, "The paper's four test scores", printed.METRICS),
            (f"{dataset}-further", "Further test scores", further),
        ):
            if own.records and metrics:
                select = partial(Runs.on, datasets=[dataset])
                drawing = partial(tables.scores_by_loss, metrics=metrics)
                reading = f"A cell is {_CELLS}."
                found.append(
                    Item(CMLL.prefix, f"Table {name}", f"{subject} on {title}", select, drawing, reading)
                )
    return found


def answers(runs: Runs) -> list[str]:
    """A sentence on the ACE of each variant of CMLL and of any plugin's loss, against BCE's.

    A comparison with fewer than three seeds is left out.
    """
    scored = runs.where(lambda run: run.method not in tables.METHOD_TITLES or run.method in ("cmll", "bce"))
    if not all("ace" in record.metrics for record in scored.finished):
        return []
    sentences = []
    for task, on_task in tables.by_task(scored).items():
        where = "constructed data" if task == "constructed" else task
        own_settings = tables.settings_of_losses(on_task)
        for shared, alike in on_task.variants(own_settings).items():
            for title, (loss, own) in tables.by_loss(alike).items():
                if loss.method != "bce":
                    arms = own.arm(title, loss.method), alike.arm("BCE", "bce")
                    place = f"{where}, with {shared}" if shared else where
                    effects = contrast(*arms, CMLL.metrics["ace"])
                    sentences += [f"On {place}, {words.sentence(effect)}." for effect in effects]
                    if effects and own.finished[0].metrics.get("distance") is not None:
                        ours, bce = (arm.runs.summary("distance").mean for arm in arms)
                        sentences[-1] += (
                            f" It misses the true probabilities by {ours:.3f}, and BCE by {bce:.3f}."
                        )
    return sentences
