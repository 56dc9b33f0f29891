"""What a comparison returns."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from properlabels.calibration._results import plain

_FORMAT = 1
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """One metric of two models.

    Attributes:
        a: Model A's value.
        b: Model B's value.
        low: The lower end of a 95% interval for B minus A.
        high: Its upper end.
        higher_is_better: True for accuracy alone.
    """

    a: float
    b: float
    low: float
    high: float
    higher_is_better: bool = False

    @property
    def difference(self) -> float:
        """B minus A."""
        return self.b - self.a

    @property
    def verdict(self) -> Literal["better", "worse", "undecided"]:
        """What the whole interval says of B. ``"undecided"`` does not mean that the two are the same."""
        if self.low > _ROUNDING:
            return "better" if self.higher_is_better else "worse"
        if self.high < -_ROUNDING:
            return "worse" if self.higher_is_better else "better"
        return "undecided"

    def _to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("a", "b", "difference", "low", "high", "verdict")}


@dataclass(frozen=True)
class Comparison:
    """The result of :func:`compare`.

    Attributes:
        task: ``"multilabel"`` or ``"multiclass"``.
        rows: The number of rows with a known label.
        bins: The number of bins.
        resamples: The number of draws behind each calibration error's interval.
        seed: Their seed.
        metrics: ``ece``, ``ace``, ``mce``, ``smooth_ece``, ``log_loss`` and ``brier``. For multi-label input
            the four errors are macro means; ``ece_pooled`` and its like, and ``hamming``, stand beside them.
            For multi-class input they are the top label's, beside ``ece_macro`` and its like, and
            ``accuracy``.
        labels: The ECE of each label or class.
        notes: Doubts about the input.
    """

    intervals: ClassVar[str] = (
        "An interval is for the difference between these two models on rows drawn like these. It does not "
        "cover the luck of training, and is not corrected for the number of metrics. That of a calibration "
        "error is stretched by the gap between the two noise floors."
    )

    task: str
    rows: int
    bins: int
    resamples: int
    seed: int
    metrics: dict[str, Difference]
    labels: dict[str, Difference]
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What ``properlabels compare --json`` prints. Undefined values are None.

        Returns:
            A dictionary that ``json.dump`` can save.
        """
        settings = {key: getattr(self, key) for key in ("task", "rows", "bins", "resamples", "seed", "notes")}
        metrics = {name: found._to_dict() for name, found in self.metrics.items()}
        labels = {name: {"ece": found._to_dict()} for name, found in self.labels.items()}
        return plain(
            {"format": _FORMAT, **settings, "intervals": self.intervals, "metrics": metrics, "labels": labels}
        )
