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
# - At the paper's weight, CMLL's calibration error on fixed features is {{ on_heads }} times BCE's. Where we also tuned both losses
#   equally, it fell from {{ untuned }} to {{ tuned }}, which is no clear difference.
# - CMLL does lower the calibration error of a network that is never stopped. Stopping BCE early gives better probabilities.
# - On average no loss, ours included, beats BCE stopped early and then recalibrated.
# - {{ recipe }} At that scale, the score printed for CMLL does not come out, as mAP or as AUC.
#
# Brackets hold 95% intervals over seeds. The runs behind these comparisons are much smaller than the paper's, so they can neither
# reproduce its tables nor fail to.
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb).

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["remove-cell"]
parameters.use_results(globals())

from properlabels.report import style

style.use()

# %% [markdown]
# <!-- anchor: cmll-scores -->
# ## What we ran
#
# We train *heads* on fixed features: a *linear* one, and a *wide* one with a hidden layer. We also train two *whole networks*, on images
# of 64 pixels. `Runs.of` finds the stored records of a study, and `only` narrows them.

# %%
from properlabels.evidence import Runs, contrast
from properlabels.papers import CMLL
from properlabels.report import effects, forest, show
from properlabels.report.cmll import studies
from properlabels.report.cmll.tables import origin

linear = Runs.of(CMLL, "reduced")
wide = Runs.of(CMLL, "reduced", "wide")
whole = Runs.of(CMLL, "reduced", "end-to-end")
heads = linear + wide
networks = {
    "Small network": whole.only(backbone="small"),
    "ResNet-18": whole.only(backbone="resnet18"),
}
show.table(
    studies.inventory({"Heads": heads, **networks}),
    caption="The main runs. " + origin(heads, whole),
    runs=[heads, whole],
    download="cmll-runs",
)

# %% [markdown]
# VOC2007 has photographs, and the other sets are small ones of sound, text, scenes and genes from the MULAN collection. As in the paper,
# each run is stopped at the epoch of its least validation loss. The {ref}`appendix <cmll-design>` has the details.
#
# A model is *calibrated* if about 70% of the labels that it gives 0.7 are present, and likewise for every other value. To measure
# this, sort its test predictions into 15 bins. A bin's *gap* is the distance between its mean prediction and its share of present labels.
#
# - **ACE**, the paper's main calibration error, is the mean gap. **MCE** is the largest, and **ECE** weights each bin by its count. These
#   differ tenfold between data sets, so we compare them as ratios. All labels share the bins, unless we say *by label*.
# - The **log loss** judges the probabilities themselves. On average, only the true ones minimise it.
# - **mAP**, mean average precision, judges how each label's examples are ranked. Unlike the others, it is better when it is higher.
#
# <!-- claim: cmll/penalty-aim -->
# ## The penalty reaches its aim
#
# The penalty aims at the *correlation gap*: the mean distance, over pairs of labels, between the correlation of the predictions and that
# of the labels. An *arm* is one side of a comparison, and `contrast` pairs two arms seed by seed, to give an effect for each data set.

# %%
from properlabels.claims.cmll.contrasts import METRICS

penalised = heads.arm("CMLL", "cmll")
plain = heads.arm("BCE", "bce")
gap = contrast(penalised, plain, METRICS["correlation_gap"])
cost = contrast(penalised, plain, METRICS["log_loss"])
show.figure(
    forest.plot(gap + cost, mean=True),
    caption=f"CMLL against BCE on heads. {forest.HOW_TO_READ} {origin(heads)}",
    alt="CMLL against BCE in correlation gap and log loss.",
    runs=heads,
    anchor="cmll-aim",
)
show.say(effects.verdicts("cmll/penalty-aim"))

# %% [markdown]
# On average the gap shrinks, and the log loss rises. To see why, take two labels that share one probability, which is 0.2 for half of
# the inputs and 0.8 for the rest. Each label is then drawn on its own. The two probabilities have a correlation of 1. The two labels have
# a covariance of $0.3^2$ and a variance of $0.25$, so their correlation is only 0.36.
#
# A label is a probability plus noise, and independent noise weakens a correlation. So the true probabilities pay CMLL's penalty, and a
# network can lower it by being wrong. [The theory](cmll_theory_properness.ipynb) proves this.
#
# The penalty's weight $\lambda$ sets the terms of this trade; the paper's is 1. From here on, `compare_losses` makes the two arms and
# calls `contrast` for several scores, and the table averages over the data sets.

# %%
from properlabels.claims.cmll.contrasts import BCE, Entry, compare_losses

swept = Runs.of(CMLL, "reduced", "lambda")
swept += wide.on(swept.datasets).where(lambda run: run.settings["backbone"] != "resnet50")
scores = ["correlation_gap", "log_loss", "ace"]
by_weight = {
    f"Weight {weight}": compare_losses(swept, Entry("CMLL", "cmll", weight), BCE, scores)
    for weight in (0.1, 0.3, 1, 3)
}
show.table(
    studies.comparison_table(by_weight),
    caption="CMLL against BCE on wide heads. " + origin(swept),
    runs=swept,
    download="cmll-weights",
)

# %% [markdown]
# A larger weight closes more of the gap, and costs more log loss.

# %% tags=["remove-input"]
show.values(closer=1 - effects.mean(gap).estimate)
show.expect((effects.direction(gap), effects.direction(cost)) == (1, -1), "and the probabilities get worse")
means = studies.comparison_table(by_weight).map(lambda cell: cell.value)
show.expect(
    means.iloc[:, 0].is_monotonic_decreasing and means.iloc[:, 1].is_monotonic_increasing,
    "A larger weight closes more of the gap",
)

# %% [markdown]
# <!-- claim: cmll/dependence-helps, cmll/keeps-accuracy, cmll/end-to-end -->
# ## Is it better calibrated all the same?
#
# Wrong probabilities can still be calibrated, because their errors may cancel within a bin. The paper prints a lower ACE for CMLL than
# for BCE in every case. It does not say whether its labels share their bins, so we compute ACE in both ways.

# %%
cmll = Entry("CMLL", "cmll", weight=1)
scores = ["ace", "ace_macro", "log_loss", "map"]
early = {name: compare_losses(runs, cmll, BCE, scores) for name, runs in {"Heads": heads, **networks}.items()}
show.table(
    studies.comparison_table(early),
    caption="CMLL against BCE, both stopped early. " + origin(heads, whole),
    runs=[heads, whole],
    download="cmll-against-bce",
    anchor="cmll-against-bce",
)
show.say(effects.verdicts("cmll/dependence-helps", "cmll/keeps-accuracy", "cmll/end-to-end"))

# %% [markdown]
# **We find no such gain**, under either reading of ACE. On heads and on the small network, CMLL is the worse calibrated. Some of its
# runs on ResNet-18 were still improving near the end, so more epochs might help it there.
#
# The means hide exceptions: on medical, CMLL has the higher mAP. And where a verdict says that a gain is *ruled out*, that data set's
# interval may cover 1, but it excludes a gain of 10%. The {ref}`appendix <cmll-design>` shows each data set's intervals.

# %% tags=["remove-input"]
signs = {name: studies.directions(found) for name, found in early.items()}
show.values(on_heads=effects.cell(early["Heads"]))
show.expect(all(1 not in (s["ace"], s["ace_macro"]) for s in signs.values()), "We find no such gain")
show.expect(signs["Heads"]["ace"] == signs["Small network"]["ace"] == -1, "CMLL is the worse calibrated")
on_medical = compare_losses(heads.on(["medical"]), cmll, BCE, ["map"])
show.expect(effects.direction(on_medical) == 1, "on medical, CMLL has the higher mAP")

# %% [markdown]
# <!-- claim: cmll/equal-tuning -->
# ### With equal tuning
#
# The paper's weight may not suit our data. So on the cheapest data sets each loss got six candidates, and `tuned` keeps the one with the
# least validation log loss. Both rows are of the same heads on the same data.

# %%
from properlabels.claims.cmll.contrasts import candidates, tuned

chosen = tuned()
untuned = wide.on(chosen.datasets)
tuning = {
    "At the paper's weight": compare_losses(untuned, "cmll", BCE, scores),
    "Tuned equally": compare_losses(chosen, "cmll", BCE, scores),
}
show.table(
    studies.comparison_table(tuning),
    caption="CMLL against BCE on wide heads. " + origin(chosen),
    runs=candidates(),
    download="cmll-tuning",
)
show.say(effects.verdicts("cmll/equal-tuning"))

# %% [markdown]
# **No clear difference is left.** One of CMLL's candidates has a weight of 0.1, at which it is nearly BCE.

# %% tags=["remove-input"]
before, after = tuning.values()
show.values(untuned=effects.cell(before), tuned=effects.cell(after))
show.expect(effects.direction(after) == 0, "no clear difference")

# %% [markdown]
# ## Where it helps
#
# A network that trains for too long learns its examples by heart, and grows too sure of itself. The penalty slows this down. To see it, we
# score both losses at their last epoch. A *placebo* keeps the penalty, but gives the labels' correlations to the wrong pairs.

# %%
from properlabels.claims.cmll.contrasts import PLACEBO

scores = ["ace", "log_loss", "map"]
models = {"Wide heads": wide, **networks}
late = {name: compare_losses(runs, cmll, BCE, scores, "last") for name, runs in models.items()}
placebo = compare_losses(networks["Small network"], PLACEBO, BCE, scores, "last")
show.table(
    studies.comparison_table({**late, "Small network, placebo": placebo}),
    caption="CMLL against BCE, never stopped. " + origin(wide, whole),
    runs=[wide, whole],
    download="cmll-last-epoch",
)

# %% [markdown]
# **If neither loss is ever stopped, CMLL has the lower ACE** in all three settings. But much of this protection needs no knowledge of the
# labels, for the placebo also lowers the log loss. And stopping BCE early protects better:

# %%
stopped = {
    name: compare_losses(runs, cmll, BCE, scores, "last", second_stage="best")
    for name, runs in models.items()
}
show.table(
    studies.comparison_table(stopped),
    caption="CMLL, never stopped, against BCE stopped early. " + origin(wide, whole),
    runs=[wide, whole],
    download="cmll-last-against-stopped",
)

# %% tags=["remove-input"]
show.expect(all(effects.direction(found) == 1 for found in late.values()), "CMLL has the lower ACE")
by_cmll, by_placebo = (
    -effects.mean([effect for effect in found if effect.metric.name == "log_loss"]).estimate
    for found in (late["Small network"], placebo)
)
show.expect(by_placebo > by_cmll / 2 > 0, "much of this protection")
show.expect(
    all(studies.directions(found)["log_loss"] == -1 for found in stopped.values()),
    "Stopping BCE early gives better probabilities",
)

# %% [markdown]
# <!-- claim: cmll/tables-1-3 -->
# <!-- anchor: cmll-recipe -->
# ## Can the recipe reach the printed scores?
#
# The paper prints an mAP of 0.90 for BCE on VOC2012, and its code starts the networks untrained. The study `from-scratch` follows that
# recipe on VOC2007, which has the same classes and nearly as many images, at half the resolution. `nearest_runs` selects it, unless the
# `paper` profile has run. Beside it stand two of our other models.

# %%
from properlabels.claims.cmll.recipe import nearest_runs
from properlabels.report.cmll import recipe

scratch = nearest_runs()
small = networks["Small network"]
on_voc = {
    "The recipe": scratch,
    "Small, untrained": BCE.runs(small) + cmll.runs(small),
    "Frozen, pretrained": linear.only(dataset="voc2007", backbone="resnet50"),
}
beside = {loss: recipe.beside_printed(on_voc, loss) for loss in ("bce", "cmll")}
show.table(
    beside["bce"],
    caption="BCE, beside ResNet-50 in the paper's Table 1. " + origin(*on_voc.values()),
    runs=list(on_voc.values()),
    download="cmll-recipe-bce",
)
show.say(recipe.answer(scratch))

# %% [markdown]
# The *Hamming loss* is the share of wrong answers when a probability above 0.5 means "present". *AUC* is the area under the ROC curve: the
# chance that a present label scores above an absent one. With rare labels, AUC is far above mAP.
#
# - **With BCE, the recipe gives about the printed Hamming loss, with less than half of the printed mAP.** A good mAP goes with a far lower
#   Hamming loss, as the pretrained network shows.
# - **So the printed "mAP" is probably AUC.** The code of one of the paper's baselines also reports AUC beside the same three other scores
#   {cite}`pal2025code`. That would be a slip in a name.

# %% tags=["hide-input"]
show.table(
    beside["cmll"],
    caption="CMLL, beside ResNet-50 in the paper's Table 1. " + origin(*on_voc.values()),
    runs=list(on_voc.values()),
    download="cmll-recipe-cmll",
)
show.say(recipe.nearest_ace(scratch))

# %% [markdown]
# - **CMLL's own row does not come out, as mAP or as AUC.** Its printed Hamming loss is as low as a pretrained network's, and ours is about
#   three times that. Our run learned more slowly with the penalty than without it. Its best epoch was its last, so a longer run might do better.
# - **The printed ACE is more like ours by label** than like ours pooled, and the released code also works by label. This evidence is weak.
#   It comes from BCE, since for CMLL the pooled ACE is the nearer one. One seed cannot tell how many bins were used.
#
# We [fixed the design](../docs/multilabel.md) before the study's runs. One seed can tell an mAP of 0.4 from one of 0.9, but cannot
# rank two losses. Nor can a run on other and smaller images settle what the authors computed. The test of their ranking is the `paper` profile,
# which needs a GPU. The [experiment notebook](cmll_experiment_live.ipynb) has Tables 1 to 3 with the commands that fill them, and the
# {ref}`appendix <cmll-printed>` checks the printed numbers against real labels.

# %% tags=["hide-input"]
show.say(effects.verdicts("cmll/tables-1-3"))

# %% tags=["remove-input"]
from properlabels.claims.cmll.recipe import ALLOWANCE

# A reader's own runs may have BCE alone so far, and then CMLL's scores are NaN.
scored = {
    loss: table.map(lambda cell: cell.value).astype(float).reindex(beside["bce"].index)
    for loss, table in beside.items()
}
theirs, ours, frozen = (scored["bce"][name] for name in ("Printed", "The recipe", "Frozen, pretrained"))
their_cmll, our_cmll = scored["cmll"]["Printed"], scored["cmll"]["The recipe"]
show.values(recipe=recipe.answer(scratch))
show.expect(
    abs(ours["Hamming"] - theirs["Hamming"]) < 0.01 and ours["mAP"] < theirs["mAP"] / 2,
    "gives about the printed Hamming loss",
)
show.expect(
    theirs["mAP"] - frozen["mAP"] < 0.05 and frozen["Hamming"] < theirs["Hamming"] / 2,
    "goes with a far lower Hamming",
)
show.expect(abs(ours["pooled AUC"] - theirs["mAP"]) < 0.05, "is probably AUC")
best_reading = our_cmll[["mAP", "AUC", "pooled AUC"]].max()
show.expect(best_reading < their_cmll["mAP"] - ALLOWANCE, "does not come out")
show.expect(abs(their_cmll["Hamming"] - frozen["Hamming"]) < 0.005, "as low as a pretrained")
show.expect(2.5 < our_cmll["Hamming"] / their_cmll["Hamming"] < 3.5, "three times that")
show.expect(our_cmll["AUC"] < ours["AUC"] - 0.05, "learned more slowly")
cmll_records = scratch.only(method="cmll").finished
show.expect(
    cmll_records and all(record.metrics["epoch"] == record.run.settings["epochs"] for record in cmll_records),
    "Its best epoch was its last",
)
show.expect(
    abs(ours["ACE by label"] - theirs["ACE"]) < abs(ours["ACE"] - theirs["ACE"]),
    "more like ours by label",
)
show.expect(
    abs(our_cmll["ACE"] - their_cmll["ACE"]) < abs(our_cmll["ACE by label"] - their_cmll["ACE"]),
    "the pooled ACE is the nearer one",
)

# %% [markdown]
# <!-- claim: cmll/recalibrated-bce -->
# <!-- anchor: cmll-advice -->
# ## What to do
#
# A new loss is worth its cost only if it beats the simplest remedy: train with BCE, stop early, and recalibrate on the validation
# examples. The {ref}`paper's losses <cmll-other-losses>` face this rival with their authors' settings and no recalibration, and so does
# our own [odds-ratio loss](cmll_theory_repair.ipynb).

# %%
from properlabels.claims.cmll.contrasts import against_recalibrated, recalibrated_bce
from properlabels.report.cmll.tables import loss_title

rival = recalibrated_bce()
scores = ["log_loss", "ece_macro", "map"]
against_rival = {
    loss_title(loss): against_recalibrated(heads, loss, rival, *scores) for loss in heads.split("method")
}
show.table(
    studies.comparison_table(against_rival),
    caption="Each loss's heads against recalibrated BCE. " + origin(heads, rival),
    runs=[heads, rival],
    download="cmll-against-recalibrated",
)
show.say(effects.verdicts("cmll/recalibrated-bce"))

# %% [markdown]
# A loss is worse where its log loss is positive, its ratio is above 1, or its mAP is negative. On average every loss has a higher log loss
# than the rival, ours included, and none is clearly better in the other two scores.
#
# So **train with BCE, stop early, and recalibrate if held-out examples say that it helps.** On the MULAN sets, cross-validation chose
# between leaving the outputs alone and *Platt scaling* {cite}`platt1999`, which fits a slope and an offset. On VOC2007 we fitted a slope
# alone {cite}`guo2017`. The first row shows how much this adds to a network that was stopped in time, and
# [the chapter on audits](use_audit.ipynb) shows how to do it.

# %% tags=["remove-input"]
signs = [studies.directions(found) for found in against_rival.values()]
show.expect(
    all(sign.get("log_loss") == -1 and 1 not in sign.values() for sign in signs),
    "every loss has a higher log loss",
)

# %% [markdown]
# <!-- claim: cmll/hidden-label -->
# ### If some labels are known
#
# Dependence pays once another label is *known*: someone has tagged a piece of music "relaxing", and we ask whether it is also "angry". So we
# hide each label in turn, and show the rest. The simple rival is a logistic regression for each label, on the features and the other labels.

# %%
hidden = Runs.of(CMLL, "reduced", "hidden-label")
regressions = Runs.of(CMLL, "reduced", "hidden-label-logistic")
table = studies.hidden_label_table(hidden, regressions)
show.table(
    table,
    caption="Log loss on a hidden label; lower is better. " + origin(hidden),
    runs=[hidden, regressions],
    download="cmll-hidden-label",
)
show.say(effects.verdicts("cmll/hidden-label"))

# %% [markdown]
# BCE alone ignores the shown labels. The odds-ratio loss learns one number for each pair of labels, from which Bayes' rule gives the
# evidence of each shown label. Those numbers can also be fitted after training with BCE. But a regression on the other labels alone, with
# no features at all, is the best on every data set. **To predict a hidden label, try that before our loss.**

# %% tags=["remove-input"]
best = table.map(lambda cell: cell.value).idxmin()
show.expect((best == "The same, on labels alone").all(), "is the best on every data set")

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
