# Needs only Python 3.11 or later. Everything is installed in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint clean

demo: .venv/installed
	$(BIN)/pv-score demo/recordings/wabbit.flac "the rabbit is red"
	$(BIN)/pv-score demo/recordings --out demo/out/scores.tsv --out demo/out/report.html --overwrite
	@echo "The voices are synthetic. Open demo/out/report.html in a browser."

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy voxgauge cli local
	$(BIN)/shellcheck -x .ci/run recipes/*/run.sh steps/*.sh utils/*.sh benchmarks/*.sh

clean:
	rm -rf .venv build dist demo/out *.egg-info

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev,neural]'
	touch $@
