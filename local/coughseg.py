"""Import the Cough Sound Segmentation Dataset as OUT/train and OUT/test, which is a quarter of the clips.

usage: coughseg.py CORPUS OUT
"""

import zlib
from pathlib import Path

from voxgauge import load_corpus, run_script, write_data_directory


def main(corpus: Path, out: Path) -> None:
    clips = load_corpus(corpus / "clips.tsv").utterances
    for part in "train", "test":
        write_data_directory(
            [u for u in clips if (zlib.crc32(u.name.encode()) % 4 == 0) == (part == "test")], out / part
        )


if __name__ == "__main__":
    run_script(main, __doc__)
