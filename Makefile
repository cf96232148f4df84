PYTHON ?= python3
PORT ?= 8000
SCALE ?= 1
BIN := .venv/bin
PIP ?= $(BIN)/python -m pip
TRANSLATIONS := $(patsubst %.po,%.mo,$(wildcard clustervet/locale/*/LC_MESSAGES/django.po))

.PHONY: run test test-full bench lint pins

run: .venv/.run $(TRANSLATIONS)
	@scripts/ensure-pango $(BIN)/python
	@echo "Loading the example tender and writing its dossiers..."
	@$(BIN)/clustervet demo --out dossiers
	@$(BIN)/clustervet serve --port $(PORT)

# `nice`, so that it gives way to the real workers of `test-full` when the two run together.
test: lint $(TRANSLATIONS)
	@scripts/ensure-pango $(BIN)/python
	nice -n 5 $(BIN)/pytest -q -n auto

# What `test` leaves out: the tests with real servers, and on a PostgreSQL of its own, those that
# use the database. Needs the packages that .ci/run installs, and scripts/install-test-tools.
# CORPUS=path/to/folder names a folder of real tool output that has a `check` script of its own.
test-full: .venv/.dev $(TRANSLATIONS)
	@scripts/ensure-pango $(BIN)/python
	$(BIN)/python -m tests.servers $(BIN)/pytest -q -n auto -m 'full or (database and not one_database)'
	$(if $(CORPUS),CLUSTERVET="'$(CURDIR)/$(BIN)/clustervet'" "$(CORPUS)/check" corpus)

# SCALE=0.1 gives a quick trial on a tenth of the data, and ONLY="sacct growth" runs just those.
bench: .venv/.dev
	$(BIN)/python -m benchmarks --scale $(SCALE) $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --settings tests.settings --pythonpath .

# Needs uv. Its output names no package index, so the pins work behind any mirror.
PIN := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
pins:
	$(PIN) pyproject.toml -o requirements.txt
	$(PIN) pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt
	$(PIN) pyproject.toml --extra s3 -c requirements.txt -o requirements-server.txt

# Installing compiles them. This follows later changes.
%.mo: %.po
	@$(BIN)/python -m clustervet.i18n.compiling

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ClusterVet needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: requirements.txt pyproject.toml | $(BIN)/python
.venv/.dev: requirements-dev.txt pyproject.toml | $(BIN)/python
.venv/.run .venv/.dev:
	@echo "Installing into .venv, which takes a minute or two..."
	@$(PIP) install --quiet --require-hashes -r $(filter %.txt,$^)
	@$(PIP) install --quiet --no-deps -e .
	@touch $@
