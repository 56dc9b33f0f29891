"""The API reference shows every public name, and its examples run."""

import doctest
import importlib
import inspect
import re

import pytest

from properlabels import calibration, locations, losses

PAGE = (locations.book_source() / "book" / "api.md").read_text("utf-8")
MODULES = re.findall(r"\.\. automodule:: (\S+)", PAGE)
METRICS = re.findall(r"autofunction:: (\w+)", PAGE.split("### Metrics")[1].split("###")[0])
LOSSES = [name for name in losses.__all__ if name not in {"LOSSES", "Loss", "undefined_pairs"}]


def public(module):
    """The functions and classes that a module offers."""
    own = [
        name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
    ]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    return {name: getattr(module, name) for name in names if callable(getattr(module, name))}


@pytest.mark.parametrize("module", [calibration, losses])
def test_a_module_that_is_listed_by_hand_is_listed_whole(module):
    listed = set(re.findall(r"auto(?:function|class):: (\w+)", PAGE))
    assert set(public(module)) - listed == set()


@pytest.mark.parametrize(
    "value",
    [*(getattr(losses, name) for name in LOSSES), *(getattr(calibration, name) for name in METRICS)],
    ids=lambda value: value.__name__,
)
def test_each_loss_and_metric_has_its_formula_arguments_and_example(value):
    text = inspect.getdoc(value)
    assert "math:" in text and ">>> " in text
    described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^    ([\w, ]+):", text.partition("Args:")[2])))
    assert set(inspect.signature(value).parameters) - set(described) == set()


def test_every_example_runs_when_copied():
    finder, runner, report = doctest.DocTestFinder(), doctest.DocTestRunner(verbose=False), []
    for module in map(importlib.import_module, MODULES):
        examples = doctest.DocTestFinder(recurse=False).find(module, globs={})
        for name, value in public(module).items():
            examples += finder.find(value, name, globs={})  # no name but those that the example imports
        for example in examples:
            runner.run(example, out=report.append)
    assert runner.failures == 0, "".join(report)
    assert runner.tries > 3 * len(LOSSES)


def test_every_function_says_what_it_returns():
    limited = dict(re.findall(r"automodule:: (\S+)\n +:members: (.+)", PAGE))
    silent = [
        f"{module}.{name}"
        for module in MODULES
        for name, value in public(importlib.import_module(module)).items()
        if inspect.isfunction(value) and name in limited.get(module, name)
        if value.__annotations__["return"] is not None
        if "Returns:" not in inspect.getdoc(value) and not inspect.getdoc(value).startswith("Decorate ")
    ]
    assert silent == []


def test_no_heading_of_a_docstring_is_left_with_nothing_under_it():
    empty = [
        f"{module}.{name}"
        for module in MODULES
        for name, value in public(importlib.import_module(module)).items()
        if re.search(r"(?m)^(Args|Returns|Raises|Example):\n(?! )", inspect.getdoc(value) or "")
    ]
    assert empty == []
