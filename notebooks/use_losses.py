# %% [markdown]
# # Use the losses in your own loop
#
# **Question.** How do you train your own PyTorch model with the correlated multi-label loss, CMLL {cite}`cmll2025`, or
# with one of its rivals?
#
# **You need** the library ({doc}`/book/start`), and a multi-label model: one that gives a *logit*, a real-valued score, for
# each label, where several labels can be true at once.
#
# **Answer.** Each loss replaces binary cross-entropy (BCE) in one line. Afterwards, turn logits into probabilities with that
# loss's own *link* function, which is not always the sigmoid. Keep BCE as your baseline. It is *proper*: on average it is
# least when the model predicts the true probabilities. CMLL is not ({doc}`cmll_theory_properness`).
#
# The {doc}`API reference </book/api>` has each loss's formula and options, and the {doc}`manual </docs/losses>` has its conventions and cost.
#
# ## One batch
#
# A loss takes logits and 0/1 targets, both of shape (examples, labels). The optional mask is true where a label is known.
# Here the last entry is unknown, so it gets no gradient.

# %%
import torch

from properlabels import losses

logits = torch.tensor([[2.0, 1.0], [-1.0, 0.5], [0.5, -2.0], [0.0, 3.0]], requires_grad=True)
targets = torch.tensor([[1, 1], [0, 0], [1, 0], [0, 0]])
mask = torch.tensor([[1, 1], [1, 1], [1, 1], [1, 0]])

losses.cmll(logits, targets, mask=mask).backward()
logits.grad

# %% [markdown]
# ## A training loop
#
# We construct a task, so that we know its true probabilities. A linear model can represent them exactly. The six labels
# form three pairs: 0 with 3, 1 with 4, and 2 with 5. One random draw decides both labels of a pair, so they tend to occur
# together. The first 2000 examples are for training, and the rest for testing.

# %%
torch.manual_seed(0)
features = torch.randn(4000, 8)
truth = torch.sigmoid(features @ torch.randn(8, 6) / 2 - 1)
labels = torch.rand(4000, 3).repeat(1, 2) < truth
test = slice(2000, None)

# %% [markdown]
# The loop is the usual one, and takes any loss. If the loss has parameters of its own, the optimiser trains them too. It
# returns the logits of the test examples.


# %%
def train(criterion):
    torch.manual_seed(1)
    model = torch.nn.Linear(8, 6)
    parameters = list(model.parameters())
    if isinstance(criterion, torch.nn.Module):
        parameters += criterion.parameters()
    optimiser = torch.optim.Adam(parameters, lr=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 400)
    for batch in torch.randint(2000, (400, 64)):  # 400 steps, of 64 examples each
        optimiser.zero_grad()
        criterion(model(features[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()
    return model(features[test]).detach()


# %% [markdown]
# We train with four losses: BCE, CMLL, this book's odds-ratio loss ({doc}`cmll_theory_repair`), and the strictly proper
# asymmetric loss, SPA {cite}`cheng2024`. The first three use the sigmoid as their link, and SPA has its own. To see what a
# wrong link costs, we also read SPA's logits through the sigmoid.

# %%
from properlabels import calibration

odds_ratio = losses.OddsRatioLoss(6)
odds_ratio_logits = train(odds_ratio)
spa_logits = train(losses.spa)
predictions = {
    "BCE": losses.sigmoid_link(train(losses.bce)),
    "CMLL": losses.sigmoid_link(train(losses.cmll)),
    "Odds ratio": losses.sigmoid_link(odds_ratio_logits),
    "SPA": losses.spa_link(spa_logits),
    "SPA, wrong link": torch.sigmoid(spa_logits),
}
scores = {name: calibration.summary(probs, labels[test]) for name, probs in predictions.items()}
distance = {name: (probs - truth[test]).abs().mean().item() for name, probs in predictions.items()}

# %% tags=["hide-input"]
import pandas as pd

from properlabels.report import show

table = pd.DataFrame(
    {
        "Distance": distance,
        "ECE": {name: score["ece_macro"] for name, score in scores.items()},
        "mAP": {name: score["map"] for name, score in scores.items()},
    }
)
show.table(
    table.map("{:.3f}".format),
    caption="One run of each loss at its defaults, on the constructed task. *Distance* is the mean absolute difference "
    "from the true probabilities. *ECE*, the expected calibration error, is the gap between predicted probabilities and "
    "observed frequencies, averaged over labels. Lower is better for both. *mAP*, the mean average precision, says how "
    "well the examples are ranked; higher is better.",
)

# %% tags=["remove-input"]
show.values(
    wrong_link=distance["SPA, wrong link"],
    right_link=distance["SPA"],
    cmll=distance["CMLL"],
    bce=distance["BCE"],
)
show.expect(distance["SPA, wrong link"] > 2 * distance["SPA"], "the wrong link multiplies its distance")
show.expect(abs(scores["SPA"]["map"] - scores["SPA, wrong link"]["map"]) < 1e-4, "mAP stays the same")
show.expect(distance["CMLL"] > distance["BCE"], "CMLL ends farther from the truth than BCE")

# %% [markdown]
# The last two rows are one model. In this run, the wrong link multiplies its distance from the truth, from
# {{ right_link:.3f }} to {{ wrong_link:.3f }}. Both links put the examples in the same order, so mAP stays the same and
# would never reveal the mistake.
#
# Also in this run, CMLL ends farther from the truth than BCE: {{ cmll:.3f }} against {{ bce:.3f }}. One run on constructed
# data is too little to rank the losses; {doc}`cmll_findings` compares them on real data.
#
# ## Predict pairs
#
# How often do two labels occur together? Multiplying their probabilities assumes that they are independent, given the input.
# `OddsRatioLoss` has learned one number for each pair, its *odds ratio*, which says how far from independent they are.
# Its method `joint` uses them. We try both ways on labels 0 and 3.

# %%
probs = predictions["Odds ratio"]
observed = (labels[test, 0] & labels[test, 3]).sum().item()
by_product = (probs[:, 0] * probs[:, 3]).sum().item()
by_odds_ratio = odds_ratio.joint(odds_ratio_logits)[:, 0, 3].sum().item()
print(observed, round(by_product), round(by_odds_ratio))

# %% tags=["remove-input"]
show.values(observed=observed, by_product=by_product, by_odds_ratio=by_odds_ratio)
show.expect(by_product < observed, "The product predicts too few")
show.expect(abs(by_odds_ratio - observed) < abs(by_product - observed), "The odds ratio comes closer")

# %% [markdown]
# In this run, {{ observed }} test examples have both labels. The product predicts too few, {{ by_product:.0f }}. The odds
# ratio comes closer, with {{ by_odds_ratio:.0f }}. This task was built with strong pairs, and on most of our real data sets the gain was too small to matter.
#
# Do not use it to fill in a hidden label from the known ones. For that, fit a logistic regression that is shown the other
# labels: it did better on all three real data sets that we tried.
#
# ## Is your own loss proper?
#
# `find_witness` takes any function of logits and targets. On a few small distributions, where the expected loss can be
# summed exactly, it searches for a *witness*: a prediction that costs less than the true probabilities do. Here we test a
# common remedy for rare labels, which counts each positive three times.

# %%
from properlabels.theory.propriety import find_witness


def weighted(logits, targets):
    weight = torch.tensor(3.0)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, pos_weight=weight)


search = find_witness(weighted)
print(search)

# %% tags=["remove-input"]
witness = search.witness
show.expect(
    witness is not None
    and all(q > p for q, p in zip(witness.probabilities[0], witness.population.marginals[0], strict=True)),
    "rewards probabilities that are too high",
)

# %% [markdown]
# The weighted loss rewards probabilities that are too high, so it is not proper. One witness settles that. If the search
# finds none, the loss may still be improper on a distribution that it did not try.
#
# ## Exercise
#
# ```{exercise}
# :label: use-exercise-link
# Where is `weighted` least, for a label of true probability $p$? Which link makes it proper?
# ```
#
# ```{solution} use-exercise-link
# :class: dropdown
# For a predicted probability $q$, the mean loss is
#
# $$-3p\log q - (1-p)\log(1-q).$$
#
# It is least where the odds of $q$ are three times those of $p$. So the link of a logit $z$ is the sigmoid of $z - \log 3$,
# which you can pass to `find_witness` as its second argument.
# ```
