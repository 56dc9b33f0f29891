"""What must not give a green build, shown on a book of one page with the real configuration."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from properlabels.book import archive, build, twins
from properlabels.errors import BookError


@pytest.fixture
def source(tmp_path, checkout):
    folder = tmp_path / "source"
    shutil.copytree(checkout / "book", folder / "book")
    config = (checkout / "_config.yml").read_text()
    (folder / "_config.yml").write_text(re.sub(r"(?m)^  url: .*", '  url: ""', config))
    (folder / "_toc.yml").write_text("format: jb-book\nroot: index\n")
    (folder / "notebooks").mkdir()
    return folder


def write(source, code="1 + 1", prose="Some $x^2$.", values=None):
    script = source / "notebooks" / "index.py"
    script.write_text(f"# %% [markdown]\n# # Title\n#\n# {prose}\n\n# %%\n{code}\n")
    twins.write(script, values)
    return script


def test_a_rebuild_shows_a_change_in_the_library_and_asks_nothing_of_the_network(
    source, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    write(source, "import library\nprint(library.ANSWER * 2)")
    before = sorted(source.rglob("*"))
    for answer in (1111, 333333):
        (tmp_path / "library.py").write_text(f"ANSWER = {answer}")
        page = build.build(source, tmp_path / "out").read_text()
        assert str(2 * answer) in page
    assert "2222" not in page.split("<article")[1]
    assert sorted(source.rglob("*")) == before
    assert "github.com" not in page and "colab" not in page.lower()
    loaded = re.findall(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="([^"?]+)', page)
    assert any("mathjax" in address for address in loaded)
    assert [address for address in loaded if not (tmp_path / "out" / "html" / address).is_file()] == []


def test_one_setting_gives_the_buttons_and_a_page_brings_its_downloads(source, tmp_path, checkout):
    config = source / "_config.yml"
    config.write_text(config.read_text().replace('url: ""', "url: https://github.com/OWNER/NAME.git", 1))
    (source / "_toc.yml").write_text("format: jb-book\nroot: index\nchapters:\n  - file: book/bibliography\n")
    table = "pd.DataFrame({'a': ['1 ± 2']}), caption='C', download='t', records=['multilabel/reduced/yeast']"
    code = "import pandas as pd\nfrom properlabels.report import show\nshow.values(n=6 * 7)\n"
    prose = "It is {{ n }} in {ref}`the table <table-1>` {cite}`guo2017`."
    write(source, f"{code}show.table({table}, anchor='table-1')", prose, {"n": 42})
    page = build.build(source, tmp_path / "out", additions=[lambda site: (site / "added").touch()])
    assert (page.parent / "added").exists()
    links = set(re.findall(r'href="([^"]+)', page.read_text()))
    records = "results/multilabel/reduced/yeast.jsonl"
    assert links >= {
        "https://github.com/OWNER/NAME",
        "https://github.com/OWNER/NAME/edit/main/notebooks/index.py",
        "https://colab.research.google.com/github/OWNER/NAME/blob/main/notebooks/index.ipynb",
        "tables/index/t.csv",
        "tables/index/t.tex",
        records,
    }
    assert "%pip install git+https://github.com/OWNER/NAME@main" in page.read_text()
    assert (page.parent / "tables/index/t.csv").read_text("utf-8") == ",a\n0,1 ± 2\n"
    assert "It is 42 in <a" in page.read_text() and 'id="table-1"' in page.read_text()
    setup, text, _ = nbformat.read(page.parent / "_sources/index.ipynb", as_version=4).cells
    assert "`%pip install git+https://github.com/OWNER/NAME@main`" in setup.source
    assert text.source.endswith("It is 42 in the table (Guo et al., 2017).")
    assert (page.parent / records).read_bytes() == (checkout / records).read_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"code": "1 / 0"}, r"(?s)index.py failed.*ZeroDivisionError"),
        ({"code": "raise SystemExit(0)\n\n# %%\nprint(1)"}, r"index.py (failed|stopped)"),
        ({"code": "import os\nos._exit(1)"}, r"index.py failed"),
        ({"code": "import warnings\nwarnings.warn('careful')"}, r"(?s)wrote a warning.*careful"),
        (
            {"code": "from properlabels.report import show\nshow.expect(False, 'Some')"},
            r"index.py: the results contradict these words: 'Some'",
        ),
        ({"prose": "See {ref}`nowhere`."}, r"(?s)Sphinx did not accept.*nowhere"),
    ],
)
def test_a_fault_fails_the_build_and_leaves_the_last_book(source, tmp_path, fault, message):
    html = tmp_path / "out" / "html"
    html.mkdir(parents=True)
    (html / ".buildinfo").touch()
    write(source, **fault)
    with pytest.raises(BookError, match=message):
        build.build(source, tmp_path / "out", strict=True)
    assert [path.name for path in html.iterdir()] == [".buildinfo"]


@pytest.mark.parametrize("fault", ["script edited", "twin edited", "twin has output", "twin missing"])
def test_a_twin_that_differs_fails_the_build_whatever_its_age(source, tmp_path, fault):
    script = write(source)
    twin = script.with_suffix(".ipynb")
    if fault == "twin missing":
        twin.unlink()
    elif fault == "twin has output":
        twin.write_text(
            twin.read_text().replace('"outputs": []', f'"outputs": [{json.dumps({"text": "2"})}]')
        )
    else:
        edited = script if fault == "script edited" else twin
        edited.write_text(edited.read_text().replace("1 + 1", "1 + 2"))
        os.utime(edited, (0, 0))
    text = script.read_text()
    with pytest.raises(BookError, match=r"properlabels twins notebooks/index\.py"):
        build.build(source, tmp_path / "out")
    assert script.read_text() == text


def test_a_notebook_outside_the_contents_fails_the_build(source, tmp_path):
    shutil.copyfile(write(source), source / "notebooks" / "forgotten.py")
    with pytest.raises(BookError, match=r"forgotten\.py has no script listed"):
        build.build(source, tmp_path / "out")


def test_a_page_of_the_manual_outside_the_contents_fails_the_build(source, tmp_path):
    write(source)
    (source / "docs").mkdir()
    (source / "docs" / "forgotten.md").touch()
    with pytest.raises(BookError, match=r"docs/forgotten\.md is not listed"):
        build.build(source, tmp_path / "out")


def test_a_preview_needs_no_twin_and_reuses_outputs_only_for_the_same_code(source, tmp_path, monkeypatch):
    executions = []

    def execute(twin, page, parameters, environment):
        executions.append(twin)
        shutil.copyfile(twin, page)

    def sphinx(stage, scratch, environment):
        shutil.copytree(stage, scratch / "_build" / "html" / "_sources")
        (scratch / "_build" / "html" / ".buildinfo").touch()

    def preview(parameters=None, reuse=True, **page):
        write(source, **page).with_suffix(".ipynb").unlink()
        html = build.build(source, tmp_path / "out", parameters, only=["index"], reuse=reuse).parent
        return len(executions), "New prose" in (html / "_sources/notebooks/index.ipynb").read_text("utf-8")

    monkeypatch.setattr(build.execute, "execute", execute)
    monkeypatch.setattr(build, "_run_sphinx", sphinx)
    assert preview() == (1, False)
    assert preview(prose="New prose") == (1, True)
    assert preview(reuse=False) == (2, False)
    assert preview({"workers": 1}) == (3, False)
    assert preview({"workers": 1}, code="2") == (4, False)


def test_a_folder_that_is_not_a_book_is_not_replaced(source, tmp_path):
    write(source)
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / "thesis.html").touch()
    with pytest.raises(BookError, match="not a built book"):
        build.build(source, tmp_path)


def test_the_archive_leaves_out_what_else_lies_in_a_working_copy(source, tmp_path):
    write(source)
    for stray in (".env", "notebooks/patients.csv", "book/labs/submissions/ann.py", "runs/a/paper/b.jsonl"):
        (source / stray).parent.mkdir(parents=True, exist_ok=True)
        (source / stray).write_text("private")
    archive.write(source, tmp_path)
    with zipfile.ZipFile(tmp_path / archive.NAME) as packed:
        assert {"proper-labels/notebooks/index.py", "proper-labels/lib/properlabels/py.typed"} < {
            *packed.namelist()
        }
        assert [name for name in packed.namelist() if packed.read(name) == b"private"] == []


def test_the_committed_twins_match_their_scripts(checkout):
    scripts = sorted(checkout.glob("notebooks/*.py"))
    assert scripts
    twins.check(scripts)


def test_the_wheel_carries_every_source_of_the_book(checkout, tmp_path):
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, checkout]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("properlabels/_book/") for name in wheel.namelist() if "/_book/" in name}
    patterns = (
        "_*.yml",
        "book/**/*.*",
        "docs/*.*",
        "notebooks/*.py",
        "notebooks/*.ipynb",
        "results/*/*/*.jsonl",
    )
    sources = {
        path.relative_to(checkout).as_posix() for pattern in patterns for path in checkout.glob(pattern)
    }
    assert packed >= {name for name in sources if "/quick/" not in name}
    assert [name for name in packed if "/quick/" in name or "__pycache__" in name] == []
