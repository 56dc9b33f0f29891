"""Lets a reader edit and run a chapter's code in the page.

``pages`` prepares the site. In the browser, the scripts in ``book/_static/examples`` start Pyodide in a
worker, where ``session`` runs the cells. So it imports only the standard library, as do its two helpers.
"""
