"""Fetch a data set from its publisher.

The checksums are those of the files inside an archive, so a publisher may repack it. A file reaches the data
folder only whole and checked, so a download can be stopped and repeated at any time.
"""

import gzip
import io
import sys
import tarfile
import tempfile
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from properlabels import atomic
from properlabels.data import files
from properlabels.data.files import Publication
from properlabels.errors import DataError

_WAITS = (1, 4)  # seconds before each further try
_BROKEN = (OSError, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, DataError)


def download(
    source: Publication, root: Path, mirror: str | None = None, say: Callable[[str], None] = print
) -> None:
    """Fetch what ``root`` lacks of a data set. ``mirror`` is a URL with a folder of downloads for each."""
    name, wanted = source.name, files.lacking(source, root)
    for url in source.downloads:
        archive = url.rpartition("/")[2]
        inside = [file for file in wanted if len(source.downloads) == 1 or archive == f"{file}.gz"]
        if not inside:
            continue
        (root / name).mkdir(parents=True, exist_ok=True)
        addresses = [f"{mirror.rstrip('/')}/{name}/{archive}" if mirror else url]
        if source.second_source and not mirror:
            addresses.append(f"{source.second_source}/{archive}")
        for file, content in _fetch(source, addresses, inside, say).items():
            path = root / name / file
            if path.exists():
                aside = path.rename(path.with_name(f"{path.name}.{uuid.uuid4().hex[:6]}.damaged"))
                say(f"The damaged copy is now {aside}.")
            with atomic.replacing(path) as stream:
                stream.write(content)
    if wanted and source.credit:
        say(source.credit)


def _fetch(
    source: Publication, urls: list[str], wanted: list[str], say: Callable[[str], None]
) -> dict[str, bytes]:
    """The checked content of each wanted file, from the first address that works in a few rounds."""
    problems = {}
    for wait in (0, *_WAITS):
        time.sleep(wait)
        for url in urls:
            say(f"Downloading {url}")
            try:
                return _fetch_once(source, url, wanted)
            except _BROKEN as error:  # the errors of `requests` are OSErrors
                problems[url] = error
                say(f"That failed ({type(error).__name__}).")
    raise DataError(
        f"Could not download {urls[0]}: {problems[urls[0]]}. Try again later or with --mirror, or fetch "
        f"{source.title} by hand from {source.page}."
    )


def _fetch_once(source: Publication, url: str, wanted: list[str]) -> dict[str, bytes]:
    import pooch  # `data check` works without it

    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / url.rpartition("/")[2]
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=60)(url, str(path), None)
        for member, read in _members(path.name, path.read_bytes()):
            for file in wanted:
                if f"/{member}".endswith(f"/{file}") and (content := files.checked(source, file, read())):
                    found[file] = content
    if absent := [file for file in wanted if file not in found]:
        raise DataError(f"it holds no {absent[0]} with the publisher's SHA-256")
    return found


def _members(name: str, content: bytes) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Each file's name, and a function that reads it. No name from an archive ever becomes a path."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                if member.endswith(".zip") and not member.startswith("__MACOSX"):  # HAR is zipped twice
                    yield from _members(member, archive.read(member))
                else:
                    yield member, partial(archive.read, member)
    elif name.endswith(".tar.gz"):
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            for entry in tar:
                if entry.isfile() and (stream := tar.extractfile(entry)):
                    yield entry.name, stream.read
    elif name.endswith(".gz"):
        yield name.removesuffix(".gz"), partial(gzip.decompress, content)
    else:
        yield name, lambda: content
