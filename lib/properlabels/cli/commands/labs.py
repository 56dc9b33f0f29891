"""``properlabels labs``: hand out the labs, and mark them."""

import argparse
import io
import sys
from collections.abc import Callable
from pathlib import Path

from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import plain_warnings
from properlabels.errors import InputError, unknown


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("labs", help="build the teaching labs, and grade submissions")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    seed = _whole_number(0, 2**32 - 1)

    build = actions.add_parser("build", help="write the student copies")
    build.add_argument("--output", type=Path, required=True, metavar="DIR")
    build.add_argument("--seed", type=seed, default=0, metavar="S", help="the class seed (default: 0)")
    instead = build.add_mutually_exclusive_group()
    instead.add_argument(
        "--solutions", action="store_true", help="write the instructor's copies instead, with all answers"
    )
    instead.add_argument(
        "--site", action="store_true", help="write a JupyterLite site, in which students work in a browser"
    )
    build.add_argument(
        "--pyodide",
        type=Path,
        metavar="DIR",
        help="a Pyodide distribution for the site to serve (default: students use Pyodide's CDN)",
    )
    build.set_defaults(handler=_build)

    grade = actions.add_parser(
        "grade",
        help="mark a folder of submissions",
        description="Write one row for each student and lab. Type the written marks into that file, and run "
        "this again for the totals. Each notebook runs in a sandbox, which needs Linux and bubblewrap.",
    )
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder")
    grade.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="a .csv or .xlsx file; typed marks are kept",
    )
    grade.add_argument("--feedback", type=Path, metavar="DIR", help="write a page for each student and lab")
    grade.add_argument(
        "--roster",
        type=Path,
        metavar="FILE",
        help="a class list from Canvas, Moodle or Blackboard, to find who is missing and write totals",
    )
    grade.add_argument(
        "--seed", type=seed, metavar="S", help="the class seed (default: found from the class)"
    )
    grade.add_argument(
        "--lab", action="append", default=[], help="a lab that is due, such as lab1 (default: all handed in)"
    )
    grade.add_argument(
        "--timeout",
        type=_whole_number(1, 86400),
        default=30,
        metavar="SECONDS",
        help="for each cell (default: 30)",
    )
    grade.add_argument(
        "--jobs",
        type=_whole_number(1, 256),
        metavar="N",
        help="notebooks run at once (default: one a core, up to 4)",
    )
    grade.add_argument(
        "--memory",
        type=_whole_number(256, 2**20),
        default=2048,
        metavar="MB",
        help="for each notebook (default: 2048)",
    )
    grade.add_argument(
        "--unconfined",
        action="store_true",
        help="use no sandbox: the students' code gets your files and your network, and no limit but time",
    )
    grade.add_argument("--rerun", action="store_true", help="also run code that was marked before")
    grade.add_argument("--encoding", metavar="NAME", help="of a roster or marks file that is not Unicode")
    grade.set_defaults(handler=plain_warnings(_grade))
    for action in (build, grade):
        action.add_argument("--masters", type=Path, metavar="DIR", help="your own masters")

    masters = actions.add_parser("masters", help="copy the masters out, to vary them")
    masters.add_argument("--output", type=Path, required=True, metavar="DIR")
    masters.set_defaults(handler=_masters)


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    """A parser for an option that takes a whole number in this range."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


def _build(args: argparse.Namespace) -> int:
    from properlabels._shared.pyodide import Distribution
    from properlabels.labs import handouts, masters, site, submissions

    if args.pyodide and not args.site:
        raise InputError("--pyodide needs --site.")
    masters.require_nbgrader()
    labs = [masters.read(script) for script in masters.scripts(args.masters)]
    if args.site:
        site.write(args.output, labs, args.seed, args.pyodide and Distribution(args.pyodide))
    else:
        copy, suffix = (handouts.solved, "_solutions") if args.solutions else (handouts.student, "")
        files = {f"{lab.name}{suffix}.ipynb": handouts.as_bytes(copy(lab, args.seed)) for lab in labs}
        handouts.write_new(args.output, files)
    try:
        if not args.solutions:
            submissions.remember_seed(args.seed)
    except OSError as error:
        print(f"The seed could not be noted ({error.strerror}). Give it to 'labs grade'.", file=sys.stderr)
    kind = "instructor's" if args.solutions else "student"
    print(f"Wrote {len(labs)} {kind} copies with seed {args.seed} to {args.output}")
    if args.site:
        print("Put that folder on a web server: a browser cannot run the site from disk.")
    return 0


def _grade(args: argparse.Namespace) -> int:
    from properlabels.labs import masters

    masters.require_nbgrader()
    import joblib

    from properlabels.labs import gradebook, grading, marking

    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may have no letter for a student's name
        sys.stdout.reconfigure(errors="backslashreplace")
    labs = [masters.read(script) for script in masters.scripts(args.masters)]
    for name in args.lab:
        if not any(name in {lab.name, lab.name.split("_")[0]} for lab in labs):
            raise unknown("lab", name, [lab.name for lab in labs])
    due = [lab for lab in labs if {lab.name, lab.name.split("_")[0]} & set(args.lab)]
    files = gradebook.Files(args.output, args.feedback, args.roster, args.encoding)
    private = [
        path for path in (args.submissions, args.output, args.feedback, args.roster, args.masters) if path
    ]
    jobs = args.jobs or min(joblib.cpu_count(), 4)  # which heeds a container's share of the cores
    options = marking.Options(
        args.seed, args.timeout, jobs, args.rerun, args.memory, args.unconfined, private
    )
    return 0 if grading.run(args.submissions, files, labs, due, options) else 1


def _masters(args: argparse.Namespace) -> int:
    from properlabels.labs import handouts, masters

    files = {script.name: script.read_bytes() for script in masters.scripts()}
    handouts.write_new(args.output, files)
    print(f"Wrote {len(files)} masters to {args.output}")
    return 0
