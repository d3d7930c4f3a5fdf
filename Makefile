PYTHON ?= python3
SIZE ?= standard
# Names from harness/experiments/; none means all.
EXPERIMENT ?=

BIN := .venv/bin
INSTALLED := .venv/.installed
# With threads, Snakemake does not start a copy of itself for each rule. The default scheduler
# starts a solver each time that a job ends.
SNAKEMAKE := $(BIN)/snakemake --cores all --rerun-incomplete --force-use-threads --scheduler greedy
# Two workers, on any machine: each has a Spark session. tests/conftest.py makes the groups.
PYTEST := $(BIN)/pytest --benchmark-disable -n 2 --dist loadgroup --no-loadscope-reorder

.PHONY: install reproduce compare report reference check test lint benchmark

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with PYTHON=.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@

reproduce: install
	$(SNAKEMAKE) --keep-going --config size=$(SIZE) -- $(EXPERIMENT)

compare: install
	$(BIN)/python -m harness.compare results/$(SIZE)

report: install
	$(SNAKEMAKE) --config size=$(SIZE) --report results/$(SIZE)/report.html

reference: install
	$(BIN)/python -m harness.reference $(EXPERIMENT)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile harness
	$(SNAKEMAKE) --lint

check: lint
	$(PYTEST) -m "not spark and not slow"

test: lint
	$(PYTEST)
	$(MAKE) reproduce SIZE=smoke
	$(MAKE) report SIZE=smoke

benchmark: install
	$(BIN)/pytest benchmarks --benchmark-only
