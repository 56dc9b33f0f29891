"""A lab's master: a percent script whose cell markers say what is an answer, a check or a written answer."""

import importlib.util
import re
from dataclasses import dataclass
from pathlib import Path

import jupytext

from properlabels import locations
from properlabels.errors import InputError, ProperLabelsError

SEED_LINE = re.compile(r"^SEED *= *(\d{1,10}) *(?:#.*)?$", re.MULTILINE)
_MARKERS = {"answer": "code", "check": "code", "written": "markdown"}
_REGIONS = {"SOLUTION": "answer", "HIDDEN TESTS": "check"}


@dataclass(frozen=True)
class Cell:
    """One cell of a master. An answer and its check share a ``name``.

    Its ``role`` is "setup" for the first code cell, "given" for other locked code, "answer" for an exercise,
    "check" for that exercise's asserts, "written" for a written question's answer, and otherwise "text".
    """

    id: str
    role: str
    name: str
    source: str
    points: float = 0

    @property
    def is_code(self) -> bool:
        return self.role not in {"text", "written"}


@dataclass(frozen=True)
class Lab:
    """A master's cells, in order. The ``name`` is that of its file."""

    name: str
    cells: tuple[Cell, ...]

    def having(self, role: str) -> list[Cell]:
        """The cells with this role."""
        return [cell for cell in self.cells if cell.role == role]

    def points(self, role: str) -> float:
        return sum(cell.points for cell in self.having(role))

    @property
    def total(self) -> float:
        return sum(cell.points for cell in self.cells)

    @property
    def title(self) -> str:
        headings = (re.match(r"# +(.+)", cell.source) for cell in self.having("text"))
        return next((heading[1] for heading in headings if heading), self.name)

    def answer(self, check: Cell) -> Cell:
        """The answer that a check tests."""
        return next(cell for cell in self.having("answer") if cell.name == check.name)

    def question(self, cell: Cell) -> Cell | None:
        """The text just above an answer or a written answer."""
        place = self.cells.index(cell)
        return self.cells[place - 1] if place and self.cells[place - 1].role == "text" else None

    def wording(self, cell: Cell) -> str:
        """The question's text, from its bold title on if it has one."""
        text = question.source if (question := self.question(cell)) else ""
        title = re.search(r"^\*\*(Exercise|Written question)", text, re.MULTILINE)
        return text[title.start() :] if title else text

    def results(self, answer: Cell) -> list[str]:
        """The names in an answer that later cells use."""
        later = " ".join(cell.source for cell in self.cells[self.cells.index(answer) + 1 :] if cell.is_code)
        return sorted(set(re.findall(r"\w+", answer.source)) & set(re.findall(r"\w+", later)))


def has_nbgrader() -> bool:
    return importlib.util.find_spec("nbgrader") is not None


def require_nbgrader() -> None:
    if not has_nbgrader():
        raise ProperLabelsError(
            "The labs need nbgrader, which is the extra 'labs'. "
            "Run pip install nbgrader, or pip install '.[labs]' in a checkout."
        )


def scripts(folder: Path | None = None) -> list[Path]:
    """The masters in ``folder``, or else those that come with the book."""
    folder = folder or locations.book_source() / "book" / "labs"
    if not (found := sorted(folder.glob("[!.]*.py"))):
        raise InputError(f"{folder} holds no master. Get a set with: properlabels labs masters --output DIR")
    return found


def read(script: Path) -> Lab:
    """Parse a master, and refuse any slip that would give an answer away or lose marks."""
    if not re.fullmatch(r"[A-Za-z0-9_]{1,32}", script.stem):
        raise InputError(f"{script}: name a master with up to 32 letters, digits and underscores.")
    try:
        raw = jupytext.reads(script.read_text("utf-8-sig"), fmt="py:percent").cells
    except UnicodeDecodeError:
        raise InputError(f"{script} is not UTF-8 text. Save it as UTF-8.") from None
    cells: list[Cell] = []
    for number, cell in enumerate(raw, start=1):
        where = f"{script}, cell {number}"
        marks = {key: value for key, value in cell.metadata.items() if not key.startswith("lines_to_")}
        points = marks.pop("points", None)
        if not marks:
            first_code = not any(earlier.is_code for earlier in cells)
            role = "text" if cell.cell_type != "code" else "setup" if first_code else "given"
            name = str(number)
        else:
            role, name = marks.popitem()
            if marks or _MARKERS.get(role) != cell.cell_type or not re.fullmatch(r"[a-z-]{1,20}", str(name)):
                raise InputError(
                    f'{where}: the marker must be answer="NAME", check="NAME" points=N, or [markdown] '
                    'written="NAME" points=N. A name has up to 20 small letters and hyphens.'
                )
        scored = role in {"check", "written"}
        if scored != (type(points) in {int, float} and points > 0):
            raise InputError(
                f"{where}: checks and written answers need positive points. No other cell has any."
            )
        _check_regions(where, role, cell.source)
        cells.append(Cell(f"{script.stem}-{role}-{name}", role, name, cell.source, points or 0))
    lab = Lab(script.stem, tuple(cells))
    _check_whole(script, lab)
    return lab


def _check_regions(where: str, role: str, source: str) -> None:
    for region, home in _REGIONS.items():
        edges = re.findall(f"(BEGIN|END) {region}", source)
        if edges and role != home:
            raise InputError(f"{where}: {region} belongs in a cell that is marked {home}.")
        if edges != ["BEGIN", "END"] * (len(edges) // 2) or (role == home and not edges):
            raise InputError(f"{where}: it needs the line # BEGIN {region}, and then # END {region}.")


def _check_whole(script: Path, lab: Lab) -> None:
    if not any(SEED_LINE.search(cell.source) for cell in lab.having("setup")):
        raise InputError(f"{script}: the first code cell must be unmarked, and hold the line SEED = 0.")
    ids = [cell.id for cell in lab.cells]
    if repeated := [cell for cell in lab.cells if ids.count(cell.id) > 1]:
        raise InputError(f'{script}: two cells are marked {repeated[0].role}="{repeated[0].name}".')
    answers, checks = ({cell.name for cell in lab.having(role)} for role in ("answer", "check"))
    if unpaired := sorted(answers ^ checks):
        raise InputError(f"{script}: {unpaired[0]!r} needs both an answer and a check.")
