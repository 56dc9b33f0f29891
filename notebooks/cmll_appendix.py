# %% [markdown]
# # CMLL: side studies
#
# This appendix to [the findings](cmll_findings.ipynb) describes the runs, tries the objections that could be made to them, and checks
# the paper's printed numbers against real labels. It uses the same {ref}`scores <cmll-scores>` and the same functions. Brackets hold 95%
# intervals over seeds, with the test set held fixed.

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
# <!-- anchor: cmll-design -->
# ## The runs
#
# A *linear* head and a *wide* one, with 512 hidden units, are trained on each data set and averaged within a seed.

# %%
from properlabels.claims.cmll.contrasts import BCE, Entry, compare_losses
from properlabels.evidence import Runs
from properlabels.papers import CMLL
from properlabels.report import effects, forest, show
from properlabels.report.cmll import studies, tables
from properlabels.report.cmll.tables import origin

linear = Runs.of(CMLL, "reduced")
wide = Runs.of(CMLL, "reduced", "wide")
heads = linear + wide
cmll = Entry("CMLL", "cmll", weight=1)
by_dataset = compare_losses(heads, cmll, BCE, ["ace", "ace_macro", "mce", "map"])
show.figure(
    forest.plot(by_dataset, mean=True),
    caption=f"CMLL against BCE on heads. {forest.HOW_TO_READ} {origin(heads)}",
    alt="CMLL against BCE in ACE, ACE by label, MCE and mAP.",
    runs=heads,
)

# %% tags=["hide-input"]
with show.folded("The same effects, as a table"):
    show.table(
        effects.table(by_dataset),
        caption="CMLL against BCE on heads. " + origin(heads),
        runs=heads,
        download="cmll-by-dataset",
    )
with show.folded("The linear heads' scores, in the paper's layout"):
    show.table(
        tables.scores_by_task(linear),
        caption="Linear heads: the mean ± twice the standard deviation over seeds. " + origin(linear),
        runs=linear,
        download="cmll-heads",
    )

# %% [markdown]
# **Data.** The features of VOC2007 {cite}`everingham2010` come from the paper's ResNet-50 {cite}`he2016` and ViT-B/32
# {cite}`dosovitskiy2020`, pretrained {cite}`wightman2021` and frozen. *Resized VOC2007* is the copy behind the published runs, which has
# every image and label, with the images squashed to 224 pixels. Objects that VOC marks "difficult" are ignored. The MULAN sets
# {cite}`tsoumakas2011` are bird song {cite}`briggs2013`, emotions in music {cite}`trohidis2008`, Enron's e-mail as labelled at UC Berkeley,
# medical reports {cite}`pestian2007`, scenes {cite}`boutell2004` and yeast genes {cite}`elisseeff2002`.
#
# **Whole networks.** A small network of six convolutions starts from random weights, as in the authors' code, and ResNet-18 starts from
# ImageNet's. Their learning rates were chosen from CMLL's validation curves, so if they favour a loss, it is CMLL.
#
# A seed fixes the validation split, the starting weights and the batches for all losses alike. [The manual](../docs/multilabel.md) has
# the schedules.
#
# ## Is there anything to win?
#
# Even exactly right probabilities leave gaps on a finite test set. The error that they would show is its *floor*.

# %%
import pandas as pd

from properlabels.report import cells

floors = {
    task: {"BCE's ACE": runs.summary("ace").mean, "Its floor": studies.ace_floor(runs)}
    for task, runs in tables.by_task(BCE.runs(linear)).items()
}
show.table(
    cells.numbers(pd.DataFrame(floors).T, ".3f"),
    caption="BCE's linear heads. " + origin(linear),
    runs=BCE.runs(linear),
    download="cmll-floors",
)

# %% [markdown]
# On VOC2007 with ViT-B/32, BCE is almost on the floor, so no loss could win much there. That is the authors' best reply to our heads:
# their own BCE may be more like ours at its last epoch, which is where we too see a gain.

# %% tags=["remove-input"]
on_vit = BCE.runs(linear).only(dataset="voc2007", backbone="vit_b_32")
show.expect(on_vit.summary("ace").mean < 1.15 * studies.ace_floor(on_vit), "BCE is almost on the floor")

# %% [markdown]
# ## Is it the stopping rule?
#
# Under the paper's rule, each loss stops where its own validation loss is least. Longer training makes a model more confident, so the rule
# could be to blame. We therefore also scored both under a *common rule*: stop at the least validation log loss.

# %%
stopping = Runs.of(CMLL, "reduced", "stopping")
whole = Runs.of(CMLL, "reduced", "end-to-end")
small = whole.only(backbone="small")
by_rule = {
    f"{name}, {rule}": compare_losses(runs, cmll, BCE, ["ace", "log_loss"], stage)
    for name, runs in {"Heads": stopping, "Small network": small}.items()
    for rule, stage in {"paper's rule": "best", "common rule": "common"}.items()
}
show.table(
    studies.comparison_table(by_rule),
    caption="CMLL against BCE. " + origin(stopping, small),
    runs=[stopping, small],
    download="cmll-stopping",
)

# %% [markdown]
# CMLL trails under both rules. One doubt remains: under the common rule some heads are best at their very last epoch, and more epochs might
# have changed their scores. The small network's curves show the whole of training.

# %%
from properlabels.claims.cmll.contrasts import LIGHTER_CMLL, PLACEBO

losses = [cmll, *LIGHTER_CMLL, PLACEBO]
show.figure(
    studies.training_paths(small, [cmll, BCE, *losses[1:]]),
    caption="Mean validation scores, with the median epoch of each rule. " + origin(small),
    alt="ACE against mAP over training, and log loss against the epoch.",
    runs=small,
)
on_small = {loss.title: compare_losses(small, loss, BCE, ["ace", "log_loss"]) for loss in losses}
show.table(
    studies.comparison_table(on_small),
    caption="Against BCE on the small network, stopped early. " + origin(small),
    runs=small,
    download="cmll-small-network",
)

# %% [markdown]
# In the figure, the turn of a curve of log loss is where overfitting begins. In the table, smaller weights do less harm, and the placebo does more.
# That shows that wrong correlations are bad targets. It does not show that true ones are better than none.

# %% tags=["remove-input"]
show.expect(all(effects.direction(found) == -1 for found in by_rule.values()), "CMLL trails under both rules")
at_one, lighter, lightest, placebo = (effects.cell(found).value for found in on_small.values())
show.expect(lightest < lighter < at_one < placebo, "less harm, and the placebo does more")

# %% [markdown]
# ## Is it the batch size?
#
# The penalty estimates each correlation from one batch, in which a rare label is often absent.

# %%
batched = Runs.of(CMLL, "reduced", "batch-size")
batched += wide.on(batched.datasets)
by_size = {
    f"Batches of {size}": compare_losses(runs, cmll, BCE, ["ace", "log_loss"])
    for size, runs in sorted(batched.split("batch_size").items())
}
show.table(
    studies.comparison_table(by_size),
    caption="CMLL against BCE on wide heads. " + origin(batched),
    runs=batched,
    download="cmll-batch-size",
)

# %% [markdown]
# Larger batches narrow CMLL's deficit in ACE.

# %% tags=["remove-input"]
deficits = [effects.cell(found).value for found in by_size.values()]
show.expect(deficits == sorted(deficits, reverse=True), "Larger batches narrow")

# %% [markdown]
# ## Other remedies for overconfidence
#
# CMLL lowers the ACE of a network that is never stopped. So does recalibrating it afterwards, by Platt scaling or by *temperature scaling*,
# which fits a slope and no offset.

# %%
from properlabels.claims.cmll.contrasts import PLATT, TEMPERATURE

models = {"Wide heads": wide, "Small network": small, "ResNet-18": whole.only(backbone="resnet18")}
remedies = pd.DataFrame(
    {
        title: {name: compare_losses(runs, cmll, remedy, ["ace"], "last") for name, runs in models.items()}
        for title, remedy in {"Platt": PLATT, "Temperature": TEMPERATURE}.items()
    }
)
show.table(
    remedies.map(effects.cell),
    caption="CMLL's ACE over that of BCE with each remedy, at the last epoch. " + origin(wide, whole),
    runs=[wide, whole],
    download="cmll-remedies",
)

# %% [markdown]
# Above 1, the remedy is better. Platt scaling beats CMLL in every setting. Temperature scaling beats it on heads, and loses to it on both
# whole networks.

# %% tags=["remove-input"]
signs = remedies.map(effects.direction)
show.expect((signs["Platt"] == -1).all(), "Platt scaling beats CMLL in every setting")
show.expect(list(signs["Temperature"]) == [-1, 1, 1], "beats it on heads, and loses to it on both")

# %% [markdown]
# <!-- claim: cmll/best-calibrated, cmll/improper-baselines -->
# <!-- anchor: cmll-other-losses -->
# ## The other losses
#
# The paper's other rivals are the two-way loss TWL {cite}`kobayashi2023`, focal loss, the asymmetric loss ASL {cite}`ridnik2021`, the strictly
# proper asymmetric loss SPA {cite}`cheng2024` and LDACE-CCL {cite}`pal2025`.

# %%
from properlabels.claims.cmll.contrasts import candidates, tuned

models = {
    "Heads": heads,
    "Tuned heads": tuned(),
    "Small network": small.where(lambda run: run.settings.get("weight", 1) == 1),
}
others = [loss for loss in heads.split("method") if loss != "bce"]
over_bce = pd.DataFrame(
    {
        name: {loss: compare_losses(runs, loss, BCE, ["ace"]) for loss in others}
        for name, runs in models.items()
    }
)
show.table(
    over_bce.map(effects.cell).rename(index=tables.loss_title),
    caption="Each loss's ACE over BCE's, both stopped early. " + origin(heads, small),
    runs=[heads, candidates(), small],
    download="cmll-other-losses",
)
show.say(effects.verdicts("cmll/best-calibrated", "cmll/improper-baselines"))

# %% [markdown]
# As in the paper, CMLL's heads are better calibrated than those of focal loss, ASL and TWL. But so are BCE's. CMLL has two rows: the authors'
# released code, which we mean elsewhere, averages the penalty over pairs of labels, while their equation 3 sums it.
#
# Compare within a column, since only the cheapest data sets were tuned. Each loss's six candidates are its authors' settings, two other batch
# sizes, and three other values of its main parameter. BCE has no such parameter and only gets three more random starts, which favours its
# rivals. On the small network, the losses other than BCE and the released CMLL had fewer epochs.
#
# Our odds-ratio loss also predicts the joint outcome of each pair of labels. Its rival there is the product of BCE's two probabilities.

# %%
on_pairs = compare_losses(heads, "odds_ratio", BCE, ["pair_log_loss"])
show.table(
    effects.table(on_pairs),
    caption="The log loss on pairs of labels, in nats. " + origin(heads),
    runs=heads,
    download="cmll-pairs",
)

# %% [markdown]
# Below 0, it is the better. Its odds ratios stop with the head, so they may be under-trained.

# %% tags=["remove-input"]
beaten = [
    compare_losses(heads, better, loss, ["ace"])
    for better in ("cmll", "bce")
    for loss in ("focal", "asymmetric", "two_way")
]
show.expect(all(effects.direction(found) == 1 for found in beaten), "But so are BCE's")

# %% [markdown]
# <!-- claim: cmll/table-1-cell -->
# <!-- anchor: cmll-printed -->
# ## Can the printed numbers be right?
#
# Always answering "absent" has a Hamming loss equal to the share of present labels. A calibrated model never does worse than that. Many of
# the paper's values on VOC2012 and on COCO {cite}`lin2014` do.

# %%
from properlabels.claims.cmll import printed

for dataset, share in printed.POSITIVE_SHARE.items():
    worse = len(printed.worse_than_no_label(dataset))
    print(f"{dataset}: {worse} of 14 are above {share:.3f}")

# %% [markdown]
# Reading the printed mAP {ref}`as AUC <cmll-recipe>` would not explain this. So could any predictions have a row's four numbers at once?
#
# ### A construction for all rows but one
#
# The released code computes no scores {cite}`cmll2025code`. But its training script imports a binning module, and the code of LDACE-CCL has
# a module of that name with the imported function {cite}`pal2025code`. It never pools labels, and its example uses ten bins. We take that
# reading, and CMLL's own row on ViT-B/32: its Hamming loss, mAP, ACE and MCE.

# %%
from properlabels.theory.cmll import printed_rows

row = printed.VOC2012_ROWS["vit_b_32", "cmll"]
reading = printed_rows.Reading("macro", bins=10)
labels = printed_rows.voc2012_labels(reading)
probs = printed_rows.construct(row, labels, reading)
found = printed_rows.measure(probs, labels, reading)
print("printed:    ", *(f"{value:.4f}" for value in row))
print("constructed:", *(f"{value:.4f}" for value in found))

# %% [markdown]
# The scores depend on the labels only through each class's counts, so we need no image. The construction puts each label's predictions into two bins.
#
# 1. A *high* bin, above 0.5, holds nearly every present label, and as many absent ones as the Hamming loss asks for. Its gap is the MCE.
# 2. The order within that bin sets the mAP.
# 3. A *low* bin holds the rest, and its value sets the ACE. Where ACE is under half of MCE, one or two tiny bins with no gap bring the mean down.
#
# The paper may have used another reading, so we also try labels pooled, 15 bins, bins weighted by count, and objects marked "difficult"
# counted as absent or as present.

# %%
readings = printed_rows.READINGS
unmet = [
    name
    for name, each in printed.VOC2012_ROWS.items()
    if not all(printed_rows.is_met(each, other) for other in readings)
]
print(f"Under {len(readings)} readings, these fail: {unmet}")

# %% [markdown]
# So the other rows are possible, although no trained model looks like this. Not covered are bins of equal counts for both errors, an ACE that
# counts empty bins, and an "mAP" that is AUC or averages over images.
#
# ### A bound for the last
#
# LDACE-CCL on ViT-B/32 has an ACE above its MCE, and a mean of gaps cannot exceed the largest of them.

# %%
slip = printed.VOC2012_ROWS["vit_b_32", "ldace_ccl"]
bound = printed_rows.largest_ace(slip.mce, printed.SHARE_WITH_DIFFICULT)
print(f"ACE {slip.ace}, MCE {slip.mce}, bound {bound:.4f}")

# %% [markdown]
# Nor does it help to give ACE other bins than MCE, if they count in proportion to their size, as bins of equal counts do. Let $s$ be the share
# of present labels. No gap exceeds the MCE, so the mean prediction $\bar q$ is at most $s+\text{MCE}$. No such binning shows more error than the mean of
# $|q-y|$, which is at most $\bar q+s$. Hence
#
# $$\text{ACE}\le\text{MCE}+2s.$$
#
# This holds for each label, and so for a mean over labels. The printed ACE is above that bound even if "difficult" objects count as present.
# That row is a **misprint**.
#
# <!-- claim: cmll/coco-ceiling -->
# ### A ceiling on COCO
#
# COCO has 80 categories, with ids from 1 to 90. The released loader {cite}`cmll2025code` takes the id minus 1 as a label's column, and
# drops the ids above 80. The unused ids then leave columns that no image can fill. Here are perfect predictions of such labels.

# %%
import numpy as np

from properlabels import calibration
from properlabels.claims.cmll import coco

targets = np.zeros((80, 80))  # one image of each category
for image, category in enumerate(coco.CATEGORY_IDS):
    if category <= 80:
        targets[image, category - 1] = 1
best = calibration.average_precision(targets, targets, average="macro", empty="zero")
print(f"Empty columns: {np.sum(~targets.any(axis=0))}")
print(f"Perfect mAP:   {best:.4f}")
print(f"Least printed: {min(coco.printed_maps()):.4f}")

# %% [markdown]
# The paper takes mAP from Ridnik et al. {cite}`ridnik2021`, whose code scores an empty column 0. So with this loader no model can score
# above 71/80, and every value in Table 2 is higher. **The table came from another loader, or from another metric.**
#
# ### The authors' best reply
#
# - **The ceiling** is a fact about the released files, which need not be those behind the tables. They cannot run together as they are: the
#   script asks for 14 outputs, and the loader gives 80 labels. An mAP that skips empty columns has no ceiling, and neither has pooled AUC.
# - **The impossible pair** is a typing slip, and CMLL has the lowest calibration errors whichever way it is read.
# - **The Hamming losses** may use another threshold than 0.5, since the paper states none. This reply is weaker, because the binning module
#   rounds at 0.5. In CMLL's row above, the Hamming loss and the MCE are the same number, so one may have been copied by mistake.
#
# None of this shows that the paper's ranking is wrong.
