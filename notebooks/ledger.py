# %% [markdown]
# # The ledger of claims
#
# Here is every claim that the book tests, with its verdict. A check computes each verdict when the book is built, and
# `properlabels claims` prints the same list. Each verdict links to the place that decides it. The papers' claims come first, and
# {ref}`our own <ledger-ours>` stand apart at the end.
#
# | Verdict | Meaning |
# |---|---|
# | Holds | The statement is true as printed. |
# | Holds with conditions | It is true once a stated condition is added. |
# | Misprint | A slip, whose correction leaves the result standing. |
# | Refuted | There is a counterexample. A refuted theorem is not a useless method, and most come with a repair. |
# | Reproduced | Our runs show the claimed effect on every data set. |
# | Partly reproduced | They show it on some. |
# | Negligible | The effect is real, and too small to matter. |
# | Inconclusive | The runs do not decide it. They are too few or too noisy, or any effect is too small to tell from none. |
# | Not reproduced | They contradict the claim. |
# | Not run | The book has no records of that experiment, or fewer than three seeds of it. That is no evidence against the claim. |
#
# Every experiment's verdict names its scale. *At the paper's scale* means the paper's own data and networks. *In reduced runs* means
# smaller ones, which can neither reproduce a paper nor fail to, so there we say *seen* and *not seen*. Intervals are 95% intervals
# over random seeds, and {doc}`an appendix <how_claims_are_decided>` gives the rule.
#
# <!-- fold: Abbreviations -->
#
# | Name | Meaning |
# |---|---|
# | Hard, Soft | Training on one observed class an example, or on the true probabilities of all classes |
# | T1OC, T2OC | The soft-label paper's methods. They move a share of the label to the top one or two *other* classes. |
# | LS, SD | Label smoothing, and self-distillation, which takes soft labels from a first model's predictions |
# | GLLE, LIB | Two methods that estimate soft labels from the features and the hard labels |
# | The text's settings | The soft-label experiment as its paper describes it |
# | The recovered settings | The same, with {ref}`three inferred changes <soft-recovered>` that were chosen to give the printed numbers |
# | UCI sets | Four tabular data sets: HAR, Letter, Optdigits and Pendigits |
# | λ | For soft labels, the share that the observed class keeps. For CMLL, the weight of its penalty. |
# | KL | Kullback–Leibler divergence, a measure of how far one distribution is from another, in *nats* |
# | CMLL, BCE | The correlated multi-label loss, and binary cross-entropy |
# | TWL, LDACE-CCL | Two of the rival losses in the CMLL paper |
# | Proper | Of a loss: least, on average, at the true probabilities. *Strictly* proper: least nowhere else. |
# | ACE, MCE | The average and the largest gap between predicted probability and observed frequency |
# | mAP, Hamming loss | Mean average precision, a score of ranking; and the share of labels predicted wrongly |
# | Head | A small network trained on fixed, or *frozen*, features |
# | Point | One percentage point |
#
# <!-- end fold -->
#
# ## What the soft-label paper claims

# %% tags=["remove-input"]
from properlabels.claims.ledger import check_all, of_paper, of_this_book
from properlabels.papers import CMLL, SOFT
from properlabels.report import ledger, show

entries = check_all()
show.say(ledger.sections(of_paper(entries, SOFT)))

# %% [markdown]
# ## What the CMLL paper claims

# %% tags=["remove-input"]
show.say(ledger.sections(of_paper(entries, CMLL)))

# %% [markdown]
# <!-- anchor: ledger-ours -->
#
# ## What this book adds
#
# These repairs and further questions are ours, so a verdict against one is no fault of a paper. We claim no novelty for them.

# %% tags=["remove-input"]
show.say(ledger.sections(of_this_book(entries)))
