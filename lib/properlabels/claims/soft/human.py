"""The contrasts of the study of human labels, and of its two controls on the simulated task."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from properlabels.claims.soft import contrasts as soft
from properlabels.evidence.contrasts import contrast
from properlabels.evidence.effects import Effect
from properlabels.evidence.runs import Arm, Runs
from properlabels.papers import SOFT, Metric
from properlabels.records import Record

ACCURACY, CROSS_ENTROPY = SOFT.metrics["accuracy"], SOFT.metrics["cross_entropy"]
SCALED = Metric("cross_entropy_scaled", "scaled cross-entropy", "nats", CROSS_ENTROPY.margin)

#: Each kind of label, as a sentence names it.
TITLES = {
    "hard": "hard labels",
    "ls": "smoothing",
    "runner-up": "a person's runner-up",
    "runner-up-or-hard": "the runner-up-or-hard label",
    "confidences": "stated confidences",
    "class-mean": "the class's mean hint",
    "shuffled": "shuffled hints",
    "crowd-runner-up": "the crowd's runner-up",
    "second-label": "a second person's label",
    "crowd": "all the crowd's votes",
}
CLASSIFIERS = {"linear": "linear classifier", "mlp": "network"}
_POOLED = replace(SOFT, pooled_over={"classifier": "classifier"})


def runs(records: Iterable[Record] | None = None) -> Runs:
    """The runs on people's labels, among ``records`` or by default among the stored ones."""
    return Runs.of(_POOLED, "reduced", "human", records)


def effects(
    study: Runs, method: str, rival: str, metrics: Sequence[Metric], classifier: str | None = None
) -> list[Effect]:
    """One kind of label against another, for one classifier or averaged over both within each seed."""
    settings = {} if classifier is None else {"classifier": classifier}
    first, second = (study.arm(TITLES[name], name, **settings) for name in (method, rival))
    return [effect for metric in metrics for effect in contrast(first, second, metric)]


def simulated(records: Iterable[Record] | None = None) -> dict[str, Arm]:
    """T1OC, smoothing and the two controls on the UCI sets, where the controls were run."""
    records = None if records is None else list(records)
    controls = Runs.of(SOFT, "paper", "controls", records)
    places = {(run.dataset, run.settings["train_size"]) for run in controls.planned}
    headline = soft.UCI.runs(records).where(lambda run: (run.dataset, run.settings["train_size"]) in places)
    arms = {name: controls.arm(TITLES[name], "t1oc", hint=name) for name in ("class-mean", "shuffled")}
    return arms | {
        "t1oc": soft.arm(headline, "t1oc"),
        "ls": replace(soft.arm(headline, "ls"), title="smoothing"),
    }
