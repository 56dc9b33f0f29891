# %% [markdown]
# # CMLL's tables
#
# **Question.** The CMLL paper {cite}`cmll2025` reports in its Tables 1 to 3 that its loss gives better calibrated probabilities
# than six other losses, at no cost in accuracy. Do we find the same?
#
# **Answer.** Not against the plainest rival, binary cross-entropy (BCE), on the smaller models that we could train. These are
# *heads*: one or two layers on top of fixed features. In the published records, over seven data sets:
#
# - CMLL is worse calibrated than BCE: {{ against_bce }}. ACE is the paper's main calibration error, and in the paper that ratio is
#   {{ printed_low:.2f }} to {{ printed_high:.2f }}.
# - The two losses stop training at different epochs, but that does not explain the gap. With one stopping rule for both,
#   {{ common }}.
# - CMLL is a little less accurate: {{ accuracy }}.
# - As in the paper, CMLL is better calibrated than focal loss, ASL and TWL. But so is BCE.
#
# The paper's own experiment needs a GPU, and its verdict is {{ verdict_tables }}. The
# [next chapter](cmll_experiment_end_to_end.ipynb) takes a step towards it, by training small networks whole.
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb): BCE, plus a penalty that pulls the correlations between the
# labels' scores towards the correlations between the labels.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

from statistics import median

import pandas as pd

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import printed
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL
from properlabels.evidence import words
from properlabels.report import effects, forest, show, style
from properlabels.report.cmll import figures, items, studies, tables
from properlabels.report.cmll.tables import METHOD_TITLES, PAPERS_LOSSES

style.use()
linear, heads = cmll.study(None, records), cmll.heads(records)
on_voc, on_mulan = linear.on(["voc2007"]), linear.where(lambda run: run.dataset != "voc2007")
voc = tables.by_task(on_voc)
RESNET, VIT = voc
against_bce = effects.finding("cmll/dependence-helps", records)

# %% [markdown]
# <!-- anchor: cmll-scores -->
# ## The scores
#
# A multi-label model gives each label its own probability. It is *calibrated* if, of all the labels that it gives 0.7, about
# 70% are present, and likewise for every other value. To measure this, sort all its test predictions into 15 bins of equal width.
# A bin's *gap* is the distance between its mean prediction and its share of present labels.
#
# | Score | Meaning | Better |
# |---|---|---|
# | ACE | The mean gap of the bins that are not empty | Lower |
# | MCE | The largest gap | Lower |
# | ECE | The mean gap, with each bin weighted by its count | Lower |
# | Log loss | The mean of $-\log q$, where $q$ is the probability given to what happened; its unit is the nat | Lower |
# | mAP | Mean average precision: how well each label's examples are ranked, from 0 to 1; a *point* is 0.01 | Higher |
# | Hamming loss | The share of wrong answers, when a probability above 0.5 means "present" | Lower |
#
# The paper reports ACE, MCE, mAP and Hamming loss. Even exactly right probabilities leave gaps on a finite test set, just as a
# fair coin seldom gives exactly half heads. We call the error that they would show its *floor*, and estimate it by drawing new
# labels from the model's own predictions. An error near its floor leaves nothing to improve.
#
# ## The data and the heads
#
# These runs form the `reduced` profile.
#
# - **VOC2007** {cite}`everingham2010` has 9963 photographs with 20 labels. Its features come from the paper's two *backbones*, the
#   image networks ResNet-50 {cite}`he2016` and ViT-B/32 {cite}`dosovitskiy2020`. Ours are pretrained {cite}`wightman2021` and then
#   left frozen. They ran in 16-bit arithmetic with no augmentation, on a copy of the images that was resized to 224 × 224 and
#   compressed again. Objects that VOC marks "difficult" are ignored.
# - **Six sets from the MULAN collection** {cite}`tsoumakas2011` come as vectors of features: bird song {cite}`briggs2013`, emotions
#   in music {cite}`trohidis2008`, Enron's e-mail as labelled at UC Berkeley, medical reports {cite}`pestian2007`, scenes
#   {cite}`boutell2004` and yeast genes {cite}`elisseeff2002`. Their test sets are small, so their ACE and MCE are noisy.
#
# On each we train a *linear* head, and a *wide* head with one hidden layer of 512 units. A fifth of the training examples is held
# out for validation. As in the paper, the test scores come from the epoch with the least validation loss. Everything is repeated
# with five *seeds*. A seed fixes the split, the starting weights and the batches for all losses alike, so we compare losses seed by
# seed. The [live experiment](cmll_experiment_live.ipynb) shows this protocol as plain code.
#
# <!-- claim: cmll/dependence-helps -->
# ## CMLL against BCE
#
# CMLL is BCE plus a penalty, so this comparison isolates the penalty. Errors differ tenfold between data sets, so we take their
# ratio: below 1, CMLL is better.

# %% tags=["hide-input"]
show.figure(
    forest.plot({"Heads": against_bce.effects}, mean=True),
    caption="The calibration error of CMLL over that of BCE, with 95% intervals from five seeds. Heads, and on VOC2007 "
    "backbones, are averaged within a seed. The grey band marks differences too small to matter. `reduced` profile, VOC2007 "
    "and MULAN.",
    alt="For seven data sets and their mean, the ratio of CMLL's ACE and MCE to BCE's.",
    runs=heads,
)

# %% [markdown]
# In the published records, every estimate but scene's lies on the worse side of 1. By [the book's rule](how_claims_are_decided.ipynb),
# the claim that the penalty improves calibration is {{ verdict_bce }}.
#
# <!-- claim: cmll/keeps-accuracy -->
# The paper also says that CMLL gives up no accuracy. We take that to mean at most 1 point of mAP and half a point of Hamming loss,
# and it is {{ verdict_accuracy }}. The loss in mAP is largest on birds, and on medical CMLL gains.

# %% tags=["hide-input"]
accuracy = effects.finding("cmll/keeps-accuracy", records)
show.table(
    effects.table(list(accuracy.effects)),
    caption="CMLL minus BCE in points, with 95% intervals from five seeds. CMLL is better where mAP is positive and where "
    "Hamming loss is negative. `reduced` profile, VOC2007 and MULAN.",
    runs=heads,
)

# %% tags=["remove-input"]
printed_ratios = [
    printed.PRINTED[dataset, backbone, "ace", "cmll"] / value
    for (dataset, backbone, metric, method), value in printed.PRINTED.items()
    if (metric, method) == ("ace", "bce")
]
show.values(
    against_bce=effects.sentence(against_bce.effects),
    printed_low=min(printed_ratios),
    printed_high=max(printed_ratios),
    accuracy=effects.sentence(accuracy.effects),
    verdict_bce=effects.verdict(against_bce),
    verdict_accuracy=effects.verdict(accuracy),
    verdict_tables=effects.verdict(effects.finding("cmll/tables-1-3", records)),
)
show.expect(effects.direction(against_bce.effects) == -1, "CMLL is worse calibrated than BCE")
show.expect(effects.direction(accuracy.effects) == -1, "CMLL is a little less accurate")
show.expect(
    all((effect.estimate > 1) == (effect.dataset != "scene") for effect in against_bce.effects),
    "every estimate but scene's lies on the worse side of 1",
)
in_map = {effect.dataset: effect for effect in accuracy.effects if effect.metric.name == "map"}
show.expect(
    min(in_map, key=lambda name: in_map[name].estimate) == "birds" and in_map["medical"].direction == 1,
    "The loss in mAP is largest on birds, and on medical CMLL gains",
)

# %% [markdown]
# <!-- claim: cmll/common-stopping-rule -->
# ## Is it the stopping rule?
#
# Under the paper's rule each loss is its own judge: CMLL stops where CMLL is least on the validation examples, and BCE where BCE is.
# In the published records CMLL stops later than BCE in {{ later }} of {{ pairs }} pairs of runs, and the median ratio of their epochs
# is {{ epoch_ratio:.1f }}. A head that trains for longer grows more confident, so the rule, and not the penalty, could be to blame.
#
# We therefore trained both losses again and also scored them under a *common rule*: stop at the least validation log loss. This is
# done on {{ stopping_sets }}; {{ stopping_missing }}.

# %% tags=["hide-input"]
stopping = cmll.study("stopping", records)
by_rule = {
    studies.RULES[stage]: cmll.effects(stopping, PAPERS_CMLL, BCE, ("ace", "log_loss"), stage)
    for stage in ("best", "common")
}
if by_rule["Common rule"]:
    show.figure(
        forest.plot(by_rule, mean=True),
        caption="CMLL against BCE under two stopping rules, with 95% intervals from five seeds. Heads are averaged within a "
        "seed. `reduced` profile.",
        alt="For each data set, CMLL's ACE and log loss against BCE's, under the paper's rule and under the common rule.",
        runs=stopping,
    )

# %% [markdown]
# In the published records of these data sets, under the paper's rule {{ own }}. Under the common rule {{ common }}, and
# {{ common_log_loss }}. CMLL's epoch is then the later one in {{ common_later }} of {{ common_pairs }} pairs. The claim that one
# rule makes CMLL the better calibrated is {{ verdict_common }}. In {{ cut_off }} of those pairs CMLL's best epoch fell in the last
# tenth of training, where more epochs might have moved it.
#
# The figure follows one head through its training.

# %% tags=["hide-input"]
show.figure(
    studies.training_paths(
        stopping.on(["yeast"]).where(lambda run: run.settings["width"] > 0), [PAPERS_CMLL, BCE]
    ),
    caption="Validation scores of the wide head on yeast after each epoch, as means over five seeds. Markers show the median "
    "epoch that each rule chooses. `reduced` profile.",
    alt="For CMLL and BCE, ACE against mAP over training, and log loss against the epoch.",
    runs=stopping,
)

# %% tags=["remove-input"]
ratios, common_ratios = cmll.epoch_ratios(heads), cmll.epoch_ratios(stopping, "common")
repeated = dict.fromkeys(effect.dataset for effect in by_rule["Common rule"])
not_repeated = [words.dataset_title(name) for name in stopping.datasets if name not in repeated]
show.values(
    later=sum(ratio > 1 for ratio in ratios),
    pairs=len(ratios),
    epoch_ratio=median(ratios),
    stopping_sets=words.listed(map(words.dataset_title, repeated)) or "no data set",
    stopping_missing=f"it is not run on {words.listed(not_repeated)}" if not_repeated else "none is left out",
    own=effects.sentence(by_rule["Paper's rule"]),
    common=effects.sentence(by_rule["Common rule"]),
    common_log_loss=effects.sentence([e for e in by_rule["Common rule"] if e.metric.name == "log_loss"]),
    common_later=sum(ratio > 1 for ratio in common_ratios),
    common_pairs=len(common_ratios),
    cut_off=len(cmll.still_improving(PAPERS_CMLL.runs(stopping), "common")),
    verdict_common=effects.verdict(effects.finding("cmll/common-stopping-rule", records)),
)
show.expect(median(ratios) > 1, "CMLL stops later than BCE")
show.expect(effects.direction(by_rule["Common rule"]) == -1, "that does not explain the gap")

# %% [markdown]
# <!-- claim: cmll/best-calibrated, cmll/improper-baselines -->
# ## The other losses
#
# The paper's other rivals are the two-way loss TWL {cite}`kobayashi2023`, focal loss, the asymmetric loss ASL {cite}`ridnik2021`, the
# strictly proper asymmetric loss SPA {cite}`cheng2024` and LDACE-CCL {cite}`pal2025`. Each has its authors' settings and its own way
# of turning scores into probabilities.

# %% tags=["hide-input"]
RIVALS = [method for method in cmll.BASELINES if method != "bce"]
by_rival = {
    method: {ours: cmll.effects(heads, ours, method, ["ace"]) for ours in ("cmll", "bce")}
    for method in RIVALS
}
show.table(
    pd.DataFrame(
        [[effects.cell(found) for found in row.values()] for row in by_rival.values()],
        index=[METHOD_TITLES[method] for method in RIVALS],
        columns=["CMLL's ACE over it", "BCE's ACE over it"],
    ),
    caption="Ratios of ACE, averaged over the seven data sets, with 95% intervals from five seeds. Below 1, the row's loss is "
    "the worse calibrated. `reduced` profile, VOC2007 and MULAN.",
    runs=heads,
)

# %% [markdown]
# In the published records, BCE leads each of them by more than CMLL does. The claim that CMLL is the best calibrated of all seven is
# {{ verdict_best }}. The paper also blames the errors of focal loss, TWL and LDACE-CCL on their not being *proper*, which means that
# the true probabilities do not minimise them. That these three trail BCE is {{ verdict_improper }}.
#
# ## VOC2007 up close
#
# The next two tables add three methods. *Platt scaling* {cite}`platt1999` fits a slope and an offset to each of BCE's scores on the
# validation examples. *CMLL (equation 3)* sums its penalty over pairs of labels, as the paper's equation does, where the authors'
# released code takes the mean; "CMLL" alone always means the code. The [odds-ratio loss](cmll_theory_repair.ipynb) is this book's
# repair.

# %% tags=["hide-input"]
for task, runs in voc.items():
    show.table(
        studies.scores_table(runs, [*studies.MAIN, *studies.OTHERS], "best"),
        caption=f"{task}, frozen, with a linear head. Test scores as means over seeds, with the median chosen epoch. "
        "`reduced` profile; these numbers are not comparable with the paper's Table 1.",
        runs=runs,
    )

# %% [markdown]
# Look at the floors first. With ViT-B/32, BCE's ACE in the published records is {{ vit_ace:.4f }}, and exactly right probabilities
# would show {{ vit_floor:.4f }}. No loss could win much there. With either backbone, CMLL's log loss is higher than BCE's, and
# equation 3's heavier penalty raises it further.

# %% tags=["hide-input"]
show.figure(
    figures.reliability_diagrams(voc[RESNET], ["cmll", "bce", "focal", "asymmetric"]),
    caption="Reliability diagrams on VOC2007 with frozen ResNet-50: each bin's share of present labels against its mean "
    "prediction. The bars count one seed's predictions, on a logarithmic scale. `reduced` profile, linear head, five seeds pooled.",
    alt="Reliability diagrams for CMLL, BCE, focal loss and ASL, each above a histogram of its predicted probabilities.",
    runs=voc[RESNET],
)

# %% [markdown]
# A calibrated model follows the diagonal, and a curve below it promises more present labels than there are. In the published
# records ASL lies below it throughout, because it discounts absent labels by design. Note the counts: BCE's first bin holds more
# predictions than all its others together. ECE leans on that bin, while ACE and MCE are decided by the thin ones in the middle.
#
# ### Does the penalty do its job?

# %% tags=["hide-input"]
show.figure(
    figures.heat_maps(voc[RESNET], ["bce", "cmll", "cmll_printed"]),
    caption="Correlations among the test labels, and among the predicted probabilities of three losses. VOC2007 with "
    "frozen ResNet-50: `reduced` profile, linear head, seed 0. The diagonal is left out.",
    alt="Four heat maps of correlations among the twenty VOC classes: the labels, BCE, and both forms of CMLL.",
    runs=voc[RESNET],
)

# %% [markdown]
# In the published records the penalty brings the predictions' correlations closer to the labels'. Their mean distance over all pairs
# falls from {{ gap_bce:.3f }} with BCE to {{ gap_cmll:.3f }} with CMLL. But right probabilities *should* be more strongly correlated
# than labels, since a label is a probability plus noise, and independent noise weakens a correlation. So the penalty reaches its
# aim, and [that aim is not the true probabilities](cmll_theory_properness.ipynb).

# %% tags=["hide-input"]
with show.folded("All scores in the paper's layout, with their spread over seeds"):
    show.table(
        tables.scores_by_task(on_voc, PAPERS_LOSSES),
        caption="VOC2007 with frozen backbones: `reduced` profile, linear head. Mean ± twice the standard deviation of five seeds.",
        download="cmll-voc2007",
        runs=on_voc,
    )
    show.table(
        tables.scores_by_task(on_voc, PAPERS_LOSSES, ("ece_macro", "ace_macro", "mce_macro"), spread=False),
        caption="The same runs, with each label binned on its own and the labels' errors then averaged.",
        runs=on_voc,
    )
    show.table(
        tables.scores_by_task(on_mulan, PAPERS_LOSSES),
        caption="MULAN: `reduced` profile, linear head, best of 40 epochs. Mean ± twice the standard deviation of five seeds.",
        download="cmll-mulan",
        runs=on_mulan,
    )
    show.table(
        tables.scores_by_task(
            linear,
            ("bce", "bce_temperature", "bce_platt", "cmll_printed", "odds_ratio"),
        ),
        caption="The methods that the paper does not list, on the same heads. Temperature scaling {cite}`guo2017` fits only a "
        "slope. Platt's slope is left free, so it can reverse the ranking of a label with very few validation positives, which "
        "lowers mAP.",
        runs=linear,
    )


# %% tags=["remove-input"]
def voc_mean(task, method, metric):
    return voc[task].only(method=method).summary(metric).mean


def ace_ratio(ours, rival):
    return effects.mean(by_rival[rival][ours]).estimate


show.values(
    verdict_best=effects.verdict(effects.finding("cmll/best-calibrated", records)),
    verdict_improper=effects.verdict(effects.finding("cmll/improper-baselines", records)),
    vit_ace=voc_mean(VIT, "bce", "ace"),
    vit_floor=studies.mean_score(voc[VIT], BCE, "ace_floor"),
    gap_bce=voc_mean(RESNET, "bce", "correlation_gap"),
    gap_cmll=voc_mean(RESNET, "cmll", "correlation_gap"),
)
show.expect(
    all(
        effects.direction(found) == 1
        for rival in ("focal", "asymmetric", "two_way")
        for found in by_rival[rival].values()
    ),
    "CMLL is better calibrated than focal loss, ASL and TWL. But so is BCE.",
)
show.expect(
    all(ace_ratio("bce", rival) < min(1, ace_ratio("cmll", rival)) for rival in RIVALS),
    "BCE leads each of them by more than CMLL does",
)
show.expect(
    voc_mean(VIT, "bce", "ace") < 1.15 * studies.mean_score(voc[VIT], BCE, "ace_floor"),
    "No loss could win much there",
)
show.expect(
    all(
        voc_mean(task, "bce", "log_loss")
        < voc_mean(task, "cmll", "log_loss")
        < voc_mean(task, "cmll_printed", "log_loss")
        for task in voc
    ),
    "CMLL's log loss is higher than BCE's, and equation 3's heavier penalty raises it further",
)
asl_bins, bce_bins = (figures.mean_bins(voc[RESNET], name, "best") for name in ("asymmetric", "bce"))
show.expect((asl_bins.observed < asl_bins.predicted).all(), "ASL lies below it throughout")
show.expect(
    bce_bins["count"][0] > bce_bins["count"].sum() / 2,
    "BCE's first bin holds more predictions than all its others",
)
show.expect(
    voc_mean(RESNET, "cmll", "correlation_gap") < voc_mean(RESNET, "bce", "correlation_gap"),
    "the penalty brings the predictions' correlations closer to the labels'",
)

# %% [markdown]
# ## The paper's tables against themselves
#
# The paper trains ResNet-50 and ViT-B/32 whole, for 100 epochs, on VOC2012 (its Table 1), COCO {cite}`lin2014` (Table 2) and WIDER
# Attribute {cite}`li2016` (Table 3). It prints one number a cell, with no spread. Some things can be checked without training.

# %% tags=["hide-input"]
show.table(
    tables.printed_values("voc2012"),
    caption='The paper\'s Table 1, on VOC2012, with CMLL moved to the front. The paper calls ASL "ASY" and focal loss "FL".',
    anchor="cmll-table-1",
)

# %% [markdown]
# ### Hamming losses that are worse than saying nothing
#
# Most labels are absent: in the 5823 VOC2012 images on which the paper tests, {{ voc_share:.1% }} are present. A model that always
# answers "absent" therefore has a Hamming loss of {{ voc_share:.3f }}. Yet {{ voc_worse }} of Table 1's 14 Hamming losses are higher
# than that, and {{ voc_worse_high_map }} of these stand beside an mAP over 0.9. On COCO, where about {{ coco_share:.1% }} of the labels
# are present, {{ coco_worse }} of 14 are higher. For scale, our BCE head on ViT-B/32 has a Hamming loss of {{ our_hamming:.3f }} on
# VOC2007, at an mAP of {{ our_map:.2f }}.
#
# This is not impossible. mAP looks only at the ranking, so a model can rank well and still put far too many labels above 0.5. That is
# to be expected of ASL and TWL, which make no attempt at calibration. It is harder to explain for BCE and CMLL on ViT-B/32. A calibrated
# model says "present" only where that is more likely right than wrong, so it should never do worse than saying nothing. CMLL's row has
# an MCE of only {{ cmll_mce:.4f }} and an mAP of {{ cmll_map:.4f }}, and still a Hamming loss of {{ cmll_hamming:.4f }}.
#
# There are innocent readings. That Hamming loss and that MCE are the same number, so one may have been copied by mistake. The paper
# states no threshold, and may not have used 0.5. Its mAP may be averaged over images and not over labels, which is easier to score
# well on. Counting "difficult" objects as present does not explain it: the share rises only to {{ difficult_share:.3f }}, which
# {{ difficult_worse }} of the 14 still exceed. The released code computes no scores, so we cannot tell which reading is right. We conclude
# only that the paper's scores may not be the ones defined above, and that our numbers and its numbers should be compared with care.
#
# <!-- claim: cmll/table-1-cell -->
# ### One impossible pair
#
# LDACE-CCL on ViT-B/32 has an ACE of {{ slip_ace:.4f }} and an MCE of {{ slip_mce:.4f }}. A mean of gaps cannot exceed the largest of
# them, so this is a **misprint**. It changes no conclusion: CMLL leads that row whichever way the two are read.


# %% tags=["remove-input"]
def table_1(metric, method, backbone="vit_b_32"):
    return printed.PRINTED["voc2012", backbone, metric, method]


worse = printed.worse_than_no_label("voc2012")
show.values(
    voc_share=printed.POSITIVE_SHARE["voc2012"],
    coco_share=printed.POSITIVE_SHARE["coco2014"],
    difficult_share=printed.SHARE_WITH_DIFFICULT,
    voc_worse=len(worse),
    voc_worse_high_map=sum(table_1("map", method, backbone) > 0.9 for backbone, method in worse),
    coco_worse=len(printed.worse_than_no_label("coco2014")),
    difficult_worse=len(printed.worse_than_no_label("voc2012", printed.SHARE_WITH_DIFFICULT)),
    our_hamming=voc_mean(VIT, "bce", "hamming"),
    our_map=voc_mean(VIT, "bce", "map"),
    cmll_mce=table_1("mce", "cmll"),
    cmll_map=table_1("map", "cmll"),
    cmll_hamming=table_1("hamming", "cmll"),
    slip_ace=table_1("ace", "ldace_ccl"),
    slip_mce=table_1("mce", "ldace_ccl"),
)
show.expect(
    {("vit_b_32", "bce"), ("vit_b_32", "cmll")} <= set(worse),
    "harder to explain for BCE and CMLL on ViT-B/32",
)
show.expect(
    table_1("hamming", "cmll") == table_1("mce", "cmll"), "That Hamming loss and that MCE are the same number"
)
show.expect(printed.impossible_cells() == [("voc2012", "vit_b_32", "ldace_ccl")], "One impossible pair")

# %% [markdown]
# <!-- claim: cmll/tables-1-3 -->
# <!-- anchor: cmll-table-2 -->
# <!-- anchor: cmll-table-3 -->
# ## The paper's own experiment
#
# Our `paper` profile follows the paper's protocol, and the claim that it gives the paper's ranking is {{ verdict_tables }}. A cell that says
# "not run" is no evidence either way. It fills in when this command has made its record.
#
# <!-- not run: needs a GPU -->
# ```sh
# properlabels run multilabel --profile paper --device cuda
# ```
#
# The paper leaves three things open. It gives no number of bins, so we use 15. It does not say whether labels are pooled before
# binning, so we pool them, and also record the mean of each label's own error. It does not say whether the backbones were pretrained.
# Its code starts them from random weights, as our `paper` profile does; `--option pretrained=true` adds rows for the other reading.

# %% tags=["hide-input", "full-width"]
with show.folded("Tables 1 to 3 in full, with a row for our runs under each of the paper's"):
    published = items.published(records)
    for number, dataset in printed.TABLES.items():
        item = items.ITEMS[f"Table {number}"]
        show.table(
            item.draw(published),
            caption=f"The paper's Table {number}, on {words.dataset_title(dataset)}. Our rows use the `paper` profile.",
            runs=item.runs(published),
            download=f"cmll-table-{number}",
        )

# %% [markdown]
# ## What heads cannot show
#
# A frozen backbone never feels the loss. If the penalty helps by shaping the features, these runs would miss it. They also start from
# a BCE that is nearly calibrated already, which leaves little to repair. The next two chapters remove these objections in turn, by
# [training whole networks](cmll_experiment_end_to_end.ipynb) and by
# [making heads overconfident on purpose](cmll_experiment_best_chance.ipynb).
#
# The intervals cover the seeds, with the test set held fixed. Another test set would move the numbers further.
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-tables-sparse-bin
# A model makes 100,000 predictions. Fourteen bins are perfectly calibrated. The fifteenth holds one prediction of 0.5. Find
# ECE, ACE and MCE. Could the model have been perfectly calibrated?
# ```
#
# ```{solution} cmll-tables-sparse-bin
# :class: dropdown
# The lone label is 0 or 1, so that bin's gap is 0.5 either way. MCE is 0.5, ACE is $0.5/15\approx0.033$, and ECE is
# $0.5/100{,}000$. The true probability may well have been 0.5. ACE and MCE have a floor that depends on the emptiest bins,
# so read them with the counts.
# ```
#
# ```{exercise}
# :label: cmll-tables-pairing
# Why take the difference of two losses seed by seed, instead of comparing their two means and standard deviations?
# ```
#
# ```{solution} cmll-tables-pairing
# :class: dropdown
# The variance of a difference $a-b$ is $\operatorname{Var}a+\operatorname{Var}b-2\operatorname{Cov}(a,b)$. Both losses share
# a seed's split and initial weights, so an unlucky seed tends to hurt both. Comparing the two summaries treats the covariance
# as zero, which overstates the noise whenever it is positive.
# ```
