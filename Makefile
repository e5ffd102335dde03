PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
WHEEL := build/wheel

.PHONY: demo test lint wheel docs

demo: $(VENV)/spiking.stamp
	$(BIN)/neurosim run pbwm-scenes
	$(BIN)/neurosim run pbwm-scenes --runs 4 --set distribution=more-nontarget --set distractors=3
	$(BIN)/neurosim run abl-waveform
	$(BIN)/neurosim run scenes-from-pixels --runs 4
	$(BIN)/python examples/spikes.py results/spikes

test: $(VENV)/test.stamp
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/dev.stamp wheel
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(WHEEL)/unpacked && ../../../$(BIN)/mypy --config-file ../../../pyproject.toml -p neurosim
	cd $(WHEEL)/unpacked && ../../../$(BIN)/lint-imports --config ../../../pyproject.toml

# mypy, import-linter and the API page follow folders, so they read the unpacked wheel.
wheel: $(VENV)/pyvenv.cfg
	rm -rf build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir $(WHEEL) .
	$(BIN)/python -m zipfile --extract $(WHEEL)/*.whl $(WHEEL)/unpacked

docs: $(VENV)/dev.stamp wheel
	$(BIN)/mkdocs build --strict

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.stamp: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
