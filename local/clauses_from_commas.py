"""Write model-labelled clauses: aligned words, cut at the transcript's commas.

The last clause is a statement, question or exclamation by its punctuation, and any before it is `continuing`. A
line whose words cannot be counted, as with a number, is one clause.

usage: clauses_from_commas.py DATA ALIGNMENT OUT
"""

import csv
import re
from collections import defaultdict
from pathlib import Path

from voxgauge import Outputs, load_corpus, run_script, write_table

MODALITIES = {"?": "question", "!": "exclamation"}


def main(data: Path, alignment: Path, out: Path) -> None:
    aligned: dict[str, list[dict[str, str]]] = defaultdict(list)
    rows = []
    with alignment.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            aligned[row["utt"]] += [row] * (row["tier"] == "words")
    for utterance in load_corpus(data).utterances:
        text, words = utterance.text or "", aligned[utterance.name]
        sizes = [size for clause in text.split(",") if (size := len(re.findall(r"\w+", clause)))]
        for size in sizes if sum(sizes) == len(words) else [len(words)] * bool(words):
            clause, words = words[:size], words[size:]
            label = "continuing" if words else MODALITIES.get(re.sub(r"[^.?!]", "", text)[-1:], "statement")
            rows.append((utterance.name, "clauses", label, clause[0]["start"], clause[-1]["end"]))
    write_table(("utt", "tier", "label", "start", "end"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
