"""Find a publisher's file in any of its usual places and forms, and check it against its SHA-256."""

import codecs
import gzip
import hashlib
import io
import pickle
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from properlabels.errors import DataError


@dataclass(frozen=True, kw_only=True)
class Publication:
    """The files of a data set as its publisher serves them."""

    name: str
    """The data set's name on the command line, and the name of its folder."""
    parent: str = ""
    """The folder, under the data folder, that holds this one and others of its collection."""
    title: str
    page: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file, uncompressed and with Unix line ends, in the order of reading."""
    text: bool = False
    """Whether the files are lines of text, whose line ends an editor or git may have changed."""
    folders: tuple[str, ...] = ()
    """Other places for the files, under the data folder: where an archive or torchvision puts them."""
    downloads: tuple[str, ...] = ()
    """The address of one archive that holds all the files, or of one download for each file."""
    second_source: str = ""
    """The address of another folder with the same downloads, tried when the publisher's host fails."""
    credit: str = ""
    """Who made the data and on which terms, if a user should be told after a download."""

    def folder(self, root: Path) -> Path:
        """Where a download puts the files."""
        return root / self.parent / self.name


def verified(source: Publication, file: str, root: Path) -> bytes:
    """The content of one of a data set's files, from the first copy under ``root`` that is whole."""
    name, folder, problems = source.name, source.folder(root), []
    for path in _places(source, file, root):
        try:
            content = _content(path, file)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (gzip.BadGzipFile, EOFError, zlib.error, pickle.UnpicklingError):
            problems.append(f"{path} is damaged: it cannot be unpacked.")
        except OSError as error:
            problems.append(f"{path} cannot be read ({error.strerror}).")
        else:
            if (whole := checked(source, file, content)) is not None:
                return whole
            problems.append(f"{path} is damaged: its SHA-256 is not the publisher's.")
    raise DataError(
        f"{problems[0] if problems else f'{folder / file} is missing.'} Run `properlabels data download "
        f"{name}`, or put the files of {source.title} from {source.page} into {folder}, or set "
        f"--data-dir or PROPERLABELS_DATA to the folder above {source.parent or name}/."
    )


def lacking(source: Publication, root: Path) -> list[str]:
    """The files of a data set that are missing or damaged under ``root``."""
    found = []
    for file in source.files:
        try:
            verified(source, file, root)
        except DataError:
            found.append(file)
    return found


def checked(source: Publication, file: str, content: bytes) -> bytes | None:
    """The content if it is the publisher's, and None if it is not."""
    if source.text:
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n"
    return content if hashlib.sha256(content).hexdigest() == source.files[file] else None


def _places(source: Publication, file: str, root: Path) -> Iterator[Path]:
    for folder in (source.folder(root), *(root / other for other in source.folders)):
        yield folder / file
        yield folder / f"{file}.gz"
        if source.name == "cifar10":
            yield folder / file.removesuffix(".bin")  # the pickled edition


def _content(path: Path, file: str) -> bytes:
    content = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.decompress(content)
    return content if path.name == Path(file).name else _binary_edition(content)


class _ArraysOnly(pickle.Unpickler):
    """Refuses every name but those that rebuild an array, so that a file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if module in {"numpy.core.multiarray", "numpy._core.multiarray"} and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        if (module, name) in {("numpy", "ndarray"), ("numpy", "dtype"), ("_codecs", "encode")}:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a CIFAR-10 batch")


def _binary_edition(pickled: bytes) -> bytes:
    """A pickled CIFAR-10 batch as the binary edition has it: each row is its label, then its pixels."""
    try:
        batch = _ArraysOnly(io.BytesIO(pickled), encoding="latin1").load()
        batch = {key.decode() if isinstance(key, bytes) else key: value for key, value in batch.items()}
        return np.column_stack([np.array(batch["labels"], np.uint8), batch["data"]]).tobytes()
    except Exception as error:  # a broken pickle can raise nearly anything
        raise pickle.UnpicklingError(str(error)) from error
