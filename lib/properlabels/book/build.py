"""From sources to ``OUTPUT/html``.

Every build starts in an empty staging folder and executes every notebook, so no page can outlive a change to
the library. The sources are only read, and an earlier book is replaced only by a whole new one.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import nbformat
import yaml
from nbformat import NotebookNode

from properlabels.book import _contents, _marks, archive, downloads, execute, prose, twins
from properlabels.errors import BookError, InputError

_MARK = ".buildinfo"  # Sphinx leaves it in every site
_OUTSIDE_A_PREVIEW = ["ref", "myst.xref_missing", "bibtex.duplicate_citation", "bibtex.duplicate_label"]


def build(
    source: Path,
    output: Path,
    parameters: Mapping[str, Any] | None = None,
    only: Sequence[str] = (),
    *,
    reuse: bool = False,
    strict: bool = False,
    additions: Sequence[Callable[[Path], None]] = (),
) -> Path:
    """Build the book in ``source`` and return its first page.

    Each notebook gets those ``parameters`` that it declares. ``only`` names the pages of a preview, which
    needs no twins, and in which references to the pages left out are not errors. With ``reuse``, a page of a
    preview keeps its last outputs if its code cells and parameters are unchanged. Each of the ``additions``
    is given the new site's folder, before that replaces the old one.

    A sentence that the records overturn gets a warning on its page, since they may be a reader's. With
    ``strict``, that is an error, and so is a twin whose numbers are out of date.
    """
    parameters = parameters or {}
    html = output / "html"
    if html.exists() and not (html / _MARK).exists() and (html.is_file() or any(html.iterdir())):
        raise BookError(f"{html} exists and is not a built book. Move it, or choose another --output.")
    if reuse and not only:
        raise InputError("--reuse needs --only. The whole book is always executed anew.")
    toc = _contents.preview(source, only) if only else _contents.whole(source)
    scripts = _contents.scripts(source, toc)
    if not only:
        twins.check(scripts.values())

    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="properlabels-") as temporary:
        scratch = Path(temporary)
        stage = scratch / "source"
        config = yaml.safe_load((source / "_config.yml").read_text("utf-8"))
        _stage(source, stage, config, toc, preview=bool(only))
        environment = dict(os.environ)
        if "results_dir" in parameters:  # every reader of records, the ledger included, then sees that folder
            environment["PROPERLABELS_RESULTS"] = parameters["results_dir"]
        executor = _executor(scratch, parameters, environment, output / "executed" if only else None, reuse)
        copies = _write_pages(scripts, stage, executor, config, strict=strict)
        _run_sphinx(stage, scratch, environment)
        downloads.ship(copies, scratch / "_build" / "html")
        if not only:
            archive.write(source, scratch / "_build" / "html")
        for add in additions:
            add(scratch / "_build" / "html")
        _replace(html, scratch / "_build" / "html")
    return html / "index.html"


def write_twins(scripts: Sequence[Path]) -> None:
    """Rewrite the twins of some scripts. One whose prose has numbers is executed, to get them."""
    with tempfile.TemporaryDirectory(prefix="properlabels-") as scratch:
        executor = _executor(Path(scratch), {}, dict(os.environ), None, reuse=False)

        def write(script: Path) -> None:
            needs_values = prose.has_placeholders(twins.read(script))
            twins.write(script, prose.computed_values(executor.run(script), []) if needs_values else {})

        with _threads() as pool:
            list(pool.map(write, scripts))


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(joblib.cpu_count(), 8))


def _stage(
    source: Path, stage: Path, config: dict[str, Any], toc: Mapping[str, Any], *, preview: bool
) -> None:
    for folder in ("book", "docs"):
        if (source / folder).is_dir():
            shutil.copytree(source / folder, stage / folder, copy_function=shutil.copyfile)
    if preview:
        config["sphinx"]["config"]["suppress_warnings"] = _OUTSIDE_A_PREVIEW
        (stage / "preview.md").write_text("# Preview\n\n```{tableofcontents}\n```\n", encoding="utf-8")
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (stage / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")


@dataclass(frozen=True)
class _Executor:
    """Runs scripts in ``folder``. A preview keeps what they gave in ``kept``."""

    folder: Path
    parameters: Mapping[str, Any]
    environment: Mapping[str, str]
    kept: Path | None
    reuse: bool

    def run(self, script: Path) -> NotebookNode:
        if self.reuse and (notebook := self._reused(script, twins.read(script))):
            return notebook
        twin, page = self.folder / "twins" / f"{script.stem}.ipynb", self.folder / f"{script.stem}.ipynb"
        twin.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(twins.read(script), twin)
        execute.execute(twin, page, self.parameters, self.environment)
        notebook = nbformat.read(page, as_version=4)
        if self.kept:
            self.kept.mkdir(exist_ok=True)
            last = {"parameters": self.parameters, "cells": _code_cells(notebook)}
            (self.kept / f"{script.stem}.json").write_text(json.dumps(last), encoding="utf-8")
        return notebook

    def _reused(self, script: Path, notebook: NotebookNode) -> NotebookNode | None:
        if not self.kept or not (path := self.kept / f"{script.stem}.json").is_file():
            return None
        last = nbformat.from_dict(json.loads(path.read_text("utf-8")))
        cells = _code_cells(notebook)
        same_code = [cell.source for cell in cells] == [cell.source for cell in last.cells]
        if not same_code or last.parameters != self.parameters:
            return None
        for cell, old in zip(cells, last.cells, strict=True):
            cell.outputs, cell.execution_count = old.outputs, old.execution_count
        return notebook


def _code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _executor(
    scratch: Path, parameters: Mapping[str, Any], environment: dict[str, str], kept: Path | None, reuse: bool
) -> _Executor:
    environment = {**environment, **execute.private_kernel(scratch / "jupyter")}
    environment.pop("MPLBACKEND", None)
    environment["PROPERLABELS_BUILDING_BOOK"] = "1"  # outputs may be MyST, and a failed run is an error
    # Notebooks run side by side, one a core.
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    if parameters.get("profile", "quick") == "quick":  # live means live: no stored run, no cached generator
        environment["PROPERLABELS_CACHE"] = str(scratch / "cache")
        parameters = {name: value for name, value in parameters.items() if name != "results_dir"}
    return _Executor(scratch / "executed", parameters, environment, kept, reuse)


def _write_pages(
    scripts: Mapping[str, Path],
    stage: Path,
    executor: _Executor,
    config: Mapping[str, Any],
    *,
    strict: bool,
) -> dict[str, NotebookNode]:
    """Execute every script, and return the pages' downloads. The faults of all are reported at once."""
    copies = {}

    def write(page: str) -> list[str]:
        started = time.monotonic()
        try:
            notebook = executor.run(scripts[page])
        except BookError as error:
            return [str(error)]
        print(f"executed {page} in {time.monotonic() - started:.0f} s", file=sys.stderr)
        problems = prose.fill(notebook, strict=strict)
        needs_twin = strict and not executor.kept  # a preview does not
        if needs_twin and not twins.agrees(scripts[page], prose.computed_values(notebook, [])):
            problems.append(f"its twin is outdated. Run `properlabels twins notebooks/{scripts[page].name}`.")
        prose.drop_messages(notebook)
        copies[page] = downloads.for_reader(notebook, scripts[page].stem, config)
        problems += _marks.expand(notebook)
        (stage / page).parent.mkdir(exist_ok=True)
        nbformat.write(notebook, stage / f"{page}.ipynb")
        return [f"notebooks/{scripts[page].name}: {problem}" for problem in problems]

    pool = _threads()
    try:
        problems = [problem for found in pool.map(write, scripts) for problem in found]
    finally:
        pool.shutdown(cancel_futures=True)
    if problems:
        raise BookError("\n".join(problems))
    return copies


def _run_sphinx(stage: Path, scratch: Path, environment: dict[str, str]) -> None:
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(stage)]
    command += ["--path-output", str(scratch), "--warningiserror", "--keep-going", "--quiet"]
    ended = subprocess.run(
        command, capture_output=True, text=True, cwd=scratch, env=environment | {"NO_COLOR": "1"}
    )
    if ended.returncode:
        warnings = ended.stderr.split("Traceback (most recent call last)")[0].strip() or ended.stderr
        raise BookError("Sphinx did not accept the book:\n" + warnings.replace(f"{stage}{os.sep}", ""))


def _replace(html: Path, built: Path) -> None:
    with tempfile.TemporaryDirectory(dir=html.parent, prefix=".html-") as swap:
        shutil.move(built, Path(swap) / "new")
        if html.exists():
            html.rename(Path(swap) / "old")
        (Path(swap) / "new").rename(html)
