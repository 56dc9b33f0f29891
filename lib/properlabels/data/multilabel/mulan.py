"""The MULAN benchmarks: ARFF files, and an XML file that says which attributes are labels."""

import gzip
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from properlabels.data.multilabel.arff import Attribute, parse_arff
from properlabels.data.multilabel.model import Benchmark, Labels, Vectors, damaged, hold_out
from properlabels.data.multilabel.official import OFFICIAL
from properlabels.data.multilabel.sources import MULAN

MULAN_SETS = tuple(MULAN)


def read_mulan(folder: Path) -> Benchmark[Vectors]:
    """The set ``NAME`` from a folder ``NAME`` with ``NAME.xml``, ``NAME-train.arff`` and ``NAME-test.arff``.

    Names match in any case, and may end in ``-sparse.arff`` or ``.gz``. A set with only ``NAME.arff``, such
    as CAL500, has a fixed third of its rows held out for testing. ARFF does not say how many rows it
    has, so a file that was cut short is found only for ``MULAN_SETS``, whose sizes are known.
    """
    name = folder.name
    remedy = f"Get {name} from MULAN's collection at mulan.sourceforge.net and unpack its files in {folder}."
    if name in MULAN:
        remedy += f" Or run `properlabels data download {name}`."
    files = {path.name.lower(): path for path in folder.glob("*")}

    def find(stem: str) -> Path:
        endings = (".arff", ".arff.gz", "-sparse.arff", "-sparse.arff.gz")
        return next(
            (files[key] for e in endings if (key := stem.lower() + e) in files), folder / f"{stem}.arff"
        )

    header = files.get(f"{name.lower()}.xml", folder / f"{name}.xml")
    train, test, whole = find(f"{name}-train"), find(f"{name}-test"), find(name)
    if whole.exists() and not train.exists() and not test.exists():
        _, examples = _read(whole, header, remedy)
        _check_complete(name, {whole: examples}, remedy)
        return Benchmark(*hold_out(examples, 1 / 3, seed=0))
    (attributes, training), (others, testing) = _read(train, header, remedy), _read(test, header, remedy)
    if attributes != others:
        raise damaged(test, f"its attributes differ from those of {train.name}", remedy)
    _check_complete(name, {train: training, test: testing}, remedy)
    return Benchmark(training, testing)


def _check_complete(name: str, files: dict[Path, Vectors], remedy: str) -> None:
    """Refuse a published set that has lost rows. It may be split in any way."""
    if name.lower() not in MULAN:
        return
    splits = OFFICIAL[name.lower()]
    labels, rows = splits[0].labels, [split.examples for split in splits]
    found = sum(map(len, files.values()))
    if found >= sum(rows) or any(len(part.labels.names) != labels for part in files.values()):
        return
    usual = rows if len(rows) == len(files) else [sum(rows) / len(files)] * len(files)
    shares = {path: len(files[path]) / size for path, size in zip(files, usual, strict=True)}
    problem = f"it seems to be cut short, since {name} has {sum(rows)} rows in all and {found} were read"
    raise damaged(min(shares, key=shares.__getitem__), problem, remedy)


def _label_names(path: Path, remedy: str) -> tuple[str, ...]:
    try:
        names = tuple(label.attrib["name"] for label in ElementTree.parse(path).iterfind(".//{*}label"))
    except (OSError, ElementTree.ParseError, KeyError) as error:
        raise damaged(path, repr(error), remedy) from error
    if not names:
        raise damaged(path, "it names no label", remedy)
    return names


def _read(path: Path, header: Path, remedy: str) -> tuple[list[Attribute], Vectors]:
    names = _label_names(header, remedy)
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            attributes, values = parse_arff(lines)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise damaged(path, error, remedy) from error
    # The XML's order need not be the ARFF's: yeast's is not.
    positions = {attribute.name: column for column, attribute in enumerate(attributes)}
    signs = []
    for name in names:
        levels = attributes[positions[name]].levels if name in positions else None
        if levels is None or sorted(levels) != ["0", "1"]:
            raise damaged(
                path, f"{header.name} names the label {name!r}, which is no attribute {{0,1}}", remedy
            )
        column = values[:, positions[name]]
        signs.append(np.where(np.isnan(column), 0, np.where(column == levels.index("1"), 1, -1)))
    inputs = [_columns(a, values[:, i]) for i, a in enumerate(attributes) if a.name not in names]
    if not inputs:
        raise damaged(path, "every attribute is a label", remedy)
    labels = Labels.from_signs(names, np.column_stack(signs))
    return attributes, Vectors(np.column_stack(inputs).astype(np.float32), labels)


def _columns(attribute: Attribute, values: NDArray[np.float64]) -> NDArray[np.generic]:
    """One column, with NaN for missing, or a column for each level where there are more than two."""
    if attribute.levels is None or len(attribute.levels) <= 2:
        return values
    return values[:, None] == np.arange(len(attribute.levels))
