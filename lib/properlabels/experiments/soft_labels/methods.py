"""The ways of turning a training sample into soft labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels import plugins, softlabels
from properlabels.training.enhancement import glle
from properlabels.training.mlp.network import Floats


@dataclass(frozen=True)
class Sample:
    """The training rows, as a method sees them."""

    features: NDArray[np.float32]
    labels: NDArray[np.int64]
    """The hard labels."""
    probs: NDArray[np.float32]
    """The generator's distribution: the source of any extra supervision."""
    weight: float
    """Lambda, the weight of the hard label."""
    rng: np.random.Generator
    teacher: Floats | None = None
    """For SD alone: the predictions of the classifier that Hard trained."""
    may_tie: bool = False
    """Whether ``probs`` is a data set's own, in which classes often have equal shares of the votes."""


@dataclass(frozen=True)
class Method:
    """A soft-label method. Its ``version`` changes whenever its labels would."""

    title: str
    soften: Callable[..., ArrayLike | plugins.Training]
    """Takes a ``Sample``, and a plugin's own parameters by name."""
    weighted: bool = True
    """Whether it uses ``Sample.weight``."""
    version: str = "1"


def _hard(sample: Sample) -> ArrayLike:
    return softlabels.one_hot(sample.labels, sample.probs.shape[1])


def _smoothed(sample: Sample) -> ArrayLike:
    others = softlabels.uniform_other(sample.labels, sample.probs.shape[1])
    return softlabels.mix(sample.labels, others, sample.weight)


def runner_ups(sample: Sample, k: int) -> NDArray[np.float64]:
    """The uniform distribution on each row's ``k`` likeliest other classes.

    Ties are broken at random, or the first class would be the runner-up of every unanimous row.
    """
    probs: Floats = sample.probs
    if sample.may_tie:
        probs = probs + 1e-12 * sample.rng.random(probs.shape)
    return softlabels.top_other(probs, sample.labels, min(k, probs.shape[1] - 1))


def _top_other(k: int, sample: Sample) -> ArrayLike:
    return softlabels.mix(sample.labels, runner_ups(sample, k), sample.weight)


def _glle(sample: Sample) -> ArrayLike:
    return glle.enhance(sample.features, np.asarray(_hard(sample)), sample.rng)


def _lib(sample: Sample) -> ArrayLike:
    from properlabels.training.enhancement import lib  # importing numba takes a second

    return lib.enhance(sample.features, np.asarray(_hard(sample)), sample.rng)


METHODS: Mapping[str, Method] = {
    "hard": Method("Hard", _hard, weighted=False),
    "soft": Method("Soft", lambda sample: sample.probs, weighted=False),
    "ls": Method("LS", _smoothed),
    "sd": Method("SD", lambda sample: np.asarray(sample.teacher), weighted=False),
    "glle": Method("GLLE", _glle, weighted=False),
    "lib": Method("LIB", _lib, weighted=False),
    "t1oc": Method("T1OC", partial(_top_other, 1)),
    "t2oc": Method("T2OC", partial(_top_other, 2)),
}

ENHANCERS = ("glle", "lib")
"""The methods of label enhancement, which Figure 3 leaves out."""


def soften(method: str, sample: Sample, settings: Mapping[str, Any]) -> ArrayLike | plugins.Training:
    """Call a method, with the run's values for any parameters of its own."""
    return available()[method].soften(sample, **plugins.arguments(method, settings))


def available() -> dict[str, Method]:
    """The built-in methods, then those of the active plugins."""
    added = plugins.active("soft_label_method", [*METHODS, "svm", *(each.title for each in METHODS.values())])
    return {
        **METHODS,
        **{name: Method(plugin.title, plugin, version=plugin.version) for name, plugin in added.items()},
    }
