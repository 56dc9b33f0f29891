"""Values in Markdown cells, checks on sentences, anchors and folds, without a kernel."""

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from properlabels import cli
from properlabels.book import _marks, prose
from properlabels.errors import InputError
from properlabels.report import messages, show


@pytest.fixture
def executed(monkeypatch):
    """A notebook with this prose, above a cell that has shown whatever ``show`` was given so far."""
    outputs = []

    def display(data, raw, metadata):
        outputs.append(new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr(messages, "display", display)
    return lambda text: new_notebook(cells=[new_markdown_cell(text), new_code_cell("", outputs=outputs)])


def test_values_fill_the_prose_and_leave_tex_alone(executed):
    show.values(gain=np.float32(-0.875), runs=np.int64(12000), absent="not run", share=0.5)
    page = executed(r"{{ gain:+.3f }} of {{ runs:, }}, {{ absent:.2f }}; $\hat{{x}} = {{{ share:.1f }}}$")
    assert prose.fill(page, strict=True) == []
    assert page.cells[0].source == r"−0.875 of 12,000, not run; $\hat{{x}} = {0.5}$"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{{ gian:.1f }}", "no cell calls show.values(gian=...)"),
        ("{{ gain }}", "a float needs a format"),
        ("{{ gain:d }}", "Unknown format code"),
    ],
)
def test_a_placeholder_that_cannot_be_filled_is_named(executed, text, problem):
    show.values(gain=0.5)
    [found] = prose.fill(executed(text), strict=True)
    assert text in found and problem in found


def test_one_name_cannot_have_two_values(executed):
    show.values(gain=1)
    show.values(gain=2)
    assert prose.fill(executed("{{ gain }}"), strict=True) == ["the value gain is given twice: 1, then 2"]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), None, True, [1]])
def test_a_value_is_text_or_a_finite_number(value):
    with pytest.raises(InputError, match="gain must be text or a finite number"):
        show.values(gain=value)


@pytest.mark.parametrize("condition", [0.3, "no", None, np.array([True, False])])
def test_a_check_is_true_or_false(condition):
    with pytest.raises(InputError, match="True or False"):
        show.expect(condition, "A beats B")


@pytest.mark.parametrize(
    ("sentence", "rest"),
    [
        ("So A beats\nB by 0.5.", " C is next."),
        ("- **A beats B.**", "\n- C is next."),
        ("It {ref}`says A beats B <lemma-4.2>` too.", "\n:::"),
        ("## A beats B", "\n\nC is next."),
    ],
)
def test_a_contradicted_sentence_gets_a_warning_beside_it_and_fails_a_strict_build(executed, sentence, rest):
    show.expect(np.False_, "A beats B")
    assert prose.fill(executed(sentence + rest), strict=True) == [
        "the results contradict these words: 'A beats B'"
    ]
    assert prose.fill(page := executed(sentence + rest), strict=False) == []
    assert page.cells[0].source == f"{sentence} **[{messages.CONTRADICTED}: “A beats B”]**{rest}"


def test_a_conclusion_that_does_not_hold_is_left_out_and_fails_a_strict_build(executed, monkeypatch):
    said = []
    monkeypatch.setattr(show, "say", said.append)
    show.conclude("A beats B.", holds=False)
    show.conclude("B beats C.", holds=True)
    assert said == ["B beats C."]
    assert prose.fill(page := executed("Text."), strict=False) == []
    assert [output.data["text/html"] for output in page.cells[1].outputs] == ["", ""]
    assert prose.fill(page, strict=True) == ["the results contradict these words: 'A beats B.'"]


def test_a_check_cannot_outlive_its_sentence(executed):
    show.expect(True, "A beats B")
    [problem] = prose.fill(executed("B beats A."), strict=True)
    assert "no Markdown cell has the words" in problem


def test_fill_brings_a_rerun_notebook_up_to_date(executed, tmp_path):
    show.values(gain=1)
    show.expect(False, "{doc}`It <primer>` gains")
    path = tmp_path / "out.ipynb"
    nbformat.write(executed("{doc}`It <primer>` gains {{ gain }}."), path)
    assert cli.main(["fill", str(path)]) == 0
    page = nbformat.read(path, 4)
    assert page.cells[0].source.startswith("It gains 1. **[The results")
    page.cells[1].outputs[0].metadata.properlabels["values"]["gain"] = 2
    page.cells[1].outputs[1].metadata.properlabels["check"]["holds"] = True
    nbformat.write(page, path)
    assert cli.main(["fill", str(path)]) == 0
    assert nbformat.read(path, 4).cells[0].source == "It gains 2."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# %%\nprint(1)", "not a Jupyter notebook"),
        (b"[]", "not a Jupyter notebook"),
        (b'{"nbformat": 4}', "not a Jupyter notebook"),
        (b"\xff\xfe", "not a Jupyter notebook"),
        (nbformat.writes(new_notebook(cells=[new_code_cell("1")])).encode(), "has no outputs"),
    ],
)
def test_fill_leaves_a_file_that_it_cannot_use(tmp_path, capsys, content, message):
    path = tmp_path / "out.ipynb"
    path.write_bytes(content)
    assert cli.main(["fill", str(path)]) == 2
    assert message in capsys.readouterr().err
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("text", "problem"),
    [("<!-- fold: More -->", "'More' has no <!-- end fold -->"), ("<!-- end fold -->", "never began")],
)
def test_half_a_fold_is_a_fault(executed, text, problem):
    [found] = _marks.expand(executed(text))
    assert problem in found
