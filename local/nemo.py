"""Import nEMO as OUT/all, and as three folds, OUT/N/train and OUT/N/test, that share no speaker and no sentence.

CORPUS holds the recordings and text.tsv. OUT/test is the three test parts together.

usage: nemo.py CORPUS OUT
"""

import sys
from pathlib import Path

from voxgauge import Utterance, load_corpus, run_script, write_data_directory

FOLDS = 3


def main(corpus: Path, out: Path) -> None:
    loaded = load_corpus(corpus / "text.tsv")
    if loaded.failures:
        sys.exit(str(loaded.failures[0]))
    speakers = sorted({str(utterance.speaker) for utterance in loaded.utterances})

    def folds_of(utterance: Utterance) -> set[int]:
        return {speakers.index(str(utterance.speaker)) % FOLDS, int(utterance.name.rpartition("_")[2]) % FOLDS}

    write_data_directory(loaded.utterances, out / "all")
    write_data_directory([u for u in loaded.utterances if len(folds_of(u)) == 1], out / "test")
    for fold in range(FOLDS):
        write_data_directory([u for u in loaded.utterances if fold not in folds_of(u)], out / f"{fold + 1}/train")
        write_data_directory([u for u in loaded.utterances if folds_of(u) == {fold}], out / f"{fold + 1}/test")


if __name__ == "__main__":
    run_script(main, __doc__)
