"""Inequalities that sympy checks step by step.

The *slack* of ``left <= right`` is ``right - left``. A step is accepted when its slack is written as a sum
of products of things that cannot be negative: squares, symbols declared so, and the slacks of earlier steps.
Hypotheses and cited theorems enter only through ``given``, and each result lists those that it used.

>>> x, y = sp.symbols("x y", positive=True)
>>> ordered = given("x is the smaller", x, y)
>>> squares = at_most(x**2, y**2, slack=(x + y) * ordered.slack)
>>> print(squares, sorted(squares.rests_on))
x**2 <= y**2 ['x is the smaller']
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp

from properlabels.errors import InputError
from properlabels.theory.soft.exact import identity

_ONE_LINE = 44  # characters of plain text; a longer inequality would not fit a phone's screen


@dataclass(frozen=True)
class Inequality:
    """``left <= right``. Make one with ``given``, ``at_most`` or ``by_slope``."""

    left: sp.Expr
    right: sp.Expr
    rests_on: frozenset[str]
    """The names of the hypotheses and cited theorems behind it."""

    @property
    def slack(self) -> sp.Symbol:
        """A non-negative symbol that stands for ``right - left`` in later steps."""
        symbol = _Slack("slack", nonnegative=True)
        symbol.inequality = self
        return symbol

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Inequality":
        """The same inequality at other values, each of the kind that its symbol was declared to be."""
        for symbol, value in values.items():
            if not sp.check_assumptions(value, against=symbol):
                raise InputError(f"{value} is not shown to lie in the range of {symbol}.")
        return Inequality(self.left.xreplace(values), self.right.xreplace(values), self.rests_on)

    def through(self, function: Callable[[sp.Expr], sp.Expr]) -> "Inequality":
        """Apply a function to both sides. They must not be negative, nor must the function's derivative."""
        x = sp.Dummy(positive=True)
        if not (self.left.is_nonnegative and function(x).diff(x).is_nonnegative):
            raise InputError(f"{function(x)} is not shown to increase from {self.left} to {self.right}.")
        return Inequality(function(self.left), function(self.right), self.rests_on)

    def summed(self, totals: Mapping[sp.Expr, sp.Expr]) -> "Inequality":
        """Add up an inequality that holds term by term. ``totals`` gives the sum of each kind of term."""
        varying = set().union(*(sp.sympify(kind).free_symbols for kind in totals))

        def total(side: sp.Expr) -> sp.Expr:
            result = sp.S.Zero
            for term in sp.Add.make_args(sp.expand(side, log=False)):
                constant, kind = term.as_independent(*varying, as_Add=False)
                if constant != 0 and kind not in totals:
                    raise InputError(f"The sum of {kind} is not among the totals.")
                result += constant * totals.get(kind, 0)
            return result

        return Inequality(total(self.left), total(self.right), self.rests_on)

    def __str__(self) -> str:
        return f"{self.left} <= {self.right}"

    def _repr_latex_(self) -> str:
        left, right = sp.latex(self.left), sp.latex(self.right)
        drawn = sp.pretty(self.left - self.right, wrap_line=False, use_unicode=True)
        if len(drawn.splitlines()[0]) <= _ONE_LINE:
            return rf"$\displaystyle {left} \le {right}$"
        return rf"$\displaystyle \begin{{aligned}} &{left} \\ &\le {right} \end{{aligned}}$"


class _Slack(sp.Dummy):
    inequality: Inequality


def given(name: str, left: sp.Expr, right: sp.Expr) -> Inequality:
    """Take ``left <= right`` without proof: a hypothesis, a definition or a cited theorem."""
    (left, right), used = _resolve(left, right)
    return Inequality(left, right, used | {name})


def at_most(left: sp.Expr, right: sp.Expr, *, slack: sp.Expr) -> Inequality:
    """Prove ``left <= right``. sympy must see that ``slack`` is not negative, and equals ``right - left``."""
    if not sp.sympify(slack).is_nonnegative:
        raise InputError(f"The slack {slack} is not shown to be at least 0. Write it as a sum of squares.")
    (left, right, slack), used = _resolve(left, right, slack)
    if rest := sp.expand(sp.numer(sp.together(sp.expand(right - left - slack)))):
        raise InputError(
            f"The slack is not shown to equal the right side less the left: {rest} is left over."
        )
    return Inequality(left, right, used)


def by_slope(left: sp.Expr, right: sp.Expr, *, variable: sp.Symbol, equal_at: sp.Expr) -> Inequality:
    """Prove ``left <= right`` from the sign of a derivative: the slack falls to 0 at a point, then rises."""
    slack = sp.sympify(right - left)
    identity(slack.subs(variable, equal_at), sp.S.Zero)
    outwards = sp.factor((variable - equal_at) * slack.diff(variable))
    if not (slack.is_real and outwards.is_nonnegative):
        raise InputError(f"The slack {slack} is not shown to grow on both sides of {variable} = {equal_at}.")
    return Inequality(sp.sympify(left), sp.sympify(right), frozenset())


def _resolve(*expressions: sp.Expr) -> tuple[list[sp.Expr], frozenset[str]]:
    """The expressions with each slack written out, and what those slacks rest on."""
    parsed = [sp.sympify(expression) for expression in expressions]
    steps = {symbol: symbol.inequality for expression in parsed for symbol in expression.atoms(_Slack)}
    meanings = {symbol: step.right - step.left for symbol, step in steps.items()}
    used = frozenset().union(*(step.rests_on for step in steps.values()))
    return [expression.xreplace(meanings) for expression in parsed], used
