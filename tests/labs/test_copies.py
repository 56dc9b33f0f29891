"""What is handed out and published, and what must stay in the masters."""

import base64
import html
import re
import sys

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from properlabels.book import build
from properlabels.cli import main
from properlabels.errors import InputError
from properlabels.labs import masters
from properlabels.labs.submissions import _seeds

REGION = re.compile(r"# BEGIN (SOLUTION|HIDDEN TESTS)\n(.*?)# END \1", re.DOTALL)


@pytest.fixture(scope="module")
def secrets(labs):
    """Lines that occur only in solutions, hidden tests and model answers."""
    cells = [cell for lab in labs.values() for cell in lab.cells]
    public = "\n".join(REGION.sub("", cell.source) for cell in cells if cell.role != "written")
    hidden = [match[2] for cell in cells for match in REGION.finditer(cell.source)]
    hidden += [cell.source for cell in cells if cell.role == "written"]
    lines = {line.strip() for text in hidden for line in text.splitlines()}
    return {line for line in lines if len(line) > 25 and line not in public}


def sources(text):
    return "\n".join(cell.source for cell in nbformat.reads(text, 4).cells)


def leaked(secrets, text):
    return {line for line in secrets if line in text}


def test_student_copies_are_valid_and_hold_no_secret(secrets, tmp_path):
    assert main(["labs", "build", "--output", str(tmp_path / "class"), "--seed", "12"]) == 0
    assert main(["labs", "build", "--output", str(tmp_path / "key"), "--solutions"]) == 0
    key = "\n".join(sources(path.read_text()) for path in (tmp_path / "key").iterdir())
    assert len(secrets) > 200 and leaked(secrets, key) == secrets

    copies = sorted((tmp_path / "class").iterdir())
    assert [path.name for path in copies] == [f"{script.stem}.ipynb" for script in masters.scripts()]
    for path in copies:
        notebook, text = nbformat.read(path, 4), sources(path.read_text())
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)
        assert "\nSEED = 12\n" in text and "BEGIN" not in text
        assert not leaked(secrets, text)
    assert _seeds.class_seeds("lab1", []) == [12]


def test_the_published_page_offers_student_copies_and_no_secret(secrets, checkout, tmp_path):
    site = build.build(checkout, tmp_path, only=["labs"]).parent
    page = (site / "notebooks" / "labs.html").read_text("utf-8")
    offered = re.findall(r'href="data:application/x-ipynb\+json;base64,([^"]+)"', page)
    downloads = [sources(base64.b64decode(data).decode()) for data in offered]
    assert len(downloads) == 4 and all("YOUR CODE HERE" in text for text in downloads)

    files = [path for path in site.rglob("*") if path.is_file() and "mathjax" not in path.as_posix()]
    assert not {path.stem for path in files} & {script.stem for script in masters.scripts()}
    texts = [
        path.read_text("utf-8", errors="ignore") for path in files if path.suffix not in {".map", ".css"}
    ]
    published = "\n".join([*downloads, *texts, html.unescape(re.sub("<[^>]+>", "", page))])
    assert not leaked(secrets, published) and "BEGIN SOLUTION" not in published


def test_no_other_chapter_quotes_a_master(secrets, checkout):
    pages = [*checkout.glob("notebooks/*.py"), *checkout.glob("book/*.md"), *checkout.glob("docs/*.md")]
    assert pages and not leaked(secrets, "\n".join(path.read_text("utf-8") for path in pages))


def test_building_again_never_replaces_someone_s_work(tiny_masters, tmp_path, capsys):
    command = ["labs", "build", "--masters", str(tiny_masters), "--output", str(tmp_path / "out")]
    assert main(command) == main(command) == 0
    (tmp_path / "out" / "lab2_other.ipynb").write_text("my answers")
    (tmp_path / "out" / "lab1_tiny.ipynb").unlink()
    assert main(command) == 2
    assert "may be someone's work" in capsys.readouterr().err
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["my answers"]


def test_masters_can_be_copied_out_and_varied(tmp_path):
    assert main(["labs", "masters", "--output", str(tmp_path / "mine")]) == 0
    master = tmp_path / "mine" / "lab2_runner_up.py"
    master.write_text(master.read_text().replace("0.45", "0.41"))
    assert main(["labs", "build", "--masters", str(master.parent), "--output", str(tmp_path / "out")]) == 0
    assert "0.41" in (tmp_path / "out" / "lab2_runner_up.ipynb").read_text()


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("# BEGIN HIDDEN TESTS", "# BEGIN HIDDEN TEST", "needs the line # BEGIN HIDDEN TESTS"),
        ("    # END SOLUTION", "", "needs the line # BEGIN SOLUTION"),
        (' answer="next"', "", "belongs in a cell that is marked answer"),
        ('written="why"', 'writen="why"', "the marker must be"),
        (" points=1", "", "need positive points"),
        ('check="next"', 'check="double"', "two cells are marked"),
        ('check="next"', 'check="other"', "both an answer and a check"),
        ("SEED = 0", "", "hold the line SEED = 0"),
    ],
)
def test_a_slip_in_a_master_is_refused(tiny_masters, tmp_path, right, wrong, words):
    master = tmp_path / "lab1.py"
    master.write_text((tiny_masters / "lab1_tiny.py").read_text().replace(right, wrong))
    with pytest.raises(InputError, match=words):
        masters.read(master)


@pytest.mark.parametrize("action", [["build"], ["grade", "."]])
def test_the_missing_extra_is_named(action, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    assert main(["labs", *action, "--output", str(tmp_path / "out.csv")]) == 2
    assert "the extra 'labs'" in capsys.readouterr().err
