# %% [markdown]
# # Audit, compare and mend your predictions
#
# **Question.** Your model gives each label a probability. When it says 0.8, is the label present eight times in ten? A
# model for which that holds, at every probability, is *calibrated*. This chapter measures calibration, separates real
# error from sampling noise, mends what it can, and tests whether one model beats another.
#
# **You need** predictions on rows that the model was not trained on, and the true labels. Neither paper is needed, and
# the {doc}`primer <primer>` has more on calibration. The visible code works in the {doc}`light install </book/start>`, which has no PyTorch.
#
# **Answer.** Read each error against what a perfect model would score on the same rows, since that is never 0. Score
# each label apart, since opposite errors cancel. And try recalibration before you retrain: in the run on this page it
# cuts the worst label's error from {{ worst_before:.3f }} to {{ worst_after:.3f }}. All data on this page is
# constructed, so that we know the right answers.
#
# ## Ten rows by hand
#
# In a *multi-label* task, a row can have any number of labels, as a photograph can show both a cat and a dog. Suppose
# that a model says 0.5 for two labels on ten rows. The first label is present nine times and the second once, so each
# prediction is off by 0.4. Taken together, ten of the twenty entries are present, just as predicted.

# %%
import numpy as np

from properlabels import calibration

probs = np.full((10, 2), 0.5)
targets = [[1, 0]] * 9 + [[0, 1]]

print("each label:", calibration.ece(probs, targets, average=None))
print("pooled:    ", calibration.ece(probs, targets, average="pooled"))

# %% [markdown]
# That number is the *expected calibration error*, or ECE {cite}`naeini2015`. To compute it, sort the predictions into
# bins of equal width. Bin $b$ gets $n_b$ of the $n$ rows, with mean prediction $\bar p_b$ and fraction of positives
# $\bar y_b$. The distance between those two is the bin's *gap*, and ECE is the mean gap:
#
# $$\mathrm{ECE} = \sum_b \frac{n_b}{n} \, |\bar p_b - \bar y_b|.$$
#
# The audit also gives three relatives. The *average* calibration error, ACE, weighs all occupied bins equally
# {cite}`neumann2018`. The *maximum* calibration error, MCE, is the largest gap. *Smooth ECE* replaces the bins by a
# moving average {cite}`blasiok2023`.
#
# There are two ways to combine labels. A *macro* value scores each label and then averages, which gives 0.4 here. A
# *pooled* value treats all entries as one label, which lets the two errors cancel to 0.
#
# ## An audit
#
# Here is a picture tagger with known faults. It is too sure about `cat`, because its *logit*, $\ln(p/(1-p))$, is 2.5
# times the true one. It is too keen on `dog`, whose logit is 0.8 too high. It is exactly right about `rider` and `horse`
# one at a time, although they tend to come together. A tenth of the labels are unknown, which NaN marks.

# %%
import pandas as pd
from scipy.special import expit


def tagger(rows, seed):
    rng = np.random.default_rng(seed)
    names = ["cat", "dog", "rider", "horse"]
    true_logits = pd.DataFrame(rng.normal(-1, 1.5, (rows, 4)), columns=names)
    luck = rng.random((rows, 4))
    luck[:, 3] = luck[:, 2]  # one draw decides both rider and horse
    present = (luck < expit(true_logits)).astype(float)
    unknown = rng.random((rows, 4)) < 0.1
    logits = true_logits * [2.5, 1, 1, 1] + [0, 0.8, 0, 0]
    return expit(logits), present.mask(unknown)


probs, targets = tagger(2000, seed=0)
result = calibration.audit(probs, targets)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt

from properlabels.report import show, style

style.use()
columns = {"ece": "ECE", "ece_floor": "Floor", "ece_p_value": "p", "ece_low": "From", "ece_high": "To"}
show.table(
    result.to_frame()[list(columns)].rename(columns=columns).rename_axis(None).map("{:.3f}".format),
    caption="Part of `result.to_frame()`: each label's ECE, its noise floor and p-value, and the two ends of "
    "its 95% interval. Constructed data.",
)

# %% [markdown]
# The predictions for `rider` are the true probabilities, and still score {{ rider_ece:.3f }}, because a finite sample
# never matches its probabilities exactly. The **noise floor** measures this. We draw fresh labels from the predictions
# themselves, so that the model is calibrated by construction, and score those. For `rider` that gives
# {{ rider_floor:.3f }} on average. The p-value is how often such a draw scores as badly as the real labels. In this run
# it singles out `cat` and `dog`, the two labels that we spoilt.
#
# The interval says how much the measured ECE would move on another sample of this size. It includes the noise, so it
# is not an interval for the model's true error: that of `rider` is 0, and lies outside its interval.
#
# A *reliability diagram* shows where the error comes from. It plots each bin's fraction of positives against its mean
# prediction, so a calibrated model follows the diagonal.

# %% tags=["hide-input"]
fig, axes = plt.subplots(4, 2, figsize=(6, 7), sharex=True, sharey="row", height_ratios=[3, 1, 3, 1])
centres = (np.arange(result.bins) + 0.5) / result.bins
for name, curve, counts in zip(probs.columns, axes[::2].flat, axes[1::2].flat, strict=True):
    diagram = result.labels[name].reliability
    curve.vlines(diagram.predicted, diagram.low, diagram.high, color=style.GREY, alpha=0.5, linewidth=4)
    curve.plot([0, 1], [0, 1], "--", color=style.GREY, linewidth=1)
    curve.plot(diagram.predicted, diagram.observed, "o-", markersize=3.5)
    curve.set_title(name)
    counts.bar(centres, diagram.counts, 0.9 / result.bins, color=style.GREY)
for ax, label in zip(axes[:, 0], ["observed", "rows"] * 2, strict=True):
    ax.set_ylabel(label)
for ax in axes[-1]:
    ax.set_xlabel("predicted")
show.figure(
    fig,
    caption="Reliability diagrams of the constructed tagger, with each bin's count below. A calibrated "
    "model's point falls on the grey stripe 95% of the time.",
    alt="Four reliability diagrams. The curve of cat is flatter than the diagonal, that of dog lies below it, "
    "and those of rider and horse follow it.",
)

# %% [markdown]
# The curve of `cat` is flatter than the diagonal: its low predictions are too low and its high ones too high. The curve
# of `dog` lies below the diagonal, since its predictions are too high. `rider` and `horse` only wobble, by about as much
# as the stripes allow. The stripes come from the same fresh draws as the floor {cite}`brocker2007`.

# %% tags=["remove-input"]
rider = result.labels["rider"].ece
flagged = {name for name, scores in result.labels.items() if scores.ece.above_noise}
cat, dog = (result.labels[name].reliability for name in ("cat", "dog"))
show.values(rider_ece=rider.value, rider_floor=rider.floor)
show.expect(flagged == {"cat", "dog"}, "it singles out `cat` and `dog`")
show.expect(rider.low > 0, "lies outside its interval")
show.expect(
    np.polyfit(cat.predicted, cat.observed, 1)[0] < 0.8, "The curve of `cat` is flatter than the diagonal"
)
show.expect(np.mean(np.less(dog.observed, dog.predicted)) > 0.85, "of `dog` lies below the diagonal")

# %% [markdown]
# (noise-floor)=
# ## The noise floor
#
# The model below is perfect: each label is drawn with exactly the predicted probability. Every gap that you see is luck.

# %% tags=["hide-input"]
show.interactive(
    "noise-floor",
    draws=300,
    caption="A calibrated model on constructed data, drawn in your browser. Each dot is a bin, sized by its rows, and its "
    "stem is its gap. The floor is the mean error over 300 fresh sets of labels.",
    alt="A reliability diagram of a perfectly calibrated model, whose bins scatter about the diagonal.",
)

# %% [markdown]
# A bin's gap is the error of a sample mean, which shrinks with the square root of its count. So four times the rows halve
# the floor, four times the bins about double it, and two errors can be compared only at the same rows and bins.
#
# Now make the predictions *mostly near 0*, as for a rare label. ECE falls, because it leans on the one
# full bin. ACE and MCE rise, because the nearly empty bins count as much as that one.
#
# ## Labels that come together
#
# If two labels were independent given the input, both would be present with the product of their two probabilities.
# The audit sums these products over the rows, and compares the sum with the number of rows that have both.

# %%
for pair in result.pairs.worst[:3]:
    print(pair.labels, f"predicted {pair.expected:.0f}, seen {pair.observed}")

# %% [markdown]
# `rider` and `horse` are each calibrated, and in this run still meet {{ excess:.1f }} times as often as predicted. No
# recalibration of single labels can mend that. It takes a model of pairs, as in {doc}`use_losses`. A pair can also fail
# simply because one of its labels is miscalibrated, as `dog` is, so mend the labels first.
#
# ## Recalibrate
#
# *Recalibration* passes each label's predictions through a rising function, fitted on rows that are kept apart for this.
# *Temperature scaling* divides the logit by a number {cite}`guo2017`. *Platt scaling* also shifts it {cite}`platt1999`.
# *Isotonic regression* fits any rising function, and so needs the most rows {cite}`zadrozny2002`.
# With no method named, the library chooses by cross-validation on the fitting rows.

# %%
val_probs, val_targets = tagger(2000, seed=1)

mended = {"none": probs}
for method in ["temperature", "platt", "isotonic"]:
    fitted = calibration.fit_recalibrator(val_probs, val_targets, method)
    mended[method] = fitted.apply(probs)

chosen = calibration.fit_recalibrator(val_probs, val_targets)
mended["default"] = chosen.apply(probs)
print(chosen.reason)

# %% tags=["hide-input"]
errors = pd.DataFrame(
    [calibration.ece(predicted, targets, average=None) for predicted in mended.values()],
    index=list(mended),
    columns=probs.columns,
)
show.table(
    errors.map("{:.3f}".format),
    caption="Each label's ECE after each method, on constructed rows that the functions were not fitted on.",
)

# %% [markdown]
# In this run a temperature lowers the ECE of `cat` from {{ cat_before:.3f }} to {{ cat_tempered:.3f }}. It leaves `dog`
# at {{ dog_tempered:.3f }}, because it cannot shift. Platt scaling can, and brings `dog` down to {{ dog_platt:.3f }}.
# These faults are a scale and a shift, so they suit Platt scaling by construction. On real models, each named method
# sometimes does harm, above all with few rows to fit on. So prefer the default, which leaves a model alone unless a map
# clearly helps. {doc}`The manual </docs/audit>` has the comparison.
#
# ## Is model B better than model A?
#
# Two models' scores always differ a little. `compare` scores both on the same rows and gives the difference, B minus A,
# with a 95% interval. Because the rows are shared, the luck of drawing easy or hard rows largely cancels.
#
# Beside the calibration errors it gives two scores that also reward telling rows apart. *Log loss* is the mean of
# $-\ln p$, where $p$ is the probability given to what happened. The *Brier score* is the mean squared difference between
# prediction and label. Lower is better for all of them.

# %%
comparison = calibration.compare(probs, mended["default"], targets)

for name in ["ece", "log_loss", "brier"]:
    found = comparison.metrics[name]
    interval = f"{found.low:+.3f} to {found.high:+.3f}"
    print(f"{name:8} {found.difference:+.3f} ({interval}) {found.verdict}")

# %% [markdown]
# In this run all three intervals lie below 0, so recalibration improved the tagger by more than chance explains. An
# interval that holds 0 is `undecided`, which does not show that the models are equally good. The intervals cover the luck
# of the test rows, and not that of training: to compare two *methods*, train each with several seeds.
#
# ## One class a row
#
# In a *multi-class* task each row has exactly one class, and a softmax makes the probabilities sum to 1. The usual
# question is then about the *top label*: when the model gives its favourite class 0.8, is that class right eight times
# in ten? The classifier below is calibrated on photographs. On sketches its logits are three times too large.


# %%
def classifier(rows, seed):
    rng = np.random.default_rng(seed)
    true_logits = rng.normal(0, 1.5, (rows, 5))
    # Adding Gumbel noise and taking the largest draws a class from the softmax.
    classes = (true_logits + rng.gumbel(size=(rows, 5))).argmax(axis=1)
    kind = rng.choice(["photograph", "sketch"], rows)
    scale = np.where(kind == "sketch", 3, 1)
    return true_logits * scale[:, None], classes, kind


logits, classes, kind = classifier(4000, seed=0)
report = calibration.audit(logits, classes, task="multiclass", logits=True, by=kind)

for name, part in {"all": report, **report.groups}.items():
    ece = part.top_label.ece
    print(f"{name:10} ECE {ece.value:.3f}, floor {ece.floor:.3f}")

# %% [markdown]
# `by` audits each subgroup as well. In this run the sketches have an ECE of {{ sketch_before:.3f }}, and the
# photographs dilute it to {{ all_before:.3f }} in the whole set. A smaller group has a higher floor, so read each against its own.
#
# The labels may also be names, one-hot rows, or counts of several people's votes. Logits mean different things in the
# two tasks, so without `task` the audit would refuse these.
#
# For this task, temperature scaling divides all of a row's logits by one number, so the top class stays the same.

# %%
val_logits, val_classes, _ = classifier(4000, seed=1)
fitted = calibration.fit_recalibrator(val_logits, val_classes, "temperature", task="multiclass", logits=True)
tempered = calibration.audit(fitted.apply(logits), classes, task="multiclass", by=kind)

for name, part in {"all": tempered, **tempered.groups}.items():
    print(f"{name:10} ECE {part.top_label.ece.value:.3f}")

# %% [markdown]
# One temperature cannot suit both groups. In this run it lowers the overall error from {{ all_before:.3f }} to
# {{ all_after:.3f }}, but raises that of the photographs from {{ photo_before:.3f }} to {{ photo_after:.3f }}. Errors of
# opposite sign now partly cancel in the whole set, and the model is calibrated for neither group.

# %% tags=["remove-input"]
together = next(pair for pair in result.pairs.worst if pair.labels == ("rider", "horse"))
worst = errors.loc["none"].idxmax()
before, after = (
    {name: part.top_label.ece for name, part in {"all": audit, **audit.groups}.items()}
    for audit in (report, tempered)
)
show.values(
    worst_before=errors.loc["none", worst],
    worst_after=errors.loc["default", worst],
    excess=together.observed / together.expected,
    cat_before=errors.loc["none", "cat"],
    cat_tempered=errors.loc["temperature", "cat"],
    dog_tempered=errors.loc["temperature", "dog"],
    dog_platt=errors.loc["platt", "dog"],
    sketch_before=before["sketch"].value,
    all_before=before["all"].value,
    all_after=after["all"].value,
    photo_before=before["photograph"].value,
    photo_after=after["photograph"].value,
)
show.expect(errors.loc["default", worst] < errors.loc["none", worst], "cuts the worst label's error")
show.expect(together.mismatched and together.observed > together.expected, "in this run still meet")
show.expect(errors.loc["temperature", "cat"] < errors.loc["none", "cat"], "lowers the ECE of `cat`")
show.expect(errors.loc["platt", "dog"] < errors.loc["temperature", "dog"] / 2, "brings `dog` down")
show.expect(
    all(comparison.metrics[name].high < 0 for name in ["ece", "log_loss", "brier"]),
    "all three intervals lie below 0",
)
show.expect(before["sketch"].value > before["all"].value, "photographs dilute it")
show.expect(after["all"].value < before["all"].value, "it lowers the overall error")
show.expect(after["photograph"].value > before["photograph"].value, "raises that of the photographs")
show.expect(after["photograph"].above_noise and after["sketch"].above_noise, "calibrated for neither group")

# %% [markdown]
# ## From the command line
#
# Save one table of predictions and one of labels, with a column for each label. They may be CSV, TSV, xlsx, Parquet, npy
# or npz. Columns are matched by name and rows by `id`, so their order does not matter. For the tagger above:
#
# ```python
# probs.to_csv("test.csv", index_label="id")
# targets.to_csv("labels.csv", index_label="id")
# val_probs.to_csv("val.csv", index_label="id")
# val_targets.to_csv("val-labels.csv", index_label="id")
# ```
#
# ```sh
# properlabels audit test.csv labels.csv --html report.html
# properlabels recalibrate test.csv --fit val.csv val-labels.csv --output mended.csv
# properlabels compare test.csv mended.csv labels.csv --fail-if-worse log_loss
# ```
#
# `report.html` is one self-contained page. It opens with the labels that are off and the next command, and `--json` prints every number. The last
# command exits with status 1 if the whole interval says that the second model is worse, so it can guard a release. Add
# `--task multiclass` for one class a row, and `--logits` if your file holds logits: neither is ever guessed.
#
# {doc}`The manual </docs/audit>` has the options, the limits, and a torchmetrics `Metric` for a training loop.
#
# ## Exercises
#
# ```{exercise}
# :label: use-exercise-floor
# A calibrated model says 0.5 on each of $n$ rows. About what ECE does it score? How many rows bring that down
# to 0.01?
# ```
#
# ```{solution} use-exercise-floor
# :class: dropdown
# The fraction of positives is nearly normal, with standard deviation $1/(2\sqrt n)$. Its mean distance from 0.5
# is $\sqrt{2/\pi}$ times that, or about $0.4/\sqrt n$. So it takes some 1,600 rows, and more when the
# predictions spread over many bins.
# ```
#
# ```{exercise}
# :label: use-exercise-useless
# Find a useless model with an ECE of almost 0. Which numbers in the audit expose it?
# ```
#
# ```{solution} use-exercise-useless
# :class: dropdown
# Predict each label's overall frequency on every row. That is calibrated, but its average precision is only
# the frequency, and its Brier score and log loss are worse than those of any calibrated model that tells rows
# apart.
# ```
