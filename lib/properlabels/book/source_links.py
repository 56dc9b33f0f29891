"""Complete the source line of each figure and table, and put what it links to into the site."""

import base64
import re
import shutil
from pathlib import Path, PurePosixPath

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.osutil import relative_uri

from properlabels.report import sources

_MARK = '<div class="sources">'


def complete(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Add the notebook, the figure and the default command, and make files of the records and tables."""
    figure = {}
    for node in list(doctree.findall(lambda node: isinstance(node, nodes.image | nodes.raw))):
        if isinstance(node, nodes.image):  # a figure's source line is the next one after it
            address = relative_uri(page, f"_images/{PurePosixPath(node['uri']).name}")
            figure = {"href": address, "download": f"{_figure_name(node)}.png"}
            continue
        before, mark, after = node.astext().partition(_MARK)
        if mark:
            soup = BeautifulSoup(mark + after, "html.parser")
            for line in soup.select(".sources"):
                if figure:
                    line.insert(0, soup.new_tag("a", attrs=figure, string="PNG"))
                _complete(soup, line, Path(app.outdir), page)
                figure = {}
            node.children = [nodes.Text(before + str(soup))]


def _figure_name(image: nodes.image) -> str:
    """``figure-3`` if the caption under it starts so, and otherwise the first words of its description."""
    label = image.next_node(nodes.strong, descend=True, siblings=True, ascend=True)
    if label and re.fullmatch(r"Figure \d+\.", label.astext()):
        return nodes.make_id(label.astext())
    return nodes.make_id(" ".join(image.get("alt", "").split()[:8])) or "figure"


def _complete(soup: BeautifulSoup, line: Tag, site: Path, page: str) -> None:
    name = PurePosixPath(page).name
    for link in line.select("a.record"):
        link["href"] = relative_uri(page, _ship_records(str(link["href"]).removeprefix("../"), site))
    for link in line.select('a[href^="data:"]'):
        target = f"tables/{name}/{link['download']}"
        _ship_table(base64.b64decode(str(link["href"]).partition(",")[2]), site / target, page)
        link["href"] = relative_uri(page, target)
    address = relative_uri(page, f"_sources/{page}.ipynb")
    line.insert(0, soup.new_tag("a", href=address, download=f"{name}.ipynb", string="Notebook"))
    for details in line.select("details:not(:has(pre))"):
        details.append(soup.new_tag("pre", string=f"properlabels book --only {name} --output preview"))


def _ship_records(target: str, site: Path) -> str:
    place, _, file = target.partition("/")
    if not (site / target).exists():
        (site / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sources.folders()[place] / file, site / target)
    return target


def _ship_table(content: bytes, path: Path, page: str) -> None:
    if path.exists() and path.read_bytes() != content:
        logging.getLogger(__name__).warning("Two tables download as %s.", path.name, location=page)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
