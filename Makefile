PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp -name '*.cpp' -o -name '*.hpp')
INSTALLED := .venv/installed

.PHONY: demo test lint format clean

demo: $(INSTALLED)
	mkdir -p out
	$(BIN)/phasecast demo --plot out/demo.png

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CPP)

clean:
	rm -rf .venv build dist out

.venv/tools:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet scikit-build-core pybind11 py-rattler cmake ninja
	touch $@

# Without isolation the build folder stays valid, so only what changed is compiled again.
$(INSTALLED): .venv/tools pyproject.toml CMakeLists.txt $(wildcard cmake/*) $(CPP)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --editable '.[dev]' \
		--config-settings=cmake.define.PHASECAST_WERROR=$(if $(CI),ON,OFF)
	touch $@
