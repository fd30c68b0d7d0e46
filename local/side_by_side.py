"""Put the UAR of every system under each condition in one table. EXP has a folder of tables for each condition.

usage: side_by_side.py EXP OUT
"""

import csv
from collections import defaultdict
from pathlib import Path

from voxgauge import Outputs, run_script, write_table


def main(exp: Path, out: Path) -> None:
    cells = defaultdict[str, dict[str, str]](dict)
    for path in sorted(
        (x for x in exp.glob("*/*.tsv") if ".failed" not in x.name), key=lambda x: x.stat().st_mtime
    ):
        with path.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                title = f"mixtures on {path.stem} cepstra" if row["system"] == "frames" else row["system"]
                interval = f" ({float(row['uar_low']):.2f}-{float(row['uar_high']):.2f})" if row["uar_low"] else ""
                cells[title][path.parent.name] = f"{float(row['uar']):.3f}{interval}"
    conditions = list({name: None for own in cells.values() for name in own})
    rows = [(title, *map(own.get, conditions)) for title, own in cells.items()]
    write_table(("system", *conditions), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
