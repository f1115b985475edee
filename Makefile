PYTHON ?= python3
BIN := .venv/bin
SMOLLM ?= 135M
# Nothing is compiled on installing, so each of the tests' many processes would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE
WITH_OLLAMA = PATH="$$PATH:$(CURDIR)/.venv/ollama/bin" $(BIN)/python tests/ollama/serve.py

.PHONY: demo test lint pytest test-llm bench bench-slots-llm deploy-tools ollama postgres postgres-stop

demo: .venv/installed
	@$(BIN)/rag-dialog chat

test: lint pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

pytest: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

test-llm: ollama
	$(WITH_OLLAMA) $(SMOLLM) $(BIN)/pytest tests/ollama

# Hours in all. `make bench-NAME` runs one. Those on outside data need DATA: see docs/benchmarks.md.
bench: $(addprefix bench-,speed urgent uncovered references intents pdfs tree serving indexing_turns load growth million million_postgres)
ifdef DATA
bench: $(addprefix bench-,health replies lessons gaps ablation acts quality slots records stores simulator slots-llm)
else
	@echo "Set DATA to run the rest: health, replies, lessons, gaps, ablation, acts, quality, slots, records, stores, simulator and slots-llm." >&2
endif

bench-health bench-replies bench-lessons bench-gaps bench-ablation bench-acts bench-quality bench-slots bench-records bench-simulator: bench-%: .venv/installed
	$(BIN)/python -m benchmarks.$* "$(DATA)"

bench-stores: .venv/installed
	url=$$($(PYTHON) tests/postgres.py start | tail -1) && $(BIN)/python -m benchmarks.stores "$(DATA)" "$$url"

bench-million_postgres: .venv/installed
	url=$$($(PYTHON) tests/postgres.py start | tail -1) \
		&& PGOPTIONS='-c maintenance_work_mem=2GB' $(BIN)/python -m benchmarks.million_postgres "$$url"

bench-references: .venv/installed
	$(BIN)/python -m training.references --dry-run

bench-%: .venv/installed
	$(BIN)/python -m benchmarks.$*

postgres:
	@$(PYTHON) tests/postgres.py start

postgres-stop:
	@$(PYTHON) tests/postgres.py stop

bench-slots-llm: ollama
	$(WITH_OLLAMA) 1.7B $(BIN)/python -m benchmarks.slots "$(DATA)" --files 'slots-sgd/*.jsonl' \
		--llm ollama:smollm2-1.7b

ollama: .venv/installed
	@command -v ollama >/dev/null || test -x .venv/ollama/bin/ollama \
		|| ! command -v micromamba >/dev/null \
		|| micromamba create -q -y -p "$(CURDIR)/.venv/ollama" -c conda-forge 'ollama=*=cpu*'

deploy-tools: .venv/installed
	@test -x .venv/deploy/bin/caddy \
		|| micromamba create -q -y -p "$(CURDIR)/.venv/deploy" -c conda-forge 'caddy>=2.11' docker-compose

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --no-compile -c constraints.txt -e '.[dev]' >&2 </dev/null
	touch $@
