"""The rival of the hidden-label study: logistic regression that is shown an example's other labels.

It has the same training, validation and test examples as the heads of ``--study hidden-label``.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from properlabels import calibration
from properlabels.data.multilabel import Vectors
from properlabels.errors import InputError
from properlabels.experiments.base import Context, Cost, Experiment, Outcome, Preparation, Selection, choose
from properlabels.experiments.multilabel import EXPERIMENT as HEADLINE
from properlabels.experiments.multilabel import protocol, scores
from properlabels.records import Run

STUDY = "hidden-label-logistic"
METHOD = "logistic"
VERSION = 1
"""Goes up whenever the regression would give other numbers."""
INPUTS = ("features-and-labels", "labels")
COSTS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
"""The values of scikit-learn's C, the inverse of the L2 penalty. Validation chooses one for all labels."""


def score(train: Vectors, validation: Vectors, test: Vectors, inputs: str, costs: list[float]) -> Outcome:
    """Fit one regression for each label and cost, choose the cost on ``validation``, and score ``test``."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    count = len(train.labels.names)
    if count < 2:
        raise InputError("To predict a hidden label from the others, a data set needs two labels or more.")
    on_validation, on_test = (np.empty((len(costs), len(part), count)) for part in (validation, test))
    for hidden in range(count):
        known = train.labels.mask[:, hidden]
        answers = train.labels.targets[known, hidden]
        if len(set(answers)) < 2:  # nothing to regress on, so predict the smoothed frequency
            on_validation[..., hidden] = on_test[..., hidden] = (answers.sum() + 0.5) / (len(answers) + 1)
            continue
        shown = [_shown(part, hidden, inputs) for part in (train, validation, test)]
        model = LogisticRegression(max_iter=1000, warm_start=True)
        for place, cost in enumerate(costs):
            model.set_params(C=cost).fit(shown[0][known], answers)
            on_validation[place, :, hidden] = model.predict_proba(shown[1])[:, 1]
            on_test[place, :, hidden] = model.predict_proba(shown[2])[:, 1]

    held_out = validation.labels
    losses = [calibration.log_loss(probs, held_out.targets, held_out.mask) for probs in on_validation]
    best, targets, mask = int(np.argmin(losses)), test.labels.targets, test.labels.mask
    metrics = {
        "hidden_log_loss": calibration.log_loss(on_test[best], targets, mask),
        "hidden_hamming": calibration.hamming_loss(on_test[best], targets, mask),
        "cost": costs[best],
    }
    return Outcome({name: scores.rounded(value) for name, value in metrics.items()})


def _shown(examples: Vectors, hidden: int, inputs: str) -> NDArray[np.float64]:
    """The regression's inputs. Another label is 1 if present, -1 if absent and 0 if unknown."""
    signs = (2.0 * examples.labels.targets - 1) * examples.labels.mask
    others = np.delete(signs, hidden, axis=1)
    return others if inputs == "labels" else np.hstack([examples.features, others])


class Logistic(Experiment):
    """The grid of the study, for the runner."""

    name = f"multilabel-{STUDY}"
    studies = (STUDY,)
    large_datasets = HEADLINE.large_datasets

    def survey(self, selection: Selection, context: Context) -> Selection:
        return HEADLINE.survey(selection, context)

    def runs(self, selection: Selection) -> list[Run]:
        choose(f"method of the {STUDY} study", selection.methods, (), [METHOD])
        heads = HEADLINE.grid(replace(selection, study=protocol.HIDDEN_LABEL, methods=["bce"]))
        of_split = ("backbone", "precision", "validation", "train_size", "unknown_train", "unknown_test")
        name = f"{self.name}-custom" if selection.train_sizes else self.name
        found = []
        for head, inputs in product(heads, INPUTS):
            settings = {key: head.settings[key] for key in of_split if key in head.settings}
            settings |= {"inputs": inputs, "costs": COSTS}
            version = f"{protocol.VERSION}.{VERSION}"
            found.append(Run(name, head.profile, head.dataset, METHOD, head.seed, settings, version))
        return list(dict.fromkeys(found))

    def fingerprint(self, dataset: str, context: Context) -> str:
        return HEADLINE.fingerprint(dataset, context)

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        return HEADLINE.adapt(run, selection, context)

    def check(self, run: Run, context: Context) -> None:
        HEADLINE.check(run, context)

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        return HEADLINE.preparation(run, context)

    def cost(self, run: Run) -> Cost:
        return Cost(1.0 if run.settings["inputs"] == "labels" else 3.0, 6e8)

    def compute(self, run: Run, context: Context) -> Outcome:
        train, validation, test = protocol.splits(run, context)
        return score(train, validation, test, run.settings["inputs"], run.settings["costs"])


EXPERIMENT = Logistic()
