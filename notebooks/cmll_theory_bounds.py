# %% [markdown]
# # Does CMLL generalise?
#
# **Question.** If a model has a low CMLL loss on its training sample, must it have a low loss on new data? The paper
# {cite}`cmll2025` answers in two steps. Proposition 1 says that the loss changes gently with the logits, and Theorem 2 turns that into a
# bound on the *gap* between true risk and sample risk.
#
# **Answer.** Both are false as stated, and both can be repaired. For a linear model, the repaired bound falls as $1/\sqrt n$ with the
# number of examples, as the paper's does. But at the paper's settings it is thousands of times larger than the loss itself.
#
# **You need** {doc}`cmll_theory_loss`. It helps to have met Rademacher complexity, as in {cite:t}`mohri2018`.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch

from properlabels import losses
from properlabels.claims.cmll.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.cmll import witnesses

style.use()

# %%
import math
from itertools import product

import sympy as sp

from properlabels.theory.cmll import bounds, exact, memorisers

# %% [markdown]
# <!-- claim: cmll/proposition-1 -->
#
# ## Proposition 1 is false
#
# A loss is *$\mu$-Lipschitz* if moving the batch's logits a Euclidean distance $d$ changes it by at most $\mu d$.
#
# ```{admonition} Proposition 1, as claimed
# For every $\lambda>0$, CMLL is Lipschitz in the Euclidean norm.
# ```
#
# The paper gives no proof. The trouble is that a correlation ignores scale, so a nearly flat column of scores can
# be turned around by a tiny change. Take three examples with two equal labels, so that the labels' correlation is 1. Fix one label's
# scores at $(1/2, 0, -1/2)$. Let the other's be $(e, 0, -e)$ for a small $e$, and then negate them.

# %%
e, eps, lam = sp.symbols("e epsilon lambda", positive=True)
labels = [[1, -1, -1], [1, -1, -1]]  # try your own
fixed = [sp.Rational(1, 2), 0, -sp.Rational(1, 2)]

jump = lam * (exact.mismatch([[-e, 0, e], fixed], labels) - exact.mismatch([[e, 0, -e], fixed], labels))
distance = 2 * sp.sqrt(2) * sp.atanh(e)  # between the two batches of logits
jump

# %% tags=["remove-input"]
show.expect(jump == 2 * lam, r"The penalty changes by $2\lambda$")
show.expect(sp.limit(jump / distance, e, 0) == sp.oo, "So CMLL is not even continuous")

# %% [markdown]
# The penalty changes by $2\lambda$ however small $e$ is, while the change in cross-entropy vanishes. So CMLL is not even
# continuous, in the logits or in the probabilities.
#
# The authors' code adds a *floor* $\varepsilon=10^{-8}$ to each variance. That turns the jump into a steep ramp.

# %% tags=["hide-input"]
sizes = np.linspace(-0.3, 0.3, 241)
batches = [torch.tensor([[size, 0.5], [0, 0], [-size, -0.5]], dtype=torch.float64).atanh() for size in sizes]
targets = torch.tensor(labels).T > 0

fig, ax = plt.subplots(figsize=(6, 3.4))
for power, line in ((-8, "-"), (-4, "--"), (-2, ":")):
    values = [losses.correlation_penalty(logits, targets, eps=10.0**power).item() for logits in batches]
    ax.plot(sizes, values, line, linewidth=2, label=rf"$\varepsilon=10^{{{power}}}$")
ax.set(xlabel="size $e$ of the first score column", ylabel="penalty")
fig.legend(loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption="The library's penalty on the three constructed examples, for three variance floors.",
    alt="The penalty steps from 2 to 0 as e passes zero. Larger floors smooth the step into a slope.",
    anchor="cmll-floor-ramp",
)

# %% [markdown]
# The ramp is about $\sqrt\varepsilon$ wide, so its slope is of order $1/\sqrt\varepsilon$. That is the whole repair.

# %% tags=["remove-input"]
theory.reply(CLAIMS, "cmll/proposition-1")

# %% [markdown]
# <!-- claim: cmll/proposition-1-repaired -->
#
# ```{prf:proposition} The Lipschitz constant, repaired
# :label: cmll-lipschitz
# :nonumber:
# Take $K$ labels, batches of $b\ge2$, and a score function with $|\phi'|\le1$. Compute variances with the divisor $b-1$, and add $\varepsilon>0$ to each. Then printed
# CMLL is Lipschitz in the logits, with
#
# $$\begin{aligned} \mu = {} &\sqrt{K/b} \\ &+\lambda(K-1)\sqrt{\frac K{(b-1)\varepsilon}}. \end{aligned}$$
#
# For the released form, divide the first term by $K$ and the second by $K(K-1)/2$. For $\phi=2q-1$, halve the second.
# ```
#
# ```{prf:proof}
# Each of the $bK$ partial derivatives of cross-entropy is $(q-y)/b$, so its gradient has norm at most $\sqrt{K/b}$.
#
# Let $c_i$ be score column $i$, centred and divided by $\sqrt{b-1}$. The floored correlation is
# $r_{ij}=u(c_i)\cdot u(c_j)$, where $u(c)=c/\sqrt{|c|^2+\varepsilon}$. We have $|u|<1$, and $u$ is
# $1/\sqrt\varepsilon$-Lipschitz by its Jacobian, below. Squashing and centring do not increase distances. So if column $i$
# of the logits moves by $d_i$, then $r_{ij}$ moves by at most $(d_i+d_j)/\sqrt{(b-1)\varepsilon}$, and the mismatch by no
# more. Each column belongs to $K-1$ pairs, and $\sum_i d_i\le\sqrt K\,d$ by Cauchy–Schwarz.
# ```
#
# The map $u$ commutes with rotations, so it is enough to differentiate it at a point on the first axis. Two coordinates
# then stand for any number: one along $c$, and one across it.

# %%
along, across = sp.symbols("c c_perp", real=True)
column = sp.Matrix([along, across])
jacobian = sp.simplify((column / sp.sqrt(column.dot(column) + eps)).jacobian(column).subs(across, 0))
assert jacobian.is_diagonal()
for entry in jacobian.diagonal():
    assert entry.is_positive and sp.factor(1 / eps - entry**2).is_nonnegative
jacobian

# %% [markdown]
# Both diagonal entries are positive and at most $1/\sqrt\varepsilon$. To test the constant, we take the largest gradient of the
# library's loss over seeded random batches, and over batches built to be steep, in which a third of the columns are flat.

# %% tags=["hide-input"]
rows = []
for count, weight, floor, form in [
    (20, 0, 1e-8, "printed"),
    (2, 1, 1e-8, "printed"),
    (20, 1, 1e-8, "printed"),
    (20, 1, 1e-2, "printed"),
    (80, 1, 1e-8, "released"),
]:
    mu = bounds.lipschitz_constant(count, 32, weight, floor, form)
    found = bounds.steepest_gradient(count, 32, weight, floor, form)
    show.expect(
        (mu / 3 if weight else 0.999 * mu) < found <= mu, "The constant is attained without the penalty"
    )
    rows.append([form, f"{mu:,.1f}", f"{found / mu:.0%}", count, weight, f"{floor:.0e}"])
show.table(
    pd.DataFrame(rows, columns=["Form", "Constant μ", "Share reached", "K", "λ", "ε"]),
    caption="The repaired constant for batches of 32, and how much of it a real gradient reaches.",
    index=False,
    anchor="cmll-lipschitz-constants",
)

# %% [markdown]
# The constant is attained without the penalty, and is within a factor of three with it. So its size is real, and not an
# artefact of the proof. In the printed form it grows as $K^{3/2}$.
#
# <!-- claim: cmll/theorem-2 -->
#
# ## Theorem 2 is false
#
# ```{admonition} Theorem 2, as claimed
# Let the loss be at most $M$ and $\mu$-Lipschitz, and let every logit of every predictor in a class be at most $B$ in
# size. With probability $1-\delta$ over $n$ examples, every predictor's true risk $R$ and sample risk $\hat R$ satisfy
#
# $$\begin{aligned} R\le\hat R&+\frac{2\sqrt2\,\mu KB}{\sqrt n} \\ &+3M\sqrt{\frac{\log(2/\delta)}{2n}}. \end{aligned}$$
# ```
#
# The statement does not spell out "every predictor", but the proof takes a supremum over the class, and a bound for a
# *trained* model needs it. Notice that nothing in the bound measures how rich the class is. It would promise that a
# model which memorises its sample generalises.
#
# Take one label, so that there is no penalty and Proposition 1 plays no part. Let $x$ be uniform on $[0,1]$ and the label a
# fair coin. Let the class hold every function into the logits $\pm\log3$, that is, the probabilities $1/4$ and $3/4$. Then
# $B=\log3$ and $M=\log4$, and $\mu=4$ serves for logits or probabilities. Almost surely no input repeats, so some function
# gives $3/4$ to every sampled label. On fresh labels, any function is right half of the time.

# %%
n = sp.Symbol("n", positive=True)
confidence, delta = sp.Rational(3, 4), 0.05  # try your own, with a confidence above 1/2
right, wrong = -sp.log(confidence), -sp.log(1 - confidence)
gap = (right + wrong) / 2 - right

B, M, mu = wrong - right, wrong, 1 / (1 - confidence)
allowed = 2 * sp.sqrt(2) * mu * B / sp.sqrt(n) + 3 * M * sp.sqrt(sp.log(2 / delta) / (2 * n))
print(f"The gap is {float(gap):.3f}. At n = 10,000 the theorem allows {float(allowed.subs(n, 10_000)):.3f}.")

# %% tags=["remove-input"]
stated = bounds.printed_allowance(float(mu), 1, float(B), float(M), 10_000, delta)
show.expect(
    math.isclose(allowed.subs(n, 10_000), stated) and stated < float(gap),
    "With 10,000 examples it allows only",
)
show.expect(sp.limit(allowed, n, sp.oo) == 0, "the theorem's allowance tends to 0")

# %% [markdown]
# This *memoriser* has a gap $R-\hat R$ of {{ gap:.3f }} at every sample size, while the theorem's allowance tends to 0. At
# $\delta=0.05$ the theorem fails, with probability 1, from {{ first_failure:, }} examples on. With 10,000 examples it allows only
# {{ allowed:.3f }}.
#
# More labels do not help. With $K$ copies of that label, the memoriser pays no penalty on its sample, and its gap is at
# least $K$ times as large.
#
# ### The paper's bound on the norm
#
# Just after its Assumption 1, the paper remarks that every predictor $h$ in the class is taken to have $\|h\|_2\le\Lambda$. Does that
# rule out the memoriser? If it is the norm of the output, no: ours has $\Lambda=\log3$.
#
# It could also be the norm of the weights. So take a *linear* model, $z=w\cdot x$, whose input is *one-hot*: a vector of
# $10^9$ entries, of which one, chosen at random, is 1 and the rest are 0. Each input then has a weight of its own. Let the class hold the
# $w$ with entries of size at most $B=\log3$, and norm at most $\Lambda=100\log3$. With probability above 0.95,
# 10,000 examples all have different inputs. A memoriser then sets the weight of each input that it has seen to $\pm\log3$, and leaves the rest at 0.

# %%
head = memorisers.linear_head(inputs=10**9, examples=10_000)  # try your own
head

# %% tags=["remove-input"]
show.values(
    gap=float(gap),
    first_failure=int(sp.ceiling((allowed.subs(n, 1) / gap) ** 2)),
    allowed=float(allowed.subs(n, 10_000)),
    head_gap=head.gap,
)
show.expect(1 - math.comb(10_000, 2) / 10**9 > 0.95, "With probability above 0.95")
show.expect(head.norm <= 100 * math.log(3) + 1e-9, "It is in the class")
show.expect(head.gap > 2 * float(allowed.subs(n, 10_000)), "more than twice the allowance")

# %% [markdown]
# It is in the class, and its gap is {{ head_gap:.3f }}, more than twice the allowance. No choice of $\Lambda$ can rescue a bound in which
# $\Lambda$ does not appear.

# %% tags=["remove-input"]
theory.reply(CLAIMS, "cmll/theorem-2")

# %% [markdown]
# ### The steps that fail
#
# Besides resting on Proposition 1, the proof has two gaps.
#
# **It moves a supremum outside an expectation.** A class's *Rademacher complexity* says how well it can fit pure noise. Draw a random sign
# $\sigma_i$ for each example, *then* pick the function $z$ that makes the mean of $\sigma_iz(x_i)$ largest, and average over the draws.
# The proof bounds this by Khintchine's inequality, which is about *one* function, fixed before the draw. Take all four functions from two
# points to $\pm1$. Their complexity is 1, and the proof bounds it by $1/\sqrt2$:

# %%
points = 2  # try your own
patterns = [sp.Matrix(signs) for signs in product((-1, 1), repeat=points)]
complexity = sum(max(signs.dot(z) for z in patterns) for signs in patterns) / (points * len(patterns))
khintchine = max(z.norm() for z in patterns) / points
print(f"Complexity: {complexity}. The proof's bound: {khintchine}.")

# %% tags=["remove-input"]
show.expect(
    (complexity, khintchine) == (1, 1 / sp.sqrt(2)), "Their complexity is 1, and the proof bounds it by"
)

# %% [markdown]
# This is the step that the memoriser exploits.
#
# **It treats the loss as an average over examples.** McDiarmid's inequality {cite}`mcdiarmid1989` says that a quantity stays near its mean if no single
# example can move it much. The proof applies it as if one
# example could move the sample risk by only $M/n$. But one example can reverse a correlation over the whole sample. Let
# both score columns be $(1/2,0,\dots,0)$, and negate one of the two nonzero scores:

# %%
half, shares = sp.Rational(1, 2), [1 / n, 1 - 1 / n]  # one example, and the n - 1 others
moved = exact.covariance([-half, 0], [half, 0], shares) / exact.covariance([half, 0], [half, 0], shares)
assert sp.simplify(moved) == -1

# %% [markdown]
# The correlation goes from 1 to $-1$ for every $n$. With equal labels, the penalty moves by $2\lambda$.
#
# ## A bound that holds
#
# The independent units are batches, not examples, and the complexity of the class has to stay in the bound.
#
# <!-- claim: cmll/theorem-2-repaired -->
#
# ```{prf:theorem} The generalisation bound, repaired
# :label: cmll-generalisation
# :nonumber:
# Split $n$ independent examples into $n/b$ batches, in a way fixed in advance. Let $\hat R$ be the mean over them of the loss with a variance
# floor, and $R$ its expectation. Let the loss lie in $[0,M]$, and take $\mu$ from the {prf:ref}`repaired proposition <cmll-lipschitz>`. With
# probability at least $1-\delta$, every predictor $z$ in the class has
#
# $$\begin{aligned}
# R\le\hat R&+2\sqrt2\,\mu b\,\mathfrak R_n\\
# &+M\sqrt{\frac{b\log(1/\delta)}{2n}},
# \end{aligned}$$
#
# where the Rademacher complexity is, with independent random signs $\sigma_{ik}$,
#
# $$\mathfrak R_n=\mathbb E\sup_z\frac1n\sum_{i,k}\sigma_{ik}z_k(x_i).$$
# ```
#
# ```{prf:proof}
# The $m=n/b$ batches are independent and identically distributed. Let $G$ be the largest value of $R-\hat R$ in the class,
# which we assume measurable. Replacing one batch changes $G$ by at most $M/m$. So by McDiarmid's inequality, with
# probability $1-\delta$,
#
# $$G\le\mathbb E\,G+M\sqrt{\frac{\log(1/\delta)}{2m}}.$$
#
# Symmetrisation {cite}`mohri2018` gives $\mathbb E\,G\le\frac2m\mathbb E\sup_z\sum_t\sigma_t\ell_t(z)$, where $\ell_t$ is the loss
# on batch $t$. Given the labels, $\ell_t$ is a $\mu$-Lipschitz function of that batch's $bK$ logits. Maurer's vector
# contraction inequality {cite}`maurer2016` bounds the expected supremum by $\sqrt2\,\mu$ times the same expression with one
# sign for each logit, which is $\sqrt2\,\mu n\mathfrak R_n$.
# ```
#
# Those three inequalities are cited, not proved here. The bookkeeping is done by sympy, for any $K$, $b$ and $n$:

# %%
M, m, b, mu, rad, delta = sp.symbols(r"M m b mu \mathfrak{R}_n delta", positive=True)
deviation = sp.Symbol("t", positive=True)
tail = sp.exp(-2 * deviation**2 / (m * (M / m) ** 2))  # McDiarmid's bound on P(G > E G + t)
concentration = M * sp.sqrt(sp.log(1 / delta) / (2 * m))
assert sp.simplify(tail.subs(deviation, concentration)) == delta

repaired = (2 / m * sp.sqrt(2) * mu * n * rad + concentration).subs(m, n / b)
values = {mu: 3, rad: 0.1, M: 2, n: 640, b: 32, delta: 0.05}
assert math.isclose(repaired.subs(values), bounds.repaired_allowance(*values.values()))

# %% [markdown]
# The bound holds for the whole class at once, so training may shuffle its batches as it likes. With logits at most $B$ in
# size, the printed form has a loss of at most
#
# $$M=K\log(1+e^B)+\lambda K(K-1).$$
#
# ### Are the factors needed?
#
# Neither $2\sqrt2$ nor $b$ can be dropped. Let every label be present, let no input repeat, and leave out the penalty. A predictor gives
# each input one logit for all its labels, $-9$ or $-7$; there, cross-entropy is almost as steep as it ever gets. A memoriser gives $-7$ to
# its sample alone. We compare its gap with the repaired bound, on a sample so large that only the complexity term is left.

# %%
two_labels = memorisers.TwoLevels(num_labels=2, batch_size=1)  # try your own
large_batch = memorisers.TwoLevels(num_labels=1, batch_size=128)
reached = [
    case.gap / bounds.repaired_allowance(*case.arguments(examples=2**40, delta=0.05))
    for case in (two_labels, large_batch)
]
print("Share of the bound reached:", [round(float(share), 4) for share in reached])

# %% tags=["remove-input"]
show.values(two_labels=reached[0], without_b=large_batch.batch_size * reached[1])
show.expect(0.999 < reached[0] <= 1, "cannot be lowered")
show.expect(reached[1] <= 1 < large_batch.batch_size * reached[1], "is within the bound, but")

# %% [markdown]
# With two labels the gap reaches {{ two_labels:.2% }} of the bound, so $2\sqrt2$ cannot be lowered. With batches of 128 the gap is within
# the bound, but {{ without_b:.0f }} times what it would allow without the factor $b$. That example needs only $\sqrt b$, so we do not claim
# that $b$ is the best possible factor.
#
# ### Against the real gap
#
# We try the bound on two classes whose complexity and true risk can be computed. The first is the coin-flip memoriser's, on a finite set
# of inputs. The second holds every table of logits $\pm\log3$ on the three inputs and two labels of the
# {doc}`previous chapter <cmll_theory_properness>`, with $b=4$, $\lambda=1$ and $\varepsilon=0.01$.

# %% tags=["hide-input"]
logit, inputs = math.log(3), 10_000
counts = [100, 400, 1600, 6400, 25_600, 102_400]
memorised = [bounds.memoriser_gaps(inputs, n, 5).mean() for n in counts]
claimed = [bounds.printed_allowance(4, 1, logit, math.log(4), n, 0.05) for n in counts]
complexities = [bounds.sign_table_complexity(np.full(inputs, 1 / inputs), 1, logit, n) for n in counts]
mended = [
    bounds.repaired_allowance(1, c, math.log(4), n, 1, 0.05)
    for c, n in zip(complexities, counts, strict=True)
]

tables = bounds.SignTables(witnesses.THREE_INPUTS, 4, logit, weight=1.0, eps=0.01)
gaps = np.array([tables.worst_gaps(n, 400) for n in counts])
allowances = np.array([tables.allowance(n, 0.05) for n in counts])
quantiles = np.quantile(gaps, 0.95, axis=1)

fig, (left, right) = plt.subplots(1, 2, figsize=(6.5, 3.8))
left.loglog(counts, mended, "s-", color=style.BLUE, label="repaired bound")
left.loglog(counts, claimed, "^--", color=style.RED, label="printed bound")
left.loglog(counts, memorised, "o-", color=style.BLACK, label="real gap")
left.set(title=f"Memoriser, {inputs:,} inputs", xlabel="examples $n$", ylabel="gap: true less sample risk")
right.loglog(counts, allowances, "s-", color=style.BLUE)
right.loglog(counts, quantiles, "o-", color=style.BLACK)
right.set(title="Two labels, three inputs", xlabel="examples $n$")
left.minorticks_off()
right.minorticks_off()
fig.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption="Bounds at $\\delta=0.05$ on constructed data. The real gap is the mean of 5 samples on the left. On the "
    "right it is the 95th percentile, over 400 samples, of the worst gap in the class.",
    alt="Left: the printed bound falls below the memoriser's real gap, and the repaired bound stays above it. Right: the "
    "repaired bound and the real gap fall in parallel, far apart.",
    anchor="cmll-bounds-and-gaps",
)
looseness = allowances / quantiles
show.values(samples=gaps.size, least=looseness.min(), most=looseness.max())
show.expect(memorised[-1] > claimed[-1], "the printed bound falls below the real gap")
show.expect(np.less(memorised, mended).all(), "the repaired one stays above it")
show.expect((gaps <= allowances[:, None]).all(), "holds in all")
show.expect(looseness.max() < 1.5 * looseness.min(), "falls at the same rate as the real gap")

# %% [markdown]
# On the left, the printed bound falls below the real gap. That gap shrinks only once inputs start to repeat. Of the two bounds, only the repaired one stays above it. On the
# right, the repaired bound holds in all {{ samples:, }} samples. It falls at the same rate as the real gap, but is {{ least:.0f }} to
# {{ most:.0f }} times too large.
#
# For a linear model with weights of norm at most $W$, on inputs of norm at most $X$, we have
# $\mathfrak R_n\le KWX/\sqrt n$ ({ref}`cmll-linear`). With $B=WX$ that is the paper's own $KB/\sqrt n$. So its
# dependence on $K$ is right for such a class, apart from the $K$ inside $\mu$ and $M$.
#
# Even so, the bound is no practical guarantee. Take the released form and the paper's COCO setting: 80 labels, 82,081 examples and batches
# of 32. For a linear model with $B=10$, the bound allows a gap of about {{ at_scale:, }}, for a loss that stays below {{ ceiling }}. And a
# small gap would only mean a low CMLL risk, which the true probabilities do not minimise.

# %% tags=["hide-input"]
count, examples, largest = 80, 82_081, 10
constant = bounds.lipschitz_constant(count, 32, 1, 1e-8, "released")
ceiling = math.log1p(math.exp(largest)) + 2
at_scale = bounds.repaired_allowance(
    constant, count * largest / math.sqrt(examples), ceiling, examples, 32, 0.05
)
show.values(at_scale=int(round(at_scale, -3)), ceiling=math.ceil(ceiling))
show.expect(at_scale > 1000 * ceiling, "thousands of times larger than the loss itself")

# %% [markdown]
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "cmll_theory_bounds")
show.expect(
    verdicts["cmll/proposition-1"] == verdicts["cmll/theorem-2"] == "refuted", "Both are false as stated"
)
show.expect(
    verdicts["cmll/proposition-1-repaired"] == verdicts["cmll/theorem-2-repaired"] == "holds",
    "both can be repaired",
)

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | The counterexamples to Proposition 1 and Theorem 2, and the two steps that fail | exact arithmetic and sympy |
# | The counterexample with a bounded norm | argued in the text; its gap computed on one seeded sample |
# | The repaired constant $\mu$ | argued in the text; the Jacobian by sympy; tried on the library's gradients |
# | McDiarmid's inequality, symmetrisation, Maurer's contraction inequality, Cauchy–Schwarz | cited |
# | Putting those together | sympy, for any number of labels and any batch size |
# | That $2\sqrt2$ and a factor for the batch size are needed | computed without sampling, from the library's loss |
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-linear
# Let $z_k(x)=w_k\cdot x$, with $|w_k|\le W$ and $|x|\le X$. Show that $\mathfrak R_n\le KWX/\sqrt n$. Why does this
# argument work, where the paper's does not?
# ```
#
# ```{solution} cmll-linear
# :class: dropdown
# For each label, the supremum over $w_k$ is $W\,|\sum_i\sigma_{ik}x_i|/n$. By Jensen's inequality the expected norm is at
# most $(\sum_i|x_i|^2)^{1/2}\le X\sqrt n$. Add up over the $K$ labels. Linearity let us take the supremum *first*, which
# left one random vector to average.
# ```
#
# ```{exercise}
# :label: cmll-floor
# A larger $\varepsilon$ lowers $\mu$. Does it also make the loss proper?
# ```
#
# ```{solution} cmll-floor
# :class: dropdown
# No. As $\varepsilon$ grows, the floored correlation approaches the covariance divided by $\varepsilon$. Matching
# covariances would be harmless for labels that are independent given the input, with $\phi=2q-1$ and large batches. But
# if they are dependent, $\operatorname{Cov}(y_i,y_j)\ne\operatorname{Cov}(p_i,p_j)$ in general, and the penalty
# again has a slope at the truth.
# ```
