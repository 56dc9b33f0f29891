# %% [markdown]
# # CMLL's best chance
#
# **Question.** Does CMLL help where it has most room to: when a model is overconfident, or when its settings are tuned? And is there
# any task on which knowing how labels depend on each other pays?
#
# **Answer.** In the published records, all on small models with fixed features:
#
# - CMLL does help a model that has been trained for too long: {{ overconfident }}. Stopping plain cross-entropy (BCE) early, or
#   rescaling its outputs, helps more.
# - When both are tuned equally, CMLL shows no clear gain over BCE: {{ tuned }}.
# - Dependence pays when some of an example's labels are known and another must be predicted. This book's odds-ratio loss then lowers
#   the log loss by {{ hidden_low:.0% }} to {{ hidden_high:.0% }}. Fitting the odds ratios after training with BCE gives most of that
#   gain, or more.
#
# **You need** {ref}`the scores and the data <cmll-scores>` of the chapter on CMLL's tables. In short, ACE and MCE are the mean and the
# largest gap between predicted probability and observed frequency, and a *head* is a small model on fixed features.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL, PLATT, TEMPERATURE, Entry
from properlabels.evidence import contrast
from properlabels.experiments.multilabel.protocol import KNOBS
from properlabels.losses import LOSSES
from properlabels.papers import CMLL
from properlabels.report import effects, forest, show, style
from properlabels.report.cmll import figures, studies, tables
from properlabels.report.cmll.tables import METHOD_TITLES

style.use()
wide = cmll.study("wide", records)
ACE = CMLL.metrics["ace"]

# %% [markdown]
# <!-- claim: cmll/overconfident-heads -->
# ## Making a head overconfident
#
# The *wide* head has 512 hidden units, enough to memorise its training set. Its *best epoch* is the one with the least validation loss.
# Trained past that, it grows more certain without growing more right. In the published records, BCE's ACE at the last epoch is
# {{ growth:.1f }} times its ACE at the best, on average over the seven data sets. Here is one of them.

# %% tags=["hide-input"]
yeast, SHOWN = wide.on(["yeast"]), ["cmll", "bce", "bce_temperature", "bce_platt"]
show.figure(
    figures.reliability_diagrams(yeast, SHOWN, "last"),
    caption="Reliability diagrams of the wide head at its last epoch on yeast: `reduced` profile, five seeds pooled. "
    "The bars count one seed's predictions, on a logarithmic scale.",
    alt="Reliability diagrams with counts for CMLL, BCE, and BCE with two kinds of rescaling, after training past the best epoch.",
    runs=yeast,
)

# %% [markdown]
# Overconfidence shows as a curve that is flatter than the diagonal: low predictions come true more often than promised, and high ones
# less often. The lower panels show two standard remedies, both fitted on the validation examples after training. *Temperature scaling*
# {cite}`guo2017` multiplies each label's score by one number, and *Platt scaling* {cite}`platt1999` also shifts it.

# %% tags=["hide-input"]
at = {stage: cmll.effects(wide, PAPERS_CMLL, BCE, stage=stage) for stage in ("best", "last")}
show.figure(
    forest.plot({"Best epoch": at["best"], "Last epoch": at["last"]}, mean=True),
    caption="The calibration error of CMLL over that of BCE for wide heads, with 95% intervals from five seeds. The grey band "
    "marks differences too small to matter. `reduced` profile, VOC2007 and MULAN.",
    alt="For seven data sets, the ratio of CMLL's ACE and MCE to BCE's, at the best epoch and at the last.",
    runs=wide,
)

# %% [markdown]
# In the published records the two epochs disagree: on average CMLL is better at the last epoch and worse at the best, which is the one
# that the paper reports. By [the book's rule](how_claims_are_decided.ipynb), its gain at the last epoch is {{ verdict_overconfident }}.
# But each of the cheaper remedies beats it.

# %% tags=["hide-input"]
REMEDIES = {
    "BCE, last epoch": BCE.arm(wide, "ace", "last"),
    "BCE, stopped at its best epoch": BCE.arm(wide, "ace", "best"),
    "BCE, last epoch, temperature scaling": TEMPERATURE.arm(wide, "ace", "last"),
    "BCE, last epoch, Platt scaling": PLATT.arm(wide, "ace", "last"),
}
remedies = {
    title: contrast(PAPERS_CMLL.arm(wide, "ace", "last"), arm, ACE) for title, arm in REMEDIES.items()
}
show.table(
    pd.DataFrame({"CMLL's ACE over it": {title: effects.cell(found) for title, found in remedies.items()}}),
    caption="CMLL at its last epoch against four uses of BCE. Above 1, CMLL is worse. Means over seven data sets, with 95% "
    "intervals from five seeds. Wide heads, `reduced` profile, VOC2007 and MULAN.",
    runs=wide,
)
with show.folded("The errors themselves, for each data set"):
    for stage in ("best", "last"):
        show.table(
            tables.scores_by_task(wide, SHOWN, ["ace", "ece", "log_loss"], stage, spread=False),
            caption=f"Wide heads at the {stage} epoch: `reduced` profile, VOC2007 and MULAN, means of five seeds.",
            runs=wide,
        )

# %% tags=["remove-input"]
growth = contrast(BCE.arm(wide, "ace", "last"), BCE.arm(wide, "ace", "best"), ACE)
show.values(
    overconfident=effects.sentence(at["last"]),
    growth=effects.mean(growth).estimate,
    verdict_overconfident=effects.verdict(effects.finding("cmll/overconfident-heads", records)),
)
show.expect(effects.direction(growth) == -1, "it grows more certain without growing more right")
show.expect(effects.direction(at["last"]) == 1, "CMLL does help a model that has been trained for too long")
show.expect(
    (effects.direction(at["last"]), effects.direction(at["best"])) == (1, -1),
    "CMLL is better at the last epoch and worse at the best",
)
beaten = all(effects.direction(found) == -1 for found in list(remedies.values())[1:])
show.expect(beaten, "each of the cheaper remedies beats it")
show.expect(beaten, "rescaling its outputs, helps more")

# %% [markdown]
# ## The penalty's weight
#
# CMLL is BCE plus $\lambda$ times its penalty, and the paper fixes $\lambda=1$. We try three other values, on VOC2007 with ViT-B/32 and
# on four MULAN sets.

# %% tags=["hide-input"]
swept = cmll.study("lambda", records)
SWEPT = {(run.dataset, run.settings["backbone"]) for run in swept.planned}
weighted = (wide + swept).where(lambda run: (run.dataset, run.settings["backbone"]) in SWEPT)
WEIGHTS = sorted([1.0, *KNOBS["cmll"][1]])
by_weight = {
    stage: [cmll.effects(weighted, Entry("CMLL", "cmll", weight), BCE, ["ace"], stage) for weight in WEIGHTS]
    for stage in ("best", "last")
}
show.table(
    pd.DataFrame(
        {f"{stage.capitalize()} epoch": list(map(effects.cell, found)) for stage, found in by_weight.items()},
        index=[f"λ = {weight:g}" for weight in WEIGHTS],
    ),
    caption="CMLL's ACE over BCE's, by the penalty's weight. Below 1, CMLL is better. Means over five data sets, with 95% "
    "intervals from five seeds. Wide heads, `reduced` profile.",
    runs=weighted,
)

# %% [markdown]
# In the published records, each step up in weight lowers the ratio at the last epoch and raises it at the best. That is how a
# *regulariser* behaves, a term that holds learning back: it helps only a model that would otherwise train for too long.
#
# The authors' code averages the penalty over pairs of labels, while the paper's equation 3 sums it. With $K$ labels, the equation at
# weight $\lambda$ is proportional to the code at weight $\lambda(K-1)/2$. The folded figures show both forms.

# %% tags=["hide-input"]
with show.folded("Each data set, for both forms of CMLL"):
    for method in ("cmll", "cmll_printed"):
        show.figure(
            figures.lambda_sweep(weighted, method, "ace"),
            caption=f"The ACE of {METHOD_TITLES[method]} minus BCE's, with 95% intervals from five seeds. Below zero, CMLL is "
            "better. Wide heads on VOC2007 and MULAN, `reduced` profile.",
            alt=f"A panel for each data set plots the difference in ACE between {METHOD_TITLES[method]} and BCE against the weight.",
            runs=weighted,
        )

# %% [markdown]
# ## The batch size
#
# The penalty estimates each correlation from one batch. A rare label is often absent from 32 examples, so larger batches might serve
# CMLL better. The number of epochs is fixed, so a larger batch also means fewer steps, for both losses.

# %% tags=["hide-input"]
batched = cmll.study("batch-size", records)
batched += wide.on(batched.datasets)


def with_batches_of(size):
    return cmll.effects(batched.where(lambda run: run.settings["batch_size"] == size), "cmll", "bce")


by_size = {f"Batches of {size}": with_batches_of(size) for size in (16, 32, 128)}
show.figure(
    forest.plot(by_size, mean=True),
    caption="The calibration error of CMLL over that of BCE at the same batch size, with 95% intervals from five seeds. Wide "
    "heads at the best epoch on three MULAN sets, `reduced` profile.",
    alt="For three data sets, the ratio of CMLL's ACE and MCE to BCE's at batch sizes 16, 32 and 128.",
    runs=batched,
)

# %% [markdown]
# In the published records, larger batches narrow CMLL's deficit without closing it. The mean ratio of ACE is {{ batch_16:.2f }} with
# batches of 16, {{ batch_32:.2f }} with 32 and {{ batch_128:.2f }} with 128.
#
# <!-- claim: cmll/equal-tuning -->
# ## Equal tuning
#
# Picking the best cell of those tables would be tuning on the test set. Instead, every loss gets six candidates: its authors' settings,
# two other batch sizes, and three other values of its main parameter. BCE and the odds-ratio loss have no such parameter, so they only
# get three more random starts, which favours CMLL. For each seed, the candidate with the least validation log loss is scored on the test
# set. This is costly, so it covers three small data sets and no images.
#
# In the published records, {{ tuned }}. The claim that tuned CMLL is the better calibrated is {{ verdict_tuned }}: five seeds on small
# test sets cannot rule out a modest gain. Tuning mostly turns the penalty down, which turns CMLL back into BCE. Of {{ choices }} choices,
# {{ lightest }} took the least weight on offer.

# %% tags=["hide-input", "full-width"]
tried = "; ".join(
    f"{METHOD_TITLES[method]} `{name}` {', '.join(f'{value:g}' for value in values)}"
    for method, (name, values) in KNOBS.items()
)
chosen = cmll.tuned(records)
show.table(
    tables.scores_by_task(
        chosen,
        list(dict.fromkeys(["cmll", *LOSSES])),
        ("ace", "mce", "log_loss", "map"),
        spread=False,
        tuned=True,
    ),
    caption="Every loss after equal tuning: wide heads on three MULAN sets, `reduced` profile, means of five seeds. The values "
    f"tried are {tried}.",
    runs=cmll.candidates(records),
)

# %% tags=["remove-input"]
tuned = effects.finding("cmll/equal-tuning", records)
chosen_weights = [record.run.settings["weight"] for record in chosen.only(method="cmll").records]
lightest = chosen_weights.count(min(WEIGHTS))
at_best, at_last = (
    [effects.mean(found).estimate for found in by_weight[stage]] for stage in ("best", "last")
)
batch_16, batch_32, batch_128 = (effects.mean(found).estimate for found in by_size.values())
show.values(
    tuned=effects.sentence(tuned.effects),
    verdict_tuned=f"**{tuned.verdict.words}**",
    choices=len(chosen_weights),
    lightest=lightest,
    batch_16=batch_16,
    batch_32=batch_32,
    batch_128=batch_128,
)
show.expect(
    at_best == sorted(at_best) and at_last == sorted(at_last, reverse=True),
    "each step up in weight lowers the ratio at the last epoch and raises it at the best",
)
show.expect(batch_16 > batch_32 > batch_128 > 1, "larger batches narrow CMLL's deficit without closing it")
show.expect(effects.direction(tuned.effects) == 0, "CMLL shows no clear gain over BCE")
show.expect(lightest > len(chosen_weights) / 2, "Tuning mostly turns the penalty down")

# %% [markdown]
# <!-- claim: cmll/hidden-label, cmll/hidden-label-joint-training -->
# ## Where dependence pays
#
# The true probability of one label, given only the features, is the same however that label depends on the others. So dependence has
# nothing to add to it. Dependence matters once another label is *known*: someone has tagged a piece of music "relaxing", and we ask
# whether it is also "angry".
#
# To test this, we hide one label of a test example, show the model all its other labels, and score its prediction of the hidden one.
# Every label takes its turn. Three methods compete.
#
# - **BCE** predicts each label from the features alone, and cannot use the shown labels. Nor can CMLL, whose outputs are of the same kind.
# - The [**odds-ratio loss**](cmll_theory_repair.ipynb) learns one extra number for each pair of labels while it trains the head. This *odds
#   ratio* says by what factor the odds of one label differ between the other being present and being absent.
# - **BCE, then odds ratios** trains with BCE, freezes the head, and fits the same numbers afterwards on the training examples.
#
# With an odds ratio, Bayes' rule gives what each shown label adds to the log odds of the hidden one. We sum these contributions. Shown
# labels partly repeat each other, so we multiply the sum by one factor, fitted on the validation examples.

# %% tags=["hide-input"]
hidden = cmll.study("hidden-label", records)
show.table(
    studies.hidden_label_table(hidden),
    caption="Log loss on a hidden label with all other labels shown, for the linear and the wide head. Lower is better. Means of "
    "five seeds, `reduced` profile.",
    download="cmll-hidden-label",
    runs=hidden,
)
helps, jointly = (
    effects.finding(claim, records) for claim in ("cmll/hidden-label", "cmll/hidden-label-joint-training")
)
show.figure(
    forest.plot([*helps.effects, *jointly.effects]),
    caption="The odds-ratio loss against BCE, and against odds ratios fitted afterwards, with 95% intervals from five seeds. Note "
    "the two scales. Heads are averaged within a seed, `reduced` profile.",
    alt="For emotions, scene and yeast, the difference in log loss on a hidden label between the odds-ratio loss and two rivals.",
    runs=hidden,
)

# %% [markdown]
# In the published records, the odds-ratio loss beats BCE on all three data sets: {{ hidden }}, and {{ hidden_errors }}. The claim that it
# is usefully better, by more than 0.001 nats, is {{ verdict_hidden }}.
#
# The gain comes from having odds ratios, far more than from training with them. Against odds ratios fitted afterwards, the odds-ratio loss
# is ahead on scene and behind on yeast, so the claim that joint training is usefully better is {{ verdict_jointly }}. If you already have a
# model trained with BCE, try fitting the odds ratios to it first.

# %% tags=["hide-input"]
with show.folded("With only one other label shown"):
    show.table(
        studies.hidden_label_table(hidden, cmll.GIVEN_ONE),
        caption="Log loss on a hidden label with one other label shown, averaged over all pairs. No factor is fitted here. Means of "
        "five seeds, `reduced` profile.",
        runs=hidden,
    )

# %% [markdown]
# <!-- claim: cmll/odds-ratio-pairs -->
# ### Predicting pairs
#
# A harder test shows no label, and asks for the joint outcome of each pair. BCE answers by multiplying its two probabilities. The odds-ratio
# loss can gain only where labels still depend on each other once the features are known.

# %% tags=["hide-input"]
pairs = effects.finding("cmll/odds-ratio-pairs", records)
single = cmll.effects(cmll.heads(records), "odds_ratio", "bce", ["log_loss"])
show.table(
    effects.table([*pairs.effects, *single]).set_axis(["Pairs of labels", "Single labels"], axis=1),
    caption="The log loss of the odds-ratio loss minus BCE's, in nats, with 95% intervals from five seeds. Negative is better. "
    "Heads are averaged within a seed. `reduced` profile, VOC2007 and MULAN.",
    runs=cmll.heads(records),
)

# %% [markdown]
# In the published records, the gain on pairs is clearly above 0.001 nats only on emotions and yeast, so as a general claim it is
# {{ verdict_pairs }}. On single labels the two losses are within 0.001 nats on average. In these runs each odds ratio starts at 1 and is
# updated at only a few of the steps, so it may be under-trained at the chosen epoch. The study of the hidden label updates every odds ratio
# at every step, and five times as fast.

# %% tags=["remove-input"]
odds_ratio, bce, _ = cmll.hidden_label_arms(hidden, cmll.HIDDEN_HAMMING)
shares = [
    -effect.estimate / studies.mean_score(hidden.on([effect.dataset]), BCE, "hidden_log_loss")
    for effect in helps.effects
]
gains, extra = ({effect.dataset: effect for effect in found.effects} for found in (helps, jointly))
show.values(
    hidden=effects.sentence(helps.effects),
    hidden_errors=effects.sentence(contrast(odds_ratio, bce, cmll.HIDDEN_HAMMING)),
    hidden_low=min(shares),
    hidden_high=max(shares),
    verdict_hidden=f"**{helps.verdict.words}**",
    verdict_jointly=effects.verdict(jointly),
    verdict_pairs=f"**{pairs.verdict.words}**",
)
all_three = [effect.direction for effect in helps.effects] == [1, 1, 1]
show.expect(all_three, "Dependence pays when some of an example's labels are known")
show.expect(all_three, "the odds-ratio loss beats BCE on all three data sets")
mostly = all(extra[name].estimate / gains[name].estimate < 1 / 3 for name in gains)
show.expect(mostly, "gives most of that gain, or more")
show.expect(mostly, "The gain comes from having odds ratios, far more than from training with them")
show.expect(
    (extra["scene"].direction, extra["yeast"].direction) == (1, -1), "is ahead on scene and behind on yeast"
)
show.expect(
    [effect.dataset for effect in pairs.effects if effect.high < -0.001] == ["emotions", "yeast"],
    "clearly above 0.001 nats only on emotions and yeast",
)
show.expect(abs(effects.mean(single).estimate) < 0.001, "the two losses are within 0.001 nats on average")

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: cmll-best-chance-memorised
# Suppose that a head fits its training labels exactly, with huge logits. What is CMLL's penalty on a training batch in which
# no label is constant? What does that suggest about very long training?
# ```
#
# ```{solution} cmll-best-chance-memorised
# :class: dropdown
# The scores $\tanh z$ equal $2y-1$, so their correlations are the labels' and the penalty is zero. Memorising minimises both of
# CMLL's terms. The penalty can slow the way there, but it does not rule overconfidence out.
# ```
#
# ```{exercise}
# :label: cmll-best-chance-selection
# Why not choose among CMLL's weights by its own validation loss, as we choose its epoch?
# ```
#
# ```{solution} cmll-best-chance-selection
# :class: dropdown
# The weight changes the yardstick. For any fixed predictions, a smaller weight gives a smaller loss, so the choice would lean to
# the least weight whatever the predictions were worth. Candidates need one common score, and log loss is a proper one.
# ```
