PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test lint

install: $(INSTALLED)

# The hook is copied at install time, so a change to it installs again.
$(INSTALLED): pyproject.toml constraints.txt hardmath_lm_eval/harness/hook.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[hf,api,dev]"
	touch $@

demo: install
	$(BIN)/lm_eval --model hf --model_args pretrained=HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32 \
		--device cpu --batch_size 2 --apply_chat_template --gen_kwargs max_gen_toks=128 \
		--tasks hardmath_fresh --metadata '{"size": 2}'

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
