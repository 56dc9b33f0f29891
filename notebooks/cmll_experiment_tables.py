# %% [markdown]
# # CMLL's tables
#
# **Question.** Is CMLL better calibrated than six other losses, at no cost in accuracy, as the paper's Tables 1 to 3
# {cite}`cmll2025` report?
#
# **You need** the [definition of the loss](cmll_theory_loss.ipynb). The [live experiment](cmll_experiment_live.ipynb)
# introduces the scores.

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
from properlabels.book import parameters
from properlabels.experiments.multilabel.protocol import PRINTED_METHODS
from properlabels.report import show, style, verdicts
from properlabels.report.multilabel import figures, printed, questions, rules, tables
from properlabels.report.multilabel.results import METHOD_TITLES, Results, command, of_task, task_title, tasks

style.use()
results = Results(parameters.stored_records(globals()))
linear, wide = results.frame("reduced"), results.frame("reduced", "wide")
TASKS = tasks("reduced")
VOC, MULAN = TASKS[:2], TASKS[2:]
ADDED = ("bce", "bce_temperature", "bce_platt", "cmll_printed", "odds_ratio")
FROM_VOC = {"records": ["multilabel/reduced/voc2007"], "command": command("reduced", ("voc2007", ""))}
FROM_MULAN = {"records": [f"multilabel/reduced/{name}" for name, _ in MULAN], "command": command("reduced")}


def verdict(question):
    return verdicts.in_bold(question(results))


show.say(
    f"**Verdict.** The printed tables, which need a GPU: {verdict(questions.leads_end_to_end)}. "
    "On frozen VOC2007 features and six smaller data sets, the claim that CMLL is the best calibrated loss is "
    f"{verdict(questions.leads)}, the claim that it improves on BCE is {verdict(questions.beats_bce)}, and the claim "
    f"that it keeps BCE's accuracy is {verdict(questions.keeps_accuracy)}."
)

# %% [markdown]
# ## The printed tables
#
# The paper trains ResNet-50 {cite}`he2016` and ViT-B/32 {cite}`dosovitskiy2020` for 100 epochs on VOC2012
# {cite}`everingham2010`, COCO {cite}`lin2014` and WIDER Attribute {cite}`li2016`. It reports the epoch with the least
# validation loss, one number a cell. Lower is better, except for mAP. The paper calls ASL "ASY" and focal loss "FL".
#
# Our `paper` profile follows that protocol. A cell that says "not run" is no evidence either way. It fills in when the
# command under its table has made a record.

# %% tags=["hide-input", "full-width"]
for number, dataset in printed.TABLES.items():
    show.table(
        tables.printed_table(results, number),
        caption=f"The paper's Table {number}, on {task_title((dataset, ''))}. Our rows use the `paper` profile.",
        records=[f"multilabel/paper/{dataset}"],
        command=f"{command('paper', (dataset, ''))} --device cuda",
        download=f"cmll-table-{number}",
    )

# %% tags=["hide-input"]
for dataset, backbone, method in printed.impossible_cells():
    ace, mce = (printed.PRINTED[dataset, backbone, metric, method] for metric in ("ace", "mce"))
    show.say(
        f"One printed pair cannot be right. {METHOD_TITLES[method]} on {task_title((dataset, backbone))} has an ACE of "
        f"{ace} and an MCE of {mce}, but ACE is the mean of the bins' gaps and MCE is the largest. It is probably a "
        "slip, and CMLL leads that row whichever way the two are read."
    )

# %% [markdown]
# The paper leaves three things open. It gives no number of bins, so we use 15. It does not say whether labels are pooled
# before binning, so we pool them and also show the mean of each label's own error. It does not say whether the backbones
# were pretrained. Its code starts them from nothing, as our `paper` profile does; `--option pretrained=true` adds rows for
# the other reading.
#
# ## VOC2007 with frozen backbones
#
# What two processor cores can afford is the `reduced` profile. It uses every image of VOC2007, with these reductions:
#
# - The backbones are pretrained {cite}`wightman2021,dosovitskiy2020` and frozen. Only a linear head is trained, for 20
#   epochs, at a higher learning rate and with no augmentation.
# - Features are computed in bfloat16, from a copy of the images that was resized to 224 × 224 and compressed again.
#
# A fifth of the training images is held out for validation, and objects marked "difficult" are ignored. With a given seed,
# every loss gets the same split, initial weights and batches. Each loss has its authors' settings and its own link to
# probabilities.

# %% tags=["hide-input", "full-width"]
show.table(
    tables.by_task(linear, VOC, spread=False),
    caption="VOC2007 in the paper's layout: `reduced` profile, linear head, best epoch. Means "
    "of five seeds. These numbers are not comparable with Table 1's.",
    download="cmll-voc2007",
    **FROM_VOC,
)
show.table(
    tables.by_task(linear, VOC, ADDED),
    caption="The same runs as mean ± twice the standard deviation, with methods that the paper does not list. Temperature {cite}`guo2017` and Platt "
    "{cite}`platt1999` scaling are fitted to each label on the validation split.",
    **FROM_VOC,
)
show.table(
    tables.by_task(linear, VOC, metrics=("ece", "ece_macro", "ace_macro", "mce_macro"), spread=False),
    caption="Other readings of calibration for the same runs. ECE weights each bin by its count.",
    **FROM_VOC,
)


# %% tags=["hide-input"]
def mean(task, method, metric):
    rows = of_task(linear, task)
    return rows[rows.method == method][metric].mean()


def both(method, metric):
    return " and ".join(f"{mean(task, method, metric):.3f}" for task in VOC)


show.say(
    f"BCE reaches an mAP of {both('bce', 'map')} with the two backbones, and CMLL {both('cmll', 'map')}. As in the paper, CMLL has a far "
    "lower ACE and MCE than focal loss, ASL or SPA. But so has BCE. "
    f"BCE's ACE is {both('bce', 'ace')}, against CMLL's {both('cmll', 'ace')}. The other readings are less kind to CMLL: its ACE per label "
    f"is {both('cmll', 'ace_macro')}, against BCE's {both('bce', 'ace_macro')}. Equation 3 as printed weights the penalty more heavily "
    f"than the code does, and its pooled ACE is {both('cmll_printed', 'ace')}."
)

# %% [markdown]
# ### Where the errors lie

# %% tags=["hide-input"]
show.figure(
    figures.reliability_diagrams(
        results, "reduced", None, VOC[0], [*PRINTED_METHODS, "cmll_printed", "odds_ratio"]
    ),
    caption="Reliability on VOC2007 with frozen ResNet-50: `reduced` profile, linear head, labels and five seeds pooled. "
    "The bars count one seed's predictions, on a logarithmic scale.",
    alt="Nine reliability diagrams, one for each loss, each above a histogram of its predicted probabilities.",
    **FROM_VOC,
)

# %% [markdown]
# A curve below the diagonal promises more positives than there are. ASL does so everywhere, because it discounts negatives by
# design. Focal loss is drawn towards one half. BCE, the released CMLL and the odds-ratio loss all stay close to the diagonal. Note
# the counts: for most losses, the first bin holds far more predictions than all the others together. ECE leans on that bin,
# while ACE and MCE are decided by the thin ones in the middle.
#
# ### Does the penalty do its job?

# %% tags=["hide-input"]
show.figure(
    figures.heat_maps(results, "reduced", VOC[0], ["bce", "cmll", "cmll_printed"]),
    caption="Correlations among the test labels, and among the predicted probabilities of three losses. VOC2007 with "
    "frozen ResNet-50: `reduced` profile, linear head, seed 0. The diagonal is left out.",
    alt="Four heat maps of correlations among the twenty VOC classes: the labels, BCE, and CMLL as released and as printed.",
    **FROM_VOC,
)

# %% tags=["hide-input"]
gap = {method: mean(VOC[0], method, "correlation_gap") for method in ("bce", "cmll")}
show.say(
    "It does. Chairs go with dining tables and with sofas, and BCE's predictions show that *more* strongly than the labels do. This is as it "
    "should be: a label is a probability plus noise, and independent noise weakens correlations. CMLL pulls the predictions' correlations towards "
    f"the labels'. Over all pairs and seeds, the mean gap falls from {gap['bce']:.3f} to {gap['cmll']:.3f}. The penalty reaches its aim, "
    "but [that aim is not the true probabilities](cmll_theory_properness.ipynb)."
)

# %% [markdown]
# ## Six MULAN data sets
#
# These benchmarks from the MULAN collection {cite}`tsoumakas2011` come as feature vectors, so no backbone is involved. They
# are bird song {cite}`briggs2013`, emotions in music {cite}`trohidis2008`, Enron's e-mail as labelled at UC Berkeley,
# medical reports {cite}`pestian2007`, scenes {cite}`boutell2004` and yeast genes {cite}`elisseeff2002`. Their labels are
# harder to predict than VOC's. Their test sets are small, so ACE and MCE are noisy.
# On medical, most linear heads are still improving when the last epoch ends.

# %% tags=["hide-input", "full-width"]
show.table(
    tables.by_task(linear, MULAN, spread=False),
    caption="MULAN in the paper's layout: `reduced` profile, linear head, best of 40 epochs. Means of five seeds.",
    download="cmll-mulan",
    **FROM_MULAN,
)
show.table(
    tables.by_task(linear, MULAN, ADDED, spread=False),
    caption="The same runs for methods that the paper does not list. Rescaling changes mAP only where a fitted map "
    "reverses a label's scores or ties them.",
    **FROM_MULAN,
)

# %% [markdown]
# ## Deciding the claims
#
# CMLL is BCE plus a penalty, so the sharpest test is their difference on the same seed. Here is one case in full.

# %% tags=["hide-input"]
one = of_task(linear, VOC[0])
seeds = one.pivot(index="method", columns="seed", values="ace").reindex(["bce", "cmll"])
seeds.loc["CMLL − BCE"] = seeds.loc["cmll"] - seeds.loc["bce"]
show.table(
    seeds.rename(index=METHOD_TITLES, columns="seed {}".format)
    .rename_axis(index=None, columns=None)
    .map("{:.4f}".format),
    caption="ACE at each seed on VOC2007 with frozen ResNet-50: `reduced` profile, linear head.",
    **FROM_VOC,
)
change = rules.difference(one, "cmll", "bce", "ace")
show.say(
    f"The last row has the mean {change.mean:+.4f}, and a 95% $t$ interval from {change.low:+.4f} to {change.high:+.4f}. "
    "The figure draws such an interval for every task and metric, with the linear head and with a *wide* head, which has a "
    "hidden layer of 512 units."
)

# %% tags=["hide-input"]
show.figure(
    figures.difference_plot(
        {"Linear head": linear, "Wide head": wide}, TASKS, "cmll", "bce", ("ace", "mce", "ece", "map")
    ),
    caption="CMLL minus BCE at the best epoch, with 95% intervals from five paired seeds. `reduced` profile, VOC2007 and "
    "MULAN. CMLL is better to the left of zero, except for mAP.",
    alt="Intervals for the difference between CMLL and BCE in ACE, MCE, ECE and mAP, on eight tasks with two heads.",
    records=["multilabel/reduced", "multilabel-wide/reduced"],
    command=f"{command('reduced')}\n{command('reduced', study='wide')}",
)

# %% tags=["hide-input"]
show.say(
    "A *case* is one task, head and metric. It is for a claim or against it when its interval lies wholly on one side. "
    f"A claim is reproduced if {verdicts.REPRODUCED:.0%} of its cases are for it and none is against, and partly "
    f"reproduced if {verdicts.PARTLY:.0%} are for it. These rules were fixed before the runs.\n\n"
    + "\n".join(
        f"- {claim}: {verdicts.in_words(question(results))}, so {verdict(question)}."
        for claim, question in {
            "CMLL has a lower ACE and MCE than all six baselines": questions.leads,
            "CMLL has a lower ACE and MCE than BCE": questions.beats_bce,
            f"CMLL is within {rules.ACCURACY['map']} of BCE's mAP and {rules.ACCURACY['hamming']} of its Hamming "
            "loss": questions.keeps_accuracy,
            "Focal loss, TWL and LDACE-CCL have a higher ACE and MCE than BCE": questions.improper_losses_trail,
        }.items()
    )
)

# %% [markdown]
# Most intervals for the calibration errors touch zero or lie to its right. The clear exception is the linear head on scene, where CMLL
# is the better calibrated. CMLL's mAP is mostly a little lower, but clearly higher for the linear head on medical. The paper's ranking of the *other* losses fares better than its ranking of CMLL against BCE.
#
# ## What this cannot show
#
# A frozen backbone never feels the loss. If the penalty helps by shaping the features, these runs would miss it. They also
# start from a BCE that is far better calibrated than the paper's, which leaves less to repair. The
# [next chapter](cmll_experiment_best_chance.ipynb) therefore makes the heads overconfident on purpose. Only the `paper`
# profile can confirm or contradict Tables 1 to 3 themselves.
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
