# Each target sets up what it needs, given Python 3.11 or later. Pass options as ARGS: make test ARGS="-k pipe"

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint chaos benchmark accuracy browser

demo: .venv/.with-base
	$(BIN)/streambayes demo $(ARGS)

# Tests mostly wait on servers, so more workers than cores pay off.
test: .venv/.with-test browser
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

lint: .venv/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chaos: .venv/.with-test
	$(BIN)/python -m tests.chaos $(ARGS)

benchmark: .venv/.with-benchmark
	$(BIN)/python -m benchmarks.speed $(ARGS)

accuracy: .venv/.with-benchmark
	$(BIN)/python -m benchmarks.accuracy $(ARGS)

# The page's tests drive the chromium on PATH, or else Playwright's own.
browser: .venv/.with-test
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium; \
	else \
		$(BIN)/playwright install chromium || { echo "The page's tests need a browser: put chromium on PATH." >&2; exit 1; }; \
	fi

# One stamp for each extra in pyproject.toml, and one for none.
.venv/.with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(if $(filter base,$*),,[$*])"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "streambayes needs Python 3.11 or later. Name one: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv
