# `make demo` and `make test` each create .venv and install what they need.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
IS_RECENT := import sys; sys.exit(sys.version_info < (3, 14))

.PHONY: demo test test-quick lint generated benchmark recent-python

demo: .venv/installed
	$(BIN)/attnframe demo

test: .venv/installed-dev
	$(BIN)/pytest

test-quick: .venv/installed-dev
	$(BIN)/pytest -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=plugins $(BIN)/lint-imports --no-cache

# The schemas and the reference pages. A test fails when they are stale.
generated: .venv/installed-dev
	$(BIN)/python docs/generate.py

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	@$(PYTHON) -c '$(IS_RECENT)' || { echo "attnframe needs Python 3.14. Name one, as in: make PYTHON=/opt/bin/python3.14"; exit 1; }
	$(PYTHON) -m venv .venv

recent-python: | $(BIN)/python
	@$(BIN)/python -c '$(IS_RECENT)' || { echo ".venv was made by a Python older than 3.14. Delete it, and make again: rm -r .venv && make"; exit 1; }

.venv/installed: pyproject.toml | recent-python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | recent-python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
