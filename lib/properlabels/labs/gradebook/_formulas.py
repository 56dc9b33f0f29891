"""Show the TeX formulas in a text as MathML, which a browser draws with no script."""

import html
import re
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

# As in Jupyter, but "$5 or $6" is money: a closing $ has no digit after it.
_FORMULA = re.compile(
    r"`[^`\n]*`|\\\$"
    r"|\$\$(?P<block>[^$]{1,2000})\$\$|\\\[(?P<bracketed>.{1,2000}?)\\\]"
    r"|(?P<environment>\\begin\{(?:align|equation)\*?\}.{1,2000}?\\end\{(?:align|equation)\*?\})"
    r"|\$(?P<inline>[^$`]{1,2000})\$(?!\d)|\\\((?P<parenthesised>.{1,2000}?)\\\)",
    re.DOTALL,
)
_MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")  # could expand without end
_LAYOUT = {"accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness", "lspace"}
_LAYOUT |= {
    "mathvariant",
    "maxsize",
    "minsize",
    "movablelimits",
    "rspace",
    "scriptlevel",
    "stretchy",
    "width",
}


def with_formulas(text: str) -> Markup:
    """Someone's text as HTML. Its formulas are drawn, and all else stays as it was typed."""
    parts, end = [], 0
    for match in _FORMULA.finditer(text):
        if kind := match.lastgroup:  # or else it is code or an escaped dollar sign
            drawn = mathml(match[kind], block=kind not in {"inline", "parenthesised"})
            parts += [escape(text[end : match.start()]), drawn or escape(match[0])]
            end = match.end()
    return Markup().join([*parts, escape(text[end:])])


def mathml(tex: str, *, block: bool) -> Markup | None:
    """A formula as MathML that holds no link, style or other markup. It is None for faulty TeX."""
    if _MACRO.search(tex):
        return None
    try:
        formula = convert_to_element(tex, display="block" if block else "inline")
        for element in formula.iter():
            element.text = html.unescape(element.text or "")  # the converter writes signs as entities
            element.attrib = {name: value for name, value in element.attrib.items() if name in _LAYOUT}
        formula.set("alttext", tex)
        return Markup(ElementTree.tostring(formula, encoding="unicode"))
    except Exception:  # the converter's errors have no common base
        return None
