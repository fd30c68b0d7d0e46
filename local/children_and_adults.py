"""List the children under 10 and the adults of speechocean762, as a stand-in for toddlers.

OUT/all.tsv has all their recordings, and OUT/few.tsv one in five.

usage: children_and_adults.py CORPUS OUT
"""

import os
from pathlib import Path

from voxgauge import Outputs, is_audio_name, run_script, write_table


def main(corpus: Path, out: Path) -> None:
    rows = []
    for part in "train", "test":
        for speaker, age in map(str.split, (corpus / part / "spk2age").read_text(encoding="utf-8").splitlines()):
            files = sorted(
                path for path in (corpus / f"WAVE/SPEAKER{speaker}").iterdir() if is_audio_name(path.name)
            )
            if not 10 <= int(age) < 18:
                rows += [(os.path.abspath(x), speaker, "child" if int(age) < 10 else "adult") for x in files]
    for name, own in ("all", rows), ("few", rows[::5]):
        write_table(("file", "speaker", "label"), own, Outputs([out / f"{name}.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
