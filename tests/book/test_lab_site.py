"""What `labs build --site` refuses. tests/browser/test_labs.py uses the site that it writes."""

import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL

from properlabels._shared import pyodide
from properlabels.cli import main


def test_the_pages_and_the_labs_use_one_version_of_pyodide():
    assert f"{PYODIDE_CDN_URL}/" == pyodide.CDN


def test_a_site_never_holds_the_solutions(tmp_path):
    with pytest.raises(SystemExit):
        main(["labs", "build", "--site", "--solutions", "--output", str(tmp_path)])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--site"], "is not an empty folder"),
        (["--pyodide", "."], "--pyodide needs --site"),
        (["--site", "--pyodide", "."], "has no pyodide.mjs"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, capsys, options, message):
    (tmp_path / "index.html").write_text("a course page")
    assert main(["labs", "build", "--output", str(tmp_path), *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a course page"]
