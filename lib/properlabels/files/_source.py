"""Open a file of any supported format, judged by its content, as rows of text or as a typed table."""

import io
import mmap
import os
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from properlabels._shared.names import quoted
from properlabels._shared.paths import split
from properlabels.calibration.inputs import require_size
from properlabels.errors import InputError
from properlabels.files import _text, _workbook
from properlabels.files.cells import as_name, cell_text, keyword
from properlabels.files.notes import note

#: The most bytes in a file, and in a workbook or an npz archive once unpacked.
MAX_BYTES = 2**30

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or encrypted workbook. Save it as plain .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF-": "a PDF. Export the table as CSV",
    **{bytes([0x80, n]): "a pickle, which is never loaded. Save it as .npy or CSV" for n in range(2, 6)},
}


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]

    def cell(self, k: int) -> str:
        return as_name(self.cells[k]) if k < len(self.cells) else ""


@dataclass
class Source:
    """An open table. A format that has its own header and types gives ``frame``; the others give ``rows``."""

    name: str
    rows: Iterable[Row] = ()
    frame: pd.DataFrame | None = None
    text: _text.Text | None = None  # without it, rows end at their last value, as in a workbook


def open_table(
    path: str | os.PathLike[str],
    encoding: str | None,
    prefer: tuple[str, ...],
    headings: Collection[str] = (),
) -> Source:
    """Open ``path``. Of several sheets or arrays, the one whose name is in ``prefer`` is taken.

    ``headings`` are keywords that the header should hold, by which its delimiter is found.
    """
    file, part = split(path)
    name = os.fspath(path)
    try:
        opened = file.open("rb")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None
    with opened, _damage(name):
        stream: IO[bytes] = opened if opened.seekable() else io.BytesIO(opened.read(MAX_BYTES + 1))
        _require_small(size := stream.seek(0, os.SEEK_END), name)
        stream.seek(0)
        magic = stream.read(8)
        stream.seek(0)
        for start, kind in _UNREADABLE.items():
            if magic.startswith(start):
                raise InputError(f"{name} is {kind}.")
        if magic.startswith(b"PK\x03\x04"):
            return _archive(stream, name, part, prefer)
        if part is not None:
            raise InputError(f"{file} has no sheets or arrays, so ':{part}' cannot choose one.")
        if magic.startswith(b"\x93NUMPY"):
            return Source(name, frame=_array(stream, name))
        if magic.startswith(b"PAR1"):
            return Source(name, frame=_parquet(stream, name))
        large = stream is opened and size > 2**24  # copying it would take a sixth of the time
        raw = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) if large else stream.read()
        text = _text.Text(raw, name, encoding, headings or ("id", "label"))
        return Source(name, _filled(text.rows(), name), text=text)


@contextmanager
def _damage(name: str) -> Iterator[None]:
    """Turn whatever a format's library raises for a damaged file into one message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{name} cannot be read, and may be damaged or cut short: {error}.") from None


def _filled(rows: Iterator[tuple[int, list[str]]], name: str) -> Iterator[Row]:
    with _damage(name):
        yield from (Row(*row) for row in rows if any(map(as_name, row[1])))


def _require_small(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of 1 GiB. Take a sample of its rows.")


def _archive(stream: IO[bytes], name: str, part: str | None, prefer: tuple[str, ...]) -> Source:
    archive = zipfile.ZipFile(stream)
    _require_small(sum(member.file_size for member in archive.infolist()), name)
    members = archive.namelist()
    if "[Content_Types].xml" in members:
        stream.seek(0)
        book = _workbook.Workbook(io.BytesIO(stream.read()), name)  # its rows outlive the open file
        sheet = _choose(book.sheets if part is not None else book.tables(prefer), "sheet", name, part, prefer)
        if part is None and len(book.sheets) > 1:
            note(f"{name}: read the sheet {sheet!r}. Choose another with {name}:SHEET.")
        return Source(name, _filled(book.rows(sheet), name))
    if not members or not all(member.endswith(".npy") for member in members):
        raise InputError(f"{name} is an archive, but neither xlsx nor npz. Save the table as CSV or .npy.")
    arrays = [member.removesuffix(".npy") for member in members]
    extras = [key for key in arrays if key in {"id", "ids", "names", "classes", "columns"}]
    chosen = _choose([key for key in arrays if key not in extras], "array", name, part, prefer)
    frame = _array(archive.open(f"{chosen}.npy"), name)
    for key in extras:
        values = [cell_text(value) for value in _array(archive.open(f"{key}.npy"), name).to_numpy().ravel()]
        axis = 0 if key.startswith("id") else 1
        if len(values) != frame.shape[axis]:
            raise InputError(f"{name}: {key!r} has {len(values)} entries, but {chosen!r} is {frame.shape}.")
        frame = frame.set_axis(pd.Index(values, name=None if axis else "id"), axis=axis)
    return Source(name, frame=frame)


def _choose(parts: list[str], kind: str, name: str, part: str | None, prefer: tuple[str, ...]) -> str:
    wanted = prefer if part is None else (keyword(part),)
    found = [part] if part in parts else [other for other in parts if keyword(other) in wanted]
    found = parts if part is None and len(parts) == 1 else found
    if len(found) == 1:
        return str(found[0])
    if not parts:
        raise InputError(f"{name} is empty.")
    problem = f"has several {kind}s" if part is None else f"names no {kind} in the file"
    raise InputError(
        f"{name} {problem}. Choose among {quoted(parts, 10)}, as in {split(name)[0]}:{parts[0]}."
    )


def _array(stream: IO[bytes], name: str) -> pd.DataFrame:
    npy = np.lib.format
    header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = header(stream)
    if dtype.hasobject:
        raise InputError(f"{name} holds Python objects, which are never unpickled. Save a plain array.")
    if len(shape) not in {1, 2}:
        raise InputError(f"{name} has shape {shape}; it must be (rows, columns).")
    require_size(shape[0], int(np.prod(shape[1:])), name)
    stream.seek(0)
    array: Any = npy.read_array(stream, allow_pickle=False)
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)


def _parquet(stream: IO[bytes], name: str) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream)
    require_size(file.metadata.num_rows, file.metadata.num_columns - 1, name)
    return file.read(use_threads=False).to_pandas(integer_object_nulls=True)
