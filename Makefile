PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo test test-oldest fuzz lint docs bench build

demo: build
	$(BIN)/python examples/demo.py

test: build .venv/dev-tools
	cargo test --release --workspace
	$(BIN)/pytest -q

# In an environment of its own, from a wheel, with each ">=" of pyproject.toml read as "==".
test-oldest: .venv/build-tools
	$(BIN)/maturin build --release --out target/oldest
	$(PYTHON) -m venv --clear target/oldest/venv
	sed -n '/^dependencies/,/^.dependency-groups/p' pyproject.toml | grep -o '[a-z-]*>=[0-9.]*' \
		| sed 's/>=/==/' > target/oldest/pins.txt
	$(BIN)/pip --python target/oldest/venv install --quiet -c target/oldest/pins.txt \
		target/oldest/*.whl --group dev
	target/oldest/venv/bin/pytest -q tests

# Each file reader for SECONDS, guided by coverage. Inputs that break one land in target/fuzz.
SECONDS ?= 60
fuzz: build .venv/dev-tools
	$(BIN)/pip install --quiet atheris
	for reader in archive members packed uai evidence; do \
		$(BIN)/python tests/robustness/fuzz.py $$reader -max_total_time=$(SECONDS) || exit 1; done

docs: build .venv/dev-tools
	$(BIN)/python docs/make_api.py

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
