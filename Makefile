# `make demo` and `make test` use the active QIIME 2 environment, or else build one in $(VENV).
VENV ?= .venv
STACK ?= 2024
ACTIVE ?= $(shell command -v qiime > /dev/null && python -c 'import qiime2' 2> /dev/null && echo yes)

ifeq ($(ACTIVE),yes)
READY := install
RUN := env
else
READY := $(VENV)/.ready
RUN := env PATH="$(abspath $(VENV))/bin:$$PATH" CONDA_PREFIX="$(abspath $(VENV))"
endif

.PHONY: demo test lint env install

demo: $(READY)
	$(RUN) bash tools/demo demo-output

# One thread for each test process, since they run side by side.
test: $(READY)
	$(RUN) OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

env: $(READY)

install:
	python -m pip install --quiet --editable '.[test,lint]'

$(VENV)/.ready: pyproject.toml tools/make-env $(wildcard tools/requirements-*.txt)
	tools/make-env $(VENV) $(STACK)
