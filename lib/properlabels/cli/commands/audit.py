"""``properlabels audit``: the calibration of saved predictions, label by label.

Also holds what the commands that read users' tables have in common.
"""

import argparse
import csv
import functools
import json
import shlex
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from properlabels._shared.names import fold
from properlabels.cli.commands import Subparsers
from properlabels.errors import InputError

if TYPE_CHECKING:
    from properlabels.files.matrix import Matrix, Options

Handler = Callable[[argparse.Namespace], int]


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "audit",
        help="measure the calibration of your predictions, label by label",
        description="Measure calibration label by label, with intervals and noise floors. Files are CSV, "
        "TSV, xlsx, Parquet, npy or npz, with a row for each example and a column for each label. FILE:NAME "
        "chooses a sheet or an array.",
    )
    parser.add_argument("predictions", metavar="PREDICTIONS", help="probabilities, or logits with --logits")
    parser.add_argument(
        "labels",
        metavar="LABELS",
        help="0 or 1, and blank where unknown; with --task multiclass, a column of classes, one-hot or votes",
    )
    parser.add_argument("--by", metavar="COLUMN", help="also audit each subgroup that this column names")
    parser.add_argument("--top", type=int, metavar="N", help="print only the N worst labels in the table")
    add_report_options(parser)
    parser.add_argument(
        "--pair-labels", type=int, default=256, metavar="K", help="labels checked in pairs (default: 256)"
    )
    add_matrix_options(parser)
    parser.set_defaults(handler=_run)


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


def add_text_options(parser: argparse.ArgumentParser, missing: str) -> None:
    """The options of every reader."""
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
    parser.add_argument("--classes", metavar="A,B,...", help="names for the predictions' columns, in order")
    parser.add_argument("--logits", action="store_true", help="the predictions are logits; never guessed")
    parser.add_argument("--id", metavar="COLUMN", help="the column that names the rows (default: id)")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="a column to leave out; repeatable"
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


def matrix_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those options as arguments of the readers, less ``missing`` and ``match``, which concern the labels."""
    plain = {name: getattr(args, name) for name in ("logits", "ignore", "encoding", "header")}
    return plain | {"id_column": args.id, "task": args.task or "multilabel", "classes": listed(args.classes)}


def listed(option: str | None) -> list[str] | None:
    """The names in an option such as ``--classes a,b``. One that holds a comma is quoted as in CSV."""
    if option is None:
        return None
    return [name.strip() for line in csv.reader(option.splitlines(), skipinitialspace=True) for name in line]


def reader_options(args: argparse.Namespace) -> "Options":
    """All of those options, for reading predictions with their labels."""
    from properlabels.files.matrix import Options

    return Options(missing=args.missing, match=args.match, **matrix_options(args))


def next_command(args: argparse.Namespace, words: list[str], *, logits: bool, ignore: list[str]) -> str:
    """A command line that starts with ``words``, and reads its files with the options of this one."""
    flags = ["--logits"] if logits else []
    for name in ("task", "classes", "id", "encoding", "match"):
        flags += [] if getattr(args, name) is None else [f"--{name}", getattr(args, name)]
    flags += [] if args.header is None else ["--header" if args.header else "--no-header"]
    flags += [f"--ignore={name}" for name in ignore] + [f"--missing={mark}" for mark in args.missing]
    return shlex.join(["properlabels", *words, *flags])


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


def _groups(by: str, *tables: "Matrix") -> list[str]:
    """Each row's subgroup, from whichever file has the column. If both have it, they must agree."""
    found = [(x, cells) for x in tables for name, cells in x.words.items() if fold(name) == fold(by)]
    if not found:
        raise InputError(f"--by: neither file has a column {by!r}.")
    (first, groups), (last, others) = found[0], found[-1]
    if (differ := groups != others).any():
        i = int(differ.argmax())
        raise InputError(f"{last.place(i)}: {by!r} is {others[i]!r}, but {groups[i]!r} in {first.place(i)}.")
    return list(groups)


@plain_warnings
def _run(args: argparse.Namespace) -> int:
    from properlabels import calibration
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_pair
    from properlabels.report import audit_report

    if args.top is not None and args.top < 0:
        raise InputError(f"--top must be 0 or more; got {args.top}.")
    require_writable([args.html], [args.predictions, args.labels])
    options = replace(
        reader_options(args), ignore=args.ignore if args.by is None else [*args.ignore, args.by]
    )
    probs, targets = read_pair(args.predictions, args.labels, options)
    result = calibration.audit(
        probs.to_frame(),
        targets.to_targets(),
        args.bins,
        task=args.task,
        logits=args.logits,
        by=None if args.by is None else _groups(args.by, probs, targets),
        resamples=args.resamples,
        seed=args.seed,
        pair_labels=args.pair_labels,
    )
    words = [
        "recalibrate",
        args.predictions,
        "--fit",
        "VAL_PREDICTIONS",
        "VAL_LABELS",
        "--output",
        "mended.csv",
    ]
    command = next_command(args, words, logits=args.logits, ignore=list(options.ignore))
    if args.html is not None:
        title = f"Calibration of {Path(args.predictions).name}"
        write_bytes(
            args.html, audit_report.html(result, title=title, command=command).encode(errors="replace")
        )
    print_report(result.to_dict() if args.json else audit_report.text(result, top=args.top, command=command))
    return 0
