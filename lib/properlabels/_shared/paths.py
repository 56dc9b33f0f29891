"""Check the paths that a user gives, and write to them so that a failure leaves the old file whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from properlabels.atomic import replacing, try_folder
from properlabels.errors import InputError


def split(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The file, and the sheet or array that is named after a colon."""
    file, _, part = os.fspath(path).rpartition(":")
    if not os.path.exists(path) and os.path.isfile(file):
        return Path(file), part
    return Path(path), None


def require_writable(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Before any work is done, refuse an output that cannot be written or would replace an input."""
    taken = [split(path)[0].resolve() for path in inputs if path]
    for path in (Path(output) for output in outputs if output is not None):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command. Choose another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: give a file's name, in a folder that exists.")
        taken.append(path.resolve())
        if path.is_file() or not path.exists():  # a pipe or a device cannot be tried
            _try_writing(path)


def _try_writing(path: Path) -> None:
    try:
        try_folder(path.resolve().parent)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def write_bytes(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file in one step."""
    with writing(path) as stream:
        stream.write(content)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file in one step, if the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
        with open(path, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    try:
        mode = target.stat().st_mode if target.exists() else None
        with replacing(target) as stream:
            if mode is not None:  # a private file stays private
                os.chmod(stream.name, mode)
            yield stream
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
