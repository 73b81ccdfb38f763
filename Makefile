# The Python of `.python-version`, or else the default one. That is asked outside the checkout, where pyenv does not read the file.
WHERE := -c 'import os, sys; assert sys.version_info >= (3, 14); print(os.path.realpath(sys.executable))' 2>/dev/null
PYTHON ?= $(shell python$$(cat .python-version) $(WHERE) || (cd / && (python3 $(WHERE) || python3.15 $(WHERE))))
VERSION := $(if $(PYTHON),$(shell $(PYTHON) -c 'import platform; print(platform.python_version())'))
# A script that prints the peers' seconds as JSON, if there is one beside the data.
YARDSTICK ?= $(wildcard $(GRAPHOOD_DATA)/../yardstick.py)
BIN := .venv/bin

.PHONY: install run test lint bench

install: .venv/installed

# Named for the version, so that another Python's environment is rebuilt.
.venv/python-$(VERSION):
	$(if $(VERSION),,$(error graphood needs Python 3.14 or later, and there is none on the PATH; name one with PYTHON=))
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/installed: .venv/python-$(VERSION) pyproject.toml constraints.txt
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
