PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)

# .venv has every framework but CrewAI, whose pins need .venv-crewai. .venv-base is Troth alone.
SELECT_.venv := --all-extras --no-extra crewai --group dev --group models
SELECT_.venv-crewai := --extra crewai --group test
SELECT_.venv-base :=
SELECT_.venv-docs := --group docs
SELECT_.venv-fuzz := --extra server --group fuzz

SOURCE := core/src $(filter-out packages/crewai/src packages/js/src,$(wildcard packages/*/src)) scripts

.PHONY: all install demo test lint format bench eval matrix docs faults fuzz check-install lock
.PRECIOUS: %/.installed

all: lint test

install: .venv/.installed .venv-crewai/.installed

demo: .venv-base/.installed
	@.venv-base/bin/python examples/demo.py "$(or $(FILE),examples/conversation.txt)"

test: install
	.venv/bin/pytest -m "not crewai"
	.venv-crewai/bin/pytest -m crewai tests/conformance tests/adapters/test_crewai*.py tests/examples
	.venv/bin/python -m tests.conformance.report --check

matrix: install
	.venv/bin/pytest -m "not crewai" tests/conformance/test_matrix.py
	.venv-crewai/bin/pytest -m crewai tests/conformance/test_matrix.py
	.venv/bin/python -m tests.conformance.report

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy $(SOURCE)
	.venv/bin/mypy --python-executable .venv-crewai/bin/python --cache-dir .mypy_cache/crewai packages/crewai/src
	.venv/bin/lint-imports

format: .venv/.installed
	.venv/bin/ruff check --fix-only .
	.venv/bin/ruff format .

bench: install
	.venv/bin/python -m tests.bench $(ONLY)

eval: .venv/.installed
	.venv/bin/python -m tests.evals --data "$(or $(DATA),../shared/data)" $(if $(MODEL),--model "$(MODEL)") $(ONLY)

docs: .venv-docs/.installed
	.venv-docs/bin/mkdocs build --strict --quiet

faults: .venv/.installed
	TROTH_LONG=1 .venv/bin/pytest -n 2 tests/faults

fuzz: .venv-fuzz/.installed
	.venv-fuzz/bin/python -m tests.fuzz $(ONLY)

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

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
