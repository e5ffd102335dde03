PYTHON ?= python3
BIN := .venv/bin
WHEEL := build/wheel

.PHONY: demo test lint wheel docs

demo: .venv/spiking.stamp
	$(BIN)/neurosim run pbwm-scenes
	$(BIN)/neurosim run pbwm-scenes --runs 4 --set distribution=more-nontarget --set distractors=3
	$(BIN)/neurosim run abl-waveform
	$(BIN)/python examples/spikes.py results/spikes

test: .venv/test.stamp
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/dev.stamp wheel
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(WHEEL)/unpacked && ../../../$(BIN)/mypy --config-file ../../../pyproject.toml -p neurosim
	cd $(WHEEL)/unpacked && ../../../$(BIN)/lint-imports --config ../../../pyproject.toml

# mypy, import-linter and the API page follow folders, so they read the unpacked wheel.
wheel: .venv/pyvenv.cfg
	rm -rf build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir $(WHEEL) .
	$(BIN)/python -m zipfile --extract $(WHEEL)/*.whl $(WHEEL)/unpacked

docs: .venv/dev.stamp wheel
	$(BIN)/mkdocs build --strict

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/%.stamp: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
