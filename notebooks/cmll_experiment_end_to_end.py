# %% [markdown]
# # CMLL on whole networks
#
# **Question.** The CMLL paper {cite}`cmll2025` trains every weight of a network. The
# [previous chapter](cmll_experiment_tables.ipynb) trained only a last layer or two, which plain cross-entropy (BCE) already
# calibrates well. Does CMLL do better when it can shape the whole network? And if so, is that because it knows which labels
# go together, or only because it slows learning down?
#
# **Answer.** CMLL does no better if training is stopped in time. We trained a small network and a ResNet-18 on small images.
# Each number below is a ratio of ACE, the paper's main calibration error, so a ratio below 1 favours CMLL. Brackets hold 95% intervals.
#
# - **Stopped early, as in the paper, CMLL is worse calibrated than BCE** on the small network: the ratio is {{ best_small }}.
#   On ResNet-18 it is {{ best_resnet }}, which is too uncertain to call. On both networks CMLL
#   ranks the images worse and has a higher log loss.
# - **With no early stopping, CMLL is the better calibrated**, because BCE grows overconfident. The ratios are
#   {{ last_small }} and {{ last_resnet }}. But rescaling BCE's outputs afterwards does far better on both.
# - **Part of that gain needs no knowledge of dependence.** A placebo with the correlations wrong also beats BCE at the last
#   epoch: {{ placebo_last }}. The true correlations do matter, in that CMLL beats the placebo: {{ over_placebo }} when both are
#   stopped early.
#
# All of this describes the published records, which hold {{ done }} of the study's {{ planned }} runs.
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb), and {ref}`the scores <cmll-scores>` of the previous chapter.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import numpy as np
import pandas as pd

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll.contrasts import BCE, LIGHTER_CMLL, PAPERS_CMLL, PLACEBO, PLATT
from properlabels.evidence import words
from properlabels.report import effects, show, style
from properlabels.report.cmll import studies

style.use()
everything = cmll.study("end-to-end", records).on(["voc2007"])
small = everything.where(lambda run: run.settings["backbone"] == "small")
resnet = everything.where(lambda run: run.settings["backbone"] == "resnet18")
ON_SMALL = [PAPERS_CMLL, BCE, PLATT, PLACEBO, *LIGHTER_CMLL, *studies.OTHERS]
NETWORKS = {"the small network": (small, ON_SMALL), "ResNet-18": (resnet, studies.MAIN)}

# %% [markdown]
# ## The design
#
# We use all of VOC2007 {cite}`everingham2010`: 5011 photographs for training and validation and 4952 for testing, each
# labelled with any of 20 kinds of object. To fit on a processor, every image is squashed to 64 × 64 pixels, where the paper
# has 224, and the only augmentation is a mirror image. This is the `reduced` profile. It runs through the same code as the
# `paper` profile, with the same batches of 32 and the same clipping of gradients.
#
# | Network | Starts from | Epochs | Adam's rate | Losses |
# |---|---|--:|--:|---|
# | Small: six convolutions | Random weights, as in the authors' code | {{ small_epochs }} | {{ small_rate:g }} | BCE, CMLL, the placebo, and CMLL at two smaller weights $\lambda$ |
# | Small | The same | {{ other_epochs }} | {{ small_rate:g }} | The book's other seven losses |
# | ResNet-18 {cite}`he2016` | ImageNet weights {cite}`wightman2021` | {{ resnet_epochs }} | {{ resnet_rate:g }} | BCE and CMLL |
#
# Each has five *seeds*. A seed fixes the starting weights, the order of the batches, and the fifth of the training images that
# is held out for validation. All losses share these, so two losses are compared seed by seed.
#
# ### Three places to stop
#
# A network that trains for long becomes too sure of itself, so its calibration depends on when it is stopped. We score each
# run at three epochs.
#
# - **The paper's rule** takes the epoch at which the run's own loss is least on the validation images. CMLL is then judged
#   by CMLL and BCE by BCE, so the two differ in their stopping rule as well as in their training.
# - **The common rule** takes the epoch of least validation log loss, whatever the loss. For BCE the two rules are the same.
# - **The last epoch** shows what happens with no early stopping. It gives CMLL the most to repair.
#
# ### Two controls
#
# CMLL adds a penalty to BCE, which pulls the correlation between the scores of two labels towards the correlation between
# the labels themselves. The **placebo** keeps the penalty and shuffles its targets: the pair "chair, table" might be pulled
# towards the correlation of "cat, bus". No pair keeps its own. The placebo hinders learning in the same way, but it holds no
# true knowledge of dependence. So a gain that the placebo shares does not come from dependence.
#
# **Platt scaling** {cite}`platt1999` is the usual cheap remedy. After training with BCE, it fits a slope and an offset to each
# label's score on the validation images. A new loss is worth its cost only if it does better than that.
#
# ## Calibration over training
#
# In the left panel, each loss traces a path as it trains. Moving right means ranking the images better, and moving down means
# better calibration. If CMLL only slows learning, it follows BCE's path and lags behind on it. If it does more, its path
# runs below BCE's at the same mAP.

# %% tags=["hide-input"]
for name, (runs, entries) in NETWORKS.items():
    drawn = [entry for entry in entries if entry not in (PLATT, *studies.OTHERS)]
    if not runs.finished:
        show.say(f"*Not run: {name}. Its figure appears here with its first record.*")
        continue
    show.figure(
        studies.training_paths(runs, drawn),
        caption=f"Validation scores of {name} after each epoch, as means over the seeds that have run. Markers show the "
        "median epoch that each rule chooses. VOC2007 at 64 pixels, `reduced` profile.",
        alt=f"For each loss on {name}, ACE against mAP over training, and log loss against the epoch.",
        runs=runs,
    )

# %% [markdown]
# In the published records, BCE soon reaches its least log loss. After that it learns the training images by heart, and its
# path turns upwards. CMLL is slower: on the small network the paper's rule stops it at epoch {{ cmll_epoch:.0f }} on average, and
# BCE at epoch {{ bce_epoch:.0f }}. But it is not BCE in slow motion. On that network its whole path lies above the part of BCE's that
# comes before BCE is stopped. And on neither network does it ever reach BCE's least log loss.
#
# A comparison is unfair to a loss that was cut off while it was still improving. We count a run as cut off if its best epoch
# fell in the last tenth of its training. For CMLL at the paper's weight:
#
# - Small network: {{ small_late }}.
# - ResNet-18: {{ resnet_late }}.
#
# So CMLL has passed its best epoch on the small network. On ResNet-18 it has not always done so, and longer training
# might narrow the gap there.
#
# ## Test scores
#
# Each calibration error stands beside its *floor*: the error that exactly right probabilities would show on a test set of
# this size, from chance alone. Read them with the log loss, because a network that has learnt nothing and predicts each
# label's frequency is also well calibrated.
#
# Of the nine losses on the small network, {{ least_ace }} has the least mean ACE under the paper's rule, {{ least:.3f }}. BCE's is
# {{ bce_ace:.3f }} as trained and {{ platt_ace:.3f }} after Platt scaling, where the floor is {{ platt_floor:.3f }}. Over seeds, the second
# is {{ platt_ratio }} times the first.
#
# The seven losses other than BCE and CMLL
# had only {{ other_epochs }} epochs. That cut off {{ others_late }} under the paper's rule, and it means that their last epoch
# cannot be compared with that of the rest.

# %% tags=["hide-input"]
for name, (runs, entries) in NETWORKS.items():
    present = [entry for entry in entries if entry.runs(runs).records]
    if not present:
        show.say(f"*Not run: {name}. Its three tables appear here with its first record.*")
        continue
    for stage, rule in studies.RULES.items():
        show.table(
            studies.scores_table(runs, present, stage),
            caption=f"{words.capitalised(name)}, {rule.lower()}. Test scores as means over seeds, with the median epoch. "
            "Lower is better, except for mAP. VOC2007 at 64 pixels, `reduced` profile.",
            download=f"cmll-end-to-end-{runs.planned[0].settings['backbone']}-{stage}",
            runs=runs,
        )

# %% [markdown]
# <!-- claim: cmll/end-to-end, cmll/end-to-end-last-epoch, cmll/end-to-end-placebo -->
# ## The comparisons
#
# [The book's rule](how_claims_are_decided.ipynb) turns the published records into these verdicts. Each asks for a lower ACE
# and a lower MCE, averaged over the networks that have run.
#
# - CMLL is better calibrated than BCE under the paper's rule: {{ verdict_best }}.
# - It is better calibrated than BCE at the last epoch: {{ verdict_last }}.
# - It is better calibrated than the placebo, under the paper's rule: {{ verdict_placebo }}.
#
# The tables below give each network on its own. They answer three more questions about the small one.
#
# **Is the stopping rule to blame?** No. Under the common rule, {{ common }}.
#
# **Is the paper's weight just too large?** A smaller $\lambda$ does less harm, and we found none that helps. Under the paper's
# rule, CMLL's ACE over BCE's is {{ best_small }} at $\lambda = 1$, {{ lighter }} at 0.3 and {{ lightest }} at 0.1. At
# $\lambda = 0$, CMLL is BCE.
#
# **What does the placebo show?** At the last epoch CMLL lowers the log loss by {{ cmll_saves:.3f }} nats, and the placebo by
# {{ placebo_saves:.3f }}. So nearly all of that protection comes from holding the network back. In ACE, the true targets do
# better than wrong ones at all three epochs. That shows that wrong targets do harm. It does not show that true ones are better
# than none, which is the comparison with BCE.

# %% tags=["hide-input"]
PAIRS = [(PAPERS_CMLL, rival) for rival in (BCE, PLATT, PLACEBO)]
PAIRS += [(entry, BCE) for entry in (PLACEBO, *LIGHTER_CMLL)]
COLUMNS = {"ace": "ACE, ratio", "mce": "MCE, ratio", "log_loss": "Log loss, nats", "map": "mAP, points"}
for name, (runs, _) in NETWORKS.items():
    rows = {
        (words.capitalised(f"{first.title} against {second.title}"), rule): [
            effects.cell(cmll.effects(runs, first, second, [metric], stage)) for metric in COLUMNS
        ]
        for first, second in PAIRS
        for stage, rule in studies.RULES.items()
        if cmll.effects(runs, first, second, stage=stage)
    }
    if rows:
        show.table(
            pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows)), list(COLUMNS.values())),
            caption=f"Paired comparisons on {name}, with 95% intervals over seeds. The first loss is better where a ratio "
            "is below 1, where the log loss is negative, and where mAP is positive. VOC2007 at 64 pixels, `reduced` profile.",
            runs=runs,
        )

# %% [markdown]
# ## Running the study
#
# This command computes the runs that have no record. An interrupted run carries on from its last epoch. Add `--device cuda`
# for a GPU, or `--dry-run` for an estimate of the time, which is several hours on one processor core.
#
# <!-- not run: takes hours -->
# ```sh
# properlabels run multilabel --study end-to-end
# ```

# %% tags=["hide-input"]
with show.folded("Which runs the records hold"):
    for name, (runs, entries) in NETWORKS.items():
        show.table(
            studies.missing_table(runs, entries),
            caption=f"Runs of {name}, `reduced` profile, VOC2007.",
            runs=runs,
        )


# %% tags=["remove-input"]
def cut_off(runs):
    own = PAPERS_CMLL.runs(runs)
    if not (count := len(own.finished)):
        return "not run"
    by_paper, by_common = (len(cmll.still_improving(own, stage)) for stage in ("best", "common"))
    return f"{by_paper} of {count} cut off under the paper's rule, and {by_common} under the common rule"


def compared(runs, first, second, stage, metric="ace"):
    return cmll.effects(runs, first, second, [metric], stage)


def ratio(runs, first, second, stage):
    return str(effects.cell(compared(runs, first, second, stage)))


def better(runs, first, second, stage, metric="ace"):
    """Whether the whole interval favours the first."""
    return effects.direction(compared(runs, first, second, stage, metric)) == 1


def mean_curve(runs, entry, metric):
    curves = [record.details["curves"][metric] for record in entry.runs(runs).finished]
    return np.mean(curves, axis=0) if curves else np.array([np.nan])


def saved_at_the_end(entry):
    """The log loss of BCE's last epoch on the small network, less that of this loss."""
    bce, own = (studies.mean_score(small, each, "log_loss", "last") for each in (BCE, entry))
    return bce - own


def verdict(claim):
    return f"**{effects.finding(claim, records).verdict.words}**"


done, planned = everything.progress
cmll_epoch, bce_epoch = (studies.mean_score(small, entry, "epoch") for entry in (PAPERS_CMLL, BCE))
others = [entry.runs(small) for entry in studies.OTHERS]
others_late = sum(len(cmll.still_improving(runs, "best")) for runs in others)
ace = pd.Series(
    {entry.title: studies.mean_score(small, entry, "ace") for entry in (BCE, PAPERS_CMLL, *studies.OTHERS)}
).dropna()
show.values(
    planned=planned,
    done=done,
    best_small=ratio(small, PAPERS_CMLL, BCE, "best"),
    best_resnet=ratio(resnet, PAPERS_CMLL, BCE, "best"),
    last_small=ratio(small, PAPERS_CMLL, BCE, "last"),
    last_resnet=ratio(resnet, PAPERS_CMLL, BCE, "last"),
    placebo_last=ratio(small, PLACEBO, BCE, "last"),
    over_placebo=ratio(small, PAPERS_CMLL, PLACEBO, "best"),
    common=effects.sentence(compared(small, PAPERS_CMLL, BCE, "common")),
    lighter=ratio(small, LIGHTER_CMLL[0], BCE, "best"),
    lightest=ratio(small, LIGHTER_CMLL[1], BCE, "best"),
    cmll_saves=saved_at_the_end(PAPERS_CMLL),
    placebo_saves=saved_at_the_end(PLACEBO),
    cmll_epoch=cmll_epoch,
    bce_epoch=bce_epoch,
    least_ace="(not run)" if ace.empty else ace.idxmin(),
    least=ace.min(),
    bce_ace=studies.mean_score(small, BCE, "ace"),
    platt_ace=studies.mean_score(small, PLATT, "ace"),
    platt_ratio=ratio(small, PLATT, BCE, "best"),
    platt_floor=studies.mean_score(small, PLATT, "ace_floor"),
    others_late=f"{others_late} of their {sum(len(runs.finished) for runs in others)} runs",
    small_epochs=PAPERS_CMLL.runs(small).planned[0].settings["epochs"],
    other_epochs=studies.OTHERS[0].runs(small).planned[0].settings["epochs"],
    small_rate=small.planned[0].settings["learning_rate"],
    resnet_epochs=resnet.planned[0].settings["epochs"],
    resnet_rate=resnet.planned[0].settings["learning_rate"],
    small_late=cut_off(small),
    resnet_late=cut_off(resnet),
    verdict_best=verdict("cmll/end-to-end"),
    verdict_last=verdict("cmll/end-to-end-last-epoch"),
    verdict_placebo=verdict("cmll/end-to-end-placebo"),
)

both = (small, resnet)
show.expect(not any(better(runs, PAPERS_CMLL, BCE, "best") for runs in both), "CMLL does no better if")
show.expect(better(small, BCE, PAPERS_CMLL, "best"), "CMLL is worse calibrated than BCE")
show.expect(
    all(better(runs, BCE, PAPERS_CMLL, "best", metric) for runs in both for metric in ("map", "log_loss")),
    "ranks the images worse and has a higher log loss",
)
show.expect(all(better(runs, PAPERS_CMLL, BCE, "last") for runs in both), "CMLL is the better calibrated")
show.expect(all(better(runs, PLATT, PAPERS_CMLL, "last") for runs in both), "does far better on both")
show.expect(better(small, PLACEBO, BCE, "last"), "also beats BCE at the last")
show.expect(
    all(better(small, PAPERS_CMLL, PLACEBO, stage) for stage in studies.RULES),
    "better than wrong ones at all three epochs",
)
show.expect(cmll_epoch > bce_epoch, "CMLL is slower")
before_stopping = mean_curve(small, BCE, "log_loss").argmin() + 1
show.expect(
    mean_curve(small, PAPERS_CMLL, "ace").min() > mean_curve(small, BCE, "ace")[:before_stopping].max(),
    "its whole path lies above",
)
show.expect(
    all(
        mean_curve(runs, PAPERS_CMLL, "log_loss").min() > mean_curve(runs, BCE, "log_loss").min()
        for runs in both
    ),
    "on neither network does it ever reach",
)
show.expect(
    not any(cmll.still_improving(PAPERS_CMLL.runs(small), stage) for stage in ("best", "common")),
    "CMLL has passed its best epoch on the small network",
)
show.expect(bool(cmll.still_improving(PAPERS_CMLL.runs(resnet), "best")), "it has not always done so")
show.expect(effects.direction(compared(resnet, PAPERS_CMLL, BCE, "best")) == 0, "too uncertain to call")
show.expect(better(small, BCE, PAPERS_CMLL, "common"), "Is the stopping rule to blame?")
by_weight = [studies.mean_score(small, entry, "ace") for entry in (PAPERS_CMLL, *LIGHTER_CMLL, BCE)]
show.expect(all(np.diff(by_weight) < 0), "does less harm, and we found none that helps")
show.expect(
    saved_at_the_end(PLACEBO) > 0.9 * saved_at_the_end(PAPERS_CMLL) > 0, "nearly all of that protection"
)

# %% [markdown]
# ## What this cannot show
#
# These networks and images are far smaller than the paper's, and VOC2007 is not one of its three data sets. The study can show
# what the penalty does to a network that it is free to shape. It cannot confirm or contradict the paper's own numbers.
#
# No loss was tuned. Each network has one learning rate, which we chose from CMLL's validation curves at one seed, so if the
# rate favours a loss, it favours CMLL. The numbers of epochs are what two processor cores could afford.
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-end-to-end-two-labels
# Why is the placebo useless on a task with only two labels?
# ```
#
# ```{solution} cmll-end-to-end-two-labels
# :class: dropdown
# There is only one pair. Swapping its two labels leaves their correlation as it was, so the placebo is CMLL itself. The control
# is informative only when pairs differ in their correlations.
# ```
#
# ```{exercise}
# :label: cmll-end-to-end-slower
# Suppose that a new loss made a network follow BCE's path exactly, at a tenth of the speed. How would it compare with BCE at the
# last epoch of a long run, and how under the common rule?
# ```
#
# ```{solution} cmll-end-to-end-slower
# :class: dropdown
# At the last epoch it would look better calibrated, since BCE would have gone ten times as far into overconfidence. Under the
# common rule both would stop at the same point of the path and tie, provided that the slow one had time to get there.
# ```
