PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
FOLDERS := layout algebra tensor kernels
VIEW := build/view

# Mesa prints an error when this is unset.
export XDG_RUNTIME_DIR ?= /tmp

.PHONY: demo test lint bench notebooks reference adapter

demo: adapter
	$(BIN)/shapestride split --shape 8,512,2304 --dtype float16 --axis -1 --sections 3 --run

test: adapter .venv/with-test node_modules
	@command -v gcc >/dev/null || tools/apt-install "no C compiler was found" gcc libc6-dev
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| command -v google-chrome >/dev/null || tools/apt-install "no Chromium was found" chromium fonts-dejavu-core
	$(BIN)/pytest

# mypy and import-linter need the folders where they are once installed: inside the package.
lint: .venv/with-lint node_modules
	npx tsc
	npx eslint .
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(VIEW) && mkdir -p $(VIEW)/shapestride
	ln -s $(abspath $(FOLDERS) $(filter-out %__pycache__,$(wildcard shapestride/*))) $(VIEW)/shapestride/
	cd $(VIEW) && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p shapestride
	cd $(VIEW) && ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

bench: adapter .venv/with-bench .venv/with-test
	$(PIP) --no-deps nvidia-cutlass
	$(BIN)/python benchmarks/run.py $(GROUPS)

notebooks: adapter .venv/with-test
	$(BIN)/python tools/refresh_pictures.py

reference: .venv/with-gpu
	$(BIN)/python tools/reference.py

# wgpu's fallback to OpenGL does not count.
adapter: .venv/with-gpu
	@$(BIN)/python -c "import sys, wgpu; sys.exit(all(a.info['backend_type'] == 'OpenGL' for a in wgpu.gpu.enumerate_adapters_sync()))" 2>/dev/null \
		|| tools/apt-install "no WebGPU adapter was found" mesa-vulkan-drivers libvulkan1

.venv/with-%: pyproject.toml | $(BIN)/python
	$(PIP) --editable ".[$*]"
	@touch $@

node_modules: package.json
	@command -v npm >/dev/null || tools/apt-install "no npm was found" nodejs npm
	npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || tools/apt-install "Python cannot make virtual environments" python3-venv
	$(PYTHON) -m venv .venv
