# %% [markdown]
# # Proper Labels
#
# This book derives, tests and reruns two papers on training classifiers with better labels and losses. It says claim by
# claim what holds. The numbers below describe our published runs; brackets hold 95% intervals.
#
# ::::{grid} 1 1 2 2
# :gutter: 2
# :padding: 0
# :class-container: papers
#
# :::{grid-item-card} Learning from Hard Labels with Additional Supervision on Non-Hard-Labeled Classes
# The *soft-label paper* {cite:p}`sugiyama2025` asks: does a classifier learn more if each label also names the class that came second?
#
# - **Yes, a little.** On {{ soft_sets }} tabular data sets the hint adds {{ over_hard }} points of accuracy. It adds
#   {{ over_smoothing }} over *smoothing*, which gives all other classes an equal share. Its order of methods: {{ order }}
# - Its accuracies, up to {{ largest_gap:.1f }} points from ours: {{ numbers }}
# - Its error bound, though often infinite for its own methods: {{ bound }}
# :::
#
# :::{grid-item-card} Leveraging Label Dependencies for Calibration in Multi-Label Classification Through Proper Scoring Rule
# The *CMLL paper* {cite:p}`cmll2025` asks: does a penalty on label correlations give *calibrated* probabilities, so that 70% comes true 70% of the time?
#
# - **Not in general.** Its loss need not be least at the true probabilities. Its theorem to the contrary: {{ proper }}
# - In reduced runs on {{ cmll_sets }} data sets, its calibration error is {{ error_ratio }} times that of cross-entropy. Its claimed lead: {{ calibrated }}
# - Its experiment at full scale: {{ full_scale }}
# :::
# ::::

# %% tags=["remove-input"]
import matplotlib.pyplot as plt

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.ledger import decide
from properlabels.claims.soft import contrasts as soft
from properlabels.evidence import words
from properlabels.report import ledger, show, style

entries = decide()
claim = {entry["id"]: entry for entry in entries}


def effects(claim_id, contrast, kind="effects"):
    """The claim's effects in one contrast: one a data set, or with ``kind="overall"`` their mean."""
    return [effect for effect in claim[claim_id][kind] if effect["contrast"] == contrast]


def size(mean, digits):
    if not mean:
        return "(not run)"
    return (
        "{estimate:.{0}f} [{low:.{0}f}, {high:.{0}f}]".format(digits, **mean[0])
        .replace("-", "−")
        .replace(" ", "\N{NO-BREAK SPACE}")
    )


OVER_SMOOTHING = ("soft/order-uci", "T1OC minus LS, accuracy")
OVER_HARD = ("soft/order-uci", "T1OC minus Hard, accuracy")
ERROR_RATIO = ("cmll/dependence-helps", "CMLL over BCE, ACE")
over_smoothing, over_hard, error_ratio = (
    effects(*contrast, "overall") for contrast in (OVER_SMOOTHING, OVER_HARD, ERROR_RATIO)
)
whole_best, whole_last = (
    effects(claim_id, ERROR_RATIO[1], "overall") or effects(claim_id, ERROR_RATIO[1])
    for claim_id in ("cmll/end-to-end", "cmll/end-to-end-last-epoch")
)
gaps = [abs(effect["estimate"]) for effect in claim["soft/numbers-uci"]["effects"]]
show.values(
    soft_sets=len(effects(*OVER_SMOOTHING)),
    over_hard=size(over_hard, 1),
    over_smoothing=size(over_smoothing, 1),
    largest_gap=max(gaps, default="(not run)"),
    cmll_sets=len(effects(*ERROR_RATIO)),
    error_ratio=size(error_ratio, 2),
    whole_best=size(whole_best, 2),
    whole_last=size(whole_last, 2),
    order=ledger.linked(claim["soft/order-uci"]),
    numbers=ledger.linked(claim["soft/numbers-uci"]),
    bound=ledger.linked(claim["soft/theorem-4.6"]),
    proper=ledger.linked(claim["cmll/theorem-1"]),
    calibrated=ledger.linked(claim["cmll/best-calibrated"]),
    human_verdict=ledger.linked(claim["soft/human-hard-labels"]),
    human_size=size(claim["soft/human-hard-labels"]["effects"], 1),
    full_scale=ledger.linked(claim["cmll/tables-1-3"]),
)


def holds(*claim_ids):
    return all(claim[claim_id]["verdict"] == "holds" for claim_id in claim_ids)


show.expect(any(0 < mean["low"] < mean["high"] < 2 for mean in over_smoothing), "Yes, a little.")
show.expect(any(mean["low"] > 0 for mean in over_hard), "the hint adds")
show.expect(holds("soft/theorem-4.6", "soft/kl-infinite"), "though often infinite for its own methods")
show.expect(claim["cmll/theorem-1"]["verdict"] == "refuted", "need not be least at the true probabilities")
show.expect(
    any(mean["low"] > 1 for mean in error_ratio), "CMLL is worse calibrated than cross-entropy on average"
)
show.expect(
    sum(effect["low"] > 0 for effect in effects(*OVER_SMOOTHING)) > len(effects(*OVER_SMOOTHING)) / 2,
    "the hint beats smoothing on most data sets",
)
show.expect(
    any(mean["high"] < 1 for mean in effects("cmll/overconfident-heads", ERROR_RATIO[1], "overall")),
    "it does help a network that has been trained for too long",
)
show.expect(
    any(mean["low"] > 1 for mean in whole_best) and any(mean["high"] < 1 for mean in whole_last),
    "tell the same story",
)
show.expect(holds("soft/hellinger-bound"), "a bound that stays finite")
show.expect(holds("cmll/odds-ratio-proper"), "is least at the true probabilities and still models")

# %% tags=["remove-input"]
style.use()


def panel(ax, contrast, no_effect, colour):
    rows = [*effects(*contrast), *effects(*contrast, "overall")]
    for place, effect in enumerate(rows):
        shade = "black" if place == len(rows) - 1 else colour
        ax.plot([effect["low"], effect["high"]], [place, place], color=shade, linewidth=2)
        ax.plot(effect["estimate"], place, "o", color=shade)
    ax.axvline(no_effect, color="#444444", linewidth=1)
    ax.set_yticks(range(len(rows)), [words.dataset_title(effect["dataset"]) for effect in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)


fig, (top, bottom) = plt.subplots(2, figsize=(5.2, 4.7), height_ratios=[5, 8], gridspec_kw={"hspace": 0.08})
panel(top, OVER_SMOOTHING, 0, style.BLUE)
top.set(title="The runner-up hint, against smoothing", xlabel="Points of accuracy gained (right is better)")
panel(bottom, ERROR_RATIO, 1, style.RED)
bottom.set(title="CMLL, against cross-entropy", xlabel="Ratio of calibration errors (left is better)")
show.figure(
    fig,
    label="The two main effects",
    caption="Lines are 95% intervals over random seeds, and the vertical line means no effect. Above: the paper's "
    "protocol (profile `paper`), averaged over training sizes. Below: small networks on fixed features (profile "
    "`reduced`), scored by the average calibration error (ACE).",
    alt="For each data set, the accuracy gained by the runner-up hint, and the ratio of CMLL's calibration error "
    "to that of cross-entropy, with intervals.",
    runs=[
        soft.UCI.runs().where(lambda run: run.method in ("ls", "t1oc")),
        cmll.heads().where(lambda run: run.method in ("bce", "cmll")),
    ],
)

# %% [markdown]
# In the published records, the hint beats smoothing on most data sets. Those hints come from a trained network, as in the
# paper. We also tried real people's. That they give higher accuracy than plain labels is {{ human_verdict }}.
# On CIFAR-10 images, a person's second choice changes accuracy by {{ human_size }} points.
#
# In the same records, CMLL is worse calibrated than cross-entropy on average, but
# {ref}`it does help a network that has been trained for too long <claim-cmll-overconfident-heads>`.
# {ref}`Whole networks, trained on small images <claim-cmll-end-to-end>`, tell the same story. CMLL's calibration error is
# {{ whole_best }} times that of cross-entropy with early stopping, and {{ whole_last }} times without it.
#
# Where a result fails, we look for a repair. For the first paper we prove
# {ref}`a bound that stays finite <claim-soft-hellinger-bound>`. For the second we give a loss that
# {ref}`is least at the true probabilities and still models pairs of labels <claim-cmll-odds-ratio-proper>`.
#
# ## Where to start
#
# | You want to | Read |
# |---|---|
# | Learn the ideas | The {doc}`primer </notebooks/primer>`, then the theory of {doc}`soft labels </notebooks/soft_theory_decomposition>` or of {doc}`CMLL </notebooks/cmll_theory_loss>` |
# | Judge the papers | The ledger below, and {doc}`how claims are decided </notebooks/how_claims_are_decided>` |
# | Use the methods | {doc}`What to use in practice </notebooks/closing>`, then {doc}`audit your model </notebooks/use_audit>`, {doc}`soften your labels </notebooks/use_soft_labels>` or {doc}`try the losses </notebooks/use_losses>` |
# | Rerun or extend the experiments | {doc}`Get started </book/start>`, then the experiment on {doc}`soft labels </notebooks/soft_labels_live>` or on {doc}`CMLL </notebooks/cmll_experiment_live>`, and {doc}`add your own method </notebooks/extend>` |
# | Teach | {doc}`The labs </notebooks/labs>` |
#
# ## How to read the ledger
#
# The *ledger* lists every claim with its verdict. A check computes each verdict when the book is built, and
# `properlabels claims` runs the same checks. Each verdict links to the place in the book that decides it.
#
# | Verdict | Meaning |
# |---|---|
# | Holds | The statement is true as printed. |
# | Holds with conditions | It is true once a stated condition is added. |
# | Misprint | A slip, whose correction leaves the result standing. |
# | Refuted | There is a counterexample. A refuted theorem is not a useless method, and most come with a repair. |
# | Reproduced | Our runs show the claimed effect. |
# | Partly reproduced | They show it in part, such as on some of the data sets. |
# | Inconclusive | They are too noisy to decide. |
# | Not reproduced | They contradict it. |
# | Not run | The book has no records of that experiment. That is no evidence against the claim. |
#
# <!-- fold: The ledger's abbreviations -->
#
# | Name | Meaning |
# |---|---|
# | Hard, Soft | Training on one observed class an example, or on the true probabilities of all classes |
# | T1OC, T2OC | The soft-label paper's methods. They move a share of the label to the top one or two *other* classes. |
# | LS, SD | Label smoothing, and self-distillation, which takes soft labels from a first model's predictions |
# | GLLE, LIB | Two methods that estimate soft labels from the features and the hard labels |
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
# Each training run leaves a *record* of its settings and scores. Under every figure and table are its notebook, its records and
# the command that makes them. Its caption names its *profile*, which says how big the runs are.
#
# | Profile | Meaning |
# |---|---|
# | `quick` | Embedded or constructed data, computed while the book is built. A demonstration. |
# | `reduced` | The real data, with stated reductions such as a smaller network. Read from stored records. |
# | `paper` | The printed protocol. Read from stored records. |
#
# ## The soft-label paper

# %% tags=["remove-input"]
from properlabels import papers


def claims_on(paper, *, own):
    """The paper's claims, or with ``own`` those that this book adds."""
    return [e for e in entries if papers.of_claim(e["id"]) is paper and (e["place"] == ledger.OWN) == own]


def show_ledger(paper):
    claims = claims_on(paper, own=False)
    groups = {
        "Theorems and printed tables": [entry for entry in claims if not ledger.is_experiment(entry)],
        "Experiments": [entry for entry in claims if ledger.is_experiment(entry)],
    }
    show.say(ledger.sections(groups))


show_ledger(papers.SOFT)

# %% [markdown]
# ## The CMLL paper

# %% tags=["remove-input"]
show_ledger(papers.CMLL)

# %% [markdown]
# ## Beyond the papers
#
# These repairs and extensions are held to the same checks. We claim no novelty for them.

# %% tags=["remove-input"]
show.say(ledger.sections({paper.name: claims_on(paper, own=True) for paper in papers.PAPERS.values()}))
