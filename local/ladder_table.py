"""Put the rungs' figures in one table. Each line of RUNGS is a title, a tab, and a table from `evaluate scores`.

A further tab may lead to a table from `evaluate phones`.

usage: ladder_table.py RUNGS OUT
"""

import csv
from pathlib import Path

from voxgauge import Outputs, run_script, write_table

FIGURES = {"eer": "EER, %", "correlation": "Correlation", "within_utterances": "Within utterances", "mse": "MSE"}


def read(path: str) -> list[dict[str, str]]:
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def shown(*cells: str, percent: bool) -> str:
    value, low, high = (
        f"{100 * float(x):.1f}" if percent else f"{float(x):.3f}" for x in (c or "nan" for c in cells)
    )
    return f"{value} ({low} to {high})"


def main(rungs: Path, out: Path) -> None:
    rows = []
    for group in "", "children", "adults":
        for title, scores, *phones in csv.reader(rungs.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
            found = {
                row["figure"]: shown(row["value"], row["low"], row["high"], percent=row["figure"] == "eer")
                for row in read(scores)
                if row["group"] == group
            }
            errors = [f"{100 * float(read(path)[0]['error_rate']):.1f}" for path in phones if not group]
            rows.append((group or "all", title, *map(found.get, FIGURES), "".join(errors)))
    write_table(("Speakers", "Rung", *FIGURES.values(), "Phone error, %"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
