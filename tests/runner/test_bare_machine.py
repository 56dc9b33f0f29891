"""A copy of the checkout, with no .git, on a machine where nothing can be installed or written."""

import errno
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from properlabels import cache, cli, locations, records
from properlabels.records import origin

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

ABSENT = """
    loky platformdirs pooch psutil numba llvmlite distributed dask openpyxl pyarrow seaborn
    pylatexenc bs4 IPython ipykernel jupyter_client jupyter_book nbformat jupytext papermill sphinx nbgrader
""".split()  # noqa: SIM905
A_BARE_MACHINE = f"""
import sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in {ABSENT} else super().find_spec(name, *rest)

def no_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event

sys.addaudithook(no_network)
sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""
BOTH_EXPERIMENTS = """
import importlib.util, runpy, sys

assert importlib.util.find_spec("pooch") is None
for grid in ("soft-labels --method sd --method glle", "multilabel --method cmll"):
    sys.argv[1:] = f"run {grid} --train-size 30 --seed 0 --workers 1 --results-dir runs".split()
    try:
        runpy.run_module("properlabels", run_name="__main__")
    except SystemExit as ended:
        assert ended.code == 0, grid
"""


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def clone(checkout, tmp_path):
    folder = tmp_path / "clone"
    shutil.copytree(checkout / "lib", folder / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "lib/properlabels/records/archived_commit.txt").write_text("$Format:%H$\n")
    for name in ("_toc.yml", ".gitattributes"):
        shutil.copy(checkout / name, folder)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    return folder


def test_both_experiments_run_and_merge_finds_their_commit(clone, tmp_path, monkeypatch, capsys):
    copy = shutil.copytree(clone, tmp_path / "copy", ignore=shutil.ignore_patterns(".git"))
    environment = {"PYTHONPATH": "lib", "HOME": str(tmp_path / "home"), "PATH": "", "OMP_NUM_THREADS": "1"}
    (copy / "lib" / "sitecustomize.py").write_text(A_BARE_MACHINE)  # so that the workers are bare too
    subprocess.run([sys.executable, "-c", BOTH_EXPERIMENTS], cwd=copy, env=environment, check=True)
    made = records.load(copy / "runs")
    assert sorted(record.run.method for record in made) == ["cmll", "glle", "sd"]

    first = git(clone, "rev-parse", "HEAD")[:12]
    (clone / "lib/properlabels/later.py").touch()
    git(clone, "add", ".")
    git(clone, "commit", "-m", "second")
    monkeypatch.setattr(locations, "checkout", lambda: clone)
    assert cli.main(["merge", str(copy / "runs"), "--results-dir", str(tmp_path / "all")]) == 0
    assert not capsys.readouterr().err
    expected = [replace(each, provenance={**each.provenance, "commit": first}) for each in made]
    assert records.load(tmp_path / "all") == expected

    edited = [replace(made[0], provenance={"commit": named, "source": "other"}) for named in (first, None)]
    assert [each.provenance["commit"] for each in origin.with_commits(edited)] == [f"{first}+dirty", None]


def test_an_archive_names_its_commit(clone, tmp_path, monkeypatch):
    git(clone, "archive", "HEAD", "--output", tmp_path / "copy.zip")
    shutil.unpack_archive(tmp_path / "copy.zip", tmp_path / "copy")
    monkeypatch.setattr(locations, "checkout", lambda: tmp_path / "copy")
    monkeypatch.setattr(origin, "_PACKAGE", tmp_path / "copy/lib/properlabels")
    assert origin.commit() == git(clone, "rev-parse", "HEAD")[:12]


def test_a_read_only_cache_gives_what_it_has_and_computes_the_rest_once(tmp_path, monkeypatch):
    def refuse(*_, **__):  # root ignores a folder's permissions
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setenv("PROPERLABELS_CACHE", str(tmp_path))
    cache.cached_arrays("kept", 1, lambda: {"a": np.arange(2)})
    monkeypatch.setattr(cache, "FileLock", refuse)
    monkeypatch.setattr(cache.atomic, "replacing", refuse)
    assert cache.cached_arrays("kept", 1, refuse)["a"].tolist() == [0, 1]
    assert cache.cached_arrays("new", 1, lambda: {"a": np.arange(3)})["a"].tolist() == [0, 1, 2]
    assert cache.cached_arrays("new", 1, refuse)["a"].tolist() == [0, 1, 2]
