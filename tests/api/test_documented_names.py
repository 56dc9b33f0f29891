"""Every name that the user docs have shown still exists, and still takes the parameters that it took.

Each line of documented-names.txt is a name under ``properlabels``, followed by its parameters. Add a line
when the docs show a new name. Change one only together with an upgrade step in CHANGELOG.md.
"""

import enum
import inspect
import pkgutil
from pathlib import Path

LINES = (Path(__file__).parent / "documented-names.txt").read_text("utf-8").splitlines()


def fault(name, *parameters):
    try:
        value = pkgutil.resolve_name(f"properlabels.{name}")
    except (ImportError, AttributeError):
        return f"{name} is gone"
    if not parameters or isinstance(value, enum.EnumType):  # an enum's signature is Python's own
        return None
    now = inspect.signature(value).parameters
    if lost := [each for each in parameters if each not in now]:
        return f"{name} has lost {lost}"
    positional = [each for each in now if now[each].kind is not inspect.Parameter.KEYWORD_ONLY]
    kept = [each for each in parameters if each in positional]
    if positional[: len(kept)] != kept:
        return f"{name} takes its parameters in another order"
    added = [now[each] for each in now if each not in parameters]
    if required := [
        p.name for p in added if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]:
        return f"{name} now needs {required}"
    return None


def test_every_documented_name_keeps_its_parameters():
    assert [found for line in LINES if (found := fault(*line.split()))] == []


def test_the_check_sees_each_kind_of_break():
    assert "is gone" in fault("softlabels.absent")
    assert "has lost" in fault("softlabels.one_hot", "labels", "classes")
    assert "another order" in fault("softlabels.one_hot", "num_classes", "labels")
    assert "now needs" in fault("softlabels.one_hot", "labels")
