"""Score the kinds of label that a table of annotations allows, each against the other annotators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from properlabels.annotations.answers import Answers, Options, read_answers
from properlabels.annotations.counts import Votes, read_votes
from properlabels.annotations.row_labels import Array, Blank, first_rows, require_blank
from properlabels.errors import InputError
from properlabels.hints._mixtures import mixtures
from properlabels.hints._results import FEWEST_ITEMS, Assessment, Difference, Score

_MAX_VOTES = 10_000_000  # times the classes
_COMPARED = (
    ("runner-up", "confusion"),
    ("confusion+runner-up", "confusion"),
    ("runner-up", "hard"),
    ("runner-up", "smoothed"),
    ("runner-up", "class-level"),
    ("runner-up", "shuffled"),
    ("class-level", "smoothed"),
    ("smoothed", "hard"),
    ("confidence", "runner-up"),
    ("confidence", "smoothed"),
    ("two-annotators", "runner-up"),
    ("two-smoothed", "runner-up"),
    ("two-smoothed", "smoothed"),
)


def assess(
    table: Any,
    *,
    classes: Sequence[Any] | None = None,
    blank: Blank = "hard",
    missing: Sequence[str] = (),
    encoding: str | None = None,
    columns: Mapping[str, Any] | None = None,
    counts: bool = False,
    confidence_scale: tuple[float, float] | None = None,
    drop_contradictions: bool = False,
    raters: Sequence[Any] | None = None,
    ignore: Sequence[str] = (),
    skip: Mapping[str, Sequence[Any]] | None = None,
) -> Assessment:
    """Is the second choice worth asking for, and at which lambda?

    Each annotator's answer is made into several kinds of label, and each is scored by its Brier score against
    the other annotators of that item. The runner-up is credited only for what it adds to a confusion matrix
    of first choices, which needs no second question. An item's matrix and weights come from the other items.
    The intervals are 95% t intervals over the items that have several annotators.

    The arguments are those of :func:`properlabels.annotations.soften`.

    Returns:
        An :class:`Assessment`, with the verdict and each kind of label's score.

    >>> from properlabels.hints import assess
    >>> split = {"task": [1, 1, 2, 2], "worker": ["a", "b"] * 2, "label": ["cat", "dog", "cat", "cat"]}
    >>> assess(split).scores["hard"].brier
    1.0
    """
    require_blank(blank)
    options = Options(
        columns, classes, missing, encoding, ignore, skip, confidence_scale, drop_contradictions, raters
    )
    answers = _one_row_a_vote(read_votes(table, options)) if counts else read_answers(table, options)
    annotators = np.bincount(answers.items[first_rows(answers.voices)])
    if (shared := int((annotators > 1).sum())) < 2:
        raise InputError(
            f"{answers.file} has {shared} of {len(annotators):,} items with several annotators. Each label "
            f"is judged by the other annotators of its item, so have at least {FEWEST_ITEMS} items labelled "
            "twice. The columns id and annotator (or task and worker) say who labelled what; see also "
            "--column."
        )
    if len(answers.classes) < 2:
        raise InputError(
            f"{answers.file} has only the class {answers.classes[0]!r}, so there is no second choice."
        )
    kinds = mixtures(answers, blank)
    held_out = {name: kind.held_out_scores() for name, kind in kinds.items()}
    return Assessment(
        items=shared,
        single_items=len(annotators) - shared,
        annotations=int(annotators[annotators > 1].sum()),
        with_runner_up=float(answers.runners_up.any(axis=1).mean()),
        blank=blank,
        scores={name: Score(*_interval(held_out[name]), kinds[name].best_weight()) for name in kinds},
        differences=[
            Difference(label, baseline, *_interval(held_out[label] - held_out[baseline]))
            for label, baseline in _COMPARED
            if label in kinds and baseline in kinds
        ],
    )


def _interval(values: Array) -> tuple[float, float, float]:
    """The mean and its bounds, rounded so that two labels that are the same differ by exactly 0."""
    mean, half = (
        values.mean(),
        stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values)),
    )
    middle, low, high = (round(float(value), 10) + 0.0 for value in (mean, mean - half, mean + half))
    return middle, low, high


def _one_row_a_vote(votes: Votes) -> Answers:
    """A table of votes as the answers that it counts."""
    values = votes.values
    if (values != values.round()).any():
        raise InputError(
            "Votes must be whole numbers, as each is judged by the others. These look like shares."
        )
    if values.sum() * values.shape[1] > _MAX_VOTES:
        raise InputError(
            f"The votes times the classes pass the limit of {_MAX_VOTES:,}. Use a sample of the items."
        )
    rows, labels = np.divmod(np.repeat(np.arange(values.size), values.ravel().astype(int)), values.shape[1])
    return Answers(
        file="The table of votes",
        rows=rows,
        ids=votes.ids,
        classes=votes.classes,
        items=votes.items[rows],
        voices=np.arange(len(rows)) if votes.voices is None else votes.voices[rows],
        labels=labels,
        runners_up=np.zeros((len(rows), values.shape[1]), bool),
        confidence=np.full(len(rows), np.nan),
    )
