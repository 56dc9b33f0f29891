# %% [markdown]
# # Soft labels: side studies
#
# These are the results that {doc}`soft_labels_findings` leaves out, and each section can be read alone. Gains are in points of accuracy, and brackets hold 95% intervals
# over seeds. Every sentence describes the published records.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import human, printed
from properlabels.evidence import Runs, overall, words
from properlabels.papers import SOFT
from properlabels.report import cells, effects, show, style
from properlabels.report.soft import figures, fitted, images, practice, select
from properlabels.report.soft import human as people

style.use()
uci, narrow = soft.UCI.runs(records), select.classifiers(soft.NARROW.runs(records))

# %% [markdown]
# ## The paper's smaller claims
#
# <!-- claim: soft/printed-order, soft/table-1 -->
#
# **Its own tables.** We checked the paper's order of methods in each column, which is one data set at one size. {{ printed_order }} {ref}`Table 1 <soft-table-1>` has a
# misprint. {{ table_1 }} The text also gives the MNIST family 32 × 32 pixels, where the files have 28 × 28.
#
# <!-- claim: soft/t1oc-uci, soft/t2oc-images -->
#
# **A second runner-up (T2OC).** The claim that T1OC matches or beats it on the UCI sets is {{ t1oc_uci }}. T1OC minus T2OC is {{ t1oc_uci_size }}. The claim that T2OC wins on images is {{ t2oc_images }}.
#
# <!-- claim: soft/weight-uci, soft/weight-images -->
#
# **The weight of the label.** Appendix D.1 tries 0.1 to 0.25, and says that the main experiment has 0.1, so it evidently prints $1 - \lambda$. Lowering T1OC's $\lambda$ from
# 0.9 to 0.75 ({ref}`Figure 9 <soft-figure-9>`) gives {{ softer_letter }} on Letter, whose labels are the noisiest, and {{ softer_optdigits }} on Optdigits. The claim that a lower $\lambda$ helps on
# the UCI sets is {{ weight_uci }}. The claim that it hardly matters on images is {{ weight_images }}.
#
# <!-- claim: soft/enhancement-uci, soft/lib-unsteady -->
# <!-- anchor: soft-baselines -->
#
# **Soft labels with no annotation.** Self-distillation (SD) {cite:p}`furlanello2018` trains on a first network's predictions. Graph Laplacian label enhancement (GLLE)
# {cite:p}`xu2021` takes the softmax of a kernel regression on the hard labels, with a penalty on neighbours that disagree. The label information bottleneck (LIB)
# {cite:p}`zheng2023` predicts the hard label from a noisy code of each row. For the last two we follow their authors' code, which
# {doc}`differs from the paper's account </docs/soft-labels>`. Their labels are nearly flat, so weight decay may outweigh them.
#
# All three trail smoothing on the UCI sets. It leads SD by {{ sd }}, GLLE by {{ glle }} and LIB by {{ lib }}. The claim that GLLE and LIB are no better than smoothing is {{ enhancement_uci }}. The claim that LIB
# varies more between seeds is {{ lib_unsteady }}.
#
# With 1000 images and the printed network, smoothing leads GLLE by {{ glle_images }} points, but mostly through KMNIST. The paper prints {{ printed_glle:.1f }}.
# Smoothing minus LIB is {{ lib_images }}, and the paper prints {{ printed_lib:.1f }}. That interval is wide because LIB's labels sometimes lose the classes altogether:
# {{ at_chance }} of its {{ lib_runs }} runs score about chance. The paper's LIB is erratic too, with a standard deviation of up to {{ lib_sd:.0f }} points at this size.

# %% tags=["remove-input"]
SMALLER = "t1oc-uci t2oc-images weight-uci weight-images enhancement-uci lib-unsteady printed-order table-1"
found = {name.replace("-", "_"): effects.finding(f"soft/{name}", records) for name in SMALLER.split()}
show.values(
    **{name: effects.verdict(each) if each.decision else each.evidence for name, each in found.items()}
)
behind = {method: soft.gains(uci, "ls", method) for method in ("sd", "glle", "lib")}
wide = soft.IMAGES.runs(records).only(train_size=1000)
on_images = {method: soft.gains(wide, "ls", method) for method in ("glle", "lib")}
lib_runs = wide.only(method="lib").finished
at_chance = [record for record in lib_runs if record.metrics["accuracy"] < 0.15]
lib_sd = 100 * max(printed.CELLS[dataset, 1000, "lib"].sd for dataset in wide.datasets)
softer = {e.dataset: e for e in soft.weight_gains(soft.UCI.runs(records, swept=True), "t1oc")}
show.values(
    t1oc_uci_size=effects.cell(found["t1oc_uci"].effects),
    **{method: effects.cell(each) for method, each in behind.items()},
    **{f"{method}_images": effects.cell(each) for method, each in on_images.items()},
    **{f"printed_{method}": overall(each).printed for method, each in on_images.items()},
    **{f"softer_{name}": words.figures(softer[name]) for name in ("letter", "optdigits")},
)
show.values(at_chance=len(at_chance), lib_runs=len(lib_runs), lib_sd=lib_sd)
smallest = uci.only(train_size=500)
masses = [r.metrics["label_confidence"] for m in ("glle", "lib") for r in smallest.only(method=m).finished]
lucky = {
    d: own.summary("label_accuracy").mean for d, own in smallest.only(method="hard").split("dataset").items()
}
show.expect(min(lucky, key=lucky.get) == "letter", "whose labels are the noisiest")
show.expect(found["table_1"].verdict == "misprint", "has a misprint")
show.expect(max(masses) < 0.5, "nearly flat")
show.expect(all(effects.direction(each) == 1 for each in behind.values()), "All three trail smoothing")
show.expect(effects.direction(on_images["glle"]) == 1, "smoothing leads GLLE")
show.expect([e.dataset for e in on_images["glle"] if e.direction] == ["kmnist"], "mostly through KMNIST")
show.expect(max(r.metrics["label_accuracy"] for r in at_chance) < 0.2, "lose the classes altogether")

# %% [markdown]
# <!-- anchor: soft-fitted -->
# ## Why the accuracies differ
#
# On the UCI sets our network learns more from the true probabilities than the paper's does, and on some it learns less from hard labels. That suggests two changes: 128 hidden
# units in place of 5000, and the most probable class in place of a drawn label.
#
# ```{warning}
# **This is a fit.** We chose these changes to come near the paper's numbers, on Letter, Optdigits and Pendigits with 500 and 2500 examples. They contradict its text, others may
# fit as well, and they do not show what the authors ran.
# ```

# %% tags=["hide-input"]
both = uci, soft.FITTED.runs(records)
errors = fitted.errors(*both)
show.table(
    cells.numbers(errors, ".1f"),
    caption="The mean distance from the paper's accuracies, in points, for Figure 3's six methods. Profile `paper`, five seeds.",
    download="fitted-errors",
    runs=both,
)

# %% tags=["remove-input"]
changed = Runs.of(SOFT, "paper", "sensitivity", records)
small, small_fitted = (
    runs.on(changed.datasets)
    .only(train_size=500)
    .where(lambda run: run.method in ("hard", "soft", "ls", "t1oc"))
    for runs in both
)
single = fitted.distances(fitted.single_changes(small, changed))
pair = fitted.distances({"pair": (small_fitted, "accuracy")})["pair"]
fitted_ls = soft.gains(both[1], "t1oc", "ls")
show.values(single=single.min(), pair=pair, fitted_ls=effects.cell(fitted_ls))
show.expect((errors[fitted.FITTED] < errors[fitted.PROTOCOL]).all(), "The gap also narrows")
show.expect(single.min() > pair, "No single change comes as near")
show.expect(overall(fitted_ls).low > 0, "still beats smoothing")

# %% [markdown]
# The gap also narrows at the other sizes and on HAR, which the fit did not see. No single change comes as near. We tried each of the two alone, fewer epochs, a lower learning rate
# and other test labels. With 500 examples the best of those leaves {{ single:.1f }} points, where the pair leaves {{ pair:.1f }}. Under the fitted settings the runner-up still
# beats smoothing, by {{ fitted_ls }}.
#
# <!-- anchor: soft-narrow -->
# ## Does a narrow image network mislead?
#
# A cheap stand-in for the paper's image network has layers of 512 units in place of 5000. The runner-up leads there too, but on average by much more than in the paper's tables. These runs decide no claim.

# %% tags=["hide-input"]
over_ls, over_hard = (soft.gains(narrow, "t1oc", rival) for rival in ("ls", "hard"))
show.table(
    effects.table(over_ls + over_hard),
    caption="The narrow network's gains, averaged over 1000, 2000 and 5000 images. Profile `reduced`, five seeds.",
    download="narrow-gains",
    runs=narrow,
)
with show.folded("Its learning curves"):
    drawn = narrow.where(lambda run: run.method in soft.FIGURE_3)
    show.figure(
        figures.learning_curves(drawn),
        caption="The narrow network's accuracies, with the paper's dashed. Profile `reduced`, five seeds.",
        alt="Accuracy against training-set size on four image sets, for the narrow network and in the paper.",
        runs=drawn,
    )

# %% tags=["remove-input"]
leads = sorted(
    lead
    for own in narrow.split("dataset").values()
    for cell in own.split("train_size").values()
    for lead in cell.only(method="t1oc").minus(cell.only(method="ls"), "accuracy").scaled(100).values
)
cleaner, shallow = (soft.gains(r.runs(records), "t1oc", "ls") for r in (soft.NARROW_FITTED, soft.SHALLOW))
show.values(outlier=leads[-1], without=sum(leads[:-1]) / len(leads[:-1]))
show.values(cleaner=effects.cell(cleaner), shallow=effects.cell(shallow))
show.values(second=effects.cell(soft.gains(narrow, "t2oc", "t1oc")))
show.values(softer=effects.cell(soft.weight_gains(soft.NARROW.runs(records), "t1oc")))
show.expect(
    all(overall(each).low > overall(each).printed for each in (over_ls, over_hard)),
    "by much more than in the paper's tables",
)
show.expect(sum(leads[:-1]) / len(leads[:-1]) > 2 * overall(over_ls).printed, "is not the cause")

# %% [markdown]
# One stray run of LS, {{ outlier:.0f }} points behind T1OC, is not the cause. Without it the mean gain over smoothing is still {{ without:.1f }}. With the most probable class as the label and
# 1000 images, the gain is {{ cleaner }}. With one layer of 256 units and at most 1000 images, it is {{ shallow }}.
#
# In the narrow runs a second runner-up adds {{ second }}, and lowering T1OC's $\lambda$ to 0.75 adds {{ softer }}.
#
# The width does not seem to be why the gain is larger than the paper's. With 1000 images the narrow network gains {{ narrow_gain }} over smoothing, and
# {ref}`the printed network <soft-images>` gains {{ wide_gain }}. For the six methods in the table, narrowing changes the mean accuracy by at most {{ narrowing:.1f }} points.
# So the stand-in misleads little at this size. We have not compared the widths at a larger one.

# %% tags=["hide-input"]
widths = images.widths(narrow, wide)
both = words.listed(words.dataset_title(name) for name, own in wide.split("dataset").items() if own.finished)
show.table(
    widths,
    caption=f"Accuracy of the two widths on the same labels, in points, with 1000 images of {both}. Profile `reduced` minus profile `paper`.",
    runs=[narrow.only(train_size=1000), wide],
)
change = {method: cell.value for method, cell in widths["Narrow minus printed network"].items()}
narrow_gain, wide_gain = (
    overall(soft.gains(runs.only(train_size=1000), "t1oc", "ls")) for runs in (narrow, wide)
)
show.values(narrow_gain=words.figures(narrow_gain), wide_gain=words.figures(wide_gain))
show.values(narrowing=max(map(abs, change.values())))
show.expect(wide_gain.estimate >= narrow_gain.estimate, "The width does not seem to be why")
show.expect(max(map(abs, change.values())) < 2.5, "misleads little at this size")
printed_sizes = {record.run.settings["train_size"] for record in soft.IMAGES.runs(records).records}
show.expect(printed_sizes & set(narrow.split("train_size")) == {1000}, "We have not compared the widths")

# %% [markdown]
# <!-- anchor: soft-side-studies -->
# ## Other simulated labels
#
# Each row replaces T1OC's label with another, and keeps the rest of the printed protocol.

# %% tags=["hide-input"]
wrong, controls, rules, repeats = (
    Runs.of(SOFT, "paper", name, records) for name in ("runner-up", "controls", "per-example", "repeats")
)
usual = smallest.on(wrong.datasets)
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
show.table(
    table,
    caption="The gain over smoothing. Profile `paper`, 500 examples, five seeds.",
    download="other-labels",
    runs=[hinted + smoothed, controls, wrong, weighted, repeats],
)

# %% tags=["remove-input"]
gain = table.map(lambda cell: cell.value).T
every = usual + controls + wrong + rules + repeats
even = [practice.break_even(hinted + smoothed + wrong, name) for name in wrong.datasets]
worth = [practice.equivalent_size(uci.on([name]), "t1oc", "ls") / 500 for name in wrong.datasets]
ranks = [practice.rank_correlation(every.on([name])) for name in wrong.datasets]
for name, values, form in (("even", even, ".0%"), ("worth", worth, ".1f"), ("ranks", ranks, ".2f")):
    show.values(**{name: f"{cells.number(min(values), form)} to {cells.number(max(values), form)}"})
ahead = gain.sub(gain["T1OC itself"], axis=0)
show.expect(
    gain["Class's mean hint"].mean() < gain["T1OC itself"].mean() / 2, "Most of the gain is knowledge"
)
show.expect((ahead["Oracle λ"] > 2 * ahead["Mean oracle λ"].abs()).all(), "adds much more than its mean")
show.expect((ahead["Estimated λ"] < 0).all(), "does worse than the constant")
show.expect(
    ahead.loc["Letter", "2 hard labels"] > 0 > ahead.loc["Optdigits", "2 hard labels"], "on Letter, and lose"
)
show.expect(max(ranks) < 0, "tend to train better")

# %% [markdown]
# - **Controls.** The mean hint of a class, and hints shuffled within it, know which classes are alike and nothing about the example. Most of the gain is knowledge of the example.
# - **Mistakes.** The lead over smoothing is gone once {{ even }} of the runner-ups are wrong at random, depending on the data set.
# - **A weight for each example.** By Lemma 4.2 the best $\lambda$ is the label's true probability. That *oracle* adds much more than its mean does, but nobody has it. Our estimate of
#   it, from a cross-validated network, does worse than the constant 0.9.
# - **Price.** Smoothing needs {{ worth }} times as many examples to match T1OC. Two independent hard labels, unsmoothed, beat a runner-up on Letter, and lose on Optdigits.
# - **The theory.** Labels nearer the truth tend to train better classifiers. Over the eight methods and the variants of this section, the rank correlation of {doc}`Hellinger distance <soft_theory_hellinger>` with accuracy is {{ ranks }}.
#
# <!-- anchor: soft-people-details -->
# ## People's hints in detail
#
# Besides CIFAR-10S we use Fashion-MNIST-H {cite:p}`ishida2023`, where nobody was asked for a second choice, so every hint is the crowd's. The features come from a pretrained ResNet-18
# {cite:p}`he2016,wightman2021`. Where a person named no runner-up, their label stays hard, except in "runner-up or smoothing". The {doc}`manual </docs/human>` defines every label.

# %% tags=["hide-input"]
study, untuned = human.runs(records), human.runs(records, tuned=False).on(["cifar10s"])
for dataset, runs in study.split("dataset").items():
    show.figure(
        people.against_hard_labels(runs),
        caption=f"Each label minus hard labels on {words.dataset_title(dataset)}, with 95% intervals. {words.origin(runs)}",
        alt="The change in accuracy and in scaled cross-entropy, for each kind of label and both classifiers.",
        runs=runs,
    )

# %% tags=["remove-input"]
cifar, fashion = study.split("dataset").values()
for classifier in human.CLASSIFIERS:
    helps = [people.gain(runs, "ls", classifier).low > 0 for runs in (cifar, fashion)]
    show.expect(helps == [False, True], "Smoothing helps on Fashion-MNIST-H alone")
    stated = people.gain(cifar, "confidences", classifier)
    show.expect(stated.high < 1, "stated confidences add less than a point")
terms = people.label_terms(untuned)
show.values(**terms[["with_runner_up", "runner_up_hits", "class_guess_hits", "unanimous"]])
show.values(**terms[["bias_ls", "variance_stated", "variance_best"]], bias_own=terms["bias_runner-up"])
show.values(bias_mean=terms["bias_class-mean"], bias_crowd=terms["bias_crowd-runner-up"])
harm = {"smoothed": "ls", "own": "runner-up-or-hard"}
harm = {name: people.gain(untuned, method, "mlp") for name, method in harm.items()}
show.values(**harm)
show.expect(all(cell.high < 0 for cell in harm.values()), "soft labels can do harm")
show.expect(terms["bias_class-mean"] < terms["bias_runner-up"] < terms.bias_ls, "does better still")
show.expect(terms.variance_stated > terms.variance_best, "is a worse weight")

# %% [markdown]
# Smoothing helps on Fashion-MNIST-H alone, and a person's stated confidences add less than a point. Only {{ with_runner_up:.0% }} of the answers in CIFAR-10S name a runner-up. Of those, {{ runner_up_hits:.0% }} agree with the crowd's runner-up, where one fixed guess for each class would get {{ class_guess_hits:.0% }}.
#
# Without tuning, soft labels can do harm. In a second study, the network always trains for 30 epochs and $\lambda$ is below 1. There smoothing gives {{ smoothed }} on CIFAR-10S, and a person's runner-up {{ own }}.
#
# The crowd also lets us measure the paper's {doc}`bias and variance terms <soft_theory_decomposition>`. A hint of one class often has an infinite bias, so we blend each with smoothing at
# its best share. Smoothing alone has a bias of {{ bias_ls:.2f }} nats, and a person's runner-up {{ bias_own:.2f }}. The class's mean hint does better still, at {{ bias_mean:.2f }}, and the crowd's runner-up
# reaches {{ bias_crowd:.2f }}. A person's stated confidence is a worse weight than the best constant: their variance terms are {{ variance_stated:.2f }} and {{ variance_best:.2f }}.
#
# **What this study cannot show.** Its images are hard: the crowd is unanimous on only {{ unanimous:.0% }} of CIFAR-10S. Every seed uses those images and one pool of people, so the intervals do not cover
# another task. With hundreds of classes, or a network trained whole, a runner-up may be worth more. We tune against a crowd's votes, which few projects have, and we count answers and not their cost.
