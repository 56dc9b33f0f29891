"""A reader changes every example of a theory chapter, and reruns the chapter."""

import re

import jupytext
import matplotlib.pyplot as plt
import pytest

from properlabels.report import show

# In the order of the lines marked "try your own", what stands after each one's equals sign.
CHANGES = {
    "primer": ["[1, 0], [0.2, 0.8]", "0.3", "[0.5] * 10"],
    "soft_theory_decomposition": [
        "np.array([0.2, 0.3, 0.5]), np.array([0, 0.9, 0.1])",
        "exact.proportions(2, 1, 1), exact.proportions(0, 1, 1)",
        "exact.proportions(5, 1), exact.proportions(1, 1)",
    ],
    "soft_theory_risk": ["exact.proportions(1, 1), exact.proportions(1, 0), [0, 5]"],
    "soft_theory_hellinger": [
        "exact.proportions(2, 1, 1), exact.proportions(0, 1, 1), 0.5",
        "[0.6, 0.2, 0.1, 0.05, 0.05]",
    ],
    "soft_theory_generalisation": ["10, 0.05", "0.6"],
    "soft_theory_weight": [
        "exact.expected_label(exact.proportions(3, 2, 1), k=2, weight=0.9)",
        "exact.proportions(7, 1, 1, 1)",
    ],
    "cmll_theory_loss": ["[[1, 1, -1, -1, 1], [1, 1, -1, 1, -1]]", "[[0.9, 0.5, -0.1, -0.7, 0.2]] * 2"],
    "cmll_theory_properness": [
        "[[0.9, 0.2], [0.5, 0.6], [0.3, 0.7]]",
        "[[0.8, 0.1], [0.5, 0.5], [0.2, 0.9]]",
    ],
    "cmll_theory_bounds": [
        "[[1, -1, -1], [-1, 1, -1]]",
        "0.9, 0.01",
        "memorisers.linear_head(inputs=1000, examples=500)",
        "3",
        "memorisers.TwoLevels(num_labels=3, batch_size=1)",
    ],
    "cmll_theory_repair": ["0.6, 0", "find_witness(losses.bce, batch_sizes=[1])"],
}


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
