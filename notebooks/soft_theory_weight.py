# %% [markdown]
# # Choosing a constant weight
#
# **Question.** A soft label gives a weight $\lambda$ to the hard label, and the rest to a hint. The best weight for one example needs
# its true probability, which we do not have. So the experiments of {cite:t}`sugiyama2025` use one constant. Which constants are
# *safe*, in that a perfect learner still picks the most probable class? And which is best?
#
# **Answer.** The weight must be above $1/2$ for T1OC, and above $1/3$ for T2OC. The paper's 0.9 is safe; the 0.1 of its appendix is
# not, and is probably a slip. The weight with the least label error is the chance that two labels of one input agree.
#
# **You need** {doc}`soft_theory_decomposition`. These results are elementary additions to the paper, and we claim no
# novelty for them.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from properlabels import softlabels
from properlabels.claims.soft.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.soft import best_constant_weight, digits, expected_label, formulas

style.use()

# %%
import sympy as sp

from properlabels.theory.soft import exact

# %% [markdown]
# ## What the learner aims at
#
# The hard label is drawn from the truth $p$, so the soft label $q$ is random too. Cross-entropy is linear in the label. So a
# *perfect learner*, with unlimited data and capacity, outputs the *mean label* $m = \mathbb{E}[q]$ at each input.
#
# Take $p = (3/4, 1/4)$ and $\lambda = 1/4$. Use T1OC, whose hint is the most probable class other than the hard label. Three times in
# four the hard label is class 1, and $q = (1/4, 3/4)$. Otherwise $q = (3/4, 1/4)$. The mean is

# %%
m = exact.expected_label(exact.proportions(3, 1), k=1, weight=sp.Rational(1, 4))  # try your own
sp.Tuple(*m)

# %% tags=["remove-input"]
show.expect(max(m) != m[0], "it favours the wrong class")

# %% [markdown]
# and it favours the wrong class. The true favourite gets the hint's large share only when it was *not* drawn.
#
# ## The safe weights
#
# Let the hint be spread evenly over the top $k$ other classes, ranked by the true $p$ with ties broken in a fixed order.
# So $k = 1$ is T1OC and $k = 2$ is T2OC, and with $K$ classes $k = K-1$ is label smoothing. Sort the classes so
# that $p_1 > p_2 \ge p_3 \ge \dots$
#
# <!-- claim: soft/top-class-kept -->
#
# ```{prf:proposition} Weights that keep the most probable class
# :label: soft-top-class
# :nonumber:
# Let $\lambda \in [0, 1]$ be constant, with more than $k$ classes. Class 1 is the unique largest entry of $m$
# for every such $p$ if and only if
#
# $$\lambda > \frac{1}{k+1}.$$
# ```
#
# **Proof.** One of the first $k$ classes is hinted whenever it is not the label. Class $k+1$ is hinted when the
# label is one of the first $k$. That has probability $1 - p_{k+1} - r$, where $r$ is the total probability of
# the later classes. Those are never hinted.

# %%
lam, k, p_1, p_j, p_next, r = sp.symbols("lambda k p_1 p_j p_{k+1} r", positive=True)


def mean(probability, hinted):
    """A class's mean label, from its true probability and its chance of being hinted."""
    return lam * probability + (1 - lam) * hinted / k


first = mean(p_1, 1 - p_1)
margin = ((k + 1) * lam - 1) / k

# %% [markdown]
# Class 1's *lead* over class $j$ is $m_1 - m_j$. For another of the first $k$ classes it is

# %%
exact.identity(first - mean(p_j, 1 - p_j), margin * (p_1 - p_j)).rhs

# %% [markdown]
# Its lead over class $k+1$ is the same expression with $j = k+1$, plus

# %%
exact.identity(first - mean(p_next, 1 - p_next - r) - margin * (p_1 - p_next), (1 - lam) * r / k).rhs

# %% [markdown]
# A later class has $m_j = \lambda p_j$, which is less than $m_1$ when $\lambda > 0$. So every lead is positive if
# $(k+1)\lambda > 1$. If not, take a $p$ with only $k+1$ possible classes. Then $r = 0$, and the lead over class 2
# is zero or negative. $\blacksquare$
#
# The chances of being hinted were argued in words. Here sympy checks them against a sum over every hard label, for
# a general sorted $p$ on up to six classes.

# %%
for classes in range(2, 7):
    free = sp.symbols(f"p1:{classes}")
    p = [*free, 1 - sum(free)]
    for top in range(1, classes):
        hinted = [1 - x for x in p[:top]] + [sum(p[:top])] + [0] * (classes - top - 1)
        for summed, x, chance in zip(exact.expected_label(p, top, lam), p, hinted, strict=True):
            exact.identity(summed, mean(x, chance).subs(k, top))

# %% [markdown]
# The threshold is for the worst $p$, but ordinary ones come close to it. Here are the mean labels of real images of digits.

# %% tags=["hide-input"]
_, probs = digits.images_and_probs()
weights = np.linspace(0.005, 0.995, 100)
# The mean label is affine in the weight, so its two ends give all the rest.
ends = {top: [expected_label(probs, top, end) for end in (0, 1)] for top in (1, 2)}


def kept(top, weight):
    means = (1 - weight) * ends[top][0] + weight * ends[top][1]
    return np.mean(means.argmax(axis=1) == probs.argmax(axis=1))


curves = {top: np.array([kept(top, weight) for weight in weights]) for top in (1, 2)}
fig, ax = plt.subplots(figsize=(6, 3.8))
ax.axvspan(0.1, 0.25, color=style.GREY, alpha=0.2, linewidth=0, label="weights of appendix D.1")
for top, line, colour in ((1, "-", style.BLUE), (2, "--", style.RED)):
    ax.plot(weights, 100 * curves[top], line, color=colour, label=f"T{top}OC")
    ax.axvline(float(formulas.safe_weight(top)), color=colour, linewidth=1, linestyle=":")
ax.set(xlabel=r"weight $\lambda$", ylabel="inputs that keep their top class (%)", xlim=(0, 1))
fig.legend(loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption=f"How often the mean label keeps the most probable class, on {len(probs)} held-out embedded digits. "
    "The truth is a logistic regression's output (model-labelled). Dotted lines mark $1/3$ and $1/2$.",
    alt="T2OC jumps from none to all at one third. T1OC climbs as the weight nears one half and keeps all "
    "from there on.",
    anchor="soft-safe-weights",
)
show.values(t1oc_kept=kept(1, 0.1), t2oc_kept=kept(2, 0.1))
show.expect((curves[2] == (weights > 1 / 3)).all(), "T2OC switches all at once")
show.expect(((curves[1] > 0.05) & (curves[1] < 0.95)).sum() > 3, "T1OC changes gradually")
show.expect(kept(1, 0.9) == kept(2, 0.9) == 1, "which is safe for both methods")
show.expect(max(kept(1, 0.1), kept(2, 0.1)) < 0.05, "a perfect learner would almost always be wrong")

# %% [markdown]
# T2OC switches all at once. For $k \ge 2$ the lead over class 2 has the sign of $(k+1)\lambda - 1$, so below
# the threshold the top class is lost at *every* input. T1OC changes gradually, because the term in $r$ protects
# inputs whose probability is spread over many classes.
#
# ### The paper's two values
#
# Section 5.2 sets $\lambda = 0.9$, which is safe for both methods. Appendix D.1 says that the same runs used
# $0.1$, and tries values from $0.1$ to $0.25$. At $\lambda = 0.1$ a perfect learner would almost always be wrong: the mean label keeps
# the top class for {{ t1oc_kept:.1% }} of these digits under T1OC, and {{ t2oc_kept:.1% }} under T2OC.
#
# The accuracies that the paper reports would be hard to reach with such targets. The simplest reading is that
# the appendix quotes $1 - \lambda$, the weight on the hint. That is our inference; the paper does not say so.
#
# ## The best constant
#
# These hints give the hard label nothing, so $q(y) = \lambda$. By {prf:ref}`Theorem 4.3 <soft-theorem-4-3>`, the weight
# affects only the part of the label's error that the paper calls variance. That is $\mathrm{kl}(s, \lambda)$, the KL divergence between
# two coins, where $s = p(y)$ is the hard label's true probability.
#
# <!-- claim: soft/best-constant-weight -->
#
# ```{prf:proposition} The best constant weight
# :label: soft-best-constant
# :nonumber:
# If the hint never gives the hard label anything, the mean variance over inputs and hard labels is least at, and only at,
#
# $$\bar\lambda = \mathbb{E}[s] = \mathbb{E}_x \sum_j p_j^2.$$
#
# If the mean bias is finite, $\bar\lambda$ also minimises the mean KL divergence.
# ```
#
# **Proof.** Compare any weight with $\bar\lambda$. The difference
# $\mathrm{kl}(s, \lambda) - \mathrm{kl}(s, \bar\lambda)$ has second derivative in $s$ equal to

# %%
s, best = sp.symbols(r"s \bar{\lambda}", positive=True)


def coin(x, y):
    return exact.kl([x, 1 - x], [y, 1 - y])


difference = coin(s, lam) - coin(s, best)
exact.identity(difference.diff(s, 2), 0).rhs

# %% [markdown]
# So it is a straight line in $s$, and its mean is its value at $s = \mathbb{E}[s] = \bar\lambda$.

# %%
divergence = exact.identity(difference.subs(s, best), coin(best, lam))

# %% [markdown]
# That value is $\mathrm{kl}(\bar\lambda, \lambda)$, which is positive unless $\lambda = \bar\lambda$. (If
# $\bar\lambda = 1$ then $s = 1$ always, and the claim is immediate.) Finally, $y = j$ with probability $p_j$,
# so $\mathbb{E}[s] = \mathbb{E}_x \sum_j p_j^2$. $\blacksquare$
#
# That sum is the chance that two independent labels of one input agree. It can be estimated from a subset
# that is labelled twice, with no knowledge of $p$. On the digits $\bar\lambda$ is {{ best_weight:.3f }}. Two labels drawn for each image
# give nearly the same number: they agree at a rate of {{ agreement:.3f }}, with standard error {{ error:.3f }}.

# %% tags=["hide-input"]
rng = np.random.default_rng(0)
agreement = np.mean(softlabels.sample(probs, rng) == softlabels.sample(probs, rng))
error = np.sqrt(agreement * (1 - agreement) / len(probs))
show.values(best_weight=best_constant_weight(probs), agreement=agreement, error=error)
show.expect(abs(agreement - best_constant_weight(probs)) < 3 * error, "give nearly the same number")

# %% [markdown]
# ### Best is not always safe
#
# "Best" means nearest to the truth in KL divergence, one label at a time. It does not mean most accurate. For
# $p = (4, 3, 2, 1)/10$ the best constant is $3/10$, just under T2OC's threshold, and the mean label puts class 2
# first:

# %%
p = exact.proportions(4, 3, 2, 1)  # try your own, largest first
weight = sum(chance**2 for chance in p)
m = exact.expected_label(p, k=2, weight=weight)
print("Best constant:", weight)
sp.Tuple(*m)

# %% tags=["remove-input"]
show.expect(weight == sp.Rational(3, 10), "the best constant is $3/10$")
show.expect(max(m) == m[1] != m[0], "the mean label puts class 2 first")

# %% [markdown]
# When labels are this noisy, keep $\lambda$ above $1/(k+1)$ whatever the agreement rate says.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports. A case is *on the edge of the simplex* if some class has probability 0.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "soft_theory_weight")
show.expect(verdicts["soft/top-class-kept"] == "holds", "The weight must be above")
show.expect(verdicts["soft/best-constant-weight"] == "holds", "The weight with the least label error is")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | Each class's chance of being hinted | argued in the text for any number of classes; sympy for 2 to 6 |
# | The leads, for any $k$ | sympy, any number of classes |
# | The best constant | sympy, any number of classes; the expectation is argued in the text |
# | The two examples that lose the top class | exact arithmetic |
# | Cross-entropy is least at the mean label | cited: Gibbs' inequality, $\mathrm{KL} \ge 0$ |
#
# ## Exercises
#
# ```{exercise}
# :label: soft-exercise-memorise
# A large network may memorise each $q$ and never see an average. For which $\lambda$ is the hard label the
# unique largest entry of $q$ itself?
# ```
#
# ```{solution} soft-exercise-memorise
# :class: dropdown
# It needs $\lambda > (1-\lambda)/k$, that is $\lambda > 1/(k+1)$. The threshold is the same.
# ```
#
# ```{exercise}
# :label: soft-exercise-calibration
# A safe weight keeps the top class. Does it keep the probabilities? Find $m$ for T1OC at $\lambda = 0.9$ when
# $p = (1, 0, 0)$, and show that no input gets a confidence above $0.9$.
# ```
#
# ```{solution} soft-exercise-calibration
# :class: dropdown
# $m = (0.9, 0.1, 0)$. In general $m_1 = 0.1 + 0.8\,p_1 \le 0.9$. A perfect learner is underconfident on easy
# inputs, so these labels can help accuracy and still harm calibration.
# ```
