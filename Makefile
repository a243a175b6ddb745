PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo demo-video test test-slow gpu-check lint

install: .venv/.installed

# mmengine pulls in the OpenCV that needs libGL, which servers lack. Swap it for the headless one.
.venv/.installed: setup.cfg requirements/*.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev,export,faiss-cpu]'
	$(BIN)/pip uninstall --quiet --yes opencv-python
	$(BIN)/pip install --quiet --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: install
	$(BIN)/python tools/train.py configs/demo/ltcr.py

demo-video: install
	PYTHON=$(CURDIR)/$(BIN)/python tools/demo_video.sh

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

# DATA_ROOT, the folder of Market-1501, makes the training a real one.
gpu-check: install
	$(BIN)/pytest tests/test_gpu.py
	$(BIN)/python tools/benchmarks/gpu.py $(if $(DATA_ROOT),--data-root $(DATA_ROOT))

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
