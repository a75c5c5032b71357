PYTHON ?= python3
BIN := .venv/bin
# More workers than two cores, because many tests wait for a server. Each starts servers of its own.
WORKERS ?= 3
PARALLEL := --numprocesses $(WORKERS) --dist worksteal

.PHONY: demo test test-lowest lint

demo: .venv/installed
	@$(BIN)/streamterm run --sample
	@echo "To have that command in this shell: source $(BIN)/activate"
	@echo "Then docs/tutorial.md takes you to a first alert in ten minutes."

test: .venv/installed-dev
	$(BIN)/pytest $(PARALLEL) --durations 15

# The quick tests that reach each library, with the lowest versions that pyproject.toml allows.
test-lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct \
		--only-binary :all: --no-binary jieba --editable '.[test]'
	.venv/lowest/bin/pytest --quiet $(PARALLEL) -k 'not (fuzz or valkey or old_redis)' \
		tests/test_settings.py tests/analysis/test_extract.py tests/sources tests/dedup \
		tests/store/test_contract.py tests/lists/test_top.py tests/windows/test_time.py \
		tests/reports/test_exports.py tests/alerts/test_webhook.py \
		tests/alerts/test_notifying.py tests/web/test_api.py tests/cli/test_lists.py \
		tests/cli/test_services.py::test_metrics_come_in_the_version_asked_for_on_any_address \
		tests/faults/test_kafka.py::test_each_codec_and_aborted_transactions

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The target is pip, because a Python without ensurepip leaves half an environment behind.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "streamterm needs Python 3.11 or newer. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
