"""The selections of runs and the comparisons of methods that test the soft-label paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from properlabels.claims.soft import printed
from properlabels.evidence import contrasts, words
from properlabels.evidence.effects import Effect, compared
from properlabels.evidence.rule import Answer, Expect, decide
from properlabels.evidence.runs import Arm, Runs
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.papers import SOFT
from properlabels.records import Record

ACCURACY = SOFT.metrics["accuracy"]
LOG_LOSS = replace(SOFT.metrics["cross_entropy"], name="log_loss", title="log loss")
FIGURE_3 = ("t1oc", "t2oc", "hard", "soft", "ls", "sd")
"""The methods that Figure 3 draws."""
SETTINGS = {"recovered": "The recovered settings", "paper": "The text's settings"}
"""What the book calls the two profiles that have the paper's networks and data."""


def runs_of(profile: str, datasets: Sequence[str], records: Iterable[Record] | None = None) -> Runs:
    """A profile's headline runs on some data sets, among ``records`` or by default among the stored ones."""
    return Runs.of(SOFT, profile, None, records, datasets=datasets)


def with_sweep(profile: str, datasets: Sequence[str], records: Iterable[Record] | None = None) -> Runs:
    """Like ``runs_of``, with the runs at the other values of lambda."""
    records = None if records is None else list(records)
    return runs_of(profile, datasets, records) + Runs.of(SOFT, profile, "weight", records, datasets=datasets)


def arm(runs: Runs, method: str) -> Arm:
    """A method's runs at the paper's lambda, as one side of a contrast."""
    weight = protocol.WEIGHT if METHODS[method].weighted else None
    return runs.arm(METHODS[method].title, method, weight=weight)


def gains(runs: Runs, method: str, rival: str) -> list[Effect]:
    """A method's accuracy minus a rival's on each data set, beside the same difference in the paper."""

    def with_printed(effect: Effect) -> Effect:
        columns = [(effect.dataset, size) for (size,) in effect.cells]
        if not all((*column, method) in printed.CELLS for column in columns):
            return effect
        pairs = [(printed.CELLS[*column, method], printed.CELLS[*column, rival]) for column in columns]
        return replace(effect, printed=fmean(compared(a.mean, b.mean, ACCURACY) for a, b in pairs))

    return [with_printed(e) for e in contrasts.contrast(arm(runs, method), arm(runs, rival), ACCURACY)]


def order(runs: Runs) -> list[Effect]:
    """T1OC and T2OC against each baseline of Figure 3, with label smoothing first."""
    rivals = sorted(printed.FIGURE_3_BASELINES, key=lambda name: name != "ls")
    return [e for method in printed.PROPOSED for rival in rivals for e in gains(runs, method, rival)]


def weight_gains(runs: Runs, method: str, weight: float = 0.75) -> list[Effect]:
    """Accuracy at ``weight`` minus that at the paper's lambda, from runs that hold the sweep."""
    softer = runs.arm(f"{METHODS[method].title} at λ = {weight}", method, weight=weight)
    usual = replace(arm(runs, method), title=f"at λ = {protocol.WEIGHT}")
    return contrasts.contrast(softer, usual, ACCURACY)


def mean_gaps(runs: Runs, methods: Sequence[str] = FIGURE_3) -> list[Effect]:
    """Our accuracy minus the printed one for each method, averaged over the training sizes."""

    def of(method: str) -> list[Effect]:
        tabled = runs.where(lambda run: (run.dataset, run.settings["train_size"], method) in printed.CELLS)
        return contrasts.against_printed(
            arm(tabled, method), ACCURACY, lambda dataset, place: printed.CELLS[dataset, place[0], method]
        )

    return [effect for method in methods for effect in of(method)]


def cell_answers(runs: Runs) -> dict[tuple[str, int, str], Answer]:
    """For each data set, size and method alone: is it within the margin of the printed cell?

    "for" is equivalent, and "against" differs by more than the margin. The tests are not corrected for
    their number.
    """
    answers = {}
    for size, column in sorted(runs.split("train_size").items()):
        for method in METHODS:
            for effect in mean_gaps(column, [method]):
                answers[effect.dataset, size, method] = decide([effect], Expect.SAME).answers[effect.dataset]
    return answers


def coverage(effects: Sequence[Effect]) -> str:
    """A sentence that gives the training sizes and the number of seeds behind each data set's effects."""
    covered = defaultdict(list)
    for dataset in dict.fromkeys(effect.dataset for effect in effects):
        own = [effect for effect in effects if effect.dataset == dataset]
        sizes = sorted({size for effect in own for (size,) in effect.cells})
        span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else f"only {sizes[0]}"
        seeds = min(len(effect.by_seed) for effect in own)
        covered[f"{span} training examples and {seeds} seeds"].append(words.dataset_title(dataset))
    return f"It covers {'; '.join(f'{what} on {words.listed(names)}' for what, names in covered.items())}."
