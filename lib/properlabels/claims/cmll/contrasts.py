"""The selections of runs and the comparisons of losses that test the CMLL paper.

A *head* is a small model on fixed features. A *stage* is an epoch at which a run was scored: ``best`` by the
loss's own validation loss, as in the paper; ``common`` by validation log loss; or the ``last``.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from properlabels.claims.cmll import printed
from properlabels.evidence import Arm, Effect, Runs, contrast
from properlabels.evidence.effects import compared
from properlabels.experiments.multilabel import logistic, protocol
from properlabels.experiments.multilabel.scores import STAGES
from properlabels.losses import LOSSES
from properlabels.papers import CMLL, Metric
from properlabels.records import Record, Run

CALIBRATION = ("ace", "mce")
"""The paper's two calibration errors."""

BASELINES = tuple(method for method in protocol.PRINTED_METHODS if method != "cmll")

_OUR_METRICS = (
    Metric("ace_macro", "ACE by label", "ratio", 1.1),
    Metric("ece_macro", "ECE by label", "ratio", 1.1),
    Metric("correlation_gap", "correlation gap", "ratio", 1.1),
    Metric("hidden_log_loss", "log loss on a hidden label", "nats", 0.001),
)
METRICS = {**CMLL.metrics, **{metric.name: metric for metric in _OUR_METRICS}}
"""The paper's scores, and those that only our studies compare, by their names in the records."""

LAST_SHARE = 0.1
"""A run has passed its best epoch if at least this share of its epochs came after it."""

_TITLES = {
    "cmll": "CMLL",
    "cmll_printed": "CMLL (equation 3)",
    "focal": "focal loss",
    "odds_ratio": "the odds-ratio loss",
}


def study(name: str | None, records: Iterable[Record] | None = None) -> Runs:
    """A study of the ``reduced`` profile. None gives its main grid, the linear heads."""
    return Runs.of(CMLL, "reduced", name, records)


def heads(records: Sequence[Record] | None = None) -> Runs:
    """The linear and the wide heads."""
    return study(None, records) + study("wide", records)


def networks(records: Sequence[Record] | None = None) -> dict[str, Runs]:
    """The runs of each whole network, by its name in prose. The two are too unlike to be averaged."""
    runs = study(protocol.END_TO_END, records)
    return {"the small network": runs.only(backbone="small"), "ResNet-18": runs.only(backbone="resnet18")}


def candidates(records: Sequence[Record] | None = None) -> Runs:
    """The wide heads among which equal tuning chooses: six for each loss, data set and seed."""
    wide, weights, knobs, batches = (study(name, records) for name in protocol.STUDIES)
    return (wide + weights + knobs + batches).on(knobs.datasets)


def tuned(records: Sequence[Record] | None = None) -> Runs:
    """For each loss and seed, the candidate with the least validation log loss, if all candidates ran."""
    runs = candidates(records)
    planned, ended = defaultdict(list), defaultdict(list)
    for run in runs.planned:
        planned[run.dataset, run.method, run.seed].append(run)
    for record in runs.records:
        if record.settled:
            ended[record.run.dataset, record.run.method, record.run.seed].append(record)
    needed = {key[:2]: len(group) for key, group in planned.items()}
    chosen = [
        min(group, key=_validation_loss) for key, group in ended.items() if len(group) == needed[key[:2]]
    ]
    return replace(runs, records=tuple(chosen))


@dataclass(frozen=True)
class Entry:
    """A loss as it enters a comparison: perhaps at one weight, and perhaps recalibrated after training."""

    title: str
    method: str
    weight: float | None = None
    rescaled: str | None = None
    """``platt`` or ``temperature``. BCE's records hold the scores after each."""

    def runs(self, runs: Runs) -> Runs:
        """Those of ``runs`` that trained this loss."""
        settings = {} if self.weight is None else {"weight": self.weight}
        return runs.only(method=self.method, **settings)

    def scores(self, record: Record, stage: str) -> dict[str, Any]:
        """A successful run's scores at one stage, under their plain names."""
        prefix = STAGES[stage]
        found = {
            name.removeprefix(prefix): value
            for name, value in record.metrics.items()
            if name.startswith(prefix)
        }
        return found | record.details[stage][self.rescaled]["scores"] if self.rescaled else found

    def arm(self, runs: Runs, metric: str, stage: str) -> Arm:
        """This loss as one side of a contrast in ``metric``."""
        return Arm(self.title, self.runs(runs), lambda record: self.scores(record, stage)[metric])


BCE = Entry("BCE", "bce")
PLATT = Entry("BCE with Platt scaling", "bce", rescaled="platt")
TEMPERATURE = Entry("BCE with temperature scaling", "bce", rescaled="temperature")
PAPERS_CMLL = Entry("CMLL", "cmll", 1.0)
PLACEBO = Entry("the placebo", protocol.PLACEBO)
LIGHTER_CMLL = tuple(Entry(f"CMLL, λ = {weight:g}", "cmll", weight) for weight in protocol.SMALLER_WEIGHTS)


def compare_losses(
    runs: Runs,
    first: Entry | str,
    second: Entry | str,
    metrics: Sequence[str] = CALIBRATION,
    stage: str = "best",
    *,
    second_stage: str | None = None,
) -> list[Effect]:
    """One loss against another in each metric, beside the same contrast in the paper's tables.

    Both are scored at ``stage``, unless the second has a stage of its own.
    """
    ours, theirs = _entry(first), _entry(second)
    return [
        replace(effect, printed=printed_effect(effect.dataset, ours.method, theirs.method, name))
        for name in metrics
        for effect in contrast(
            ours.arm(runs, name, stage), theirs.arm(runs, name, second_stage or stage), METRICS[name]
        )
    ]


def with_and_without_tuning(records: Sequence[Record] | None, *metrics: str) -> dict[str, list[Effect]]:
    """CMLL against BCE before and after equal tuning, on the same data sets and the same wide heads."""
    chosen = tuned(records)
    untuned = study("wide", records).on(chosen.datasets)
    return {
        "At the paper's weight": compare_losses(untuned, "cmll", BCE, metrics),
        "Tuned equally": compare_losses(chosen, "cmll", BCE, metrics),
    }


def recalibrated_bce(records: Sequence[Record] | None = None) -> Runs:
    """The runs of the simplest rival of every loss on heads: BCE, stopped early and then recalibrated.

    The ``recalibrated`` study covers the MULAN sets. On images, BCE's own records hold a temperature scaling.
    """
    chosen = study(protocol.RECALIBRATED, records)
    return chosen + BCE.runs(heads(records)).where(lambda run: run.dataset not in chosen.datasets)


def against_recalibrated(runs: Runs, loss: Entry | str, rival: Runs, *metrics: str) -> list[Effect]:
    """A loss among ``runs`` against ``rival``, the runs of ``recalibrated_bce``."""

    def read(metric: str, record: Record) -> float | None:
        scores = record.metrics if "recalibration" in record.details else TEMPERATURE.scores(record, "best")
        return scores[metric]

    found = []
    for name in metrics:
        theirs = Arm("recalibrated BCE", rival, partial(read, name))
        found += contrast(_entry(loss).arm(runs, name, "best"), theirs, METRICS[name])
    return found


def printed_effect(dataset: str, method: str, rival: str, metric: str) -> float | None:
    """A contrast in Tables 1 to 3, averaged over both backbones; None if they do not have it."""
    values = [
        compared(value, printed.PRINTED[dataset, backbone, metric, rival], CMLL.metrics[metric])
        for (name, backbone, score, loss), value in printed.PRINTED.items()
        if (name, score, loss) == (dataset, metric, method) and rival in protocol.PRINTED_METHODS
    ]
    if not values:
        return None
    return math.exp(fmean(values)) if CMLL.metrics[metric].unit == "ratio" else fmean(values)


def still_improving(runs: Runs, stage: str) -> list[Record]:
    """The runs whose chosen epoch came so late that more training might have moved it."""
    return [
        record
        for record in runs.finished
        if (record.metrics[f"{STAGES[stage]}epoch"] or 0) > (1 - LAST_SHARE) * record.run.settings["epochs"]
    ]


def hidden_label_arms(records: Sequence[Record] | None = None) -> tuple[Arm, Arm]:
    """The odds-ratio loss and its rival, logistic regression on the features and the other labels."""
    regressions = _beside_each_head(study(logistic.STUDY, records))
    return (
        study(protocol.HIDDEN_LABEL, records).arm("the odds-ratio loss", "odds_ratio"),
        regressions.arm("logistic regression", logistic.METHOD, inputs="features-and-labels"),
    )


def _beside_each_head(runs: Runs) -> Runs:
    """Runs that have no head, repeated for each width, so that they pair with both heads of their seed."""

    def copies(run: Run) -> list[Run]:
        return [replace(run, settings={**run.settings, "width": w}) for w in protocol.WIDTHS.values()]

    return replace(
        runs,
        records=tuple(replace(record, run=run) for record in runs.records for run in copies(record.run)),
        planned=tuple(copy for run in runs.planned for copy in copies(run)),
    )


def _validation_loss(record: Record) -> float:
    loss = record.metrics.get("validation_log_loss")
    return math.inf if loss is None else loss


def _entry(loss: Entry | str) -> Entry:
    if isinstance(loss, Entry):
        return loss
    return Entry(_TITLES.get(loss) or (LOSSES[loss].title if loss in LOSSES else loss), loss)
