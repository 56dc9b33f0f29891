"""The soft-label paper's question, asked of real people's labels. ``protocol`` has the steps of a run."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from properlabels.errors import InputError
from properlabels.experiments.base import Context, Cost, Experiment, Outcome, Preparation, Selection
from properlabels.experiments.human import features, protocol, trial
from properlabels.records import Run

_SMALLEST_TEST = 1000
_SECONDS_A_WEIGHT = 0.6  # for either classifier, on 1000 training images
_FEATURE_SECONDS = 100.0  # on one core


class HumanLabels(Experiment):
    """Train on one person's label and a hint, and score against the crowd on other images."""

    name = protocol.NAME
    studies = ("human", protocol.TUNED)
    large_datasets = protocol.DATASETS

    def runs(self, selection: Selection) -> list[Run]:
        return list(protocol.runs(selection))

    def fingerprint(self, dataset: str, context: Context) -> str:
        return trial.load(dataset, context).digest

    def check(self, run: Run, context: Context) -> None:
        material = trial.load(run.dataset, context)
        room = len(material.votes) - run.settings["validation_size"] - _SMALLEST_TEST
        if not 2 <= run.settings["train_size"] <= (largest := min(len(material.candidates), room)):
            raise InputError(
                f"{run.dataset} allows train sizes from 2 to {largest}; got {run.settings['train_size']}."
            )

    def cost(self, run: Run) -> Cost:
        if run.method == protocol.DECOMPOSITION:
            return Cost(0.3, 6e8)
        each = _SECONDS_A_WEIGHT * run.settings["train_size"] / 1000
        return Cost(0.2 + each * len(run.settings["weights"]), 1e9)

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        if run.method == protocol.DECOMPOSITION:
            return None
        if run.data and features.is_cached(trial.load(run.dataset, context), run.settings["resolution"]):
            return None
        return Preparation(f"the {features.BACKBONE} features of {run.dataset}", _FEATURE_SECONDS)

    def group(self, runs: Sequence[Run], context: Context) -> list[list[Run]]:
        """The methods of one seed and classifier go together."""
        groups: dict[Hashable, list[Run]] = defaultdict(list)
        for run in runs:
            groups[run.dataset, run.seed, run.settings["train_size"], run.settings.get("classifier")].append(
                run
            )
        return list(groups.values())

    def compute(self, run: Run, context: Context) -> Outcome:
        return protocol.compute([run], context)[0]

    def compute_group(self, runs: Sequence[Run], context: Context) -> list[Outcome]:
        return protocol.compute(runs, context)


EXPERIMENT = HumanLabels()
