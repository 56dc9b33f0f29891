# %% [markdown]
# # The printed experiment
#
# **Question.** With the paper's own data and settings, does a runner-up class help? And do we get the paper's numbers?
# These are two questions, and they can have different answers.
#
# **You need** {doc}`soft_labels_live`, which explains the generator, five of the methods and the scoring.

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
from properlabels.book import parameters

records = parameters.stored_records(globals())

from collections import Counter

import pandas as pd

from properlabels.report import show, soft_labels, style, verdicts
from properlabels.report.soft_paper import figures, printed, questions, tables
from properlabels.report.soft_paper.contents import ITEMS
from properlabels.report.soft_paper.questions import IMAGES, MARGIN, REDUCED, UCI
from properlabels.report.soft_paper.results import Results, seeds, source, title

style.use()
results = Results(records)
PROFILES = "UCI sets: profile `paper`, five seeds. Image sets marked reduced: profile `reduced`, three seeds."
BARS = "Points are means, and bars are twice the standard deviation over seeds."


def verdict(question, scope):
    return verdicts.in_bold(question(results, scope))


def cases(question, scope):
    return verdicts.in_words(question(results, scope))


def span(profile, gains):
    means = [gain.mean for gain in gains if len(gain.values) >= seeds(profile)]
    return f"{min(means):+.1f} to {max(means):+.1f} points" if means else "an amount not yet measured"


def lead(scope, method, baseline):
    return span(scope[0], (results.gain(*place, method, baseline) for place in questions.places(scope)))


show.say(
    f"**Verdict.** On the four UCI sets, T1OC changes accuracy by {lead(UCI, 't1oc', 'hard')} against hard labels, and by "
    f"{lead(UCI, 't1oc', 'ls')} against label smoothing. That T1OC and T2OC beat *all five* baselines at every size is "
    f"{verdict(questions.order, UCI)}. The printed numbers are {verdict(questions.numbers, UCI)}. "
    f"{questions.without_lib(results, UCI)} On the image sets the printed experiment needs a GPU, and is {verdict(questions.order, IMAGES)}."
)

# %% [markdown]
# ## What was run
#
# This page trains nothing; it reads records. The UCI sets are HAR {cite:p}`reyes2013`, Letter {cite:p}`slate1991`, Optdigits
# {cite:p}`alpaydin1998` and Pendigits {cite:p}`alpaydin1996`. The image sets are MNIST {cite:p}`lecun1998`, Fashion-MNIST
# {cite:p}`xiao2017`, KMNIST {cite:p}`clanuwat2018` and CIFAR-10 {cite:p}`krizhevsky2009`.
#
# | | UCI sets, `paper` | Images, `paper` | Images, `reduced` |
# |---|---|---|---|
# | Hidden units | 5000 | 4 layers of 5000 | 256 |
# | Training examples | 500 to 2500 | 1000 to 10000 | 250 to 1000 |
# | Generator | 5000 units | 5000 units | 512 units, 20 epochs |
# | Seeds | 5 | 5 | 3 |
#
# Every classifier trains for 100 epochs in batches of 32, with Adam at a learning rate of 0.0005 and weight decay 0.0002.
# The reduced runs have another network and another truth than the paper's, so only their order of methods can be compared.
#
# Each data set's truth is its generator. The less confident that is, the more often a drawn label is not the most probable class.

# %% tags=["hide-input"]
for name, kind in (("Figure 5", "image"), ("Figure 6", "UCI")):
    show.figure(
        figures.confidences(results, ITEMS[name].datasets),
        caption=f"The generators' confidence on all rows of the {kind} sets. Profile `paper`, unless marked reduced.",
        alt=f"Histograms of the generator's top probability on the four {kind} sets.",
        **ITEMS[name].source(results),
    )
confidence = {
    title(r.run.dataset, r.run.profile): r.metrics["confidence"]
    for d in (*UCI[1], *IMAGES[1])
    if (r := results.generator(d))
}
if confidence:
    low, high = min(confidence, key=confidence.get), max(confidence, key=confidence.get)
    show.say(
        f"The mean confidence runs from {confidence[low]:.2f} on {low} to {confidence[high]:.2f} on {high}. The generators "
        "learn from labels smoothed to 0.9, so even on an easy set about one drawn label in ten is noise."
    )

# %% [markdown]
# ## Three more baselines
#
# These make soft labels from the training set alone, with no extra supervision.
#
# SD
# : Self-distillation {cite:p}`furlanello2018`. The label is what the classifier trained by Hard predicts on its own training rows.
#
# GLLE
# : Graph Laplacian label enhancement {cite:p}`xu2021`. A kernel regression is fitted to the hard labels, with a penalty on
#   neighbours that disagree. The label is the softmax of the fit.
#
# LIB
# : Label information bottleneck {cite:p}`zheng2023`. An encoder compresses each row, and a second network regresses the hard
#   label on the noisy code. The label is again a softmax.
#
# For the last two, the paper's account differs from their authors' code. We follow the code, with the paper's settings.
#
# | | The paper says | The code does |
# |---|---|---|
# | GLLE | A second penalty, on correlations between labels | There is only the penalty on neighbours |
# | GLLE | The labels come from convex optimisation | It stops after 300 iterations, far from the optimum |
# | LIB | The encoder is fixed in the second stage | All four networks go on training |
# | LIB | The second stage has a learning rate of 0.001 | That falls by a tenth every 20 batches |
# | LIB | The label is the output for a row's code | The code is one noisy draw, whose noise scales with its mean |
#
# GLLE's early stop matters: at the optimum the fit is close to the hard labels, mistakes and all. Ours stops after as many
# iterations of SciPy's L-BFGS, whose line search is not the authors'. The paper also does not say whether SD's student
# starts from other weights than its teacher. Ours starts from the same, like every method at that seed.

# %% tags=["hide-input"]
show.table(
    tables.labels(results, 500),
    caption="What the labels look like on the UCI sets, with 500 training examples. Before the slash: how often the label's top class is "
    "the most probable class. After it: the mass on that top class. Profile `paper`.",
    **source(*UCI, None),
)

# %% [markdown]
# GLLE and LIB take the softmax of scores between about 0 and 1, so their labels are nearly flat. Weight decay may
# outweigh so faint a signal. But a smooth fit can also *correct* an unlucky label, which Hard, LS, T1OC and
# T2OC never do: their top class is always the drawn one.
#
# ## Does the order hold?
#
# Start with one case. Each seed gives both methods the same rows, labels, initial weights and batch order.

# %% tags=["hide-input"]
case = ("paper", "letter", 500)
pair = {
    soft_labels.title(method): {
        f"Seed {r.run.seed}": r.metrics.get("accuracy") for r in results.records(*case, method)
    }
    for method in ("ls", "t1oc")
}
frame = pd.DataFrame(pair).sort_index().astype(float)
frame["Difference"] = frame["T1OC"] - frame["LS"]
show.table(
    frame.T.map("{:.3f}".format),
    caption="Accuracy on Letter with 500 training examples. Profile `paper`.",
    **source("paper", ["letter"], None),
)
show.say(
    f"The mean difference and its 95% $t$ interval are {results.gain(*case, 't1oc', 'ls').interval_text(1)} points. The "
    "rules that turn such intervals into verdicts were fixed in advance, and are the same for both papers.\n\n"
    "- A *case* is one data set, size and method. It is *for* a claim if every interval that it needs lies on the "
    "claim's side, and *against* it if one lies on the other side.\n"
    f"- A claim is *reproduced* if {verdicts.REPRODUCED:.0%} of its cases are for it, and none is against it or missing. It is "
    f"*partly reproduced* if {verdicts.PARTLY:.0%} are for it.\n"
    f'- Where the paper says "comparable", "matches" or "largely unaffected", we allow {MARGIN:g} point.\n\n'
    "The sizes share their seeds, so the cases are not independent tests."
)

# %% tags=["hide-input"]
show.figure(
    figures.learning_curves(results, figures.FIGURE_3),
    caption=f"Our accuracy on the left, and the values of Tables 3 to 18 on the right. {BARS} {PROFILES}",
    alt="Accuracy against training-set size on eight data sets, ours beside the paper's, with a curve for each method.",
    **ITEMS["Figure 3"].source(results),
)

# %% [markdown]
# Read each row for its order first, and for its levels second. The distance from LS up to T1OC is what one runner-up class
# buys over smoothing of the same strength. The distance from there up to Soft, which trains on the truth, is what it leaves unclaimed.

# %% tags=["hide-input"]
for scope, words in ((UCI, "UCI sets, profile `paper`."), (REDUCED, "Image sets, profile `reduced`.")):
    show.table(
        tables.duels(results, scope, "t1oc"),
        caption=f"At how many sizes T1OC is clearly ahead of each rival / undecided / clearly behind. {words}",
        **source(*scope, None),
    )
ahead = {
    soft_labels.title(rival): questions.beats(results, UCI, printed.PROPOSED, [rival])
    for rival in printed.BASELINES
}
unclear = [title(d) for d in UCI[1] if not questions.beats(results, ("paper", [d]), ["t1oc"], ["ls"])["for"]]
show.say(
    f"On the UCI sets, the claim that T1OC and T2OC beat all five baselines has {cases(questions.order, UCI)}. Taking the "
    "baselines one at a time, they are clearly ahead in this many cases: "
    + ", ".join(f"{answers['for']} against {name}" for name, answers in ahead.items())
    + (f". On {' and '.join(unclear)}, T1OC is clearly ahead of LS at no size" if unclear else "")
    + f". In the reduced runs on images the claim has {cases(questions.order, REDUCED)}; "
    f"{seeds('reduced')} seeds make wide intervals."
)
upsets = Counter(
    f"{soft_labels.title(baseline)} on {title(dataset)} at {size}"
    for dataset, size, baseline, _ in printed.upsets()
)
show.say(
    "The paper says that its methods win consistently, on all data sets and at all sizes. Its own tables nearly agree. "
    f"A baseline's mean is above that of T1OC or T2OC in {len(upsets)} places: {'; '.join(upsets)}.\n\n"
    f"It also finds that T1OC matches or beats T2OC on the UCI sets. That is {verdict(questions.t1oc_matches_t2oc, UCI)}, "
    f"with {cases(questions.t1oc_matches_t2oc, UCI)}. The verdict allows {MARGIN:g} point; with no allowance, T2OC is clearly "
    f"ahead in {questions.t2oc_beats_t1oc(results, UCI)['for']} of those cases. That T2OC is the better on images is "
    f"{verdict(questions.t2oc_beats_t1oc, IMAGES)}; the reduced runs give {cases(questions.t2oc_beats_t1oc, REDUCED)}."
)

# %% [markdown]
# ### Label enhancement
#
# The paper leaves GLLE and LIB out of Figure 3, finding them no better than label smoothing and far less steady. Its Figure 11
# puts GLLE back.

# %% tags=["hide-input"]
show.figure(
    figures.learning_curves(results, figures.FIGURE_11),
    caption=f"Figure 3 with GLLE. {BARS} {PROFILES}",
    alt="The learning curves on eight data sets again, ours beside the paper's, with a curve for GLLE added.",
    **ITEMS["Figure 11"].source(results),
)
show.say(
    f"Follow GLLE's curve against that of LS. On the UCI sets it differs from LS by {lead(UCI, 'glle', 'ls')}, and LIB by "
    f"{lead(UCI, 'lib', 'ls')}. That both are comparable to LS or worse is "
    f"{verdict(questions.enhancement_is_no_better, UCI)}, with {cases(questions.enhancement_is_no_better, UCI)}. That LIB "
    f"varies more over seeds than LS is {verdict(questions.lib_is_unsteady, UCI)}: an $F$ test at 5% gives "
    f"{cases(questions.lib_is_unsteady, UCI)}."
)

# %% [markdown]
# ## Do the numbers match?

# %% tags=["hide-input"]
gaps = questions.gaps(results, UCI)
show.table(
    tables.gaps(results, UCI),
    caption="Our accuracy minus the printed one, in points, averaged over the sizes. In brackets: how many sizes match. "
    "UCI sets, profile `paper`.",
    **source(*UCI, None),
)
show.say(
    f"A cell *matches* if the two means are within {MARGIN:g} point, or if Welch's test at 5% cannot tell them apart. The "
    f"numbers count as reproduced if {verdicts.REPRODUCED:.0%} of the cells match, and as partly reproduced if "
    f"{verdicts.PARTLY:.0%} do. Of our {len(gaps)} cells, {sum(match for _, match in gaps.values())} match. "
    f"LIB's spread is so wide that its matches say little. {questions.without_lib(results, UCI)}"
)

# %% [markdown]
# We tuned nothing to close these gaps. The paper links no code and leaves choices open, so a gap is not evidence of an
# error. {doc}`soft_labels_tables` has every cell, and {doc}`soft_labels_sensitivity` looks for the cause.
#
# ## The weight of the hard label
#
# Appendix D.1 says that it tries $\lambda \in \{0.1, 0.15, 0.2, 0.25\}$, and that the main experiment has $\lambda = 0.1$. Section
# 5.2 says $\lambda = 0.9$. The appendix evidently prints $1 - \lambda$: a weight of 0.1 on the label would
# {doc}`teach the wrong class <soft_theory_weight>`. So we sweep 0.9, 0.85, 0.8 and 0.75. The paper tabulates no values for these figures.

# %% tags=["hide-input"]
for number, method in ((7, "t1oc"), (8, "t2oc"), (9, "t1oc"), (10, "t2oc")):
    item = ITEMS[f"Figure {number}"]
    names = ", ".join(map(title, item.datasets))
    show.figure(
        figures.sweep(results, item.datasets, method),
        caption=f"{soft_labels.title(method)} at four weights, on {names}. {BARS} Profile `paper`, unless marked reduced.",
        alt=f"Accuracy of {soft_labels.title(method)} at four values of lambda, on {names}.",
        **item.source(results),
    )
softest = {scope[0]: span(scope[0], questions.weight_gains(results, scope)) for scope in (UCI, REDUCED)}
show.say(
    f"On the UCI sets, going from 0.9 to 0.75 changes accuracy by {softest['paper']}. That a softer label helps there is "
    f"{verdict(questions.softer_is_better, UCI)}, with {cases(questions.softer_is_better, UCI)}. Weight on the hint "
    "mends the unlucky labels and blurs the lucky ones. So it pays most where the drawn labels are noisiest, as on Letter, "
    "and it can cost T1OC accuracy where they are clean.\n\n"
    f"That the weight hardly matters on images is {verdict(questions.weight_hardly_matters, IMAGES)}. In the reduced runs "
    f"the same move gives {softest['reduced']}."
)

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: published-pairing
#
# The intervals of the differences are often narrower than the spread of either method. Why?
# ```
#
# ```{solution} published-pairing
# :class: dropdown
#
# $\operatorname{Var}(a-b) = \operatorname{Var} a + \operatorname{Var} b - 2\operatorname{Cov}(a,b)$, and two methods that
# share a sample, initial weights and batch order have a large covariance. The interval is also for a mean, which divides
# the spread by the root of the number of seeds.
# ```
#
# ```{exercise}
# :label: published-flat
#
# Suppose that GLLE fits the hard labels exactly. What soft label does it give with $K$ classes, and which method is that?
# ```
#
# ```{solution} published-flat
# :class: dropdown
#
# The softmax of a one-hot vector puts $e/(e + K - 1)$ on the label and spreads the rest evenly. That is label smoothing, with
# $\lambda \approx 0.23$ for ten classes and $\lambda \approx 0.10$ for twenty-six.
# ```
