"""``properlabels soften``: soft labels from labels and runner-up classes."""

import argparse

from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_output_options
from properlabels.cli.reading import (
    add_table_options,
    table_options,
)
from properlabels.cli.rerun import set_handler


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
    set_handler(parser, _run, ["annotations"])


def _run(args: argparse.Namespace) -> int:
    from properlabels._shared.paths import require_writable
    from properlabels.annotations import soften
    from properlabels.files import write_table

    require_writable([args.output], [args.annotations])
    soft = soften(args.annotations, args.weight, class_level=args.class_level, **table_options(args))
    write_table(soft, args.output, verbatim=args.verbatim)
    return 0
