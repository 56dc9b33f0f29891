"""Add a soft-label method, a loss, a network or a data set from a file of your own.

Decorate functions in the file, and pass it as ``--plugin FILE``. Its text is sent to every worker and
executed there, so workers need no copy, and it must be a file that you trust. Its digest is the version of
all that it defines: after an edit, its runs are computed again and never mixed with the earlier ones.

A method, a loss or a network may take further parameters. ``--option NAME.PARAMETER=VALUE`` sets one, and the
value is part of the run's key. Each decorator takes a ``title``, which figures and tables show for the name.
"""

import inspect
import os
import sys
import tokenize
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from properlabels.errors import InputError
from properlabels.hashing import digest
from properlabels.records.model import check_name

Kind = Literal["soft_label_method", "soft_label_dataset", "loss", "multilabel_dataset", "network"]
Sources = tuple[tuple[str, str], ...]

REQUIRED = inspect.Parameter.empty
"""The default of a parameter that has none."""
_GIVEN_BY_POSITION = {"soft_label_method": 1, "loss": 2, "network": 2}


@dataclass(frozen=True)
class Plugin:
    """A decorated function. Calling it calls the function."""

    kind: Kind
    name: str
    function: Callable[..., Any]
    title: str
    link: Callable[..., Any] | None = None
    knob: tuple[str, tuple[Any, ...]] | None = None
    version: str = ""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.function(*arguments, **keywords)
        except SystemExit as error:  # it would end the whole grid, perhaps with status 0
            raise RuntimeError(f"The plugin {self.name!r} called sys.exit({error.code!r}).") from error

    @property
    def parameters(self) -> dict[str, Any]:
        """The further parameters of its function, which ``--option`` sets, with their defaults."""
        if self.kind not in _GIVEN_BY_POSITION:
            return {}
        try:
            declared = list(inspect.signature(self.function).parameters.values())
        except (TypeError, ValueError):  # a compiled function need not have a signature
            return {}
        return {
            each.name: each.default
            for each in declared[_GIVEN_BY_POSITION[self.kind] :]
            if each.name != "mask" and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }


@dataclass(frozen=True)
class Training:
    """What a soft-label method returns if it changes its batches or its labels during training.

    Such a method gets the same initial weights and batches as any other, in a plain PyTorch loop. Both of its
    functions take and return NumPy arrays. A record's label metrics describe the first labels.
    """

    labels: ArrayLike
    """The soft labels to start from, one distribution for each training row."""
    each_batch: Callable[[NDArray[Any], NDArray[Any]], tuple[Any, Any]] | None = None
    """Takes the features and soft labels of a batch, and returns the two to train on, as mixup does."""
    after_epoch: Callable[[NDArray[Any]], Any] | None = None
    """Takes the network's probabilities for every training row, and returns the next epoch's soft labels."""


Decorator = Callable[[Callable[..., Any]], Plugin]


def soft_label_method(name: str, *, title: str | None = None) -> Decorator:
    """Decorate ``f(sample) -> soft labels``, one distribution a row.

    ``sample`` has ``features``, hard ``labels``, the generator's ``probs``, ``weight`` and ``rng``. Writing
    to its arrays is an error. To change the batches or the labels during training, return a ``Training``.
    """
    return _decorator("soft_label_method", name, title)


def soft_label_dataset(name: str, *, title: str | None = None) -> Decorator:
    """Decorate ``f(data_dir) -> (features, labels)``, with one example a row.

    To bring your own split, return ``(train_features, train_labels, test_features, test_labels)``.

    The labels are one class a row. They may instead be one distribution a row, which is then the truth, and
    no generator is trained.

    A matrix of features has each column scaled to [0, 1]. Features of any other shape, such as images, stay
    as they are, except that bytes are divided by 255.
    """
    return _decorator("soft_label_dataset", name, title)


def loss(
    name: str,
    *,
    link: Callable[..., Any] | None = None,
    knob: tuple[str, Sequence[Any]] | None = None,
    title: str | None = None,
) -> Decorator:
    """Decorate ``f(logits, targets, *, mask=None) -> scalar``. ``link`` is the sigmoid unless given.

    The targets are 0.0 and 1.0, and the mask is boolean. A further parameter also reaches the link, if that
    has one of the same name.

    ``knob`` names the parameter that ``--study knobs`` varies, with three values to try beside its default,
    as in ``knob=("gamma", [0.5, 1.0, 4.0])``.
    """
    if knob is None:
        return _decorator("loss", name, title, link=link)
    match knob:
        case (str() as parameter, [*values]):
            return _decorator("loss", name, title, link=link, knob=(parameter, tuple(values)))
    raise InputError(f'A knob is a parameter and its values, as in ("gamma", [0.5, 1.0, 4.0]); got {knob!r}.')


def multilabel_dataset(name: str, *, title: str | None = None) -> Decorator:
    """Decorate ``f(data_dir) -> (train_features, train_targets, test_features, test_targets)``.

    The features are two matrices, or two lists of the paths of image files. Targets are 0 or 1, one column a
    label, with NaN where a label is unknown.
    """
    return _decorator("multilabel_dataset", name, title)


def network(name: str, *, title: str | None = None) -> Decorator:
    """Decorate ``f(shape, outputs) -> torch.nn.Module``, which ``--option network=NAME`` picks.

    ``shape`` is one example's, such as ``(3, 64, 64)`` for an image. The module takes a batch of float32
    examples, and returns ``outputs`` logits for each. The run's seed sets torch's generator, so at one seed
    every method starts from the same weights.
    """
    return _decorator("network", name, title)


def _decorator(kind: Kind, name: str, title: str | None, **details: Any) -> Decorator:
    check_name("plugin", name)
    if title is not None and not (isinstance(title, str) and title.strip()):
        raise InputError(f"The title of the plugin {name!r} must be some text; got {title!r}.")
    return lambda function: Plugin(kind, name, function, " ".join((title or name).split()), **details)


def read(paths: Iterable[str | os.PathLike[str]]) -> Sources:
    """The name and text of each file, for ``Context.plugins``.

    Returns:
        A pair of a file's name and its text, for each file.
    """
    sources = []
    for path in dict.fromkeys(Path(path).expanduser() for path in paths):
        try:
            with tokenize.open(path) as stream:
                sources.append((path.name, stream.read()))
        except (OSError, SyntaxError, UnicodeError) as error:
            raise InputError(f"Cannot read the plugin file {path}: {error}") from None
    return tuple(sources)


_ACTIVE: ContextVar[tuple[Plugin, ...]] = ContextVar("plugins", default=())


def defined(sources: Sources) -> tuple[Plugin, ...]:
    """All that these files define, in their order."""
    return tuple(plugin for name, text in sources for plugin in _execute(name, text))


def activate(sources: Sources) -> None:
    """Make these files' definitions, and no others, the ones that ``active`` finds in this thread."""
    found = defined(sources)
    for one, other in combinations(found, 2):
        alike = one.kind == other.kind
        # A parameter is set as NAME.PARAMETER, so a network may not share a name with a method or a loss.
        confusable = "network" in (one.kind, other.kind) and {one.kind, other.kind} <= {*_GIVEN_BY_POSITION}
        if one.name == other.name and (alike or confusable):
            raise InputError(f"Two plugins define the {one.kind} {one.name!r}. Rename one.")
        if one.title == other.title and alike:
            raise InputError(f"The plugins {one.name!r} and {other.name!r} have one title. Change one.")
    _ACTIVE.set(found)


def active(kind: Kind, built_in: Iterable[str]) -> Mapping[str, Plugin]:
    """The active plugins of a kind, by name. None may take a ``built_in`` name or title."""
    found = {plugin.name: plugin for plugin in _ACTIVE.get() if plugin.kind == kind}
    taken = set(built_in)
    for name, plugin in found.items():
        if taken & {name, plugin.title}:
            what = "name" if name in taken else "title"
            raise InputError(f"The plugin {name!r} has the {what} of a built-in {kind}. Rename it.")
    return found


def arguments(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for a plugin's function, from a run's settings named ``METHOD.PARAMETER``."""
    prefix = f"{method}."
    return {name.removeprefix(prefix): value for name, value in settings.items() if name.startswith(prefix)}


@cache
def _execute(name: str, text: str) -> tuple[Plugin, ...]:
    version = f"file-{digest(text)[:8]}"
    module = ModuleType(f"properlabels_plugin_{digest(text)}")
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(text, name, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name
        ]
        place = f"{name}, line {lines[-1]}," if lines else name
        raise InputError(f"The plugin file {place} raised {type(error).__name__}: {error}") from error
    found = dict.fromkeys(value for value in vars(module).values() if isinstance(value, Plugin))
    if not found:
        raise InputError(f"{name} defines nothing. Decorate a function with one of properlabels.plugins.")
    return tuple(replace(plugin, version=version) for plugin in found)
