"""Gather the voxangeles recipe's figures into EXP/methods.md, EXP/conditions.md and EXP/silent.md.

usage: voxangeles_results.py DATA EXP
"""

import csv
from pathlib import Path

import numpy as np

from voxgauge import Outputs, run_script, write_table

METHODS = ("default", "default_tuned", "chronset_spanish", "chronset_english", "chronset_tuned")
SHARES = {"within_10_ms": "≤10 ms", "within_20_ms": "≤20 ms", "within_50_ms": "≤50 ms", "missed": "No onset"}
OTHERS = {"median_error_ms": "Median error, ms", "r_squared": "R²", "residual_sd_ms": "Residual SD, ms"}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def column(path: Path, name: str) -> np.ndarray:
    return np.array([row[name] or "nan" for row in sorted(read(path), key=lambda row: row["file"])], float)


def figures(exp: Path, name: str) -> list[str]:
    values = {
        row["figure"]: float(row["value"] or "nan")
        for row in read(exp / f"{name}.figures.tsv")
        if row["group"] == "all"
    }
    return [name, *(f"{values[key]:.1%}" for key in SHARES), *(f"{values[key]:.3g}" for key in OTHERS)]


def main(data: Path, exp: Path) -> None:
    headings = ["", *SHARES.values(), *OTHERS.values()]
    write_table(headings, (figures(exp, name) for name in METHODS), Outputs([exp / "methods.md"]))
    conditions, silent = [], []
    for name in sorted(path.parent.name for path in data.glob("*/marks.tsv")):
        if name.startswith("noise_only"):
            statuses = [row["status"] for row in read(exp / f"{name}.tsv")]
            silent.append((name, len(statuses), f"{statuses.count('no_response') / len(statuses):.1%}"))
        elif name != "clean":
            moves = column(exp / f"{name}.tsv", "onset_ms") - column(exp / "default.tsv", "onset_ms")
            moves -= column(data / name / "marks.tsv", "prepended_ms")
            conditions.append(
                [*figures(exp, name), f"{np.nanmedian(moves):.1f}", f"{np.mean(np.abs(moves) <= 3):.1%}"]
            )
    write_table([*headings, "Median move, ms", "Moved ≤3 ms"], conditions, Outputs([exp / "conditions.md"]))
    write_table(["", "Trials", "no_response"], silent, Outputs([exp / "silent.md"]))


if __name__ == "__main__":
    run_script(main, __doc__)
