"""Every code block of the README, the manual and the chapters' prose runs, or says why it does not."""

import argparse
import ast
import os
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from properlabels import cli
from properlabels.experiments import runner

from . import blocks, shell

ROOT = Path(__file__).resolve().parents[2]
PAGES = blocks.pages(ROOT)
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the blocks are written for bash")


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def reader(tmp_path, monkeypatch, request):
    """Follows a page from top to bottom, in an empty folder, as someone who copies each block would."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.syspath_prepend(tmp_path / "work")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PROPERLABELS_RESULTS", str(tmp_path / "results"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    plt.switch_backend("agg")
    # Worker processes take longer to start than these grids to run. tests/runner covers them.
    pool = runner._pool
    monkeypatch.setattr(runner, "_pool", lambda workers, *rest: pool(workers or 0, *rest))
    real_data = os.environ.get("PROPERLABELS_DATA", "")

    def read(markdown, setup=""):
        namespace = {"__name__": "__main__"}
        exec(setup, namespace)
        for block in blocks.blocks(markdown):
            data = tmp_path / "data"
            if "real data" in block.marks:
                monkeypatch.setenv("PROPERLABELS_DATA", real_data)
                data = request.getfixturevalue("real_data")
            monkeypatch.setenv("PROPERLABELS_DATA", str(data))
            try:
                follow(block, namespace)
            except Exception as error:
                error.add_note(f"In {block}.")
                raise

    yield read
    plt.close("all")


def follow(block, namespace):
    known = ("python", *blocks.SHELLS, *blocks.NOT_CODE)
    assert block.language in known, f"Tag the fence with one of {known}."
    if "file" in block.marks:
        Path(block.marks["file"]).parent.mkdir(parents=True, exist_ok=True)
        Path(block.marks["file"]).write_text(block.text, encoding="utf-8")
    elif "not run" in block.marks:
        assert block.marks["not run"], "Give the reason: <!-- not run: REASON -->"
        if block.language == "python":
            ast.parse(re.sub(r"(?m)^[%!].*", "", block.text))
        elif block.language in blocks.SHELLS:
            shell.check(block.text)
    elif block.language == "python":
        exec(compile(block.text, "<block>", "exec"), namespace)
    elif block.language in blocks.SHELLS:
        assert not re.search(r"\bpip3? install|\bdata download|\bgit clone|\b(curl|wget) ", block.text), (
            "A test must not install or download. Mark the block: <!-- not run: needs the network -->"
        )
        assert shell.run(block.text) == int(block.marks.get("exits", 0))


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=name)
def test_the_blocks_of_a_page_run(reader, page):
    setup = Path(__file__).with_name("setup") / f"{page.stem}.py"
    reader(blocks.prose(page), setup.read_text("utf-8") if setup.exists() else "")


def unknown_words(command):
    """The subcommand and the flags of a quoted command that the parser does not have."""
    parsers, words = [cli.build_parser()], command.split()[1:]
    for word in words:
        choices = [a.choices for a in parsers[-1]._actions if isinstance(a, argparse._SubParsersAction)]
        if not choices or not re.fullmatch(r"[a-z]+", word):
            break
        if word not in choices[0]:
            return [word]
        parsers.append(choices[0][word])
    flags = {flag for parser in parsers for flag in parser._option_string_actions}
    return [flag for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", command) if flag not in flags]


def test_commands_quoted_in_prose_exist():
    quoted = {(name(page), text) for page in PAGES for text in blocks.inline_commands(blocks.prose(page))}
    assert quoted
    assert not [(page, text, wrong) for page, text in sorted(quoted) if (wrong := unknown_words(text))]


@pytest.mark.parametrize(
    "markdown",
    [
        "```\nproperlabels results\n```",
        "```sh\nproperlabels resluts\n```",
        "```sh\nfalse\nproperlabels --version\n```",
        "````{solution} one\n```python\nassert False\n```\n````",
        "<!-- not run -->\n```sh\ntrue\n```",
        "<!-- not run: needs a GPU -->\n```sh\nproperlabels run soft-labels --method t10c --device cuda\n```",
        "<!-- not run: needs the network -->\n```sh\nproperlabels data download emotion\n```",
        "<!-- not run: applies to the next block alone -->\n```sh\ntrue\n```\n```sh\nfalse\n```",
    ],
)
def test_a_faulty_block_is_caught(reader, markdown):
    with pytest.raises(AssertionError):
        reader(markdown)


def test_a_faulty_quoted_command_is_caught():
    assert unknown_words("properlabels labs grade DIR --ouput FILE") == ["--ouput"]
    assert unknown_words("properlabels labs mark") == ["mark"]
