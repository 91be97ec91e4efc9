# Each target sets up what it needs in .venv. They ask only for Python 3.14+ and Rust.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust -name '*.rs' -o -name Cargo.toml)

.PHONY: demo test lint bench wheel

demo: .venv/built
	$(BIN)/hine demo

test: lint
	cargo test --quiet --package hine-core
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

lint: .venv/built .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --quiet --all-targets -- --deny warnings
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml hine._core

bench: .venv/built
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benches $(ROWS)

wheel: $(BIN)/pip
	$(BIN)/pip install --quiet 'maturin[zig]'
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --strip --zig --sdist --out dist

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=26.3'

.venv/built: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: pyproject.toml | .venv/built
	$(BIN)/pip install --quiet --group lint --editable '.[test]'
	touch $@
