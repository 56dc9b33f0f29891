"""The ``properlabels`` command. Each module of ``cli.commands`` adds one subcommand."""

import argparse
import errno
import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence

from properlabels import __version__
from properlabels._shared.installs import require_installed
from properlabels.cli import commands
from properlabels.errors import ProperLabelsError

_ONLY_PRINT = ("results", "claims", "soften", "hints")
"""Commands that leave no work undone when their reader, such as ``head``, has seen enough."""


def build_parser() -> argparse.ArgumentParser:
    """The parser of every subcommand."""
    parser = argparse.ArgumentParser(
        prog="properlabels", description="Build the book, rerun its experiments, and use its methods."
    )
    parser.add_argument("--version", action="version", version=f"properlabels {__version__}")
    subparsers = parser.add_subparsers(required=True, dest="subcommand", metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand.

    The status is 0 for success, 1 for failed work, 2 for bad input or a lack of memory or disk, 3 when the
    time ran out, 130 for Ctrl-C, and 141 when the output was closed before the work was done.
    """
    args = build_parser().parse_args(argv)
    status = 0 if args.subcommand in _ONLY_PRINT else 141
    try:
        require_installed(args.subcommand)
        status = args.handler(args)
        sys.stdout.flush()
    except BrokenPipeError:
        for stream in (sys.stdout, sys.stderr):  # Python flushes both as it leaves
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except (ProperLabelsError, OSError, MemoryError) as error:
        print(f"properlabels: {_explained(error)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # redirected to a full disk: Python would try again as it leaves, and exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        print("properlabels: interrupted. Finished work is kept.", file=sys.stderr)
        return 130
    except Exception:
        if args.subcommand != "compare":
            raise
        traceback.print_exc()
        return 2  # Python's own status, 1, would say that model B is worse
    return status


def _explained(error: Exception) -> str:
    """An error as a sentence for the user."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer rows, or a machine with more memory."
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{place}The disk is full. Free some space, and run the command again."
    return f"{place}{error.strerror}."
