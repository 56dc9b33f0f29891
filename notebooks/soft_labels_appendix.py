# %% [markdown]
# # Soft labels: side studies
#
# These are the results that {doc}`soft_labels_findings` leaves out, and each section can be read alone. Gains are in points of accuracy, and brackets hold 95% intervals
# over seeds.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["remove-cell"]
parameters.use_results(globals())

# %%
import pandas as pd

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import gaps, human
from properlabels.evidence import Runs, words
from properlabels.papers import SOFT
from properlabels.report import cells, effects, forest, show, style
from properlabels.report.soft import human as people
from properlabels.report.soft import practice, reproduction

style.use()
written, recovered = Runs.of(SOFT, "paper"), Runs.of(SOFT, "recovered")

# %% [markdown]
# ## The paper's smaller claims
#
# The verdicts of this section are for the text's settings, and the figures show the {ref}`recovered settings <soft-recovered>` too.
#
# <!-- claim: soft/t1oc-uci, soft/t2oc-images, soft/weight-uci, soft/weight-images -->
# ### A second runner-up, and the weight of the label
#
# T2OC splits the extra mass between two other classes. Appendix D.1 varies that mass from 0.1 to 0.25, and says that the main experiment has 0.1, so what it calls $\lambda$ is
# evidently $1 - \lambda$.

# %%
swept = {
    "Recovered": recovered + Runs.of(SOFT, "recovered", study="weight"),
    "As written": written + Runs.of(SOFT, "paper", study="weight"),
}
variations = {
    name: soft.gains(runs, "t2oc", "t1oc") + soft.weight_gains(runs, "t1oc") for name, runs in swept.items()
}
show.figure(
    forest.plot(variations),
    caption=f"Two variations on T1OC. {forest.HOW_TO_READ} {words.origin(recovered + written)}",
    alt="The gain from a second runner-up, and from a lower weight on the label, on each data set.",
    runs=[runs.where(lambda run: run.method in ("t1oc", "t2oc")) for runs in swept.values()],
)

# %% tags=["remove-input"]
show.say(effects.verdicts("soft/t1oc-uci", "soft/t2oc-images", "soft/weight-uci", "soft/weight-images"))

# %% [markdown]
# <!-- claim: soft/enhancement-uci, soft/lib-unsteady -->
# <!-- anchor: soft-baselines -->
# ### Soft labels with no annotation
#
# Self-distillation (SD) {cite:p}`furlanello2018` trains on a first network's predictions. Graph Laplacian label enhancement (GLLE)
# {cite:p}`xu2021` takes the softmax of a kernel regression on the hard labels, with a penalty on neighbours that disagree. The label information bottleneck (LIB)
# {cite:p}`zheng2023` predicts the hard label from a noisy code of each row. For the last two we follow their authors' code, which
# {doc}`differs from the paper's account </docs/soft-labels>`.

# %%
baselines = {
    name: [effect for method in ("sd", "glle", "lib") for effect in soft.gains(runs, method, "ls")]
    for name, runs in (("Recovered", recovered), ("As written", written))
}
show.figure(
    forest.plot(baselines),
    caption=f"Three baselines against smoothing. {forest.HOW_TO_READ} {words.origin(recovered + written)}",
    alt="The accuracy of SD, GLLE and LIB minus that of smoothing, on each data set.",
    runs=(recovered + written).where(lambda run: run.method in ("ls", "sd", "glle", "lib")),
)

# %% tags=["remove-input"]
uci = written.on(["har", "letter", "optdigits", "pendigits"])
behind = [effects.direction(soft.gains(uci, method, "ls")) == -1 for method in ("sd", "glle", "lib")]
show.expect(all(behind), "all three trail smoothing")
show.say(effects.verdicts("soft/enhancement-uci", "soft/lib-unsteady"))

# %% [markdown]
# On the UCI sets, with the text's settings, all three trail smoothing on average. The labels of GLLE and LIB are nearly flat, so weight decay may outweigh them. LIB's intervals are wide
# because its labels sometimes lose the classes altogether.
#
# <!-- claim: soft/printed-order, soft/table-1 -->
# ### The paper's own tables
#
# Two claims need no training. We check the order of the methods in each printed column, which is one data set at one size, and {ref}`Table 1 <soft-table-1>` against the files.
# The text also gives the MNIST family 32 × 32 pixels, where the files have 28 × 28.

# %%
for claim in ("soft/printed-order", "soft/table-1"):
    show.say(effects.finding(claim).evidence)

# %% [markdown]
# ## Could something else explain the printed numbers?
#
# The paper does not say which labels it tests against, and other settings could have been misprinted. Here is the gap that remains when one thing changes in the text's settings.

# %%
changed = Runs.of(SOFT, "paper", study="sensitivity")


def same_cells(runs):
    small = runs.on(changed.datasets).only(train_size=500)
    return small.where(lambda run: run.method in ("hard", "soft", "ls", "t1oc"))


readings = {
    "The text's settings": gaps.by_cell(same_cells(written)),
    "Original test labels": gaps.by_cell(same_cells(written), "accuracy_original"),
    "Drawn test labels": gaps.by_cell(same_cells(written), "accuracy_sampled"),
    **{f"{count} epochs": gaps.by_cell(changed.only(epochs=count)) for count in (10, 30)},
    **{f"{width} hidden units": gaps.by_cell(changed.only(hidden=[width])) for width in (128, 1000)},
    "The recovered settings": gaps.by_cell(same_cells(recovered)),
}

# %% tags=["remove-input"]
show.table(
    reproduction.sizes(readings),
    caption=f"Gaps from the printed accuracies, in points, on Letter, Optdigits and Pendigits with 500 examples. {words.origin(changed + recovered)}",
    download="other-readings",
    runs=[same_cells(written), changed, same_cells(recovered)],
)
*others, nearest = (table.gap.abs().mean() for table in readings.values())
show.expect(min(others) > 2 * nearest, "None comes as near")

# %% [markdown]
# None comes as near as the recovered settings. That comparison favours them, since two of these three data sets are the ones on which they were chosen.
#
# <!-- anchor: soft-side-studies -->
# ## Other simulated labels
#
# Each row replaces T1OC's label with another, and keeps the rest of the text's settings.

# %%
wrong, controls, rules, repeats = (
    Runs.of(SOFT, "paper", study=name) for name in ("runner-up", "controls", "per-example", "repeats")
)
usual = written.on(wrong.datasets).only(train_size=500)
every = usual + controls + wrong + rules + repeats
hinted, smoothed, weighted = usual.only(method="t1oc"), usual.only(method="ls"), rules.only(method="t1oc")
rows = {
    "T1OC itself": hinted,
    "Class's mean hint": controls.only(hint="class-mean"),
    "Shuffled hints": controls.only(hint="shuffled"),
    **{f"{share:.0%} wrong": wrong.only(runner_up_error=share) for share in (0.2, 0.6)},
    "Oracle λ": weighted.only(weight_rule="oracle"),
    "Mean oracle λ": weighted.only(weight_rule="oracle-mean"),
    "Estimated λ": weighted.only(weight_rule="estimated"),
    **{f"{count} hard labels": repeats.only(draws=count) for count in (2, 3)},
}
table = practice.gains({name: (runs, smoothed) for name, runs in rows.items()})

# %% tags=["remove-input"]
caption = f"The gain over smoothing, with 500 examples. {words.origin(every)}"
show.table(table, caption=caption, download="other-labels", runs=every)
gain = table.map(lambda cell: cell.value).T
ahead = gain.sub(gain["T1OC itself"], axis=0)
show.expect(
    gain["Class's mean hint"].mean() < gain["T1OC itself"].mean() / 2, "Most of the gain is knowledge"
)
show.expect((ahead["Oracle λ"] > 2 * ahead["Mean oracle λ"].abs()).all(), "adds much more than its mean")
show.expect((ahead["Estimated λ"] < 0).all(), "does worse than the constant")

# %% [markdown]
# - **Controls.** The mean hint of a class, and hints shuffled within it, know which classes are alike and nothing about the example. Most of the gain is knowledge of the example.
# - **A weight for each example.** By Lemma 4.2 the best $\lambda$ is the label's true probability. That *oracle* adds much more than its mean does, but nobody has it. Our estimate of
#   it, from a cross-validated network, does worse than the constant 0.9.
#
# The same runs answer three more questions. What share of the runner-ups may be wrong at random before smoothing catches up? How many times as many examples does smoothing need, to match
# T1OC with 500? And how does the labels' {doc}`Hellinger distance <soft_theory_hellinger>` from the truth correlate in rank with accuracy?

# %%
answers = {
    words.dataset_title(name): {
        "Share wrong": practice.break_even(hinted + smoothed + wrong, name),
        "Times as many examples": practice.equivalent_size(written.on([name]), "t1oc", "ls") / 500,
        "Rank correlation": practice.rank_correlation(every.on([name])),
    }
    for name in wrong.datasets
}

# %% tags=["remove-input"]
show.table(
    cells.numbers(pd.DataFrame(answers), ".2f", absent="never reached"),
    caption=f"The first two are read off straight lines between the measured points. The last is over the eight methods and all variants of this section. {words.origin(every)}",
    download="price",
    runs=[every, written.on(wrong.datasets).only(method="ls")],
)
show.expect(all(row["Rank correlation"] < 0 for row in answers.values()), "tend to train better")

# %% [markdown]
# Labels that are nearer the truth tend to train better classifiers, as the theory suggests.
#
# <!-- anchor: soft-people-details -->
# ## People's hints in detail
#
# Besides CIFAR-10S we use Fashion-MNIST-H {cite:p}`ishida2023`, where nobody was asked for a second choice, so every hint is the crowd's. The features come from a pretrained ResNet-18
# {cite:p}`he2016,wightman2021`. Where a person named no runner-up, their label stays hard, except in "runner-up or smoothing". The {doc}`manual </docs/human>` defines every label.

# %%
study = Runs.of(SOFT, "reduced", study="human-tuned")
for dataset, runs in study.split("dataset").items():
    show.figure(
        people.against_hard_labels(runs),
        caption=f"Each label minus hard labels on {words.dataset_title(dataset)}, with 95% intervals. {words.origin(runs)}",
        alt="The change in accuracy and in scaled cross-entropy, for each kind of label and both classifiers.",
        runs=runs,
    )

# %% [markdown]
# Smoothing helps on Fashion-MNIST-H alone. Without tuning, soft labels can even do harm: in a second study, the network always trains for 30 epochs and $\lambda$ is below 1.
#
# The crowd also lets us measure the labels themselves, and the paper's {doc}`bias and variance terms <soft_theory_decomposition>`. A hint of one class often has an infinite bias, so we blend
# each with smoothing at its best share.

# %%
untuned = Runs.of(SOFT, "reduced", study="human").on(["cifar10s"])
harm = people.gains(untuned, ["ls", "runner-up-or-hard"])
terms = people.label_terms(untuned)

# %% tags=["remove-input"]
caption = f"Accuracy without tuning, minus that with hard labels, on CIFAR-10S. {words.origin(untuned)}"
show.table(harm, caption=caption, download="people-untuned", runs=untuned)
TERMS = {
    "unanimous": "Share of images with a unanimous crowd",
    "with_runner_up": "Share of answers that name a runner-up",
    "runner_up_hits": "Share of those that agree with the crowd's",
    "class_guess_hits": "The same, for one fixed guess for each class",
    "bias_ls": "Bias of smoothing",
    "bias_runner-up": "Bias of a person's runner-up",
    "bias_class-mean": "Bias of the class's mean hint",
    "bias_crowd-runner-up": "Bias of the crowd's runner-up",
    "variance_stated": "Variance with a person's confidence as the weight",
    "variance_best": "Variance with the best constant weight",
}
show.table(
    cells.numbers(terms[list(TERMS)].rename(TERMS).to_frame("CIFAR-10S"), ".2f"),
    caption=f"The labels themselves. Bias and variance are in nats. {words.origin(untuned)}",
    download="label-terms",
    runs=untuned.only(method="decomposition"),
)
helps = [
    [people.gain(runs, "ls", classifier).low > 0 for classifier in human.CLASSIFIERS]
    for runs in study.split("dataset").values()
]
show.expect(helps == [[False, False], [True, True]], "Smoothing helps on Fashion-MNIST-H alone")
show.expect(all(cell.high < 0 for cell in harm["Network"]), "soft labels can even do harm")
show.expect(terms["bias_class-mean"] < terms["bias_runner-up"] < terms.bias_ls, "does better still")
show.expect(terms.variance_stated > terms.variance_best, "is a worse weight")

# %% [markdown]
# A person's runner-up has less bias than smoothing, but the class's mean hint does better still. A person's stated confidence is a worse weight than the best constant.
#
# **What this study cannot show.** Its images were chosen to be hard. Every seed uses those images and one pool of people, so the intervals do not cover
# another task. With hundreds of classes, or a network trained whole, a runner-up may be worth more. We tune against a crowd's votes, which few projects have, and we count answers and not their cost.
