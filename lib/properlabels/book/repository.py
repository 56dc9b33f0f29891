"""The repository, edit and Colab buttons. All come from ``repository.url`` in ``_config.yml``."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

_GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def check(app: Sphinx, config: Config) -> None:
    """Colab opens notebooks from GitHub alone, so any other address would give dead buttons."""
    options = config.html_theme_options
    url = options.get("repository_url")
    if url and not _GITHUB.fullmatch(url):
        message = "repository.url in _config.yml must be empty, or https://github.com/OWNER/NAME; got %r."
        logging.getLogger(__name__).warning(message, url)
        options["repository_url"] = ""


def pip_target(url: str | None, branch: str) -> str | None:
    """What follows ``pip install``, if the book has a repository."""
    found = _GITHUB.fullmatch(url or "")
    return f"git+https://github.com/{found[1]}@{branch}" if found else None


def add_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """The theme's own buttons would lead to the staged pages, and not to the scripts that they come from."""
    options = app.config.html_theme_options
    if not (found := _GITHUB.fullmatch(options.get("repository_url") or "")):
        return
    name, branch = found[1], options["repository_branch"]
    home = f"https://github.com/{name}"
    buttons = [button("repository", "Repository", "fab fa-github", home)]
    if context.get("page_source_suffix") == ".ipynb":
        stem = page if "/" in page else f"notebooks/{page}"
        colab = f"https://colab.research.google.com/github/{name}/blob/{branch}/{stem}.ipynb"
        buttons.append(
            button("edit", "Suggest an edit", "fas fa-pencil-alt", f"{home}/edit/{branch}/{stem}.py")
        )
        buttons.append(button("colab", "Open in Colab", "fas fa-rocket", colab))
        context["theme_extra_footer"] = (
            f"In Colab, first run <code>%pip install {pip_target(home, branch)}</code>"
        )
    elif doctree is not None:
        buttons.append(
            button("edit", "Suggest an edit", "fas fa-pencil-alt", f"{home}/edit/{branch}/{page}.md")
        )
    group = {"type": "group", "tooltip": "Source", "icon": "fab fa-github", "label": "source-buttons"}
    context["header_buttons"].insert(0, group | {"buttons": buttons})


def button(label: str, text: str, icon: str, url: str) -> dict[str, str]:
    """A link in the page's header, in the form that the theme takes."""
    return {
        "type": "link",
        "label": f"{label}-button",
        "text": text,
        "tooltip": text,
        "icon": icon,
        "url": url,
    }
