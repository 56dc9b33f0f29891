# %% [markdown]
# # Real people's runners-up
#
# **Question.** Every hint in {cite:t}`sugiyama2025` is simulated. Their annotator reads its second choice, the *runner-up*, off the
# very distribution that defines the truth. Does a real person's runner-up help as well?
#
# **Answer.** Much less. In the published records, on 1000 hard images:
#
# - **It leaves accuracy about where it was.** Adding a person's runner-up to their label changes accuracy by {{ hard_accuracy }} points.
# - **It gives better probabilities than label smoothing,** which spreads the doubt evenly over all other classes. But the mean runner-up of
#   each class does nearly all of that, and rescaling a classifier trained on hard labels does more.
# - **A second person's label is worth more.** It changes accuracy by {{ second_accuracy }} points.
# - **Label smoothing is not free.** Here it changes accuracy by {{ ls_accuracy }} points.
#
# A *point* is one hundredth of accuracy, and brackets hold 95% intervals.
#
# **You need** the {doc}`primer <primer>`, and for one section {doc}`soft_theory_decomposition`. This study is ours, and not the paper's.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels.claims.soft import human
from properlabels.claims.soft.human import ACCURACY, CROSS_ENTROPY, SCALED
from properlabels.evidence import contrast, overall, words
from properlabels.report import cells, effects, show, style
from properlabels.report.soft import human as soft_human
from properlabels.report.soft.human import effect

style.use()
study = human.runs(records)
cifar, fashion = study.on(["cifar10s"]), study.on(["fashion_mnist_h"])
cifar_terms, fashion_terms = soft_human.label_terms(cifar), soft_human.label_terms(fashion)
PROFILE = "Profile `reduced`: 1000 training images, frozen features, ten seeds."
PAIRED = "Accuracy is in points, and above 0 is better. Cross-entropies are in nats, and below 0 is better."

# %% [markdown]
# ## The people and their labels
#
# Three public data sets record what people saw in the test images of CIFAR-10 {cite}`krizhevsky2009` and Fashion-MNIST {cite}`xiao2017`.
#
# | Data set | What people gave | Its use here |
# |---|---|---|
# | CIFAR-10S {cite}`collins2022` | For 1000 hard images, six or more answers each: a first class, perhaps a second, and their probabilities | Training labels |
# | CIFAR-10H {cite}`peterson2019` | About 50 votes on each of all 10,000 images | The truth |
# | Fashion-MNIST-H {cite}`ishida2023` | About 67 votes on each of 10,000 images | Training labels and the truth |
#
# The *crowd* is all who voted on an image, and we take its shares of the votes as the true distribution. For each training image we
# draw one answer at random. Its first class is the *hard label*, which on CIFAR-10S is the crowd's favourite {{ label_accuracy:.0% }} of
# the time. Only {{ with_runner_up:.0% }} of the answers name a runner-up.
#
# Every soft label follows the paper's equation 1: the hard label gets a weight $\lambda$, and a *hint* says where the rest goes.
#
# | Label | Where $1 - \lambda$ goes |
# |---|---|
# | Smoothing | Evenly to all other classes |
# | A person's runner-up | To their second class. If they named none, it is spread evenly. |
# | Runner-up-or-hard | The same, but with no second class the label stays hard |
# | Stated confidences | To the whole distribution that the person stated |
# | The class's mean hint | To the mean of the runner-up hints of all images with this label |
# | Shuffled hints | To the runner-up hint of another image with this label |
# | The crowd's runner-up | To the other class with the most votes. This is the paper's label, T1OC. |
# | A second person's label | To the first class of another answer, which may be the same class |
# | All the crowd's votes | The label is the truth itself. This is the ceiling. |
#
# The class's mean hint and the shuffled hints are *controls* that the paper lacks. Both know that cats are mistaken for dogs. Neither
# knows anything about the image in hand, so whatever they gain is not knowledge of the example.
#
# ## Training and scoring
#
# A pretrained ResNet-18 {cite}`he2016,wightman2021` turns each image into 512 fixed numbers. On those we train a *linear classifier*,
# whose penalty on large weights is tuned, and a *network* with 256 hidden units and nothing tuned. Another 1000 images choose
# $\lambda$ for each label and score. The remaining 8000 are the test set, on which we report three scores.
#
# - **Accuracy** is how often the predicted class is the crowd's favourite.
# - **Cross-entropy** is the log loss against the crowd's votes, in nats. It judges the probabilities, and lower is better.
# - **Scaled cross-entropy** is the same after *temperature scaling* {cite}`guo2017`, which divides all of a classifier's outputs by one
#   fitted number. It removes any gain that comes from merely being less sure.
#
# Each of ten *seeds* draws the answers and the split afresh, and labels are compared within a seed. The {doc}`manual </docs/human>` has
# every setting, and {doc}`how_claims_are_decided` the rule behind the verdicts.
#
# ## What each label buys

# %% tags=["hide-input"]
show.figure(
    soft_human.against_hard_labels(cifar),
    caption=f"Each label minus hard labels on CIFAR-10S, with 95% intervals over seeds. {PROFILE}",
    alt="For nine kinds of label and two classifiers, the change in accuracy and in cross-entropy from hard labels.",
    anchor="human-labels",
    runs=cifar,
)

# %% [markdown]
# Start with the top row. Smoothing costs the network accuracy, so beating smoothing is not enough: a hint must beat hard labels too.
# The bottom row shows that there is much to gain, since all the crowd's votes add {{ crowd_accuracy }} points. From here on, each
# number is a mean over the two classifiers.
#
# <!-- claim: soft/human-accuracy, soft/human-hard-labels -->
# ### Accuracy
#
# A runner-up can be added to a smoothed label or to a hard one. In both comparisons the labels differ only where a person named one.
#
# - Against smoothing, a person's runner-up changes accuracy by {{ ls_gain }} points. The claim that it helps at all is {{ verdict_accuracy }}.
# - Against hard labels, the runner-up-or-hard label changes it by {{ hard_accuracy }} points. That claim is {{ verdict_hard }}.
#
# In the published records both gains are under one point, the least that this book counts as mattering. On the paper's simulated task, {ref}`below <human-controls>`, the gain over
# smoothing alone is {{ uci_t1oc }} points. And where the missing runners-up are spread evenly, the label stays behind hard labels, at {{ behind_hard }} points.
#
# <!-- claim: soft/human-probabilities, soft/human-class-mean -->
# ### Probabilities

# %% tags=["hide-input"]
show.table(
    soft_human.differences(cifar, "runner-up", ["ls", "hard", "class-mean", "shuffled"]),
    caption=f"A person's runner-up minus four other labels on CIFAR-10S. {PAIRED} {PROFILE}",
    download="human-runner-up",
    runs=cifar,
)

# %% [markdown]
# In the published records the runner-up gives better probabilities than smoothing, before and after scaling, so that claim is
# {{ verdict_probabilities }}. Two things limit it.
#
# First, the class's mean hint gives {{ class_share:.0% }} of the gain in cross-entropy. The claim that a person's own runner-up does
# better than that mean is {{ verdict_class_mean }}: the difference is {{ own_over_mean }} nats, too small to matter. The hints themselves show why the two are close. Where a person
# named a runner-up, it was the crowd's {{ runner_up_hits:.0% }} of the time. One fixed guess for each class gets {{ class_guess_hits:.0% }}.
#
# Second, the gain over hard labels is all the network's, which hard labels make too sure of itself. So the advantage over hard labels is gone after temperature scaling, unless the labels with no runner-up stay hard. Then
# a difference of {{ or_hard_scaled }} nats remains. The stated confidences do about as well, at {{ confidences_scaled }} nats, and change accuracy by
# {{ confidences_accuracy }} points.
#
# <!-- claim: soft/human-second-label -->
# ### A second person

# %% tags=["hide-input"]
show.table(
    soft_human.differences(cifar, "second-label", ["hard", "runner-up", "runner-up-or-hard", "confidences"]),
    caption=f"A second person's label minus what the first person can give, on CIFAR-10S. {PAIRED} {PROFILE}",
    download="human-second-label",
    runs=cifar,
)

# %% [markdown]
# In the published records a second label gives higher accuracy than anything that the first person can add, so the claim is
# {{ verdict_second }}. A runner-up leaves the first label on top, right or wrong. A second person can disagree with it. That costs a
# whole annotation, though, and a runner-up may cost less.
#
# <!-- claim: soft/crowd-runner-up -->
# ## When the hint is the crowd's
#
# Nobody was asked for a second choice on Fashion-MNIST-H, so its hints can only be the crowd's, and the controls are made from those.
# The hard label is one vote. This is the paper's own setting, with people in place of its simulated truth.

# %% tags=["hide-input"]
show.figure(
    soft_human.against_hard_labels(fashion),
    caption=f"Each label minus hard labels on Fashion-MNIST-H, with 95% intervals over seeds. {PROFILE}",
    alt="For six kinds of label and two classifiers, the change in accuracy and in cross-entropy from hard labels.",
    runs=fashion,
)
show.table(
    pd.concat(
        soft_human.differences(runs, "crowd-runner-up", ["ls", "hard", "second-label"]).rename(
            index=f"{title}: {{}}".format
        )
        for title, runs in (("CIFAR", cifar), ("Fashion", fashion))
    ),
    caption=f"The crowd's runner-up minus three other labels, on CIFAR-10S and Fashion-MNIST-H. {PAIRED} {PROFILE}",
    download="crowd-runner-up",
    runs=study,
)

# %% [markdown]
# In the published records the crowd's runner-up beats smoothing on both data sets, in accuracy and in cross-entropy, and the claim is
# {{ verdict_crowd }}. So the paper's idea works when its assumption holds. But the hint takes dozens of votes to find, and whoever has
# those does better to train on all of them: on Fashion-MNIST-H that adds {{ votes_over_hint }} points more.
#
# Even a perfect runner-up stakes all doubt on one class. On Fashion-MNIST-H, before scaling, the class's mean hint gives better probabilities than the
# crowd's own runner-up. Its cross-entropy differs by {{ mean_over_crowd }} nats, and its accuracy by {{ mean_over_crowd_accuracy }} points.

# %% tags=["hide-input"]
with show.folded("All mean scores, and the λ that validation chose"):
    for dataset in study.datasets:
        for classifier, title in human.CLASSIFIERS.items():
            show.table(
                soft_human.scores(study.on([dataset]), classifier),
                caption=f"{words.dataset_title(dataset)}, {title}. Scores are means over seeds, and λ is the median. The "
                f"last column holds λ at the paper's value. {PROFILE}",
                download=f"human-{dataset}-{classifier}",
                runs=study.on([dataset]).only(classifier=classifier),
            )

# %% [markdown]
# <!-- claim: soft/controls-uci -->
# <!-- anchor: human-controls -->
# ## The same controls on the simulated task
#
# How much of T1OC's gain in {doc}`the paper's own experiment <soft_labels_published>` is knowledge of the example? We put both controls in
# place of its runner-up, on three of its tabular data sets.

# %% tags=["hide-input"]
arms = human.simulated(records)
over_smoothing = {
    name: contrast(arms[name], arms["ls"], ACCURACY) for name in ("t1oc", "class-mean", "shuffled")
}
show.table(
    effects.table([each for found in over_smoothing.values() for each in found]),
    caption="The gain in accuracy over smoothing, in points, with 95% intervals from five seeds. Profile `paper`, 500 training "
    "examples, λ = 0.9. Labels and runners-up are simulated.",
    runs=arms["t1oc"].runs + arms["ls"].runs + arms["class-mean"].runs + arms["shuffled"].runs,
    download="controls",
)

# %% [markdown]
# In the published records most of the simulated gain is knowledge of the example. The class's mean hint gets {{ uci_share:.0% }} of T1OC's mean gain
# over smoothing, and on Optdigits shuffled hints do harm. The claim that T1OC beats both controls is {{ verdict_controls }}. So the paper's account of its
# own experiment stands. It is the step from a simulated annotator to a real one that loses the gain.
#
# ## The bias and the variance of real labels
#
# The paper splits a soft label's error, its KL divergence from the truth, into {doc}`two terms <soft_theory_decomposition>`. The *bias*
# depends only on the hint: how far its proportions among the other classes are from the true ones. The *variance* depends only on
# the probability given to the hard label. With the crowd as the truth we can measure both, and no training is needed.
#
# A hint of one class has an infinite bias as soon as anyone votes for a third class. That holds for a person's runner-up on
# {{ infinite_own:.0% }} of the CIFAR-10S images, and for the crowd's on {{ infinite_crowd:.0% }}. So we blur each hint, by spreading a share of it evenly.
# A share of 1 is smoothing.

# %% tags=["hide-input"]
show.figure(
    soft_human.bias_figure(study),
    caption="The mean bias term of each hint over the 1000 training images and ten seeds. Lower is better. On Fashion-MNIST-H the "
    "controls are made from the crowd's runner-up. Profile `reduced`.",
    alt="Two panels of curves, one for each hint, of the bias term against the share of the hint that is spread evenly.",
    runs=study.only(method="decomposition"),
)

# %% [markdown]
# On CIFAR-10S, smoothing has a bias of {{ bias_ls:.2f }} nats. At its best share, a person's runner-up lowers that to {{ bias_own:.2f }}. The class's
# mean hint goes lower, to {{ bias_mean:.2f }}, and the crowd's runner-up much lower, to {{ bias_crowd:.2f }}. A person's runner-up does know something
# of its image, since it stays below the shuffled hints. But it stakes everything on one class, and is wrong too often for that.

# %% tags=["hide-input"]
variances = {
    "The paper's λ = 0.9": "variance_paper",
    "The best constant λ": "variance_best",
    "The stated confidence": "variance_stated",
}
terms = {"CIFAR-10S": cifar_terms, "Fashion-MNIST-H": fashion_terms}
show.table(
    pd.DataFrame(
        {
            dataset: {
                title: cells.number(found[name], ".2f") for title, name in variances.items() if name in found
            }
            for dataset, found in terms.items()
        }
    ).fillna("not asked"),
    caption="The mean variance term, in nats, for three ways to weigh the hard label. Lower is better. Confidences are kept between "
    "1% and 99%, since a wrong 100% costs infinitely much. Profile `reduced`.",
    runs=study.only(method="decomposition"),
)

# %% [markdown]
# The best constant is the share of the crowd that agrees with the hard label: {{ best_cifar:.2f }} on CIFAR-10S and {{ best_fashion:.2f }} on
# Fashion-MNIST-H. The theory says that a label's true probability would remove this term altogether. A person's stated confidence is no such
# thing: it does worse than the best constant.
#
# The weight that makes the best label need not train the best classifier. On CIFAR-10S, validation chose a larger $\lambda$ for
# cross-entropy than that constant, as the folded tables show. One likely reason is that the test images are easier than the training images.
#
# ## What 1000 hard images cannot show
#
# - **Easy images.** The crowd is unanimous on only {{ unanimous:.0% }} of CIFAR-10S, which was chosen to be hard. On a typical image people
#   have less doubt to report.
# - **Other images and other people.** Every seed trains on the same 1000 images, with answers from one pool of people. The intervals
#   cover the draw of the answers, the split and the training. They do not cover another task or another way of asking.
# - **Learning the features.** Ours are frozen, at 96 pixels. A network trained whole, on more images, may use hints differently.
# - **Many classes.** With ten classes, one fixed guess for each goes a long way. With hundreds, a person's own runner-up may be worth more.
# - **Tuning without a crowd.** Our $\lambda$ is chosen against dozens of votes on each validation image, from five values between 0.5 and 0.95.
#   Few projects have such a validation set. And where the folded tables show an end of that range, a value beyond it might do better.
# - **Cost.** We count answers, and not the seconds that they took.
#
# To ask the question of your own annotators, have a few hundred items labelled twice and run {doc}`properlabels hints <use_soft_labels>`.


# %% tags=["remove-input"]
def figures(method, rival, metric, runs=cifar):
    return words.figures(effect(runs, method, rival, metric))


def direction(method, rival, metric, runs=cifar, classifier=None):
    return effect(runs, method, rival, metric, classifier).direction


def verdict(claim):
    return f"**{effects.finding(f'soft/{claim}', records).verdict.words}**"


bias = soft_human.bias_terms(cifar)
least = bias.min()
gain, class_gain = (effect(cifar, name, "ls", CROSS_ENTROPY).estimate for name in ("runner-up", "class-mean"))
uci = {name: overall(found) for name, found in over_smoothing.items()}
show.values(
    **cifar_terms[["label_accuracy", "with_runner_up", "runner_up_hits", "class_guess_hits", "unanimous"]],
    hard_accuracy=figures("runner-up-or-hard", "hard", ACCURACY),
    second_accuracy=figures("second-label", "hard", ACCURACY),
    ls_accuracy=figures("ls", "hard", ACCURACY),
    crowd_accuracy=figures("crowd", "hard", ACCURACY),
    ls_gain=figures("runner-up", "ls", ACCURACY),
    behind_hard=figures("runner-up", "hard", ACCURACY),
    own_over_mean=figures("runner-up", "class-mean", CROSS_ENTROPY),
    or_hard_scaled=figures("runner-up-or-hard", "hard", SCALED),
    confidences_scaled=figures("confidences", "hard", SCALED),
    confidences_accuracy=figures("confidences", "hard", ACCURACY),
    votes_over_hint=figures("crowd", "crowd-runner-up", ACCURACY, fashion),
    mean_over_crowd=figures("class-mean", "crowd-runner-up", CROSS_ENTROPY, fashion),
    mean_over_crowd_accuracy=figures("class-mean", "crowd-runner-up", ACCURACY, fashion),
    class_share=class_gain / gain,
    uci_share=uci["class-mean"].estimate / uci["t1oc"].estimate,
    uci_t1oc=words.figures(uci["t1oc"]),
    verdict_accuracy=verdict("human-accuracy"),
    verdict_hard=verdict("human-hard-labels"),
    verdict_probabilities=verdict("human-probabilities"),
    verdict_class_mean=verdict("human-class-mean"),
    verdict_second=verdict("human-second-label"),
    verdict_crowd=verdict("crowd-runner-up"),
    verdict_controls=effects.verdict(effects.finding("soft/controls-uci", records)),
    infinite_own=soft_human.infinite_bias(cifar, "runner-up"),
    infinite_crowd=soft_human.infinite_bias(cifar, "crowd-runner-up"),
    bias_ls=bias.iloc[-1, 0],
    bias_own=least["runner-up"],
    bias_mean=least["class-mean"],
    bias_crowd=least["crowd-runner-up"],
    best_cifar=cifar_terms.best_weight,
    best_fashion=fashion_terms.best_weight,
)
added = [effect(cifar, "runner-up", "ls", ACCURACY), effect(cifar, "runner-up-or-hard", "hard", ACCURACY)]
show.expect(added[1].low > -1 and added[1].high < 1, "It leaves accuracy about where it was")
show.expect(all(each.high < 1 for each in added), "both gains are under one point")
show.expect(
    direction("runner-up", "ls", CROSS_ENTROPY) == 1, "It gives better probabilities than label smoothing"
)
show.expect(direction("runner-up", "hard", ACCURACY) == -1, "the label stays behind hard labels")
show.expect(
    direction("runner-up", "hard", CROSS_ENTROPY, classifier="mlp") == 1
    and direction("runner-up", "hard", CROSS_ENTROPY, classifier="linear") < 1,
    "the gain over hard labels is all the network's",
)
rescaled = contrast(
    cifar.arm("rescaled", "hard", SCALED.name), cifar.arm("as trained", "runner-up"), CROSS_ENTROPY
)
show.expect(overall(rescaled).direction == 1, "rescaling a classifier trained on hard labels does more")
show.expect(
    direction("class-mean", "crowd-runner-up", CROSS_ENTROPY, fashion) == 1,
    "the class's mean hint gives better probabilities than the crowd's own runner-up",
)
show.expect(abs(gain - class_gain) < CROSS_ENTROPY.margin, "too small to matter")
show.expect(class_gain / gain > 0.75, "the mean runner-up of each class does nearly all of that")
show.expect(direction("ls", "hard", ACCURACY) == -1, "Label smoothing is not free")
show.expect(direction("ls", "hard", ACCURACY, classifier="mlp") == -1, "Smoothing costs the network accuracy")
show.expect(effect(cifar, "crowd", "hard", ACCURACY).low > 2, "there is much to gain")
show.expect(
    all(direction("runner-up", "ls", metric) == 1 for metric in (CROSS_ENTROPY, SCALED)),
    "the runner-up gives better probabilities than smoothing",
)
show.expect(
    direction("runner-up", "hard", SCALED) < 1 and direction("runner-up-or-hard", "hard", SCALED) == 1,
    "the advantage over hard labels is gone after temperature scaling",
)
show.expect(
    abs(effect(cifar, "confidences", "runner-up-or-hard", SCALED).estimate) < SCALED.margin,
    "The stated confidences do about as well",
)
second_wins = all(
    direction("second-label", rival, ACCURACY) == 1
    for rival in ("runner-up", "runner-up-or-hard", "confidences")
)
show.expect(second_wins, "A second person's label is worth more")
show.expect(second_wins, "a second label gives higher accuracy than anything that the first person can add")
show.expect(
    all(
        direction("crowd-runner-up", "ls", m, runs) == 1
        for m in (ACCURACY, CROSS_ENTROPY)
        for runs in (cifar, fashion)
    ),
    "the crowd's runner-up beats smoothing on both data sets",
)
show.expect(
    direction("crowd", "crowd-runner-up", ACCURACY, fashion) == 1, "does better to train on all of them"
)
show.expect(
    2 * uci["class-mean"].estimate < uci["t1oc"].estimate,
    "most of the simulated gain is knowledge of the example",
)
harmed = [each.dataset for each in over_smoothing["shuffled"] if each.direction == -1]
show.expect("optdigits" in harmed, "on Optdigits shuffled hints do harm")
show.expect(
    bias.iloc[-1, 0] > least["runner-up"] > least["class-mean"] > least["crowd-runner-up"],
    "mean hint goes lower",
)
show.expect((bias["runner-up"] < bias["shuffled"]).iloc[:-1].all(), "it stays below the shuffled hints")
show.expect(cifar_terms.variance_stated > cifar_terms.variance_best, "it does worse than the best constant")
chosen = [
    soft_human.scores(cifar, name).loc["A person's runner-up", "λ for cross-entropy"]
    for name in human.CLASSIFIERS
]
show.expect(min(cell.value for cell in chosen) > cifar_terms.best_weight, "validation chose a larger")

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: human-shuffled
#
# Shuffled hints and the class's mean hint have the same mean in each class. Why does the mean hint never have the larger bias term, on average
# over the shuffles?
# ```
#
# ```{solution} human-shuffled
# :class: dropdown
#
# The bias is $(1-s)\,\mathrm{KL}(p' \| A')$, which is convex in the hint $A'$. By Jensen's inequality, its value at the mean hint is at most
# its mean over the hints.
# ```
#
# ```{exercise}
# :label: human-two-labels
#
# Two people agree on an item with probability $a$. Score a label by its squared distance from a further person's hard label. What do one hard
# label and the mean of two score?
# ```
#
# ```{solution} human-two-labels
# :class: dropdown
#
# One label is at squared distance 2 when the two disagree, so it scores $2(1-a)$. The mean of two has squared length $(1+a)/2$, and its inner product
# with the third is $a$ on average. So it scores $1 - 2a + (1+a)/2$, which is $1.5\,(1-a)$. A second label always removes a quarter.
# ```
