"""Import the Free Spoken Digit Dataset as OUT/all, and by its own split as OUT/train and OUT/test (takes 0 to 4).

usage: fsdd.py CORPUS OUT
"""

import sys
from pathlib import Path

from voxgauge import Recording, Utterance, is_audio_name, run_script, write_data_directory

DIGITS = "zero one two three four five six seven eight nine".split()


def main(corpus: Path, out: Path) -> None:
    parts: dict[str, list[Utterance]] = {"all": [], "train": [], "test": []}
    for path in sorted((corpus / "recordings").glob("*_*_*")):
        if is_audio_name(path.name):
            digit, speaker, take = path.stem.split("_")
            name = f"{speaker}-{digit}-{int(take):02}"
            for part in "all", "test" if int(take) < 5 else "train":
                parts[part].append(Utterance(name, Recording(name, str(path)), DIGITS[int(digit)], speaker))
    if not parts["all"]:
        sys.exit(f"{corpus} has no recordings folder.\n  Give the top folder of the dataset.")
    for part, utterances in parts.items():
        write_data_directory(utterances, out / part)


if __name__ == "__main__":
    run_script(main, __doc__)
