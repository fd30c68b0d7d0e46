# Needs only Python 3.11 or later. Everything is installed in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint clean

demo: .venv/installed
	$(BIN)/pv-score demo/recordings/wabbit.flac "the rabbit is red"
	$(BIN)/pv-score demo/recordings --out demo/out/scores.tsv --out demo/out/report.html --overwrite
	@echo "The voices are synthetic. Open demo/out/report.html in a browser."

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy voxgauge cli local
	@# import-linter cannot follow package_dir, so it reads a tree of links that is laid out as the wheel is.
	rm -rf build/imports && mkdir -p build/imports/voxgauge
	ln -s "$$PWD"/voxgauge/* "$$PWD"/cli "$$PWD"/local build/imports/voxgauge
	cd build/imports && ../../$(BIN)/lint-imports --no-cache --no-logo ../../.importlinter
	$(BIN)/shellcheck -x .ci/run recipes/*/run.sh steps/*.sh utils/*.sh benchmarks/*.sh

clean:
	rm -rf .venv build dist demo/out *.egg-info

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev,encoder]'
	touch .venv/installed $@
