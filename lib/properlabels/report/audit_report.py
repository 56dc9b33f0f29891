"""The import path that the API reference gives for :mod:`properlabels.audit_report`."""

from properlabels.audit_report import comparison_html, comparison_text, html, text

__all__ = ["comparison_html", "comparison_text", "html", "text"]
