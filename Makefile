VENV ?= .venv
# Installed first, so that pip keeps this build. For a smaller one, set TORCH to a CPU-only wheel or index.
TORCH ?= -r .ci/torch.txt
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
EXE := .exe
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif

.PHONY: run test lint docs golden

run: $(VENV)/.train  ## Train a bidder, and compare it with the baselines. Options go in ARGS.
	$(BIN)/bidarena train $(ARGS)

test: $(VENV)/.dev
	$(BIN)/bidarena eval champion --episodes 2 > /dev/null  # compiles once, before the workers start
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.docs  ## Build the manual as a site, which opens at build/site/index.html. A broken link fails.
	$(BIN)/python docs/gather.py
	$(BIN)/zensical build --clean --strict

golden: $(VENV)/.dev  ## Rewrite the transcripts, the docs' tables and the API page. Released results, in tests/fixtures, stay.
	$(BIN)/python tests/envs/ledger/test_transcripts.py
	$(BIN)/python tests/support/doc_tables.py
	$(BIN)/python tests/support/doc_api.py

$(BIN)/python$(EXE):
	@test "$$(uname -sm)" != "Darwin x86_64" || { echo "PyTorch has no wheel for Intel Macs: see docs/install.md" >&2; exit 1; }
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "bidarena needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(BIN)/python$(EXE)
	$(BIN)/python -m pip install -q $(TORCH)
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@

$(VENV)/.docs: docs/requirements.txt | $(BIN)/python$(EXE)
	$(BIN)/python -m pip install -q -r $<
	touch $@
