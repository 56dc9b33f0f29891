# %% [markdown]
# # CMLL: side studies
#
# This appendix to [the findings](cmll_findings.ipynb) describes the runs, tries the objections that could be made to them, and checks
# the paper's printed numbers against real labels. It uses the same {ref}`scores <cmll-scores>`. Brackets hold 95% intervals over
# five seeds, with the test set held fixed.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import printed
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL
from properlabels.evidence import words
from properlabels.losses import LOSSES
from properlabels.report import effects, forest, show, style
from properlabels.report.cmll import studies, tables

style.use()
heads, wide, networks = cmll.heads(records), cmll.study("wide", records), cmll.networks(records)
small = networks["the small network"]


def ace(runs, first, second=BCE, stage="best", **other):
    return cmll.effects(runs, first, second, ["ace"], stage, **other)


def verdict(claim):
    return effects.verdict(effects.finding(f"cmll/{claim}", records))


# %% [markdown]
# <!-- anchor: cmll-design -->
# ## The runs
#
# **Heads.** A *linear* head and a *wide* one, with 512 hidden units, are trained on each data set and averaged within a seed. The features
# of VOC2007 {cite}`everingham2010` come from the paper's ResNet-50 {cite}`he2016` and ViT-B/32 {cite}`dosovitskiy2020`, pretrained
# {cite}`wightman2021` and frozen. Objects that VOC marks "difficult" are ignored. The six MULAN sets {cite}`tsoumakas2011` are bird song {cite}`briggs2013`, emotions in music
# {cite}`trohidis2008`, Enron's e-mail as labelled at UC Berkeley, medical reports {cite}`pestian2007`, scenes {cite}`boutell2004` and yeast
# genes {cite}`elisseeff2002`.
#
# **Whole networks.** A small network of six convolutions starts from random weights, as in the authors' code, and ResNet-18 starts from
# ImageNet's. Their learning rates were chosen from CMLL's validation curves, so if they favour a loss, it is CMLL.
#
# A seed fixes the validation split, the starting weights and the batches for all losses alike. [The manual](../docs/multilabel.md) has
# the schedules.

# %% tags=["hide-input"]
show.figure(
    forest.plot(cmll.effects(heads, PAPERS_CMLL, BCE, ["ace", "ace_macro", "mce", "map"]), mean=True),
    caption=f"CMLL against BCE on each data set. {forest.HOW_TO_READ} Heads on VOC2007 and MULAN. Profile `reduced`.",
    alt="For seven data sets, CMLL against BCE in pooled ACE, ACE by label, MCE and mAP.",
    runs=heads,
)
with show.folded("The linear heads' scores, in the paper's layout"):
    linear = cmll.study(None, records)
    show.table(
        tables.scores_by_task(linear),
        caption="Linear heads on VOC2007 and MULAN. Profile `reduced`. Mean ± twice the standard deviation of five seeds.",
        download="cmll-heads",
        runs=linear,
    )

# %% [markdown]
# Even exactly right probabilities leave gaps on a finite test set, and the error that they would show is its *floor*. On VOC2007 with
# ViT-B/32 the floor of ACE is {{ floor:.4f }}, and BCE's linear head is almost on it, so no loss could win much there.
#
# ## Is it the stopping rule?
#
# Under the paper's rule each loss stops where its own validation loss is least, and CMLL stops later than BCE in {{ later }} of
# {{ pairs }} pairs of heads. Longer training makes a model more confident, so the rule could be to blame. We therefore also scored both
# under a *common rule*: stop at the least validation log loss.
#
# It changes little. CMLL's ACE over BCE's is then {{ common }} for heads, and {{ common_small }} for the small network. But under this rule
# {{ at_end }} of CMLL's {{ stopping_runs }} heads and {{ bce_at_end }} of BCE's are best at their very last epoch, most of them on medical.
# They were still improving, and more epochs might have changed their scores.

# %% tags=["hide-input"]
show.figure(
    studies.training_paths(small, [PAPERS_CMLL, BCE, cmll.PLACEBO, *cmll.LIGHTER_CMLL]),
    caption="Validation scores of the small network after each epoch, as means over five seeds. Markers show the median epoch "
    "that each rule chooses. VOC2007 at 64 pixels. Profile `reduced`.",
    alt="For BCE, CMLL at three weights and the placebo, ACE against mAP over training, and log loss against the epoch.",
    runs=small,
)

# %% [markdown]
# BCE soon reaches its least log loss, and then turns upwards. CMLL turns later and more gently, and never gets as low. Smaller weights do
# less harm: stopped early, CMLL's ACE over BCE's is {{ lighter }} at $\lambda=0.3$ and {{ lightest }} at 0.1.
#
# The true correlations are better targets than wrong ones, since CMLL's ACE is {{ over_placebo }} times the placebo's. That shows that
# wrong targets do harm. It does not show that true ones are better than none.

# %% tags=["remove-input"]
stopping = cmll.study("stopping", records)
ratios, common = (
    cmll.epoch_ratios(heads),
    [ace(runs, PAPERS_CMLL, stage="common") for runs in (stopping, small)],
)
at_end, bce_at_end = (
    [
        r.run.dataset
        for r in loss.runs(stopping).finished
        if r.metrics["common_epoch"] == r.metrics["last_epoch"]
    ]
    for loss in (PAPERS_CMLL, BCE)
)
by_weight = [ace(small, loss) for loss in (PAPERS_CMLL, *cmll.LIGHTER_CMLL)]
on_vit = BCE.runs(linear).only(dataset="voc2007", backbone="vit_b_32")
floor, over_placebo = studies.ace_floor(on_vit), ace(small, PAPERS_CMLL, cmll.PLACEBO)
show.values(
    floor=floor,
    later=sum(ratio > 1 for ratio in ratios),
    pairs=len(ratios),
    common=effects.cell(common[0]),
    common_small=effects.cell(common[1]),
    at_end=len(at_end),
    bce_at_end=len(bce_at_end),
    stopping_runs=len(PAPERS_CMLL.runs(stopping).finished),
    lighter=effects.cell(by_weight[1]),
    lightest=effects.cell(by_weight[2]),
    over_placebo=effects.cell(over_placebo),
)
show.expect(on_vit.summary("ace").mean < 1.15 * floor, "is almost on it")
show.expect(all(effects.direction(found) == -1 for found in common), "It changes little")
show.expect((at_end + bce_at_end).count("medical") > len(at_end + bce_at_end) / 2, "most of them on medical")
least = [studies.mean_curve(loss.runs(small).finished, "log_loss") for loss in (PAPERS_CMLL, BCE)]
show.expect(least[0].min() > least[1].min() and least[0].argmin() > least[1].argmin(), "never gets as low")
harm = [effects.mean(found).estimate for found in by_weight]
show.expect(harm == sorted(harm, reverse=True), "Smaller weights do")
show.expect(effects.direction(over_placebo) == 1, "better targets than wrong ones")

# %% [markdown]
# ## Is it the batch size?
#
# The penalty estimates each correlation from one batch, in which a rare label is often absent. Larger batches narrow CMLL's deficit. For wide
# heads on three MULAN sets, its ACE over BCE's is {{ batch_16 }} with batches of 16, {{ batch_32 }} with 32 and {{ batch_128 }} with 128.
#
# ## Other remedies for overconfidence
#
# CMLL lowers the ACE of a network that is never stopped. So do three cheaper remedies. Platt scaling beats CMLL in every setting. Temperature
# scaling, which fits a slope and no offset, beats it on heads and loses to it on both whole networks.

# %% tags=["hide-input"]
REMEDIES = {
    "Stopping early": (BCE, "best"),
    "Platt": (cmll.PLATT, "last"),
    "Temperature": (cmll.TEMPERATURE, "last"),
}
remedies = pd.DataFrame(
    {
        remedy: {
            words.capitalised(name): ace(runs, PAPERS_CMLL, loss, "last", second_stage=stage)
            for name, runs in {"Wide heads": wide, **networks}.items()
        }
        for remedy, (loss, stage) in REMEDIES.items()
    }
)
show.table(
    remedies.map(effects.cell),
    caption="CMLL's ACE at its last epoch, over that of BCE with each remedy. Above 1, the remedy is better. Heads are averaged "
    "over seven data sets, and the networks see VOC2007. Profile `reduced`.",
    runs=[wide, *networks.values()],
)

# %% tags=["remove-input"]
batched = cmll.study("batch-size", records)
batched += wide.on(batched.datasets)
by_size = {
    f"batch_{size}": effects.cell(ace(batched.only(batch_size=size), "cmll")) for size in (16, 32, 128)
}
show.values(**by_size)
deficits = [cell.value for cell in by_size.values()]
show.expect(deficits == sorted(deficits, reverse=True), "Larger batches narrow")
signs = remedies.map(effects.direction)
show.expect((signs["Platt"] == -1).all(), "Platt scaling beats CMLL in every setting")
show.expect(list(signs["Temperature"]) == [-1, 1, 1], "beats it on heads and loses to it on both")

# %% [markdown]
# <!-- claim: cmll/best-calibrated, cmll/improper-baselines -->
# <!-- anchor: cmll-other-losses -->
# ## The other losses
#
# The paper's other rivals are the two-way loss TWL {cite}`kobayashi2023`, focal loss, the asymmetric loss ASL {cite}`ridnik2021`, the strictly
# proper asymmetric loss SPA {cite}`cheng2024` and LDACE-CCL {cite}`pal2025`. CMLL has two forms. The authors' released code, which we mean
# elsewhere, averages the penalty over pairs of labels, while their equation 3 sums it.
#
# In equal tuning, each loss's six candidates are its authors' settings, two other batch sizes, and three other values of its main parameter.
# BCE has no such parameter and only gets three more random starts, which favours its rivals.

# %% tags=["hide-input"]
SETTINGS = {
    "Heads": heads,
    "Tuned heads": cmll.tuned(records),
    "Small network": small.where(lambda run: run.settings.get("weight", 1) == 1),
}
OTHERS = [loss for loss in LOSSES if loss != "bce"]
over_bce = pd.DataFrame({name: {loss: ace(runs, loss) for loss in OTHERS} for name, runs in SETTINGS.items()})
show.table(
    over_bce.map(effects.cell).rename(index=tables.METHOD_TITLES),
    caption="Each loss's ACE over BCE's, both stopped early. Heads are averaged over seven data sets, and tuned heads over three. "
    "On the small network, the losses other than BCE and the released CMLL had fewer epochs. Profile `reduced`.",
    runs=[heads, cmll.candidates(records), small],
    download="cmll-other-losses",
)

# %% [markdown]
# As in the paper, CMLL's heads are better calibrated than those of focal loss, ASL and TWL. But so are BCE's, and the claim that CMLL leads
# all six rivals is {{ verdict_best }}. The paper blames the errors of focal loss, TWL and LDACE-CCL on their not being proper. That these three
# trail BCE is {{ verdict_improper }}.
#
# Our odds-ratio loss also predicts the joint outcome of each pair of labels. It beats the product of BCE's two probabilities by more than
# 0.001 nats only on {{ pair_wins }}. Its odds ratios stop with the head, so they may be under-trained.

# %% tags=["remove-input"]
on_pairs = cmll.effects(heads, "odds_ratio", BCE, ["pair_log_loss"])
show.values(
    verdict_best=verdict("best-calibrated"),
    verdict_improper=verdict("improper-baselines"),
    pair_wins=words.listed(words.dataset_title(e.dataset) for e in on_pairs if e.high < -0.001)
    or "no data set",
)
beaten = [ace(heads, ours, loss) for ours in ("cmll", "bce") for loss in ("focal", "asymmetric", "two_way")]
show.expect(all(effects.direction(found) == 1 for found in beaten), "But so are BCE's")

# %% [markdown]
# <!-- claim: cmll/table-1-cell -->
# ## Can the printed numbers be right?
#
# The paper's Table 1 gives four numbers for each of 14 models on VOC2012. One is the *Hamming loss*, the share of wrong answers when a
# probability above 0.5 means "present". Only {{ share:.1% }} of VOC2012's test labels are present, so always answering "absent" scores
# {{ share:.3f }}. Yet {{ worse }} of the 14 printed values are higher, as are {{ coco_worse }} of the 14 for COCO {cite}`lin2014`. A calibrated
# model never does worse than a constant answer, so could any predictions have a row's four numbers at once?
#
# ### A construction for all rows but one
#
# The scores depend on the labels only through each class's counts, so we need no image. Put each label's predictions into two bins.
#
# 1. A *high* bin, above 0.5, holds nearly every present label, and as many absent ones as the Hamming loss asks for. Its gap is the MCE.
# 2. The order within that bin sets the mAP.
# 3. A *low* bin holds the rest, and its value sets the ACE. Where ACE is under half of MCE, one or two tiny bins with no gap bring the mean down.
#
# Here is CMLL's own row on ViT-B/32, whose Hamming loss is among the suspicious ones. Its numbers are Hamming loss, mAP, ACE and MCE.

# %%
from properlabels.claims.cmll.printed import VOC2012_ROWS
from properlabels.theory.cmll import printed_rows

row = VOC2012_ROWS["vit_b_32", "cmll"]
reading = printed_rows.Reading()
labels = printed_rows.voc2012_labels(reading)
probs = printed_rows.construct(row, labels, reading)
found = printed_rows.measure(probs, labels, reading)
print("printed:    ", *(f"{value:.4f}" for value in row))
print("constructed:", *(f"{value:.4f}" for value in found))

# %% [markdown]
# The paper does not say how it computes its errors, so we try {{ readings }} readings: labels pooled or apart, 10 or 15 bins of equal width,
# bins weighted equally or by count, and objects marked "difficult" left out, absent or present. Under each, this construction meets every
# printed digit of {{ met }} rows. So they are possible, although no trained model looks like this. Two readings are not covered: bins of
# equal counts for both errors, and an mAP that averages over images.
#
# ### A bound for the last
#
# LDACE-CCL on ViT-B/32 has an ACE of {{ slip_ace:.4f }} and an MCE of {{ slip_mce:.4f }}. A mean of gaps cannot exceed the largest of them, and no
# other pair in the three tables does.
#
# Nor does it help to give ACE other bins than MCE, if they count in proportion to their size, as bins of equal counts do. Let $s$ be the share
# of present labels. No gap exceeds the MCE, so the mean prediction $\bar q$ is at most $s+\text{MCE}$. No such binning shows more error than the mean of
# $|q-y|$, which is at most $\bar q+s$. Hence
#
# $$\text{ACE}\le\text{MCE}+2s,$$
#
# which is {{ bound:.4f }} even if "difficult" objects count as present. That row is a **misprint**.
#
# ### The authors' best reply
#
# The impossible pair is a typing slip, and CMLL has the lowest calibration errors whichever way it is read. The Hamming losses may use another threshold than
# 0.5, since the paper states none. In the row above, the Hamming loss and the MCE are the same number, so one may have been copied by mistake. The
# released code computes no scores, so we cannot tell. None of this shows that the paper's ranking is wrong.

# %% tags=["remove-input"]
slip = VOC2012_ROWS["vit_b_32", "ldace_ccl"]
bound = printed_rows.largest_ace(slip.mce, printed.SHARE_WITH_DIFFICULT)
met = [
    each for each in VOC2012_ROWS.values() if all(printed_rows.is_met(each, r) for r in printed_rows.READINGS)
]
show.values(
    share=printed.POSITIVE_SHARE["voc2012"],
    worse=len(printed.worse_than_no_label("voc2012")),
    coco_worse=len(printed.worse_than_no_label("coco2014")),
    readings=len(printed_rows.READINGS),
    met=len(met),
    slip_ace=slip.ace,
    slip_mce=slip.mce,
    bound=bound,
)
show.expect(set(VOC2012_ROWS.values()) - set(met) == {slip}, "A bound for the last")
show.expect(len(printed.impossible_cells()) == 1, "other pair in the three tables does")
show.expect(slip.ace > bound, "That row is a **misprint**")
show.expect(row.hamming > printed.POSITIVE_SHARE["voc2012"], "among the suspicious ones")
show.expect(row.hamming == row.mce, "the Hamming loss and the MCE are the same number")
