"""The rules of docs/chapters.md that can be checked without running a chapter."""

import ast
import re
import subprocess
import sys

import jupytext
import pytest

from properlabels.book import _contents
from properlabels.claims import all_claims

HIDDEN = {"hide-input", "remove-input", "hide-cell", "remove-cell"}


@pytest.fixture(scope="module")
def chapters(checkout):
    return {script.stem: jupytext.read(script).cells for script in sorted(checkout.glob("notebooks/*.py"))}


def python(cell):
    """Without IPython's shell lines and magics."""
    return re.sub(r"(?m)^( *)[!%](?:.*\\\n)*.*", r"\1pass", cell.source)


def calls(chapters, function):
    """Each call of a function in the chapters' code, with its chapter's name."""
    return [
        (name, node)
        for name, cells in chapters.items()
        for cell in cells
        if cell.cell_type == "code"
        for node in ast.walk(ast.parse(python(cell)))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == function
    ]


def test_the_contents_list_every_chapter_and_page_of_the_manual(checkout):
    assert "notebooks/primer" in _contents.scripts(checkout, _contents.whole(checkout))


def test_visible_code_uses_no_name_from_a_hidden_cell(chapters, tmp_path):
    for name, cells in chapters.items():
        tagged = [(cell, set(cell.metadata.get("tags", []))) for cell in cells if cell.cell_type == "code"]
        visible = [python(cell) for cell, tags in tagged if "parameters" in tags or not tags & HIDDEN]
        (tmp_path / f"{name}.py").write_text("\n".join(visible), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F821"]
    ended = subprocess.run(
        [*command, "--output-format", "concise"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_no_paragraph_is_an_f_string(chapters):
    def typed_words(call):
        texts = [node.value for node in ast.walk(call) if isinstance(node, ast.Constant)]
        return len(re.findall(r"\b[A-Za-z]{2,}\b", " ".join(map(str, texts))))

    paragraphs = [
        f"{name}: {ast.unparse(node)[:60]}"
        for name, node in calls(chapters, "show.say")
        if typed_words(node) > 25
    ]
    assert paragraphs == []


def test_every_claim_has_its_anchor_in_its_chapter(checkout):
    def anchored(claim):
        script = (checkout / f"{claim.chapter}.py").read_text("utf-8")
        return claim.id in re.split(r"[,\s]+", " ".join(re.findall(r"<!-- claim: (.+?) -->", script)))

    assert [(claim.id, claim.chapter) for claim in all_claims() if not anchored(claim)] == []


def test_every_table_of_runs_can_be_downloaded(chapters):
    lacking = [
        f"{name}: {ast.unparse(node)[:60]}"
        for name, node in calls(chapters, "show.table")
        if (given := {keyword.arg for keyword in node.keywords}) & {"runs", "records"}
        and "download" not in given
    ]
    assert lacking == []
