"""The pages that are handed back."""

import pytest
from bs4 import BeautifulSoup

from properlabels.labs import handouts
from properlabels.labs.gradebook import _feedback


@pytest.fixture
def pages(course, tmp_path):
    def grade():
        course.grade("--feedback", tmp_path / "pages")
        files = (tmp_path / "pages").iterdir()
        return {path.name: BeautifulSoup(path.read_text("utf-8"), "html.parser") for path in files}

    return grade


def test_a_page_has_the_work_the_marks_and_the_reasons_and_nothing_else(course, pages):
    hostile = '</div><script>alert(1)</script><img src="x">'
    course.hand_in(
        "s001.ipynb", double="def double(x):\n    return abs(2 * x)  # <b>", next="following = 1", why=hostile
    )
    course.hand_in("s002.ipynb", why="Somebody else's answer.")
    assert "– of 6" in pages()["s001_lab1_tiny.html"].select_one("#total").text
    course.type_in(
        {"q1_mark": "1.5", "q1_comment": "Is x < 0 <i>?", "comment": "Well begun.", "notes": "Private"}
    )
    found = pages()
    page = found["s001_lab1_tiny.html"]

    assert sorted(found) == ["s001_lab1_tiny.html", "s002_lab1_tiny.html"]
    assert [cell.text for cell in page.select("td")] == [
        "0 of 2",
        "1 of 1",
        "1 of 3",
        "1.5 of 3",
        "1.5 of 3",
        "2.5 of 6",
    ]
    for words in (
        "abs(2 * x)  # <b>",
        "Try a negative number.",
        hostile,
        "Is x < 0 <i>?",
        "Well begun.",
        "each reason",
    ):
        assert words in page.text
    for secret in ("-31", "x + x", "SEED + 1", "Since it is so", "Private", "Somebody else", "s002"):
        assert secret not in str(page)
    assert page.select("math") and not page.select("script, img, link, [src], [href]:not([href^='#'])")


def test_no_page_shows_an_instructor_s_copy_or_work_that_may_be_another_s(course, pages, tiny, hand_in):
    hand_in(
        course.folder,
        {"key/a.ipynb": handouts.as_bytes(handouts.solved(tiny[0], 0)), "torn/lab1.ipynb": b"{"},
    )
    course.hand_in("group/a.ipynb", "group/b.ipynb")
    found = pages()
    assert "yet to choose" in found["group_lab1_tiny.html"].text
    assert "no whole notebook" in found["torn_lab1_tiny.html"].text
    assert not any("x + x" in page.text or "Since it is so" in page.text for page in found.values())


def test_a_mark_for_an_answer_that_has_changed_is_held_back(course, pages):
    course.hand_in("s001.ipynb")
    course.grade()
    course.type_in({"q1_mark": "3", "q1_comment": "Perfect."})
    course.hand_in("s001.ipynb", why="Something else.")
    page = pages()["s001_lab1_tiny.html"]
    assert "Perfect." not in page.text and page.select_one("#Written-question-1 h2 span").text == "– of 3"


def test_two_students_never_share_a_file_and_stale_pages_are_named(course, pages, capsys):
    course.hand_in("anon_aB_901_a.ipynb", "anon_Ab_902_a.ipynb", "a+b.ipynb", "a&b.ipynb", "left.ipynb")
    assert len({name.casefold() for name in pages()}) == 5
    (course.folder / "left.ipynb").unlink()
    pages()
    assert "Do not hand back 'left_lab1_tiny.html'" in capsys.readouterr().err


def test_every_question_of_the_labs_is_rendered(labs):
    for lab in labs.values():
        for cell in (*lab.having("answer"), *lab.having("written")):
            text = BeautifulSoup(_feedback._question(lab, cell), "html.parser").text
            assert len(text) > 10 and not {"$", "\\"} & set(text) and "**" not in text, cell.id


def test_a_student_s_formulas_are_drawn_and_their_text_stays_text(course, pages):
    tricks = r"$\text{<b>bold</b>}$ $\href{http://example.invalid}{x}$ $\style{color:red}{x}$"
    kept = r"It costs $5 or $6, `$a$`, <i> and $\left(x$ $\def\a{\a\a}\a$"
    course.hand_in(
        "s001.ipynb", why=rf"As $\lambda < 1$, $$\frac{{s-a}}{{1-a}}$$ {tricks}", next="following = 1"
    )
    course.hand_in("s002.ipynb", why=kept)
    course.grade()
    course.type_in({"q1_comment": r"And $\sqrt{n}$?"})
    found = pages()
    answer = found["s001_lab1_tiny.html"].select_one(".text")
    assert answer.select_one("math").text == "λ<1" and answer.select("math[display=block] mfrac")
    assert "<b>bold</b>" in answer.text and not answer.select("b, [href], [style]")
    assert found["s001_lab1_tiny.html"].select(".remark msqrt")
    assert found["s002_lab1_tiny.html"].select_one(".text").text == kept
