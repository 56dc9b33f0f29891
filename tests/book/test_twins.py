"""The notebooks that readers get from the archive and the launch button are readable as they open."""

import re

import nbformat
import pytest

from properlabels.book import build, twins
from properlabels.errors import BookError

SCRIPT = """\
# %% [markdown]
# The gain is {{ gain:.1f }}, as {doc}`a chapter <primer>` says.
#
# ```{solution} one
# Forty-two.
# ```

# %% tags=["remove-input"]
from properlabels.report import show

show.values(gain=1 / 3)
"""


def test_a_twin_has_its_numbers_and_knows_when_they_are_outdated(tmp_path):
    (script := tmp_path / "page.py").write_text(SCRIPT)
    build.write_twins([script])
    prose, code = nbformat.read(script.with_suffix(".ipynb"), 4).cells
    assert prose.source.startswith("The gain is 0.3, as a chapter says.")
    assert "<details><summary>Solution</summary>\n\nForty-two." in prose.source
    assert code.metadata.jupyter.source_hidden and not code.outputs
    assert [twins.agrees(script, values) for values in (None, {"gain": 0.31}, {"gain": 0.4})] == [
        True,
        True,
        False,
    ]

    script.write_text(SCRIPT.replace("gain:.1f", "loss:.1f"))
    with pytest.raises(BookError, match="properlabels twins"):
        twins.check([script])


def test_no_committed_twin_has_a_placeholder_a_role_or_an_open_solution(checkout):
    paths = sorted(checkout.glob("notebooks/*.ipynb"))
    assert paths
    for path in paths:
        text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
        assert re.findall(r"\{[a-z:]+\}`|(?:```|:::|~~~)\{.*|\{\{ \w.*", text) == [], path.name
        solutions = path.with_suffix(".py").read_text("utf-8").count("{solution}")
        assert text.count("<summary>Solution</summary>") >= solutions, path.name
