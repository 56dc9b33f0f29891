# %% [markdown]
# # Lab 1: the bias and variance of a soft label
#
# An annotator says "this is a 3, and if not, probably an 8". The first half is a hard label and the second is a hint.
# We blend them into a soft label. Which part of its error can a better blend remove, and which part needs a better hint?
# You will answer exactly, with sympy.
#
# **Objectives.** By the end you can
#
# - compute a KL divergence exactly, zeros included;
# - derive the best mixing weight, and say when it is negative;
# - split a soft label's error into bias and variance, and say what controls each.
#
# **Prerequisites.** Python lists and functions, logarithms and derivatives. No sympy is assumed. The matching chapter is
# *What extra supervision buys*; read it afterwards.
#
# **Timing.**
#
# | Part | Minutes |
# |---|---|
# | 1. Measuring error | 20 |
# | 2. A line of soft labels | 15 |
# | 3. The best weight | 20 |
# | 4. The split | 20 |
# | 5. Judging hints | 15 |
#
# **How to work.** Replace each `YOUR CODE HERE`, and the `raise` under it, with your code. Run the check below it. Marking
# uses more cases than you see, so follow the docstring. Add cells if you like, but do not copy or delete ours. Write the code
# yourself: `properlabels` cannot be imported during marking. Before you hand in, restart the kernel and run all cells.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

SEED = 0


def proportions(*parts):
    """Scale whole numbers or symbols to a distribution, exactly."""
    return [sp.S(part) / sum(parts) for part in parts]


def same(got, want):
    """Whether two numbers, or two lists of numbers, agree to nine places."""
    got, want = np.array(got, dtype=complex), np.array(want, dtype=complex)
    return got.shape == want.shape and np.allclose(got, want, rtol=0, atol=1e-9)


def class_example(seed):
    """A constructed truth on four classes, a hard label, and three hints."""
    rng = np.random.default_rng(seed)
    counts = [int(n) for n in rng.choice(np.arange(2, 30), 4, replace=False)]
    ranked = [int(n) for n in np.argsort(counts)[::-1]]
    label = ranked.pop(0)
    confidence = int(rng.integers(12, 40))
    hints = {
        "smoothing": proportions(*[int(j != label) for j in range(4)]),
        "confident": proportions(*[confidence if j == label else 1 for j in range(4)]),
        "ranking": proportions(*[0 if j == label else 3 - ranked.index(j) for j in range(4)]),
    }
    return proportions(*counts), label, hints


truth, label, hints = class_example(SEED)
print("Your class's truth:", truth, "and hard label:", label)
hints

# %% [markdown]
# ## 1. Measuring error
#
# Fix one input. Its true class distribution is $p$, and our soft label is $q$. We score $q$ by the KL divergence
#
# $$\mathrm{KL}(p \,\|\, q) = \sum_j p_j \log\frac{p_j}{q_j}.$$
#
# It is the extra cross-entropy that we pay for believing $q$. A class with $p_j = 0$ adds nothing. A class with
# $p_j > 0 = q_j$ makes it infinite: we ruled out something that happens.
#
# sympy keeps numbers exact, and does algebra on symbols. These are all the tools you need. Note that `1 / 3` is a Python
# float, so make fractions with `sp.Rational` or `proportions`.

# %%
x = sp.Symbol("x", positive=True)
print("exact:    ", sp.Rational(1, 3) * sp.log(2), "is about", float(sp.log(2) / 3))
print("slope:    ", sp.diff(x * sp.log(x), x))
print("solutions:", sp.solve(2 * x - 1, x))
print("at x = 2: ", (x**2 + 1).subs(x, 2))
print("infinity: ", sp.oo + 1)

# %% [markdown]
# **Exercise 1 (2 points).** On paper, find $\mathrm{KL}(p\|q)$ for $p = (1/2, 1/2)$ and $q = (1/4, 3/4)$. Then write `kl`.


# %% answer="kl"
def kl(p, q):
    """KL(p || q) in nats, as an exact sympy expression or sp.oo. p and q are lists of equal length."""
    # BEGIN SOLUTION
    possible = [(true, said) for true, said in zip(p, q, strict=True) if true != 0]
    if any(said == 0 for _, said in possible):
        return sp.oo
    return sum(true * sp.log(true / said) for true, said in possible)
    # END SOLUTION


# %% check="kl" points=2
assert same(kl(proportions(1, 1), proportions(1, 3)), sp.log(sp.Rational(4, 3)) / 2), (
    "Check the example on paper."
)
assert kl(proportions(1, 1), proportions(1, 0)) == sp.oo, "Ruling out a possible class costs sp.oo."
# BEGIN HIDDEN TESTS
for first, second in np.random.default_rng([SEED, 1]).integers(1, 20, (3, 2, 5)):
    got = kl(proportions(*first.tolist()), proportions(*second.tolist()))
    first, second = first / first.sum(), second / second.sum()
    assert same(got, first @ np.log(first / second)), "The value is wrong on five classes."
    assert not sp.S(got).has(sp.Float), "The result must be exact: use sp.log, and no floats."
assert same(kl(proportions(0, 1, 1), proportions(2, 1, 1)), np.log(2)), "kl is wrong for a class with p = 0."
assert same(kl(proportions(0, 1), proportions(0, 1)), 0), "kl is wrong for a class with p = q = 0."
# END HIDDEN TESTS

# %% [markdown]
# ## 2. A line of soft labels
#
# We have seen one hard label $y$. Write the hint as a distribution $A$. The soft label is
#
# $$q = \lambda\, e_y + (1-\lambda)\, A,$$
#
# where $e_y$ puts all its mass on $y$. A prime means "drop class $y$ and renormalise". So for $p = (1/2, 2/5, 1/10)$, with
# $y$ the first class, $p' = (4/5, 1/5)$.
#
# **Exercise 2 (2 points).** Write both operations. Classes are numbered from 0.


# %% answer="line"
def soft_label(y, hint, weight):
    """The list q. The weight may be a number or a symbol."""
    # BEGIN SOLUTION
    return [weight * int(j == y) + (1 - weight) * share for j, share in enumerate(hint)]
    # END SOLUTION


def prime(p, y):
    """A new list: p without class y, scaled to sum to 1. Assume that p[y] < 1."""
    # BEGIN SOLUTION
    return [share / (1 - p[y]) for j, share in enumerate(p) if j != y]
    # END SOLUTION


# %% check="line" points=2
assert same(soft_label(1, proportions(1, 0, 3), sp.Rational(3, 4)), [1 / 16, 3 / 4, 3 / 16]), (
    "Check soft_label by hand, for y = 1, A = (1/4, 0, 3/4) and a weight of 3/4."
)
assert same(prime(proportions(5, 4, 1), 0), [0.8, 0.2]), "Check prime on the example above."
assert same(prime(proportions(1, 5, 4), 1), [0.2, 0.8]), "prime is wrong when y is not the first class."
# BEGIN HIDDEN TESTS
given = proportions(1, 2, 3, 4)
got = soft_label(2, given, sp.Rational(3, 4))
assert given == proportions(1, 2, 3, 4), "soft_label changes the list that it is given."
assert same(got, [0.025, 0.05, 0.825, 0.1]), "soft_label is wrong when the hint gives class y some mass."
got = soft_label(3, given, -sp.Rational(1, 2))
assert same(got, [0.15, 0.3, 0.45, 0.1]), "soft_label is wrong for a negative weight."
assert same(prime(given, 1), [0.125, 0.375, 0.5]), "prime is wrong on four classes."
assert given == proportions(1, 2, 3, 4), "prime changes the list that it is given."
# END HIDDEN TESTS

# %% [markdown]
# Now leave the weight as a symbol. Before you run the next cell, guess which of $q$ and $q'$ depends on it.

# %%
lam = sp.Symbol("lambda", real=True)
line = soft_label(label, hints["ranking"], lam)
print("q  =", line)
print("q' =", [sp.simplify(share) for share in prime(line, label)])

# %% [markdown]
# The weight cancels, so $q' = A'$. The hint fixes the proportions among the other classes. The weight only moves mass
# between class $y$ and the rest.
#
# ## 3. The best weight
#
# Write $s = p(y)$, $a = A(y)$ and $t = q(y)$, and assume that $a < 1$. Only $t$ can move, so consider the coin "is it class
# $y$ or not?". Its divergence is
#
# $$\mathrm{kl}(s, t) = s \log\frac{s}{t} + (1-s)\log\frac{1-s}{1-t}.$$
#
# **Exercise 3 (2 points).** Write $t$ in terms of `lam` and `a`. Use `sp.diff` and `sp.solve` to find `best_weight`, which
# minimises $\mathrm{kl}(s, t)$. Also find `lowest_weight`, below which $q$ stops being a distribution. Both are expressions in
# the symbols `s` and `a`.

# %% answer="weights"
s, a = sp.symbols("s a", positive=True)
# BEGIN SOLUTION
mass_on_label = lam + (1 - lam) * a
coin = kl([s, 1 - s], [mass_on_label, 1 - mass_on_label])
best_weight = sp.solve(sp.diff(coin, lam), lam)[0]
lowest_weight = sp.solve(mass_on_label, lam)[0]
# END SOLUTION
best_weight, lowest_weight

# %% check="weights" points=2
assert sp.simplify(best_weight.subs(a, 0) - s) == 0, "If the hint gives y nothing, the best weight is s."
assert sp.S(lowest_weight).subs(a, 0) == 0, "If the hint gives y nothing, the weight cannot be negative."
# BEGIN HIDDEN TESTS
for true_mass, hint_mass in np.random.default_rng([SEED, 3]).uniform(0.05, 0.95, (4, 2)):
    found = [sp.S(best_weight), sp.S(lowest_weight)]
    found = [
        w.subs({v: {"s": true_mass, "a": hint_mass}.get(v.name, v) for v in w.free_symbols}) for w in found
    ]
    reached = [w + (1 - w) * hint_mass for w in found]
    assert same(reached[0], true_mass), "best_weight is wrong when the hint gives y some mass."
    assert same(reached[1], 0), "At lowest_weight, one entry of q must reach zero."
# END HIDDEN TESTS

# %% [markdown]
# **Written question 1 (3 points).** A weight in a mixture is usually between 0 and 1. When is the best weight negative, and
# what does it then do to the hint? Give numbers for $s$ and $a$, and show that $q$ is still a distribution.
#
# *Rubric.* One point each: the condition; its meaning in words; a worked example.

# %% [markdown] written="negative" points=3
# It is negative exactly when $a > s$. The hint already trusts $y$ more than the truth does, so the best label moves away
# from the corner $e_y$, past $A$. With $s = 1/2$ and $A = (3/4, 1/4)$ the best weight is $-1$, which is above the lowest
# weight $-3$, and $q = (1/2, 1/2)$.

# %% [markdown]
# ## 4. The split
#
# Let $q^*$ be the soft label at the best weight. Sugiyama and Uchida show that
#
# $$\mathrm{KL}(p \| q) = \underbrace{\mathrm{KL}(p \| q^*)}_{\text{bias}} + \underbrace{\mathrm{KL}(q^* \| q)}_{\text{variance}}.$$
#
# "Variance" is their name for the second part; nothing here is random.
#
# **Exercise 4 (3 points).** Write `split`. You can use the definitions above. Or find a shorter way: for $j \ne y$, put
# $p_j = (1-s)\,p'_j$ and $q_j = (1-t)\,A'_j$ into the sum, and see what falls apart.


# %% answer="split"
def split(p, y, hint, weight):
    """The pair (bias, variance). Assume that p[y] < 1 and hint[y] < 1. Either part may be infinite."""
    # BEGIN SOLUTION
    said = soft_label(y, hint, weight)[y]
    bias = (1 - p[y]) * kl(prime(p, y), prime(hint, y))
    return bias, kl([p[y], 1 - p[y]], [said, 1 - said])
    # END SOLUTION


# %% check="split" points=3
example = (proportions(5, 4, 1), 0, proportions(2, 3, 5))
assert same(split(*example, sp.Rational(3, 8))[1], 0), "The variance vanishes at the best weight, here 3/8."
assert same(sum(split(*example, 0)), kl(example[0], example[2])), "The parts must add up to KL(p || q)."
# BEGIN HIDDEN TESTS
for place, (first, second) in enumerate(np.random.default_rng([SEED, 4]).integers(1, 20, (3, 2, 4))):
    got = split(proportions(*first.tolist()), place, proportions(*second.tolist()), sp.Rational(2, 3))
    first, second, corner = first / first.sum(), second / second.sum(), np.eye(4)[place]
    step = (first[place] - second[place]) / (1 - second[place])
    nearest, used = step * corner + (1 - step) * second, (2 * corner + second) / 3
    assert same(got[0], first @ np.log(first / nearest)), "The bias is wrong on four classes."
    assert same(got[1], nearest @ np.log(nearest / used)), "The variance is wrong on four classes."
got = split(proportions(2, 1, 1), 0, proportions(0, 1, 0), sp.Rational(1, 2))
assert got[0] == sp.oo, "A hint that leaves out a possible class has infinite bias."
assert same(got[1], 0), "The variance is wrong when the bias is infinite. It can still be finite."
# END HIDDEN TESTS

# %% [markdown]
# Checks on numbers are evidence. With symbols, the same functions give a proof for every interior point on three classes.
# We write each distribution as proportions of positive symbols, so that sympy may split the logarithms. The result should be 0.


# %%
def weight_for(mass, y, hint):
    """The weight at which the soft label gives class y this mass."""
    return sp.solve(soft_label(y, hint, lam)[y] - mass, lam)[0]


any_truth = proportions(*sp.symbols("p:3", positive=True))
any_hint = proportions(*sp.symbols("A:3", positive=True))
any_mass = proportions(*sp.symbols("t:2", positive=True))[0]
any_weight = weight_for(any_mass, 0, any_hint)

gap = kl(any_truth, soft_label(0, any_hint, any_weight)) - sum(split(any_truth, 0, any_hint, any_weight))
gap = gap.replace(sp.log, lambda inside: sp.expand_log(sp.log(sp.factor(inside))))
sp.cancel(sp.together(gap))

# %% [markdown]
# ## 5. Judging hints
#
# Your class has three hints. *Smoothing* spreads its mass evenly over the other classes. *Confident* does the same, but
# keeps most of it for $y$. *Ranking* knows the order of the other classes. Guess which has the least bias, then run the cell.

# %%
fig, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True, layout="constrained")
for ax, (name, hint) in zip(axes, hints.items(), strict=True):
    first, last = weight_for(sp.Rational(1, 10), label, hint), weight_for(sp.Rational(9, 10), label, hint)
    weights = [first + (last - first) * n / 16 for n in range(17)]
    parts = np.array([split(truth, label, hint, weight) for weight in weights], dtype=float)
    ax.stackplot(np.array(weights, dtype=float), parts.T, labels=["bias", "variance"])
    ax.set(title=f"{name}: bias {parts[0, 0]:.4f}", xlabel="weight")
axes[0].set_ylabel("KL(p || q)")
axes[0].legend()
plt.show()

# %% [markdown]
# Each panel shows a flat floor with a bowl on top. The bowls have the same shape, but look at the weights under them.
#
# **Exercise 5 (1 point).** For your class's `truth` and `label`, set `confident_weight` to the best weight of the confident
# hint. Set `perfect_hint` to a list that has zero bias, although it gives the hard label probability $9/10$.

# %% answer="design"
# BEGIN SOLUTION
confident_weight = best_weight.subs({s: truth[label], a: hints["confident"][label]})
perfect_hint = [share / 10 for share in prime(truth, label)]
perfect_hint.insert(label, sp.Rational(9, 10))
# END SOLUTION
confident_weight, perfect_hint

# %% check="design" points=1
assert confident_weight < 0, "The confident hint trusts y too much."
assert same([sum(perfect_hint), perfect_hint[label]], [1, 0.9]), "perfect_hint sums to 1 and gives y 9/10."
# BEGIN HIDDEN TESTS
true, place, offered = class_example(SEED)
reached = confident_weight + (1 - confident_weight) * offered["confident"][place]
assert same(reached, true[place]), "confident_weight is not the best weight for your class's numbers."
ratios = [perfect_hint[j] / true[j] for j in range(4) if j != place]
assert same(ratios, ratios[:1] * 3), "perfect_hint has some bias for your class's truth."
# END HIDDEN TESTS

# %% [markdown]
# **Written question 2 (3 points).** You can pay annotators for one extra answer an image: "how sure are you?" or "how likely
# is each other class, if you are wrong?". What can each answer improve? Use the figure.
#
# *Rubric.* One point each: a comparison of two panels, with their numbers and the reason; the part of the error that the
# first answer affects; the part that the second affects.

# %% [markdown] written="pay" points=3
# Smoothing and the confident hint have equal floors (the student quotes them), because both have a uniform $A'$. A
# confidence estimates $s$, so it helps to choose the weight and can remove the variance, but never the bias. The second
# answer estimates $p'$, and only that can lower the bias. It does so only if it is nearer to $p'$ than the uniform hint is.

# %% [markdown]
# **Written question 3 (2 points).** The simplest hint names one runner-up and gives it everything. What is its bias for your
# class's truth? Does that make it useless for training?
#
# *Rubric.* One point each: the bias, with its cause; an argument about what training sees that this lab has left out.

# %% [markdown] written="runner-up" points=2
# The bias is infinite, since two possible classes get zero at every weight. That does not make it useless. We scored a
# single label, but a model averages over many similar inputs with different hard labels, and the average has no such
# zeros. Also accept: training puts the label in the first argument of KL, where zeros are harmless. Lab 2 tests it.
