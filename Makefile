PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo test lint bench build

demo: build
	$(BIN)/python examples/demo.py

test: build .venv/dev-tools
	cargo test --release --workspace
	$(BIN)/pytest -q

lint: build .venv/dev-tools
	cargo fmt --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml isingrs._core

bench: build .venv/dev-tools
	$(BIN)/python benches/run.py

# Compiles the core and installs the package, with its dependencies, in .venv.
build: .venv/build-tools
	$(BIN)/maturin develop --release

.venv/build-tools:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade "pip>=25.1" maturin
	touch $@

.venv/dev-tools: pyproject.toml .venv/build-tools
	$(BIN)/pip install --quiet --group dev
	touch $@
