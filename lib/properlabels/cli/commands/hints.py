"""``properlabels hints``: is the second choice worth asking for, and at which lambda?"""

import argparse
import json

from properlabels.cli.commands import Subparsers
from properlabels.cli.reading import (
    add_table_options,
    table_options,
)
from properlabels.cli.rerun import set_handler


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "hints",
        help="tell whether annotators' second choices are worth asking for",
        description="Measure what a runner-up adds to a confusion matrix of first choices, by how well each "
        "annotator's answer predicts the other annotators of the item. It needs items with several "
        "annotators, and no features or training.",
    )
    add_table_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    set_handler(parser, _run, ["annotations"])


def _run(args: argparse.Namespace) -> int:
    from properlabels.hints import assess

    found = assess(args.annotations, **table_options(args))
    print(json.dumps(found.to_dict(), indent=2) if args.json else found)
    return 0
