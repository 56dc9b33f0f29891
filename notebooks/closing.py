# %% [markdown]
# # What to use in practice
#
# **Question.** After all the proofs and runs, what should you do with your own labels and your own model?
#
# **Answer.** With one class for each example, keep plain hard labels as the baseline, and smooth them only if validation data says so. If you
# can pay for more, buy a second person's label before the first person's second choice. With many labels for each example, train with plain
# binary cross-entropy (BCE), stop early and audit. In our runs, CMLL helped only a model that had been trained for too long, and a cheaper remedy did better there.
#
# **You need** only the {doc}`primer <primer>`. Every number describes the published records, and links lead to the evidence. A *point* is one
# hundredth of accuracy, and brackets hold 95% intervals over seeds.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL, PLATT
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import human
from properlabels.claims.soft.human import ACCURACY, CROSS_ENTROPY, SCALED
from properlabels.evidence import contrast, overall, words
from properlabels.papers import CMLL
from properlabels.report import cells, effects, show
from properlabels.report.soft.human import effect

# %% [markdown]
# ## One class for each example
#
# A *soft label* gives the annotator's class a weight $\lambda$ and shares out the rest. *Smoothing* shares it evenly. A *runner-up*, the
# annotator's second choice, takes it all. What each is worth depends on where the labels come from.

# %% tags=["hide-input"]
uci = soft.UCI.runs(records, swept=True)
images = soft.NARROW.runs(records)
people = human.runs(records)
cifar, fashion = people.on(["cifar10s"]), people.on(["fashion_mnist_h"])
gains = {
    "People, CIFAR-10S": {
        "Smoothing": effect(cifar, "ls", "hard", ACCURACY),
        "The annotator's runner-up": effect(cifar, "runner-up-or-hard", "hard", ACCURACY),
        "The true runner-up": effect(cifar, "crowd-runner-up", "hard", ACCURACY),
        "A second label": effect(cifar, "second-label", "hard", ACCURACY),
    },
    "People, Fashion-MNIST-H": {
        "Smoothing": effect(fashion, "ls", "hard", ACCURACY),
        "The true runner-up": effect(fashion, "crowd-runner-up", "hard", ACCURACY),
        "A second label": effect(fashion, "second-label", "hard", ACCURACY),
    },
} | {
    title: {
        "Smoothing": overall(soft.gains(runs, "ls", "hard")),
        "The true runner-up": overall(soft.gains(runs, "t1oc", "hard")),
    }
    for title, runs in (("Simulated, tabular", uci), ("Simulated, images", images))
}
show.table(
    pd.DataFrame(gains).map(cells.effect, na_action="ignore").fillna("–"),
    caption="The gain in accuracy over hard labels, in points. For people, the true runner-up is a crowd's, λ is tuned, and the features "
    "are frozen (profile `reduced`). The simulated columns are means over four data sets and all training sizes at λ = 0.9: the paper's "
    "protocol on tabular data (profile `paper`), and a network one tenth as wide as its own on images (profile `reduced`).",
    runs=[people, soft.UCI.runs(records), images],
    download="what-to-use",
)

# %% [markdown]
# 1. **Try smoothing, and do not assume it.** It needs no further question, but it can cost accuracy. It gains on {doc}`the paper's tabular data <soft_labels_published>`
#    and loses on {doc}`people's labels of CIFAR-10 <soft_labels_human>`. Compare it with hard labels on validation data, and make any hint beat both.
# 2. **For accuracy, buy a second label before a runner-up.** On CIFAR-10S it is {{ second }} points ahead of the first person's runner-up, though it costs a whole annotation. The
#    simulated gains belong to a runner-up that is never wrong, which no single annotator has. Such a runner-up
#    {doc}`sometimes beats a second label <soft_labels_practice>`, and a third choice adds little to it: {{ third }} points on the tabular data.
# 3. **For probabilities, rescale first.** On CIFAR-10S, hard labels with temperature scaling, which fits one number on held-out examples, beat unscaled
#    runners-up. After scaling, a person's runner-up lowers the log loss by a further {{ after_scaling:.3f }} nats, if labels that have none stay hard. Where you
#    smooth anyway, each class's mean runner-up gives most of what the individual ones gain, and needs only a sample.
# 4. **Measure your own annotators first.** With a few hundred items labelled twice, {doc}`properlabels hints <use_soft_labels>` tells whether their second choices
#    beat smoothing, with no training.
# 5. **Keep $\lambda$ well above one half, and tune it.** Below a {doc}`known threshold <soft_theory_weight>`, even a perfect learner picks the wrong class. Start at 0.9.
#    With 500 examples, lowering it to 0.75 changes accuracy by {{ softer_letter }} points on Letter, whose simulated labels are noisy, and by {{ softer_optdigits }} on Optdigits.
# 6. **Do not read the outputs as probabilities.** A model trained on soft labels learns their mean, which is not the truth. Recalibrate it if you need more than its top class.
# 7. **Be wary of soft labels made from the features alone.** The paper's three such baselines (self-distillation, GLLE and LIB) all
#    {doc}`trail smoothing <soft_labels_published>` on average over its tabular data.
#
# {doc}`use_soft_labels` goes from a spreadsheet to a classifier.

# %% tags=["remove-input"]
smallest = uci.where(lambda run: run.settings["train_size"] == 500)
softer = {each.dataset: each for each in soft.weight_gains(smallest, "t1oc")}
second, third = (
    effect(cifar, "second-label", "runner-up-or-hard", ACCURACY),
    overall(soft.gains(uci, "t2oc", "t1oc")),
)
show.values(
    second=words.figures(second),
    third=words.figures(third),
    softer_letter=words.figures(softer["letter"]),
    softer_optdigits=words.figures(softer["optdigits"]),
)
show.expect(gains["Simulated, tabular"]["Smoothing"].direction == 1, "It gains on")
show.expect(gains["People, CIFAR-10S"]["Smoothing"].direction == -1, "it can cost accuracy")
show.expect(second.direction == 1, "buy a second label before a runner-up")
show.expect(third.high < 1, "a third choice adds little to it")
own, mean = (effect(cifar, name, "ls", CROSS_ENTROPY).estimate for name in ("runner-up", "class-mean"))
show.expect(own < 0 and mean / own > 0.5, "mean runner-up gives most of what the individual ones gain")
rescaled = contrast(
    cifar.arm("rescaled", "hard", SCALED.name), cifar.arm("as trained", "runner-up"), CROSS_ENTROPY
)
show.expect(overall(rescaled).direction == 1, "beat unscaled runners-up")
after_scaling = effect(cifar, "runner-up-or-hard", "hard", SCALED)
show.values(after_scaling=-after_scaling.estimate)
show.expect(after_scaling.direction == 1, "lowers the log loss by a further")
show.expect(
    all(overall(soft.gains(uci, name, "ls")).direction == -1 for name in ("sd", "glle", "lib")),
    "trail smoothing",
)

# %% [markdown]
# ## Many labels for each example
#
# CMLL adds to BCE a penalty on the correlations between labels, and promises better *calibration*: probabilities that match the frequencies. The
# score below is ACE, the mean gap between the two. A *head* is a small model trained on fixed features.

# %% tags=["hide-input"]
ACE = CMLL.metrics["ace"]
heads, wide = cmll.heads(records), cmll.study("wide", records)
whole = cmll.study("end-to-end", records)
overtrained = PAPERS_CMLL.arm(wide, "ace", "last")
ratios = {
    "Heads, each stopped at its best epoch": cmll.effects(heads, "cmll", "bce", ["ace"]),
    "Heads, each tuned equally": cmll.effects(cmll.tuned(records), "cmll", "bce", ["ace"]),
    "Heads, trained for too long": contrast(overtrained, BCE.arm(wide, "ace", "last"), ACE),
    "Heads, trained for too long, BCE rescaled": contrast(overtrained, PLATT.arm(wide, "ace", "last"), ACE),
    "Whole networks, best epoch": cmll.effects(whole, PAPERS_CMLL, BCE, ["ace"], "best"),
    "Whole networks, last epoch": cmll.effects(whole, PAPERS_CMLL, BCE, ["ace"], "last"),
    "Whole networks, last epoch, BCE rescaled": cmll.effects(whole, PAPERS_CMLL, PLATT, ["ace"], "last"),
}
show.table(
    pd.DataFrame({"CMLL's ACE over BCE's": {title: effects.cell(found) for title, found in ratios.items()}}),
    caption="Below 1, CMLL is better calibrated. Heads are averaged over VOC2007 and small MULAN data sets, and whole networks are trained on "
    "VOC2007 at 64 pixels. Rescaling is Platt scaling. Profile `reduced`.",
    runs=[heads, cmll.candidates(records), whole],
)

# %% [markdown]
# 1. **Train with BCE, and stop at the best validation loss.** BCE is *strictly proper*: only the true probabilities minimise it. CMLL {doc}`is not <cmll_theory_properness>`,
#    so more data will not bring it to the truth. With early stopping, CMLL's heads are {doc}`worse calibrated <cmll_experiment_tables>` than BCE's,
#    and {doc}`so are its whole networks <cmll_experiment_end_to_end>`, on average.
# 2. **If a model is overconfident, rescale it before you change its loss.** CMLL does help a head or a network that has been trained for too long. But
#    Platt scaling, two numbers for each label fitted on held-out rows, {doc}`helps more <cmll_experiment_best_chance>` and needs no retraining.
# 3. **Audit each label, and read each error against the error that chance alone would give.** A pooled number {doc}`can hide <use_audit>` labels that
#    are badly off.
# 4. **Model dependence only if you ask about several labels at once.** To predict one label when the others are known, this book's
#    {doc}`odds-ratio loss <cmll_theory_repair>` beats BCE, by {{ hidden }} nats of log loss. Expect no gain on single labels.
# 5. **If you choose focal loss or the asymmetric loss for their ranking,** do not read their outputs as probabilities. Their ACE is {{ focal:.1f }} and
#    {{ asymmetric:.1f }} times BCE's on our heads.

# %% tags=["remove-input"]
best, tuned, last, rescaled, whole_best, whole_last, whole_rescaled = map(effects.direction, ratios.values())
odds_ratio, bce, _ = cmll.hidden_label_arms(cmll.study("hidden-label", records))
hidden = overall(contrast(odds_ratio, bce, cmll.HIDDEN_LOG_LOSS))
improper = {name: overall(cmll.effects(heads, name, "bce", ["ace"])) for name in ("focal", "asymmetric")}
single = overall(cmll.effects(heads, "odds_ratio", "bce", ["log_loss"]))
show.values(hidden=f"{-hidden.estimate:.3f}", **{name: each.estimate for name, each in improper.items()})
show.expect(best == -1, "CMLL's heads are")
show.expect(whole_best == -1, "so are its whole networks")
show.expect(last == whole_last == 1, "CMLL does help a head or a network that has been trained for too long")
show.expect(rescaled == whole_rescaled == -1, "helps more")
show.expect(
    1 not in (best, tuned, whole_best) and last == 1,
    "CMLL helped only a model that had been trained for too long",
)
show.expect(1 not in (best, tuned, whole_best), "Train with BCE, and stop at the best validation loss")
show.expect(hidden.direction == 1, "beats BCE")
show.expect(single.estimate > -single.metric.margin, "Expect no gain on single labels")
show.expect(
    all(each.direction == -1 for each in improper.values()), "do not read their outputs as probabilities"
)

# %% [markdown]
# ## What this book cannot tell you
#
# - **How your annotators err.** Our only real runners-up are for 1000 hard images of ten classes.
# - **What happens at full scale.** The image experiments of both papers need a GPU, and ours are reduced. CMLL may do something for a large network that it cannot do
#   for a head or a {doc}`small one <cmll_experiment_end_to_end>`. The {doc}`ledger </index>` says *not run* wherever that is so.
# - **What happens when the data shifts.** Every test set here comes from the same source as its training set.
#
# One lesson is common to both papers. A bound or a proof is a reason to try a method, and a paired comparison with the simplest
# baseline is the reason to keep it.
#
# ## Exercise
#
# ```{exercise}
# :label: closing-pilot
#
# You can afford runner-ups for 300 examples as a trial. Design the experiment that decides whether to collect more.
# ```
#
# ```{solution} closing-pilot
# :class: dropdown
#
# Set aside a test set whose labels you trust. Train on the 300 with hard labels, with smoothing, with the runners-up and with each class's mean
# runner-up, from the same initial weights and with $\lambda$ tuned on validation data. Repeat over seeds and subsets, and take the intervals of the paired
# differences. Collect more only if the runners-up beat all three, and by more than the same money would buy in further labels.
# ```
