"""``properlabels twins``: write or check the ``.ipynb`` twins of the notebook scripts."""

import argparse
from pathlib import Path

from properlabels.cli.commands import Subparsers


def register(subparsers: Subparsers) -> None:
    # Without a `help`, this maintainers' command is not in the list of commands.
    parser = subparsers.add_parser("twins", description="rewrite the .ipynb twins from their scripts")
    parser.add_argument("scripts", nargs="*", type=Path, metavar="SCRIPT", help="default: all of the book's")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a twin differs")
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels import locations
    from properlabels.book import build, twins
    from properlabels.errors import InputError

    scripts = args.scripts or sorted(locations.book_source().glob("notebooks/*.py"))
    for script in scripts:
        if script.suffix != ".py" or not script.is_file():
            raise InputError(f"{script} is not a .py script.")
    if args.check:
        twins.check(scripts)
    else:
        build.write_twins(scripts)
    return 0
