"""Run or check a shell block. A plain ``properlabels`` line runs in this process, which saves its imports."""

import re
import shlex
import subprocess
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from itertools import groupby

from properlabels import cli

_OURS = re.compile(r"(?:(?:\w+=\S*|srun|nohup)\s+)*(?:python3? -m )?properlabels\s")
_NEEDS_ONE_SHELL = re.compile(r"<<|^\s*(for|while|until|if|cd|export|source|\w+=\S*$)\b", re.MULTILINE)
_OPERATORS = ("|", "||", "&", "&&", ";", ">", ">>", "2>", "2>&1", "<")


def lines(text):
    """The commands. Where some lines start with a prompt, the others are output."""
    found = text.replace("\\\n", " ").splitlines()
    if any(line.startswith("$ ") for line in found):
        found = [line[2:] for line in found if line.startswith("$ ")]
    return found


def run(text):
    """The status of the first command that fails, or 0."""
    commands = lines(text)
    if _NEEDS_ONE_SHELL.search("\n".join(commands)):
        return _in_bash(commands)
    for plain, group in groupby(commands, _is_plain):
        for status in map(_in_process, group) if plain else [_in_bash(group)]:
            if status:
                return status
    return 0


def check(text):
    """For a block that cannot be run: it must parse, and so must our commands.

    A grid must pass a dry run, and a download must name data sets that we can fetch.
    """
    subprocess.run(["bash", "-n"], input="\n".join(lines(text)), text=True, check=True)
    for line in map(str.strip, lines(text)):
        if start := _OURS.match(line):
            words = shlex.split(re.sub(r"\$\{?\w+\}?", "1", line[start.end() :]), comments=True)
            words = words[: next((i for i, word in enumerate(words) if word in _OPERATORS), None)]
            assert _main(["--version"] if words == ["--help"] else words, parse_only=True) == 0, line
            if words[0] == "run":
                assert _main([*words, "--dry-run"]) == 0, line
            if words[:2] == ["data", "download"]:
                assert _main(["data", "check", *words[2:]]) in (0, 1), line


def _is_plain(line):
    if not line.startswith("properlabels "):
        return False
    words = shlex.split(line, comments=True)
    special = [word for word in words if word in _OPERATORS or re.search(r"[$*~]", word)]
    return set(special) <= {">", "2>"}


def _in_process(line):
    words = shlex.split(line, comments=True)[1:]
    with ExitStack() as stack:
        for sign, redirect in ((">", redirect_stdout), ("2>", redirect_stderr)):
            if sign in words:
                at = words.index(sign)
                stack.enter_context(redirect(stack.enter_context(open(words[at + 1], "w", encoding="utf-8"))))
                del words[at : at + 2]
        return _main(words)


def _main(words, parse_only=False):
    try:
        if parse_only:
            cli.build_parser().parse_args(words)
            return 0
        return cli.main(words)
    except SystemExit as ended:  # argparse's
        return ended.code


def _in_bash(commands):
    script = "\n".join(commands)
    return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], stdin=subprocess.DEVNULL).returncode
