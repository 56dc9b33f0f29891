# %% [markdown]
# # The correlated multi-label loss
#
# **Question.** A photograph can show a cow and grass at once, and the two tend to appear together. Cross-entropy scores each label
# alone. The CMLL paper {cite}`cmll2025` adds a natural wish: over a batch, the model's outputs for two labels should be
# as correlated as the labels themselves. What exactly does its loss compute, and does its Lemma 1 justify that wish?
#
# **Answer.** The loss is cross-entropy plus a penalty on mismatched correlations. Its definition, equation 3, has a misprinted sign,
# which the authors' code does not share. Lemma 1 is false: a wrong prediction can lower the penalty. A version holds for a model that is
# confidently right.
#
# **You need** cross-entropy and logits, from the {doc}`primer <primer>`, and Pearson's correlation.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from properlabels.claims.cmll.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.cmll import bounds

style.use()

# %%
from itertools import product

import numpy as np
import sympy as sp

from properlabels.theory.cmll import exact

# %% [markdown]
# ## Four examples by hand
#
# A model gives a logit $z$ for each of $K$ labels, and predicts the probability $q=\sigma(z)$. An increasing function
# $\phi$ squashes each logit into a *score* between $-1$ and 1. One label's values over a batch of $b$ examples form a *column*.
#
# Here are two labels over a batch of four, with present coded $+1$ and absent $-1$. Every score has the sign of its label, so every
# prediction is correct. You can change any line marked `# try your own`, and run it in this page or in the notebook.

# %%
labels = [[1, 1, -1, -1], [1, -1, 1, -1]]  # try your own
scores = (sp.Matrix([[1, 1, -2, -1], [1, -2, 1, -1]]) / 4).tolist()  # try your own

r, tau = exact.correlation(*scores), exact.correlation(*labels)
print(f"r = {r}, τ = {tau}")

# %% tags=["remove-input"]
show.expect(
    (r, tau) == (-sp.Rational(1, 3), 0), r"The scores have correlation $r=-1/3$ and the labels $\tau=0$"
)

# %% [markdown]
# The scores have correlation $r=-1/3$ and the labels $\tau=0$. We call $|r-\tau|$ the *mismatch* of the pair. The library
# computes it from the logits, with $\phi=\tanh$:

# %% tags=["needs-torch"]
import torch

from properlabels import losses

logits = torch.tensor(np.array(scores, dtype=float).T).atanh()
targets = torch.tensor(labels).T > 0
round(losses.correlation_penalty(logits, targets).item(), 6)

# %% [markdown]
# ## The loss
#
# ```{prf:definition} CMLL
# :label: cmll-definition
# :nonumber:
# Let $r_{ij}$ be the correlation of the scores of labels $i$ and $j$ over a batch, and $\tau_{ij}$ that of the labels.
# Let $C$ be the cross-entropy, summed over labels and averaged over the batch. For one label $y\in\{0,1\}$ it is
#
# $$-y\log q-(1-y)\log(1-q).$$
#
# With a *penalty weight* $\lambda$, the loss is
#
# $$\ell=C+\lambda\sum_{i<j}|r_{ij}-\tau_{ij}|.$$
# ```
#
# A constant column has no correlation, and the paper does not say what to do then. Like the authors' code, we take it
# to be 0.
#
# <!-- claim: cmll/equation-3 -->
#
# ### Equation 3 has a misprinted sign
#
# The paper prints the cross-entropy without its minus signs, and declares $y\in\{-1,+1\}$. Let a label be present with probability
# $p$. With that sign, the expected loss falls without limit as the prediction $q$ goes to 0:

# %%
q, p = sp.symbols("q p", positive=True)


def log_likelihood(y):
    return y * sp.log(q) + (1 - y) * sp.log(1 - q)


limit = sp.limit(p * log_likelihood(1) + (1 - p) * log_likelihood(0), q, 0)
assert limit == -sp.oo
limit

# %% [markdown]
# After negating it, the coding of an absent label still matters. Here is the $q$ at which the expected loss is flat when absence is coded $-1$,
# and when it is coded 0:

# %%
stationary = [
    sp.solve(sp.diff(-p * log_likelihood(1) - (1 - p) * log_likelihood(absent), q), q)[0]
    for absent in (-1, 0)
]
assert stationary == [2 * p - 1, p]
sp.Tuple(*stationary)

# %% [markdown]
# Only the second is the truth. The sign and the coding are slips of notation: the authors' code uses ordinary cross-entropy.

# %% tags=["remove-input"]
theory.reply(CLAIMS, "cmll/equation-3")

# %% [markdown]
# ### Two forms of the loss
#
# The authors' code differs from their equation in one way that does matter, so this book treats two forms.
#
# - The **printed form** is equation 3 with both slips mended, as in the {prf:ref}`definition above <cmll-definition>`. It *sums* over
#   the $K$ labels and over their $K(K-1)/2$ pairs.
# - The **released form** is what the authors' code computes. It *averages* over labels and over pairs.
#
# Dividing the printed form by $K$ turns it into the released form with this weight:

# %%
K, lam, mean_entropy, mean_mismatch = sp.symbols("K lambda C m", positive=True)
printed = K * mean_entropy + lam * K * (K - 1) / 2 * mean_mismatch
equivalent = sp.factor(sp.diff(printed / K, mean_mismatch))
equivalent

# %% tags=["hide-input"]
rng, rows = np.random.default_rng(0), {}
for name, count in (("WIDER", 14), ("VOC", 20), ("COCO", 80)):
    z, y = torch.tensor(rng.normal(size=(32, count))), torch.tensor(rng.random((32, count)) < 0.3)
    weight = float(equivalent.subs({K: count, lam: 1}))
    same = losses.cmll(z, y, form="printed") / count, losses.cmll(z, y, weight=weight)
    show.expect(bool(torch.isclose(*same)), "turns it into the released form")
    rows[name] = {"Labels": count, "Released weight": weight}
show.table(
    pd.DataFrame.from_dict(rows, orient="index"),
    caption="The released weight that equals a printed weight of 1, on the paper's three data sets.",
    anchor="cmll-equivalent-weights",
)
show.values(least=rows["WIDER"]["Released weight"], most=rows["COCO"]["Released weight"])

# %% [markdown]
# The paper and the code both set $\lambda=1$, so the printed penalty is {{ least:g }} to {{ most:g }} times as strong as the released one.
#
# The paper also leaves the score $\phi$ open. The code uses $\tanh z$. The proof of Theorem 1 correlates the
# probabilities themselves, which amounts to $\phi=2q-1$. The library offers either, with $\tanh$ as the default.
#
# <!-- claim: cmll/lemma-1 -->
#
# ## Lemma 1 is false
#
# The lemma is the paper's reason for the penalty: a model's errors should show up as mismatch.
#
# ```{admonition} Lemma 1, as claimed
# Suppose that every prediction in a data set is correct. Negate all the labels of one example. Then no pair's mismatch
# goes down.
# ```
#
# The four examples above refute it. Negate the labels of the first:

# %%
flipped = [[-column[0], *column[1:]] for column in labels]
before, after = exact.mismatch(scores, labels), exact.mismatch(scores, flipped)
print(f"Mismatch before: {before}. After: {after}.")

# %% tags=["remove-input"]
show.expect((before, after) == (sp.Rational(1, 3), 0), "The mismatch falls from $1/3$ to 0")

# %% [markdown]
# The mismatch falls from $1/3$ to 0. The penalty is *perfectly* satisfied once the model is wrong about both labels of
# an example.
#
# **Where the proof fails.** It first replaces the denominators of four correlations by their common minimum. That does
# not bound a difference of absolute values. It then concludes that correct predictions bring the scores' inner product
# closer to the labels', which restates the lemma. A correct prediction fixes only the sign of a score, while a
# correlation depends on the sizes too.

# %% tags=["remove-input"]
theory.reply(CLAIMS, "cmll/lemma-1")

# %% [markdown]
# No smaller counterexample exists, unless a label is constant. With two or three examples, a flip that leaves both labels
# varying never changes their correlation:


# %%
def changes(size):
    """For each pair of label columns, whether flipping the first example changes their correlation."""
    for pair in product(product((-1, 1), repeat=size), repeat=2):
        flipped = [(-column[0], *column[1:]) for column in pair]
        if all(len(set(column)) == 2 for column in (*pair, *flipped)):
            yield exact.correlation(*flipped) != exact.correlation(*pair)


can_change = {size: any(changes(size)) for size in (2, 3, 4)}
can_change

# %% tags=["remove-input"]
show.expect(can_change == {2: False, 3: False, 4: True}, "No smaller counterexample exists")

# %% [markdown]
# ## What is true instead
#
# The intuition is sound for a model that is *confidently* right.
#
# <!-- claim: cmll/lemma-1-repaired -->
#
# ```{prf:proposition} Lemma 1, repaired
# :label: cmll-lemma-repaired
# :nonumber:
# Let two label columns, coded $\pm1$, have standard deviation at least $s$. Let each score column, or a positive
# multiple of it, lie within root-mean-square distance $\eta<s$ of its labels. Then
#
# $$|r-\tau|\le 2\eta/s.$$
#
# So a flip that moves $\tau$ by at least $4\eta/s$ cannot lower the mismatch.
# ```
#
# ```{prf:proof}
# A correlation is the cosine of the angle between two centred columns. Centring does not increase distances, so each
# centred score column lies in a ball of radius $\eta$ about a vector of length at least $s$. It is therefore turned from
# that vector by at most $w=\arcsin(\eta/s)$. Angles obey the triangle inequality, so the angle between the scores differs
# from that between the labels by some $2d$ with $|d|\le w$. The cosine then changes by at most $2|\sin d|\le2\eta/s$, by
# the identity below, in which $m$ is the mean of the two angles.
#
# If the flip moves the label correlation to $\tau'$, then $|r-\tau'|\ge|\tau-\tau'|-|r-\tau|$. This is at least
# $2\eta/s$, and so at least the old mismatch.
# ```

# %%
middle, d = sp.symbols("m d", real=True)
change = sp.simplify(sp.cos(middle - d) - sp.cos(middle + d))
assert change == 2 * sp.sin(middle) * sp.sin(d)
change

# %% [markdown]
# The identity is symbolic, and the argument holds for every batch size. To test it, we draw random label columns and
# disturb them, half of the time at random and half of the time by turning each column towards the other.

# %% tags=["hide-input"]
error, spread, mismatch = bounds.mismatch_trials(600, seed=0).T
ratio = mismatch / bounds.mismatch_bound(error, spread)

fig, ax = plt.subplots(figsize=(6, 3.8))
ax.plot([0, 1], [0, 2], color=style.BLACK, label=r"bound $2\eta/s$")
ax.scatter((error / spread)[::2], mismatch[::2], s=12, marker="s", color=style.RED, label="turned together")
ax.scatter((error / spread)[1::2], mismatch[1::2], s=12, color=style.BLUE, label="random errors")
ax.set(xlabel=r"relative error of the scores, $\eta/s$", ylabel=r"mismatch $|r-\tau|$")
fig.legend(loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption=f"The repaired lemma on {len(ratio)} constructed batches of 4 to 16 examples.",
    alt="Mismatch against score error. Every point lies under a straight line, and some touch it.",
    anchor="cmll-mismatch-bound",
)
show.values(closest=ratio.max(), median=np.median(ratio[1::2]))
show.expect(ratio.max() <= 1, "No point crosses the line")
show.expect(ratio.max() > 0.98, "the constant 2 has little to spare")
show.expect(np.median(ratio[1::2]) < np.median(ratio[::2]), "Random errors are gentler")

# %% [markdown]
# No point crosses the line. The closest reaches {{ closest:.1% }} of it, so the constant 2 has little to spare. Random errors are
# gentler: their median is {{ median:.0% }} of the bound.
#
# The repair asks for scores near $\pm1$. A *calibrated* model gives such scores only when the labels are nearly
# certain. Otherwise its scores should stay away from the labels, and nothing makes their correlation match. The
# {doc}`next chapter <cmll_theory_properness>` shows what that costs.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "cmll_theory_loss")
show.expect(verdicts["cmll/equation-3"] == "misprint", "has a misprinted sign")
show.expect(verdicts["cmll/lemma-1"] == "refuted", "Lemma 1 is false")
show.expect(verdicts["cmll/lemma-1-repaired"] == "holds", "A version holds for a model")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | The sign and the coding in equation 3; the weight that links the two forms | sympy, for any number of labels |
# | The counterexample to Lemma 1, and that none is smaller | exact arithmetic; every case of 2 or 3 examples listed |
# | The repaired lemma: how far a column can turn | argued in the text, and tried on random batches |
# | The repaired lemma: the difference of cosines | sympy |
# | Angles between vectors obey the triangle inequality | cited |
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-shrink
# Multiply every score in a batch by $1/1000$. What happens to the penalty? What does that say about using it alone?
# ```
#
# ```{solution} cmll-shrink
# :class: dropdown
# Nothing happens, because a correlation ignores the scale of each column. It ignores shifts too. The penalty alone
# cannot tell a confident model from a hesitant one, nor, if every score is negated, a right one from a wrong one.
# ```
#
# ```{exercise}
# :label: cmll-rare
# A label occurs in 2% of examples. How often is it absent from a whole batch of 32, and what does the penalty then ask
# of its scores?
# ```
#
# ```{solution} cmll-rare
# :class: dropdown
# With probability $0.98^{32}\approx0.52$. Its label correlations are then taken as 0, so in about half of the batches
# the penalty pushes its scores to be uncorrelated with all others, whatever the real dependence is.
# `losses.undefined_pairs` counts such pairs, and `constant="skip"` leaves them out.
# ```
