"""``properlabels recalibrate``: fit a map for each label on one split, and apply it to another."""

import argparse
import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from properlabels._shared.names import quoted
from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_output_options
from properlabels.cli.reading import add_matrix_options, groups_of, reader_options
from properlabels.cli.rerun import set_handler
from properlabels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from properlabels.calibration import Recalibrator
    from properlabels.files.matrix import Matrix

Maps = dict[str | None, "Recalibrator"]
"""The maps of each subgroup, or under None those of all rows."""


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
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        help="fit maps for each subgroup that this column names, and keep the column",
    )
    parser.add_argument(
        "--by-from", metavar="LABELS", help="the labels of PREDICTIONS, if only they have that column"
    )
    add_matrix_options(parser)
    add_output_options(parser)
    set_handler(parser, _run, ["predictions"])


def _run(args: argparse.Namespace) -> int:
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_alone, read_pair, require_used
    from properlabels.files.writing import table_suffix, write_table

    _check_options(args)
    require_writable([args.output, args.save], [args.predictions, args.load, args.by_from, *(args.fit or [])])
    if args.output:
        table_suffix(args.output)
    maps = _load(args) if args.load else {}
    options = reader_options(args)
    held_out = read_pair(args.fit[0], args.fit[1], options) if args.fit else ()
    new: tuple[Matrix, ...] = ()
    if args.predictions is not None:
        new = (
            read_pair(args.predictions, args.by_from, options)
            if args.by_from
            else (read_alone(args.predictions, options),)
        )
    groups = groups_of(args.by, *new) if args.by and new else None
    if held_out:
        maps = _fit(args, *held_out)
    require_used(options, *held_out, *new)
    applied = _checked(args, maps, held_out, new[0], groups) if held_out and new else maps
    del held_out  # the result needs its memory
    result = _apply(args, applied, new[0], groups) if new else None
    if args.save:
        saved = {name: fitted.to_dict() for name, fitted in maps.items()}
        whole = saved.get(None) or {
            "format": next(iter(saved.values()))["format"],
            "by": args.by,
            "groups": saved,
        }
        write_bytes(args.save, json.dumps(whole, indent=1).encode())
    if result is not None:
        write_table(result, args.output, verbatim=args.verbatim)
    return 0


def _check_options(args: argparse.Namespace) -> None:
    if args.predictions is None and (args.save is None or args.output or args.by_from):
        raise InputError("Give the PREDICTIONS to recalibrate, or keep the fitted maps with --save.")
    if args.load and args.method:
        raise InputError("--method goes with --fit: saved maps have their method already.")
    if args.load and not args.by_from and (args.missing or args.match or args.blank):
        warnings.warn("--missing, --match and --blank change nothing here: no labels are read.", stacklevel=1)
    if args.by_from and not (args.by or args.load):
        raise InputError("--by-from says where the column of --by is. Pass both.")


def _members(groups: list[str] | None) -> dict[str | None, Any]:
    """The rows of each subgroup, or under None all rows."""
    from properlabels.calibration.groups import group_rows

    return {None: slice(None)} if groups is None else dict(group_rows(groups, len(groups)).items())


def _fit(args: argparse.Namespace, probs: "Matrix", targets: "Matrix") -> Maps:
    import numpy as np

    from properlabels.calibration import fit_recalibrator
    from properlabels.files.notes import note

    maps: Maps = {}
    for group, rows in _members(groups_of(args.by, probs, targets) if args.by else None).items():
        own, about = targets.take(rows), "" if group is None else f"{args.by} {group!r}: "
        if group is not None and np.isnan(own.values).all():
            continue
        maps[group] = fitted = fit_recalibrator(
            probs.take(rows).to_frame(), own.to_targets(), args.method, logits=args.logits, task=args.task
        )
        if fitted.reason:
            note(about + fitted.reason)
        elif fitted.skipped:
            cause = "for want of a positive or a negative to fit on"
            warnings.warn(f"{about}Left as they are, {cause}: {quoted(fitted.skipped)}.", stacklevel=1)
    if not maps:
        raise InputError(f"{targets.file} has no known label.")
    return maps


def _checked(
    args: argparse.Namespace,
    maps: Maps,
    held_out: tuple["Matrix", ...],
    new: "Matrix",
    groups: list[str] | None,
) -> Maps:
    """The maps to apply. The default applies none to predictions that have been through them already."""
    from properlabels.calibration.association import already_mapped, probabilities

    _warn_of_overlap(new.to_frame(), held_out[0].to_frame(), new.file)
    fitting = _members(groups_of(args.by, *held_out) if args.by else None)
    for group, rows in _members(groups).items():
        if group in maps and maps[group].method != "none" and new.width == held_out[0].width:
            before, ours = (
                part.take(at).to_frame() for part, at in ((held_out[0], fitting[group]), (new, rows))
            )
            if set(ours.columns) == set(before.columns):
                ours = ours[before.columns]
            raw, given = (
                probabilities(x.to_numpy(), args.logits, args.task == "multiclass") for x in (before, ours)
            )
            if already_mapped(given, raw, maps[group].apply(raw, logits=False)):
                outcome = "It is mapped again, as --method asks" if args.method else "It is left as it is"
                warnings.warn(
                    f"{new.file} looks recalibrated already: its values are spread like those of "
                    f"{held_out[0].file} "
                    f"after the maps, and not before. {outcome}.",
                    stacklevel=1,
                )
                return maps if args.method else {name: _unchanged(fitted) for name, fitted in maps.items()}
    return maps


def _unchanged(fitted: "Recalibrator") -> "Recalibrator":
    return replace(fitted, method="none", parameters=(None,) * len(fitted.parameters))


def _apply(args: argparse.Namespace, maps: Maps, new: "Matrix", groups: list[str] | None) -> "pd.DataFrame":
    """The recalibrated predictions, with each row's subgroup."""
    frame, members = new.to_frame(), _members(groups)
    if strangers := [group for group in members if group not in maps]:
        warnings.warn(
            f"Left as they are, for want of rows to fit on: {args.by} {quoted(strangers)}.", stacklevel=1
        )
    try:
        if groups is None:
            return maps[None].apply(frame, logits=args.logits)
        result = frame.astype(float)
        for group, rows in members.items():
            fitted = maps.get(group) or _unchanged(next(iter(maps.values())))
            result.loc[rows] = fitted.apply(frame[rows], logits=args.logits).to_numpy()
    except InputError as error:
        raise InputError(f"{new.file}: {error}") from None
    result[args.by] = groups
    return result


def _load(args: argparse.Namespace) -> Maps:
    """Saved maps. Their task and their column of subgroups are put in ``args``."""
    from properlabels.calibration import Recalibrator

    try:
        saved = json.loads(Path(args.load).read_bytes())
        grouped = isinstance(saved, dict) and "groups" in saved
        by, parts = (str(saved["by"]), dict(saved["groups"])) if grouped else (None, {None: saved})
        maps: Maps = {name: Recalibrator.from_dict(part) for name, part in parts.items()}
        first, *_ = maps.values()
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{args.load} must be as --save wrote it. {error}") from None
    if args.task not in (None, first.task):
        raise InputError(f"{args.load} was fitted for --task {first.task}.")
    if by is None and (args.by or args.by_from):
        raise InputError(f"{args.load} was fitted on all rows together. Fit it again with --by.")
    if first.logits and not args.logits:
        warnings.warn(
            f"{args.load} was fitted on logits, but without --logits these are probabilities.", stacklevel=1
        )
    args.task, args.by = first.task, args.by or by
    return maps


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
