# %% [markdown]
# # What extra supervision buys
#
# **Question.** An annotator names one class and adds a hint, such as "it is a 3, and if not, an 8". We mix the two into a
# *soft label*: a probability for every class. Which part of the hint matters, and how much weight should it get?
#
# **Answer.** {cite:t}`sugiyama2025` split a soft label's error into two parts. One depends only on what the hint says about the
# *other* classes, and the right weight removes the other. Their Theorem 4.1 holds as printed. Lemma 4.2 and Theorem 4.3 hold
# once a few degenerate cases are ruled out.
#
# **You need** the KL divergence, from the {doc}`primer <primer>`. Theorems and equations keep the paper's numbers.

# %% tags=["hide-input"]
import pandas as pd

from properlabels.claims.soft.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.report.soft import theory as figures

style.use()

# %%
import numpy as np
import sympy as sp

from properlabels import softlabels
from properlabels.theory.soft import decompose, exact, formulas, kl

# %% [markdown]
# ## Hints as distributions
#
# Fix one input. Its true class probabilities are $p$, which we never see. We do see one class $y$ drawn from them, the *hard
# label*. The paper calls the hint *additional supervision*, and writes it as a distribution $A$ over the classes. Its equation 1
# makes the soft label
#
# $$q = \lambda\, e_y + (1-\lambda)\, A,$$
#
# where $e_y$ puts all its probability on $y$. The *weight* $\lambda$ may be any real number that leaves $q$ a
# distribution; we call such a weight *admissible*. The soft label's error is $\mathrm{KL}(p \,\|\, q)$.

# %% tags=["hide-input"]
show.figure(
    figures.kinds_of_hint(),
    label="Figure 1",
    anchor="soft-figure-1",
    caption="Four kinds of hint, after the paper's Figure 1, which uses CIFAR-10. These are the two most ambiguous of "
    "the held-out digits (Alpaydin and Kaynak's optical digits, as embedded in scikit-learn). "
    "The truth is a logistic regression's output and $y$, hatched, is drawn from it, so all is model-labelled.",
    alt="Two handwritten digits, each above bar charts of its true distribution and of four kinds of hint.",
)

# %% [markdown]
# Each of the last four rows is one choice of $A$.
#
# - A **confidence** says how likely $y$ is, and spreads the rest evenly.
# - **Ruling out** some classes spreads everything evenly over those that remain.
# - **T1OC**, the "top 1 other class", puts everything on the most probable class other than $y$.
# - **T2OC** shares it equally between the top two other classes.
#
# T1OC and T2OC are the paper's two methods. Their rival is *label smoothing*, which needs no hint: it spreads $A$ evenly over all
# the other classes. We shall see that a confidence cannot improve on label smoothing at its best weight. The other three can.
#
# ## Three classes
#
# Take $p = (0.5, 0.4, 0.1)$, let $y$ be the first class, and let $A = (0.2, 0.3, 0.5)$. We try four weights.
# You can change any line marked `# try your own`, and run it in this page or in the notebook.

# %%
truth, hint = np.array([0.5, 0.4, 0.1]), np.array([0.2, 0.3, 0.5])  # try your own
lowest, best = (formulas.best_weight(target, hint[0]) for target in (0, truth[0]))
weights = sorted([lowest / 2, 0, best, 0.75])
soft = softlabels.mix([0] * 4, [hint] * 4, weights)
parts = decompose([truth] * 4, [0] * 4, [hint] * 4, weights)
print(f"The best weight is {best:.3f}, and the error that it leaves is {parts.bias[0]:.3f}.")

# %% tags=["hide-input"]
columns = {"λ": weights, **dict(zip(("q₁", "q₂", "q₃"), soft.T, strict=True)), "KL": kl(truth, soft)}
show.table(
    pd.DataFrame({**columns, "bias": parts.bias, "variance": parts.variance}).map("{:.3f}".format),
    caption="One hint at four weights. Divergences are in nats.",
    index=False,
    anchor="soft-four-weights",
)
show.expect(np.allclose(5 * soft[:, 1], 3 * soft[:, 2]), "is $3 : 5$, as in the hint")
show.expect(np.isclose(soft[kl(truth, soft).argmin(), 0], 0.5), "is the true $0.5$")
show.expect(np.allclose(kl(truth, soft), parts.bias[0] + parts.variance), "It is always a fixed part")

# %% [markdown]
# In every row $q_2 : q_3$ is $3 : 5$, as in the hint. The error is least where $q_1$ is the true $0.5$.
# It is always a fixed part, the *bias*, plus a part that vanishes there, the *variance*. ("Variance" is the paper's name; nothing
# here is random.) The paper's three results say that all this is so in general.
#
# ## The statements
#
# Three numbers are the probabilities given to the hard label: $s = p(y)$ by the truth, $a = A(y)$ by the hint, and $t = q(y)$ by the
# soft label. A prime means "drop class $y$ and rescale the rest to add up to 1", so $p'_j = p_j / (1-s)$. We write
# $\mathrm{kl}(s, t)$ for the KL divergence between two coins that show heads with probabilities $s$ and $t$.
# A divergence may be infinite.
#
# As in the paper's section 3, the weight may be negative: it ranges from $-a/(1-a)$ to 1. We add two conditions, and show
# {ref}`below <soft-conditions>` why.
#
# 1. **The hint mentions another class,** so that $a < 1$.
# 2. **The best label $q^*$ is the one at** $\lambda^* = (s-a)/(1-a)$. The paper defines it as *the*
#    minimiser of the error, which comes to the same thing only if the minimum is finite.
#
# <!-- claim: soft/lemma-4.2 -->
#
# ```{prf:lemma} 4.2 in the paper
# :label: soft-lemma-4-2
# :nonumber:
# Let $a < 1$, and let $q^*$ be the label at $\lambda^*$ ({ref}`why these conditions? <soft-conditions>`).
# For $\lambda < 1$, $q' = A'$ (equation 4). The label $q^*$ has $q^*(y) = s$ (equation 5) and minimises
# $\mathrm{KL}(p \,\|\, q)$. It is the only minimiser if and only if that minimum is finite.
# ```
#
# <!-- claim: soft/theorem-4.1 -->
#
# ```{prf:theorem} 4.1 in the paper
# :label: soft-theorem-4-1
# :nonumber:
# This one needs neither condition. For any minimiser $q^*$, and at every admissible weight (equation 3),
#
# $$\begin{aligned} \mathrm{KL}(p \| q) = {} &\underbrace{\mathrm{KL}(p \| q^*)}_{\text{bias}} \\ &+ \underbrace{\mathrm{KL}(q^* \| q)}_{\text{variance}}. \end{aligned}$$
# ```
#
# <!-- claim: soft/theorem-4.3 -->
#
# ```{prf:theorem} 4.3 in the paper
# :label: soft-theorem-4-3
# :nonumber:
# Let the hint mention another class, so that $a < 1$, and let $q^*$ be the label that gives $y$ its true probability
# ({ref}`why these conditions? <soft-conditions>`). Reading the bias as 0 when $s = 1$ (equations 6 and 7),
#
# $$\begin{aligned} \text{bias} &= (1-s)\, \mathrm{KL}(p' \,\|\, A'), \\ \text{variance} &= \mathrm{kl}(s, t). \end{aligned}$$
# ```
#
# ## One proof for all three
#
# **Step 1: the weight only slides $t$.** We have $t = \lambda + (1-\lambda)a$, and $q_j = (1-\lambda)A_j$ for
# any other class $j$. Dividing by $1-t$ removes $\lambda$, which is equation 4.
#
# The algebra is checked by sympy, a computer algebra system. The function `exact.identity` returns an equation only if
# the difference of its sides reduces to zero; otherwise this page fails to build.

# %%
lam, s, a, A_j = sp.symbols("lambda s a A_j")
t = lam + (1 - lam) * a
exact.identity((1 - lam) * A_j / (1 - t), A_j / (1 - a))

# %% [markdown]
# Because $a < 1$, $t$ increases with $\lambda$. These are the weights at which it reaches $0$, $s$ and $1$:

# %%
reached = [sp.solve(t - target, lam)[0] for target in (0, s, 1)]
exact.identity(reached[1], formulas.best_weight(s, a))
sp.Tuple(*reached)

# %% [markdown]
# So the admissible weights take $t$ once through $[0, 1]$, and $\lambda^*$ is the one with $t = s$.
#
# **Step 2: split the sum at $y$.** Put $\bar s = 1-s$ and $\bar t = 1-t$. For $j \ne y$ we have
# $p_j = \bar s\, p'_j$ and, by step 1, $q_j = \bar t\, A'_j$. Class $j$'s term in the divergence,
# $p_j \log(p_j/q_j)$, is then

# %%
s_bar, t_bar, u, v = sp.symbols(r"\bar{s} \bar{t} p'_j A'_j", positive=True)
term = s_bar * u * sp.log(s_bar * u / (t_bar * v))
exact.identity(term, s_bar * u * sp.log(s_bar / t_bar) + s_bar * u * sp.log(u / v)).rhs

# %% [markdown]
# Sum over $j \ne y$, use $\sum_j p'_j = 1$, and add class $y$'s own term $s \log(s/t)$:
#
# $$\begin{aligned} \mathrm{KL}(p \| q) = {} &\mathrm{kl}(s, t) \\ &+ (1-s)\, \mathrm{KL}(p' \| A'). \end{aligned}$$
#
# Zeros do no harm. A class with $p_j = 0$ adds nothing to either side. If $p_j > 0 = q_j$, then $t = 1$ or
# $A_j = 0$ (or $t = 0$, for $j = y$), and both sides are infinite.
#
# **Step 3: minimise.** Only $\mathrm{kl}(s, t)$ depends on the weight. It is zero at $t = s$, and its slope
# has the sign of $t - s$:

# %%
t = sp.Symbol("t")
coin = exact.kl([s, 1 - s], [t, 1 - t])
exact.identity(coin.diff(t), (t - s) / (t * (1 - t))).rhs

# %% [markdown]
# So $q^*$ is a minimiser, and the only one unless the other term is infinite. That completes Lemma 4.2.
#
# **Step 4: read off the rest.** At $q = q^*$, the sum in step 2 is equation 6. With $q^*$ in place of $p$
# its last term vanishes, since $q^*$ has the proportions $A'$, and it is equation 7. Substituting both back
# gives equation 3. $\blacksquare$
#
# As a guard against a slip in the summing, sympy also proves equation 3 whole, from the definitions, for every
# $p$, $A$ and $t$ without zeros, on two, three and four classes.

# %%
for classes in (2, 3, 4):
    p = exact.proportions(*sp.symbols(f"p:{classes}", positive=True))
    A = exact.proportions(*sp.symbols(f"A:{classes}", positive=True))
    mass = exact.proportions(*sp.symbols("t:2", positive=True))[0]
    q, best = (exact.mix(A, formulas.best_weight(target, A[0])) for target in (mass, p[0]))
    exact.identity(exact.kl(p, q), exact.kl(p, best) + exact.kl(best, q))

# %% [markdown]
# ## Direction and step
#
# A distribution on three classes is a point of a triangle, the *simplex*. Each corner is certainty about one class, and the
# nearer a point is to a corner, the more probable that class is.

# %% tags=["hide-input"]
show.figure(
    figures.direction_and_step(truth, hint, 0.75),
    label="Figure 2",
    anchor="soft-figure-2",
    caption=r"The soft labels of one hint, after the paper's Figure 2. It is computed for the example above with $q$ at $\lambda = 0.75$. "
    "The grey curves join labels that are equally far from $p$ in KL.",
    alt="Left: a triangle with a line of soft labels from the top corner through A, touching a KL contour "
    "at the best label. Right: KL against the weight, as a constant bias under a U-shaped variance.",
)

# %% [markdown]
# The hint picks a direction, the blue line out of the hard label's corner. The weight picks a step along it. The line
# continues below $A$, where the weight is negative. It touches the inner grey curve at $q^*$, level with $p$,
# because height in the triangle is the probability of $y$. On the right, no weight gets under the bias.
#
# Sliding $A$ along the line changes neither the line nor the bias. That is why a confidence in $y$ adds
# nothing as a *direction*. Its use is as a *step*: it estimates $s$.
#
# ### Move it yourself

# %% tags=["hide-input"]
show.interactive(
    "simplex",
    p=truth.tolist(),
    A=hint.tolist(),
    weight=0.75,
    caption="Drag the truth $p$, the hint $A$ or the soft label $q$, or focus one and use the arrow keys. The slider "
    "also moves $q$. The dashed segment stands for the bias and the solid one for the variance. Their sizes, in nats, are "
    "in the table, and to one scale in the bar.",
    alt="A triangle of distributions on three classes, with a movable truth, hint and soft label.",
)

# %% [markdown]
# Three things to try:
#
# - Change $\lambda$. The bias stays put, and the variance vanishes when $q$ is level with $p$.
# - Move $A$ until its line passes through $p$. The bias vanishes, even if $A$ is far from $p$.
# - Press *T1OC hint*. The hint now leaves out a possible class, and the bias is infinite.
#
# ## The geometric proof
#
# This section is not needed later. The paper proves Theorem 4.1 another way, with the Pythagorean theorem of information
# geometry, in which KL divergence plays the part of squared distance. That geometry has two kinds of straight line between
# distributions. An *m-geodesic* ("mixture") averages their probabilities, and an *e-geodesic* ("exponential") averages their
# logarithms. The theorem rests on an identity for any three distributions $p$, $r$ and $q$ without zeros. Class by class,

# %%
p_j, r_j, q_j = sp.symbols("p_j r_j q_j", positive=True)
excess = p_j * sp.log(p_j / q_j) - p_j * sp.log(p_j / r_j) - r_j * sp.log(r_j / q_j)
exact.identity(excess, (p_j - r_j) * sp.log(r_j / q_j)).rhs

# %% [markdown]
# is what $\mathrm{KL}(p\|q)$ has beyond $\mathrm{KL}(p\|r) + \mathrm{KL}(r\|q)$. The sum vanishes when the
# **m**-geodesic from $r$ to $p$, with direction $p - r$, is orthogonal to the **e**-geodesic from $r$ to $q$,
# with direction $\log q - \log r$.
#
# Appendix A.1 names them the other way round: it takes the soft labels as an m-geodesic, and joins $p$ to
# $q^*$ by an e-geodesic. That pairing suits the reversed divergence, $\mathrm{KL}(q\|p)$. The result is right
# all the same, because a line through a corner is a geodesic of *both* kinds: along it, the ratios of the
# other classes stay fixed and only one log ratio moves.

# %% tags=["hide-input"]
far_truth, far_hint = np.array([0.35, 0.6, 0.05]), np.array([0.1, 0.15, 0.75])
show.figure(
    figures.geodesics(far_truth, far_hint, 0.7),
    label="Figure 4",
    anchor="soft-figure-4",
    caption="The two kinds of straight line, after the paper's Figure 4. It is computed for $p = (0.35, 0.6, 0.05)$ and $A = (0.1, 0.15, 0.75)$, which "
    "lie far enough apart to separate the two geodesics.",
    alt="The same points in two coordinate systems. The line of soft labels is straight in both. The "
    "m-geodesic from p to the best label is straight only on the left, the e-geodesic only on the right.",
)

# %% [markdown]
# M-geodesics are straight on the left and e-geodesics on the right; the blue line is straight in both. Angles at $q^*$ are measured
# with the *Fisher inner product*, $\sum_j u_j v_j / q^*_j$, so neither panel shows them to the eye. Measured that way, the line of
# soft labels meets the m-geodesic at a right angle ({{ m_angle:.1f }}°), but not the e-geodesic ({{ e_angle:.1f }}°).

# %% tags=["hide-input"]
best = softlabels.mix([0], [far_hint], formulas.best_weight(far_truth[0], far_hint[0]))[0]
logs = np.log(far_truth / best)
along, m_way, e_way = np.eye(3)[0] - far_hint, far_truth - best, best * (logs - best @ logs)


def angle(u, v):
    return np.degrees(np.arccos((u @ (v / best)) / np.sqrt((u @ (u / best)) * (v @ (v / best)))))


show.values(m_angle=angle(along, m_way), e_angle=angle(along, e_way))
show.expect(np.isclose(angle(along, m_way), 90), "meets the m-geodesic at a right angle")
show.expect(abs(angle(along, e_way) - 90) > 5, "but not the e-geodesic")

# %% [markdown]
# <!-- anchor: soft-conditions -->
#
# ## Why the conditions are needed
#
# In each example $y$ is the first class.
#
# **A hint that repeats the label.** If $A = (1, 0)$ then $q = (1, 0)$ at every weight. Equation 5 fails for
# $p = (1/2, 1/2)$, and $A'$ is $0/0$. Likewise $q'$ is $0/0$ at $\lambda = 1$, whatever the hint.
#
# **A hint that leaves out a possible class.** For $p = (1/2, 1/4, 1/4)$ and $A = (0, 1, 0)$, the error at
# *any* weight is

# %%
p, A = exact.proportions(2, 1, 1), exact.proportions(0, 1, 0)  # try your own
error = exact.kl(p, exact.mix(A, lam))
error

# %% tags=["remove-input"]
show.expect(error == sp.oo, "Every weight is then a minimiser")

# %% [markdown]
# Every weight is then a minimiser, and equations 5 and 7 hold for only one of them. This is no curiosity:
# that hint is T1OC. {doc}`soft_theory_hellinger` takes it up.
#
# Theorem 4.1 survives both examples. In the first its variance is 0, and in the second it says $\infty = \infty$.
#
# **A slip that costs nothing.** Appendix A.2 says in passing that $\lambda \ge 0$, though section 3 allows any real weight. We follow
# section 3, and the proof needs it. For $p = (1/2, 1/2)$ and $A = (3/4, 1/4)$ the best weight is $-1$. Were it confined to
# $\lambda \ge 0$, the best label would be $A$ itself, and at $\lambda = 1/2$ equation 3 would be out by

# %%
p, A = exact.proportions(1, 1), exact.proportions(3, 1)  # try your own
q = exact.mix(A, sp.Rational(1, 2))
gap = sp.logcombine(4 * (exact.kl(p, q) - exact.kl(p, A) - exact.kl(A, q))) / 4
gap

# %% tags=["remove-input"]
show.expect(formulas.best_weight(p[0], A[0]) == -1 and bool(gap > 0), "the best weight is $-1$")

# %% [markdown]
# ## The checks
#
# Apart from its proof, each claim has a check that tries to break it with numbers. {doc}`The ledger <ledger>` reports these same checks.
# The cases have 2, 3, 5 or 10 classes, and include both ends of the weight's range. Many lie on the *edge of the simplex*, where some
# class has probability 0. They are held as fractions, so a zero is exactly zero.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "soft_theory_decomposition")
show.expect(verdicts["soft/theorem-4.1"] == "holds", "Theorem 4.1 holds as printed")
show.expect(
    verdicts["soft/lemma-4.2"] == verdicts["soft/theorem-4.3"] == "holds-with-conditions",
    "Lemma 4.2 and Theorem 4.3 hold once a few degenerate cases are ruled out",
)

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | Equation 4, the range of $\lambda$, one class's term, the slope of $\mathrm{kl}$ | sympy, for any number of classes |
# | Summing over classes; classes of probability 0 | argued in the text, and tried in the checks |
# | Equation 3 whole | sympy, for 2 to 4 classes |
# | The examples that need the conditions | exact arithmetic |
# | Cited theorems | none |
#
# ## Exercises
#
# ```{exercise}
# :label: soft-exercise-confidence
# A hint gives $y$ its true probability and spreads the rest evenly over the other classes. Compare its bias
# with that of label smoothing, which gives $y$ nothing and spreads everything evenly. What is each one's best
# weight?
# ```
#
# ```{solution} soft-exercise-confidence
# :class: dropdown
# Both have a uniform $A'$, so their biases are equal. The first has $a = s$ and $\lambda^* = 0$; the second has
# $a = 0$ and $\lambda^* = s$. They reach the same $q^*$. The confidence helps only by telling us where on the
# line to stop.
# ```
#
# ```{exercise}
# :label: soft-exercise-corner
# Does the corner matter? Replace $e_y$ by $(1/2, 1/2, 0)$ and mix it with $A = (1/2, 0, 1/2)$, so that
# $q = (1, \lambda, 1-\lambda)/2$. For which $p$ does equation 3 still hold?
# ```
#
# ```{solution} soft-exercise-corner
# :class: dropdown
# The minimiser $r$ has $r_2 : r_3 = p_2 : p_3$, so $p_j = 2(1-p_1)\,r_j$ for $j = 2, 3$. The excess
# $\sum_j (p_j - r_j) \log(r_j/q_j)$ is therefore $(1 - 2p_1)\,\mathrm{KL}(r\|q)$. It vanishes along the line only
# if $p_1 = 1/2$, when $p$ is on the line already. Being an m-geodesic is not enough.
# ```
