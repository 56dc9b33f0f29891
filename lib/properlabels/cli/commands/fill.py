"""``properlabels fill``: write an executed notebook's own numbers into its text."""

import argparse
import sys
from pathlib import Path

from properlabels.cli.commands import Subparsers


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "fill",
        help="write an executed chapter's numbers into its text",
        description="Rewrite a chapter that papermill or Jupyter has run and saved. Its text gets that run's "
        "numbers, a warning beside each sentence that the run contradicts, and plain Markdown for MyST.",
    )
    parser.add_argument("notebook", type=Path, metavar="NOTEBOOK", help="an .ipynb file with its outputs")
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    import nbformat

    from properlabels import atomic
    from properlabels.book import downloads, prose
    from properlabels.errors import InputError

    try:
        notebook = nbformat.reads(args.notebook.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(f"{args.notebook} is not a Jupyter notebook. Give the .ipynb file.") from None
    if not any(cell.get("outputs") for cell in notebook.cells):
        raise InputError(f"{args.notebook} has no outputs. Run it and save it first.")
    problems = prose.fill(notebook, strict=False)
    downloads.make_plain(notebook)
    with atomic.replacing(args.notebook.resolve()) as stream:
        stream.write(f"{nbformat.writes(notebook)}\n".encode())
    for problem in problems:
        print(f"properlabels: {args.notebook}: {problem}", file=sys.stderr)
    return 1 if problems else 0
