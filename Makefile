PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: install demo demo-model commands test test-slow test-vllm snapshot lint

install: $(INSTALLED)

# The hook is copied at install time, so a change to it installs again.
$(INSTALLED): pyproject.toml constraints.txt hardmath_lm_eval/harness/hook.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[hf,nf4,api,trl,inspect,dev]"
	touch $@

demo: install
	$(BIN)/hardmath demo --output runs/demo.html

# One small model under two prompts, on problems that it sometimes solves.
DEMO := $(BIN)/hardmath run --model HuggingFaceTB/SmolLM2-135M-Instruct --backend hf --device cpu \
	--tasks examples/problems.csv --max-tokens 64 --no-math-verify

demo-model: install
	$(DEMO) --name "step by step" --output runs/demo-model/steps
	$(DEMO) --name "after three examples" --no-chat --prompt-file examples/prompt.txt --output runs/demo-model/examples
	$(BIN)/hardmath report runs/demo-model --output runs/demo-model.html

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

# vLLM pins its own torch and takes several GB, so it has an environment of its own.
.venv-vllm/installed: pyproject.toml | $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-vllm
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-vllm --editable ".[vllm,hf]" pytest hypothesis
	touch $@

test-vllm: .venv-vllm/installed
	OMP_NUM_THREADS=1 .venv-vllm/bin/pytest tests/real_vllm

# Records today's verdicts, rows and prompts. Review the diff before you commit it.
snapshot: install
	PYTHONPATH=tests $(BIN)/python -m released.tables $(TABLES)

commands: install
	$(BIN)/python scripts/command_reference.py > docs/commands.md

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
