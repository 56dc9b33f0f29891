"""What an audit returns. Undefined values are NaN here, and null in JSON."""

import math
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.05
_FORMAT = 1


@dataclass(frozen=True)
class Estimate:
    """A calibration error, with what is needed to judge it.

    Attributes:
        value: The error on the given rows.
        low: The lower end of a 95% bootstrap interval for the mean error of samples of this size. That
            includes noise, so this is not an interval for the model's true error.
        high: Its upper end.
        floor: The mean error of a perfectly calibrated model that makes the same predictions.
        p_value: How often that model scores at least ``value``.
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    floor: float = math.nan
    p_value: float = math.nan

    @property
    def above_noise(self) -> bool:
        """Whether a calibrated model scores this much at most 5% of the time."""
        return self.p_value <= LEVEL


@dataclass(frozen=True)
class Diagram:
    """A reliability diagram, with one value a bin.

    Attributes:
        counts: The number of known entries.
        predicted: Their mean predicted probability.
        observed: Their fraction of positives.
        low: With ``high``, the range in which a calibrated model's fraction falls 95% of the time.
        high: See ``low``.
    """

    counts: list[int]
    predicted: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Scores:
    """The metrics of one label, of all labels pooled, or their macro mean, which has no diagram.

    ``known`` and ``positives`` count entries. The macro ``average_precision`` is mAP.
    """

    known: int
    positives: int
    ece: Estimate
    ace: Estimate
    mce: Estimate
    smooth_ece: Estimate
    brier: float
    log_loss: float
    hamming: float
    average_precision: float
    reliability: Diagram | None

    @property
    def errors(self) -> dict[str, Estimate]:
        """The four calibration errors by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}

    @property
    def values(self) -> dict[str, float]:
        """Every metric's plain value by name."""
        plain = {name: value for name, value in vars(self).items() if isinstance(value, float)}
        return {name: error.value for name, error in self.errors.items()} | plain

    @property
    def undefined(self) -> dict[str, str]:
        """The reason for each metric that is undefined."""
        reason = "no known positive" if self.known else "no known entry"
        return {name: reason for name, value in self.values.items() if math.isnan(value)}

    def _to_dict(self) -> dict[str, Any]:
        errors = self.errors.items()
        return {
            **self.values,
            "known": self.known,
            "positives": self.positives,
            "interval": {name: None if math.isnan(e.low) else [e.low, e.high] for name, e in errors},
            "noise_floor": {name: e.floor for name, e in errors},
            "p_value": {name: e.p_value for name, e in errors},
            "undefined": self.undefined,
        } | ({"reliability": vars(self.reliability)} if self.reliability else {})


@dataclass(frozen=True)
class Pair:
    """Two labels, on the rows where both are known.

    Attributes:
        labels: Their names.
        rows: The number of those rows.
        expected: The sum of the products of their probabilities.
        observed: The number of rows that have both.
        p_value: A bound on the chance of so large a gap in any checked pair, were the products right.
        label_correlation: Pearson's correlation of the targets.
        predicted_correlation: That of the probabilities. It may differ even when they are the true ones.
    """

    labels: tuple[str, str]
    rows: int
    expected: float
    observed: int
    p_value: float
    label_correlation: float
    predicted_correlation: float

    @property
    def mismatched(self) -> bool:
        """Whether ``p_value`` is at most 0.05."""
        return self.p_value <= LEVEL


@dataclass(frozen=True)
class Pairs:
    """Whether labels occur together as often as the products of their probabilities say.

    Attributes:
        labels_used: How many labels, those with the most positives, were paired.
        total: The number of pairs among all labels.
        checked: The pairs of used labels that are both known in some row.
        mismatched: How many of those differ by more than chance allows.
        undefined_correlations: The checked pairs with a constant column of targets or predictions.
        worst: Up to 20 pairs, the most surprising first.
    """

    labels_used: int
    total: int
    checked: int
    mismatched: int
    undefined_correlations: int
    worst: tuple[Pair, ...]


@dataclass(frozen=True, repr=False)
class _Audit:
    """What the audits of both tasks hold."""

    intervals: ClassVar[str] = (
        "An interval is for the mean error that samples of this size would show, noise included. It is not "
        "an interval for the model's true error, which noise inflates: compare it with the floor, not with 0."
    )

    rows: int
    bins: int
    resamples: int
    seed: int
    labels: dict[str, Scores]
    macro: Scores
    groups: dict[str, Self] = field(default_factory=dict, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def worst_first(self) -> list[str]:
        """The labels whose ECE is above noise, then the others, each by how far it exceeds its floor.

        Those with no known entry come last.

        Returns:
            A list of the labels' names.
        """

        def rank(name: str) -> tuple[bool, float, str]:
            ece = self.labels[name].ece
            excess = round(ece.value - (0 if math.isnan(ece.floor) else ece.floor), 12)
            return not ece.above_noise, math.inf if math.isnan(excess) else -excess, name

        return sorted(self.labels, key=rank)

    def to_dict(self) -> dict[str, Any]:
        """What ``properlabels audit --json`` prints. Undefined values are None.

        Returns:
            A dictionary that ``json.dump`` can save.
        """
        common = {
            "macro": {**self.macro._to_dict(), "map": self.macro.average_precision},
            "labels": {name: scores._to_dict() for name, scores in self.labels.items()},
            "intervals": self.intervals,
            "notes": self.notes,
        }
        settings = {key: getattr(self, key) for key in ("rows", "bins", "resamples", "seed")}
        result = plain({"format": _FORMAT, **settings, **self._own_parts(), **common})
        groups = {name: group.to_dict() for name, group in self.groups.items()}
        return result | {"groups": groups} if groups else result

    def _own_parts(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """One row a label, the worst first. Beside ``ece`` stand ``ece_low``, ``ece_floor`` and so on.

        Returns:
            A data frame that is indexed by label.
        """
        import pandas as pd

        def row(scores: Scores) -> dict[str, float]:
            parts = ("low", "high", "floor", "p_value")
            extra = {
                f"{name}_{part}": getattr(e, part) for name, e in scores.errors.items() for part in parts
            }
            return {"known": scores.known, "positives": scores.positives, **scores.values, **extra}

        names = self.worst_first()
        return pd.DataFrame([row(self.labels[name]) for name in names], pd.Index(names, name="label"))


@dataclass(frozen=True, repr=False)
class Audit(_Audit):
    """The result of :func:`audit` for multi-label predictions.

    Attributes:
        rows: The number of rows.
        bins: The number of bins.
        resamples: The number of draws behind each interval and noise floor.
        seed: Their seed.
        labels: Each label's scores, in the order of the input's columns.
        macro: The mean over the labels for which each metric is defined.
        pooled: All entries as one label. Errors of opposite sign cancel here.
        pairs: The check of co-occurrence.
        groups: With ``by``, the audit of each subgroup, the largest first.
        notes: Doubts about the input.
    """

    pooled: Scores
    pairs: Pairs

    def _own_parts(self) -> dict[str, Any]:
        return {"task": "multilabel", "pooled": self.pooled._to_dict(), "pairs": asdict(self.pairs)}

    def __repr__(self) -> str:
        ece = self.macro.ece
        return f"<Audit {self.rows} x {len(self.labels)}: macro ECE {ece.value:.4f}, floor {ece.floor:.4f}>"


@dataclass(frozen=True, repr=False)
class MulticlassAudit(_Audit):
    """The result of :func:`audit` for multi-class predictions. Its other attributes are :class:`Audit`'s.

    ``labels`` and ``macro`` score each class against the rest.

    Attributes:
        top_label: The probability of each row's predicted class, against whether that class is right.
        accuracy: How often it is right. With votes, the mean share that it gets.
        log_loss: The mean of minus the logarithm of the right class's probability, in nats.
        brier: The mean squared distance between a row's probabilities and its label, summed over classes.
    """

    top_label: Scores
    accuracy: float
    log_loss: float
    brier: float

    def _own_parts(self) -> dict[str, Any]:
        scores = {"accuracy": self.accuracy, "log_loss": self.log_loss, "brier": self.brier}
        return {"task": "multiclass", **scores, "top_label": self.top_label._to_dict()}

    def __repr__(self) -> str:
        size, ece = f"{self.rows} x {len(self.labels)}", self.top_label.ece
        return f"<MulticlassAudit {size}: top-label ECE {ece.value:.4f}, floor {ece.floor:.4f}>"


def plain(value: Any) -> Any:
    """Nested values as JSON takes them."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
