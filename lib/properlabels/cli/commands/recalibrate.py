"""``properlabels recalibrate``: fit a map for each label on one split, and apply it to another."""

import argparse
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_output_options, plain_warnings
from properlabels.cli.reading import (
    add_matrix_options,
    matrix_options,
    reader_options,
)
from properlabels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from properlabels.calibration import Recalibrator


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "recalibrate",
        help="mend your predictions' calibration, label by label",
        description="Fit one map for each label on held-out rows, and write PREDICTIONS as recalibrated "
        "probabilities. Files are read as by the audit command.",
    )
    parser.add_argument(
        "predictions", nargs="?", metavar="PREDICTIONS", help="the predictions to recalibrate"
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--fit", nargs=2, metavar=("FIT_PREDICTIONS", "FIT_LABELS"), help="the held-out split"
    )
    source.add_argument("--load", metavar="FILE", help="use maps that --save wrote")
    parser.add_argument(
        "--method",
        choices=["temperature", "platt", "isotonic"],
        help="(default: chosen by cross-validation on the held-out rows; may leave the model as it is)",
    )
    parser.add_argument("--save", metavar="FILE", help="write the fitted maps as JSON")
    add_matrix_options(parser)
    add_output_options(parser)
    parser.set_defaults(handler=_run)


@plain_warnings
def _run(args: argparse.Namespace) -> int:
    from properlabels import calibration, files
    from properlabels._shared.names import quoted
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_pair
    from properlabels.files.notes import note
    from properlabels.files.writing import table_suffix

    if args.predictions is None and (args.save is None or args.output):
        raise InputError("Give the PREDICTIONS to recalibrate, or keep the fitted maps with --save.")
    if args.load and args.method:
        raise InputError("--method goes with --fit: saved maps have their method already.")
    require_writable([args.output, args.save], [args.predictions, args.load, *(args.fit or [])])
    if args.output:
        table_suffix(args.output)
    options = matrix_options(args)
    if args.load:
        fitted = _load(args.load, args.logits, args.task)
        options["task"] = fitted.task
    probs = None if args.predictions is None else files.read_predictions(args.predictions, **options)
    if args.fit:
        held_out, targets = read_pair(args.fit[0], args.fit[1], reader_options(args))
        fitted = calibration.fit_recalibrator(
            held_out.to_frame(), targets.to_targets(), args.method, logits=args.logits, task=args.task
        )
        if probs is not None:
            _warn_of_overlap(probs, held_out.to_frame(), args.predictions)
        del held_out, targets  # the result needs their memory
        if fitted.reason:
            note(fitted.reason)
    if fitted.skipped:
        warnings.warn(
            f"Left as they are, for want of a positive or a negative to fit on: {quoted(fitted.skipped)}.",
            stacklevel=1,
        )
    try:
        result = None if probs is None else fitted.apply(probs, logits=args.logits)
    except InputError as error:
        raise InputError(f"{args.predictions}: {error}") from None
    if args.save:
        write_bytes(args.save, json.dumps(fitted.to_dict(), indent=1).encode())
    if result is not None:
        files.write_table(result, args.output, verbatim=args.verbatim)
    return 0


def _load(path: str, logits: bool, task: str | None) -> "Recalibrator":
    from properlabels.calibration import Recalibrator

    try:
        fitted = Recalibrator.from_dict(json.loads(Path(path).read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} must be as --save wrote it. {error}") from None
    if task not in (None, fitted.task):
        raise InputError(f"{path} was fitted for --task {fitted.task}.")
    if fitted.logits and not logits:
        warnings.warn(
            f"{path} was fitted on logits, but without --logits these are probabilities.", stacklevel=1
        )
    return fitted


def _warn_of_overlap(probs: "pd.DataFrame", held_out: "pd.DataFrame", name: str) -> None:
    """Ids alone prove nothing, since each split may number its rows from 1. So the values must agree too."""
    shared = probs.index.intersection(held_out.index)
    if probs.shape[1] == held_out.shape[1] and len(shared):
        ours, theirs = (frame.loc[shared[:1000]].sort_index(axis=1).to_numpy() for frame in (probs, held_out))
        if (ours == theirs).all(axis=1).mean() > 0.9:
            warnings.warn(
                f"{len(shared):,} rows of {name} were also used for fitting, so an audit of the result will "
                "flatter it. Fit on other rows.",
                stacklevel=1,
            )
