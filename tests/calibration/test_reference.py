"""The API reference is complete, and the examples in its docstrings run."""

import doctest
import importlib
import inspect
import re

import pytest

from properlabels import calibration


def test_every_public_name_is_listed(checkout):
    page = (checkout / "book" / "api.md").read_text()
    assert not set(calibration.__all__) - set(re.findall(r"(?::: |`)(\w+)", page))


@pytest.mark.parametrize(
    "part", ["_audit", "_binned", "_compare", "_pairs", "_recalibration", "_scores", "_smooth", "metric"]
)
def test_docstring_examples(part):
    failed, attempted = doctest.testmod(importlib.import_module(f"properlabels.calibration.{part}"))
    assert attempted and not failed


@pytest.mark.parametrize(
    "name",
    [
        "ece",
        "ace",
        "mce",
        "smooth_ece",
        "brier_score",
        "log_loss",
        "hamming_loss",
        "average_precision",
        "mean_average_precision",
        "correlation",
        "top_label",
    ],
)
def test_each_metric_has_its_formula_arguments_and_example(name):
    metric = getattr(calibration, name)
    assert ".. math::" in metric.__doc__ and ">>>" in metric.__doc__
    assert all(f"  {argument}: " in metric.__doc__ for argument in inspect.signature(metric).parameters)


@pytest.mark.parametrize(
    "part", ["annotations", "audit_report", "calibration", "estimator", "hints", "losses", "softlabels"]
)
def test_every_public_function_says_what_it_returns(part):
    module = importlib.import_module(f"properlabels.{part}")
    public = {name: getattr(module, name) for name in module.__all__}
    assert public
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    assert [name for name, function in functions.items() if "Returns:" not in function.__doc__] == []
