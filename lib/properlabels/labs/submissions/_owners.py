"""Decide whose each file is. A file that could be from two people is given to neither."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from properlabels._shared.names import caseless
from properlabels.labs.masters import Lab
from properlabels.labs.submissions._names import Label
from properlabels.labs.submissions._roster import Person, Roster


class Claim(NamedTuple):
    """What is known of one file before its owner is decided."""

    label: Label
    lab: Lab | None
    is_notebook: bool


class Owner(NamedTuple):
    """Whose a file is. ``student`` names their row of the sheet, and ``label`` is what the path said.

    If it is unclear, ``doubt`` says why, and ``candidates`` are the people whom it could be from.
    """

    student: str
    label: str = ""
    person: Person | None = None
    doubt: str = ""
    candidates: tuple[Person, ...] = ()


def identify(claims: Sequence[Claim], roster: Roster | None, folder: str) -> list[list[Owner]]:
    """The owners of each file: one, or all the members of a group.

    With no roster, files that name nobody are taken to be from ``folder``.
    """
    nameless = Counter(claim.lab for claim in claims if claim.is_notebook and not claim.label.text)
    anonymous = roster is not None or max(nameless.values(), default=0) > 1
    matcher = _Matcher(roster, claims) if roster else None
    owners = []
    for claim in claims:
        text = claim.label.text
        if not text and anonymous:
            owners.append([Owner("(unclear)", doubt="Its path names nobody.")])
        elif matcher:
            members = [Owner(person.key, person=person) for person in matcher.group(claim.label)]
            owners.append(members or [matcher.owner(claim)])
        else:
            owners.append([Owner(text or folder, text)])
    return owners


class _Matcher:
    """Matches paths to the people on a roster. It needs all ``claims``, as one can cast doubt on another."""

    def __init__(self, roster: Roster, claims: Sequence[Claim]) -> None:
        self._roster = roster
        self._by_id: dict[str, set[Person]] = defaultdict(set)
        self._by_name: dict[str, set[Person]] = defaultdict(set)
        for person in roster.people:
            for id_ in person.ids:
                self._by_id[caseless(id_)].add(person)
            for name in person.spellings:
                self._by_name[_letters(name)].add(person)
        self._by_name.pop("", None)
        heads = {claim.label.id for claim in claims if claim.label.platform == "Blackboard"}
        self._assignments = Counter(assignment for head in heads for assignment in self._splits(head))
        self._accounts: dict[tuple[Person, Lab | None], set[str]] = defaultdict(set)
        for claim in claims:
            if claim.label.platform in {"Canvas", "Moodle"} and not self.group(claim.label):
                for person in self._from_platform(claim.label):
                    self._accounts[_scope(person, claim)].add(claim.label.id)

    def group(self, label: Label) -> list[Person]:
        """The members of the group that a folder of Moodle's is named for. Its worksheet lists them."""
        if not label.platform == self._roster.numbered_by == "Moodle":
            return []
        name = _letters(label.names[0])
        return [
            person
            for person in self._roster.people
            if name and _letters(person.cells.get("group", "")) == name
        ]

    def owner(self, claim: Claim) -> Owner:
        label = claim.label
        people = self._from_platform(label) if label.platform else self._from_path(label)
        if len(people) > 1:
            return _unclear(label, people, "It could be from {}.")
        if people:
            (person,) = people
            if label.platform in {"Canvas", "Moodle"} and len(self._accounts[_scope(person, claim)]) > 1:
                return _unclear(label, people, "Two accounts have the name of {}.")
            return Owner(person.key, label.text, person)
        if alike := self._resembling(label):
            return _unclear(label, alike, "Its name is not on the roster, but resembles {}.")
        return Owner(label.text, label.text)

    def _from_platform(self, label: Label) -> set[Person]:
        if label.platform == "Blackboard":
            return self._from_blackboard(label)
        if label.platform == self._roster.numbered_by:
            numbered = {person for person in self._roster.people if person.number == label.id}
            # Moodle numbers groups and participants separately, so a group's number may be anyone's.
            return {person for person in numbered if label.platform != "Moodle" or _may_name(label, person)}
        return {person for name in label.names for person in self._by_name.get(_letters(name), ())}

    def _splits(self, head: str) -> dict[str, set[Person]]:
        """Each way to read ASSIGNMENT_USERNAME that gives someone on the roster."""
        cuts = [cut.start() for cut in re.finditer("_", head)]
        return {
            head[:cut]: self._by_id[user]
            for cut in cuts
            if (user := caseless(head[cut + 1 :])) in self._by_id
        }

    def _from_blackboard(self, label: Label) -> set[Person]:
        """The people whom a Blackboard file may name, given the assignment's name that most files share."""
        usual = label.id.removesuffix(f"_{label.text}")
        splits = {
            assignment: people
            for assignment, people in self._splits(label.id).items()
            if assignment == usual or self._assignments[assignment] > 1
        }
        most = max((self._assignments[assignment] for assignment in splits), default=0)
        return {
            person for name, people in splits.items() if self._assignments[name] == most for person in people
        }

    def _from_path(self, label: Label) -> set[Person]:
        """The one person whom all parts of the path agree on, or else all whom any part names."""
        named = [people for name in label.names if (people := self._called(name))]
        agreed = set.intersection(*named) if named else set()
        return agreed or set().union(*named)

    def _called(self, name: str) -> set[Person]:
        return self._by_id.get(caseless(name), set()) | self._by_name.get(_letters(name), set())

    def _resembling(self, label: Label) -> set[Person]:
        """Those whose id or name is a part of the label. That is no proof: john_doe need not be doe."""
        people: set[Person] = set()
        for name in label.names or (label.text,):
            words = list(re.finditer(r"[^\W_]+", name))
            for start, first in enumerate(words):
                for last in words[start:]:
                    people |= self._called(name[first.start() : last.end()])
        return people


def _may_name(label: Label, person: Person) -> bool:
    """Whether a folder of Moodle's has a person's name, or is anonymous. Either may add a middle name."""
    in_path, on_roster = (
        set(map(_letters, re.split(r"[\s,-]+", name))) - {""} for name in (label.names[0], person.name)
    )
    if not on_roster and "group" in person.cells:  # an anonymous worksheet, whose folders are all of groups
        return False
    return in_path == {"participant"} or in_path <= on_roster or on_roster <= in_path


def _scope(person: Person, claim: Claim) -> tuple[Person, Lab | None]:
    """The person, and the lab if their number holds only there: Moodle numbers each assignment anew."""
    return person, claim.lab if claim.label.platform == "Moodle" else None


def _unclear(label: Label, people: Iterable[Person], reason: str) -> Owner:
    candidates = tuple(sorted(people, key=lambda person: person.key))
    doubt = reason.format(" or ".join(map(str, candidates)))
    return Owner(f"(unclear) {label.text}", label.text, doubt=doubt, candidates=candidates)


def _letters(name: str) -> str:
    """A name without what file names drop: spaces, commas, hyphens and apostrophes."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in folded if unicodedata.category(letter)[0] in "LMN")
