"""From checked answers or votes to one soft label an item."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels.annotations._warning import warn
from properlabels.annotations.answers import Answers, Options, read_answers
from properlabels.annotations.counts import Votes, read_votes
from properlabels.annotations.row_labels import Array, Blank, item_means, require_blank, row_labels
from properlabels.errors import InputError
from properlabels.files.notes import note


def soften(
    table: Any,
    weight: float = 0.9,
    *,
    classes: Sequence[Any] | None = None,
    blank: Blank = "hard",
    missing: Sequence[str] = (),
    encoding: str | None = None,
    columns: Mapping[str, Any] | None = None,
    counts: bool = False,
    confidence_scale: tuple[float, float] | None = None,
    drop_contradictions: bool = False,
    class_level: bool = False,
    raters: Sequence[Any] | None = None,
    ignore: Sequence[str] = (),
    skip: Mapping[str, Sequence[Any]] | None = None,
) -> pd.DataFrame:
    """Equation 1 for each row: ``weight`` goes to the label, and the rest to its runners-up in equal parts.

    A row's ``confidence`` is the probability that its label is right, and replaces ``weight``: by Lemma 4.2
    the best soft label gives the label that probability. An :class:`AnnotationWarning` is issued when a
    label does not outweigh its runner-up, since that can change the most probable class.

    An item with several annotators gets the mean of their soft labels. All count alike: for models of their
    skill, use crowd-kit.

    Args:
        table: A file, a data frame or a mapping with the column ``label``, and optionally ``id``,
            ``annotator``, ``runner_up``, ``runner_up_2`` (and so on) and ``confidence``. crowd-kit's ``task``
            and ``worker`` stand for the first two. Or an array or tensor whose first column is the label and
            whose others are runners-up.
        weight: The paper's lambda, in [0, 1].
        classes: All classes, in the order wanted. By default those that occur, sorted.
        blank: What a row with no runner-up means. ``"hard"``: no other class is plausible, so the label
            stays hard. ``"uniform"``: the runner-up is unknown, so all other classes share the rest. A row
            that has a confidence is always read in the second way.
        missing: Words that stand for a blank, such as ``"NA"``. A row whose label is blank is left out.
        encoding: A text file's encoding, if it has no byte-order mark.
        columns: The table's own heading for a role, as in ``{"label": "first choice"}``. None in place of a
            heading leaves the role out.
        counts: The table has a column of votes for each class. Each vote counts as a row with no runner-up.
        confidence_scale: The lowest and highest confidence. ``(0, 100)`` means percentages. Any other scale,
            such as ``(1, 5)``, runs evenly from a toss-up between the label and its rivals to certainty.
        drop_contradictions: Leave out the rows that name a class twice, where the default is to refuse them.
        class_level: Give every row the mean runner-up of the rows with its label, in place of its own.
        raters: The headings of a table with a column of labels for each rater. Headings such as ``rater1``
            and ``rater2`` are found without it. A single heading names a column with all of a row's votes,
            such as ``cat,cat,dog``.
        ignore: Columns that have no bearing on the labels.
        skip: Rows to leave out, by a column and its values, as in ``{"status": ["Rejected"]}``.

    Returns:
        One row for each id and one column for each class.

    >>> from properlabels.annotations import soften
    >>> soften({"label": ["cat", "dog"], "runner_up": ["dog", None]}, 0.75).to_numpy().tolist()
    [[0.75, 0.25], [0.0, 1.0]]
    >>> soften({"task": [7, 7], "worker": ["a", "b"], "label": ["cat", "dog"]}).to_numpy().tolist()
    [[0.5, 0.5]]
    """
    if isinstance(weight, bool) or not isinstance(weight, int | float | np.number) or not 0 <= weight <= 1:
        raise InputError(f"weight is the label's share, a number in [0, 1]; got {weight!r}.")
    require_blank(blank)
    options = Options(
        columns, classes, missing, encoding, ignore, skip, confidence_scale, drop_contradictions, raters
    )
    if counts:
        if class_level:
            raise InputError("Counts of votes have no runners-up for --class-level. Leave out that option.")
        if blank == "hard" and weight != 0.9:
            note("The weight changed nothing, since votes have no runner-up. --blank uniform smooths them.")
        return _shares(read_votes(table, options), weight if blank == "uniform" else 1)
    answers = read_answers(table, options)
    has_rivals = answers.runners_up.any(axis=1) | (blank == "uniform") | class_level
    weighed = np.isnan(answers.confidence) & has_rivals
    if answers.roles <= {"id", "label"} and not weighed.any():
        note(f"{answers.file} has no column 'runner_up', so labels stay hard. --blank uniform smooths them.")
    elif weight != 0.9 and not weighed.any():
        note(f"The weight changed nothing: each row of {answers.file} has a confidence, or no runner-up.")
    soft, doubtful = row_labels(answers, weight, blank, class_level=class_level)
    _warn_of_flips(answers, soft, doubtful)
    means = item_means(soft, answers.items, answers.voices)
    return pd.DataFrame(means.round(15), answers.ids, answers.classes)  # so that 1 - 0.9 is 0.1


def _shares(votes: Votes, weight: float) -> pd.DataFrame:
    """The mean of the votes, each smoothed so that its class keeps ``weight``."""
    shares = votes.values / votes.values.sum(axis=1, keepdims=True)
    if votes.voices is not None:
        shares = item_means(shares, votes.items, votes.voices)
    if weight < 1 and len(votes.classes) > 1:
        shares = weight * shares + (1 - weight) * (1 - shares) / (len(votes.classes) - 1)
    return pd.DataFrame(shares.round(15), votes.ids, votes.classes)


def _warn_of_flips(answers: Answers, soft: Array, doubtful: NDArray[np.bool_]) -> None:
    if (weak := np.flatnonzero(doubtful)).size:
        row = soft[weak[0]]
        weight = row[answers.labels[weak[0]]]
        strongest = np.delete(row, answers.labels[weak[0]]).max() / (1 - weight)
        warn(
            f"{answers.file}, row {answers.rows[weak[0]]}: a weight of {weight:g} can flip the most probable "
            f"class, since the label does not outweigh its runner-up ({len(weak):,} of {len(soft):,} rows). "
            f"Here it must exceed 1/{1 + 1 / strongest:.3g}. The weight is the label's share, not the "
            "runner-up's."
        )
