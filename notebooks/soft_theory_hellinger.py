# %% [markdown]
# # When the KL bound is infinite
#
# **Question.** {cite:t}`sugiyama2025` measure a soft label by its KL divergence from the truth. They then propose two labels, T1OC and
# T2OC, which share a little probability among the one or two most probable classes other than the hard label. What does their theory
# say about those two?
#
# **Answer.** As printed, usually nothing: their KL divergence is infinite whenever more than three classes are possible. The
# Hellinger distance, which the paper's own proofs pass through, mends this. It gives a finite bound, and its own split into bias and
# variance.
#
# **You need** {doc}`soft_theory_decomposition` and {doc}`soft_theory_risk`. The results here go past the paper by
# standard means, and we claim no novelty for them.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from properlabels.claims.soft.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.soft import digits, kl, squared_hellinger, total_variation

style.use()

# %%
import numpy as np
import sympy as sp

from properlabels import softlabels
from properlabels.theory.soft import affinity, exact, formulas

# %% [markdown]
# ## Three classes are enough
#
# Let the truth be $p = (1/2, 1/4, 1/4)$, with the first class as the hard label $y$. T1OC at the paper's weight $\lambda = 0.9$ gives
# the soft label $q = (0.9, 0.1, 0)$. Its KL divergence is infinite. Its squared Hellinger distance,
# $H^2 = \sum_j (\sqrt{p_j} - \sqrt{q_j})^2$, is small.

# %%
p, hint, weight = exact.proportions(2, 1, 1), exact.proportions(0, 1, 0), 0.9  # try your own
q = exact.mix(hint, weight)
print(
    f"KL: {float(exact.kl(p, q)):.3f}. Squared Hellinger distance: {float(exact.squared_hellinger(p, q)):.3f}."
)

# %% tags=["remove-input"]
show.expect(exact.kl(p, q) == sp.oo, "Its KL divergence is infinite")

# %% [markdown]
# The third class is possible and the label rules it out. KL charges without limit for that, however small the
# class's probability. In $H^2$ the class costs just that probability.
#
# <!-- claim: soft/kl-infinite -->
#
# ```{prf:proposition} KL is infinite for T1OC and T2OC
# :label: soft-kl-infinite
# :nonumber:
# Let the hint be spread evenly over the $k$ most probable classes other than $y$, with $p(y) > 0$ and $0 < \lambda < 1$.
# Then $\mathrm{KL}(p\|q) = \infty$ if and only if $p$ gives positive probability to more than $k+1$ classes.
# ```
#
# **Proof.** KL is infinite just when some class has $p_j > 0 = q_j$. The label is positive on exactly $k+1$
# classes, so it must miss one of any larger set. If $p$ has at most $k+1$ possible classes, one is $y$ and the
# others are among the top $k$, so none is missed. $\blacksquare$
#
# At $\lambda = 0$ or $1$ the label has fewer classes still. A softmax output is positive everywhere, and the
# paper's experiments take $p$ from a neural network over more than three classes. So for its two methods, and for
# hard labels, the divergence is infinite. Corollary 4.5 and Theorem 4.6 then say only that a gap between risks is at most $\infty$.
#
# ## A bound that stays finite
#
# <!-- claim: soft/hellinger-bound -->
#
# ```{prf:corollary} 4.5 in the paper, with Hellinger distance
# :label: soft-hellinger-bound
# :nonumber:
# Let $h$ be the sample's mean squared Hellinger distance, and $D$ its mean KL divergence. A model's sample risks under the truth and
# under the soft labels satisfy
#
# $$\begin{aligned} &\left|\sqrt{\hat R_p} - \sqrt{\hat R_q}\right| \\ &\quad \le \sqrt{Mh(1 - h/4)}. \end{aligned}$$
#
# The right side is at most $\sqrt M$, and at most $1/\sqrt2$ times the printed $\sqrt{2MD}$.
# ```
#
# **Proof.** This is {prf:ref}`the sharp form <soft-sharp>` on the sample, which also gives $h(1-h/4) \le D$. That quantity is at most
# 1 because $1 - h(1-h/4)$ is a square:

# %%
h = sp.Symbol("h", positive=True)
exact.identity(1 - formulas.sharp_root_gap(1, h) ** 2, (1 - h / 2) ** 2).rhs

# %% [markdown]
# That ends the proof. $\blacksquare$ The paper has $\sqrt{2Mh}$ in hand at its equation 23, one line before it
# passes to KL.
#
# Now we compare labels for real images of digits. Smoothing, T1OC and T2OC use $\lambda = 0.9$. The last two rows give each example
# its own best weight, $\lambda^* = p(y)$, which needs the truth. Beside KL and $H^2$ we list the *total variation*, half the sum of
# $|p_j - q_j|$.

# %% tags=["hide-input"]
_, probs = digits.images_and_probs()
labels = softlabels.sample(probs, np.random.default_rng(0))
top = {k: softlabels.top_other(probs, labels, k) for k in (1, 2, 9)}
own = probs[np.arange(len(probs)), labels]
soft = {
    "Hard": softlabels.one_hot(labels, 10),
    "Smoothing": softlabels.mix(labels, top[9], 0.9),
    "T1OC": softlabels.mix(labels, top[1], 0.9),
    "T2OC": softlabels.mix(labels, top[2], 0.9),
    "Smoothing, λ*": softlabels.mix(labels, top[9], own),
    "T2OC, λ*": softlabels.mix(labels, top[2], own),
}
quality = pd.DataFrame(
    [[d(probs, q).mean() for d in (kl, squared_hellinger, total_variation)] for q in soft.values()],
    index=list(soft),
    columns=["KL", "H²", "Total variation"],
)
quality.insert(0, "Hellinger bound", formulas.sharp_root_gap(1, quality["H²"]))
quality.insert(1, "Printed bound", formulas.root_gap(1, quality["KL"]))
show.table(
    quality.map(lambda x: "∞" if np.isinf(x) else f"{x:.3f}"),
    caption="Two bounds on the gap between root risks, for a loss of at most 1, and the labels' mean distances from the truth. Lower "
    f"is better. The truth is a logistic regression's output on {len(probs)} held-out embedded digits (model-labelled).",
    anchor="soft-label-distances",
)
practical = quality.iloc[:4]
show.values(
    infinite=int(np.isinf(quality["KL"]).sum()),
    rows=len(quality),
    t1oc=quality.loc["T1OC", "H²"],
    t2oc=quality.loc["T2OC", "H²"],
    smoothing=quality.loc["Smoothing", "H²"],
    hard=quality.loc["Hard", "H²"],
)
show.expect((quality["Hellinger bound"] < 1).all(), "the Hellinger bound is below 1 in every row")
show.expect(
    all(set(practical[d].nsmallest(2).index) == {"T1OC", "T2OC"} for d in ("H²", "Total variation")),
    "both finite distances put T1OC and T2OC nearest the truth",
)

# %% [markdown]
# The printed bound is infinite in {{ infinite }} of the {{ rows }} rows, while the Hellinger bound is below 1 in every row. Among the
# four labels with a constant weight, both finite distances put T1OC and T2OC nearest the truth. Their $H^2$ is {{ t1oc:.3f }} and
# {{ t2oc:.3f }}, against {{ smoothing:.3f }} for smoothing and {{ hard:.3f }} for hard labels. That supports the paper's intuition where
# KL cannot. It is no forecast of accuracy, though: these distances bound the worst case over all losses.
#
# ## Bias and variance, again
#
# {prf:ref}`Theorem 4.1 <soft-theorem-4-1>` has a finite counterpart in the *affinity* $B(p, q) = \sum_j \sqrt{p_j q_j}$, which is
# $1 - H^2/2$. As in that chapter, $s$ and $t$ are the probabilities that $p$ and $q$ give to the hard label, the hint $A$ mentions some
# other class, and a prime drops the hard label and rescales the rest. Let $c = B(p', A')$ measure how well the hint matches the other
# classes, from 0 to 1.
#
# <!-- claim: soft/hellinger-decomposition -->
#
# ```{prf:proposition} The affinity factors
# :label: soft-hellinger-decomposition
# :nonumber:
# Suppose $s$ and $c$ are not both 0. The soft label $q^+$ nearest to $p$ in Hellinger distance gives the hard
# label the mass
#
# $$t^+ = \frac{s}{s + (1-s)c^2},$$
#
# and at every admissible weight
#
# $$B(p, q) = B(p, q^+)\, B(q^+, q).$$
# ```
#
# The first factor is fixed by the hint, like a bias, and the best weight raises the second to 1, like a vanishing variance. Taking
# $-2\log$ turns the product into a sum, of what are known as Rényi divergences of order $1/2$. If
# $s = 1$ the value of $c$ plays no part. If $s = c = 0$, every soft label has affinity 0.
#
# **Proof.** Split the sum at $y$, with $\bar s = 1-s$ and $\bar t = 1-t$. Any other class gives

# %%
s, s_bar, t, t_bar, c, u, v = sp.symbols(r"s \bar{s} t \bar{t} c p'_j A'_j", positive=True)
sp.sqrt((s_bar * u) * (t_bar * v))

# %% [markdown]
# and these sum to $c\sqrt{\bar s \bar t}$. Two labels on the same line have the same proportions, so for them
# $c$ is 1. Write $Z = s + \bar s c^2$, so that $t^+ = s/Z$ and $1 - t^+ = \bar s c^2 / Z$. Then $B(p, q^+)$ is


# %%
def between(first, second, c):
    """The affinity of two distributions, from their masses on and off the hard label."""
    return sp.sqrt(first[0] * second[0]) + c * sp.sqrt(first[1] * second[1])


Z = s + s_bar * c**2
nearest = (s / Z, s_bar * c**2 / Z)
exact.identity(between((s, s_bar), nearest, c), sp.sqrt(Z)).rhs

# %% [markdown]
# and its product with $B(q^+, q)$ is $B(p, q)$:

# %%
exact.identity(sp.sqrt(Z) * between(nearest, (t, t_bar), 1), between((s, s_bar), (t, t_bar), c)).rhs

# %% [markdown]
# An affinity is 1 between equal distributions and less otherwise, so the product is largest just at $q = q^+$.
# Both sides are continuous, which covers zeros. $\blacksquare$
#
# One of the paper's messages does not carry over. Under KL the best mass on $y$ is $s$, whatever the hint. Here
# it depends on the hint through $c$.

# %%
truth = np.array([0.5, 0.25, 0.15, 0.1])  # try your own
hints, best_masses = {}, {}
for name, k in {"T1OC": 1, "T2OC": 2, "smoothing": len(truth) - 1}.items():
    hints[name] = softlabels.top_other([truth], [0], k)[0]
    match = affinity(truth[1:] / truth[1:].sum(), hints[name][1:])
    best_masses[name] = formulas.best_hellinger_mass(truth[0], match)
    print(f"{name}: c = {match:.3f}, and the best mass is {best_masses[name]:.3f}")

# %% tags=["hide-input"]
weights = np.linspace(0, 1, 401)
fig, ax = plt.subplots(figsize=(6, 3.6))
optima = []
for (name, hint), line, marker in zip(hints.items(), ("-", "--", ":"), style.MARKERS, strict=False):
    along = softlabels.mix(np.zeros(len(weights)), np.tile(hint, (len(weights), 1)), weights)
    (curve,) = ax.plot(weights, squared_hellinger(truth, along), line, label=name)
    mass = best_masses[name]
    least = squared_hellinger(truth, softlabels.mix([0], [hint], mass))
    ax.plot(mass, least, marker, color=curve.get_color())
    optima.append((mass, least[0], curve.get_ydata().min()))
ax.axvline(truth[0], color=style.GREY, linewidth=1)
ax.set(xlabel=r"weight $\lambda = t$", ylabel="$H^2$", ylim=(0, None))
fig.legend(loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption=f"Squared Hellinger distance from the constructed truth $p = {tuple(truth.tolist())}$, with the first "
    "class as the hard label. Markers are placed by the formula for $t^+$. The grey line is $t = s$.",
    alt="Three U-shaped curves. T1OC is highest with its minimum furthest right; smoothing is lowest with its "
    "minimum near one half.",
    anchor="soft-hellinger-by-weight",
)
masses, heights, lowest = np.array(optima).T
show.expect((heights <= lowest + 1e-12).all(), "Each marker sits at the bottom of its curve")
show.expect(
    (np.diff(heights) < 0).all() and (np.diff(masses) < 0).all(),
    "the higher the curve and the further right its minimum",
)

# %% [markdown]
# Each marker sits at the bottom of its curve. The worse the hint covers the other classes, the higher the curve
# and the further right its minimum: a poor hint deserves less mass. This truth is spread out, so smoothing
# covers it best. Under KL the upper two curves would be infinite throughout.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports. A case is *on the edge of the simplex* if some class has probability 0.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "soft_theory_hellinger")
show.expect(verdicts["soft/kl-infinite"] == "holds", "infinite whenever more than three classes are possible")
show.expect(verdicts["soft/hellinger-bound"] == "holds", "It gives a finite bound")
show.expect(verdicts["soft/hellinger-decomposition"] == "holds", "its own split into bias and variance")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | When KL is infinite | argued in the text: counting, any number of classes |
# | The Hellinger bound | {prf:ref}`the sharp form <soft-sharp>` |
# | The factorisation and $t^+$ | sympy, any number of classes; the sum over classes is argued in the text |
# | An affinity is at most 1 | cited: Cauchy–Schwarz |
#
# ## Exercises
#
# ```{exercise}
# :label: soft-exercise-floor
# One could make KL finite by giving each omitted class a small mass $\eta$. If those classes have true
# probability $r$ in all, how do KL and $H^2$ behave as $\eta \to 0$?
# ```
#
# ```{solution} soft-exercise-floor
# :class: dropdown
# KL grows like $r \log(1/\eta)$, so its value reports the choice of $\eta$ more than the label. The omitted
# classes' share of $H^2$ tends to $r$.
# ```
#
# ```{exercise}
# :label: soft-exercise-t1oc-affinity
# For T1OC, let $m$ be the true probability of the hinted class. Find $c$, $t^+$ and the best affinity.
# ```
#
# ```{solution} soft-exercise-t1oc-affinity
# :class: dropdown
# $c^2 = m/(1-s)$, so $t^+ = s/(s+m)$ and $B(p, q^+) = \sqrt{s+m}$. The nearest label is the truth conditioned
# on the two named classes, and the bias depends only on the probability left out.
# ```
