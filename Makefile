PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Without cached bytecode, every process that a test or a benchmark starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run serve test clients fix bench plot lock

run: .venv/installed
	@$(BIN)/kernel-host chat --dir .

serve: .venv/installed
	@$(BIN)/kernel-host serve --dir . $(ARGS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest -n auto $(ARGS)

# Agent libraries, Node's clients and MCP's conformance suite. They are installed apart, and some need Node 22.
clients: .venv/installed-dev
	ALL_CLIENTS=1 PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pytest tests/serve/test_clients.py \
		tests/mcp_server/test_conformance.py $(ARGS)

fix: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/installed-dev
	@$(BIN)/python -m benchmarks $(ARGS)

plot: .venv/installed-dev
	@$(BIN)/python -m benchmarks.tradeoff $(ARGS)

# Keeps each pin that still fits pyproject.toml; ARGS=--upgrade moves all to the newest.
# It installs only uv, because the old pins may be what pyproject.toml now refuses.
lock: | $(BIN)/pip
	@$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kernel-host needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes." >&2
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv, with the development tools." >&2
	@$(INSTALL) --editable '.[dev]'
	@touch .venv/installed $@
