PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)

# .venv has every framework but CrewAI, whose pins need .venv-crewai. .venv-base is Troth alone.
SELECT_.venv := --all-extras --no-extra crewai --group dev --group models
SELECT_.venv-crewai := --extra crewai --group test --group crewai-models
SELECT_.venv-base :=
SELECT_.venv-docs := --group docs
SELECT_.venv-fuzz := --extra server --group fuzz

SOURCE := core/src $(filter-out packages/crewai/src packages/js/src,$(wildcard packages/*/src)) scripts examples/demo.py
PYTEST := .venv/bin/pytest -n 2 --dist worksteal
MATRIX := tests/conformance/test_matrix.py tests/conformance/test_providers.py
CREWAI_TESTS := $(MATRIX) tests/adapters/test_crewai.py tests/adapters/test_alike.py \
	tests/examples tests/test_docs.py tests/promises/test_surface.py tests/promises/test_release.py

# Without Node, the TypeScript steps say that they were skipped. In CI they fail.
NPM := $(if $(or $(shell command -v npm),$(CI)),npm --prefix packages/js,@echo Skipped, for lack of Node: npm)
JS := packages/js/node_modules/.package-lock.json

.PHONY: all install demo test test-crewai test-js test-fast lint format docs matrix surface
.PHONY: bench eval faults fuzz mutate check-install test-latest test-upstream lock
.PRECIOUS: %/.installed

all: lint docs test

install: .venv/.installed .venv-crewai/.installed $(JS)

demo: .venv-base/.installed
	@.venv-base/bin/python examples/demo.py "$(or $(FILE),examples/conversation.json)"

test: install
	$(PYTEST) -m "not crewai"
	$(MAKE) --no-print-directory -j2 test-crewai test-js
	.venv/bin/python -m tests.conformance.report --check

test-crewai: install
	.venv-crewai/bin/pytest -m crewai $(CREWAI_TESTS)

test-js: install
	$(NPM) test

test-fast: .venv/.installed
	$(PYTEST) -m "not slow" tests/unit tests/client tests/promises/test_golden.py

# The adapters against each framework's newest release, in environments of their own and with no lock.
LATEST_EXTRAS := langgraph,adk,llamaindex,autogen,openai-agents,pydantic-ai,agno,agent-framework,server,mcp
LATEST_OPTIONS := -o troth_server_python=build/latest/bin/python
test-latest: export TROTH_TEST_ENVIRONMENT = build/latest
test-latest: | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) build/latest
	$(UV) venv --quiet --clear --python $(PYTHON) build/latest-crewai
	$(UV) pip install --quiet --upgrade --python build/latest -e ".[$(LATEST_EXTRAS)]" --group dev --group models
	$(UV) pip install --quiet --upgrade --python build/latest-crewai -e ".[crewai]" --group test \
		"crewai[anthropic,google-genai]"
	build/latest/bin/pytest -n 2 --dist worksteal -m "not crewai" $(LATEST_OPTIONS) \
		tests/conformance tests/adapters tests/mcp
	build/latest-crewai/bin/pytest -m crewai $(LATEST_OPTIONS) $(MATRIX) tests/adapters/test_crewai.py

# The frameworks' own memory, store and session tests, from their source packages, against Troth's classes.
test-upstream: .venv/.installed .venv-crewai/.installed | $(UV)
	$(UV) pip install --quiet --python .venv --target build/upstream/tools --no-deps pip pytest-asyncio pytest-mock
	.venv/bin/python -m tests.upstream $(ONLY)

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy $(SOURCE)
	.venv/bin/mypy --python-executable .venv-crewai/bin/python --cache-dir .mypy_cache/crewai packages/crewai/src
	.venv/bin/lint-imports
	$(NPM) run lint

format: .venv/.installed $(JS)
	.venv/bin/ruff check --fix-only .
	.venv/bin/ruff format .
	$(NPM) run format

docs: .venv-docs/.installed
	.venv-docs/bin/mkdocs build --strict

matrix: install
	$(PYTEST) -m "not crewai" $(MATRIX)
	.venv-crewai/bin/pytest -m crewai $(MATRIX)
	$(NPM) test
	.venv/bin/python -m tests.conformance.report

surface: install
	TROTH_RECORD=1 .venv/bin/pytest -m "not crewai" tests/promises/test_surface.py
	TROTH_RECORD=1 .venv-crewai/bin/pytest -m crewai tests/promises/test_surface.py
	$(NPM) run generate

bench: install
	DATA="$(DATA)" .venv/bin/python -u -m benchmarks $(ONLY)

eval: .venv/.installed
	.venv/bin/python -m evals --data "$(or $(DATA),../shared/data)" $(if $(MODEL),--model "$(MODEL)") $(ONLY)

faults: .venv/.installed
	TROTH_LONG=1 $(PYTEST) tests/server/review tests/faults

fuzz: .venv-fuzz/.installed
	.venv-fuzz/bin/python -m tests.fuzz $(ONLY)

mutate: .venv/.installed
	.venv/bin/python -m tests.mutations $(ONLY)

check-install: .venv/.installed
	UV=$(UV) .venv/bin/python -m tests.install $(ONLY)

lock: | $(UV)
	$(UV) lock
	$(PYTHON) scripts/portable_lock.py < uv.lock > uv.lock.new && mv uv.lock.new uv.lock

%/.installed: uv.lock pyproject.toml | $(UV)
	@git config filter.portable-lock.clean "$(PYTHON) scripts/portable_lock.py" 2>/dev/null || true
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $*
	$(UV) export --quiet --frozen --no-default-groups --no-emit-workspace $(SELECT_$*) -o $*/requirements.txt
	$(UV) pip sync --quiet --python $* $*/requirements.txt
	$(UV) pip install --quiet --python $* --no-deps --editable .
	$(UV) pip check --quiet --python $*
	@touch $@

$(JS): packages/js/package-lock.json
	$(NPM) ci --no-audit --no-fund

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
