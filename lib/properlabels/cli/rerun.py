"""Write command lines for the user to run next: this one corrected, or another that reads the same files."""

import argparse
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from properlabels._shared.doubt import Doubt, flags
from properlabels._shared.names import caseless
from properlabels.cli.printing import Handler, plain_warnings
from properlabels.errors import InputError

if TYPE_CHECKING:
    from properlabels.files.matrix import Matrix

_READING = (
    "logits",
    "task",
    "classes",
    "id",
    "encoding",
    "match",
    "header",
    "blank",
    "missing",
    "as_matched",
)


def set_handler(parser: argparse.ArgumentParser, handler: Handler, files: Sequence[str]) -> None:
    """Make ``handler`` run a command, and answer a doubtful table with whole corrected commands.

    ``files`` names the command's positional arguments.
    """

    def run(args: argparse.Namespace) -> int:
        try:
            return handler(args)
        except Doubt as doubt:
            raise InputError(
                doubt.explained(lambda change: _corrected(parser, args, files, change))
            ) from None

    parser.set_defaults(handler=plain_warnings(run))


def _corrected(
    parser: argparse.ArgumentParser, args: argparse.Namespace, files: Sequence[str], change: Mapping[str, Any]
) -> str:
    hidden = {*files, "subcommand", "fit"}
    given = {
        key: value
        for key, value in vars(args).items()
        if key not in hidden and value != parser.get_default(key)
    }
    for key, value in change.items():
        given[key] = [*given.get(key, []), *value] if isinstance(value, list) else value
    if change.get("raters"):  # which takes the place of one column of labels
        given["column"] = [pair for pair in given.get("column", []) if not pair.startswith("label=")]
    if "column" in given:  # a role keeps its last heading
        given["column"] = list({pair.partition("=")[0]: pair for pair in given["column"]}.values())
    paths = [getattr(args, name) for name in files if getattr(args, name) is not None]
    fit = ["--fit", *args.fit] if getattr(args, "fit", None) else []
    return shlex.join(["properlabels", args.subcommand, *paths, *fit, *flags(given)])


def next_command(
    args: argparse.Namespace, words: list[str], tables: Sequence["Matrix"], **change: Any
) -> str:
    """A command that starts with ``words``, and reads the ``tables`` with the options of this one."""
    headings = {caseless(name) for table in tables for name in table.headings}
    options = {name: getattr(args, name) for name in _READING} | {"ignore": args.ignore} | change
    options["ignore"] = [name for name in options["ignore"] if caseless(name) in headings]
    options |= {name: options[name] or None for name in ("logits", "as_matched")}
    options["id"] = args.id if args.id and caseless(args.id) in headings else None
    return shlex.join(["properlabels", *words, *flags(options)])
