"""An audit or a comparison as a table for the terminal, or as one self-contained HTML page."""

from properlabels.audit_report._comparison import comparison_html, comparison_text
from properlabels.audit_report._html import html
from properlabels.audit_report._text import text

__all__ = ["comparison_html", "comparison_text", "html", "text"]
