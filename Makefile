PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
FLOORS := .venv/floors
STUDY ?= demo-study
# Each test process has one core, for which the libraries' own threads would only compete.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4

.PHONY: demo airflow test test-slow test-services test-floors lint bench generated

demo: .venv/.installed
	$(BIN)/tutorlens demo $(STUDY)

airflow: .venv/.installed
	test -d $(STUDY)/inbox || $(BIN)/tutorlens demo $(STUDY)
	$(BIN)/tutorlens airflow $(STUDY)

test: .venv/.installed
	$(ONE_THREAD) $(PYTEST) -m "not services and not slow"

test-slow: .venv/.installed
	$(PYTEST) -m "slow and not services"

# Needs the browsers and servers that .ci/run installs.
test-services: .venv/.installed
	$(BIN)/pytest -m services

# The demo and the format tests, on the lowest versions that pyproject.toml allows.
test-floors: .venv/.installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip install --quiet --python $(FLOORS) --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python $(FLOORS) hypothesis openpyxl pytest
	$(FLOORS)/bin/tutorlens demo $(FLOORS)/demo-study >/dev/null
	$(FLOORS)/bin/pytest tests/readers/test_formats.py

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.installed
	$(BIN)/python -m benchmarks

# schemas/ and docs/data-dictionary.md, from the declarations in pipeline/tutorlens/schema.
generated: .venv/.installed
	$(BIN)/python -m tutorlens.generated .

.venv/.installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[celery,test,lint,bench]"
	touch $@
