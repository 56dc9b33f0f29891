# `make book` and `make test` need only Python 3.11 to 3.14. Choose one with `make PYTHON=python3.12 book`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install book pyodide test test-browser lint twins clean

install: $(INSTALLED)

book: $(INSTALLED)
	$(BIN)/properlabels book $(BOOK_FLAGS) $(if $(PYODIDE),--pyodide "$(PYODIDE)")

# The browser tests' own copy of Pyodide, from npm and PyPI.
pyodide: .venv/pyodide

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

test-browser: BOOK_FLAGS += --strict
test-browser: book pyodide
	PROPERLABELS_SITE=_build/html $(BIN)/pytest tests/browser

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

twins: $(INSTALLED)
	$(BIN)/properlabels twins

clean:
	rm -rf _build dist

.venv/pyodide: .ci/local_pyodide.py constraints.txt | $(INSTALLED)
	rm -rf $@
	$(BIN)/python .ci/local_pyodide.py $@
	touch $@

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14) and "The pinned packages need Python 3.11 to 3.14: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable '.[dev]'
	touch $@
