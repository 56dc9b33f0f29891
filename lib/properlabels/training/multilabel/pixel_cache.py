"""Images decoded once into a file of raw pixels, from which training reads a batch at a time."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from properlabels import atomic, locations
from properlabels.data.multilabel.model import Images, Labels, damaged
from properlabels.errors import DataError
from properlabels.hashing import digest

_VERSION = 1
_MOST_NAMED = 20

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Pixels:
    """Examples that are square RGB images of ``size`` pixels, at ``places`` in a cache file."""

    path: Path
    size: int
    places: NDArray[np.intp]
    labels: Labels
    problems: Mapping[int, str]
    """For each place whose image could not be decoded, the file and the cause."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.integer]) -> "Pixels":
        return replace(self, places=self.places[rows], labels=self.labels.take(rows))

    def readable_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(~np.isin(self.places, list(self.problems)))

    def read(self, rows: Sequence[int], *, pinned: bool = False) -> Tensor:
        """Bytes of shape (rows, 3, size, size). The file is read, not mapped, so no memory stays in use."""
        batch = torch.empty(len(rows), 3, self.size, self.size, dtype=torch.uint8, pin_memory=pinned)
        try:
            with self.path.open("rb", buffering=0) as file:
                for image, place in zip(batch.numpy(), self.places[rows].tolist(), strict=True):
                    file.seek(place * image.nbytes)
                    if file.readinto(image.data) != image.nbytes:
                        raise OSError("it is too short")
        except OSError as error:
            raise damaged(self.path, error, "Repeat the command to decode the images again.") from error
        return batch


def decode(images: Images, size: int, threads: int | None = None) -> Pixels:
    """Squash every image to a square, unless the cache has them. Processes that ask at once share the work.

    An image that cannot be decoded is noted in ``problems``; see ``require_readable``.
    """
    path = locations.cache_dir() / "pixels" / f"{size}-{_identity(images)}.rgb"
    try:
        problems = _stored_problems(path, len(images), size)
        if problems is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                problems = _stored_problems(path, len(images), size)
                if problems is None:
                    problems = _write(path, images, size, default_threads() if threads is None else threads)
    except OSError as error:
        raise DataError(
            f"The decoded images need {len(images) * 3 * size**2 / 1e9:.1f} GB in {path.parent}, and could "
            f"not be written: {error.strerror}. Make room, or set PROPERLABELS_CACHE to another folder."
        ) from error
    return Pixels(path, size, np.arange(len(images)), images.labels, problems)


def unreadable(*parts: Pixels) -> list[str]:
    """A line for each file among these examples that could not be decoded."""
    found = (part.problems.get(place) for part in parts for place in part.places.tolist())
    return list(dict.fromkeys(filter(None, found)))


def require_readable(*parts: Pixels) -> None:
    if lines := unreadable(*parts):
        more = [f"... and {len(lines) - _MOST_NAMED} more."] if len(lines) > _MOST_NAMED else []
        raise DataError(
            "\n".join([*lines[:_MOST_NAMED], *more])
            + f"\nReplace the {len(lines)} unreadable image(s), or leave them out: --option unreadable=skip."
        )


def default_threads() -> int:
    return min(8, os.cpu_count() or 1)


def ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """``map``, with a few items under way in other threads. With 0 threads it is ``map`` itself.

    Threads suffice, since decoding and reading release the GIL. Unlike processes, they can be started
    inside any worker, Dask's daemons included.
    """
    if not threads:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _identity(images: Images) -> str:
    """Changes when any file is replaced, even by one of the same size."""
    files = []
    for path in images.paths:
        try:
            status = path.stat()
        except OSError as error:
            raise damaged(path, error, images.remedy) from error
        files.append((str(path.absolute()), status.st_size, status.st_mtime_ns))
    return digest([_VERSION, files, images.boxes])


def _stored_problems(path: Path, count: int, size: int) -> dict[int, str] | None:
    """The problems of a whole entry of the cache, or None if the entry is absent or damaged."""
    try:
        problems = {int(place): text for place, text in json.loads(path.with_suffix(".json").read_bytes())}
        return problems if path.stat().st_size == count * 3 * size**2 else None
    except (OSError, ValueError, TypeError):
        return None


def _write(path: Path, images: Images, size: int, threads: int) -> dict[int, str]:
    problems: dict[int, str] = {}

    def square(row: int) -> bytes:
        try:
            image = images.open(row).resize((size, size), Image.Resampling.BILINEAR)
        except DataError as error:
            problems[row] = f"{images.paths[row]} cannot be used: {error.__cause__}"
            return bytes(3 * size**2)
        return b"".join(channel.tobytes() for channel in image.split())

    for draft in path.parent.glob(f".{path.name}.*.tmp"):  # left by a killed writer, and large
        draft.unlink()
    squares = ahead(square, range(len(images)), threads)
    with atomic.replacing(path) as file:
        file.writelines(tqdm(squares, "decoding images", len(images), disable=None, leave=False))
    with atomic.replacing(path.with_suffix(".json")) as file:
        file.write(json.dumps(sorted(problems.items())).encode())
    return problems
