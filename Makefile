# `make demo` and `make test` each create .venv and install what they need.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-quick lint generated benchmark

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
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
