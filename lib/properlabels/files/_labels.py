"""Pair each column of predictions with its label, by name where the files allow it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from properlabels._shared.doubt import Choice, Doubt, joined
from properlabels._shared.names import caseless, match_names, numbers_in, quoted
from properlabels.calibration import association
from properlabels.calibration.classes import top_columns
from properlabels.calibration.inputs import IGNORE_INDEX
from properlabels.calibration.targets import class_columns, vote_totals
from properlabels.errors import InputError
from properlabels.files._grid import Matrix, Options
from properlabels.files.cells import as_number, cell_text, is_numbering


def matched(scores: Matrix, truth: Matrix, options: Options) -> tuple[Matrix, Matrix, list[str]]:
    """Predictions and checked labels with the same columns, and what the labels' file calls each of those."""
    if truth.typed is not None:
        return scores, *_of_classes(scores, truth, options)
    scores, truth, own = same_columns(scores, truth, options)
    values = truth.values
    blank = np.isnan(values)
    if options.blank == "absent":
        values[blank] = 0
    elif options.blank is None and not options.multiclass and blank.any():
        zeros, ones = (values == 0).any(axis=0), (values == 1).sum(axis=0)
        truth.refuse(
            blank & ~zeros & (ones >= (10 if zeros.any() else 1)),
            "is blank, and that label is never written as 0. Does a blank mean absent?",
            ("If it means absent", {"blank": "absent"}),
            ("If it means unknown", {"blank": "unknown"}),
        )
    values[values == IGNORE_INDEX] = np.nan
    if options.multiclass:
        vote_totals(values, truth.place)
    elif (bad := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        mark, *more = map(cell_text, np.unique(values[bad])[:2])
        choices: list[Choice] = [] if more else [(f"If {mark} marks an unknown label", {"missing": [mark]})]
        if truth.width == 1 and len(two := list(map(cell_text, np.unique(values[~np.isnan(values)])))) == 2:
            choices.insert(0, (f"If {two[1]} is the positive class", {"classes": joined(two)}))
        truth.refuse(
            bad,
            "is not a label. Labels are 0 or 1, or blank if unknown, and are never rounded. If it means "
            "absent, recode it as 0. For votes, pass --task multiclass. The predictions come first, then the "
            "labels.",
            *choices,
            *truth.leaving_out(bad.any(axis=0)),
        )
    return scores, truth, own


def same_columns(a: Matrix, b: Matrix, options: Options) -> tuple[Matrix, Matrix, list[str]]:
    """The tables with the same names in the order of ``a``, and what ``b`` itself calls those columns."""
    # Columns headed 0, 1, 2 in one file and by words in the other are only numbered.
    numbered = (is_numbering(a.names) or is_numbering(b.names)) and set(a.names or []) != set(b.names or [])
    ours, theirs = numbers_in(a.titles), numbers_in(b.titles)
    if a.names and b.names and not numbered and b.width > 1:
        a, b = a.without_empty(b.names), b.without_empty(a.names)
        try:
            b = b.take_columns(match_names(a.titles, b.titles, a.file, b.file))
        except InputError as error:
            raise Doubt(str(error), *_remedies(a, b, options)) from None
    elif a.width != b.width:
        one_class = b.width == 1 and (a.width > 2 or options.logits or abs(a.values[0].sum() - 1) < 0.05)
        raise Doubt(
            f"{a.file} has {a.width} columns of values and {b.file} has {b.width}. Both need one column for "
            "each label.",
            *([("If each row has one class", {"task": "multiclass"})] if one_class else []),
            *_remedies(a, b, options),
        )
    elif ours and theirs and set(ours) == set(theirs):  # such as LABEL_1, LABEL_0 and 0, 1
        b = replace(b, names=b.names or (a.names and b.titles)).take_columns(list(map(theirs.index, ours)))
    names = b.names if b.names and (a.names is None or is_numbering(a.names)) else a.names
    return replace(a, names=names), replace(b, names=names), b.titles


def _remedies(a: Matrix, b: Matrix, options: Options) -> list[Choice]:
    """The options that would give two tables the same columns."""
    shared = set(map(caseless, a.names or [])) & set(map(caseless, b.names or []))
    if shared:
        spare = [name for name in a.titles + b.titles if caseless(name) not in shared]
    else:  # then only a column that is not 0 or 1 stands out
        spare = [name for name, cells in zip(b.names or [], b.values.T, strict=False) if (cells > 1).any()]
    found = []
    if a.width == b.values.shape[1]:
        found.append(_renaming(a, b.values[association.sample(b.values)], b.titles, options))
    whole = [name for name, cells in zip(a.titles, a.values.T, strict=True) if set(cells[:200]) <= {0, 1}]
    if a.names and a.width == 2 and b.width == len(whole) == 1:  # a decision beside its score
        found.append((f"If {whole[0]!r} is the predicted class", {"classes": "0,1"}))
    if spare and not set(b.titles) <= set(spare):
        found.append((f"If {quoted(spare)} is no label", {"ignore": spare}))
    return found


def _renaming(scores: Matrix, targets: np.ndarray, names: list[str], options: Options) -> Choice:
    """The option that gives each column the name in its heading, or else the label that it fits best."""
    probs = association.probabilities(scores.values, options.logits, options.multiclass)
    spelt = [[len(x) * (caseless(x) in caseless(title)) for x in names] for title in scores.names or [""]]
    best = association.best_matching(association.correlations(probs, targets)[0] + 2 * np.array(spelt))
    order = [names[best[k]] if k in best else title for k, title in enumerate(scores.titles)]
    return f"If the columns of {scores.file} are these, in this order", {"classes": joined(order)}


def _of_classes(scores: Matrix, truth: Matrix, options: Options) -> tuple[Matrix, list[str]]:
    """A column of classes as positions among the predictions' columns, and what it calls each of those."""
    assert truth.typed is not None
    typed, seen = truth.typed, [cell for cell in truth.typed.unique() if cell]
    names = scores.titles if options.multiclass else _two_classes(scores, typed, seen, options)
    strangers = sorted(cell for cell in seen if caseless(cell) not in map(caseless, names))
    if not options.multiclass:  # TRUE and FALSE stand for the second and the first class
        digits = {cell: cell_text(as_number(cell)) for cell in strangers if as_number(cell) in (0, 1)}
        typed = typed.map(lambda cell: digits.get(cell, cell))
    predicted = None if options.classes or not options.multiclass else lambda: top_columns(scores.values)
    try:
        positions = class_columns(
            typed.tolist(), names, lambda i: f"{truth.place(i)}, column {typed.name!r}", predicted
        )
    except Doubt:
        raise
    except InputError as error:
        choices, marks = [], [cell for cell in strangers if not cell.isdigit()]
        if len(seen) <= len(names) and options.multiclass:
            sample = typed.to_numpy(object)[association.sample(scores.values), None]
            choices.append(_renaming(scores, sample == np.array(seen, object), seen, options))
        if 0 < len(marks) < min(4, len(seen)):
            choices.append((f"If {quoted(marks)} marks an unknown class", {"missing": marks}))
        raise Doubt(str(error), *choices) from None
    blank = 0 if options.blank == "absent" and not options.multiclass else np.nan
    values = np.where(positions < 0, blank, positions)[:, None]
    if not options.multiclass:  # the one column is the probability of the class in its heading, or the second
        first = caseless(scores.titles[0]) == caseless(names[0]) and not is_numbering(scores.titles)
        truth = replace(truth, values=1 - values if first else values, names=scores.names, typed=None)
        return truth, [names[0 if first else 1]]
    own = dict(zip(*(x[~typed.duplicated()].tolist() for x in (positions, typed)), strict=True))
    counted = all(map(str.isdigit, seen)) and numbers_in(names) is None
    called = [own.get(k, str(k) if counted else name) for k, name in enumerate(names)]
    return replace(truth, values=values, names=names), called


def _two_classes(scores: Matrix, typed: pd.Index, seen: list[str], options: Options) -> list[str]:
    """The negative class and the positive one, for one column of predictions and one of classes."""
    if options.classes and len(options.classes) == 2:
        return list(options.classes)
    heading = scores.titles[0]
    others = [name for name in seen if caseless(name) != caseless(heading)]
    if len(others) < min(2, len(seen)):
        if not others and "" in typed and options.blank is None:
            cause = f"Every label is {heading!r} or blank. Does a blank mean absent?"
            raise Doubt(cause, *((f"If it means {word}", {"blank": word}) for word in ("absent", "unknown")))
        return [*(others or [f"not {heading}"]), heading]
    if len(seen) != 2:
        raise InputError(
            f"{scores.file} has one column of predictions, which takes two classes, and the labels are "
            f"{quoted(seen)}. Give each class its column, or pass --missing for a mark that is no class."
        )
    means = pd.Series(scores.values[:, 0]).groupby(typed.to_numpy()).mean()
    seen.sort(key=lambda name: (len(name) * (caseless(name) in caseless(heading)), means[name]))
    raise Doubt(
        f"{scores.file}: {heading!r} could be the probability of {seen[1]!r} or of {seen[0]!r}.",
        *((f"If it is that of {order[1]!r}", {"classes": joined(order)}) for order in (seen, seen[::-1])),
    )
