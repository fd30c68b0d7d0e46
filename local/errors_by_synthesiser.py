"""Write each system's equal error rate on real speech against each synthesiser of synthetic_speech.py.

Intervals are from a bootstrap over speakers. A Piper voice is one speaker, so its recordings are drawn one by one.

usage: errors_by_synthesiser.py PREDICTIONS OUT
"""

import csv
from pathlib import Path

import numpy as np

from voxgauge import Outputs, equal_error_rate, run_script, with_interval, write_table

PARTS = {
    "both unseen": ("cori", "pulse"),
    "unseen Piper voice": ("cori",),
    "unseen vocoder": ("pulse",),
    "the vocoder of training": ("griffin",),
}


def main(predictions: Path, out: Path) -> None:
    with predictions.open(encoding="utf-8", newline="") as file:
        trials = list(csv.DictReader(file, delimiter="\t"))
    rows = []
    for part, kinds in PARTS.items():
        for system in dict.fromkeys(trial["system"] for trial in trials):
            own = [x for x in trials if x["system"] == system and x["utt"].split("-")[0] in ("real", *kinds)]
            scores, is_fake = (
                np.array([float(x["p_synthetic"]) for x in own]),
                np.array([x["truth"] != "real" for x in own]),
            )
            speakers = [x["utt"] if x["speaker"] == "cori" else x["speaker"] for x in own]
            figure = with_interval(lambda i: equal_error_rate(scores[i], is_correct=is_fake[i]), speakers)  # noqa: B023
            rows.append((part, system, int(np.sum(~is_fake)), int(is_fake.sum()), *figure))
    write_table(("synthesiser", "system", "real", "synthetic", "eer", "low", "high"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
