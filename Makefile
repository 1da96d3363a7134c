PYTHON ?= python3
TORCH := torch==2.13.0
# For torch's CPU build on Linux: TORCH_INDEX=https://download.pytorch.org/whl/cpu
TORCH_INDEX ?=
INSTALL_TORCH := -m pip install --quiet $(TORCH) $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX))
BIN := .venv/bin
# Each worker takes whole files, so that a file's fixtures are made once.
PYTEST := $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

.PHONY: install quickstart test test-slow test-all lint docs

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL_TORCH)
	$(BIN)/python -m pip install --quiet $(TORCH) --editable '.[serve,ray,dev]'
	touch $@

# The transformers release that Inference Endpoints pin. Once this exists, the tests use it too.
.venv-endpoint/installed:
	$(PYTHON) -m venv .venv-endpoint
	.venv-endpoint/bin/python $(INSTALL_TORCH)
	.venv-endpoint/bin/python -m pip install --quiet transformers==4.51.3
	touch $@

# The static page's libraries. The page itself checks their digests.
tests/node_modules: tests/package.json
	cd tests && npm install --silent --ignore-scripts --no-package-lock --no-audit --no-fund
	touch $@

quickstart: install
	$(BIN)/python examples/quickstart.py

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

test-all: install
	$(PYTEST)

docs: install
	$(BIN)/mkdocs build --strict --quiet

# mypy reads the built wheel, where the three top-level folders are sub-packages.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --target build/installed .
	cd build/installed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache -p modeling_onlstm_capsule -p onlstm_capsule
	cd build/installed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache ../../benchmarks ../../examples ../../studies
