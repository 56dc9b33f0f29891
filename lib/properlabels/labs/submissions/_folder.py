"""Find the files in a folder of submissions, and say whose they are and which lab they answer."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from properlabels._shared.names import quoted
from properlabels.errors import InputError
from properlabels.files.notes import note
from properlabels.labs.masters import SEED_LINE, Lab
from properlabels.labs.submissions import _names, _notebooks, _owners
from properlabels.labs.submissions._notebooks import LARGEST, Written
from properlabels.labs.submissions._owners import Owner
from properlabels.labs.submissions._roster import Roster

_EXPORTS = {".py", ".html", ".htm", ".pdf", ".docx", ".rar", ".7z", ".gz", ".tgz", ".tar", ".zip"}
_TABLES = {".csv", ".xlsx", ".xls"}
_LITTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_EMPTY_RECEIPT = (b"There is no student submission text data", b"There are no student comments")
_NO_NOTEBOOK = "not a notebook"


@dataclass(eq=False)
class Submission:
    """One file, with one owner. If it cannot be run, ``fault`` holds a status and its reason."""

    file: str
    lab: Lab | None = None
    cells: list[Written] = field(default_factory=list)
    fault: tuple[str, str] | None = None
    owner: Owner = field(default_factory=lambda: Owner(""))
    other_files: list[str] = field(default_factory=list)  # such as a PDF that came with it

    @property
    def student(self) -> str:
        return self.owner.student

    @property
    def seed(self) -> int | None:
        """The seed that the notebook claims."""
        setups = {cell.id for cell in self.lab.having("setup")} if self.lab else set()
        found = (SEED_LINE.search(cell.source) for cell in self.cells if cell.id in setups)
        return next((int(match[1]) for match in found if match), None)


def collect(
    folder: Path, labs: Sequence[Lab], roster: Roster | None = None, skip: Collection[Path] = ()
) -> tuple[list[Owner], list[Submission]]:
    """All students, even those with no file, and all files that are or might be a lab.

    ``skip`` holds the instructor's own files and folders, which may lie among the submissions.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Put the submissions in one, unpacking them if need be.")
    skipped = {path.resolve() for path in skip} - {folder.resolve(), *folder.resolve().parents}
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if _visible(path.relative_to(folder).parts)
        and not skipped & {path.resolve(), *path.resolve().parents}
        and not (path.parent == folder and _is_own_table(path, labs))
    ]
    root = _unwrapped(folder, paths, labs)
    files = [path for path in paths if not path.is_dir()]
    found = [one for path in files for one in _open(path, _as_text(path.relative_to(folder)), labs)]

    parts = [tuple(one.file.split("/"))[root != folder :] for one in found]
    downloads = _names.canvas_folders(parts, labs)
    labels = [_names.label(path, labs, downloads) for path in parts]
    claims = [
        _owners.Claim(label, one.lab, is_notebook=not _is_other_file(one))
        for label, one in zip(labels, found, strict=True)
    ]
    owners = _owners.identify(claims, roster, root.resolve().name)
    owned = {
        replace(one, owner=owner, other_files=[]): label
        for one, label, its_owners in zip(found, labels, owners, strict=True)
        for owner in its_owners
    }
    found = _attach_other_files(list(owned), {one for one, label in owned.items() if label.platform})
    if not found:
        raise InputError(f"{folder} holds no notebook (.ipynb).")

    if roster:
        return [Owner(person.key, person=person) for person in roster.people], found
    used = {path[0] for path in parts}
    empty = {
        _as_text(path.relative_to(root)) for path in paths if path.parent == root and path.is_dir()
    } - used
    students = {_names.label((name, ""), labs, ()).text for name in empty} - {""}
    students |= {one.student for one in found if not one.owner.doubt}
    return [Owner(student) for student in sorted(students)], found


def _as_text(path: Path) -> str:
    """A path with forward slashes. Letters that the locale could not decode are read as UTF-8."""
    return path.as_posix().encode(errors="surrogateescape").decode(errors="surrogateescape")


def _visible(parts: Sequence[str]) -> bool:
    return not any(part.startswith((".", "~$")) or part in _LITTER for part in parts)


def _is_own_table(path: Path, labs: Sequence[Lab]) -> bool:
    """Whether a file is a table of the instructor's, such as a roster, and not one that a student sent."""
    return path.suffix.lower() in _TABLES and not _names.label((path.name,), labs, ()).platform


def _unwrapped(folder: Path, paths: Sequence[Path], labs: Sequence[Lab]) -> Path:
    """The folder that holds the students' folders. Unpacking an archive often puts them one level down."""
    entries = [path for path in paths if path.parent == folder]
    if len(entries) == 1:
        inside = [path for path in paths if path.parent == entries[0]]
        folders = [path for path in inside if path.is_dir() and _names.without_lab(path.name, labs)]
        if len(folders) > 1 and not any(path.suffix == ".ipynb" for path in inside):
            return entries[0]
    return folder


def _is_other_file(one: Submission) -> bool:
    return one.fault is not None and one.fault[0] == _NO_NOTEBOOK


def _attach_other_files(found: list[Submission], from_platform: set[Submission]) -> list[Submission]:
    """List a PDF or a picture in the row of the notebook that it came with, or else in a row of its own."""
    notebooks = [one for one in found if not _is_other_file(one)]
    rows, strays = list(notebooks), []
    for one in filter(_is_other_file, found):
        hosts = [row for row in rows if row.student == one.student and one.lab in {None, row.lab}]
        for host in hosts:
            host.other_files.append(one.file)
        if hosts:
            continue
        if PurePosixPath(one.file).suffix.lower() in _EXPORTS or "/" in one.file or one in from_platform:
            rows.append(one)
        else:
            strays.append(one.file)
    if strays and rows:
        note(f"passed over {quoted(strays, 20)}: no notebook, and from no student who has one.")
    return sorted(rows, key=found.index)


def _open(path: Path, file: str, labs: Sequence[Lab]) -> Iterator[Submission]:
    try:
        # In a student's folder, as git can deliver it, a link could hand in a classmate's work or the key.
        if "/" in file and not path.resolve().is_relative_to(path.parent.resolve()):
            raise OSError("it is a link to a file outside its folder")
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = [member.filename for member in archive.infolist() if not member.is_dir()]
                if not (members := [name for name in members if _visible(PurePosixPath(name).parts)]):
                    yield _other_file(file, labs)
                for name in members:
                    if _is_notebook(name):
                        with archive.open(name) as stream:
                            yield _parse(stream.read(LARGEST + 1), f"{file}/{name}", labs)
                    else:
                        yield _other_file(f"{file}/{name}", labs)
        elif _is_notebook(path.name):
            with path.open("rb") as stream:
                yield _parse(stream.read(LARGEST + 1), file, labs)
        elif not _is_empty_receipt(path):
            yield _other_file(file, labs)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        reason = f"It cannot be opened: {getattr(error, 'strerror', None) or error}."
        yield Submission(file, _names.named_lab(file, labs), fault=("corrupt file", reason))


def _is_notebook(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return ".ipynb" in path.name and path.suffix not in _EXPORTS  # browsers add .txt or .json


def _is_empty_receipt(path: Path) -> bool:
    """Whether this is the text file that Blackboard adds to an attempt, with nothing typed into its form."""
    is_receipt = re.search(r"_attempt_[\d-]+\.txt$", path.name)
    return bool(is_receipt) and all(phrase in path.read_bytes() for phrase in _EMPTY_RECEIPT)


def _other_file(file: str, labs: Sequence[Lab]) -> Submission:
    kind = PurePosixPath(file).suffix or "plain"
    reason = f"A {kind} file with no notebook cannot be marked. Hand in the .ipynb file."
    return Submission(file, _names.named_lab(file, labs), fault=(_NO_NOTEBOOK, reason))


def _parse(raw: bytes, file: str, labs: Sequence[Lab]) -> Submission:
    named = _names.named_lab(file, labs)
    try:
        lab, cells = _notebooks.read(raw, sorted(labs, key=lambda lab: lab is not named))
    except ValueError as error:
        lab = next((lab for lab in labs if f'"{lab.name}-'.encode() in raw), named)
        return Submission(file, lab, fault=("corrupt file", f"This is no whole notebook: {error}."))
    if lab is None:
        reason = "It has none of a lab's cells. The answers must be in the notebook that was handed out."
        return Submission(file, named, cells, fault=("not a lab", reason))
    return Submission(file, lab, cells)
