PYTHON ?= python3
SIZE ?= standard
# Names from harness/experiments/; none means all.
EXPERIMENT ?=

BIN := .venv/bin
INSTALLED := .venv/.installed
# With threads, Snakemake does not start a copy of itself for each rule. The default scheduler
# starts a solver each time that a job ends.
SNAKEMAKE := $(BIN)/snakemake --cores all --rerun-incomplete --force-use-threads --scheduler greedy
PYTEST := $(BIN)/pytest --benchmark-disable
# Two on any machine, since each has a Spark session. A file's fixtures are built once.
WORKERS := -n 2 --dist loadfile

.PHONY: install reproduce compare report reference check test test-own-spark test-smoke lint benchmark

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
	$(PYTEST) $(WORKERS) -m "not spark and not slow"

# Each of the two steps keeps two cores busy, with at most three Spark sessions.
test: lint
	$(PYTEST) $(WORKERS) -m "not own_spark"
	$(MAKE) -j 2 test-own-spark test-smoke

test-own-spark:
	$(PYTEST) -m own_spark

test-smoke:
	$(SNAKEMAKE) --keep-going --quiet rules --config size=smoke
	$(SNAKEMAKE) --config size=smoke --report results/smoke/report.html

benchmark: install
	$(BIN)/pytest benchmarks --benchmark-only
