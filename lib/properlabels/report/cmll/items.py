"""The CMLL paper's three tables, and tables of the same kind for any other runs. It has no figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from properlabels.claims.cmll import printed
from properlabels.evidence import Runs, contrast, words
from properlabels.experiments.multilabel import protocol, sources
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.report.cmll import any_runs, tables
from properlabels.report.items import Item, of_study

_CELLS = "the mean ± twice the standard deviation over seeds, at the epoch of least validation loss"
_FURTHER = ("distance", "auc", "ece", "log_loss", "pair_log_loss")
_TWIN = "voc2007"


def published(records: Sequence[Record] | None = None) -> Runs:
    """The selection from which the book draws the items. Add your own runs to it with ``+``.

    It is the printed protocol, with any records of two other readings, pretrained and frozen backbones, and
    of the runs on VOC2007 that come nearest to Table 1.
    """
    runs = Runs.of(CMLL, "paper", None, records)
    on_twin: dict[str, Any] = {"datasets": [_TWIN], "methods": protocol.PRINTED_METHODS}
    for reading in (
        Runs.of(CMLL, "paper", None, records, options={"pretrained": True}),
        Runs.of(CMLL, "reduced", None, records, datasets=runs.datasets),
        Runs.of(CMLL, "paper", None, records, **on_twin),
        Runs.of(CMLL, "reduced", protocol.FROM_SCRATCH, records, **on_twin),
        Runs.of(CMLL, "reduced", None, records, **on_twin),
    ):
        started = {(r.run.dataset, r.run.settings["backbone"]) for r in reading.records}
        if started:
            more = reading.where(lambda run: (run.dataset, run.settings["backbone"]) in started)  # noqa: B023
            # Each reading has rows of its own, so two of them may read two copies of a data set.
            runs = replace(runs + more, records=runs.records + more.records)
    return runs


class _PrintedTable(Item):
    """One of Tables 1 to 3. Its caption explains only the rows that it has."""

    def status(self, selection: Runs) -> str:
        return super().status(selection.where(lambda run: run.dataset != _TWIN))

    def caption(self, selection: Runs) -> str:
        runs = self.runs(selection)
        here, twin = runs.where(lambda run: run.dataset != _TWIN), runs.on([_TWIN])
        if not runs.records:
            return f"{self.subject}, as the paper prints them. We have not run this."
        parts = [f'{self.subject}. A row marked "paper" has the printed values.']
        if here.records:
            ended, planned = here.progress
            parts += ['Those marked "here" are ours, on the same data.', words.origin(here)]
            parts += [f"They have {ended} of their {planned} runs."] if ended < planned else []
        else:
            parts.append("We have no run on this data set.")
        if twin.records:
            parts.append("The rows on VOC2007, which has the same classes, are our nearest.")
            for of_profile in twin.split("profile").values():
                ran = [own for own in of_profile.split("experiment").values() if own.records]
                parts += [f"{_twin_rows(own)} {words.origin(own)}" for own in ran]
        return " ".join([*parts, f"Our cells are {_CELLS}. Our ACE and MCE pool the labels."])


def _twin_rows(runs: Runs) -> str:
    if sources.trains_whole_network(runs.runs[0]):
        return f"On {tables.setting_title(runs)}, the whole network is trained."
    return f"On {tables.setting_title(runs)}, only a last layer on the pretrained network is trained."


def _of_table(runs: Runs, dataset: str) -> Runs:
    """A benchmark's runs, and for VOC2012 those on VOC2007. A folder that only has its name is left out."""
    return runs.on([dataset, _TWIN] if dataset == "voc2012" else [dataset]).where(sources.is_of_benchmark)


ITEMS = {
    f"Table {number}": _PrintedTable(
        CMLL.prefix,
        f"Table {number}",
        f"Accuracy and calibration of each loss on {words.dataset_title(dataset)}",
        partial(_of_table, dataset=dataset),
        partial(tables.beside_printed, dataset=dataset),
    )
    for number, dataset in printed.TABLES.items()
}
"""By name, such as ``ITEMS["Table 1"]``."""


def of_selection(runs: Runs, study: str | None = None) -> list[Item]:
    """For each data set that has records: a table of the paper's four scores, and one of further scores."""
    if study and runs.finished and not set(printed.METRICS) <= runs.finished[0].metrics.keys():
        return [of_study(runs, study, tables.METHOD_TITLES)]
    found = []
    for dataset, own in runs.split("dataset").items():
        measured = {name for r in own.finished for name, value in r.metrics.items() if value is not None}
        further = [name for name in _FURTHER if name in measured]
        title = tables.data_title(own)
        for name, subject, metrics in (
            (dataset, "Accuracy and calibration of each loss", printed.METRICS),
            (f"{dataset}-further", "Further test scores", further),
        ):
            if own.records and metrics:
                select = partial(Runs.on, datasets=[dataset])
                drawing = partial(any_runs.scores, metrics=metrics)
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
    for on_dataset in scored.split("dataset").values():
        for network, alike in any_runs.by_network(on_dataset):
            for title, own in any_runs.by_loss(alike):
                if (method := own.runs[0].method) != "bce" and len(alike.only(method="bce").variants()) == 1:
                    arms = own.arm(title, method), alike.arm("BCE", "bce")
                    place = f"{tables.data_title(on_dataset)} ({network})"
                    effects = contrast(*arms, CMLL.metrics["ace"])
                    sentences += [f"On {place}, {words.sentence(effect)}." for effect in effects]
                    if effects and own.finished[0].metrics.get("distance") is not None:
                        ours, bce = (arm.runs.summary("distance").mean for arm in arms)
                        sentences[-1] += (
                            f" It misses the true probabilities by {ours:.3f}, and BCE by {bce:.3f}."
                        )
    return sentences
