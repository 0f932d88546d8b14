# Every target sets itself up. It needs Python 3.11 or later, git and make.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reverdict-dev
PEERS := $(CACHE)/engine-peers
export PATH := $(BIN):$(PATH)
unexport PYTHONDONTWRITEBYTECODE # the tests start Python hundreds of times

# uv is only quicker; pip does the same.
INSTALL = $(if $(shell command -v uv || ls "$(BIN)/uv" 2>/dev/null),\
	env uv pip install --python "$(BIN)/python","$(BIN)/pip" install) --quiet

# One more than the cores, as many tests wait for a timeout or a lock.
SIDE_BY_SIDE = -n $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist worksteal

.PHONY: demo test test-slow lint docs setup pins test-install test-runners test-live bench bench-review bench-regressions soak

demo: $(VENV)/.demo
	examples/demo.sh

test: setup
	"$(BIN)/pytest" $(SIDE_BY_SIDE) $(ARGS)

test-slow: setup
	"$(BIN)/pytest" $(SIDE_BY_SIDE) -m "slow and not runners and not live" $(ARGS)

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict
	"$(BIN)/lint-imports" --no-cache

docs: setup
	"$(BIN)/python" docs/generate.py

test-install: setup
	"$(BIN)/pytest" -m install $(ARGS) tests/test_install.py tests/docs/test_readme.py

test-runners: setup
	tests/ecosystems/install_runners.sh

test-live: setup
	"$(BIN)/pytest" -m live $(ARGS)

bench: setup
	"$(BIN)/python" benchmarks/score_captures.py tests/ecosystems/runner-captures.jsonl "$(BIN)/reverdict"
	"$(BIN)/python" benchmarks/output.py
	"$(BIN)/python" benchmarks/digest.py
	"$(BIN)/python" -m benchmarks.log_growth
	"$(BIN)/uv" venv --quiet --allow-existing "$(PEERS)"
	"$(BIN)/uv" pip install --quiet --python "$(PEERS)" --requirement benchmarks/engine/peers.txt
	"$(BIN)/python" benchmarks/engine/compare.py "$(PEERS)/bin/python"
	"$(BIN)/python" benchmarks/engine/where.py

# Each runs, though an earlier one is over its limit.
bench-review: setup
	failed=0; for each in compare cost breaks; do \
		"$(BIN)/python" benchmarks/review/$$each.py "$(CACHE)/review" || failed=1; done; \
	$(if $(REPOS),"$(BIN)/python" -m benchmarks.regressions.cost "$(REPOS)" $(TESTS_PYTHON) || failed=1;) \
	exit $$failed

bench-regressions: setup
	$(if $(and $(SEAT),$(REPOS)),,$(error give SEAT and REPOS, as docs/critics.md says))
	@"$(BIN)/python" -m benchmarks.regressions.run $(SEAT:%=--seat=%) --repos "$(REPOS)" \
		--work "$(or $(WORK),$(CACHE)/commits)" $(if $(TESTS_PYTHON),--python "$(TESTS_PYTHON)") \
		$(REGRESSIONS:%=--regressions=%) $(ORDINARY:%=--ordinary=%) -- $(FLAGS)

soak: setup
	"$(BIN)/python" -m tests.soak.soak $(KILLS)

setup: $(VENV)/.dev

pins: setup
	"$(BIN)/uv" pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements-dev.txt

$(VENV)/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Reverdict needs Python 3.11 or later: make PYTHON=python3.12 …")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --constraint requirements-dev.txt --editable . pytest
	touch $@

$(VENV)/.dev: pyproject.toml requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --requirement requirements-dev.txt --editable .
	touch $@ $(VENV)/.demo
