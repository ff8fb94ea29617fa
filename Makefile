# The version in .python-version, if the machine has it.
PYTHON ?= $(shell python$$(cat .python-version) -c 'import sys; print(sys.executable)' 2>/dev/null || echo python3)
OLDEST_PYTHON ?= python3.11
VENV := $(CURDIR)/.venv
DATA ?= data

export PATH := $(VENV)/bin:$(PATH)
export SPARKARM_DATA := $(DATA)
# Spark comes from the environment, and so does Java once it had to be installed there.
unexport SPARK_HOME
JAVA = $$(test -d .venv/java && echo env -u JAVA_HOME)
tests_of = $(wildcard tests/test_$(1).py tests/*/test_$(1).py)
REQUIRE_PYTHON = $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"Python 3.11 or later is needed. Name one: make $(MAKECMDGOALS) PYTHON=python3.15")'
IN_THIS_PROCESS = --ignore $(call tests_of,cluster) --ignore $(call tests_of,processes)

.PHONY: demo lint setup lock keywords test test-all test-local test-core test-spark test-connect test-oldest
.PHONY: test-cluster test-processes test-kernels test-algorithms
.PHONY: benchmark benchmark-kernel benchmark-balance benchmark-scale benchmark-reading
.PHONY: benchmark-narrowing benchmark-shuffles benchmark-sequences benchmark-logs benchmark-uses
.PHONY: benchmark-algorithms benchmark-interfaces benchmark-local benchmark-in-memory

# In an environment of its own, which has neither Spark nor Java.
demo: .venv/demo/installed
	.venv/demo/bin/python examples/make_sample.py out/sample.csv
	.venv/demo/bin/sparkarm mine --config conf/demo.toml

test:
	@$(MAKE) --no-print-directory --jobs=2 --output-sync test-local test-core

# The longest first, so that two jobs end at about the same time.
test-all: test-spark test-oldest test-connect test-local test-core test-cluster test-processes test-kernels

test-local: setup
	.venv/bin/pytest -m "not spark" $(IN_THIS_PROCESS)

test-core: setup
	$(JAVA) .venv/bin/pytest -m "spark and core" $(IN_THIS_PROCESS)

# The documented commands on all public data sets, and files saved in other ways, run in-process.
test-spark: setup
	$(JAVA) .venv/bin/pytest -m "spark and not core" -k "not documented_command and not saved_again" \
		$(IN_THIS_PROCESS)

test-cluster test-processes: test-%: setup
	$(JAVA) .venv/bin/pytest $(call tests_of,$*)

test-connect: setup
	$(JAVA) .venv/bin/pytest --connect -m "not breadth"

# As they are shipped, without bounds checks, and then as plain Python.
test-kernels: setup
	NUMBA_BOUNDSCHECK=0 .venv/bin/pytest -m "not spark" tests/kernels $(call tests_of,properties)
	NUMBA_DISABLE_JIT=1 .venv/bin/pytest -m "not spark and not compiled" tests/kernels \
		$(foreach name,properties sequences recommend logs,$(call tests_of,$(name)))

test-algorithms: setup
	for algorithm in eclat apriori; do $(JAVA) .venv/bin/pytest --algorithm $$algorithm \
		tests/mining/test_reference.py tests/mining/test_segments.py tests/mining/test_taxonomy.py || exit; done

# As a prerequisite, the installation would let shorter jobs go first.
test-oldest: setup
	@$(MAKE) --no-print-directory .venv/oldest/installed
	PATH="$(VENV)/oldest/bin:$$PATH" $(JAVA) .venv/oldest/bin/pytest -m "not breadth" $(IN_THIS_PROCESS) \
		$(foreach slow,combinations docs kernels prefixspan reference saved_again,--ignore $(call tests_of,$(slow)))

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

benchmark: setup
	$(JAVA) .venv/bin/python -m benchmarks "$(DATA)" $(ARGS)

benchmark-kernel benchmark-algorithms benchmark-local benchmark-in-memory: benchmark-%: setup
	.venv/bin/python -m pip install --quiet --constraint requirements-dev.txt --editable ".[peers]"
	$(JAVA) .venv/bin/python -m benchmarks.$(subst -,_,$*) "$(DATA)" $(ARGS)

benchmark-balance benchmark-narrowing benchmark-shuffles benchmark-sequences benchmark-uses: \
		benchmark-%: setup
	$(JAVA) .venv/bin/python -m benchmarks.$* "$(DATA)" $(ARGS)

benchmark-scale benchmark-reading benchmark-logs benchmark-interfaces: benchmark-%: setup
	$(JAVA) .venv/bin/python -m benchmarks.$* $(ARGS)

setup: .venv/installed
	@.venv/bin/python scripts/ensure_java.py

.venv/installed: requirements-dev.txt pyproject.toml
	@$(REQUIRE_PYTHON)
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement requirements-dev.txt
	.venv/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

.venv/demo/installed: requirements-dev.txt pyproject.toml
	@$(REQUIRE_PYTHON)
	$(PYTHON) -m venv .venv/demo
	.venv/demo/bin/python -m pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/oldest/installed: requirements-oldest.txt | .venv/installed
	$(OLDEST_PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/python -m pip install --quiet --requirement requirements-oldest.txt
	touch $@

keywords: setup
	.venv/bin/python scripts/write_keywords.py

lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--upgrade --custom-compile-command "make lock" --output-file requirements-dev.txt
