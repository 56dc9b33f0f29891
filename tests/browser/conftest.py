"""A real Chromium on a built book. PROPERLABELS_SITE names the book's html folder."""

import os
import shutil
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from properlabels._shared.pyodide import Distribution

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture(scope="session")
def site():
    if not (given := os.environ.get("PROPERLABELS_SITE")):
        pytest.skip("needs Chromium and a built book in PROPERLABELS_SITE: run `make test-browser`")
    if not (Path(given) / "index.html").is_file():
        pytest.fail(f"PROPERLABELS_SITE is {given}, which holds no index.html.")
    return Path(given).resolve()


@pytest.fixture(scope="session")
def distribution(site):
    """The copy of Pyodide that `make pyodide` puts into the environment. No test uses the CDN."""
    if not (folder := Path(sys.prefix) / "pyodide").is_dir():
        pytest.fail("The browser tests need a local copy of Pyodide: run `make pyodide`.")
    return Distribution(folder)


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")  # as a CDN does
        super().end_headers()

    def log_request(self, code, size=None):
        self.server.asked.append((self.path.partition("?")[0], code))

    def log_error(self, *message):
        pass


@pytest.fixture(scope="session")
def serve():
    """Serves a folder from this process, at ``address``. ``asked`` lists each request's path and status."""

    @contextmanager
    def serving(folder):
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http:
            http.address, http.asked = f"http://127.0.0.1:{http.server_port}/", []
            threading.Thread(target=http.serve_forever, daemon=True).start()
            try:
                yield http
            finally:
                http.shutdown()

    return serving


@pytest.fixture(scope="session")
def server(site, serve):
    """The site's address on a server of this process."""
    with serve(site) as http:
        yield http.address


@pytest.fixture(scope="session")
def browser(site):
    """Whoever names a site has asked for these tests, so a missing browser is then a failure."""
    from playwright.sync_api import sync_playwright

    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.fail(f"The browser tests need one of {', '.join(BROWSERS)} on PATH.")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
    quiet.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # binds workers too
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=quiet)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def window(browser):
    """Opens a page that reaches only the disk, or else ``server``. ``page.faults`` lists what went wrong."""

    @contextmanager
    def opened(*, phone=False, server=None):
        with browser.new_context(**(PHONE if phone else DESKTOP), reduced_motion="reduce") as context:
            context.set_default_timeout(120_000)
            context.route(lambda url: not url.startswith(server or "file:"), lambda route: route.abort())
            page = context.new_page()
            page.faults = []
            page.on("requestfailed", lambda request: page.faults.append(f"request: {request.url}"))
            page.on("pageerror", lambda error: page.faults.append(f"script: {error.message}"))
            yield page

    return opened
