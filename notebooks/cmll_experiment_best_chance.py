# %% [markdown]
# # CMLL's best chance
#
# **Question.** Does CMLL help where it has most room to: when a network is overconfident, or when its weight and batch size
# are tuned?
#
# **You need** the [previous chapter](cmll_experiment_tables.ipynb), which sets out the `reduced` profile, its data and the
# rules for verdicts.

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
from collections import Counter

import pandas as pd

from properlabels.book import parameters
from properlabels.experiments.multilabel.protocol import KNOBS
from properlabels.losses import LOSSES
from properlabels.report import show, style, verdicts
from properlabels.report.multilabel import figures, questions, rules, tables
from properlabels.report.multilabel.results import Results, command, tasks

style.use()
results = Results(parameters.stored_records(globals()))
best, last = (results.frame("reduced", "wide", stage) for stage in ("best", "last"))
TASKS, SWEPT, TUNED = (tasks("reduced", study) for study in (None, "lambda", "knobs"))


def verdict(question):
    return verdicts.in_bold(question(results))


def made_by(*studies):
    """The records and commands of these studies. None is the linear heads."""
    return {
        "records": [f"multilabel-{study}/reduced" if study else "multilabel/reduced" for study in studies],
        "command": "\n".join(command("reduced", study=study) for study in studies),
    }


def cases(frame, rival, metrics=("ace", "mce"), method="cmll", among=TASKS):
    return verdicts.in_words(rules.tally([frame], among, method, [rival], dict.fromkeys(metrics, 0.0)))


show.say(
    "**Verdict.** A gain over BCE in ACE and MCE is "
    f"{verdict(questions.helps_when_overconfident)} for overconfident heads, and "
    f"{verdict(questions.beats_bce_when_tuned)} when every loss is tuned equally. The odds-ratio loss's gain on pairs of "
    f"labels is {verdict(questions.repair_predicts_pairs)}. All of this is on fixed features."
)

# %% [markdown]
# ## Making a head overconfident
#
# A head with 512 hidden units can memorise its training set. Trained past its best epoch, it grows more certain without
# growing more right. Start with one data set.

# %% tags=["hide-input"]
show.figure(
    figures.reliability_diagrams(
        results, "reduced", "wide", ("yeast", "none"), ["bce", "cmll", "bce_platt"], "last"
    ),
    caption="Reliability of the wide head at its last epoch on yeast: `reduced` profile, labels and five seeds pooled. "
    "The bars count one seed's predictions, on a logarithmic scale.",
    alt="Reliability diagrams with counts for BCE, CMLL and BCE with Platt scaling, after training past the best epoch.",
    records=["multilabel-wide/reduced/yeast"],
    command=command("reduced", ("yeast", "none"), "wide"),
)

# %% [markdown]
# BCE's curve is far flatter than the diagonal, and its predictions pile up at 0 and 1: that is overconfidence. CMLL's curve is a
# little steeper. Platt scaling, which fits two numbers for each label, all but restores the diagonal. The table shows the same rise
# in BCE's error from the best epoch to the last on every task but medical.

# %% tags=["hide-input"]
show.table(
    pd.concat(
        {
            "Best epoch": tables.by_task(best, TASKS, ["bce", "cmll"], ["ace", "ece"], spread=False),
            "Last epoch": tables.by_task(
                last, TASKS, ["bce", "cmll", "bce_temperature", "bce_platt"], ["ace", "ece"], spread=False
            ),
        },
        axis=1,
    ),
    caption="Wide heads on VOC2007 and MULAN: `reduced` profile, means of five seeds. "
    "Temperature and Platt scaling are fitted to each label on the validation split.",
    **made_by("wide"),
)
show.figure(
    figures.difference_plot(
        {"Best epoch": best, "Last epoch": last}, TASKS, "cmll", "bce", ("ace", "mce", "ece", "map")
    ),
    caption="CMLL minus BCE for wide heads, with 95% intervals from five paired seeds. `reduced` profile, VOC2007 and MULAN. "
    "CMLL is better to the left of zero, except for mAP.",
    alt="Intervals for the difference between CMLL and BCE on eight tasks, at the best and the last epoch.",
    **made_by("wide"),
)

# %% tags=["hide-input"]
stopped = pd.concat([last[last.method == "cmll"], best[best.method == "bce"]])
show.say(
    f"Here CMLL does help. At the last epoch, the claim that CMLL has the lower ACE and MCE has {cases(last, 'bce')}. For ECE it has "
    f"{cases(last, 'bce', ['ece'])}.\n\n"
    "But the paper reports the best epoch, where the signs are mostly reversed. And a practitioner has cheaper remedies for an overconfident network. Here are the cases for CMLL at its last epoch against each, in ACE and MCE:\n\n"
    f"- Stopping BCE at its best epoch: {cases(stopped, 'bce')}.\n"
    f"- Temperature scaling: {cases(last, 'bce_temperature')}.\n"
    f"- Platt scaling: {cases(last, 'bce_platt')}."
)

# %% [markdown]
# ## The weight
#
# The paper fixes $\lambda=1$. Its equation sums the penalty over pairs, and its code takes the mean, so the printed form at
# $\lambda$ equals the released one at $\lambda(K-1)/2$. We sweep both, on five of the eight tasks.

# %% tags=["hide-input"]
for method, form in (("cmll", "released"), ("cmll_printed", "printed")):
    show.figure(
        figures.lambda_sweep(results, "reduced", SWEPT, "ace", method),
        caption=f"ACE of CMLL as {form}, minus BCE's, with 95% intervals from five paired seeds. Below zero, CMLL is better. "
        "Wide heads on VOC2007 and MULAN, `reduced` profile.",
        alt=f"A panel for each task plots the difference in ACE between CMLL as {form} and BCE against the penalty's weight.",
        **made_by("wide", "lambda"),
    )

# %% tags=["hide-input"]
show.say(
    "The two epochs pull opposite ways. At the last epoch a heavier penalty often lowers ACE, and at the best epoch it tends to raise it. "
    "That is how a regulariser behaves: it helps a head that has been trained too long. As the weight shrinks, both curves return to "
    "about zero, which is BCE. For the released form at the best epoch, the claim of a lower ACE and MCE has:\n\n"
    + "\n".join(
        f"- $\\lambda={weight:g}$: {cases(frame, 'bce', among=SWEPT)}."
        for weight, frame in results.weights("reduced", "cmll").items()
    )
)

# %% [markdown]
# ## The batch size
#
# The penalty estimates each correlation from one batch. A rare label is often absent from 32 examples, so larger batches might
# serve CMLL better. The number of epochs is fixed, so a larger batch also means fewer steps, for every loss.

# %% tags=["hide-input"]
sizes = {f"Batch of {size}": frame for size, frame in results.batch_sizes("reduced").items()}
show.figure(
    figures.difference_plot(sizes, TUNED, "cmll", "bce", ("ace", "mce", "ece", "map")),
    caption="CMLL minus BCE at the same batch size, with 95% intervals from five paired seeds. Wide heads at the best epoch on "
    "three MULAN sets, `reduced` profile.",
    alt="Intervals for the difference between CMLL and BCE on three tasks, at batch sizes 16, 32 and 128.",
    **made_by("wide", "batch-size"),
)
show.say(
    "If small batches were the obstacle, the intervals for ACE and MCE would move to the left of zero as the batch grows. "
    "None does, though on yeast the largest batch removes most of CMLL's deficit. The claim that CMLL has the lower ACE and MCE fares as follows.\n\n"
    + "\n".join(f"- {name}: {cases(frame, 'bce', among=TUNED)}." for name, frame in sizes.items())
)

# %% [markdown]
# ## Equal tuning
#
# Picking the best point of those figures would be tuning on the test set. Instead, every loss gets six candidates: its
# authors' settings, two other batch sizes, and three other values of its main parameter. BCE and the odds-ratio loss have no
# such parameter, so they only get three more random starts, which favours CMLL. For each seed, the candidate with the least
# validation log loss at its best epoch is scored on the test set. Six candidates for nine losses are costly, so this covers only three
# small data sets, and **no images**.

# %% tags=["hide-input", "full-width"]
tuned = results.tuned("reduced")
show.table(
    tables.by_task(tuned, TUNED, list(LOSSES), ("map", "ace", "mce", "log_loss"), spread=False),
    caption="Every loss after equal tuning: wide heads on three MULAN sets, `reduced` profile, means of five seeds. The parameters "
    + "tried are "
    + "; ".join(
        f"{LOSSES[m].title} `{name}` {', '.join(f'{v:g}' for v in values)}"
        for m, (name, values) in KNOBS.items()
    )
    + ".",
    **made_by("wide", "lambda", "batch-size", "knobs"),
)
chosen = Counter(tuned[tuned.method == "cmll"].weight)
show.say(
    f"After tuning, the claim that CMLL has a lower ACE and MCE than BCE has {cases(tuned, 'bce', among=TUNED)}. "
    f"Choosing by validation ACE instead gives {cases(results.tuned('reduced', by='ace'), 'bce', among=TUNED)}. "
    f"Of {chosen.total()} choices by log loss, {sum(n for weight, n in chosen.items() if weight < 1)} took a weight below the paper's."
)

# %% [markdown]
# Tuning mostly turns the penalty down, and so turns CMLL back into BCE. Tuning also mends focal loss and ASL: their log loss is now near
# BCE's, though on birds focal loss still trails. An undecided case shows no gain, but five seeds on a small test set cannot rule a small one out.
#
# ## The repair on real data
#
# The [odds-ratio loss](cmll_theory_repair.ipynb) promises BCE's marginals and better predictions of pairs. It can gain only
# where labels still depend on each other once the input is known.

# %% tags=["hide-input"]
heads = {"Linear head": results.frame("reduced"), "Wide head": best}
show.figure(
    figures.difference_plot(heads, TASKS, "odds_ratio", "bce", ("pair_log_loss", "log_loss", "ece")),
    caption="The odds-ratio loss minus BCE at the best epoch, with 95% intervals from five paired seeds. `reduced` profile, "
    "VOC2007 and MULAN. BCE predicts a pair by independence. The repair is better to the left of zero.",
    alt="Intervals for the difference between the odds-ratio loss and BCE in pair log loss, log loss and ECE.",
    **made_by(None, "wide"),
)
show.say(
    f"The claim that it predicts pairs better has {verdicts.in_words(questions.repair_predicts_pairs(results))}."
)

# %% [markdown]
# Its log loss and ECE for single labels stay with BCE's. The gain on pairs is visible on emotions and yeast, and on scene with the
# linear head. Elsewhere, VOC2007 included, it is too small to matter even where its interval excludes zero.
#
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
