"""MyST as the plain Markdown of a downloaded notebook."""

import re

import jupytext
import pytest

from properlabels.report.plain import markdown


def squeezed(myst):
    return re.sub(r"\n\s*\n", "\n\n", markdown(myst)).strip()


@pytest.mark.parametrize(
    ("myst", "plain"),
    [
        ("{cite:t}`sugiyama2025`", "Sugiyama and Uchida (2025)"),
        ("{cite}`guo2017,blasiok2023`", "(Guo et al., 2017; Błasiok and Nakkiran, 2023)"),
        ("{doc}`use_losses`, {doc}`/book/api`", "“Use the losses in your own loop”, “API reference”"),
        ("{doc}`the\nprimer </notebooks/primer>`", "the\nprimer"),
        ("a\n<!-- claim: soft/theorem-4.1 -->\n(label)=\nb", "a\n\nb"),
        ("SD\n: Self-distillation.", "**SD.** Self-distillation."),
        ("<!-- fold: More -->\ntext\n<!-- end fold -->", "**More**\n\ntext"),
        (
            "```{prf:theorem} 4.1 in the paper\n:label: t\n:nonumber:\n$$a$$\n```",
            "**Theorem 4.1 in the paper.**\n\n$$a$$",
        ),
        (
            "````{solution} x\n:class: dropdown\n```python\n{doc}`kept`\n```\n````",
            "<details><summary>Solution</summary>\n\n```python\n{doc}`kept`\n```\n\n</details>",
        ),
        ("::::{grid} 1 2\n:gutter: 2\n\n:::{grid-item-card} A\nb\n:::\n::::", "**A**\n\nb"),
        (
            ":::{list-table}\n:header-rows: 1\n\n* - a\n  - b\n* - 1\n  - 2\n:::",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        (
            ":::{list-table}\n* - a\n  - b\n* - 1\n\n    more\n  - 2\n:::",
            "**a · b**\n\n---\n\n1\n\nmore\n\n2",
        ),
    ],
)
def test_conversion(myst, plain):
    assert squeezed(myst) == plain


def test_every_chapter_loses_its_myst_and_keeps_its_maths(checkout):
    for script in checkout.glob("notebooks/*.py"):
        for cell in jupytext.read(script).cells:
            if cell.cell_type == "markdown":
                plain = markdown(cell.source)
                assert not re.findall(r"\{[a-z:]+\}`|(?:```|:::)\{.*|^:\w+:.*", plain, re.M), script.name
                assert plain.count("$") >= cell.source.count("$"), script.name
