PYTHON ?= python3
BIN := .venv/bin
# A file's tests stay in one worker, since they share its fixtures. A worker that has died was
# stuck past its timeout, so the run ends there. WORKERS=0 runs everything in one process.
WORKERS ?= auto
PYTEST := $(BIN)/pytest -n $(WORKERS) --maxprocesses 8 --dist loadfile --max-worker-restart 0

# The tests start firstread many times, and compiling it each time would triple each start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-services servers lint bench

demo: .venv/.product
	@$(BIN)/firstread demo

test: .venv/.dev
	$(PYTEST)

# Against real servers, which the tests start and stop on loopback. The files of tests/services
# are few and slow, so they go first, and the server's tests fill in around them.
# TEST_ON_POSTGRES=1 repeats all of the server's tests there, which takes twice as long.
test-services: .venv/.dev servers
	TEST_ON_POSTGRES=$(or $(TEST_ON_POSTGRES),brief) $(PYTEST) --no-loadscope-reorder tests/services tests/server

servers:
	for script in tests/services/install-*.sh; do bash "$$script" || exit; done

# Type checks reach the tuning code, so they need its libraries too.
lint: .venv/.tune
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# On Linux, and an idle machine. docs/benchmarks.md has the figures, and the other benchmarks.
bench: .venv/.bench
	for name in startup speed features storing service board; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.product

.venv/.tune: .venv/.dev
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable '.[tune]'
	@touch $@

.venv/.bench: .venv/.tune
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	@touch $@
