PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp -name '*.cpp' -o -name '*.hpp')
INSTALLED := .venv/installed

TOOLS := PATH="$(CURDIR)/$(BIN):$$PATH"
CONFIGURE := $(TOOLS) cmake -G Ninja -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python

# The workers use every core already. Two threads each, which sleep when idle, still run the parallel code.
PYTEST := OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive $(BIN)/pytest -n auto --dist worksteal

.PHONY: demo test test-all lint format wheel cpp cpp-test bench-tools clean

demo: $(INSTALLED)
	mkdir -p out
	$(BIN)/phasecast demo --plot out/demo.png

test: $(INSTALLED)
	$(PYTEST) -m "not slow"

test-all: test
	$(PYTEST) -m slow
	PHASECAST_SIMD=avx2 $(PYTEST) -m "not slow"
	PHASECAST_SIMD=baseline $(PYTEST) -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CPP)

# The wheel is built from the sdist, which shows that the sdist is complete.
wheel: .venv/tools
	$(BIN)/pip install --quiet build auditwheel patchelf
	rm -rf build/dist dist
	$(BIN)/python -m build --outdir build/dist
	$(TOOLS) auditwheel repair --wheel-dir dist build/dist/*.whl
	cp build/dist/*.tar.gz dist

# Installs the C++ library in build/prefix, then builds and runs the example against that.
cpp: .venv/tools
	$(CONFIGURE) -S . -B build/cpp -DPHASECAST_WERROR=$(if $(CI),ON,OFF)
	$(TOOLS) cmake --build build/cpp
	$(TOOLS) cmake --install build/cpp --prefix build/prefix
	$(TOOLS) cmake -G Ninja -S cpp/examples -B build/example -DCMAKE_PREFIX_PATH="$(CURDIR)/build/prefix;$(CURDIR)/build/cpp/headers"
	$(TOOLS) cmake --build build/example
	build/example/tour

cpp-test: .venv/tools
	$(CONFIGURE) -S . -B build/sanitized -DPHASECAST_TESTS=ON -DCMAKE_BUILD_TYPE=None
	$(TOOLS) cmake --build build/sanitized
	$(TOOLS) ctest --test-dir build/sanitized --output-on-failure

bench-tools: $(INSTALLED)
	$(TOOLS) pip install --quiet --no-build-isolation --editable '.[dev,bench]'

clean:
	rm -rf .venv build dist out

.venv/tools:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet scikit-build-core pybind11 py-rattler cmake ninja
	touch $@

# Without isolation the build folder stays valid, so only what changed is compiled again.
$(INSTALLED): .venv/tools pyproject.toml CMakeLists.txt $(wildcard cmake/*) $(CPP)
	$(TOOLS) pip install --quiet --no-build-isolation --editable '.[dev]' \
		--config-settings=cmake.define.PHASECAST_WERROR=$(if $(CI),ON,OFF)
	touch $@
