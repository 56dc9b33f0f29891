"""Print reports and warnings, and offer the options that say where results go."""

import argparse
import functools
import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

Handler = Callable[[argparse.Namespace], int]


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """The options of a command that measures calibration."""
    parser.add_argument("--bins", type=int, default=15, metavar="M", help="equal-width bins (default: 15)")
    parser.add_argument("--json", action="store_true", help="print everything as JSON instead of a table")
    parser.add_argument("--html", metavar="FILE", help="also write a self-contained report")
    parser.add_argument(
        "--resamples",
        type=int,
        metavar="R",
        help="draws for intervals and floors; 0 for none (default: up to 200)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="seed of those draws (default: 0)")


def note_idle(args: argparse.Namespace, *cases: tuple[str, bool, str]) -> None:
    """Say which options of a report change nothing. A case is an option, whether that is so, and why."""
    from properlabels.files.notes import note

    for flag, idle, reason in (
        *cases,
        ("--seed", args.seed != 0 and args.resamples == 0, "nothing is drawn"),
    ):
        if idle:
            note(f"{flag} changed nothing, since {reason}.")


def print_report(report: str | dict[str, Any]) -> None:
    """Print text, or a dictionary as JSON. A name that the terminal cannot show is escaped."""
    text = report if isinstance(report, str) else json.dumps(report, indent=2, allow_nan=False)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """The options of a command that writes a table."""
    parser.add_argument(
        "--output", metavar="FILE", help=".csv, .tsv, .xlsx, .parquet, .npy or .npz (default: CSV on stdout)"
    )
    parser.add_argument(
        "--verbatim",
        action="store_true",
        help="in CSV, put no apostrophe before names that look like formulas",
    )


def plain_warnings(handler: Handler) -> Handler:
    """Print a handler's warnings as one line each, on standard error."""

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        from properlabels.files import FileNote

        print(f"properlabels: {'note' if category is FileNote else 'warning'}: {message}", file=sys.stderr)

    @functools.wraps(handler)
    def run(args: argparse.Namespace) -> int:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = show
            return handler(args)

    return run
