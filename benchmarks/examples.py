"""Time the book's examples in Chromium, from the first click to the first result, and then a rerun.

    python benchmarks/examples.py SITE [--page NAME]...

SITE is a built book. It is served from this machine, with the Pyodide of `make pyodide`. Each example is
the first of a new visitor, with other numbers, and then again with the book's. Both times include the later
cells that depend on it. A first result over 15 seconds, or a rerun over one, gives exit status 1.

CPU time is summed over the browser's processes. It is what the visit would take on one idle core, so the
limits apply to it, or to the wall time if that is less.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

from properlabels.book.examples import pages

FIRST, RERUN = 15, 1
CHANGES = json.loads((Path(__file__).parents[1] / "tests/theory/changes.json").read_text("utf-8"))
EXAMPLE = re.compile(r"(?m)^([\w, ]+ = ).*# try your own.*")
FINISHED = "() => /^Done/.test(document.querySelector('.example-status [role=status]').textContent)"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *message: object) -> None:
        pass


def cpu_seconds() -> dict[int, float]:
    seconds = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "chrom" in process.name():
                seconds[process.pid] = sum(process.cpu_times()[:2])
    return seconds


def timed(action: Callable[[], None]) -> tuple[float, float]:
    """Wall time and CPU time."""
    before, started = cpu_seconds(), time.perf_counter()
    action()
    wall = time.perf_counter() - started
    return wall, sum(seconds - before.get(pid, 0) for pid, seconds in cpu_seconds().items())


def visit(
    browser: Browser, address: str, example: int, changes: Iterator[str]
) -> tuple[tuple[float, float], ...] | None:
    """The times of one example's first run and of its second, or None if the page has no such example."""
    with browser.new_context() as context:
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(address)
        page.wait_for_selector("html[data-fitted]", state="attached")
        cells = page.locator(".cell:has(button.example-main)")
        if example >= cells.count():
            return None
        cell = cells.nth(example)
        published = cell.locator(".cell_input pre").text_content() or ""

        def run(source: str) -> None:
            cell.locator("textarea").fill(source)
            page.keyboard.press("Shift+Enter")
            page.wait_for_function(FINISHED, polling=50)

        def first() -> None:
            cell.get_by_role("button", name="Edit and run").click()
            run(EXAMPLE.sub(lambda line: line[1] + next(changes), published))

        # The comment makes it an edit, so the cells that follow from this one run again too.
        return timed(first), timed(lambda: run(f"{published}# again"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("site", type=Path)
    parser.add_argument(
        "--page", action="append", choices=CHANGES, metavar="NAME", help="default: all with examples"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(args.site, copy, dirs_exist_ok=True)
        pages.serve_pyodide(Path(copy), Path(sys.prefix, "pyodide"))
        return int(too_slow(copy, args.page or list(CHANGES)))


def too_slow(site: str, names: list[str]) -> bool:
    """Print the times of the examples on these pages, and say whether one is over a limit."""
    slow = False
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{'Seconds':34}{'first: wall':>12}{'CPU':>6}{'rerun: wall':>13}{'CPU':>6}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in names:
            address, example = f"http://127.0.0.1:{server.server_port}/notebooks/{name}.html", 0
            changes = iter(CHANGES[name])
            while times := visit(browser, address, example, changes):
                example += 1
                first, rerun = times
                print(
                    f"{f'{name} {example}':34}{first[0]:12.1f}{first[1]:6.1f}{rerun[0]:13.2f}{rerun[1]:6.2f}"
                )
                slow |= min(first) > FIRST or min(rerun) > RERUN
    return slow


if __name__ == "__main__":
    sys.exit(main())
