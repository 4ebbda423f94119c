PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-quick test-deep lint lint-js

demo: .venv/installed
	$(BIN)/steelyard fit sample:reviews --target label --out steelyard-demo --force

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto

test-quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto -m "not slow"

# PyTorch is large, so the encoder's tests have an environment of their own.
test-deep: .venv-deep/installed
	.venv-deep/bin/pytest tests/deep --override-ini addopts=--import-mode=importlib

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Apart from `lint`, so that work on the Python needs no Node.js.
lint-js: node_modules/installed
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/prettier --check '**/*.{js,mjs}'

node_modules/installed: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@

.venv-deep/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-deep
	.venv-deep/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[deep]' pytest hypothesis
	touch $@
