"""Test a pairing of predictions and labels against their values, and ask if those contradict it."""

import re

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt, joined
from properlabels._shared.names import caseless, numbers_in
from properlabels.calibration import association
from properlabels.calibration.association import CLEAR, STRONG
from properlabels.files._grid import Matrix, Options
from properlabels.files.cells import as_number, is_numbering
from properlabels.files.notes import note

_AS_MATCHED = "If this reading is right all the same", {"as_matched": True}


def require_agreement(
    scores: Matrix, truth: Matrix, own: list[str], options: Options, *, named: bool, rival: bool
) -> None:
    """Ask if the predictions go clearly better with the labels in another way than the one taken.

    ``own`` is what the labels' file calls each column, and ``named`` says that the files agree on that.
    A ``rival`` model in a comparison may run against labels that it names: it is then simply worse.
    """
    probs = association.probabilities(scores.values, options.logits, options.multiclass)
    targets = truth.take(association.sample(scores.values)).to_frame().to_numpy()
    r, z = association.correlations(probs, targets, paired=True)
    fewest_rows = 10 if named or options.classes else 3  # a matching that was only assumed needs less
    _require_predictions(scores, truth, (probs == targets).all(axis=0) & targets.any(axis=0), options)
    if moved := association.better_matching(probs, targets, z, fewest_rows):
        raise _in_another_order(scores, own, moved, named)
    clearly = z.max() < CLEAR and z.mean() < -CLEAR
    against = clearly or (r.max() < -STRONG and len(probs) >= fewest_rows)
    if scores.width == 1 and not (named and rival):
        heading, classes = scores.titles[0], list(options.classes or ())
        ending = re.split(r"[\W_]+|(?<=[^\W\d])(?=\d)", heading.strip("()[] "))[1:][-1:]  # as in .pred_0
        if against or (list(map(as_number, ending)) == [0] and z[0] < CLEAR and not (named or classes)):
            negative, positive = classes if len(classes) == 2 else "01"
            raise Doubt(
                f"{scores.file}: {heading!r} could be the probability of {negative!r} and not of "
                f"{positive!r}. Its correlation with the labels is {r[0]:+.2f}.",
                (f"If it is the probability of {negative!r}", {"classes": joined([positive, negative])}),
                _AS_MATCHED,
            )
    elif against and not (options.multiclass or rival):
        cause = f"{scores.file} runs against its labels. Does 1 mean present in {truth.file}?"
        raise Doubt(cause, _AS_MATCHED)
    if not association.beats_chance(z) and len(probs) >= 200 and truth.reading[-1].endswith("position."):
        note(f"{scores.file} does no better than chance on {truth.file}. Are their rows in the same order?")


def _require_predictions(scores: Matrix, truth: Matrix, copied: NDArray[np.bool_], options: Options) -> None:
    """Ask about a column that is ``copied`` from the labels, or a column of logits that no label names."""
    if not options.multiclass:
        odd, cause = copied & (len(truth.rows) >= 10), "equals its labels in every row, unlike a prediction"
    elif options.logits and scores.names and not options.classes and len(truth.rows) >= 10 * scores.width:
        seen = np.flatnonzero((truth.values > 0).any(axis=0)) if truth.typed is None else truth.values
        odd = ~np.isin(range(scores.width), seen)
        cause = "is the class of no row, so nothing shows that it holds logits"
    else:
        return
    if odd.any() and not (options.multiclass and odd.all()):
        choices = scores.leaving_out(odd)
        raise Doubt(f"{scores.file}: {scores.titles[odd.argmax()]!r} {cause}.", *choices, _AS_MATCHED)


def _in_another_order(scores: Matrix, own: list[str], moved: dict[int, int], named: bool) -> Doubt:
    """The question for columns that fit other labels. ``moved`` gives the better label of each."""
    names, (first, other) = scores.titles, next(iter(moved.items()))
    best = [moved.get(k, k) for k in range(len(names))]
    # --classes puts a file's own headings in another order, and gives any other names by position.
    headed = set(map(caseless, names)) <= set(map(caseless, scores.headings)) and not is_numbering(names)
    reordered = headed and is_numbering(own) and numbers_in(names) is None
    order = [names[k] for k in np.argsort(best)] if reordered else [own[k] for k in best]
    cause = (
        f"{scores.file}: the column {names[first]!r} is matched with the label {own[first]!r}, but goes with "
        f"{own[other]!r}. In all, {len(moved)} columns fit other labels clearly better."
    )
    if named and headed:
        return Doubt(f"{cause} Check the headings.", _AS_MATCHED)
    return Doubt(cause, ("If the columns are in that order", {"classes": joined(order)}), _AS_MATCHED)
