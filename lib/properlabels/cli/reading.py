"""The options that say how to read a user's tables."""

import argparse
import csv
import re
from typing import TYPE_CHECKING, Any

from properlabels._shared.names import caseless
from properlabels.errors import InputError

if TYPE_CHECKING:
    from properlabels.files.matrix import Matrix, Options

_SCALE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|:|,|\.\.)\s*(-?\d+(?:\.\d+)?)\s*")


def add_text_options(parser: argparse.ArgumentParser, missing: str) -> None:
    """The options of every reader."""
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="a column to leave out; repeatable"
    )
    parser.add_argument(
        "--missing", action="append", default=[], metavar="MARK", help=f"{missing}; repeatable"
    )
    parser.add_argument(
        "--encoding", metavar="NAME", help="encoding of text files that are not Unicode (default: cp1252)"
    )


def add_matrix_options(parser: argparse.ArgumentParser) -> None:
    """The options that say how to read predictions and labels."""
    parser.add_argument(
        "--task",
        choices=["multilabel", "multiclass"],
        help="multilabel (the default): a row has any number of labels; multiclass: it has one class",
    )
    parser.add_argument(
        "--classes",
        metavar="A,B,...",
        help="the classes as the labels number them, or other names for the predictions' columns; "
        "for one column, NEGATIVE,POSITIVE",
    )
    parser.add_argument("--logits", action="store_true", help="the predictions are logits; never guessed")
    parser.add_argument("--id", metavar="COLUMN", help="the column that names the rows (default: id)")
    parser.add_argument(
        "--as-matched",
        action="store_true",
        help="go on, although the predictions fit the labels better otherwise",
    )
    parser.add_argument(
        "--blank", choices=["absent", "unknown"], help="what a blank label means, where that is in doubt"
    )
    parser.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a first row of numbers is a header, where that is in doubt",
    )
    parser.add_argument(
        "--match", choices=["id", "position"], help="how to pair rows, where the files leave that in doubt"
    )
    add_text_options(parser, "another mark for an unknown label, as in --missing=-1")


def listed(option: str | None) -> list[str] | None:
    """The names in an option such as ``--classes a,b``. One that holds a comma is quoted as in CSV."""
    if option is None:
        return None
    return [name.strip() for line in csv.reader(option.splitlines(), skipinitialspace=True) for name in line]


def reader_options(args: argparse.Namespace) -> "Options":
    """Those options, for the readers."""
    from properlabels.files.matrix import Options

    same = {
        name: getattr(args, name)
        for name in ("logits", "missing", "encoding", "header", "match", "blank", "as_matched")
    }
    ignore = [*args.ignore, *filter(None, [getattr(args, "by", None)])]
    task, classes = args.task or "multilabel", listed(args.classes)
    return Options(id_column=args.id, ignore=ignore, task=task, classes=classes, **same)


def groups_of(by: str, *tables: "Matrix") -> list[str]:
    """Each row's subgroup, from whichever file has the column. If several have it, they must agree."""
    found = [(x, cells) for x in tables for name, cells in x.words.items() if caseless(name) == caseless(by)]
    if not found:
        lacking = "neither file has a" if tables[1:] else f"{tables[0].file} has no"
        raise InputError(f"--by: {lacking} column {by!r}.")
    (first, groups), (last, others) = found[0], found[-1]
    if (differ := groups != others).any():
        i = int(differ.argmax())
        raise InputError(f"{last.place(i)}: {by!r} is {others[i]!r}, but {groups[i]!r} in {first.place(i)}.")
    return list(groups)


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """A table of annotations, and the options that say how to read it."""
    parser.add_argument(
        "annotations",
        metavar="ANNOTATIONS",
        help="a table with label and optionally id, annotator, runner_up, runner_up_2 and confidence; "
        "task and worker stand for id and annotator",
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=HEADING",
        help="the table's own heading for one of those columns, or none to leave it out; repeatable",
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="rows to leave out, such as status=Rejected; repeatable",
    )
    parser.add_argument(
        "--counts", action="store_true", help="the table has a column of votes for each class"
    )
    parser.add_argument(
        "--raters",
        metavar="A,B,...",
        help="these raters each have a column of labels (default: rater1, rater2 and the like); "
        "or one column that lists a row's votes",
    )
    parser.add_argument(
        "--confidence-scale",
        metavar="LOW-HIGH",
        help="0-100 for percentages, or a rating such as 1-5 (default: probabilities, 0-1)",
    )
    parser.add_argument(
        "--drop-contradictions", action="store_true", help="leave out the rows that name a class twice"
    )
    parser.add_argument(
        "--blank",
        choices=["hard", "uniform"],
        default="hard",
        help="a row with no runner-up stays hard (default), or shares the rest among all other classes",
    )
    parser.add_argument(
        "--classes", metavar="A,B,...", help="all classes in order (default: those seen, sorted)"
    )
    add_text_options(parser, "a word that stands for a blank, such as NA")


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those options as arguments of ``soften``."""
    columns: dict[str, str] = {}
    for pair in args.column:
        role, equals, heading = pair.partition("=")
        if not equals:
            raise InputError(f"--column takes ROLE=HEADING, such as label=answer; got {pair!r}.")
        if columns.setdefault(role, heading) != heading:
            raise InputError(f"--column names two headings for {role}. A second runner-up is runner_up_2.")
    skip: dict[str, list[str]] = {}
    for pair in args.skip:
        heading, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--skip takes COLUMN=VALUE, such as status=Rejected; got {pair!r}.")
        skip.setdefault(heading, []).append(value)
    scale = None
    if args.confidence_scale is not None:
        if not (ends := _SCALE.fullmatch(args.confidence_scale)):
            raise InputError(
                f"--confidence-scale takes LOW-HIGH, such as 1-5; got {args.confidence_scale!r}."
            )
        scale = float(ends[1]), float(ends[2])
    same = {
        name: getattr(args, name)
        for name in ("counts", "drop_contradictions", "blank", "missing", "encoding", "ignore")
    }
    return {
        "columns": columns,
        "skip": skip,
        "classes": listed(args.classes),
        "raters": listed(args.raters),
        "confidence_scale": scale,
        **same,
    }
