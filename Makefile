# Needs Python 3.11 or later. Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start pytest hundreds of times, and would compile the package anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-matrix lint test-installed test-frameworks test-examples test-oldest test-beside mutate benchmark benchmark-causes

demo: .venv/.run
	$(BIN)/pytest banks/quickstart.jsonl --cricket-model=smollm2 --cricket-judge=rules --cricket-record=none \
		--cricket-min-accuracy=0.5 --cricket-min-delta=0.3 \
		--junitxml=out/junit.xml --cricket-json=out/run.json --cricket-html=out/report.html
	rm -rf out/demo
	$(BIN)/pytest-cricket demo out/demo

test: .venv/.dev
	$(BIN)/pytest -n auto --dist=worksteal -m 'not slow'

test-slow: .venv/.dev
	$(BIN)/pytest -n auto --dist=worksteal -m slow

test-matrix: .venv/.dev
	CRICKET_TEST_MATRIX=1 $(BIN)/pytest -n auto --dist=worksteal tests/matrix

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel and the last commit into new environments, beside other plugins.
test-installed: .venv/.dev
	CRICKET_TEST_INSTALL=1 $(BIN)/pytest tests/installed -k 'not framework'

# Installs the wheel beside LangChain, LlamaIndex and LiteLLM, and records and replays a call through each.
test-frameworks: .venv/.dev
	CRICKET_TEST_INSTALL=1 $(BIN)/pytest tests/installed -k framework

# The support bot, in an environment of its own, since its libraries are not the package's.
out/examples/.ready: .venv/.dev examples/support_bot/requirements.txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python out/examples
	$(BIN)/uv pip install --quiet --python out/examples/bin/python -e . -r examples/support_bot/requirements.txt
	touch $@

test-examples: out/examples/.ready
	CRICKET_TEST_EXAMPLES=1 out/examples/bin/pytest tests/examples/test_support_bot*.py

# The tests, on the oldest release of each dependency that pyproject.toml allows.
test-oldest: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python out/oldest
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --no-deps pyproject.toml -o out/oldest/pins.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python out/oldest/bin/python -r out/oldest/pins.txt -e '.[dev]'
	out/oldest/bin/pytest -n auto --dist=worksteal

# Makes small changes to the code, one at a time, and lists those that no test notices. ONLY is a pattern of their names.
mutate: .venv/.dev
	$(INSTALL) 'mutmut>=3.10,<4'
	$(BIN)/mutmut run $(if $(ONLY),'$(ONLY)')
	$(BIN)/mutmut results

# click's own tests, with and without --cricket. Every outcome must be the same.
test-beside: .venv/.run
	$(BIN)/python -m benchmarks.other_tests

benchmark: .venv/.run
	$(INSTALL) pydantic-evals httpx
	$(BIN)/python -m benchmarks.runners
	$(BIN)/python -m benchmarks.runners.slow_app --rounds 3

benchmark-causes: out/examples/.ready
	out/examples/bin/python -m benchmarks.causes

.venv/.run: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

# uv saves more than a minute. It does not read pip's settings, so pip takes over where only a mirror can be reached.
.venv/.dev: pyproject.toml | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -e '.[dev]' || $(INSTALL) -e '.[dev]'
	touch $@ .venv/.run

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
