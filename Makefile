PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint screenshots

run: .venv/.installed
	@$(BIN)/sessiontui $(ARGS)

test: .venv/.dev-installed
	$(BIN)/pytest -q -n auto

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/.dev-installed
	$(BIN)/python -m benchmarks.screenshots

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/.dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/.installed
