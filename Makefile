PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: help install init chat run test lint lock manual messages

help:
	@echo "make chat     talk in the terminal"
	@echo "make init     set up Telegram or Discord, and a model"
	@echo "make run      serve Telegram and Discord"
	@echo "make test     run the tests"
	@echo "make install  only set up; the command is $(BIN)/linger"
	@echo "make lint     ruff, mypy and the import rules"
	@echo "make manual   rewrite the parts of the manual that come from the code"
	@echo "make messages add new wording to each language's catalogue"
	@echo "make lock     pin the dependencies again (needs uv)"

install: .venv/.installed

init: install
	@$(BIN)/linger init

chat: install
	@$(BIN)/linger chat

run: install
	@$(BIN)/linger run

test: .venv/.test-installed
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

manual: install
	$(BIN)/python -m tools.manual

messages: install
	$(BIN)/python -m tools.messages

LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate
lock:
	$(LOCK) --extra voice --group build -o requirements/run.txt
	$(LOCK) --extra voice --group build --group test --group fit -c requirements/run.txt -o requirements/test.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Linger needs Python 3.11 or later: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }
	@$(PYTHON) -m venv .venv >&2

.venv/.installed: pyproject.toml requirements/run.txt | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute or two, once." >&2
	@$(PIP) --require-hashes -r requirements/run.txt >&2
	@$(PIP) --no-deps --no-build-isolation --editable . >&2
	@$(BIN)/python -m compileall -q bot core >&2
	@touch $@

.venv/.test-installed: .venv/.installed requirements/test.txt
	@$(PIP) --require-hashes -r requirements/test.txt >&2
	@touch $@
