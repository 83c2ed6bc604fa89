PYTHON ?= python3
BIN := .venv/bin
# Finds what Python 3.10 lacks. The installed libraries' types are for a later one, so the finer checks are left off.
OLDEST_PYTHON := --python-version 3.10 --no-warn-return-any --no-warn-unused-ignores --disable-error-code arg-type

.PHONY: lab test quick lint lint-js bench

lab: .venv/.has-npuviz
	$(BIN)/npuviz lab notebooks $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

quick: .venv/.has-dev-tools
	$(BIN)/pytest -n 2 -m "not slow and not browser" $(ARGS)

bench: .venv/.has-dev-tools
	@PYTHONPATH=tests $(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.has-dev-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy $(OLDEST_PYTHON)
	$(BIN)/lint-imports

# This alone needs Node.js. ARGS=--write formats the files.
lint-js:
	npx --yes @biomejs/biome@2.6.11 check --error-on-warnings $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit("npuviz needs Python 3.10 or later: try make PYTHON=python3.10")'
	$(PYTHON) -m venv .venv

.venv/.has-npuviz: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.has-dev-tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.has-npuviz
