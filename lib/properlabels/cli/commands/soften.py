"""``properlabels soften``: soft labels from labels and runner-up classes."""

import argparse
import re
from typing import Any

from properlabels.cli.commands import Subparsers
from properlabels.cli.commands.audit import add_output_options, add_text_options, listed, plain_warnings
from properlabels.errors import InputError

_SCALE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|:|,|\.\.)\s*(-?\d+(?:\.\d+)?)\s*")


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "soften",
        help="turn labels and runner-up classes into soft labels",
        description="Give each row's label the weight W and share the rest among its runners-up. A row's "
        "confidence replaces W. An item with several annotators gets the mean of their soft labels; for "
        "models of annotator skill, use crowd-kit. The result has the column id and one column for each "
        "class.",
    )
    parser.add_argument(
        "--weight", type=float, default=0.9, metavar="W", help="the label's share (default: 0.9)"
    )
    parser.add_argument(
        "--class-level",
        action="store_true",
        help="give every row the mean runner-up of the rows with its label",
    )
    add_table_options(parser)
    add_output_options(parser)
    parser.set_defaults(handler=_run)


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
        "--counts", action="store_true", help="the table has a column of votes for each class"
    )
    parser.add_argument(
        "--raters",
        metavar="A,B,...",
        help="these raters each have a column of labels (default: rater1, rater2 and the like)",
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
    scale = None
    if args.confidence_scale is not None:
        if not (ends := _SCALE.fullmatch(args.confidence_scale)):
            raise InputError(
                f"--confidence-scale takes LOW-HIGH, such as 1-5; got {args.confidence_scale!r}."
            )
        scale = float(ends[1]), float(ends[2])
    same = {
        name: getattr(args, name)
        for name in ("counts", "drop_contradictions", "blank", "missing", "encoding")
    }
    return {
        "columns": columns,
        "classes": listed(args.classes),
        "raters": listed(args.raters),
        "confidence_scale": scale,
        **same,
    }


@plain_warnings
def _run(args: argparse.Namespace) -> int:
    from properlabels._shared.paths import require_writable
    from properlabels.annotations import soften
    from properlabels.files import write_table

    require_writable([args.output], [args.annotations])
    soft = soften(args.annotations, args.weight, class_level=args.class_level, **table_options(args))
    write_table(soft, args.output, verbatim=args.verbatim)
    return 0
