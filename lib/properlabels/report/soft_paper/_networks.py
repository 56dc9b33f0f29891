"""Which of our runs stand beside the paper's numbers: the printed network's, or the narrow one's."""

from dataclasses import dataclass

from properlabels.experiments.soft_labels import _readings, protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report.soft_paper import printed
from properlabels.report.soft_paper.results import Arm, Results, swept
from properlabels.report.stats import Summary

SEEDS = len(protocol.PROFILES["paper"].seeds)


@dataclass(frozen=True)
class Network:
    """The runs of one classifier on one data set."""

    dataset: str
    narrow: bool = False

    @property
    def profile(self) -> str:
        return "reduced" if self.narrow else "paper"

    @property
    def study(self) -> str | None:
        return "narrow" if self.narrow else None

    @property
    def width(self) -> str:
        """Such as "4 × 512"."""
        layers = protocol.profile("paper", self.dataset).student.hidden
        layers = _readings.NARROW_LAYERS if self.narrow else layers
        return f"{len(layers)} × {layers[0]}"

    @property
    def sizes(self) -> tuple[int, ...]:
        return _readings.NARROW_SIZES if self.narrow else protocol.profile("paper", self.dataset).train_sizes

    def has(self, method: str, size: int) -> bool:
        """Whether the cell is part of its grid, whether or not it has been run."""
        parts = _readings.parts("narrow", "reduced", self.dataset) if self.narrow else []
        return not parts or any(method in part.methods and size in part.train_sizes for part in parts)

    def arm(self, method: str, weight: float = protocol.WEIGHT) -> Arm:
        if self.narrow:
            return Arm(method, self.study, {"weight": weight if METHODS[method].weighted else None})
        return swept(method, weight)

    def accuracy(self, results: Results, method: str, size: int, weight: float = protocol.WEIGHT) -> Summary:
        return results.summary(self.profile, self.dataset, size, self.arm(method, weight))

    def gain(self, results: Results, method: str, rival: str, size: int) -> Summary:
        return results.gain(self.profile, self.dataset, size, self.arm(method), self.arm(rival))

    def runs(self, results: Results) -> int:
        """How many have ended."""
        return results.progress(self.profile, self.dataset, self.study)[0]


def of(dataset: str) -> list[Network]:
    """The networks that the book runs on a data set, the printed one first."""
    return [Network(dataset), *([Network(dataset, narrow=True)] if dataset in protocol.IMAGES else [])]


def main(results: Results, dataset: str) -> Network:
    """The network that a figure draws in full: the narrow one, until the printed one has more runs."""
    return max(reversed(of(dataset)), key=lambda network: network.runs(results))


def gap(results: Results, profile: str, dataset: str, size: int, arm: Arm) -> float:
    """Our mean accuracy minus the paper's, in points. NaN unless every seed has run."""
    ours = results.summary(profile, dataset, size, arm)
    points = 100 * (ours.mean - printed.CELLS[dataset, size, arm.method].mean)
    return points if len(ours.values) >= SEEDS else float("nan")
