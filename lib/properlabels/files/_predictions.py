"""Read a table of predictions, and check that each of its columns is one."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt, joined
from properlabels._shared.names import caseless, match_names
from properlabels.calibration import association
from properlabels.calibration.classes import require_classes, require_sums_of_one
from properlabels.calibration.inputs import OVERSHOOT, range_advice, require_logits
from properlabels.errors import InputError
from properlabels.files import _grid
from properlabels.files._grid import Matrix, Options
from properlabels.files._source import open_table
from properlabels.files.cells import is_numbering
from properlabels.files.notes import note

_PARTS = ("predictions", "preds", "probs", "probabilities", "logits", "scores", "ypred", "yprob", "yscore")


def read(path: str | os.PathLike[str], options: Options) -> Matrix:
    """The predictions, under the names and in the order that ``classes`` gives."""
    scores = _grid.read(open_table(path, options.encoding, _PARTS), replace(options, missing=()))
    if options.multiclass:
        scores = scores.without_empty(options.classes) if scores.names else scores
        require_classes(scores.width, scores.file)
    if options.classes is None:
        return scores
    classes = list(options.classes)
    if scores.width == 1 and len(set(classes)) == len(classes) == 2:
        return _of_the_positive_class(scores, classes, options)
    if not len(set(classes)) == len(classes) == scores.width:
        raise InputError(
            f"--classes needs {scores.width} different names, one for each column of {scores.file}."
        )
    if set(map(caseless, classes)) == set(map(caseless, scores.titles)) and not is_numbering(scores.titles):
        scores = scores.take_columns(match_names(classes, scores.titles, "--classes", scores.file))
    return replace(scores, names=classes)


def _decisions(scores: Matrix, options: Options) -> dict[str, list[str]]:
    """The columns that could name the class in which a lone score is the confidence, with their values."""
    if scores.width > 1 or options.logits or np.fmin.reduce(scores.values, None) < 0.5:
        return {}
    ignored = set(map(caseless, options.ignore))
    return {name: sorted(set(x) - {""}) for name, x in scores.words.items() if caseless(name) not in ignored}


def _of_the_positive_class(scores: Matrix, classes: list[str], options: Options) -> Matrix:
    """One column of scores. If it is the confidence in a predicted class, the negative rows are turned."""
    for name, seen in _decisions(scores, options).items():
        if seen and set(map(caseless, seen)) <= set(map(caseless, classes)):
            negative = scores.words[name].map(caseless) == caseless(classes[0])
            values = np.where(negative[:, None], 1 - scores.values, scores.values)
            reading = *scores.reading, f"{scores.titles[0]!r} is the confidence in the class under {name!r}."
            return replace(scores, values=values, names=[f"probability of {classes[1]}"], reading=reading)
    return scores


def require_one_class(scores: Matrix, truth: Matrix | None, options: Options) -> None:
    """Ask about a lone score that could be the confidence in whichever class its row predicts."""
    for name, seen in () if options.classes else _decisions(scores, options).items():
        shared = truth is not None and name in truth.headings  # then --ignore would drop it from both files
        if len(seen) == 2 and not (shared and options.as_matched):
            if truth is not None:  # the likelier positive class comes last
                present = np.nan_to_num(truth.values[:, 0], nan=0.5)
                seen.sort(key={cell: present[scores.words[name] == cell].mean() for cell in seen}.__getitem__)
            orders = seen, seen[::-1]
            unchanged: dict[str, Any] = {"as_matched": True} if shared else {"ignore": [name]}
            raise Doubt(
                f"{scores.file}: {scores.titles[0]!r} is never below 0.5, so it could be the confidence in "
                f"the class under {name!r}.",
                *((f"If it is, and {x[1]!r} is the positive class", {"classes": joined(x)}) for x in orders),
                ("If it is always the probability of the positive class", unchanged),
            )


def checked(scores: Matrix, options: Options) -> Matrix:
    """The predictions, if every column and every value is of the declared kind."""
    values = scores.values
    odd = _odd_columns(values[association.sample(values)][:: 1 + scores.width // 100], options)
    choices = scores.leaving_out(odd)
    if options.logits:
        require_logits(values, scores.file)
        if not options.classes:
            as_logits = "If it holds logits", {"classes": joined(scores.titles)}
            scores.refuse(odd[None], "is in a column of whole numbers.", *choices, as_logits)
        if 10 < values.size < 200 and not ((values < 0) | (values > 1)).any():
            note(f"Every value in {scores.file} lies in [0, 1], but was read as a logit.")
        return scores
    # Read as unsigned integers, only the floats from 0 to 1 are at most 1's bits. That takes one fast pass.
    plain = values.dtype == np.float64 and values.view(np.uint64).max() <= np.float64(1).view(np.uint64)
    if not plain and ((low := np.fmin.reduce(values, None)) < 0 or np.fmax.reduce(values, None) > 1):
        advice = range_advice(values, "--logits")
        if "--logits" in advice and (low < 0 or not choices):
            choices.insert(0, ("If they are logits", {"logits": True}))
        outside = (values < -OVERSHOOT) | (values > 1 + OVERSHOOT)
        scores.refuse(outside, f"is not a probability. {advice}", *choices)
        values.clip(0, 1, out=values)
    elif choices:
        name = scores.titles[odd.argmax()]
        raise Doubt(f"{scores.file}: the rows sum to 1 only without {name!r}.", *choices)
    if options.multiclass:
        require_sums_of_one(values, scores.place)
    return scores


def _odd_columns(values: NDArray[np.float64], options: Options) -> NDArray[np.bool_]:
    """The columns that cannot be predictions like the others, judged on a sample of the rows."""
    values = np.nan_to_num(values[~np.isnan(values).all(axis=1)].astype(np.float64), posinf=0.5, neginf=0.5)
    used, whole = values.any(axis=0), (values == np.rint(values)).all(axis=0)
    whole &= used & ~whole.all()
    if options.logits:
        return whole & (len(values) >= 10) & (values != values[:1]).any(axis=0)
    outside = np.asarray(((values < -0.1) | (values > 1.1)).any(axis=0))
    if not options.multiclass or (error := np.abs(values.sum(axis=1) - 1).max(initial=0)) < 1e-3:
        return outside
    # The classes are the columns that sum to 1, so a regression on 1 gives them weights of 1.
    weights = np.linalg.lstsq(values[:200] * ~(outside | whole), np.ones(len(values[:200])), rcond=None)[0]
    suspects = outside, outside | whole, outside | (used & (weights < 0.5))
    tried = [odd for odd in suspects if (~odd).sum() > 1]
    errors = [np.abs(values @ ~odd - 1).max().round(6) for odd in tried]
    return np.asarray(tried[np.argmin(errors)] if tried and min(errors) < min(error / 4, 0.05) else outside)
