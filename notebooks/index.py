# %% [markdown]
# # Proper Labels
#
# This book tests two recent papers on training classifiers. It proves or refutes each theorem, and reruns the experiments as far as
# we could afford. Brackets hold 95% intervals over random seeds.
#
# ::::{grid} 1 1 2 2
# :gutter: 2
# :padding: 0
# :class-container: papers
#
# :::{grid-item-card} Does a second choice help?
# **The claim.** A classifier learns more if each label also names the class that came second: "a 3, and if not, an 8" {cite:p}`sugiyama2025`.
#
# **We found: yes, a little.**
#
# - On four tabular data sets, the hint adds {{ over_smoothing }} points of accuracy over *label smoothing*, which needs no hint.
#   {ref}`The paper prints {{ printed_smoothing:.1f }} <claim-soft-order-uci>`.
# - Its {ref}`main theorem holds <claim-soft-theorem-4-6>`, but is too loose to rank the methods.
# :::
#
# :::{grid-item-card} Do label correlations give honest probabilities?
# **The claim.** A loss called CMLL, which makes predictions as correlated as the labels, is better *calibrated*: its 70% comes true 70% of the time {cite:p}`cmll2025`.
#
# **We found: not in general.**
#
# - The paper's {ref}`main theorem is false <claim-cmll-theorem-1>`: the loss does not aim at the true probabilities.
# - In {ref}`small runs <claim-cmll-dependence-helps>`, its calibration error is {{ at_their_weight }} times that of the usual loss.
# :::
# ::::

# %% tags=["remove-input"]
from properlabels.evidence import by_contrast, overall, words
from properlabels.report import effects, show


def mean(claim_id, contrast):
    return overall(by_contrast(effects.finding(claim_id).effects)[contrast])


over_smoothing = mean("soft/order-uci", "T1OC minus LS, accuracy")
show.values(
    over_smoothing=words.figures(over_smoothing),
    printed_smoothing=over_smoothing.printed,
    at_their_weight=words.figures(mean("cmll/dependence-helps", "CMLL over BCE, ACE")),
)

# %% [markdown]
# ## Where to start
#
# | To | Read |
# |---|---|
# | Learn the ideas | The {doc}`primer </notebooks/primer>`, then the theory of {doc}`soft labels </notebooks/soft_theory_decomposition>` or {doc}`CMLL </notebooks/cmll_theory_loss>` |
# | Check a verdict | {doc}`The ledger of every claim </notebooks/ledger>` |
# | Use the methods | {doc}`Audit your model </notebooks/use_audit>`, {doc}`soften your labels </notebooks/use_soft_labels>` or {doc}`try the losses </notebooks/use_losses>` |
# | Run, cite or teach it | {doc}`Get the code and the citation </book/start>`, and {doc}`the labs </notebooks/labs>` |
