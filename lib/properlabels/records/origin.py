"""Find the commit that this code comes from, with or without a repository beside it.

A copy with no ``.git`` cannot ask git. An archive has its commit written into ``archived_commit.txt``, and
any copy has a digest of its files, which a clone can look for in its history.
"""

import hashlib
import json
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from properlabels import locations
from properlabels.hashing import digest
from properlabels.records.model import Record

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_REPOSITORY = "lib/properlabels"
_LENGTH = 12
_GIT_FAILED = (OSError, subprocess.CalledProcessError)


def commit() -> str | None:
    """From the repository, the archive's stamp or the installer's note, whichever there is."""
    if root := _repository():
        try:
            changed = _git(root, "status", "--porcelain", "--", "lib")
            return _git(root, "rev-parse", "HEAD")[:_LENGTH] + ("+dirty" if changed else "")
        except _GIT_FAILED:
            return None
    stamp = _PACKAGE / "records" / "archived_commit.txt"
    if stamp.is_file() and (found := re.match(r"[0-9a-f]{40}", stamp.read_text("ascii"))):
        return found[0][:_LENGTH]
    if locations.checkout():  # any installed copy is other code
        return None
    try:
        origin = json.loads(metadata.distribution("properlabels").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"][:_LENGTH])
    except (KeyError, metadata.PackageNotFoundError):
        return None


def source_digest() -> str:
    """A digest of the package's Python files, made from the ids that git gives their contents."""
    ids = {}
    for path in _PACKAGE.rglob("*.py"):
        if _counts(name := path.relative_to(_PACKAGE).as_posix()):
            content = path.read_bytes().replace(b"\r\n", b"\n")
            ids[name] = hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
    return digest(ids)


def is_committed(record: Record) -> bool:
    """Whether a record names a commit whose code had not been changed."""
    named = record.provenance.get("commit")
    return bool(named) and not str(named).endswith("+dirty")


def with_commits(records: Sequence[Record]) -> list[Record]:
    """Give each record the commit of this clone that has its source, and mark a commit that has another."""
    root = _repository()
    if root is None:
        return list(records)
    origins = {(each.provenance.get("commit"), each.provenance.get("source")) for each in records}
    commits = {(named, source): _confirmed(root, named, source) for named, source in origins if source}
    return [_with_commit(record, commits) for record in records]


def _with_commit(record: Record, commits: Mapping[tuple[str | None, str], str | None]) -> Record:
    found = commits.get((record.provenance.get("commit"), record.provenance.get("source", "")))
    return replace(record, provenance={**record.provenance, "commit": found}) if found else record


def _confirmed(root: Path, named: str | None, source: str) -> str | None:
    bare = (named or "").removesuffix("+dirty")
    of_named = _digest_at(root, bare) if re.fullmatch(r"[0-9a-f]+", bare) else None
    if of_named == source:
        return named
    for each in _history(root):
        if _digest_at(root, each) == source:
            return each[:_LENGTH]
    return f"{bare}+dirty" if of_named else named


def _history(root: Path) -> Iterable[str]:
    try:
        return _git(root, "rev-list", "--all", "--", _IN_REPOSITORY).split()
    except _GIT_FAILED:
        return ()


def _digest_at(root: Path, revision: str) -> str | None:
    try:
        listing = _git(root, "ls-tree", "-r", "-z", f"{revision}:{_IN_REPOSITORY}")
    except _GIT_FAILED:
        return None
    entries = (entry.partition("\t") for entry in listing.split("\0"))
    return digest({name: facts.split()[2] for facts, _, name in entries if _counts(name)})


def _counts(name: str) -> bool:
    """Not the book inside a wheel, nor the hidden files that editors and macOS leave."""
    parts = name.split("/")
    return name.endswith(".py") and parts[0] != "_book" and not any(part.startswith(".") for part in parts)


def _repository() -> Path | None:
    root = locations.checkout()
    return root if root and (root / ".git").exists() else None  # an enclosing repository would mislead


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
