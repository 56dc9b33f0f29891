"""Exact arithmetic for derivations and witnesses. The hard label is the first class unless one is named."""

from collections.abc import Sequence
from itertools import pairwise

import sympy as sp

from properlabels.errors import InputError

Distribution = Sequence[sp.Expr]


def identity(left: sp.Expr, right: sp.Expr) -> sp.Eq:
    """The equation ``left = right``, if sympy can reduce their difference to zero.

    Logarithms are split only over factors that are declared positive.
    """
    difference = sp.sympify(left - right).replace(sp.log, lambda x: sp.expand_log(sp.log(sp.factor(x))))
    # Cancelling each logarithm's coefficient on its own is far quicker than simplifying the whole.
    logs = {term: sp.Dummy() for term in difference.atoms(sp.log)}
    plain = difference.xreplace(logs)
    pieces = [*(plain.diff(log) for log in logs.values()), plain.subs(dict.fromkeys(logs.values(), 0))]
    if any(sp.factor(piece) != 0 for piece in pieces) and (rest := sp.simplify(difference)) != 0:
        raise InputError(f"The two sides are not shown to be equal: their difference reduces to {rest}.")
    return sp.Eq(left, right, evaluate=False)


def proportions(*weights: sp.Expr | int) -> list[sp.Expr]:
    """The distribution in the given proportions.

    >>> proportions(2, 1, 1)
    [1/2, 1/4, 1/4]
    """
    if any(sp.sympify(weight).is_negative for weight in weights) or sum(weights) == 0:
        raise InputError(f"Proportions cannot be negative, or all zero; got {weights}.")
    return [sp.sympify(weight) / sum(weights) for weight in weights]


def mix(additional: Distribution, weight: sp.Expr, label: int = 0) -> list[sp.Expr]:
    """Equation 1."""
    return [weight * int(j == label) + (1 - weight) * mass for j, mass in enumerate(additional)]


def kl(p: Distribution, q: Distribution) -> sp.Expr:
    """``KL(p || q)``, with 0 log 0 = 0."""
    possible = [(u, v) for u, v in zip(p, q, strict=True) if u != 0]
    if any(v == 0 for _, v in possible):
        return sp.oo
    return sp.Add(*(u * sp.log(u / v) for u, v in possible))


def squared_hellinger(p: Distribution, q: Distribution) -> sp.Expr:
    return sp.expand(sum((sp.sqrt(u) - sp.sqrt(v)) ** 2 for u, v in zip(p, q, strict=True)))


def risk(p: Distribution, loss: Sequence[sp.Expr]) -> sp.Expr:
    return sp.Add(*(mass * value for mass, value in zip(p, loss, strict=True)))


def expected_label(p: Distribution, k: int, weight: sp.Expr) -> list[sp.Expr]:
    """The mean soft label with the top ``k`` other classes mixed in. ``p`` is sorted, largest first."""
    if not 1 <= k < len(p):
        raise InputError(f"With {len(p)} classes, k must be from 1 to {len(p) - 1}; got {k}.")
    if any(sp.sympify(first - second).is_negative for first, second in pairwise(p)):
        raise InputError(f"p must be sorted, largest first; got {list(p)}.")
    classes = range(len(p))
    soft = []
    for label in classes:
        top = [j for j in classes if j != label][:k]
        soft.append(mix([sp.Rational(int(j in top), k) for j in classes], weight, label))
    return [risk(p, column) for column in zip(*soft, strict=True)]
