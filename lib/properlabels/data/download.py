"""Fetch a data set whose files are few, and each have a checksum.

The checksums are those of the files inside an archive, so a publisher may repack it. A file reaches the data
folder only whole and checked, so a download can be stopped and repeated at any time.
"""

import tempfile
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

from properlabels import atomic
from properlabels.data import archives, files
from properlabels.data.files import Publication
from properlabels.errors import DataError


def download(
    source: Publication, root: Path, mirror: str | None = None, say: Callable[[str], None] = print
) -> None:
    """Fetch what ``root`` lacks of a data set. ``mirror`` is a URL with a folder of downloads for each."""
    folder, wanted = source.folder(root), files.lacking(source, root)
    for url in source.downloads:
        archive = archives.file_name(url)
        inside = [file for file in wanted if len(source.downloads) == 1 or archive in (file, f"{file}.gz")]
        if not inside:
            continue
        folder.mkdir(parents=True, exist_ok=True)
        addresses = [archives.address(url, source.name, mirror)]
        if source.second_source and not mirror:
            addresses.append(f"{source.second_source}/{archive}")
        by_hand = f"fetch {source.title} by hand from {source.page}"
        found = archives.first_that_works(partial(_fetch, source, inside), addresses, say, by_hand)
        for file, content in found.items():
            path = folder / file
            if path.exists():
                aside = path.rename(path.with_name(f"{path.name}.{uuid.uuid4().hex[:6]}.damaged"))
                say(f"The damaged copy is now {aside}.")
            with atomic.replacing(path) as stream:
                stream.write(content)
    if wanted and source.credit:
        say(source.credit)


def _fetch(source: Publication, wanted: list[str], url: str) -> dict[str, bytes]:
    """The checked content of each wanted file. No name from the archive ever becomes a path."""
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / archives.file_name(url)
        archives.fetch(url, path)
        with path.open("rb") as stream:
            for member, inside in archives.members(path.name, stream):
                for file in wanted:
                    if f"/{member}".endswith(f"/{file}") and (
                        content := files.checked(source, file, inside.read())
                    ):
                        found[file] = content
    if absent := [file for file in wanted if file not in found]:
        raise DataError(f"it holds no {absent[0]} with the publisher's SHA-256")
    return found
