PYTHON ?= python3
# A script that prints the peers' seconds as JSON, if there is one beside the data.
YARDSTICK ?= $(wildcard $(GRAPHOOD_DATA)/../yardstick.py)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install run test lint bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

run: install
	$(BIN)/python train.py

test: install
	$(BIN)/pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.speed $(if $(YARDSTICK),--yardstick $(YARDSTICK)) $(if $(ONLY),--only $(ONLY))
