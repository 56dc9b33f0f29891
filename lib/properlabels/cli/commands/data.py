"""``properlabels data``: check or download data sets."""

import argparse
import sys

from properlabels.cli.commands import Subparsers
from properlabels.errors import DataError, InputError


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "data",
        help="check or download data sets",
        description="Check data sets, or download what is missing. Each keeps its publisher's terms. "
        "The status is 1 if one is still not whole.",
    )
    parser.add_argument("action", choices=["check", "download"])
    parser.add_argument(
        "names",
        nargs="*",
        metavar="DATASET",
        help="by default those of the soft-label paper and their human labels. The multi-label sets, some of "
        "which are large, must be named; mulan stands for all of that collection",
    )
    parser.add_argument("--data-dir", metavar="DIR", help="the data sets (default: $PROPERLABELS_DATA)")
    parser.add_argument(
        "--mirror", metavar="URL", help="download URL/DATASET/FILE in place of the publisher's"
    )
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels import locations
    from properlabels.data import classification, download, files, human
    from properlabels.data.multilabel import IMAGE_SETS
    from properlabels.data.multilabel import download as image_sets
    from properlabels.data.multilabel.sources import MULAN
    from properlabels.experiments.base import choose

    if args.mirror and not args.mirror.startswith(("http://", "https://")):
        raise InputError(f"--mirror takes an http or https URL; got {args.mirror!r}.")
    root, status = locations.data_dir(args.data_dir), 0
    sources: dict[str, files.Publication] = {**classification.SOURCES, **human.SOURCES}
    default = [name for name in sources if sources[name].files]
    sources |= MULAN
    named = [each for name in args.names for each in (MULAN if name == "mulan" else [name])]
    for name in choose("data set", named, default, [*sources, *IMAGE_SETS, "mulan"]):
        try:
            if args.action == "download" and name in sources:
                download.download(sources[name], root, args.mirror, _say)
            elif args.action == "download":
                image_sets.download(name, root, args.mirror, _say)
        except DataError as error:
            _say(f"properlabels: {error}")
        if name not in sources:
            problem = image_sets.problem(name, root)
        elif lacking := files.lacking(sources[name], root):
            problem = f"missing or damaged in {sources[name].folder(root)}: {', '.join(lacking)}"
        else:
            problem = None
        status = 1 if problem else status
        print(f"{name}: {problem or 'whole'}")
    return status


def _say(text: str) -> None:
    print(text, file=sys.stderr)
