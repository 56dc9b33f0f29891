"""Fetch an archive to a file, and read its members one at a time. Neither is ever held in memory whole."""

import gzip
import io
import sys
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeVar

from properlabels.errors import DataError

_WAITS = (1, 4)  # seconds before each further try
_BROKEN = (OSError, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, DataError)

Result = TypeVar("Result")


def file_name(url: str) -> str:
    """The last part of an address."""
    return url.rpartition("/")[2]


def address(url: str, dataset: str, mirror: str | None) -> str:
    """The publisher's address or, with a mirror, that of the same file in the mirror's folder ``dataset``."""
    return f"{mirror.rstrip('/')}/{dataset}/{file_name(url)}" if mirror else url


def fetch(url: str, path: Path) -> None:
    """Stream a download into ``path``."""
    import pooch  # `data check` works without it

    pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20, timeout=60)(url, str(path), None)


def first_that_works(
    attempt: Callable[[str], Result], urls: Sequence[str], say: Callable[[str], None], by_hand: str
) -> Result:
    """Try each address in turn, for a few rounds. ``by_hand`` says what to do if all fail."""
    problems = {}
    for wait in (0, *_WAITS):
        time.sleep(wait)
        for url in urls:
            say(f"Downloading {url}")
            try:
                return attempt(url)
            except _BROKEN as error:  # the errors of `requests` are OSErrors
                problems[url] = error
                say(f"That failed ({type(error).__name__}).")
    raise DataError(
        f"Could not download {urls[0]}: {problems[urls[0]]}. Try again later or with --mirror, or {by_hand}."
    )


def members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and the content of each plain file in an archive. Any other download is its own one member."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(stream) as archive:
            for entry in archive.infolist():
                if entry.is_dir() or entry.filename.startswith("__MACOSX"):
                    continue
                if entry.filename.endswith(".zip"):  # HAR is zipped twice, and a zip must be seekable
                    yield from members(entry.filename, io.BytesIO(archive.read(entry)))
                else:
                    with archive.open(entry) as content:
                        yield entry.filename, content
    elif name.endswith((".tar", ".tar.gz")):
        with tarfile.open(fileobj=stream) as tar:
            for member in tar:
                if member.isfile() and (inside := tar.extractfile(member)):
                    yield member.name, inside
    elif name.endswith(".gz"):
        yield name.removesuffix(".gz"), gzip.GzipFile(fileobj=stream)  # type: ignore[misc]
    else:
        yield name, stream
