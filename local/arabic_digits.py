"""Import the digits of the Arabic Speech Commands Dataset as OUT/train, OUT/val and OUT/test.

A word's text is its folder's English gloss after `ar`, as in `arzero`. OUT/lexicon.txt gives these words in the
nearest English phones, so that the English model can find where they lie.

usage: arabic_digits.py CORPUS OUT
"""

import csv
from pathlib import Path

from voxgauge import Recording, Utterance, run_script, write_data_directory

NEAREST_PHONES = {
    "zero": ["S IH F R", "S IH F ER"],
    "one": ["W AA HH IH D"],
    "two": ["IH TH N AE N", "T N EY N", "IH T N EY N"],
    "three": ["TH AH L AE TH AH", "T L AE T EH"],
    "four": ["AA R B AH AA"],
    "five": ["HH AA M S AH"],
    "six": ["S IH T AH"],
    "seven": ["S AE B AA"],
    "eight": ["TH AH M AE N IY AH", "T M AE N EH"],
    "nine": ["T IH S AA"],
}


def main(corpus: Path, out: Path) -> None:
    for part in "train", "val", "test":
        with (corpus / f"{part}.csv").open(encoding="utf-8") as file:
            paths = [corpus / row["file"] for row in csv.DictReader(file) if row["class"] in NEAREST_PHONES]
        utterances = []
        for path in paths:
            speaker, word = "arabic-" + path.stem.partition("_")[0], path.parent.name
            name = f"arabic-{path.stem}-{word}"
            utterances.append(Utterance(name, Recording(name, str(path)), f"ar{word}", speaker))
        write_data_directory(utterances, out / part)
    lines = (f"ar{word} {phones}\n" for word, variants in NEAREST_PHONES.items() for phones in variants)
    (out / "lexicon.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    run_script(main, __doc__)
