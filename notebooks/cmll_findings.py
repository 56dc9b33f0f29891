# %% [markdown]
# # What CMLL's penalty does
#
# **Question.** CMLL {cite}`cmll2025` is binary cross-entropy (BCE) plus a penalty, which pulls the correlations between a
# network's outputs towards the correlations between the labels. The paper reports far better calibrated probabilities. What does
# the penalty do on real data?
#
# **Answer.** It reaches its aim, and its aim is not the true probabilities.
#
# - The predictions' correlations come {{ closer:.0% }} closer to the labels', and the probabilities get worse.
# - At the paper's weight, CMLL's calibration error on small models is {{ ace_heads }} times BCE's. With both losses tuned
#   equally it is {{ ace_tuned }}, which is no clear difference.
# - CMLL does lower the calibration error of a network that is never stopped. Stopping BCE early gives better probabilities.
# - On average no loss, ours included, beats BCE stopped early and then recalibrated.
#
# Brackets hold 95% intervals over five seeds. All our runs are much smaller than the paper's, so they can neither reproduce
# its tables nor fail to.
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb).

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import printed
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL, Entry
from properlabels.evidence import words
from properlabels.losses import LOSSES
from properlabels.report import cells, effects, forest, show, style
from properlabels.report.cmll.studies import comparison_table, hidden_label_table, mean_effect
from properlabels.report.cmll.tables import METHOD_TITLES

style.use()
heads, wide, networks = cmll.heads(records), cmll.study("wide", records), cmll.networks(records)


def verdict(claim):
    return effects.verdict(effects.finding(f"cmll/{claim}", records))


def size(found, metric):
    return cells.effect(mean_effect(found, metric))


def direction(found, metric):
    """1 if the first loss is clearly better on average, -1 if it is clearly worse, and otherwise 0."""
    return effects.direction([effect for effect in found if effect.metric.name == metric])


def where(found, side):
    return [words.dataset_title(effect.dataset) for effect in found if effect.direction == side]


# %% [markdown]
# <!-- anchor: cmll-scores -->
# ## What we ran
#
# We train *heads* on fixed features: a *linear* one, and a *wide* one with a hidden layer. There are seven data sets: the photographs of VOC2007, and six small
# sets of sound, text, scenes and genes from the MULAN collection. We also train two *whole networks* on VOC2007's images, shrunk to 64 pixels. As in the
# paper, each run is stopped at the epoch of its least validation loss. The {ref}`appendix <cmll-design>` has the details.
#
# A model is *calibrated* if about 70% of the labels that it gives 0.7 are present, and likewise for every other value. To measure
# this, sort its test predictions into 15 bins. A bin's *gap* is the distance between its mean prediction and its share of present labels.
#
# - **ACE**, the paper's main calibration error, is the mean gap. **MCE** is the largest, and **ECE** weights each bin by its count. These
#   differ tenfold between data sets, so we compare them as ratios. All labels share the bins, unless we say *by label*.
# - The **log loss** judges the probabilities themselves. On average, only the true ones minimise it.
# - **mAP**, mean average precision, judges how each label's examples are ranked. It is the only score for which higher is better.
#
# <!-- claim: cmll/penalty-aim -->
# ## The penalty reaches its aim
#
# Take two labels that share one probability, which is 0.2 for half of the inputs and 0.8 for the rest. Each label is then drawn on its
# own. The two probabilities have a correlation of 1. The two labels have a covariance of $0.3^2$ and a variance of $0.25$, so their
# correlation is only 0.36.
#
# A label is a probability plus noise, and independent noise weakens a correlation. So the true probabilities pay CMLL's penalty, and a
# network can lower it by being wrong. [The theory](cmll_theory_properness.ipynb) proves this. To see it in real runs, we measure the
# *correlation gap*: the mean distance, over pairs of labels, between the correlation of the predictions and that of the labels.

# %% tags=["hide-input"]
aim = cmll.effects(heads, PAPERS_CMLL, BCE, ["correlation_gap", "log_loss"])
show.figure(
    forest.plot(aim, mean=True),
    caption="CMLL against BCE in what its penalty aims at (left), and in the quality of its probabilities (right). "
    "Lines are 95% intervals, and the grey band marks differences too small to matter. Heads on VOC2007 and MULAN. Profile `reduced`.",
    alt="On most data sets CMLL has a smaller correlation gap than BCE, and a higher log loss.",
    runs=heads,
    anchor="cmll-aim",
)

# %% [markdown]
# The gap shrinks on {{ shrinks }}, though it grows on medical. The log loss rises on {{ rises }} of the 7 data sets, and falls on none.
# That both happen together is {{ verdict_aim }}. Both also happen on both whole networks.
#
# The penalty's weight $\lambda$ sets the terms of this trade. Each step up in weight closes more of the gap, and costs more log loss.

# %% tags=["hide-input"]
swept = cmll.study("lambda", records)
tasks = {(run.dataset, run.settings["backbone"]) for run in swept.planned}
swept += wide.where(lambda run: (run.dataset, run.settings["backbone"]) in tasks)
TRADE = ("correlation_gap", "log_loss", "ace")
by_weight = {
    f"Weight {weight:g}": cmll.effects(swept, Entry("CMLL", "cmll", weight), BCE, TRADE)
    for weight in (0.1, 0.3, 1.0, 3.0)
}
show.table(
    comparison_table(by_weight),
    caption="CMLL against BCE at four weights; the paper's is 1. Wide heads, averaged over VOC2007 and four MULAN sets. "
    "Profile `reduced`.",
    runs=swept,
)

# %% tags=["remove-input"]
gaps, costs = (cmll.effects(heads, PAPERS_CMLL, BCE, [metric]) for metric in TRADE[:2])
show.values(
    closer=1 - effects.mean(gaps).estimate,
    shrinks=words.listed(where(gaps, 1)),
    rises=len(where(costs, -1)),
    verdict_aim=verdict("penalty-aim"),
)
show.expect((effects.direction(gaps), effects.direction(costs)) == (1, -1), "and the probabilities get worse")
show.expect(where(gaps, -1) == ["medical"], "though it grows on medical")
show.expect(not where(costs, 1), "falls on none")
whole = [cmll.effects(runs, PAPERS_CMLL, BCE, TRADE) for runs in networks.values()]
show.expect(
    all((direction(found, TRADE[0]), direction(found, TRADE[1])) == (1, -1) for found in whole),
    "Both also happen on both whole networks",
)
left, paid = ([size(found, metric).value for found in by_weight.values()] for metric in TRADE[:2])
show.expect(left == sorted(left, reverse=True) and paid == sorted(paid), "Each step up in weight")

# %% [markdown]
# <!-- claim: cmll/dependence-helps, cmll/keeps-accuracy, cmll/equal-tuning, cmll/end-to-end -->
# ## Is it better calibrated all the same?
#
# Wrong probabilities can still be calibrated, because their errors may cancel within a bin. In the paper's tables, CMLL's ACE is
# {{ printed_low:.2f }} to {{ printed_high:.2f }} times BCE's. We find no such gain.

# %% tags=["hide-input"]
SCORES = ("ace", "log_loss", "map")
early = cmll.against_bce(records, *SCORES)
show.table(
    comparison_table(early),
    caption="CMLL against BCE, both stopped early. The weight is the paper's, except where it is tuned. Heads are averaged over "
    "seven data sets, and tuned heads over three. The networks see VOC2007. Profile `reduced`.",
    runs=[heads, cmll.candidates(records), cmll.study("end-to-end", records)],
    download="cmll-against-bce",
    anchor="cmll-against-bce",
)

# %% [markdown]
# **At the paper's weight, CMLL's heads are worse calibrated than BCE's.** The paper's claim of a gain is {{ verdict_heads }}. How much
# worse depends on the reading of ACE, which the paper leaves open. By label, the ratio is only {{ ace_by_label }}, and CMLL wins
# on {{ wins_by_label }}. The claim that CMLL keeps BCE's accuracy is {{ verdict_accuracy }}.
#
# **With equal tuning, no clear difference is left.** Each loss got six candidates, and validation log loss chose among them. In
# {{ lightest }} of {{ choices }} cases it chose CMLL's least weight, at which CMLL is nearly BCE. Five seeds cannot rule out a modest gain,
# so the claim that tuned CMLL is better calibrated is {{ verdict_tuned }}.
#
# **The two whole networks differ.** On the small one CMLL is clearly worse calibrated, and on ResNet-18 the interval is too wide to say.
# In {{ cut_off }} of ResNet-18's 5 runs CMLL was still improving near the end, so more epochs might help it. The paper's claim
# for whole networks is {{ verdict_whole }}.

# %% tags=["remove-input"]
on_heads, on_tuned, on_small, on_resnet = early.values()
by_label = cmll.effects(heads, PAPERS_CMLL, BCE, ["ace_macro"])
theirs = [
    printed.PRINTED[dataset, backbone, "ace", "cmll"] / value
    for (dataset, backbone, metric, method), value in printed.PRINTED.items()
    if (metric, method) == ("ace", "bce")
]
chosen = [record.run.settings["weight"] for record in cmll.tuned(records).only(method="cmll").records]
show.values(
    printed_low=min(theirs),
    printed_high=max(theirs),
    ace_heads=size(on_heads, "ace"),
    ace_tuned=size(on_tuned, "ace"),
    ace_by_label=effects.cell(by_label),
    wins_by_label=words.listed(where(by_label, 1)),
    lightest=chosen.count(0.1),
    choices=len(chosen),
    cut_off=len(cmll.still_improving(PAPERS_CMLL.runs(networks["ResNet-18"]), "best")),
    verdict_heads=verdict("dependence-helps"),
    verdict_accuracy=verdict("keeps-accuracy"),
    verdict_tuned=verdict("equal-tuning"),
    verdict_whole=verdict("end-to-end"),
)
signs = [direction(found, "ace") for found in early.values()]
show.expect(1 not in signs, "We find no such gain")
show.expect(signs[0] == -1, "CMLL's heads are worse calibrated than BCE's")
show.expect(bool(where(by_label, 1)), "and CMLL wins")
show.expect(signs[1] == 0, "which is no clear difference")
show.expect(signs[2:] == [-1, 0], "On the small one CMLL is clearly worse calibrated")

# %% [markdown]
# ## Where it helps
#
# A network that trains for too long learns its examples by heart, and grows too sure of itself. The penalty slows this down. If neither
# loss is ever stopped, CMLL has the lower ACE in all three settings.

# %% tags=["hide-input"]
LONG = {"Wide heads": wide, **networks}
late = {name: cmll.effects(runs, PAPERS_CMLL, BCE, SCORES, "last") for name, runs in LONG.items()}
show.table(
    comparison_table(late),
    caption="CMLL against BCE at the last epoch, with no early stopping. Heads are averaged over seven data sets, and the "
    "networks see VOC2007. Profile `reduced`.",
    runs=[wide, cmll.study("end-to-end", records)],
)

# %% [markdown]
# On the small network the gain is real in every score. On ResNet-18 it is in ACE alone: the log loss is the same, and the mAP is
# {{ map_lost:.1f }} points lower. On heads, the log loss falls only on {{ heads_saved }}. In all three settings, BCE stopped early has a lower log loss than CMLL at its last epoch.
#
# Much of this protection needs no knowledge of the labels. A *placebo* keeps the penalty and gives the labels' correlations to the wrong
# pairs. On the small network CMLL lowers the last epoch's log loss by {{ cmll_saves:.3f }} nats, and the placebo by {{ placebo_saves:.3f }}.

# %% tags=["remove-input"]
small, resnet = late["the small network"], late["ResNet-18"]
placebo = cmll.effects(networks["the small network"], cmll.PLACEBO, BCE, ["log_loss"], "last")
cmll_saves, placebo_saves = (-size(found, "log_loss").value for found in (small, placebo))
show.values(
    heads_saved=words.listed(where([e for e in late["Wide heads"] if e.metric.name == "log_loss"], 1))
)
show.values(map_lost=-size(resnet, "map").value, cmll_saves=cmll_saves, placebo_saves=placebo_saves)
show.expect(all(direction(found, "ace") == 1 for found in late.values()), "the lower ACE in all three")
show.expect([direction(small, metric) for metric in SCORES] == [1, 1, 1], "the gain is real in every score")
show.expect([direction(resnet, metric) for metric in SCORES] == [1, 0, -1], "it is in ACE alone")
stopped = [
    cmll.effects(runs, PAPERS_CMLL, BCE, ["log_loss"], "last", second_stage="best") for runs in LONG.values()
]
show.expect(
    all(effects.direction(found) == -1 for found in stopped), "BCE stopped early has a lower log loss"
)
show.expect(placebo_saves > cmll_saves / 2 > 0, "Much of this protection")

# %% [markdown]
# <!-- claim: cmll/recalibrated-bce -->
# <!-- anchor: cmll-advice -->
# ## What to do
#
# A new loss is worth its cost only if it beats the simplest remedy: train with BCE, stop early, and recalibrate on the validation
# examples. On the MULAN sets, cross-validation chooses between leaving the outputs alone and *Platt scaling* {cite}`platt1999`,
# which fits a slope and an offset. On VOC2007 we fit a slope alone {cite}`guo2017`.
#
# The {ref}`paper's losses <cmll-other-losses>` face this rival with their authors' settings and no recalibration, and so does our own [odds-ratio loss](cmll_theory_repair.ipynb).

# %% tags=["hide-input"]
rival = cmll.recalibrated_bce(records)
JUDGED = ("log_loss", "ece_macro", "map")
against_rival = {
    METHOD_TITLES[loss]: cmll.against_recalibrated(heads, loss, rival, *JUDGED) for loss in LOSSES
}
show.table(
    comparison_table(against_rival),
    caption="Each loss against BCE stopped early and then recalibrated. A loss is worse where its log loss is positive, its ratio "
    "is above 1, or its mAP is negative. Heads, averaged over VOC2007 and MULAN. Profile `reduced`.",
    runs=[heads, rival],
    download="cmll-against-recalibrated",
)

# %% [markdown]
# On average every loss has a higher log loss than the rival, ours included, and none is clearly better in the other two scores. The few
# wins are all on medical, where CMLL's mAP is {{ medical_map:.1f }} points higher. The claim that no loss has a usefully lower log loss on any
# data set is {{ verdict_rival }}.
#
# So **train with BCE, stop early, and recalibrate if held-out examples say that it helps.** The first row shows that the last step adds little
# to a network that was stopped in time. [The chapter on audits](use_audit.ipynb) shows how to take it.

# %% tags=["remove-input"]
wins = [effect for found in against_rival.values() for effect in found if effect.direction == 1]
in_map = cmll.against_recalibrated(heads.on(["medical"]), PAPERS_CMLL, rival, "map")
show.values(verdict_rival=verdict("recalibrated-bce"), medical_map=in_map[0].estimate)
signs = [[direction(found, metric) for metric in JUDGED] for found in against_rival.values()]
show.expect(all(first == -1 and 1 not in rest for first, *rest in signs), "every loss has a higher log loss")
show.expect(
    {effect.dataset for effect in wins} == {"medical"} and in_map[0].direction == 1, "are all on medical"
)
show.expect(size(against_rival["BCE"], "log_loss").high < 0.01, "the last step adds little")

# %% [markdown]
# <!-- claim: cmll/hidden-label -->
# ### If some labels are known
#
# Given only the features, the true probability of one label is the same however it depends on the others. Dependence pays once another
# label is *known*: someone has tagged a piece of music "relaxing", and we ask whether it is also "angry". So we hide each label in turn,
# and show the rest.
#
# The odds-ratio loss learns one number for each pair of labels, from which Bayes' rule gives the evidence of each shown label. Those
# numbers can also be fitted after training with BCE. The simple rival is a logistic regression for each label, on the features and the
# other labels.

# %% tags=["hide-input"]
arms = cmll.hidden_label_arms(records)
show.table(
    hidden_label_table(arms),
    caption="Log loss on a hidden label; lower is better. BCE alone ignores the shown labels. Means of five seeds on three MULAN "
    "sets. Profile `reduced`.",
    runs=[arm.runs for arm in arms.values()],
    download="cmll-hidden-label",
)

# %% [markdown]
# The claim that our loss beats this rival is {{ verdict_hidden }}. Its wide head does win on scene. But a regression on the other labels
# alone, with no features at all, is the best on all three data sets. **To predict a hidden label, try that before our loss.**

# %% tags=["remove-input"]
scores = hidden_label_table(arms).map(lambda cell: cell.value)
on_scene = scores["scene"]
show.values(verdict_hidden=verdict("hidden-label"), verdict_tables=verdict("tables-1-3"))
show.expect(on_scene["The odds-ratio loss, wide head"] < on_scene["Logistic regression"], "does win on scene")
show.expect((scores.idxmin() == "The same, on labels alone").all(), "is the best on all three data sets")

# %% [markdown]
# <!-- claim: cmll/tables-1-3 -->
# ## What this cannot show
#
# The paper trains ResNet-50 and ViT-B/32 whole, for 100 epochs, on three large image sets. That needs a GPU, and the claim that it
# gives the paper's ranking is {{ verdict_tables }}. The [experiment notebook](cmll_experiment_live.ipynb) has its Tables 1 to 3, with the
# command that fills them.
#
# The authors could fairly reply that our BCE leaves little to repair. With frozen ViT-B/32 features on VOC2007 its ACE is
# {{ our_ace:.3f }}, where they print {{ their_ace:.3f }} for VOC2012. Their BCE may be more like ours at its last epoch, which is where we too
# see a gain. The [appendix](cmll_appendix.ipynb) tries other objections, and checks the printed numbers against VOC2012's labels.

# %% tags=["remove-input"]
our_ace = BCE.runs(heads).only(dataset="voc2007", backbone="vit_b_32", width=0).summary("ace").mean
their_ace = printed.PRINTED["voc2012", "vit_b_32", "ace", "bce"]
show.values(our_ace=our_ace, their_ace=their_ace)
show.expect(our_ace < their_ace / 2, "our BCE leaves little to repair")

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: cmll-findings-memorised
# Suppose that a network fits its training labels exactly, with huge logits. What is CMLL's penalty on a batch in which no label is
# constant? What does that suggest about very long training?
# ```
#
# ```{solution} cmll-findings-memorised
# :class: dropdown
# The scores $\tanh z$ equal $2y-1$, so their correlations are the labels' and the penalty is zero. Memorising minimises both of
# CMLL's terms. The penalty can slow the way there, but it does not rule overconfidence out.
# ```
#
# ```{exercise}
# :label: cmll-findings-selection
# Why not choose among CMLL's weights by its own validation loss, as we choose its epoch?
# ```
#
# ```{solution} cmll-findings-selection
# :class: dropdown
# For any fixed predictions, a smaller weight gives a smaller loss, so the choice would lean to the least weight whatever the
# predictions were worth. Candidates need one common score, and log loss is a proper one.
# ```
