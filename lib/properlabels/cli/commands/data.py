"""``properlabels data``: check or download the soft-label data sets."""

import argparse
import sys

from properlabels.cli.commands import Subparsers
from properlabels.errors import DataError, InputError


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "data",
        help="check or download the soft-label data sets",
        description="Check the data sets of the soft-label paper, and the human labels for two of them, "
        "against their checksums, or download what is missing. Each keeps its publisher's terms. "
        "The status is 1 if one is still not whole.",
    )
    parser.add_argument("action", choices=["check", "download"])
    parser.add_argument("names", nargs="*", metavar="DATASET", help="by default all of them")
    parser.add_argument("--data-dir", metavar="DIR", help="the data sets (default: $PROPERLABELS_DATA)")
    parser.add_argument(
        "--mirror", metavar="URL", help="download URL/DATASET/FILE in place of the publisher's"
    )
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels import locations
    from properlabels.data import classification, download, files, human
    from properlabels.experiments.base import choose

    if args.mirror and not args.mirror.startswith(("http://", "https://")):
        raise InputError(f"--mirror takes an http or https URL; got {args.mirror!r}.")
    root, status = locations.data_dir(args.data_dir), 0
    sources: dict[str, files.Publication] = {**classification.SOURCES, **human.SOURCES}
    with_files = [name for name in sources if sources[name].files]
    for name in choose("data set", args.names, with_files, sources):
        if args.action == "download":
            try:
                download.download(sources[name], root, args.mirror, lambda text: print(text, file=sys.stderr))
            except DataError as error:
                print(f"properlabels: {error}", file=sys.stderr)
        if lacking := files.lacking(sources[name], root):
            status = 1
        print(
            f"{name}: "
            + (f"missing or damaged in {root / name}: {', '.join(lacking)}" if lacking else "whole")
        )
    return status
