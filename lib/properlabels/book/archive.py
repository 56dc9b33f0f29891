"""The project's source as one file of the site, so that a reader needs no repository."""

import zipfile
from pathlib import Path

import properlabels

NAME = "proper-labels.zip"

# Only these are published, and not whatever else lies in a working copy, such as data or students' work.
_SOURCES = (
    *("pyproject.toml", "constraints.txt", "Makefile", "_config.yml", "_toc.yml"),
    *("README.md", "CHANGELOG.md", "LICENSE", "CITATION.cff", ".gitignore", ".importlinter"),
    *(
        "book/*.md",
        "book/labs/*.py",
        "book/references/*.bib",
        "book/_static/**/*.js",
        "book/_static/**/*.css",
    ),
    *("notebooks/*.py", "notebooks/*.ipynb", "docs/*.md", "docs/*.png", "examples/*.py"),
    *("results/*/paper/*.jsonl", "results/*/recovered/*.jsonl", "results/*/reduced/*.jsonl"),
    "results/generators/*.npz",
    *("light/pyproject.toml", "light/README.md", "light/check", "benchmarks/*.py"),
    *(".ci/run", ".ci/lowest", ".ci/*.py"),
    *(f"tests/**/*.{suffix}" for suffix in ("py", "js", "txt", "csv", "json", "jsonl", "ipynb")),
)
_PACKAGE = ("**/*.py", "**/*.j2", "**/*.csv", "**/*.txt", "py.typed")


def write(source: Path, site: Path) -> None:
    """Zip the book in ``source`` and the running package, laid out as in the repository."""
    package = Path(properlabels.__file__).parent
    files = {name: source / name for name in _find(source, _SOURCES)}
    files |= {Path("lib/properlabels", name): package / name for name in _find(package, _PACKAGE)}
    with zipfile.ZipFile(site / NAME, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in sorted(files.items()):
            archive.write(path, Path(NAME).stem / name)


def _find(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Paths within ``folder``, leaving out Jupyter's backups and an installed package's copy of the book."""
    found = (path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern))
    return [name for name in found if not {"_book", ".ipynb_checkpoints"} & set(name.parts)]
