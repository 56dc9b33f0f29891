"""Check and fetch the image sets. An archive is checked whole, then unpacked one file at a time.

No file that is already in the folder is ever replaced, so two copies of a data set are never mixed.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from filelock import FileLock

from properlabels.data import archives
from properlabels.data.multilabel import IMAGE_READERS, load_images, official, wider
from properlabels.data.multilabel.sources import ARCHIVES, Archive
from properlabels.errors import DataError


def problem(name: str, root: Path) -> str | None:
    """What is wrong with an image set: a missing file, or counts that are not the benchmark's."""
    try:
        data = load_images(name, root)
        _ = data.fingerprint  # looks for every image
    except DataError as error:
        return str(error)
    found = official.difference(name, data)
    return found and f"{root / name} is not that benchmark: {found}."


def download(name: str, root: Path, mirror: str | None = None, say: Callable[[str], None] = print) -> None:
    """Fetch and unpack the archives of the splits that ``root`` lacks."""
    folder = root / name
    if name not in ARCHIVES:
        if problem(name, root):
            raise DataError(f"WIDER Attribute must be fetched by hand, from {wider.PAGE}.")
        return
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        for archive in ARCHIVES[name]:
            if _is_unpacked(name, folder, archive):
                continue
            path = folder / archives.file_name(archive.url)
            fresh = not path.exists()
            if fresh:
                url, by_hand = archives.address(archive.url, name, mirror), f"put {archive.url} into {folder}"
                archives.first_that_works(partial(_fetch, archive, path), [url], say, by_hand)
            elif _md5(path) != archive.md5:
                raise DataError(f"{path} does not have the published MD5. Remove it, and repeat the command.")
            say(f"Unpacking {path}")
            _unpack(path, folder)
            if fresh:  # one that the user put here is theirs
                path.unlink()


def _is_unpacked(name: str, folder: Path, archive: Archive) -> bool:
    """Whether the archive's split has the benchmark's labels and, unless it holds only those, its images."""
    read, *splits = IMAGE_READERS[name]
    try:
        for split, counts in zip(splits, official.OFFICIAL[name], strict=True):
            if archive.split in (None, split):
                images = read(folder, split)
                if official.split_difference(images.labels, counts):
                    return False
                if archive.split and not all(path.is_file() for path in images.paths):
                    return False
    except DataError:
        return False
    return True


def _fetch(archive: Archive, path: Path, url: str) -> None:
    draft = path.with_name(f".{path.name}.part")  # beside the data, since a temporary folder is often small
    try:
        archives.fetch(url, draft)
        if _md5(draft) != archive.md5:
            raise DataError("it does not have the published MD5")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _unpack(path: Path, folder: Path) -> None:
    """Add the archive's files to the folder. If one is there with other content, add none."""
    draft = folder / ".unpacking.part"
    try:
        for target, content in _files(path, folder):
            if target.exists() and target.read_bytes() != content.read():
                raise DataError(
                    f"{target} is not the publisher's file. Remove it, or move this other copy of the data "
                    f"set away. Then repeat the command, which will use {path}."
                )
        for target, content in _files(path, folder):
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("wb") as stream:
                    shutil.copyfileobj(content, stream)
                draft.replace(target)
    except OSError as error:
        raise DataError(
            f"Could not unpack {path}: {error.strerror}. The archive is kept, so repeat the command to go on."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def _files(path: Path, folder: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """Where each of an archive's files belongs, and its content."""
    with path.open("rb") as stream:
        for name, content in archives.members(path.name, stream):
            if Path(name).anchor or ".." in Path(name).parts:
                raise DataError(f"{path} names a file outside its folder: {name!r}.")
            yield folder / name, content


def _md5(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, partial(hashlib.md5, usedforsecurity=False)).hexdigest()
