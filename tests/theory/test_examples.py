"""A reader changes every example of a theory chapter, and reruns the chapter."""

import json
import re
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import pytest

from properlabels.report import show

# In the order of the lines marked "try your own", what stands after each one's equals sign.
CHANGES = json.loads((Path(__file__).parent / "changes.json").read_text("utf-8"))


def test_every_theory_chapter_has_examples_to_change(checkout):
    assert {path.stem for path in checkout.glob("notebooks/*_theory_*.py")} < set(CHANGES)


@pytest.mark.parametrize("chapter", CHANGES)
def test_other_numbers_run_to_the_end_and_contradict_the_text(checkout, monkeypatch, capsys, chapter):
    monkeypatch.setattr(show, "figure", lambda figure, **_: plt.close(figure))
    cells = jupytext.read(checkout / "notebooks" / f"{chapter}.py").cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    changes = iter(CHANGES[chapter])
    code, count = re.subn(r"(?m)^([\w, ]+ = ).*# try your own.*", lambda line: line[1] + next(changes), code)
    assert count == len(CHANGES[chapter])

    with plt.rc_context():  # The ledger's checks, which come last, take time and read no example.
        exec(code.partition("verdicts = theory.checks")[0], {})
    assert "do not support these words" in capsys.readouterr().out
