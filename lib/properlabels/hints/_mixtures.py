"""The Brier score of each kind of label against the other annotators of its item.

Every kind is a mixture ``q = sum(w[j] * part[j])`` of a few distributions, such as the hard label and the
runner-up. Against the shares ``p`` of the other annotators' labels it scores ``1 - 2 q.p + q.q``. That is
quadratic in the weights ``w``, so the inner products of the parts give the best weights with no search.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from properlabels import softlabels
from properlabels._shared.progress import progress
from properlabels.annotations.answers import Answers, Codes
from properlabels.annotations.row_labels import Array, Blank, first_rows, group_means, item_means, row_labels

_ENTRIES_AT_ONCE = 500_000  # answers times classes
_PARTS = {
    "hard": ("hard",),
    "smoothed": ("hard", "even"),
    "confusion": ("hard", "even", "confused"),
    "class-level": ("hard", "usual"),
    "shuffled": ("hard", "borrowed"),
    "runner-up": ("hard", "own"),
    "confusion+runner-up": ("hard", "even", "confused", "own"),
    "confidence": ("stated", "stated doubt"),
    "two-annotators": ("pair",),
    "two-smoothed": ("pair", "pair even"),
}

Products = dict[tuple[str, str], Array]
"""For two parts, or a part and ``"others"``, the mean of their inner product in each item."""


@dataclass(frozen=True)
class Mixture:
    """With weights ``w``, an item scores ``1 - 2 * linear @ w + w @ square @ w``.

    Attributes:
        square: Of shape (items, parts, parts).
        linear: Of shape (items, parts).
    """

    square: Array
    linear: Array

    def best_weight(self) -> float | None:
        """The lambda with the least mean score, or None unless there are two parts and they differ."""
        square, linear = self.square.sum(axis=0), self.linear.sum(axis=0)
        if len(linear) != 2 or np.ptp(square) < 1e-9:
            return None
        return float(_best_weights(square[None], linear[None])[0, 0])

    def held_out_scores(self) -> Array:
        """Each item's score at the weights that are best for all other items."""
        weights = _best_weights(self.square.sum(axis=0) - self.square, self.linear.sum(axis=0) - self.linear)
        return 1 + _cost(self.square, self.linear, weights)


def mixtures(answers: Answers, blank: Blank) -> dict[str, Mixture]:
    """Every kind of label that the table allows, over the items with several annotators."""
    # What goes with each label, summed over the table: the other annotators' labels, and the runners-up.
    totals = sum(_by_label(part, _companions(part)) for part in _batches(answers))
    kinds = {"hard", "even", "confused"}
    if answers.runners_up.any():
        kinds |= {"usual", "borrowed", "own"}
    if not np.isnan(answers.confidence).all():
        kinds |= {"stated", "stated doubt"}
    batches = [_products(part, totals, kinds, blank) for part in _batches(answers)]
    products = {pair: np.concatenate([batch[pair] for batch in batches]) for pair in batches[0]}
    products |= _two_annotators(products["hard", "others"], len(answers.classes))
    return {
        name: Mixture(
            square=np.array([[products[a, b] for a in parts] for b in parts]).T,
            linear=np.array([products[part, "others"] for part in parts]).T,
        )
        for name, parts in _PARTS.items()
        if all((part, "others") in products for part in parts)
    }


def _batches(answers: Answers) -> Iterator[Answers]:
    """The answers, a few whole items at a time, so that a row for each is small however many the classes."""
    batch_of_item = np.bincount(answers.items).cumsum() * len(answers.classes) // _ENTRIES_AT_ONCE
    batch = batch_of_item[answers.items]
    for number in progress(np.unique(batch), "Scoring"):
        yield answers.take(np.flatnonzero(batch == number))


def _others(answers: Answers) -> tuple[Array, Codes]:
    """For each answer, the shares of the other annotators' labels. For each item, its annotators."""
    voice_items = answers.items[first_rows(answers.voices)]
    sizes = np.bincount(voice_items)
    voices = group_means(softlabels.one_hot(answers.labels, len(answers.classes)), answers.voices)
    rest = _group_sums(voices, voice_items) - voices
    return (rest / (sizes[voice_items, None] - 1).clip(min=1))[answers.voices], sizes


def _own(answers: Answers) -> Array:
    """Each answer's runners-up, in equal shares. A row with none is 0."""
    return answers.runners_up / answers.runners_up.sum(axis=1, keepdims=True).clip(min=1)


def _companions(answers: Answers) -> Array:
    """For each answer: the others' labels, with items weighted alike; its runners-up; their square."""
    (others, sizes), own = _others(answers), _own(answers)
    weights = 1 / (np.bincount(answers.voices)[answers.voices] * sizes[answers.items])
    return np.column_stack([others * weights[:, None], own, _dot(own, own)])


def _by_label(answers: Answers, values: Array) -> Any:
    """The sum of the rows of each label, as a sparse matrix, since there may be thousands of classes."""
    rows = len(values)
    members = sparse.csr_array(
        (np.ones(rows), (answers.labels, np.arange(rows))), (len(answers.classes), rows)
    )
    return members @ sparse.csr_array(values)


def _products(answers: Answers, totals: Any, kinds: set[str], blank: Blank) -> Products:
    classes = len(answers.classes)
    hard, even = (
        softlabels.one_hot(answers.labels, classes),
        softlabels.uniform_other(answers.labels, classes),
    )
    (others, sizes), own = _others(answers), _own(answers)
    # An item must not learn from itself, so its own answers are taken out of the totals.
    same = _group_sums(_companions(answers), answers.items * classes + answers.labels)
    confused, usual, squares = np.split(totals[answers.labels].toarray() - same, [classes, -1], axis=1)
    lenders = usual.sum(axis=1).round()
    given, without = (
        np.asarray(answers.runners_up.any(axis=1, keepdims=True)),
        hard if blank == "hard" else even,
    )
    parts = {"hard": hard, "even": even, "confused": _shares(confused, hard), "usual": _shares(usual, even)}
    parts |= {"own": np.where(given, own, without), "borrowed": np.where(given, parts["usual"], without)}
    if "stated" in kinds:
        parts |= {
            "stated": row_labels(answers, 1, blank)[0],
            "stated doubt": row_labels(answers, 0, blank)[0],
        }
    parts["others"] = others
    used = [names for names in _PARTS.values() if kinds.issuperset(names)]
    pairs = list(dict.fromkeys((a, b) for names in used for a in names for b in (*names, "others")))
    dots = {(a, b): _dot(parts[a], parts[b]) for a, b in pairs}
    if "borrowed" in kinds:  # it is one runner-up drawn at random, whose square exceeds that of their mean
        drawn = given[:, 0] & (lenders > 0)
        dots["borrowed", "borrowed"][drawn] = squares[drawn, 0] / lenders[drawn]
    means = item_means(np.column_stack(list(dots.values())), answers.items, answers.voices)
    return dict(zip(pairs, means[sizes > 1].T, strict=True))


def _shares(sums: Array, otherwise: Array) -> Array:
    """Each row over its total, or else the row of ``otherwise`` where nothing was summed."""
    total = sums.sum(axis=1, keepdims=True)
    return np.where(total > 1e-9, sums / total.clip(min=1e-9), otherwise)


def _two_annotators(agreement: Array, classes: int) -> Products:
    """The mean of two annotators' hard labels, and the even spread around it, against a third annotator.

    Over all choices of the three, the score depends only on how often two annotators agree. So an item with
    just two gives an unbiased estimate as well. The even spread around ``m`` is ``(1 - m) / (classes - 1)``.
    """
    square = (1 + agreement) / 2
    return {
        ("pair", "pair"): square,
        ("pair", "pair even"): (1 - square) / (classes - 1),
        ("pair even", "pair"): (1 - square) / (classes - 1),
        ("pair even", "pair even"): (classes - 2 + square) / (classes - 1) ** 2,
        ("pair", "others"): agreement,
        ("pair even", "others"): (1 - agreement) / (classes - 1),
    }


def _best_weights(square: Array, linear: Array) -> Array:
    """For each problem, the weights that score least among those that are not negative and sum to 1.

    There are at most four parts, so we solve for every subset of them, and keep the best that is feasible.
    """
    problems, parts = linear.shape
    best, least = np.zeros((problems, parts)), np.full(problems, np.inf)
    scale = np.einsum("nii->n", square)
    for size in range(1, parts + 1):
        for subset in map(list, combinations(range(parts), size)):
            system = np.ones((problems, size + 1, size + 1))  # with a Lagrange multiplier for the sum
            system[:, :-1, :-1] = square[:, subset][:, :, subset] / scale[:, None, None] + 1e-13 * np.eye(
                size
            )
            system[:, -1, -1] = 0
            right = np.column_stack([linear[:, subset] / scale[:, None], np.ones(problems)])
            weights = np.zeros((problems, parts))
            weights[:, subset] = np.linalg.solve(system, right[..., None])[:, :-1, 0]
            cost = _cost(square, linear, weights)
            better = (weights >= 0).all(axis=1) & (cost < least - 1e-12 * scale)
            best[better], least[better] = weights[better], cost[better]
    return best


def _cost(square: Array, linear: Array, weights: Array) -> Array:
    return np.einsum("ni,nij,nj->n", weights, square, weights) - 2 * _dot(linear, weights)


def _group_sums(values: Array, groups: Codes) -> Array:
    """For each row, the sum of its group's rows."""
    return pd.DataFrame(values).groupby(groups).transform("sum").to_numpy()


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("ij,ij->i", first, second)
