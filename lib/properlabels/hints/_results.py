"""What ``assess`` found, as values and as text."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

#: With fewer items, a t interval for such skewed scores is not to be trusted.
FEWEST_ITEMS = 30
#: The fraction of the Brier score below which a gain is too small to pay for a second question.
LEAST_GAIN = 0.02

Verdict = Literal["worth-asking", "not-worth-asking", "undecided", "no-runner-up"]
_WIDTH = 88


@dataclass(frozen=True)
class Score:
    """A kind of label's mean Brier score and its 95% interval. Lower is better."""

    brier: float
    low: float
    high: float
    weight: float | None
    """The best lambda for the whole table, or None for a label that has none."""


@dataclass(frozen=True)
class Difference:
    """The score of ``label`` minus that of ``baseline``, paired by item. Below 0, ``label`` is better."""

    label: str
    baseline: str
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Assessment:
    """The scores of each kind of label, and what follows from them. ``print`` shows the report."""

    items: int
    """Those with several annotators, which are the ones scored."""
    single_items: int
    annotations: int
    with_runner_up: float
    """The share of all rows that name one."""
    blank: str
    scores: Mapping[str, Score]
    differences: Sequence[Difference]

    def difference(self, label: str, baseline: str) -> Difference:
        """One of ``differences``.

        Returns:
            The :class:`Difference` between the scores of ``label`` and ``baseline``.
        """
        return {(each.label, each.baseline): each for each in self.differences}[label, baseline]

    @property
    def verdict(self) -> Verdict:
        """Whether the second choice is worth asking for.

        It is if the label that ``soften`` makes from it scores at least 2% better than one made from a
        confusion matrix of first choices, which needs no second question. The whole interval must say so.
        """
        if "runner-up" not in self.scores:
            return "no-runner-up"
        if self.items < FEWEST_ITEMS:
            return "undecided"
        gap, bar = self._deciding_difference()
        return "worth-asking" if gap.high < bar else "not-worth-asking" if gap.low >= bar else "undecided"

    @property
    def more_items(self) -> int | None:
        """For an undecided case, about how many more items with several annotators would decide it.

        If the difference seen so far is the true one, that many decide it four times in five. It is None
        for any other verdict, and for a difference that lies exactly on the bar. Below 30 items it is the
        number that is missing to 30.
        """
        if self.verdict != "undecided":
            return None
        gap, bar = self._deciding_difference()
        # 1.43 is (1.96 + 0.84) / 1.96, and an interval narrows with the square root of the items.
        reach, distance = 1.43 * (gap.high - gap.low) / 2, abs(gap.difference - bar)
        if self.items < FEWEST_ITEMS:  # so few say nothing about the difference
            return FEWEST_ITEMS - self.items
        if reach and not distance:
            return None
        needed = math.ceil(self.items * (reach / distance) ** 2) if reach else 0
        return max(FEWEST_ITEMS, needed) - self.items

    @property
    def weight(self) -> float | None:
        """The best lambda for the runner-up if that is worth asking for, and otherwise for smoothing."""
        return self.scores["runner-up" if self.verdict == "worth-asking" else "smoothed"].weight

    def _deciding_difference(self) -> tuple[Difference, float]:
        """The difference that decides, and the bar that it must stay below."""
        return self.difference("runner-up", "confusion"), -LEAST_GAIN * self.scores["confusion"].brier

    def to_dict(self) -> dict[str, Any]:
        """What ``properlabels hints --json`` prints.

        Returns:
            A dictionary that ``json.dump`` can save.
        """
        advice = {"verdict": self.verdict, "weight": self.weight, "more_items": self.more_items}
        return {"format": 1, **advice, **asdict(self)}

    def __str__(self) -> str:
        left_out = (
            f" {self.single_items:,} items with one annotator are not scored." if self.single_items else ""
        )
        basis = (
            f"{self.annotations:,} annotations of {self.items:,} items; {self.with_runner_up:.0%} of the "
            f"rows name a runner-up.{left_out} Each label is scored against the other annotators of its "
            "item, by the Brier score: lower is better. Intervals are 95%, over items. This measures the "
            "labels, and not a classifier trained on them."
        )
        scores = [f"{'Label':<20}{'Lambda':>6}{'Brier':>9}  Interval"]
        for name, score in self.scores.items():
            weight = "" if score.weight is None else f"{score.weight:.2f}"
            scores.append(f"{name:<20}{weight:>6}{score.brier:>9.4f}  [{score.low:.4f}, {score.high:.4f}]")
        differences = [f"{'Difference':<32}{'Brier':>8}  Interval"]
        for gap in self.differences:
            name, interval = f"{gap.label} - {gap.baseline}", f"[{gap.low:+.4f}, {gap.high:+.4f}]"
            direction = "  better" if gap.high < 0 else "  worse" if gap.low > 0 else ""
            differences.append(f"{name:<32}{gap.difference:>+8.4f}  {interval}{direction}")
        answer, basis = (
            textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in (self._answer(), basis)
        )
        if self.verdict == "worth-asking":
            answer += f"\nOptions for soften: {self._options()}"
        return "\n\n".join([answer, "\n".join(scores), "\n".join(differences), basis])

    def _answer(self) -> str:
        if self.verdict == "no-runner-up":
            return "No row has a runner-up, so the second choice cannot be judged."
        if self.verdict == "undecided":
            if self.items < FEWEST_ITEMS:
                return (
                    f"Undecided. It needs at least {FEWEST_ITEMS} items with several annotators, and this "
                    "table "
                    f"has {self.items}."
                )
            more = self.more_items
            if more is None or more > 100 * self.items:
                return f"Undecided, and too close to the bar for more items to settle. {self._evidence()}"
            return (
                f"Undecided. About {more:,} more items with several annotators should decide it, if they are "
                f"like these. {self._evidence()}"
            )
        if self.verdict == "worth-asking":
            answer = (
                f"The second choice is worth asking for. {self._evidence()} A better label need not train a "
                "better classifier, so compare with hard labels on validation data."
            )
        else:
            answer = f"The second choice is not worth asking for: keep the first choices. {self._evidence()}"
        second = self.difference("two-smoothed", "runner-up")
        if second.high < 0:
            answer += " A second annotator gives a better label than a runner-up does."
        return answer

    def _evidence(self) -> str:
        """The deciding difference, in words."""
        gap, base = self._deciding_difference()[0], self.scores["confusion"].brier or 1
        change, low, high = (f"{value / base:+.1%}" for value in (gap.difference, gap.low, gap.high))
        return (
            f"Against a confusion matrix of first choices, which needs no second question, it changes the "
            f"Brier score by {change} ({low} to {high}). The bar is {-LEAST_GAIN:.0%}."
        )

    def _options(self) -> str:
        # A stated confidence would replace the weight.
        ignoring = " --column confidence=" if "confidence" in self.scores else ""
        return f"--weight {self.weight:.2f} --blank {self.blank}{ignoring}"
