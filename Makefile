# Every target sets up .venv first. Only Python 3.11+ and make are needed.
PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
LOWEST := .venv-lowest
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Every job starts a new interpreter, and would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint test-cluster test-lowest bench docs pins

run: .venv/installed
	$(BIN)/panelsmith run --cores $(CORES) $(ARGS)

test: lint
	$(BIN)/pytest -n $(CORES) --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy

test-cluster: .venv/installed-dev
	$(BIN)/pip install -q -c envs/pins.txt snakemake-executor-plugin-slurm
	$(BIN)/pytest tests/cluster --cluster

# Other packages' warnings about each other are no failure here.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install -q uv
	$(LOWEST)/bin/uv pip install -q --python $(LOWEST) --resolution lowest-direct -e .
	$(LOWEST)/bin/uv pip install -q --python $(LOWEST) hypothesis jsonschema openpyxl pybaselines pytest xlwt
	$(LOWEST)/bin/panelsmith check --configfile tests/small-studies.yaml
	$(LOWEST)/bin/panelsmith run --cores $(CORES) --configfile tests/small-studies.yaml --directory $(LOWEST)/studies
	$(LOWEST)/bin/pytest -q -W ignore tests/cli tests/config tests/ingest tests/models tests/test_jit.py

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/installed
	$(BIN)/python -m panelsmith.cli.reference > docs/settings.md

pins: .venv/installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate --all-extras --python-version 3.11 pyproject.toml -o envs/pins.txt

.venv/installed: pyproject.toml envs/pins.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c envs/pins.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml envs/pins.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c envs/pins.txt -e ".[dev]"
	touch .venv/installed $@
