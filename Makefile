PYTHON ?= python3
SIZE ?= standard

BIN := .venv/bin
INSTALLED := .venv/.installed
# With threads, Snakemake does not start a copy of itself for each rule.
SNAKEMAKE := $(BIN)/snakemake --cores all --rerun-incomplete --force-use-threads

.PHONY: install reproduce compare report reference test lint benchmark

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with PYTHON=.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@

reproduce: install
	$(SNAKEMAKE) --config size=$(SIZE)

compare: install
	$(BIN)/python -m harness.compare results/$(SIZE)

report: install
	$(SNAKEMAKE) --config size=$(SIZE) --report results/$(SIZE)/report.html

reference: install
	@$(SNAKEMAKE) --dry-run --quiet rules --config size=standard | grep -q '^Nothing to be done' \
		|| { echo 'The standard run is unfinished or out of date; run `make reproduce` first.' >&2; exit 1; }
	$(BIN)/python -m harness.reference

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile harness/rules
	$(SNAKEMAKE) --lint

test: lint
	$(BIN)/pytest --benchmark-disable
	$(MAKE) reproduce SIZE=smoke
	$(MAKE) report SIZE=smoke

benchmark: install
	$(BIN)/pytest benchmarks --benchmark-only
